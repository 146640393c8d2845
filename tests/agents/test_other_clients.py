"""The other clients' hooks and rules, driven with the messages that those clients send."""

import json
import random

import pytest
import yaml

from gitmem.cards import globs
from gitmem.cards.scope import scope_of
from gitmem.render.layout import Rule
from gitmem.render.path_rules import hidden_from_copilot
from tests.sandbox import HTTP, RETRIES

COPILOT, CURSOR = ".github/instructions", ".cursor/rules"


def hook(clone, agent, event, **fields):
    session = dict.fromkeys(("session_id", "sessionId", "conversation_id"), "one")
    done = clone.mem("hook", agent, event, stdin="\ufeff" + json.dumps(session | fields))
    assert done.stderr == ""
    return done.stdout


def rules(clone, folder):
    return "".join(p.read_text() for p in sorted(clone.path.glob(f"{folder}/**/gitmem-*")))


def test_path_rules_follow_every_operation_and_stay_out_of_git(project):
    project.commit("Share rules", {".gitignore": "!.cursor/**\n!*.md\n"})
    project.mem("init", "--no-claude", "--agent", "copilot", "--agent", "cursor")
    card = project.add_retries()
    project.add("Mine", "--path", "src/", "--path", "!src/db.py")
    project.add("Dates are in UTC")
    assert 'applyTo: "src/http.py"' in rules(project, COPILOT)
    assert "globs: src/http.py\nalwaysApply: false" in rules(project, CURSOR)
    # Copilot has the cards for every file from Claude Code's rules.
    assert "UTC" in rules(project, CURSOR) and "UTC" not in rules(project, COPILOT)
    assert all("- Except in `src/db.py`: Mine" in rules(project, f) for f in (COPILOT, CURSOR))
    assert "gitmem" not in project.git("add", "-An").replace("skills/gitmem", "")
    project.replace("src/http.py", "= 3", "= 5"), project.mem("sync")
    assert RETRIES not in rules(project, COPILOT) + rules(project, CURSOR)
    project.write({"src/http.py": HTTP}), project.mem("sync")
    assert RETRIES in rules(project, COPILOT)
    project.mem("forget", card)
    assert RETRIES not in rules(project, COPILOT) + rules(project, CURSOR)


def test_no_card_is_written_into_a_tracked_folder_so_the_hook_tells_it(project):
    project.commit("Oops", {f"{CURSOR}/gitmem/notes.txt": "x\n"})
    project.mem("init", "--agent", "cursor")
    project.add("Mine", "--path", "src/")
    assert rules(project, CURSOR) == ""
    read = {"tool_name": "Read", "tool_input": {"file_path": "src/db.py"}}
    assert "Mine" in hook(project, "cursor", "postToolUse", **read)


def test_patterns_hidden_from_copilot_mean_the_same_to_claude_code():
    entries = ["*.md", "src/", "src/*.py", "**/*.py", "gen/", "te*", "**", "!src/gen", "!*.md"]
    files = ["a.md", "src/a.py", "src/gen/b.py", "x/src/a.py", "x/gen/c.md", "x/tests/d", "e"]
    chance = random.Random(1)
    for _ in range(100):
        scope = scope_of(chance.sample(entries, 3), lambda p: p.strip("/") in ("src", "src/gen"))
        spelled = yaml.safe_load(hidden_from_copilot(Rule(scope, [], "", 0)).strip("-\n"))["paths"]
        assert all(pattern[0] in "/{" for pattern in spelled)
        compiled = globs.compile_entries(spelled)
        assert [globs.matches(compiled, f) for f in files] == list(map(scope.covers, files))


def test_a_hook_keeps_a_folder_s_card_from_the_files_that_it_excludes(project):
    project.write({"src/gen/a.py": "x\n"})
    project.add("Never log", "--path", "src/", "--path", "!src/gen/", "--path", "!src/db.py")
    for file in ("src/gen/a.py", "src/db.py", "src/http.py"):
        read = {"tool_name": "read_file", "tool_input": {"file_path": file}}
        assert ("Never log" in hook(project, "gemini", "AfterTool", **read)) == ("http" in file)


