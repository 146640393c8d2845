"""Run every signal over commits and gather the cards."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from gitmem.cards.card import Card, birth_id
from gitmem.git.checkout import Checkout
from gitmem.git.history import Commit, read_commits, shallow_boundary, walk
from gitmem.git.partial import obtain
from gitmem.mine import coupling, stated
from gitmem.mine.diffs import comments, generated, held_back, moves, replaced, tools
from gitmem.mine.lead import Batch, Lead
from gitmem.mine.plan import CAP
from gitmem.mine.record import Frontier, Record
from gitmem.mine.skip import Skipped, is_bot

_SIGNALS = (stated, tools, replaced, held_back, moves, generated, comments)
_BATCH_SIZE = 10_000  # Commits held in memory at once.
_RECOUNT_SHARE = 40  # A hook recounts couplings once one commit in this many is new.


class Harvest:
    def __init__(self, checkout: Checkout, ignore: Sequence[str], network: bool) -> None:
        self.cards: list[Card] = []
        self.waiting: set[str] = set()
        self._repo = checkout.repo
        self._checkout = checkout
        self._skipped = Skipped(checkout, ignore)
        self._network = network
        self._ids: Sequence[str] = ()
        self._newest: list[Commit] = []

    def read(self, ids: Sequence[str], progress: Callable[[int, int], None] | None = None) -> None:
        self._ids = ids

        def report(done: float) -> None:
            if progress:
                progress(int(done), len(ids))

        for start in range(0, len(ids), _BATCH_SIZE):
            part, commits = ids[start : start + _BATCH_SIZE], []
            # Listing commits and following leads each take about half of the time.
            for commit in read_commits(self._repo, part):
                commits.append(commit)
                report(start + len(commits) / 2)
            self._newest = self._newest or commits[:CAP]
            leads = self._ready(self._leads(commits))
            for number, lead in enumerate(leads):
                report(start + len(part) * (1 + number / len(leads)) / 2)
                self.cards += lead.follow()
            report(start + len(part))
        # Oldest first, so that of two near-duplicates every clone keeps the same one.
        age = {commit: -position for position, commit in enumerate(ids)}
        self.cards.sort(key=lambda card: age.get(card.commits[0], 0))

    def _batch(self, commits: Sequence[Commit]) -> Batch:
        return Batch([one for one in commits if not is_bot(one)], self._checkout, self._skipped)

    def _leads(self, commits: Sequence[Commit]) -> list[Lead]:
        batch = self._batch(commits)
        return [lead for signal in _SIGNALS for lead in signal.leads(batch)]

    def _ready(self, leads: list[Lead]) -> list[Lead]:
        """The leads whose files are at hand. The commits behind the others wait."""
        changes = (change for lead in leads for _, change in lead.edits)
        blobs = (blob for change in changes for blob in (change.old_blob, change.new_blob) if blob)
        owed, ready = obtain(self._repo, blobs, network=self._network), []
        for lead in leads:
            if owed and any(owed & {change.old_blob, change.new_blob} for _, change in lead.edits):
                self.waiting.update(commit.id for commit, _ in lead.edits)
            else:
                ready.append(lead)
        return ready

    def count_couplings(self, record: Record, frontier: Frontier) -> Frontier:
        """Add the couplings that are new in the latest mined commits, if a count is due."""
        uncounted = frontier.uncounted + sum(len(commit.changes) > 1 for commit in self._newest)
        if not uncounted or (not self._network and uncounted * _RECOUNT_SHARE < frontier.counted):
            return frontier._replace(uncounted=uncounted)
        recent = walk(self._repo, limit=CAP)
        unread = {*record.unmined(recent)}.difference(self._ids) | shallow_boundary(self._repo)
        window = [commit for commit in recent if commit not in unread]
        known = {commit.id: commit for commit in self._newest}
        if len(window) >= coupling.MIN_TOGETHER:
            absent = [commit for commit in window if commit not in known]
            known |= {commit.id: commit for commit in read_commits(self._repo, absent)}
            cards = coupling.cards(self._batch([known[commit] for commit in window]))
            found = {birth_id("", card.paths): card for card in cards}
            new = [pair for pair in found if pair not in frontier.couplings]
            self.cards += [found[pair] for pair in new]
            frontier = frontier._replace(couplings=(*frontier.couplings, *new))
        return frontier._replace(counted=len(window), uncounted=0)
