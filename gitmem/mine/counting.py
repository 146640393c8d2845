"""Couplings: what a change to one place nearly always comes with.

That is another file, as `install.ps1` is to `install.sh`, or a new file in a folder, as a changeset
is to `src/`. A set of commits is a number here, with one bit for each.
"""

from __future__ import annotations

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, reduce
from itertools import combinations, permutations
from operator import or_
from typing import NamedTuple

from gitmem.cards.card import Anchor, Card, birth_id
from gitmem.cards.scope import common_folder
from gitmem.code.manifests import is_manifest
from gitmem.code.paths import generated_notice, is_changelog, is_doc, is_fixture, is_source, is_test
from gitmem.code.syntax import HASHED, KEYED, PROSE, syntax_of
from gitmem.git.log import Commit
from gitmem.history.kinds import is_routine
from gitmem.mine.batch import Tree, credited, listed
from gitmem.mine.coupling import COMES_WITH, ONE_WAY, Coupling

_LATEST = 10  # A coupling has lapsed once half of this many changes did without the other side.
_MAX_FILES = 30  # A larger commit is a sweep, and says nothing about any two of its files.
_MIN_DAYS = 4  # Fewer is one piece of work, not a habit, unless the history is hardly longer.
_CHORE = r"(?i)(?:chore|docs?|tests?|ci|build|refactor|style|revert)\b"
_MIN_TOGETHER = 8
_MIN_SHARE = 0.9
_MIN_GROUP_SHARE = 0.7  # Of each file's changes, for three or four files to share one card.
_FOCUSED_FILES = 10  # Only commits this small count towards `_MIN_TOGETHER`.
_FOCUSED_SIBLINGS = 4  # Past this many files in one folder, the edit was made to each in turn.
_MAX_PARTNERS = 3  # A file with more is one of a family, such as translations.
_MAX_WANTED = 2  # A file that more others need is a hub, which they follow.
_MAX_RATIO = 2.5  # Likewise one that changes this many times as often.
_MODULE_ROOTS = ("mod", "lib", "index", "__init__")
_COMPILED = {".js": ".ts .tsx .jsx .coffee .vue", ".css": ".scss .sass .less .styl"}
_KEPT_BY_TOOLS = (
    r"(?i)(?:^|/)_*version_*(?:\.\w+)?$|\.(?:jsonl|ndjson|csv|log)$|generated|swagger\.|/static/"
)
_LONGEST_WRITTEN_LINE = 2000
_MIN_CHANGELOG_SHARE = 0.7  # Many a change that needs no entry does not call itself a chore.
_MOSTLY = 0.8
_MAX_SOURCES = 6
_BUILD_FOLDERS = ("/dist/", "/build/", "/out/", "/target/", "/public/", "/static/", "/_site/")


class Counted(NamedTuple):
    cards: list[Card]  # The new ones.
    lapsed: dict[str, str]  # Ids of known cards that no longer hold, with the reason.
    couplings: tuple[Coupling, ...]  # All that stand.


def recount(
    commits: Sequence[Commit], tree: Tree, known: Sequence[Coupling], is_late: Callable[[], bool]
) -> Counted | None:
    """Count over these commits, newest first. None if time ran out."""
    window = _Window(commits)
    lapsed = {old.card_id: reason for old in known if (reason := _lapse(old, window))}
    holding = [old for old in known if old.card_id not in lapsed]
    cards: dict[str, Card] = {}
    for find in (_file_couplings, _folder_couplings):
        if is_late():
            return None
        for card, new in find(window, tree):
            if any(_repeats(new, old) for old in holding):
                continue
            for old in [old for old in holding if _covers(new, old)]:
                holding.remove(old)
                if not cards.pop(old.card_id, None):
                    lapsed[old.card_id] = "a wider card says the same"
            holding.append(new)
            cards[new.card_id] = card
    return Counted(list(cards.values()), lapsed, tuple(holding))


