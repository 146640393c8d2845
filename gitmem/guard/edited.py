"""Files before and after a change, compared by their tokens, which no formatter changes."""

from __future__ import annotations

import re
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from gitmem.code.paths import is_source
from gitmem.code.source import Source
from gitmem.code.syntax import Syntax, syntax_of
from gitmem.guard.hunks import FixHunk, Searchable

_RENAME_CANDIDATES = 10
_MARGIN = 12  # Lines around an edit in which a fix can be affected by it.
_TOKEN = r"\d+(?:\.\d+)+|\w+|[=!<>]=+|&&|\|\||\?[?.]|->|=>|[^\s\w;,\"'`\\(){}\[\].:]"
_KEYWORDS = frozenset(
    """if else elif for while in is not and or return let const var mut def func fn function self
    this true false True False None null nil NULL undefined err await async new match case Some Ok
    Err int char void string str bool of as try catch except break continue""".split()
)


class Difference:
    """Two versions of some lines: `f(a)` and `f(a, 0)` differ by one gained token, `0`."""

    def __init__(self, old_lines: Sequence[str], new_lines: Sequence[str]) -> None:
        self.old_lines, self.new_lines = old_lines, new_lines
        self.old, self.new = tokens(old_lines), tokens(new_lines)
        old, new = Counter(self.old), Counter(self.new)
        self.lost, self.gained = old - new, new - old
        self.size = max(self.lost.total() + self.gained.total(), 1)

    def only_adds(self) -> bool:
        """Whether tokens were gained, and the old ones are all there in their order."""
        rest = iter(self.new)
        return bool(self.gained) and all(token in rest for token in self.old)

    def renamed(self, known: Iterable[str]) -> set[str]:
        """The names that gave their place to one that is not `known`: `b` in `a b c` to `a x c`."""
        novel = set(filter(is_name, self.gained)).difference(self.old, known)
        places = {(left, right) for left, name, right in _triples(self.new) if name in novel}
        old = {name for left, name, right in _triples(self.old) if (left, right) in places}
        return set(filter(is_name, old)).difference(self.new)

    def mirrors(self, other: Difference) -> bool:
        """Whether this takes out each line that the other put in, and the other way round."""
        sides = (self.old_lines, self.new_lines, other.old_lines, other.new_lines)
        before, after, old, new = (Counter(filter(None, map(str.rstrip, side))) for side in sides)
        if old == new:  # Only the order changed.
            was, now = (" ".join(words) for words in (other.old, other.new))
            return was != now and was in " ".join(self.new) and now in " ".join(self.old)
        return old - new <= after - before and new - old <= before - after


def combined(parts: Sequence[Difference]) -> Difference:
    old = [line for part in parts for line in part.old_lines]
    return Difference(old, [line for part in parts for line in part.new_lines])


def tokens(lines: Iterable[str]) -> list[str]:
    """Names, numbers, operators and the words of strings, without brackets or punctuation."""
    return re.findall(_TOKEN, "\n".join(lines))


def pairs(words: Sequence[str]) -> Counter[str]:
    """Each two neighbouring tokens, which is enough to see a change of order."""
    return Counter(map(" ".join, pairwise(words)))


def _triples(words: Sequence[str]) -> Iterable[tuple[str, str, str]]:
    return zip(["", *words], words, [*words[1:], ""], strict=False)


def is_name(token: str) -> bool:
    """Whether it is an identifier, a number or a word, other than the commonest keywords."""
    return (token[0].isalnum() or token[0] == "_") and token not in _KEYWORDS


def share(found: Counter[str], wanted: Counter[str]) -> float:
    """How much of what is wanted was found; 0 if nothing is wanted."""
    return (found & wanted).total() / wanted.total() if wanted else 0.0


def code_of(lines: Sequence[str], syntax: Syntax) -> list[str]:
    """Some lines of a file without their comments, though they may begin inside one."""
    text = "\n".join(lines)
    return Source(re.sub(r"(?ms)\A(?:(?!/\*).)*?\*/$", "", text), syntax).lines


