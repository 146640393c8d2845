"""Claude Code's hooks."""

from __future__ import annotations

import os
from typing import Any

from gitmem.agents.clients.common import reply_fields, wrapped
from gitmem.agents.core import respond
from gitmem.agents.event import Action, Event, Moment
from gitmem.clients import COPILOT_HOOKS

EVENTS = {
    "SessionStart": Moment.START,
    "UserPromptSubmit": Moment.PROMPT,
    "PreToolUse": Moment.BEFORE_TOOL,
    "PostToolUse": Moment.AFTER_TOOL,
    "PostToolUseFailure": Moment.TOOL_FAILED,
    "PreCompact": Moment.COMPACTING,
    "SessionEnd": Moment.END,
}
_ACTIONS = {
    "Read": Action.READ,
    "Write": Action.WRITE,
    "Edit": Action.EDIT,
    "NotebookEdit": Action.EDIT,
    "Grep": Action.SEARCH,
    "Bash": Action.SHELL,
    "PowerShell": Action.SHELL,
}
_OUR_TOOLS = ("mcp__gitmem__", "mcp__plugin_gitmem_gitmem__")
_READERS = ("cat ", "head ", "tail ", "sed ", "grep ")  # On one plain file, these load its rules.


def answer(name: str, fields: dict[str, Any]) -> dict[str, Any] | None:
    """The JSON to print, if there is anything to say."""
    text = {key: value for key, value in fields.items() if isinstance(value, str)}
    given = value if isinstance(value := fields.get("tool_input"), dict) else {}
    event, said = _event(EVENTS[name], text, given), dict[str, Any]()
    # Cursor and Copilot run Claude Code's hooks too, and once connected have their own.
    if "cursor_version" in fields:
        return None
    if "COPILOT_PROJECT_DIR" in os.environ and "transcript_path" not in fields:
        is_connected = os.path.exists(os.path.join(event.started_in, COPILOT_HOOKS))
        if is_connected or event.moment != Moment.BEFORE_TOOL:  # It heeds no other answer.
            return None
        event = event._replace(loads_rules=False)
    if text.get("tool_name", "").startswith(_OUR_TOOLS):
        # The MCP server stays where the client started, even once the agent enters a worktree.
        if event.moment == Moment.BEFORE_TOOL and event.cwd != event.started_in:
            said = {"updatedInput": {"folder": event.cwd} | given}
    elif not fields.get("is_interrupt") and (
        reply := respond(event, only_if_used="CLAUDE_PLUGIN_ROOT" in os.environ)
    ):
        said = reply_fields(reply)
    return wrapped(name, said) if said else None


def _event(moment: Moment, text: dict[str, str], given: dict[str, Any]) -> Event:
    tool, command, source = (
        text.get("tool_name", ""),
        str(given.get("command", "")),
        text.get("source"),
    )
    cwd = text.get("cwd") or os.getcwd()
    file = given.get("file_path") or given.get("notebook_path") or given.get("path")
    is_plain = command.startswith(_READERS) and not set(command) & set("|&;<>*\n")
    return Event(
        moment,
        session=f"{text.get('session_id', '')} {text.get('agent_id', '')}",
        cwd=cwd,
        started_in=os.environ.get("CLAUDE_PROJECT_DIR") or cwd,
        action=_ACTIONS.get(tool, Action.OTHER),
        files=(str(file),) if file else (),
        text=text.get("prompt") or text.get("error") or command,
        whole_file=not given.keys() & {"offset", "limit"},
        loads_rules=tool in ("", "Read", "Write", "Edit")
        or (tool == "Bash" and is_plain and " -i" not in command),
        continues=source in ("resume", "compact", "fork"),
        forgot=source in ("compact", "clear"),
        # A subagent's hooks name its parent's transcript.
        transcript="" if text.get("agent_id") else text.get("transcript_path", ""),
    )
