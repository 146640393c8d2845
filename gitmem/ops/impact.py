"""What a change to the code does to the memory."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from gitmem.cards.states import Trust, Verdict
from gitmem.git.checkout import Checkout, Revision, Staged
from gitmem.git.repo import Repo
from gitmem.git.staging import staged_changes
from gitmem.index.decide import examine
from gitmem.index.entry import Entry
from gitmem.index.index import Index


class Impact(NamedTuple):
    doubted: list[Entry]  # Each with its finding after the change.
    left_out: list[tuple[Entry, str]]  # A coupling, and the file that was not changed.


def impact(
    entries: Collection[Entry], before: Checkout, after: Checkout | None, changed: Collection[str]
) -> Impact:
    """Of these cards, those that held before the change and not after, and couplings it ignores.

    With no `after`, the entries' own findings stand for it.
    """
    served = [
        entry
        for entry in entries
        if entry.trust == Trust.TRUSTED
        and not entry.card.retired
        and entry.verdict != Verdict.SUPERSEDED
    ]
    now = examine(served, after) if after else served
    failing = {entry.id: entry for entry in now if not entry.finding.verdict.is_true}
    held = [e for e in examine(list(failing.values()), before) if e.finding.verdict.is_true]
    missed = []
    for entry in now:
        if entry.card.kind == "coupling" and entry.id not in failing:
            from gitmem.mine.coupling import left_out

            if path := left_out(entry.card, changed, entry.paths):
                missed.append((entry, path))
    return Impact([failing[entry.id] for entry in held], missed)


def staged_impact(repo: Repo, index: Index, head: str) -> Impact:
    """The impact of exactly what is being committed."""
    if not head:
        return Impact([], [])
    changed = staged_changes(repo, head)
    entries = index.some(sorted(index.watching(changed)))
    seen = index.state.indexed and index.state.indexed.code
    is_work_tree = seen and seen.is_all_staged and seen.dirty.keys() == set(changed)
    return impact(entries, Revision(repo, head), None if is_work_tree else Staged(repo), changed)