class EditedFile:
    """A side is empty where the file does not exist."""

    def __init__(self, path: str, before: str, after: str) -> None:
        self.path, self.before, self.after = path, before, after

    @cached_property
    def searchable(self) -> Searchable:
        return Searchable(self.before)

    @cached_property
    def written(self) -> tuple[list[str], list[str]]:
        return self.before.split("\n"), self.after.split("\n")

    @cached_property
    def code(self) -> tuple[list[str], list[str]]:
        """The lines of each side, without comments."""
        syntax = syntax_of(self.path)
        return Source(self.before, syntax).lines, Source(self.after, syntax).lines

    @cached_property
    def difference(self) -> Difference:
        """Of the lines of code that only one side has."""
        sides = self.code if self.before != self.after else ([], [])
        old, new = (Counter(map(str.strip, lines)) for lines in sides)
        return Difference([*(old - new).elements()], [*(new - old).elements()])

    @cached_property
    def _landmarks(self) -> dict[str, int]:
        """The lines that each side has exactly once, with their rows after the edit."""
        old, new = map(Counter, self.written)
        rows = enumerate(self.written[1])
        return {line: row for row, line in rows if new[line] == 1 == old[line] and len(line) > 3}

    @cached_property
    def _near_edit(self) -> Searchable:
        """The old lines from the first that changed to the last, with a margin."""
        old, new = self.written
        first, last = _common_start(old, new), len(old) - _common_start(old[::-1], new[::-1])
        first, last = sorted((first, last))
        return Searchable("\n".join(old[max(first - _MARGIN, 0) : last + _MARGIN]))

    def may_touch(self, hunk: FixHunk) -> bool:
        """A quick test that rules out most of a file's fixes."""
        lines = (*hunk.above, *hunk.added, *hunk.below)
        return self.before != self.after and (not self.before or self._near_edit.has_any(lines))

    def header_above(self, row: int) -> str:
        """The line, before the edit, that opens the block of a row; empty at the top level."""
        lines = [
            line for line in self.code[0][max(row - 50, 0) : row + 1] if re.search(r"\w", line)
        ]
        depths = [len(line) - len(line.lstrip()) for line in lines]
        return next((lines[i] for i in reversed(range(len(lines))) if depths[i] < depths[-1]), "")

    def around(self, rows: range) -> tuple[slice, slice]:
        """On each side, the lines from the nearest landmark above these rows to the one below."""
        (old, new), marks = self.written, self._landmarks
        up = next((row for row in reversed(range(rows.start)) if old[row] in marks), None)
        down = next((row for row in range(rows.stop, len(old)) if old[row] in marks), None)
        top = 0 if up is None else marks[old[up]]
        bottom = len(new) if down is None else marks[old[down]]
        before = slice(up or 0, (len(old) if down is None else down) + 1)
        return before, slice(min(top, bottom), max(top, bottom) + 1)


def _common_start(old: list[str], new: list[str]) -> int:
    differing = (row for row, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
    return next(differing, min(len(old), len(new)))


class Touched(NamedTuple):
    """A hunk of a fix, and the lines around it on each side of an edit that changed them."""

    hunk: FixHunk
    file: EditedFile
    rows: range  # Of the hunk, before the edit.
    before: slice
    after: slice


class Edits:
    """A change to some files. Each is read only when it is needed."""

    def __init__(
        self,
        before: Callable[[str], str],
        after: Callable[[str], str],
        changed: Callable[[], Collection[str]],
        deadline: float = float("inf"),
    ) -> None:
        self._before, self._after, self._changed = before, after, changed
        self._deadline = deadline
        self._files: dict[str, EditedFile] = {}

    def file(self, path: str) -> EditedFile:
        """What became of a file, under its new name if it was renamed."""
        if path not in self._files:
            now = path if self._after(path) or not self._before(path) else self._new_name(path)
            self._files[path] = EditedFile(now, self._before(path), self._after(now))
        return self._files[path]

    def touching(self, hunks: Iterable[tuple[str, FixHunk]]) -> list[Touched]:
        """Those of a fix's hunks, each given with its path, at or next to which lines changed."""
        found = []
        for path, hunk in hunks:
            file = self.file(path)
            if file.may_touch(hunk) and (rows := file.searchable.locate(hunk)) is not None:
                before, after = file.around(rows)
                if file.written[0][before] != file.written[1][after]:
                    found.append(Touched(hunk, file, rows, before, after))
        return found

    @cached_property
    def difference(self) -> Difference | None:
        """Of the changed lines of all source files; None if the deadline came first."""
        files: dict[str, EditedFile] = {}
        # A renamed file is listed under both names. The old one comes last, and replaces the new.
        for path in sorted(filter(is_source, self._changed()), key=lambda p: not self._after(p)):
            if time.monotonic() < self._deadline:
                files[self.file(path).path] = self.file(path)
        parts = [f.difference for f in files.values() if time.monotonic() < self._deadline]
        return combined(parts) if time.monotonic() < self._deadline else None

    @cached_property
    def _created(self) -> dict[str, str]:
        """The path of each new file, by its text."""
        new = (path for path in self._changed() if self._after(path) and not self._before(path))
        return {self._after(path): path for path in new}

    def _new_name(self, path: str) -> str:
        """The new file that has most of a deleted one's lines; failing that, the path itself."""
        if same := self._created.get(self._before(path)):
            return same
        lines, parts = set(self._before(path).split("\n")), set(path.split("/"))
        near = sorted(self._created.values(), key=lambda new: -len(parts & {*new.split("/")}))
        shared = {
            new: len(lines.intersection(self._after(new).split("\n")))
            for new in near[:_RENAME_CANDIDATES]
        }
        best = max(shared, key=shared.__getitem__, default=path)
        return best if 2 * shared.get(best, 0) > len(lines) else path
