"""Where the session tier is kept: in this worktree's git directory, for each branch, for a week."""

from __future__ import annotations

import os
import zlib

from gitmem.files import is_older, remove_file, remove_tree
from gitmem.git.repo import Repo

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
