"""The rule files and exports on disk: where they are, what they hold, and whether it is current."""

import os
import re
import zlib
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial

from gitmem.cards.card import short_id
from gitmem.clients import AGENTS_FILE, PATH_RULES, READ_AGENTS_FILE, Agent, connected
from gitmem.errors import GitmemError
from gitmem.files import (
    folder_signature,
    follow_links,
    inside,
    read_inside,
    remove_file,
    signature,
    write_atomically,
)
from gitmem.git.checkout import RULES_PREFIX
from gitmem.git.repo import Repo, decode
from gitmem.git.staging import tracked
from gitmem.index.entry import Line
from gitmem.index.index import Index
from gitmem.index.state import Rendered
from gitmem.settings import TEMPLATES_FOLDER, Settings

USER_FOLDER = "gitmem"
LOCAL_FOLDER = f"{RULES_PREFIX}-local"  # Where rules are committed, for all that is not.
SOURCE_FILE = f"{RULES_PREFIX}/SOURCE"  # Names the memory commit that committed rules come from.
_STEM = r"[a-z0-9_-]+-[0-9a-f]{6}"
RULE_NAME = rf"{_STEM}\.md"
_IGNORE_FILE = ".gitignore"
_IGNORE_ALL = b"# Written by `git mem sync` from the cards that hold in this checkout.\n*\n"
_LEFT_BY_A_CRASH = rf"(?:{_STEM}[.a-z]+|\.gitignore)\.[0-9a-f]{{8}}\.tmp"
EXPORTED_PREFIX = "gitmem-"
BLOCK_START, BLOCK_END = "<!-- gitmem:start -->", "<!-- gitmem:end -->"
MAX_BYTES = 1_000_000
CLAUDE_FILE = "CLAUDE.md"
CLAUDE_FILES = (CLAUDE_FILE, ".claude/CLAUDE.md", "CLAUDE.local.md")
MOVED_PREFIX = "<!-- gitmem card "


def claude_folder() -> str:
    return os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")


def user_rules_root() -> str:
    """The folder of the rules that Claude Code loads in every project."""
    return os.path.join(claude_folder(), "rules")


def commits_rules(root: str, settings: Settings) -> bool:
    return settings.commit_rules or os.path.lexists(os.path.join(root, SOURCE_FILE))


def last_rendered(repo: Repo, index: Index, settings: Settings) -> Rendered | None:
    """What the rules hold; None if they are out of date."""
    last = index.state.rendered
    return last[1] if last and last[0] == rule_inputs(repo, index, settings) else None


def rule_inputs(repo: Repo, index: Index, settings: Settings) -> str:
    """Text that changes whenever the rules may have to. It takes only a look at file times."""
    agents, names = connected(repo), [RULES_PREFIX, LOCAL_FOLDER, TEMPLATES_FOLDER]
    for agent, (parent, _) in PATH_RULES.items():  # Exports lie in the parent.
        names += [parent, f"{parent}/gitmem"] if agent in agents else [parent]
    folders = [os.path.join(repo.root, name) for name in names]
    folders.append(os.path.join(user_rules_root(), USER_FOLDER))
    files = repr([sorted(folder_signature(folder).items()) for folder in folders] + [folders])
    for name in (AGENTS_FILE, *CLAUDE_FILES):
        files += signature(os.path.realpath(os.path.join(repo.root, name)))
    return repr([index.state.generation, settings, agents, zlib.crc32(ascii(files).encode())])


def write_folder(root: str, folder: str, files: Mapping[str, str], *, suffix: str = ".md") -> None:
    """Make these the only rules in a folder that ignores itself. Others' files are left alone."""
    if not files and not os.path.lexists(os.path.join(root, folder)):
        return
    path = inside(root, folder, linked_folder=True)
    os.makedirs(path, exist_ok=True)
    # Withheld cards go first, so that a full disk cannot leave one being served.
    for name in os.listdir(path):
        if name not in files and re.fullmatch(f"{_STEM}{suffix}|{_LEFT_BY_A_CRASH}", name):
            remove_file(os.path.join(path, name))
    if files:
        write_atomically(os.path.join(path, _IGNORE_FILE), _IGNORE_ALL)
    elif os.listdir(path) == [_IGNORE_FILE]:
        remove_file(os.path.join(path, _IGNORE_FILE))
    for name, text in files.items():
        write_atomically(os.path.join(path, name), text.encode())
    with suppress(OSError):
        os.rmdir(path)


