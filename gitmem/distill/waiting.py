"""What waits for a model: fixes that nobody has studied, and conversations that have ended."""

from __future__ import annotations

import os
from collections.abc import Collection
from typing import TYPE_CHECKING, NamedTuple

from gitmem.distill.consent import backend_of
from gitmem.errors import GitmemError
from gitmem.files import write_atomically
from gitmem.index.job_log import open_job_log
from gitmem.ops.studied import key_of, studied_by_team

if TYPE_CHECKING:
    from gitmem.git.log import Commit
    from gitmem.index.job_log import JobLog
    from gitmem.project import Project

SKILL = "gitmem-distill"
_ENOUGH = 3  # New fixes, for the user to be reminded of them.


class Progress(NamedTuple):
    studied: int = 0  # Read by a model, or set aside by the first pass.
    fixes: int = 0
    new: int = 0  # Those that wait, and came after the last study.

    def __str__(self) -> str:
        return f"{self.studied:,} of {_fixes(self.fixes)} studied."


def studied_keys(project: Project, log: JobLog) -> set[str]:
    """What this clone or a teammate has sent to a model."""
    return log.done_or_in_flight() | studied_by_team(project)


def taught_commits(project: Project) -> set[str]:
    """The commits from which a model or an agent has written a card, as at the time of a fix."""
    cards = (entry.card for entry in project.index.select(cites=True))
    return {commit for c in cards if c.origin in ("model", "agent") for commit in c.commits}


def after_last_study(commits: list[Commit], studied: Collection[str]) -> list[Commit]:
    """`commits` are newest first."""
    return commits[: next((at for at, c in enumerate(commits) if key_of(c) in studied), None)]


def progress(project: Project, log: JobLog, *, deep: bool = True) -> Progress:
    """No diff is read. With `deep`, older fixes count too once a study has reached them."""
    if not project.status.head or project.on_memory_branch:
        return Progress()
    fixes, taught = project.history.fixes(), taught_commits(project)
    set_aside, studied = log.fixes(set_aside=True), log.done() | studied_by_team(project)
    if deep and (set_aside | log.fixes()).difference(map(key_of, fixes)):
        fixes = project.history.fixes(everything=True)
    over = studied | set_aside
    left = {fix.id for fix in fixes if fix.id not in taught and key_of(fix) not in over}
    new = sum(fix.id in left for fix in after_last_study(fixes, studied))
    return Progress(len(fixes) - len(left), len(fixes), new)


def new_fixes(project: Project) -> int:
    """How many to remind the user of: none once distilling is turned off, or while it runs."""
    if project.repo.config.get("gitmem.distill") == "off":
        return 0
    try:
        with open_job_log(project.repo, wait=0, create=False) as log:
            return progress(project, log, deep=False).new
    except GitmemError:
        return 0


def closing_line(project: Project, *, again: bool = False) -> str:
    """For the end of a first `sync`, and with `again` of any `init`. Empty if no fix waits."""
    marker = project.repo.state_path("fixes-offered", shared=True)
    if os.path.exists(marker) and not again:
        return ""
    write_atomically(marker, b"")
    return _offer(project, waiting, "Type") if (waiting := new_fixes(project)) else ""


def brief_line(project: Project) -> str:
    """For the start of a conversation. Empty unless enough fixes have gathered."""
    waiting = new_fixes(project)
    return _offer(project, waiting, "The user can type") if waiting >= _ENOUGH else ""


def distill_step(project: Project) -> str:
    """As a next step, if enough fixes wait."""
    if (waiting := new_fixes(project)) < _ENOUGH:
        return ""
    return f"type {_command(project)} to learn from {_fixes(waiting)}"


def _offer(project: Project, waiting: int, verb: str) -> str:
    waits = "1 fix waits" if waiting == 1 else f"{waiting:,} fixes wait"
    return f"{waits} to be studied. {verb} {_command(project)} to find the same bugs elsewhere."


def _fixes(number: int) -> str:
    return "1 fix" if number == 1 else f"{number:,} fixes"


def _command(project: Project) -> str:
    ways = {
        ".claude": f"`/{SKILL}` in Claude Code",
        ".agents": f'"use the {SKILL} skill" in your agent',
    }
    if backend_of(project.repo):
        return "`git mem distill`"
    root = project.repo.root
    installed = (
        way for name, way in ways.items() if os.path.isdir(f"{root}/{name}/skills/{SKILL}")
    )
    return next(installed, f"`/{SKILL}` in Claude Code, after `git mem init`,")
