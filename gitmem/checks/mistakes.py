"""The known mistakes that a change repeats, and the lessons that its kind of work calls up."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from gitmem.cards.card import Card
from gitmem.checks.matching import (
    Match,
    Matcher,
    digest,
    dismissed_among,
    not_among,
    patterns_of,
)
from gitmem.git.history import existing, read_commits
from gitmem.index.entry import Entry
from gitmem.index.said import Kind, Said, SaidRecord
from gitmem.project import Project
from gitmem.text import clip

_ENOUGH_DISMISSALS = 4  # Fewer say little about a check.


class Repeats(NamedTuple):
    matches: list[tuple[Entry, Match]]
    faults: list[tuple[Entry, str]]  # The cards whose patterns could not run, and why.


def repeats_in(
    project: Project,
    cards: Iterable[Entry],
    paths: Collection[str],
    before: Callable[[str], str],
    after: Callable[[str], str],
    *,
    triggers: bool,
) -> Repeats:
    """The matches that a change to these files adds, less those that were dismissed."""
    entries = {entry.id: entry for entry in cards}
    tried = patterns_of(entries.values(), triggers=triggers)
    if not tried:
        return Repeats([], [])
    matcher = Matcher(project)
    matcher.deadline = project.deadline
    new, present = matcher.added(matcher.applying(tried, paths), before, after)
    matched = {match[:2] for match in new}
    tried = [pattern for pattern in tried if pattern[:2] in matched]
    if not all(before(path) for path in {match.path for match in new}):
        # An agent's edit names one file, which may be another that was moved.
        gone = (path for path in project.status.dirty if path not in paths and not after(path))
        new = not_among(matcher.matches(matcher.applying(tried, gone), before), new)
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
    )


def taught_by(project: Project, entries: Sequence[Entry]) -> dict[str, str]:
    """For each card that cites a commit, a sentence that names the latest."""
    cited = [commit for entry in entries for commit in entry.card.commits]
    if not cited:
        return {}
    from gitmem.cards.injection import commanded
    from gitmem.cards.secrets import redact
    from gitmem.index.trust import trusted_commits

    repo = project.repo
    commits = list(read_commits(repo, existing(repo, cited), changes=False))
    trusted = trusted_commits(repo, project.policy, cited, asked=not project.in_hook)
    sentences = {}
    for entry in (entry for entry in entries if entry.card.commits):
        fix = next((commit for commit in commits if commit.id in entry.card.commits), None)
        name = f"{fix.id[:7]} ({fix.date})" if fix else entry.card.commits[-1][:7]
        if fix and fix.id in trusted and not any(commanded(fix.subject)):
            name += f': "{clip(redact(fix.subject), 100)}"'
        sentences[entry.id] = f"Learned from {name}."
    return sentences


def note(project: Project, kind: Kind, matches: Iterable[tuple[Card, Match]]) -> None:
    """Record that these matches were found, caught or dismissed, each only once."""
    rows = [
        Said(kind, card.id, detail=f"{version_of(card)} {m.mark}", path=m.path, line=m.line)
        for card, m in matches
    ]
    if not rows:
        return
    record = SaidRecord(project.repo)
    kinds = (kind,) if kind == Kind.DISMISSED else (Kind.FOUND, Kind.CAUGHT)
    known = {(row.card, row.detail, row.path) for row in record.select(*kinds)}
    if rows := [row for row in rows if (row.card, row.detail, row.path) not in known]:
        record.add(row._replace(session=project.status.branch) for row in rows)


def version_of(card: Card) -> str:
    """What became of a check's matches says nothing of the check that replaced it."""
    return digest(ascii((card.check, card.paths)))


def quiet_checks(project: Project, cards: Iterable[Card]) -> dict[str, str]:
    """For each check most of whose matches were dismissed here, a sentence that says so."""
    doubted = {card.id: card for card in cards if len(card.dismissed) >= _ENOUGH_DISMISSALS}
    if not doubted:
        return {}
    rows = SaidRecord(project.repo).select(Kind.FOUND, Kind.CAUGHT, Kind.DISMISSED)
    versions = {key: version_of(card) for key, card in doubted.items()}
    rows = [row for row in rows if row.detail.partition(" ")[0] == versions.get(row.card)]
    shown = Counter(card for card, _, _ in {(row.card, row.detail, row.path) for row in rows})
    dismissed = Counter(row.card for row in rows if row.kind == Kind.DISMISSED)
    return {
        card: f"{number} of its {shown[card]} matches were dismissed as harmless."
        for card, number in dismissed.items()
        if number >= _ENOUGH_DISMISSALS and 2 * number > shown[card]
    }
