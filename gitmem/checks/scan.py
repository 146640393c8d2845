"""Every open match of the cards' checks in the work tree."""

import math
import os
from collections.abc import Collection, Iterable
from itertools import groupby
from typing import NamedTuple

from gitmem.checks.matching import (
    Match,
    Matcher,
    Pattern,
    Progress,
    digest,
    dismissed_among,
    patterns_of,
    shown,
)
from gitmem.checks.mistakes import taught_by
from gitmem.checks.outcomes import note, note_mended
from gitmem.checks.review import is_doubted_by_code
from gitmem.code.patterns import regex_fault
from gitmem.git.status import changes_between
from gitmem.index.entry import Entry
from gitmem.index.said import Kind
from gitmem.project import Project

NO_CODE_HERE = "The memory itself is checked out here, so there is no code to scan."


class Lesson(NamedTuple):
    entry: Entry
    matches: list[Match]  # The open ones, by path and line.
    dismissed: list[Match]
    fix: str = ""  # A sentence that names the commit that taught it.


class Scan(NamedTuple):
    checked: list[Lesson]  # Every card whose check ran, most important first.
    faults: dict[str, str]  # By card, why its check could not run.
    finished: bool  # Otherwise time ran out, and nothing is known.
    withheld: int = 0  # The checks that were not run, as their cards are not live.

    @property
    def lessons(self) -> list[Lesson]:
        return [lesson for lesson in self.checked if lesson.matches]

    @property
    def total(self) -> int:
        return sum(len(lesson.matches) for lesson in self.checked)


def scan(
    project: Project,
    ids: Collection[str] | None = None,
    *,
    deadline: float = math.inf,
    progress: Progress = lambda done, total: None,
) -> Scan:
    """Run the live cards' checks on what has changed since they last ran.

    Given `ids`, it gives just those cards' matches, even where the code has put one in doubt.
    """
    entries = [e for e in project.index.with_patterns() if patterns_of([e]) and not e.card.retired]
    asked = [entry for entry in entries if ids is None or entry.id in ids]
    chosen = [e for e in asked if e.live or (ids is not None and is_doubted_by_code(e))]
    commands = [e for e in project.index.with_patterns(commands=True) if e.live and ids is None]
    faults = {e.id: cause for e in commands if (cause := regex_fault(e.card.check))}
    if project.on_memory_branch or not chosen:
        return Scan([], faults, True, len(asked) - len(chosen))
    # The others run too, so that all results are of one moment and can be kept.
    tried = patterns_of(e for e in entries if e.live or is_doubted_by_code(e))
    matcher = Matcher(project, deadline)
    found, read = _matches(project, matcher, tried, progress)
    faults |= {p.card: why for p, why in matcher.faults.items() if ids is None or p.card in ids}
    checked = {e.id: e for e in chosen if matcher.finished and e.id not in faults}
    note_mended(project, {key: entry.card for key, entry in checked.items()}, found, read)
    by_card = {card: list(own) for card, own in groupby(sorted(found), lambda match: match.card)}
    lessons = []
    for entry in checked.values():
        matches = by_card.get(entry.id, [])
        dismissed = dismissed_among(entry.card, matches)
        lessons.append(Lesson(entry, [m for m in matches if m not in dismissed], sorted(dismissed)))
    fixes = taught_by(project, [lesson.entry for lesson in lessons if lesson.matches])
    lessons = [lesson._replace(fix=fixes.get(lesson.entry.id, "")) for lesson in lessons]
    return Scan(sorted(lessons, key=_rank), faults, matcher.finished, len(asked) - len(chosen))


def note_found(project: Project, result: Scan) -> None:
    """Record that somebody was shown these matches."""
    seen = ((lesson.entry.card, match) for lesson in result.checked for match in lesson.matches)
    note(project, Kind.FOUND, seen)


def _rank(lesson: Lesson) -> tuple[int, int, float, int, str]:
    """Among equals, a mistake that was fixed often comes first, and a loose check last."""
    card, matches = lesson.entry.card, len(lesson.matches)
    harmless = len(lesson.dismissed) / max(matches + len(lesson.dismissed), 1)
    return -card.importance, -len(card.commits), harmless, matches, card.id


def _matches(
    project: Project, matcher: Matcher, tried: list[Pattern], progress: Progress
) -> tuple[list[Match], Collection[str]]:
    """All matches, and the files that were read anew. What the last scan found is used again."""
    state, status, checkout = project.index.state, project.status, project.checkout
    then, stored = state.scanned or (None, {})
    changed = changes_between(project.repo, then, status) if then else None
    paths = changed.paths if changed else set()
    if not changed or any(os.path.basename(path) == ".gitattributes" for path in paths):
        stored = {}
    keys = {pattern.card: _key(pattern, project.settings.ignore) for pattern in tried}
    checkout.expect(paths)
    applying = matcher.applying(tried, paths)
    if unscanned := [pattern for pattern in tried if keys[pattern.card] not in stored]:
        matcher.note_faults(unscanned)
        sound = [pattern for pattern in unscanned if pattern not in matcher.faults]
        applying = matcher.applying(sound, checkout.files if sound else ()) | applying
    found = shown(matcher.matches(applying, lambda path: checkout.read(path) or "", progress))
    kept = (Match._make(row) for key in keys.values() for row in stored.get(key, ()))
    found += [match for match in kept if match.path not in paths]
    results: dict[str, list[Match]] = {keys[p.card]: [] for p in tried if p not in matcher.faults}
    for match in found:
        results.get(keys[match.card], []).append(match)
    if matcher.finished and (status != then or results.keys() != stored.keys()):
        state.scanned = (status, results)
    return found, applying


def _key(pattern: Pattern, ignore: Iterable[str]) -> str:
    return f"{pattern.card} {digest(ascii((pattern.check, pattern.scope.patterns, *ignore)), 8)}"
