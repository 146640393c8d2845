"""Moved. Import from the new places."""

from gitmem.git.diffs import FileDiff, Hunk, diff_lines, diff_of_texts, read_diff
from gitmem.git.log import Change, Commit, existing, read_commits, shallow_boundary, walk

__all__ = [
    "Change",
    "Commit",
    "FileDiff",
    "Hunk",
    "diff_lines",
    "diff_of_texts",
    "existing",
    "read_commits",
    "read_diff",
    "shallow_boundary",
    "walk",
]
