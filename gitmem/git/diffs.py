"""Which lines differ between two versions."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from gitmem.git.checkout import Checkout, Staged, as_text
from gitmem.git.log import Change
from gitmem.git.repo import Repo, decode

_MARGIN = 1000  # Characters of context that a diff is given, to choose among equal hunks.
_STEP = 500
_PLAIN = ("-p", "-U0", "--no-renames", "--no-prefix", "--no-textconv", "--ignore-submodules=all")


class Patch(NamedTuple):
    commit: str  # Empty if it is not committed.
    path: str
    text: str  # Its hunks, without context.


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
    same = _same_length(old, new, lambda text, at: text[at : at + _STEP])
    start = old.rfind("\n", 0, max(same - _MARGIN, 0)) + 1
    skipped, old, new = old.count("\n", 0, start), old[start:], new[start:]
    same = _same_length(old, new, lambda text, at: text[-at - _STEP : -at or None])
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


def _same_length(old: str, new: str, piece: Callable[[str, int], str]) -> int:
    """How many characters, in whole pieces, two texts share."""
    size = min(len(old), len(new))
    return next((at for at in range(0, size, _STEP) if piece(old, at) != piece(new, at)), size)


def last_change(repo: Repo, head: str, pattern: str, paths: Iterable[str]) -> str:
    """The latest commit that added or removed a matching line in these files."""
    options = ("-1", "--format=%H", "--no-textconv", "--no-renames", f"-G{pattern}")
    asked = os.fsencode("\n".join([head, "--", *paths, ""]))
    return repo.attempt("log", *options, "--stdin", stdin=asked).stdout.decode().strip()


def committed_patches(
    repo: Repo, commits: Sequence[str], paths: Collection[str] = ()
) -> list[Patch]:
    """A first commit counts only for given paths: in a shallow clone it adds every file."""
    root = ["--root"] if paths else []
    listed = "".join(f"{commit}\n" for commit in commits).encode()
    done = repo.attempt("diff-tree", "--stdin", *root, *_PLAIN, "--", *paths, stdin=listed)
    return _parse(done.stdout)


def uncommitted_patches(checkout: Checkout, head: str) -> list[Patch]:
    staged = ["--cached"] if isinstance(checkout, Staged) else []
    done = checkout.repo.attempt("diff-index", *staged, *_PLAIN, head, "--", env=checkout.env)
    return _parse(done.stdout)


def _parse(output: bytes) -> list[Patch]:
    patches, commit = [], ""
    for part in re.split(r"\n(?=diff --git |[0-9a-f]{40,64}\n)", decode(output)):
        if part.startswith("diff"):
            twice = part.partition("\n")[0].removeprefix("diff --git ")
            patches.append(Patch(commit, twice[: len(twice) // 2], part.partition("\n@@")[2]))
        else:
            commit = part.strip()
    return patches
