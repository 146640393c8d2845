"""What signals share: the commits being mined, and leads that may turn into cards."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from gitmem.cards.card import Card
from gitmem.git.checkout import Checkout, as_text
from gitmem.git.history import Change, Commit
from gitmem.mine.skip import Skipped, generated_notice

Edit = tuple[Commit, Change]
_REMEMBERED_BLOBS = 16  # One change's old text is usually the next one's new text.
_REMEMBERED_FILES = 256
_NAMESAKES = 3
_TELLING_LENGTH = 12  # A shorter line, such as `return 0;`, is in any file.


class Lead(NamedTuple):
    """Work that needs old file contents. Naming them first lets a partial clone fetch just once."""

    edits: Sequence[Edit]
    follow: Callable[[], Iterable[Card]]


class Batch:
    """Commits to mine, newest first and none by a bot, and the files as they are now."""

    def __init__(
        self,
        commits: Sequence[Commit],
        checkout: Checkout,
        head: str,
        skipped: Skipped,
        old: Container[str] = (),
    ) -> None:
        self.old = old  # The commits past the cap, from which only lasting rules are taken.
        self.commits = commits
        self.checkout = checkout
        self.head = head
        self.repo = repo = checkout.repo
        self.skipped = skipped
        self.read = lru_cache(_REMEMBERED_BLOBS)(lambda blob: as_text(repo.objects.read(blob)))
        self._generated: dict[str, bool] = {}
        self._lines_of = lru_cache(_REMEMBERED_FILES)(
            lambda path: set(map(str.strip, (checkout.read(path) or "").split("\n")))
        )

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

    def is_generated(self, change: Change) -> bool:
        """By the file's own header. Its newest version in the batch speaks for the older ones."""
        if change.path not in self._generated and change.new_blob:
            self._generated[change.path] = generated_notice(self.text(change.new_blob)) is not None
        return self._generated.get(change.path, False)

    def still_has(self, path: str, lines: Iterable[str]) -> bool:
        """A quick guess at whether code has lasted: a line of it is in a file of that name."""
        wanted = {bare for line in lines if len(bare := line.strip()) >= _TELLING_LENGTH}
        files = self._by_name.get(path.rpartition("/")[2], [])
        files = [path] if path in files else files[:_NAMESAKES]
        return any(not wanted or not wanted.isdisjoint(self._lines_of(file)) for file in files)

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self.checkout.files:
            found.setdefault(path.rpartition("/")[2], []).append(path)
        return found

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


def listed(names: Iterable[str]) -> str:
    """Names as code, in running text."""
    *most, last = (f"`{name}`" for name in names)
    return f"{', '.join(most)} and {last}" if most else last
