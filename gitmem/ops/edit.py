"""Revise and retire cards, and take back the last operation."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from gitmem.admit import admit, validate
from gitmem.cards.card import MINED_ORIGINS, Anchor, Card, Review, Tier, short_id
from gitmem.cards.fields import from_fields, to_fields
from gitmem.cards.merge import merge
from gitmem.errors import GitmemError
from gitmem.git.log import reachable
from gitmem.git.refs import read_refs
from gitmem.index.entry import Entry
from gitmem.ops.rules import update_rules
from gitmem.project import Project
from gitmem.store import journal
from gitmem.store.changes import write
from gitmem.store.journal import operation_message
from gitmem.store.location import PROPOSALS
from gitmem.store.privacy import kept_on, published_ids, withdraw
from gitmem.store.store import Stored
from gitmem.text import count

REWORD = "Reword"  # In the log, an edit of the text of a card whose code has changed.
_MOST_NAMED = 3


def edit_fields(
    project: Project,
    card_id: str,
    fields: Mapping[str, Any],
    *,
    keep: int | None = None,
    anchors: Sequence[Anchor] = (),
) -> bool:
    """Set some of a card's fields. `keep` chooses among rival edits, counting from 1."""
    [entry] = project.find([card_id])
    card, name = entry.card, short_id(entry.id)
    if keep:
        if not card.conflicts or any(len(rivals) < keep for rivals in card.conflicts.values()):
            raise GitmemError(f"card {name} has no rival {keep}", f"See `git mem show {name}`.")
        fields = {key: rivals[keep - 1] for key, rivals in card.conflicts.items()} | dict(fields)
    unsettled = {key: rivals for key, rivals in card.conflicts.items() if key not in fields}
    edited = from_fields(to_fields(card) | {"conflicts": unsettled or None} | dict(fields))
    return revise(project, entry, edited._replace(anchors=(tuple(anchors),)) if anchors else edited)


def change(
    project: Project,
    entries: Sequence[Entry],
    verb: str,
    edit: Callable[[Card], Card],
    layout: bytes | None = None,
) -> bool:
    """Edit these cards as one step that `undo` can take back. Returns whether any changed."""
    named = ", ".join(short_id(entry.id) for entry in entries)
    what = named if len(entries) <= _MOST_NAMED else count(len(entries), "card")
    message = operation_message(f"{verb} {what}")

    def apply(card_id: str, current: Stored | None) -> Card:
        if current is None:
            raise GitmemError(f"card {short_id(card_id)} was removed meanwhile")
        return edit(current.card)

    changed = False
    for tier in Tier:
        edits = {entry.id: partial(apply, entry.id) for entry in entries if entry.tier == tier}
        changed |= write(project.store, tier, edits, message, layout=layout)
    update_rules(project)
    return changed


def revise(project: Project, entry: Entry, edited: Card, layout: bytes | None = None) -> bool:
    """Store a new version of an entry from `Project.find`, keeping what changed meanwhile."""
    edited = edited._replace(id=entry.id, base=entry.card.base)
    if edited == entry.card and layout is None:
        return False
    checked = _checked_edit(project, entry, edited)

    def apply(current: Card) -> Card:
        merged = checked if current == entry.card else merge(entry.card, checked, current)
        return merged._replace(base=current.base)

    is_correction = edited.text != entry.card.text and not entry.finding.verdict.is_true
    return change(project, [entry], REWORD if is_correction else "Edit", apply, layout)


def _checked_edit(project: Project, entry: Entry, edited: Card) -> Card:
    """Only what the edit brings in must exist now: old commits and paths may have gone since."""
    card = entry.card
    fresh = edited._replace(
        commits=tuple(commit for commit in edited.commits if commit not in card.commits),
        paths=tuple(path for path in edited.paths if path not in card.paths),
        anchors=tuple(group for group in edited.anchors if group not in card.anchors),
        origin="person",
        names=(),
    )
    passed, refused = admit([fresh], project.checkout, entry.tier)
    if refused:
        raise refused[0]
    kept = tuple(commit for commit in edited.commits if commit in card.commits)
    names = tuple(dict.fromkeys(edited.names + passed[0].names))
    olders = (o if o in card.supersedes else project.index.find(o).id for o in edited.supersedes)
    return validate(
        edited._replace(commits=kept + passed[0].commits, names=names, supersedes=tuple(olders))
    )


