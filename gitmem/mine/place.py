"""Choose the files for a lesson from a message, and the changed lines that bear it out."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property, partial
from typing import NamedTuple

from gitmem.cards.card import Anchor, Card
from gitmem.cards.likeness import words_of
from gitmem.cards.scope import common_folder
from gitmem.code.comments import comments_in
from gitmem.code.outline import is_import
from gitmem.code.paths import generated_notice, is_changelog, is_doc, is_fixture, is_source, is_test
from gitmem.code.source import Source, occurrences
from gitmem.code.syntax import syntax_of
from gitmem.git.checkout import Revision
from gitmem.git.diffs import FileDiff, diff_of_texts
from gitmem.git.log import Change, Commit, read_commits
from gitmem.mine.batch import Batch, Candidate, Tree
from gitmem.mine.message import names_in
from gitmem.verify.capture import capture
from gitmem.words import STOP_WORDS, stem

SWEEPING = 25  # Files. Past this, a file is chosen only if the lesson names it or its code.
_MAX_FILES_READ = 200  # Of one commit.
_MAX_DIFFS = 12
_SMALL = 12  # Changed lines, of which any one may stand for the whole change.
_MAX_LINES = 4
_MAX_CANDIDATES = 1500
_MAX_WIDTH = 300
_MAX_REMOVED = 600  # Characters of a deletion whose words count for the lines that replaced it.
_LOG_MESSAGE = r'"[^"]* [^"]* [^"]*"'
_PATH = r"(?a)(?<![\w/:.-])[\w.-]*[\w-][./][\w./-]*[\w/]|[\w-]+/(?!\w)"
_MAX_FILES = 3
_MAX_NAMED_FILES = 5
_WIDEST = 100  # Files in a folder that a lesson is given without having named it.
_ABOVE, _BELOW = 8, 3  # How many lines from some code a comment may be and still explain it.
_EXPLANATION = 40  # Bytes. A shorter comment only labels its code.
_SAME_WORDS = 0.5  # The share of a lesson's words with which a comment anywhere repeats it,
_SAME_WORDS_NEARBY = 0.2  # and with which one at its code does.


class Topic:
    """What a lesson is about, in a form that can be compared with paths and lines of code."""

    def __init__(self, lesson: Card, subject: str) -> None:
        text = f"{lesson.text} {lesson.why} {lesson.when}"
        prefix = re.match(r"\w+\(([^()]+)\)!?:|([^\s:]+):", subject)
        area = (prefix[1] or prefix[2]).lower() if prefix else ""
        # `pool.max_size = 0` may be spelled otherwise in the code, but `max_size` will be there.
        inner = [part for name in names_in(text) for part in _telling_parts(name)]
        self.names = tuple(dict.fromkeys(names_in(text) + inner))
        self.words, self.subject_words = _words_in(text), _words_in(subject)
        self.paths = [path.removeprefix("./") for path in re.findall(_PATH, text)]
        self.areas = set(re.split(r"[/,]", area)) - {""}  # As in `fix(parser): ...`.
        about = f"{lesson.text} {area}"
        self.about_tests = bool(re.search(r"(?i)\btest(?:s|ing)?\b|\bflak|[测測][试試]", about))
        self._about_docs = bool(re.search(r"(?i)\bdoc(?:s|umentation)\b|readme|文[档檔]", about))

    def names_file(self, path: str) -> bool:
        file = posixpath.basename(path)
        stem = file.partition(".")[0] or file
        is_area = not self.areas.isdisjoint((stem.lower(), file.lower()))
        return is_area or stem in self.names or self._spells(path)

    def rank(self, path: str) -> int:
        """0 for source and for what the lesson is about; lower for what only follows a change."""
        if not is_doc(path):
            return -1 if not self.about_tests and (is_test(path) or is_fixture(path)) else 0
        if self._spells(path) or (self._about_docs and not is_changelog(path)):
            return 0
        return -3 if is_changelog(path) else -2

    def fit(self, path: str) -> int:
        """How well the path alone suits the lesson, on the scale of a line's weight."""
        shared = (self.words | self.subject_words) & _words_in(posixpath.splitext(path)[0])
        return 16 * self.rank(path) + 8 * self.names_file(path) + min(len(shared), 2)

    def _spells(self, path: str) -> bool:
        return any(f"/{path}".endswith(f"/{name}") for name in self.paths)


