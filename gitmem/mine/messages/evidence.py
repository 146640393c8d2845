"""Find the few changed lines of a file that bear a lesson out."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from gitmem.cards.likeness import words_of
from gitmem.git.history import FileDiff
from gitmem.mine.messages.topic import Topic, is_prose, parts_of

MAX_LINES = 4
MAX_CANDIDATES = 1500
MAX_WIDTH = 300
RESTATED = 0.7  # The share of a lesson's words that a comment must have to make it needless.
_COMMENT = re.compile(
    r"""\s*(?://|/\*|\*(?:\s|/|$)|--\s|<!--|;|dnl\b|\"{3}|'{3}"""
    r"|#(?!\s*(?:if|ifn?def|elif|define|undef|include|pragma|error)\b|!|\[))"
)
_IMPORT = re.compile(
    r"\s*(?:import\b|from \S+ import\b|use \S+::|#\s*include\b|using [\w.]+;|package )"
)


class Evidence(NamedTuple):
    diff: FileDiff
    weight: int = 0
    named: bool = False  # The commit changed a line that has a name from the lesson.
    quotes_removed_code: bool = False
    first: int = 0  # 0 if the file has no line to offer.
    last: int = 0
    added: bool = False  # Otherwise the lines stand beside a deletion.


def find_evidence(diff: FileDiff, topic: Topic) -> Evidence:
    lines = diff.new_text.split("\n")
    removed = "\n".join(line for hunk in diff.hunks for line in hunk.removed)
    gone = [name for name in topic.names if _has(name, removed)]
    quotes_removed = any(not _has(name, diff.new_text) for name in gone)
    comments = set() if is_prose(diff.path) else _comment_lines(lines)

    def is_code(number: int) -> bool:
        line = lines[number - 1] if 0 < number <= len(lines) else ""
        return number not in comments and len(line) <= MAX_WIDTH and bool(re.search(r"\w", line))

    # A line gains from what its hunk replaced: a rule often names what must not be used.
    weights: dict[int, int] = {}
    beside: dict[int, int] = {}
    for hunk in diff.hunks:
        replaced = 3 * any(_has(name, "\n".join(hunk.removed)) for name in gone)
        numbers = range(hunk.new_start, hunk.new_start + len(hunk.added))
        for number in [*filter(is_code, numbers)][: MAX_CANDIDATES - len(weights)]:
            weights[number] = _weight(lines[number - 1], topic) + replaced
        if hunk.removed:
            around = (hunk.new_start + step for step in (1, 0, 2, -1, 3, -2))
            for number in [*filter(is_code, around)][:1]:
                beside[number] = replaced
    candidates = weights or beside
    if not candidates:
        return Evidence(diff, named=bool(gone), quotes_removed_code=quotes_removed)
    best = max(candidates, key=lambda number: (candidates[number], _substance(lines[number - 1])))
    named = bool(gone) or any(_has(name, lines[best - 1]) for name in topic.names)
    first, last = _widen(best, weights)
    weight = max(candidates[best], 0)
    return Evidence(diff, weight, named, quotes_removed, first, last, added=bool(weights))


def _has(name: str, code: str) -> bool:
    return name in code and bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", code, re.ASCII))


def _weight(line: str, topic: Topic) -> int:
    # A word in capitals is as often an acronym as a name.
    names = sum(
        2 if name.isalpha() and name.isupper() else 5 for name in topic.names if _has(name, line)
    )
    hints = sum(2 for name in topic.hints if _has(name, line))
    weight = min(names, 10) + min(hints, 4) + min(len(topic.words & parts_of(line)), 4)
    return weight // 4 - 1 if _IMPORT.match(line) else weight


def _substance(line: str) -> int:
    return min(len(line.strip()), 30)


def _widen(best: int, added: dict[int, int]) -> tuple[int, int]:
    """All of a short run of new code; in a long one, the best line and the next."""
    first = last = best
    while first - 1 in added and added[first - 1] >= 0:
        first -= 1
    while last + 1 in added and added[last + 1] >= 0:
        last += 1
    return (first, last) if last - first < MAX_LINES else (best, min(best + 1, last))


def _comment_lines(lines: Sequence[str]) -> set[int]:
    """Lines that hold only a comment or a docstring."""
    numbers, closer = set(), ""
    for number, line in enumerate(lines, 1):
        if closer:
            numbers.add(number)
            closer = "" if closer in line else closer
        elif _COMMENT.match(line):
            numbers.add(number)
            text = line.strip()
            if text.startswith("/*") and "*/" not in text:
                closer = "*/"
            elif (
                text.startswith('"""')
                and text.count('"""') == 1
                and lines[number - 2].endswith(":")
            ):
                closer = '"""'
    return numbers


def only_restates(diff: FileDiff, text: str) -> bool:
    """Whether the commit put the same words in the file, where an agent will read them anyway."""
    lines, words = diff.new_text.split("\n"), words_of(text)
    comments = _comment_lines(lines)
    for hunk in diff.hunks:
        numbers = range(hunk.new_start, hunk.new_start + len(hunk.added))
        said = " ".join(lines[n - 1] for n in numbers if n in comments or is_prose(diff.path))
        if len(words & words_of(said)) >= RESTATED * len(words):
            return True
    return False
