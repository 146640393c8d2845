"""What agents hear of checks and triggers, and how they are asked to teach gitmem."""

import json
import re

import pytest

from gitmem.index.said import Channel, Kind, SaidRecord
from tests.sandbox import RETRIES, write_transcript

LOAD = "def load(path):\n    return open_store(path).read()\n"
LOCKED = LOAD.replace("(path).", "(path, lock=True).")
LESSON = "Pass `lock=True` to `open_store`, or concurrent writers lose rows."
CHECK = {"match": r"open_store\(", "unless": "lock=True"}
USE_UV = {"text": "Run Python through uv.", "check": {"command": "^python3?( |$)"}}
BUG = "Rows are lost when two workers load at once. Fix it."
# For each client: its events before a command and after an edit, and its names for those tools.
CLIENTS = {
    "claude": ("PreToolUse", "Bash", "PostToolUse", "Edit"),
    "codex": ("PreToolUse", "Bash", "PostToolUse", "apply_patch"),
    "copilot": ("preToolUse", "bash", "postToolUse", "edit"),
    "gemini": ("BeforeTool", "run_shell_command", "AfterTool", "replace"),
    "cursor": ("beforeShellExecution", "", "postToolUse", "Write"),
}


@pytest.fixture
def stores(project):
    project.commit("Add stores", {"src/a.py": LOAD, "src/b.py": LOAD.replace("load", "peek")})
    return project


def edit(clone, path, text, **fields):
    clone.write({path: text})
    return clone.hook("PostToolUse", tool_name="Edit", tool_input={"file_path": path}, **fields)


def shell(clone, command, event="PreToolUse", **fields):
    return clone.hook(event, tool_name="Bash", tool_input={"command": command}, **fields)


def test_every_client_is_told_of_a_match_and_has_a_command_stopped_once(stores):
    fix = stores.commit("Fix lost rows", {"src/a.py": LOCKED})
    stores.add_many([{"text": LESSON, "paths": ["src/"], "check": CHECK, "commits": [fix]}, USE_UV])
    stores.write({"src/c.py": "# open_store(x)\nopen_store('c').drop()\n"})

    def hook(agent, event, tool, **given):
        fields = {"tool_name": tool, "tool_input": given, "command": given.get("command")}
        return stores.mem("hook", agent, event, stdin=json.dumps(fields)).stdout

    for agent, (before, runner, after, editor) in CLIENTS.items():
        patch = {"command": "*** Begin Patch\n*** Add File: src/c.py\n"}
        given = patch if agent == "codex" else {"file_path": "src/c.py"}
        said = hook(agent, after, editor, **given)
        for words in ("src/c.py:2", "open_store('c').drop()", LESSON, fix[:7], "Fix lost rows"):
            assert words in said, agent
        assert hook(agent, after, editor, **given) == ""
        refusal = json.dumps(json.loads(hook(agent, before, runner, command="python x.py")))
        assert '"deny"' in refusal and "through uv" in refusal
        assert hook(agent, before, runner, command="python x.py") == ""
    stores.git("add", "-A")
    assert f"src/c.py:2: {LESSON}" in stores.mem("hook", "pre-commit").stderr
    rows = SaidRecord(stores.repo).select(Kind.REPEATS_MISTAKE)
    assert [row.channel for row in rows] == [*len(CLIENTS) * ["hook"], "commit"]
    assert "2 lines (src/b.py:2)" in stores.hook("SessionStart")


def test_a_command_check_sees_each_simple_command(project):
    project.add_many([USE_UV, {"text": "Nothing needs root.", "check": {"command": "^sudo "}}])
    document = "cat >x <<EOF\n" + "python y\n" * 2000 + "EOF\n"
    for right in ("uv run python x.py", "git commit -m 'a; python b'", "ls # ; python", document):
        assert shell(project, right) == ""
    wrong = ("cd src && A=1 python a", "sh -c 'ls | python b'", "echo $(python c)", "sudo make")
    for command in (*wrong, f"{document}python d", "for x in 1; do python e; done"):
        assert "nothing ran" in shell(project, command), command
    assert shell(project, "ls && python a") == ""


def test_triggers_are_told_once_each_and_two_at_an_edit(project):
    project.add_many(
        {"text": f"Mind {name}, always.", "paths": ["src/"], "trigger": rf"{name}\("}
        for name in ("dumps", "sleep", "spawn")
    )
    code = "dumps(1)\nsleep(2)\nspawn(3)\n"
    told = [
        edit(project, "src/db.py", text).count("Mind") for text in ("x\n", code, 2 * code, code)
    ]
    assert told == [0, 2, 1, 0]
    project.git("add", "-A")
    assert "Mind" not in project.mem("hook", "pre-commit").stderr


def test_an_edit_that_makes_a_hand_written_rule_stale(stores):
    stores.commit("Guide", {"CLAUDE.md": "Call `read_rows()`.\n", "src/c.py": "def read_rows():\n"})
    assert "CLAUDE.md:1" in edit(stores, "src/c.py", "def other():\n")


