"""What the adapters have in common."""

from __future__ import annotations

import json
import os
import re
from typing import Any

from gitmem.agents.core import respond
from gitmem.agents.event import Action, Event, Moment, Reply
from gitmem.clients import PATH_RULES, Agent, last_start_file
from gitmem.git.repo import Repo

Json = dict[str, Any]


def event_of(agent: Agent, moment: Moment, session: object, fields: Json) -> Event:
    """The event without its tool. Each of these clients runs a hook in the project's folder."""
    home, source = os.getcwd(), fields.get("source")
    return Event(
        moment,
        session=f"{agent} {session} {fields.get('agent_id', '')}",
        cwd=str(fields.get("cwd") or home),
        started_in=home,
        text=str(fields.get("prompt", "")),
        loads_rules=agent in PATH_RULES,
        reads_rules_once=agent == Agent.COPILOT,
        continues=source in ("resume", "compact", "fork"),
        forgot=source in ("compact", "clear"),
        agent=agent,
    )


def with_tool(event: Event, action: Action, arguments: object, *, loads: bool = False) -> Event:
    given = _as_object(arguments)
    command = str(given.get("command") or given.get("input") or "")
    named = given.get("file_path") or given.get("path") or given.get("paths") or []
    files = named if isinstance(named, list) else [named]
    if "*** Begin Patch" in command:
        changes = re.findall(r"(?m)^\*\*\* (Add File|Update File|Move to): (.*\S)", command)
        is_new = all(kind == "Add File" for kind, _ in changes)
        action, files = Action.WRITE if is_new else Action.EDIT, [file for _, file in changes]
    folder = given.get("dir_path") or given.get("cwd") or given.get("working_directory") or ""
    return event._replace(
        action=action,
        cwd=os.path.join(event.cwd, str(folder)) if action == Action.SHELL else event.cwd,
        files=tuple(map(str, files)),
        text=command,
        whole_file="view_range" not in given,
        loads_rules=loads,
    )


def reply_to(*events: Event) -> Reply | None:
    """One reply to all the events that a single hook stands for."""
    if events[0].moment == Moment.START:
        with open(last_start_file(Repo.discover(), events[0].agent), "w"):
            pass
    replies = list(filter(None, map(respond, events)))
    return Reply("\n\n".join(r.text for r in replies), replies[0].blocks) if replies else None


def before_and_after(event: Event) -> list[Event]:
    """Both events at once, for a client that shows a hook's output only after the tool has run."""
    late = event._replace(moment=Moment.BEFORE_TOOL, whole_file=False)
    return [late] if event.action in (Action.READ, Action.SEARCH) else [event, late]


def failure(event: Event, error: object) -> Event:
    return event._replace(moment=Moment.TOOL_FAILED, text=str(error))


def reply_fields(reply: Reply) -> Json:
    """As Claude Code, Codex, Copilot and Gemini all name them."""
    denial = {"permissionDecision": "deny", "permissionDecisionReason": reply.text}
    return denial if reply.blocks else {"additionalContext": reply.text}


def wrapped(name: str, said: Json) -> Json:
    return {"hookSpecificOutput": {"hookEventName": name, **said}}


def _as_object(arguments: object) -> Json:
    """Copilot may give a tool's arguments as JSON in a string, and a patch as bare text."""
    if isinstance(arguments, str):
        return dict(json.loads(arguments)) if arguments[:1] == "{" else {"input": arguments}
    return arguments if isinstance(arguments, dict) else {}
