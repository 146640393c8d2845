"""The one way in. Every new card, from any source, is checked and stored here."""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

from gitmem.admit.twins import Known, Twins, reinforce
from gitmem.admit.vet import check_citations, vet
from gitmem.cards.card import Card
from gitmem.cards.merge import id_of
from gitmem.errors import GitmemError
from gitmem.git.checkout import Checkout
from gitmem.store.changes import Edit, write
from gitmem.store.memory import Memory, Stored

_STATED_FIELDS = ("kind", "why", "when", "example", "requires", "importance")


class Admission(NamedTuple):
    ids: list[str]  # For each card that passed, in order, the card that now holds its lesson.
    new: list[str]  # Those that were not there before.
    refused: list[tuple[Card, GitmemError]]


class CardError(GitmemError):
    """Why the card at `position` in a list was refused."""

    def __init__(self, position: int, error: GitmemError) -> None:
        super().__init__(error.cause, error.hint)
        self.position = position


class Door:
    def __init__(self, memory: Memory, checkout: Checkout, tier: str = "project") -> None:
        self._memory, self._checkout, self._tier = memory, checkout, tier

    def add(self, cards: Sequence[Card], message: str) -> Admission:
        """Store what a person or an agent states, all or none. Stating a card again revives it."""
        passed, refused = self.check(cards)
        if refused:
            raise CardError(*refused[0])
        signature = {
            "author": self._memory.repo.config.get("user.name", ""),
            "created": time.strftime("%Y-%m-%d"),
        }
        stated: dict[str, Card] = {}
        for card in passed:
            card = card._replace(**{k: v for k, v in signature.items() if not getattr(card, k)})  # type: ignore[arg-type]
            stated[card.id] = _restated(stated[card.id], card) if card.id in stated else card
        new: set[str] = set()

        def edit(card: Card, current: Stored | None) -> Card:
            (new.discard if current else new.add)(card.id)
            return _restated(current.card, card) if current else card

        edits: dict[str, Edit] = {key: partial(edit, card) for key, card in stated.items()}
        for card in stated.values():
            for older in set(card.supersedes) - stated.keys():
                edits[older] = partial(_yield_to, card.id)
        write(self._memory, self._tier, edits, message)
        return Admission([card.id for card in passed], [key for key in stated if key in new], [])

    def absorb(
        self, cards: Sequence[Card], known: Callable[[], Iterable[Known]], message: str
    ) -> Admission:
        """Store what was mined, distilled or imported.

        A bad card is left out, near-duplicates merge, and nothing retired or reviewed is touched.
        """
        passed, refused = self.check(cards)
        twins = Twins(known() if passed else ())
        before = dict(twins.known)
        ids: list[str] = []
        arrivals: dict[str, Card] = {}
        for card in passed:
            twin = twins.of(card)
            ids.append(twin.card.id if twin else card.id)
            if twin is None or (twin.open and not twin.trusted):
                # The same id with a stranger's reasons: the newcomer's words take their place.
                arrivals[card.id] = reinforce(card, twin.card) if twin else card
                arrivals[card.id] = arrivals[card.id]._replace(why=card.why)
                twins.add(Known(arrivals[card.id], open=True))
            elif twin.open:
                arrivals[twin.card.id] = reinforce(twin.card, card)
                twins.add(Known(arrivals[twin.card.id], open=True))

        def edit(card: Card, current: Stored | None) -> Card | None:
            if current is None or (card.id in before and current.card == before[card.id].card):
                return card
            untouched = current.review == "draft" and not current.card.base
            return reinforce(current.card, card) if untouched else None

        edits = {key: partial(edit, card) for key, card in arrivals.items()}
        write(self._memory, self._tier, edits, message, record_base=False, skip_unreadable=True)
        new = [key for key in arrivals if key not in before]
        return Admission(ids, new, [(cards[position], error) for position, error in refused])

    @staticmethod
    def restorable(card: Card) -> Card:
        """An exported card, vetted. Its commits and paths were checked when it was made."""
        if not re.fullmatch(r"(?:\w[^/\\]{0,99})?", card.id) or not card.id.isprintable():
            raise GitmemError(f"id: {card.id[:40]!r} cannot name a file")
        return vet(card)._replace(id=card.id or id_of(card))

    def restore(self, cards: Sequence[Card], message: str) -> list[str]:
        """Store restorable cards under their own ids, unless those are in use. Returns the new."""
        new: set[str] = set()

        def edit(card: Card, current: Stored | None) -> Card | None:
            (new.discard if current else new.add)(card.id)
            return None if current else card

        edits: dict[str, Edit] = {card.id: partial(edit, card) for card in cards}
        write(self._memory, self._tier, edits, message, skip_unreadable=True)
        return sorted(new)

    def check(self, cards: Sequence[Card]) -> tuple[list[Card], list[tuple[int, GitmemError]]]:
        """The cards that may be stored, with their ids, and why each other one may not."""
        self._checkout.expect(
            p.strip("/") for card in cards for p in card.paths + card.anchored_paths
        )
        passed, refused = [], []
        for position, card in enumerate(cards):
            try:
                card = self._place(vet(card._replace(base={})))
                passed.append(card._replace(id=card.id or id_of(card)))
            except GitmemError as error:
                refused.append((position, error))
        if self._tier == "user":
            return passed, refused
        from gitmem.verify.names import present_names_of

        named = zip(passed, present_names_of(passed, self._checkout), strict=True)
        return [card._replace(names=card.names or names) for card, names in named], refused

    def _place(self, card: Card) -> Card:
        if self._tier != "user":
            return check_citations(card, self._checkout)
        if card.anchors or card.commits:
            raise GitmemError(
                "a `user` card goes with you to every project, so it cannot cite this one's code",
                "Leave out the anchors, or use the tier `personal`.",
            )
        return card


def _restated(card: Card, again: Card) -> Card:
    """A stored card after its text and paths were stated anew."""
    if id_of(card) != card.id:
        # It was edited since its birth, and this is the user going back to the first wording.
        card = card._replace(text=again.text, paths=again.paths)
    defaults = Card._field_defaults
    given = {n: getattr(again, n) for n in _STATED_FIELDS if getattr(again, n) != defaults[n]}
    return (
        reinforce(card, again)
        ._replace(
            **given,
            tags=tuple(dict.fromkeys(card.tags + again.tags)),
            supersedes=tuple(dict.fromkeys(card.supersedes + again.supersedes)),
            names=again.names,
            retired="",
        )
        ._replace(origin=again.origin if again.origin == "person" else card.origin)
    )


def _yield_to(newer: str, current: Stored | None) -> Card | None:
    """A card that is superseded by the one it replaced stops replacing it."""
    if current is None:
        return None
    kept = tuple(older for older in current.card.supersedes if not newer.startswith(older))
    return current.card._replace(supersedes=kept)
