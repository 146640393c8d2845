"""The names of the refs that hold a project's cards."""

from __future__ import annotations

from typing import NamedTuple

DRAFTS_REF = "refs/gitmem/drafts"
NOTES_REF = "refs/notes/gitmem"
PROPOSALS = "gitmem/proposals/"


class Location(NamedTuple):
    """Where accepted cards are kept."""

    ref: str
    remote: str | None

    @property
    def fetched_ref(self) -> str | None:
        """Where `git fetch` leaves the remote's copy."""
        if self.remote is None:
            return None
        if self.ref == NOTES_REF:
            return f"refs/gitmem/remotes/{self.remote}/notes/gitmem"
        return f"refs/remotes/{self.remote}/{self.ref.removeprefix('refs/heads/')}"

    @property
    def watched_refs(self) -> list[str]:
        return [ref for ref in (self.ref, self.fetched_ref, DRAFTS_REF) if ref]
