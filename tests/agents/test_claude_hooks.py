import json
import os
import re
import sys

import pytest

from gitmem.clients import CLIENTS
from tests.sandbox import HTTP, RETRIES, SECRET, Clone, write_transcript


def tool(clone, name, path, event="PreToolUse", env=None, **given):
    given = {"file_path": str(clone.path / path), **given} if path else given
    return clone.hook(event, env, tool_name=name, tool_input=given)


@pytest.mark.parametrize("event", CLIENTS["claude"].events)
def test_a_hook_is_silent_with_nothing_to_say_and_never_fails(project, tmp_path, event):
    assert project.hook(event) == ""
    assert Clone(tmp_path).hook(event) == ""
    project.write({".git/gitmem/cache.sqlite": "garbage" * 999})
    assert (
        project.hook(event, prompt="hi", tool_name="Read", tool_input={"file_path": "src/db.py"})
        == ""
    )
    assert not project.mem("hook", event, stdin=r'{"session_id": "\ud800"}').stderr
    for broken in ("{", "[1]", '{"tool_input": 7}'):
        done = project.mem("hook", event, stdin=broken)
        assert done.stdout == "" and "internal error" not in done.stderr


def test_a_quiet_hook_and_an_idle_sync_import_only_the_standard_library(project):
    project.add_retries()
    project.mem("sync")
    event = '{"tool_name": "Read", "tool_input": {"file_path": "src/http.py"}}'
    for words in (["hook", "PreToolUse"], ["sync"], ["search", "gateway", "--keyword"]):
        log = project.run(
            sys.executable, "-X", "importtime", "-m", "gitmem", *words, stdin=event
        ).stderr
        after_start = log[log.index("gitmem.cli") - 9999 :].rpartition("| site\n")[2]
        imported = {
            row.rpartition("|")[2].strip().partition(".")[0]
            for row in after_start.splitlines()
            if "|" in row
        }
        assert imported - sys.stdlib_module_names <= {"gitmem", "org"}


def test_a_plain_commit_and_one_new_card_load_no_library_that_they_can_do_without(project):
    def imported(*words):
        log = project.run(sys.executable, "-X", "importtime", "-m", "gitmem", *words).stderr
        return {row.rpartition("|")[2].strip() for row in log.splitlines()}

    slow = {"jinja2", "platformdirs", "pygit2", "re2"}
    project.add_retries()
    project.mem("sync")
    assert imported("add", "Pools are small", "--path", "src/") & {"yaml", *slow} == {
        "yaml",
        "jinja2",
    }
    project.commit("Add notes", {"notes.rst": "Notes\n"})
    slow |= {"yaml", "gitmem.mine.place", "gitmem.verify.judge"}
    assert imported("hook", "post-commit") & {"gitmem.mine.run", *slow} == {"gitmem.mine.run"}


def test_a_card_without_anchors_is_judged_again_only_when_its_files_come_or_go(project):
    project.commit("Add a pool", {"pools/db.py": "size = 1\n"})
    project.add("Pools are small", "--path", "pools/*.py")
    project.mem("sync")
    project.write({"pools/db.py": "size = 2\n"})
    log = project.run(sys.executable, "-X", "importtime", "-m", "gitmem", "sync").stderr
    assert "gitmem.index.evaluate" in log and "gitmem.verify.judge" not in log
    project.write({"pools/db.py": None})
    assert project.texts() == []


def test_the_brief_says_what_the_rules_do_not(project, tmp_path):
    doubted = project.add_retries()
    project.add("Pools are small"), project.add("Half-way through the port", "--tier", "session")
    project.commit(
        "Retry\n\nGotcha: Idle sockets die.", {"src/http.py": HTTP.replace("= 3", "= 5")}
    )
    edit = {
        "type": "tool_use",
        "name": "Edit",
        "input": {"file_path": str(project.path / "src/db.py")},
    }
    turns = [
        ("user", f"Port the pool to the new driver, with {SECRET}"),
        ("assistant", [edit]),
        ("assistant", "The cursor is next."),
    ]
    project.hook(
        "SessionEnd", transcript_path=write_transcript(tmp_path / "s.jsonl", project.path, *turns)
    )
    brief = project.hook("SessionStart", source="startup")
    for words in (
        "branch main",
        "Port the pool",
        "cursor is next",
        "src/db.py",
        "Half-way",
        "2 drafts",
        doubted[:7],
        "1 conversation",
    ):
        assert words in brief
    assert not any(
        words in brief for words in (SECRET, "Pools are small", "gateway", "Idle sockets")
    )
    assert "Idle sockets" in project.rules() and "Half-way" not in project.rules()
    project.git("switch", "-qc", "other")
    assert "Port the pool" not in project.hook("SessionStart") and "Half-way" not in str(
        project.texts()
    )


