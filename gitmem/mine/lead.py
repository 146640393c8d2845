"""What signals share: the commits being mined, and leads that may turn into cards."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from gitmem.cards.card import Card
from gitmem.git.checkout import Checkout, as_text
from gitmem.git.history import Change, Commit
from gitmem.mine.skip import Skipped

Edit = tuple[Commit, Change]
_REMEMBERED_BLOBS = 16  # One change's old text is usually the next one's new text.


class Lead(NamedTuple):
    """Work that needs old file contents. Naming them first lets a partial clone fetch just once."""

    edits: Sequence[Edit]
    follow: Callable[[], Iterable[Card]]


class Batch:
    """Commits to mine, newest first and none by a bot, and the files as they are now."""

    def __init__(
        self, commits: Sequence[Commit], checkout: Checkout, head: str, skipped: Skipped
    ) -> None:
        self.commits = commits
        self.checkout = checkout
        self.head = head
        self.repo = repo = checkout.repo
        self.skipped = skipped
        self.read = lru_cache(_REMEMBERED_BLOBS)(lambda blob: as_text(repo.objects.read(blob)))

    @cached_property
    def edits(self) -> dict[str, list[Edit]]:
        """The changes to each path, newest first."""
        found: dict[str, list[Edit]] = {}
        for commit in self.commits:
            for change in commit.changes:
                found.setdefault(change.path, []).append((commit, change))
        return found

    def text(self, blob: str) -> str:
        """A blob's text; empty if there is none, or it is binary, too large or absent."""
        return (self.read(blob) or "") if blob else ""

    def is_news(self, commit: Commit) -> bool:
        """Whether it is under a year old. By then docs, habits and open branches have caught up."""
        return commit.date >= self._year_ago

    @cached_property
    def _year_ago(self) -> str:
        # HEAD's date stands in for the clock, so that one history always gives the same cards.
        today = self.repo.text("log", "-1", "--format=%cs", self.head, "--")
        year, dash, rest = today.partition("-")
        return f"{int(year or 1) - 1}{dash}{rest}"


def credited(card: Card, commit: Commit) -> Card:
    return card._replace(author=commit.author, created=commit.date, commits=(commit.id,))


def subject_of(commit: Commit) -> str:
    return commit.message.partition("\n")[0]


def listed(names: Iterable[str], conjunction: str = "and") -> str:
    """Names as code, in running text."""
    *most, last = (f"`{name}`" for name in names)
    return f"{', '.join(most)} {conjunction} {last}" if most else last
