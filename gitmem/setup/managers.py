"""Hook managers own their hooks, so for them gitmem only says what to add."""

from __future__ import annotations

import json
import os
import re
import tomllib
from pathlib import Path

import yaml

from gitmem.git.config import configured_hooks
from gitmem.git.repo import Repo
from gitmem.setup.git_hooks import HOOKS, hooks_folder, is_private, portable_line

_LEFTHOOK_FILES = [
    f"{start}lefthook{local}.{form}"
    for local in ("", "-local")
    for start in ("", ".", ".config/")
    for form in ("yml", "yaml", "toml", "json", "jsonc")
]
_CALLS_GITMEM = r"git[ -]mem\b"


def run_by_a_manager(repo: Repo) -> tuple[str, ...]:
    """The hooks that call gitmem through the user's own lines."""
    root, folder = Path(repo.root), hooks_folder(repo)
    lefthook = [_lefthook_settings(file) for file in _lefthook_files(repo)]
    framework = re.findall(
        r"(?m)^[ -]*id: *gitmem-?([\w-]*)", _text(root / ".pre-commit-config.yaml")
    )

    def is_run(name: str) -> bool:
        if re.search(_CALLS_GITMEM, str(list(configured_hooks(repo, name).values()))):
            return True
        script = _text(folder / name)
        jobs = str([settings.get(name) for settings in lefthook])
        if "lefthook" in script and re.search(_CALLS_GITMEM, jobs):
            return True
        stage = "" if name == "pre-commit" else name
        if "pre-commit.com" in script and stage in framework:
            return True
        own = re.sub(
            r"(?ms)^# >>> gitmem.*?^# <<< gitmem", "", script + _text(_script_folder(folder) / name)
        )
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
        return (
            f"Others share the hooks in {place}, so add a line to each of these files there:{lines}"
        )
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
