"""The coding agents that gitmem serves, and which of them `init` has connected in a clone."""

from __future__ import annotations

import os
from enum import StrEnum

from gitmem.git.repo import Repo

AGENTS_SETTING = "gitmem.agents"  # Claude Code has a setting of its own, `gitmem.claude`.
AGENTS_FILE = "AGENTS.md"
COPILOT_HOOKS = ".github/hooks/gitmem.json"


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
