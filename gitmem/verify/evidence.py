"""A card's evidence as it was and as it is, in a form to show to a person or an agent."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from gitmem.cards.card import Anchor, Card
from gitmem.cards.secrets import redact
from gitmem.code.outline import inside
from gitmem.code.source import Source
from gitmem.code.syntax import PROSE, syntax_of
from gitmem.git.checkout import Checkout
from gitmem.git.renames import PathHistory
from gitmem.verify.digests import UNKNOWN, is_layout
from gitmem.verify.finding import Finding, Place
from gitmem.verify.masks import MARK, is_mask, mask_of, unmasked
from gitmem.verify.verbatim import copies, find_verbatim

_VERSIONS = 20  # How many versions of a file are searched for what an anchor's masks hide.


class Evidence(NamedTuple):
    anchor: Anchor
    then: list[str]
    place: Place | None
    now: list[str]  # Empty if the code is gone.


def evidence_of(card: Card, finding: Finding, checkout: Checkout) -> list[Evidence]:
    """Each of the card's latest anchors that has code, with what stands in its place now.

    Masked code is restored where this clone has them. Suspected secrets stay hidden.
    """
    anchors = [anchor for anchor in card.latest_anchors if anchor.code]
    places = list(finding.places)
    evidence = []
    for number, anchor in enumerate(anchors, 1):
        # An anchor whose code is gone has no place, so the two lists may be out of step.
        in_step = len(places) > len(anchors) - number
        place = places.pop(0) if places and (in_step or places[0].path == anchor.path) else None
        text = (place and checkout.read(place.path)) or ""
        now = text.split("\n")[place.first - 1 : place.last] if place else []
        then = [unmasked(line, now, syntax_of(anchor.path)) for line in anchor.code.split("\n")]
        if MARK in anchor.code:
            names = dict.fromkeys([anchor.path, place.path if place else anchor.path])
            found = restored(anchor, versions(list(names), PathHistory(checkout)))
            then = found.code.split("\n") if found else then
        evidence.append(Evidence(anchor, _shown(then), place, _shown(now)))
    return evidence


def restored(anchor: Anchor, texts: Iterable[str]) -> Anchor | None:
    """The anchor without masks, by the first of these versions of its file that has its code."""
    for text in texts:
        source = Source(text, PROSE if anchor.compare else syntax_of(anchor.path))
        for first, last in _sure_copies(anchor, source):
            names = anchor.inside
            if is_mask(names):
                names = inside(source, source.between(first, last)[0])
            if anchor.inside in (names, mask_of(names)):
                code = textwrap.dedent(
                    "\n".join(map(str.rstrip, source.raw_lines[first : last + 1]))
                )
                return anchor._replace(code=code, inside=names)
    return None


def _sure_copies(anchor: Anchor, source: Source) -> Iterable[tuple[int, int]]:
    """One line in a thousand fits any mask, so a lone masked line needs one side's neighbours."""
    lines = [line for line in anchor.code.split("\n") if not is_layout(line)]
    if len(lines) != 1 or not is_mask(lines[0]):
        return copies(anchor.code, source, anchor.line - 1)
    bare = Anchor(anchor.path, anchor.line, anchor.code, UNKNOWN, UNKNOWN)
    sides = (bare._replace(before=anchor.before), bare._replace(after=anchor.after))
    known = (side for side in sides if (side.before + side.after).strip(UNKNOWN))
    return filter(None, (find_verbatim(side, source) for side in known))


def versions(names: Sequence[str], history: PathHistory) -> Iterator[str]:
    """A file's text in the checkout, and then in its latest commits. `names` end with today's."""
    yield history.checkout.read(names[-1]) or ""
    for name in reversed(names):
        yield history.read(history.head, name) or ""
        for change in islice(history.changes(name, recent=True), _VERSIONS):
            yield history.read(f"{change.commit}^", name) or ""


def _shown(lines: list[str]) -> list[str]:
    return redact(textwrap.dedent("\n".join(lines))).split("\n") if lines else []
