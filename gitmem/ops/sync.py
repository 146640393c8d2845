"""The main job: take in fetched memory, mine what is new, check the cards and render them."""

import math
from collections.abc import Callable
from typing import NamedTuple

from gitmem.cards.card import MODEL_ORIGINS, Tier
from gitmem.files import signature
from gitmem.git.checkout import Revision
from gitmem.guard.fixes import count_guarded
from gitmem.index.entry import Entry
from gitmem.index.state import MinedUpTo, Rendered
from gitmem.ops.rules import rendering_once
from gitmem.project import Project

Progress = Callable[[int, int], None]


class Synced(NamedTuple):
    rendered: Rendered = Rendered()
    read: int = 0  # Commits mined in this run.
    new: tuple[str, ...] = ()  # The ids of the cards that they gave.
    refused: tuple[str, ...] = ()  # For each lesson left out, its commit and why.
    unread_older: bool = False
    waiting: int = 0  # Commits whose files a partial clone has yet to fetch.
    tracked_rules_note: str = ""  # Why the committed rules were left alone.
    fixes_guarded: int = 0


def sync(
    project: Project,
    *,
    since: str | None = None,
    everything: bool = False,
    progress: Progress | None = None,
) -> Synced:
    if project.on_memory_branch:
        return Synced()
    with rendering_once(project) as rendered:
        _take_in(project)
        synced = Synced()
        # Mining must know every retired card, or it could bring one back.
        is_indexed = (indexed := project.index.state.indexed) and indexed.finished
        if is_indexed and (since or everything or _has_more_to_mine(project)):
            synced = _mine(project, since, everything, progress)
    guarded = count_guarded(project, everything=everything)
    return synced._replace(rendered=rendered[0], fixes_guarded=guarded)


def awaiting_fix(project: Project) -> list[Entry]:
    """The checks that a model wrote for a fix which is not committed yet."""
    drafts = project.index.select(tier=Tier.PROJECT, pending=True, cites=False, has_pattern=True)
    return [entry for entry in drafts if entry.card.check and entry.card.origin in MODEL_ORIGINS]


def _take_in(project: Project) -> None:
    policy, last = project.policy, project.index.state.taken_in

    def tips() -> str:
        return " ".join(project.refs.get(ref, "") for ref in policy.store_refs)

    if last != tips():
        if tips().strip():
            from gitmem.ops.accept import drop_reviewed_copies
            from gitmem.store.intake import take_in

            take_in(project.store)
            drop_reviewed_copies(project)
            project.update_index()
        project.index.state.taken_in = tips()


def _has_more_to_mine(project: Project) -> bool:
    last = project.index.state.mined
    if last is None or last.history != _history(project):
        return bool(project.status.head)
    # A hook leaves slow work, and all that needs the network, to the next typed sync.
    return project.network and not last.complete


def _history(project: Project) -> str:
    """What changes when there may be more to mine: HEAD, its branch, or a shallow clone's depth."""
    status = project.status
    return f"{status.head} {status.branch} {signature(f'{project.repo.common_dir}/shallow')}"


def _mine(
    project: Project,
    since: str | None,
    everything: bool,
    progress: Progress | None,
) -> Synced:
    if not project.status.head and since is None:
        return Synced()
    from gitmem.mine.run import mine, record_progress
    from gitmem.ops.withdrawn import mining_message, record_withdrawals, with_corrections

    # A draft of an earlier miner is told again only if this one finds it, however old its commit.
    is_thorough = project.network or project.index.state.mined is None
    drafts = project.index.select(pending=True, cites=True) if is_thorough else []
    outdated = [entry for entry in drafts if entry.is_outdated]
    mined = mine(
        project.repo,
        Revision(project.repo, project.status.head),
        ignore=project.settings.ignore,
        since=since,
        everything=everything,
        network=project.network,
        progress=progress,
        deadline=project.deadline if project.deadline < math.inf else None,
        cited=[commit for entry in outdated for commit in entry.card.commits],
    )
    new, refused = [], list(mined.notes)
    if mined.cards:
        from gitmem.mine.labels import with_reversals
        from gitmem.ops.add import add_derived

        paths = {path for card in mined.cards for path in card.paths}
        near = {e.id: e for path in paths for e in project.index.covering(path.strip("/"))}
        told = [e for e in near.values() if e.live and e.is_renderable]
        cards = with_reversals(mined.cards, [e.card for e in told if e.is_unedited_draft])
        cards = with_corrections(project, cards, told)
        added = add_derived(project, cards, mining_message(project))
        new = added.new
        refused[:0] = [f"{card.commits[0][:10]}: {why.cause}" for card, why in added.refused]
    if mined.lapsed:
        from gitmem.ops.edit import retire_drafts

        retire_drafts(project, mined.lapsed, "Retire lapsed couplings")
    last = project.index.state.mined
    head, branch, *_ = last.history.split(" ") if last else ("", "")
    record_withdrawals(project, new, head if branch == project.status.branch else "")
    if uncited := awaiting_fix(project):
        from gitmem.ops.patterns import cite_fix

        cite_fix(project, uncited)
    record_progress(project.repo, mined)
    if since is None and not mined.unfinished:
        complete = project.network and not mined.waiting
        project.index.state.mined = MinedUpTo(_history(project), complete)
    read = len(mined.commits)
    return Synced(Rendered(), read, (*new,), (*refused,), mined.unread_older, len(mined.waiting))
