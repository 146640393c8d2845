"""The coding agents that gitmem serves, where each is set up, and which are connected here."""

import os
from enum import StrEnum
from typing import NamedTuple

from gitmem.git.repo import Repo

AGENTS_SETTING = "gitmem.agents"  # Claude Code has a setting of its own, `gitmem.claude`.
DISTILLING = "GITMEM_DISTILLING"  # Set for a client that gitmem starts, so that no hook recurs.
AGENTS_FILE = "AGENTS.md"


class Agent(StrEnum):
    CLAUDE = "claude"
    CODEX = "codex"
    COPILOT = "copilot"
    GEMINI = "gemini"
    CURSOR = "cursor"


READ_AGENTS_FILE = frozenset({Agent.CODEX, Agent.COPILOT, Agent.CURSOR})
# For each other agent that loads rules by path: their folder, and how a file's name ends.
PATH_RULES = {
    Agent.COPILOT: (".github/instructions", ".instructions.md"),
    Agent.CURSOR: (".cursor/rules", ".mdc"),
}


class Client(NamedTuple):
    title: str
    hooks: str
    # For each event, the moment that gitmem takes it for, and the tools that it is wanted for.
    events: dict[str, tuple[str, str]]
    servers: str
    approval: str = ""  # What the user must do before the client runs a project's hooks.
    skills: str = ".agents/skills"


_CLAUDE_EDITS = "Write|Edit|NotebookEdit|Bash|PowerShell|Monitor"
_GEMINI_TOOLS = "^(read_file|read_many_files|write_file|replace|run_shell_command)$"
CLIENTS = {
    Agent.CLAUDE: Client(
        "Claude Code",
        ".claude/settings.local.json",
        {
            "SessionStart": ("start", ""),
            "SubagentStart": ("subagent start", ""),
            "InstructionsLoaded": ("rule loaded", ""),
            "UserPromptSubmit": ("prompt", ""),
            "PreToolUse": ("before tool", f"Read|Grep|{_CLAUDE_EDITS}|mcp__.*gitmem__.*"),
            "PostToolUse": ("after tool", _CLAUDE_EDITS),
            # `sed -i … && pytest` may fail after its edit.
            "PostToolUseFailure": ("after tool", "Bash|PowerShell"),
            "PreCompact": ("compacting", ""),
            "SessionEnd": ("end", ""),
        },
        ".mcp.json",
        skills=".claude/skills",
    ),
    Agent.CODEX: Client(
        "Codex",
        ".codex/hooks.json",
        {
            "SessionStart": ("start", ""),
            "UserPromptSubmit": ("prompt", ""),
            "PreToolUse": ("before tool", "Bash|apply_patch"),
            "PostToolUse": ("after tool", "Bash|apply_patch"),
        },
        ".codex/config.toml",
        "trust this project and approve the hooks with /hooks",
    ),
    Agent.COPILOT: Client(
        "Copilot",
        ".github/hooks/gitmem.json",
        {
            "sessionStart": ("start", ""),
            "userPromptSubmitted": ("prompt", ""),
            "preToolUse": ("before tool", "view|create|edit|apply_patch|grep|rg|bash|powershell"),
            "postToolUse": ("after tool", "create|edit|apply_patch|bash|powershell"),
        },
        ".mcp.json",
        "trust this folder",
    ),
    Agent.GEMINI: Client(
        "Gemini",
        ".gemini/settings.json",
        {
            "SessionStart": ("start", ""),
            "BeforeAgent": ("prompt", ""),
            "BeforeTool": ("before command", "^run_shell_command$"),
            "AfterTool": ("only after tool", _GEMINI_TOOLS),
        },
        ".gemini/settings.json",
        "trust this folder, and start at the repository's root",
    ),
    Agent.CURSOR: Client(
        "Cursor",
        ".cursor/hooks.json",
        {
            "sessionStart": ("start", ""),
            "beforeSubmitPrompt": ("prompt", ""),
            "beforeShellExecution": ("before command", ""),
            "postToolUse": ("only after tool", "Read|Write|Delete|Grep|Shell"),
            "postToolUseFailure": ("after tool", "Shell"),
        },
        ".cursor/mcp.json",
        "trust this workspace",
    ),
}


def connected(repo: Repo) -> list[Agent]:
    names = repo.config.get(AGENTS_SETTING, "").split()
    if repo.flag("gitmem.claude"):
        names.append(Agent.CLAUDE)
    return [agent for agent in Agent if agent in names]


def last_start_file(repo: Repo, agent: Agent) -> str:
    """Touched as a session starts, which shows that the client has let the hooks run."""
    return repo.state_path(f"started-{agent}")


def has_agent_hooks(repo: Repo) -> bool:
    """Whether any agent is connected, or runs the hooks all the same, as through the plugin."""
    return bool(connected(repo)) or any(os.path.exists(last_start_file(repo, a)) for a in Agent)
