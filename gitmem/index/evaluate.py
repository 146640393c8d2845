"""The one answer to "is this card live here?", kept in an index.

Given an index that it filled before, `evaluate` checks only the cards that a change could affect.
"""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple, Protocol

from gitmem.cards.card import Card, Review, Tier, Verdict
from gitmem.errors import GitmemError
from gitmem.git.checkout import Checkout, Revision
from gitmem.git.status import Changed, Status, changes_between
from gitmem.index.answers import Answer, answered, follow_answers
from gitmem.index.decide import decide, examine, supersede
from gitmem.index.entry import Entry
from gitmem.index.index import Index
from gitmem.index.provenance import Provenance
from gitmem.index.state import Indexed
from gitmem.store.policy import Policy
from gitmem.text import one_line

if TYPE_CHECKING:
    from gitmem.store.card_ref import Snapshot
    from gitmem.store.store import Store

_FILES_WORTH_READING = 200  # Past this, checking the cards again is quicker than reading each file.
_FIRST_BATCH = 100
_NOT_FETCHED = "is not in this partial clone yet. Run `git mem sync` while online."


class Cards(NamedTuple):
    """The cards to evaluate. Only those whose version has changed are loaded."""

    versions: Mapping[str, str]
    load: Callable[[list[str]], Mapping[str, Entry | GitmemError]]
    # Gets these cards into a partial clone, and returns the ids that it still lacks.
    obtain: Callable[[set[str]], set[str]] = lambda ids: set()
    is_whole: bool = True


class Wording(Protocol):
    version: str  # Changes when the same card would be worded differently.
    complaint: str  # Why a team's template was passed over, if one was.

    def line(self, entry: Entry) -> str: ...


def stored_cards(store: "Store", *, network: bool) -> Cards:
    """Every tier of this clone, with its drafts."""
    contents = store.read()
    has_offers = contents.accepted.obtain_offers(network=network)

    def load(ids: list[str]) -> dict[str, Entry | GitmemError]:
        return {
            key: found if isinstance(found, GitmemError) else Entry(*found)
            for key, found in contents.load(ids).items()
        }

    def obtain(ids: set[str]) -> set[str]:
        return contents.accepted.obtain(ids, network=network)

    return Cards(contents.versions(), load, obtain, has_offers)


def accepted_cards(snapshot: "Snapshot") -> Cards:
    """One commit of the team's memory. Fails in a partial clone that lacks any of it."""

    def load(ids: list[str]) -> dict[str, Entry]:
        snapshot.preload(ids)
        cards = (snapshot.readable(key) for key in ids if snapshot.data(key) is not None)
        return {card.id: Entry(card._replace(base={})) for card in cards if card}

    return Cards({key: file.blob for key, file in snapshot.files.items()}, load)


def evaluate_once(
    cards: Sequence[Card], checkout: Checkout, policy: Policy, wording: Wording
) -> list[Entry]:
    """These cards, unchanged, with the verdicts that they would have in a checkout if accepted."""
    given = {card.id: Entry(card._replace(base={})) for card in cards}
    source = Cards(dict.fromkeys(given, ""), lambda ids: {key: given[key] for key in ids})
    head = checkout.commit if isinstance(checkout, Revision) else checkout.repo.resolve("HEAD")
    index, now = Index(":memory:", lambda: None), Indexed(Status(head or "", "", {}), "", "")
    evaluate(index, now, checkout, policy, lambda: source, wording)
    return [entry._replace(card=given[entry.id].card) for entry in index.some(given)]


def evaluate(
    index: Index,
    now: Indexed,
    checkout: Checkout,
    policy: Policy,
    cards: Callable[[], Cards],
    wording: Wording,
    *,
    network: bool = False,
    deadline: float = math.inf,
) -> None:
    """Make the index true of this code. `cards` is called only if they may have changed.

    At the `deadline`, a new card is left out and any other keeps its verdict, until the next run.
    """

    def run() -> None:
        state, repo = index.state, checkout.repo
        last, known = state.indexed, state.answers
        state.answers = answers = follow_answers(repo, policy, now.code.head, known)
        step = _Evaluation(index, checkout, answers.standing, wording)
        has_same_answers = known and known.standing == answers.standing
        has_same_cards = last and last.stores == now.stores and last.finished and has_same_answers
        if last and has_same_cards and (last.complete or not network):
            complete = last.complete
        else:
            complete = step.find_changed_cards(cards())
        step.affected.update(state.unchecked or ())
        if last and last.code != now.code:
            step.find_affected(changes_between(repo, last.code, now.code))
        left = step.check(deadline)
        provenance = Provenance(repo, policy, now.code.head, state.commit_facts)
        step.judge(provenance)
        state.commit_facts = provenance.facts
        state.unchecked = sorted(step.affected.intersection(left))
        state.indexed = now._replace(complete=complete, finished=not left)
        state.is_filling = bool(left) and (last is None or state.is_filling)
        if wording.complaint:
            state.template_fault = (wording.version, wording.complaint)

    index.database.transaction(run)


