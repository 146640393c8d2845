"""Read refs, move them by compare-and-swap, fetch and push them, and find the default branch."""

import os
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from gitmem.errors import GitError
from gitmem.files import is_older, signature
from gitmem.git.config import configured_hooks, hooks_path, without_hooks
from gitmem.git.repo import Repo, complaint, decode, git_program

STALE_LOCK_SECONDS = 5  # git holds a ref's lock for milliseconds.
_REF_TABLES = ("packed-refs", "reftable/tables.list")
_WHOLE_HISTORY = 1_000_000


def read_refs(repo: Repo, patterns: Iterable[str]) -> dict[str, str]:
    """The object of each ref that is named, or lies under a name, in `patterns`."""
    return {name: value.split()[0] for name, value in read_targets(repo, patterns).items()}


def read_targets(repo: Repo, patterns: Iterable[str]) -> dict[str, str]:
    """As `read_refs`, but a symbolic ref's value goes on with the name that it points to.

    One operation asks many times, so git is asked only about those whose files have changed.
    """
    known, stamps = repo.known_refs, {p: ref_signature(repo, [p]) for p in patterns}
    if due := [p for p in stamps if "*" in p or known.get(p, ("", {}))[0] != stamps[p]]:
        rows = repo.text("for-each-ref", "--format=%(refname) %(objectname) %(symref)", *due)
        found = dict(row.rstrip(" ").split(" ", 1) for row in rows.split("\n") if row)
        for pattern in due:
            under = (
                name for name in found if "*" in pattern or f"{name}/".startswith(f"{pattern}/")
            )
            known[pattern] = (stamps[pattern], {name: found[name] for name in under})
    return dict(sorted(item for pattern in stamps for item in known[pattern][1].items()))


def ref_signature(repo: Repo, names: Iterable[str]) -> str:
    """Text that changes whenever a ref at or under these names moves. Take it before reading."""
    paths = [os.path.join(repo.common_dir, name) for name in names]
    below = [f"{top}/{file}" for path in paths for top, _, files in os.walk(path) for file in files]
    # A symbolic ref moves with the ref that it points to, which is in the same folder.
    folders = dict.fromkeys(map(os.path.dirname, paths))
    tables = (os.path.join(repo.common_dir, name) for name in _REF_TABLES)
    return repr({path: signature(path) for path in (*paths, *below, *folders, *tables)})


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
    return [*{repo.root, *(top for top in folders if os.path.exists(os.path.join(top, ".git")))}]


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
    targets = (value.partition(" ")[2] for value in read_targets(repo, asked).values())
    pointed = [target.removeprefix(folders[0]) for target in targets if target]
    asked += [f + name for name in pointed for f in folders if f + name not in asked]
    tips = read_refs(repo, asked)
    for name in (*chosen, *pointed, "main", "master"):
        if found := [tips[folder + name] for folder in folders if folder + name in tips]:
            return DefaultBranch(name, tuple(dict.fromkeys(found)), tuple(asked))
    return DefaultBranch("", (), tuple(asked))


class Refusal(NamedTuple):
    reason: str
    hook_output: str | None = None  # Set if it was the user's own pre-push hook that refused.


def fetch_refs(repo: Repo, remote: str, refspecs: Sequence[str], *, deepen: bool = False) -> str:
    """Fetch just these refs. Returns why that failed; empty if it did not."""
    options = ["--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc"]
    options += ["--quiet", "--prune", "--no-prune-tags", "--refmap="]
    # Unlike --unshallow, a finite depth deepens only the refs asked for.
    options += [f"--depth={_WHOLE_HISTORY}"] if deepen else []
    unhooked, env = without_hooks(repo)
    done = repo.attempt(
        *unhooked, "fetch", *options, "--", remote, *refspecs, env=env, network=True
    )
    return complaint(done.stderr) if done.returncode else ""


def push_commit(
    repo: Repo, remote: str, commit: str, ref: str, options: Sequence[str] = (), replacing: str = ""
) -> Refusal | None:
    """Push one commit. It is forced only over `replacing`. `options` are for the server."""
    command = [git_program()]
    if f"remote.{remote}.mirror" in repo.config:  # git takes no refspec for a mirror.
        command += ["-c", f"remote.{remote}.mirror=false"]
    command += ["push", "--porcelain", "--no-follow-tags", "--recurse-submodules=no"]
    if replacing:
        command.append(f"--force-with-lease={ref}:{replacing}")
    command += [f"--push-option={option}" for option in options]
    # Not through `repo.spawn`: the user's pre-push hook must get the user's own environment.
    places = {"GIT_DIR": repo.git_dir, "GIT_WORK_TREE": repo.root}
    done = subprocess.run(
        [*command, "--", remote, f"{commit}:{ref}"],
        cwd=repo.root,
        env=os.environ | {name: path for name, path in places.items() if name in os.environ},
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
    if not done.returncode:
        return None
    output, errors = decode(done.stdout).splitlines(), decode(done.stderr).splitlines()
    if rejected := [row.split("\t")[-1] for row in output if row.startswith("!\t")]:
        told = (line.removeprefix("remote:") for line in errors if line.startswith("remote:"))
        return Refusal(" ".join([rejected[0], *told]))
    # No ref was tried. git dies with 128 if it cannot connect, and 1 if the hook fails.
    if done.returncode == 1 and _has_pre_push_hook(repo):
        return Refusal("", "\n".join([*output, *errors[:-1]]))
    if options:  # A server that takes no options is such a failure.
        return push_commit(repo, remote, commit, ref, (), replacing)
    return Refusal(complaint(done.stderr))


def _has_pre_push_hook(repo: Repo) -> bool:
    is_file = os.access(os.path.join(hooks_path(repo), "pre-push"), os.X_OK)
    return is_file or bool(configured_hooks(repo, "pre-push"))


def last_pushed(repo: Repo, head: str, tips: Iterable[str]) -> list[str]:
    """The latest commits under `head` that these tips have too."""
    revisions = "".join(f"{name}\n" for name in (head, *(f"^{tip}" for tip in tips)))
    rows = repo.text("rev-list", "--boundary", "--stdin", stdin=revisions).split() if head else []
    return [row[1:] for row in rows if row[0] == "-"] if rows or not head else [head]
