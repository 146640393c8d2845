"""Where a project's cards are kept: the names of refs, and of private folders."""

import os
import zlib
from typing import NamedTuple

from gitmem.files import is_older, remove_file, remove_tree
from gitmem.git.repo import Repo

DRAFTS_FOLDER = "gitmem-drafts.git"  # In the git directory.
OLD_DRAFTS = "refs/gitmem/drafts"  # Where 0.1 and 0.2 write them.
NOTES_REF = "refs/notes/gitmem"
TAKEN = "refs/gitmem/taken"
FETCHED_NOTES = "refs/gitmem/remotes"
MOVED_TO = "Gitmem-Store"  # A trailer, by which other clones learn that `migrate` was run.
PROPOSALS = "gitmem/proposals/"
OFFERED = "refs/gitmem/offered/"  # Each proposal made here, as it was offered, until it is merged.


class Location(NamedTuple):
    """Where accepted cards are kept."""

    ref: str
    remote: str | None

    @property
    def fetched_ref(self) -> str | None:
        """Where `git fetch` leaves the remote's copy."""
        if self.remote is None:
            return None
        if self.ref == NOTES_REF:
            return f"{FETCHED_NOTES}/{self.remote}/notes/gitmem"
        return f"refs/remotes/{self.remote}/{self.ref.removeprefix('refs/heads/')}"

    @property
    def taken_ref(self) -> str | None:
        """Where the last tip taken in from the remote is kept, to tell a rewrite by."""
        return self.remote and f"{TAKEN}/{self.remote}/{self.ref.removeprefix('refs/')}"

    @property
    def copy_ref(self) -> str:
        """Where the ref's tip is kept too, out of the way of ordinary git commands."""
        return f"refs/gitmem/copy/{self.ref.removeprefix('refs/')}"

    @property
    def watched_refs(self) -> list[str]:
        return [ref for ref in (self.ref, self.fetched_ref, self.copy_ref) if ref]

    def backup_file(self, repo: Repo) -> str:
        """Where the unpushed commits are bundled, since `fetch --prune` can delete any ref."""
        name = self.ref.removeprefix("refs/").replace("/", "-")
        return os.path.join(repo.common_dir, DRAFTS_FOLDER, f"unpushed-{name}.bundle")


def notes_refspec(remote: str) -> str:
    """To a tracking ref, so that a fetch never overwrites cards that are not yet pushed."""
    return f"+{NOTES_REF}*:{Location(NOTES_REF, remote).fetched_ref}*"


PRIVATE_REF = "refs/heads/memory"  # The one ref of each private tier's repository.
SESSION_SECONDS = 7 * 24 * 3600


def session_path(repo: Repo, name: str, suffix: str) -> str:
    """The place for one branch's or one conversation's state, whatever characters its name has."""
    stem = "".join(c for c in name if c.isascii() and c.isalnum())[-40:]
    checksum = zlib.crc32(name.encode(errors="replace"))
    return os.path.join(repo.git_dir, "gitmem", "session", f"{stem}-{checksum:08x}.{suffix}")


def has_expired(path: str) -> bool:
    return is_older(path, SESSION_SECONDS)


def sweep_sessions(repo: Repo) -> None:
    """Delete what has expired, on branches that are never checked out again too."""
    folder = os.path.dirname(session_path(repo, "", ""))
    for entry in os.scandir(folder) if os.path.isdir(folder) else ():
        if entry.is_file() and has_expired(entry.path):
            remove_file(entry.path)
        elif has_expired(os.path.join(entry.path, PRIVATE_REF)):
            remove_tree(entry.path)