def rules_on_disk(root: str) -> dict[str, str]:
    if not os.path.isdir(os.path.join(root, RULES_PREFIX)):
        return {}
    names = (
        n for n in sorted(os.listdir(inside(root, RULES_PREFIX))) if re.fullmatch(RULE_NAME, n)
    )
    files = {name: read_inside(root, f"{RULES_PREFIX}/{name}", MAX_BYTES) for name in names}
    return {name: decode(data or b"").replace("\r\n", "\n") for name, data in files.items()}


def clear_ignored(repo: Repo) -> None:
    """Remove what was rendered here before the folder became a tracked one."""
    if not os.path.lexists(os.path.join(repo.root, RULES_PREFIX, _IGNORE_FILE)):
        return
    folder, kept = inside(repo.root, RULES_PREFIX), tracked(repo, RULES_PREFIX)
    for name in (*rules_on_disk(repo.root), _IGNORE_FILE):
        if f"{RULES_PREFIX}/{name}" not in kept:
            remove_file(os.path.join(folder, name))


def exported_files(root: str, agent: Agent | None) -> list[str]:
    """The files that `export` wrote for an agent; for None, AGENTS.md, with a block or not."""
    if agent is None:
        return [AGENTS_FILE] if os.path.isfile(os.path.join(root, AGENTS_FILE)) else []
    folder, suffix = PATH_RULES[agent]
    names = os.listdir(path) if os.path.isdir(path := os.path.join(root, folder)) else []
    pattern = f"{EXPORTED_PREFIX}{_STEM}{suffix}"
    ours = (n for n in names if n.startswith(EXPORTED_PREFIX) and re.fullmatch(pattern, n))
    return [f"{folder}/{name}" for name in sorted(ours)]


def exported_text(root: str, agent: Agent | None) -> str:
    """All that the export says, with the block's first marker; empty if there is none."""
    text = "".join(_text(root, name) for name in exported_files(root, agent))
    if agent is None:
        start, end = text.find(BLOCK_START), text.find(BLOCK_END)
        return text[start:end] if 0 <= start < end else ""
    return text


def moved_mark(card_id: str) -> str:
    """What ends the line of a card in AGENTS.md or CLAUDE.md, however that is reworded."""
    return f"{MOVED_PREFIX}{short_id(card_id)} -->"


def moved_cards(root: str, agent: Agent) -> set[str]:
    """The short ids of the cards in the instruction files that this agent's client loads."""
    return moved_in(partial(_text, root), agent)


def moved_in(read: Callable[[str], str | None], agent: Agent) -> set[str]:
    own = [text for text in map(read, CLAUDE_FILES) if text] if agent == Agent.CLAUDE else []
    # Claude Code loads AGENTS.md only if it has no file of its own, or one of them imports it.
    is_imported = any(f"@{to}{AGENTS_FILE}" in text for text in own for to in ("", "./", "../"))
    if agent in READ_AGENTS_FILE or (agent == Agent.CLAUDE and (is_imported or not own)):
        own.append(read(AGENTS_FILE) or "")
    return {rest.partition(" -->")[0] for text in own for rest in text.split(MOVED_PREFIX)[1:]}


def without_moved(lines: Iterable[Line], moved: set[str]) -> list[Line]:
    return [line for line in lines if short_id(line.id) not in moved]


def _text(root: str, name: str) -> str:
    try:
        data = read_inside(root, follow_links(root, name), MAX_BYTES) or b""
    except GitmemError:
        return ""
    return data.decode(errors="replace").replace("\r\n", "\n")
