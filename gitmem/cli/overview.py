"""The state of the memory, in the same words wherever it is given."""

from collections.abc import Mapping

from gitmem.cli.output import say
from gitmem.clients import has_agent_hooks
from gitmem.index.entry import CountedAs, Route
from gitmem.index.index import Tally
from gitmem.index.state import Rendered
from gitmem.project import Project
from gitmem.text import count

LABEL_WIDTH = 16
UNCONNECTED = "private, until `git mem init` connects an agent"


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
    share = f"{told:,} of {count(tally.cards, 'card')}{how}"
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
        "Told to agents": share if tally.cards else "no cards yet",
        "To review": count(tally.drafts, "draft") if tally.drafts else "",
        "In doubt": count(tally.in_doubt, "card") if tally.in_doubt else "",
        "Guarded": count(guarded, "past fix"),
        "Not told": listed(others),
        "Stale rules": f"{count(stale, 'reference')} to code that has gone" if stale else "",
    }


def listed(numbers: Mapping[str, int]) -> str:
    return "; ".join(f"{number:,} {name}" for name, number in numbers.items() if number)


def say_problems(project: Project) -> int:
    problems = project.index.problems().values()
    for problem in problems:
        say(f"git mem: cannot read {problem}")
    return len(problems)
