"""Claude Code's transcripts: what was said, edited and failed, and which wait to be distilled."""

import json
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from gitmem.files import remove_file, write_atomically
from gitmem.git.refs import worktrees
from gitmem.git.repo import Repo
from gitmem.render.rules import claude_folder

_NOT_TYPED = (
    "<local-command-",
    "<task-notification",
    "<bash-",
    "[Request interrupted",
)
_INJECTED = r"(?s)<(system-reminder|ide_selection|ide_opened_file)>.*?(?:</\1>|\Z)"
_REFUSED = "The user doesn't want to proceed with this tool use."
_USER_SAID = "the user said:"
_CALL_ID = rb'"tool_use_id": ?"([\w-]+)"'
_EDITORS = ("Edit", "Write", "MultiEdit", "NotebookEdit")
_OPENING_RECORDS = 200


class Turn(NamedTuple):
    role: str  # user, assistant, edit (a path) or failure (a command and the end of its output).
    text: str
    end: int  # The offset of the byte after its record.


def read_turns(path: str, start: int = 0) -> Iterator[Turn]:
    """Rules, hook context and tool output are other kinds of record, so are never read back."""
    commands: dict[str, str] = {}
    refused = _failed_calls(path, start)
    for record, end in _records(path, start):
        role, message = record.get("type"), record.get("message")
        synthetic = any(map(record.get, ("isMeta", "isCompactSummary", "isSidechain")))
        if typed := _typed_mid_turn(record):
            role, message = "user", {"content": typed}
        if role not in ("user", "assistant") or synthetic or not isinstance(message, dict):
            continue
        for block in _blocks(message.get("content")):
            given = block["input"] if isinstance(block.get("input"), dict) else {}
            if block.get("type") == "text":
                text = re.sub(_INJECTED, "", str(block.get("text", ""))).strip()
                if text.startswith("<command-"):
                    text = "".join(
                        re.findall(r"(?s)<command-args>(.*)</command-args>", text)
                    ).strip()
                if text and not text.startswith(_NOT_TYPED):
                    yield Turn(role, text, end)
            elif block.get("is_error") and (reason := _reason_for_refusing(record, block)):
                yield Turn("user", reason, end)
            elif block.get("name") in _EDITORS and block.get("id") not in refused:
                yield Turn("edit", str(given.get("file_path") or given.get("notebook_path")), end)
            elif block.get("name") in ("Bash", "PowerShell"):
                commands[str(block.get("id"))] = str(given.get("command"))
            elif block.get("is_error") and (command := commands.get(str(block.get("tool_use_id")))):
                yield Turn("failure", f"$ {command}\n{_output(block)}", end)


def _failed_calls(path: str, start: int) -> set[str]:
    """The ids of the tool calls that failed or were refused, and so edited nothing."""
    with open(path, "rb") as file:
        file.seek(start)
        failed = (line for line in file if re.search(rb'"is_error": ?true', line))
        return {key.decode() for line in failed for key in re.findall(_CALL_ID, line)}


def _typed_mid_turn(record: dict[str, Any]) -> Any:
    """What the user typed while the agent worked. Background tasks report in the same way."""
    attached = record.get("attachment")
    if not isinstance(attached, dict) or attached.get("type") != "queued_command":
        return None
    is_typed = attached.get("commandMode", "prompt") == "prompt" and not attached.get("isMeta")
    return attached.get("prompt") if is_typed else None


def _reason_for_refusing(record: dict[str, Any], result: dict[str, Any]) -> str:
    output = _output(result)
    preamble, _, reason = output.partition(_USER_SAID)
    if reason and preamble.startswith(_REFUSED):
        return reason.strip()
    return output if record.get("holdsPersonsWords") else ""


def _output(result: dict[str, Any]) -> str:
    text = "\n".join(str(block.get("text", "")) for block in _blocks(result.get("content")))
    return re.sub(_INJECTED, "", text).strip()


def belongs_elsewhere(repo: Repo, path: str) -> bool:
    """Whether the conversation began in a folder of this machine that is not this project's."""
    folder = _first_folder(path)
    return os.path.isdir(folder) and not _is_within(folder, worktrees(repo))


def transcripts_of(repo: Repo) -> list[str]:
    """Newest first. A folder's name cannot be turned back into a path, so the records decide."""
    from glob import escape, glob

    roots = worktrees(repo)
    slugs = {re.sub("[^A-Za-z0-9]", "-", root)[:200] for root in roots}
    base = escape(os.path.join(claude_folder(), "projects"))
    files = {file for slug in slugs for file in glob(os.path.join(base, f"{slug}*", "*.jsonl"))}
    ours = (file for file in files if _is_within(_first_folder(file), roots))
    return sorted(ours, key=os.path.getmtime, reverse=True)


def _first_folder(path: str) -> str:
    opening = islice(_records(path, 0), _OPENING_RECORDS)
    return next((str(record["cwd"]) for record, _ in opening if record.get("cwd")), "")


def _is_within(folder: str, roots: list[str]) -> bool:
    """A repository nested in this one is another project."""
    place, tops = folder and os.path.realpath(folder), set(map(os.path.realpath, roots))
    while place and place not in tops:
        if os.path.exists(os.path.join(place, ".git")) or place == os.path.dirname(place):
            return False
        place = os.path.dirname(place)
    return bool(place)


def _records(path: str, start: int) -> Iterator[tuple[dict[str, Any], int]]:
    """A line that is cut off, or still being written, is passed over."""
    with open(path, "rb") as file:
        file.seek(end := start)
        for line in file:
            end += len(line)
            try:
                record = json.loads(line)
            except (ValueError, RecursionError):
                continue
            if isinstance(record, dict):
                yield record, end


def _blocks(content: Any) -> list[dict[str, Any]]:
    if isinstance(content, list):
        return [block for block in content if isinstance(block, dict)]
    return [{"type": "text", "text": content}] if isinstance(content, str) else []


class Queued(NamedTuple):
    """A conversation that has ended and is not yet distilled. Only its path is kept."""

    path: str
    remembered: bool  # Whether what the user asked to have remembered is stored.


def enqueue(repo: Repo, path: str, *, remembered: bool = False) -> None:
    os.makedirs(_queue_folder(repo), exist_ok=True)
    write_atomically(
        _queue_file(repo, path), json.dumps([os.path.abspath(path), remembered]).encode()
    )


def dequeue(repo: Repo, path: str) -> None:
    with suppress(FileNotFoundError):
        remove_file(_queue_file(repo, path))


def queued_conversations(repo: Repo) -> list[Queued]:
    """Claude Code deletes old transcripts, which then leave the queue."""
    folder, found = _queue_folder(repo), []
    for name in sorted(os.listdir(folder)) if os.path.isdir(folder) else ():
        with (
            suppress(OSError, ValueError, TypeError),
            open(os.path.join(folder, name), "rb") as file,
        ):
            found += [Queued(*json.load(file))] if name.endswith(".json") else []
    for gone in (queued for queued in found if not os.path.isfile(queued.path)):
        dequeue(repo, gone.path)
    return [queued for queued in found if os.path.isfile(queued.path)]


def _queue_folder(repo: Repo) -> str:
    return repo.state_path("queue", shared=True)


def _queue_file(repo: Repo, path: str) -> str:
    return os.path.join(
        _queue_folder(repo), f"{zlib.crc32(os.fsencode(os.path.abspath(path))):08x}.json"
    )
