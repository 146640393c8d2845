"""Read commits in batches, and run the signals of messages and diffs over each batch."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from time import monotonic

from gitmem.cards.card import Card
from gitmem.git.history import Commit, compared_trees, read_commits
from gitmem.git.partial import lacks_trees, obtain
from gitmem.mine import signals
from gitmem.mine.batch import Batch, Candidate, Tree
from gitmem.mine.plan import CAP
from gitmem.mine.skip import is_bot

BATCH_SIZE = 300_000  # Commits and changed files held in memory at once.
_HURRIED_BATCH_SIZE = 500  # Under a deadline, which loses the batch that it interrupts.
_LISTING_SHARE = 0.6  # Of a run's time, roughly; the candidates take the rest.


class Reader:
    def __init__(self, tree: Tree, network: bool, deadline: float | None = None) -> None:
        self.tree = tree
        self.cards: list[Card] = []
        self.notes: list[str] = []
        self.done: list[str] = []
        self.waiting: set[str] = set()  # For objects that a partial clone lacks.
        self.newest: list[Commit] = []  # Of those read, as many as a count looks at.
        self.ran_out = False
        self._network = network
        self._deadline = deadline

    def is_late(self) -> bool:
        """Whether the deadline has come. Ask only before work that is then left undone."""
        self.ran_out |= self._deadline is not None and monotonic() >= self._deadline
        return self.ran_out

    def read(self, ids: Sequence[str], progress: Callable[[int, int], None] | None = None) -> None:
        """Mine these commits, given newest first."""
        readable = self._readable(ids)
        self.waiting.update({*ids}.difference(readable))
        position = 0.0

        def advance(commits: float) -> None:
            nonlocal position
            position += commits
            if progress:
                progress(round(position), len(readable))

        for commits in self._batches(readable, advance):
            batch = Batch([commit for commit in commits if not is_bot(commit)], self.tree)
            candidates = self._ready(signals.candidates(batch))
            cards: list[Card] = []
            for candidate in candidates or [Candidate((), tuple)]:
                # A first batch is always finished, or a slow one would hold up every run.
                if self.done and self.is_late():
                    break
                cards += candidate.cards()
                advance((1 - _LISTING_SHARE) * len(commits) / max(len(candidates), 1))
            else:
                self.cards += cards
                self.notes += batch.notes
                self.done += [commit.id for commit in commits if commit.id not in self.waiting]
                self.newest += commits[: CAP - len(self.newest)]
        age = {commit: -position for position, commit in enumerate(ids)}
        self.cards.sort(key=lambda card: age[card.commits[0]])

    def commits(self, ids: Sequence[str]) -> list[Commit]:
        """Those of these commits that people made, without mining them."""
        known = {commit.id: commit for commit in self.newest}
        absent = self._readable([commit for commit in ids if commit not in known])
        known |= {commit.id: commit for commit in self._listed(absent)}
        return [known[one] for one in ids if one in known and not is_bot(known[one])]

    def _readable(self, ids: Sequence[str]) -> Sequence[str]:
        """All of them, except in a treeless clone that may not fetch."""
        repo = self.tree.repo
        if not ids or not lacks_trees(repo):
            return ids
        trees = compared_trees(repo, ids)
        missing = obtain(repo, set().union(*trees.values()), network=self._network)
        return [commit for commit in ids if missing.isdisjoint(trees[commit])]

    def _listed(self, ids: Sequence[str]) -> Iterator[Commit]:
        for commit in read_commits(self.tree.repo, ids):
            if self.is_late():
                return
            yield commit

    def _batches(
        self, ids: Sequence[str], advance: Callable[[float], None]
    ) -> Iterator[list[Commit]]:
        most = BATCH_SIZE if self._deadline is None else _HURRIED_BATCH_SIZE
        commits, size = [], 0
        for commit in self._listed(ids):
            commits.append(commit)
            advance(_LISTING_SHARE)
            if (size := size + 1 + len(commit.changes)) >= most:
                yield commits
                commits, size = [], 0
        if commits and not self.ran_out:
            yield commits

    def _ready(self, candidates: list[Candidate]) -> list[Candidate]:
        """The candidates whose files are at hand. The commits behind the others wait."""
        changes = (change for one in candidates for _, change in one.needs)
        blobs = (blob for change in changes for blob in (change.old_blob, change.new_blob) if blob)
        if not (missing := obtain(self.tree.repo, blobs, network=self._network)):
            return candidates
        ready = []
        for one in candidates:
            if any(missing & {change.old_blob, change.new_blob} for _, change in one.needs):
                self.waiting.update(commit.id for commit, _ in one.needs)
            else:
                ready.append(one)
        return ready
