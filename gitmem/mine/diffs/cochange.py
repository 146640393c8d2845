"""Count which files change together, and keep the pairs that nobody would guess."""

from __future__ import annotations

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gitmem.cards.card import Card, birth_id
from gitmem.git.history import Commit
from gitmem.mine.coupling import MIN_SHARE, MIN_TOGETHER, coupling_card
from gitmem.mine.diffs import obvious
from gitmem.mine.lead import Batch, credited
from gitmem.mine.lesson import BACKGROUND
from gitmem.mine.record import Pair
from gitmem.mine.skip import generated_notice

_MAX_FILES = 30  # A larger commit is a sweep, and says nothing about any two of its files.
_FOCUSED_FILES = 10  # Only commits this small count towards `MIN_TOGETHER`.
_FOCUSED_SIBLINGS = 4  # Past this many files in one folder, the edit was made to each in turn.
_MAX_PARTNERS = 3  # A file with more is one of a family, such as translations.
_MIN_DAYS = 4  # Fewer is one piece of work, not a habit, unless the history is hardly longer.
_LATEST = 10  # A coupling has lapsed once half of this many changes did without the other file.


class _Edit(NamedTuple):
    commit: Commit
    files: frozenset[str]  # All that it changed, by their latest names.


_Edits = dict[str, list[_Edit]]


def recount(
    batch: Batch, known: Sequence[Pair]
) -> tuple[list[Card], dict[str, str], tuple[Pair, ...]]:
    """New cards, the ids of known ones that have lapsed with the reason, and the pairs to keep."""
    edits = _edits_by_file(batch)
    lapsed = {pair: reason for pair in known if (reason := _lapse(*pair, edits))}
    pairs = [pair for pair in known if pair not in lapsed]
    cards = []
    for path, other, mutual in _couplings(batch, edits):
        if {(path, other), (other, path)}.isdisjoint(known):
            card = coupling_card(path, other, mutual=mutual)
            if obvious.is_guessable(path, other):
                card = card._replace(importance=BACKGROUND)
            first = next(edit.commit for edit in reversed(edits[path]) if other in edit.files)
            cards.append(credited(card, first))
            pairs.append((path, other))
    return cards, {birth_id("", pair): reason for pair, reason in lapsed.items()}, tuple(pairs)


def _edits_by_file(batch: Batch) -> _Edits:
    """For each file, newest first, the commits that changed it for a reason of their own."""
    found: _Edits = {}
    latest: dict[str, str] = {}
    for commit in batch.commits:
        files = frozenset(latest.get(c.path, c.path) for c in commit.changes if c.status in "AM")
        if len(files) <= _MAX_FILES and not re.search(obvious.ROUTINE, commit.subject):
            for path in files:
                found.setdefault(path, []).append(_Edit(commit, files))
        renames = (change for change in commit.changes if change.status == "R")
        latest |= {change.old_path: latest.get(change.path, change.path) for change in renames}
    return found


def _couplings(batch: Batch, edits: _Edits) -> Iterator[tuple[str, str, bool]]:
    """A file, the one that it needs, and whether the need is mutual."""
    min_days = min(_MIN_DAYS, len({commit.date for commit in batch.commits}) // 10)
    often = (path for path in edits if len(edits[path]) >= MIN_TOGETHER)
    needs = {path: found for path in often if (found := _partners(path, edits[path], min_days))}
    batch.skipped.look_up([*needs, *(path for paths in needs.values() for path in paths)])
    for path, found in sorted(needs.items()):
        partners = [other for other in found if _is_hand_written(other, batch)]
        if len(partners) > _MAX_PARTNERS or not _is_hand_written(path, batch):
            continue
        for other in partners:
            mutual = path in needs.get(other, ())
            # A file that most commits touch goes with everything.
            busy = len(edits[other]) > max(len(batch.commits) / 4, 4 * len(edits[path]))
            if mutual and path < other:
                yield path, other, True
            elif not mutual and not busy and not obvious.only_follows(path, other):
                yield path, other, False


def _partners(path: str, edits: Sequence[_Edit], min_days: int) -> list[str]:
    together = Counter(other for edit in edits for other in edit.files if other != path)
    partners = []
    for other in sorted(one for one in together if together[one] >= MIN_SHARE * len(edits)):
        focused = [edit for edit in edits if _is_focused(edit.files, path, other)]
        days = {edit.commit.date for edit in focused}
        lapsed = _misses(edits, other) >= _LATEST / 2
        if len(focused) >= MIN_TOGETHER and len(days) >= min_days and not lapsed:
            partners.append(other)
    return partners


def _is_focused(files: frozenset[str], path: str, other: str) -> bool:
    if other not in files or len(files) > _FOCUSED_FILES:
        return False
    folder = posixpath.dirname(path)
    siblings = sum(posixpath.dirname(file) == folder for file in files)
    return posixpath.dirname(other) != folder or siblings <= _FOCUSED_SIBLINGS


def _is_hand_written(path: str, batch: Batch) -> bool:
    if obvious.is_bookkeeping(path) or path in batch.skipped or not batch.checkout.has(path):
        return False
    return generated_notice(batch.checkout.read(path) or "") is None


def _misses(edits: Sequence[_Edit], other: str) -> int:
    return sum(other not in edit.files for edit in edits[:_LATEST])


def _lapse(path: str, other: str, edits: _Edits) -> str:
    latest = edits.get(path, [])[:_LATEST]
    # A file that was never seen may be on another branch, or have a new name.
    if other not in edits or (misses := _misses(latest, other)) < _LATEST / 2:
        return ""
    return f"{misses} of the last {len(latest)} changes to {path} left {other} alone"
