"""Turn a lesson into a card: choose the files and the lines that it is about."""

from __future__ import annotations

from collections.abc import Callable

from gitmem.cards.card import Card
from gitmem.git.history import Change, Commit, FileDiff
from gitmem.mine.lesson import Lesson
from gitmem.verify.capture import capture


def place(
    lesson: Lesson, commit: Commit, diff_of: Callable[[Change], FileDiff | None]
) -> Card | None:
    for change in commit.changes[:5]:
        diff = diff_of(change)
        for hunk in diff.hunks if diff else ():
            if diff and hunk.added:
                last = hunk.new_start + min(len(hunk.added), 5) - 1
                anchor = capture(diff.path, diff.new_text, hunk.new_start, last, diff.old_text)
                return Card(
                    **lesson._asdict(),
                    paths=(diff.path,),
                    anchors=((anchor,),),
                    author=commit.author,
                    created=commit.date,
                    commits=(commit.id,),
                )
    return None
