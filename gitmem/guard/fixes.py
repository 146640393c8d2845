"""The guarded fixes of a checkout: keep their index current, count them and list them."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence

from gitmem.files import signature
from gitmem.index.fixes import Fix, FixIndex, Progress
from gitmem.project import Project

_HOOK_SECONDS = 0.5  # What one step of the guard may take of a hook's time.


def deadline_for(project: Project) -> float:
    """By `time.monotonic`, when work begun now must stop. Only a hook has a limit."""
    return time.monotonic() + (_HOOK_SECONDS if project.in_hook else float("inf"))


def fix_index(project: Project, head: str, *, everything: bool = False) -> FixIndex:
    """The index, brought to the commit `head` as far as a hook's time allows."""
    index = FixIndex(project.repo, in_hook=project.in_hook)
    shallow = signature(f"{project.repo.common_dir}/shallow")
    now = Progress(head, repr([shallow, project.settings.ignore]))

    def bring_up_to_date() -> None:
        last = index.progress
        has_work = everything or last.unfinished or (last.deferred and project.network)
        if head and (has_work or (last.head, last.inputs) != (now.head, now.inputs)):
            from gitmem.guard.update import update

            deadline = min(deadline_for(project), project.deadline)
            update(project, index, now, deadline, everything=everything)

    index.database.guarded(bring_up_to_date)
    return index


def count_guarded(project: Project, *, everything: bool = False) -> int:
    """How many fixes still have code at HEAD. `everything` first reads older history."""
    if not project.status.head or project.on_memory_branch:
        return 0
    index = fix_index(project, project.status.head, everything=everything)
    return index.progress.guarded


def guarded_fixes(
    project: Project, keep: Callable[[Fix], object] = bool, *, asked: bool = False
) -> list[tuple[Fix, list[str]]]:
    """The guarded fixes that `keep` chooses, newest first, each with the files where it stands."""
    index = fix_index(project, project.status.head)
    chosen = [(fix, paths) for fix, paths in index.still_present() if keep(fix)]
    fixes = hide_untrusted_text(project, [fix for fix, _ in chosen]) if chosen else []
    return [(fix, paths) for fix, (_, paths) in zip(fixes, chosen, strict=True)]


def hide_untrusted_text(project: Project, fixes: Sequence[Fix]) -> list[Fix]:
    """The fixes, without the text of those that are not trusted or that command an agent.

    What has landed on the default branch was reviewed as code, so it is quoted in any team.
    """
    from gitmem.cards.injection import commanded
    from gitmem.index.trust import trusted_commits

    commits = [fix.commit for fix in fixes]
    trusted = trusted_commits(project.repo, project.policy, commits, asked=True)
    trusted -= {fix.commit for fix in fixes if any(commanded(f"{fix.subject}. {fix.reason}"))}
    return [fix if fix.commit in trusted else Fix(fix.commit, fix.is_revert) for fix in fixes]
