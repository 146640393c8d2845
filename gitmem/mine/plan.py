"""Choose the commits that a run reads, and where the next run will stop."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from gitmem.git.history import existing, shallow_boundary, walk
from gitmem.git.repo import Repo
from gitmem.mine.record import Frontier, Record

CAP = 2000
_MAX_TIPS = 50  # A forgotten tip only makes one walk longer.


class Plan(NamedTuple):
    commits: list[str]  # Newest first.
    frontier: Frontier  # True once `commits` are mined.


def plan(repo: Repo, head: str, record: Record, since: str | None, everything: bool) -> Plan:
    old, boundary = record.frontier, shallow_boundary(repo)
    if not boundary.issuperset(old.shallow):
        # The clone was deepened, so there is history under the tips that no run could see.
        old = old._replace(tips=(), shallow=())
    if everything:
        walked = walk(repo, head)
        old = old._replace(floors=tuple(existing(repo, old.floors)))
    elif since is not None:
        walked = walk(repo, head, [repo.commit(since)])
    else:
        walked = walk(repo, head, [*old.tips, *old.floors], CAP)

    below = _unique(p for parents in walked.values() for p in parents if p not in walked)
    tips, floors = old.tips, _unique(floor for floor in old.floors if floor not in walked)
    first_run = not (old.tips or old.floors)
    capped = since is None and len(walked) == CAP
    if first_run or capped or floors != old.floors:
        floors = _unique([*floors, *record.unmined(below)])
    if since is not None and first_run and not walked:
        floors = tuple(filter(None, [repo.resolve(head)]))
    # A later `--since` may leave out new commits, which the next plain run must still find.
    if walked and (since is None or first_run):
        passed = {*walked, *below}
        tips = (next(iter(walked)), *(tip for tip in tips if tip not in passed))[:_MAX_TIPS]
    shallow = _unique([*old.shallow, *sorted(boundary & walked.keys())])
    commits = record.unmined([commit for commit in walked if commit not in boundary])
    return Plan(commits, old._replace(tips=tips, floors=floors, shallow=shallow))


def _unique(commits: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(commits))
