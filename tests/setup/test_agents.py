"""Connecting agents, and taking them out again."""

import json
import shlex
import shutil
import tomllib

import pytest

from gitmem.clients import CLIENTS, Agent
from gitmem.errors import GitmemError
from gitmem.setup import agents, client_settings
from gitmem.setup.client_settings import hook_command, hook_entries, program_of
from tests.sandbox import RETRIES
from tests.tools import needs

EVERY_AGENT = [word for agent in Agent for word in ("--agent", agent.value)]
OWN_FILES = {
    ".codex/config.toml": '# Mine\r\nmodel = "x"\r\n[mcp_servers.other]\r\ncommand = "y"',
    ".codex/hooks.json": '{"hooks": {"PreToolUse": [{"hooks": [{"command": "mine"}]}]}}',
    ".gemini/settings.json": '\ufeff{\r\n\t"theme": "暗",\r\n\t"hooks": {"enabled": true}\r\n}',
    ".cursor/hooks.json": '{"hooks": {"postToolUse": [{"command": "mine"}]}}',
    ".cursor/mcp.json": "",
    ".mcp.json": "{}",
}


def everything(clone):
    kept = (".git/hooks/", ".git/info/", ".git/config")
    files = clone.files(git_too=True)
    folders = {path for path in clone.path.rglob("*") if ".git" not in path.parts}
    return folders, {n: files[n] for n in files if n.startswith(kept) or ".git/" not in n}


@pytest.mark.parametrize("own", [{}, OWN_FILES])
def test_init_twice_then_uninstall_restores_every_byte(project, own):
    project.commit("Settings", own)
    project.add_retries(), project.mem("uninstall")
    before = everything(project)
    said = project.mem("init", *EVERY_AGENT).stderr
    assert all(f"{name} is tracked" in said for name in own) and "left alone" not in said
    assert {row.split()[1] for row in project.git("status", "-s").splitlines()} == set(own)
    assert shutil.which("git-mem") not in project.git("diff")
    config = tomllib.loads(project.read(".codex/config.toml"))
    assert config["mcp_servers"]["gitmem"]["args"] == ["mcp"]
    once = everything(project)
    project.mem("init")
    assert everything(project) == once and project.json("doctor") == []
    project.mem("uninstall")
    assert everything(project) == before


def test_what_the_user_changed_since_init_is_kept(project):
    project.mem("init", "--agent", "cursor")
    hooks = json.loads(project.read(".cursor/hooks.json"))
    hooks["hooks"]["postToolUse"].append({"command": "mine"})
    project.write({".cursor/hooks.json": json.dumps(hooks)})
    project.mem("uninstall")
    left = json.loads(project.read(".cursor/hooks.json"))
    assert left == {"version": 1, "hooks": {"postToolUse": [{"command": "mine"}]}}


def test_uninstall_restores_a_file_as_it_last_was_and_leaves_the_team_s_entries(project):
    project.mem("init", "--agent", "gemini")
    project.write({".gemini/settings.json": (pulled := '{"theme":"dark"}')})
    project.replace(".mcp.json", shutil.which("git-mem"), "git-mem")
    project.git("add", "-f", ".gemini", ".mcp.json"), project.commit("Share settings")
    project.mem("init")
    assert "whole team" in project.mem("uninstall").stderr
    assert project.read(".gemini/settings.json") == pulled and project.git("status", "-s") == ""


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.json", '{\n// Why\n"a": 1}', "a.json:2: a comment"),
        ("a.json", "[]", "not laid out"),
        ("a.json", '{"mcpServers": []}', "not laid out"),
        ("a.json", '{"hooks": {"Stop": 3}}', "not laid out"),
        ("a.toml", "model = ", "cannot be used"),
        ("a.toml", "mcp_servers = {}", "cannot be used"),
        ("a.toml", '[mcp_servers.gitmem]\ncommand = "other"', "another server"),
    ],
)
def test_settings_that_cannot_be_added_to_are_refused_with_the_cause(name, text, cause):
    with pytest.raises(GitmemError, match=cause):
        client_settings.with_server(text.encode(), name, {"command": "git-mem"})


def test_a_new_worktree_gets_the_connected_agents(project, tmp_path):
    project.commit("Rules", {"GEMINI.md": "Hi\n", ".cursorrules": "Hi\n"})
    assert "--agent NAME" in project.mem("init").stderr
    assert "--agent NAME" not in project.mem("init", "--agent", "cursor").stderr
    assert not (project.path / ".gemini").exists()
    project.add_retries()
    project.git("worktree", "add", "-q", str(tmp_path / "linked"))
    linked = type(project)(tmp_path / "linked")
    assert linked.git("status", "--porcelain") == "" and linked.json("doctor") == []
    [hook] = json.loads(linked.read(".cursor/hooks.json"))["hooks"]["postToolUse"]
    call = {"tool_name": "Shell", "tool_input": {"command": "cat http.py", "cwd": "src"}}
    assert RETRIES in linked.run("sh", "-c", hook["command"], stdin=json.dumps(call)).stdout


