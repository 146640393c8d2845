"""The state of the memory, in the same words wherever it is given, and the one next step."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from gitmem.cards.card import Verdict, short_id
from gitmem.cli.output import say
from gitmem.clients import has_agent_hooks
from gitmem.index.entry import CountedAs, Route
from gitmem.index.index import Tally
from gitmem.index.state import Rendered
from gitmem.project import Project
from gitmem.text import count, one_line

if TYPE_CHECKING:
    from gitmem.index.state import StaleLine
    from gitmem.project import Project

LABEL_WIDTH = 16
UNCONNECTED = "private, until `git mem init` connects an agent"
_STALE_LINES = 5


def overview(
    project: Project, tally: Tally, rendered: Rendered | None, guarded: int, stale: int
) -> dict[str, str]:
    """Rows by label. Each card is told, in doubt or counted under "Not told"."""
    by_hook = tally.by_hook if tally.by_hook and has_agent_hooks(project.repo) else 0
    otherwise: dict[str, int] = {
        Route.OWN_FILE: tally.in_own_file,
        Route.BRIEF: tally.in_brief,
        Route.HOOK: by_hook,
        Route.PATTERN: tally.by_pattern,
    }
    in_rules = rendered.cards if rendered else 0
    told = in_rules + sum(otherwise.values())
    how = f" ({listed(otherwise)})" if told > in_rules else ""
    lacking = CountedAs.OVER_BUDGET if rendered else "waiting for `git mem sync`"
    others = {
        lacking: tally.for_rules - in_rules,
        UNCONNECTED: tally.by_hook - by_hook,
        CountedAs.SEARCHED: tally.searched,
        CountedAs.NO_FILE: tally.no_file,
        CountedAs.UNTRUSTED: tally.untrusted,
        CountedAs.GONE: tally.gone,
        CountedAs.REPLACED: tally.superseded,
        CountedAs.OUTDATED: tally.outdated,
    }
    return {
        "Told to agents": f"{told:,} of {count(tally.cards, 'card')}{how}"
        if tally.cards
        else "no cards yet",
        "To review": count(tally.drafts, "draft") if tally.drafts else "",
        "In doubt": count(tally.in_doubt, "card") if tally.in_doubt else "",
        "Guarded": f"{guarded:,} past {'fix' if guarded == 1 else 'fixes'}",
        "Not told": listed(others),
        "Stale rules": f"{count(stale, 'reference')} to code that has gone" if stale else "",
    }


def listed(numbers: Mapping[str, int]) -> str:
    return "; ".join(f"{number:,} {name}" for name, number in numbers.items() if number)


def as_lines(rows: Mapping[str, str]) -> list[str]:
    return [f"{label:<{LABEL_WIDTH}}{text}" for label, text in rows.items() if text]


def next_step(
    project: Project, tally: Tally, *, is_synced: bool = True, asked: bool = False
) -> str:
    """Only if `asked`, as by `status`, are cards checked against other branches."""
    return f"Next: {next(_steps(project, tally, is_synced, asked))}."


def _steps(project: Project, tally: Tally, is_synced: bool, asked: bool) -> Iterator[str]:
    """The most pressing first. A command is named only if it has work to do."""
    from gitmem.cli.sharing import sharing_steps
    from gitmem.distill.waiting import distill_step

    if not is_synced:
        yield "`git mem sync` reads the history and writes the rules"
    if "gitmem.hooks" not in project.repo.config:
        yield "`git mem init` keeps this current, and connects your agent"
    if tally.in_doubt and (rivals := project.index.select(verdicts=[Verdict.CONFLICT])):
        yield f"`git mem show {short_id(rivals[0].id)}` shows a conflict to settle"
    if asked and (tally.in_doubt or tally.gone):
        from gitmem.ops.unpulled import pull_command, unpulled

        if early := unpulled(project, project.index.doubted()):
            yield f"`{pull_command(project)}` brings the code for {count(len(early), 'card')}"
    if tally.in_doubt:
        yield "`git mem verify` shows why each card is in doubt"
    if (checked := project.index.state.stale_lines) and checked[2]:
        yield "`git mem verify` lists the hand-written lines to mend"
    yield from sharing_steps(project)
    if tally.outdated:
        yield "`git mem tidy` retires the drafts that are no longer mined"
    if asked and tally.gone:
        from gitmem.ops.tidy import gone_everywhere

        if gone_everywhere(project, quick=True):
            yield "`git mem tidy` retires the cards whose code is gone"
    if step := distill_step(project):
        yield step
    if tally.live:
        yield "`git mem list` shows what agents are told"
    yield "put a line such as `Gotcha: …` or `Decision: …` in a commit message, to make a card"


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