def test_cursor_s_messages(project):
    project.mem("init", "--agent", "cursor")
    project.add_retries(), project.add("Dates are in UTC")
    project.add('"no such shard here" means the map is stale.', "--path", "*.sql")

    def said(event, **fields):
        reply = hook(project, "cursor", event, cwd="", cursor_version="3", **fields)
        return json.loads(reply or "{}")

    def after(tool, **given):
        return said("postToolUse", tool_name=tool, tool_input=given).get("additional_context", "")

    brief = said("sessionStart")["additional_context"]
    assert "on branch main" in brief and "UTC" not in brief
    path = str(project.path / "src/http.py")
    assert RETRIES in after("Shell", command="cat http.py", cwd=str(project.path / "src"))
    assert after("Read", file_path=path) == after("Grep", path=path) == ""
    project.replace("src/http.py", "= 3", "= 5")
    assert after("Write", file_path=path).count("gateway") == 1
    assert said("postToolUseFailure", tool_name="Shell", error_message="no such shard here") == {}
    assert "map is stale" in after("Shell", command="ls")
    project.add('"the lease has lapsed" means a clock is wrong.', "--path", "*.sql")
    output = json.dumps({"exitCode": 1, "stderr": "Error:\nthe lease has lapsed"})
    assert (
        "clock" in said("postToolUse", tool_name="Shell", tool_output=output)["additional_context"]
    )
    project.add("`POOL_WARMUP` must come first.", "--path", "README.md")
    assert said("beforeSubmitPrompt", prompt="What is POOL_WARMUP for?") == {"continue": True}
    assert "must come first" in after("Shell", command="ls") and after("Shell", command="ls") == ""


def test_claude_code_s_hooks_are_silent_in_a_client_that_has_its_own(project):
    project.mem("init"), project.add_retries()
    read = {"tool_name": "Read", "tool_input": {"path": "src/http.py"}}
    in_copilot = {"COPILOT_PROJECT_DIR": str(project.path)}
    assert project.hook("SessionStart", cursor_version="3") == ""
    assert RETRIES in project.hook("PreToolUse", in_copilot, **read)
    project.mem("init", "--agent", "copilot")
    assert project.hook("PreToolUse", in_copilot, session_id="two", **read) == ""


def test_copilot_hears_of_what_changed_after_it_read_its_rules(project):
    project.mem("init", "--agent", "copilot")
    card = project.add("Pools are small", "--path", "src/db.py")
    hook(project, "copilot", "sessionStart")
    project.mem("edit", card, "--text", "Pools are large")
    view = {"toolName": "view", "toolArgs": '{"path": "src/db.py"}'}
    said = hook(project, "copilot", "preToolUse", **view)
    assert "Pools are large" in said and f"their ids: {card[:7]}" in said
    assert hook(project, "copilot", "preToolUse", **view) == ""


def test_a_patch_for_a_new_file_can_be_stopped_until_its_cards_are_read(project):
    project.add("Each module starts with a licence", "--path", "src/")
    project.git("config", "gitmem.writeGate", "true")
    patch = {"command": "*** Begin Patch\n*** Add File: src/new file.py\n+x\n*** End Patch\n"}
    call = {"tool_name": "apply_patch", "tool_input": patch}
    reply = json.loads(hook(project, "codex", "PreToolUse", **call))["hookSpecificOutput"]
    assert reply["permissionDecision"] == "deny" and "licence" in reply["permissionDecisionReason"]
    assert hook(project, "codex", "PreToolUse", **call) == ""


def test_a_card_that_an_export_tells_is_not_told_again(project):
    project.mem("init", "--agent", "codex", "--agent", "cursor")
    project.add("Dates are in UTC"), project.add("Mine", "--tier", "personal")
    project.mem("export", "--drafts", "--format", "agents")
    said = hook(project, "codex", "SessionStart") + rules(project, CURSOR)
    assert said.count("Mine") == 1 and "UTC" not in said
    assert "UTC" in hook(project, "gemini", "SessionStart")  # It does not read AGENTS.md.


@pytest.mark.parametrize("stdin", ["", "[1]", '{"toolName": "view", "toolArgs": "{"}', "{"])
def test_bad_input_denies_no_tool(project, stdin):
    assert project.mem("hook", "copilot", "preToolUse", stdin=stdin).stdout == ""
