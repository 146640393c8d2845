"""Leave a commit that can teach nothing for the next run to read, which halves its second hook."""

import os
from contextlib import suppress

from gitmem.git.checkout import Revision
from gitmem.git.log import read_commits
from gitmem.git.repo import Repo, are_few
from gitmem.history.kinds import has_verdict
from gitmem.mine import signals
from gitmem.mine.batch import Batch, Tree

_REVIEWED = "reviewed"


def note_reviewed(repo: Repo, head: str) -> None:
    """The pre-commit hook has brought the rules up to date, for the commit that follows `head`."""
    with suppress(OSError), open(repo.state_path(_REVIEWED), "wb") as file:
        file.write(head.encode())


def can_wait(repo: Repo) -> bool:
    """Whether the commit just made was reviewed, and reading it could change no card."""
    try:
        with open(path := repo.state_path(_REVIEWED), encoding="latin-1") as file:
            reviewed = file.read()
        os.unlink(path)
    except OSError:
        return False
    [commit] = read_commits(repo, ["HEAD"])
    if commit.parents != (reviewed,) or has_verdict(commit) or not are_few(commit.paths):
        return False
    # Cards follow a file that moves, and the team's settings count from when they are committed.
    if any(c.status not in "AM" or c.path.startswith(".claude/") for c in commit.changes):
        return False
    batch = Batch([commit], Tree(Revision(repo, commit.id), ignore=()))
    return not (any(signals.candidates(batch)) or batch.notes)
