"""Mine a repository: run each signal over the commits that have not been read, and return cards.

What has been mined is kept in files that all worktrees share. Losing one costs a second reading and
nothing else. Each version of the miner has its own, so an upgraded clone mines again.
"""

import json
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from time import monotonic
from typing import NamedTuple

from gitmem.cards.card import MINER, Card
from gitmem.files import write_atomically
from gitmem.git.checkout import Checkout
from gitmem.git.log import Change, Commit, existing, walk
from gitmem.git.repo import Repo
from gitmem.history.commits import WINDOW, History, IdList
from gitmem.history.kinds import is_bot
from gitmem.mine import signals
from gitmem.mine.batch import Batch, Candidate, Tree
from gitmem.mine.coupling import Coupling

_BATCH_SIZE = 300_000  # Commits and changed files held in memory at once.
_HURRIED_BATCH_SIZE = 500  # Under a deadline, which loses the batch that it interrupts.
_RECOUNT_SHARE = 40  # A hook recounts once one commit in this many is new,
_RECOUNT_AFTER = 8  # and at least this many are.


class Tally(NamedTuple):
    """What the last count of couplings found, and how old it is."""

    couplings: tuple[Coupling, ...] = ()  # Those whose cards were handed over.
    counted: int = 0  # Commits in that count,
    uncounted: int = 0  # and those mined since that could change it.


class Mined(NamedTuple):
    cards: list[Card]  # Oldest first, so that of two near-duplicates every clone keeps the same.
    lapsed: dict[str, str]  # Ids of counted cards that history no longer bears out, with why.
    notes: list[str]  # A warning for each labelled lesson that was skipped or cut.
    commits: list[str]  # Those that were mined.
    passed_over: list[str]  # Those that a first `--since` left for `--all`.
    waiting: list[str]  # Those whose files a partial clone has yet to fetch.
    tally: Tally
    unread_older: bool  # There is history that only `--all` would read.
    unfinished: bool  # The deadline left work for the next run.


def mine(
    repo: Repo,
    checkout: Checkout,
    *,
    ignore: Sequence[str],
    since: str | None = None,
    everything: bool = False,
    network: bool = False,
    progress: Callable[[int, int], None] | None = None,
    deadline: float | None = None,
    cited: Sequence[str] = (),
) -> Mined:
    """Mine what is new under HEAD. It writes nothing: store the cards, then `record_progress`.

    Hooks leave `network` off, which also puts off slow work. At the `deadline`, a `time.monotonic`,
    the rest is left unread. `cited` are commits to read at any depth, unless this miner has.
    """
    reader = _Reader(Tree(checkout, ignore), network, math.inf if deadline is None else deadline)
    history, record = reader.history, _Record(repo)
    latest, passed_over = history.latest(), []
    unmined = record.mined.lacking(latest)
    plain = record.passed_over.lacking(unmined)
    if everything:
        ids = record.mined.lacking(history.everything())
    elif since is not None:
        ids = record.mined.lacking(walk(repo, history.head, [repo.commit(since)]))
        # A later `--since` may leave out new commits, which the next plain run must still find.
        passed_over = [] if record.mined.read() else sorted(set(plain).difference(ids))
    else:
        ids = plain
    if not network:
        ids = [key for key in ids if key not in record.waiting]
    if extra := set(record.mined.lacking([*cited, *(record.waiting if network else ())])) - {*ids}:
        ids = existing(repo, [*ids, *extra])
    reader.read(ids, progress)
    tally, lapsed = _aged(record.tally, reader.newest), dict[str, str]()
    enough = 1 if network else max(_RECOUNT_AFTER, tally.counted / _RECOUNT_SHARE)
    if tally.uncounted >= enough and not reader.ran_out:
        unread = set(unmined).difference(reader.done)
        tally, lapsed = reader.recount([key for key in latest[:WINDOW] if key not in unread], tally)
    below = repo.objects.describe(f"{latest[-1]}^") if len(latest) >= WINDOW else None
    has_older = passed_over or plain != unmined or (below and record.mined.lacking(below[:1]))
    return Mined(
        reader.cards,
        lapsed,
        reader.notes,
        reader.done,
        passed_over,
        sorted((record.waiting | history.waiting).difference(reader.done)),
        tally,
        unread_older=bool(has_older) and not everything,
        unfinished=reader.ran_out,
    )


def record_progress(repo: Repo, mined: Mined) -> None:
    """Note what a run read. Call it once the cards are stored, so that a crash loses none."""
    _Record(repo).save(mined)


def cards_in(
    repo: Repo,
    checkout: Checkout,
    commit_ids: Sequence[str],
    ignore: Sequence[str],
    *,
    network: bool = False,
) -> list[Card]:
    """The cards that these commits, given newest first, would yield, other than by counting."""
    reader = _Reader(Tree(checkout, ignore), network, math.inf)
    reader.read(commit_ids)
    return reader.cards


