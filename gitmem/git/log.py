"""Read commits, and answer the questions about them that need no diff."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import IO, NamedTuple, cast

from gitmem.errors import GitError
from gitmem.git.repo import Repo, complaint, decode

MAX_MESSAGE = 64_000  # Characters. Paragraphs past this are not read.
_REFLOG_DEPTH = 20_000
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

    @property
    def blobs(self) -> list[str]:
        return [blob for blob in (self.old_blob, self.new_blob) if blob]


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


class Difference(NamedTuple):
    gained: list[str]  # Newest first.
    lost: list[str]


class ReflogStep(NamedTuple):
    commit: str
    selector: str  # As in `HEAD@{2}`.
    action: str
    stamp: str  # The author and their time, which a rebase keeps.
    message: str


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
    """The given commits that have not been garbage-collected, newest first."""
    return _rev_list(repo, ids, "--no-walk=sorted") if ids else []


def present_commits(repo: Repo, ids: Iterable[str]) -> list[str]:
    """The full ids of those of these commits that this clone has, in the given order."""
    described = filter(None, map(repo.objects.describe, ids))
    return [oid for oid, kind, _ in described if kind == "commit"]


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


def file_changes(repo: Repo, tip: str, paths: Sequence[str], limit: int) -> list[Commit]:
    """The latest commits under `tip` that changed these files, or any file, with whole messages."""
    options = (*_CHANGES, "--no-renames", f"--max-count={limit}")
    return list(_log(repo, [tip, "--", *paths], *options, tidy=str.strip))


def _cut(message: str) -> str:
    message = message.replace("\r\n", "\n").strip()
    return message if len(message) <= MAX_MESSAGE else message[:MAX_MESSAGE].rpartition("\n\n")[0]


def _log(
    repo: Repo, revisions: Sequence[str], *options: str, tidy: Callable[[str], str] = _cut
) -> Iterator[Commit]:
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
            written = (tuple(parents.split()), author, email, date, tidy(text))
            yield Commit(commit_id, *written, tuple(changes), day, int(time or 0))
        if process.wait():
            raise GitError(f"git log failed: {complaint(cast('IO[bytes]', process.stderr).read())}")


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


def latest_commits(repo: Repo, revisions: str, limit: int) -> list[str] | None:
    """Newest first, less merges; None if git cannot tell."""
    done = repo.attempt("rev-list", "--no-merges", f"-{limit}", revisions, "--")
    return None if done.returncode else done.stdout.decode().split()


def reflog(repo: Repo) -> list[ReflogStep]:
    """The latest moves of every ref, newest first."""
    form = "--format=%H%x00%gD%x00%gs%x00%ae %at%x00%B"
    done = repo.attempt("log", "--walk-reflogs", "--all", "-z", form, f"-{_REFLOG_DEPTH}")
    fields = iter(decode(done.stdout).split("\0"))
    return list(map(ReflogStep, fields, fields, fields, fields, fields))


def made_by_revert(repo: Repo) -> str:
    """The parent of HEAD if `git revert` has just made that commit; otherwise empty."""
    done = repo.attempt("log", "--walk-reflogs", "-1", "--format=%P%x00%gs", "HEAD", "--")
    parent, _, action = decode(done.stdout).partition("\0")
    return parent if action.startswith("revert") else ""


def reachable(repo: Repo, commits: Sequence[str], tips: Sequence[str]) -> set[str]:
    """The given commits that some tip can reach."""
    if not commits or not tips:
        return set()
    present = present_commits(repo, commits)
    revisions = "".join(f"{name}\n" for name in [*present, *(f"^{tip}" for tip in tips)])
    return set(present) - set(repo.text("rev-list", "--stdin", stdin=revisions).split())


def ahead_and_behind(repo: Repo, ours: str, theirs: str) -> tuple[int, int]:
    ahead, behind = repo.text("rev-list", "--count", "--left-right", f"{ours}...{theirs}").split()
    return int(ahead), int(behind)


def commits_changing(repo: Repo, path: str, limit: int = -1) -> list[str]:
    """The latest commits under HEAD that changed a file or folder, less merges."""
    done = repo.attempt("rev-list", "--no-merges", f"--max-count={limit}", "HEAD", "--", path)
    return done.stdout.decode().split()


def blame(repo: Repo, path: str, first: int = 0, last: int = 0) -> dict[int, str]:
    """The commit that wrote each line of a file on disk, or of some lines. New lines are absent."""
    options = ["--line-porcelain", "--no-textconv", "--ignore-revs-file="]
    options += [f"-L{first},{last}"] if first else []
    output = decode(repo.attempt("blame", *options, "--", path).stdout)
    rows = re.findall(r"(?m)^([0-9a-f]{40,64}) \d+ (\d+)", output)
    return {int(line): commit for commit, line in rows if commit.strip("0")}


def latest_trailer(repo: Repo, key: str, tips: Iterable[str]) -> str:
    """The value of a trailer in the newest commit that has it; empty if none does."""
    form = f"--format=%(trailers:key={key},valueonly)"
    return repo.text("log", "-1", "--date-order", f"--grep=^{key}: ", form, *tips, "--").strip()


def signed_messages(repo: Repo, tip: str, stop: str | None) -> list[tuple[bool, str]]:
    """For each commit after `stop`, whether it is signed, and its message."""
    records = repo.text("rev-list", "--header", *_span(tip, stop)).split("\0")[:-1]
    parts = (record.partition("\n\n") for record in records)
    return [("\ngpgsig" in header, message) for header, _, message in parts]


def new_blobs(repo: Repo, tip: str, stop: str | None) -> dict[str, str]:
    """A path for each blob that the commits after `stop` bring."""
    rows = repo.text("rev-list", "--objects", "--filter=object:type=blob", *_span(tip, stop))
    named = (row.partition(" ") for row in rows.splitlines())
    return {blob: path for blob, _, path in named if path}


def _span(tip: str, stop: str | None) -> list[str]:
    return [tip, f"^{stop}"] if stop else [tip]
