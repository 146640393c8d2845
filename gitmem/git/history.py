"""Stream commits with the files they changed, and diff a file on demand."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from typing import IO, NamedTuple, cast

from gitmem.errors import GitError
from gitmem.git.checkout import as_text
from gitmem.git.repo import Repo, complaint, decode

_FORMAT = "%H%x00%P%x00%an%x00%ae%x00%as%x00%B"


class Change(NamedTuple):
    status: str  # A, M, D, R or T, as in `git log --raw`.
    path: str
    old_path: str
    old_blob: str  # Empty where that side is not a regular file.
    new_blob: str


class Commit(NamedTuple):
    id: str
    parents: tuple[str, ...]
    author: str
    email: str
    date: str  # YYYY-MM-DD
    message: str
    changes: tuple[Change, ...]  # Empty for a merge, unless asked for.


class Hunk(NamedTuple):
    old_start: int  # Lines count from 1.
    removed: tuple[str, ...]
    new_start: int
    added: tuple[str, ...]


class FileDiff(NamedTuple):
    path: str
    old_text: str
    new_text: str
    hunks: tuple[Hunk, ...]


def walk(repo: Repo, stops: Sequence[str] = (), limit: int = -1) -> dict[str, list[str]]:
    """HEAD's commits that no stop can reach, newest first, each with its parents.

    A stop that no longer exists is passed over, and an unborn HEAD has no commits.
    """
    revisions = ["HEAD", *(f"^{stop}" for stop in stops)]
    rows = _rev_list(repo, revisions, "--parents", f"--max-count={limit}")
    return {commit: parents for commit, *parents in map(str.split, rows)}


def existing(repo: Repo, ids: Sequence[str]) -> list[str]:
    """Those of these commits that have not been garbage-collected, newest first."""
    return _rev_list(repo, ids, "--no-walk=sorted") if ids else []


def _rev_list(repo: Repo, revisions: Sequence[str], *options: str) -> list[str]:
    # `--missing` keeps a partial clone from asking its remote for an absent commit.
    lenient = ("--ignore-missing", "--missing=allow-any", "--stdin")
    return repo.text("rev-list", *options, *lenient, stdin="\n".join(revisions) + "\n").splitlines()


def shallow_boundary(repo: Repo) -> set[str]:
    """The commits whose parents a shallow clone lacks. git shows each as adding every file."""
    try:
        with open(os.path.join(repo.common_dir, "shallow"), encoding="ascii") as file:
            return set(file.read().split())
    except FileNotFoundError:
        return set()


def read_commits(repo: Repo, ids: Sequence[str], *, merges: bool = False) -> Iterator[Commit]:
    """These commits, in this order. Only exact renames are paired, so no blob is read.

    With `merges`, a merge has its changes against its first parent.
    """
    if not ids:
        return
    options = ["--raw", "--no-abbrev", "-M100%", "--no-notes", "--no-ext-diff", "-z"]
    options.append(f"--diff-merges={'first-parent' if merges else 'off'}")
    command = ("log", "--stdin", "--no-walk=unsorted", f"--format={_FORMAT}", *options)
    with repo.spawn(*command) as process:
        with cast("IO[bytes]", process.stdin) as requests:
            requests.write("".join(f"{commit}\n" for commit in ids).encode())
        fields = _fields(cast("IO[bytes]", process.stdout))
        field = next(fields, b"")
        while field:
            parents, author, email, date, message = (decode(next(fields)) for _ in range(5))
            commit_id, changes = field.decode(), []
            while (field := next(fields, b"").lstrip(b"\n")).startswith(b":"):
                changes.append(_change(field.decode(), fields))
            message = message.replace("\r\n", "\n").strip()
            yield Commit(
                commit_id, tuple(parents.split()), author, email, date, message, tuple(changes)
            )
        if process.wait():
            raise GitError(f"git log failed: {complaint(cast('IO[bytes]', process.stderr).read())}")


def _fields(stream: IO[bytes]) -> Iterator[bytes]:
    rest = b""
    while chunk := stream.read(1 << 16):
        *whole, rest = (rest + chunk).split(b"\0")
        yield from whole


def _change(raw: str, fields: Iterator[bytes]) -> Change:
    old_mode, new_mode, old_blob, new_blob, status = raw[1:].split()
    old_path = os.fsdecode(next(fields))
    path = os.fsdecode(next(fields)) if status[0] in "RC" else old_path
    return Change(
        status[0],
        path,
        old_path,
        old_blob if old_mode.startswith("100") else "",
        new_blob if new_mode.startswith("100") else "",
    )


def read_diff(repo: Repo, change: Change) -> FileDiff | None:
    """One file's line diff; None if a side is binary, too large or not in this clone."""
    blobs = (change.old_blob, change.new_blob)
    old, new = (as_text(repo.objects.read(blob)) if blob else "" for blob in blobs)
    if old is None or new is None:
        return None
    return FileDiff(change.path, old, new, diff_lines(old, new))


def diff_lines(old: str, new: str) -> tuple[Hunk, ...]:
    import pygit2

    old_lines, new_lines = old.split("\n"), new.split("\n")
    patch = pygit2.Patch.create_from(old.encode(), new.encode(), context_lines=0)
    return tuple(
        Hunk(
            hunk.old_start,
            tuple(old_lines[hunk.old_start - 1 :][: hunk.old_lines]),
            hunk.new_start,
            tuple(new_lines[hunk.new_start - 1 :][: hunk.new_lines]),
        )
        for hunk in patch.hunks
    )