class Evidence(NamedTuple):
    diff: FileDiff
    weight: int = 0
    named: bool = False  # The commit changed a line that has a name from the lesson.
    shared: int = 0  # How many of the lesson's words the best line, or what it replaced, has.
    first: int = 0  # 0 if the file has no line to offer.
    last: int = 0
    added: bool = False  # Otherwise the line stands next to a deletion.

    def anchor(self) -> Anchor:
        diff = self.diff
        return capture(diff.path, diff.new_text, self.first, self.last, diff.old_text)


def candidates_for(
    batch: Batch, commits: Sequence[Commit], make_cards: Callable[[Placer], list[Card]]
) -> Iterator[Candidate]:
    """A candidate for each commit, with the changes to the project's own files."""
    tree = batch.tree
    merge_ids = [commit.id for commit in commits if len(commit.parents) > 1]
    merges = {merge.id: merge for merge in read_commits(tree.repo, merge_ids, merges=True)}
    commits = [merges.get(commit.id, commit) for commit in commits]
    tree.skipped.look_up(change.path for commit in commits for change in commit.changes)

    def cards(commit: Commit) -> list[Card]:
        return make_cards(Placer(commit, batch))

    for commit in commits:
        own = [change for change in commit.changes if change.path not in tree.skipped]
        needs = [(commit, change) for change in own[:_MAX_FILES_READ]]
        yield Candidate(needs, partial(cards, commit))


class Placer:
    """One commit, less its vendored and generated files, as a source of evidence."""

    def __init__(self, commit: Commit, batch: Batch) -> None:
        self.tree = tree = batch.tree
        self._notes = batch.notes
        own = [change for change in commit.changes if change.path not in tree.skipped]
        self._diffs: dict[Change, FileDiff | None] = dict.fromkeys(own[_MAX_FILES_READ:])
        written = tuple(
            change
            for change in own
            if change in self._diffs or generated_notice(tree.text(change.new_blob)) is None
        )
        self.commit = commit._replace(changes=written)
        self.is_all_skipped = bool(commit.changes) and not written

    def note(self, text: str) -> None:
        self._notes.append(f"{self.commit.id[:10]}: {text}")

    def evidence(self, topic: Topic) -> list[Evidence]:
        """For the likeliest changed files, best first. Docs count only if nothing else changed."""
        changes = [change for change in self.commit.changes if change.new_blob]
        code = [c for c in changes if not is_doc(c.path) or not topic.rank(c.path)]
        changes = sorted(code or changes, key=lambda change: -topic.fit(change.path))
        if len(changes) > _MAX_DIFFS and topic.names:
            changes.sort(key=lambda change: -self._names_held(change, topic))
        diffs = filter(None, map(self.diff, changes[:_MAX_DIFFS]))
        found = [_find_evidence(diff, topic) for diff in diffs]
        if len(changes) > SWEEPING:
            found = [clue for clue in found if clue.named or topic.names_file(clue.diff.path)]
        return sorted(found, key=lambda clue: -clue.weight - topic.fit(clue.diff.path))

    def if_still_supported(
        self, card: Card, topic: Topic, found: Sequence[Evidence]
    ) -> Card | None:
        """The card with its anchor, unless the lines have gone or a comment there says the same."""
        best, tree = found[0], self.tree
        if not (place := _place_today(best, tree)) or _is_explained(card, best, *place, tree):
            return None
        names = names_in_code(topic, found)
        texts = [tree.read(path) for path in (place[0], *card.paths)]
        if not all(any(_has_name(name, text) for text in texts) for name in names):
            return None
        # A revert that only took lines out has none of its own to rest on.
        anchor = best.anchor() if best.added or card.origin != "revert" else Anchor(best.diff.path)
        return card._replace(
            paths=files_by_evidence(found, topic), names=names, anchors=((anchor,),)
        )

    def diff(self, change: Change) -> FileDiff | None:
        if change not in self._diffs:
            self._diffs[change] = diff_of_texts(change, self.tree.blob)
        return self._diffs[change]

    @cached_property
    def is_small(self) -> bool:
        changes = [c for c in self.commit.changes if is_source(c.path)] or self.commit.changes
        diffs = filter(None, map(self.diff, changes[: _SMALL + 1]))
        return sum(len(h.added or h.removed) for diff in diffs for h in diff.hunks) <= _SMALL

    @cached_property
    def files(self) -> list[str]:
        """The files that the commit's tree had, less the skipped."""
        files = Revision(self.tree.repo, self.commit.id).files
        self.tree.skipped.look_up(files)
        return [path for path in files if path not in self.tree.skipped]

    def _names_held(self, change: Change, topic: Topic) -> int:
        diff = self.diff(change) if topic.rank(change.path) == 0 else None
        text = diff.new_text if diff else ""
        names = (name for name in topic.names if not name.isupper() or "_" in name)
        return sum(_has_name(name, text) for name in names)


