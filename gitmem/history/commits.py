"""The commits under a head, each read from git and classified once.

`places` says which commits are under the head that was last asked about, and follows it by looking
only at the difference. `commits` keeps what was read of each.
"""

import json
import math
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from gitmem.database import Database, unpack, worktree_copy
from gitmem.git.diffs import FileDiff, read_diff
from gitmem.git.log import (
    Change,
    Commit,
    compared_trees,
    difference,
    reachable,
    read_commits,
    search_log,
    shallow_boundary,
    walk,
)
from gitmem.git.partial import lacks_trees, obtain
from gitmem.git.repo import Repo
from gitmem.history.kinds import VERDICT_WORDS, has_verdict, is_fix

WINDOW = 2000  # The commits that a first run reads, not counting merges.
_VERDICT_DEPTH = 5000  # First parents that are searched for verdicts.
_BATCH = 250
_FEW = 10
_WAIT_SECONDS = 10  # No transaction here reads a diff, so none is long.
# The first window's positions run down from 0, later commits' up, and older ones have none.
# `is_fix` is null until the commit's changes have been listed.
_SCHEMA = """
CREATE TABLE cursor (only INTEGER PRIMARY KEY, value TEXT);
CREATE TABLE places (id TEXT PRIMARY KEY, under_head INT, position INT);
CREATE TABLE commits (id TEXT PRIMARY KEY, has_verdict INT, is_fix INT, record TEXT);
CREATE INDEX kinds ON commits (id, has_verdict, is_fix)
"""
_UNDER_HEAD = "FROM places LEFT JOIN commits INDEXED BY kinds USING (id) WHERE under_head"
_NEWEST_FIRST = "ORDER BY position DESC, places.rowid"

Result = TypeVar("Result")


class _Cursor(NamedTuple):
    head: str = ""
    boundary: Sequence[str] = ()  # Of a shallow clone.
    searched_since: str = ""  # The day back to which verdicts were looked for, once they were.


class IdList:
    """Object ids in a file that only grows, which all worktrees share and no upgrade empties."""

    _DIGITS = 16

    def __init__(self, repo: Repo, name: str) -> None:
        self._path = repo.state_path(name, shared=True)

    def read(self) -> list[str]:
        try:
            with open(self._path, encoding="ascii", errors="replace") as file:
                return list(filter(str.isalnum, file.read().split()))
        except OSError:
            return []

    def lacking(self, ids: Iterable[str]) -> list[str]:
        listed = {entry[: self._DIGITS] for entry in self.read()}
        return [key for key in ids if key[: self._DIGITS] not in listed]

    def add(self, ids: Collection[str]) -> None:
        """Each id starts a line, so a write that was cut short cannot spoil the next."""
        if ids:
            with (
                suppress(OSError),
                open(self._path, "ab") as file,
            ):  # A full disk costs a rereading.
                file.write("".join(f"\n{key}" for key in ids).encode())


