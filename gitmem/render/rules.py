"""The folders that hold the rules: where they are, what they hold, and whether that is current."""

from __future__ import annotations

import os
import re
import zlib
from collections.abc import Mapping
from contextlib import suppress

from gitmem.clients import AGENTS_FILE, PATH_RULES, connected
from gitmem.files import (
    folder_signature,
    inside,
    read_inside,
    remove_file,
    signature,
    write_atomically,
)
from gitmem.git.checkout import RULES_PREFIX
from gitmem.git.repo import Repo, decode
from gitmem.git.staging import tracked
from gitmem.index.index import Index
from gitmem.index.state import Rendered
from gitmem.render.exported import CLAUDE_FILES
from gitmem.settings import TEMPLATES_FOLDER, Settings

USER_FOLDER = "gitmem"
LOCAL_FOLDER = f"{RULES_PREFIX}-local"  # Where rules are committed, for all that is not.
SOURCE_FILE = f"{RULES_PREFIX}/SOURCE"  # Names the memory commit that committed rules come from.
_STEM = r"[a-z0-9_-]+-[0-9a-f]{6}"
RULE_NAME = rf"{_STEM}\.md"
_IGNORE_FILE = ".gitignore"
_IGNORE_ALL = b"# Written by `git mem sync` from the cards that hold in this checkout.\n*\n"
_LEFT_BY_A_CRASH = rf"(?:{_STEM}[.a-z]+|\.gitignore)\.[0-9a-f]{{8}}\.tmp"
_MAX_RULE_BYTES = 1_000_000


def claude_folder() -> str:
    return os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")


def user_rules_root() -> str:
    """The folder of the rules that Claude Code loads in every project."""
    return os.path.join(claude_folder(), "rules")


def commits_rules(root: str, settings: Settings) -> bool:
    return settings.commit_rules or os.path.lexists(os.path.join(root, SOURCE_FILE))


def last_rendered(repo: Repo, index: Index, settings: Settings) -> Rendered | None:
    """What the rules hold; None if they are out of date."""
    last = index.state.rendered
    return last[1] if last and last[0] == rule_inputs(repo, index, settings) else None


def rule_inputs(repo: Repo, index: Index, settings: Settings) -> str:
    """Text that changes whenever the rules may have to. It takes only a look at file times."""
    agents, names = connected(repo), [RULES_PREFIX, LOCAL_FOLDER, TEMPLATES_FOLDER]
    for agent, (parent, _) in PATH_RULES.items():  # Exports lie in the parent.
        names += [parent, f"{parent}/gitmem"] if agent in agents else [parent]
    folders = [os.path.join(repo.root, name) for name in names]
    folders.append(os.path.join(user_rules_root(), USER_FOLDER))
    files = repr([sorted(folder_signature(folder).items()) for folder in folders] + [folders])
    for name in (AGENTS_FILE, *CLAUDE_FILES):
        files += signature(os.path.realpath(os.path.join(repo.root, name)))
    return repr([index.state.generation, settings, agents, zlib.crc32(ascii(files).encode())])


def write_folder(root: str, folder: str, files: Mapping[str, str], *, suffix: str = ".md") -> None:
    """Make these the only rules in a folder that ignores itself. Others' files are left alone."""
    if not files and not os.path.lexists(os.path.join(root, folder)):
        return
    path = inside(root, folder, linked_folder=True)
    os.makedirs(path, exist_ok=True)
    # Withheld cards go first, so that a full disk cannot leave one being served.
    for name in os.listdir(path):
        if name not in files and re.fullmatch(f"{_STEM}{suffix}|{_LEFT_BY_A_CRASH}", name):
            remove_file(os.path.join(path, name))
    if files:
        write_atomically(os.path.join(path, _IGNORE_FILE), _IGNORE_ALL)
    elif os.listdir(path) == [_IGNORE_FILE]:
        remove_file(os.path.join(path, _IGNORE_FILE))
    for name, text in files.items():
        write_atomically(os.path.join(path, name), text.encode())
    with suppress(OSError):
        os.rmdir(path)


def rules_on_disk(root: str) -> dict[str, str]:
    if not os.path.isdir(os.path.join(root, RULES_PREFIX)):
        return {}
    names = (
        n for n in sorted(os.listdir(inside(root, RULES_PREFIX))) if re.fullmatch(RULE_NAME, n)
    )
    files = {name: read_inside(root, f"{RULES_PREFIX}/{name}", _MAX_RULE_BYTES) for name in names}
    return {name: decode(data or b"").replace("\r\n", "\n") for name, data in files.items()}


def clear_ignored(repo: Repo) -> None:
    """Remove what was rendered here before the folder became a tracked one."""
    if not os.path.lexists(os.path.join(repo.root, RULES_PREFIX, _IGNORE_FILE)):
        return
    folder, kept = inside(repo.root, RULES_PREFIX), tracked(repo, RULES_PREFIX)
    for name in (*rules_on_disk(repo.root), _IGNORE_FILE):
        if f"{RULES_PREFIX}/{name}" not in kept:
            remove_file(os.path.join(folder, name))
