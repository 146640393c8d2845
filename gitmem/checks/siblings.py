"""Where else a mistake that was just fixed may be, as far as a program can tell.

These are leads for a model to judge: lines like those that the fix replaced, the callers of what
it changed, and files like those that it touched.
"""

import math
import posixpath
import re
import string
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from gitmem.code.outline import defined, inside, is_import
from gitmem.code.paths import is_code
from gitmem.code.source import Source
from gitmem.code.syntax import syntax_of
from gitmem.code.tokens import KEYWORDS
from gitmem.git.checkout import Checkout
from gitmem.git.diffs import FileDiff, Hunk
from gitmem.text import clip

_MOST_USES, _MOST_CALLERS, _MOST_SIMILAR = 8, 4, 4
_MOST_PER_FILE = 2
_MOST_REPLACED = 20  # Lines. A change that replaces more is mostly not the fix.
_MOST_CHARACTERS = 3_000_000  # Of the files that are searched, the nearest first.
_LONGEST_LINE = 300
_SPACED = {ord(mark): " " for mark in string.punctuation if mark != "_"}
_SHOWN = 100  # Characters of a line.


class CodeLine(NamedTuple):
    path: str
    line: int
    code: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {clip(self.code, _SHOWN)}"


class Siblings(NamedTuple):
    uses: list[CodeLine]  # Of what the fix replaced, the likeliest first.
    callers: list[CodeLine]
    similar: list[str]

    def lines(self) -> list[str]:
        """None if nothing was found. They quote code, so escape them for wherever they go."""
        sections = {
            "Lines like those that the fix replaced:": self.uses,
            "Callers of what it changed:": self.callers,
        }
        lines = []
        for heading, found in sections.items():
            if found:
                lines += [heading, *(f"- {line}" for line in found)]
        return [*lines, f"Similar files: {', '.join(self.similar)}"] if self.similar else lines


class _Replaced(NamedTuple):
    """The names in a line that a fix replaced, or put a new line in front of."""

    names: frozenset[str]
    dropped: frozenset[str]  # Those that its replacement lacks,
    gained: frozenset[str]  # and those that only its replacement has.


def siblings(checkout: Checkout, diffs: Sequence[FileDiff]) -> Siblings:
    """What `checkout`, which has the fix, holds that is like the code before it."""
    diffs = [diff for diff in diffs if is_code(diff.path) and diff.old_text]
    replaced = [line for diff in diffs for line in _replaced_in(diff)][:_MOST_REPLACED]
    functions = {name for diff in diffs for name in _changed_functions(diff)}
    names = functions.union(*(line.names | line.gained for line in replaced))
    # The lines that the fix wrote, and the one that each new guard protects, are mended.
    mended = {
        (diff.path, line.strip())
        for diff in diffs
        for hunk in diff.hunks
        for line in hunk.added + (() if hunk.removed else _line_after(diff, hunk))
    }
    found = {
        line: held
        for line, held in _lines_with(checkout, names, [diff.path for diff in diffs])
        if (line.path, line.code) not in mended and not is_import(line.code)
    }
    counts = Counter(name for held in found.values() for name in held)
    weights = {name: 1 / math.log2(2 + counts[name]) for name in names}
    scores = {line: _likeness(held, replaced, weights) for line, held in found.items()}
    ranked = sorted(filter(scores.get, scores), key=scores.__getitem__, reverse=True)
    uses = _first_of(checkout, ranked, _MOST_USES)
    calls = (
        line
        for line in found
        if found[line] & functions and line not in uses and _calls(line.code, functions)
    )
    by_rarity = sorted(calls, key=lambda line: min(counts[n] for n in found[line] & functions))
    similar = _similar_files([diff.path for diff in diffs], found, weights)
    return Siblings(uses, _first_of(checkout, by_rarity, _MOST_CALLERS), similar)


def _lines_with(
    checkout: Checkout, names: set[str], fixed: list[str]
) -> Iterator[tuple[CodeLine, frozenset[str]]]:
    """The lines that have any of the names, and which, in files of the same type as a fixed one."""
    endings = tuple({posixpath.splitext(path)[1] or path for path in fixed})
    folders = {posixpath.dirname(path) for path in fixed}
    files = [path for path in checkout.files if path.endswith(endings)] if names else []
    files.sort(key=lambda path: -max(len(posixpath.commonprefix([path, f])) for f in folders))
    left = _MOST_CHARACTERS
    for path in filter(is_code, files):
        if left < 0:
            return
        text = checkout.read(path) or ""
        left -= len(text)
        spaced = text.translate(_SPACED).split("\n")
        for number, (code, words) in enumerate(zip(text.split("\n"), spaced, strict=True), 1):
            if len(code) < _LONGEST_LINE and not names.isdisjoint(words.split()):
                yield CodeLine(path, number, code.strip()), frozenset(words.split()) & names


