"""Each client's hook protocol. An adapter only translates: a hook's JSON to an `Event`, and back.

What is said at each moment is the same for every client.
"""

import json
import os
import re
from collections.abc import Callable
from importlib import import_module
from typing import Any

from gitmem.agents.conversation import Action, Conversation, Event, Reply, joined
from gitmem.clients import CLIENTS, PATH_RULES, Agent, last_start_file
from gitmem.store.location import session_path

Json = dict[str, Any]

# The functions that answer each moment, in order. Only those that a hook needs are imported.
_ANSWERS = {
    "start": ["session.on_start"],
    "subagent start": ["session.on_subagent_start"],
    "rule loaded": ["before_tool.on_rule_loaded"],
    "prompt": ["prompt.on_prompt"],
    "before command": ["before_tool.refuse_command"],
    "before tool": ["before_tool.refuse_command", "before_tool.before_tool"],
    "after tool": ["after_tool.after_tool", "after_tool.on_failure"],
    # For a client that shows a hook's words only once the tool has run.
    "only after tool": [
        "after_tool.after_tool",
        "before_tool.before_tool",
        "after_tool.on_failure",
    ],
    "compacting": ["session.on_compacting"],
    "end": ["session.on_end"],
}
# No two clients use one name for different things.
_TOOLS = {
    Action.READ: "Read view read_file read_many_files",
    Action.WRITE: "Write create write_file",
    Action.EDIT: "Edit NotebookEdit Delete edit replace",
    Action.SEARCH: "Grep grep rg",
    Action.SHELL: "Bash PowerShell Monitor Shell bash powershell run_shell_command",
}
_FILE_FIELDS = ("file_path", "notebook_path", "path", "paths", "include")
_RANGE_FIELDS = ("offset", "limit", "view_range")
_OUR_TOOLS = ("mcp__gitmem__", "mcp__plugin_gitmem_gitmem__")
_READERS = ("cat ", "head ", "tail ", "sed ", "grep ")  # On one plain file, these load its rules.


def _claude(name: str, fields: Json) -> Json | None:
    # Cursor and Copilot run Claude Code's hooks too, and once connected have their own.
    if "cursor_version" in fields or fields.get("is_interrupt"):
        return None
    event = _event(Agent.CLAUDE, fields)
    tool, command = _text(fields, "tool_name"), event.text
    is_plain_read = command.startswith(_READERS) and not re.search(r"[|&;<>*\n]| -i", command)
    event = event._replace(
        started_in=os.environ.get("CLAUDE_PROJECT_DIR") or event.cwd,
        loads_rules=tool in ("", "Read", "Write", "Edit") or (tool == "Bash" and is_plain_read),
        # A subagent's hooks name its parent's transcript.
        transcript="" if event.subagent else _text(fields, "transcript_path"),
    )
    if "COPILOT_PROJECT_DIR" in os.environ and "transcript_path" not in fields:
        is_connected = os.path.exists(os.path.join(event.started_in, CLIENTS[Agent.COPILOT].hooks))
        if is_connected or name != "PreToolUse":  # Copilot heeds no other answer.
            return None
        event = event._replace(loads_rules=False)
    if tool.startswith(_OUR_TOOLS):
        # The MCP server stays where the client started, even once the agent enters a worktree.
        if name != "PreToolUse" or event.cwd == event.started_in:
            return None
        return _wrapped(name, {"updatedInput": {"folder": event.cwd} | _arguments(fields)})
    conversation = Conversation(event)
    # A plugin's hooks run in every repository.
    is_used = os.path.isdir(os.path.join(conversation.repo.common_dir, "gitmem"))
    if "CLAUDE_PLUGIN_ROOT" in os.environ and not is_used:
        return None
    return _wrapped(name, _reply_fields(_respond(conversation, name)))


def _codex(name: str, fields: Json) -> Json | None:
    """Codex has no path rules and reads through the shell, so hooks tell every card."""
    return _wrapped(name, _reply_fields(_respond(Conversation(_event(Agent.CODEX, fields)), name)))


def _copilot(name: str, fields: Json) -> Json | None:
    """Copilot loads path rules after `view`, and for no other tool."""
    event = _event(Agent.COPILOT, fields)
    # A command that failed still counts as a tool that succeeded.
    output = _text(_object(fields.get("toolResult")), "textResultForLlm")
    failed = event.action == Action.SHELL and re.search(r"with exit code [1-9]\d*>\s*$", output)
    loads = fields.get("toolName", "view") == "view"
    event = event._replace(error=output if failed else "", loads_rules=loads)
    return _reply_fields(_respond(Conversation(event), name)) or None


def _gemini(name: str, fields: Json) -> Json | None:
    """What a hook says before a tool reaches Gemini's model only as a refusal."""
    event = _event(Agent.GEMINI, fields)._replace(whole_file=False)
    output = _text(_object(fields.get("tool_response")), "llmContent")
    if event.action == Action.SHELL and re.search(r"(?m)^Exit Code: [1-9]", output):
        event = event._replace(error=output)
    elif name == "BeforeAgent":  # The first prompt comes with gitmem's own brief in front of it.
        event = event._replace(text=event.text.rpartition("</hook_context>")[2])
    reply = _respond(Conversation(event), name)
    if reply.blocks:
        return {"decision": "deny", "reason": reply.text}
    return _wrapped(name, _reply_fields(reply))


