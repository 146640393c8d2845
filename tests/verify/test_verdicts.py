import pytest

from gitmem.cards.likeness import are_opposites
from tests.sandbox import HTTP, RETRIES

REDIRECT = "Only a 302 is followed; other redirects are retried."
SEND = HTTP[HTTP.index("def send") : HTTP.index("def follow")]


@pytest.fixture
def card(project):
    return project.add(REDIRECT, "--anchor", "src/http.py:9-10")


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ("302", "303", "doubtful"),
        ("== 302", "!= 302", "doubtful"),
        ("== 302", "in (301, 302)", "doubtful"),
        ("        if response", "        # if response", "doubtful"),
        (SEND, "", "gone"),
        ("import time", "import os\nimport time\n\n\nclass Other:\n    pass", "holds"),
        ("302:", "302:  # Found", "holds"),
        ("def send(request):", "def send(request: Request) -> Response:", "holds"),
        (
            "follow(response)\n        time",
            "follow(\n                response,\n            )\n        time",
            "holds",
        ),
        ("\n", "\r\n", "holds"),
    ],
)
def test_what_changed_decides_not_how_much(project, card, old, new, verdict):
    project.replace("src/http.py", old, new)
    project.mem("sync")
    assert project.card(card)["verdict"] == verdict
    assert (REDIRECT in project.rules()) == (verdict == "holds")


def test_the_scope_follows_a_renamed_folder(project, card):
    folder = project.add("Nothing here may block", "--path", "src/")
    project.git("mv", "src", "lib")
    project.commit("Move")
    project.mem("sync")
    assert project.card(card)["paths"] == ["lib/http.py"] and '"/lib/http.py"' in project.rules()
    assert project.card(folder)["paths"] == ["lib/"]


def test_a_move_to_another_file_is_followed_with_no_old_objects(project, card, tmp_path):
    project.mem("accept", card)
    project.commit(
        "Split",
        {"src/http.py": HTTP.replace(SEND, ""), "net/sending.py": "import time\n\n\n" + SEND},
    )
    shallow = project.clone(tmp_path / "shallow", "--depth=1", "--no-single-branch")
    assert (shallow.card(card)["live"], shallow.card(card)["paths"]) == (True, ["net/sending.py"])


def test_verify_shows_then_and_now_and_confirm_keeps_both(project, card):
    project.mem("accept", card)
    project.replace("src/http.py", "302", "settings.moved")
    said = project.mem("verify", "--strict", code=1).stdout
    assert "status == 302" in said and "status == settings.moved" in said
    assert project.json("search", "redirects", "--keyword") == []
    assert "doubtful" in project.mem("search", "redirects", "--keyword", "--all").stdout
    project.mem("confirm", card)
    assert REDIRECT in project.rules()
    project.git("checkout", "src/http.py")
    assert project.card(card)["live"]


@pytest.mark.parametrize("is_undone", [False, True])
def test_a_card_reworded_for_new_code_does_not_hold_on_the_old(project, is_undone):
    card = project.add("A 302 is followed by hand", "--anchor", "src/http.py:9")
    project.mem("accept", card)
    project.replace("src/http.py", "302", "307")
    project.mem("edit", card, "--text", "A 307 is followed by hand")
    if is_undone:
        project.mem("undo")
    project.mem("confirm", card)
    project.replace("src/http.py", "== 307", "in (307,)")
    project.mem("confirm", card)
    project.replace("src/http.py", "in (307,)", "== 307")
    assert project.card(card)["live"]
    project.git("checkout", "src/http.py")
    assert project.card(card)["live"] == is_undone


def test_a_condition_on_a_dependency_that_no_manifest_lists_is_pointed_out(project):
    project.commit("Pin", {"requirements.txt": "urllib3==1.26\n"})
    card = project.add("Pool.close() leaks sockets", "--requires", "urllib3<2")
    assert "lists urlib3" in project.mem("edit", card, "--requires", "urlib3<2").stderr
    assert "manifest" not in project.mem("edit", card, "--requires", "urllib3<2").stderr
    assert "lists nmpy" in project.mem("add", "Arrays copy", "--requires", "nmpy<2").stderr


