"""Change an agent's files in a worktree so that `uninstall` can put every byte back.

A file that gitmem creates is listed in `info/exclude`, which keeps it out of `git status` and marks
it as gitmem's. Of any other, the first version is kept. Names are from the root, with no link left.
"""

import os
import re
from contextlib import suppress
from pathlib import Path

from gitmem.files import inside, read_inside, write_atomically
from gitmem.git import staging
from gitmem.git.repo import Repo
from gitmem.programs import NAME

_MARK = "# Written by `git mem init`:\n/"
_EXCLUDED = rf"{_MARK}(.*)\n".encode()
_MAX_BYTES = 2_000_000


def read(repo: Repo, name: str) -> bytes | None:
    return read_inside(repo.root, name, _MAX_BYTES)


def write(repo: Repo, name: str, data: bytes) -> None:
    if read(repo, name) is None and name not in created(repo):
        line = re.sub(r"[\\*?\[ ]", r"\\\g<0>", name)
        _write_excludes(repo, os.fsencode(f"{_MARK}{line}\n") + _excludes(repo))
    _replace(repo, name, data)


def keep_original(repo: Repo, name: str, data: bytes) -> None:
    """A version without gitmem, such as one that a pull brought, replaces the one kept before."""
    backup = _backup(repo, name)
    if NAME.encode() not in data or not (backup.exists() or name in created(repo)):
        write_atomically(str(backup), data, 0o600)


def original(repo: Repo, name: str) -> bytes | None:
    """The file as it was before gitmem first changed it; None if gitmem created it."""
    return backup.read_bytes() if (backup := _backup(repo, name)).exists() else None


def restore(repo: Repo, name: str, data: bytes | None) -> None:
    """Give a file its last content from gitmem. None deletes it, unless it is tracked by now."""
    if data is not None:
        _replace(repo, name, data)
    elif not staging.tracked(repo, name):
        Path(inside(repo.root, name)).unlink(missing_ok=True)
    _backup(repo, name).unlink(missing_ok=True)


def remove_empty_folders(repo: Repo, name: str) -> None:
    """Remove the folders above a file. A link stops this, so its target stays."""
    with suppress(OSError):
        while name := os.path.dirname(name):
            if os.path.lexists(folder := os.path.join(repo.root, name)):
                os.rmdir(folder)


def created(repo: Repo) -> list[str]:
    lines = map(os.fsdecode, re.findall(_EXCLUDED, _excludes(repo)))
    return [re.sub(r"\\(.)", r"\1", line) for line in lines]


def stop_excluding(repo: Repo) -> None:
    if created(repo):
        _write_excludes(repo, re.sub(_EXCLUDED, b"", _excludes(repo)))


def _backup(repo: Repo, name: str) -> Path:
    return Path(repo.state_path("before-" + name.removeprefix(".claude/").replace("/", "-")))


def _replace(repo: Repo, name: str, data: bytes) -> None:
    path = Path(inside(repo.root, name))
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(str(path), data, path.stat().st_mode & 0o777 if path.exists() else 0o666)


def _excludes(repo: Repo) -> bytes:
    file = Path(repo.common_dir, "info", "exclude")
    return file.read_bytes() if file.is_file() else b""


def _write_excludes(repo: Repo, data: bytes) -> None:
    Path(repo.common_dir, "info").mkdir(exist_ok=True)
    write_atomically(os.path.join(repo.common_dir, "info", "exclude"), data)
