"""What a commit message teaches, before it is placed in the code as a card."""

from __future__ import annotations

from typing import NamedTuple


class Lesson(NamedTuple):
    text: str
    kind: str
    origin: str  # trailer, message or revert.
    why: str = ""
    when: str = ""
    example: str = ""
    importance: int = 3
    requires: tuple[str, ...] = ()
    applies_to: tuple[str, ...] = ()  # The scope that the author gave.
    is_logged: bool = False  # One of many lines, as in `## Decisions`, that log a commit's work.
    undoes: str = ""  # A revert's lesson holds only if an earlier commit has this subject.
