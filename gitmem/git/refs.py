"""Read refs, move them by compare-and-swap, and find the remote and default branch."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from gitmem.errors import GitError
from gitmem.files import is_older
from gitmem.git.config import without_hooks
from gitmem.git.repo import Repo, complaint

STALE_LOCK_SECONDS = 5  # git holds a ref's lock for milliseconds.


def read_refs(repo: Repo, patterns: Iterable[str]) -> dict[str, str]:
    """The object of each ref that is named, or lies under a name, in `patterns`."""
    rows = repo.text("for-each-ref", "--format=%(refname) %(objectname)", *patterns)
    return dict(row.split(" ") for row in rows.split("\n") if row)


def read_targets(repo: Repo, names: Iterable[str]) -> dict[str, str]:
    """As `read_refs`, but a symbolic ref's value also has the name that it points to."""
    rows = repo.text("for-each-ref", "--format=%(refname) %(objectname)%(symref)", *names)
    return dict(row.split(" ") for row in rows.splitlines())


def unmerged_branches(repo: Repo, tips: Iterable[str]) -> list[str]:
    """The tip of each local branch that none of `tips` contains."""
    unmerged = [f"--no-merged={tip}" for tip in tips]
    return repo.text("for-each-ref", "--format=%(objectname)", *unmerged, "refs/heads").split()


def swap_ref(repo: Repo, ref: str, old: str | None, new: str | None) -> bool:
    """Move one of gitmem's refs from `old` to `new`; False if another writer got there first."""
    return swap_refs(repo, {ref: (old, new)})


def swap_refs(repo: Repo, swaps: Mapping[str, tuple[str | None, str | None]]) -> bool:
    """As `swap_ref` for several refs, all or none."""
    none = "0" * (40 if repo.object_format == "sha1" else 64)
    script = "".join(f"update {r} {new or none} {old or none}\n" for r, (old, new) in swaps.items())
    unhooked, env = without_hooks(repo)
    command = ("update-ref", "-m", "gitmem", "--stdin")
    done = repo.attempt(*unhooked, *command, stdin=script.encode(), env=env)
    if done.returncode == 0:
        return True
    for ref, (old, _) in swaps.items():
        if (
            _clear_if_stale(os.path.join(repo.common_dir, f"{ref}.lock"))
            or repo.resolve(ref) != old
        ):
            return False
    if b"File exists" in done.stderr or b"cannot lock references" in done.stderr:
        lock = os.path.join(repo.common_dir, "reftable/tables.list.lock")
        if not is_older(lock, STALE_LOCK_SECONDS):
            return False
        raise GitError(f"{lock} was left by a git process that died", "Delete it.")
    raise GitError(f"cannot update {next(iter(swaps))}: {complaint(done.stderr)}")


def _clear_if_stale(lock: str) -> bool:
    from pathlib import Path

    if stale := is_older(lock, STALE_LOCK_SECONDS):
        Path(lock).unlink(missing_ok=True)
    return stale


def checked_out_at(repo: Repo, ref: str) -> str | None:
    """The worktree that has this branch checked out, if any."""
    folder = None
    for field in repo.fields("worktree", "list", "--porcelain", "-z"):
        if field.startswith("worktree "):
            folder = field.removeprefix("worktree ")
        elif field == f"branch {ref}":
            return folder
    return None


def worktrees(repo: Repo) -> list[str]:
    """The root of each worktree that is still on disk."""
    fields = repo.fields("worktree", "list", "--porcelain", "-z")
    folders = (field.removeprefix("worktree ") for field in fields if field.startswith("worktree "))
    # A submodule is listed by its git directory.
    return [*{repo.root, *(one for one in folders if os.path.exists(os.path.join(one, ".git")))}]


def remotes(repo: Repo) -> list[str]:
    keys = (key for key in repo.config if key.startswith("remote.") and key.endswith(".url"))
    return [key.removeprefix("remote.").removesuffix(".url") for key in keys]


class DefaultBranch(NamedTuple):
    name: str  # Empty if there is none.
    tips: tuple[str, ...]  # The remote's copy first, then the local one, as far as they exist.
    depends_on: tuple[str, ...]  # The refs that were consulted.


def default_branch(repo: Repo, remote: str | None) -> DefaultBranch:
    """The first of `gitmem.defaultBranch`, the remote's HEAD, `main` and `master`."""
    folders = [*([f"refs/remotes/{remote}/"] if remote else []), "refs/heads/"]
    chosen = [name] if (name := repo.config.get("gitmem.defaultbranch")) else []
    asked = [folder + name for name in (*chosen, "HEAD", "main", "master") for folder in folders]
    rows = repo.text("for-each-ref", "--format=%(refname) %(objectname) %(symref)", *asked)
    listed = [row.split(" ") for row in rows.split("\n") if row]
    tips = {ref: oid for ref, oid, _ in listed}
    pointed = [target.removeprefix(folders[0]) for _, _, target in listed if target]
    if unasked := [f + name for name in pointed for f in folders if f + name not in asked]:
        asked += unasked
        tips |= read_refs(repo, unasked)
    for name in (*chosen, *pointed, "main", "master"):
        if found := [tips[folder + name] for folder in folders if folder + name in tips]:
            return DefaultBranch(name, tuple(dict.fromkeys(found)), tuple(asked))
    return DefaultBranch("", (), tuple(asked))
