"""The fixes in this worktree's history, and the file in which each of their hunks stands now."""

import json
import os
import sqlite3
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing, suppress
from typing import Any, NamedTuple

from gitmem.database import (
    HOOK_WAIT_SECONDS,
    WAIT_SECONDS,
    Database,
    GarbledError,
    unpack,
    worktree_copy,
)
from gitmem.files import remove_file
from gitmem.git.repo import Repo

# `fixes.fix` is null until the commit is read, and `hunks.stands` until the hunk is looked for.
_SCHEMA = """
CREATE TABLE progress (only INTEGER PRIMARY KEY, value TEXT);
CREATE TABLE fixes (id TEXT PRIMARY KEY, fix TEXT);
CREATE TABLE hunks (id TEXT, path BLOB, stands INT, lines BLOB);
CREATE INDEX by_fix ON hunks (id);
CREATE INDEX by_path ON hunks (path);
CREATE INDEX by_standing ON hunks (stands, id)
"""


class Fix(NamedTuple):
    """A fix, with text that is redacted, and empty where it may not be quoted."""

    commit: str
    is_revert: bool = False
    subject: str = ""
    reason: str = ""
    tests: Sequence[str] = ()  # The test files that it changed.
    time: int = 0
    is_inferred: bool = False  # Its message does not say that it is a fix.


class Progress(NamedTuple):
    head: str = ""
    inputs: str = ""  # What else the contents depend on.
    unfinished: bool = False  # A deadline passed.
    deferred: bool = False  # Some work needs the network, or more time than a hook has.
    guarded: int = 0


class StoredHunk(NamedTuple):
    key: int
    commit: str
    path: str
    lines: list[list[str]]


class FixIndex:
    def __init__(self, repo: Repo, *, in_hook: bool) -> None:
        path = worktree_copy(repo, "guard.sqlite")
        self.database = Database(path, _SCHEMA, HOOK_WAIT_SECONDS if in_hook else WAIT_SECONDS)

    @property
    def progress(self) -> Progress:
        text = self.database.value("SELECT value FROM progress")
        return unpack(text or "[]", lambda values: Progress(*values))

    def save(self, progress: Progress) -> None:
        guarded = self.database.value("SELECT count(DISTINCT id) FROM hunks WHERE stands = 1")
        text = json.dumps(progress._replace(guarded=guarded))
        self.database.run("REPLACE INTO progress VALUES (1, ?)", text)

    def commits(self) -> list[str]:
        return [commit for (commit,) in self.database.rows("SELECT id FROM fixes")]

    def queue(self, commits: Iterable[str]) -> None:
        """Give them oldest first."""
        self.database.run_each("INSERT INTO fixes VALUES (?, NULL)", zip(commits))

    def unread(self) -> list[str]:
        """Newest first."""
        sql = "SELECT id FROM fixes WHERE fix IS NULL ORDER BY rowid DESC"
        return [commit for (commit,) in self.database.rows(sql)]

    def add(self, fixes: Iterable[tuple[Fix, Sequence[tuple[str, Sequence[Any]]]]]) -> None:
        """Store what was read of queued fixes: each with its hunks, and each hunk with its path."""
        sql = "UPDATE fixes SET fix = ? WHERE id = ? AND fix IS NULL"
        for fix, hunks in fixes:
            self.database.run(sql, json.dumps(fix), fix.commit)
            if self.database.value("SELECT changes()"):  # Or another process was quicker.
                rows = ((fix.commit, os.fsencode(path), _packed(lines)) for path, lines in hunks)
                self.database.run_each("INSERT INTO hunks VALUES (?, ?, NULL, ?)", rows)

    def drop(self, commits: Sequence[str]) -> None:
        for table in ("fixes", "hunks"):
            self.database.rows_in(f"DELETE FROM {table} WHERE id IN (?)", commits)

    def follow(self, edited: Iterable[str], renamed: Mapping[str, str], *, lost_too: bool) -> None:
        """Rename files, and mark the hunks that must be looked for again."""
        sql = "SELECT path, rowid FROM hunks WHERE path IN (?)"
        moves = self.database.rows_in(sql, map(os.fsencode, renamed))
        rows = ((os.fsencode(renamed[os.fsdecode(path)]), key) for path, key in moves)
        self.database.run_each("UPDATE hunks SET path = ? WHERE rowid = ?", rows)
        sql = "UPDATE hunks SET stands = NULL WHERE "
        self.database.rows_in(sql + "path IN (?)", map(os.fsencode, edited))
        self.database.run(sql + "stands = 0 AND ?", lost_too)

    def unplaced(self) -> list[StoredHunk]:
        sql = "SELECT rowid, id, path, lines FROM hunks WHERE stands IS NULL ORDER BY path"
        return list(map(_hunk, self.database.rows(sql)))

    def place(self, places: Iterable[tuple[int, str, bool]]) -> None:
        """Record, by its key, each hunk's file and whether it stands there."""
        rows = [(os.fsencode(path), stands, key) for key, path, stands in places]
        sql = "UPDATE hunks SET path = ?, stands = ? WHERE rowid = ?"
        self.database.transaction(lambda: self.database.run_each(sql, rows))

    def hunks_in(self, paths: Iterable[str]) -> list[StoredHunk]:
        """The hunks that stand in these files, or have yet to be looked for there."""
        sql = "SELECT rowid, id, path, lines FROM hunks WHERE stands IS NOT 0 AND path IN (?)"
        return list(map(_hunk, self.database.rows_in(sql, map(os.fsencode, paths))))

    def still_present(self, commits: Iterable[str] | None = None) -> list[tuple[Fix, list[str]]]:
        """Each of these fixes, or of all, that is guarded, with its files. Newest first."""
        sql = "SELECT fixes.rowid, fix, path FROM fixes JOIN hunks USING (id) WHERE stands IS NOT 0"
        rows = (
            self.database.rows(sql)
            if commits is None
            else self.database.rows_in(f"{sql} AND id IN (?)", commits)
        )
        files: dict[str, set[str]] = {}
        for _, text, path in sorted(rows, key=lambda row: row[0], reverse=True):
            files.setdefault(text, set()).add(os.fsdecode(path))
        found = [(unpack(text, lambda v: Fix(*v)), sorted(paths)) for text, paths in files.items()]
        return sorted(found, key=lambda pair: -pair[0].time)


def take_earlier_fixes(repo: Repo, keep: Callable[[list[str]], None]) -> None:
    """Hand over the fixes in the index of gitmem 0.2: the only list of those from `sync --all`."""
    path = repo.state_path("fixes.sqlite")
    if os.path.exists(path):
        with suppress(sqlite3.Error), closing(sqlite3.connect(path)) as earlier:
            keep([commit for (commit,) in earlier.execute("SELECT id FROM fixes")])
        with suppress(OSError):
            remove_file(path)


def _packed(lines: Sequence[Sequence[str]]) -> bytes:
    return zlib.compress(json.dumps(lines).encode(), 1)


def _hunk(row: Sequence[Any]) -> StoredHunk:
    try:
        return StoredHunk(row[0], row[1], os.fsdecode(row[2]), json.loads(zlib.decompress(row[3])))
    except (zlib.error, ValueError, TypeError) as error:
        raise GarbledError(error) from error
