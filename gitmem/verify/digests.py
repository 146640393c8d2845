"""Short digests that recognise a line of code without revealing it.

A digest has three digits. One changed line in a thousand goes unnoticed, and in return someone
who tries a list of passwords against a digest is still left with a thousandth of the list.
"""

import re
from functools import lru_cache
from typing import NamedTuple
from zlib import crc32

from gitmem.code.source import Source, nonblank, quoted_pattern
from gitmem.code.syntax import HASHED, PYTHON, Syntax
from gitmem.code.tokens import bare, tokens_of

FILE_EDGE = "\0"  # Stands for the line before a file's first, or after its last.
UNKNOWN = "~"  # A context with no digests.
_PUNCTUATION = r"""[\s"'`()[\]{},;:\\]+|->|(?<!\d)\."""


class Context(NamedTuple):
    """The lines on one side of an anchor, nearest first. Stored as `~417 ~092 /1`."""

    digests: tuple[str, ...]
    own: int | None = None  # How many are in the anchor's own definition; None if not recorded.

    def __str__(self) -> str:
        count = [] if self.own is None else [f"/{self.own}"]
        return " ".join([*(f"~{line}" for line in self.digests), *count])


def digest(text: str) -> str:
    return f"{crc32(text.encode(errors='replace')) % 1000:03}"


def literal_digest(content: str) -> str:
    """The digest of a string's content, the same in either kind of quotes."""
    return digest(content.replace('\\"', '"').replace("\\'", "'"))


def line_digest(line: str, syntax: Syntax) -> str:
    """The digest of a line without comments. `f(a: int, 'x')` and `f( a,"x" )` share one."""
    return digest("".join(line_words(line, syntax)))


@lru_cache(maxsize=1 << 14)
def line_words(line: str, syntax: Syntax) -> tuple[str, ...]:
    """The tokens that a line's digest is made from."""
    if line == FILE_EDGE:
        return (line,)
    # The line may be part of a wrapped signature, whose annotations must not count either.
    opens = "(" if syntax == PYTHON and re.match(r"[*/\w]+[,:]", line) else ""
    tokens = tokens_of(_hide_strings(line, syntax), syntax, opens)
    return tuple(bare(token.text) for token in tokens)


@lru_cache(maxsize=1 << 14)
def quick_digest(line: str, syntax: Syntax) -> str:
    """What `line_digest` gives for most lines, without the cost of the tokenizer."""
    return digest(re.sub(_PUNCTUATION, "", _hide_strings(line, syntax)))


def has_digest(line: str, wanted: str, syntax: Syntax) -> bool:
    return wanted == quick_digest(line, syntax) or wanted == line_digest(line, syntax)


def _hide_strings(line: str, syntax: Syntax) -> str:
    """Reduce each string to its digest, so that many cards reveal no more of it than one."""
    if syntax in HASHED or not ('"' in line or "'" in line or "`" in line):
        return line
    return re.sub(quoted_pattern(syntax), lambda s: f'"_{literal_digest(s[0][1:-1])}"', line)


def is_digested(stored: str) -> bool:
    return stored[:1] == "~" and not stored.strip("~/ 0123456789")


def read_context(stored: str, syntax: Syntax, *, upward: bool = False) -> Context:
    """An anchor's `before` (which is read upward), `after` or `was`, in either stored form."""
    if is_digested(stored):
        digests, _, own = stored.partition("/")
        counted = int(own) if own.isdigit() else None
        return Context(tuple(digests.replace("~", " ").split()), counted)
    lines = [line for line in nonblank(stored) if not is_layout(line)]
    return Context(tuple(line_digest(line, syntax) for line in lines[:: -1 if upward else 1]))


def is_layout(line: str) -> bool:
    """Whether a line is only punctuation or a return type, which a formatter moves about."""
    return not line.strip(" \t\"'`()[]{},;:\\") or line.lstrip().startswith((") -> ", "): "))


def rows_from(source: Source, row: int, step: int, count: int) -> list[int]:
    """The nearest rows with code above a row (`step` -1) or below it (1); -1 is the file's edge."""
    rows: list[int] = []
    while len(rows) < count:
        row += step
        if not 0 <= row < len(source.lines):
            return [*rows, -1]
        if not is_layout(source.lines[row]):
            rows.append(row)
    return rows


def line_at(source: Source, row: int) -> str:
    return FILE_EDGE if row < 0 else source.lines[row].strip()
