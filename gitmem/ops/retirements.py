"""Find the retirements that the team must hear of, although it never accepted their cards."""

from __future__ import annotations

from collections.abc import Sequence

from gitmem.cards.card import MINED_ORIGINS
from gitmem.cards.states import Tier
from gitmem.git.log import reachable
from gitmem.git.refs import read_refs
from gitmem.index.entry import Entry
from gitmem.project import Project


def forgotten_lessons(project: Project) -> list[Entry]:
    """The mined drafts that a person retired, which any other clone would mine again.

    One whose commit is not pushed yet waits, so that its words are not the first to leave.
    """
    retired = [
        entry
        for entry in project.index.select(tier=Tier.PROJECT, pending=True, retired=True)
        if entry.card.base and entry.card.importance > 1
        if not entry.card.retired.startswith(("moved to the ", "mined by an earlier "))
    ]
    accepted = project.store.read().accepted.versions if retired else {}
    return mined_from_pushed(project, [entry for entry in retired if entry.id not in accepted])


def mined_from_pushed(project: Project, entries: Sequence[Entry]) -> list[Entry]:
    if not (mined := [entry for entry in entries if entry.card.origin in MINED_ORIGINS]):
        return []
    repo, remote = project.repo, project.policy.remote
    tips = read_refs(repo, [f"refs/remotes/{remote}" if remote else "refs/heads"]).values()
    pushed = reachable(repo, [commit for entry in mined for commit in entry.card.commits], [*tips])
    return [entry for entry in mined if pushed.intersection(entry.card.commits)]
