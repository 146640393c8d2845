"""Move the memory between the branch and the notes ref, and follow a team that has moved it."""

from __future__ import annotations

from gitmem.errors import GitmemError
from gitmem.git import config
from gitmem.git.log import latest_trailer
from gitmem.git.trees import blobs_in
from gitmem.ops.rules import update_rules
from gitmem.project import Project
from gitmem.store.intake import is_rewritten, mark_taken, tips_of
from gitmem.store.location import NOTES_REF, Location, notes_refspec
from gitmem.store.merging import merged
from gitmem.store.notes import is_note, note_changes
from gitmem.store.repair import repair
from gitmem.store.store import Store
from gitmem.team.remote import branch_refspecs

STORES = ("branch", "notes")
MOVED_TO = "Gitmem-Store"  # A trailer, by which other clones learn of the move.


def store_of(project: Project) -> str:
    return "notes" if project.policy.ref == NOTES_REF else "branch"


def migrate(project: Project, kind: str, *, announce: bool = True) -> None:
    """The new ref takes over the whole history of the old one, which is then deleted here."""
    target, source = _stores(project, kind)
    if any(is_rewritten(store, tips_of(store)) for store in (source, target)):
        raise GitmemError("the remote's memory was rewritten", "Run `git mem pull` first.")
    source.accepted.refuse_if_checked_out()
    repair(source)
    old, new = tips_of(source), tips_of(target)
    tip = new.local
    for other in (new.fetched, old.fetched, old.local):
        tip = merged(target, other, tip, "Merge the memory's two stores")
    if tip and announce and (old.local or old.fetched):
        message = f"Move the memory to the {kind} store\n\n{MOVED_TO}: {kind}\n"
        tip = target.accepted.commit([tip], _note_changes_for(target, tip), message)
    if tip != new.local:
        target.accepted.must_move(new.local, tip)
    project.repo.set_config("gitmem.store", "notes" if kind == "notes" else None)
    if old.local:
        source.accepted.move(old.local, None)
    update_rules(project)
    add_refspecs(project)


def follow_the_team(project: Project) -> None:
    """After a fetch: use the store that the latest move named, or else the one the remote has."""
    current = store_of(project)
    stores = _stores(project, current)
    for store, successor in (stores, stores[::-1]):
        _forget_if_moved(store, tips_of(successor).fetched)
    own, other = map(tips_of, stores)
    if not (other.fetched or other.local) or is_rewritten(stores[0], own):
        return
    tips = filter(None, (*own[:2], *other[:2]))
    latest = latest_trailer(project.repo, MOVED_TO, tips)
    if latest in STORES:
        wanted = latest
    elif other.fetched and not own.fetched:
        wanted = STORES[current == "branch"]
    else:
        return
    left = (tip for tip in other[:2] if tip)
    if wanted != current or not all(
        own.local and project.repo.is_ancestor(t, own.local) for t in left
    ):
        migrate(project, wanted, announce=False)


def _forget_if_moved(store: Store, successor: str | None) -> None:
    """A ref that was deleted from the remote is no rewrite if the other store has its history."""
    tips = tips_of(store)
    if (
        tips.taken
        and successor
        and not tips.fetched
        and store.repo.is_ancestor(tips.taken, successor)
    ):
        mark_taken(store, tips, None)


def missing_refspecs(project: Project) -> list[str]:
    """Those that an ordinary `git fetch` needs in order to bring the memory."""
    if (remote := project.policy.remote) is None:
        return []
    listed = config.values(project.repo, f"remote.{remote}.fetch")
    present = {refspec.lstrip("+") for refspec in listed}
    if store_of(project) == "notes":
        wanted = [notes_refspec(remote)]
    elif f"refs/heads/*:refs/remotes/{remote}/*" in present:
        wanted = []
    else:
        wanted = branch_refspecs(remote, project.policy.branch)
    return [refspec for refspec in wanted if refspec.lstrip("+") not in present]


def add_refspecs(project: Project) -> None:
    for refspec in missing_refspecs(project):
        config.add_value(project.repo, f"remote.{project.policy.remote}.fetch", refspec)


def _stores(project: Project, first: str) -> list[Store]:
    refs = [f"refs/heads/{project.policy.branch}", NOTES_REF]
    places = (
        Location(ref, project.policy.remote) for ref in refs[:: 1 if first == "branch" else -1]
    )
    return [Store(project.repo, place) for place in places]


def _note_changes_for(store: Store, tip: str) -> dict[str, bytes | None]:
    """Notes for the notes store; for a branch, the removal of those that gitmem wrote."""
    snapshot = store.accepted.at(tip)
    snapshot.preload(snapshot.files)
    cards = [card for key in snapshot.files if (card := snapshot.readable(key))]
    if store.location.ref != NOTES_REF:
        has_notes = any(map(is_note, blobs_in(store.repo, tip)))
        cards = [card._replace(retired="moved") for card in cards if has_notes]
    return dict(note_changes(store.repo, tip, cards, {}))
