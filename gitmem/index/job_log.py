"""What has been sent, answered and stored, so that no input is paid for twice.

An answer is saved the moment it arrives. Its input counts as done only once its cards are stored.
This log cannot be rebuilt, so it has a file of its own, which outlasts the index.
"""

from __future__ import annotations

import hashlib
import json
import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any, NamedTuple

from gitmem.errors import GitmemError
from gitmem.git.repo import Repo

_SCHEMA = """
CREATE TABLE IF NOT EXISTS done (key TEXT PRIMARY KEY, failure TEXT);
CREATE TABLE IF NOT EXISTS jobs (id TEXT PRIMARY KEY, job TEXT, answer TEXT, batch TEXT, sent REAL);
CREATE TABLE IF NOT EXISTS cursors (name TEXT PRIMARY KEY, offset INTEGER, summary TEXT);
CREATE TABLE IF NOT EXISTS fixes (key TEXT PRIMARY KEY, set_aside INTEGER);
"""
_UNANSWERED_SECONDS = 30 * 24 * 3600  # How long a job that was handed to an agent is kept.


class JobInput(NamedTuple):
    """A commit, a stretch of conversation or a card in doubt, as the model was shown it."""

    id: str
    text: str
    files: dict[str, list[int]]  # The files named, each with the numbers of the lines shown.


class Job(NamedTuple):
    """One request to a model. It is stored as a JSON list, so new fields go last."""

    task: str  # commits, lookups, transcript or recheck.
    prompt: str
    keys: list[str]  # What is paid for once this is answered.
    sources: list[JobInput]
    known: list[str]  # The ids of the cards that were shown.
    cursor: Sequence[Any] = ()  # For a transcript: its cursor, where this ends, and its path.
    foreign: str = ""  # Someone else's unmerged commit, whose words or code the prompt may hold.

    @property
    def id(self) -> str:
        return digest(self.task, *self.keys)


def digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:16]


@contextmanager
def open_job_log(repo: Repo, *, wait: float = 1, create: bool = True) -> Iterator[JobLog]:
    """One run at a time, for which this waits `wait` seconds. A dead process holds no lock."""
    path, deadline = repo.state_path("distilled.sqlite", shared=True), time.monotonic() + wait
    while True:
        # A connection that lost the race keeps a shared lock, so each try has a new one.
        name = path if create or os.path.exists(path) else ":memory:"
        with closing(sqlite3.connect(name, timeout=0)) as db:
            if _lock(db, path):
                yield JobLog(db)
                return
        if time.monotonic() >= deadline:
            raise GitmemError("another distill is running", "Wait for it to end.")
        time.sleep((1 + os.urandom(1)[0]) / 1000)


def _lock(db: sqlite3.Connection, path: str) -> bool:
    try:
        db.execute("PRAGMA locking_mode = EXCLUSIVE")
        db.executescript(f"BEGIN EXCLUSIVE; {_SCHEMA} COMMIT;")
        if db.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
            raise sqlite3.DatabaseError("it is damaged")
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorname", "") == "SQLITE_BUSY":
            return False
        hint = "Deleting it loses no card, but what was distilled would be paid for again."
        raise GitmemError(f"cannot use {path}: {error}", hint) from None
    return True


class JobLog:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def done_or_in_flight(self) -> set[str]:
        """The keys that are done, failed, answered, or waiting in a batch."""
        keys = {key for (key,) in self._db.execute("SELECT key FROM done")}
        busy = self._jobs("answer IS NOT NULL OR batch IS NOT NULL")
        return keys.union(*(job.keys for job, _ in busy))

    def done(self) -> set[str]:
        """The keys that got a usable answer."""
        return {key for (key,) in self._db.execute("SELECT key FROM done WHERE failure = ''")}

    def fixes(self, *, set_aside: bool = False) -> set[str]:
        """The keys of the fixes that a model has studied, or that the first pass set aside."""
        rows = self._db.execute("SELECT key FROM fixes WHERE set_aside = ?", (set_aside,))
        return {key for (key,) in rows}

    def add_fixes(self, keys: Sequence[str], *, set_aside: bool = False) -> None:
        with self._db:
            rows = ((key, set_aside) for key in keys)
            self._db.executemany("REPLACE INTO fixes VALUES (?, ?)", rows)

    def hold(self, jobs: Sequence[Job], batch: str | None = None) -> None:
        """Keep jobs whose answers will come later."""
        rows = ((job.id, json.dumps(job), batch, time.time()) for job in jobs)
        stale = "DELETE FROM jobs WHERE answer IS NULL AND batch IS NULL AND sent BETWEEN 1 AND ?"
        with self._db:
            self._db.execute(stale, (time.time() - _UNANSWERED_SECONDS,))
            self._db.executemany("REPLACE INTO jobs VALUES (?, ?, NULL, ?, ?)", rows)

    def held(self, job_id: str) -> Job | None:
        return next((job for job, _ in self._jobs("id = ?", job_id)), None)

    def unanswered(self, task: str) -> list[Job]:
        """The jobs of one task that are held, and in no batch."""
        return [
            job for job, _ in self._jobs("answer IS NULL AND batch IS NULL") if job.task == task
        ]

    def batches(self) -> list[tuple[str, float]]:
        sql = "SELECT batch, min(sent) FROM jobs WHERE batch IS NOT NULL GROUP BY batch"
        return self._db.execute(sql).fetchall()

    def release(self, batch: str) -> int:
        """Put back what a batch left unanswered. Returns how many jobs that is."""
        with self._db:
            sql = "UPDATE jobs SET batch = NULL WHERE batch = ?"
            return self._db.execute(sql, (batch,)).rowcount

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
            (job._replace(sources=[JobInput(*source) for source in job.sources]), answer)
            for job, answer in jobs
        ]
