"""Take in fetched memory, mine new commits, check every card and write the rules.

It needs no set-up, and never touches HEAD, the index or your files. The first run reads the last
2,000 commits; later runs read only what is new. In a pre-commit hook it says which cards the
commit puts in doubt, and always lets the commit through.

Examples:
  git mem sync
  git mem sync --all
  git mem sync --since v2.0
"""

from __future__ import annotations

import os

from gitmem.project import Project
from gitmem.sync import Synced, sync
from gitmem.terminal import summary
from gitmem.terminal.output import say, show_json
from gitmem.terminal.progress import ProgressBar
from gitmem.text import count

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace


def configure(parser: ArgumentParser) -> None:
    from gitmem.commands.parser import json_option

    span = parser.add_mutually_exclusive_group()
    span.add_argument("--since", metavar="REV", help="read the commits after this one")
    span.add_argument("--all", action="store_true", help="read the whole history")
    json_option(parser)


def in_git_hook() -> bool:
    """git gives a commit's hooks the index to use; the pre-commit framework announces itself."""
    return "GIT_INDEX_FILE" in os.environ or os.environ.get("PRE_COMMIT") == "1"


def shortcut(words: list[str]) -> int | None:
    return None if words else _sync(None, everything=False, as_json=False)


def run(args: Namespace) -> int:
    return _sync(args.since, everything=args.all, as_json=args.json)


def _sync(since: str | None, *, everything: bool, as_json: bool) -> int:
    hooked = in_git_hook()
    project = Project.open(network=not hooked)
    with ProgressBar("Reading commits") as progress:
        synced = sync(project, since=since, everything=everything, progress=progress)
    summary.say_problems(project)
    if as_json:
        figures = synced._asdict() | {"rendered": synced.rendered._asdict()}
        show_json(figures | project.catalog.tally()._asdict())
    elif hooked:
        _report_on_commit(project, synced)
    else:
        say("\n".join(_summary(project, synced)))
    if complaint := synced.rendered.complaint:
        say(f"git mem: {complaint.rstrip('.')}. The built-in templates were used instead.")
    return 2 if complaint and not hooked else 0


def _report_on_commit(project: Project, synced: Synced) -> None:
    if synced.new:
        say(f"gitmem: {count(len(synced.new), 'new card')}. See `git mem list`.")
    if project.status.dirty and not project.on_memory_branch:
        from gitmem.gate.impact import staged_impact

        for line in summary.impact_lines(
            staged_impact(project.repo, project.catalog, project.status.head)
        ):
            say(line)


def _summary(project: Project, synced: Synced) -> list[str]:
    if project.on_memory_branch:
        return ["The memory itself is checked out here, so there is nothing to mine or render."]
    tally = project.catalog.tally()
    found = count(len(synced.new), "new card") if synced.new else "no new cards"
    lines = [f"Read {count(synced.read, 'commit')}: {found}." if synced.read else "No new commits."]
    if synced.read and synced.unread_older:
        lines[0] += " `git mem sync --all` reads the older ones."
    if synced.refused:
        lines.append(f"Left out {count(synced.refused, 'lesson')} with a secret or past a limit.")
    if synced.waiting:
        lines.append(f"Left {count(synced.waiting, 'commit')} until the remote can be reached.")
    lines.append(summary.rules_line(tally, synced.rendered) if tally.cards else "No cards yet.")
    if tally.untrusted:
        lines.append(f"Withheld until reviewed: {tally.untrusted:,} from other people's commits.")
    return [*lines, summary.next_step(project, tally)]