def test_doctor_checks_each_agent(project):
    project.mem("init", *EVERY_AGENT)
    project.write({".codex/config.toml": "", ".cursor/hooks.json": None})
    project.replace(".github/hooks/gitmem.json", "/git-mem", "/gone/git-mem")
    project.write({".gemini/settings.json": "{broken"})
    found = " ".join(fault["what"] for fault in project.json("doctor", code=1))
    for words in ("config.toml lacks", "Copilot calls", "settings.json:1", "Cursor does not call"):
        assert words in found


def test_hooks_from_an_earlier_gitmem_are_recognised_and_renewed(project):
    project.mem("init")
    program, name = shutil.which("git-mem"), CLIENTS[Agent.CLAUDE].hooks
    settings = json.loads(project.read(name))
    for event, [group] in settings["hooks"].items():
        old = f"! command -v {program} >/dev/null || {program} hook {event} || :"
        group["hooks"][0]["command"] = old
    project.write({name: json.dumps(settings)})
    project.replace(".git/hooks/post-checkout", 'test "$1 $3" = "$2 1" ||\n  ', "")
    assert project.mem("doctor").stdout.count("renewed") == 2
    project.mem("init")
    assert json.loads(project.read(name))["hooks"] == hook_entries(Agent.CLAUDE, program)
    assert project.mem("doctor").stdout == ""


@pytest.mark.parametrize(
    "shell",
    [("sh", "-c"), pytest.param(("pwsh", "-NoProfile", "-Command"), marks=needs("pwsh"))],
    ids=lambda shell: shell[0],
)
def test_one_hook_command_serves_each_shell(clone, shell):
    env = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    clone.script("my tools (é)/git-mem", '#!/bin/sh\necho "$@"; cat; exit 2\n')
    command = hook_command(program := str(clone.path / "my tools (é)/git-mem"), "codex Stop")
    assert program_of({"command": command}) == program
    assert clone.run(*shell, command, stdin="{}", env=env).stdout == "hook codex Stop\n{}"
    # cmd knows no `;`, so it passes the last words on to git.
    as_cmd_splits_it = shlex.split(command)
    assert clone.run(*as_cmd_splits_it, stdin="{}").stdout == "hook codex Stop\n{}"
    missing = clone.run(*shell, command.replace("git-mem", "git-gone"), env=env)
    assert missing.stdout + missing.stderr == ""


@pytest.mark.parametrize(
    ("link", "target"),
    [
        (".claude/skills", "../.agents/skills"),
        (".claude/rules", "../.agents/skills"),
        (".claude", ".agents"),
        (".cursor", ".agents"),
        (".mcp.json", ".agents/servers.json"),
    ],
)
def test_a_link_within_the_work_tree_is_followed(project, link, target):
    (project.path / link).parent.mkdir(exist_ok=True)
    (project.path / link).symlink_to(target)
    project.commit("Share", {".agents/skills/.keep": "", ".agents/servers.json": "{}"})
    before = everything(project)
    assert "left alone" not in project.mem("init", *EVERY_AGENT).stderr
    project.add_retries()
    assert RETRIES in project.rules() and project.json("doctor") == []
    assert (project.path / ".claude/skills/gitmem-distill/SKILL.md").is_file()
    assert project.git("status", "-s") == "M .agents/servers.json" * (link == ".mcp.json")
    project.mem("uninstall")
    assert everything(project) == before


@pytest.mark.parametrize("target", ["../outside", ".git/info", "nested/folder"])
def test_a_link_that_leaves_the_work_tree_is_not_followed_and_stops_nothing_else(project, target):
    project.write({"nested/.git": "gitdir: elsewhere\n"})
    (folder := project.path / target).mkdir(exist_ok=True)
    for link in (".agents", ".cursor"):
        (project.path / link).symlink_to(target)
    before = sorted(folder.iterdir())
    assert "leaves the work tree" in project.mem("init", "--agent", "cursor").stderr
    project.add_retries()
    assert RETRIES in project.rules() and sorted(folder.iterdir()) == before
    assert "leaves the work tree" in project.json("doctor", code=1)[0]["what"]
    project.mem("uninstall")
    assert folder.is_dir()


def test_a_refused_init_installs_nothing(project, tmp_path):
    (project.path / ".claude").symlink_to(tmp_path)
    project.mem("init", code=2)
    assert not (project.path / ".git/hooks/post-commit").exists()


def test_an_edited_skill_is_kept_and_an_older_one_renewed(project, monkeypatch):
    edited, older = (f".claude/skills/{name}/SKILL.md" for name in ("gitmem", "gitmem-distill"))
    with monkeypatch.context() as earlier:
        earlier.setattr(agents, "skill_files", lambda *_: {edited: "Old", older: "Old"})
        agents.install(project.repo, Agent.CLAUDE)
    project.write({edited: "Old, and mine"})
    assert f"Kept {edited}" in project.mem("init").stderr
    assert "name: gitmem-distill" in project.read(older)
    assert f"Kept {edited}" in project.mem("uninstall").stderr
    assert project.read(edited) == "Old, and mine" and older not in project.files()


def test_uninstall_names_the_user_s_rules_that_it_leaves(project, home):
    assert "every repository" not in project.mem("uninstall").stderr
    project.add("Be brief", "--tier", "user")
    assert str(home / ".claude/rules/gitmem") in project.mem("uninstall").stderr
