"""Run a sync, and say what came of it."""

import os

from gitmem.cli.output import ProgressBar, say, show_json
from gitmem.cli.overview import LABEL_WIDTH, overview, say_problems
from gitmem.clients import CLIENTS, connected
from gitmem.index.state import StaleLine
from gitmem.ops.sync import Synced, sync
from gitmem.project import Project
from gitmem.render.rules import commits_rules
from gitmem.stale.check import stale_lines
from gitmem.text import count, one_line

_REFUSALS_NAMED = 3
_STALE_LINES = 5


def sync_aloud(
    project: Project,
    since: str | None = None,
    *,
    everything: bool = False,
    as_json: bool = False,
    setting_up: bool = False,
    stage: bool = False,
) -> int:
    """The first run, and any while `setting_up`, ends by saying how many fixes wait for study."""
    note = _tend_committed_rules(project, stage=stage)
    synced = sync_with_progress(project, since, everything=everything)
    synced = synced._replace(tracked_rules_note=note)
    if note:
        say(f"git mem: {note}.")
    stale = stale_lines(project, quick=True)
    if as_json:
        figures = synced._asdict() | {"rendered": synced.rendered._asdict()}
        figures["stale_lines"] = [line._asdict() for line in stale]
        show_json(figures | project.index.tally()._asdict())
    else:
        say("\n".join(_summary(project, synced, stale)))
        # Finding the next step asks git several things, which a run with nothing new is spared.
        if (synced.read or setting_up) and not project.on_memory_branch:
            _say_next_step(project, setting_up)
    return 2 if complain(synced) else 0


def refusals(synced: Synced) -> list[str]:
    lines = [f"Left out, from {why.rstrip('.')}." for why in synced.refused[:_REFUSALS_NAMED]]
    if more := len(synced.refused) - len(lines):
        lines.append(f"Likewise {more:,} more; `git mem search --commits` finds them.")
    return lines


def _tend_committed_rules(project: Project, *, stage: bool) -> str:
    if project.on_memory_branch or not commits_rules(project.repo.root, project.settings):
        return "no rules are committed here" if stage else ""
    from gitmem.ops.committed_rules import stage_rules, tend_rules

    return stage_rules(project) if stage else tend_rules(project)


def sync_with_progress(
    project: Project, since: str | None = None, *, everything: bool = False
) -> Synced:
    heal(project)
    with ProgressBar("Reading commits") as progress:
        synced = sync(project, since=since, everything=everything, progress=progress)
    say_problems(project)
    for stale in project.index.state.stale_exports or ():
        say(f"git mem: {stale}")
    return synced


def heal(project: Project, *, is_new_worktree: bool = False) -> None:
    """Give a connected agent its files where they are missing, as after `git clean -x`."""
    repo = project.repo
    for agent in connected(repo):
        names = (CLIENTS[agent].hooks, CLIENTS[agent].servers)
        missing = [name for name in names if not os.path.lexists(os.path.join(repo.root, name))]
        if (missing or is_new_worktree) and not project.on_memory_branch:
            from gitmem.setup.agents import install

            install(repo, agent, tracked_too=False)
        restored = [name for name in missing if os.path.lexists(os.path.join(repo.root, name))]
        if restored and not is_new_worktree:
            say(f"gitmem: wrote {' and '.join(restored)} again, for {CLIENTS[agent].title}.")


def complain(synced: Synced) -> bool:
    if complaint := synced.rendered.complaint:
        say(f"git mem: {complaint.rstrip('.')}. The built-in templates were used instead.")
    return bool(complaint)


def _say_next_step(project: Project, setting_up: bool) -> None:
    from gitmem.cli.next_step import next_step
    from gitmem.distill.waiting import closing_line

    leads = closing_line(project, again=setting_up) if project.network else ""
    if not (leads and setting_up):  # Once the agent is connected, distilling is the next step.
        say(next_step(project))
    if leads:
        say(leads)


def _summary(project: Project, synced: Synced, stale: list[StaleLine]) -> list[str]:
    if project.on_memory_branch:
        return ["The memory itself is checked out here, so there is nothing to mine or render."]
    tally = project.index.tally()
    found = count(len(synced.new), "new card") if synced.new else "no new cards"
    lines = [f"Read {count(synced.read, 'commit')}: {found}." if synced.read else "No new commits."]
    if synced.read and synced.unread_older:
        lines[0] += " --all reads the older ones."
    lines += refusals(synced)
    if synced.waiting:
        lines.append(f"Left {count(synced.waiting, 'commit')} until the remote can be reached.")
    rows = overview(project, tally, synced.rendered, synced.fixes_guarded, len(stale))
    lines += [f"{label:<{LABEL_WIDTH}}{text}" for label, text in rows.items() if text]
    lines += [f"  {one_line(str(line))}" for line in stale[:_STALE_LINES]]
    if more := len(stale[_STALE_LINES:]):
        lines.append(f"  and {more:,} more: see `git mem verify`.")
    if (checked := project.index.state.stale_lines) and not checked[1]:
        lines.append("Hand-written rules are only partly checked: `git mem verify` does the rest.")
    return lines
