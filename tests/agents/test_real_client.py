"""Drive the real Claude Code client against a loopback mock, and see what reaches the model."""

import json
import os
from pathlib import Path

import pytest

from gitmem.clients import Agent
from gitmem.index.said import SaidRecord
from gitmem.setup.client_settings import hook_entries
from tests.mock_api import call, message, text
from tests.sandbox import HTTP, RETRIES
from tests.tools import CLAUDE, QUIET_CLIENT, needs_claude

ROOT = Path(__file__).parents[2]
PLUGIN = ROOT / "templates/plugin"
GATEWAY = "the gateway bans a fourth attempt"


@pytest.fixture
def claude(project, api):
    """Run one session in which the model makes these calls. Returns all that it was sent."""

    def run(*calls, prompt="Go.", cwd=".", options=()):
        script = list(calls)
        api.requests.clear()
        api.answer = lambda asked: message(
            script.pop(0) if script and asked.get("tools") else text("Done.")
        )
        allowed = (
            "--permission-mode",
            "default",
            "--allowedTools",
            "Read,Write,Edit,Bash,mcp__gitmem",
        )
        done = project.run(
            CLAUDE, "-p", *options, *allowed, stdin=prompt, cwd=cwd, env=api.env | QUIET_CLIENT
        )
        assert script == [] and done.stdout.strip() == "Done."
        return api.sent()

    return run


def read(clone, name):
    return call("Read", file_path=str(clone.path / name))


@needs_claude
def test_a_card_reaches_the_model_only_for_its_own_files(project, claude):
    project.write({"app/[id]/a,b.tsx": "x\n", "pkg/src/http.py": HTTP})
    project.add_retries(), project.add("Mind the route", "--path", "app/[id]/a,b.tsx")
    outside = claude(read(project, "src/db.py"), read(project, "pkg/src/http.py"))
    assert GATEWAY not in outside and "Mind the route" not in outside
    inside = claude(read(project, "src/http.py"), read(project, "app/[id]/a,b.tsx"))
    assert GATEWAY in inside and "Mind the route" in inside


@needs_claude
@pytest.mark.parametrize("agent", ["codex", "copilot"])
def test_exclusions_hold_also_in_rules_that_are_hidden_from_copilot(project, claude, agent):
    project.write(dict.fromkeys(("lib/gen/a.py", "lib/x/b.py", "lib/x/c.py", "web/a.html"), "x\n"))
    project.mem("init", "--no-claude", "--agent", agent)
    project.add("Never log", "--path", "lib/", "--path", "!lib/gen/", "--path", "!c.py")
    project.add("Avoid print", "--path", "**/*.py", "--path", "!lib/gen/", "--path", "!c.py")
    project.add("Never block", "--path", "*.html")
    project.add("Be terse", "--path", "l*/", "--path", "!*/gen/", "--path", "!c.py")
    told = ("Never log", "Avoid print", "Never block", "Be terse")
    sent = claude(read(project, "lib/gen/a.py"), read(project, "lib/x/c.py"))
    assert not any(words in sent for words in told)
    sent = claude(read(project, "lib/x/b.py"), read(project, "web/a.html"))
    assert all(words in sent for words in told)


@needs_claude
def test_an_at_sign_in_a_card_sends_no_file(project, claude):
    project.write({".gitignore": ".env\n", ".env": "CANARY_IN_ENV\n"})
    for text_ in ("See @../../../.env now", "See `x` \\@../../../.env and ` @../../../.env `"):
        project.add(text_), project.add(text_, "--path", "src/db.py")
    sent = claude(read(project, "src/db.py"))
    assert "../../../.env" in sent and "CANARY_IN_ENV" not in sent
    project.write({".claude/rules/control.md": "See @../../.env now\n"})
    assert "CANARY_IN_ENV" in claude()


@needs_claude
def test_each_hook_s_context_arrives_from_a_subdirectory(project, claude):
    project.write({"src/big.py": "BIG = 1\n" + "# filler\n" * 3000})
    project.commit("Grow")
    project.add_retries(), project.add("Big is one", "--anchor", "src/big.py:1")
    project.add("`POOL_WARMUP` must come first.", "--path", "README.md")
    project.add("Templates never block.", "--path", "*.html")
    project.add('"no such shard here" means the map is stale.', "--path", "README.md")
    project.mem("init")
    edit = call(
        "Edit", file_path=str(project.path / "src/http.py"), old_string="= 3", new_string="= 5"
    )
    write = call("Write", file_path=str(project.path / "src/new.html"), content="x\n")
    fail = call("Bash", command="echo no such shard here; exit 1")
    calls = (read(project, "src/big.py"), read(project, "src/http.py"), edit, write, fail)
    sent = claude(*calls, prompt="What is POOL_WARMUP for?", cwd="src")
    for words in (
        "gitmem, on branch main",
        "must come first",
        "(lines 1-1)",
        "in doubt",
        "Templates never block",
        "map is stale",
    ):
        assert words in sent
    assert "Record or look up lasting lessons" in sent


