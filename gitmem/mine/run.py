"""Mine a repository: choose commits, run each signal, store the cards, and only then record."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from gitmem.cards.card import Card
from gitmem.git.checkout import Checkout
from gitmem.git.history import existing, shallow_boundary
from gitmem.git.repo import Repo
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
    since: str | None = None,
    everything: bool = False,
    network: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> Mined:
    """Mine what is new under HEAD. Hooks leave `network` off, which also defers slow work."""
    record = Record(repo)
    commits, frontier = plan(repo, record, since, everything)
    if network and frontier.waiting:
        retry = existing(repo, record.unmined(frontier.waiting))
        commits = list(dict.fromkeys([*commits, *retry]))
        frontier = frontier._replace(waiting=())
    done: list[str] = []
    if commits or (network and frontier.uncounted):
        from gitmem.mine.harvest import Harvest

        harvest = Harvest(checkout, ignore, network)
        harvest.read(commits, progress)
        frontier = harvest.count_couplings(record, frontier)
        if harvest.cards:
            store(harvest.cards)
        done = [commit for commit in commits if commit not in harvest.waiting]
        waiting = {*frontier.waiting, *harvest.waiting}.difference(done)
        frontier = frontier._replace(waiting=tuple(sorted(waiting)))
    record.save(done, frontier)
    return Mined(len(done), bool(frontier.floors) and not everything, len(frontier.waiting))


def cards_in(
    repo: Repo, checkout: Checkout, commit_ids: Sequence[str], ignore: Sequence[str]
) -> list[Card]:
    """The cards that these commits, given newest first, would yield. Nothing is recorded."""
    from gitmem.mine.harvest import Harvest

    boundary = shallow_boundary(repo)
    harvest = Harvest(checkout, ignore, network=False)
    harvest.read([commit for commit in commit_ids if commit not in boundary])
    return harvest.cards
