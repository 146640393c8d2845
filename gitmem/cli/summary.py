"""The sentences that several commands end with."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gitmem.cards.states import Verdict
from gitmem.cli.output import say
from gitmem.text import clip, count, one_line

if TYPE_CHECKING:
    from gitmem.guard.check import UndoneFix
    from gitmem.index.state import StaleLine
    from gitmem.ops.impact import Impact
    from gitmem.project import Project

_IMPACT_LINES = 5
_FIXES_NAMED = 3
_EFFECTS = {
    Verdict.DOUBTFUL: (
        "puts {} in doubt",
        "Still true? `git mem confirm ID`. Details: `git mem verify`.",
        "Or answer in the message, with a line `Confirms: ID` or `Retires: ID`.",
    ),
    Verdict.GONE: (
        "removes the code under {}",
        "Done with? `git mem forget ID`, or a line `Retires: ID` in the message.",
        "True of other code? `git mem confirm ID --anchor PATH:A-B`.",
    ),
}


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


def impact_lines(impact: Impact) -> list[str]:
    """A few lines on what a commit does to the memory."""
    from gitmem.cards.card import short_id

    lines = []
    for verdict, (effect, *advice) in _EFFECTS.items():
        if not (doubted := [e for e in impact.doubted if e.finding.verdict == verdict]):
            continue
        lines.append(f"gitmem: this commit {effect.format(count(len(doubted), 'card'))}:")
        for entry in doubted[:_IMPACT_LINES]:
            reason = clip(entry.finding.reason, 120)
            lines.append(f"  {short_id(entry.id)}  {clip(entry.card.text, 100)} ({reason})")
        more = f"{len(doubted) - _IMPACT_LINES} more. " * (len(doubted) > _IMPACT_LINES)
        lines += [f"  {more}{advice[0]}", f"  {advice[1]}"]
    for entry, path in impact.left_out[:_IMPACT_LINES]:
        partner = " or ".join(one.lstrip("/") for one in entry.paths if one.lstrip("/") != path)
        lines.append(f"gitmem: {path} usually changes with {partner}, but is not in this commit.")
    return lines


def stale_listing(stale: list[StaleLine]) -> list[str]:
    """The first few lines of hand-written rules that mention something which has gone."""
    lines = [f"  {one_line(str(line))}" for line in stale[:_IMPACT_LINES]]
    more = len(stale) - len(lines)
    return lines + [f"  and {more:,} more: see `git mem verify`."] * bool(more)


def undone_lines(undone: list[UndoneFix]) -> list[str]:
    """A few lines on the past fixes that a commit undoes."""
    from gitmem.guard.check import describe

    lines = []
    for one in undone[:_FIXES_NAMED]:
        first, *rest = describe(one)
        lines += [f"gitmem: {one.path}:{one.line}: {first}", *(f"  {line}" for line in rest)]
    if more := len(undone[_FIXES_NAMED:]):
        lines.append(f"gitmem: and {more:,} more. `git mem check --base HEAD^` will list them.")
    return lines
