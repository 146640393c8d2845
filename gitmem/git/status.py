"""Run `git status`, and tell which files changed between two of its answers."""

import os
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from gitmem.errors import GitError
from gitmem.files import signature, write_atomically
from gitmem.git.checkout import RULES_PREFIX
from gitmem.git.repo import Repo, complaint

_FIELDS_BEFORE_PATH = {"1": 8, "u": 10, "?": 1}


class Status(NamedTuple):
    head: str  # Empty before the first commit.
    branch: str  # Empty when HEAD is detached.
    # For each file that differs from HEAD: `+` if it is added or deleted, `~` if that is not all
    # staged, and its signature.
    dirty: dict[str, str]
    unwatched: Mapping[str, str] = {}  # The signature of each file that git is told not to watch.

    @property
    def is_all_staged(self) -> bool:
        return not any("~" in state for state in self.dirty.values())


def start_status(repo: Repo) -> subprocess.Popen[bytes]:
    """Start `git status`, so that other work can go on while it runs."""
    options = ("--untracked-files=all", "--no-renames", "--ignore-submodules=all")
    return repo.spawn("status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", *options)


def finish_status(repo: Repo, process: subprocess.Popen[bytes]) -> Status:
    output, errors = process.communicate()
    if process.returncode:
        raise GitError(f"git status failed: {complaint(errors)}")
    headers, dirty = {}, {}
    for row in os.fsdecode(output).split("\0")[:-1]:
        if row[0] == "#":
            key, _, value = row[2:].partition(" ")
            headers[key] = "" if value in ("(initial)", "(detached)") else value
        elif not (path := row.split(" ", _FIELDS_BEFORE_PATH[row[0]])[-1]).startswith(RULES_PREFIX):
            new = row[0] == "?" or "A" in row[2:4] or "D" in row[2:4]
            unstaged = row[0] != "1" or row[3] != "."
            dirty[path] = "+" * new + "~" * unstaged + signature(os.path.join(repo.root, path))
    unwatched = {path: signature(os.path.join(repo.root, path)) for path in _unwatched_files(repo)}
    return Status(headers["branch.oid"], headers["branch.head"], dirty, unwatched)


def _unwatched_files(repo: Repo) -> list[str]:
    """The files marked assume-unchanged or skip-worktree, cached until the index changes."""
    cache, stamp = repo.state_path("unwatched"), signature(os.path.join(repo.git_dir, "index"))
    with suppress(OSError), open(cache, "rb") as file:
        known, *paths = os.fsdecode(file.read()).split("\0")
        if known == stamp:
            return paths
    # In a sparse checkout, git itself takes skip-worktree off any file that is on disk.
    tags = ("h", "s") if repo.flag("core.sparseCheckout") else ("h", "s", "S")
    paths = [row[2:] for row in repo.fields("ls-files", "-vz") if row[0] in tags]
    with suppress(OSError):
        write_atomically(cache, os.fsencode("\0".join([stamp, *paths])))
    return paths


class Changed(NamedTuple):
    paths: set[str]
    listing: bool  # Whether a file may have been added or deleted.


class ChangedFiles(NamedTuple):
    edited: dict[str, str]  # With git's letter for each: A, D, M or T.
    renamed: dict[str, str]  # The new name of each file that was only renamed.


@lru_cache(maxsize=1)  # The cards and the guard ask in turn.
def changed_files(repo: Repo, old: str, new: str) -> ChangedFiles:
    """What differs between two commits, given by id."""
    fields = iter(repo.fields("diff-tree", "-r", "-z", "--name-status", "-M100%", old, new, "--"))
    found = ChangedFiles({}, {})
    for letter, path in zip(fields, fields, strict=False):
        if letter.startswith("R"):
            found.renamed[path] = next(fields)
        else:
            found.edited[path] = letter
    return found


def changes_between(repo: Repo, old: Status, new: Status) -> Changed | None:
    """The files that may differ between two statuses; None if git can no longer tell."""
    differing = old.dirty.items() ^ new.dirty.items()
    paths = {path for path, _ in differing}
    listing = any(state.startswith("+") for _, state in differing)
    if old.head != new.head:
        try:
            edited, renamed = changed_files(repo, old.head, new.head)
        except GitError:
            return None
        paths.update(edited, renamed, renamed.values())
        listing = listing or bool(renamed) or any(letter != "M" for letter in edited.values())
        # Committing a file leaves it as it was, though staging it may let git see a rename.
        paths -= {
            path
            for path, state in old.dirty.items()
            if path not in new.dirty
            and not state.startswith("+~")
            and state.lstrip("+~") == signature(os.path.join(repo.root, path))
        }
    unwatched = old.unwatched.items() ^ new.unwatched.items()
    paths.update(path for path, _ in unwatched)
    return Changed(paths, listing or not all(state for _, state in unwatched))
