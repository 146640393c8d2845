"""Record the lines on either side of an anchor, and compare them with those that are there now."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate, takewhile
from typing import NamedTuple

from gitmem.code.outline import inside
from gitmem.code.source import Source
from gitmem.verify.digests import Context, digest, line_at, line_digest, line_words, rows_from

COMPARED_LINES = 2  # On each side.
_ADDED_LINES = 3  # How much further off they are looked for.
_WRAPPED_LINES = 12  # How many lines a formatter may spread those over.
_LONGEST_LINE = 40  # Tokens. Each further place to cut a line is a chance of a false match.


class Side(NamedTuple):
    """What stands above or below a match."""

    step: int  # -1 above, 1 below.
    kept: float  # The share of the recorded lines that are still near.
    changed: bool  # Whether the nearest lines differ by more than their wrapping.
    lost_line: bool  # Whether the nearest line was in the same definition, and has gone.
    new_rows: list[int]  # Those of the nearest rows that were not there before,
    adjoining: list[int]  # and those of them that come before any old one.


def context_at(source: Source, row: int, step: int, count: int = COMPARED_LINES) -> Context:
    rows, home = rows_from(source, row, step, count), inside(source, row)
    digests = tuple(line_digest(line_at(source, one), source.syntax) for one in rows)
    own = takewhile(lambda one: home and one >= 0 and inside(source, one) == home, rows)
    return Context(digests, len([*own]))


def compare_side(then: Context, source: Source, row: int, step: int, shares_row: bool) -> Side:
    """Compare one side of a match that ends on `row`; with `shares_row`, in the middle of it."""
    if not then.digests:
        return Side(step, 0, shares_row, False, [], [])
    rows = rows_from(source, row, step, len(then.digests) + _ADDED_LINES)
    now = [line_digest(line_at(source, one), source.syntax) for one in rows]

    def is_next(digests: Sequence[str]) -> bool:
        same = not shares_row and tuple(now[: len(digests)]) == tuple(digests)
        return same or _is_rewrapped(digests, source, row, step, shares_row)

    if is_next(then.digests):
        return Side(step, 1, False, False, [], [])
    kept = 0.8 * sum(one in now for one in then.digests) + 0.15 * (now[0] == then.digests[0])
    kept /= len(then.digests)
    if is_next(then.digests[:COMPARED_LINES]):
        return Side(step, kept, False, False, [], [])
    home = inside(source, row)
    own = [*takewhile(lambda one: one >= 0 and inside(source, one) == home, rows)]
    # Within a definition, only the lines that were in it count as known.
    known = {one: then.digests[: then.own if home and one in own else None] for one in rows}
    new = [
        one for one, found in zip(rows, now, strict=True) if one >= 0 and found not in known[one]
    ]
    new_rows = [one for one in rows[:COMPARED_LINES] if one in new]
    if is_next(then.digests[:1]):
        return Side(step, kept, True, False, new_rows, [])
    # With nothing new in its place, the nearest line was removed rather than edited.
    adjoining = [*takewhile(new.__contains__, own)]
    was_own = bool(home) and rows[0] not in new if then.own is None else then.own > 0
    return Side(step, kept, True, was_own and not adjoining, new_rows, adjoining)


def _is_rewrapped(
    digests: Sequence[str], source: Source, row: int, step: int, shares_row: bool
) -> bool:
    """Whether the tokens next to a row can be cut into lines that have these digests.

    `send(a,` and `b)` are still recognised as `send(a, b)`, and the other way round.
    """
    rows = [*[row] * shares_row, *rows_from(source, row, step, _WRAPPED_LINES)]
    lines = [line_words(line_at(source, one), source.syntax)[::step] for one in rows]
    words, line_ends = [word for line in lines for word in line], [*accumulate(map(len, lines))]
    wanted = [one for one in digests if one != digest("")]
    cuts = set(range(line_ends[0])) if shares_row else {0}
    for one in wanted:
        # One digest alone would too often match by chance in the middle of a line.
        cuts = {
            end
            for start in cuts
            for end in (range(start + 1, start + _LONGEST_LINE) if wanted[1:] else line_ends)
            if start < end <= len(words) and digest("".join(words[start:end][::step])) == one
        }
    return bool(wanted and cuts)
