"""The common case, settled without the tokenizer: the anchor and its neighbours are unchanged."""

from collections.abc import Iterator

from gitmem.cards.card import Anchor
from gitmem.code.outline import inside
from gitmem.code.source import DISABLED, Source, indent_of
from gitmem.code.syntax import INDENTED, KEYED
from gitmem.verify.digests import has_digest, line_at, read_context, rows_from
from gitmem.verify.masks import MARK, fits

Rows = tuple[int, int]  # The first and the last.


def find_verbatim(anchor: Anchor, source: Source) -> Rows | None:
    """The unchanged copy that is nearest to where the anchor was."""
    found = copies(anchor.code, source, near=anchor.line - 1)
    return next((rows for rows in found if _is_unchanged(anchor, source, *rows)), None)


def copies(code: str, source: Source, near: int = 0) -> Iterator[Rows]:
    """Each copy of some code at any indentation, nearest first. Commented out is no copy."""
    wanted, written = [line.strip() for line in code.strip().split("\n")], source.written

    def is_copy(row: int) -> bool:
        lines = written[row : row + len(wanted)] if row >= 0 else []
        same = len(lines) == len(wanted) and all(map(fits, wanted, lines))
        return same and any(map(str.strip, source.lines[row : row + len(wanted)]))

    if is_copy(near):
        yield near, near + len(wanted) - 1
    plain = [(at, line) for at, line in enumerate(wanted) if line and MARK not in line]
    if plain:
        starts = [row - plain[0][0] for row in source.rows_by_text.get(plain[0][1], ())]
    else:
        head = wanted[0].partition(MARK)[0]
        starts = [row for row, line in enumerate(written) if line.startswith(head)]
    for row in sorted(starts, key=lambda row: abs(row - near)):
        if row != near and is_copy(row):
            yield row, row + len(wanted) - 1


def _is_unchanged(anchor: Anchor, source: Source, first: int, last: int) -> bool:
    if source.syntax in INDENTED and first < last:
        then, now = anchor.code.split("\n"), source.raw_lines[first : last + 1]
        if _indent_ranks(then) != _indent_ranks(now):
            return False
    if has_left_block(anchor, source, first):
        return False
    sides = ((anchor.before, first, -1), (anchor.after, last, 1))
    if not all(_has_context(stored, source, row, step) for stored, row, step in sides):
        return False
    if anchor.twins or (source.syntax in KEYED and anchor.inside):
        return inside(source, source.between(first, last)[0]) == anchor.inside
    return True


def has_left_block(anchor: Anchor, source: Source, row: int) -> bool:
    """Whether code is out of the kind of block that it stood in, or is newly under a condition."""
    keyword = source.block_keyword(row)
    if keyword != anchor.under and (anchor.under or keyword == DISABLED):
        return True
    conditions = anchor.around.rpartition(" ")[2]
    return conditions.isdigit() and source.conditions_around(row) > int(conditions)


def _has_context(stored: str, source: Source, row: int, step: int) -> bool:
    digests = read_context(stored, source.syntax, upward=step < 0).digests
    lines = [line_at(source, near) for near in rows_from(source, row, step, len(digests))]
    return len(lines) == len(digests) and all(
        has_digest(line, wanted, source.syntax) for line, wanted in zip(lines, digests, strict=True)
    )


def _indent_ranks(lines: list[str]) -> list[int]:
    """The rank of each line's indentation, which a change of width leaves alone."""
    indents = [indent_of(line) for line in lines if line.strip()]
    levels = sorted(set(indents))
    return [levels.index(indent) for indent in indents]
