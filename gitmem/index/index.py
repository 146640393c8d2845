"""The index: cards and their verdicts as of the last `evaluate`, and the tables that hold them."""

import json
import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeVar

from gitmem.cards.card import Anchor, Card, Review, Tier, Trust, Verdict
from gitmem.cards.check import Check, Dismissal
from gitmem.cards.scope import Scope, lineage
from gitmem.database import WAIT_SECONDS, Database, unpack
from gitmem.errors import GitmemError
from gitmem.index.entry import CountedAs, Entry, Line, Route, standing_in
from gitmem.index.state import State
from gitmem.verify.finding import Finding, Place

Record = TypeVar("Record")
_ANYWHERE = b""  # In `scopes`, a card whose patterns must be tried on each path.
# `entry` has all that is known of a card, as JSON. The other columns are there to be searched by.
_COLUMNS = (
    "counts, tier, review, pending, verdict, live, has_files, route, looks_at, cites, "
    "reads_code, watches_all, line, entry"
)
_VALUES = ", ".join("?" for _ in _COLUMNS.split(","))
# A card's `serial` changes when the card does, and only then. `watches_all` marks a card whose
# verdict a file that it does not name can change. `watchers` has the files that verdicts rest on.
# Records are kept by position, so naming their fields here has a change to them empty the index.
_SCHEMA = f"""
-- {Entry._fields} {Card._fields} {Anchor._fields} {Check._fields} {Finding._fields}
CREATE TABLE state (name TEXT PRIMARY KEY, value TEXT) WITHOUT ROWID;
CREATE TABLE cards (serial INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT UNIQUE, version, {_COLUMNS});
CREATE INDEX tally ON cards (counts);
CREATE INDEX looking ON cards (looks_at);
CREATE INDEX verdicts ON cards (verdict);
CREATE INDEX drafts ON cards (pending);
CREATE INDEX versions ON cards (id, version);
CREATE INDEX watching_all ON cards (id) WHERE watches_all;
CREATE TABLE problems (id TEXT PRIMARY KEY, version TEXT, message TEXT);
CREATE TABLE watchers (id TEXT, path BLOB, PRIMARY KEY (id, path)) WITHOUT ROWID;
CREATE INDEX watched ON watchers (path);
CREATE TABLE scopes (id TEXT, path BLOB, PRIMARY KEY (id, path)) WITHOUT ROWID;
CREATE INDEX scoped ON scopes (path);
CREATE TABLE stances (id TEXT, question TEXT, answer TEXT, PRIMARY KEY (id, question));
CREATE INDEX questions ON stances (question, answer);
CREATE TABLE successions (id TEXT, older TEXT, PRIMARY KEY (id, older)) WITHOUT ROWID
"""


class Tally(NamedTuple):
    """Each card that is not retired is in one of the counts from `for_rules` on."""

    cards: int  # Not counting retired ones.
    live: int
    drafts: int  # Those that wait for review: new cards, edits and retirements.
    accepted: int
    personal: int
    user: int
    retired: int
    for_rules: int
    by_hook: int  # Private cards.
    by_pattern: int
    in_brief: int  # Session cards.
    in_own_file: int  # Those that a file which the agent reads anyway tells it.
    searched: int
    no_file: int
    in_doubt: int  # Trusted cards that are doubtful or in conflict.
    untrusted: int
    gone: int
    superseded: int
    outdated: int


_COUNTED_AS: dict[str, str] = {
    Route.RULE: "for_rules",
    Route.HOOK: "by_hook",
    Route.PATTERN: "by_pattern",
    Route.BRIEF: "in_brief",
    Route.OWN_FILE: "in_own_file",
    CountedAs.SEARCHED: "searched",
    CountedAs.NO_FILE: "no_file",
    CountedAs.IN_DOUBT: "in_doubt",
    CountedAs.UNTRUSTED: "untrusted",
    CountedAs.GONE: "gone",
    CountedAs.REPLACED: "superseded",
    CountedAs.OUTDATED: "outdated",
}


