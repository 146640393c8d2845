"""Evidence in the code, kept in the card so that it can be checked without old git objects."""

from __future__ import annotations

from typing import NamedTuple


class Anchor(NamedTuple):
    """Each field is a key in the card file, so each is text or a whole number with a default."""

    path: str
    line: int = 0  # Where `code` began when the card was written.
    code: str = ""  # Empty when only the file is cited. A stored card masks some of its literals.
    # These three are digests of lines (see verify/digests.py), or in an older card the lines.
    before: str = ""  # The nearest lines of code above,
    after: str = ""  # and below.
    was: str = ""  # What the source commit replaced with `code`.
    added: int = 0  # How many lines of `code` the source commit wrote.
    inside: str = ""  # The definitions around it, as `Class.method`.
    twins: int = 0  # Other copies of `code` that the file had,
    rivals: int = 0  # and how many of those were in the same definition.
    alike: int = 0  # Other places in the file that resembled it. Only older cards have this.
    opens: str = ""  # The bracket, string or comment that is open where `code` begins.
    compare: str = ""  # `words` when the evidence is a comment or an annotation.
    under: str = ""  # The keyword of the block that it stood in, such as `if` or `with`.
    around: str = ""  # What the lines above and below it did (see verify/neighbours.py).
    uncommitted: int = 0  # How many of its lines and `inside` names were in no commit then.


# Anchors that must hold together. A card holds if any one of its sets does.
AnchorSet = tuple[Anchor, ...]
