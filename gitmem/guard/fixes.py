"""The guarded fixes of a checkout: count them, list them, and find those that a change undoes."""

import math
import time
from collections.abc import Callable, Collection, Sequence
from functools import cache
from typing import NamedTuple

from gitmem.files import signature
from gitmem.index.fixes import Fix, FixIndex, Progress
from gitmem.project import Project

_HOOK_SECONDS = 0.5  # What one step of the guard may take of a hook's time.


class UndoneFix(NamedTuple):
    fix: Fix  # Its `tests` are those that still exist.
    path: str
    line: int
    restores: bool  # Whether the code that it replaced is back.


def _deadline_for(project: Project) -> float:
    """By `time.monotonic`, when work begun now must stop. Only a hook has a limit."""
    return time.monotonic() + (_HOOK_SECONDS if project.in_hook else math.inf)


def _fix_index(project: Project, head: str, *, everything: bool = False) -> FixIndex:
    """The index, brought to the commit `head` as far as a hook's time allows."""
    index = FixIndex(project.repo, in_hook=project.in_hook)
    shallow = signature(f"{project.repo.common_dir}/shallow")
    now = Progress(head, repr([shallow, project.settings.ignore]))

    def bring_up_to_date() -> None:
        last = index.progress
        has_work = everything or last.unfinished or (last.deferred and project.catches_up)
        if head and (has_work or (last.head, last.inputs) != (now.head, now.inputs)):
            from gitmem.guard.update import update

            # A git hook has a deadline of its own, past which a background run takes over.
            deadline = project.deadline if project.deadline < math.inf else _deadline_for(project)
            update(project, index, now, deadline, everything=everything)

    index.database.guarded(bring_up_to_date)
    return index


def count_guarded(project: Project, *, everything: bool = False) -> int:
    """How many fixes still have code at HEAD. `everything` first reads older history."""
    if not project.status.head or project.on_memory_branch:
        return 0
    index = _fix_index(project, project.status.head, everything=everything)
    return index.progress.guarded


def guarded_fixes(
    project: Project, keep: Callable[[Fix], object] = bool
) -> list[tuple[Fix, list[str]]]:
    """The guarded fixes that `keep` chooses, newest first, each with the files where it stands."""
    index = _fix_index(project, project.status.head)
    chosen = [(fix, paths) for fix, paths in index.still_present() if keep(fix)]
    fixes = _hide_untrusted_text(project, [fix for fix, _ in chosen])
    return [(fix, paths) for fix, (_, paths) in zip(fixes, chosen, strict=True)]


def find_undone(
    project: Project,
    base: str,
    before: Callable[[str], str],
    after: Callable[[str], str],
    paths: Collection[str],
    changed: Callable[[], Collection[str]],
) -> list[UndoneFix]:
    """The fixes under the commit `base` that a change undoes in these files, newest first.

    `before` and `after` give a file's text, or none, and `changed` lists all the changed files.
    """
    index, before, after = _fix_index(project, base), cache(before), cache(after)
    # A file that `base` lacks may be a renamed one, which only the whole change shows.
    is_known = all(project.repo.objects.describe(f"{base}:{path}") for path in paths)
    if not (hunks := index.hunks_in(paths if is_known else {*paths, *changed()})):
        return []
    from gitmem.guard.detect import Edits, undoing
    from gitmem.guard.hunks import FixHunk

    by_fix: dict[str, list[tuple[str, FixHunk]]] = {}
    for hunk in hunks:
        by_fix.setdefault(hunk.commit, []).append((hunk.path, FixHunk(*hunk.lines)))
    deadline = _deadline_for(project)
    edits = Edits(before, after, changed, deadline)
    # A fix that was also cherry-picked to a branch and merged is in the history twice.
    found: dict[tuple[object, str], UndoneFix] = {}
    for fix, _ in index.still_present(by_fix):
        if time.monotonic() < deadline and (touched := edits.touching(by_fix[fix.commit])):
            how = undoing(touched, by_fix[fix.commit], edits, only_exact=fix.is_inferred)
            if how and how.path in paths:
                fix = fix._replace(tests=list(filter(before, fix.tests)))
                found.setdefault((how, fix.subject), UndoneFix(fix, *how))
    fixes = _hide_untrusted_text(project, [undone.fix for undone in found.values()])
    return [undone._replace(fix=fix) for undone, fix in zip(found.values(), fixes, strict=True)]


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


def _hide_untrusted_text(project: Project, fixes: Sequence[Fix]) -> list[Fix]:
    """The fixes, without the text of those that are not trusted or that command an agent.

    What has landed on the default branch was reviewed as code, so it is quoted in any team.
    """
    if not fixes:
        return []
    from gitmem.cards.secrets import commanded
    from gitmem.index.provenance import trusted_commits

    commits = [fix.commit for fix in fixes]
    trusted = trusted_commits(project.repo, project.policy, commits, asked=True)
    trusted -= {fix.commit for fix in fixes if any(commanded(f"{fix.subject}. {fix.reason}"))}
    return [fix if fix.commit in trusted else Fix(fix.commit, fix.is_revert) for fix in fixes]
