"""Which fixes a model has studied, here or for a teammate, so that none is paid for twice.

A fix that taught nothing leaves no card. So the memory branch has files that list the digests of
what was studied. Each has a name of its own, and they never conflict.
"""

import json
import re
from contextlib import suppress

from gitmem.errors import GitmemError
from gitmem.git.log import Commit
from gitmem.git.refs import read_refs
from gitmem.git.trees import Changes
from gitmem.index.job_log import digest, open_job_log
from gitmem.project import Project
from gitmem.store.location import PROPOSALS
from gitmem.store.offers import offer_blobs, offer_path

_NAME = "studied-"


def key_of(commit: Commit) -> str:
    """What a studied commit is known by. It is the same after a rebase, which changes the id."""
    return digest(commit.email, commit.date, commit.message, *(c.path for c in commit.changes))


def studied_by_team(project: Project) -> set[str]:
    """The keys on the memory branch and in the open proposals."""
    repo, policy = project.repo, project.policy
    tips = [project.refs.get(ref) for ref in policy.accepted_refs]
    proposals = f"refs/remotes/{policy.remote}/{PROPOSALS.rstrip('/')}"
    tips += read_refs(repo, [proposals, "refs/gitmem/fetched-offers"]).values()
    files = (offer_blobs(repo, tip) for tip in set(tips) if tip)
    blobs = {blob for found in files for path, blob in found.items() if _NAME in path}
    listed = b"\n".join(repo.objects.read_many(blobs).values())
    return {key.decode() for key in re.findall(rb'"([0-9a-f]{16})"', listed)}


def studied_record(project: Project) -> Changes:
    """A file for the memory branch, of what this clone has studied and the team does not know."""
    studied: set[str] = set()
    with suppress(GitmemError), open_job_log(project.repo, create=False) as log:
        studied = log.fixes()
    if not (keys := studied and sorted(studied - studied_by_team(project))):
        return {}
    return {offer_path(_NAME + digest(*keys)): f"{json.dumps({'studied': keys})}\n".encode()}
