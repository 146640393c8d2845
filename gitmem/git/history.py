"""Stream commits with the files they changed, and diff a file on demand."""

from __future__ import annotations

import os
from bisect import bisect
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import IO, NamedTuple, cast

from gitmem.errors import GitError
from gitmem.git.checkout import as_text
from gitmem.git.repo import Repo, complaint, decode

MAX_MESSAGE = 64_000  # Characters. Paragraphs past this are not read.
_MARGIN = 1000  # Characters of context that a diff is given, to choose among equal hunks.
_AS_STORED = {"GIT_NO_REPLACE_OBJECTS": "1"}  # Replacements are local, and would split clones.
# Each option that git config could otherwise change is spelled out.
_LOG = (
    *("--stdin", "-z", "--format=%H%x00%P%x00%an%x00%ae%x00%as%x00%cs%x00%ct%x00%B"),
    *("--no-notes", "--no-decorate", "--no-mailmap", "--no-ext-diff", "--no-textconv"),
)
_CHANGES = ("--raw", "--no-abbrev", "-M100%", "-O/dev/null", "--ignore-submodules=none")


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
    date: str  # When it was authored, as YYYY-MM-DD.
    message: str
    changes: tuple[Change, ...]  # Empty for a merge, unless asked for.
    committed: str = ""  # As a day,
    time: int = 0  # and in seconds.

    @property
    def paths(self) -> list[str]:
        return [change.path for change in self.changes]

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]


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

    @property
    def added_rows(self) -> list[int]:
        """The numbers, from 1, of the lines that `new_text` gained."""
        return [hunk.new_start + row for hunk in self.hunks for row in range(len(hunk.added))]


class Difference(NamedTuple):
    gained: list[str]  # Newest first.
    lost: list[str]


def walk(repo: Repo, head: str, stops: Sequence[str] = (), limit: int = -1) -> dict[str, list[str]]:
    """The commits under `head` that no stop can reach, newest first, each with its parents.

    A stop that no longer exists is passed over, and an unborn HEAD has no commits.
    """
    revisions = [head, *(f"^{stop}" for stop in stops)]
    rows = _rev_list(repo, revisions, "--parents", f"--max-count={limit}")
    return {commit: parents for commit, *parents in map(str.split, rows)}


def difference(repo: Repo, old: str, new: str) -> Difference | None:
    """The commits that only one of two tips has; None if git cannot tell."""
    command = ("rev-list", "--left-right", "--missing=allow-any", f"{old}...{new}", "--")
    done = repo.attempt(*command, env=_AS_STORED)
    rows = done.stdout.decode().split()
    sides = ([row[1:] for row in rows if row[0] == side] for side in "><")
    return None if done.returncode else Difference(*sides)


def existing(repo: Repo, ids: Sequence[str]) -> list[str]:
    """Those of these commits that have not been garbage-collected, newest first."""
    return _rev_list(repo, ids, "--no-walk=sorted") if ids else []


def compared_trees(repo: Repo, ids: Sequence[str]) -> dict[str, set[str]]:
    """For each commit, the root trees that listing its changes reads: its own and its parents'."""

    def rows(commits: Sequence[str]) -> list[list[str]]:
        options = ("--no-walk=unsorted", "--no-commit-header", "--format=%H %T %P")
        return [row.split() for row in _rev_list(repo, commits, *options)] if commits else []

    own = rows(ids)
    parents = rows([parent for row in own for parent in row[2:]])
    tree = {row[0]: row[1] for row in own + parents}
    return {row[0]: {row[1], *(tree[parent] for parent in row[2:])} for row in own}


def _rev_list(repo: Repo, revisions: Sequence[str], *options: str) -> list[str]:
    # `--missing` keeps a partial clone from asking its remote for an absent commit.
    command = ("rev-list", *options, "--ignore-missing", "--missing=allow-any", "--stdin")
    return repo.text(*command, stdin="\n".join(revisions) + "\n", env=_AS_STORED).splitlines()


def shallow_boundary(repo: Repo) -> set[str]:
    """The commits whose parents a shallow clone lacks. git shows each as adding every file."""
    try:
        with open(os.path.join(repo.common_dir, "shallow"), encoding="ascii") as file:
            return set(file.read().split())
    except FileNotFoundError:
        return set()


def read_commits(
    repo: Repo, ids: Sequence[str], *, merges: bool = False, changes: bool = True
) -> Iterator[Commit]:
    """These commits, in this order. Only exact renames are paired, so no blob is read.

    With `merges`, a merge has its changes against its first parent.
    """
    listing = (*_CHANGES, f"--diff-merges={'first-parent' if merges else 'off'}")
    return _log(repo, ids, "--no-walk=unsorted", *(listing if changes else ()))


