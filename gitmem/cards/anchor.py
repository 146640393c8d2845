"""Evidence in the code, kept as text so that it can be checked without old git objects."""

from __future__ import annotations

from typing import NamedTuple


class Anchor(NamedTuple):
    """Each field is a key in the card file, so each is text or a whole number with a default."""

    path: str
    line: int = 0  # Where `code` began when the card was written.
    code: str = ""  # Empty when only the file is cited.
    before: str = ""
    after: str = ""
    was: str = ""  # What the source commit replaced with `code`.


# Anchors that must hold together. A card holds if any one of its sets does.
AnchorSet = tuple[Anchor, ...]