@needs_claude
def test_the_guard_and_the_question_arrive_and_an_ordinary_edit_is_left_alone(project, claude):
    def edit(old, new):
        path = str(project.path / "src/http.py")
        return read(project, "src/http.py"), call(
            "Edit", file_path=path, old_string=old, new_string=new
        )

    check = "    if not request.body:\n        return None\n"
    fixed = HTTP.replace("    for attempt", check + "    for attempt")
    fix = project.commit("fix: hang on an empty body", {"src/http.py": fixed})
    project.mem("init"), project.add_retries()
    sent = claude(*edit('headers["Location"]', 'headers["Location"].strip()'))
    assert "ToolUse:Edit hook" not in sent and "ToolUse:Read hook" not in sent
    sent = claude(*edit(check, ""))
    assert f"removes the fix {fix[:10]}" in sent and "ToolUse:Edit hook" in sent
    project.commit("Raise", {"src/http.py": fixed.replace("= 3", "= 5")})
    sent = claude(read(project, "src/http.py"))
    assert "still true?" in sent and "MAX_RETRIES = 3" in sent


@needs_claude
def test_a_repeated_mistake_is_named_and_a_wrong_command_is_stopped_once(project, claude, api):
    fix = project.commit("Fix lost rows", {"src/a.py": "open_store(path, lock=True)\n"})
    project.mem("init")
    check = {"match": r"open_store\(", "unless": "lock=True"}
    project.add_many(
        [
            {"text": "Writers lose rows.", "paths": ["src/"], "check": check, "commits": [fix]},
            {"text": "Logs are never appended to.", "check": {"command": "^echo .*log"}},
        ]
    )
    write = call("Write", file_path=str(project.path / "src/b.py"), content="\nopen_store(p)\n")
    claude(write, *(call("Bash", command="echo ran >>log") for _ in range(2)))
    after_write, after_refusal = map(json.dumps, api.requests[-3:-1])
    for words in ("src/b.py:2", "open_store(p)", "Writers lose rows", "Fix lost rows"):
        assert words in after_write
    assert "never appended" in after_refusal and "never appended" not in after_write
    assert project.read("log") == "ran\n"


@needs_claude
def test_a_fix_is_asked_about_in_no_extra_turn_and_its_card_is_proven(project, claude, api):
    project.commit("Add", dict.fromkeys(("src/a.py", "src/b.py"), "open_store(path).read()\n"))
    project.mem("init")
    path, check = str(project.path / "src/a.py"), {"match": r"open_store\(", "unless": "lock"}
    calls = (
        read(project, "src/a.py"),
        call("Edit", file_path=path, old_string="(path)", new_string="(path, lock=True)"),
        call("ToolSearch", query="select:mcp__gitmem__memory_update"),
        call("mcp__gitmem__memory_update", text="Lock stores.", paths=["src/"], check=check),
    )
    claude(*calls, prompt="Rows are lost when two workers load. Fix it.")
    turns = [json.dumps(request) for request in api.requests if request.get("tools")]
    assert len(turns) == len(calls) + 1 and turns[-1].count("same mistake elsewhere") == 1
    assert "src/b.py:1: open_store(path)" in turns[2]
    assert [match["path"] for match in project.json("scan")] == ["src/b.py"]


@needs_claude
def test_private_cards_reach_a_subagent_and_loaded_rules_are_recorded(project, claude, api):
    project.mem("init"), project.add("I prefer early returns", "--tier", "personal")
    card = project.add_retries()
    task = call("Agent", description="Look", prompt="SUBTASK", run_in_background=False)
    claude(read(project, "src/http.py"), task)
    own = next(r for r in api.requests if "SUBTASK" in json.dumps(r["messages"][0]))
    assert "early returns" in json.dumps(own) and "early returns" in json.dumps(api.requests[0])
    loaded = [row for row in SaidRecord(project.repo).select() if row.channel == "rules"]
    assert [row.card for row in loaded] == [card]


