"""A file's lines with the comments taken out. Rows count from 0."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate

from gitmem.code.syntax import GO, PYTHON, RUST, SCRIPT, Syntax

_BRACKET_REACH = 80  # Rows searched for the bracket that is open at a row.
_BLOCK_REACH = 60  # Rows searched for the statement that opens a row's block.
_BLOCK_KEYWORDS = frozenset("if elif else unless for while with try except catch finally".split())
DISABLED = "disabled"  # Stands for the block keyword of code that can never run.
_DISABLING_CUES = ("if 0", "if(0", "if (0", "false", "False", "if 1", "=begin", "--[[", "ignore")
_NEVER = r"(?:if|while) ?\(?(?:0|false|False)\)?\s*(?:[:{]|then|$)"
_LONG_COMMENT = r"(?ms)^=begin\b.*?^=end\b|--\[\[.*?\]\]|\A(?://[^\n]*\n|\n)*//go:build ignore\n.*"


class Source:
    """A file's text, with views of it that are worked out when first needed."""

    def __init__(self, text: str, syntax: Syntax) -> None:
        self.text = text
        self.syntax = syntax
        self._spans: list[tuple[int, int, str]] = []  # Strings and comments of several rows.
        has_marks = any(mark in text for mark in syntax.marks)
        self.code = self._without_comments() if has_marks else text
        self.lines = self.code.split("\n")

    @cached_property
    def raw_lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def written(self) -> list[str]:
        """Each row as written, less its indentation."""
        return [line.strip() for line in self.raw_lines]

    @cached_property
    def rows_by_text(self) -> dict[str, list[int]]:
        """The rows at which each line of `written` stands."""
        rows: dict[str, list[int]] = {}
        for row, line in enumerate(self.written):
            rows.setdefault(line, []).append(row)
        return rows

    @cached_property
    def rows(self) -> list[int]:
        """The rows that have code."""
        return [row for row, line in enumerate(self.lines) if line and not line.isspace()]

    @cached_property
    def packed(self) -> str:
        """The code without indentation or empty rows, where distances hardly depend on layout."""
        return "\n".join(["", *self.stripped(self.rows), ""])

    @cached_property
    def _offsets(self) -> list[int]:
        return list(accumulate((len(line) + 1 for line in self.stripped(self.rows)), initial=1))

    def row_at(self, offset: int) -> int:
        """The row at an offset in `packed`."""
        return self.rows[min(max(bisect_right(self._offsets, offset), 1), len(self.rows)) - 1]

    def offset_of(self, row: int) -> int:
        return self._offsets[bisect_left(self.rows, row)]

    def stripped(self, rows: list[int]) -> list[str]:
        return [self.lines[row].strip() for row in rows]

    def between(self, first: int, last: int) -> list[int]:
        return self.rows[bisect_left(self.rows, first) : bisect_right(self.rows, last)]

    def above(self, row: int, count: int) -> list[int]:
        end = bisect_left(self.rows, row)
        return self.rows[max(end - count, 0) : end]

    def below(self, row: int, count: int) -> list[int]:
        start = bisect_right(self.rows, row)
        return self.rows[start : start + count]

    def has_word(self, word: str) -> bool:
        return bool(occurrences(word, self.code, 1))

    def block_keyword(self, row: int) -> str:
        """The keyword of the block that a row is indented under, such as `with`; often none."""
        if row in self._disabled_rows:
            return DISABLED
        word = next(self._blocks_around(row), "")
        return word if word in _BLOCK_KEYWORDS else ""

    def conditions_around(self, row: int) -> int:
        return sum(word in ("if", "elif", "else", "unless") for word in self._blocks_around(row))

    def _blocks_around(self, row: int) -> Iterator[str]:
        """The first word of each line that a row is indented under, innermost first."""
        row = next(
            (r for r in range(row, len(self.lines)) if self.lines[r].strip(" \t{}()[],;")), row
        )
        indent = indent_of(self.lines[row])
        for line in reversed(self.lines[max(row - _BLOCK_REACH, 0) : row]):
            if not indent:
                return
            text = line.strip()
            if text.strip("{}") and indent_of(line) < indent and text[0] not in ")]#":
                indent = indent_of(line)
                yield text.lstrip("} ").replace("(", " ").replace(":", " ").partition(" ")[0]

    @cached_property
    def _disabled_rows(self) -> set[int]:
        """The rows under `#if 0` or `if False:`, or in a comment that the lexer takes for code."""
        rows: set[int] = set()
        if not self.syntax.marks or not any(cue in self.text for cue in _DISABLING_CUES):
            return rows
        if any(cue in self.text for cue in ("=begin", "--[[", "build ignore")):
            for found in re.finditer(_LONG_COMMENT, self.text):
                first = self.text.count("\n", 0, found.start())
                rows.update(range(first, first + found[0].count("\n") + 1))
        branches: list[str] = []  # The condition of each open `#if`; "0" is never taken.
        depth = None  # The indentation of an open `if False:`.
        for row in self.rows:
            text = self.lines[row].strip()
            if text[0] == "#":
                _follow_directive(text, branches)
            elif depth is None or (indent_of(self.lines[row]) <= depth and text != "{"):
                is_never = text.startswith(("if", "while")) and re.match(_NEVER, text)
                depth = indent_of(self.lines[row]) if is_never else None
            else:
                rows.add(row)
            if "0" in branches:
                rows.add(row)
        return rows

    def open_at(self, row: int) -> str:
        """What to put before a row so that it reads alone as it does in its file."""
        inner = [span for span in self._spans if span[0] < row <= span[1]]
        if self.syntax not in (PYTHON, SCRIPT):
            return inner[0][2] if inner else ""
        # In these a colon starts an annotation or a value, as the bracket around it decides.
        end, depth = inner[0][0] + 1 if inner else row, 0
        for line in reversed(self.lines[max(end - _BRACKET_REACH, 0) : end]):
            for found in reversed(re.findall(r"""[][(){}]|"[^"]*"|'[^']*'""", line)):
                depth += (found in ")]}") - (found in "([{")
                if depth < 0:
                    bracket = "" if found == "{" and self.syntax == SCRIPT else found
                    return bracket + (inner[0][2] if inner else "")
        return inner[0][2] if inner else ""

    def _without_comments(self) -> str:
        marks, comment, string, long_string = self.syntax[1:]
        plain = rf"[^{re.escape(marks)}]++|(?!{comment}|{long_string})(?:{string}|.)"
        kept: list[str] = []
        row, previous = 0, ""
        for code, remark, quoted in re.findall(
            rf"((?:{plain})*+)(?:({comment})|({long_string})|\Z)", self.text
        ):
            if quoted and self.syntax == PYTHON:
                # A string that is a statement of its own is a docstring.
                head, _, indent = code.rpartition("\n")
                alone = indent.strip() in ("", "r", "u") and ("\n" in code or not kept)
                if alone and (head.rstrip()[-1:] or previous or ":") not in "([{,=+%\\":
                    code, remark, quoted = code.rstrip("ru"), quoted, ""
            row += code.count("\n")
            if height := (remark or quoted).count("\n"):
                self._spans.append((row, row + height, self._opener(remark, quoted)))
                row += height
            previous = quoted[-1:] or code.rstrip()[-1:] or previous
            kept += (code, quoted or "\n" * height or " ")
        return "".join(kept)

    def _opener(self, remark: str, quoted: str) -> str:
        opener = re.findall(r"""\A(?:"{3}|'{3}|/\*|<!--|#"|.)""", remark or quoted)[0]
        return f"={opener}" if quoted and self.syntax == PYTHON else str(opener)


