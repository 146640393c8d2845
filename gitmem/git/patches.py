"""Moved. Import from the new places."""

from gitmem.git.diffs import Patch, committed_patches
from gitmem.git.log import latest_commits

__all__ = ["Patch", "committed_patches", "latest_commits"]
