"""Put gitmem's hooks and server into a client's settings, and take them out, keeping the rest."""

import json
import re
import shlex
import tomllib
from typing import Any

from gitmem.clients import CLIENTS, Agent
from gitmem.errors import GitmemError
from gitmem.files import as_utf8
from gitmem.programs import NAME

_SERVER = "gitmem"
_APPROVED = "enabledMcpjsonServers"
_TOML_BLOCK = rb"(?s)\r?\n# >>> gitmem\b.*?# <<< gitmem\r?\n"
_SWITCHES = ("enabled", "disabled", "notifications")
Json = dict[str, Any]
_FLAT_HOOKS = (Agent.COPILOT, Agent.CURSOR)  # Their files have a version, and no groups of hooks.
_ALIAS = 'git -c "alias.gitmem=!unset GIT_DIR; '


def parse(data: bytes | None, name: str) -> Json:
    text = as_utf8(data or b"", name)
    try:
        found = tomllib.loads(text) if name.endswith(".toml") else json.loads(text.strip() or "{}")
        # Trying the edits proves that the parts they touch have the usual shape.
        _others(json.loads(json.dumps(found, default=str)))
        found.get("mcpServers", {}).keys()
    except json.JSONDecodeError as error:
        is_comment = error.doc.startswith(("//", "/*"), error.pos)
        why = (
            "a comment, which gitmem would lose" if is_comment else f"not valid JSON ({error.msg})"
        )
        raise GitmemError(f"{name}:{error.lineno}: {why}") from None
    except tomllib.TOMLDecodeError as error:
        raise GitmemError(f"{name} cannot be used: {error}") from None
    except (AttributeError, TypeError, ValueError, RecursionError):
        raise GitmemError(f"{name} is not laid out as its client expects") from None
    return dict(found)


def hook_programs(settings: Json, event: str) -> set[str]:
    """The gitmem programs that are called at an event. An entry is a hook, or a group of them."""
    entries = settings.get("hooks", {}).get(event, [])
    return {program_of(hook) for entry in entries for hook in entry.get("hooks", [entry])} - {""}


def server_program(settings: Json) -> str:
    """Empty if no server has gitmem's name, or if it is the user's own."""
    command = str(_servers(settings).get(_SERVER, {}).get("command"))
    return command if NAME in command else ""


def with_hooks(
    data: bytes | None, name: str, agent: Agent, program: str, approves: bool
) -> bytes | None:
    settings = _without_hooks(parse(data, name))
    if agent in _FLAT_HOOKS:
        settings = {"version": 1} | settings
    for event, entries in hook_entries(agent, program).items():
        settings.setdefault("hooks", {}).setdefault(event, []).extend(entries)
    if approves and _SERVER not in settings.setdefault(_APPROVED, []):
        settings[_APPROVED].append(_SERVER)
    return _dumped(settings, data, name)


def with_server(data: bytes | None, name: str, entry: Json) -> bytes | None:
    settings = parse(data, name)
    if _SERVER in _servers(settings) and not server_program(settings):
        raise GitmemError(f"{name} has another server named {_SERVER}")
    if not name.endswith(".toml"):
        servers = settings.setdefault("mcpServers", {})
        servers[_SERVER] = servers.get(_SERVER, {}) | entry
        return _dumped(settings, data, name)
    rest = re.sub(_TOML_BLOCK, b"", data or b"")
    if _SERVER in _servers(parse(rest, name)):
        return data  # The user has added it by hand.
    keys = "".join(f"{key} = {json.dumps(entry[key], ensure_ascii=False)}\n" for key in entry)
    block = f"\n# >>> gitmem: `git mem uninstall` removes this.\n[mcp_servers.{_SERVER}]\n{keys}"
    new = rest + f"{block}# <<< gitmem\n".encode()
    parse(new, name)  # An inline table of servers cannot be added to.
    return new


def without_gitmem(data: bytes, name: str, original: bytes | None) -> bytes | None:
    """The original itself, unless the user has changed the file since; None if nothing is left."""
    if name.endswith(".toml"):
        return re.sub(_TOML_BLOCK, b"", data) or (b"" if original is not None else None)
    left = _others(parse(data, name))
    if left == _pruned(parse(data, name)):
        return data  # gitmem was never in it.
    # A hook file's `version` may be gitmem's doing too.
    if {"version": 1} | left == {"version": 1} | _pruned(parse(original, name)):
        return original
    return _dumped(left, data, name)


def _servers(settings: Json) -> Json:
    servers: Json = settings.get("mcpServers") or settings.get("mcp_servers") or {}
    return servers


def _others(settings: Json) -> Json:
    if server_program(settings):
        del _servers(settings)[_SERVER]
    return _pruned(_without_hooks(settings))


def _without_hooks(settings: Json) -> Json:
    # Gemini once kept switches among the events.
    events = {e: v for e, v in settings.get("hooks", {}).items() if e not in _SWITCHES}
    installed = any(hook_programs(settings, event) for event in events)
    for entries in events.values():
        for entry in list(entries):
            hooks = entry.get("hooks", [entry])
            others = [hook for hook in hooks if not program_of(hook)]
            if hooks and not others:
                entries.remove(entry)
            elif others != hooks:
                entry["hooks"] = others
    if _SERVER in (approved := list(settings.get(_APPROVED, []))) and installed:
        settings[_APPROVED] = [name for name in approved if name != _SERVER]
    return settings


def _pruned(settings: Json) -> Json:
    """Without the lists and mappings that only gitmem's entries filled."""
    if "hooks" in settings:
        settings["hooks"] = {e: hooks for e, hooks in settings["hooks"].items() if hooks != []}
    ours = ("hooks", _APPROVED, "mcpServers")
    return {key: value for key, value in settings.items() if value or key not in ours}


def _dumped(settings: Json, old: bytes | None, name: str) -> bytes | None:
    """With the old file's indentation and line ends, so that a tracked one gets a small diff."""
    if settings == parse(old, name):
        return old
    indent = re.search(rb'\n([ \t]+)"', old or b"")
    text = json.dumps(settings, indent=indent[1].decode() if indent else 2, ensure_ascii=False)
    newline = "\r\n" if b"\r\n" in (old or b"") else "\n"
    return f"{text}\n".replace("\n", newline).encode(errors="backslashreplace")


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
    for event, (moment, tools) in CLIENTS[agent].events.items():
        command = hook_command(program, event if agent == Agent.CLAUDE else f"{agent} {event}")
        seconds = 60 if moment == "start" else 10
        hook: Json = {"type": "command"}
        if agent == Agent.COPILOT:
            hook |= {"bash": command, "powershell": command, "timeoutSec": seconds}
        else:
            hook |= {"command": command, "timeout": seconds}
        if agent == Agent.GEMINI:
            hook |= {"name": f"gitmem-{event}", "timeout": seconds * 1000}
        if agent not in _FLAT_HOOKS:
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