def _follow_directive(line: str, branches: list[str]) -> None:
    word, _, condition = line[1:].strip().partition(" ")
    condition = condition.strip("() ").replace("false", "0").replace("true", "1")
    if word.startswith("if"):
        branches.append(condition)
    elif branches and word == "endif":
        branches.pop()
    elif branches and word in ("else", "elif"):
        branches[-1] = "0" if branches[-1] == "1" else condition


def quoted_pattern(syntax: Syntax) -> str:
    """A pattern for the strings that open and close on one line, quotes included."""
    pattern = r'''"(?:[^"\\]|\\.)*+"'''
    if syntax != RUST:  # There a single quote begins a lifetime.
        pattern += r"|(?<![^\W_bfruBFRUL])'(?:[^'\\]|\\.)*+'"
    return f"{pattern}|`[^`]*+`" if syntax in (SCRIPT, GO) else pattern


def occurrences(word: str, text: str, limit: int) -> list[int]:
    """Where an identifier stands whole, at most `limit` times. Compiles no pattern."""
    found: list[int] = []
    at = text.find(word)
    while at >= 0 and len(found) < limit:
        end = at + len(word)
        sides = text[max(at - 1, 0) : at] + text[end : end + 1]
        if not word.isascii() or not any(c == "_" or (c.isalnum() and c.isascii()) for c in sides):
            found.append(at)
        at = text.find(word, max(end, at + 1))
    return found


def indent_of(line: str) -> int:
    return len(line) - len(line.lstrip())


def nonblank(text: str) -> list[str]:
    return [stripped for line in text.split("\n") if (stripped := line.strip())]