def _cursor(name: str, fields: Json) -> Json | None:
    """Written from Cursor's documentation, and never tried with the client.

    To allow a tool would bypass the user's approval, so a hook before one refuses it or is silent.
    """
    if name == "beforeShellExecution":
        fields = fields | {"tool_name": "Shell", "tool_input": {"command": fields.get("command")}}
    event = _event(Agent.CURSOR, fields)._replace(whole_file=False)
    output = _text(fields, "tool_output")
    if event.action == Action.SHELL and re.search(r'"exitCode": ?[1-9]', output):
        event = event._replace(error="\n".join(map(str, _object(output).values())))
    loads = fields.get("tool_name", "Read") in ("Read", "Write")
    conversation = Conversation(event._replace(loads_rules=loads))
    reply = _respond(conversation, name)
    if reply.blocks:
        return {"permission": "deny", "agent_message": reply.text, "user_message": reply.text}
    if name == "beforeShellExecution":
        return None
    text = _carried(conversation, reply.text, is_heard=name in ("sessionStart", "postToolUse"))
    if name == "beforeSubmitPrompt":
        return {"continue": True}
    return {"additional_context": text} if text else None


def _carried(conversation: Conversation, text: str, *, is_heard: bool) -> str:
    """Words for a hook whose output the model never sees wait for the next one that it does."""
    path = session_path(conversation.home, conversation.session, "unheard")
    if os.path.isfile(path):
        with open(path, encoding="utf-8", newline="") as file:
            text = joined(file.read(), text)
        os.unlink(path)
    if is_heard or not text:
        return text
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "w", encoding="utf-8", errors="replace", newline="") as file:
        file.write(text)
    return ""


# Each gives the JSON that a hook prints, if there is anything to say.
ADAPTERS: dict[Agent, Callable[[str, Json], Json | None]] = {
    Agent.CLAUDE: _claude,
    Agent.CODEX: _codex,
    Agent.COPILOT: _copilot,
    Agent.GEMINI: _gemini,
    Agent.CURSOR: _cursor,
}


def _respond(conversation: Conversation, name: str) -> Reply:
    """One reply from all the functions that answer an event. A refusal ends them."""
    agent, reply = conversation.event.agent, Reply()
    moment, _ = CLIENTS[agent].events[name]
    if moment == "start" and agent != Agent.CLAUDE:
        open(last_start_file(conversation.home, agent), "wb").close()
    last = ["before_tool.name_withdrawn"] if agent == Agent.COPILOT else []
    for answer in (*_ANSWERS[moment], *last):
        module, function = answer.split(".")
        said: Reply = getattr(import_module(f"gitmem.agents.{module}"), function)(conversation)
        if (reply := Reply(joined(reply.text, said.text), said.blocks)).blocks:
            break
    conversation.save(reply.text)
    return reply


def _event(agent: Agent, fields: Json) -> Event:
    """The fields that clients share, under whichever name. Hooks run in the project's folder."""
    tool, given = _text(fields, "tool_name", "toolName"), _arguments(fields)
    action = next((kind for kind, names in _TOOLS.items() if tool in names.split()), Action.OTHER)
    command = _text(given, "command", "input")
    named: object = next(filter(None, map((given or fields).get, _FILE_FIELDS)), [])
    files = named if isinstance(named, list) else [named]
    if "*** Begin Patch" in command and agent != Agent.CLAUDE:
        changes = re.findall(r"(?m)^\*\*\* (Add File|Update File|Move to): (.*\S)", command)
        is_new = all(kind == "Add File" for kind, _ in changes)
        action, files = Action.WRITE if is_new else Action.EDIT, [file for _, file in changes]
    home = str(next(iter(fields.get("workspace_roots") or ()), "")) or os.getcwd()
    cwd = _text(fields, "cwd") or home
    if action == Action.SHELL:
        cwd = os.path.join(cwd, _text(given, "dir_path", "cwd", "working_directory"))
    return Event(
        agent,
        session=_text(fields, "conversation_id", "session_id", "sessionId"),
        cwd=cwd,
        started_in=home,
        subagent=_text(fields, "agent_id"),
        action=action,
        files=tuple(map(str, files)),
        text=_text(fields, "prompt") or command,
        error=_text(fields, "error", "error_message"),
        whole_file=given.keys().isdisjoint(_RANGE_FIELDS),
        loads_rules=agent in PATH_RULES,
        source=_text(fields, "source"),
    )


def _text(fields: Json, *names: str) -> str:
    """The first of these fields that holds some text."""
    text = next((value for value in map(fields.get, names) if value and type(value) is str), "")
    return text.encode(errors="replace").decode()  # JSON can hold half of a surrogate pair.


def _arguments(fields: Json) -> Json:
    return _object(fields.get("tool_input") or fields.get("toolArgs"))


def _object(value: object) -> Json:
    """A client may give an object as JSON in a string, and a patch as bare text."""
    if isinstance(value, str):
        return dict(json.loads(value)) if value[:1] == "{" else {"input": value}
    return value if isinstance(value, dict) else {}


def _reply_fields(reply: Reply) -> Json:
    """As Claude Code, Codex and Copilot all name them."""
    if reply.blocks:
        return {"permissionDecision": "deny", "permissionDecisionReason": reply.text}
    return {"additionalContext": reply.text} if reply.text else {}


def _wrapped(name: str, said: Json) -> Json | None:
    return {"hookSpecificOutput": {"hookEventName": name, **said}} if said else None
