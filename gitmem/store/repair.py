"""Put right what ordinary git commands do to the ref of the accepted cards."""

from __future__ import annotations

from gitmem.cards.card import Card
from gitmem.git.trees import Changes, commits_starting
from gitmem.store.accepted import Accepted
from gitmem.store.card_ref import Snapshot
from gitmem.store.location import NOTES_REF
from gitmem.store.store import Contents, Store, Stored

_NOTES_MERGE = "Merged notes from "  # git's own subject, which has no option or translation.
_REPAIR = "Restore the cards dropped by "


def repair(store: Store, *, overwritten: bool = False) -> None:
    """Bring the ref and its hidden copy together again, losing nothing that is unpublished.

    `overwritten` says that a fetch moved the ref, so that what differs there is no hand's edit.
    """
    repo, place, refs = store.repo, store.location, store.accepted.refs()
    shown, copy, fetched, taken = (
        refs.get(ref or "")
        for ref in (place.ref, place.copy_ref, place.fetched_ref, place.taken_ref)
    )
    tip = new = store.accepted.tip_among(refs)
    if place.ref == NOTES_REF and tip:
        if shown and shown != tip and not (fetched and repo.is_ancestor(shown, fetched)):
            new = _merged(store, tip, shown)
        new = _with_notes_merges_redone(store, new or tip)
    elif shown and copy and shown != copy and not repo.is_ancestor(copy, shown):
        _keep_dropped_cards(store, copy, shown, taken, shown if overwritten else fetched)
    store.accepted.move(tip, new)


def _keep_dropped_cards(store: Store, old: str, new: str, *published: str | None) -> None:
    """A reset may have been meant, so what it dropped comes back as drafts, not as accepted."""
    from gitmem.cards.fields import to_fields
    from gitmem.cards.merge import id_of

    tips = (old, new, store.repo.merge_base(old, new), *published)
    before, after, base, *remote = map(store.accepted.at, tips)
    dropped = []
    for key in before.files:
        others = {side.blob(key) for side in (base, *remote)}
        if before.blob(key) not in others and after.blob(key) in others and before.readable(key):
            dropped.append(key)
    accepted = Accepted(store.accepted, old, None)

    def base_for(key: str) -> Card:
        """For a card that began here, only its first wording: the team may get a copy of that."""
        versions = before.versions(key, base.commit)
        first = (Card(old.text, paths=old.paths) for old in versions if id_of(old) == key)
        return base.readable(key) or next(first, Card("(an earlier wording)"))

    def plan(drafts: Snapshot) -> Changes:
        changes: dict[str, bytes | None] = {}
        for key, found in Contents(accepted, drafts, {}).load(dropped).items():
            if isinstance(found, Stored):
                card = found.card._replace(base=to_fields(base_for(key)))
                changes |= drafts.change(card, drafts.data(key) or before.data(key))
        return changes

    store.drafts.update(plan, "Keep the cards that a reset dropped as drafts")


def _with_notes_merges_redone(store: Store, tip: str) -> str:
    """`git notes merge` keeps the files that are not notes, the cards, from one side only."""
    found = commits_starting(store.repo, tip, [_NOTES_MERGE, _REPAIR])
    subjects = {subject for _, subject in found}
    for (merge, *parents), subject in reversed(found):
        if subject.startswith(_NOTES_MERGE) and parents[1:] and _REPAIR + merge not in subjects:
            wrong, right = map(store.accepted.at, (merge, _merged(store, *parents[:2])))
            ids = [key for key, _ in wrong.files.items() ^ right.files.items()]
            changes = {
                (right if key in right.files else wrong).path(key): right.data(key) for key in ids
            }
            if changes:
                repaired = _unsigned(store).accepted.commit([merge], changes, _REPAIR + merge)
                tip = _merged(store, repaired, tip)
    return tip


def _merged(store: Store, ours: str, theirs: str) -> str:
    from gitmem.store.merging import merged

    return merged(_unsigned(store), ours, theirs, "Merge the notes", network=False) or ours


def _unsigned(store: Store) -> Store:
    """A hook may not ask for a passphrase. `push` signs these commits' work."""
    twin = Store(store.repo, store.location)
    twin.accepted.publishable = False
    return twin
