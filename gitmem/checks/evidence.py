"""What the cards have cost and done in this clone, counted from the record of what was said."""

import math
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from gitmem.checks.outcomes import SHOWN, key_of, match_key, not_elsewhere, quiet_checks
from gitmem.checks.review import Change, undone_fixes
from gitmem.checks.scan import Scan, scan
from gitmem.guard.fixes import guarded_fixes
from gitmem.index.said import Kind, Said, SaidRecord
from gitmem.project import Project
from gitmem.text import count

_TOLD = (Kind.CARD, Kind.TRIGGER, Kind.REMINDER, Kind.COUPLING)
# Signs that a card was of use. Being told is none, and what it prevented cannot be seen.
_MATTERED = (Kind.MENDED, Kind.COMMAND_STOPPED, Kind.OPENED, Kind.CONFIRMED)
_COSTLY_TOKENS = 2_000
_FAIR_TRIAL_SECONDS = 30 * 24 * 3600


class CardEvidence(NamedTuple):
    told: int = 0
    commands_stopped: int = 0
    matched: int = 0  # Lines that somebody was shown. The next three are some of those.
    mended: int = 0
    dismissed: int = 0
    committed_anyway: int = 0
    tokens: int = 0
    since: str = ""  # These two are days, as YYYY-MM-DD.
    last_mattered: str = ""
    quiet: str = ""  # Why its check has gone quiet, if it has.

    def describe(self) -> str:
        """Empty if nothing was observed."""
        fates = _listed(
            (self.mended, f"{self.mended:,} mended"),
            (self.dismissed, f"{self.dismissed:,} dismissed"),
            (self.committed_anyway, f"{self.committed_anyway:,} committed anyway"),
        )
        return _listed(
            (self.told, f"told {count(self.told, 'time')}"),
            (self.commands_stopped, f"stopped {count(self.commands_stopped, 'command')}"),
            (self.matched, f"matched {count(self.matched, 'line')}" + (fates and f" ({fates})")),
            (self.tokens, f"about {count(self.tokens, 'token')}"),
            (self.last_mattered, f"last mattered on {self.last_mattered}"),
        )


class Evidence(NamedTuple):
    cards: dict[str, CardEvidence]
    scan: Scan
    since: str = ""
    bugs_found: int = 0  # Lines that a scan or a proof showed, and that were then mended.
    repeats_stopped: int = 0  # Lines that a change added, and that were mended once named.
    repeats_committed: int = 0
    commands_stopped: int = 0
    fixes_restored: int = 0  # Undone in a change, and put back once named.
    tokens_told: int = 0  # By hooks, and in the rules that a client reported loading.
    tokens_distilling: int = 0  # What the user's own agent read and wrote. An estimate.

    def summary(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._fields[2:]}

    def helped(self) -> str:
        restored = (
            f"{self.fixes_restored:,} undone {'fix' if self.fixes_restored == 1 else 'fixes'}"
        )
        return _listed(
            (self.bugs_found, f"{count(self.bugs_found, 'bug')} found and mended"),
            (self.repeats_stopped, f"{count(self.repeats_stopped, 'repeat')} caught and mended"),
            (self.repeats_committed, f"{count(self.repeats_committed, 'repeat')} committed anyway"),
            (self.fixes_restored, f"{restored} restored"),
            (self.commands_stopped, f"{count(self.commands_stopped, 'command')} stopped"),
        )

    def cost(self) -> str:
        told, distilling = self.tokens_told, self.tokens_distilling
        return _listed(
            (told, f"about {told:,} told to agents"),
            (distilling, f"about {distilling:,} in your agent's distilling"),
        )


def evidence(project: Project, *, deadline: float = math.inf) -> Evidence:
    """Scans, until the `deadline` at most, to see what has become of each match."""
    return _counted(project, scan(project, deadline=deadline))


def card_evidence(project: Project, card_id: str) -> CardEvidence:
    return _counted(project, scan(project, [card_id]), card_id).cards.get(card_id, CardEvidence())


