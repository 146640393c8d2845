"""Find the cards and commits that concern a place. Nothing is changed."""

from __future__ import annotations

from typing import NamedTuple

from gitmem.admit import anchor_at
from gitmem.cards.card import Review
from gitmem.cards.fields import split_place
from gitmem.git.log import Commit, blame, commits_changing, existing, read_commits
from gitmem.index.entry import Entry
from gitmem.project import Project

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