class _Evaluation:
    def __init__(
        self, index: Index, checkout: Checkout, answers: list[Answer], wording: Wording
    ) -> None:
        self._index, self._checkout = index, checkout
        self._answers, self._wording = answers, wording
        self._cards = Cards({}, lambda ids: {})
        self._versions: dict[str, str] = {}
        self._unread: list[str] = []  # Cards that are new in the store, or changed there.
        self._removed: set[str] = set()
        self.affected: set[str] = set()  # Indexed cards whose code may have changed.
        self._new: dict[str, Entry] = {}
        self._old: dict[str, Entry] = {}  # The affected cards as they were indexed,
        self._checked: dict[str, Entry] = {}  # and those and the new ones with today's findings.

    def find_changed_cards(self, cards: Cards) -> bool:
        """Note the cards that changed in the store. False if a partial clone lacks some."""
        self._cards, known = cards, self._index.versions()
        for key, version in cards.versions.items():
            commits = (answer.commit for answer in self._answers if answer.is_about(key))
            self._versions[key] = " ".join([version, self._wording.version, *commits])
        changed = {key for key, _ in self._versions.items() ^ known.items()}
        self._removed = changed & known.keys()
        self._index.remove(self._removed)
        wanted = changed & self._versions.keys()
        missing = cards.obtain(wanted)
        for key in missing:  # With no version, these are tried again each time.
            self._index.add_problem(key, "", f"card {key} {_NOT_FETCHED}")
        self._unread = sorted(wanted - missing)
        return cards.is_whole and not missing

    def find_affected(self, changed: Changed | None) -> None:
        """Note the cards that these changes to the code concern, or all of them if None."""
        if changed is None:
            self.affected.update(self._index.ids())
            return
        self.affected |= self._index.watching(changed.paths, contents=not changed.listing)
        findings = {e.id: e.finding for e in self._index.watching_all()} if changed.paths else {}
        written = {word for finding in findings.values() for word in finding.words}
        if written and len(changed.paths) <= _FILES_WORTH_READING:
            self._checkout.expect(changed.paths)
            text = "\n".join(self._checkout.read(path) or "" for path in changed.paths)
            written = {word for word in written if word in text}
        for key, finding in findings.items():
            if (finding.listing and changed.listing) or written.intersection(finding.words):
                self.affected.add(key)

    def check(self, deadline: float) -> list[str]:
        """Check the affected cards against the code, then the new. Returns any that are left."""
        self.affected -= self._removed
        waiting = [*sorted(self.affected), *self._unread]
        size = len(waiting) if deadline == math.inf else _FIRST_BATCH
        while waiting:
            started = time.monotonic()
            batch, waiting = waiting[:size], waiting[size:]
            old = self._index.some(key for key in batch if key in self.affected)
            new = self._load([key for key in batch if key not in self.affected])
            self._old |= {entry.id: entry for entry in old}
            self._checked |= {e.id: e for e in examine([*old, *new], self._checkout)}
            if (ended := time.monotonic()) >= deadline or not waiting:
                break
            # Each batch reads the whole checkout once, so few large ones are quickest.
            pace = len(batch) / max(ended - started, 1e-6)
            size = int(max(_FIRST_BATCH, min(pace * (deadline - ended), 8 * size)))
        return waiting

    def _load(self, ids: list[str]) -> list[Entry]:
        for key, found in self._cards.load(ids).items() if ids else ():
            if isinstance(found, GitmemError):
                self._index.add_problem(key, self._versions[key], one_line(str(found)))
            else:
                entry = self._with_answers(found)
                self._new[key] = entry._replace(line=self._wording.line(entry))
        return [self._new[key] for key in ids if key in self._new]

    def _with_answers(self, entry: Entry) -> Entry:
        if entry.tier == Tier.USER or not self._answers:
            return entry
        card = answered(entry.card, self._answers, self._checkout.repo)
        # Which commits a card cites decides its trust, which an answer must not lend it.
        card = card._replace(commits=entry.card.commits)
        return entry._replace(card=card, review=Review.RETIRED if card.retired else entry.review)

    def judge(self, provenance: Provenance) -> None:
        """Give the new and the affected cards their verdicts, and save those that differ."""
        index, old = self._index, self._old
        if provenance.advance():
            old = {entry.id: entry for entry in index.select(cites=True)} | old
        touched = self._new or self._removed or old
        index.add_stances(self._new.values())
        disputes = index.disputes() if touched else []
        replaces = self._successions() if touched else {}
        if touched:
            related = {*replaces, *chain(*replaces.values(), *disputes)}
            marked = index.select(verdicts=(Verdict.SUPERSEDED, Verdict.CONFLICT))
            old = {entry.id: entry for entry in [*index.some(related), *marked]} | old
        entries = old | self._checked
        provenance.learn(entries.values())
        entries = {key: decide(entry, provenance) for key, entry in entries.items()}
        entries |= {entry.id: entry for entry in supersede(entries, replaces)}
        if disputes:
            from gitmem.index.pairs import oppose

            groups = ([entries[key] for key in ids] for ids in disputes)
            entries |= {entry.id: entry for entry in oppose(groups, self._checkout)}

        index.insert([entries[key] for key in sorted(self._new)], self._versions)
        index.replace([entries[key] for key, entry in old.items() if entries[key] != entry])
        is_shown_anew = any(_as_shown(entries[key]) != _as_shown(e) for key, e in old.items())
        if is_shown_anew or self._new or self._removed:
            index.state.generation = (index.state.generation or 0) + 1

    def _successions(self) -> dict[str, set[str]]:
        """The cards that each card replaces."""
        links = self._index.successions()
        links += [(key, older) for key, e in self._new.items() for older in e.card.supersedes]
        replaces: dict[str, set[str]] = {}
        for newer, typed in links:
            olders = [typed] if typed in self._new else self._index.ids_like(typed)
            olders = olders or [key for key in self._new if key.startswith(typed)]
            replaces.setdefault(newer, set()).update(olders if len(olders) == 1 else ())
        return replaces


def _as_shown(entry: Entry) -> tuple[object, ...]:
    return entry.live, entry.scope, entry.paths, entry.has_files
