"""Fetch and push. git does it, so the user's credentials and ssh settings apply."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gitmem.git.config import configured_hooks, hooks_path, without_hooks
from gitmem.git.repo import Repo, complaint, decode, git_program

_WHOLE_HISTORY = 1_000_000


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
    # git takes no refspec for a remote that is set up as a mirror.
    command = [git_program(), "-c", f"remote.{remote}.mirror=false", "push", "--porcelain"]
    command += ["--no-follow-tags", "--recurse-submodules=no"]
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