def _counted(project: Project, scanned: Scan, card_id: str = "") -> Evidence:
    record = SaidRecord(project.repo)
    rows = record.select(*(kind for kind in Kind if kind != Kind.NOTE))
    rows = [row for row in rows if row.card == card_id] if card_id else rows
    fates = _fates(project, rows, scanned)
    by_card: dict[str, list[Said]] = defaultdict(list)
    for row in (row for row in rows if row.card):
        by_card[row.card].append(row)
    quiet = quiet_checks(project, (lesson.entry.card for lesson in scanned.checked))
    cards = {}
    for card, own in by_card.items():
        kinds, ends = Counter(row.kind for row in own), Counter(map(fates.get, own))
        cards[card] = CardEvidence(
            told=sum(row.kind in _TOLD and row.tokens > 0 for row in own),
            commands_stopped=kinds[Kind.COMMAND_STOPPED],
            matched=sum(kinds[kind] for kind in SHOWN),
            mended=ends["mended"],
            dismissed=ends["dismissed"],
            committed_anyway=ends["committed"],
            tokens=sum(row.tokens for row in own),
            since=_day(own[0].time),
            last_mattered=_day(max((r.time for r in own if r.kind in _MATTERED), default=0)),
            quiet=quiet.get(card, ""),
        )
    totals = Counter((row.kind, fate) for row, fate in fates.items())
    return Evidence(
        cards,
        scanned,
        since=_day(min((row.time for row in rows), default=0)),
        bugs_found=totals[Kind.FOUND, "mended"],
        repeats_stopped=totals[Kind.CAUGHT, "mended"],
        repeats_committed=totals[Kind.CAUGHT, "committed"],
        commands_stopped=sum(row.kind == Kind.COMMAND_STOPPED for row in rows),
        fixes_restored=_fixes_restored(project, record, rows),
        tokens_told=sum(row.tokens for row in rows if row.kind != Kind.DISTILLED),
        tokens_distilling=sum(row.tokens for row in rows if row.kind == Kind.DISTILLED),
    )


def never_mattered(project: Project) -> dict[str, CardEvidence]:
    """The cards that have cost many tokens over a month or more, with no sign of any use."""
    month_ago = _day(time.time() - _FAIR_TRIAL_SECONDS)
    return {
        card: seen
        for card, seen in _counted(project, Scan([], {}, True)).cards.items()
        if seen.tokens >= _COSTLY_TOKENS and seen.since <= month_ago
        if not seen.last_mattered
    }


def _fates(project: Project, rows: Sequence[Said], scanned: Scan) -> dict[Said, str]:
    """For each match that was shown: `mended`, `dismissed`, `committed`, or nothing yet."""
    fates = {match_key(r): str(r.kind) for r in rows if r.kind in (Kind.MENDED, Kind.DISMISSED)}
    caught = {match_key(row) for row in rows if row.kind == Kind.CAUGHT}
    # What is there now has the last word: a line can come back, as after `git stash pop`.
    for lesson in scanned.checked:
        fates |= {key_of(lesson.entry.card, match): "dismissed" for match in lesson.dismissed}
        for key in (key_of(lesson.entry.card, match) for match in lesson.matches):
            fates[key] = "committed" if key in caught and key[2] not in project.status.dirty else ""
    return {row: fates.get(match_key(row), "") for row in rows if row.kind in SHOWN}


def _fixes_restored(project: Project, record: SaidRecord, rows: Sequence[Said]) -> int:
    """A fix counts once it is seen whole again, and no other branch can have kept its undoing."""
    restored = {row.fix for row in rows if row.kind == Kind.RESTORED}
    named = {r.fix: r for r in rows if r.kind == Kind.UNDOES_FIX and r.fix not in restored}
    if not (named and project.status.head):
        return len(restored)
    whole = {fix.commit for fix, _ in guarded_fixes(project, lambda fix: fix.commit in named)}
    whole -= {r.commit for r in undone_fixes(Change.on_disk(project, project.status.dirty))}
    whole = {row.fix for row in not_elsewhere(project, [named[fix] for fix in whole])}
    record.add(Said(Kind.RESTORED, fix=fix) for fix in whole)
    return len(restored | whole)


def _day(moment: float) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(moment)) if moment else ""


def _listed(*parts: tuple[object, str]) -> str:
    return ", ".join(words for is_shown, words in parts if is_shown)