def forget(project: Project, ids: Iterable[str], reason: str = "") -> bool:
    """Retire cards in place, so that mining never brings them back."""
    reason = validate(Card(reason or "forgotten")).text

    def retire(card: Card) -> Card:
        return card._replace(retired=card.retired or reason, conflicts={})

    entries = project.index.find_all(ids)
    if project.policy.remote and not project.store.accepted.checked_out():
        withdraw(project.store, _never_shared(project, {entry.id for entry in entries}))
    return change(project, entries, "Forget", retire)


def withdraw_forgotten(project: Project) -> None:
    """Take off the memory ref the cards that were retired before anyone else had them."""
    store, retired = project.store, project.index.select(tier=Tier.PROJECT, retired=True)
    ids = _never_shared(project, {entry.id for entry in retired})
    # The team must hear of a mined lesson's retirement, or each clone would mine it again.
    told = mined_from_pushed(project, [e for e in retired if e.id in ids and not e.pending])
    withdraw(store, ids - {entry.id for entry in told})


def _never_shared(project: Project, ids: set[str]) -> set[str]:
    """The ones among these cards that were accepted here, and neither pushed nor proposed."""
    store = project.store
    ids = ids & store.read().accepted.versions.keys()
    ids = ids and ids - published_ids(store)
    places = kept_on(store, ids).items()
    return ids - {key for key, names in places if any(n.startswith(PROPOSALS) for n in names)}


def decline(project: Project, card_id: str) -> None:
    """Turn a draft down: a new card is retired, and an edit leaves the accepted card as it was."""
    store = project.store
    if card_id not in store.read().accepted.versions:
        forget(project, [card_id], "declined in review")
        return
    message = operation_message(f"Decline the edit of {short_id(card_id)}")
    store.drafts.remove([card_id], message)
    update_rules(project)


def retire_drafts(project: Project, reasons: Mapping[str, str], message: str) -> None:
    """Retire mined drafts, each for its reason. Reviewed cards are left to people."""

    def retire(card_id: str, current: Stored | None) -> Card | None:
        untouched = current and current.review == Review.DRAFT and not current.card.base
        return current.card._replace(retired=reasons[card_id]) if current and untouched else None

    edits = {card_id: partial(retire, card_id) for card_id in reasons}
    write(project.store, Tier.PROJECT, edits, message, record_base=False)
    update_rules(project)


def forgotten_lessons(project: Project) -> list[Entry]:
    """The mined drafts that a person retired, which any other clone would mine again.

    One whose commit is not pushed yet waits, so that its words are not the first to leave.
    """
    retired = [
        entry
        for entry in project.index.select(tier=Tier.PROJECT, pending=True, retired=True)
        if entry.card.base and entry.card.importance > 1
        if not entry.card.retired.startswith(("moved to the ", "mined by an earlier "))
    ]
    accepted = project.store.read().accepted.versions if retired else {}
    return mined_from_pushed(project, [entry for entry in retired if entry.id not in accepted])


def mined_from_pushed(project: Project, entries: Sequence[Entry]) -> list[Entry]:
    if not (mined := [entry for entry in entries if entry.card.origin in MINED_ORIGINS]):
        return []
    repo, remote = project.repo, project.policy.remote
    tips = read_refs(repo, [f"refs/remotes/{remote}" if remote else "refs/heads"]).values()
    pushed = reachable(repo, [commit for entry in mined for commit in entry.card.commits], [*tips])
    return [entry for entry in mined if pushed.intersection(entry.card.commits)]


def undo(project: Project) -> journal.Event:
    undone = journal.undo(project.store)
    update_rules(project)
    return undone
