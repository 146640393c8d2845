"""Tell a card whose code has yet to arrive here from one whose code has changed."""

from __future__ import annotations

from collections.abc import Iterable

from gitmem.cards.card import Anchor, Review, Tier
from gitmem.code.syntax import PROSE, syntax_of
from gitmem.git.checkout import Revision
from gitmem.git.log import read_commits, shallow_boundary
from gitmem.git.renames import PathHistory
from gitmem.index.decide import examine
from gitmem.index.entry import Entry
from gitmem.project import Project
from gitmem.verify.files import Files
from gitmem.verify.follow import last_version_with


def pull_command(project: Project) -> str:
    policy = project.policy
    is_default = project.status.branch == policy.default_branch
    return "git pull" if is_default else f"git pull {policy.remote} {policy.default_branch}"


def unpulled(project: Project, entries: Iterable[Entry]) -> set[str]:
    """The ids of the team's cards that fail here only because this checkout is behind."""
    repo, policy, head = project.repo, project.policy, project.status.head
    failing = [e for e in entries if e.tier == Tier.PROJECT and not e.finding.verdict.is_true]
    if not (failing and head and policy.remote and policy.default_tips):
        return set()
    tip = policy.default_tips[0]
    found = _unfetched(project, failing, tip)
    if tip != head and (fork := repo.merge_base(head, tip)) and fork != tip:
        # One that held where the two parted was put in doubt by this branch.
        ahead = [e for e in examine(failing, Revision(repo, tip)) if e.finding.verdict.is_true]
        at_fork = examine(ahead, Revision(repo, fork))
        found |= {entry.id for entry in at_fork if not entry.finding.verdict.is_true}
    return found


def _unfetched(project: Project, failing: list[Entry], tip: str) -> set[str]:
    """Teammates' cards, no older than the last fetched commit, whose code was never here.

    `git mem pull` fetches cards and no code, so there may be no branch to compare with.
    """
    repo, me = project.repo, project.repo.config.get("user.name", "")
    theirs = [e for e in failing if e.review == Review.ACCEPTED and e.card.author != me]
    if not theirs or shallow_boundary(repo):
        return set()
    files, history = Files(project.checkout), PathHistory(project.checkout)
    day = next(read_commits(repo, [tip], changes=False)).committed
    recent = [entry for entry in theirs if entry.card.created >= day]
    history.expect(path for entry in recent for path in entry.card.anchored_paths)

    def was_here(anchor: Anchor) -> bool:
        syntax = PROSE if anchor.compare else syntax_of(anchor.path)
        names = history.later_names(anchor.path)
        return bool(last_version_with(anchor, names, (), syntax, files, history))

    return {e.id for e in recent if not all(was_here(a) for a in e.card.latest_anchors if a.code)}
