"""Find the places in one file that are like an anchor, and tell its code from a look-alike."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from gitmem.cards.card import Anchor
from gitmem.code import outline
from gitmem.code.source import Source, nonblank, occurrences
from gitmem.code.syntax import Syntax
from gitmem.code.tokens import (
    KEYWORDS,
    Token,
    bracket_or_string,
    fragment_lines,
    is_name,
    is_operator,
    texts,
    tokens_of,
)
from gitmem.verify.digests import Context, read_context
from gitmem.verify.masks import MARK, MASK, masked_like
from gitmem.verify.neighbours import Side, compare_side
from gitmem.verify.verbatim import Rows, copies

_SEARCHED_WORDS = 24  # The longest words of an anchor.
_COMMON = 60  # A word that occurs this often says nothing about where.
_LONG_NAME = 8
_MARGIN = 120  # Characters read on either side of a likely place.
_ADDED_COST = 0.25  # Of a new token. At 0, one number in common makes a short line a match.
_LONGEST_ALIGNED = 1500  # Tokens; aligning is quadratic.
Run = tuple[int, int, int]  # Equal tokens: their start in the old code, in the new, and how many.
RECOGNISABLE = 0.55  # From this likeness, code is known without its old surroundings.
_TRACE = 0.3  # Below this likeness a match is chance.
_SURROUNDED = 0.6  # The share of its old neighbours by which a place is known.


class Pattern(NamedTuple):
    """An anchor, prepared for matching."""

    lines: list[str]  # The code without comments.
    tokens: list[Token]
    tail: str  # The punctuation after the last token.
    before: Context
    after: Context


class Match(NamedTuple):
    """A stretch of a file that resembles an anchor."""

    source: Source
    old: Pattern
    tokens: list[Token]
    following: Token  # The token after them.
    rows: Rows
    sides: tuple[Side, Side]
    shares_row: tuple[bool, bool]  # Whether other tokens are on its first row, and on its last.
    likeness: float  # The share of the old code that is still there, less for what was added.
    inside: str
    home: float  # 1 in the definition it was in, 0.5 in one of that name elsewhere, else 0.

    @property
    def exact(self) -> bool:
        return texts(self.tokens) == texts(self.old.tokens)

    @property
    def context(self) -> float:
        """The share of its old neighbours that are still there."""
        recorded = bool(self.old.before.digests) + bool(self.old.after.digests)
        return sum(side.kept for side in self.sides) / max(recorded, 1)

    @property
    def score(self) -> float:
        return self.likeness + (self.context + self.home) / 2


def pattern_of(anchor: Anchor, syntax: Syntax) -> Pattern:
    lines = fragment_lines(anchor.code, anchor.opens, syntax)
    still_open = bracket_or_string(anchor.opens, syntax)
    *tokens, end = tokens_of("\n".join(lines), syntax, still_open, keep_end=True)
    before, after = (
        read_context(anchor.before, syntax, upward=True),
        read_context(anchor.after, syntax),
    )
    return Pattern(lines, tokens, end.lead, before, after)


def locate(anchor: Anchor, old: Pattern, source: Source) -> list[Match]:
    """The places most like the anchor, best first."""
    if not source.rows or not old.tokens:
        return []
    homes, packed = (
        outline.extents(source, anchor.inside),
        "\n".join(nonblank("\n".join(old.lines))),
    )
    matches: dict[Rows, Match] = {}
    for start, (top, bottom) in _likely_starts(anchor, packed, source, homes):
        reach = len(packed) // 2 + _MARGIN * (1 + packed.count(MARK))
        first, last = source.row_at(start - reach), source.row_at(start + len(packed) + reach)
        lines = masked_like(old.lines, source.lines[first : last + 1], source.syntax)
        opens = bracket_or_string(source.open_at(first), source.syntax)
        window = tokens_of("\n".join(lines), source.syntax, opens, first, keep_end=True)
        # A neighbouring definition must not lend its tokens.
        bottom = max(bottom, source.row_at(start + len(packed) - 1))
        low, high = (
            bisect_left(window[:-1], row, key=lambda t: t.row) for row in (top, bottom + 1)
        )
        for runs in _alignments(texts(old.tokens), texts(window), low, high):
            match = _match(anchor, old, source, window, runs, bool(homes))
            if match.rows not in matches or match.score > matches[match.rows].score:
                matches[match.rows] = match
        if any(
            m.exact and m.home == 1 and (m.context == 1 or not anchor.twins)
            for m in matches.values()
        ):
            break
    return sorted(matches.values(), key=lambda match: -match.score)


def _likely_starts(
    anchor: Anchor, packed: str, source: Source, homes: list[Rows]
) -> Iterator[tuple[int, Rows]]:
    """Offsets in `source.packed` where the code may start, each with the rows it must keep to.

    Each use of one of the code's words suggests a start.
    """
    whole_file = (0, len(source.lines))
    for _, (first, _) in zip(range(8), copies(anchor.code, source, anchor.line), strict=False):
        yield source.offset_of(first), whole_file
    unmasked = re.sub(MASK, lambda mask: " " * len(mask[0]), packed)
    words = {found[0]: found.start() for found in reversed([*re.finditer(r"\w+", unmasked)])}
    hints: list[tuple[int, str]] = []
    for word in sorted(words, key=len, reverse=True)[:_SEARCHED_WORDS]:
        found = occurrences(word, source.packed, _COMMON)
        if not found and len(word) >= _LONG_NAME:
            found = [hit.start() for hit in re.finditer(word, source.packed)]
        if len(found) < _COMMON:
            hints += [(at - words[word], word) for at in found]
    hints.sort()
    spread = max(len(packed) // 3, 40)
    for top, bottom in homes[:3]:
        low, high = source.offset_of(top), source.offset_of(bottom + 1)
        near = [hint for hint in hints if low - spread <= hint[0] < high]
        for start in _best_starts(near, spread, 3) or [low]:
            yield max(start, low), (top, bottom)
    for start in _best_starts(hints, spread, 3):
        yield start, whole_file
    if not anchor.inside:
        yield source.offset_of(anchor.line - 1), whole_file


def _best_starts(hints: list[tuple[int, str]], spread: int, count: int) -> list[int]:
    """The starts that most words agree on, give or take `spread` characters."""
    tallies = []
    for index, (start, _) in enumerate(hints):
        group = hints[index : bisect_left(hints, (start + spread,), index)]
        support = len({word for _, word in group})
        tallies.append((-support, group[len(group) // 2][0]))
    tallies.sort()
    starts: list[int] = []
    for support, start in tallies:
        if len(starts) == count or support > tallies[0][0] / 2:
            break
        if all(abs(start - other) > 2 * spread for other in starts):
            starts.append(start)
    return starts


def _alignments(code: list[str], window: list[str], low: int, high: int) -> list[list[Run]]:
    """Each exact copy of the code that starts between `low` and `high`, or else the best fit."""
    starts = (at for at in range(low, high) if window[at] == code[0])
    if exact := [[(0, at, len(code))] for at in starts if window[at : at + len(code)] == code]:
        return exact
    # A long name that has grown, as `cache_timeout` into `cache_timeout_ms`, still marks the place.
    lost = [text for text in dict.fromkeys(code) if len(text) >= _LONG_NAME and text not in window]
    near = [next((old for old in lost if old in text), text) for text in window[low:high]]
    matcher = SequenceMatcher(None, code, near, autojunk=len(code) > _LONGEST_ALIGNED)
    runs = [(a, low + b, length) for a, b, length in matcher.get_matching_blocks() if length]
    # Drop a token or two that matched by chance, far from the rest.
    for edge, inner in ((0, 1), (-1, -2)):
        while len(runs) > 1:
            (a, b, _), (next_a, next_b, _) = sorted((runs[edge], runs[inner]))
            if (next_b - b) - (next_a - a) <= 6 * runs[edge][2] or runs[edge][2] > runs[inner][2]:
                break
            del runs[edge]
    return [runs] if runs else []


def _match(
    anchor: Anchor,
    old: Pattern,
    source: Source,
    window: list[Token],
    runs: list[Run],
    has_home: bool,
) -> Match:
    start, end = runs[0][1], runs[-1][1] + runs[-1][2]
    first, last = window[start].row, window[end - 1].row
    chain = outline.inside(source, first)
    if runs[0][2] < len(old.tokens):
        # Edited code is taken in whole lines.
        start, end = (bisect_left(window[:-1], r, key=lambda t: t.row) for r in (first, last + 1))
    kept = sum(length for _, _, length in runs)
    likeness = kept / (len(old.tokens) + _ADDED_COST * (end - start - kept))
    shares_first = start > 0 and window[start - 1].row == first
    shares_last = end < len(window) - 1 and window[end].row == last
    sides = (
        compare_side(old.before, source, first, -1, shares_first),
        compare_side(old.after, source, last, 1, shares_last),
    )
    home = _home(anchor.inside, chain, has_home)
    return Match(
        source,
        old,
        window[start:end],
        window[end],
        (first, last),
        sides,
        (shares_first, shares_last),
        likeness,
        chain,
        home,
    )


def _home(then: str, now: str, still_defined: bool) -> float:
    if then == now or (then and now.startswith(then + ".")):
        return 1
    same_name = then.rpartition(".")[2] == now.rpartition(".")[2]
    return 0.5 if same_name and not still_defined else 0


def is_in_place(anchor: Anchor, match: Match) -> bool:
    """Whether a match in the anchor's own file stands where the anchor stood."""
    if match.home < 1:
        return False
    if match.likeness < _TRACE or match.context >= _SURROUNDED:
        return match.likeness >= _TRACE or match.context == 1
    if anchor.twins:
        return bool(anchor.inside) and not anchor.rivals  # It was the only copy here.
    return bool(anchor.inside) or match.exact or _declares_the_same(match)