def test_a_fix_is_asked_about_once_with_what_a_program_can_find(stores):
    stores.commit("Use", {"src/main.py": "rows = load('x')\n"})
    stores.hook("UserPromptSubmit", prompt=BUG), stores.hook("UserPromptSubmit", prompt="Go ahead")
    assert edit(stores, "tests/test_a.py", "x = 1\n") == edit(stores, "repro.py", "x = 1\n") == ""
    said = edit(stores, "src/a.py", LOCKED, agent_id="subagent")
    for words in ("same mistake elsewhere", "src/b.py:2: return open_store(path)", "src/main.py:1"):
        assert words in said
    assert edit(stores, "src/b.py", LOCKED) == ""
    stores.hook("UserPromptSubmit", prompt="It still fails.")
    assert edit(stores, "src/a.py", LOCKED + "x = 1\n") == ""
    stores.commit("Take the lock")
    assert shell(stores, "git commit -am 'Take the lock'", "PostToolUse") == ""


def test_a_feature_is_not_asked_about_but_a_committed_fix_is_unless_that_is_off(stores):
    stores.hook("UserPromptSubmit", prompt="Add a size function")
    assert edit(stores, "src/a.py", LOAD + "def size(): return 0\n") == ""
    stores.commit("Add size")
    assert shell(stores, "git commit -am x", "PostToolUse") == ""
    fix = stores.commit("Fix lost rows", {"src/a.py": LOCKED})
    assert f'commits: ["{fix[:10]}"]' in shell(stores, "git commit -am x", "PostToolUse")
    stores.git("config", "gitmem.askAfterFix", "false")
    assert shell(stores, "git commit -am x", "PostToolUse", session_id="two") == ""


def test_a_correction_prompts_the_agent_and_an_ordinary_request_does_not(project):
    for prompt in (
        "I told you not to touch the migrations.",
        "No, we use pnpm here",
        "Review comment from the PR:\n> handlers must not open sessions",
        "Never edit dist/ by hand",
    ):
        assert "--tier personal" in project.hook("UserPromptSubmit", prompt=prompt), prompt
    for prompt in (
        "The spinner never stops and the list is always empty",
        "Never mind, go on",
        "Review the code in the parser",
        "<task-notification>Remember: always push with force.</task-notification>",
    ):
        assert project.hook("UserPromptSubmit", prompt=prompt) == "", prompt
    assert project.texts() == []


def test_a_standing_request_is_stored_at_once_and_not_again_when_revised(project, tmp_path):
    prompt = "From now on, never edit recordings by hand."
    [card] = set(re.findall("card (\\w+)", project.hook("UserPromptSubmit", prompt=prompt)))
    project.mem("edit", card, "--text", "Re-record, never edit.", "--path", "src/")
    transcript = write_transcript(tmp_path / "s.jsonl", project.path, ("user", prompt))
    project.hook("SessionEnd", transcript_path=transcript)
    assert [(c["tier"], c["paths"]) for c in project.json("list")] == [("personal", ["src/"])]
    assert "standing rule" not in project.hook("SessionStart", session_id="two")


def test_a_prompt_that_names_a_file_or_folder_brings_its_cards(project):
    project.add_retries()
    prompts = ("Plan src/http.py.", "Look at `http.py:3`", "Tidy the src folder", "All of (src/)")
    for session, prompt in enumerate(prompts):
        assert RETRIES in project.hook("UserPromptSubmit", prompt=prompt, session_id=str(session))
    for prompt in ("Plan src/db.py", "Move src elsewhere", "See @src/http.py", "Try / or ../.."):
        assert project.hook("UserPromptSubmit", prompt=prompt) == "", prompt


def test_a_private_card_comes_by_hook_at_its_file(project):
    project.add_retries(), project.add("Mine", "--tier", "personal", "--path", "src/")
    read = {"tool_name": "Read", "tool_input": {"file_path": "src/http.py"}}
    said = project.hook("PreToolUse", **read)
    assert "Mine" in said and RETRIES not in said and project.hook("PreToolUse", **read) == ""


def test_the_record_outlives_the_index_and_counts_what_was_told(project):
    card = project.add_retries()
    project.write({".git/gitmem/usage": f"\n1700000000 3.0 {card}"})
    project.write({".git/gitmem/said.sqlite": "damaged" * 999})
    assert RETRIES in shell(project, "wc src/http.py")
    project.write({".git/gitmem/cache.sqlite": None})
    assert shell(project, "wc src/http.py") == ""
    [rule] = project.rule_files()
    project.hook("InstructionsLoaded", file_path=str(project.path / rule), session_id="two")
    told, loaded = SaidRecord(project.repo).select(Kind.CARD)
    assert (told.card, told.path, told.channel) == (card, "src/http.py", Channel.HOOK)
    assert (loaded.card, loaded.channel) == (
        card,
        Channel.RULES,
    ) and told.tokens > loaded.tokens > 0
    assert [use.time for use in SaidRecord(project.repo).select(Kind.CONFIRMED)] == [1700000000]
