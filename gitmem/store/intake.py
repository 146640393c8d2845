"""Take in what `git fetch` brought, merge it by card and field, and repair what git broke."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from gitmem.cards.card import Card
from gitmem.cards.fields import to_fields
from gitmem.cards.merge import id_of
from gitmem.errors import GitmemError
from gitmem.git.partial import obtain
from gitmem.git.refs import read_refs, swap_ref
from gitmem.git.trees import Changes, blobs_in, commits_starting
from gitmem.store.accepted import Accepted
from gitmem.store.card_ref import Snapshot, card_id_of
from gitmem.store.layout import is_note, note_changes
from gitmem.store.location import NOTES_REF, OFFERED
from gitmem.store.store import Contents, Store, Stored

_ATTEMPTS = 8
_NOTES_MERGE = "Merged notes from "  # git's own subject, which has no option or translation.
_REPAIR = "Restore the cards dropped by "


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

    def base_for(found: Stored) -> Card | None:
        is_edit = found.card.base or not found.pending
        return shared.readable(found.card.id) or found.card._replace(base={}) if is_edit else None

    _store_drafts(store, store.read().accepted, ids, base_for)


def _store_drafts(
    store: Store, source: Accepted, ids: Collection[str], base_for: Callable[[Stored], Card | None]
) -> None:
    def plan(drafts: Snapshot) -> Changes:
        changes: dict[str, bytes | None] = {}
        for card_id, found in Contents(source, drafts, {}).load(ids).items():
            if isinstance(found, GitmemError):
                raise found
            card = found.card._replace(base=to_fields(base) if (base := base_for(found)) else {})
            changes |= drafts.change(card, drafts.data(card_id) or source.layout(card_id))
        return changes

    store.drafts.update(plan, "Keep unpublished cards as drafts")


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
    tips = (old, new, store.repo.merge_base(old, new), *published)
    before, after, base, *remote = map(store.accepted.at, tips)
    dropped = []
    for key in before.files:
        others = {side.blob(key) for side in (base, *remote)}
        if before.blob(key) not in others and after.blob(key) in others and before.readable(key):
            dropped.append(key)

    def base_for(found: Stored) -> Card:
        """For a card that began here, only its first wording: the team may get a copy of that."""
        versions = before.versions(key := found.card.id, base.commit)
        first = (Card(old.text, paths=old.paths) for old in versions if id_of(old) == key)
        return base.readable(key) or next(first, Card("(an earlier wording)"))

    _store_drafts(store, Accepted(store.accepted, old), dropped, base_for)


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
    return merged(_unsigned(store), ours, theirs, "Merge the notes", network=False) or ours


def _unsigned(store: Store) -> Store:
    """A hook may not ask for a passphrase. `push` signs these commits' work."""
    twin = Store(store.repo, store.location)
    twin.accepted.publishable = False
    return twin