class History:
    """With `network`, a partial clone fetches what it lacks. Without, those commits wait."""

    def __init__(self, repo: Repo, head: str, *, network: bool = False) -> None:
        self.repo, self.head, self._network = repo, head, network
        self.waiting: set[str] = set()  # The commits that were left out for want of objects.
        self._database = Database(worktree_copy(repo, "history.sqlite"), _SCHEMA, _WAIT_SECONDS)
        self._boundary = shallow_boundary(repo)
        self._asked_to_fix = IdList(repo, "asked-to-fix")

    def latest(self, limit: int = -1) -> list[str]:
        """The window's commits and those made since, newest first."""
        return self._ids(f"position NOT NULL {_NEWEST_FIRST} LIMIT {int(limit)}")

    def everything(self) -> list[str]:
        return list(_all_under(self.repo, self.head, *self._boundary)) if self.head else []

    def contains(self, ids: Collection[str]) -> set[str]:
        """The given commits that are under the head, however old."""

        def look_up() -> set[str]:
            sql = "SELECT id, under_head FROM places WHERE id IN (?)"
            known = dict(self._database.rows_in(sql, ids))
            unknown = [key for key in ids if key not in known]
            found = reachable(self.repo, unknown, [self.head] if self.head else [])
            rows = [(key, key in found) for key in unknown]
            self._database.run_each("INSERT OR IGNORE INTO places VALUES (?, ?, NULL)", rows)
            return found | {key for key, under_head in known.items() if under_head}

        return self._at_head(look_up) if ids else set()

    def commits(self, ids: Sequence[str]) -> Iterator[Commit]:
        """These commits with their changes, in this order, less a shallow clone's first ones."""
        ids = [key for key in dict.fromkeys(ids) if key not in self._boundary]
        listed = self._listed(ids)
        unread = self._readable([key for key in ids if key not in listed])
        fresh, is_fresh = self._read(unread), set(unread)
        for start in range(0, len(ids), _BATCH):
            batch = ids[start : start + _BATCH]
            stored = self._load([key for key in batch if key in listed])
            yield from (
                next(fresh) if key in is_fresh else stored[key]
                for key in batch
                if key in is_fresh or key in stored
            )

    def fix_ids(self, *, everything: bool = False, deadline: float = math.inf) -> list[str]:
        """Fixes and reverts, newest first: those found by the `deadline`, a `time.monotonic`."""
        ids = self.everything() if everything else self.latest()
        listed = self._listed(ids)
        unread = [key for key in ids if key not in listed and key not in self._boundary]
        if unread and time.monotonic() < deadline:
            for _ in self._read(self._readable(unread)):
                if time.monotonic() >= deadline:
                    break
            listed = self._listed(ids)
        return [key for key in ids if listed.get(key)]

    def fixes(self, *, everything: bool = False) -> list[Commit]:
        return list(self.commits(self.fix_ids(everything=everything)))

    def note_fix(self, paths: Iterable[str]) -> None:
        """An agent edited these files when asked for a fix, so the commit of them will be one.

        What they held before is noted, which a formatter, an amend or a squash does not change.
        """
        found = (self.repo.objects.describe(f"{self.head}:{path}") for path in paths)
        self._asked_to_fix.add(self._asked_to_fix.lacking(blob[0] for blob in found if blob))

    def verdicts(self, since: str = "") -> list[Commit]:
        """The commits that may answer for a card or take another back, newest first.

        They are looked for at some depth, and back to the day `since` if that is further.
        """
        self._at_head(lambda: self._search(since))
        unread = self._ids("position > 0 AND has_verdict IS NULL")
        if len(unread) > _FEW or lacks_trees(self.repo) or self._boundary.intersection(unread):
            self._store(read_commits(self.repo, unread, changes=False))
        else:
            list(self._read(unread))  # Mining and the guard will want their changes next.
        ids = self._ids(f"has_verdict {_NEWEST_FIRST}")
        found = self._load(ids)
        return [found[key] for key in ids if key in found]

    def diffs(
        self, commits: Iterable[Commit], wanted: Callable[[str], object] = bool
    ) -> Iterator[tuple[Commit, list[FileDiff]]]:
        """Each commit with the line diffs of its `wanted` files, where those are text."""
        chosen = [(c, [change for change in c.changes if wanted(change.path)]) for c in commits]
        needs = {commit.id: changes for commit, changes in chosen}
        ready = self.at_hand(needs)
        chosen = [(commit, changes) for commit, changes in chosen if commit.id in ready]
        self.repo.objects.expect(blob for _, some in chosen for c in some for blob in c.blobs)
        for commit, changes in chosen:
            yield commit, [diff for c in changes if (diff := read_diff(self.repo, c))]

    def at_hand(self, needs: dict[str, list[Change]]) -> set[str]:
        """Of these commits, those for which this clone has both sides of the given changes."""
        blobs = {key: {blob for c in changes for blob in c.blobs} for key, changes in needs.items()}
        return self._obtain(blobs)

    def _obtain(self, objects: dict[str, set[str]]) -> set[str]:
        missing = obtain(self.repo, set().union(*objects.values()), network=self._network)
        ready = {key for key, needed in objects.items() if missing.isdisjoint(needed)}
        self.waiting |= objects.keys() - ready
        return ready

    def _readable(self, ids: list[str]) -> list[str]:
        """All of them, except in a treeless clone that may not fetch."""
        if not ids or not lacks_trees(self.repo):
            return ids
        ready = self._obtain(compared_trees(self.repo, ids))
        return [key for key in ids if key in ready]

    def _read(self, ids: Sequence[str]) -> Iterator[Commit]:
        """List the changes of these commits, in one git process, and store them as they come."""
        stream = read_commits(self.repo, ids)
        while batch := list(islice(stream, _BATCH)):
            self._store(batch, self._fixes_among(batch))
            yield from batch

    def _fixes_among(self, commits: Sequence[Commit]) -> set[str]:
        noted = set(self._asked_to_fix.read())
        return {
            commit.id
            for commit in commits
            if is_fix(commit, asked=any(change.old_blob in noted for change in commit.changes))
        }

    def _store(self, commits: Iterable[Commit], fixes: Collection[str] | None = None) -> None:
        """Without `fixes`, the commits come without their changes."""
        rows = [
            (c.id, has_verdict(c), None if fixes is None else c.id in fixes, json.dumps(c))
            for c in commits
        ]
        sql = f"INSERT OR {'IGNORE' if fixes is None else 'REPLACE'} INTO commits VALUES (?,?,?,?)"
        self._database.transaction(lambda: self._database.run_each(sql, rows))

    def _listed(self, ids: Sequence[str]) -> dict[str, bool]:
        """For those of the commits whose changes are stored, whether each is a fix."""
        sql = "SELECT id, is_fix FROM commits INDEXED BY kinds WHERE is_fix NOT NULL AND id IN (?)"
        return dict(self._at_head(lambda: self._database.rows_in(sql, ids)))

    def _load(self, ids: Collection[str]) -> dict[str, Commit]:
        def load() -> list[Commit]:
            rows = self._database.rows_in("SELECT record FROM commits WHERE id IN (?)", ids)
            return [unpack(record, _commit) for (record,) in rows]

        found = self._database.guarded(load)
        lost = sorted(set(ids).difference(commit.id for commit in found))  # With a damaged file.
        return {commit.id: commit for commit in (*found, *self._read(self._readable(lost)))}

    def _ids(self, condition: str) -> list[str]:
        sql = f"SELECT id {_UNDER_HEAD} AND {condition}"
        return [key for (key,) in self._at_head(lambda: self._database.rows(sql))]

    def _at_head(self, action: Callable[[], Result]) -> Result:
        """One transaction, since another process may be asking about another head."""

        def run() -> Result:
            cursor = self._cursor()
            if cursor.head != self.head or set(cursor.boundary) != self._boundary:
                self._advance(cursor)
            return action()

        return self._database.transaction(run)

    def _cursor(self) -> _Cursor:
        return unpack(self._database.value("SELECT value FROM cursor") or "[]", _cursor)

    def _save(self, cursor: _Cursor) -> None:
        self._database.run("REPLACE INTO cursor VALUES (1, ?)", json.dumps(cursor))

    def _advance(self, last: _Cursor) -> None:
        moved = None
        # A message may have been rewritten to be rid of a secret, so none outlives its commit.
        self._database.run("PRAGMA secure_delete = ON")
        if last.head and self.head and set(last.boundary) == self._boundary:
            moved = difference(self.repo, last.head, self.head)
        if moved is None or len(moved.gained) > WINDOW:
            self._database.run("DELETE FROM places")
            self._database.run("DELETE FROM commits")
            self._place(self._window(), top=0)
            self._save(_Cursor(self.head, sorted(self._boundary)))
            return
        self._database.rows_in("UPDATE places SET under_head = 0 WHERE id IN (?)", moved.lost)
        self._database.rows_in("DELETE FROM commits WHERE id IN (?)", moved.lost)
        self._place(moved.gained)
        if moved.lost:
            self._place(self._window())
        self._save(last._replace(head=self.head))

    def _window(self) -> list[str]:
        walked = walk(self.repo, self.head, limit=3 * WINDOW) if self.head else {}
        plain = [row for row, parents in enumerate(walked.values()) if len(parents) < 2]
        return list(walked)[: plain[WINDOW - 1] + 1 if len(plain) >= WINDOW else None]

    def _place(self, ids: Sequence[str], top: int | None = None) -> None:
        """Put these commits, given newest first, at `top` and below, or else above all others."""
        if top is None:
            top = (self._database.value("SELECT max(position) FROM places") or 0) + len(ids)
        rows = ((key, top - row) for row, key in enumerate(ids))
        self._database.run_each("REPLACE INTO places VALUES (?, 1, ?)", rows)

    def _search(self, since: str) -> None:
        """Have git find the verdicts in the first window and below it, unless it has."""
        cursor, found = self._cursor(), []
        searched = cursor.searched_since
        if searched and not "" < since < searched:
            return
        if self.head and not searched:
            found = search_log(self.repo, VERDICT_WORDS, self.head, depth=_VERDICT_DEPTH)
            # Where history ends above that depth, all of it has been searched.
            is_deeper = self.repo.objects.describe(f"{self.head}~{_VERDICT_DEPTH}")
            searched = "9999" if is_deeper else "0"
        if self.head and "" < since < searched:
            found += search_log(self.repo, VERDICT_WORDS, self.head, since=since)
            searched = since
        self._store(found)
        rows = ((commit.id,) for commit in found)
        self._database.run_each("INSERT OR IGNORE INTO places VALUES (?, 1, NULL)", rows)
        self._save(cursor._replace(searched_since=searched))


@lru_cache(maxsize=1)  # The miner and the guard ask in turn.
def _all_under(repo: Repo, head: str, *boundary: str) -> tuple[str, ...]:
    return tuple(walk(repo, head))


def _cursor(values: Any) -> _Cursor:
    return _Cursor(*values)


def _commit(values: Any) -> Commit:
    commit = Commit(*values)
    changes = tuple(Change(*change) for change in commit.changes)
    return commit._replace(parents=tuple(commit.parents), changes=changes)
