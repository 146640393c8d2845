"""Record each match that somebody was shown, and what became of it.

A row's `detail` is the check's version and the match's mark, and its `session` is the branch.
"""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache

from gitmem.cards.card import Card
from gitmem.checks.matching import Match, digest
from gitmem.index.said import Kind, Said, SaidRecord
from gitmem.project import Project

SHOWN = (Kind.FOUND, Kind.CAUGHT)  # In code that was there already, or in a change.
_ENOUGH_DISMISSALS = 4  # Fewer say little about a check.


def note(project: Project, kind: Kind, matches: Iterable[tuple[Card, Match]]) -> None:
    """Record that these matches were found, caught or dismissed, each only once."""
    rows = [
        Said(kind, card.id, detail=f"{_version(card)} {m.mark}", path=m.path, line=m.line)
        for card, m in matches
    ]
    if not rows:
        return
    record = SaidRecord(project.repo)
    kinds, paths = SHOWN if kind in SHOWN else (kind,), {row.path for row in rows}
    known = set(map(match_key, record.select(*kinds, paths=paths)))
    new = (row for row in rows if match_key(row) not in known)
    record.add(row._replace(session=project.status.branch) for row in new)


def match_key(row: Said) -> tuple[str, str, str]:
    """Equal for the rows about one match."""
    return row.card, row.detail, row.path


def _version(card: Card) -> str:
    """What became of a check's matches says nothing of the check that replaced it."""
    return digest(ascii((card.check, card.paths)))


def present_match(row: Said, matches: Iterable[Match]) -> Match | None:
    """The row's match among its card's. It may have changed its file or its function."""
    mark = row.detail.partition(" ")[2]
    code, function, nth = mark.split(".")
    heirs = [
        match
        for match in matches
        if match.card == row.card and str(match.nth) == nth and digest(match.words) == code
        if match.path == row.path or digest(match.function) == function
    ]
    return min(heirs, key=lambda m: (m.path != row.path, m.mark != mark), default=None)


def note_mended(
    project: Project,
    cards: Mapping[str, Card],
    present: Sequence[Match],
    files: Collection[str],
) -> None:
    """Record which shown matches are gone from `files`, where these checks have just run."""
    record = SaidRecord(project.repo)
    rows = record.select(*SHOWN, Kind.MENDED, paths=files) if cards and files else []
    done = {match_key(row) for row in rows if row.kind == Kind.MENDED}
    by_place: dict[tuple[str, str, str], list[Said]] = {}
    for row in rows:
        if row.kind in SHOWN and row.card in cards:
            by_place.setdefault((row.card, row.path, row.detail.split(".")[1]), []).append(row)
    matches_at: dict[tuple[str, str], list[Match]] = {}
    for match in (match for match in present if not match.is_trigger):
        matches_at.setdefault((match.card, match.path), []).append(match)

    @cache
    def is_seen_from_here(branch: str) -> bool:
        """Otherwise the line is absent only because another branch is checked out."""
        if branch == project.status.branch:
            return True
        tip = project.repo.objects.describe(f"refs/heads/{branch}")
        return bool(tip and project.repo.merge_base(tip[0], project.status.head) == tip[0])

    mended = []
    for (card, path, function), shown in by_place.items():
        in_file = matches_at.get((card, path), [])
        found = {row: present_match(row, in_file) for row in shown}
        # A line that was edited and still matches is not mended: it shows as a newer match.
        if any(digest(m.function) == function and m not in found.values() for m in in_file):
            continue
        is_kept = os.path.isfile(os.path.join(project.repo.root, path))
        for row in (row for row in shown if not found[row] and match_key(row) not in done):
            is_current = row.detail.startswith(_version(cards[card])) and row.time == shown[-1].time
            if is_current and is_kept and is_seen_from_here(row.session):
                mended.append(row._replace(kind=Kind.MENDED, time=0))
    record.add(mended)


def quiet_checks(project: Project, cards: Iterable[Card]) -> dict[str, str]:
    """For each check most of whose matches were dismissed here, a sentence that says so."""
    doubted = {card.id: card for card in cards if len(card.dismissed) >= _ENOUGH_DISMISSALS}
    if not doubted:
        return {}
    rows = SaidRecord(project.repo).select(*SHOWN, Kind.DISMISSED)
    versions = {key: _version(card) for key, card in doubted.items()}
    rows = [row for row in rows if row.detail.partition(" ")[0] == versions.get(row.card)]
    shown = Counter(card for card, _, _ in set(map(match_key, rows)))
    dismissed = Counter(row.card for row in rows if row.kind == Kind.DISMISSED)
    return {
        card: f"{number} of its {shown[card]} matches were dismissed as harmless."
        for card, number in dismissed.items()
        if number >= _ENOUGH_DISMISSALS and 2 * number > shown[card]
    }
