"""Follow changed anchors to where their code is now, and judge them there."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from posixpath import basename, dirname
from typing import NamedTuple

from gitmem.cards.card import MINED_ORIGINS, Anchor, Card, Verdict
from gitmem.code import outline
from gitmem.code.source import Source
from gitmem.code.syntax import PROSE, Syntax, syntax_of
from gitmem.code.tokens import KEYWORDS
from gitmem.git.renames import PathHistory
from gitmem.verify import cosmetic
from gitmem.verify.digests import line_at, line_digest, read_context, rows_from
from gitmem.verify.evidence import restored, versions
from gitmem.verify.files import Files
from gitmem.verify.finding import AnchorFinding, Place
from gitmem.verify.locate import (
    RECOGNISABLE,
    Match,
    Pattern,
    has_surely_moved,
    is_in_place,
    locate,
    may_have_moved,
    pattern_of,
)
from gitmem.verify.masks import MASK, concealed, is_hidden
from gitmem.verify.names import cited_names, is_path
from gitmem.verify.rules import reason_to_doubt
from gitmem.verify.verbatim import copies

_CLUES = 8  # How many of an anchor's words are searched for in other files,
_ENOUGH = 0.4  # the share of their weight that makes a file worth reading,
_CANDIDATES = 4  # and how many such files are read.
_UNLANDED = "the change that it describes is not in this checkout"
_VERSIONS = 200  # How many versions of a file are searched for an anchor,
_PARSED_VERSIONS = 8  # and how many of those that have its text are looked at closely.
_DRIFT = 0.2  # How much more like the anchor a look-alike may have become since.


def follow(
    changed: Sequence[tuple[Card, Anchor]], files: Files, history: PathHistory
) -> list[AnchorFinding]:
    """A finding for each anchor that is not in its file verbatim."""
    searches = [_Search(card, anchor, files, history) for card, anchor in changed]
    history.expect(name for search in searches for name in search.file_names)
    unsettled = [search for search in searches if not search.look_in_own_file()]
    wide = [search for search in unsettled if search.written_files != frozenset()]
    holders = files.checkout.search({w for search in wide for w in (*search.clues, *search.cited)})
    for search in unsettled:
        search.look_in_other_files(holders)
    return [search.finding() for search in searches]


class _Search:
    """The search for one anchor, with the best match so far."""

    def __init__(self, card: Card, anchor: Anchor, files: Files, history: PathHistory) -> None:
        self.file_names = history.later_names(anchor.path)
        found = (
            restored(anchor, versions(self.file_names, history)) if is_hidden(anchor) else anchor
        )
        self.is_hidden = found is None  # Digests tell that code has changed, and not how.
        if found and found != anchor:
            anchor = concealed(found)
        self.card, self.anchor, self.files, self.history = card, anchor, files, history
        self.own_path = self.path = self.file_names[-1]
        self.syntax = PROSE if anchor.compare else syntax_of(self.path)
        self.code = Source(anchor.opens + anchor.code, self.syntax).code
        if not re.search(r"\w", self.code):
            # A hand-written anchor may be all comment.
            self.anchor, self.syntax, self.code = anchor._replace(opens=""), PROSE, anchor.code
        self.match: Match | None = None
        self.holders: dict[str, list[str]] = {}  # The files that have each word.
        self.candidates: list[str] = []
        self.watched_words: list[str] = []

    @cached_property
    def pattern(self) -> Pattern:
        return pattern_of(self.anchor, self.syntax)

    @cached_property
    def clues(self) -> dict[str, int]:
        """The words most likely to be rare and to travel with the code, heaviest first.

        Weights come from the words alone, so that an edit to an unrelated file cannot change them.
        """
        text = f"{self.anchor.inside.rpartition('.')[2]} {re.sub(MASK, '', self.code)}"
        weights = {
            word: min(len(word), 12)
            for word in re.findall(r"\b\w{3,}", text, re.ASCII)
            if word not in KEYWORDS
        }
        return dict(sorted(weights.items(), key=lambda item: -item[1])[:_CLUES])

    @cached_property
    def cited(self) -> list[str]:
        return [name for name in cited_names(self.card) if not is_path(name) and name[0] != "-"]

    @cached_property
    def last_version(self) -> Version | None:
        return last_version_with(
            self.anchor, self.file_names, self.card.commits, self.syntax, self.files, self.history
        )

    @cached_property
    def written_files(self) -> frozenset[str] | None:
        """Where the code can have gone: the files written since it was last seen, if known."""
        return self.last_version and self.history.written_since(self.last_version.commit)

    def look_in_own_file(self) -> bool:
        """Whether that settles it. Code edited where it stood beats any copy elsewhere."""
        matches = self._matches(self.path)
        match = self.match = next((m for m in matches if is_in_place(self.anchor, m)), None)
        if match and (match.likeness >= RECOGNISABLE or match.context == 1):
            return True
        moved = next((match for match in matches if self._has_moved_to(match, self.path)), None)
        self.match = moved or match
        return bool(moved and moved.exact)

    def look_in_other_files(self, holders: dict[str, list[str]]) -> None:
        self.holders = holders
        self.candidates = self._files_with(self.clues, _ENOUGH)
        for path in self.candidates:
            for match in self._matches(path)[:2]:
                if self._has_moved_to(match, path):
                    self.path, self.match = path, match
        # A file that lacks all of these could not become a candidate.
        remaining = whole = sum(self.clues.values())
        for word, weight in self.clues.items():
            if remaining >= _ENOUGH * whole:
                self.watched_words.append(word)
            remaining -= weight

    def _matches(self, path: str) -> list[Match]:
        source = self.files.source(path, self.syntax)
        return locate(self.anchor, self.pattern, source) if source and not self.is_hidden else []

    def _files_with(self, clues: dict[str, int], share: float) -> list[str]:
        """The files of the same language with most of some words, or else the same name."""
        among = self.written_files
        support = Counter[str]()
        for word, weight in clues.items():
            paths = (p for p in self.holders.get(word, ()) if among is None or p in among)
            support.update(dict.fromkeys(paths, weight))
        whole, syntax = sum(clues.values()), syntax_of(self.own_path)
        ranked = sorted(
            (-weight, basename(path) != basename(self.own_path), path)
            for path, weight in support.items()
            if weight >= share * whole and path != self.own_path and syntax_of(path) == syntax
        )
        return [path for *_, path in ranked[:_CANDIDATES]]

    def _has_moved_to(self, match: Match, path: str) -> bool:
        anchor, best, own_file = self.anchor, self.match, path == self.own_path
        if best and match.likeness <= best.likeness:
            return False
        if best and best.likeness >= RECOGNISABLE and match.score <= best.score:
            return False
        if not may_have_moved(anchor, match, own_file=own_file):
            return False
        if own_file and match.exact and not anchor.twins:
            return True
        if not self.last_version:
            return has_surely_moved(anchor, match, own_file=own_file)
        commit = self.last_version.commit
        old_name = self.history.name_at(commit, path)
        is_next_door = match.exact and dirname(path) == dirname(self.own_path)
        # git may take a file that was split off for the rename of a copy in another folder.
        if is_next_door and dirname(old_name) not in map(dirname, self.file_names):
            old_name = ""
        old_source = self.files.parse(self.history.read(commit, old_name) or "", self.syntax)
        own_file = old_name in self.file_names
        return not _was_there_already(anchor, match, old_source, own_file=own_file)

    def finding(self) -> AnchorFinding:
        path, match = self.path, self.match
        source = self.files.source(path, self.syntax)
        place = match and _place(path, self.anchor, match)
        reason = self._reason_to_doubt(match) if match else ""
        if place and not reason:
            found = AnchorFinding(Verdict.HOLDS, "", path, place)
        elif source and _is_as_before(self.anchor, self.pattern, source, match):
            found = AnchorFinding(Verdict.DOUBTFUL, f"{path}: {_UNLANDED}", path, place, False)
        elif place:
            found = AnchorFinding(Verdict.DOUBTFUL, f"{path}:{place.first}: {reason}", path, place)
        else:
            found = self._not_found(source)
        watched = (*self.file_names, found.path, *self.candidates)
        return found._replace(files=watched, words=tuple(self.watched_words))

    def _reason_to_doubt(self, match: Match) -> str:
        """What the rules say, once cosmetic edits are taken back."""
        card, anchor, files = self.card, self.anchor, self.files
        match = cosmetic.restyled(match)
        if (swaps := cosmetic.swapped_names(card, match)) and (old := self.last_version):
            old_source = files.parse(old.text, self.syntax)
            if cosmetic.are_renames(swaps, anchor, match, old_source, files.at(old.commit), files):
                source = cosmetic.with_old_names(match, swaps)
                found = locate(anchor._replace(inside=match.inside), self.pattern, source)
                restored = next((m for m in found if m.rows == match.rows), match)
                match = cosmetic.restyled(restored._replace(home=match.home))
        return reason_to_doubt(card, anchor, match)

    def _not_found(self, source: Source | None) -> AnchorFinding:
        """Doubtful where the code's definition or the card's names remain, and otherwise gone."""
        anchor, path = self.anchor, self.path
        if not source and self.files.checkout.has(path):
            reason = f"{path} is now binary, a link or too large to check"
            return AnchorFinding(Verdict.DOUBTFUL, reason, path)
        if source and self.is_hidden:
            return AnchorFinding(
                Verdict.DOUBTFUL, f"{path}: the code has changed, or is not here yet", path
            )
        if source and (homes := outline.extents(source, anchor.inside)):
            place = Place(path, homes[0][0] + 1, outline.head_end(source, homes[0][0]) + 1)
            reason = f"{path}:{place.first}: the code is no longer in `{anchor.inside}`"
            # Where the definition still has the card's names, the code was rewritten, not deleted.
            body = "\n".join(source.lines[homes[0][0] : homes[0][1] + 1])
            removed = not (self.cited and all(name in body for name in self.cited))
            return AnchorFinding(Verdict.DOUBTFUL, reason, path, place, removed=removed)
        # The outline misses some ways to write a definition, so its name must be absent too.
        name = "" if anchor.compare else anchor.inside.rpartition(".")[2]
        what = f"`{anchor.inside}`" if name and source and not source.has_word(name) else "the code"
        reason = f"{path}: {what} is gone" if source else f"{path} is gone"
        if self.cited and source and all(map(source.has_word, self.cited)):
            return AnchorFinding(Verdict.DOUBTFUL, reason, path, removed=bool(anchor.inside))
        if self.last_version and (holders := self._files_with(dict.fromkeys(self.cited, 1), 1)):
            reason += f", but {holders[0]} has the names that the card cites"
            return AnchorFinding(Verdict.DOUBTFUL, reason, holders[0], removed=True)
        # A file that the source commit created is also absent until that commit lands.
        mined = self.card.origin in MINED_ORIGINS
        landed = bool(source or not mined or anchor.was or anchor.added)
        return AnchorFinding(Verdict.GONE, reason, path, landed=landed, removed=True)


def _place(path: str, anchor: Anchor, match: Match) -> Place:
    """The match's lines, with any comments or closing brackets that the anchor had around them."""
    (first, last), written = match.rows, match.source.written
    lines = [line.strip() for line in anchor.code.split("\n")]
    for line in reversed(lines[: match.old.tokens[0].row]):
        first -= first > 0 and written[first - 1] == line
    for line in lines[match.old.tokens[-1].row + 1 :]:
        last += written[last + 1 : last + 2] == [line]
    return Place(path, first + 1, last + 1)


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
    likely = (version for version in texts if all(piece in version.text for piece in pieces))
    for version in islice(likely, _PARSED_VERSIONS):
        source = files.parse(version.text, syntax)
        rows = [source.between(*copy)[0] for copy in copies(anchor.code, source, anchor.line - 1)]
        here = sum(outline.inside(source, row) == anchor.inside for row in rows)
        if here > (0 if anchor.added else anchor.rivals):
            return version
    return None


def _was_there_already(anchor: Anchor, match: Match, old_source: Source, *, own_file: bool) -> bool:
    """Whether an older version of the match's file had it too, which makes it a look-alike."""
    return any(
        old.inside == match.inside
        and old.likeness > match.likeness - _DRIFT
        and not (own_file and old.inside == anchor.inside and old.exact)
        for old in locate(anchor._replace(inside=match.inside), match.old, old_source)
    )


def _is_as_before(anchor: Anchor, old: Pattern, source: Source, match: Match | None) -> bool:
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