def may_have_moved(anchor: Anchor, match: Match, *, own_file: bool) -> bool:
    """Whether a match in another definition or file has enough to be where the code went."""
    same_name, surrounded = _has_same_name(anchor, match), match.context >= _SURROUNDED
    if match.likeness < (_TRACE if same_name or (own_file and surrounded) else RECOGNISABLE):
        return False
    if own_file and match.home == 1 and anchor.twins:
        return False
    return same_name or surrounded or _is_distinctive(match)


def has_surely_moved(anchor: Anchor, match: Match, *, own_file: bool) -> bool:
    """With no history to ask: whether the match has what a look-alike would hardly share.

    A whole function in a new file has. One `MAX_RETRIES = 3` among other neighbours has not.
    """
    surrounded = match.context >= _SURROUNDED
    if own_file:
        renamed = not outline.extents(match.source, anchor.inside)
        return renamed and surrounded and not anchor.twins
    same_definition = bool(anchor.inside and match.home)
    if not match.exact:
        return same_definition and surrounded and match.likeness >= RECOGNISABLE
    return same_definition or (not anchor.twins and (surrounded or len(match.old.lines) > 1))


def _has_same_name(anchor: Anchor, match: Match) -> bool:
    return bool(match.home) if anchor.inside else _declares_the_same(match)


def _declares_the_same(match: Match) -> bool:
    """Outside any definition, a statement is known by its first name: `LIMIT` in `LIMIT = 5`."""

    def first_name(tokens: list[Token]) -> str:
        return next((text for text in texts(tokens) if is_name(text) and text not in KEYWORDS), "")

    name = first_name(match.old.tokens)
    return len(name) > 2 and name == first_name(match.tokens) and not match.inside


def _is_distinctive(match: Match) -> bool:
    """Whether the code kept enough names to be known alone: three, or one long one."""
    kept = set(texts(match.old.tokens)) & set(texts(match.tokens))
    names = {text for text in kept - KEYWORDS if len(text) > 2 and not is_operator(text)}
    return len(names) >= 3 or any(len(name) >= 10 for name in names)
