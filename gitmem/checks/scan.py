"""Every open match of the cards' checks in the work tree."""

from __future__ import annotations

import hashlib
import math
import os
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from gitmem.checks.matching import Match, Matcher, Pattern, dismissed_among, patterns_of, shown
from gitmem.checks.mistakes import taught_by
from gitmem.checks.outcomes import note, note_mended
from gitmem.checks.review import is_doubted_by_code
from gitmem.git.status import changes_between
from gitmem.index.entry import Entry
from gitmem.index.said import Kind
from gitmem.index.scans import ScanCache, Scanned
from gitmem.project import Project

Progress = Callable[[int, int], object]


class Lesson(NamedTuple):
    entry: Entry
    matches: list[Match]  # The open ones, by path and line.
    dismissed: list[Match]
    fix: str = ""  # A sentence that names the commit that taught it.


class Scan(NamedTuple):
    checked: list[Lesson]  # Every card whose check ran, most important first.
    faults: dict[str, str]  # By card, why its check could not run.
    finished: bool  # Otherwise time ran out, and some checks are in neither.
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

    Given `ids`, it runs just those cards' checks, even where the code has put one in doubt.
    """
    entries = [e for e in project.index.with_patterns() if patterns_of([e]) and not e.card.retired]
    served = [e for e in entries if e.live or is_doubted_by_code(e)]
    chosen = [entry for entry in served if (entry.live if ids is None else entry.id in ids)]
    withheld = sum(ids is None or entry.id in ids for entry in entries) - len(chosen)
    if project.on_memory_branch or not chosen:
        return Scan([], {}, True, withheld)
    matcher = Matcher(project, deadline)
    found, read = _matches(project, matcher, patterns_of(served), {e.id for e in chosen}, progress)
    checked = {entry.id: entry.card for entry in chosen if entry.id in found}
    present = [match for matches in found.values() for match in matches]
    note_mended(project, checked, present, read)
    lessons = []
    for entry in (entry for entry in chosen if entry.id in found):
        matches = sorted(found[entry.id])
        dismissed = dismissed_among(entry.card, matches)
        lessons.append(Lesson(entry, [m for m in matches if m not in dismissed], sorted(dismissed)))
    fixes = taught_by(project, [lesson.entry for lesson in lessons if lesson.matches])
    lessons = [lesson._replace(fix=fixes.get(lesson.entry.id, "")) for lesson in lessons]
    faults = {pattern.card: cause for pattern, cause in matcher.faults.items()}
    return Scan(sorted(lessons, key=_rank), faults, matcher.finished, withheld)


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
    project: Project,
    matcher: Matcher,
    patterns: list[Pattern],
    ids: Collection[str],
    progress: Progress,
) -> tuple[dict[str, list[Match]], set[str]]:
    """The matches of each card whose check ran to the end, and the files that were read anew."""
    cache, status, checkout = ScanCache(project.repo), project.status, project.checkout
    stored = cache.read()
    keys = {pattern.card: _key(pattern, project.settings.ignore) for pattern in patterns}
    tried = [pattern for pattern in patterns if pattern.card in ids]
    groups: dict[int, list[Pattern]] = {}  # Those last run at one time share their `Status`.
    for pattern in tried:
        last = stored.get(keys[pattern.card])
        groups.setdefault(id(last.status) if last else 0, []).append(pattern)
    found: dict[str, list[Match]] = {}
    read: set[str] = set()
    for _, group in sorted(groups.items(), reverse=True):
        last = stored.get(keys[group[0].card])
        changed = changes_between(project.repo, last.status, status) if last else None
        paths = changed.paths if changed else None
        if paths and any(os.path.basename(path) == ".gitattributes" for path in paths):
            paths = None
        if paths is None:
            _note_faults(matcher, group)
        else:
            checkout.expect(paths)
        applying = matcher.applying(group, checkout.files if paths is None else paths)
        files = ((path, checkout.read(path) or "", some) for path, some in applying.items())
        new: list[Match] = []
        needed = {pattern for some in applying.values() for pattern in some}
        for done, matches in enumerate(matcher.find(needed, files), 1):
            progress(done, len(applying))
            new += matches
        if not matcher.finished:
            break
        read.update(applying)
        fresh: dict[str, list[Match]] = {pattern.card: [] for pattern in group}
        for match in shown(new):
            fresh[match.card].append(match)
        for card in (pattern.card for pattern in group if pattern not in matcher.faults):
            earlier = map(Match._make, stored[keys[card]].matches if paths is not None else ())
            found[card] = fresh[card] + [m for m in earlier if m.path not in (paths or ())]
    latest = {key: stored[key] for key in keys.values() if key in stored}
    latest |= {keys[card]: Scanned(status, matches) for card, matches in found.items()}
    if latest.keys() != stored.keys() or any(latest[k].status != stored[k].status for k in latest):
        cache.replace(latest)
    return found, read


def _note_faults(matcher: Matcher, tried: Collection[Pattern]) -> None:
    """A bad pattern is reported even where no file would have made it run."""
    from gitmem.code.patterns import find_faults

    causes = find_faults(pattern.check for pattern in tried)
    matcher.faults |= {p: causes[p.check] for p in tried if p.check in causes}


def _key(pattern: Pattern, ignore: Iterable[str]) -> str:
    return hashlib.sha1(ascii((*pattern[:3], pattern.scope.patterns, *ignore)).encode()).hexdigest()
