"""What the reflog proves about commits: which were made here, and which were reworded."""

from __future__ import annotations

import re
from typing import NamedTuple

from gitmem.git.log import ReflogStep, reflog
from gitmem.git.repo import Repo
from gitmem.git.trees import stamps_between

_WRITTEN = r"commit(?: \((?:initial|amend|merge)\))?:|revert:|merge [^:]*: Merge made"
_COPIED = (
    r"[^:]*\((?:pick|reword|edit|squash|fixup|continue)\):|(?:commit \()?cherry-pick\)?:(?! fast)"
)
# `git history` and `git filter-branch` replace many commits, and log only the new tip.
_REPLACED = r"(?:reword|split|fixup|drop): |filter-branch: "
_REWORDING = r"[^:]*\((?:amend|reword)\):"


class Reflog(NamedTuple):
    own: set[str]
    reworded: set[str]  # Commits whose message the user has since replaced.


def read_reflog(repo: Repo) -> Reflog:
    steps = reflog(repo)
    own = {step.commit for step in steps if re.match(_WRITTEN, step.action)}
    # Rebasing someone else's commit does not make its message ours.
    stamps = {step.stamp for step in steps if step.commit in own}
    own |= {s.commit for s in steps if s.stamp in stamps and re.match(_COPIED, s.action)}

    replaced, next_on_ref = set(), dict[str, ReflogStep]()
    for step in steps:
        ref = step.selector.rpartition("@{")[0]
        later, next_on_ref[ref] = next_on_ref.get(ref), step
        if later and later.message != step.message and re.match(_REWORDING, later.action):
            replaced.add((step.stamp, step.message))
        if later and ref != "HEAD" and re.match(_REPLACED, later.action):
            copies = stamps_between(repo, step.commit, later.commit)
            own |= {commit for commit, stamp in copies.items() if stamp in stamps}
    return Reflog(own, {step.commit for step in steps if (step.stamp, step.message) in replaced})
