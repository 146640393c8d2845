"""Whose commit messages may reach an agent."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import NamedTuple

from gitmem.git.log import ReflogStep, reachable, reflog
from gitmem.git.repo import Repo
from gitmem.git.trees import stamps_between
from gitmem.store.policy import Policy

_WRITTEN = r"commit(?: \((?:initial|amend|merge)\))?:|revert:|merge [^:]*: Merge made"
_COPIED = (
    r"[^:]*\((?:pick|reword|edit|squash|fixup|continue)\):|(?:commit \()?cherry-pick\)?:(?! fast)"
)
# `git history` and `git filter-branch` replace many commits, and log only the new tip.
_REPLACED = r"(?:reword|split|fixup|drop): |filter-branch: "
_REWORDING = r"[^:]*\((?:amend|reword)\):"


def trusted_commits(
    repo: Repo, policy: Policy, commits: Collection[str], *, asked: bool = False
) -> set[str]:
    """Those made here, and those on the default branch unless the team requires review.

    Review governs what is said unasked: whoever `asked` may read all of the default branch.
    """
    others = set(commits) if policy.remote else set()
    if others and (asked or not policy.review_required):
        others -= reachable(repo, sorted(others), policy.default_tips)
    if others:
        others -= read_reflog(repo).own
    return set(commits) - others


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
