"""Choose the drafts that wait for review, accept them, and drop those reviewed elsewhere."""

from collections.abc import Iterable

from gitmem.cards.card import Review, Tier, Trust, Verdict, short_id
from gitmem.errors import GitmemError
from gitmem.index.entry import Entry
from gitmem.index.provenance import rests_on_commits
from gitmem.ops.edit import forgotten_lessons
from gitmem.ops.rules import update_rules
from gitmem.ops.shareable import mask_drafts
from gitmem.project import Project
from gitmem.store.changes import accept_drafts
from gitmem.store.intake import tips_of
from gitmem.store.offers import fingerprint, offer_blobs, read_offers


def accept(project: Project, ids: Iterable[str]) -> list[Entry]:
    """Returns the cards that had something to accept."""
    entries = project.index.find_all(ids)
    refuse_private(entries)
    return _accept(project, [entry for entry in entries if entry.pending])


def refuse_private(entries: Iterable[Entry]) -> None:
    for entry in entries:
        if entry.tier != Tier.PROJECT:
            name = short_id(entry.id)
            hint = f"To share it, run `git mem promote {name} --to project` first."
            raise GitmemError(f"card {name} is in the {entry.tier} tier", hint)


def accept_all(project: Project) -> list[Entry]:
    return _accept(project, acceptable(project))


def acceptable(project: Project) -> list[Entry]:
    """The trusted drafts that are true here, and the user's edits and retirements."""
    accepted = project.store.read().accepted.versions
    ready = [
        entry
        for entry in project.index.select(pending=True)
        if entry.trust == Trust.TRUSTED and entry.verdict != Verdict.CONFLICT
        if entry.id in accepted
        or entry.live
        or (entry.verdict == Verdict.SUPERSEDED and not rests_on_commits(entry))
    ]
    return ready + forgotten_lessons(project)


def _accept(project: Project, entries: list[Entry]) -> list[Entry]:
    if entries:
        mask_drafts(project, [entry.id for entry in entries])  # Plain git can push the branch.
        accept_drafts(project.store, [entry.id for entry in entries])
    update_rules(project)
    return entries


def waiting_drafts(project: Project, *, everything: bool = False) -> list[Entry]:
    """The drafts to review, the most important first; with `everything`, withheld ones too."""
    accepted = project.store.read().accepted.versions

    def is_due(entry: Entry) -> bool:
        if entry.id in accepted or entry.review == Review.RETIRED:
            return entry.id in accepted
        served = entry.verdict.is_true and entry.trust != Trust.FOREIGN
        return everything or (served and entry.card.importance > 1)

    due = filter(is_due, project.index.select(pending=True))
    return sorted(due, key=lambda entry: (-entry.card.importance, entry.paths))


def drop_reviewed_copies(project: Project) -> None:
    """A squash can give a lesson more files, and so another id, than its author's draft has."""
    repo, store = project.repo, project.store
    drafts = list(filter(rests_on_commits, project.index.select(pending=True)))
    blobs = offer_blobs(repo, tips_of(store).fetched).values() if drafts else ()
    if not (offers := read_offers(repo.objects.read_many(blobs).values())):
        return
    seen = {(path, frozenset(words.split())) for paths, words in offers.values() for path in paths}
    copies = [
        entry.id
        for entry in drafts
        if entry.id not in offers
        and not (entry.card.when or entry.card.requires or entry.card.has_pattern)
        if any((path, fingerprint(entry.card.text)) in seen for path in entry.paths)
    ]
    store.drafts.remove(copies, "Drop reviewed drafts")