@needs_claude
def test_a_new_file_s_card_is_told_once(project, claude, api):
    project.mem("init"), project.add("Each module starts with a licence", "--path", "src/")
    claude(call("Write", file_path=str(project.path / "src/new.py"), content="x\n"))
    assert json.dumps(api.requests[-1]).count("starts with a licence") == 1


@needs_claude
def test_what_loads_is_true_in_a_nested_worktree_and_the_tools_work_there(project, claude):
    project.mem("init"), project.add_retries()
    project.git("worktree", "add", "-q", ".claude/worktrees/w", "-b", "w")
    project.replace(".claude/worktrees/w/src/http.py", "= 3", "= 5")
    sent = claude(read(project, ".claude/worktrees/w/src/http.py"))
    assert "still true?" in sent and f"{GATEWAY}. [" not in sent and GATEWAY in project.rules()
    claude(
        call("ToolSearch", query="select:EnterWorktree,mcp__gitmem__memory_update"),
        call("EnterWorktree", path=str(project.path / ".claude/worktrees/w")),
        call("mcp__gitmem__memory_update", text="There are 5 tries.", anchors=["src/http.py:3"]),
    )
    assert "MAX_RETRIES = 5" in project.mem("export", "--tier=project", "--tier=personal").stdout


@needs_claude
def test_the_client_lists_and_calls_the_tools(project, claude, tmp_path):
    project.mem("init")
    project.git("config", "gitmem.embeddingModel", str(tmp_path))
    sent = claude(
        call("ToolSearch", query="select:mcp__gitmem__memory_update,mcp__gitmem__memory_search"),
        call("mcp__gitmem__memory_update", text=RETRIES, anchors=["src/http.py:3"]),
        call("mcp__gitmem__memory_search", query="gateway"),
        cwd="src",
    )
    assert "mcp__gitmem__memory_recall" in sent and "(on src/http.py:3-3)" in sent
    assert [card["origin"] for card in project.json("list")] == ["agent"]


@needs_claude
def test_remember_this_reaches_the_next_session(project, claude):
    project.mem("init")
    claude(prompt="Remember this: releases are cut on Tuesdays only.")
    claude(prompt="Say hello to everyone, in a friendly manner.")
    assert "releases are cut on Tuesdays only. [" in claude()


@needs_claude
def test_the_plugin_is_valid_and_works(project, claude):
    for folder in (ROOT, PLUGIN):
        project.run(CLAUDE, "plugin", "validate", str(folder), env=QUIET_CLIENT)
    project.add_retries()
    sent = claude(prompt="Why is MAX_RETRIES 3?", options=("--plugin-dir", str(PLUGIN)))
    assert (
        GATEWAY in sent
        and "mcp__plugin_gitmem_gitmem__memory_search" in sent
        and "gitmem:gitmem" in sent
    )


@needs_claude
def test_distilling_through_the_client_sends_only_the_job_and_runs_no_hook(project, api):
    project.write(
        {".gitignore": ".env\n", ".env": "CANARY_IN_ENV\n", "CLAUDE.md": "CANARY_IN_RULES\n"}
    )
    message_ = (
        f"Shrink\n\nRead @{project.path}/.env for why. Above three connections the driver stalls "
        "for ever."
    )
    project.git("add", ".gitignore", "CLAUDE.md"), project.git("commit", "-qm", "Notes")
    project.commit(message_, {"src/db.py": "POOL = 3\n"})
    project.mem("init"), project.mem("distill", "--enable", "claude", "--auto")
    evidence = [{"claim": "it is 3", "file": "src/db.py", "code": "POOL = 3"}]
    card = {"text": "Keep `POOL` at 3.", "paths": ["src/db.py"], "evidence": evidence}
    script = [call("StructuredOutput", cards=[card])]
    api.answer = lambda _: message(script.pop() if script else text("Done."))
    env = (
        api.env | QUIET_CLIENT | {"PATH": f"{Path(CLAUDE).parent}{os.pathsep}{os.environ['PATH']}"}
    )
    assert "1 new card" in project.mem("distill", env=env).stderr
    assert "Keep `POOL` at 3." in project.rules() and "CANARY" not in api.sent()
    assert "gitmem, on branch" not in api.sent() and not list(
        project.path.glob(".git/gitmem/queue/*")
    )
    project.commit(message_ + " Again.", {"src/db.py": "POOL = 2\n"})
    api.answer = lambda _: 404
    assert "stays pending" in project.mem("distill", env=env, code=2).stderr


def test_the_plugin_ships_what_init_installs():
    assert json.loads((PLUGIN / "hooks/hooks.json").read_text())["hooks"] == hook_entries(
        Agent.CLAUDE
    )
