"""A model's pattern is stored only with proof."""

import json

import pytest

from gitmem.agents import tools
from gitmem.errors import GitmemError
from gitmem.project import open_project

BUG = "def load(path):\n    return open_store(path).read()\n"
FIXED = BUG.replace("(path).", "(path, lock=True).")
CHECK = {"match": r"open_store\(", "unless": "lock=True"}


def prove(clone, *drafts, code=0):
    lines = "".join(json.dumps({"text": "Lock it", "paths": ["src/"]} | d) + "\n" for d in drafts)
    return clone.json("prove", "--from", "-", stdin=lines, code=code)


@pytest.fixture
def buggy(project):
    project.made = project.commit("Add loading", {"src/a.py": BUG, "src/b.py": BUG})
    return project


def test_a_batch_is_proved_against_its_fix_and_each_failure_says_how_to_mend(buggy):
    for number in range(4):
        buggy.commit("Log more", {f"src/log{number}.py": f"log({number})\n"})
    fix = {"commits": [buggy.commit("Fix lost rows", {"src/a.py": FIXED})]}
    good, rule, made, *bad = prove(
        buggy,
        {"check": CHECK, "trigger": "open_store", **fix},
        {"check": {"language": "python", "rule": {"pattern": "open_store($A)"}}},
        {"check": CHECK, "paths": ["src/b.py"], "commits": [buggy.made]},
        {"check": r"open_store\(", **fix},
        {"check": "lock=True", **fix},
        {"check": "absent", **fix},
        {"check": CHECK, "paths": ["*.go"], **fix},
        {"trigger": r"log\("},
        {"check": {"command": "."}},
        {"check": "(?!x)y"},
        {"check": CHECK, "commits": ["abcdef0"]},
        code=1,
    )
    assert good["ok"] and "src/a.py:2 in load before the fix" in good["proved"]
    assert [(m["path"], m["function"]) for m in good["matches"]] == [("src/b.py", "load")]
    assert (good["check_fired"], good["trigger_fired"], good["commits_tried"]) == (1, 1, 5)
    assert rule["ok"] and rule["commit"] == fix["commits"][0]
    assert made["ok"] and "made the mistake" in made["proved"]
    advice = ("fixed code", "fixed code", "nothing in the code before", "cover no file")
    advice += ("4 of the last 6 commits", "would stop `ls`", "in `unless`", "names no commit")
    for proof, said in zip(bad, advice, strict=True):
        assert not proof["ok"] and said in proof["fault"]


def test_an_agent_s_check_needs_proof_which_an_uncommitted_fix_gives(buggy):
    card = json.dumps({"text": "Lock it", "paths": ["src/"], "check": CHECK, "origin": "agent"})
    assert "give it in `commits`" in buggy.mem("add", "--from", "-", stdin=card, code=2).stderr
    buggy.mem("add", "--from", "-", "--tier", "session", stdin=card.replace("Lock it", "Asked"))
    buggy.mem("forget", buggy.json("list")[0]["id"])
    assert buggy.texts() == []
    buggy.write({"src/a.py": FIXED})
    buggy.mem("add", "--from", "-", stdin=card)
    assert "before the uncommitted fix" in buggy.mem("prove").stdout
    fix = buggy.commit("Lock the store")
    assert f"before the fix {fix[:7]}" in buggy.mem("prove").stdout
    buggy.mem("sync")
    assert f"Learned from {fix[:7]} " in buggy.mem("scan").stdout


def test_an_agent_proves_stores_revises_and_dismisses_by_mcp(buggy):
    def call(tool, **arguments):
        return tool(open_project(str(buggy.path)), **arguments)

    buggy.write({"src/a.py": FIXED})
    draft = {"text": "Lock it", "paths": ["src/"], "check": CHECK}
    said = call(tools.memory_prove, drafts=[draft, draft | {"check": "lock=True"}])
    assert "Draft 1: Passes" in said and "src/b.py:2 in load" in said and "Draft 2: Fails" in said
    call(tools.memory_update, **draft)
    [card] = buggy.json("list")
    with pytest.raises(GitmemError, match="matches the fixed code"):
        call(tools.memory_update, id=card["id"], check={"match": "open_store"})
    assert "src/b.py:2 in load" in call(tools.memory_scan)
    call(tools.memory_scan, dismiss="src/b.py:2", why="Read-only")
    assert json.loads(call(tools.memory_status))["open_matches"] == 0