class _Record:
    def __init__(self, repo: Repo) -> None:
        self.mined = IdList(repo, f"mined-{MINER}")
        self.passed_over = IdList(repo, f"passed-over-{MINER}")
        self._path = repo.state_path(f"frontier-{MINER}", shared=True)
        self.waiting, self.tally = set[str](), Tally()
        with suppress(OSError, ValueError, TypeError, LookupError), open(self._path, "rb") as file:
            saved = json.load(file)
            rows, counted, uncounted = saved["tally"]
            couplings = tuple(
                Coupling(str(key), tuple(map(str, sources)), tuple(map(str, needed)), bool(lapses))
                for key, sources, needed, lapses in rows
            )
            self.tally = Tally(couplings, int(counted), int(uncounted))
            self.waiting = {bytes.fromhex(key).hex() for key in saved["waiting"]}

    def save(self, mined: Mined) -> None:
        self.passed_over.add(mined.passed_over)
        self.mined.add(mined.commits)
        if (mined.tally, set(mined.waiting)) != (self.tally, self.waiting):
            saved = json.dumps({"tally": mined.tally, "waiting": mined.waiting})
            with suppress(OSError):  # A full disk. The cards are stored, which is what matters.
                write_atomically(self._path, saved.encode())


class _Reader:
    def __init__(self, tree: Tree, network: bool, deadline: float) -> None:
        head = tree.repo.objects.describe(tree.head)
        self.history = History(tree.repo, head[0] if head else "", network=network)
        self.cards: list[Card] = []
        self.notes: list[str] = []
        self.done: list[str] = []
        self.newest: list[Commit] = []  # Of those read, as many as a count looks at.
        self.ran_out = False
        self._tree, self._deadline = tree, deadline

    def read(self, ids: Sequence[str], progress: Callable[[int, int], None] | None = None) -> None:
        """Mine these commits, given newest first."""
        for commits in self._batches(ids, progress):
            batch = Batch([commit for commit in commits if not is_bot(commit)], self._tree)
            cards: list[Card] = []
            for candidate in self._ready(list(signals.candidates(batch))):
                # A first batch is always finished, or a slow one would hold up every run.
                if self.done and self._is_late():
                    break
                cards += candidate.cards()
            else:
                self.cards += cards
                self.notes += batch.notes
                self.done += [c.id for c in commits if c.id not in self.history.waiting]
                self.newest += commits[: WINDOW - len(self.newest)]
        age = {commit: -position for position, commit in enumerate(ids)}
        self.cards.sort(key=lambda card: age[card.commits[0]])

    def recount(self, ids: Sequence[str], tally: Tally) -> tuple[Tally, dict[str, str]]:
        """Count couplings over these commits, and add the new cards. Gives the lapsed ones too."""
        from gitmem.mine.counting import recount

        window = [commit for commit in self._commits(ids) if not is_bot(commit)]
        counted = recount(window, self._tree, tally.couplings, self._is_late)
        if counted is None or self.ran_out:
            return tally, {}
        self.cards += counted.cards
        return Tally(counted.couplings, len(window)), counted.lapsed

    def _is_late(self) -> bool:
        """Whether the deadline has come. Ask only before work that is then left undone."""
        self.ran_out |= monotonic() >= self._deadline
        return self.ran_out

    def _commits(self, ids: Sequence[str]) -> Iterator[Commit]:
        for commit in self.history.commits(ids):
            if self._is_late():
                return
            yield commit

    def _batches(
        self, ids: Sequence[str], progress: Callable[[int, int], None] | None
    ) -> Iterator[list[Commit]]:
        most = _BATCH_SIZE if self._deadline == math.inf else _HURRIED_BATCH_SIZE
        commits, size = [], 0
        for number, commit in enumerate(self._commits(ids), 1):
            commits.append(commit)
            if progress:
                progress(number, len(ids))
            if (size := size + 1 + len(commit.changes)) >= most:
                yield commits
                commits, size = [], 0
        if commits and not self.ran_out:
            yield commits

    def _ready(self, candidates: list[Candidate]) -> list[Candidate]:
        """The candidates whose files are at hand. The commits behind the others wait."""
        needs: dict[str, list[Change]] = {}
        for candidate in candidates:
            for key in {commit.id for commit, _ in candidate.needs}:
                needs.setdefault(key, []).extend(change for _, change in candidate.needs)
        ready = self.history.at_hand(needs)
        return [found for found in candidates if all(c.id in ready for c, _ in found.needs)]


def _aged(tally: Tally, commits: Sequence[Commit]) -> Tally:
    """Add the commits that could change a count. A lone change to a coupled file may end it."""
    coupled = tuple(path for coupling in tally.couplings for path in coupling.sources)
    telling = sum(
        len(commit.changes) > 1
        or any(c.status == "A" or c.path.startswith(coupled) for c in commit.changes)
        for commit in commits
    )
    changes = (change for commit in commits for change in commit.changes)
    if any(change.status == "R" and change.old_path in coupled for change in changes):
        telling += WINDOW
    return tally._replace(uncounted=tally.uncounted + telling)
