"""Find the lessons in a commit message. Pure text: nothing here runs git.

Each signal is imported only when a message has one of its cue words, so that a terse message
costs a post-commit hook no pattern compilation.
"""

from __future__ import annotations

from gitmem.git.history import Commit
from gitmem.mine.lesson import Lesson

_LABELS = (
    *("decision", "decided", "rejected", "breaking", "constraint", "directive", "invariant"),
    *("gotcha", "pitfall", "caveat", "remember", "learned", "lesson", "convention"),
    *"记記决決约約坑教",
)
_UNDOING = ("revert", "back out", "backed out", "backout", "roll", *"回撤还還")
_CHINESE_CUES = "因由否不必务務要勿禁别別只免防致造引切"
_SUBJECT_CUES = (
    *(" because ", " since ", " so ", " as ", " otherwise ", " or else "),
    *(" to avoid ", " to prevent ", " due to ", " must ", " never "),
)
_SHORTEST_BODY = 25
_POINTERS = ("closes", "fixes #", "ref:", "refs", "bug:", "change-id:", "(cherry", "http", "---")


def lessons_in(commit: Commit, *, background: bool = True) -> list[Lesson]:
    """What the author labelled; failing that, a revert's reason or the rules in the prose.

    Without `background`, no time is spent looking for any.
    """
    lowered = commit.message.lower()
    subject, _, body = lowered.partition("\n")
    labelled = any(label in lowered for label in _LABELS)
    undoes = any(word in subject for word in _UNDOING)
    chinese = not lowered.isascii() and any(cue in lowered for cue in _CHINESE_CUES)
    reasoned = any(cue in f" {subject}" for cue in _SUBJECT_CUES)
    english = reasoned or (len(body) > _SHORTEST_BODY and _has_prose(body))
    if not (labelled or undoes or chinese or english):
        return []

    from gitmem.mine.messages.layout import blocks_of

    blocks = blocks_of(commit.message)
    if not blocks:
        return []
    lessons: list[Lesson] | None = None  # None leaves the message to the next signal.
    if labelled:
        from gitmem.mine.messages.explicit import explicit_lessons

        lessons = explicit_lessons(blocks) or None
    if undoes and lessons is None:
        from gitmem.mine.messages.reverts import revert_lessons, reverted_by

        reverted = reverted_by(commit.message)
        lessons = revert_lessons(blocks, reverted) if reverted else None
    if chinese and lessons is None:
        from gitmem.mine.messages.chinese import chinese_lessons

        lessons = chinese_lessons(blocks) or None
    if english and lessons is None:
        from gitmem.mine.messages.reasons import english_lessons

        lessons = english_lessons(blocks, background=background)
    if not lessons:
        return []

    from gitmem.mine.messages.conditions import with_conditions

    return with_conditions(lessons, blocks)


def _has_prose(body: str) -> bool:
    """Most bodies hold nothing but credits and links."""
    lines = (line for line in body.split("\n") if len(line) > 15)
    return any(not line.startswith(_POINTERS) and "-by: " not in line for line in lines)
