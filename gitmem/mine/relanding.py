"""A revert teaches only until the change that it undid comes back."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import takewhile

from gitmem.cards.card import Card
from gitmem.git.history import Commit, FileDiff
from gitmem.mine.lead import Batch
from gitmem.mine.messages.reverts import reverted_by

_AGAIN = (
    r"(?i)^(?:re-?(?:land|apply|do)\b|重新(?:提交|合入|应用))[:：]?|\(#\d+\)|\((?:take|try|v) ?\d\)"
)


def unless_relanded(
    card: Card, revert: Commit, batch: Batch, diffs: Iterable[FileDiff]
) -> Card | None:
    """None if the change is back already, or else the card, set to lapse when it comes back."""
    if _announced(revert, takewhile(lambda commit: commit.id != revert.id, batch.commits)):
        return None
    marks = [(diff.path, line) for diff in diffs if (line := _telltale(diff))]
    marks.sort(key=lambda mark: mark[0] not in card.anchored_paths)
    if not marks:
        return card
    path, line = marks[0]
    if line in (batch.checkout.read(path) or ""):
        return None
    return card._replace(requires=(*card.requires, f"!text:{path}:{line}"))


def _announced(revert: Commit, later: Iterable[Commit]) -> bool:
    """Whether a later commit undoes the revert, or has the subject of what it undid."""
    undone = reverted_by(revert.message)
    subject = _bare(undone.subject) if undone else ""
    for commit in later:
        if subject and subject[:20] in commit.message.lower() and _bare(commit.message) == subject:
            return True
        again = reverted_by(commit.message) if revert.id[:7] in commit.message else None
        if again and revert.id.startswith(again.ids):
            return True
    return False


def _bare(message: str) -> str:
    return re.sub(_AGAIN, "", message.partition("\n")[0]).strip(" \"'.").lower()


def _telltale(diff: FileDiff) -> str:
    """The most distinctive line of code that the revert took out of a file."""
    if ":" in diff.path:  # `requires` could not name it.
        return ""
    removed = (line.strip() for hunk in diff.hunks for line in hunk.removed)
    code = [line for line in removed if 8 <= len(line) <= 120 and re.match(r"\w.*\w", line)]
    code.sort(key=lambda line: (not re.search("[=(]", line), -len(set(re.findall(r"\w+", line)))))
    return next((line for line in code if line not in diff.new_text and "`" not in line), "")
