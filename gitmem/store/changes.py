"""Change stored cards: add, revise, accept, and take in what was fetched."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping

from gitmem.cards.card import Card
from gitmem.errors import GitmemError
from gitmem.git.refs import read_refs
from gitmem.git.trees import Changes
from gitmem.store.accepted import Accepted
from gitmem.store.journal import operation_message
from gitmem.store.memory import Holdings, Memory, Stored
from gitmem.store.shelf import Snapshot

# Given a card as it stands, or None, an edit returns what to store, or None to leave it.
Edit = Callable[[Stored | None], Card | None]


def write(
    memory: Memory,
    tier: str,
    edits: Mapping[str, Edit],
    message: str,
    *,
    record_base: bool = True,
    skip_unreadable: bool = False,
    layout: bytes | None = None,
) -> bool:
    """Apply edits in one commit. In the project tier they make drafts, which record their base.

    An edit runs again if another writer gets in first. Returns whether anything changed.
    """
    from gitmem.cards.fields import to_fields

    def plan(snapshot: Snapshot) -> Changes:
        holdings = _holdings(memory, tier, snapshot)
        snapshot.preload(edits)
        changes: dict[str, bytes | None] = {}
        for card_id, edit in edits.items():
            try:
                current = holdings.in_tier(tier, card_id)
            except GitmemError:
                if skip_unreadable:
                    continue
                raise
            if (card := edit(current)) is None or (current and card == current.card):
                continue
            if current and tier == "project" and (record_base or not current.pending):
                card = card._replace(base=current.card.base or to_fields(current.card))
            inherited = None if card_id in snapshot.files else holdings.accepted.layout(card_id)
            changes |= snapshot.change(card, layout or inherited)
        return changes

    return bool(edits) and memory.shelf_for(tier).update(plan, message)


def _holdings(memory: Memory, tier: str, snapshot: Snapshot) -> Holdings:
    holdings = memory.read()
    if tier == "project":
        holdings.drafts = snapshot
    else:
        holdings.private[tier] = snapshot
    return holdings


def accept(memory: Memory, ids: Collection[str], subject: str) -> None:
    """Put drafts on the memory ref, then drop them. Stopping between the two loses nothing."""
    message = operation_message(subject)
    fast_forward(memory)

    def plan(snapshot: Snapshot) -> Changes:
        holdings = memory.read()
        holdings.accepted = Accepted(memory.accepted, snapshot.commit, None, memory.memo)
        holdings.drafts.preload(ids)
        changes: dict[str, bytes | None] = {}
        for card_id in ids:
            stored = holdings.in_project(card_id)
            if stored and stored.card.conflicts:
                raise GitmemError(
                    f"card {card_id} has rival edits", f"Settle them: git mem show {card_id}"
                )
            if stored and stored.pending:
                changes |= snapshot.change(
                    stored.card._replace(base={}), holdings.drafts.data(card_id)
                )
        return changes

    memory.accepted.update(plan, message)
    drop_spent_drafts(memory, message)


def fast_forward(memory: Memory) -> None:
    """Move the memory ref up to its fetched copy, unless it has commits of its own or is in use."""
    tips = read_refs(memory.repo, memory.location.watched_refs)
    local, fetched = tips.get(memory.location.ref), tips.get(memory.location.fetched_ref or "")
    if fetched in (None, local) or memory.accepted.checked_out():
        return
    if local is None or (fetched and memory.repo.is_ancestor(local, fetched)):
        memory.accepted.move(local, fetched)


def drop_spent_drafts(memory: Memory, message: str = "Drop drafts that are now accepted") -> None:
    def plan(snapshot: Snapshot) -> Changes:
        if not snapshot.files:
            return {}
        holdings = _holdings(memory, "project", snapshot)
        present = holdings.accepted.ours.files.keys()
        both = [card_id for card_id in snapshot.files if card_id in present]
        loaded = Holdings(holdings.accepted, snapshot, {}).load(both)
        spent = (
            key for key, found in loaded.items() if isinstance(found, Stored) and not found.pending
        )
        return {snapshot.path(card_id): None for card_id in spent}

    memory.drafts.update(plan, message)
