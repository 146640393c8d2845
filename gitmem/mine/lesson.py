"""What a signal finds in a commit, before it is placed in the code as a card."""

from __future__ import annotations

from typing import NamedTuple

BACKGROUND = 1  # The importance of a card that is searched but not rendered.


class Lesson(NamedTuple):
    text: str
    kind: str
    origin: str
    why: str = ""
    when: str = ""
    importance: int = 3
    requires: tuple[str, ...] = ()
    describes: str = ""  # The part of `text` that says how code behaves, perhaps before the fix.
