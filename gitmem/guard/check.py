"""Find the fixes that a change undoes: in the work tree, in a commit being made, or in a branch."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from gitmem.errors import GitmemError
from gitmem.files import read_inside
from gitmem.git.checkout import Checkout, Revision, Staged, as_text
from gitmem.git.repo import MAX_BLOB_BYTES
from gitmem.guard.fixes import deadline_for, fix_index, hide_untrusted_text
from gitmem.index.fixes import Fix, FixIndex
from gitmem.project import Project

if TYPE_CHECKING:
    from gitmem.guard.detect import Undoing

Read = Callable[[str], str]  # A file's text; empty if there is none.


class UndoneFix(NamedTuple):
    fix: Fix  # Its `tests` are those that still exist.
    path: str
    line: int
    restores: bool  # Whether the code that it replaced is back.


def undone_in_work_tree(
    project: Project, paths: Collection[str] | None = None, *, asked: bool = False
) -> list[UndoneFix]:
    """What the work tree undoes of HEAD, in these files or in any. Newest fix first."""
    repo = project.repo
    if (head := repo.objects.describe("HEAD")) is None:
        return []

    def on_disk(path: str) -> str:
        with suppress(OSError, GitmemError):
            return as_text(read_inside(repo.root, path, MAX_BLOB_BYTES)) or ""
        return ""

    # A file that HEAD lacks may be a renamed one, which only the whole change shows.
    known = paths is not None and all(repo.objects.describe(f"{head[0]}:{p}") for p in paths)
    change = _Change(project, head[0], on_disk, lambda: project.status.dirty)
    undone = change.undone(paths if known else None, fix_index(project, head[0]), asked=asked)
    return [one for one in undone if paths is None or one.path in paths]


def undone_in_commit(
    project: Project, base: str, head: str | None = None, *, asked: bool = False
) -> list[UndoneFix]:
    """What the commit `head` undoes of the commit `base`; without one, what is staged does."""
    from gitmem.git.diffs import changed_files

    repo = project.repo
    index = fix_index(project, base)
    if not head and not index.hunks_in(project.status.dirty):
        return []
    paths = changed_files(repo, base, head)[0]
    after: Checkout = Revision(repo, head) if head else Staged(repo)
    after.expect(paths)
    change = _Change(project, base, lambda path: after.read(path) or "", lambda: paths)
    return change.undone(None, index, asked=asked)


def describe(undone: UndoneFix) -> list[str]:
    """One to three plain lines. They quote a commit, so escape them for wherever they go."""
    fix, name = undone.fix, undone.fix.commit[:10]
    subject = f', "{fix.subject}"' if fix.subject else ""
    if fix.is_revert:
        lines = [f"This tries again what {name} reverted{subject}."]
    else:
        lines = [f"This {'reverses' if undone.restores else 'removes'} the fix {name}{subject}."]
    if fix.reason:
        lines.append(f'Its commit says: "{fix.reason}"')
    test = f"Its test is {fix.tests[0]}. " if fix.tests else ""
    return [*lines, f"{test}If that is not intended, see `git show {name}`."]


class _Change:
    def __init__(
        self, project: Project, base: str, after: Read, changed: Callable[[], Collection[str]]
    ) -> None:
        self._project, self._base, self._changed = project, base, changed
        self._after, self._before = cache(after), cache(self._committed)

    def undone(
        self, paths: Collection[str] | None, index: FixIndex, *, asked: bool
    ) -> list[UndoneFix]:
        found = self._undoings(self._changed() if paths is None else paths, index)
        fixes = [fix for fix, _ in index.still_present(found)] if found else []
        # A fix that was also cherry-picked to a branch and merged is in the history twice.
        distinct: dict[tuple[Undoing, str], Fix] = {}
        for fix in fixes:
            distinct.setdefault((found[fix.commit], fix.subject), fix)
        return [
            UndoneFix(fix._replace(tests=[*filter(self._before, fix.tests)]), *found[fix.commit])
            for fix in (hide_untrusted_text(self._project, [*distinct.values()]) if fixes else ())
        ]

    def _undoings(self, paths: Collection[str], index: FixIndex) -> dict[str, Undoing]:
        if not (hunks := index.hunks_in(paths)):
            return {}
        from gitmem.guard.edited import Edits
        from gitmem.guard.hunks import FixHunk

        deadline, found = deadline_for(self._project), {}
        edits = Edits(self._before, self._after, self._changed, deadline)
        by_fix: dict[str, list[tuple[str, FixHunk]]] = {}
        for hunk in hunks:
            by_fix.setdefault(hunk.commit, []).append((hunk.path, FixHunk(*hunk.lines)))
        for commit, fix in by_fix.items():
            if time.monotonic() < deadline and (touched := edits.touching(fix)):
                from gitmem.guard.detect import undoing

                is_inferred = any(known.is_inferred for known, _ in index.still_present([commit]))
                if undone := undoing(touched, fix, edits, only_exact=is_inferred):
                    found[commit] = undone
        return found

    def _committed(self, path: str) -> str:
        return as_text(self._project.repo.objects.read(f"{self._base}:{path}")) or ""
