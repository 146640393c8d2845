"""What each check matched when the work tree was last scanned, so that only changes are read."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from gitmem.database import Database, unpack
from gitmem.git.repo import Repo
from gitmem.git.status import Status

_WAIT_SECONDS = 5
_SCHEMA = "CREATE TABLE scans (status TEXT, results TEXT)"


class Scanned(NamedTuple):
    status: Status  # Of the work tree then.
    matches: Sequence[Sequence[Any]]


class ScanCache:
    """Results go by a key that stands for a check, its scope and the files that are left out."""

    def __init__(self, repo: Repo) -> None:
        self._database = Database(repo.state_path("scans.sqlite"), _SCHEMA, _WAIT_SECONDS)

    def read(self) -> dict[str, Scanned]:
        def read_all() -> dict[str, Scanned]:
            found: dict[str, Scanned] = {}
            for status, results in self._database.rows("SELECT status, results FROM scans"):
                then = unpack(status, Status._make)
                found |= {key: Scanned(then, rows) for key, rows in unpack(results, dict).items()}
            return found

        return self._database.guarded(read_all)

    def replace(self, scans: Mapping[str, Scanned]) -> None:
        by_status: dict[str, dict[str, Any]] = {}
        texts = {id(scan.status): scan.status for scan in scans.values()}
        spelled = {key: json.dumps(status) for key, status in texts.items()}
        for key, scan in scans.items():
            by_status.setdefault(spelled[id(scan.status)], {})[key] = scan.matches

        def write() -> None:
            self._database.run("DELETE FROM scans")
            rows = ((status, json.dumps(results)) for status, results in by_status.items())
            self._database.run_each("INSERT INTO scans VALUES (?, ?)", rows)

        self._database.transaction(write)
