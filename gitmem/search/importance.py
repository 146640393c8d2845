"""How much a card matters, after ACT-R: each confirmation or use adds a trace, and traces fade.

Uses are kept in the git directory and never leave this machine. Being shown is not a use.
"""

import math
import time
from collections.abc import Iterable, Sequence
from datetime import date

from gitmem.cards.card import Review
from gitmem.git.repo import Repo
from gitmem.index.entry import Entry
from gitmem.index.said import Kind, Said, SaidRecord

CONFIRMED, OPENED = Kind.CONFIRMED, Kind.OPENED
_STRENGTHS = {Kind.CONFIRMED: 3.0, Kind.OPENED: 1.0, Kind.WORKED_ON: 0.3}
_DECAY = 0.5
_PER_LEVEL = 1.0  # What one step of a card's own `importance` is worth, in the same log units.
_DAY = 24 * 3600
_UNDATED_DAYS = 365


def record_use(repo: Repo, ids: Iterable[str], kind: Kind) -> None:
    SaidRecord(repo).add(Said(kind, card_id) for card_id in ids)


class Importance:
    def __init__(self, repo: Repo) -> None:
        self._now = time.time()
        self._traces: dict[str, float] = {}
        for use in SaidRecord(repo).select(*_STRENGTHS):
            trace = _STRENGTHS[use.kind] * _faded((self._now - use.time) / _DAY)
            self._traces[use.card] = self._traces.get(use.card, 0.0) + trace

    def of(self, entry: Entry) -> float:
        """About 0 for a new card of ordinary importance."""
        card = entry.card
        try:
            age = (date.fromtimestamp(self._now) - date.fromisoformat(card.created[:10])).days
        except ValueError:
            age = _UNDATED_DAYS
        # Review, later anchors and further commits are confirmations that the whole team sees.
        evidence = max(len(card.anchors), len(card.commits), 1) + (entry.review == Review.ACCEPTED)
        activation = math.log(evidence * _faded(age) + self._traces.get(card.id, 0.0))
        return activation + _PER_LEVEL * (card.importance - 3)

    def shortlist(self, entries: Sequence[Entry], costs: Sequence[int], budget: int) -> list[Entry]:
        """The most important cards that fit, after a quarter of the budget went to the newest."""
        priced = list(zip(entries, costs, strict=True))
        newest = sorted(priced, key=lambda pair: pair[0].card.created, reverse=True)
        weightiest = sorted(priced, key=lambda pair: -self.of(pair[0]))
        chosen: set[str] = set()
        spent = 0
        for candidates, limit in ((newest, budget // 4), (weightiest, budget)):
            for entry, cost in candidates:
                if entry.id not in chosen and spent + cost <= limit:
                    chosen.add(entry.id)
                    spent += cost
        return [entry for entry, _ in weightiest if entry.id in chosen]


def _faded(days: float) -> float:
    return float((1 + max(days, 0)) ** -_DECAY)
