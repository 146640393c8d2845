"""Find the cards and commits behind a place, and the cards whose code has yet to arrive."""

from collections.abc import Iterable
from typing import NamedTuple

from gitmem.admit import anchor_at
from gitmem.cards.card import Anchor, Review, Tier
from gitmem.cards.fields import split_place
from gitmem.code.syntax import PROSE, syntax_of
from gitmem.git.checkout import Revision
from gitmem.git.log import Commit, blame, commits_changing, existing, read_commits, shallow_boundary
from gitmem.git.renames import PathHistory
from gitmem.index.decide import examine
from gitmem.index.entry import Entry
from gitmem.project import Project
from gitmem.verify.files import Files
from gitmem.verify.follow import last_version_with

_LATEST_COMMITS = 5
_NEARBY_LINES = 3


class Reasons(NamedTuple):
    entries: list[Entry]  # The live and the closest first.
    commits: list[Commit]


def cards_for(project: Project, path: str) -> list[Entry]:
    """The cards, live or not, that apply to a file or to anything in a folder."""
    if path in ("", "."):
        return project.index.all()
    if not project.checkout.has(f"{path}/"):
        return project.index.covering(path)
    files = [file for file in project.checkout.files if file.startswith(f"{path}/")]
    return [
        entry
        for entry in project.index.all()
        if entry.scope.covers(path)
        or any(name.startswith(f"{path.lower()}/") for name in entry.scope.literals)
        or (entry.scope.compiled and any(map(entry.scope.covers, files)))
    ]


def why(project: Project, place: str, folder: str = "") -> Reasons:
    """The cards and commits behind `PATH[:A-B]`, which is tried from `folder` first."""
    repo, index = project.repo, project.index
    path, (_, first, last) = anchor_at(place, project.checkout, folder).path, split_place(place)
    candidates = [*index.covering(path), *index.some(index.watching([path]))]
    ranked = {e.id: (rank, e) for e in candidates if (rank := _closeness(e, path, first, last))}
    entries = [e for _, e in sorted(ranked.values(), key=lambda pair: (not pair[1].live, -pair[0]))]
    if first:
        latest = list(blame(repo, path, first, last).values())
    else:
        latest = commits_changing(repo, path, _LATEST_COMMITS)
    cited = existing(repo, [commit for entry in entries for commit in entry.card.commits])
    ids = dict.fromkeys([*existing(repo, latest)[:_LATEST_COMMITS], *cited])
    return Reasons(entries, list(read_commits(repo, list(ids))))


def _closeness(entry: Entry, path: str, first: int, last: int) -> int:
    """2 for evidence at the place, 1 for a card on the whole file, 0 for one on other lines."""
    if entry.review == Review.RETIRED:
        return 0
    here = [place for place in entry.finding.places if place.path == path]
    if not here:  # A card for every file says nothing of this one.
        return int(bool(entry.scope.patterns) and entry.scope.covers(path))
    near = (p.first - _NEARBY_LINES <= last and first <= p.last + _NEARBY_LINES for p in here)
    return 2 if not first or any(near) else 0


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
