"""What has been sent, answered and stored, so that no input is paid for twice.

An answer is saved the moment it arrives. Its input counts as done only once its cards are stored.
"""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any

from gitmem.distill.job import Job, Source
from gitmem.errors import GitmemError
from gitmem.git.repo import Repo

_SCHEMA = """
CREATE TABLE IF NOT EXISTS done (key TEXT PRIMARY KEY, failure TEXT);
CREATE TABLE IF NOT EXISTS jobs (id TEXT PRIMARY KEY, job TEXT, answer TEXT, batch TEXT, sent REAL);
CREATE TABLE IF NOT EXISTS cursors (name TEXT PRIMARY KEY, offset INTEGER, summary TEXT);
"""


@contextmanager
def open_ledger(repo: Repo) -> Iterator[Ledger]:
    """One run at a time. The system frees the lock if the process dies."""
    path = repo.state_path("distilled.sqlite", shared=True)
    with closing(sqlite3.connect(path, timeout=0)) as db:
        try:
            db.execute("PRAGMA locking_mode = EXCLUSIVE")
            db.executescript(f"BEGIN EXCLUSIVE; {_SCHEMA} COMMIT;")
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorname == "SQLITE_BUSY":
                raise GitmemError("another distill is running", "Wait for it to end.") from None
            hint = "Deleting it loses no card, but what was distilled would be paid for again."
            raise GitmemError(f"cannot use {path}: {error}", hint) from None
        yield Ledger(db)


class Ledger:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def spoken_for(self) -> set[str]:
        """The keys that are done, answered, or waiting in a batch."""
        keys = {key for (key,) in self._db.execute("SELECT key FROM done")}
        busy = self._jobs("answer IS NOT NULL OR batch IS NOT NULL")
        return keys.union(*(job.keys for job, _ in busy))

    def is_done(self, job: Job) -> bool:
        sql = "SELECT 1 FROM done WHERE key = ?"
        return all(self._db.execute(sql, (key,)).fetchone() for key in job.keys)

    def hold(self, jobs: Sequence[Job], batch: str | None = None, sent: float = 0) -> None:
        """Keep jobs whose answers will come later."""
        rows = ((job.id, json.dumps(job), batch, sent) for job in jobs)
        with self._db:
            self._db.executemany("REPLACE INTO jobs VALUES (?, ?, NULL, ?, ?)", rows)

    def held(self, job_id: str) -> Job | None:
        return next((job for job, _ in self._jobs("id = ?", job_id)), None)

    def batches(self) -> list[tuple[str, float]]:
        sql = "SELECT DISTINCT batch, sent FROM jobs WHERE batch IS NOT NULL"
        return self._db.execute(sql).fetchall()

    def release(self, batch: str) -> int:
        """Put back what a batch left unanswered. Returns how many jobs that is."""
        with self._db:
            return self._db.execute("DELETE FROM jobs WHERE batch = ?", (batch,)).rowcount

    def save_answer(self, job: Job, data: Any, failure: str) -> None:
        row = (job.id, json.dumps(job), json.dumps([data, failure]))
        with self._db:
            self._db.execute("REPLACE INTO jobs VALUES (?, ?, ?, NULL, 0)", row)

    def answered(self) -> list[tuple[Job, Any, str]]:
        found = ((job, json.loads(answer)) for job, answer in self._jobs("answer IS NOT NULL"))
        return [(job, data, failure) for job, (data, failure) in found]

    def finish(self, job: Job, failure: str, summary: str) -> None:
        with self._db:
            self._db.executemany(
                "REPLACE INTO done VALUES (?, ?)", ((k, failure) for k in job.keys)
            )
            self._db.execute("DELETE FROM jobs WHERE id = ?", (job.id,))
            if job.cursor:
                self._db.execute(
                    "REPLACE INTO cursors VALUES (?, ?, ?)", (*job.cursor[:2], summary)
                )

    def cursor(self, name: str) -> tuple[int, str]:
        """How far a transcript has been read, and the summary of that much."""
        sql = "SELECT offset, summary FROM cursors WHERE name = ?"
        return self._db.execute(sql, (name,)).fetchone() or (0, "")

    def forget_failures(self) -> None:
        with self._db:
            self._db.execute("DELETE FROM done WHERE failure != ''")

    def _jobs(self, condition: str, *values: str) -> list[tuple[Job, str]]:
        rows = self._db.execute(f"SELECT job, answer FROM jobs WHERE {condition}", values)
        jobs = ((Job(*json.loads(text)), answer) for text, answer in rows.fetchall())
        return [
            (job._replace(sources=[Source(*one) for one in job.sources]), answer)
            for job, answer in jobs
        ]
