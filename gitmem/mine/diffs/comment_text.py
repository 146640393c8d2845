"""Read the comments of a source file as paragraphs, without parsing its language."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

_PROSE = (".md", ".mdx", ".rst", ".adoc", ".markdown")
_OPENER = r"(?:^|(?<=\s))(?:/\*+|<!--|//[/!]?|#+(?=\s|[^\x00-\x7f]|$)|--(?=\s))"
_WHOLE_LINE = r"\s*(?:;+|%+|dnl|\.\.|#)(?:\s|$)|\s*#(?=[A-Z])"
_CLOSERS = {"/*": "*/", "<!": "-->", '""': '"""'}


class Paragraph(NamedTuple):
    first: int  # Lines count from 1.
    lines: tuple[str, ...]  # Without comment marks.

    @property
    def last(self) -> int:
        return self.first + len(self.lines) - 1

    @property
    def text(self) -> str:
        joined = " ".join(" ".join(self.lines).split())
        return re.sub(r"(?<=[\u3000-\u9fff，：；]) (?=[\u3000-\u9fff])", "", joined)


def paragraphs(path: str, text: str) -> Iterator[Paragraph]:
    """Runs of comment lines. A comment that follows code on its line starts a new one."""
    run: list[str] = []
    for number, (words, after_code) in enumerate(_comment_lines(path, text + "\n"), 1):
        if run and (after_code or not words):
            yield Paragraph(number - len(run), tuple(run))
            run = []
        if words:
            run.append(words)


def _comment_lines(path: str, text: str) -> Iterator[tuple[str, bool]]:
    """For each line, its comment's words and whether code comes before them."""
    opener = "<!--" if path.lower().endswith(_PROSE) else rf'{_WHOLE_LINE}|^\s*"""|{_OPENER}'
    if path.lower().endswith(".rst"):
        opener = r"^\.\. (?!.*::)"
    find_opener = re.compile(opener.replace(_WHOLE_LINE, f"^(?:{_WHOLE_LINE})")).search
    closer, in_string = "", False
    for line in text.split("\n"):
        code = ""
        if in_string or (not closer and line.count('"""') == 1 and line.lstrip()[:3] != '"""'):
            in_string ^= line.count('"""') == 1
            line = ""
        elif not closer:
            found = find_opener(line)
            code = line[: found.start()].strip() if found else line
            if found and code.count('"') % 2 == code.count("'") % 2 == 0:
                line, closer = line[found.end() :], _CLOSERS.get(found[0].strip()[:2], "")
            else:
                line = ""
        if closer and closer in line:
            line, closer = line.partition(closer)[0], ""
        words = line.strip(" \t*")
        yield (words if re.search(r"\w", words) else ""), bool(code)


def sentences(text: str) -> list[str]:
    return re.split(r"(?<!\be\.g\.)(?<!\bi\.e\.)(?<=[.!?])\s+(?=[A-Z`])|(?<=[。！])(?=.)", text)
