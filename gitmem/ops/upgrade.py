"""Keep what gitmem 0.1 left readable among the drafts from being published."""

from __future__ import annotations

from gitmem.cards.card import Card
from gitmem.cards.states import Tier
from gitmem.project import Project
from gitmem.store.changes import write
from gitmem.store.store import Stored


def conceal_old_drafts(project: Project) -> None:
    """It stored the lines around an anchor as they were. An accepted card stays as it is."""
    from gitmem.verify.conceal import conceal
    from gitmem.verify.digests import is_digested

    def edit(current: Stored | None) -> Card | None:
        return conceal(current.card) if current else None

    def is_readable(card: Card) -> bool:
        anchors = (anchor for group in card.anchors for anchor in group)
        return any(text and not is_digested(text) for a in anchors for text in (a.before, a.after))

    if old := [entry.id for entry in project.index.select(pending=True) if is_readable(entry.card)]:
        accepted = project.store.read().accepted.versions
        edits = {key: edit for key in old if key not in accepted}
        write(project.store, Tier.PROJECT, edits, "Conceal older anchors", record_base=False)
        project.update_index()
