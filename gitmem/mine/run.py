"""Mine a repository: choose commits, run each signal, store the cards, and only then record."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from gitmem.cards.card import Card
from gitmem.git.checkout import Checkout, Revision
from gitmem.git.history import existing, shallow_boundary
from gitmem.git.repo import Repo
from gitmem.mine.harvest import Harvest
from gitmem.mine.plan import plan
from gitmem.mine.record import Record


class Mined(NamedTuple):
    read: int
    unread_older: bool  # The cap or `--since` left history that `--all` would read.
    waiting: int = 0  # Commits whose files a partial clone has yet to fetch.


def mine(
    repo: Repo,
    checkout: Checkout,
    *,
    ignore: Sequence[str],
    store: Callable[[list[Card]], None],
    retire: Callable[[dict[str, str]], None] | None = None,
    since: str | None = None,
    everything: bool = False,
    network: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> Mined:
    """Mine what is new under HEAD. Hooks leave `network` off, which also defers slow work.

    `retire` gets the ids of coupling cards that history no longer bears out, each with the reason.
    """
    record, head = Record(repo), _head(checkout)
    commits, frontier = plan(repo, head, record, since, everything)
    if network and frontier.waiting:
        retry = existing(repo, record.unmined(frontier.waiting))
        commits = existing(repo, [*commits, *retry])
        frontier = frontier._replace(waiting=())
    harvest = Harvest(checkout, head, ignore, network)
    harvest.read(commits, progress, deep=everything or since is not None)
    tally = harvest.count_couplings(record)
    if harvest.cards:
        store(harvest.cards)
    if harvest.lapsed and retire:
        retire(harvest.lapsed)
    done = [commit for commit in commits if commit not in harvest.waiting]
    waiting = sorted({*frontier.waiting, *harvest.waiting}.difference(done))
    record.save(done, frontier._replace(waiting=tuple(waiting), tally=tally))
    return Mined(len(done), bool(frontier.floors) and not everything, len(waiting))


def cards_in(
    repo: Repo, checkout: Checkout, commit_ids: Sequence[str], ignore: Sequence[str]
) -> list[Card]:
    """The cards that these commits, given newest first, would yield. Nothing is recorded."""
    boundary = shallow_boundary(repo)
    harvest = Harvest(checkout, _head(checkout), ignore, network=False)
    harvest.read([commit for commit in commit_ids if commit not in boundary])
    return harvest.cards


def _head(checkout: Checkout) -> str:
    """HEAD may move during a run; a revision does not."""
    return checkout.commit if isinstance(checkout, Revision) else "HEAD"
