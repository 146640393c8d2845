import json

import pytest

from gitmem.cli.commands import SUMMARIES
from tests.sandbox import RETRIES, SECRET, card_file

CONTRACT = {
    "id",
    "text",
    "kind",
    "paths",
    "commits",
    "origin",
    "tier",
    "review",
    "verdict",
    "reason",
    "live",
}

DRAFTS = "--git-dir=.git/gitmem-drafts.git"


def test_add_renders_before_it_returns(project):
    card_id = project.add_retries("--when", "calling the gateway", "--why", "It bans for a day.")
    assert (
        f"When calling the gateway: {RETRIES} Why: It bans for a day. [{card_id[:7]}"
        in project.rules()
    )
    for command in (["list"], ["verify"], ["search", "gateway", "--keyword"]):
        [card] = project.json(*command)
        assert card.keys() >= CONTRACT and (card["verdict"], card["live"]) == ("holds", True)


def test_paths_are_taken_from_where_the_command_is_typed(project):
    [card] = project.json("add", "Pools are small", "--path", "db.py", cwd="src")
    assert card["paths"] == ["src/db.py"]
    assert [one["id"] for one in project.json("list", "db.py", cwd="src")] == [card["id"]]
    assert project.texts("src") == ["Pools are small"] and project.texts("README.md") == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["add", ""], "text"),
        (["add", "x", "--kind", "wish"], "wish"),
        (["add", "x", "--importance", "9"], "1 to 5"),
        (["add", "x", "--path", "src/absent.py"], "src/absent.py"),
        (["add", "x", "--path", "../outside"], "outside"),
        (["add", "x", "--anchor", "src/db.py:7"], "1 line"),
        (["add", "x", "--requires", "soon"], "not a condition"),
        (["add", "x", "--supersedes", "abc"], "no card"),
        (["add", "x" * 5000], "4,000"),
        (["add", "x", "--path", "{a,b}" * 30], "expands"),
        (["add", f"Log in with {SECRET}"], "GitHub token"),
        (["add", "Use https://me:hunter2@example.invalid/x"], "credentials in a URL"),
        (["add", "--from", "absent.jsonl"], "absent.jsonl"),
        (["show", "zzz"], "no card"),
        (["sync", "--since", "nowhere"], "nowhere"),
        (["snyc"], "git mem sync"),
        (["list", "--bogus"], "--bogus"),
        (["why", "src"], "git mem list src"),
        (["undo"], "nothing to undo"),
        (["push"], "no remote"),
    ],
)
def test_bad_input_gets_one_line_and_stores_nothing(project, arguments, cause):
    done = project.mem(*arguments, code=2)
    assert cause in done.stderr and done.stderr.count("\n") == 1 and SECRET not in done.stderr
    assert not (project.path / ".git/gitmem-drafts.git").exists()


def test_an_ignored_file_is_never_evidence(project):
    project.write({".gitignore": ".env\n", ".env": "A=1\n"})
    assert "ignored" in project.mem("add", "x", "--anchor", ".env:1", code=2).stderr


def test_add_from_a_file_is_all_or_none(project):
    good = json.dumps({"text": "Pools are small", "anchors": ["src/db.py:1"]})
    project.write({"cards.jsonl": f'{good}\n{{"text": "x", "commits": ["abcdef12"]}}\n'})
    assert "cards.jsonl:2" in project.mem("add", "--from", "cards.jsonl", code=2).stderr
    assert project.texts("--all") == []
    project.write({"cards.jsonl": f"\ufeff{good}\r\n\r\n"})
    project.mem("add", "--from", "cards.jsonl")
    assert project.texts() == ["Pools are small"]


def test_editing_an_accepted_card_makes_a_draft_with_the_same_id(project):
    card_id = project.add_retries()
    project.mem("accept", card_id[:5])
    project.mem("edit", card_id, "--text", "Three attempts at most")
    assert project.card(card_id)["review"] == "draft" and "Three attempts" in project.rules()
    assert RETRIES in project.git("show", f"gitmem/memory:{card_file(card_id)}")
    project.mem("accept", "--all")
    assert "Three attempts" in project.git("show", f"gitmem/memory:{card_file(card_id)}")


def test_the_editor_keeps_comments_and_a_refused_edit(project):
    card_id = project.add("Pools are small")
    refused = {"GIT_EDITOR": "printf '# mine\\nimportance: 9\\n' >>"}
    assert "kept" in project.mem("edit", card_id, env=refused, code=2).stderr
    project.mem("edit", card_id, env={"GIT_EDITOR": "sed -i.bak s/9$/5/"})
    assert project.card(card_id)["importance"] == 5
    assert "# mine" in project.git(DRAFTS, "show", f"memory:{card_file(card_id)}")


def test_undo_walks_back_and_log_tells(project):
    card_id = project.add_retries()
    project.mem("accept", card_id)
    project.mem("forget", card_id, "--reason", "new gateway")
    assert project.rules() == "" and "new gateway" in project.card(card_id)["reason"]
    assert project.json("log")[0]["subject"].startswith("Forget")
    states = []
    for _ in range(3):
        project.mem("undo")
        states.append([card["review"] for card in project.json("list", "--all")])
    assert states == [["accepted"], ["draft"], []]


def test_review_accepts_edits_declines_and_skips(project):
    texts = ["Pools are small", "Cursors leak", "Zones are UTC", "Numbers are padded"]
    ids = project.add_many({"text": t, "importance": 5 - n} for n, t in enumerate(texts))
    editor = {"GIT_EDITOR": "sed -i.bak s/leak/linger/"}
    done = project.mem("review", stdin="a\ne\na\nd\ns\n", env=editor)
    assert "Accepted 2, declined 1" in done.stderr
    assert [project.card(one)["review"] for one in ids] == [
        "accepted",
        "accepted",
        "retired",
        "draft",
    ]
    assert project.card(ids[1])["text"] == "Cursors linger"


def test_rejecting_an_edit_keeps_the_accepted_card(project):
    card_id = project.add_retries()
    project.mem("accept", card_id)
    project.mem("edit", card_id, "--text", "Retry for ever")
    assert f"was: {RETRIES}" in project.mem("review", stdin="r\n").stdout
    assert project.texts() == [RETRIES]


@pytest.mark.parametrize("command", SUMMARIES)
def test_help_has_examples(clone, command):
    assert "Examples:" in clone.mem(command, "-h").stdout


def test_the_log_is_newest_first_within_one_second(project, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2024-01-01T00:00:00Z")
    card_id = project.add_retries()
    for _ in range(2):
        project.mem("forget", card_id), project.add("Mine", "--tier", "personal")
        project.mem("undo"), project.mem("undo")
    log = [(one["shelf"], one["subject"].startswith("Undo")) for one in project.json("log")]
    turn = [("drafts", True), ("personal", True), ("personal", False), ("drafts", False)]
    assert log == [*turn, *turn, ("drafts", False)]
