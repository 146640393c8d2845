"""The user's own work that the team has not been offered."""

from __future__ import annotations

from gitmem.cards.card import MINED_ORIGINS, Trust
from gitmem.git.log import reachable
from gitmem.index.entry import Entry
from gitmem.ops.edit import forgotten_lessons
from gitmem.project import Project
from gitmem.store.intake import tips_of
from gitmem.team.proposals import declined_ids, offered_ids, open_proposals, pushed_code, team_tip


def unshared(project: Project) -> list[Entry]:
    """What `propose` offers when it is given no ids, the most pressing first."""
    drafts = [e for e in project.index.select(pending=True) if _is_own(project, e)]
    own = {entry.id: entry for entry in [*drafts, *project.index.some(unpushed(project))]}
    if not own:
        return []
    shared = project.store.accepted.at(team_tip(project)).files
    ready = [e for e in own.values() if not e.card.conflicts and (e.live or e.id in shared)]
    ready += forgotten_lessons(project)
    waiting = offered_ids(project, open_proposals(project)) | declined_ids(project)
    ready.sort(key=lambda entry: (entry.id not in shared, -entry.card.importance))
    return [entry for entry in ready if entry.id not in waiting]


def only_here(project: Project) -> list[Entry]:
    """Of the unshared cards, those that no other clone can mine from the default branch."""
    own = unshared(project)
    landed = {entry.id for entry in landed_drafts(project)} if own else set()
    return [entry for entry in own if entry.id not in landed]


def landed_drafts(project: Project) -> list[Entry]:
    """The drafts whose lessons `propose --landed` offers, whoever wrote them."""
    drafts = [
        entry
        for entry in project.index.select(pending=True, cites=True)
        if entry.card.origin in MINED_ORIGINS and entry.card.origin != "coupling"
        if entry.is_unedited_draft and entry.verdict.is_true and entry.is_renderable
    ]
    if not drafts or not (code := pushed_code(project)):
        return []
    landed = reachable(project.repo, [c for e in drafts for c in e.card.commits], [code.commit])
    return [entry for entry in drafts if landed.intersection(entry.card.commits)]


def unpushed(project: Project) -> list[str]:
    """The accepted cards that differ from the remote's because of what was done here."""
    store = project.store
    local, fetched, _ = tips_of(store)
    if local in (None, fetched):
        return []
    base = project.repo.merge_base(local, fetched) if local and fetched else None
    ours, theirs, old = map(store.accepted.at, (local, fetched, base))
    dropped = store.read().accepted.dropped
    ids = sorted({*ours.files, *old.files})
    changed = (key for key in ids if ours.blob(key) not in (theirs.blob(key), old.blob(key)))
    return [key for key in changed if key not in dropped]


def _is_own(project: Project, entry: Entry) -> bool:
    card = entry.card
    mined = card.origin in MINED_ORIGINS and not card.base
    # Where review is required, only the user's own commits give trusted drafts.
    mine = project.policy.review_required or card.author == project.repo.config.get("user.name")
    return entry.trust == Trust.TRUSTED and not entry.is_outdated and (not mined or mine)