def test_a_prompt_gets_strong_matches_once_and_usually_none(project):
    project.add_retries()
    project.add("Fix the tests before you add new code to this file.", "--path", "src/db.py")
    for prompt in (
        "fix the tests",
        "add a gateway page to the docs site and link it from the menu",
        "继续",
    ):
        assert project.hook("UserPromptSubmit", prompt=prompt) == ""
    assert RETRIES in project.hook(
        "UserPromptSubmit", prompt="Could we raise MAX_RETRIES a little?"
    )
    assert project.hook("UserPromptSubmit", prompt="Why is MAX_RETRIES 3?") == ""
    project.hook("SessionStart", source="compact")
    assert RETRIES in project.hook("UserPromptSubmit", prompt="the gateway bans us")


def test_a_card_that_a_rule_delivered_is_not_told_again(project):
    project.add_retries()
    assert tool(project, "Read", "src/http.py") == ""
    assert project.hook("UserPromptSubmit", prompt="Why is MAX_RETRIES 3?") == ""


def test_cards_are_delivered_where_no_rule_would_load(project):
    project.add_retries(), project.add("Nothing here may block", "--path", "src/")
    (project.path / "docs").mkdir()
    assert tool(project, "Write", "src/new.py") == ""
    assert tool(project, "Bash", "", command="cat src/http.py") == ""
    for session, name, given, env in (
        ("a", "Bash", {"command": "sed -i s/3/4/ src/http.py"}, None),
        ("d", "Bash", {"command": "cd src && cat http.py"}, None),
        ("e", "PowerShell", {"command": "Set-Location src; Get-Content http.py"}, None),
        ("b", "Grep", {"path": "src/http.py"}, None),
        (
            "c",
            "Read",
            {"file_path": str(project.path / "src/http.py")},
            {"CLAUDE_PROJECT_DIR": str(project.path / "docs")},
        ),
    ):
        assert RETRIES in project.hook(
            "PreToolUse", env, session_id=session, tool_name=name, tool_input=given
        )


def test_a_read_makes_its_rule_true_first(project):
    project.add_retries()
    project.replace("src/http.py", "= 3", "= 5")
    tool(project, "Read", "src/http.py")
    assert project.rules() == ""


def test_much_that_is_relevant_is_cut_at_a_card_with_a_way_to_the_rest(project):
    project.write({".claude/gitmem.yaml": "path_tokens: 50000\n"})
    project.add_many(
        {"text": f"Lesson {n}: " + "word " * 200, "paths": ["src/"]} for n in range(30)
    )
    *_, last, rest = (said := tool(project, "Grep", "src/db.py")).splitlines()
    assert len(said) < 10_000 and last.endswith("unreviewed]") and "git mem list src/db.py" in rest


def test_an_edit_that_puts_a_card_in_doubt_or_leaves_a_file_out(project):
    card = project.add_retries()
    project.add(
        "These go together", "--kind", "coupling", "--path", "src/http.py", "--path", "src/db.py"
    )
    project.replace("src/http.py", "= 3", "= 5")
    said = tool(project, "Edit", "src/http.py", "PostToolUse")
    assert (
        f"{card[:7]} is in doubt" in said and "src/db.py usually changes with src/http.py" in said
    )
    assert tool(project, "Edit", "src/http.py", "PostToolUse") == ""


def test_a_failure_that_a_card_records(project):
    text = 'If the tests say "too many clients already", a stale worker holds the pool.'
    project.add(text, "--path", "src/db.py"), project.add("Run the tests with `pytest -x`.")
    assert (
        project.hook("PostToolUseFailure", error="pytest -x: 3 tests failed, too many errors") == ""
    )
    assert text in project.hook(
        "PostToolUseFailure", error="Exit code 1\nFATAL: sorry, too many clients already"
    )


