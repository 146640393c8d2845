"""Decide whether a change undoes a fix, by comparing the tokens that each added and removed."""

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
_MOST = 0.6
_SOME = 0.35
_NEARBY_TOKENS = 12  # What else a change may add or drop, before it is a rework...
_REWORDING_TOKENS = 50  # ...and how much more, if it undoes all of the fix.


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

    def mirrors(self, other: "Difference") -> bool:
        """Whether this takes out each line that the other put in, and the other way round."""
        sides = (self.old_lines, self.new_lines, other.old_lines, other.new_lines)
        before, after, old, new = (Counter(filter(None, map(str.rstrip, side))) for side in sides)
        if old == new:  # Only the order changed.
            was, now = (" ".join(words) for words in (other.old, other.new))
            return was != now and was in " ".join(self.new) and now in " ".join(self.old)
        return old - new <= after - before and new - old <= before - after


def combined(parts: Sequence[Difference]) -> "Difference":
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
    def difference(self) -> "Difference":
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
        """A fix's hunks, each given with its path, at or next to which lines changed."""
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


class Undoing(NamedTuple):
    path: str
    line: int  # In the edited file, from 1.
    restores: bool  # Whether the code that the fix replaced is back, not just the fix gone.


def undoing(
    touched: Sequence[Touched],
    fix: Sequence[tuple[str, FixHunk]],
    edits: Edits,
    *,
    only_exact: bool = False,
) -> Undoing | None:
    """How the change undoes a fix, given all its hunks and those that the change touched.

    With `only_exact`, it counts only if all of the fix is undone, line for line.
    """
    parts = [_difference(path, hunk) for path, hunk in fix]
    whole = combined(parts)
    places = sorted((_Place(at, whole) for at in touched), key=lambda place: -place.fix.size)
    restored = [place for place in places if place.is_reversed()]
    dropped = [place for place in places if place not in restored and place.is_dropped(edits)]
    undone = restored + ([] if any(place.is_deleted_whole() for place in places) else dropped)
    size = sum(part.size for part in parts)
    part = sum(place.fix.size for place in undone) / size
    exact = sum(place.fix.size for place in undone if place.is_exact()) / size
    is_enough = exact > 0 or part >= _SOME
    if exact < 1 and (only_exact or not is_enough or _is_rework(edits, whole, part)):
        return None
    at = undone[0].at
    line = min(at.after.start + at.rows.start - at.before.start, at.after.stop - 1) + 1
    return Undoing(at.file.path, line, bool(restored))


def _difference(path: str, hunk: FixHunk) -> Difference:
    syntax = syntax_of(path)
    return Difference(code_of(hunk.removed, syntax), code_of(hunk.added, syntax))


def _is_rework(edits: Edits, fix: Difference, undone: float) -> bool:
    """Whether so much else changed that the fix's job is probably done another way now."""
    if (change := edits.difference) is None:
        return True
    gone, came = Counter(change.old) - Counter(fix.new), Counter(change.new) - Counter(fix.old)
    return gone.total() + came.total() / 2 > _NEARBY_TOKENS + _REWORDING_TOKENS * undone


class _Place:
    """What a fix did at one place, and what the edit did there."""

    def __init__(self, at: Touched, whole_fix: Difference) -> None:
        self.at, self._whole = at, whole_fix
        self.fix = fix = _difference(at.file.path, at.hunk)
        self.edit = Difference(at.file.code[0][at.before], at.file.code[1][at.after])
        self._own = fix.gained & Counter(self.edit.old)  # What the fix added that is still here.
        self._names = set(filter(is_name, self._own)).difference(fix.old)

    def is_exact(self) -> bool:
        """Whether the edit is the fix backwards, line for line."""
        (old, new), hunk = self.at.file.written, self.at.hunk
        written = Difference(old[self.at.before], new[self.at.after])
        return self.edit.mirrors(self.fix) or written.mirrors(Difference(hunk.removed, hunk.added))

    def is_reversed(self) -> bool:
        """Whether the code that the fix replaced is back: `i <= n`, fixed to `i < n`, returns."""
        fix, edit = self.fix, self.edit
        if fix.only_adds() or self.is_exact():
            return not fix.only_adds()
        has_lost_fix = not self._own or share(edit.lost, self._own) >= _MOST
        extra = (edit.gained - Counter(self._whole.old)).total()
        is_back = share(edit.gained, fix.lost) >= _MOST
        return has_lost_fix and is_back and extra <= _NEARBY_TOKENS + 2 * fix.lost.total()

    def is_dropped(self, edits: Edits) -> bool:
        """Whether the fix is gone, and neither moved nor replaced.

        `if user and user.admin` to `if user.admin` drops it; to `if is_admin(user)` does not.
        """
        if not self._is_gone():
            return False
        calls = set(re.findall(r"(\w+)!?\(", "\n".join(self.edit.new_lines)))
        new_calls = set(filter(is_name, calls)).difference(self.edit.old, self._whole.old)
        # Where the code around the fix is reworded too, new calls are no sign of a replacement.
        is_replaced = len(new_calls) >= max((self.edit.lost - self._own).total(), 1)
        return not is_replaced and not self._is_moved(edits)

    def is_deleted_whole(self) -> bool:
        """Whether the code that the fix protected went with it."""
        others = (self.edit.lost - Counter(self._whole.new)) & self.at.file.difference.lost
        is_much = others.total() > _NEARBY_TOKENS + self._own.total() / 2
        header = Counter(tokens([self.at.file.header_above(self.at.rows.start)]))
        lost_block = bool(header) and header <= others and not self.edit.gained
        return not self.at.file.after or ((is_much or lost_block) and self._is_gone())

    def _is_gone(self) -> bool:
        """Whether most of what the fix added has left this place, other than by a new name."""
        renamed = self.edit.renamed(known=self._whole.old)
        missing = self._names.difference(self.edit.new, renamed)
        lost = Counter({token: n for token, n in self.edit.lost.items() if token not in renamed})
        lacks_names = bool(missing) and len(missing) >= _MOST * len(self._names)
        return lacks_names or share(lost, self._own) >= _MOST

    def _is_moved(self, edits: Edits) -> bool:
        if (change := edits.difference) is None or not self._own & self.at.file.difference.lost:
            return True
        names = share(Counter(change.new) - Counter(self.edit.new), Counter(self._names))
        own = pairs(self.fix.new) - pairs(self.fix.old)
        return names >= _MOST or share(pairs(change.new) - pairs(self.edit.new), own) >= 0.5
