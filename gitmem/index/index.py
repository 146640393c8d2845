"""Look up cards and their verdicts, as of the last update."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Collection, Iterable
from typing import Any, NamedTuple

from gitmem.cards.scope import Scope, lineage
from gitmem.cards.states import Review, Tier, Trust, Verdict
from gitmem.database import HOOK_WAIT_SECONDS, WAIT_SECONDS, Database, unpack
from gitmem.errors import GitmemError
from gitmem.git.repo import Repo
from gitmem.index.entry import Entry, Line
from gitmem.index.rows import COLUMNS, SCHEMA, entry_from, line_from
from gitmem.index.standing import Standing, standing_of
from gitmem.index.state import State

_ANYWHERE = b""  # In `scopes`, a card whose patterns must be tried on each path.


class Tally(NamedTuple):
    """The counts from `in_doubt` on are of cards that are neither told nor merely searched."""

    cards: int  # Not counting retired ones.
    live: int
    drafts: int  # Those that wait for review: new cards, edits and retirements.
    accepted: int
    personal: int
    user: int
    retired: int
    in_brief: int  # Session cards that are told.
    in_own_file: int  # Those that a file which the agent reads anyway tells it.
    in_doubt: int  # Trusted cards that are doubtful or in conflict.
    untrusted: int
    gone: int
    superseded: int
    outdated: int


_COUNTED_AS = {
    Standing.IN_DOUBT: "in_doubt",
    Standing.UNTRUSTED: "untrusted",
    Standing.GONE: "gone",
    Standing.REPLACED: "superseded",
    Standing.OUTDATED: "outdated",
}


class Index:
    """Entries come by id unless the caller gives an order. `refill` rebuilds it after damage."""

    def __init__(self, repo: Repo, refill: Callable[[], object], *, in_hook: bool) -> None:
        wait = HOOK_WAIT_SECONDS if in_hook else WAIT_SECONDS
        self.database = Database(repo.state_path("cache.sqlite"), SCHEMA, wait, refill)
        self.state = State(self.database)

    def select(
        self,
        *,
        tier: Tier | None = None,
        verdicts: Collection[Verdict] = (),
        live: bool | None = None,
        pending: bool | None = None,
        cites: bool | None = None,
        retired: bool | None = None,
    ) -> list[Entry]:
        """The entries that meet every condition given. `cites` is whether a card has commits."""
        given = {"tier": tier, "live": live, "pending": pending, "cites": cites}
        tests: dict[str, Any] = {f"{k} = ?": v for k, v in given.items() if v is not None}
        if retired is not None:
            tests["review = ?" if retired else "review != ?"] = Review.RETIRED
        listed = [f"verdict IN ({','.join('?' * len(verdicts))})"] if verdicts else []
        sql = (
            f"SELECT {COLUMNS} FROM cards WHERE {' AND '.join(['1', *tests, *listed])} ORDER BY id"
        )
        return self._entries(lambda: self.database.rows(sql, *tests.values(), *verdicts))

    def all(self) -> list[Entry]:
        return self.select()

    def live(self) -> list[Entry]:
        return self.select(live=True)

    def doubted(self) -> list[Entry]:
        """The cards that are doubtful or gone, and not retired."""
        return self.select(verdicts=(Verdict.DOUBTFUL, Verdict.GONE), retired=False)

    def some(self, ids: Iterable[str]) -> list[Entry]:
        """The entries with exactly these ids, in this order. Unknown ids are left out."""
        wanted, sql = dict.fromkeys(ids), f"SELECT {COLUMNS} FROM cards WHERE id IN (?)"
        found = {e.id: e for e in self._entries(lambda: self.database.rows_in(sql, wanted))}
        return [found[card_id] for card_id in wanted if card_id in found]

    def _entries(self, query: Callable[[], list[Any]]) -> list[Entry]:
        return self.database.guarded(lambda: [entry_from(row) for row in query()])

    def ids(self, *, retired_too: bool = True) -> list[str]:
        rows = self.database.rows("SELECT id, review FROM cards")
        return [key for key, review in rows if retired_too or review != Review.RETIRED]

    def replacing(self, card_id: str) -> list[str]:
        """The ids of the cards that say that they supersede this one."""
        sql = "SELECT id FROM successions WHERE ? LIKE older || '%'"
        return [key for (key,) in self.database.rows(sql, card_id)]

    def ids_like(self, start: str) -> list[str]:
        """The id itself if a card has it, or else every id that starts this way."""
        if not start or not start.isprintable():
            return []
        sql = "SELECT id FROM cards WHERE id >= ? AND id < ? ORDER BY id"
        ids = [card_id for (card_id,) in self.database.rows(sql, start, start + "\U0010ffff")]
        return [start] if start in ids else ids

    def find(self, typed: str) -> Entry:
        """The one card that an id, perhaps shortened, means."""
        start = typed.strip().strip("[],").removesuffix(".yaml")
        problems = self.problems()
        if start in problems:
            raise GitmemError(problems[start].rstrip("."))
        ids = self.ids_like(start) or self.ids_like(start.lower())
        if len(ids) > 1:
            raise GitmemError(f"{start!r} matches {len(ids)} cards", "Give more of the id.")
        if not ids:
            raise GitmemError(f"no card has the id {start[:40]!r}", "See `git mem list --all`.")
        return self.some(ids)[0]

    def find_all(self, typed: Iterable[str]) -> list[Entry]:
        return list({entry.id: entry for entry in map(self.find, typed)}.values())

    def covering(self, path: str) -> list[Entry]:
        """Every card, live or not, whose scope includes this file or folder."""
        keys = [_ANYWHERE, *map(os.fsencode, lineage(path.lower()))]
        rows = self.database.rows_in("SELECT id FROM scopes WHERE path IN (?)", keys)
        entries = self.some(sorted(card_id for (card_id,) in rows))
        return [entry for entry in entries if entry.scope.covers(path)]

    def near(self, scopes: Collection[Scope]) -> list[Entry]:
        """The live cards that may share a file with any of these scopes."""
        if not all(scope.is_plain for scope in scopes):
            return self.live()
        names = {name for scope in scopes for name in scope.literals}
        keys = {_ANYWHERE, *(os.fsencode(above) for name in names for above in lineage(name))}
        rows = self.database.rows_in("SELECT id FROM scopes WHERE path IN (?)", keys)
        for folder in {os.fsencode(name) for scope in scopes for name in scope.folders}:
            sql = "SELECT id FROM scopes WHERE path > ? AND path < ?"
            rows += self.database.rows(sql, folder + b"/", folder + b"0")
        return [entry for entry in self.some(key for (key,) in rows) if entry.live]

    def watching(self, paths: Iterable[str]) -> set[str]:
        """The ids of the cards whose verdicts rest on any of these files."""
        keys = {os.fsencode(name) for path in paths for name in lineage(path)}
        rows = self.database.rows_in("SELECT id FROM watchers WHERE path IN (?)", keys)
        return {card_id for (card_id,) in rows}

    def problems(self) -> dict[str, str]:
        """For each card file that cannot be read, its name, line and the cause."""
        return dict(self.database.rows("SELECT id, message FROM problems ORDER BY id"))

    def tally(self) -> Tally:
        names = "tier, review, pending, trust, verdict, live, outdated, needs_no_rule"
        counts = dict.fromkeys(Tally._fields, 0)
        rows = self.database.rows(f"SELECT {names}, count(*) FROM cards GROUP BY {names}")
        for tier, review, pending, trust, verdict, live, outdated, needs_no_rule, number in rows:
            waits = pending and trust != Trust.FOREIGN and review != Review.RETIRED
            counts["drafts"] += number * (waits and not outdated)
            if review == Review.RETIRED:
                counts["retired"] += number
                continue
            standing = standing_of(Trust(trust), Verdict(verdict), outdated=outdated)
            if needs_no_rule and standing == Standing.TOLD:
                counts["in_brief" if tier == Tier.SESSION else "in_own_file"] += number
            kind = "accepted" if (tier, review) == (Tier.PROJECT, Review.ACCEPTED) else tier
            for name in counts.keys() & {"cards", "live" * live, _COUNTED_AS.get(standing), kind}:
                counts[name] += number
        return Tally(**counts)

    def versions(self) -> dict[str, str]:
        """For each id, the version in the store that was indexed."""
        sql = "SELECT id, version FROM cards UNION ALL SELECT id, version FROM problems"
        return dict(self.database.rows(sql))

    def lines(self, templates: dict[str, str], make: Callable[[Entry], Line | None]) -> list[Line]:
        """The line of each live card. Only those not made with these templates before are made."""
        database = self.database

        def read() -> list[Line]:
            if self.state.templates != templates:
                database.run("DELETE FROM lines")
                self.state.templates = templates
            sql = f"SELECT {COLUMNS} FROM cards WHERE live AND id NOT IN (SELECT id FROM lines)"
            made = [(e.id, json.dumps(make(e))) for e in map(entry_from, database.rows(sql))]
            database.run_each("INSERT INTO lines VALUES (?, ?)", made)
            rows = database.rows("SELECT line FROM lines WHERE line != 'null'")
            return [unpack(text, line_from) for (text,) in rows]

        return database.transaction(read)
