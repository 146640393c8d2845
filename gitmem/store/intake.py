"""Take in what `git fetch` brought. Nothing here merges, or uses the network."""

from __future__ import annotations

from collections.abc import Collection
from functools import partial
from typing import NamedTuple

from gitmem.cards.card import Card
from gitmem.errors import GitmemError
from gitmem.git.refs import read_refs, swap_ref
from gitmem.git.trees import Changes
from gitmem.store.location import OFFERED
from gitmem.store.memory import Holdings, Memory, Stored
from gitmem.store.offers import offer_blobs, offer_path, read_offers
from gitmem.store.shelf import Snapshot


class Tips(NamedTuple):
    local: str | None
    fetched: str | None
    taken: str | None  # The last tip of the remote that this clone took in.


def tips_of(memory: Memory) -> Tips:
    place = memory.location
    names = (place.ref, place.fetched_ref, place.taken_ref)
    found = read_refs(memory.repo, filter(None, names))
    return Tips(*(found.get(name or "") for name in names))


def is_rewritten(memory: Memory, tips: Tips) -> bool:
    """Whether the remote has dropped history that this clone took in, and still has."""
    repo, (local, fetched, taken) = memory.repo, tips
    if not (local and taken) or taken == fetched:
        return False
    held = repo.merge_base(local, taken)
    return held is not None and not (fetched and repo.is_ancestor(held, fetched))


def mark_taken(memory: Memory, tips: Tips, commit: str | None) -> None:
    if memory.location.taken_ref and tips.taken != commit:
        swap_ref(memory.repo, memory.location.taken_ref, tips.taken, commit)


def take_in(memory: Memory) -> None:
    fast_forward(memory)
    _rebase_offered_drafts(memory)
    drop_spent_drafts(memory)


def fast_forward(memory: Memory) -> None:
    """Move the memory ref up to its fetched copy, unless it has commits of its own or is in use."""
    local, fetched, _ = tips = tips_of(memory)
    if fetched is None or is_rewritten(memory, tips):
        return
    mark_taken(memory, tips, fetched)
    behind = local is None or (local != fetched and memory.repo.is_ancestor(local, fetched))
    if behind and not memory.accepted.checked_out():
        memory.accepted.move(local, fetched)


def _rebase_offered_drafts(memory: Memory) -> None:
    """Once a proposal is merged, a draft's own edits are only those made since it was offered."""
    repo = memory.repo
    if not (proposals := read_refs(repo, [OFFERED.rstrip("/")])):
        return
    landed = offer_blobs(repo, tips_of(memory).fetched)
    for ref, commit in proposals.items():
        if (path := offer_path(ref.removeprefix(OFFERED))) in landed:
            ids = read_offers([repo.objects.read(f"{commit}:{path}") or b""])
            plan = partial(_rebased, memory.accepted.at(commit), ids)
            memory.drafts.update(plan, "Take in a merged proposal")
            swap_ref(repo, ref, commit, None)


def _rebased(offered: Snapshot, ids: Collection[str], drafts: Snapshot) -> Changes:
    from gitmem.cards.fields import to_fields

    changes: dict[str, bytes | None] = {}
    for card_id in ids:
        draft, card = drafts.readable(card_id), offered.readable(card_id)
        if draft and card and draft.base:
            changes |= drafts.change(draft._replace(base=to_fields(card)))
    return changes


def drop_spent_drafts(memory: Memory, message: str = "Drop drafts that are now accepted") -> None:
    def plan(snapshot: Snapshot) -> Changes:
        if not snapshot.files:
            return {}
        accepted = memory.read().accepted
        both = [card_id for card_id in snapshot.files if card_id in accepted.ours.files]
        loaded = Holdings(accepted, snapshot, {}).load(both)
        spent = (key for key, one in loaded.items() if isinstance(one, Stored) and not one.pending)
        return {snapshot.path(card_id): None for card_id in spent}

    memory.drafts.update(plan, message)


def keep_as_drafts(memory: Memory, ids: Collection[str], shared: Snapshot) -> None:
    """Store these cards, as they stand, as drafts that edit the versions in `shared`."""
    from gitmem.cards.fields import to_fields

    def plan(drafts: Snapshot) -> Changes:
        holdings = Holdings(memory.read().accepted, drafts, {})
        changes: dict[str, bytes | None] = {}
        for card_id, found in holdings.load(ids).items():
            if isinstance(found, GitmemError):
                raise found
            card: Card = found.card._replace(base={})
            if found.card.base or not found.pending:
                card = card._replace(base=to_fields(shared.readable(card_id) or card))
            changes |= drafts.change(
                card, drafts.data(card_id) or holdings.accepted.layout(card_id)
            )
        return changes

    memory.drafts.update(plan, "Keep unpublished cards as drafts")
