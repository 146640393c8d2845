"""Decide whether a change undoes a fix, by comparing the tokens that each added and removed."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from gitmem.code.syntax import syntax_of
from gitmem.guard.edited import (
    Difference,
    Edits,
    Touched,
    code_of,
    combined,
    is_name,
    pairs,
    share,
    tokens,
)
from gitmem.guard.hunks import FixHunk

_MOST = 0.6
_SOME = 0.35
_NEARBY_TOKENS = 12  # What else a change may add or drop, before it is a rework...
_REWORDING_TOKENS = 50  # ...and how much more, if it undoes all of the fix.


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
