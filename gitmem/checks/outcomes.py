"""Record each match that somebody was shown, and what became of it.

A row's `detail` is the check's version and the match's mark, and its `session` is the branch.
"""

import math
import os
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence

from gitmem.cards.card import Card
from gitmem.checks.matching import Match, digest
from gitmem.git.log import read_commits
from gitmem.git.refs import unmerged_branches
from gitmem.index.said import Kind, Said, SaidRecord
from gitmem.project import Project

SHOWN = (Kind.FOUND, Kind.CAUGHT)  # In code that was there already, or in a change.
_ENOUGH_DISMISSALS = 4  # Fewer say little about a check.


def note(project: Project, kind: Kind, matches: Iterable[tuple[Card, Match]]) -> None:
    """Record that these matches were found, caught or dismissed, each only once."""
    rows = [
        Said(kind, card.id, detail=key_of(card, m)[1], path=m.path, line=m.line)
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


def key_of(card: Card, match: Match) -> tuple[str, str, str]:
    return card.id, f"{_version(card)}.{match.mark}", match.path


def _version(card: Card) -> str:
    """What became of a check's matches says nothing of the check that replaced it."""
    return digest(ascii((card.check, card.paths)))


def note_mended(
    project: Project, cards: Mapping[str, Card], present: Sequence[Match], files: Collection[str]
) -> None:
    """Record which shown matches are gone from `files`, where these checks have just run."""
    record = SaidRecord(project.repo)
    rows = record.select(*SHOWN, Kind.MENDED, paths=files) if cards and files else []
    if not rows:
        return
    here = {key_of(cards[m.card], m): m for m in present if m.card in cards and not m.is_trigger}
    done = {match_key(row) for row in rows if row.kind == Kind.MENDED}
    done.update(here)
    gone = [row for row in rows if row.card in cards and match_key(row) not in done]
    times = {match_key(row): row.time for row in record.select(*SHOWN)} if gone else {}

    def changed_at(path: str) -> float:
        """A match that nobody was shown is no newer than its file."""
        file = os.path.join(project.repo.root, path)
        return os.path.getmtime(file) if os.path.exists(file) else math.inf

    mended = []
    for row in gone:
        version, code, function, _ = row.detail.split(".")
        # A line that moved, or was edited and still matches, shows as a newer match.
        newer = (m for key, m in here.items() if times.get(key, changed_at(m.path)) > row.time)
        if version == _version(cards[row.card]) and not any(
            (m.path, digest(m.function)) == (row.path, function) or digest(m.words) == code
            for m in newer
            if m.card == row.card
        ):
            mended.append(row)
    mended = not_elsewhere(project, [row for row in mended if _would_be_here(project, row)])
    record.add(row._replace(kind=Kind.MENDED, time=0) for row in mended)


def not_elsewhere(project: Project, rows: Sequence[Said]) -> list[Said]:
    """Less those whose file was since changed in the stash or on another branch.

    What they name may have gone there, and not been mended.
    """
    repo, head = project.repo, project.status.head
    if not (rows and head):
        return list(rows)
    others = [*unmerged_branches(repo, [head]), *filter(None, [repo.resolve("refs/stash")])]
    tips = list(read_commits(repo, others, changes=False, merges=True))

    def has_changed(tip: str, path: str) -> bool:
        known = (head, repo.merge_base(tip, head) or tip)
        version = repo.objects.describe(f"{tip}:{path}")
        return all(repo.objects.describe(f"{commit}:{path}") != version for commit in known)

    return [
        row
        for row in rows
        if not any(tip.time >= int(row.time) and has_changed(tip.id, row.path) for tip in tips)
    ]


def _would_be_here(project: Project, row: Said) -> bool:
    """Otherwise its file is gone, or the line is absent only as another branch is checked out."""
    repo, status = project.repo, project.status
    tip = repo.objects.describe(f"refs/heads/{row.session}")
    is_merged = tip and repo.merge_base(tip[0], status.head) == tip[0]
    is_kept = os.path.isfile(os.path.join(repo.root, row.path))
    return is_kept and bool(row.session == status.branch or is_merged)


def quiet_checks(project: Project, cards: Iterable[Card]) -> dict[str, str]:
    """For each check most of whose matches were dismissed here, a sentence that says so."""
    doubted = {card.id: card for card in cards if len(card.dismissed) >= _ENOUGH_DISMISSALS}
    if not doubted:
        return {}
    rows = SaidRecord(project.repo).select(*SHOWN, Kind.DISMISSED)
    versions = {key: _version(card) for key, card in doubted.items()}
    rows = [row for row in rows if row.detail.partition(".")[0] == versions.get(row.card)]
    shown = Counter(card for card, _, _ in set(map(match_key, rows)))
    dismissed = Counter(row.card for row in rows if row.kind == Kind.DISMISSED)
    return {
        card: f"{number} of its {shown[card]} matches were dismissed as harmless."
        for card, number in dismissed.items()
        if number >= _ENOUGH_DISMISSALS and 2 * number > shown[card]
    }
