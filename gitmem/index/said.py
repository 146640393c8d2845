"""The one record of what gitmem said, to whom and when. It never leaves this machine.

A conversation reads it so as not to repeat itself, ranking reads the uses of each card, and the
evidence of what helped is counted from it. Nothing here can be derived again, so it has a file of
its own, which all worktrees share and no rebuild of the index touches.
"""

import os
import sqlite3
import time
from collections.abc import Callable, Collection, Iterable
from contextlib import closing, suppress
from enum import StrEnum
from typing import Any, NamedTuple

from gitmem.git.repo import Repo

_DAY = 24 * 3600
_WAIT_SECONDS = 1
_SCHEMA = """
CREATE TABLE IF NOT EXISTS said (
    kind TEXT, card TEXT, fix TEXT, detail TEXT, path BLOB, line INT, tokens INT,
    channel TEXT, session TEXT, time REAL);
CREATE INDEX IF NOT EXISTS by_session ON said (session);
CREATE INDEX IF NOT EXISTS by_kind ON said (kind, time);
PRAGMA user_version = 1
"""


class Channel(StrEnum):
    HOOK = "hook"  # An agent's hook.
    RULES = "rules"  # A rule file that an agent's client reported loading.
    COMMIT = "commit"  # git's pre-commit hook.
    REQUEST = "request"  # A command or an MCP tool that somebody called.


class Kind(StrEnum):
    # The remarks on a change, by their rule.
    REPEATS_MISTAKE = "repeats-mistake"
    TRIGGER = "trigger"
    UNDOES_FIX = "undoes-fix"
    DOUBT = "doubt"
    COUPLING = "coupling"
    STALE_LINE = "stale-line"
    BAD_PATTERN = "bad-pattern"
    QUIET_CHECK = "quiet-check"
    # What else an agent is told.
    CARD = "card"
    REMINDER = "reminder"  # A card again, at the command or the error that it is about.
    COMMAND_STOPPED = "command-stopped"
    BRIEF = "brief"
    TOOL_RESULT = "tool-result"  # Of the MCP tool in `detail`.
    PAST_FIX = "past-fix"  # A prompt described a bug that was fixed before.
    FIX_QUESTION = "fix-question"
    CORRECTION = "correction"  # The agent was prompted to store what the user said.
    WITHDRAWN = "withdrawn"  # A card that the client's loaded rules still hold.
    ANNOUNCED = "announced"  # The brief named a card that was `REMEMBERED`.
    # What was done with a card.
    REMEMBERED = "remembered"
    WORKED_ON = "worked-on"
    OPENED = "opened"
    CONFIRMED = "confirmed"
    # What became of a match of a check.
    FOUND = "found"
    CAUGHT = "caught"
    DISMISSED = "dismissed"
    MENDED = "mended"
    RESTORED = "restored"  # A fix that was undone is whole again.
    DISTILLED = "distilled"  # The user's own agent read or wrote this many tokens of distilling.
    # What a conversation notes for its later hooks. Nothing was said, and `detail` has the rest.
    NOTE = "note"


class Said(NamedTuple):
    kind: Kind
    card: str = ""
    fix: str = ""  # A commit.
    detail: str = ""  # Whatever else tells this from another of its kind. Never code.
    path: str = ""
    line: int = 0
    tokens: int = 0  # What the words cost a model.
    channel: Channel = Channel.REQUEST
    session: str = ""  # A conversation, or at a commit the id of its parent.
    time: float = 0  # Set when it is added.

    @property
    def key(self) -> tuple[str, str, str, str]:
        """Equal for two that say the same thing."""
        return self.kind, self.card, self.fix, self.detail


class SaidRecord:
    """A full disk or a held lock loses a row, and never fails a hook or a command."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._path = os.path.join(repo.common_dir, "gitmem", "said.sqlite")

    def add(self, rows: Iterable[Said]) -> None:
        now = time.time()
        if values := [_stored(row._replace(time=row.time or now)) for row in rows]:
            self._use(lambda db: _insert(db, values))

    def select(
        self, *kinds: Kind, session: str | None = None, paths: Collection[str] = ()
    ) -> list[Said]:
        """The rows of these kinds, or of all, in the order that they were added."""
        tests = ["1", "session = ?"] if session is not None else ["1"]
        values: list[str] = [session] if session is not None else []
        if kinds:
            tests.append(f"kind IN ({','.join('?' * len(kinds))})")
        sql = f"SELECT * FROM said WHERE {' AND '.join(tests)} ORDER BY rowid"
        rows = self._use(lambda db: db.execute(sql, [*values, *kinds]).fetchall())
        known = set(Kind)  # A later version may have written others.
        if paths and rows:
            wanted = set(map(os.fsencode, paths))
            rows = [row for row in rows if row[4] in wanted]
        return [_loaded(row) for row in rows or () if row[0] in known]

    def prune(self) -> None:
        """Keep a year, and a conversation's notes for as long as it can be resumed."""
        sql, now = "DELETE FROM said WHERE kind = ? AND time < ?", time.time()
        limits = [(kind, now - _DAY * (30 if kind == Kind.NOTE else 365)) for kind in Kind]
        self._use(lambda db: db.executemany(sql, limits))

    def _use(self, action: Callable[[sqlite3.Connection], Any]) -> Any:
        try:
            return self._attempt(action)
        except (sqlite3.OperationalError, OSError):
            return None
        except sqlite3.DatabaseError:
            with suppress(sqlite3.Error, OSError):
                os.replace(self._path, f"{self._path}.damaged")
                return self._attempt(action)
        return None

    def _attempt(self, action: Callable[[sqlite3.Connection], Any]) -> Any:
        os.makedirs(os.path.dirname(self._path), exist_ok=True)
        with closing(sqlite3.connect(self._path, timeout=_WAIT_SECONDS)) as db, db:
            db.execute("PRAGMA synchronous = OFF")
            if db.execute("PRAGMA user_version").fetchone() == (0,):
                db.executescript(_SCHEMA)
                _take_in_uses(db, self._repo.state_path("usage", shared=True))
            return action(db)


def _insert(db: sqlite3.Connection, values: Collection[tuple[Any, ...]]) -> None:
    db.executemany(f"INSERT INTO said VALUES ({','.join('?' * len(Said._fields))})", values)


def _stored(row: Said) -> tuple[Any, ...]:
    """A file's name need not be UTF-8, which SQLite's text must be."""
    detail = row.detail.encode(errors="backslashreplace").decode()
    return (row.kind, row.card, row.fix, detail, os.fsencode(row.path), *row[5:])


def _loaded(values: tuple[Any, ...]) -> Said:
    row = Said(*values)
    return row._replace(kind=Kind(row.kind), path=os.fsdecode(row.path))


def _take_in_uses(db: sqlite3.Connection, path: str) -> None:
    """gitmem 0.2 kept each use of a card as a line: its time, its strength and the card."""
    kinds = {"3.0": Kind.CONFIRMED, "1.0": Kind.OPENED, "0.3": Kind.WORKED_ON}
    if not os.path.isfile(path):
        return
    with open(path, encoding="utf-8", errors="replace") as file:
        for line in file:
            with suppress(ValueError, KeyError):
                when, strength, card = line.split()
                _insert(db, [_stored(Said(kinds[strength], card, time=int(when)))])
    os.unlink(path)