def _find_evidence(diff: FileDiff, topic: Topic) -> Evidence:
    """For "`IDLE` must stay under 60", that is the added line `IDLE = 30`, and not `POOL = 4`."""
    code = Source(diff.new_text, syntax_of(diff.path)).lines

    def is_code(number: int) -> bool:
        line = code[number - 1] if 0 < number <= len(code) else ""
        return len(line) <= _MAX_WIDTH and bool(re.search(r"\w", line))

    added: dict[int, int] = {}
    adjacent: dict[int, int] = {}
    replaced: dict[int, frozenset[str]] = {}
    named = False
    for hunk in diff.hunks:
        # A line gains from what it replaced: a rule often names what must not be used.
        removed = "\n".join(hunk.removed)
        named |= (had_name := any(_has_name(name, removed) for name in topic.names))
        lost = topic.words & _words_in(removed[:_MAX_REMOVED])
        bonus = 4 * had_name + min(len(lost), 4)
        numbers = range(hunk.new_start, hunk.new_start + len(hunk.added))
        for number in [*filter(is_code, numbers)][: _MAX_CANDIDATES - len(added)]:
            added[number], replaced[number] = _weight(code[number - 1], topic, bonus), lost
        around = (hunk.new_start + step for step in (1, 0, 2, -1, 3, -2))
        if removed and (number := next(filter(is_code, around), 0)):
            adjacent[number] = bonus
            replaced.setdefault(number, lost)
    if not (weights := added or adjacent):
        return Evidence(diff, named=named)
    best = max(weights, key=lambda at: (weights[at], min(len(code[at - 1].strip()), 30)))
    named = named or any(_has_name(name, code[best - 1]) for name in topic.names)
    shared = len(topic.words & _words_in(code[best - 1]) | replaced[best])
    return Evidence(diff, max(weights[best], 0), named, shared, *_widen(best, added), bool(added))


def _has_name(name: str, code: str) -> bool:
    return bool(occurrences(name, code, 1))


