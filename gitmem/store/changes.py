"""Change stored cards: add, revise, accept, and take in what was fetched."""

from collections.abc import Callable, Collection, Mapping

from gitmem.cards.card import Card, Tier
from gitmem.cards.fields import to_fields
from gitmem.errors import GitmemError
from gitmem.git.refs import read_refs
from gitmem.git.trees import Changes
from gitmem.store.accepted import Accepted
from gitmem.store.card_ref import Snapshot
from gitmem.store.intake import (
    drop_spent_drafts,
    is_rewritten,
    merge_fetched,
    rebase_offered_drafts,
    take_in,
    tips_of,
)
from gitmem.store.journal import operation_message
from gitmem.store.layout import founding_files, note_changes
from gitmem.store.location import NOTES_REF, OFFERED, PROPOSALS
from gitmem.store.store import Store, Stored

# Given a card as it stands, or None, an edit returns what to store, or None to leave it.
CardEdit = Callable[[Stored | None], Card | None]


def write(
    store: Store,
    tier: Tier,
    edits: Mapping[str, CardEdit],
    message: str,
    *,
    record_base: bool = True,
    skip_unreadable: bool = False,
    layout: bytes | None = None,
) -> bool:
    """Apply edits in one commit. In the project tier they make drafts, which record their base.

    An edit runs again if another writer gets in first. Returns whether anything changed.
    """

    def plan(snapshot: Snapshot) -> Changes:
        contents = store.read()
        if tier == Tier.PROJECT:
            contents.drafts = snapshot
        else:
            contents.private[tier] = snapshot
        snapshot.preload(edits)
        contents.accepted.preload(edits)
        changes: dict[str, bytes | None] = {}
        for card_id, edit in edits.items():
            try:
                current = contents.in_tier(tier, card_id)
            except GitmemError:
                if skip_unreadable:
                    continue
                raise
            if (card := edit(current)) is None or (current and card == current.card):
                continue
            if current and tier == Tier.PROJECT and (record_base or not current.pending):
                card = card._replace(base=current.card.base or to_fields(current.card))
            inherited = None if card_id in snapshot.files else contents.accepted.layout(card_id)
            changes |= snapshot.change(card, layout or inherited)
        return changes

    if edits and tier == Tier.PROJECT:
        rebase_offered_drafts(store)
    return bool(edits) and store.ref_for(tier).update(plan, message)


def accept_drafts(store: Store, ids: Collection[str]) -> None:
    """Put drafts on the memory ref, then drop them. Stopping between the two loses nothing."""
    take_in(store)
    # A draft may edit a version that is only fetched. Unmerged, that would look like its rival.
    accepted = store.read().accepted
    if accepted.diverged and not is_rewritten(store, tips_of(store)):
        merge_fetched(store)
    only = store.read().get(next(iter(ids))) if len(ids) == 1 else None
    message = operation_message(f"Accept: {only.card.text}" if only else f"Accept {len(ids)} cards")

    def plan(snapshot: Snapshot) -> Changes:
        contents = store.read()
        contents.accepted = Accepted(store.accepted, snapshot.commit)
        contents.drafts.preload(ids)
        snapshot.preload(ids)
        changes: dict[str, bytes | None] = {}
        cards = []
        for card_id in ids:
            stored = contents.in_project(card_id)
            if stored and stored.card.conflicts:
                hint = f"Settle them: git mem show {card_id}"
                raise GitmemError(f"card {card_id} has rival edits", hint)
            if stored and stored.pending:
                cards.append(stored.card._replace(base={}))
                changes |= snapshot.change(cards[-1], contents.drafts.data(card_id))
        if changes and store.location.ref == NOTES_REF:
            changes |= note_changes(store.repo, snapshot.commit, cards, {})
        return changes and changes | founding_files(store, snapshot.commit)

    store.accepted.update(plan, message, _as_offered(store, ids))
    drop_spent_drafts(store, message)


def _as_offered(store: Store, ids: Collection[str]) -> Changes:
    """The cards as open proposals have them. History must show that a later edit saw those."""
    refs = read_refs(store.repo, [OFFERED.rstrip("/"), f"refs/remotes/*/{PROPOSALS}*"])
    names = {ref.partition(PROPOSALS)[2] for ref in refs}
    found: dict[str, bytes | None] = {}
    for offer in (store.accepted.at(refs[OFFERED + n]) for n in names if OFFERED + n in refs):
        before = store.accepted.at(f"{offer.commit}^")
        offered = (key for key in ids if offer.blob(key) not in ("", before.blob(key)))
        found |= {offer.path(key): offer.data(key) for key in offered}
    return found
