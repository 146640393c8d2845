"""Recognise a lesson that the memory has met before, and merge the two."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple, TypeVar

from gitmem.cards.card import Card
from gitmem.cards.likeness import Lookalikes, same_lesson, states_otherwise
from gitmem.cards.scope import default_paths, lineage
from gitmem.store.offers import is_placeholder, restates

MAX_ANCHOR_SETS = 4
MAX_COMMITS = 20
_REWORDED = 0.6  # A retired lesson stays retired through this much rewording by a squash.
_MAX_MERGED_PATHS = 12

Item = TypeVar("Item")


class Known(NamedTuple):
    card: Card
    open: bool  # An unedited draft, which new evidence may still be added to.
    trusted: bool = True


class KnownCards:
    def __init__(self, known: Iterable[Known]) -> None:
        self.known: dict[str, Known] = {}
        self._texts = Lookalikes()
        self._declined: list[Known] = []  # Those of which only a fingerprint is left.
        for one in known:
            self.add(one)

    def add(self, known: Known) -> None:
        if is_placeholder(known.card):
            self._declined.append(known)
        elif known.card.id not in self.known and known.card.kind not in ("coupling", "reference"):
            self._texts.add(known.card.id, known.card.text)
        self.known[known.card.id] = known

    def duplicate_of(self, card: Card) -> Known | None:
        """The known card that states this lesson already."""
        if card.id in self.known or card.kind in ("coupling", "reference"):
            return self.known.get(card.id)
        similar = (self.known[key] for key in self._texts.similar(card.text, _REWORDED))
        found = [known for known in similar if _is_duplicate(card, known)]
        found += [known for known in self._declined if _was_declined(card, known.card)]
        return min(found, key=lambda known: not known.card.retired, default=None)


def _is_duplicate(card: Card, known: Known) -> bool:
    other = known.card
    if other.id in card.supersedes:
        return False
    same_place = _overlap(_reach(card), _reach(other)) or bool({*card.commits} & {*other.commits})
    if other.retired:
        return same_place and not states_otherwise(card.text, other.text)
    if card.position:  # Two sections of a file can be much alike, and still say different things.
        return False
    # Merging into a stranger's card would lend this card's trust to the stranger's words.
    if not known.trusted or not same_lesson(card.text, other.text):
        return False
    if known.open and (card.when, card.requires) != (other.when, other.requires):
        return False
    room = len({*_reach(card), *_reach(other)}) <= _MAX_MERGED_PATHS
    return same_place or (known.open and room)


def _was_declined(card: Card, declined: Card) -> bool:
    same_place = _overlap(_reach(card), declined.paths)
    return same_place and restates(card.text, declined.text, _REWORDED)


def _reach(card: Card) -> tuple[str, ...]:
    return card.paths or default_paths(card)


def _overlap(one: Iterable[str], other: Iterable[str]) -> bool:
    first, second = ({path.strip("/") for path in paths} for paths in (one, other))
    if not first or not second:
        return True
    return any(first.intersection(lineage(path)) for path in second) or any(
        second.intersection(lineage(path)) for path in first
    )


def with_evidence_of(card: Card, duplicate: Card) -> Card:
    """`card` in its own words, with the evidence and paths of its duplicate added."""
    mine, other = _reach(card), _reach(duplicate)
    wider = card.kind != "coupling" and mine and other and not set(other) <= set(mine)
    return card._replace(
        why=card.why or duplicate.why,
        check=card.check or duplicate.check,
        trigger=card.trigger or duplicate.trigger,
        dismissed=tuple(dict.fromkeys(card.dismissed + duplicate.dismissed)),
        paths=tuple(dict.fromkeys(mine + other)) if wider else card.paths,
        commits=_first_and_latest(card.commits + duplicate.commits, MAX_COMMITS),
        anchors=_first_and_latest(card.anchors + duplicate.anchors, MAX_ANCHOR_SETS),
        importance=max(card.importance, duplicate.importance),
    )


def _first_and_latest(items: tuple[Item, ...], most: int) -> tuple[Item, ...]:
    unique = tuple(dict.fromkeys(items))
    return unique if len(unique) <= most else (unique[0], *unique[1 - most :])
