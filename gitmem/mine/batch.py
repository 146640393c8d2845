"""What signals share: the commits being mined, today's files, and the work that they put off."""

import posixpath
import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from gitmem.cards.card import Card
from gitmem.code.skipped import Skipped
from gitmem.git.checkout import Checkout, Revision, as_text
from gitmem.git.log import Change, Commit

CommitChange = tuple[Commit, Change]
_REMEMBERED_BLOBS = 32  # One change's old text is usually the next one's new text.
_REMEMBERED_FILES = 256
_FILE_NAME = r"(?a)[\w.@/-]*[./][\w.@/-]*\w|\b[A-Z]\w*file\b"
LABELS = {
    "decision": "decision|decided|rejected|决定|決定|决策|決策",
    "constraint": "constraint|directive|invariant|约束|約束",
    "gotcha": "gotcha|pitfall|caveat|remember|learned|lessons learned|lesson learned|lesson|"
    "记住|記住|切记|切記|踩坑|教训|教訓",
    "convention": "convention|约定|約定",
}
_LABEL_WORDS = "|".join(LABELS.values()).split("|")


class Candidate(NamedTuple):
    """What a signal yields: the changes whose files it must read, and a function that makes cards.

    A partial clone fetches those files for all candidates at once, before any function is called.
    """

    needs: Sequence[CommitChange]
    cards: Callable[[], Iterable[Card]]


class Tree:
    """The files as they are at the commit that is mined up to."""

    def __init__(self, checkout: Checkout, ignore: Sequence[str]) -> None:
        self.checkout = checkout
        self.repo = repo = checkout.repo
        # HEAD may move during a run; a revision does not.
        self.head = checkout.commit if isinstance(checkout, Revision) else "HEAD"
        self.skipped = Skipped(checkout, ignore)
        self.blob = lru_cache(_REMEMBERED_BLOBS)(lambda blob: as_text(repo.objects.read(blob)))
        self.read = lru_cache(_REMEMBERED_FILES)(lambda path: self.text(f"{self.head}:{path}"))

    def text(self, blob: str) -> str:
        """A blob's text; empty if there is none, or it is binary, too large or absent."""
        return (self.blob(blob) or "") if blob else ""

    @cached_property
    def by_name(self) -> dict[str, list[str]]:
        """The paths of each file name, which is in lower case."""
        found: dict[str, list[str]] = {}
        for path in self.checkout.files:
            found.setdefault(path.rpartition("/")[2].lower(), []).append(path)
        return found

    def namesakes(self, path: str) -> list[str]:
        """Where a file may be now: in its old place, or under the same name in another folder."""
        same = self.by_name.get(path.rpartition("/")[2].lower(), [])
        return [path] if path in same else same[:3]

    def files_named(self, words: str, near: str) -> list[str]:
        """The files that some words in the file `near` name without ambiguity."""
        names = re.findall(_FILE_NAME, re.sub(r"\w+://\S+", "", words))
        found = (self._resolve(name, near) for name in names)
        return [path for path in dict.fromkeys(found) if path and path != near]

    def _resolve(self, name: str, near: str) -> str | None:
        same = self.by_name.get(name.rpartition("/")[2].lower(), [])
        folder = near
        while same and folder:
            folder = posixpath.dirname(folder)
            if (path := posixpath.normpath(posixpath.join(folder, name.lstrip("/")))) in same:
                return path
        matches = [path for path in same if path.lower().endswith("/" + name.lstrip("./").lower())]
        return matches[0] if len(matches) == 1 else None


class Batch:
    """Commits that are mined together, newest first and none by a bot."""

    def __init__(self, commits: Sequence[Commit], tree: Tree) -> None:
        self.commits = commits
        self.tree = tree
        self.notes: list[str] = []  # What became of each labelled lesson that is not told.

    @cached_property
    def changes(self) -> dict[str, list[CommitChange]]:
        """The changes to each path, newest first."""
        found: dict[str, list[CommitChange]] = {}
        for commit in self.commits:
            for change in commit.changes:
                found.setdefault(change.path, []).append((commit, change))
        return found


def credited(card: Card, commit: Commit, *others: Commit) -> Card:
    """The card with its source commits, author and date, which every mined card needs."""
    ids = tuple(dict.fromkeys(source.id for source in (commit, *others)))
    return card._replace(author=commit.author, created=commit.date, commits=ids)


def listed(names: Iterable[str], joint: str = "and") -> str:
    """Names as code, in running text."""
    *most, last = (f"`{name}`" for name in names)
    return f"{', '.join(most)} {joint} {last}" if most else last


def has_label(message: str) -> bool:
    lowered = message.lower()
    return any(map(lowered.__contains__, _LABEL_WORDS))
