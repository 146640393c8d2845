"""Read the lines that commits, or uncommitted work, removed and added."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from gitmem.git.checkout import Checkout, Staged
from gitmem.git.repo import Repo, decode

_PLAIN = ("-p", "-U0", "--no-renames", "--no-prefix", "--no-textconv", "--ignore-submodules=all")


class Patch(NamedTuple):
    commit: str  # Empty if it is not committed.
    path: str
    text: str  # Its hunks, without context.


def latest_commits(repo: Repo, revisions: str, limit: int) -> list[str] | None:
    """Newest first, less merges; None if git cannot tell."""
    done = repo.attempt("rev-list", "--no-merges", f"-{limit}", revisions, "--")
    return None if done.returncode else done.stdout.decode().split()


def last_change(repo: Repo, head: str, pattern: str, paths: Iterable[str]) -> str:
    """The latest commit that added or removed a matching line in these files."""
    options = ("-1", "--format=%H", "--no-textconv", "--no-renames", f"-G{pattern}")
    return repo.attempt("log", *options, head, "--", *paths).stdout.decode().strip()


def committed_patches(
    repo: Repo, commits: Sequence[str], paths: Collection[str] = ()
) -> list[Patch]:
    """A first commit counts only for given paths: in a shallow clone it adds every file."""
    root = ["--root"] * bool(paths)
    listed = "".join(f"{commit}\n" for commit in commits).encode()
    done = repo.attempt("diff-tree", "--stdin", *root, *_PLAIN, "--", *paths, stdin=listed)
    return _parse(done.stdout)


def uncommitted_patches(checkout: Checkout, head: str) -> list[Patch]:
    staged = ["--cached"] * isinstance(checkout, Staged)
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
