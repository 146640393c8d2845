"""The card for two files that nearly always change together, and what it asks of a commit."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from gitmem.cards.anchor import Anchor
from gitmem.cards.card import Card

MIN_TOGETHER = 8
MIN_SHARE = 0.9
ONE_WAY = "one-way"  # A tag: the first of the card's paths needs the second, but not the reverse.


def left_out(card: Card, changed: Collection[str], paths: Sequence[str]) -> str | None:
    """The file of a coupling card that a commit should have changed too; `paths` are effective."""
    if card.kind != "coupling" or len(paths) != 2:
        return None
    first, second = (path.lstrip("/") for path in paths)
    if first in changed and second not in changed:
        return second
    if second in changed and first not in changed and ONE_WAY not in card.tags:
        return first
    return None


def coupling_card(path: str, other: str, *, mutual: bool) -> Card:
    if mutual:
        text = f"`{path}` and `{other}` nearly always change together: edit one, check the other."
    else:
        text = f"A change to `{path}` nearly always needs one in `{other}`."
    return Card(
        text,
        kind="coupling",
        origin="coupling",
        paths=(path, other),
        # The text names both files, so a rename ends this card, and the next count makes another.
        requires=tuple(f"path:{name}" for name in (path, other) if ":" not in name),
        anchors=((Anchor(path), Anchor(other)),),
        tags=() if mutual else (ONE_WAY,),
    )
