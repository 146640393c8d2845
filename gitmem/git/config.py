"""Ask git about its own set-up, and change settings that may have several values."""

import os
import re
import subprocess

from gitmem.errors import GitmemError
from gitmem.git.repo import Repo, decode, git_program


def version(repo: Repo) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", repo.text("version"))[:2]))


def hooks_path(repo: Repo) -> str:
    """Where git looks for hooks, which `core.hooksPath` may have changed."""
    return repo.text("rev-parse", "--path-format=absolute", "--git-path", "hooks")


def configured_hooks(repo: Repo, event: str) -> dict[str, str]:
    """The command of each hook that git 2.54 or later runs from its configuration, by name."""
    keys = (key for key in repo.config if key.startswith("hook.") and key.endswith(".event"))
    names = [key.removeprefix("hook.").removesuffix(".event") for key in keys]
    if not names or not runs_configured_hooks(repo):
        return {}
    # git itself knows which are for this event, and which are turned off.
    listed = decode(repo.attempt("hook", "list", event).stdout).splitlines()
    return {name: repo.config.get(f"hook.{name}.command", "") for name in names if name in listed}


def runs_configured_hooks(repo: Repo) -> bool:
    return version(repo) >= (2, 54)


def without_hooks(repo: Repo) -> tuple[list[str], dict[str, str]]:
    """git's options and variables for moving gitmem's own refs.

    A user's reference-transaction hook has no say in those, and could call gitmem again.
    """
    names = configured_hooks(repo, "reference-transaction")
    # Unlike -c, this takes a name that has `=` in it.
    options = [f"--config-env=hook.{name}.enabled=GITMEM_NO" for name in names]
    return ["-c", f"core.hooksPath={os.devnull}", *options], {"GITMEM_NO": "false"}


def expanded_url(repo: Repo, remote: str) -> str:
    """A remote's URL after `insteadOf` has rewritten it."""
    return repo.text("ls-remote", "--get-url", "--", remote)


def number(repo: Repo, key: str) -> int | None:
    """A setting as git reads a number, such as `200k`; None if it is unset or no number."""
    done = repo.attempt("config", "--type=int", key)
    return None if done.returncode else int(done.stdout)


def values(repo: Repo, key: str) -> list[str]:
    return decode(repo.attempt("config", "--get-all", key).stdout).splitlines()


def add_value(repo: Repo, key: str, value: str) -> None:
    repo.run("config", "--add", key, value)


def remove_value(repo: Repo, key: str, value: str) -> None:
    repo.attempt("config", "--local", "--fixed-value", "--unset-all", key, value)


def run_editor(repo: Repo, file: str) -> None:
    editor = repo.text("var", "GIT_EDITOR")
    # A shell alias makes git run the editor as it does for a commit, on any system.
    alias = ("-c", f"alias.gitmem-editor=!{editor}", "gitmem-editor", file)
    if subprocess.run([git_program(), *alias], cwd=repo.root, check=False).returncode:
        raise GitmemError(f"the editor ({editor}) failed", "Nothing was changed.")
