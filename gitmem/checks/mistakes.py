"""The known mistakes that a change repeats, and the lessons that its kind of work calls up."""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from gitmem.cards.card import Card
from gitmem.checks.matching import (
    Match,
    Matcher,
    digest,
    dismissed_among,
    near_edits,
    not_among,
    patterns_of,
)
from gitmem.git.log import existing, read_commits
from gitmem.index.entry import Entry
from gitmem.project import Project
from gitmem.text import clip


class Repeats(NamedTuple):
    matches: list[tuple[Entry, Match]]
    faults: list[tuple[Entry, str]]  # The cards whose patterns could not run, and why.
    present: list[Match]  # All that the changed files have now.
    checked: dict[str, Card]  # The cards whose patterns ran to the end.


def repeats_in(
    project: Project,
    cards: Iterable[Entry],
    paths: Collection[str],
    before: Callable[[str], str],
    after: Callable[[str], str],
    *,
    is_edit: bool,
) -> Repeats:
    """The matches that a change to these files adds, less those that were dismissed.

    An agent's edit is also told of triggers, and runs only the patterns that its lines concern.
    """
    entries = {entry.id: entry for entry in cards}
    tried = patterns_of(entries.values(), triggers=is_edit)
    before, after = lru_cache(maxsize=16)(before), lru_cache(maxsize=16)(after)
    if is_edit:
        scopes = {scope for scope in {p.scope for p in tried} if any(map(scope.covers, paths))}
        tried = [pattern for pattern in tried if pattern.scope in scopes]
        tried = tried and near_edits(tried, ((before(path), after(path)) for path in paths))
    if not tried:
        return Repeats([], [], [], {})
    matcher = Matcher(project)
    checked = {pattern.card for pattern in tried if not pattern.is_trigger}
    present = matcher.matches(matcher.applying(tried, paths), after)
    matched, earlier = {match[:2] for match in present}, set(paths)
    tried = [pattern for pattern in tried if pattern[:2] in matched]
    if is_edit and not all(before(match.path) for match in present):
        # An edit names one file, which may be another that was moved.
        earlier.update(path for path in project.status.dirty if not after(path))
    # A scope follows its files, so it no longer covers the place that they left.
    gone = {path: tried for path in earlier if tried and not after(path)}
    new = not_among(matcher.matches(matcher.applying(tried, earlier) | gone, before), present)
    # Where the earlier code could not be searched, nothing is known to be new.
    broken = {pattern.card for pattern in matcher.faults}
    new = [match for match in new if matcher.finished and match.card not in broken]
    dismissed: set[Match] = set()
    for pattern in (pattern for pattern in tried if not pattern.is_trigger):
        card = entries[pattern.card].card
        codes = {digest(match.words) for match in new if match.card == card.id}
        if homes := {dismissal.path for dismissal in card.dismissed if dismissal.code in codes}:
            own = [match for match in present if match[:2] == pattern[:2]]
            own += matcher.matches(matcher.applying([pattern], homes.difference(paths)), after)
            dismissed |= dismissed_among(card, own)
    # Where a card's check matches, its trigger has nothing to add.
    named = {match.card for match in new if not match.is_trigger and match not in dismissed}
    kept = [m for m in new if m not in dismissed and not (m.is_trigger and m.card in named)]
    kept.sort(key=lambda m: (m.is_trigger, -entries[m.card].card.importance, m.path, m.line))
    return Repeats(
        [(entries[match.card], match) for match in kept],
        [(entries[pattern.card], cause) for pattern, cause in matcher.faults.items()],
        present,
        {key: entries[key].card for key in checked - broken if matcher.finished},
    )


def taught_by(project: Project, entries: Sequence[Entry]) -> dict[str, str]:
    """For each card that cites a commit, a sentence that names the first: later ones confirm it."""
    cited = [commit for entry in entries for commit in entry.card.commits]
    if not cited:
        return {}
    from gitmem.cards.secrets import commanded, redact
    from gitmem.index.provenance import trusted_commits

    repo = project.repo
    commits = {c.id: c for c in read_commits(repo, existing(repo, cited), changes=False)}
    trusted = trusted_commits(repo, project.policy, cited, asked=True)
    sentences = {}
    for entry in (entry for entry in entries if entry.card.commits):
        fix = next(filter(None, map(commits.get, entry.card.commits)), None)
        name = f"{fix.id[:7]} ({fix.date})" if fix else entry.card.commits[0][:7]
        if fix and fix.id in trusted and not any(commanded(fix.subject)):
            name += f': "{clip(redact(fix.subject), 100)}"'
        sentences[entry.id] = f"Learned from {name}."
    return sentences
