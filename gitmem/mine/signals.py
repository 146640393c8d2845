"""Run the signals that a batch of commits could interest. For most commits, none is even loaded."""

from collections.abc import Iterator

from gitmem.code.manifests import is_manifest
from gitmem.code.paths import is_fixture, is_lock, is_test
from gitmem.git.checkout import files_containing
from gitmem.history.kinds import reverted_by
from gitmem.mine.batch import Batch, Candidate, CommitChange, has_label

# A comment that ties two files has one of these.
_TIE_WORDS = (
    *(" sync", "lockstep", "in step", "consistent with", "t match", "to match", "d match"),
    *("mirror", "t agree", "the same as", "identical to", "duplicated", "同步", "一致"),
)
_FEW_FILES = 300  # Reading this many is quicker than searching them all.


def candidates(batch: Batch) -> Iterator[Candidate]:
    """From the signals that read commits one by one. `counting.py` reads many at once."""
    if any(has_label(commit.message) for commit in batch.commits):
        from gitmem.mine import labels

        yield from labels.candidates(batch)
    if any(reverted_by(commit.message) for commit in batch.commits):
        from gitmem.mine import reverts

        yield from reverts.candidates(batch)
    if changes := list(_manifest_changes(batch)):
        from gitmem.mine import held_back

        yield from held_back.candidates(batch, changes)
    if lines := _new_tie_lines(batch):
        from gitmem.mine import ties

        yield from ties.candidates(batch, lines)


def _manifest_changes(batch: Batch) -> Iterator[CommitChange]:
    """Edits to the manifests that the project itself still keeps."""
    for path, changes in batch.changes.items():
        is_own = is_manifest(path) and not (is_lock(path) or is_fixture(path) or is_test(path))
        if is_own and changes[0][1].status != "D":
            yield from ((commit, change) for commit, change in changes if change.status == "M")


def _new_tie_lines(batch: Batch) -> dict[str, set[int]]:
    """For each file, the lines with a tie word that it has today and lacked before the batch."""
    tree = batch.tree
    paths = {path for path, changes in batch.changes.items() if changes[0][1].new_blob}
    if len(paths) > _FEW_FILES:
        paths.intersection_update(files_containing(tree.repo, tree.head, _TIE_WORDS, paths))
    found = {}
    for path in sorted(paths):
        lowered = tree.read(path).lower()
        if not (phrases := [phrase for phrase in _TIE_WORDS if phrase in lowered]):
            continue
        # A card names the file, so a renamed file starts afresh.
        oldest = batch.changes[path][-1][1]
        old = set(("" if oldest.status == "R" else tree.text(oldest.old_blob)).lower().split("\n"))
        lines = lowered.split("\n")
        rows = {row for phrase in phrases for row, line in enumerate(lines) if phrase in line}
        # A sentence runs over several lines, and a change to any of them makes it new.
        if new := {r + 1 for r in rows if not old.issuperset(lines[max(r - 1, 0) : r + 2])}:
            found[path] = new
    return found
