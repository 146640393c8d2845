"""A checkout's files, each read and searched at most once, and those at which a card applies."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

from gitmem.cards.card import Card
from gitmem.cards.scope import scope_of
from gitmem.code.source import Source
from gitmem.code.syntax import PROSE, Syntax, syntax_of
from gitmem.git.checkout import Checkout, Revision

_MOST_USERS = 200  # The files that are read, of those with a word.
# In `Card.names`, marks a path that did not exist yet, and so cannot be missed.
FUTURE = "future:"
_PATTERN_MARKS = "*?[{,\\!"


class Files:
    def __init__(self, checkout: Checkout) -> None:
        self.checkout = checkout
        self._texts: dict[str, str | None] = {}
        self._sources: dict[tuple[str, Syntax], Source] = {}
        self._code_with: dict[str, list[Source]] = {}
        self._earlier: dict[str, Files] = {}

    def read(self, path: str) -> str | None:
        if path not in self._texts:
            self._texts[path] = self.checkout.read(path)
        return self._texts[path]

    def source(self, path: str, syntax: Syntax) -> Source | None:
        """None if there is no such text file."""
        text = self.read(path)
        return None if text is None else self.parse(text, syntax)

    def parse(self, text: str, syntax: Syntax) -> Source:
        if (text, syntax) not in self._sources:
            self._sources[text, syntax] = Source(text, syntax)
        return self._sources[text, syntax]

    def code_with(self, word: str) -> list[Source]:
        """The files that have a word outside their comments, less prose."""
        if word not in self._code_with:
            paths = self.checkout.search([word])[word]
            sources = (self.source(path, syntax_of(path)) for path in paths[:_MOST_USERS])
            self._code_with[word] = [
                file for file in sources if file and file.syntax != PROSE and file.has_word(word)
            ]
        return self._code_with[word]

    def at(self, commit: str) -> "Files":
        """The files of an earlier commit."""
        if commit not in self._earlier:
            self._earlier[commit] = Files(Revision(self.checkout.repo, commit))
        return self._earlier[commit]

    def with_path_part(self, part: str) -> str:
        """A file whose path has these whole names in it, as `a/db/pool.py` has `db/pool.py`."""
        likely = self._by_name.get(part.rpartition("/")[2], ())
        return next((path for path in likely if f"/{part}/" in f"/{path}/"), "")

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self.checkout.files:
            for name in path.split("/"):
                found.setdefault(name, []).append(path)
        return found


class CurrentPaths(NamedTuple):
    paths: tuple[str, ...]
    missing: tuple[str, ...]  # The entries of the card's `paths` that match nothing now.
    files: tuple[str, ...]  # Those that the answer rests on.


class CoveredFiles:
    """For each entry of `paths`, one file that it covers."""

    def __init__(self, checkout: Checkout) -> None:
        self.checkout = checkout
        self._known: dict[str, str | None] = {}

    def __call__(self, entry: str) -> str | None:
        if entry not in self._known:
            self._known[entry] = self.checkout.file_at(entry.strip("/")) or self._match(entry)
        return self._known[entry]

    def _match(self, entry: str) -> str | None:
        if "/" in entry.rstrip("/") and not any(mark in entry for mark in _PATTERN_MARKS):
            return None

        covers = scope_of([entry], self.checkout.has).covers
        plain = re.sub(r"\{.*\}|\[.*\]", "*", entry.lower())
        clue = "" if "," in plain else max(re.split(r"[*?/\\]", plain), key=len)
        return next((f for f in self.checkout.files if clue in f.lower() and covers(f)), None)


def fixed_part(entry: str) -> str:
    """The file or folder that an entry names before any wildcard."""
    parts = entry.strip("/").split("/")
    wild = [any(mark in part for mark in "*?{,\\!") for part in parts]
    return "/".join(parts[: wild.index(True)] if any(wild) else parts)


def current_paths(
    card: Card,
    moves: Sequence[tuple[str, str]],
    renamed: Callable[[str], str],
    covered: Callable[[str], str | None],
) -> CurrentPaths:
    """Follow a card's own `paths`: `src/*.py` becomes `lib/*.py` after `git mv src lib`.

    `moves` pairs each anchor's old file with its present one.
    """
    paths: list[str] = []
    missing, files = [], []
    for entry in card.paths:
        fixed = fixed_part(entry)
        went = [(old, new) for old, new in moves if f"{old}/".startswith(f"{fixed}/")]
        now = [entry]
        if went and went[0][0] == entry.strip("/"):
            now = [new for _, new in went]
        elif not entry.startswith("!") and not covered(entry):
            homes = [
                new.removesuffix(old[len(fixed) :])
                for old, new in went
                if old != new and new.endswith(old[len(fixed) :])
            ]
            home = (fixed and renamed(fixed)) or next(iter(homes), "")
            now = [entry.replace(fixed, home, 1)] if home and fixed else now
        reached = [path for path in now if path.startswith("!") or covered(path)]
        # Evidence that left the scope takes the card along.
        homes = [f"{fixed_part(path)}/" for path in reached]
        reached += [new for old, new in went if old != new and not f"{new}/".startswith((*homes,))]
        files += [covered(path) or "" for path in reached if not path.startswith("!")]
        # Hundreds of pattern cards may share a folder, so they rest only on one file in it.
        if not (card.has_pattern and reached):
            files.append(fixed)
        if not reached and FUTURE + entry in card.names:
            reached = [entry]
        paths += reached
        missing += [] if reached else [entry]
    return CurrentPaths(tuple(dict.fromkeys(paths)), tuple(missing), tuple(filter(None, files)))
