"""Record the lines on either side of an anchor, and compare them with those that are there now."""

import re
from collections.abc import Sequence
from itertools import accumulate, takewhile
from typing import NamedTuple

from gitmem.code.outline import defined, inside
from gitmem.code.source import Source, indent_of
from gitmem.code.tokens import KEYWORDS
from gitmem.verify.digests import Context, digest, line_at, line_digest, line_words, rows_from

COMPARED_LINES = 2  # On each side.
_ADDED_LINES = 3  # How much further off they are looked for.
_WRAPPED_LINES = 12  # How many lines a formatter may spread those over.
_LONGEST_LINE = 40  # Tokens. Each further place to cut a line is a chance of a false match.

# What a neighbour does to the anchored code. A digest follows each of the last three.
APART, EXITS, ACTS = "apart", "exits", "acts"
CALLS, SETS, DEFINES = "calls", "sets", "defines"
LOG_CALL = (
    r"(?i)(?:\w+\.)*_?(?:s?log|logger|logging|console|tracing)(?:\(\))?(?:\.|::)"
    r"(?:debug|info|warn|warning|error|trace|exception|log|print)(?:f|ln|context)?!?\("
)
_EXIT = r"\b(?:return|raise|throw|continue|break|goto|exit|panic|abort|assert|yield)\b"
_OPENS_BLOCK = r"(?:if|for|while|switch|match|case)\b"
_DECLARATION = (
    r"(?!(?:if|elif|else|for|while|return|case|with|assert|yield|await)\b)"
    r"(?:(\w+):(?!=) ?\S|((?:[\w.,*&\[\]{} ]|->)+?)(?::[^=]+)? ?[-+|:]?=(?![=>])|# *define (\w+))"
)


class Side(NamedTuple):
    """What stands above or below a match."""

    step: int  # -1 above, 1 below.
    kept: float  # The share of the recorded lines that are still near.
    changed: bool  # Whether the nearest lines differ by more than their wrapping.
    lost_line: bool = False  # Whether the nearest line was in the same definition, and has gone.
    new_rows: Sequence[int] = ()  # Those of the nearest rows that were not there before,
    adjoining: Sequence[int] = ()  # and those of them that come before any old one.


def context_at(source: Source, row: int, step: int, count: int = COMPARED_LINES) -> Context:
    rows, home = rows_from(source, row, step, count), inside(source, row)
    digests = tuple(line_digest(line_at(source, near), source.syntax) for near in rows)

    def is_own(near: int) -> bool:
        # The outline misses some functions, such as a wrapped arrow, but their lines are indented.
        is_nested = home or all(indent_of(source.lines[at]) for at in (row, near))
        return near >= 0 and bool(is_nested) and inside(source, near) == home

    return Context(digests, len([*takewhile(is_own, rows)]))


def compare_side(then: Context, source: Source, row: int, step: int, shares_row: bool) -> Side:
    """Compare one side of a match that ends on `row`; with `shares_row`, in the middle of it."""
    if not then.digests:
        return Side(step, 0, shares_row)
    rows = rows_from(source, row, step, len(then.digests) + _ADDED_LINES)
    now = [line_digest(line_at(source, near), source.syntax) for near in rows]

    def is_next(digests: Sequence[str]) -> bool:
        same = not shares_row and tuple(now[: len(digests)]) == tuple(digests)
        is_further = not shares_row and digests[0] != now[0] and digests[0] in now
        return same or (not is_further and _is_rewrapped(digests, source, row, step, shares_row))

    if is_next(then.digests):
        return Side(step, 1, False)
    # Being in order counts as one more line, so only an unchanged side has all of them.
    kept = sum(near in now for near in then.digests) / (len(then.digests) + 1)
    if is_next(then.digests[:COMPARED_LINES]):
        return Side(step, kept, False)
    home = inside(source, row)
    own = [*takewhile(lambda near: near >= 0 and inside(source, near) == home, rows)]
    # Within a definition, only the lines that were in it count as known.
    known = {near: then.digests[: then.own if home and near in own else None] for near in rows}
    new = [
        near
        for near, found in zip(rows, now, strict=True)
        if near >= 0 and found not in known[near]
    ]
    new_rows = [near for near in rows[:COMPARED_LINES] if near in new]
    if is_next(then.digests[:1]):
        return Side(step, kept, True, new_rows=new_rows)
    adjoining = [*takewhile(new.__contains__, own)]
    was_own = bool(home) and rows[0] not in new if then.own is None else then.own > 0
    lost = was_own and then.digests[0] not in now[len(adjoining) : len(adjoining) + 1]
    return Side(step, kept, True, lost, new_rows, adjoining)


def _is_rewrapped(
    digests: Sequence[str], source: Source, row: int, step: int, shares_row: bool
) -> bool:
    """Whether the tokens next to a row can be cut into lines that have these digests.

    `send(a,` and `b)` are still recognised as `send(a, b)`, and the other way round.
    """
    rows = rows_from(source, row, step, _WRAPPED_LINES)
    if shares_row:
        rows.insert(0, row)
    lines = [line_words(line_at(source, near), source.syntax)[::step] for near in rows]
    words, line_ends = [word for line in lines for word in line], [*accumulate(map(len, lines))]
    if not shares_row:
        line_ends = [line_ends[at] for at in _statement_ends(source, rows, step)]
    wanted = [known for known in digests if known != digest("")]
    cuts = set(range(line_ends[0])) if shares_row else {0}
    for known in wanted:
        # One digest alone would too often match by chance in the middle of a line.
        cuts = {
            end
            for start in cuts
            for end in (range(start + 1, start + _LONGEST_LINE) if wanted[1:] else line_ends)
            if start < end <= len(words) and digest("".join(words[start:end][::step])) == known
        }
    return bool(wanted and cuts)