def search_log(
    repo: Repo, words: Iterable[str], head: str, *, depth: int = 0, since: str = ""
) -> list[Commit]:
    """The commits under `head` with any of the words, without their changes, newest first.

    It goes back `depth` first parents, or to the start of the day `since` in any time zone.
    """
    options = ["-i", "-F", "--ignore-missing", *(f"--grep={word}" for word in words)]
    if since:
        return list(_log(repo, [head], *options, f"--since={since} 00:00 +1400"))
    return list(_log(repo, [head, f"^{head}~{depth}"], *options))


def _log(repo: Repo, revisions: Sequence[str], *options: str) -> Iterator[Commit]:
    if not revisions:
        return
    # `--ignore-missing` applies only to the revisions that are read after it.
    with repo.spawn("log", *options, *_LOG, env=_AS_STORED) as process:
        with cast("IO[bytes]", process.stdin) as requests:
            requests.write("".join(f"{revision}\n" for revision in revisions).encode())
        fields = _fields(cast("IO[bytes]", process.stdout))
        field = next(fields, b"")
        while field:
            parents, author, email, date, day, time, text = map(decode, islice(fields, 7))
            commit_id, changes = field.decode(), []
            while (field := next(fields, b"").lstrip(b"\n")).startswith(b":"):
                changes.append(_change(field.decode(), fields))
            written = (tuple(parents.split()), author, email, date, _cut(text))
            yield Commit(commit_id, *written, tuple(changes), day, int(time or 0))
        if process.wait():
            raise GitError(f"git log failed: {complaint(cast('IO[bytes]', process.stderr).read())}")


def _cut(message: str) -> str:
    message = message.replace("\r\n", "\n").strip()
    return message if len(message) <= MAX_MESSAGE else message[:MAX_MESSAGE].rpartition("\n\n")[0]


def _fields(stream: IO[bytes]) -> Iterator[bytes]:
    begun: list[bytes] = []
    while chunk := stream.read(1 << 15):
        *whole, rest = chunk.split(b"\0")
        if whole:
            whole[0], begun = b"".join((*begun, whole[0])), []
            yield from whole
        begun.append(rest)


def _change(raw: str, fields: Iterator[bytes]) -> Change:
    old_mode, new_mode, old_blob, new_blob, status = raw[1:].split()
    old_path = os.fsdecode(next(fields, b""))
    path = os.fsdecode(next(fields, b"")) if status[0] in "RC" else old_path
    return Change(
        status[0],
        path,
        old_path,
        old_blob if old_mode.startswith("100") else "",
        new_blob if new_mode.startswith("100") else "",
    )


def read_diff(repo: Repo, change: Change) -> FileDiff | None:
    """One file's line diff; None if a side is binary, too large or not in this clone."""
    return diff_of_texts(change, lambda blob: as_text(repo.objects.read(blob)))


def diff_of_texts(change: Change, text_of: Callable[[str], str | None]) -> FileDiff | None:
    old, new = (text_of(blob) if blob else "" for blob in (change.old_blob, change.new_blob))
    if old is None or new is None:
        return None
    return FileDiff(change.path, old, new, diff_lines(old, new))


def diff_lines(old: str, new: str) -> tuple[Hunk, ...]:
    import pygit2

    # Most of a file is the same on both sides, and need not be split into lines.
    sizes = range(1, min(len(old), len(new)) + 1)
    same = bisect(sizes, False, key=lambda size: not new.startswith(old[:size]))
    start = old.rfind("\n", 0, max(same - _MARGIN, 0)) + 1
    skipped, old, new = old.count("\n", 0, start), old[start:], new[start:]
    sizes = range(1, min(len(old), len(new)) + 1)
    same = bisect(sizes, False, key=lambda size: not new.endswith(old[-size:]))
    if end := old.find("\n", len(old) - same + _MARGIN) + 1:
        old, new = old[:end], new[: len(new) - (len(old) - end)]
    old_lines, new_lines = old.split("\n"), new.split("\n")
    patch = pygit2.Patch.create_from(old.encode(), new.encode(), context_lines=0)
    return tuple(
        Hunk(
            skipped + hunk.old_start,
            tuple(old_lines[hunk.old_start - 1 : hunk.old_start - 1 + hunk.old_lines]),
            skipped + hunk.new_start,
            tuple(new_lines[hunk.new_start - 1 : hunk.new_start - 1 + hunk.new_lines]),
        )
        for hunk in patch.hunks
    )