def test_a_card_without_anchors_is_held_to_its_names_and_paths(project):
    project.add("Never raise `MAX_RETRIES`, nor add a `FUTURE_LIMIT`")
    project.add("Pools are small", "--path", "src/db.py")
    assert len(project.texts()) == 2
    project.write({"src/db.py": None, "src/http.py": HTTP.replace("MAX_RETRIES", "ATTEMPTS")})
    assert sorted(card["reason"] for card in project.json("verify")) == [
        "`MAX_RETRIES` is no longer in the code",
        "src/db.py is gone",
    ]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("requirements.txt", "lib=={}\n"),
        ("pyproject.toml", '[project]\nname = "x"\ndependencies = ["lib>={0},<{0}.9"]\n'),
        ("uv.lock", '[[package]]\nname = "lib"\nversion = "{}"\n'),
        ("package.json", '{{"dependencies": {{"lib": "^{}"}}}}'),
        ("package-lock.json", '{{"packages": {{"node_modules/lib": {{"version": "{}"}}}}}}'),
        ("Cargo.toml", '[dependencies]\nlib = "{}"\n'),
        ("go.mod", "module x\n\nrequire example.invalid/lib v{}\n"),
    ],
)
def test_a_version_condition_lapses(project, name, text):
    project.write({name: text.format("1.4.0")})
    card = project.add("Approach A is unsafe", "--requires", "lib < 2")
    assert "(While lib<2.)" in project.rules()
    project.write({name: text.format("2.0.0")})
    assert not project.card(card)["live"]


def test_path_and_text_conditions(project):
    project.add("There is no cache yet", "--requires", "!path:src/cache.py")
    project.add("The pool is fixed", "--requires", "text:src/db.py:POOL =")
    assert len(project.texts()) == 2
    project.write({"src/cache.py": "x\n", "src/db.py": "pass\n"})
    assert project.texts() == []


@pytest.mark.parametrize("how", ["--no-ff", "--squash", "rebase"])
def test_a_branch_s_lesson_is_live_on_main_once_it_lands(project, how):
    lesson = "Idle sockets must close before the proxy's minute is up."
    project.git("switch", "-qc", "feature")
    project.commit(
        f"Close idle sockets\n\nGotcha: {lesson}", {"src/db.py": "POOL = 4\nIDLE = 30\n"}
    )
    project.mem("sync")
    project.git("switch", "-q", "main")
    project.commit("Other work", {"README.md": "More\n"})
    refs = project.git("for-each-ref")
    project.mem("sync")
    assert project.rules() == "" and project.git("for-each-ref") == refs
    if how == "rebase":
        project.git("cherry-pick", "feature")
    else:
        project.git("merge", "-q", "--no-commit", how, "feature")
        project.commit("Land it")
    project.git("branch", "-qD", "feature")
    project.mem("sync")
    assert project.rules().count(lesson) == 1


def test_a_reverted_source_withholds_its_card(project):
    commit = project.commit("Grow\n\nGotcha: Pools need a warm-up.", {"src/db.py": "POOL = 8\n"})
    project.mem("sync")
    project.git("revert", "--no-edit", commit)
    [card] = project.json("verify")
    assert not card["live"] and "reverted" in card["reason"]


def test_a_newer_card_replaces_an_older_and_contradictions_are_shown(project):
    old = project.add("Always retry a failed upload", "--path", "src/")
    new = project.add("Never retry a failed upload", "--path", "src/http.py")
    assert "contradict" in project.mem("verify").stdout
    project.mem("edit", new, "--supersedes", old)
    assert project.card(old)["verdict"] == "superseded" and "Always" not in project.rules()


def test_why_gives_the_cards_and_commits_behind_a_line(project, card):
    project.add_retries(), project.add("Write in plain words")
    found = project.json("why", "src/http.py:3")
    assert [one["text"] for one in found["cards"]] == [RETRIES]
    assert [one["message"] for one in found["commits"]] == ["Start"]


def test_tidy_only_offers_until_told(project, card):
    project.add("The pool deadlocks above four connections", "--path", "src/db.py")
    project.add("A pool always deadlocks above four connections", "--path", "src/db.py")
    project.commit("Drop the client", {"src/http.py": None})
    assert len(project.json("tidy")) == 2 and len(project.json("verify")) == 3
    project.mem("tidy", "--yes")
    assert len(project.json("verify")) == 1


def test_only_cards_whose_files_changed_are_checked_again(project, card, monkeypatch):
    from gitmem.project import open_project
    from gitmem.verify import judge

    pool, checked, check = (
        project.add("Pools are small", "--anchor", "src/db.py:1"),
        [],
        judge.check,
    )
    monkeypatch.setattr(
        judge, "check", lambda cards, code: checked.extend(cards) or check(cards, code)
    )
    project.write({"src/db.py": "POOL = 9\n"})
    open_project(str(project.path)), open_project(str(project.path))
    project.commit("Grow")
    open_project(str(project.path))
    assert [one.id for one in checked] == [pool]


def test_tidy_keeps_cards_that_differ_in_one_word_or_in_order(project):
    texts = [
        f"Requests to the {name} gateway must time out early." for name in ("search", "payment")
    ]
    texts += [
        f"Take the {a} lock before the {b} lock."
        for a, b in (("user", "account"), ("account", "user"))
    ]
    project.add_many({"text": text, "paths": ["src/"]} for text in texts)
    assert project.json("tidy") == []
    assert {card["text"] for card in project.json("verify") if card["contradicts"]} == set(
        texts[2:]
    )


