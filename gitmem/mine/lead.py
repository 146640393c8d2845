"""What signals share: the commits being mined, and leads that may turn into cards."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from gitmem.cards.card import Card
from gitmem.git.checkout import Checkout, as_text
from gitmem.git.history import Change, Commit
from gitmem.mine.skip import Skipped

Edit = tuple[Commit, Change]


class Lead(NamedTuple):
    """Work that needs old file contents. Naming them first lets a partial clone fetch just once."""

    edits: Sequence[Edit]
    follow: Callable[[], Iterable[Card]]


class Batch:
    """Commits to mine, newest first and none by a bot, and the files as they are now."""

    def __init__(self, commits: Sequence[Commit], checkout: Checkout, skipped: Skipped) -> None:
        self.commits = commits
        self.checkout = checkout
        self.repo = checkout.repo
        self.skipped = skipped

    @cached_property
    def edits(self) -> dict[str, list[Edit]]:
        """The changes to each path, newest first."""
        found: dict[str, list[Edit]] = {}
        for commit in self.commits:
            for change in commit.changes:
                found.setdefault(change.path, []).append((commit, change))
        return found

    @cached_property
    def today(self) -> str:
        """HEAD's date stands in for the clock, so that one history always gives the same cards."""
        return self.repo.text("log", "-1", "--format=%cs", "HEAD", "--")

    def text(self, blob: str) -> str:
        """A blob's text; empty if there is none, or it is binary, too large or absent."""
        return (as_text(self.repo.objects.read(blob)) or "") if blob else ""


def credited(card: Card, commit: Commit) -> Card:
    return card._replace(author=commit.author, created=commit.date, commits=(commit.id,))
