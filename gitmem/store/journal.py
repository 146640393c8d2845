"""What was done to the cards, read from the shelves' own history, and how to undo it."""

from __future__ import annotations

import re
import time
from typing import NamedTuple

from gitmem.errors import GitmemError
from gitmem.git.trees import Changes
from gitmem.store.memory import Memory
from gitmem.store.private import CLONE, clone_number
from gitmem.store.shelf import CARDS_FOLDER, Shelf, Snapshot, card_id_of
from gitmem.text import clip

_OPERATION = "Gitmem-Operation"
_UNDOES = "Gitmem-Undoes"
_UNDO_DEPTH = 1_000


class Event(NamedTuple):
    shelf: str  # accepted, drafts, personal or user.
    commit: str
    parent: str | None
    time: int
    author: str
    subject: str
    cards: tuple[str, ...]
    operation: int  # Shared by the commits of one command; 0 for mining and housekeeping.
    undoes: int
    clone: int  # On the user's shelf, the clone that made it; otherwise 0.


def operation_message(subject: str) -> str:
    """The message for each commit of something that a user asked for and may undo."""
    return f"{clip(subject, 100)}\n\n{_OPERATION}: {time.time_ns()}\n"


def events(memory: Memory, limit: int, card_id: str | None = None) -> list[Event]:
    """The latest changes to any card, or to one, newest first."""
    found = [
        event
        for name, shelf in _shelves(memory).items()
        for event in _history(name, shelf, limit, card_id)
    ]
    return sorted(found, key=lambda event: (event.time, event.operation), reverse=True)[:limit]


def _shelves(memory: Memory) -> dict[str, Shelf]:
    return {"accepted": memory.accepted, "drafts": memory.drafts, **memory.private}


def _history(name: str, shelf: Shelf, limit: int, card_id: str | None) -> list[Event]:
    if (tip := shelf.tip()) is None:
        return []
    only = [f"{CARDS_FOLDER}/{card_id}.{suffix}" for suffix in ("yaml", "yml") if card_id]
    options = ("-z", "--name-only", "--no-renames", "--no-notes", f"--max-count={limit}")
    output = shelf.repo.text(
        "log", "--format=%x01%H%x00%P%x00%ct%x00%an%x00%B", *options, tip, "--", *only
    )
    found = []
    for record in re.split("\x01(?=[0-9a-f]{40,64}\0)", output)[1:]:
        commit, parents, when, author, message, *paths = record.split("\0")
        ids = tuple(key for path in paths if (key := card_id_of(path.lstrip("\n"))))
        marks = dict(re.findall(r"^(Gitmem-\w+): (\d{1,30})$", message, re.MULTILINE))
        numbers = (int(marks.get(key, 0)) for key in (_OPERATION, _UNDOES, CLONE))
        parent, subject = parents.split(" ")[0] or None, message.partition("\n")[0]
        found.append(Event(name, commit, parent, int(when), author, subject, ids, *numbers))
    return found


def undo(memory: Memory) -> Event:
    """Take back the latest operation made in this clone that still stands."""
    history = events(memory, _UNDO_DEPTH)
    undone = {0, *(event.undoes for event in history)}
    # Only this clone writes drafts, so a teammate's operation is never taken for one of ours.
    own = [
        event
        for event in history
        if event.shelf != "accepted" and event.operation not in undone
        if event.clone in (0, clone_number(memory.repo))
    ]
    if not own:
        raise GitmemError("nothing to undo", "To be rid of a mined card, use `git mem forget ID`.")
    latest = max(own, key=lambda event: event.operation)
    steps = [event for event in history if event.operation == latest.operation]
    published = [event for event in steps if event.shelf == "accepted"]
    for event in published:
        _check_unpublished(memory, event)
    # Accepted cards go last, so that a card is on some shelf at every moment.
    for event in sorted(steps, key=lambda event: event.shelf == "accepted"):
        shelf = _shelves(memory)[event.shelf]
        if event.shelf != "accepted":
            _revert(shelf, event)
        elif not shelf.move(event.commit, event.parent):
            raise GitmemError(f"{shelf.ref} moved meanwhile", "Check `git mem log`.")
    return latest


def _check_unpublished(memory: Memory, event: Event) -> None:
    fetched = memory.location.fetched_ref
    pushed = fetched and memory.repo.is_ancestor(event.commit, fetched)
    if pushed or memory.accepted.tip() != event.commit:
        raise GitmemError(
            f'"{event.subject}" is already shared or built upon',
            "Use `git mem forget ID` or `git mem edit ID` instead.",
        )
    if folder := memory.accepted.checked_out():
        raise GitmemError(f"the memory branch is checked out at {folder}", "Switch it first.")


def _revert(shelf: Shelf, event: Event) -> None:
    before, after = shelf.at(event.parent), shelf.at(event.commit)

    def plan(now: Snapshot) -> Changes:
        if any(after.blob(key) and not now.blob(key) for key in event.cards):
            raise GitmemError(
                f'the cards of "{event.subject}" have been accepted since',
                "Use `git mem forget ID` or `git mem edit ID` instead.",
            )
        return {now.path(key): before.data(key) for key in event.cards}

    shelf.update(plan, f"Undo: {event.subject}\n\n{_UNDOES}: {event.operation}\n")
