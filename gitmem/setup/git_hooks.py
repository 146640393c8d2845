"""Add a marked block to git's hooks, and take it out again. What was there keeps running."""

from __future__ import annotations

import os
import re
import shlex
from contextlib import suppress
from pathlib import Path

from gitmem.files import write_atomically
from gitmem.git.config import hooks_path
from gitmem.git.repo import Repo
from gitmem.programs import NAME

# git names its folder to a hook wherever that is not `.git`. While it cherry-picks or reverts
# several commits, `todo` has a line for this one and for each that is to follow.
_MORE_TO_COME = (
    'test -d "${GIT_DIR:-.git}/rebase-merge" || '
    '(read -r this && read -r next) 2>/dev/null <"${GIT_DIR:-.git}/sequencer/todo"'
)
# For each hook: a shell test under which it has nothing to do, and gitmem's arguments.
HOOKS = {
    "pre-commit": ("", "sync"),
    "post-commit": (_MORE_TO_COME, "hook post-commit"),
    "post-checkout": ('test "$1 $3" = "$2 1"', 'hook post-checkout "$@"'),  # The same commit.
    "post-merge": ("", "hook post-merge"),
    "post-rewrite": ('test "$1" = amend', "hook post-rewrite"),
}
_BLOCK = rb"(?ms)^# >>> gitmem\b.*?^# <<< gitmem\r?\n"
_SHELL = rb"#![^\n]*\b(?:ba|da|k|z)?sh\b[^\n]*\n"
_SHEBANG = b"#!/bin/sh\n"
_KEPT_FOLDER = "hooks-before-gitmem"


def hooks_folder(repo: Repo) -> Path:
    return Path(hooks_path(repo))


def is_private(repo: Repo, folder: Path) -> bool:
    """Whether the folder belongs to this clone alone, rather than to the team or every project."""
    return folder.resolve().is_relative_to(Path(repo.common_dir).resolve())


def install(folder: Path, program: str, skipped: tuple[str, ...] = ()) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name in (name for name in HOOKS if name not in skipped):
        path = hook_with_block(folder, name) or folder / name
        old = path.read_bytes() if path.is_file() else b""
        # With a block in it, an empty script could not be told from one that gitmem created.
        shebang = re.match(_SHELL, old) if old != _SHEBANG else None
        # Editing a link would change the file that it points to, which may be tracked.
        if shebang and not path.is_symlink() and (has_block(old) or os.access(path, os.X_OK)):
            head, rest = shebang[0], re.sub(_BLOCK, b"", old[shebang.end() :])
        elif os.path.lexists(path):
            head, rest = _SHEBANG, _set_aside(path)
        else:
            head, rest = _SHEBANG, b""
        mode = path.stat().st_mode & 0o777 | 0o100 if path.exists() else 0o777
        write_atomically(str(path), head + _block(name, program) + rest, mode)
        if not os.access(path, os.X_OK):
            path.chmod(mode)


def uninstall(folder: Path) -> None:
    kept = folder.with_name(_KEPT_FOLDER)
    for name in HOOKS:
        while path := hook_with_block(folder, name):
            rest = re.sub(_BLOCK, b"", path.read_bytes())
            if rest == _SHEBANG + _call_kept(name) and os.path.lexists(kept / name):
                os.replace(kept / name, path)
            elif rest == _SHEBANG:
                path.unlink()
            else:
                write_atomically(str(path), rest, path.stat().st_mode & 0o777)
    for link in kept.iterdir() if kept.is_dir() else ():
        if link.is_symlink() and link.readlink() == Path("..", folder.name, link.name):
            link.unlink()
    with suppress(OSError):
        kept.rmdir()


def hook_with_block(folder: Path, name: str) -> Path | None:
    """`pre-commit install` renames an earlier hook to NAME.legacy, and still runs it."""
    files = (path for path in (folder / name, folder / f"{name}.legacy") if path.is_file())
    return next((p for p in files if not p.is_symlink() and has_block(p.read_bytes())), None)


def has_block(script: bytes) -> bool:
    return re.search(_BLOCK, script) is not None


def program_in(script: bytes) -> str:
    found = re.search(rb"(?m)^gitmem_program=(.*)$", script)
    return "".join(shlex.split(os.fsdecode(found[1]))) if found else ""


def is_current(name: str, script: bytes) -> bool:
    """Whether its block is the one that this gitmem would write."""
    return _block(name, program_in(script)) in script


def portable_line(name: str) -> str:
    """One line for a hook that others share: silent where gitmem is not installed."""
    idle, arguments = HOOKS[name]
    return f"{idle and idle + ' || '}! command -v {NAME} >/dev/null || git mem {arguments} || :"


def _block(name: str, program: str) -> bytes:
    idle, arguments = HOOKS[name]
    run = f'test ! -x "$gitmem_program" || "$gitmem_program" {arguments} </dev/null || :'
    lines = (
        "# >>> gitmem: `git mem uninstall` removes this block. It never fails the hook.",
        f"gitmem_program={shlex.quote(program)}",
        f'test -x "$gitmem_program" || gitmem_program=$(command -v {NAME}) || :',
        f"{idle} ||\n  {run}" if idle else run,
        "# <<< gitmem",
    )
    return os.fsencode("".join(f"{line}\n" for line in lines))


def _set_aside(hook: Path) -> bytes:
    """Move a hook that cannot take a block to where its name, depth and neighbours are the same."""
    kept = hook.parent.with_name(_KEPT_FOLDER)
    kept.mkdir(exist_ok=True)
    os.replace(hook, kept / hook.name)
    for neighbour in hook.parent.iterdir():
        if neighbour.name not in HOOKS and neighbour.suffix != ".sample":
            with suppress(OSError):
                (kept / neighbour.name).symlink_to(Path("..", hook.parent.name, neighbour.name))
    return _call_kept(hook.name)


def _call_kept(name: str) -> bytes:
    kept = f'"$(dirname "$0")/../{_KEPT_FOLDER}/{name}"'
    return f'test ! -x {kept} || exec {kept} "$@"\n'.encode()
