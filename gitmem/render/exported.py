"""Find what `export` wrote, as files or a block of AGENTS.md, and what `promote` moved there.

Where a function takes an agent, None stands for that block.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable
from functools import partial

from gitmem.cards.card import short_id
from gitmem.clients import AGENTS_FILE, PATH_RULES, READ_AGENTS_FILE, Agent
from gitmem.errors import GitmemError
from gitmem.files import follow_links, read_inside
from gitmem.index.entry import Line

EXPORTED_PREFIX = "gitmem-"
BLOCK_START, BLOCK_END = "<!-- gitmem:start -->", "<!-- gitmem:end -->"
MAX_BYTES = 1_000_000
CLAUDE_FILE = "CLAUDE.md"
CLAUDE_FILES = (CLAUDE_FILE, ".claude/CLAUDE.md", "CLAUDE.local.md")
MOVED_PREFIX = "<!-- gitmem card "


def exported_files(root: str, agent: Agent | None) -> list[str]:
    """Their names from the root. AGENTS.md is named whether it has a block or not."""
    if agent is None:
        return [AGENTS_FILE] * os.path.isfile(os.path.join(root, AGENTS_FILE))
    folder, suffix = PATH_RULES[agent]
    names = os.listdir(path) if os.path.isdir(path := os.path.join(root, folder)) else []
    pattern = rf"{EXPORTED_PREFIX}[a-z0-9_-]+-[0-9a-f]{{6}}{suffix}"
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
