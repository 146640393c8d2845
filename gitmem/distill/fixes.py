"""Choose the fixes to study, best first, and set aside those that have nothing to teach."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from gitmem.admit import from_root
from gitmem.code.paths import is_code, is_test
from gitmem.code.source import Source
from gitmem.code.syntax import syntax_of
from gitmem.distill.today import Today, may_show
from gitmem.distill.waiting import after_last_study, studied_keys, taught_commits
from gitmem.errors import GitmemError
from gitmem.git.diffs import FileDiff
from gitmem.git.log import Commit, commits_changing, walk
from gitmem.history.commits import WINDOW
from gitmem.history.kinds import is_bot, is_fix, is_routine, reason_in
from gitmem.index.job_log import JobLog
from gitmem.ops.studied import key_of
from gitmem.project import Project

SMALL = 40  # Changed lines, up to which a diff shows one mistake and little else.
_TINY = 6
_MOST_FILES = 20  # A larger commit is a feature or a clean-up, whatever its subject says.
_MOST_RELATED = 3
_FEW_FIXES = 5  # A line or name that more fixes change is just a common one,
_FEW_FILES = 40  # as is a name that more files have.
_TELLING_LINE = 16  # Characters. Shorter lines, such as `return err`, are everywhere.
_EXPLAINING = 60  # Bytes of a message's body.
_LOOKS_OR_WORDS = r"(?i)\.(?:s?css|less|styl)$|(?:^|/)(?:locales?|langs?|i18n|intl)/"
# Spelled like code, or called: `maxAge`, `max_age`, `EINTR` and `flush(`, but not `the`.
_NAME = r"\b(?=\w{4})(?:\w*(?:[a-z0-9][A-Z]|_)\w*|[A-Z]+\b|[A-Za-z]\w*(?=\())"


class Aim(NamedTuple):
    """Which part of the history to study. By default, all of the recent commits."""

    since: str | None = None
    everything: bool = False
    only_new: bool = False  # Just the fixes that came after the last study.
    paths: Sequence[str] = ()
    commits: Sequence[str] = ()


def aim_at(project: Project, typed: Sequence[str], folder: str = "") -> Aim:
    """Each word is a file or folder, a commit, or a range such as `v1..v2`."""
    repo, paths, commits = project.repo, [], list[str]()
    for word in typed:
        path = from_root(word, repo.root, folder).rstrip("/")
        start, dots, end = word.rpartition("..")
        if path == "." or project.checkout.has(path):
            paths.append(path)
        elif not (tip := repo.resolve(end or "HEAD")) or (dots and not repo.resolve(start)):
            raise GitmemError(f"{word!r} is neither a file or folder here nor a commit")
        elif not repo.is_ancestor(tip, project.status.head):
            raise GitmemError(f"{word} is not on this branch", "Switch to a branch that has it.")
        elif named := walk(repo, tip, [repo.commit(start) if dots else f"{tip}^"]):
            commits += named  # For a merge, these are the commits that it brought in.
        else:
            raise GitmemError(f"the range {word} has no commits")
    return Aim(paths=paths, commits=commits)


def pull_request_of(commit: Commit) -> str:
    found = re.search(r"\(#(\d{1,9})\)\s*$", commit.subject)
    return found[1] if found else ""


class Fix:
    """A commit, with its diffs to the files that may be shown."""

    def __init__(self, commit: Commit, diffs: Sequence[FileDiff]) -> None:
        self.commit, self.key = commit, key_of(commit)
        self.diffs = diffs
        hunks = [hunk for diff in self.diffs for hunk in diff.hunks]
        self.removed = [line.strip() for hunk in hunks for line in hunk.removed if line.strip()]
        self.added = [line.strip() for hunk in hunks for line in hunk.added if line.strip()]
        self.size = len(self.removed) + len(self.added)
        before, after = (
            set(re.findall(_NAME, "\n".join(lines), re.ASCII))
            for lines in (self.removed, self.added)
        )
        self.taken_out, self.brought_in = before - after, after - before


class Study:
    """The fixes that an aim takes in and nobody has studied."""

    def __init__(self, project: Project, aim: Aim, log: JobLog) -> None:
        self._project, self._aim = project, aim
        self._studied, self._taught = studied_keys(project, log), taught_commits(project)
        self.today = Today(project)
        self.set_aside: list[str] = []  # The keys of those that the first pass left out.
        self._waiting: list[Commit] = []

    def best_first(self, *, discussed: bool) -> Iterator[Fix]:
        """The fixes, and then the other small commits that explain themselves.

        With `discussed`, the number of a pull request counts as an explanation.
        """
        aim, aimed = self._aim, self._aimed()
        unread = [c for c in aimed if c.id not in self._taught and key_of(c) not in self._studied]
        is_named = len(aim.commits) == 1 and not aim.paths  # Then it need not be a fix.
        fixes = {fix.id for fix in self._project.history.fixes(everything=aim.everything)}
        self._waiting = [c for c in unread if is_named or c.id in fixes or is_fix(c)]
        waiting = {commit.id for commit in self._waiting}
        if waiting:
            fresh = [fix for fix in self._fixes if fix.commit.id in waiting]
            kept = [fix for fix in fresh if fix.diffs] if is_named else self._first_pass(fresh)
            self.set_aside = [fix.key for fix in set(fresh).difference(kept)]
            yield from self._ranked(kept, {c.id for c in after_last_study(aimed, self._studied)})
        for commit in (c for c in unread if c.id not in waiting and not aim.only_new):
            is_explained = len(reason_in(commit.message).encode(errors="replace")) >= _EXPLAINING
            if is_explained or (discussed and pull_request_of(commit)):
                yield from (fix for fix in self._read([commit]) if 0 < fix.size <= SMALL)

    def related(self, fix: Fix) -> list[Fix]:
        """The other fixes of the same lines or names, those with most in common first."""
        groups = (self._fixes_by_mark.get(mark, []) for mark in sorted(self._marks(fix)))
        shared = Counter(other for group in groups if len(group) <= _FEW_FIXES for other in group)
        # Unless a fix has few lines, one of them in common is mostly chance.
        least = 1 if fix.size <= _TINY else 2
        others = [other for other, marks in shared.most_common() if marks >= least]
        return [other for other in others if other.key != fix.key][:_MOST_RELATED]

    def _aimed(self) -> list[Commit]:
        project, aim = self._project, self._aim
        repo, limit = project.repo, -1 if aim.everything or aim.since else WINDOW
        stops = [repo.commit(aim.since)] if aim.since else []
        ids = list(walk(repo, project.status.head, stops, limit))
        if aim.paths or aim.commits:
            there = [commit for path in aim.paths for commit in commits_changing(repo, path, limit)]
            later = set(ids) if stops else set(there)
            ids = list(dict.fromkeys([*filter(later.__contains__, there), *aim.commits]))
        commits = [c for c in project.history.commits(ids) if not (is_bot(c) or is_routine(c))]
        return after_last_study(commits, self._studied) if aim.only_new else commits

    def _ranked(self, fixes: Sequence[Fix], new: Collection[str]) -> Iterator[Fix]:
        """The fixes since the last study, then the most promising, then the newest."""
        left = set(fixes)
        for best in sorted(fixes, key=lambda fix: (fix.commit.id not in new, -self._promise(fix))):
            if best in left:
                # Related fixes go together, so that one reader sees them all and writes one card.
                together = [fix for fix in (best, *self.related(best)) if fix in left]
                left.difference_update(together)
                yield from together

    def _first_pass(self, fixes: Sequence[Fix]) -> list[Fix]:
        """The fixes of whose code something is left. One that landed twice counts once."""
        distinct = {(*fix.commit.paths, *fix.removed, "", *fix.added): fix for fix in fixes}
        return [
            fix
            for fix in distinct.values()
            if any(diff.path in self.today.texts for diff in fix.diffs) or self._names(fix)
            if not all(re.search(_LOOKS_OR_WORDS, diff.path) for diff in fix.diffs)
            if fix.size > SMALL or any(map(_changes_code, fix.diffs))
        ]

    def _promise(self, fix: Fix) -> int:
        """How many signs it has of a mistake that can be made again. Each counts the same."""
        now = "\n".join(self.today.texts.get(diff.path, "") for diff in fix.diffs)
        telling = [line for line in fix.added if len(line) >= _TELLING_LINE]
        signs = (
            fix.size <= SMALL,
            any(line in now for line in telling),
            bool(self.related(fix)),
            bool(fix.taken_out & self._names(fix)),  # What it replaced is still in use.
            bool(reason_in(fix.commit.message)) or any(map(is_test, fix.commit.paths)),
        )
        return sum(signs)

    @cached_property
    def _fixes(self) -> list[Fix]:
        """The fixes that wait, and the others to which they may be related."""
        others = self._project.history.fixes(everything=self._aim.everything)
        return self._read({commit.id: commit for commit in (*self._waiting, *others)}.values())

    @cached_property
    def _fixes_by_mark(self) -> dict[str, list[Fix]]:
        found = defaultdict(list)
        for fix in self._fixes:
            for mark in self._marks(fix):
                found[mark].append(fix)
        return found

    def _marks(self, fix: Fix) -> set[str]:
        """The lines and names that it changed. A large fix would be related to everything."""
        if fix.size > 2 * SMALL:
            return set()
        lines = set(fix.removed) ^ set(fix.added)
        return {line for line in lines if len(line) >= _TELLING_LINE} | self._names(fix)

    def _names(self, fix: Fix) -> set[str]:
        changed = fix.taken_out | fix.brought_in
        return {name for name in changed if 0 < len(self.today.files_with(name)) <= _FEW_FILES}

    def with_texts(self, fix: Fix) -> Fix:
        """The fix with the whole texts of its files, which are too much to keep for them all."""
        return Fix(*next(self._diffs([fix.commit])))

    def _read(self, commits: Collection[Commit]) -> list[Fix]:
        """A commit whose files a partial clone lacks is left for later."""
        changes = [change for c in commits for change in c.changes if is_code(change.path)]
        self.today.withheld.look_up(path for c in changes for path in (c.path, c.old_path))
        fitting = {c.id: c for c in commits if sum(map(is_code, c.paths)) <= _MOST_FILES}
        fixes = [
            Fix(commit, [diff._replace(old_text="", new_text="") for diff in diffs])
            for commit, diffs in self._diffs(list(fitting.values()))
        ]
        return fixes + [Fix(commit, []) for commit in commits if commit.id not in fitting]

    def _diffs(self, commits: Sequence[Commit]) -> Iterator[tuple[Commit, list[FileDiff]]]:
        def is_wanted(path: str) -> bool:
            return is_code(path) and path not in self.today.withheld

        for commit, diffs in self._project.history.diffs(commits, is_wanted):
            shown = (diff for diff in diffs if may_show(diff.old_text) and may_show(diff.new_text))
            yield commit, [diff for diff in shown if diff.hunks]


def _changes_code(diff: FileDiff) -> bool:
    """Whether it changes more than comments and empty lines. Indentation may be what was fixed."""

    def code(lines: Sequence[str]) -> list[str]:
        source = Source("\n".join(lines), syntax_of(diff.path))
        return [line.rstrip() for line in source.lines if line.strip()]

    return any(code(hunk.removed) != code(hunk.added) for hunk in diff.hunks)
