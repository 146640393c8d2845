"""Find lessons in commit messages and diffs, one module per signal."""
