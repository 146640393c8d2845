"""Bring the index up to date, checking only the cards that a change could affect."""

from __future__ import annotations

import math
import os
import time
from collections.abc import Callable, Collection, Iterable
from functools import partial
from typing import TYPE_CHECKING

from gitmem.cards.states import Review, Tier, Verdict
from gitmem.database import unpack
from gitmem.errors import GitmemError
from gitmem.git.checkout import Checkout
from gitmem.git.repo import Repo
from gitmem.git.status import Changed, changes_between
from gitmem.index.answers import Answer, answered, follow_answers
from gitmem.index.decide import decide, examine, supersede
from gitmem.index.entry import Entry
from gitmem.index.index import Index
from gitmem.index.provenance import Provenance
from gitmem.index.rows import COLUMNS, finding_from, to_row
from gitmem.index.state import Indexed
from gitmem.store.policy import Policy
from gitmem.text import one_line

if TYPE_CHECKING:
    from gitmem.store.store import Contents, Store

_FILES_WORTH_READING = 200  # Past this, checking the cards again is quicker than reading each file.
_FIRST_BATCH = 100
_PER_CARD_TABLES = ("cards", "problems", "watchers", "scopes", "successions", "lines")


def update(
    index: Index,
    now: Indexed,
    checkout: Checkout,
    policy: Policy,
    store: Callable[[], Store],
    *,
    network: bool,
    deadline: float,
) -> None:
    """`store` is opened only if its refs have moved. `network` lets a partial clone fetch cards.

    Cards not checked by the `deadline` are left out of the index, for the next run to read again.
    """

    def run() -> None:
        last, step = index.state.indexed, _Update(index, checkout)
        known = index.state.answers
        index.state.answers = answers = follow_answers(checkout.repo, policy, now.code.head, known)
        is_same = (
            last and last.stores == now.stores and known and known.standing == answers.standing
        )
        if last and is_same and last.finished and (last.complete or not network):
            complete = last.complete
        else:
            complete = step.find_changed_cards(store(), answers.standing, network=network)
        if last and last.code != now.code:
            step.find_affected(changes_between(checkout.repo, last.code, now.code))
        provenance = Provenance(checkout.repo, policy, now.code.head, index.state.commit_facts)
        finished = step.check(deadline)
        step.judge(provenance)
        index.state.commit_facts = provenance.facts
        index.state.indexed = now._replace(complete=complete, finished=finished)

    index.database.transaction(run)


