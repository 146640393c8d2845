"""Find where cards' patterns match, which matches a change adds, and which were dismissed."""

import math
import os
import re
import time
import zlib
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from gitmem.cards.card import Card
from gitmem.cards.check import Check, Dismissal
from gitmem.cards.scope import Scope
from gitmem.code import patterns
from gitmem.code.outline import inside
from gitmem.code.paths import generated_notice
from gitmem.code.skipped import Skipped
from gitmem.code.source import Source, indent_of
from gitmem.git.checkout import WorkTree
from gitmem.index.entry import Entry
from gitmem.project import Project
from gitmem.text import clip

_HOOK_SECONDS = 2.0  # For one check on one file,
_HOOK_SECONDS_IN_ALL = 6.0  # and for all of them.
_FILES_AT_ONCE = 120
_LINES_AROUND = 5
_MINIFIED_LINE = 250  # Characters, on average.
_LONGEST_LINE = 1_000
_CONTINUED_LINES = 4


class Pattern(NamedTuple):
    """A card's check or trigger, and where it applies."""

    card: str
    is_trigger: bool
    check: Check
    scope: Scope


class Match(NamedTuple):
    card: str
    is_trigger: bool
    path: str
    line: int
    code: str  # The line where it starts, and those that continue it. See `shown`.
    function: str
    words: str  # That line's words, which no formatter changes.
    nth: int  # How many matches with those words come before it in that function.
    above: str  # The words of the line of code above.

    @property
    def mark(self) -> str:
        """Tells it from the card's other matches in its file, wherever lines are added."""
        return f"{digest(self.words)}.{digest(self.function)}.{self.nth}"

    @property
    def identity(self) -> str:
        """As `mark`, among all files."""
        return digest(f"{self.path} {self.mark}", 8)

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}" + (f" in {self.function}" if self.function else "")

    def summary(self) -> dict[str, str | int]:
        place: dict[str, str | int] = {"path": self.path, "line": self.line}
        return place | {"function": self.function, "code": self.code}


Progress = Callable[[int, int], object]
File = tuple[str, str, Sequence[Pattern]]  # A path, its text, and the patterns to try.


def shown(matches: list[Match]) -> list[Match]:
    """The matches with their code made fit to show: short, on one line, and with no secret."""
    if not matches:
        return []
    from gitmem.cards.secrets import find_secret, redact

    hide = redact if find_secret([match.code for match in matches]) else str
    return [match._replace(code=clip(hide(match.code), 160)) for match in matches]


def digest(text: str, digits: int = 4) -> str:
    """So short that a published one cannot confirm a guess at a line with a password."""
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"[:digits]


def patterns_of(entries: Iterable[Entry], *, triggers: bool = False) -> list[Pattern]:
    """The cards' checks of code, and if asked their triggers."""
    found = []
    for entry in entries:
        if entry.card.check and not entry.card.check.command:
            found.append(Pattern(entry.id, False, entry.card.check, entry.scope))
        if entry.card.trigger and triggers:
            found.append(Pattern(entry.id, True, Check(entry.card.trigger), entry.scope))
    return found


def near_edits(tried: Sequence[Pattern], versions: Iterable[tuple[str, str]]) -> list[Pattern]:
    """The patterns with a part in or near the lines that differ between two versions of a file."""
    region = []
    for texts in versions:
        sides = [text.split("\n") for text in texts]
        # Pairs of neighbours, so that a line which only moved counts too.
        old, new = (Counter(pairwise(["", *lines])) for lines in sides)
        for lines in sides:
            edited = (
                row for row, pair in enumerate(pairwise(["", *lines])) if old[pair] != new[pair]
            )
            near = {r for row in edited for r in range(row - _LINES_AROUND, row + _LINES_AROUND)}
            region += [line for row, line in enumerate(lines) if row in near]
    concerned = patterns.Sieve({pattern.check for pattern in tried}).concerned("\n".join(region))
    return [pattern for pattern in tried if pattern.check in concerned]


