"""What each check matched when the work tree was last scanned, so that only changes are read."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import Any

from gitmem.database import Database, unpack
from gitmem.git.repo import Repo
from gitmem.git.status import Status

_WAIT_SECONDS = 5
_SCHEMA = "CREATE TABLE scan (only INTEGER PRIMARY KEY, status TEXT, matches TEXT)"


class ScanCache:
    """Matches go by a key that stands for a check, its scope and the files that are left out."""

    def __init__(self, repo: Repo) -> None:
        self._database = Database(repo.state_path("scans.sqlite"), _SCHEMA, _WAIT_SECONDS)

    def read(self) -> tuple[Status | None, dict[str, list[Any]]]:
        """The work tree's status at the last scan, and its matches."""

        def load() -> tuple[Status | None, dict[str, list[Any]]]:
            for status, matches in self._database.rows("SELECT status, matches FROM scan"):
                return unpack(status, Status._make), unpack(matches, dict)
            return None, {}

        return self._database.guarded(load)

    def write(self, status: Status, matches: Mapping[str, Sequence[Any]]) -> None:
        self._database.run(
            "REPLACE INTO scan VALUES (1, ?, ?)", *map(json.dumps, (status, matches))
        )
