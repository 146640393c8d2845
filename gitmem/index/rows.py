"""The index's tables, and entries and lines as their rows."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

from gitmem.cards.anchor import Anchor
from gitmem.cards.card import Card
from gitmem.cards.check import Check, Dismissal
from gitmem.cards.scope import Scope
from gitmem.cards.states import Review, Tier, Trust, Verdict
from gitmem.database import GarbledError, unpack
from gitmem.index.entry import Entry, Line
from gitmem.verify.finding import Finding, Place

# A card's `serial` changes when the card does, and only then. `watches_all` marks a card whose
# verdict a file that it does not name can change. `watchers` has the files that verdicts rest on.
# Records are kept by position, so naming their fields here has a change to them empty the index.
SCHEMA = f"""
-- {Card._fields} {Anchor._fields} {Finding._fields}
CREATE TABLE state (name TEXT PRIMARY KEY, value TEXT) WITHOUT ROWID;
CREATE TABLE cards (
    serial INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT UNIQUE, version TEXT, cites INT, outdated INT,
    route TEXT, looks_at TEXT, watches_all INT, place TEXT, tier TEXT, review TEXT, pending INT,
    trust TEXT, verdict TEXT, reason TEXT, live INT, has_files INT, line TEXT, finding TEXT,
    scope TEXT, card TEXT);
CREATE INDEX tally ON cards (tier, review, pending, trust, verdict, outdated, route, has_files);
CREATE INDEX looking ON cards (looks_at);
CREATE INDEX versions ON cards (id, version);
CREATE INDEX watching_all ON cards (id) WHERE watches_all;
CREATE TABLE problems (id TEXT PRIMARY KEY, version TEXT, message TEXT);
CREATE TABLE watchers (id TEXT, path BLOB, PRIMARY KEY (id, path)) WITHOUT ROWID;
CREATE INDEX watched ON watchers (path);
CREATE TABLE scopes (id TEXT, path BLOB, PRIMARY KEY (id, path)) WITHOUT ROWID;
CREATE INDEX scoped ON scopes (path);
CREATE TABLE successions (id TEXT, older TEXT, PRIMARY KEY (id, older)) WITHOUT ROWID
"""
COLUMNS = (
    "tier, review, pending, trust, verdict, reason, live, has_files, line, finding, scope, card"
)
WRITTEN_COLUMNS = f"cites, outdated, route, looks_at, watches_all, place, {COLUMNS}"


def to_row(entry: Entry) -> tuple[Any, ...]:
    """The values of `WRITTEN_COLUMNS`. `place` has all that a rule needs beside the line."""
    finding, place = entry.finding, json.dumps([entry.rank, entry.paths, entry.scope])
    watches_all = bool(finding.words) or finding.listing
    looks_at = "code" if entry.card.has_pattern else ""
    if entry.card.check.command:
        looks_at = "both" if entry.card.trigger else "commands"
    return (
        *(bool(entry.card.commits), entry.is_outdated, entry.route, looks_at, watches_all, place),
        *(entry.tier, entry.review, entry.pending, entry.trust, entry.verdict, entry.reason),
        *(entry.live, entry.has_files, entry.line),
        *map(json.dumps, (finding, entry.scope, entry.card)),
    )


def entry_from(row: Sequence[Any]) -> Entry:
    tier, review, pending, trust, verdict, reason, live, has_files, line, finding, scope, card = row
    parts = (unpack(finding, finding_from), unpack(scope, _scope))
    try:
        stored = (unpack(card, _card), Tier(tier), Review(review), bool(pending))
        judged = (*stored, *parts, Trust(trust), Verdict(verdict), reason, bool(live))
        return Entry(*judged, bool(has_files), line)
    except ValueError as error:
        raise GarbledError(error) from error


def finding_from(values: list[Any]) -> Finding:
    finding = Finding(Verdict(values[0]), *_frozen(values[1:]))
    return finding._replace(places=tuple(map(Place._make, finding.places)))


def line_from(row: Sequence[Any]) -> Line:
    card_id, text, place = row
    return unpack(place, lambda v: Line(tuple(v[0]), card_id, text, tuple(v[1]), _scope(v[2])))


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
