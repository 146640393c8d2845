"""Where a stated lesson is shown, and when it has not earned a place."""

import pytest

RULE = "Never use floats for money, because rounding made invoices a cent off."
FLOATS = "def total(items):\n    return float(sum(items))\n"
DECIMALS = "def total(items):\n    return to_decimal(sum(items))\n"


@pytest.fixture
def shop(project):
    project.commit("Sum", {"src/money.py": FLOATS})
    return project


def texts(clone):
    clone.mem("sync")
    return clone.texts("--all")


@pytest.mark.parametrize(
    ("message", "files", "later"),
    [
        (RULE, {"src/money.py": f"# Floats round money wrongly.\n{DECIMALS}"}, None),
        (RULE, {"src/db.py": "POOL = 9\n"}, None),
        (RULE, {"src/money.py": DECIMALS}, "def total(items):\n    return cents(items)\n"),
        (
            "Never call `total` before `load_rates`, because it caches floats.",
            {"src/money.py": DECIMALS + "\n\ndef load_rates(): ...\n"},
            DECIMALS,
        ),
    ],
    ids=["a comment says it", "unrelated", "rewritten", "a name has left"],
)
def test_a_logged_line_that_the_code_does_not_bear_out(shop, message, files, later):
    shop.commit(f"Fix totals\n\n## Decisions\n- {message}", files)
    shop.commit("Later", {"src/money.py": later} if later else {})
    assert texts(shop) == []


def test_a_card_is_withheld_once_its_names_leave(shop):
    code = DECIMALS + "\n\ndef load_rates(): ...\n"
    shop.commit(
        "Fix\n\nGotcha: `to_decimal` is wrong until load_rates has run.", {"src/money.py": code}
    )
    assert len(texts(shop)) == 1
    shop.commit("Drop it", {"src/money.py": DECIMALS})
    shop.mem("sync")
    assert shop.rules() == ""


@pytest.mark.parametrize("synced_between", [False, True])
@pytest.mark.parametrize(
    ("old", "new", "both"),
    [
        ("Decision: Use Redis for the queue.", "Decision: Use Postgres for the queue.", False),
        (
            "Decision: Always cache totals, because sums are slow.",
            "Decision: Never cache totals, as it goes stale.",
            False,
        ),
        ("Gotcha: Port 80 is blocked here.", "Gotcha: Port 443 is blocked here.", True),
    ],
)
def test_a_later_lesson_takes_the_place_of_its_opposite(shop, old, new, both, synced_between):
    shop.commit(f"One\n\n{old}", {"src/money.py": f"cache = Totals()\n{FLOATS}"})
    if synced_between:
        assert len(texts(shop)) == 1
    more = "\n\ndef fresh():\n    return skip_cache()\n"
    shop.commit(f"Two\n\n{new}", {"src/money.py": f"cache = Totals()\n{FLOATS}{more}"})
    shop.mem("sync")
    assert [one.rpartition(": ")[2] in shop.rules() for one in (old, new)] == [both, True]


@pytest.mark.parametrize(("earlier", "cards"), [("feat: remove the float", 1), ("Other work", 0)])
def test_a_revert_s_subject_is_quoted_only_if_history_had_it(shop, earlier, cards):
    shop.commit(earlier, {"src/money.py": DECIMALS})
    shop.commit("revert: remove the float\n\nIt broke the CSV export.", {"src/money.py": FLOATS})
    assert len(texts(shop)) == cards


def test_a_long_label_is_stored_whole_or_refused_aloud(shop):
    text = "The gateway in each region counts attempts. " * 80 + "Never retry a refund."
    shop.commit(
        f"Cap\n\nGotcha: {text}\n\nGotcha: Mind this. {text * 2}", {"src/db.py": "POOL = 9\n"}
    )
    assert "4,000 characters" in shop.mem("sync").stderr
    assert shop.texts() == [text]


def test_applies_to_sets_the_scope(shop):
    message = f"Fix\n\nGotcha: {RULE}\nApplies-To: src/http.py, **/*.sql, scr/"
    shop.commit(message, {"src/money.py": DECIMALS, "db/a.sql": "SELECT 1;\n"})
    assert "scr/ matches no file" in shop.mem("sync").stderr
    assert [card["paths"] for card in shop.json("list")] == [["src/http.py", "**/*.sql"]]


def test_a_label_that_a_comment_repeats_is_stored_but_not_rendered(shop):
    shop.commit(f"Fix\n\nGotcha: {RULE}", {"src/money.py": f"# {RULE}\n{DECIMALS}"})
    assert "a comment there says" in shop.mem("sync").stderr
    assert (shop.texts("--all"), shop.rules()) == ([RULE], "")


def test_a_squash_gives_few_cards_at_few_files_and_says_so(project):
    project.commit("Grow", {f"pkg/m{n}.py": f"value = {n}\n" for n in range(150)})
    lessons = "".join(f"* Step\n\nGotcha: Region {n} counts by itself.\n\n" for n in range(25))
    project.commit(f"Squash\n\n{lessons}", {f"pkg/m{n}.py": f"size = {n}\n" for n in range(40)})
    assert "15 lessons past the 10" in project.mem("sync").stderr
    cards = project.json("list")
    assert len(cards) == 10 and all(p.endswith(".py") for card in cards for p in card["paths"])


def test_a_pull_request_s_list_of_decisions_is_a_work_log(shop):
    listed = "## Decisions\n- Renamed the sum helper\n- Never sum a float"
    shop.commit(f"Fix\n\n{listed}", {"src/money.py": DECIMALS})
    assert texts(shop) == ["Never sum a float"]


def test_of_a_work_log_only_lasting_rules_are_told(shop):
    log = """\
intent(money): make totals exact
decision(money): extract a helper for the sum
decision(tests): cover both paths
learned(money): the float was the only cause
constraint(money): the sum must never pass through a float
"""
    shop.commit(f"Fix\n\n{log}", {"src/money.py": DECIMALS})
    assert "3 labelled lines that only log" in shop.mem("sync").stderr
    assert shop.texts("--all") == ["money: the sum must never pass through a float"]


def test_of_a_form_only_lasting_rules_are_told(shop):
    form = """\
Constraint: Keep the fix aligned with the existing sum
Rejected: Include docs in the same commit | the user asked to leave them out
Directive: Never pass a float to to_decimal
Gotcha: The sum of no prices is an int.
Confidence: high
Scope-risk: narrow
"""
    shop.commit(f"Fix\n\n{form}", {"src/money.py": DECIMALS})
    assert "2 labelled lines that only log" in shop.mem("sync").stderr
    kept = {text.partition(".")[0] for text in shop.texts("--all")}
    assert kept == {"Never pass a float to to_decimal", "The sum of no prices is an int"}
