"""Record a stretch of code as an anchor."""

from functools import lru_cache

from gitmem.cards.card import Anchor
from gitmem.code.outline import inside
from gitmem.code.source import Source
from gitmem.code.syntax import PROSE, syntax_of
from gitmem.code.tokens import bracket_or_string, fragment_lines, texts, tokens_of
from gitmem.git.diffs import diff_lines
from gitmem.verify.digests import read_context
from gitmem.verify.neighbours import COMPARED_LINES, context_at, roles_around
from gitmem.verify.verbatim import copies

_MOST_CONTEXT_LINES = 8

# Anchors come file by file.
_source = lru_cache(maxsize=8)(Source)


def capture(path: str, text: str, first: int, last: int, old_text: str = "") -> Anchor:
    """Anchor lines `first` to `last` of `text`; `old_text` is the file before the source commit."""
    syntax, lines = syntax_of(path), text.split("\n")
    source = _source(text, syntax)
    filled = [row for row in range(first - 1, min(last, len(lines))) if source.written[row]]
    if not filled:
        return Anchor(path)
    top, bottom = filled[0], filled[-1]
    code = _dedent(lines[top : bottom + 1])
    was, added = _replaced(old_text, text, top, bottom) if old_text else ("", 0)
    as_words = not source.between(top, bottom)
    if not as_words and (was or added):
        as_words = _same_code(was, code, source, top)
    if as_words:
        source = _source(text, PROSE)
    chain = inside(source, source.between(top, bottom)[0])
    others = [(source, copy) for copy in copies(code, source) if copy != (top, bottom)]
    earlier = []
    if added and not was:
        old_source = _source(old_text, source.syntax)
        earlier = [(old_source, rows) for rows in copies(code, old_source)]
    rivals = [
        (file, rows)
        for file, rows in (others + earlier)[:50]
        if inside(file, file.between(*rows)[0]) == chain
    ]
    # Record as many neighbours as it takes to tell the code from its rivals.
    for count in range(COMPARED_LINES, _MOST_CONTEXT_LINES + 1):
        before, after = _context(source, top, bottom, count)
        if all(_context(file, *rows, count) != (before, after) for file, rows in rivals):
            break
    opens, rows = source.open_at(top), source.between(top, bottom)
    is_code = source.syntax != PROSE
    return Anchor(
        path,
        top + 1,
        code,
        before,
        after,
        was=str(read_context(_without_comments(was, source, top), source.syntax)),
        added=added,
        inside=chain,
        rivals=len(rivals),
        twins=max(len(others), len(earlier)),
        # A bracket only matters to how a colon is read.
        opens=opens if ":" in code or '""' in code else opens.lstrip("([{"),
        compare="words" if as_words and syntax != PROSE else "",
        under=source.block_keyword(top) if is_code else "",
        around=roles_around(source, rows[0], rows[-1]) if is_code else "",
    )


def _context(source: Source, top: int, bottom: int, count: int) -> tuple[str, str]:
    rows = source.between(top, bottom)  # A comment at either end says nothing of the definition.
    return str(context_at(source, rows[0], -1, count)), str(context_at(source, rows[-1], 1, count))


def _without_comments(code: str, source: Source, top: int) -> str:
    """Some code without its comments, as it would read at a row of a file."""
    return "\n".join(fragment_lines(code, source.open_at(top), source.syntax))


def _dedent(lines: list[str]) -> str:
    margin = min((len(line) - len(line.lstrip()) for line in lines if line.strip()), default=0)
    return "\n".join(line[margin:].rstrip() for line in lines).strip("\n")


@lru_cache(maxsize=8)
def _hunks(old_text: str, text: str) -> list[tuple[range, range]]:
    """The old and new rows of each change."""

    def rows(start: int, count: int) -> range:
        # An empty side is numbered by the line before it.
        return range(start - bool(count), start - bool(count) + count)

    return [
        (rows(hunk.old_start, len(hunk.removed)), rows(hunk.new_start, len(hunk.added)))
        for hunk in diff_lines(old_text, text)
    ]


def _replaced(old_text: str, text: str, top: int, bottom: int) -> tuple[str, int]:
    """What stood in place of these rows, and how many of them are new."""
    old_lines, lines = old_text.split("\n"), text.split("\n")
    was = {row: [lines[row]] for row in range(top, bottom + 1)}
    added, touched = 0, False
    for old, new in _hunks(old_text, text):
        shared = range(max(new.start, top), min(new.stop, bottom + 1))
        removed = old_lines[old.start : old.stop]
        if shared:
            was |= {row: [] for row in shared}
            was[shared[0]] = _counterpart(removed, lines[shared.start : shared.stop])
        elif not new and top <= new.start <= bottom:
            was[new.start] = removed + was[new.start]
        elif not new and new.start == bottom + 1:
            was[bottom] = was[bottom] + removed
        else:
            continue
        added, touched = added + len(shared), True
    return (_dedent([line for group in was.values() for line in group]) if touched else ""), added


def _counterpart(removed: list[str], written: list[str]) -> list[str]:
    """Of a long removal, the stretch most like what was written, to keep the card small."""
    size = len(written) + _MOST_CONTEXT_LINES
    words = set(" ".join(written).split())
    shared = [len(words.intersection(line.split())) for line in removed]
    start = max(range(max(len(removed) - size, 0) + 1), key=lambda at: sum(shared[at : at + size]))
    return removed[start : start + size]


def _same_code(was: str, code: str, source: Source, top: int) -> bool:
    """Whether a commit changed only comments or annotations, which are then the evidence."""
    opens = bracket_or_string(source.open_at(top), source.syntax)
    old, new = (
        texts(tokens_of(_without_comments(text, source, top), source.syntax, opens))
        for text in (was, code)
    )
    return old == new and was.split() != code.split()
