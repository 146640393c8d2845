"""Read the comments and docstrings of a source file as paragraphs."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from gitmem.code.source import Source
from gitmem.code.syntax import PROSE, syntax_of

_MARKS = r"""^(?:<!--|r?"{3}|'{3}|[\s/*#;%!]|--)+|(?:\*/|-->|"{3}|'{3})\s*$"""


class Comment(NamedTuple):
    first: int  # Lines count from 1.
    lines: tuple[str, ...]  # Without comment marks.

    @property
    def last(self) -> int:
        return self.first + len(self.lines) - 1

    @property
    def text(self) -> str:
        joined = " ".join(" ".join(self.lines).split())
        return re.sub(r"(?<=[\u3000-\u9fff，：；]) (?=[\u3000-\u9fff])", "", joined)


@lru_cache(maxsize=8)  # Questions come file by file.
def comments_in(path: str, text: str) -> tuple[Comment, ...]:
    """Runs of comment lines. A new one starts after code on the line, and at a tag like `@param`.

    In prose, only `<!-- this -->` is a comment.
    """
    syntax = syntax_of(path)
    source = Source(text, syntax_of(".html") if syntax == PROSE else syntax)
    runs: list[tuple[int, list[str]]] = []
    for number, (line, code) in enumerate(zip(text.split("\n"), source.lines, strict=False), 1):
        if line == code or not re.search(r"\w", words := _words(line, code)):
            continue
        follows = runs and runs[-1][0] + len(runs[-1][1]) == number
        if follows and not code.strip() and not re.match(r"@\w+ ", words):
            runs[-1][1].append(words)
        else:
            runs.append((number, [words]))
    return tuple(Comment(first, tuple(lines)) for first, lines in runs)


def _words(line: str, code: str) -> str:
    """What a line has that its code lacks: `x = 1  # Why.` less `x = 1` gives `Why.`."""
    start = _same_start(line, code)
    end = _same_start(line[start:][::-1], code[start:].strip()[::-1])
    return re.sub(_MARKS, "", line[start : len(line) - end]).strip(" \t*")


def _same_start(line: str, code: str) -> int:
    differing = (at for at, (a, b) in enumerate(zip(line, code, strict=False)) if a != b)
    return next(differing, min(len(line), len(code)))
