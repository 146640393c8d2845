"""Find cards on the same code that repeat or contradict each other."""

from collections.abc import Container, Iterable, Iterator, Sequence
from functools import cache
from itertools import permutations

from gitmem.cards.card import Review, Verdict, short_id
from gitmem.cards.likeness import SAME_LESSON, Lookalikes, are_opposites, contradicts, same_lesson
from gitmem.cards.scope import Scope, lineage
from gitmem.git.checkout import Checkout
from gitmem.index.entry import Entry

Pair = tuple[Entry, Entry]
_CLOSE_ENOUGH_TO_CLASH = 0.4


def duplicates(entries: Iterable[Entry]) -> list[Pair]:
    pairs = _close_pairs(entries, SAME_LESSON)
    return [(a, b) for a, b in pairs if same_lesson(a.card.text, b.card.text)]


def contradictions(entries: Iterable[Entry], of: Container[str] | None = None) -> list[Pair]:
    """`of` has ids, one of which each pair must include."""
    pairs = _close_pairs(entries, _CLOSE_ENOUGH_TO_CLASH, of)
    return [(a, b) for a, b in pairs if contradicts(a.card.text, b.card.text)]


def oppose(groups: Iterable[Sequence[Entry]], checkout: Checkout) -> list[Entry]:
    """The live entries that another of their group denies at the same files, marked so.

    An accepted card outlasts a draft. One for only some of the other's files is an exception to it.
    """
    marked: dict[str, Entry] = {}

    @cache
    def files(scope: Scope) -> frozenset[str]:
        return frozenset(filter(scope.covers, checkout.files))

    for group in groups:
        for entry, other in permutations([entry for entry in group if entry.live], 2):
            outlasts = (entry.review, other.review) == (Review.ACCEPTED, Review.DRAFT)
            if outlasts or _occasion(entry) != _occasion(other):
                continue
            if not are_opposites(entry.card.text, other.card.text):
                continue
            ours, theirs = files(entry.scope), files(other.scope)
            if entry.scope == other.scope or (
                ours & theirs and not (ours < theirs or theirs < ours)
            ):
                reason = f"it contradicts {short_id(other.id)}"
                marked[entry.id] = entry._replace(
                    verdict=Verdict.CONFLICT, reason=reason, live=False
                )
    return list(marked.values())


def _occasion(entry: Entry) -> tuple[object, ...]:
    """Cards for other people, conditions or functions can differ and both be right."""
    card = entry.card
    homes = {anchor.inside for anchor in card.latest_anchors} - {""}
    return entry.tier, card.when, card.requires, homes


def _close_pairs(
    entries: Iterable[Entry], least: float, of: Container[str] | None = None
) -> Iterator[Pair]:
    """Pairs with overlapping scopes and words, stated under the same condition."""
    by_id = {e.id: e for e in entries if e.card.kind not in ("reference", "coupling")}
    by_place: dict[str, Lookalikes] = {}
    for entry in by_id.values():
        for place in _places(entry.scope):
            by_place.setdefault(place, Lookalikes()).add(entry.id, entry.card.text)
    asked = {place for e in by_id.values() if of and e.id in of for place in _places(e.scope)}
    pairs = {
        (min(entry.id, key), max(entry.id, key))
        for entry in by_id.values()
        for place in {"", *(above for own in _places(entry.scope) for above in lineage(own))}
        if place in by_place and (of is None or entry.id in of or place in asked)
        for key in by_place[place].similar(entry.card.text, least)
        if key != entry.id and (of is None or key in of or entry.id in of)
    }
    for entry, other in ((by_id[first], by_id[second]) for first, second in sorted(pairs)):
        alike = (entry.card.when, entry.card.requires) == (other.card.when, other.card.requires)
        if alike and (entry.scope.meets(other.scope) or entry.reason.endswith(short_id(other.id))):
            yield entry, other


def _places(scope: Scope) -> tuple[str, ...]:
    return scope.literals if scope.is_plain else ("",)
