"""Tell whether what a rule mentions has gone, which commit removed it, and what it is called now.

Searching all of history for a name takes minutes. So each absent thing is looked for in a few
commits only, chiefly the one where a rule first mentioned it, and then followed from there.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import PurePosixPath

from gitmem.code.outline import rows_defining
from gitmem.code.paths import is_doc, is_generated, is_lock, is_vendored
from gitmem.code.source import Source
from gitmem.code.syntax import syntax_of
from gitmem.errors import GitError
from gitmem.git.checkout import Checkout, Revision
from gitmem.git.diffs import Patch, committed_patches, last_change
from gitmem.git.log import latest_commits
from gitmem.git.partial import promisor
from gitmem.git.renames import PathHistory
from gitmem.git.staging import ignored
from gitmem.git.trees import changed_paths
from gitmem.stale.rule_files import (
    NAME,
    PATH,
    SCRIPT,
    TARGET,
    USUAL_PLACES,
    Reference,
    form_of,
    words_in,
)

Removal = tuple[str, str]  # The commit, empty if there is none yet, and any new name.

_COMMITS_SEARCHED = 5_000  # For a rule's first mention of something.
_COMMITS_READ = 20  # The latest are read whole, for a rule that came after the removal.
_WORD_START = "(^|[^A-Za-z0-9_])"
# A line that has the thing, in a form that both Python and `git log -G` read.
_LINES = {
    NAME: _WORD_START + "{}([^A-Za-z0-9_]|$)",
    SCRIPT: '"{}" *:',
    TARGET: "^(@|alias |[A-Za-z0-9][^:=#]* )?{}( [^:]*)?:",
}
_MANIFESTS = {SCRIPT: ("package.json",), TARGET: ("makefile", ".mk", "justfile", ".just")}


class RemovalFinder:
    def __init__(self, checkout: Checkout, head: str, uncommitted: Sequence[Patch]) -> None:
        self._now, self._head, self._uncommitted = checkout, head, uncommitted
        self._repo, self._paths = checkout.repo, PathHistory(checkout)
        self._at: Callable[[str], Checkout] = cache(lambda commit: Revision(self._repo, commit))

    def since_head(self, asked: Collection[Reference]) -> dict[Reference, Removal | None]:
        """The references that HEAD has and the checkout lacks. No history is read."""
        return dict(self._gone_since(self._head, self._absent(asked)))

    def in_history(
        self, asked: Collection[Reference], rule_files: Collection[str]
    ) -> Iterator[dict[Reference, Removal | None]]:
        """Answers in steps, the quickest first, so that the caller can stop. None is "not gone"."""
        commits, mentions = None, dict[str, set[str]]()
        for kinds in ((PATH, SCRIPT, TARGET), (NAME,)):
            some = [ref for ref in asked if ref.kind in kinds]
            absent = self._absent(some)
            yield dict.fromkeys(set(some) - set(absent))
            if absent and commits is None:
                commits = latest_commits(self._repo, self._head, _COMMITS_SEARCHED) or [self._head]
                for patch in self._rule_edits(commits, {*rule_files, *USUAL_PLACES}):
                    mentions[patch.commit] = mentions.get(patch.commit, set()) | {patch.text}
            if absent and commits:
                yield from self._search(absent, commits, mentions)

    def _rule_edits(self, commits: list[str], files: set[str]) -> list[Patch]:
        """The changes to these files, under their earlier names too, newest first."""
        age, edits = {commit: at for at, commit in enumerate(commits)}, list[Patch]()
        start, names = 0, files
        while names:
            edits += (found := committed_patches(self._repo, commits[start:], names))
            created = (patch for patch in found if patch.text.startswith(" -0,0 "))
            older = {self._paths.name_before(p.commit, p.path): p.commit for p in created}
            files, names = files | older.keys(), older.keys() - files - {""}
            start = min((age[older[name]] for name in names), default=0)
        return sorted(edits, key=lambda patch: age[patch.commit])

    def _search(
        self, absent: list[Reference], commits: list[str], mentions: dict[str, set[str]]
    ) -> Iterator[dict[Reference, Removal | None]]:
        latest = [*self._uncommitted, *committed_patches(self._repo, commits[:_COMMITS_READ])]
        texts = [(patch.commit, patch.text) for patch in latest if _is_code(patch.path)]
        groups: dict[str, list[Reference]] = {}
        for ref in absent:
            said = (c for c in reversed(mentions) if any(ref.name in t for t in mentions[c]))
            if ref.kind == PATH:
                changed = (p.commit for p in latest if f"/{ref.name.strip('./')}/" in f"/{p.path}/")
            else:
                changed = (
                    c for c, text in texts if ref.name in text and ref.name in words_in(text)
                )
            last = next(changed, None)
            start = next(said, commits[-1]) if last is None else f"{last}^" if last else self._head
            groups.setdefault(start, []).append(ref)
        self._paths.expect(path for ref in absent if ref.kind == PATH for path in _exact_paths(ref))
        is_partial = promisor(self._repo) is not None
        for commit, group in groups.items():
            # A partial clone has the names of old files, at best, but not their text.
            readable = [ref for ref in group if ref.kind == PATH or not is_partial]
            answers: dict[Reference, Removal | None] = dict.fromkeys(group)
            with suppress(GitError):
                answers.update(
                    self._gone_since(commit, group if commit == self._head else readable)
                )
            yield answers

    def _absent(self, asked: Collection[Reference]) -> list[Reference]:
        places = _places(self._now, asked)
        # `http.py` may be anywhere, but `src/http.py` has moved if it is only in `lib/src/` now.
        return [
            ref
            for ref in asked
            if not places[ref]
            or (
                "/" in ref.name.strip("./")
                and ref.kind == PATH
                and places[ref][0] not in _exact_paths(ref)
            )
        ]

    def _gone_since(
        self, commit: str, absent: list[Reference]
    ) -> Iterator[tuple[Reference, Removal | None]]:
        if not (absent and self._repo.objects.describe(commit)):
            return
        if commit != self._head:  # Listing every file of a commit is slower than comparing two.
            changed = "/".join(changed_paths(self._repo, commit, self._head)).split("/")
            absent = [o for o in absent if o.kind != PATH or PurePosixPath(o.name).name in changed]
        for ref, places in _places(then := self._at(commit), absent).items():
            if ref.kind == PATH:
                yield ref, self._path_removal(ref, places)
            elif files := {p for p in places if ref.kind != NAME or _defines(then, p, ref.name)}:
                yield ref, self._line_removal(ref, files)

    def _path_removal(self, ref: Reference, places: list[str]) -> Removal | None:
        if len(places) != 1 or self._now.has(path := places[0]):
            return None
        if path not in _exact_paths(ref) and _places(self._now, [ref])[ref]:
            return None
        if ignored(self._repo, [path, f"{path}/" if ref.name.endswith("/") else path]):
            return None  # It is still made, but no longer committed.
        new = self._paths.later_names(path)[-1]
        new = new if self._now.has(new) else ""
        if self._at(self._head).has(path):
            return "", new
        deleted = (change.commit for change in self._paths.changes(path) if change.status == "D")
        return next(((commit, new) for commit in deleted), None)

    def _line_removal(self, ref: Reference, files: set[str]) -> Removal | None:
        """The last change to a line with the name, following it to each file that it moved to."""
        pattern, commit, patches = _pattern(ref), "", self._uncommitted
        while True:
            touching = [
                patch
                for patch in patches
                if ref.name in patch.text
                and _may_hold(ref.kind, patch.path)
                and re.search(pattern, re.sub("(?m)^[-+]", "", patch.text), re.MULTILINE)
            ]
            if touching and (not commit or files >= {patch.path for patch in touching}):
                return commit, self._new_name(ref, touching)
            files |= {patch.path for patch in touching}
            # git is many times quicker with a pattern that starts with the name.
            later = last_change(self._repo, self._head, pattern.removeprefix(_WORD_START), files)
            if later in ("", commit):
                return (commit, self._new_name(ref, touching)) if touching else None
            commit, patches = later, committed_patches(self._repo, [later])

    def _new_name(self, ref: Reference, patches: list[Patch]) -> str:
        """`def fetch(url):` giving way to `def load(url):` is a rename, if `load` is new."""
        word = r"(\w+)" if ref.kind == NAME else r"([\w:./-]+)"
        for patch in patches:
            old_text = self._paths.read(
                f"{patch.commit}^" if patch.commit else self._head, patch.path
            )
            for hunk in patch.text.split("\n@@"):
                for before, after in re.findall(rf"(?m)^-(.*)\b{re.escape(ref.name)}\b(.*)", hunk):
                    for new in re.findall(
                        rf"(?m)^\+{re.escape(before)}{word}{re.escape(after)}$", hunk
                    ):
                        renamed = ref._replace(name=new)
                        is_new = not re.search(_pattern(renamed), old_text or "", re.MULTILINE)
                        if is_new and not self._absent([renamed]):
                            return str(new)
        return ""


def _places(checkout: Checkout, asked: Collection[Reference]) -> dict[Reference, list[str]]:
    """The files or folders that each path can mean, and the files that have each other thing."""
    holders = checkout.search({ref.name for ref in asked if ref.kind == NAME})
    kinds, by_name = {ref.kind for ref in asked}, dict[str, list[str]]()
    for path in (*checkout.files, *checkout.folders) if PATH in kinds else ():
        by_name.setdefault(path.rpartition("/")[2], []).append(path)
    manifests = {
        kind: {path: checkout.read(path) or "" for path in checkout.files if _may_hold(kind, path)}
        for kind in kinds & _MANIFESTS.keys()
    }

    def places(ref: Reference) -> list[str]:
        if ref.kind == NAME:
            return list(filter(_is_code, holders[ref.name]))
        if ref.kind != PATH:
            texts = manifests[ref.kind].items()
            return [path for path, text in texts if re.search(_pattern(ref), text, re.MULTILINE)]
        ending = "/" + ref.name.removeprefix("./").rstrip("/")
        exact = [path for path in _exact_paths(ref) if checkout.has(path)]
        if exact or re.fullmatch(r"\./[\w-]+", ref.name):  # The program `./app` is no `cmd/app`.
            return exact[:1]
        return [p for p in by_name.get(ending.rpartition("/")[2], ()) if p.endswith(ending)]

    return {ref: places(ref) for ref in asked}


def _defines(checkout: Checkout, path: str, name: str) -> bool:
    """Whether a file defines a name, or reads it from the environment.

    "Never call `os.system`" is not stale when the last call goes, as the name is not the project's.
    """
    text = "" if is_generated(path) else checkout.read(path) or ""
    source = Source(text, syntax_of(path))
    is_setting = re.search(rf"(?i:env)[\w.:]{{0,30}}\W{{1,3}}{name}\b", source.code)
    return bool(is_setting or rows_defining(source, name))


def _exact_paths(ref: Reference) -> list[str]:
    """A path may start from the rule file's folder, or from any above it."""
    parts = ref.folder.split("/")
    starts = ("/".join(parts[:depth]) for depth in range(len(parts), -1, -1))
    paths = (posixpath.normpath(posixpath.join(start, ref.name.lstrip("/"))) for start in starts)
    return [path for path in paths if not path.startswith("..")]


def _pattern(ref: Reference) -> str:
    return _LINES[ref.kind].format(ref.name.replace(".", "[.]"))


def _may_hold(kind: str, path: str) -> bool:
    return _is_code(path) if kind == NAME else path.lower().endswith(_MANIFESTS[kind])


@cache
def _is_code(path: str) -> bool:
    """A changelog or a lock file keeps a name long after the code has dropped it."""
    return not any(is_sort(path) for is_sort in (is_doc, form_of, is_lock, is_vendored))
