"""Add a marked block to git's hooks, and take it out again. What was there keeps running.

Hook managers own their hooks, so for them gitmem only says what to add.
"""

import json
import os
import re
import shlex
import tomllib
from contextlib import suppress
from pathlib import Path

import yaml

from gitmem.files import write_atomically
from gitmem.git.config import configured_hooks, hooks_path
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
_LEFTHOOK_FILES = [
    f"{start}lefthook{local}.{form}"
    for local in ("", "-local")
    for start in ("", ".", ".config/")
    for form in ("yml", "yaml", "toml", "json", "jsonc")
]
_CALLS_GITMEM = r"git[ -]mem\b"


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
        if (
            shebang
            and not path.is_symlink()
            and (re.search(_BLOCK, old) or os.access(path, os.X_OK))
        ):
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
    with suppress(OSError):
        for link in kept.iterdir():
            if link.is_symlink() and link.readlink() == Path("..", folder.name, link.name):
                link.unlink()
        kept.rmdir()


def hook_with_block(folder: Path, name: str) -> Path | None:
    """`pre-commit install` renames an earlier hook to NAME.legacy, and still runs it."""
    files = (path for path in (folder / name, folder / f"{name}.legacy") if path.is_file())
    return next(
        (p for p in files if not p.is_symlink() and re.search(_BLOCK, p.read_bytes())), None
    )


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


def run_by_a_manager(repo: Repo) -> tuple[str, ...]:
    """The hooks that call gitmem through the user's own lines."""
    root, folder = Path(repo.root), hooks_folder(repo)
    lefthook = [_lefthook_settings(file) for file in _lefthook_files(repo)]
    stages = re.findall(r"(?m)^[ -]*id: *gitmem-?([\w-]*)", _text(root / ".pre-commit-config.yaml"))

    def is_run(name: str) -> bool:
        if re.search(_CALLS_GITMEM, str(list(configured_hooks(repo, name).values()))):
            return True
        script = _text(folder / name)
        jobs = str([settings.get(name) for settings in lefthook])
        if "lefthook" in script and re.search(_CALLS_GITMEM, jobs):
            return True
        stage = "" if name == "pre-commit" else name
        if "pre-commit.com" in script and stage in stages:
            return True
        own = re.sub(_BLOCK.decode(), "", script + _text(_script_folder(folder) / name))
        return re.search(rf"(?m)^[^#\n]*{_CALLS_GITMEM}", own) is not None

    return tuple(filter(is_run, HOOKS))


def lines_to_add(repo: Repo) -> str:
    """What the user must add by hand for the hooks to run, and last; empty if nothing."""
    folder, done = hooks_folder(repo), run_by_a_manager(repo)
    names = [name for name in HOOKS if name not in done]
    if names and (files := _lefthook_files(repo)):
        entries = _lefthook_entries(names, files[0].suffix)
        return f"lefthook rewrites git's hooks, so add this to {files[0].name}:\n{entries}"
    if names and not is_private(repo, folder):
        lines = "".join(f"\n  {name}: {portable_line(name)}" for name in names)
        place = _script_folder(folder)
        return f"Others share the hooks in {place}, so add a line to each file there:{lines}"
    return ""


def _lefthook_files(repo: Repo) -> list[Path]:
    names = [os.environ.get("LEFTHOOK_CONFIG", ""), *_LEFTHOOK_FILES]
    return [file for name in names if (file := Path(repo.root, name)).is_file()]


def _lefthook_settings(file: Path) -> dict[str, object]:
    """Empty if the file cannot be read, which lefthook will say itself."""
    text = _text(file).removeprefix("\ufeff")
    if file.suffix in (".json", ".jsonc"):  # Without its comments and tabs, it is YAML too.
        text = re.sub(r'(?s)("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/|\t', r"\1", text)
    try:
        return dict(tomllib.loads(text) if file.suffix == ".toml" else yaml.safe_load(text))
    except (ValueError, TypeError, RecursionError, yaml.YAMLError):
        return {}


def _lefthook_entries(names: list[str], suffix: str) -> str:
    # lefthook calls a hook's arguments {1}, {2} and so on, and all of them {0}.
    runs = {n: re.sub(r"\$(\d)", r"{\1}", portable_line(n).replace('"$@"', "{0}")) for n in names}
    if suffix in (".json", ".jsonc"):
        return json.dumps({n: {"commands": {"gitmem": {"run": runs[n]}}} for n in names}, indent=2)
    form = "{}:\n  commands:\n    gitmem:\n      run: '{}'"
    form = "[{}.commands.gitmem]\nrun = '{}'" if suffix == ".toml" else form
    return "\n".join(form.format(name, runs[name]) for name in names)


def _script_folder(folder: Path) -> Path:
    """husky generates `.husky/_`, whose files run the user's scripts one level up."""
    return folder.parent if folder.name == "_" else folder


def _text(path: Path) -> str:
    return path.read_text("utf-8", "replace") if path.is_file() else ""