class _Update:
    def __init__(self, index: Index, checkout: Checkout) -> None:
        self._index, self._database, self._checkout = index, index.database, checkout
        self._versions: dict[str, str] = {}
        self._new: dict[str, Entry] = {}
        self._removed: set[str] = set()
        self._affected: set[str] = set()
        self._unread: list[str] = []
        self._read: Callable[[list[str]], list[Entry]] = lambda ids: []
        self._old: dict[str, Entry] = {}  # The affected cards as they were indexed,
        self._checked: dict[str, Entry] = {}  # and those and the new ones with today's findings.

    def find_changed_cards(self, store: Store, answers: list[Answer], *, network: bool) -> bool:
        """Note the cards that changed in the store. False if a partial clone lacks some."""
        contents = store.read()
        has_offers = contents.accepted.obtain_offers(network=network)
        self._versions, known = contents.versions(), self._index.versions()
        for key in self._versions if answers else ():
            self._versions[key] += "".join(f" {a.commit}" for a in answers if a.is_about(key))
        changed = {key for key, _ in self._versions.items() ^ known.items()}
        self._removed = changed & known.keys()
        self._clear(_PER_CARD_TABLES, self._removed)
        wanted = changed & self._versions.keys()
        missing = contents.accepted.obtain(wanted, network=network)
        # With no version, these are tried again at each load.
        hint = "is not in this partial clone yet. Run `git mem sync` while online."
        problems = [(key, "", f"card {key} {hint}") for key in missing]
        self._database.run_each("REPLACE INTO problems VALUES (?, ?, ?)", problems)
        self._unread, self._read = sorted(wanted - missing), partial(self._load, contents, answers)
        return has_offers and not missing

    def _load(self, contents: Contents, answers: list[Answer], ids: list[str]) -> list[Entry]:
        for key, found in contents.load(ids).items():
            if isinstance(found, GitmemError):
                problem = (key, self._versions[key], one_line(str(found)))
                self._database.run("REPLACE INTO problems VALUES (?, ?, ?)", *problem)
            else:
                self._new[key] = _with_answers(Entry(*found), answers, self._checkout.repo)
        return [self._new[key] for key in ids if key in self._new]

    def find_affected(self, changed: Changed | None) -> None:
        """Note the cards that these changes to the code concern, or all of them if None."""
        if changed is None:
            self._affected = set(self._index.ids())
            return
        self._affected = self._index.watching(changed.paths)
        sql = "SELECT id, finding FROM cards WHERE watches_all"
        rows = self._database.rows(sql) if changed.paths else []
        findings = {key: unpack(text, finding_from) for key, text in rows}
        written = {word for finding in findings.values() for word in finding.words}
        if written and len(changed.paths) <= _FILES_WORTH_READING:
            self._checkout.expect(changed.paths)
            text = "\n".join(self._checkout.read(path) or "" for path in changed.paths)
            written = {word for word in written if word in text}
        for key, finding in findings.items():
            if (finding.listing and changed.listing) or written.intersection(finding.words):
                self._affected.add(key)

    def check(self, deadline: float) -> bool:
        """Check the affected cards against the code, and then the new. False if time ran out."""
        waiting, size = [*sorted(self._affected), *self._unread], _FIRST_BATCH
        while waiting and (not self._checked or time.monotonic() < deadline):
            started, size = time.monotonic(), len(waiting) if deadline == math.inf else size
            batch, waiting = waiting[:size], waiting[size:]
            old = self._index.some(key for key in batch if key in self._affected)
            new = self._read([key for key in batch if key not in self._affected])
            self._old |= {entry.id: entry for entry in old}
            self._checked |= {e.id: e for e in examine([*old, *new], self._checkout)}
            # Each batch reads the whole checkout once, so few large ones are quickest.
            pace = len(batch) / max(time.monotonic() - started, 1e-6)
            size = int(max(_FIRST_BATCH, min(pace * (deadline - time.monotonic()), 8 * size)))
        self._removed |= (unchecked := self._affected.intersection(waiting))
        self._clear(_PER_CARD_TABLES, unchecked)
        return not waiting

    def judge(self, provenance: Provenance) -> None:
        """Give the new and the affected cards their verdicts, and save those that differ."""
        index, old, entries = self._index, self._old, self._checked
        if provenance.advance():
            old = {entry.id: entry for entry in index.select(cites=True)} | old
        replaces = self._successions({*self._new, *self._removed, *old})
        if replaces is not None:
            related = {*replaces, *(key for keys in replaces.values() for key in keys)}
            marked = index.select(verdicts=(Verdict.SUPERSEDED, Verdict.CONFLICT))
            old = {entry.id: entry for entry in [*index.some(related), *marked]} | old
        entries = old | entries
        provenance.learn(entries.values())
        entries = {key: decide(entry, provenance) for key, entry in entries.items()}
        entries |= {entry.id: entry for entry in supersede(entries, replaces or {})}

        self._insert([entries[key] for key in sorted(self._new)])
        self._replace([entries[key] for key, entry in old.items() if entries[key] != entry])
        shown = [key for key, entry in old.items() if _as_shown(entries[key]) != _as_shown(entry)]
        self._clear(["lines"], shown)
        if shown or self._new or self._removed:
            index.state.generation = (index.state.generation or 0) + 1

    def _successions(self, touched: Collection[str]) -> dict[str, set[str]] | None:
        """The cards that each card replaces; None if no touched card has a part in that."""
        links = self._database.rows("SELECT id, older FROM successions")
        links += [(key, older) for key, e in self._new.items() for older in e.card.supersedes]
        replaces: dict[str, set[str]] = {}
        for newer, typed in links if touched else ():
            olders = [typed] if typed in self._new else self._index.ids_like(typed)
            olders = olders or [key for key in self._new if key.startswith(typed)]
            replaces.setdefault(newer, set()).update(olders if len(olders) == 1 else ())
        involved = any(key in touched for newer in replaces for key in (newer, *replaces[newer]))
        return replaces if involved or self._removed else None

    def _insert(self, entries: list[Entry]) -> None:
        columns = f"id, version, cites, outdated, needs_no_rule, watches_all, {COLUMNS}"
        self._database.run_each(
            f"INSERT INTO cards ({columns}) VALUES ({'?,' * 15}?)",
            (
                (
                    e.id,
                    self._versions[e.id],
                    bool(e.card.commits),
                    e.is_outdated,
                    e.is_told_without_rule,
                    *_row(e),
                )
                for e in entries
            ),
        )
        self._database.run_each(
            "INSERT INTO successions VALUES (?, ?)",
            ((entry.id, older) for entry in entries for older in entry.card.supersedes),
        )
        self._insert_paths(entries)

    def _replace(self, entries: list[Entry]) -> None:
        self._database.run_each(
            f"UPDATE cards SET (watches_all, {COLUMNS}) = ({'?,' * 10}?) WHERE id = ?",
            ((*_row(entry), entry.id) for entry in entries),
        )
        self._clear(["scopes"], (entry.id for entry in entries))
        # A withheld card keeps its old files too, so that a commit can be told it was the cause.
        self._clear(["watchers"], (entry.id for entry in entries if entry.live))
        self._insert_paths(entries)

    def _insert_paths(self, entries: list[Entry]) -> None:
        self._database.run_each(
            "INSERT OR IGNORE INTO watchers VALUES (?, ?)",
            ((entry.id, os.fsencode(path)) for entry in entries for path in _watched(entry)),
        )
        self._database.run_each(
            "INSERT OR IGNORE INTO scopes VALUES (?, ?)",
            (
                (entry.id, os.fsencode(path))
                for entry in entries
                for path in (*entry.scope.literals, *[""] * (not entry.scope.is_plain))
            ),
        )

    def _clear(self, tables: Iterable[str], ids: Iterable[str]) -> None:
        keys = [(card_id,) for card_id in ids]
        for table in tables if keys else ():
            self._database.run_each(f"DELETE FROM {table} WHERE id = ?", keys)


def _with_answers(entry: Entry, answers: list[Answer], repo: Repo) -> Entry:
    if entry.tier == Tier.USER or not answers:
        return entry
    # Which commits a card cites decides its trust, which an answer must not lend it.
    card = answered(entry.card, answers, repo)._replace(commits=entry.card.commits)
    return entry._replace(card=card, review=Review.RETIRED if card.retired else entry.review)


def _row(entry: Entry) -> tuple[object, ...]:
    return (bool(entry.finding.words) or entry.finding.listing, *to_row(entry))


def _as_shown(entry: Entry) -> tuple[object, ...]:
    return entry.live, entry.scope, entry.paths


def _watched(entry: Entry) -> tuple[str, ...]:
    """The files that its verdict rests on and, for a coupling, the folders that it speaks of."""
    paths = entry.paths if entry.card.kind == "coupling" else ()
    return (*entry.finding.files, *(path.partition("*")[0].strip("/") for path in paths))
