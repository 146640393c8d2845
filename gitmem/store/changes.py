"""Change stored cards: add, revise, accept, and take in what was fetched."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Mapping

from gitmem.cards.card import Card
from gitmem.errors import GitmemError
from gitmem.git.trees import Changes
from gitmem.store.accepted import Accepted
from gitmem.store.intake import drop_spent_drafts, take_in
from gitmem.store.journal import operation_message
from gitmem.store.location import NOTES_REF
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
    take_in(memory)

    def plan(snapshot: Snapshot) -> Changes:
        holdings = memory.read()
        holdings.accepted = Accepted(memory.accepted, snapshot.commit, None, memory.memo)
        holdings.drafts.preload(ids)
        changes: dict[str, bytes | None] = {}
        cards = []
        for card_id in ids:
            stored = holdings.in_project(card_id)
            if stored and stored.card.conflicts:
                hint = f"Settle them: git mem show {card_id}"
                raise GitmemError(f"card {card_id} has rival edits", hint)
            if stored and stored.pending:
                cards.append(stored.card._replace(base={}))
                changes |= snapshot.change(cards[-1], holdings.drafts.data(card_id))
        if changes and memory.location.ref == NOTES_REF:
            from gitmem.store.notes import note_changes

            changes |= note_changes(memory.repo, snapshot.commit, cards, {})
        return changes | founding_files(memory) if changes and not snapshot.commit else changes

    memory.accepted.update(plan, message)
    drop_spent_drafts(memory, message)


def founding_files(memory: Memory) -> dict[str, bytes | None]:
    """The pre-commit framework refuses any commit on a branch that lacks its configuration."""
    name = ".pre-commit-config.yaml"
    uses_it = os.path.isfile(os.path.join(memory.repo.root, name))
    return {name: b"repos: []\n"} if uses_it and memory.location.ref != NOTES_REF else {}
