"""What earlier versions of a file say about an anchor."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from gitmem.cards.anchor import Anchor
from gitmem.code import outline
from gitmem.code.source import Source
from gitmem.code.syntax import Syntax
from gitmem.git.renames import PathHistory
from gitmem.verify.digests import line_at, line_digest, read_context, rows_from
from gitmem.verify.files import Files
from gitmem.verify.locate import Match, Pattern, locate
from gitmem.verify.masks import MASK
from gitmem.verify.verbatim import copies

_VERSIONS = 200  # How many versions of a file are searched for an anchor,
_PARSED_VERSIONS = 8  # and how many of those that have its text are looked at closely.
_DRIFT = 0.2  # How much more like the anchor a look-alike may have become since.


class Version(NamedTuple):
    commit: str
    text: str


def last_version_with(
    anchor: Anchor,
    names: Sequence[str],
    commits: Sequence[str],
    syntax: Syntax,
    files: Files,
    history: PathHistory,
) -> Version | None:
    """The latest version of the anchor's file, under any of its `names`, that had the code."""

    def versions() -> Iterator[tuple[str, str]]:
        yield from ((history.head, name) for name in reversed(names))
        for name in reversed(names):
            yield from ((f"{c.commit}^", name) for c in islice(history.changes(name), _VERSIONS))
        yield from ((commit, anchor.path) for commit in commits[:5])

    pieces = [*map(str.strip, re.split(f"\n|{MASK}", anchor.code)), *anchor.inside.split(".")]
    texts = (Version(commit, history.read(commit, path) or "") for commit, path in versions())
    likely = (one for one in texts if all(piece in one.text for piece in pieces))
    for version in islice(likely, _PARSED_VERSIONS):
        source = files.parse(version.text, syntax)
        rows = [source.between(*copy)[0] for copy in copies(anchor.code, source, anchor.line - 1)]
        here = sum(outline.inside(source, row) == anchor.inside for row in rows)
        if here > anchor.rivals * (not anchor.added):
            return version
    return None


def was_there_already(anchor: Anchor, match: Match, old_source: Source, *, own_file: bool) -> bool:
    """Whether an older version of the match's file had it too, which makes it a look-alike."""
    return any(
        old.inside == match.inside
        and old.likeness > match.likeness - _DRIFT
        and not (own_file and old.inside == anchor.inside and old.exact)
        for old in locate(anchor._replace(inside=match.inside), match.old, old_source)
    )


def is_as_before(anchor: Anchor, old: Pattern, source: Source, match: Match | None) -> bool:
    """Whether a file still has what the card's source commit replaced, as on another branch."""
    if not (anchor.was or anchor.added):
        return False
    was = read_context(anchor.was, source.syntax).digests
    if not (was or match):
        return True
    rows = [-1, *rows_from(source, -1, 1, len(source.lines) + 1)]
    if match:
        first, last = match.rows[0] - len(was) - 8, match.rows[1] + len(was) + 8
        rows = [row for row in rows if row < 0 or first <= row <= last]
    present = " ".join(line_digest(line_at(source, row), source.syntax) for row in rows)
    above, below = old.before.digests[:1], old.after.digests[:1]
    runs = [(*above, *was, *below)]
    if was and not (match and match.exact):
        runs += [(*above, *was), (*was, *below)]
    return any(len(run) > 1 and " ".join(run) in present for run in runs)