@pytest.mark.parametrize(
    "now", ["    publish(row)\n    commit(db)\n", "    defer commit(db)\n    publish(row)\n"]
)
def test_a_neighbour_that_the_card_orders_changes_sides(project, now):
    head, tail = "func save(db, row) {\n    write(db, row)\n", "    return row\n}\n"
    project.write({"s.go": f"{head}    commit(db)\n    publish(row)\n{tail}"})
    card = project.add("Call `publish` only after `commit`.", "--anchor", "s.go:4")
    project.write({"s.go": head + now + tail})
    assert project.card(card)["verdict"] == "doubtful"


def test_yaml_is_read_by_its_keys_and_its_quotes_are_optional(clone):
    clone.commit("Start", {"ci.yml": "jobs:\n  test:\n    image: debian\n    retry: 2\n"})
    card = clone.add("Tests run on `debian`, and retry twice.", "--anchor", "ci.yml:3-4")
    assert clone.json("show", card)["anchors"][0]["inside"] == "jobs.test"
    clone.replace("ci.yml", "debian", '"debian"')
    assert clone.card(card)["verdict"] == "holds"
    clone.replace("ci.yml", '"debian"', "'debian'")
    assert clone.card(card)["verdict"] == "holds"


@pytest.mark.parametrize(
    ("text", "file", "live"),
    [
        ("`LIMIT` bounds the tries.", "src/send.py", False),
        ("A send is tried three times.", "src/limits.py", False),
        ("A send is tried again.", "src/send.py", True),
    ],
)
def test_a_card_rests_on_a_constant_that_it_names_or_counts(project, text, file, live):
    files = {
        "src/send.py": "a = 1\nb = 2\n\ndef send():\n    for i in range(LIMIT):\n        post()\n"
    }
    project.write(files | {file: "LIMIT = 3\n" + files.get(file, "\n")})
    line = project.read("src/send.py").count("\n") - 1
    card = project.add(text, "--anchor", f"src/send.py:{line}")
    project.replace(file, "LIMIT = 3", "LIMIT = 9")
    assert project.card(card)["live"] == live
    if not live:
        project.mem("edit", card, "--importance", "5")
        assert project.card(card)["reason"] == f"{file}: `LIMIT` has changed"
        project.mem("confirm", card)
        assert project.card(card)["live"]


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_an_edit_that_git_is_told_not_to_notice_is_seen(project, card, flag):
    project.git("update-index", flag, "src/http.py")
    assert project.card(card)["live"]
    project.replace("src/http.py", "302", "303")
    assert not project.card(card)["live"]


@pytest.mark.parametrize(
    ("first", "second", "opposite"),
    [
        ("Always cache totals.", "Never cache totals, as they go stale.", True),
        ("Don't retry uploads", "Retry uploads", True),
        ("Pooling must be enabled here.", "Pooling must be disabled here.", True),
        ("Use Redis for the queue.", "Use Postgres for the queue.", True),
        (
            "Run jobs with `a.join`, not `b.join`: it leaks.",
            "Use `b.join`, not `a.join`, to run jobs.",
            True,
        ),
        ("金额必须用浮点数", "金额不必须用浮点数", True),
        ("Use `a` for reads, not `b`.", "Use `b` for writes, not `a`.", False),
        ("Cache totals, when they are small.", "Never cache totals, if they are large.", False),
        ("Retry GET requests.", "Never retry POST requests.", False),
        ("Call `load_user` first.", "Never call `load_users` first.", False),
        ("Port 80 is blocked.", "Port 443 is blocked.", False),
        ("Never disable checks.", "Always enable checks.", False),
    ],
)
def test_which_texts_are_opposites(first, second, opposite):
    assert are_opposites(first, second) == opposite


def test_opposite_cards_are_never_both_served(project):
    always = project.add("Always retry a failed upload", "--path", "src/*.py")
    never = project.add("Never retry a failed upload", "--path", "src/")
    assert project.texts() == [] and never[:7] in project.card(always)["reason"]
    project.mem("forget", never)
    project.mem("accept", always)
    project.add("Do not retry a failed upload", "--path", "src/")
    project.replace("src/db.py", "4", "5")
    assert project.texts() == ["Always retry a failed upload"]


def test_a_card_rests_on_a_function_that_it_names_and_its_code_calls(project):
    named = project.add("`follow` reads the Location header.", "--anchor", "src/http.py:10")
    unnamed = project.add("A redirect ends the loop.", "--anchor", "src/http.py:10")
    project.replace("src/http.py", '"Location"', '"Refresh"')
    assert [project.card(card)["live"] for card in (named, unnamed)] == [False, True]
