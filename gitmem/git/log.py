"""Questions about commits that need no diff of a file's contents."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gitmem.git.history import existing
from gitmem.git.repo import Repo, decode

_REFLOG_DEPTH = 20_000
_MESSAGE_FORMAT = "--format=%H%x00%as%x00%cs%x00%an%x00%B%x00%m"


class Message(NamedTuple):
    commit: str
    authored: str  # YYYY-MM-DD
    committed: str
    author: str
    text: str
    side: str  # From `messages_between`: `<` if only the old tip has it.


class ReflogStep(NamedTuple):
    commit: str
    selector: str  # As in `HEAD@{2}`.
    action: str
    stamp: str  # The author and their time, which a rebase keeps.
    message: str


class FileChange(NamedTuple):
    """A commit, with the names of the files that it changed."""

    commit: str
    parent: str | None
    time: int
    author: str
    message: str
    paths: list[str]


def read_messages(repo: Repo, commits: Sequence[str]) -> list[Message]:
    if not commits:
        return []
    return _messages(repo, "--stdin", "--no-walk=unsorted", stdin="\n".join(commits)) or []


def _messages(repo: Repo, *arguments: str, stdin: str = "") -> list[Message] | None:
    done = repo.attempt("log", "-z", _MESSAGE_FORMAT, *arguments, "--", stdin=stdin.encode())
    rows = _records(done.stdout, len(Message._fields))
    return None if done.returncode else [Message(*row) for row in rows]


def reflog(repo: Repo) -> list[ReflogStep]:
    """The latest moves of every ref, newest first."""
    form = "--format=%H%x00%gD%x00%gs%x00%ae %at%x00%B"
    done = repo.attempt("log", "--walk-reflogs", "--all", "-z", form, f"-{_REFLOG_DEPTH}")
    return [ReflogStep(*row) for row in _records(done.stdout, len(ReflogStep._fields))]


def _records(output: bytes, width: int) -> Iterable[tuple[str, ...]]:
    return zip(*[iter(decode(output).split("\0"))] * width, strict=False)


def reachable(repo: Repo, commits: Sequence[str], tips: Sequence[str]) -> set[str]:
    """Those of the commits that some tip can reach."""
    if not commits or not tips:
        return set()
    present = existing(repo, commits)
    revisions = "".join(f"{name}\n" for name in [*present, *(f"^{tip}" for tip in tips)])
    return set(present) - set(repo.text("rev-list", "--stdin", stdin=revisions).split())


def ahead_and_behind(repo: Repo, ours: str, theirs: str) -> tuple[int, int]:
    ahead, behind = repo.text("rev-list", "--count", "--left-right", f"{ours}...{theirs}").split()
    return int(ahead), int(behind)


def commits_changing(repo: Repo, path: str, limit: int = -1) -> list[str]:
    """The latest commits under HEAD that changed a file or folder, less merges."""
    done = repo.attempt("rev-list", "--no-merges", f"--max-count={limit}", "HEAD", "--", path)
    return done.stdout.decode().split()


def upstream_changes(repo: Repo, path: str) -> bool:
    """Whether the fetched commits that `git pull` would bring change a file or folder."""
    return bool(repo.attempt("rev-list", "-1", "HEAD..@{upstream}", "--", path).stdout)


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


def file_changes(repo: Repo, tip: str, paths: Sequence[str], limit: int) -> list[FileChange]:
    """The latest commits under `tip` that changed these files, or any file."""
    options = ("-z", "--name-only", "--no-renames", "--no-notes", f"--max-count={limit}")
    form = "--format=%x01%H%x00%P%x00%ct%x00%an%x00%B"
    output, found = repo.text("log", form, *options, tip, "--", *paths), []
    for record in re.split("\x01(?=[0-9a-f]{40,64}\0)", output)[1:]:
        commit, parents, when, author, message, *names = record.split("\0")
        parent, names = parents.split(" ")[0] or None, [name.lstrip("\n") for name in names]
        found.append(FileChange(commit, parent, int(when), author, message, names))
    return found


def deleted_files(
    repo: Repo, folder: str, tips: Sequence[str], stops: Sequence[str]
) -> dict[str, str]:
    """The last blob of each file in a folder that a commit after `stops` deleted."""
    options = ("--raw", "--no-abbrev", "--no-renames", "--diff-filter=D", "--diff-merges=separate")
    walk = ("--full-history", "--reverse", "--ignore-missing", *tips, "--not", *stops)
    fields = repo.fields("log", "-z", "--format=", *options, *walk, "--", folder)
    return {path: raw.split()[2] for raw, path in zip(fields[::2], fields[1::2], strict=True)}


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
