"""A folder that moved, so that an agent neither looks for it nor recreates it in the old place."""

from __future__ import annotations

import posixpath
from collections import Counter
from collections.abc import Iterator

from gitmem.cards.card import Card
from gitmem.git.history import Commit
from gitmem.mine.lead import Batch, Lead, credited
from gitmem.mine.skip import is_sample

_MIN_FILES = 2
_MIN_SHARE = 0.8  # Of the files that left the old folder, those that went to the new one.
_MAX_PER_COMMIT = 3


def leads(batch: Batch) -> Iterator[Lead]:
    for commit in batch.commits:
        if sum(change.status in "RD" for change in commit.changes) >= _MIN_FILES:
            moves = [move for move in _moves(commit) if _is_news(batch, commit, *move)]
            cards = [credited(_card(*move), commit) for move in moves[:_MAX_PER_COMMIT]]
            yield Lead((), cards.copy)


def _moves(commit: Commit) -> list[tuple[str, str]]:
    """Old and new folders, the largest move first."""
    added: dict[str, list[str]] = {}
    for change in commit.changes:
        if change.status == "A":
            added.setdefault(posixpath.basename(change.path), []).append(change.path)
    left = [change for change in commit.changes if change.status in "RD"]
    votes: Counter[tuple[str, str]] = Counter()
    for change in left:
        # A file edited as it moved shows as deleted here and added there, under the same name.
        alike = added.get(posixpath.basename(change.path), [])[:20]
        places = [change.path] if change.status == "R" else alike
        votes.update({move for place in places for move in _explanations(change.old_path, place)})
    leavers = Counter(
        "/".join(parts[:depth])
        for parts in (change.old_path.split("/") for change in left)
        for depth in range(1, len(parts))
    )
    moves: list[tuple[str, str]] = []
    for (old, new), count in sorted(votes.items(), key=lambda vote: (-vote[1], vote[0])):
        whole = count >= max(_MIN_FILES, _MIN_SHARE * leavers[old])
        if whole and not any(f"{old}/".startswith(f"{outer}/") for outer, _ in moves):
            moves.append((old, new))
    return moves


def _explanations(old_path: str, new_path: str) -> Iterator[tuple[str, str]]:
    """Each move of a folder that would take a file from one path to the other."""
    old, new = old_path.split("/"), new_path.split("/")
    while old.pop() == new.pop() and old and new:
        yield "/".join(old), "/".join(new)


def _is_news(batch: Batch, commit: Commit, old: str, new: str) -> bool:
    if ":" in old + new or is_sample(f"{old}/") or is_sample(f"{new}/"):
        return False
    if not batch.is_news(commit) or batch.checkout.has(old) or not batch.checkout.has(new):
        return False
    return f"{new}/_" not in batch.skipped


def _card(old: str, new: str) -> Card:
    return Card(
        f"`{old}/` moved to `{new}/`: add files and point references there, not at the old folder.",
        kind="decision",
        origin="diff",
        paths=(f"{new}/",),
        requires=(f"path:{new}", f"!path:{old}"),
        importance=2,
    )
