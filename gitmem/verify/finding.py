"""What checking one card against one checkout found."""

from typing import NamedTuple

from gitmem.cards.card import Verdict


class Place(NamedTuple):
    """Where an anchor's code, or what replaced it, stands now."""

    path: str
    first: int
    last: int


class Finding(NamedTuple):
    verdict: Verdict
    reason: str
    paths: tuple[str, ...]  # The card's scope, after following moves.
    places: tuple[Place, ...] = ()
    landed: bool = True  # False while the code is as it was before the source commit.
    # The finding stands until one of these changes:
    files: tuple[str, ...] = ()  # a file here is edited, added or deleted,
    words: tuple[str, ...] = ()  # any edited or added file contains one of these,
    listing: bool = False  # or any file at all is added or deleted.


class AnchorFinding(NamedTuple):
    """A finding for one anchor."""

    verdict: Verdict
    reason: str
    path: str  # The file that it is in now.
    place: Place | None = None
    landed: bool = True
    files: tuple[str, ...] = ()
    words: tuple[str, ...] = ()
    removed: bool = False  # Whether the code was deleted, rather than edited.


UNCHECKED = Finding(Verdict.UNANCHORED, "", ())
