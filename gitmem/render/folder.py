"""Write rule files into a folder that gitmem owns, and nowhere else."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from contextlib import suppress

from gitmem.files import inside, remove_file, write_atomically

_STEM = r"[a-z0-9_-]+-[0-9a-f]{6}"
RULE_NAME = rf"{_STEM}\.md"
IGNORE_FILE = ".gitignore"
_IGNORE_ALL = b"# Written by `git mem sync` from the cards that hold in this checkout.\n*\n"
_LEFT_BY_A_CRASH = rf"(?:{_STEM}[.a-z]+|\.gitignore)\.[0-9a-f]{{8}}\.tmp"


def write_folder(
    root: str, folder: str, files: Mapping[str, str], *, ignored: bool = True, suffix: str = ".md"
) -> None:
    """Make these the folder's only rules. A file that gitmem would not have named is left alone."""
    if not files and not os.path.lexists(os.path.join(root, folder)):
        return
    path = inside(root, folder, linked_folder=ignored)  # git stages nothing beyond a link.
    os.makedirs(path, exist_ok=True)
    # Withheld cards go first, so that a full disk cannot leave one being served.
    for name in os.listdir(path):
        if name not in files and re.fullmatch(f"{_STEM}{suffix}|{_LEFT_BY_A_CRASH}", name):
            remove_file(os.path.join(path, name))
    if ignored and files:
        write_atomically(os.path.join(path, IGNORE_FILE), _IGNORE_ALL)
    elif not ignored or os.listdir(path) == [IGNORE_FILE]:
        remove_file(os.path.join(path, IGNORE_FILE))
    for name, text in files.items():
        write_atomically(os.path.join(path, name), text.encode())
    with suppress(OSError):
        os.rmdir(path)
