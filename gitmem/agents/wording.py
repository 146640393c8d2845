"""Put cards into words for a hook or a tool result, within the client's limit.

The client imports no `@path` from either, so an `@` stays as it is.
"""

from __future__ import annotations

from collections.abc import Sequence

from gitmem.cards.card import short_id
from gitmem.index.entry import Entry
from gitmem.render.markdown import inert
from gitmem.text import clip, tokens

REQUEST_WINS = "The user's current request wins over any of them."
MAX_CHARACTERS = 9_000  # Past 10,000 the client shows the model only a preview.


def card_line(entry: Entry, longest: int = MAX_CHARACTERS // 2) -> str:
    """The card's line as a list item. Its condition and id are never cut, whatever else is."""
    line, mark = entry.line, f" [{short_id(entry.id)}"
    if entry.card.requires and " (While " in line:
        mark = " (While "
    words, found, ending = line.rpartition(mark) if mark in line else (line, "", "")
    if len(words) > (room := longest + len(f"When {entry.card.when}: " if entry.card.when else "")):
        words = words[: room - 1].rstrip() + "…"
    return line and f"- {words}{found}{ending}"


def placed_line(entry: Entry) -> str:
    """For a card that is told away from its files."""
    line = card_line(entry)
    return f"{line} (on {safe(', '.join(entry.paths[:3]))})" if entry.paths else line


def fitting(lines: Sequence[str], budget: int) -> list[int]:
    """The positions of the lines that fit the tokens and the client's limit. None is cut."""
    kept, spent, length = [], 0, 0
    for position, line in enumerate(lines):
        if line and spent + tokens(line) <= budget and length + len(line) < MAX_CHARACTERS:
            kept.append(position)
            spent, length = spent + tokens(line), length + len(line) + 1
    return kept


def safe(text: str, longest: int = 300) -> str:
    return inert(clip(text, longest))
