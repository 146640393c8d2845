"""Mine a repository: choose commits, run each signal over them, and return the cards."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from gitmem.cards.card import Card
from gitmem.git.checkout import Checkout
from gitmem.git.history import Commit, existing, shallow_boundary, walk
from gitmem.git.repo import Repo
from gitmem.mine.batch import Tree
from gitmem.mine.plan import CAP, plan
from gitmem.mine.reader import Reader
from gitmem.mine.record import Frontier, Record, Tally

_RECOUNT_SHARE = 40  # A hook recounts once one commit in this many is new,
_RECOUNT_AFTER = 8  # and at least this many are.


class Mined(NamedTuple):
    cards: list[Card]  # Oldest first, so that of two near-duplicates every clone keeps the same.
    lapsed: dict[str, str]  # Ids of counted cards that history no longer bears out, with why.
    notes: list[str]  # A warning for each labelled lesson that was skipped or cut.
    commits: list[str]  # Those that were mined.
    frontier: Frontier
    unread_older: bool  # The cap or `--since` left history that `--all` would read.
    waiting: int  # Commits whose files a partial clone has yet to fetch.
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
    the rest is left unread. `cited` are commits to read even past the cap, unless this miner has.
    """
    record, tree = Record(repo), Tree(checkout, ignore)
    commits, frontier = plan(repo, tree.head, record, since, everything)
    retried = frontier.waiting if network else ()
    if extra := record.unmined([*retried, *cited]):
        boundary = shallow_boundary(repo)
        commits = existing(repo, [*commits, *(one for one in extra if one not in boundary)])
    reader = Reader(tree, network, deadline)
    reader.read(commits, progress)
    waiting = sorted({*frontier.waiting, *reader.waiting}.difference(reader.done))
    if reader.ran_out:
        frontier = record.frontier  # The next run walks the same way, and skips what was read.
    tally, lapsed = _aged(frontier.tally, reader.newest), dict[str, str]()
    if _is_due(tally, network) and not reader.ran_out:
        tally, lapsed = _recount(reader, record, tally)
    return Mined(
        reader.cards,
        lapsed,
        reader.notes,
        reader.done,
        frontier._replace(waiting=tuple(waiting), tally=tally),
        unread_older=bool(frontier.floors) and not everything,
        waiting=len(waiting),
        unfinished=reader.ran_out,
    )


def record_progress(repo: Repo, mined: Mined) -> None:
    """Note what a run read. Call it once the cards are stored, so that a crash loses none."""
    Record(repo).save(mined.commits, mined.frontier)


def cards_in(
    repo: Repo,
    checkout: Checkout,
    commit_ids: Sequence[str],
    ignore: Sequence[str],
    *,
    network: bool = False,
) -> list[Card]:
    """The cards that these commits, given newest first, would yield, other than by counting."""
    boundary = shallow_boundary(repo)
    reader = Reader(Tree(checkout, ignore), network)
    reader.read([commit for commit in commit_ids if commit not in boundary])
    return reader.cards


def _aged(tally: Tally, commits: Sequence[Commit]) -> Tally:
    """Add the commits that could change a count. A lone change to a coupled file may end it."""
    coupled = tuple(path for one in tally.couplings for path in one.sources)
    telling = sum(
        len(commit.changes) > 1
        or any(one.status == "A" or one.path.startswith(coupled) for one in commit.changes)
        for commit in commits
    )
    renamed = any(c.status == "R" and c.old_path in coupled for one in commits for c in one.changes)
    return tally._replace(uncounted=tally.uncounted + telling + CAP * renamed)


def _is_due(tally: Tally, network: bool) -> bool:
    enough = 1 if network else max(_RECOUNT_AFTER, tally.counted / _RECOUNT_SHARE)
    return tally.uncounted >= enough


def _recount(reader: Reader, record: Record, tally: Tally) -> tuple[Tally, dict[str, str]]:
    """Count over the latest commits that have been mined, and add the new cards to the reader's."""
    from gitmem.mine.counting import recount

    tree = reader.tree
    recent = walk(tree.repo, tree.head, limit=CAP)
    unread = {*record.unmined(recent)}.difference(reader.done) | shallow_boundary(tree.repo)
    window = reader.commits([commit for commit in recent if commit not in unread])
    counted = None if reader.ran_out else recount(window, tree, tally.couplings, reader.is_late)
    if counted is None:
        return tally, {}
    reader.cards += counted.cards
    return Tally(counted.couplings, len(window)), counted.lapsed
