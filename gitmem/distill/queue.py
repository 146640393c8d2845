"""The conversations that have ended and are not yet distilled. Only their paths are kept."""

from __future__ import annotations

import json
import os
import zlib
from contextlib import suppress
from typing import NamedTuple

from gitmem.files import write_atomically
from gitmem.git.repo import Repo


class Queued(NamedTuple):
    path: str
    remembered: bool  # Whether what the user asked to have remembered is stored.


def add(repo: Repo, path: str, *, remembered: bool = False) -> None:
    os.makedirs(_folder(repo), exist_ok=True)
    write_atomically(_file(repo, path), json.dumps([os.path.abspath(path), remembered]).encode())


def remove(repo: Repo, path: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(_file(repo, path))


def waiting(repo: Repo) -> list[Queued]:
    """Claude Code deletes old transcripts, which then leave the queue."""
    folder, found = _folder(repo), []
    for name in sorted(os.listdir(folder)) if os.path.isdir(folder) else ():
        with (
            suppress(OSError, ValueError, TypeError),
            open(os.path.join(folder, name), "rb") as file,
        ):
            found += [Queued(*json.load(file))] if name.endswith(".json") else []
    for one in (one for one in found if not os.path.isfile(one.path)):
        remove(repo, one.path)
    return [one for one in found if os.path.isfile(one.path)]


def _folder(repo: Repo) -> str:
    return repo.state_path("queue", shared=True)


def _file(repo: Repo, path: str) -> str:
    return os.path.join(_folder(repo), f"{zlib.crc32(os.fsencode(os.path.abspath(path))):08x}.json")
