"""The main job: take in fetched memory, mine what is new, check the cards and render them."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from gitmem.project import Project
from gitmem.render.rules import Rendered

if TYPE_CHECKING:
    from gitmem.cards.card import Card

Progress = Callable[[int, int], None]


class Synced(NamedTuple):
    rendered: Rendered
    read: int = 0  # Commits mined in this run.
    new: tuple[str, ...] = ()  # The ids of the cards that they gave.
    refused: tuple[str, ...] = ()  # For each lesson left out, its commit and why.
    unread_older: bool = False
    waiting: int = 0  # Commits whose files a partial clone has yet to fetch.


def sync(
    project: Project,
    *,
    since: str | None = None,
    everything: bool = False,
    progress: Progress | None = None,
) -> Synced:
    def run() -> Synced:
        if project.on_memory_branch:
            return Synced(Rendered())
        _take_in(project)
        mined = Synced(Rendered())
        # A hook leaves slow work, and all that needs the network, to the next typed sync.
        done = project.cache.memo.get("mined", [None, False])
        if since or everything or done[0] != _history(project) or project.network > done[1]:
            mined = _mine(project, since, everything, progress)
        return mined._replace(rendered=project.render())

    return project.healing(run)


def _take_in(project: Project) -> None:
    memo, policy = project.cache.memo, project.policy
    tips = [project.refs.get(ref) for ref in policy.store_refs[:-1]]
    if any(tips) and memo.get("taken in") != tips:
        from gitmem.store.intake import take_in

        take_in(project.memory)
        project.reload()
        memo["taken in"] = [project.refs.get(ref) for ref in policy.store_refs[:-1]]


def _history(project: Project) -> list[str]:
    """What changes when there may be more to mine: HEAD, or the depth of a shallow clone."""
    from gitmem.files import signature

    return [project.status.head, signature(f"{project.repo.common_dir}/shallow")]


def _mine(
    project: Project, since: str | None, everything: bool, progress: Progress | None
) -> Synced:
    if not project.status.head and since is None:
        return Synced(Rendered())
    from gitmem.git.checkout import Revision
    from gitmem.mine.run import mine

    new: list[str] = []
    refused: list[str] = []

    def store(cards: list[Card]) -> None:
        from gitmem.curate import absorb

        admission = absorb(project, cards, f"Mine the history of {project.status.head[:10]}")
        new.extend(admission.new)
        refused.extend(f"{card.commits[0][:10]} ({why.cause})" for card, why in admission.refused)
        project.reload()

    def retire(reasons: dict[str, str]) -> None:
        from gitmem.curate import lapse

        lapse(project, reasons, "Retire lapsed couplings")
        project.reload()

    mined = mine(
        project.repo,
        Revision(project.repo, project.status.head),
        ignore=project.settings.ignore,
        store=store,
        retire=retire,
        since=since,
        everything=everything,
        network=project.network,
        progress=progress,
    )
    if since is None:
        project.cache.memo["mined"] = [_history(project), project.network and not mined.waiting]
    return Synced(Rendered(), mined.read, (*new,), (*refused,), mined.unread_older, mined.waiting)
