"""Run every signal over commits and gather the cards."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from gitmem.cards.card import Card
from gitmem.git.checkout import Checkout
from gitmem.git.history import Commit, compared_trees, read_commits, shallow_boundary, walk
from gitmem.git.partial import lacks_trees, obtain
from gitmem.mine import diffs, stated
from gitmem.mine.lead import Batch, Lead
from gitmem.mine.plan import CAP
from gitmem.mine.record import Record, Tally
from gitmem.mine.skip import Skipped, is_bot

BATCH_SIZE = 300_000  # Commits and changed files held in memory at once.
_RECOUNT_SHARE = 40  # A hook recounts couplings once one commit in this many is new.
_LISTING_SHARE = 0.3  # Of a run's time, roughly; following leads takes the rest.


class Harvest:
    def __init__(self, checkout: Checkout, head: str, ignore: Sequence[str], network: bool) -> None:
        self.cards: list[Card] = []
        self.lapsed: dict[str, str] = {}  # Ids of coupling cards, with the reason.
        self.waiting: set[str] = set()
        self._repo = checkout.repo
        self._checkout = checkout
        self._head = head
        self._skipped = Skipped(checkout, ignore)
        self._network = network
        self._ids: Sequence[str] = ()
        self._old: set[str] = set()
        self._newest: list[Commit] = []

    def read(
        self,
        ids: Sequence[str],
        progress: Callable[[int, int], None] | None = None,
        *,
        deep: bool = False,
    ) -> None:
        """`deep` says that some of the commits may lie past the cap."""
        self._old = set(ids).difference(walk(self._repo, self._head, limit=CAP)) if deep else set()
        self._ids = self._readable(ids)
        self.waiting.update({*ids}.difference(self._ids))
        done = 0.0

        def advance(commits: float) -> None:
            nonlocal done
            done += commits
            if progress:
                progress(round(done), len(self._ids))

        for commits in self._batches(advance):
            self._newest = self._newest or commits[:CAP]
            batch = self._batch(commits)
            leads = self._ready([*stated.leads(batch), *diffs.leads(batch)])
            for lead in leads or [Lead((), tuple)]:
                self.cards += lead.follow()
                advance((1 - _LISTING_SHARE) * len(commits) / max(len(leads), 1))
        # Oldest first, so that of two near-duplicates every clone keeps the same one.
        age = {commit: -position for position, commit in enumerate(ids)}
        self.cards.sort(key=lambda card: age[card.commits[0]])

    def _readable(self, ids: Sequence[str]) -> Sequence[str]:
        """All of them, except in a treeless clone that may not fetch."""
        if not ids or not lacks_trees(self._repo):
            return ids
        trees = compared_trees(self._repo, ids)
        owed = obtain(self._repo, set().union(*trees.values()), network=self._network)
        return [commit for commit in ids if owed.isdisjoint(trees[commit])]

    def _batches(self, advance: Callable[[float], None]) -> Iterator[list[Commit]]:
        commits, size = [], 0
        for commit in read_commits(self._repo, self._ids):
            commits.append(commit)
            advance(_LISTING_SHARE)
            if (size := size + 1 + len(commit.changes)) >= BATCH_SIZE:
                yield commits
                commits, size = [], 0
        if commits:
            yield commits

    def _batch(self, commits: Sequence[Commit]) -> Batch:
        by_people = [commit for commit in commits if not is_bot(commit)]
        return Batch(by_people, self._checkout, self._head, self._skipped, self._old)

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

    def count_couplings(self, record: Record) -> Tally:
        """Add the couplings that are new in the latest mined commits, if a count is due."""
        tally = record.frontier.tally
        uncounted = tally.uncounted + sum(len(commit.changes) > 1 for commit in self._newest)
        coupled = {path for pair in tally.pairs for path in pair}
        touched = [c for one in self._newest for c in one.changes if c.old_path in coupled]
        # A coupled file that changes alone counts too: it may end the coupling.
        uncounted += len(touched)
        due = self._network or uncounted * _RECOUNT_SHARE >= tally.counted
        if not (uncounted and due) and not any(change.status == "R" for change in touched):
            return tally._replace(uncounted=uncounted)
        if not (window := self._window(record)):
            return tally._replace(uncounted=0)
        from gitmem.mine.diffs.cochange import recount

        cards, self.lapsed, pairs = recount(self._batch(window), tally.pairs)
        self.cards += cards
        return Tally(pairs, len(window))

    def _window(self, record: Record) -> list[Commit]:
        """The latest commits that have been mined; none if they are too few to show a coupling."""
        from gitmem.mine.coupling import MIN_TOGETHER

        recent = walk(self._repo, self._head, limit=CAP)
        unread = {*record.unmined(recent)}.difference(self._ids) | shallow_boundary(self._repo)
        window = [commit for commit in recent if commit not in unread]
        if len(window) < MIN_TOGETHER:
            return []
        known = {commit.id: commit for commit in self._newest}
        absent = self._readable([commit for commit in window if commit not in known])
        known |= {commit.id: commit for commit in read_commits(self._repo, absent)}
        return [known[commit] for commit in window if commit in known]