class Index:
    """Entries come by id unless the caller gives an order. `refill` rebuilds it after damage."""

    def __init__(self, path: str, refill: Callable[[], object], wait: float = WAIT_SECONDS) -> None:
        self.database = Database(path, _SCHEMA, wait, refill)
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
        has_pattern: bool | None = None,
    ) -> list[Entry]:
        """The entries that meet every condition given. `cites` is whether a card has commits."""
        given = {"tier": tier, "live": live, "pending": pending, "cites": cites}
        given["(looks_at > '')"] = has_pattern
        tests: dict[str, Any] = {f"{k} = ?": v for k, v in given.items() if v is not None}
        if retired is not None:
            tests["review = ?" if retired else "review != ?"] = Review.RETIRED
        listed = [f"verdict IN ({','.join('?' * len(verdicts))})"] if verdicts else []
        return self._entries(" AND ".join(["1", *tests, *listed]), *tests.values(), *verdicts)

    def all(self) -> list[Entry]:
        return self.select()

    def live(self) -> list[Entry]:
        return self.select(live=True)

    def doubted(self) -> list[Entry]:
        """The cards that are doubtful or gone, and not retired."""
        return self.select(verdicts=(Verdict.DOUBTFUL, Verdict.GONE), retired=False)

    def with_patterns(self, *, commands: bool = False) -> list[Entry]:
        """The cards, live or not, that have a check of code or a trigger; or check commands."""
        return self._entries("looks_at IN (?, 'both')", "commands" if commands else "code")

    def some(self, ids: Iterable[str]) -> list[Entry]:
        """The entries with exactly these ids, in this order. Unknown ids are left out."""
        wanted = list(dict.fromkeys(ids))
        entries = self._entries("id IN (SELECT value FROM json_each(?))", json.dumps(wanted))
        found = {entry.id: entry for entry in entries}
        return [found[card_id] for card_id in wanted if card_id in found]

    def _entries(self, condition: str, *values: Any) -> list[Entry]:
        return self._unpacked(_entry, f"entry FROM cards WHERE {condition} ORDER BY id", *values)

    def _unpacked(self, build: Callable[[Any], Record], query: str, *values: Any) -> list[Record]:
        rows = partial(self.database.rows, f"SELECT {query}", *values)
        return self.database.guarded(lambda: [unpack(text, build) for (text,) in rows()])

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

    def covering(self, path: str, *, on_opening: bool = False) -> list[Entry]:
        """Every card, live or not, whose scope includes this file or folder.

        `on_opening` leaves out, unread, the cards that wait for their pattern to match.
        """
        keys = [_ANYWHERE, *map(os.fsencode, lineage(path.lower()))]
        sql = "SELECT id FROM scopes WHERE path IN (?)"
        if on_opening:
            sql += f" AND (SELECT route FROM cards WHERE id = scopes.id) != '{Route.PATTERN}'"
        rows = self.database.rows_in(sql, keys)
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

    def watching(self, paths: Iterable[str], *, contents: bool = False) -> set[str]:
        """The ids of the cards whose verdicts rest on any of these files.

        `contents` leaves out those that only need a file to exist.
        """
        keys = {os.fsencode(name) for path in paths for name in lineage(path)}
        sql = "SELECT id, reads_code FROM watchers JOIN cards USING (id) WHERE path IN (?)"
        return {key for key, reads in self.database.rows_in(sql, keys) if reads or not contents}

    def problems(self) -> dict[str, str]:
        """For each card file that cannot be read, its name, line and the cause."""
        return dict(self.database.rows("SELECT id, message FROM problems ORDER BY id"))

    def tally(self) -> Tally:
        counts = dict.fromkeys(Tally._fields, 0)
        for headings, number in self.database.rows("SELECT counts, count(*) FROM cards GROUP BY 1"):
            for heading in counts.keys() & str(headings).split():
                counts[heading] += number
        return Tally(**counts)

    def versions(self) -> dict[str, str]:
        """For each id, the version in the store that was indexed."""
        sql = "SELECT id, version FROM cards UNION ALL SELECT id, version FROM problems"
        return dict(self.database.rows(sql))

    def lines(self) -> list[Line]:
        """The line of each live card that belongs in the project's rules."""
        return self._unpacked(_line, "line FROM cards WHERE line NOT NULL")

    def ids_at_no_file(self) -> set[str]:
        return {key for (key,) in self.database.rows("SELECT id FROM cards WHERE NOT has_files")}

    # The rest is for `evaluate`, inside its transaction.

    def watching_all(self) -> list[Entry]:
        """The cards whose verdicts a file that they do not name can change."""
        return self._entries("watches_all")

    def successions(self) -> list[tuple[str, str]]:
        """Each card's id with each id, perhaps shortened, that it supersedes."""
        return self.database.rows("SELECT id, older FROM successions")

    def add_stances(self, entries: Collection[Entry]) -> None:
        if not entries:
            return
        from gitmem.cards.likeness import stances

        cards = (e.card for e in entries if e.card.kind not in ("reference", "coupling"))
        rows = ((card.id, *stance) for card in cards for stance in stances(card.text).items())
        self.database.run_each("REPLACE INTO stances VALUES (?, ?, ?)", rows)

    def disputes(self) -> list[list[str]]:
        """For each question that cards answer in different ways, their ids."""
        sql = (
            "SELECT json_group_array(id) FROM stances WHERE question IN "
            "(SELECT question FROM stances GROUP BY question HAVING min(answer) < max(answer)) "
            "GROUP BY question"
        )
        return [json.loads(ids) for (ids,) in self.database.rows(sql)]

    def add_problem(self, card_id: str, version: str, message: str) -> None:
        self.database.run("REPLACE INTO problems VALUES (?, ?, ?)", card_id, version, message)

    def insert(self, entries: Sequence[Entry], versions: Mapping[str, str]) -> None:
        self.database.run_each(
            f"INSERT INTO cards (id, version, {_COLUMNS}) VALUES (?, ?, {_VALUES})",
            ((entry.id, versions[entry.id], *_to_row(entry)) for entry in entries),
        )
        self.database.run_each(
            "INSERT OR IGNORE INTO successions VALUES (?, ?)",
            ((entry.id, older) for entry in entries for older in entry.card.supersedes),
        )
        self._insert_paths(entries)

    def replace(self, entries: Sequence[Entry]) -> None:
        self.database.run_each(
            f"UPDATE cards SET ({_COLUMNS}) = ({_VALUES}) WHERE id = ?",
            ((*_to_row(entry), entry.id) for entry in entries),
        )
        self._delete_from("scopes", (entry.id for entry in entries))
        # A withheld card keeps its old files too, so that a commit can be told it was the cause.
        self._delete_from("watchers", (entry.id for entry in entries if entry.live))
        self._insert_paths(entries)

    def remove(self, ids: Collection[str]) -> None:
        for table in ("cards", "problems", "watchers", "scopes", "stances", "successions"):
            self._delete_from(table, ids)

    def _delete_from(self, table: str, ids: Iterable[str]) -> None:
        self.database.run_each(f"DELETE FROM {table} WHERE id = ?", ((key,) for key in ids))

    def _insert_paths(self, entries: Sequence[Entry]) -> None:
        for table, paths_of in (("watchers", _watched), ("scopes", _scoped)):
            self.database.run_each(
                f"INSERT OR IGNORE INTO {table} VALUES (?, ?)",
                ((entry.id, os.fsencode(path)) for entry in entries for path in paths_of(entry)),
            )


