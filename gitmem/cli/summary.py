"""The sentences that several commands end with."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gitmem.cards.states import Verdict
from gitmem.cli.output import say
from gitmem.text import one_line

if TYPE_CHECKING:
    from gitmem.index.state import StaleLine
    from gitmem.project import Project

_STALE_LINES = 5


def say_template_fault(project: Project) -> None:
    """After an operation: say if the rules had to be written without the team's templates."""
    if (last := project.index.state.rendered) and last[1].complaint:
        say(f"git mem: {last[1].complaint}")


def say_problems(project: Project) -> int:
    problems = project.index.problems().values()
    for problem in problems:
        say(f"git mem: cannot read {problem}")
    return len(problems)


def say_conflicts(project: Project) -> None:
    from gitmem.cards.card import short_id

    for entry in project.index.select(verdicts=[Verdict.CONFLICT]):
        name = short_id(entry.id)
        say(f"{name} is withheld: {entry.reason}. `git mem show {name}` shows how to settle it.")


def stale_listing(stale: list[StaleLine]) -> list[str]:
    """The first few lines of hand-written rules that mention something which has gone."""
    lines = [f"  {one_line(str(line))}" for line in stale[:_STALE_LINES]]
    more = len(stale) - len(lines)
    return [*lines, f"  and {more:,} more: see `git mem verify`."] if more else lines
