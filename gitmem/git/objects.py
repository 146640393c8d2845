"""Read git objects through one long-lived `git cat-file`."""

from __future__ import annotations

import os
import subprocess
import weakref
from collections.abc import Iterable
from typing import IO, cast

from gitmem.git.repo import Repo

MAX_BLOB_BYTES = 2_000_000
_BATCH = 50  # Requests that surely fit in a pipe, so neither side blocks the other.


class Objects:
    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._process: subprocess.Popen[bytes] | None = None

    def read(self, name: str, limit: int = MAX_BLOB_BYTES) -> bytes | None:
        """The blob named by an id or `REV:PATH`; None if absent or larger than `limit`."""
        found = self._look_up("contents", name)
        if found is None or self._process is None:
            return None
        if found[2] > limit:
            self._process.kill()  # Quicker than reading what git has begun to send.
            self._process = None
            return None
        data = cast("IO[bytes]", self._process.stdout).read(found[2] + 1)[:-1]
        return data if found[1] == "blob" else None

    def describe(self, name: str) -> tuple[str, str, int] | None:
        """An object's id, type and size; None if absent."""
        return self._look_up("info", name)

    def _look_up(self, command: str, name: str) -> tuple[str, str, int] | None:
        if not name or "\n" in name:
            return None
        header = self._ask([f"{command} {name}"]).readline()
        if not header:
            # Older git dies on a partial clone's missing blob when it may not fetch.
            self._process = None
            return None
        oid, kind, size = ["", *header.decode(errors="replace").split()][-3:]
        return (oid, kind, int(size)) if size.isdigit() else None

    def read_many(self, oids: Iterable[str]) -> dict[str, bytes]:
        """Blobs by id, whatever their size. Absent ones are left out."""
        wanted = list(oids)
        found: dict[str, bytes] = {}
        for start in range(0, len(wanted), _BATCH):
            batch = wanted[start : start + _BATCH]
            answers = self._ask([f"contents {oid}" for oid in batch])
            for position, oid in enumerate(batch):
                header = answers.readline().split()
                if not header:
                    self._process = None
                    return found | self.read_many(wanted[start + position + 1 :])
                if header[-1].isdigit():
                    found[oid] = answers.read(int(header[-1]) + 1)[:-1]
        return found

    def _ask(self, requests: list[str]) -> IO[bytes]:
        if self._process is None:
            self._process = self._repo.spawn("cat-file", "--batch-command")
            weakref.finalize(self, self._process.communicate)
        pipe = cast("IO[bytes]", self._process.stdin)
        pipe.write(os.fsencode("".join(f"{request}\n" for request in requests)))
        pipe.flush()
        return cast("IO[bytes]", self._process.stdout)
