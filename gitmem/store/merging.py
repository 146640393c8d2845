"""Merge two histories of accepted cards, three ways: by card, and within a card by field."""

from __future__ import annotations

from gitmem.cards.card import Card
from gitmem.errors import GitmemError
from gitmem.git.partial import obtain
from gitmem.git.trees import Changes, blobs_in
from gitmem.store.accepted import Accepted
from gitmem.store.card_ref import card_id_of
from gitmem.store.intake import Tips, mark_taken, tips_of
from gitmem.store.layout import is_note, note_changes
from gitmem.store.location import NOTES_REF
from gitmem.store.store import Store

_ATTEMPTS = 8


def merged(
    store: Store, ours: str | None, theirs: str | None, message: str, *, network: bool = True
) -> str | None:
    """A commit that has the work of both. No ref moves."""
    repo = store.repo
    if not (ours and theirs) or repo.is_ancestor(ours, theirs):
        return theirs or ours
    if repo.is_ancestor(theirs, ours):
        return ours
    # With nothing of our own, as once a proposal is squashed, our commits need not be kept.
    if not (changes := our_changes(store, ours, theirs, network=network)):
        return theirs
    return store.accepted.commit([theirs, ours], changes, message)


def merge_fetched(store: Store) -> Tips:
    """Merge the fetched copy into the memory ref. The caller has ruled out a rewrite."""
    for _ in range(_ATTEMPTS):
        local, fetched, _ = tips = tips_of(store)
        result = merged(store, local, fetched, "Merge the team's memory")
        if store.accepted.move(local, result):
            mark_taken(store, tips, fetched)
            return Tips(result, fetched, fetched)
    raise GitmemError(f"{store.location.ref} is too busy to update", "Try again.")


def our_changes(store: Store, ours: str, theirs: str, *, network: bool = True) -> Changes:
    """What turns their tree into the merged one. Unrelated histories start from nothing."""
    repo = store.repo
    base, mine, other = (
        blobs_in(repo, tip) for tip in (repo.merge_base(ours, theirs), ours, theirs)
    )
    paths = [p for p in {*base, *mine} if mine.get(p) not in (base.get(p), other.get(p))]
    needed = {side[path] for side in (base, mine, other) for path in paths if path in side}
    obtain(repo, needed, network=network)
    data = repo.objects.read_many(needed)
    if len(data) < len(needed):
        raise GitmemError("some cards are not in this partial clone", "Try again while online.")
    accepted = Accepted(store.accepted, ours, theirs)
    accepted.preload([key for key in map(card_id_of, paths) if key])

    changes: dict[str, bytes | None] = {}
    cards: list[Card] = []
    for path in paths:
        old, own, their = (data.get(side.get(path, "")) for side in (base, mine, other))
        card_id = card_id_of(path)
        if card_id in accepted.dropped:
            continue
        if card_id and own and their and their != old:
            cards += filter(None, [accepted.card(card_id)])
            changes |= accepted.theirs.change(cards[-1])
        elif their == old or (card_id and own is None):
            changes[path] = own
        elif is_note(path):
            changes[path] = _united(old, own, their)
    if cards and store.location.ref == NOTES_REF:
        changes |= note_changes(repo, theirs, cards, changes)
    return changes


def _united(old: bytes | None, own: bytes | None, their: bytes | None) -> bytes | None:
    sides = (old, own, their)
    before, mine, other = (dict.fromkeys((side or b"").splitlines(keepends=True)) for side in sides)
    kept = [line for line in other if line in mine or line not in before]
    added = [line for line in mine if line not in before and line not in other]
    return b"".join(kept + added) or None
