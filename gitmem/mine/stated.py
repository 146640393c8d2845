"""Cards from the lessons that commit messages state."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache, partial

from gitmem.cards.card import Card
from gitmem.git.checkout import Revision
from gitmem.git.history import Change, Commit, FileDiff, diff_of_texts, read_commits
from gitmem.mine.lead import Batch, Lead
from gitmem.mine.lesson import BACKGROUND, Lesson
from gitmem.mine.messages import lessons_in

_MAX_FILES = 200  # Of one commit, the files whose contents are read.


def leads(batch: Batch) -> Iterator[Lead]:
    found = [(commit, lessons) for commit in batch.commits if (lessons := _lessons(batch, commit))]
    merge_ids = [commit.id for commit, _ in found if len(commit.parents) > 1]
    merges = {merge.id: merge for merge in read_commits(batch.repo, merge_ids, merges=True)}
    found = [(merges.get(commit.id, commit), lessons) for commit, lessons in found]
    batch.skipped.look_up(change.path for commit, _ in found for change in commit.changes)
    for commit, lessons in found:
        kept = tuple(change for change in commit.changes if change.path not in batch.skipped)
        if kept or not commit.changes:
            edits = [(commit, change) for change in kept[:_MAX_FILES]]
            yield Lead(edits, partial(_cards, batch, commit._replace(changes=kept), lessons))


def _lessons(batch: Batch, commit: Commit) -> list[Lesson]:
    """Old background is left to `search --commits`, and so is prose about files that are gone."""
    if commit.id not in batch.old:
        return lessons_in(commit)
    lasts = not commit.changes or any(batch.still_has(change.path, ()) for change in commit.changes)
    lessons = lessons_in(commit, background=False) if lasts else []
    return [lesson for lesson in lessons if lesson.importance > BACKGROUND]


def _cards(batch: Batch, commit: Commit, lessons: Sequence[Lesson]) -> Iterator[Card]:
    from gitmem.mine.placement import place
    from gitmem.mine.relanding import unless_relanded

    readable = set(commit.changes[:_MAX_FILES])
    generated = {change for change in readable if batch.is_generated(change)}
    if generated and len(generated) == len(commit.changes):
        return
    commit = commit._replace(changes=tuple(c for c in commit.changes if c not in generated))

    @cache
    def diff_of(change: Change) -> FileDiff | None:
        return diff_of_texts(change, batch.read) if change in readable else None

    @cache
    def tree() -> list[str]:
        files = Revision(batch.repo, commit.id).files
        batch.skipped.look_up(files)
        return [path for path in files if path not in batch.skipped]

    for lesson in lessons:
        card = place(
            lesson, commit, diff_of, tree, batch.still_has if commit.id in batch.old else None
        )
        if card and card.origin == "revert":
            card = unless_relanded(card, commit, batch, filter(None, map(diff_of, commit.changes)))
        if card:
            yield card
