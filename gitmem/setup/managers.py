"""Hook managers own their hooks, so for them gitmem only says what to add."""

from __future__ import annotations

import re
from pathlib import Path

from gitmem.git.repo import Repo
from gitmem.setup.git_hooks import HOOKS, hooks_folder, is_private, portable_line

_LEFTHOOK_FILES = ("lefthook.yml", ".lefthook.yml", "lefthook.yaml", "lefthook-local.yml")
_CALLS_GITMEM = r"git[ -]mem\b"


def run_by_a_manager(repo: Repo) -> tuple[str, ...]:
    """The hooks that call gitmem through the user's own lines."""
    root, folder = Path(repo.root), hooks_folder(repo)
    lefthook = "\n".join(_text(root / name) for name in _LEFTHOOK_FILES)
    framework = re.findall(
        r"(?m)^[ -]*id: *gitmem-?([\w-]*)", _text(root / ".pre-commit-config.yaml")
    )

    def is_run(name: str) -> bool:
        script = _text(folder / name)
        if "lefthook" in script and re.search(
            rf"(?m)^{name}:\n(?: .*\n|\n)*? .*{_CALLS_GITMEM}", lefthook
        ):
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
    if names and any((Path(repo.root) / name).is_file() for name in _LEFTHOOK_FILES):
        entries = "".join(_lefthook_entry(name) for name in names)
        return (
            f"lefthook rewrites git's hooks, so add this to its configuration:\n{entries}".rstrip()
        )
    if names and not is_private(repo, folder):
        lines = "".join(f"\n  {name}: {portable_line(name)}" for name in names)
        place = _script_folder(folder)
        return (
            f"Others share the hooks in {place}, so add a line to each of these files there:{lines}"
        )
    return ""


def _lefthook_entry(name: str) -> str:
    line = portable_line(name).replace('"$@"', "{0}").replace('"$1"', '"{1}"')
    return f"{name}:\n  commands:\n    gitmem:\n      run: '{line}'\n"


def _script_folder(folder: Path) -> Path:
    """husky generates `.husky/_`, whose files run the user's scripts one level up."""
    return folder.parent if folder.name == "_" else folder


def _text(path: Path) -> str:
    return path.read_text("utf-8", "replace") if path.is_file() else ""
