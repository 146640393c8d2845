"""Make a store ready: after an upgrade, a renamed remote, or a fetch that deleted its refs."""

import os
import re
from functools import partial
from pathlib import Path

from gitmem.cards.merge import base_of, merge
from gitmem.errors import GitError
from gitmem.files import write_atomically
from gitmem.git import config
from gitmem.git.refs import read_refs, remotes, swap_ref, swap_refs
from gitmem.git.repo import Repo
from gitmem.git.trees import Changes, copy_history
from gitmem.store.card_ref import Snapshot, drafts_ref
from gitmem.store.intake import repair
from gitmem.store.location import (
    FETCHED_NOTES,
    NOTES_REF,
    OLD_DRAFTS,
    TAKEN,
    Location,
    notes_refspec,
)
from gitmem.store.privacy import make_private
from gitmem.store.store import Store


def make_ready(repo: Repo, location: Location) -> dict[str, str]:
    """Returns the tips of the store's refs."""
    _move_drafts(repo, location)  # Not only once: a hook manager may keep running an older gitmem.
    _migrate(repo, location)
    tips = read_refs(repo, [*location.watched_refs, TAKEN])
    if location.copy_ref not in tips and os.path.isfile(location.backup_file(repo)):
        store = Store(repo, location)
        store.accepted.restore_copy()
        repair(store, overwritten=True)
    _follow_renamed_remote(repo, location, tips)
    return tips


def _migrate(repo: Repo, location: Location) -> None:
    """Run the migrations that this clone has not had. Each can be killed, and run again."""
    record = Path(repo.state_path("store-version", shared=True))
    recorded = record.read_bytes().strip() if record.is_file() else b""
    version = int(recorded) if recorded.isdigit() else 0
    if version < len(_MIGRATIONS):
        for migration in _MIGRATIONS[version:]:
            migration(repo, location)
        if os.access(record.parent, os.W_OK):
            write_atomically(str(record), b"%d\n" % len(_MIGRATIONS))


def _move_drafts(repo: Repo, _: Location) -> None:
    """0.1 and 0.2 kept the drafts on a ref of the clone, which `git push --mirror` takes."""
    if old := read_refs(repo, [OLD_DRAFTS]).get(OLD_DRAFTS):
        drafts = drafts_ref(repo)
        if not drafts.tip():
            drafts.create()
            try:
                copy_history(repo, OLD_DRAFTS, drafts.repo, drafts.ref)
            except GitError:
                if not drafts.tip():  # Otherwise another process has just done it.
                    raise
        drafts.update(partial(_taken_in, Snapshot(repo, old)), "Take in an older gitmem's drafts")
        swap_ref(repo, OLD_DRAFTS, old, None)


def _taken_in(older: Snapshot, now: Snapshot) -> Changes:
    changes: dict[str, bytes | None] = {}
    for key in older.files:
        if key not in now.files:
            changes[older.path(key)] = older.data(key)
        elif (theirs := older.readable(key)) and (ours := now.readable(key)) and theirs != ours:
            changes |= now.change(merge(base_of(theirs), ours, theirs))
    return changes


def _erase_moved_drafts(repo: Repo, location: Location) -> None:
    """0.1 left a retired copy of each card that it made private, which could be published."""
    drafts = drafts_ref(repo).snapshot()
    drafts.preload(drafts.files)
    likely = (key for key in drafts.files if b"moved to the " in (drafts.data(key) or b""))
    cards = filter(None, map(drafts.readable, likely))
    if moved := [card for card in cards if re.fullmatch(r"moved to the \w+ tier", card.retired)]:
        make_private(Store(repo, location), moved, "Erase the drafts that were made private")


_MIGRATIONS = (_move_drafts, _erase_moved_drafts)  # A store's version counts those it has had.


def follow_renamed_notes(repo: Repo) -> None:
    """`git remote rename` renames only what is under refs/remotes, and the notes are not."""
    for remote in remotes(repo):
        key = f"remote.{remote}.fetch"
        for refspec in config.values(repo, key):
            old = refspec.partition(f":{FETCHED_NOTES}/")[2].removesuffix("/notes/gitmem*")
            if old != remote and refspec == notes_refspec(old):
                was, now = (Location(NOTES_REF, name).fetched_ref or "" for name in (old, remote))
                if tip := repo.resolve(was):
                    swap_refs(repo, {was: (tip, None), now: (repo.resolve(now), tip)})
                config.add_value(repo, key, notes_refspec(remote))
                config.remove_value(repo, key, refspec)


def _follow_renamed_remote(repo: Repo, location: Location, tips: dict[str, str]) -> None:
    """Without the last tip that was taken in, a purge of the remote's memory would be undone."""
    fetched, new = tips.get(location.fetched_ref or ""), location.taken_ref
    if not (fetched and new) or new in tips:
        return
    for ref, tip in tips.items():
        name = ref.removeprefix(f"{TAKEN}/").removesuffix(location.ref.removeprefix("refs"))
        was = Location(location.ref, name)
        is_left = ref == was.taken_ref and not repo.resolve(was.fetched_ref or "")
        if is_left and repo.merge_base(tip, fetched):
            swap_refs(repo, {ref: (tip, None), new: (None, tip)})
            return