def _watched(entry: Entry) -> tuple[str, ...]:
    """The files that its verdict rests on and, for a coupling, the folders that it speaks of."""
    paths = entry.paths if entry.card.kind == "coupling" else ()
    return (*entry.finding.files, *(path.partition("*")[0].strip("/") for path in paths))


def _scoped(entry: Entry) -> tuple[str | bytes, ...]:
    return entry.scope.literals if entry.scope.is_plain else (*entry.scope.literals, _ANYWHERE)


def _counts_of(entry: Entry) -> str:
    """The names of the counts in `Tally` that it is in."""
    if entry.review == Review.RETIRED:
        return "retired"
    standing = standing_in(entry, in_rules=[entry.id])
    applies = {
        "cards": True,
        "live": entry.live,
        "drafts": entry.pending and entry.trust != Trust.FOREIGN and not entry.is_outdated,
        "accepted": entry.tier == Tier.PROJECT and entry.review == Review.ACCEPTED,
        "personal": entry.tier == Tier.PERSONAL,
        "user": entry.tier == Tier.USER,
        _COUNTED_AS[entry.route if standing == CountedAs.TOLD else standing]: True,
    }
    return " ".join(filter(applies.get, applies))


def _to_row(entry: Entry) -> tuple[Any, ...]:
    """The values of `_COLUMNS`. Rules are written from `line`, which is far quicker to read."""
    card, finding, route = entry.card, entry.finding, entry.route
    line = Line(entry.rank, entry.id, entry.line, entry.paths, entry.scope)
    is_in_rules = entry.live and entry.line and route == Route.RULE and not entry.is_private
    looks_at = "code" if card.has_pattern else ""
    if card.check.command:
        looks_at = "both" if card.trigger else "commands"
    return (
        _counts_of(entry),
        *(entry.tier, entry.review, entry.pending, entry.verdict, entry.live, entry.has_files),
        *(route, looks_at, bool(card.commits), bool(card.anchors or card.names or card.requires)),
        bool(finding.words) or finding.listing,
        *(json.dumps(line) if is_in_rules else None, json.dumps(entry)),
    )


def _entry(values: list[Any]) -> Entry:
    card, tier, review, pending, finding, scope, trust, verdict, *rest = values
    stored = (_card(card), Tier(tier), Review(review), pending)
    return Entry(*stored, _finding(finding), _scope(scope), Trust(trust), Verdict(verdict), *rest)


def _finding(values: list[Any]) -> Finding:
    finding = Finding(Verdict(values[0]), *_frozen(values[1:]))
    return finding._replace(places=tuple(map(Place._make, finding.places)))


def _line(values: list[Any]) -> Line:
    return Line._make([*_frozen(values[:-1]), _scope(values[-1])])


def _frozen(values: list[Any]) -> list[Any]:
    return [tuple(value) if type(value) is list else value for value in values]


def _card(values: list[Any]) -> Card:
    card = Card._make(_frozen(values))
    return card._replace(
        anchors=tuple(tuple(map(Anchor._make, group)) for group in card.anchors),
        check=Check._make(card.check),
        dismissed=tuple(map(Dismissal._make, card.dismissed)),
    )


def _scope(values: list[Any]) -> Scope:
    patterns, literals, folders, compiled = values
    return Scope(tuple(patterns), tuple(literals), tuple(folders), tuple(map(tuple, compiled)))
