"""Each command that gitmem tells someone to run exists, and has something to do."""

import ast
import re
import shlex
from pathlib import Path

import pytest

import gitmem
from gitmem.cli.commands import SUMMARIES
from gitmem.cli.commands.parser import parser_for
from tests.sandbox import HTTP, share

pytestmark = pytest.mark.slow

IDLE = "Nothing (of yours|to)|No drafts are left|No live cards"
LESSON = "Shrink\n\nGotcha: The pool deadlocks above three connections."


def test_every_command_and_option_named_in_a_message_exists():
    files = Path(gitmem.__file__).parent.rglob("*.py")
    nodes = (node for file in files for node in ast.walk(ast.parse(file.read_bytes())))
    texts = (node.value for node in nodes if isinstance(getattr(node, "value", None), str))
    hints = {hint for text in texts for hint in re.findall(r"`git mem ([a-z]+)([^`]*)", text)}
    assert len(hints) > 20
    for name, rest in hints:
        assert name in SUMMARIES, name
        assert all(one in parser_for(name).format_help() for one in re.findall(r"--[\w-]+", rest))


def own_draft(team):
    team.b.add("Be brief")


def proposed_already(team):
    own_draft(team), team.b.mem("propose")


def teammate_s_lesson(team):
    team.a.commit(LESSON, {"src/db.py": "POOL = 3\n"})
    team.a.git("push", "-q"), team.b.git("pull", "-q")


def own_merged_lesson(team):
    team.b.commit(LESSON, {"src/db.py": "POOL = 3\n"}), team.b.git("push", "-q")


def teammate_s_proposal(team):
    team.a.add("Be brief"), team.a.mem("propose"), team.b.git("fetch", "-q")


def draft_in_doubt(team):
    team.b.add_retries(), team.b.commit("More", {"src/http.py": HTTP.replace("= 3", "= 5")})


def accepted_here(team):
    team.b.mem("accept", team.b.add("Be brief"))


@pytest.mark.parametrize(
    ("situation", "is_shared", "expected"),
    [
        (own_draft, False, "review"),
        (own_draft, True, "propose"),
        (teammate_s_lesson, True, "propose --landed"),
        (own_merged_lesson, True, "propose --landed"),
        (teammate_s_proposal, True, "review"),
        (draft_in_doubt, True, "verify"),
        (accepted_here, True, "push"),
    ],
)
def test_following_a_hint_does_something(team, situation, is_shared, expected):
    team.b.git("config", "gitmem.hooks", "false")  # As after `init --no-hooks`.
    if is_shared:
        share(team.b, "Be kind"), team.a.mem("pull")
    situation(team)
    followed = set()
    for command in (["sync"], ["review"], ["push"], ["accept", "--all"]):
        done = team.b.mem(*command)
        for hint in re.findall(r"`git mem ([^`]+)`", done.stdout + done.stderr):
            words = shlex.split(hint)
            # A dry run leaves the same to do for the next hint.
            result = team.b.mem(*words, *["--dry-run"] * (words[0] == "propose"), code=None)
            assert result.returncode < 2, (command, hint, result.stderr)
            assert not re.search(f"{IDLE}|Nothing new", result.stderr), (command, hint)
            followed.add(hint)
    assert expected in followed


def test_the_hint_of_a_refusal_lifts_it(team):
    card = team.b.add("Be brief", "--tier", "personal")
    for command in ("accept", "propose"):
        [hint] = re.findall(r"`git mem ([^`]+)`", team.b.mem(command, card, code=2).stderr)
        team.b.mem(*hint.split()), team.b.mem(command, card)
        card = team.b.add(f"Be bold after {command}", "--tier", "personal")


def test_only_a_teammate_is_told_to_review_a_proposal(team):
    for clone in (team.a, team.b):
        clone.mem("init", "--no-hooks", "--no-claude")
    share(team.b, "Be kind"), proposed_already(team), team.a.mem("pull")
    assert "Next: `git mem review`" in team.a.mem("status").stderr
    assert "Next: `git mem review`" not in team.b.mem("status").stderr


def test_pull_says_that_the_store_moved_and_leaves_nothing_to_pull(team):
    share(team.b, "Be kind"), team.a.mem("pull"), share(team.a, "Be brief"), team.b.git("pull")
    assert "1 fetched but not yet merged" in team.b.mem("status").stdout
    team.b.mem("pull")
    assert "not yet merged" not in team.b.mem("status").stdout
    team.a.mem("migrate", "notes"), team.a.mem("push")
    assert "moved the memory to refs/notes/" in team.b.mem("pull").stderr
    assert "not yet merged" not in team.b.mem("status").stdout