def _line_after(diff: FileDiff, hunk: Hunk) -> tuple[str, ...]:
    later = diff.old_text.split("\n")[hunk.old_start :]
    return tuple(islice(filter(str.strip, later), 1))


def _names_in(code: str) -> frozenset[str]:
    return frozenset(re.findall(r"\b[^\W\d]\w{2,}", code)) - KEYWORDS


def _replaced_in(diff: FileDiff) -> Iterator[_Replaced]:
    syntax = syntax_of(diff.path)
    old, new = Source(diff.old_text, syntax), Source(diff.new_text, syntax)
    for hunk in diff.hunks:
        added = new.lines[hunk.new_start - 1 : hunk.new_start - 1 + len(hunk.added)]
        now = _names_in(" ".join(added))
        if hunk.removed:
            lines = old.lines[hunk.old_start - 1 : hunk.old_start - 1 + len(hunk.removed)]
        else:  # A new guard protects the line below it.
            lines = list(_line_after(diff, hunk)) if now else []
        before = _names_in(" ".join(lines))
        for line in lines:
            if (names := _names_in(line)) and not is_import(line):
                yield _Replaced(names, names - now if hunk.removed else frozenset(), now - before)


def _changed_functions(diff: FileDiff) -> Iterator[str]:
    source = Source(diff.new_text, syntax_of(diff.path))
    for hunk in diff.hunks:
        row = min(max(hunk.new_start - 1, 0), len(source.lines) - 1)
        yield from _names_in(inside(source, row).rpartition(".")[2])


def _likeness(held: frozenset[str], replaced: list[_Replaced], weights: dict[str, float]) -> float:
    """More for a line that has more, and rarer, of one replaced line's names.

    It is 0 with under half of them, unless it has all that the fix took out.
    """
    best = 0.0
    for line in replaced:
        if line.gained and line.gained <= held:
            continue  # It is written the way that the fix writes it.
        shared = sum(weights[name] for name in line.names & held)
        share = shared / sum(weights[name] for name in line.names)
        if share >= 0.5 or (line.dropped and line.dropped <= held):
            best = max(best, share * (shared + sum(weights[n] for n in line.dropped & held)))
    return best


def _calls(code: str, functions: set[str]) -> bool:
    return not functions.isdisjoint(re.findall(r"\b(\w+)\(", code))


def _first_of(checkout: Checkout, lines: Iterable[CodeLine], most: int) -> list[CodeLine]:
    """A few from each file, without comments and definitions."""
    chosen: list[CodeLine] = []
    sources: dict[str, Source] = {}
    for line in lines:
        if len(chosen) == most:
            break
        if sum(other.path == line.path for other in chosen) == _MOST_PER_FILE:
            continue
        if line.path not in sources:
            sources[line.path] = Source(checkout.read(line.path) or "", syntax_of(line.path))
        source, row = sources[line.path], line.line - 1
        if "".join(source.lines[row : row + 1]).strip() and not defined(source, row):
            chosen.append(line)
    return chosen


def _similar_files(
    fixed: list[str],
    found: dict[CodeLine, frozenset[str]],
    weights: dict[str, float],
) -> list[str]:
    """Files named like a fixed one, as `album_store.go` is like `song_store.go`."""
    families = {family for path in fixed for family in _families(path)}
    held: dict[str, set[str]] = {}
    for line, names in found.items():
        held.setdefault(line.path, set()).update(names)
    alike = [path for path in held if path not in fixed and families & _families(path)]
    alike.sort(key=lambda path: -sum(weights[name] for name in held[path]))
    return alike[:_MOST_SIMILAR]


def _families(path: str) -> set[tuple[str, str]]:
    """A file's name in any folder, and the first or last word of its name among its neighbours."""
    folder, name = posixpath.split(path)
    words = re.findall(r"[A-Z]?[a-z0-9]+", name.rpartition(".")[0]) or [name]
    area = posixpath.dirname(folder)
    return {("", name), (area, f"{words[0]}*"), (area, f"*{words[-1]}")}
