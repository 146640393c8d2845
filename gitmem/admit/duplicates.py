"""Recognise a lesson that the memory has met before, and merge the two."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple, TypeVar

from gitmem.cards.card import MINED_ORIGINS, Card
from gitmem.cards.likeness import Lookalikes, states_otherwise
from gitmem.cards.merge import CONDITIONS, clashes, differing, variant_id
from gitmem.cards.scope import default_paths, lineage
from gitmem.store.offers import is_placeholder, restates

MAX_ANCHOR_SETS = 4
MAX_COMMITS = 20
_REWORDED = 0.6  # A retired lesson stays retired through this much rewording by a squash.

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
        for card in known:
            self.add(card)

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


class MergePlan(NamedTuple):
    ids: list[str]  # For each card, in order, the one that will hold its lesson.
    arrivals: dict[str, list[Card]]  # By the id of the new or open card that they make up.
    strangers: set[str]  # The ids of untrusted drafts that an arrival takes over.
    found_again: dict[str, list[str]]  # The new commits of each forgotten lesson.


def plan_merge(cards: Iterable[Card], known: KnownCards) -> MergePlan:
    """Where each derived card goes. Nothing retired or reviewed is to be touched."""
    plan = MergePlan([], {}, set(), {})
    for card in cards:
        duplicate = known.duplicate_of(card)
        card_id = duplicate.card.id if duplicate else card.id
        plan.ids.append(card_id)
        if duplicate is None or duplicate.open:
            plan.arrivals.setdefault(card_id, []).append(card)
            if duplicate and duplicate.trusted:
                card = with_evidence_of(duplicate.card, card)
            elif duplicate:
                plan.strangers.add(card_id)
            known.add(Known(card, open=True))
        elif _is_forgotten(duplicate.card) and card.origin in MINED_ORIGINS:
            plan.found_again.setdefault(card_id, []).extend(card.commits)
    return plan


def _is_forgotten(card: Card) -> bool:
    return bool(card.retired and card.base) and card.origin in MINED_ORIGINS


def told_apart(
    cards: Iterable[Card], versions_of: Callable[[str], Iterator[Card]]
) -> Iterator[Card]:
    """The cards, with an id of its own for each that has another's id and not its meaning.

    `versions_of` gives the stored card with an id, if any, and then its earlier versions.
    """
    seen: dict[str, Card] = {}
    for card in cards:
        versions = iter([seen[card.id]]) if card.id in seen else versions_of(card.id)
        if (first := next(versions, None)) and not any(
            _is_restatement(card, version) for version in chain([first], versions)
        ):
            card = card._replace(id=variant_id(card))
        seen.setdefault(card.id, card)
        yield card


def _is_restatement(card: Card, stored: Card) -> bool:
    if card.kind == "coupling" or is_placeholder(stored):
        return True
    if card.origin in MINED_ORIGINS and not set(card.commits).isdisjoint(stored.commits):
        return True
    if stored.retired:  # Its text is enough to bring it back.
        blanks = (name for name in CONDITIONS if not getattr(card, name))
        card = card._replace(**{name: getattr(stored, name) for name in blanks})
    # The same id means that the two began with one text, apart from its case.
    is_reworded = stored.text.casefold() != card.text.casefold()
    return not clashes(card._replace(text=stored.text) if is_reworded else card, stored)


def _is_duplicate(card: Card, known: Known) -> bool:
    other = known.card
    shares_commit = not set(card.commits).isdisjoint(other.commits)
    if other.id in card.supersedes or not (shares_commit or _overlap(_reach(card), _reach(other))):
        return False
    if other.retired:
        is_new_case = any(getattr(card, name) for name in differing(card, other) & {*CONDITIONS})
        return not (is_new_case or states_otherwise(card.text, other.text))
    # Merging into a stranger's card would lend this card's trust to the stranger's words.
    if not known.trusted or clashes(card, other):
        return False
    # A squash can give a mined lesson more files than it had.
    if card.origin not in MINED_ORIGINS and not _covers(_reach(other), _reach(card)):
        return False
    return known.open or not any(getattr(card, name) for name in differing(card, other))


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


def _covers(paths: Iterable[str], others: Sequence[str]) -> bool:
    folders = {path.strip("/") for path in paths}
    return not folders or (bool(others) and all(folders.intersection(lineage(p)) for p in others))


def with_evidence_of(card: Card, duplicate: Card) -> Card:
    """`card` in its own words, with the evidence and paths of its duplicate added."""
    mine, other = _reach(card), _reach(duplicate)
    wider = card.kind != "coupling" and mine and other and not set(other) <= set(mine)
    return card._replace(
        why=card.why or duplicate.why,
        example=card.example or duplicate.example,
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
