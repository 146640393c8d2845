"""Where each agent's client looks for hooks, MCP servers and skills, and what gitmem puts there."""

from __future__ import annotations

import re
import shlex
from typing import Any, NamedTuple

from gitmem.clients import COPILOT_HOOKS, Agent
from gitmem.programs import NAME

Json = dict[str, Any]
CLAUDE_SKILLS = ".claude/skills"
_CLAUDE_EDITS = "Write|Edit|NotebookEdit|Bash|PowerShell|Monitor"
FLAT_HOOKS = (Agent.COPILOT, Agent.CURSOR)  # Their files have a version, and no groups of hooks.


class Layout(NamedTuple):
    title: str
    hooks: str
    events: dict[str, str]  # Each with the tools that it is wanted for.
    servers: str
    signs: tuple[str, ...] = ()  # Files that show that it is used in a repository.
    approval: str = ""  # What the user must do before the client runs a project's hooks.
    skills: str = ".agents/skills"


LAYOUTS = {
    Agent.CLAUDE: Layout(
        "Claude Code",
        ".claude/settings.local.json",
        {
            "SessionStart": "",
            "SubagentStart": "",
            "InstructionsLoaded": "",
            "UserPromptSubmit": "",
            "PreToolUse": f"Read|Grep|{_CLAUDE_EDITS}|mcp__.*gitmem__.*",
            "PostToolUse": _CLAUDE_EDITS,
            "PostToolUseFailure": "Bash|PowerShell",
            "PreCompact": "",
            "SessionEnd": "",
        },
        ".mcp.json",
        skills=CLAUDE_SKILLS,
    ),
    Agent.CODEX: Layout(
        "Codex",
        ".codex/hooks.json",
        {
            "SessionStart": "",
            "UserPromptSubmit": "",
            "PreToolUse": "Bash|apply_patch",
            "PostToolUse": "Bash|apply_patch",
        },
        ".codex/config.toml",
        (".codex", "AGENTS.md"),
        "trust this project and approve the hooks with /hooks",
    ),
    Agent.COPILOT: Layout(
        "Copilot",
        COPILOT_HOOKS,
        {
            "sessionStart": "",
            "userPromptSubmitted": "",
            "preToolUse": "view|create|edit|apply_patch|grep|rg|bash|powershell",
            "postToolUse": "create|edit|apply_patch|bash|powershell",
        },
        ".mcp.json",
        (".github/copilot-instructions.md", ".github/instructions", ".github/hooks"),
        "trust this folder",
    ),
    Agent.GEMINI: Layout(
        "Gemini",
        ".gemini/settings.json",
        {
            "SessionStart": "",
            "BeforeAgent": "",
            "BeforeTool": "^run_shell_command$",
            "AfterTool": "^(read_file|read_many_files|write_file|replace|run_shell_command)$",
        },
        ".gemini/settings.json",
        (".gemini", "GEMINI.md"),
        "trust this folder, and start at the repository's root",
    ),
    Agent.CURSOR: Layout(
        "Cursor",
        ".cursor/hooks.json",
        {
            "sessionStart": "",
            "beforeSubmitPrompt": "",
            "beforeShellExecution": "",
            "postToolUse": "Read|Write|Delete|Grep|Shell",
            "postToolUseFailure": "Shell",
        },
        ".cursor/mcp.json",
        (".cursor", ".cursorrules"),
        "trust this workspace",
    ),
}
_ALIAS = 'git -c "alias.gitmem=!unset GIT_DIR; '


def hook_command(program: str, arguments: str) -> str:
    """One line for sh, PowerShell and cmd. It is silent, and succeeds, where gitmem is missing.

    The shells have no test in common, so git runs the test as an alias, in its own sh. In a
    linked worktree git sets GIT_DIR for an alias, which would misdirect gitmem's own calls.
    cmd hands `; exit 0` to the alias as arguments, which its closing `:` ignores.
    """
    quoted = NAME if re.search(r"""['"$%`\\\n]""", program) else shlex.quote(program)
    tries = (
        f"if command -v {name} >/dev/null; then {name} hook {arguments}; "
        for name in dict.fromkeys((quoted, NAME))  # If the program has moved, PATH may have it.
    )
    return f'{_ALIAS}{"el".join(tries)}fi; :" gitmem ; exit 0'


def program_of(hook: Json) -> str:
    """The gitmem that a hook calls, as any release wrote it; empty for anyone else's hook."""
    command = str(hook.get("command") or hook.get("bash")).removeprefix(_ALIAS)
    found = re.match(r"(?:!|if) command -v (.+?) >/dev/null(?: \|\||; then) \1 hook ", command)
    return "".join(shlex.split(found[1])) if found and NAME in found[1] else ""


def hook_entries(agent: Agent, program: str = NAME) -> Json:
    entries = {}
    for event, tools in LAYOUTS[agent].events.items():
        command = hook_command(program, event if agent == Agent.CLAUDE else f"{agent} {event}")
        seconds = 60 if event.lower() == "sessionstart" else 10
        hook: Json = {"type": "command"}
        if agent == Agent.COPILOT:
            hook |= {"bash": command, "powershell": command, "timeoutSec": seconds}
        else:
            hook |= {"command": command, "timeout": seconds}
        if agent == Agent.GEMINI:
            hook |= {"name": f"gitmem-{event}", "timeout": seconds * 1000}
        if agent not in FLAT_HOOKS:
            hook = {"hooks": [hook]}
        entries[event] = [({"matcher": tools} if tools else {}) | hook]
    return entries


def server_entry(agent: Agent, program: str) -> Json:
    entry: Json = {"command": program, "args": ["mcp"]}
    if agent == Agent.CODEX:  # It passes a server few variables, and these place the user's cards.
        entry["env_vars"] = ["XDG_DATA_HOME", "LOCALAPPDATA", "CLAUDE_CONFIG_DIR"]
    elif agent == Agent.CURSOR:  # It does not promise to start a server in the project.
        entry |= {"type": "stdio", "env": {"CLAUDE_PROJECT_DIR": "${workspaceFolder}"}}
    return entry
