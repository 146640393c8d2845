"""Wire gitmem into git, Claude Code and CI, and take it out again."""
