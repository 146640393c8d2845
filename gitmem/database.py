"""A SQLite file of derived data, emptied when it is damaged or from another version."""

import json
import os
import sqlite3
import zlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing, suppress
from typing import Any, TypeVar

from gitmem import __version__
from gitmem.git.repo import Repo

WAIT_SECONDS = 120  # For another process's lock.
HOOK_WAIT_SECONDS = 1
_NOT_DAMAGE = ("BUSY", "LOCKED", "FULL", "IOERR", "CANTOPEN", "READONLY", "NOMEM")
_CUT_SHORT = "SQLITE_IOERR_SHORT_READ"  # The file ends inside a long value.
_KEYS_PER_QUERY = 500

Result = TypeVar("Result")


class GarbledError(Exception):
    """SQLite finds the file sound, but a value in it cannot be read."""


def is_damage(error: BaseException) -> bool:
    """Whether deleting the file would cure this error."""
    if isinstance(error, sqlite3.DatabaseError):
        name = getattr(error, "sqlite_errorname", "") or ""
        return name == _CUT_SHORT or not any(word in name for word in _NOT_DAMAGE)
    return isinstance(error, GarbledError)


def explain(error: BaseException) -> str:
    """What to tell the user if SQLite failed through no fault of gitmem's; otherwise empty."""
    is_machine = isinstance(error, sqlite3.OperationalError)
    return f"cannot use the index in the git directory: {error}" if is_machine else ""


def unpack(text: Any, build: Callable[[Any], Result]) -> Result:
    """The value that `build` makes of stored JSON."""
    try:
        return build(json.loads(text))
    except (ValueError, TypeError, LookupError, AttributeError) as error:
        raise GarbledError(error) from error


def worktree_copy(repo: Repo, name: str) -> str:
    """The path of this worktree's database. A new worktree starts from the main one's."""
    path, main = repo.state_path(name), repo.state_path(name, shared=True)
    if not os.path.exists(path) and os.path.exists(main):
        with suppress(sqlite3.Error), closing(sqlite3.connect(main, timeout=0)) as connection:
            connection.execute("VACUUM INTO ?", (path,))
    return path


class Database:
    """On damage, only the query or transaction that met it is repeated, after `refill`."""

    def __init__(
        self,
        path: str,
        schema: str,
        wait: float = WAIT_SECONDS,
        refill: Callable[[], object] = lambda: None,
    ) -> None:
        # In a read-only checkout everything is derived afresh, in memory.
        is_writable = os.access(os.path.dirname(path), os.W_OK) and (
            os.access(path, os.W_OK) or not os.path.exists(path)
        )
        self._path = path if is_writable else ":memory:"
        self._schema, self._wait, self._refill = schema, wait, refill
        # Positive, as an empty database has version 0.
        self._version = zlib.crc32(f"{__version__} {schema}".encode()) >> 1 | 1
        self._connection: sqlite3.Connection | None = None
        self._guarded = False

    def rows(self, sql: str, *values: Any) -> list[Any]:
        return self.guarded(lambda: self._connect().execute(sql, values).fetchall())

    def value(self, sql: str, *values: Any) -> Any:
        return next((row[0] for row in self.rows(sql, *values)), None)

    def run(self, sql: str, *values: Any) -> None:
        self.rows(sql, *values)

    def run_each(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        """For use inside `transaction`."""
        self._connect().executemany(sql, rows)

    def rows_in(self, sql: str, keys: Iterable[Any]) -> list[Any]:
        """The rows of a query that has `IN (?)`, for any number of keys."""
        wanted = list(keys)
        parts = (wanted[at : at + _KEYS_PER_QUERY] for at in range(0, len(wanted), _KEYS_PER_QUERY))
        return [
            row
            for part in parts
            for row in self.rows(sql.replace("(?)", f"({','.join('?' * len(part))})"), *part)
        ]

    def transaction(self, action: Callable[[], Result]) -> Result:
        """One writer at a time, all or nothing. The system frees the lock if the process dies."""

        def attempt() -> Result:
            connection = self._connect()
            if connection.in_transaction:
                return action()
            connection.execute("BEGIN IMMEDIATE")
            with connection:
                return action()

        return self.guarded(attempt)

    def guarded(self, action: Callable[[], Result]) -> Result:
        """Run something that only uses this database; again, on a new one, if it is damaged."""
        if self._guarded:
            return action()
        self._guarded = True
        try:
            return action()
        except Exception as error:
            if not is_damage(error):
                raise
            self._delete()
            self._refill()
            return action()
        finally:
            self._guarded = False

    def _connect(self) -> sqlite3.Connection:
        if self._connection is None:
            self._connection = sqlite3.connect(self._path, timeout=self._wait, isolation_level=None)
            self.run("PRAGMA synchronous = OFF")
            if self.value("PRAGMA user_version") != self._version:
                self.transaction(self._start_afresh)
        return self._connection

    def _start_afresh(self) -> None:
        if self.value("PRAGMA user_version") == self._version:
            return  # Another process did so while this one waited.
        # A virtual table goes first, and takes its own helper tables with it.
        tables = "SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY rootpage"
        for (name,) in self.rows(tables):
            if not name.startswith("sqlite_"):
                self.run(f'DROP TABLE IF EXISTS "{name}"')
        for statement in self._schema.split(";"):
            self.run(statement)
        self.run(f"PRAGMA user_version = {self._version}")

    def _delete(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None
        for path in (f"{self._path}-journal", self._path):
            with suppress(FileNotFoundError):
                os.unlink(path)
