"""In the notes store, list each card in a note on its commit, for `git log --notes=gitmem`."""

from __future__ import annotations

import re
from collections.abc import Collection

from gitmem.cards.card import Card, short_id
from gitmem.git.repo import Repo, decode
from gitmem.git.trees import Changes, blobs_in
from gitmem.text import clip

_LONGEST_LINE = 500


def is_note(path: str) -> bool:
    """git names a note after its commit, and splits the name into folders when there are many."""
    return re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", path.replace("/", "")) is not None


def note_changes(repo: Repo, tip: str | None, cards: Collection[Card], pending: Changes) -> Changes:
    """Put these cards' lines in the notes, over any `pending` changes. Other lines are kept."""
    blobs = {path: blob for path, blob in blobs_in(repo, tip).items() if is_note(path)}
    stored = repo.objects.read_many(blobs.values())
    files: dict[str, bytes | None] = {path: stored.get(blob) for path, blob in blobs.items()}
    files |= {path: data for path, data in pending.items() if is_note(path)}
    before = {path: decode(data or b"").splitlines() for path, data in files.items()}
    paths = {path.replace("/", ""): path for path in files}

    homes: dict[str, list[str]] = {f"[{short_id(card.id)}]": [] for card in cards}
    notes: dict[str, list[str]] = {}
    for path, lines in before.items():
        for line in lines:
            if (mark := line.partition("] ")[0] + "]") in homes:
                homes[mark].append(path)
            else:
                notes.setdefault(path, []).append(line)
    head = repo.resolve("HEAD")
    for card in (card for card in cards if not card.retired):
        mark = f"[{short_id(card.id)}]"
        cited = [paths.get(commit, commit) for commit in card.commits if is_note(commit)]
        # A card with no commit of its own goes on the one that was checked out when it came.
        for path in cited or homes[mark] or ([paths.get(head, head)] if head else []):
            said = f"When {card.when}: {card.text}" if card.when else card.text
            notes.setdefault(path, []).append(f"{mark} {card.kind}: {clip(said, _LONGEST_LINE)}")
    return {
        path: "".join(f"{line}\n" for line in notes.get(path, ())).encode() or None
        for path in {*before, *notes}
        if notes.get(path, []) != before.get(path, [])
    }