class Matcher:
    """Runs patterns on files. One that fails is noted in `faults` and is not tried again."""

    def __init__(self, project: Project, deadline: float = math.inf) -> None:
        self.faults: dict[Pattern, str] = {}
        self.finished = True  # Until the deadline cuts a search short.
        self._deadline, self._seconds = min(deadline, project.deadline), patterns.SECONDS
        if project.in_hook:
            self._deadline = min(self._deadline, time.monotonic() + _HOOK_SECONDS_IN_ALL)
            self._seconds = _HOOK_SECONDS
        self._skipped = Skipped(WorkTree(project.repo), project.settings.ignore)

    def note_faults(self, tried: Collection[Pattern]) -> None:
        """Find the patterns that cannot run, even where no file would have made them."""
        causes = patterns.find_faults(pattern.check for pattern in tried)
        self.faults |= {p: causes[p.check] for p in tried if p.check in causes}

    def applying(self, tried: Sequence[Pattern], paths: Iterable[str]) -> dict[str, list[Pattern]]:
        """For each file that people here write, the patterns whose scope it is in."""
        by_scope: dict[Scope, list[Pattern]] = {}
        for pattern in tried:
            by_scope.setdefault(pattern.scope, []).append(pattern)
        found = {
            path: [p for scope, some in by_scope.items() if scope.covers(path) for p in some]
            for path in paths
        }
        self._skipped.look_up(path for path, some in found.items() if some)
        return {path: some for path, some in found.items() if some and path not in self._skipped}

    def find(self, tried: Iterable[Pattern], files: Iterable[File]) -> Iterator[list[Match]]:
        """The matches in each file, in turn. `tried` has every pattern that the files name."""
        sieve = patterns.Sieve({pattern.check for pattern in tried})
        files = iter(files)
        while batch := list(islice(files, _FILES_AT_ONCE * (os.cpu_count() or 1))):
            broken = {pattern.check for pattern in self.faults}
            jobs = []
            for path, text, some in batch:
                checks = dict.fromkeys(p.check for p in some if p.check not in broken)
                jobs.append((path, text, sieve.likely(checks, text) if _is_written(text) else []))
            try:
                results = list(patterns.run(jobs, self._seconds, self._deadline))
            except TimeoutError:
                self.finished = False
                return
            for (path, text, some), (_, _, likely), rows in zip(batch, jobs, results, strict=True):
                yield self._matches(path, text, some, dict(zip(likely, rows, strict=True)))

    def matches(
        self,
        applying: dict[str, list[Pattern]],
        read: Callable[[str], str],
        progress: Progress = lambda done, total: None,
    ) -> list[Match]:
        tried = {pattern for some in applying.values() for pattern in some}
        files = ((path, read(path), some) for path, some in applying.items())
        found = []
        for done, matches in enumerate(self.find(tried, files), 1):
            progress(done, len(applying))
            found += matches
        return found

    def _matches(
        self, path: str, text: str, tried: Iterable[Pattern], results: dict[Check, patterns.Rows]
    ) -> list[Match]:
        found: list[Match] = []
        for pattern in tried if results else ():
            rows = results.get(pattern.check, [])
            if isinstance(rows, str):
                self.faults.setdefault(pattern, rows)
            elif rows:
                found += _described(pattern, path, text, rows)
        return found


def _is_written(text: str) -> bool:
    """Whether somebody wrote it: it is not empty, minified or marked as generated."""
    is_minified = len(text) > max(_LONGEST_LINE, _MINIFIED_LINE * (text.count("\n") + 1))
    return bool(text) and not is_minified and generated_notice(text) is None


