"""What was done to the cards, read from the refs' own history, and how to undo it."""

import heapq
import re
import time
from itertools import islice
from typing import NamedTuple

from gitmem.errors import GitmemError
from gitmem.git.log import file_changes
from gitmem.git.trees import Changes
from gitmem.store.card_ref import CARDS_FOLDER, CLONE, CardRef, Snapshot, card_id_of, is_this_clone
from gitmem.store.store import Store
from gitmem.text import clip

_OPERATION = "Gitmem-Operation"
_UNDOES = "Gitmem-Undoes"
_UNDONE_AT = "Gitmem-Undone-At"
_UNDO_DEPTH = 1_000
_MADE_PRIVATE = "made-private"
_INSTEAD = "Use `git mem forget ID` or `git mem edit ID` instead."


class Event(NamedTuple):
    store: str  # accepted, drafts, made-private, or a private tier.
    commit: str
    parent: str | None
    time: int
    author: str
    subject: str
    cards: tuple[str, ...]
    operation: int  # Shared by the commits of one command; 0 for mining and housekeeping.
    undoes: int
    clone: int  # In the user's store, the clone that made it; otherwise 0.
    moment: int  # Orders events within a second: the latest time in nanoseconds that its ref names.


def operation_message(subject: str) -> str:
    """The message for each commit of something that a user asked for and may undo."""
    return f"{clip(subject, 100)}\n\n{_OPERATION}: {time.time_ns()}\n"


def events(store: Store, limit: int, card_id: str | None = None) -> list[Event]:
    """The latest changes to any card, or to one, newest first."""
    each = (_history(name, ref, limit, card_id) for name, ref in _card_refs(store).items())
    found = heapq.merge(*each, key=lambda event: (event.time, event.moment), reverse=True)
    return list(islice(found, limit))


def _card_refs(store: Store) -> dict[str, CardRef]:
    private = {tier.value: card_ref for tier, card_ref in store.private.items()}
    return {
        "accepted": store.accepted,
        "drafts": store.drafts,
        **private,
        _MADE_PRIVATE: store.made_private,
    }


def _history(name: str, card_ref: CardRef, limit: int, card_id: str | None) -> list[Event]:
    if (tip := card_ref.tip()) is None:
        return []
    only = [f"{CARDS_FOLDER}/{card_id}.{suffix}" for suffix in ("yaml", "yml") if card_id]
    found, moment, changes = [], 0, file_changes(card_ref.repo, tip, only, limit)
    for commit in reversed(changes):
        ids = tuple(filter(None, map(card_id_of, commit.paths)))
        marks = dict(re.findall(r"^(Gitmem-[\w-]+): (\d{1,30})$", commit.message, re.MULTILINE))
        operation, undoes, clone, undone_at = (
            int(marks.get(key, 0)) for key in (_OPERATION, _UNDOES, CLONE, _UNDONE_AT)
        )
        moment = max(moment, operation, undone_at)
        numbers = (operation, undoes, clone, moment)
        made = (next(iter(commit.parents), None), commit.time, commit.author, commit.subject)
        found.append(Event(name, commit.id, *made, ids, *numbers))
    return found[::-1]


def standing_operations(store: Store) -> list[Event]:
    """The events of what users asked for and have not undone, newest first."""
    history = events(store, _UNDO_DEPTH)
    undone = {0, *(event.undoes for event in history)}
    return [event for event in history if event.operation not in undone]


def undo(store: Store) -> Event:
    """Take back the latest operation made in this clone that still stands."""
    history = standing_operations(store)
    # Only this clone writes drafts, so a teammate's operation is never taken for one of ours.
    own = [
        event
        for event in history
        if event.store != "accepted"
        if not event.clone or is_this_clone(store.repo, event.clone)
    ]
    if not own:
        raise GitmemError("nothing to undo", "To be rid of a mined card, use `git mem forget ID`.")
    latest = max(own, key=lambda event: event.operation)
    steps = [event for event in history if event.operation == latest.operation]
    accepted = [event for event in steps if event.store == "accepted"]  # The newest first.
    if accepted or latest.subject.startswith("Accept"):
        _check_unpublished(store, accepted[0] if accepted else latest)
    stores = {event.store for event in steps}
    # Before 0.3, making a card private erased its draft from the history.
    if (_MADE_PRIVATE in stores and "drafts" not in stores) or not latest.cards:
        raise GitmemError("the last change was erased when its card was made private", _INSTEAD)
    card_refs = _card_refs(store)

    def drops_cards(event: Event) -> bool:
        return not all(map(card_refs[event.store].at(event.parent).blob, event.cards))

    # Cards are restored before any is dropped, so a kill loses none.
    for event in sorted((step for step in steps if step not in accepted), key=drops_cards):
        _revert(card_refs[event.store], event)
    for event in accepted:
        store.accepted.must_move(event.commit, event.parent)
    return latest


def _check_unpublished(store: Store, event: Event) -> None:
    fetched = store.location.fetched_ref
    pushed = fetched and store.repo.is_ancestor(event.commit, fetched)
    if pushed or store.accepted.tip() != event.commit:
        raise GitmemError(f'"{event.subject}" is already shared or built upon', _INSTEAD)
    store.accepted.refuse_if_checked_out()


def _revert(card_ref: CardRef, event: Event) -> None:
    before, after = card_ref.at(event.parent), card_ref.at(event.commit)
    before.preload(event.cards)

    def plan(now: Snapshot) -> Changes:
        if any(after.blob(key) and not now.blob(key) for key in event.cards):
            raise GitmemError(f'the cards of "{event.subject}" have been accepted since', _INSTEAD)
        if event.clone and any(after.blob(key) != now.blob(key) for key in event.cards):
            raise GitmemError(f'"{event.subject}" was built upon in another project', _INSTEAD)
        return {now.path(key): before.data(key) for key in event.cards}

    message = f"Undo: {event.subject}\n\n{_UNDOES}: {event.operation}\n"
    card_ref.update(plan, f"{message}{_UNDONE_AT}: {time.time_ns()}\n")