@pytest.mark.parametrize("blocks", [False, True])
def test_the_read_gate_blocks_only_when_asked_and_only_once(project, blocks):
    project.write({"src/http.py": HTTP + "# filler\n" * 4000})
    project.add_retries()
    project.git("config", "gitmem.readGate", str(blocks))
    assert tool(project, "Read", "src/http.py", limit=20) == ""
    read = {"tool_name": "Read", "tool_input": {"file_path": "src/http.py"}}
    reply = project.hook_reply("PreToolUse", **read)
    assert "(lines 3-3)" in str(reply) and ("permissionDecision" in reply) == blocks
    assert project.hook_reply("PreToolUse", **read) == {}


def test_the_write_gate_is_opt_in(project):
    project.add("Nothing here may block", "--path", "src/")
    project.git("config", "gitmem.writeGate", "true")
    write = {"tool_name": "Write", "tool_input": {"file_path": "src/new.py"}}
    assert project.hook_reply("PreToolUse", **write)["permissionDecision"] == "deny"
    assert project.hook_reply("PreToolUse", **write) == {}


def test_a_fork_is_not_told_what_its_context_has(project, tmp_path):
    project.add_retries()
    asked = {"prompt": "Why is MAX_RETRIES 3?", "transcript_path": str(tmp_path / "fork.jsonl")}
    said = project.hook("UserPromptSubmit", **asked)
    context = {"type": "hook_additional_context", "content": [said]}
    records = [{"type": "attachment", "attachment": context}, {"subtype": "compact_boundary"}]
    for number, (record, expected) in enumerate(zip(records, ("", said), strict=True)):
        with open(asked["transcript_path"], "a") as file:
            print(json.dumps(record, separators=(",", ":")), file=file)
        assert project.hook("UserPromptSubmit", session_id=f"fork {number}", **asked) == expected


def test_an_undone_fix_is_named_once_and_a_described_bug_too(project):
    guarded = HTTP.replace(
        "    for attempt", "    if not request.body:\n        return None\n    for attempt"
    )
    fix = project.commit("fix: timeout when uploading an empty body", {"src/http.py": guarded})
    project.mem("sync")
    for prompt in ("Add an upload page with an empty state", "The upload button is broken"):
        assert project.hook("UserPromptSubmit", prompt=prompt) == ""
    prompt = "Uploads with an empty body hit a timeout again"
    assert fix[:10] in project.hook("UserPromptSubmit", prompt=prompt)
    project.replace("src/http.py", "import time", "import os\nimport time")
    assert tool(project, "Edit", "src/http.py", "PostToolUse") == ""
    project.write({"src/http.py": HTTP})
    said = tool(project, "Bash", "", "PostToolUse", command="sed -i 7,8d src/http.py")
    assert f"removes the fix {fix[:10]}" in said and "empty body" in said
    assert tool(project, "Edit", "src/http.py", "PostToolUse") == ""


@pytest.mark.parametrize("event", ["SessionEnd", "PreCompact"])
def test_a_remember_is_personal_stored_once_and_stays_forgotten(project, tmp_path, event):
    noise = {"type": "user", "isMeta": True, "message": {"content": "Remember: this was injected."}}
    path = write_transcript(
        tmp_path / "s.jsonl", project.path, ("user", "Remember: use pnpm here."), noise
    )
    assert (
        project.hook(event, transcript_path=path) == project.hook(event, transcript_path=path) == ""
    )
    [card] = project.json("list")
    assert card["tier"] == "personal"
    brief = project.hook("SessionStart")
    later = project.hook("SessionStart", session_id="two")
    assert "- use pnpm here." in later and "- use pnpm here." not in brief
    assert "standing rule" in brief and "standing rule" not in later
    project.run("sh", "-c", re.search("`(git mem forget .*?)`", brief)[1])
    project.hook(event, transcript_path=path)
    assert project.texts() == []


def test_the_plugin_leaves_other_repositories_alone(project):
    project.commit("Add\n\nGotcha: Pools are small.", {"src/db.py": "POOL = 2\n"})
    before = project.files(git_too=True)
    assert project.hook("SessionStart", {"CLAUDE_PLUGIN_ROOT": os.getcwd()}) == ""
    assert project.files(git_too=True) == before


def test_a_later_remember_corrects_an_earlier_one(project, tmp_path):
    for day in ("Tuesday", "Thursday"):
        said = ("user", f"Remember: the staging deploy happens on {day} every week")
        project.hook(
            "SessionEnd",
            transcript_path=write_transcript(tmp_path / f"{day}.jsonl", project.path, said),
        )
    brief = project.hook("SessionStart")
    assert "Thursday" in brief and "Tuesday" not in brief
