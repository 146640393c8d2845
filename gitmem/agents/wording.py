"""Put cards into words for a hook or a tool result, within the client's limit.

The client imports no `@path` from either, so an `@` stays as it is.
"""

from __future__ import annotations

from collections.abc import Sequence

from gitmem.cards.card import short_id
from gitmem.cards.states import Review
from gitmem.index.entry import Entry
from gitmem.render.markdown import inert, inert_block, inert_example, list_item
from gitmem.text import clip, tokens

REQUEST_WINS = "The user's current request wins over any of them."
MAX_CHARACTERS = 9_000  # Past 10,000 the client shows the model only a preview.


def card_line(entry: Entry, longest: int = MAX_CHARACTERS // 2) -> str:
    """The card as a list item. The condition is never cut, whatever else is."""
    card = entry.card
    versions = " and ".join(one for one in card.requires if ":" not in one)
    condition = f" (when: {card.when or versions})" if card.when or versions else ""
    words = inert_block(card.text) + f" Why: {inert_block(card.why)}" * bool(card.why)
    words += f" Example: {inert_example(card.example)}" * bool(card.example)
    # Indenting adds two characters a line.
    if len(words) + 2 * words.count("\n") > longest:
        words = words[: longest - 1 - 2 * words[:longest].count("\n")].rstrip() + "…"
    mark = short_id(card.id) + ", unreviewed" * (entry.review == Review.DRAFT)
    return "- " + list_item(f"{words.lstrip()} {inert(f'{condition} [{mark}]')}")


def placed_line(entry: Entry) -> str:
    """For a card that is told away from its files."""
    line = card_line(entry)
    return f"{line} (on {safe(', '.join(entry.paths[:3]))})" if entry.paths else line


def fitting(lines: Sequence[str], budget: int) -> list[int]:
    """The positions of the lines that fit the tokens and the client's limit. None is cut."""
    kept, spent, length = [], 0, 0
    for position, line in enumerate(lines):
        if spent + tokens(line) <= budget and length + len(line) < MAX_CHARACTERS:
            kept.append(position)
            spent, length = spent + tokens(line), length + len(line) + 1
    return kept


def safe(text: str, longest: int = 300) -> str:
    return inert(clip(text, longest))
