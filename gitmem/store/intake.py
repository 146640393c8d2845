"""Take in what `git fetch` brought. Nothing here signs, or uses the network."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from gitmem.cards.card import Card
from gitmem.cards.fields import to_fields
from gitmem.errors import GitmemError
from gitmem.git.refs import read_refs, swap_ref
from gitmem.git.trees import Changes
from gitmem.store.card_ref import Snapshot
from gitmem.store.location import OFFERED
from gitmem.store.repair import repair
from gitmem.store.store import Contents, Store, Stored


class Tips(NamedTuple):
    local: str | None
    fetched: str | None
    taken: str | None  # The last tip of the remote that this clone took in.


def tips_of(store: Store) -> Tips:
    place, refs = store.location, store.accepted.refs()
    remote = (refs.get(name or "") for name in (place.fetched_ref, place.taken_ref))
    return Tips(store.accepted.tip_among(refs), *remote)


def is_rewritten(store: Store, tips: Tips) -> bool:
    """Whether the remote has dropped history that this clone took in, and still has."""
    repo, (local, fetched, taken) = store.repo, tips
    if not (local and taken) or taken == fetched:
        return False
    held = repo.merge_base(local, taken)
    return held is not None and not (fetched and repo.is_ancestor(held, fetched))


def mark_taken(store: Store, tips: Tips, commit: str | None) -> None:
    if store.location.taken_ref and tips.taken != commit:
        swap_ref(store.repo, store.location.taken_ref, tips.taken, commit)


def take_in(store: Store) -> None:
    fast_forward(store)
    rebase_offered_drafts(store)
    drop_spent_drafts(store)


def fast_forward(store: Store) -> None:
    """Move the memory ref up to its fetched copy, unless it has commits of its own or is in use."""
    repair(store)
    local, fetched, _ = tips = tips_of(store)
    if fetched is None or is_rewritten(store, tips):
        return
    mark_taken(store, tips, fetched)
    behind = local is None or (local != fetched and store.repo.is_ancestor(local, fetched))
    if behind and not store.accepted.checked_out() and store.accepted.move(local, fetched):
        repair(store)  # A teammate may have pushed the result of `git notes merge`.


def rebase_offered_drafts(store: Store) -> None:
    """Store the bases that merged proposals give their drafts, and forget those proposals."""
    if not read_refs(store.repo, [OFFERED.rstrip("/")]):
        return
    contents = store.read()

    def plan(drafts: Snapshot) -> Changes:
        contents.drafts = drafts
        cards = (contents.draft(key) for key in contents.offered if drafts.readable(key))
        return {path: data for c in cards if c for path, data in drafts.change(c).items()}

    store.drafts.update(plan, "Take in a merged proposal")
    for ref, commit in contents.merged_proposals.items():
        swap_ref(store.repo, ref, commit, None)


def drop_spent_drafts(store: Store, message: str = "Drop drafts that are now accepted") -> None:
    def plan(snapshot: Snapshot) -> Changes:
        if not snapshot.files:
            return {}
        accepted = store.read().accepted
        both = [card_id for card_id in snapshot.files if card_id in accepted.ours.files]
        loaded = Contents(accepted, snapshot, {}).load(both)
        spent = (key for key, got in loaded.items() if isinstance(got, Stored) and not got.pending)
        return {snapshot.path(card_id): None for card_id in spent}

    store.drafts.update(plan, message)


def keep_as_drafts(store: Store, ids: Collection[str], shared: Snapshot) -> None:
    """Store these cards, as they stand, as drafts that edit the versions in `shared`."""

    def plan(drafts: Snapshot) -> Changes:
        contents = Contents(store.read().accepted, drafts, {})
        changes: dict[str, bytes | None] = {}
        for card_id, found in contents.load(ids).items():
            if isinstance(found, GitmemError):
                raise found
            card: Card = found.card._replace(base={})
            if found.card.base or not found.pending:
                card = card._replace(base=to_fields(shared.readable(card_id) or card))
            changes |= drafts.change(
                card, drafts.data(card_id) or contents.accepted.layout(card_id)
            )
        return changes

    store.drafts.update(plan, "Keep unpublished cards as drafts")
