"""Put gitmem's hooks and server into a client's settings, and take them out, keeping the rest."""

from __future__ import annotations

import json
import re
import tomllib

from gitmem.errors import GitmemError
from gitmem.files import as_utf8
from gitmem.programs import NAME
from gitmem.setup.layouts import Json, program_of

SERVER_NAME = "gitmem"
APPROVED_SERVERS = "enabledMcpjsonServers"
_TOML_BLOCK = rb"(?s)\r?\n# >>> gitmem\b.*?# <<< gitmem\r?\n"
_SWITCHES = ("enabled", "disabled", "notifications")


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
    command = str(_servers(settings).get(SERVER_NAME, {}).get("command"))
    return command if NAME in command else ""


def with_hooks(data: bytes | None, name: str, added: Json) -> bytes | None:
    """`added` has the hooks, and any other setting that they need."""
    settings = _without_hooks(parse(data, name))
    for event, entries in added["hooks"].items():
        settings.setdefault("hooks", {}).setdefault(event, []).extend(entries)
    if APPROVED_SERVERS in added and SERVER_NAME not in settings.setdefault(APPROVED_SERVERS, []):
        settings[APPROVED_SERVERS].append(SERVER_NAME)
    return _dumped(added | settings, data, name)


def with_server(data: bytes | None, name: str, entry: Json) -> bytes | None:
    settings = parse(data, name)
    if SERVER_NAME in _servers(settings) and not server_program(settings):
        raise GitmemError(f"{name} has another server named {SERVER_NAME}")
    if not name.endswith(".toml"):
        servers = settings.setdefault("mcpServers", {})
        servers[SERVER_NAME] = servers.get(SERVER_NAME, {}) | entry
        return _dumped(settings, data, name)
    rest = re.sub(_TOML_BLOCK, b"", data or b"")
    if SERVER_NAME in _servers(parse(rest, name)):
        return data  # The user has added it by hand.
    keys = "".join(f"{key} = {json.dumps(entry[key], ensure_ascii=False)}\n" for key in entry)
    block = (
        f"\n# >>> gitmem: `git mem uninstall` removes this.\n[mcp_servers.{SERVER_NAME}]\n{keys}"
    )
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
        del _servers(settings)[SERVER_NAME]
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
    if SERVER_NAME in (approved := list(settings.get(APPROVED_SERVERS, []))) and installed:
        settings[APPROVED_SERVERS] = [name for name in approved if name != SERVER_NAME]
    return settings


def _pruned(settings: Json) -> Json:
    """Without the lists and mappings that only gitmem's entries filled."""
    if "hooks" in settings:
        settings["hooks"] = {event: one for event, one in settings["hooks"].items() if one != []}
    ours = ("hooks", APPROVED_SERVERS, "mcpServers")
    return {key: value for key, value in settings.items() if value or key not in ours}


def _dumped(settings: Json, old: bytes | None, name: str) -> bytes | None:
    """With the old file's indentation and line ends, so that a tracked one gets a small diff."""
    if settings == parse(old, name):
        return old
    indent = re.search(rb'\n([ \t]+)"', old or b"")
    text = json.dumps(settings, indent=indent[1].decode() if indent else 2, ensure_ascii=False)
    newline = "\r\n" if b"\r\n" in (old or b"") else "\n"
    return f"{text}\n".replace("\n", newline).encode(errors="backslashreplace")