def _words_in(text: str) -> frozenset[str]:
    """The telling words, with identifiers taken apart."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", text)
    words = words_of(spaced) - STOP_WORDS
    return frozenset(word for word in words if len(word) > 2 or not word.isascii())


def _telling_parts(name: str) -> list[str]:
    """`is_about` for `Answer.is_about`, as `Answer` is also a word; `Pool` for `Pool.close`."""
    parts = [p for p in re.findall(r"\w{4,}", name) if not (p.isalpha() and p.islower())]
    return [part for part in parts if not (part.isalpha() and part.istitle())] or parts


def _weight(line: str, topic: Topic, bonus: int) -> int:
    # A log message shares many words with a commit message, and is reworded freely.
    line = re.sub(_LOG_MESSAGE, "", line)
    words = _words_in(line)
    names = [name for name in topic.names if _has_name(name, line)]
    weight = (
        # A word in capitals is as often an acronym as a name.
        min(sum(2 if name.isalpha() and name.isupper() else 7 for name in names), 14)
        + min(2 * len(topic.words & words), 6)
        + min(len(topic.subject_words & words), 2)
        + bonus
    )
    return weight // 4 - 1 if is_import(line) else weight


def _widen(best: int, added: dict[int, int]) -> tuple[int, int]:
    """All of a short run of new code; in a long one, the best line and the next."""
    first = last = best
    while added.get(first - 1, -1) >= 0:
        first -= 1
    while added.get(last + 1, -1) >= 0:
        last += 1
    return (first, last) if last - first < _MAX_LINES else (best, min(best + 1, last))


def files_by_evidence(found: Sequence[Evidence], topic: Topic) -> tuple[str, ...]:
    """The best file, which comes first, and those with nearly as good a claim."""
    best = found[0]
    rivals = [clue for clue in found if topic.rank(clue.diff.path) >= topic.rank(best.diff.path)]
    if best.named or topic.names_file(best.diff.path):
        rivals = [clue for clue in rivals if clue.named or topic.names_file(clue.diff.path)]
    paths = (clue.diff.path for clue in rivals if 2 * clue.weight >= best.weight)
    return tuple(paths)[: _MAX_NAMED_FILES if best.named else _MAX_FILES]


def files_spelled(topic: Topic, files: Collection[str]) -> tuple[str, ...]:
    """The files and folders that the lesson spells out, whether or not the commit touched them."""
    named: list[str] = []
    for name in topic.paths:
        folder = name.rstrip("/") + "/"
        same = [file for file in files if f"/{file}".endswith(f"/{name}")]
        if name in same or len(same) == 1:
            named.append(name if name in same else same[0])
        elif "/" in name and any(file.startswith(folder) for file in files):
            named.append(folder)
    return tuple(dict.fromkeys(named))[:_MAX_FILES]


def files_by_name(commit: Commit, topic: Topic, files: Collection[str]) -> tuple[str, ...]:
    """Where no line gives a clue: the changed files, or the folder that a deletion leaves.

    For an empty commit, the files whose paths share words with the lesson.
    """
    if changed := [change.path for change in commit.changes if change.new_blob]:
        best = max(map(topic.rank, changed))
        likely = [path for path in changed if topic.rank(path) == best]
        likely.sort(key=lambda path: -topic.fit(path))
        if len(likely) > _WIDEST:
            return tuple(p for p in likely[:_MAX_FILES] if topic.fit(p) == topic.fit(likely[0]) > 0)
        return _narrow(likely, files)
    folder = common_folder([change.path for change in commit.changes])
    while folder and not any(file.startswith(folder) for file in files):
        folder = common_folder([posixpath.dirname(folder)])
    fits = {file: topic.fit(file) for file in files if file.startswith(folder)}
    best = max(fits.values(), default=0)
    is_blind = best <= 0 and len(fits) > _WIDEST
    return () if is_blind else _narrow([file for file in fits if fits[file] == best], files)


def _narrow(likely: Sequence[str], files: Collection[str]) -> tuple[str, ...]:
    """Many files become the folders that hold most of them, unless those are far too wide."""
    if len(likely) <= _MAX_FILES:
        return tuple(likely)
    groups: dict[str, list[str]] = {}
    for file in likely:
        groups.setdefault(file.partition("/")[0], []).append(file)
    largest = sorted(groups.values(), key=lambda group: -len(group))[:_MAX_FILES]
    places = tuple(common_folder(group) or group[0] for group in largest)
    is_wide = sum(file.startswith(places) for file in files) > _WIDEST
    return tuple(likely[:_MAX_NAMED_FILES]) if is_wide else places


def _place_today(evidence: Evidence, tree: Tree) -> tuple[str, int] | None:
    """The file and line where most of the evidence is today; None if it has gone."""
    then = evidence.diff.new_text.split("\n")[evidence.first - 1 : evidence.last]
    longest = max(map(str.strip, then), key=len)
    for path in tree.namesakes(evidence.diff.path):
        lines = [line.strip() for line in tree.read(path).split("\n")]
        numbers = [number for number, line in enumerate(lines, 1) if line == longest]
        if numbers:
            return path, min(numbers, key=lambda number: abs(number - evidence.first))
    return None


def names_in_code(topic: Topic, found: Sequence[Evidence]) -> tuple[str, ...]:
    """The lesson's identifiers that its commit left in the code. The card lasts while they do."""
    names = [n for n in topic.names if re.fullmatch(r"(?a)\w{4,}", n)]
    names = [name for name in names if not (name.isalpha() and name.isupper())]
    diffs = [clue.diff for clue in found if not is_doc(clue.diff.path)]
    sources = [Source(diff.new_text, syntax_of(diff.path)) for diff in diffs]
    return tuple(name for name in names if any(source.has_word(name) for source in sources))


def repeated_share(text: str, path: str, tree: Tree) -> float:
    """The largest share of a text's words that one comment in a file has."""
    words = _stems(text)
    shared = (len(words & _stems(c.text)) for c in comments_in(path, tree.read(path)))
    return max(shared, default=0) / max(len(words), 1)


def _is_explained(card: Card, evidence: Evidence, path: str, line: int, tree: Tree) -> bool:
    """Whether a comment at the code says much the same, or one came with it, in whatever words."""
    words = _stems(card.text)
    written = "\n".join(line for hunk in evidence.diff.hunks for line in hunk.added)
    for comment in comments_in(path, tree.read(path)):
        is_near = comment.first - _BELOW <= line <= comment.last + _ABOVE
        is_new = comment.lines[0] in written and len(comment.text.encode()) >= _EXPLANATION
        is_new &= is_near or card.origin != "revert"  # A revert only brings old comments back.
        shared = len(words & _stems(comment.text)) if is_near else 0
        if is_new or shared >= max(_SAME_WORDS_NEARBY * len(words), 2):
            return True
    files = dict.fromkeys([path, *card.paths])
    return any(repeated_share(card.text, file, tree) >= _SAME_WORDS for file in files)


def _stems(text: str) -> set[str]:
    return set(map(stem, _words_in(text)))
