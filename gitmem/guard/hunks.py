"""The hunks of a fix, and where each stands in a later version of its file."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import NamedTuple

_LAYOUT = b" \t\r\f()[]{},;\"'`\\"  # What formatters add, drop or swap.
_COMMENT = r"^\s*\*(?:[ /]|$).*|(?:^|\s)(?://|/\*|#(?: |$)|<!--).*"
_SHORTEST_KEY = 3
_UNIQUE_KEY = 20  # Characters of a fix that, found once in a file, need no context.
_DRIFT = 600  # Characters that later edits may have put between two lines of a hunk.


class FixHunk(NamedTuple):
    """Lines as written. `above` and `below` are the nearest few that hold code."""

    above: Sequence[str]
    removed: Sequence[str]
    added: Sequence[str]
    below: Sequence[str]


@lru_cache(maxsize=50_000)
def key_of(line: str) -> bytes:
    """A line without layout or comment: `if (a == 'b') { // why` gives `ifa==b`."""
    has_mark = "/" in line or "*" in line or "#" in line or "<!" in line
    key = (
        (re.sub(_COMMENT, "", line) if has_mark else line)
        .encode(errors="replace")
        .translate(None, _LAYOUT)
    )
    return key if len(key) >= _SHORTEST_KEY else b""


class Searchable:
    """A file in which lines can be found however they have been wrapped or quoted since."""

    def __init__(self, text: str) -> None:
        self.lines = text.encode(errors="replace").translate(None, _LAYOUT).split(b"\n")
        self._packed = b"".join(self.lines)

    @cached_property
    def _starts(self) -> list[int]:
        return list(accumulate(map(len, self.lines), initial=0))

    def has_any(self, lines: Sequence[str]) -> bool:
        """Whether it has one of these lines, other than those much shorter than the rest."""
        keys = list(filter(None, map(key_of, lines)))
        shortest = min(max(map(len, keys), default=0), 12)
        return any(key in self._packed for key in keys if len(key) >= shortest)

    def locate(self, hunk: FixHunk) -> range | None:
        """The rows of the hunk's added lines, or of the gap it left; None if it is gone."""
        above, added, below, removed = (
            [key for line in lines if (key := key_of(line))]
            for lines in (hunk.above, hunk.added, hunk.below, hunk.removed)
        )
        keys, own = above + added + below, range(len(above), len(above) + len(added))
        if not keys:  # The fix deleted the whole file.
            return None if self._packed else range(0)
        found = self._best_match(keys, own)
        new = [index for index in own if keys[index] not in removed] or own
        size = sum(len(keys[index]) for index in new if index in found)
        if 2 * size < sum(len(keys[index]) for index in new):
            return None
        sides = (range(own.start), range(own.stop, len(keys)))
        context = sum(len(keys[index]) for side in sides for index in side if index in found)
        has_side = any(len(side) > 1 and all(index in found for index in side) for side in sides)
        unique = size >= _UNIQUE_KEY and any(self._packed.count(keys[i]) == 1 for i in new)
        if not found or not (unique or has_side or 2 * context >= sum(map(len, above + below))):
            return None
        spans = {i: (self._row(at), self._row(at + len(keys[i]) - 1)) for i, at in found.items()}
        if rows := [row for index in own if index in spans for row in spans[index]]:
            return range(min(rows), max(rows) + 1)
        ends = [last + 1 for index, (_, last) in spans.items() if index < len(above)]
        starts = [first for index, (first, _) in spans.items() if index >= len(above)]
        first = max(ends) if ends else min(starts)
        return range(first, max(min(starts, default=first), first))

    def _row(self, offset: int) -> int:
        return bisect_right(self._starts, offset) - 1

    def _best_match(self, keys: list[bytes], own: range) -> dict[int, int]:
        """Each key's offset, at the place where most of them stand together."""
        offsets = list(accumulate(map(len, keys), initial=0))
        weights = [len(key) * (3 if index in own else 1) for index, key in enumerate(keys)]
        best: dict[int, int] = {}
        best_score, pivots = 0.0, 0
        for pivot in sorted(range(len(keys)), key=lambda index: -weights[index])[:12]:
            at = self._packed.find(keys[pivot])
            pivots += at >= 0
            for _ in range(30):
                if at < 0:
                    break
                found, score = {}, 0.0
                for index, key in enumerate(keys):
                    expected = max(at + offsets[index] - offsets[pivot], 0)
                    if (place := self._nearest(key, expected)) is not None:
                        found[index] = place
                        score += weights[index] * (1 - abs(place - expected) / (4 * _DRIFT))
                if score > best_score:
                    best, best_score = found, score
                at = self._packed.find(keys[pivot], at + 1)
            if pivots == 3 or (pivots and best_score > 0.8 * sum(weights)):
                break
        return best

    def _nearest(self, key: bytes, expected: int) -> int | None:
        later = self._packed.find(key, expected, expected + len(key) + _DRIFT)
        earlier = self._packed.rfind(key, max(expected - _DRIFT, 0), expected + len(key))
        places = [place for place in (later, earlier) if place >= 0]
        return min(places, key=lambda place: abs(place - expected), default=None)
