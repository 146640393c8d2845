"""Leave a commit that can teach nothing for the next run to read, which halves its second hook."""

import json
import os
from contextlib import suppress

from gitmem.files import signature
from gitmem.git.checkout import Revision
from gitmem.git.log import read_commits
from gitmem.git.repo import Repo, are_few
from gitmem.git.status import Status
from gitmem.history.kinds import has_verdict
from gitmem.mine import signals
from gitmem.mine.batch import Batch, Tree

_REVIEWED = "reviewed"


def note_reviewed(repo: Repo, status: Status) -> None:
    """The pre-commit hook has brought the rules up to date with this state of the work tree."""
    signatures = {path: state.lstrip("+~") for path, state in status.dirty.items()}
    with suppress(OSError), open(repo.state_path(_REVIEWED), "wb") as file:
        file.write(json.dumps([status.head, signatures]).encode())


def can_wait(repo: Repo) -> bool:
    """Whether the commit just made was reviewed, and reading it could change no card."""
    try:
        with open(path := repo.state_path(_REVIEWED), "rb") as file:
            parent, signatures = json.load(file)
        os.unlink(path)
    except (OSError, ValueError):
        return False
    [commit] = read_commits(repo, ["HEAD"])
    if commit.parents != (parent,) or has_verdict(commit) or not are_few(commit.paths):
        return False
    # The reviewed commit may have been given up, or a later hook may have edited files.
    files = {*signatures, *commit.paths}
    if {path: signature(os.path.join(repo.root, path)) for path in files} != signatures:
        return False
    # Cards follow a file that moves, and the team's settings count from when they are committed.
    if any(c.status not in "AM" or c.path.startswith(".claude/") for c in commit.changes):
        return False
    batch = Batch([commit], Tree(Revision(repo, commit.id), ignore=()))
    return not (any(signals.candidates(batch)) or batch.notes)
