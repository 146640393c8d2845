"""What a coupling card asks of a change: the files or folders that should change with it."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from gitmem.cards.card import Card

ONE_WAY = "one-way"  # A tag: the first of the card's paths needs the second, but not the reverse.
COMES_WITH = "comes-with"  # A tag: a change in the card's paths needs one in each `path:` required.


class Coupling(NamedTuple):
    """A counted card: a change to any of `sources` comes with one to each of `needed`."""

    card_id: str
    sources: tuple[str, ...]  # Files, and folders with a final slash.
    needed: tuple[str, ...]
    can_lapse: bool = True  # False when a file's header says so, whatever history shows.


def left_out(card: Card, changed: Collection[str], paths: Sequence[str]) -> str | None:
    """A file, or a folder with a final slash, that should have changed too.

    `paths` are the card's, after following moves.
    """
    if card.kind != "coupling":
        return None
    if COMES_WITH in card.tags:
        return _needed(card, changed, paths)
    files = [path.lstrip("/") for path in paths]
    is_asked = any(file in changed for file in (files[:1] if ONE_WAY in card.tags else files))
    return next((file for file in files if file not in changed), None) if is_asked else None


def _needed(card: Card, changed: Collection[str], paths: Sequence[str]) -> str | None:
    from gitmem.cards.scope import scope_of
    from gitmem.code.paths import is_source

    scope = scope_of(paths, lambda _: False)
    if not any(scope.covers(file) and is_source(file) for file in changed):
        return None
    for needed in (r.removeprefix("path:") for r in card.requires if r.startswith("path:")):
        if not any(file == needed or file.startswith(f"{needed}/") for file in changed):
            return f"{needed}/" if f"`{needed}/`" in card.text else needed
    return None