def _statement_ends(source: Source, rows: list[int], step: int) -> list[int]:
    """At which of these rows the nearest statement may end, as its later lines are indented."""
    indents = [indent_of(source.lines[row]) if row >= 0 else 0 for row in rows]
    if step < 0:
        return [at for at in range(len(rows)) if not at or indents[at] < min(indents[:at])]
    return [0, len([*takewhile(lambda indent: indent > indents[0], indents[1:])])]


def roles_around(source: Source, first: int, last: int) -> str:
    """An anchor's `around`: the roles of the lines above and below, and the `if`s around it."""
    rows = (*rows_from(source, first, -1, 1), *rows_from(source, last, 1, 1))
    roles = (role_of(source, row, first, last) if row >= 0 else APART for row in rows)
    return " ".join((*roles, str(source.conditions_around(first))))


def role_of(source: Source, row: int, first: int, last: int) -> str:
    """What a line does to the code in rows `first` to `last`.

    A log message, another variable or the head of another block is APART. A role that ends in a
    digest, as `calls417` does, stays the same when only arguments or a value are edited.
    """
    if header := _wrapped_header(source, row, first):
        names = defined(Source(header, source.syntax), 0)
        return DEFINES + _modifiers(header, names[-1], source) if names else ACTS
    line = source.lines[row].strip()
    is_around = row < first and indent_of(source.lines[row]) < indent_of(source.lines[first])
    if names := defined(source, row):
        return DEFINES + _modifiers(line, names[-1], source) if is_around else APART
    if is_around:
        return ACTS
    start = _statement_start(source, row, first)
    statement = source.lines[start].strip()
    if found := re.match(_DECLARATION, statement):
        if re.match(r"(?:\w+ )*_\w* :?= .*\(", statement):
            return ACTS  # As in `let _guard = lock()`, the value is only there for what it does.
        target = re.sub(r"^(?:const|let|var) ", "", found[0])
        is_used = sets_any(statement, source, row, first, last) or not declared(statement)
        return SETS + digest(" ".join(re.findall(r"\w+", target)[:1])) if is_used else APART
    if re.search(_EXIT, re.sub(r"\"[^\"]*\"|'[^']*'", "", statement)):
        return EXITS
    body = source.below(start, 1)
    has_body = body and indent_of(source.lines[body[0]]) > indent_of(source.lines[start])
    if re.match(LOG_CALL, statement) or (has_body and re.match(_OPENS_BLOCK, statement)):
        return APART
    callee = re.match(r"(?:await |defer )?[\w.:>!-]+(?=\()", statement)
    return CALLS + digest(callee[0]) if callee else ACTS


def declared(line: str) -> set[str]:
    """The names that a line assigns to or declares: `job` and `size` in `job.size = 3`."""
    found = re.match(_DECLARATION, line.strip())
    names = re.findall(r"\w+", found[1] or found[2] or found[3]) if found else []
    return set(names) - KEYWORDS


def sets_any(line: str, source: Source, row: int, first: int, last: int) -> bool:
    """Whether a line sets a name that the rows read or, from below them, one that they set.

    `job.size = 3` sets `job.size` and the whole of `job`, but neither `job.name` nor `size`.
    """
    lines, target = source.lines[first : last + 1], line.partition("=")[0]
    if row > last:
        lines = [own.partition("=")[0] for own in lines if declared(own)]
    for name in declared(line):
        pattern = rf"\b{name}\b"
        if re.search(rf"\b{name}(?:\.|->)", target):
            pattern += r"(?!(?:\.|->)\w+\b(?!\())"
        elif re.search(rf"[.>]{name}\b", target):
            pattern = rf"[.>]{name}\b"
        if re.search(pattern, "\n".join(lines)):
            return True
    return False


def _wrapped_header(source: Source, row: int, first: int) -> str:
    """As one line, the wrapped signature or condition right above `first`, if a row is in it."""
    above = source.above(first, _WRAPPED_LINES) if row < first else []
    if not above or not source.lines[above[-1]].lstrip().startswith(")"):
        return ""
    depth = indent_of(source.lines[above[-1]])
    start = next((r for r in reversed(above[:-1]) if indent_of(source.lines[r]) <= depth), first)
    if start > row or depth >= indent_of(source.lines[first]):
        return ""
    return " ".join(source.stripped(source.between(start, above[-1])))


def _statement_start(source: Source, row: int, anchor_row: int) -> int:
    """The first row of the call or list that a row continues, unless the anchor is in it too."""
    depth = 0
    for above in reversed(source.above(row, _WRAPPED_LINES)):
        line = source.lines[above]
        depth += sum(map(line.count, "([")) - sum(map(line.count, ")]"))
        if depth > 0 and indent_of(line) >= indent_of(source.lines[anchor_row]):
            return _statement_start(source, above, anchor_row)
        if indent_of(line) < indent_of(source.lines[anchor_row]) or line.endswith(("{", ":")):
            break
    return row


def _modifiers(signature: str, name: str, source: Source) -> str:
    """The digest of what comes before a function's name, less the name of a Go receiver."""
    before = re.split(rf"\b{re.escape(name)}\b", signature)[0]
    return line_digest(re.sub(r"^func \(\w+ ", "func (", before) + " name", source.syntax)