class _Window:
    """The counted commits. A place is a file by its latest name, or a folder with its slash."""

    def __init__(self, commits: Sequence[Commit]) -> None:
        self.commits: list[Commit] = []  # Those counted. The newest has the lowest bit.
        self.files: list[frozenset[str]] = []  # What each of them added or edited.
        self.changed: dict[str, int] = {}  # By place.
        self.added: dict[str, int] = {}  # Where a file is new.
        self.source_changed: dict[str, int] = {}  # Leaving out tests, docs, manifests and the like.
        self.chores = 0  # Commits that call themselves one, and so need no entry in a changelog.
        self._min_days = min(_MIN_DAYS, len({commit.date for commit in commits}) // 10)
        latest: dict[str, str] = {}
        places, is_own = cache(_places), cache(_is_code)
        for commit in commits:
            files = {
                latest.get(c.path, c.path): c.status for c in commit.changes if c.status in "AM"
            }
            if 0 < len(files) <= _MAX_FILES and not is_routine(commit):
                bit = 1 << len(self.commits)
                self.commits.append(commit)
                self.files.append(frozenset(files))
                if re.match(_CHORE, commit.subject):
                    self.chores |= bit
                for index, paths in (
                    (self.changed, files),
                    (self.added, (path for path in files if files[path] == "A")),
                    (self.source_changed, filter(is_own, files)),
                ):
                    for place in {place for path in paths for place in places(path)}:
                        index[place] = index.get(place, 0) | bit
            renames = (change for change in commit.changes if change.status == "R")
            latest |= {change.old_path: latest.get(change.path, change.path) for change in renames}
        often = (p for p, bits in self.changed.items() if bits.bit_count() >= _MIN_TOGETHER)
        self.busy = sorted(often)

    def comes_with(self, source: str, needed: str) -> bool:
        """Whether changes to `source` have a habit, which still lasts, of changing `needed`."""
        if (self.changed[source] & self.changed[needed]).bit_count() < _MIN_TOGETHER:
            return False
        expected = self.expected([source], needed)
        together = expected & self.changed[needed]
        share = _MIN_CHANGELOG_SHARE if is_changelog(needed) else _MIN_SHARE
        return (
            together.bit_count() >= max(_MIN_TOGETHER, share * expected.bit_count())
            and len({self.commits[at].date for at in _positions(together)}) >= self._min_days
            and self.recent_misses([source], needed) < _LATEST / 2
        )

    def adds_to(self, folder: str, commits: int) -> bool:
        """Whether these commits mostly put a new file in the folder."""
        return (commits & self.added.get(folder, 0)).bit_count() >= _MOSTLY * commits.bit_count()

    def expected(self, sources: Iterable[str], needed: str) -> int:
        """The commits that changed any of `sources`, and so should have changed `needed`."""
        found = (
            (self.source_changed if place.endswith("/") else self.changed).get(place, 0)
            for place in sources
        )
        return reduce(or_, found, 0) & ~(self.chores if is_changelog(needed) else 0)

    def recent_misses(self, sources: Iterable[str], needed: str) -> int:
        done = self.changed.get(needed, 0)
        latest = list(_positions(self.expected(sources, needed)))[:_LATEST]
        return sum(not done >> position & 1 for position in latest)

    def oldest(self, commits: int) -> Commit:
        return self.commits[commits.bit_length() - 1]


def _positions(commits: int) -> Iterator[int]:
    """Newest first."""
    while commits:
        lowest = commits & -commits
        yield lowest.bit_length() - 1
        commits ^= lowest


def _is_code(path: str) -> bool:
    return is_source(path) and not is_manifest(path)


def _places(path: str) -> list[str]:
    return [path, *(path[: at + 1] for at, character in enumerate(path) if character == "/")]


def _lapse(coupling: Coupling, window: _Window) -> str:
    if not coupling.can_lapse:
        return ""
    for needed in coupling.needed:
        misses = window.recent_misses(coupling.sources, needed)
        # A file that was never seen may be on another branch, or have a new name.
        if needed in window.changed and misses >= _LATEST / 2:
            return f"{misses} of the last changes to {coupling.sources[0]} left {needed} alone"
    return ""


def _repeats(new: Coupling, old: Coupling) -> bool:
    """The sources that need a folder drift as history grows, which should bring no second card."""
    is_same_folder = new.needed[0].endswith("/") and new.needed[0] in old.needed
    return is_same_folder or new.card_id == old.card_id or _covers(old, new)


def _covers(wide: Coupling, narrow: Coupling) -> bool:
    return set(narrow.sources) <= set(wide.sources) and set(narrow.needed) <= set(wide.needed)


def _file_couplings(window: _Window, tree: Tree) -> Iterator[tuple[Card, Coupling]]:
    files = [place for place in window.busy if not place.endswith("/")]
    needs = {path: found for path in files if (found := _partners(path, window))}
    tree.skipped.look_up([*needs, *(path for paths in needs.values() for path in paths)])
    needs = {
        path: [other for other in found if _is_hand_written(other, tree)]
        for path, found in needs.items()
        if _is_hand_written(path, tree)
    }
    wanted = Counter(other for partners in needs.values() for other in partners)
    for path, partners in needs.items():
        group = sorted([path, *partners])
        if len(partners) > _MAX_PARTNERS:
            continue
        if len(group) > 2 and _is_group(group, window):
            if not _is_one_module(group) or syntax_of(path) in (PROSE, *HASHED):
                yield from _together(group, window, tree)
            continue
        for other in partners:
            if is_guessable(path, other) or wanted[other] > _MAX_WANTED:
                continue
            own, its = (window.changed[file].bit_count() for file in (path, other))
            if path in needs.get(other, ()):
                yield from _together([path, other], window, tree)
            elif its <= _MAX_RATIO * own and may_lead(path, other):
                yield _file_card([path, other], window, mutual=False)


def _partners(path: str, window: _Window) -> list[str]:
    changes = [window.files[at] for at in _positions(window.changed[path])]
    return [
        other
        for other in sorted(frozenset().union(*changes) - {path})
        if window.comes_with(path, other)
        and sum(_is_focused(files, path, other) for files in changes) >= _MIN_TOGETHER
    ]


def _is_focused(files: frozenset[str], path: str, other: str) -> bool:
    if other not in files or len(files) > _FOCUSED_FILES:
        return False
    folder = posixpath.dirname(path)
    siblings = sum(posixpath.dirname(file) == folder for file in files)
    return posixpath.dirname(other) != folder or siblings <= _FOCUSED_SIBLINGS


def _together(files: Sequence[str], window: _Window, tree: Tree) -> Iterator[tuple[Card, Coupling]]:
    """A list reads as complete, so it takes in a file that joined late, such as a new language."""
    kinds = {(posixpath.dirname(file), posixpath.splitext(file)[1]) for file in files}
    latest = list(_positions(window.changed[files[0]] & window.changed[files[1]]))[:_LATEST]

    def chances(file: str) -> int:
        born = window.added.get(file, 0).bit_length()
        return sum(not born or at < born for at in latest)

    joined = [
        file
        for file, times in Counter(file for at in latest for file in window.files[at]).items()
        if times >= max(2, _MIN_GROUP_SHARE * chances(file))
        and {(posixpath.dirname(file), posixpath.splitext(file)[1])} == kinds
        and _is_hand_written(file, tree)
    ]
    if len(group := sorted({*files, *joined})) <= _MAX_PARTNERS + 1:
        yield _file_card(group, window, mutual=True)


def _file_card(files: Sequence[str], window: _Window, *, mutual: bool) -> tuple[Card, Coupling]:
    if mutual:
        others = "other" if len(files) == 2 else "others"
        text = f"{listed(files)} nearly always change together: edit one, check the {others}."
    else:
        text = f"A change to `{files[0]}` nearly always comes with one in `{files[1]}`."
    card = Card(
        text,
        kind="coupling",
        origin="coupling",
        paths=tuple(files),
        # The text names the files, so a rename ends this card, and the next count makes another.
        requires=tuple(f"path:{name}" for name in files if ":" not in name),
        anchors=(tuple(map(Anchor, files)),),
        tags=() if mutual else (ONE_WAY,),
    )
    shared = (window.changed[a] & window.changed[b] for a, b in combinations(files, 2))
    sides = (files, files) if mutual else (files[:1], files[1:])
    coupling = Coupling(birth_id("", files), tuple(sides[0]), tuple(sides[1]))
    return credited(card, *map(window.oldest, filter(None, shared))), coupling


def _folder_couplings(window: _Window, tree: Tree) -> Iterator[tuple[Card, Coupling]]:
    places = [p for p in window.busy if ":" not in p and not (is_test(p) or is_fixture(p))]
    places = [place for place in places if tree.checkout.has(place)]
    tree.skipped.look_up(places)
    places = [place for place in places if not tree.skipped.is_foreign(place)]
    sources = [place for place in places if place in window.source_changed]
    # The deepest folder comes first, and stands for those above it.
    folders = sorted((place for place in places if place.endswith("/")), reverse=True)
    told: list[str] = []
    for needed in folders:
        is_output = any(name in f"/{needed}" for name in _BUILD_FOLDERS)
        if is_output or any(folder.startswith(needed) for folder in told):
            continue
        found = [source for source in sources if _needs_folder(source, needed, window, tree)]
        chosen, done = _outermost(found, needed, window), window.changed[needed]
        # A busy folder goes with everything, and naming a few of its sources would mislead.
        if 2 * (window.expected(chosen, "") & done).bit_count() >= done.bit_count():
            told.append(needed)
            yield _folder_card(chosen, needed, window)


def _needs_folder(source: str, needed: str, window: _Window, tree: Tree) -> bool:
    if source.startswith(needed) or needed.startswith(source):
        return False
    if not window.comes_with(source, needed):
        return False
    if is_changelog(needed):
        return source.endswith("/")
    if not window.adds_to(needed, window.expected([source], needed)):
        return False
    # Layers, such as views and models, gain their files together.
    if source.endswith("/"):
        return not window.adds_to(source, window.changed[source] & window.changed[needed])
    return _is_hand_written(source, tree)


def _outermost(sources: Sequence[str], needed: str, window: _Window) -> tuple[str, ...]:
    """The widest of these places, but `app/src/` rather than `app/` if most changes are there."""
    size = {source: window.expected([source], needed).bit_count() for source in sources}

    def holds(outer: str, inner: str) -> bool:
        return outer != inner and outer.endswith("/") and inner.startswith(outer)

    # A folder is never given up for one of its files, as the next file there is much the same.
    folders = [source for source in sources if source.endswith("/")]
    tight = [
        source
        for source in sources
        if not any(holds(source, f) and size[f] >= _MOSTLY * size[source] for f in folders)
    ]
    widest = [source for source in tight if not any(holds(other, source) for other in tight)]
    return tuple(sorted(sorted(widest, key=lambda source: -size[source])[:_MAX_SOURCES]))


def _folder_card(sources: tuple[str, ...], needed: str, window: _Window) -> tuple[Card, Coupling]:
    expected = window.expected(sources, needed)
    together = expected & window.changed[needed]
    what = "A change" if expected == window.expected(sources, "") else "A fix or feature"
    where = "under" if sources[0].endswith("/") else "to"
    file = "a new file" if window.adds_to(needed, together) else "a change"
    is_nearly_always = together.bit_count() >= _MIN_SHARE * expected.bit_count()
    often = "nearly always" if is_nearly_always else "usually"
    card = Card(
        f"{what} {where} {listed(sources, 'or')} {often} comes with {file} under `{needed}`.",
        kind="coupling",
        origin="coupling",
        paths=tuple(source if "/" in source.rstrip("/") else f"/{source}" for source in sources),
        requires=(f"path:{needed}",),
        tags=(COMES_WITH,),
    )
    coupling = Coupling(birth_id("", sources), sources, (needed,))
    return credited(card, window.oldest(together)), coupling


def may_lead(path: str, other: str) -> bool:
    """Whether a change may well start in `path`, and so need the other, rather than follow it.

    Shell completions follow `cli.rs`, and a sweep takes in the files of one module.
    """
    names = map(posixpath.basename, (path, other))
    (stem, ending), (other_stem, other_ending) = map(posixpath.splitext, names)
    if ending == other_ending:
        return not (_is_one_module([path, other]) or is_doc(path) or _is_data(path))
    return stem == other_stem or syntax_of(path) not in (PROSE, *HASHED)


def _is_data(path: str) -> bool:
    return syntax_of(path) in KEYED or path.endswith(".xml")


def _is_one_module(files: Sequence[str]) -> bool:
    """Whether they are of one type, and all in the folder of one of them or just below it."""
    depths = [file.count("/") for file in files]
    is_close = common_folder(files).count("/") == min(depths) >= max(depths) - 1
    return is_close and len({posixpath.splitext(file)[1] for file in files}) == 1


def _is_group(files: Sequence[str], window: _Window) -> bool:
    bits = [window.changed[file] for file in files]
    shares = ((own & other).bit_count() / own.bit_count() for own, other in permutations(bits, 2))
    return min(shares) >= _MIN_GROUP_SHARE and not any(
        is_guessable(*two) for two in combinations(files, 2)
    )


def _is_hand_written(path: str, tree: Tree) -> bool:
    """Whether it is edited for its own sake: no test, changelog, version stamp or build output."""
    if is_test(path) or is_fixture(path) or is_changelog(path) or path in tree.skipped:
        return False
    if re.search(_KEPT_BY_TOOLS, path) or not (text := tree.read(path)):
        return False
    # Data has no comments, so it may say so in its first line.
    is_generated = generated_notice(text) is not None or "generated by" in text.partition("\n")[0]
    return not is_generated and not _is_built(path, text, tree)


def _is_built(path: str, text: str, tree: Tree) -> bool:
    """`lib/app.js` is, if it is minified, has a source map or has an `app.ts` to come from."""
    stem, ending = posixpath.splitext(path.lower())
    if ending not in _COMPILED:
        return False
    name, folders = posixpath.basename(stem), stem.split("/")[:-1]
    has_source = name != "index" and any(
        name + e in tree.by_name for e in _COMPILED[ending].split()
    )
    is_minified = max(map(len, text.split("\n"))) > _LONGEST_WRITTEN_LINE
    is_output = "bundle" in name or folders[-1:] in (["build"], ["out"])
    return has_source or is_minified or is_output or "sourceMappingURL=" in text[-300:]


def is_guessable(path: str, other: str) -> bool:
    """Whether the names explain it: `pool.c` and `pool.h`, or `pool.rs` and `pool/idle.rs`."""
    is_namesake = _is_data(path) and posixpath.basename(path) == posixpath.basename(other)
    if is_namesake or (is_manifest(path) and is_manifest(other)):  # Versions are raised together.
        return True
    if is_doc(path) and is_doc(other):  # Pages change together at a release, unless translated.
        first, second = (re.split(r"[._-]", posixpath.basename(p))[0] for p in (path, other))
        return first != second
    for part, whole in ((path, other), (other, path)):
        folder, (stem, _) = posixpath.dirname(part), posixpath.splitext(whole)
        name = posixpath.basename(stem)
        if posixpath.basename(part) in (f"{name}.h", f"{name}.hpp") or stem == folder:
            return True
        if name in _MODULE_ROOTS and posixpath.dirname(whole) == folder:
            return True
    return False
