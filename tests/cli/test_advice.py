"""What a command says of a card is true, and the step that it suggests works."""

import json
import re

import pytest

from gitmem.agents.tools import memory_confirm
from gitmem.cards.card import Card
from gitmem.ops.add import add_derived
from gitmem.project import open_project
from tests.agents.test_questions import opening
from tests.sandbox import HTTP, share


def follow_hint(clone, said, place=""):
    command = re.search("`(git mem .*?)`", said)[1]
    clone.run("sh", "-c", re.sub("PATH(:A-B)?", place, command))


@pytest.mark.parametrize("by_agent", [False, True])
def test_confirm_names_what_has_left_the_code(project, by_agent):
    card = project.add("Keep `MAX_RETRIES` at 3, not `FOREVER`", "--anchor", "src/http.py:3")
    project.commit("Rename", {"src/http.py": HTTP.replace("MAX_RETRIES", "MAX_TRIES")})
    if by_agent:
        said = memory_confirm(open_project(str(project.path)), card)
    else:
        said = project.mem("confirm", card).stderr
    assert "It names `MAX_RETRIES`, which" in said and "reword" in said
    assert project.card(card)["live"]


def test_each_refusal_of_confirm_suggests_what_works(project):
    project.commit("More", {"src/gone.py": "def spin():\n    pass\n"})
    places = {
        project.add("Pool leaks", "--path", "src/", "--requires", "path:old.txt"): "",
        project.add("Spinning is slow", "--anchor", "src/gone.py:1-2"): "src/db.py:1",
        (retired := project.add("Be kind")): "",
        (replaced := project.add("Be wordy")): "",
    }
    project.add("Be brief", "--supersedes", replaced), project.mem("forget", retired)
    project.commit("Less", {"src/gone.py": None})
    for card, place in places.items():
        follow_hint(project, project.mem("confirm", card, code=2).stderr, place)
        assert project.card(card)["live"]


def test_a_retired_card_is_named_and_has_a_way_back(project):
    card = project.add("Be kind")
    assert f'Retired {card[:7]}: "Be kind"' in project.mem("forget", card).stderr
    assert "--restore" in project.mem("show", card).stderr
    assert "still retired" in project.mem("edit", card, "--why", "It helps").stderr
    done = project.mem("add", "Be kind")
    assert done.stdout.startswith("Restored") and "live again" in done.stderr
    project.commit(f"Drop it\n\nRetires: {card[:7]}")
    follow_hint(project, project.mem("show", card).stderr)
    assert project.card(card)["live"]


def test_a_card_whose_code_is_removed_is_not_said_to_be_in_doubt(project):
    project.mem("init"), project.add_retries(), project.git("rm", "src/http.py")
    said = project.run("git", "commit", "-m", "Drop it").stderr
    assert "removes the code under 1 card" in said and "doubt" not in said
    assert "0 of 1 card holds" in project.mem("verify").stderr
    assert len(project.json("tidy")) == 1
    revival = project.git("commit-tree", "-m", "Old", "-p", "HEAD", "HEAD^^{tree}")
    project.git("branch", "needs-it", revival)
    assert project.json("tidy") == []


def test_cards_that_need_no_rule_count_as_told_everywhere(project):
    project.commit(
        "Rules", {"CLAUDE.md": "# Style\n\nWrite small functions, and name them well.\n"}
    )
    project.mem("import"), project.add("Halfway through", "--tier", "session")
    project.add("A long note", "--kind", "reference")
    status = project.mem().stdout
    assert "2 of 3 cards (1 by a file that Claude reads itself; 1 in the brief)" in status
    assert "1 only searched\n" in status
    marks = sorted(re.findall(r"(?m)\[(.*)\]$", project.mem("list").stdout))
    assert marks == [
        "only searched",
        "told by a file that Claude reads itself",
        "told in the brief",
    ]
    states = project.json("report", "--private")["states"]
    assert (states["told"], states["searched"]) == (2, 1)


@pytest.mark.parametrize(("fetched", "path"), [(False, "src/db.py"), (True, "src/new.py")])
def test_a_card_that_arrives_before_its_code_asks_for_a_pull(team, fetched, path):
    a, b = team.a, team.b
    a.commit("Grow", {path: "POOL = 9\n"}), a.git("push", "-q")
    card = share(a, "Nine connections are the most", "--anchor", f"{path}:1")
    b.mem("init"), b.mem("pull")
    if fetched:
        b.git("fetch", "-q")
    said = b.mem("verify").stderr
    assert "`git pull`" in said and "forget" not in said and "`git mem verify`" in b.mem().stderr
    assert b.json("tidy") == [] and card[:7] not in opening(b, path)
    assert not json.loads(b.mem("distill", "--recheck", "--emit").stdout)["jobs"]
    b.git("pull", "-q")
    b.commit("Shrink", {path: "POOL = 2\n"})
    a.commit("Move on"), a.git("push", "-q"), b.git("fetch", "-q")
    assert "pull" not in b.mem("verify").stderr and card[:7] in opening(b, path, "two")


def test_a_conflict_is_the_next_step(team):
    a, b = team.a, team.b
    card = share(a, "Be kind")
    b.mem("init"), b.mem("pull"), b.mem("edit", card, "--text", "Be warm")
    a.mem("edit", card, "--text", "Be gentle"), a.mem("accept", card), a.mem("push"), b.mem("pull")
    assert f"Next: `git mem show {card[:7]}`" in b.mem().stderr


def test_the_author_of_a_fix_is_not_given_as_the_author_of_a_distilled_card(project):
    card = Card("Close the pool", origin="model", author="A", created="2020-01-02")
    card = card._replace(commits=(project.git("rev-parse", "HEAD"),))
    [key] = add_derived(open_project(str(project.path)), [card], "Distil").ids
    assert "a model, drawing on a commit by A of 2020-01-02" in project.mem("show", key).stdout
