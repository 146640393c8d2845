"""Files before and after a change, and the parts of them that it touched."""

from __future__ import annotations

import re
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from gitmem.guard.hunks import FixHunk, Searchable

if TYPE_CHECKING:
    from gitmem.guard.tokens import Difference

_RENAME_CANDIDATES = 10
_MARGIN = 12  # Lines around an edit in which a fix can be affected by it.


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
        from gitmem.code.source import Source
        from gitmem.code.syntax import syntax_of

        syntax = syntax_of(self.path)
        return Source(self.before, syntax).lines, Source(self.after, syntax).lines

    @cached_property
    def difference(self) -> Difference:
        """Of the lines of code that only one side has."""
        from gitmem.guard.tokens import Difference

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


def _common_start(one: list[str], other: list[str]) -> int:
    differing = (row for row, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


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
        from gitmem.code.paths import is_source
        from gitmem.guard.tokens import combined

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
