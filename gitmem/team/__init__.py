"""Share memory with a team: push, pull, proposals and the checks that CI runs."""