def _described(pattern: Pattern, path: str, text: str, rows: Iterable[int]) -> Iterator[Match]:
    source = patterns.source_of(path, text)
    seen: Counter[tuple[str, str]] = Counter()

    def words_at(row: int) -> str:
        line = source.lines[row][:_LONGEST_LINE]
        return " ".join(re.findall(r"\w+", line)) or line.strip()

    for row in (row for row in rows if row < len(source.lines)):
        function, words = inside(source, row), words_at(row)
        code = _statement(source, row)
        above = "".join(map(words_at, source.above(row, 1)))
        nth = seen[function, words]
        yield Match(*pattern[:2], path, row + 1, code, function, words, nth, above)
        seen[function, words] += 1


def _statement(source: Source, row: int) -> str:
    """A line such as `return items` says little without the `.map(…)` below it."""
    text, depth = source.lines[row].strip(), indent_of(source.lines[row])
    for line in (source.lines[below] for below in source.below(row, _CONTINUED_LINES)):
        more = line.strip()
        goes_on = indent_of(line) > depth or more.startswith((".", "or ", "and ", "||", "&&"))
        if text.endswith((":", "{", ";")) or not goes_on:
            break
        text += more if text.endswith(("(", "[", ".")) or more.startswith(".") else f" {more}"
    return text[:_LONGEST_LINE] + (" …" if text.endswith((",", "(", "[")) else "")


# From the surest sign that two matches are one, to the weakest: code that only moved.
_SAME: tuple[Callable[[Match], object], ...] = (
    lambda match: (match.path, match.function, match.above),
    lambda match: (match.path, match.function),
    lambda match: match.function,
    lambda match: None,
)


def not_among(earlier: Iterable[Match], later: Iterable[Match]) -> list[Match]:
    """The later matches that are not earlier ones, perhaps moved or formatted anew."""
    old, new = list(earlier), list(later)
    for place in _SAME:
        waiting: dict[object, list[Match]] = {}
        for match in old:
            waiting.setdefault((match[:2], match.words, place(match)), []).append(match)
        unpaired = []
        for match in new:
            if twins := waiting.get((match[:2], match.words, place(match))):
                twins.pop()
            else:
                unpaired.append(match)
        old, new = [match for twins in waiting.values() for match in twins], unpaired
    return [match for match in new if not _take_rewrapped(match, old)]


def _take_rewrapped(match: Match, old: list[Match]) -> bool:
    """Whether an old match is this one with its line broken or joined. It leaves the list."""
    for other in old:
        if (*other[:3], other.function) == (*match[:3], match.function):
            short, long = sorted((f" {match.words} ", f" {other.words} "), key=len)
            if short in long:
                old.remove(other)
                return True
    return False


def dismissing(card: Card, match: Match, matches: Iterable[Match], why: str) -> Card:
    """The card with one of its `matches` in today's code marked as harmless."""
    twins = [
        other.identity
        for other in matches
        if other != match and other.words == match.words
        if other.path == match.path or other.function == match.function
    ]
    code, function = digest(match.words), digest(match.function)
    dismissal = Dismissal(match.path, code, function, match.nth, " ".join(twins), why)
    return card._replace(dismissed=(*card.dismissed, dismissal))


def dismissed_among(card: Card, matches: Collection[Match]) -> set[Match]:
    """The matches that the card dismisses. `matches` must have all at its dismissals' paths.

    A dismissal stays with its line. Once that has left its place, it goes to the one equal line
    that kept the file or the function, and is new there. If that is unclear, none is dismissed.
    """
    by_code: dict[str, list[Match]] = {}
    for match in matches if card.dismissed else ():
        by_code.setdefault(digest(match.words), []).append(match)
    found: set[Match] = set()
    for path, code, function, nth, twins, _ in card.dismissed:
        heirs = [m for m in by_code.get(code, ()) if m.nth == nth and m.identity not in twins]
        in_file = [match for match in heirs if match.path == path]
        in_function = [match for match in heirs if digest(match.function) == function]
        heirs = [match for match in in_file if match in in_function] or in_file + in_function
        name = os.path.basename(path)  # When a folder moves, twins move with it.
        heirs = [match for match in heirs if os.path.basename(match.path) == name] or heirs
        if len(heirs) == 1:
            found.update(heirs)
    return found
