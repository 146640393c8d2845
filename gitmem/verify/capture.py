"""Record a stretch of code as an anchor."""

from __future__ import annotations

from gitmem.cards.anchor import Anchor

CONTEXT_LINES = 3


def capture(path: str, text: str, first: int, last: int, old_text: str = "") -> Anchor:
    """Anchor lines `first` to `last` of `text`; `old_text` is the file before the source commit."""
    lines = text.split("\n")
    return Anchor(
        path,
        first,
        code="\n".join(lines[first - 1 : last]),
        before="\n".join(lines[max(first - 1 - CONTEXT_LINES, 0) : first - 1]),
        after="\n".join(lines[last : last + CONTEXT_LINES]),
    )
