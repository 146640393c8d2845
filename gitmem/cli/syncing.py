"""Run a sync for a person or a git hook, and say what came of it."""

from __future__ import annotations

import os
import time

from gitmem.cli.output import ProgressBar, say, show_json
from gitmem.cli.overview import as_lines, next_step, overview, say_problems, stale_listing
from gitmem.clients import Agent, connected, last_start_file
from gitmem.git.repo import Repo
from gitmem.index.state import StaleLine
from gitmem.ops.rules import update_rules
from gitmem.ops.sync import Synced, sync
from gitmem.project import Project
from gitmem.render.rules import commits_rules
from gitmem.stale.check import stale_lines
from gitmem.team.automatic import first_time
from gitmem.text import count

_REFUSALS_NAMED = 3
_STEP_SECONDS = 0.5  # A background run locks the index no longer than an agent's hook will wait.


def sync_aloud(
    project: Project,
    since: str | None = None,
    *,
    everything: bool = False,
    as_json: bool = False,
    setting_up: bool = False,
    stage: bool = False,
) -> int:
    """The first run, and any while `setting_up`, ends by saying how many leads wait."""
    note = _tend_committed_rules(project, stage=stage)
    synced = _sync(project, since, everything=everything)._replace(tracked_rules_note=note)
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
    return 2 if _complain(synced) else 0


def sync_before_commit() -> None:
    project = Project(Repo.discover())
    # A false rule must never be committed, so this step alone has no time limit.
    if commits_rules(project.repo.root, project.settings) and not project.on_memory_branch:
        from gitmem.ops.committed_rules import stage_for_commit

        if note := stage_for_commit(project):
            say(f"git mem: {note}.")
    from gitmem.cli.watchdog import in_time

    with in_time(project):
        project.update_index()
        _review_commit(project)


def _review_commit(project: Project) -> None:
    synced = _sync(project)
    say_new_cards(project, synced)
    if project.status.dirty and not project.on_memory_branch:
        from gitmem.checks.review import Change
        from gitmem.cli.remarks import review_aloud

        review_aloud(Change.staged(project))
    _complain(synced)
    if os.environ.get("PRE_COMMIT") == "1" and "gitmem.hooks" not in project.repo.config:
        _say_how_to_connect(project)


def _say_how_to_connect(project: Project) -> None:
    """The pre-commit framework keeps its copy of gitmem where neither people nor agents find it."""
    has_plugin = os.path.exists(last_start_file(project.repo, Agent.CLAUDE))
    if not has_plugin and first_time(project.repo, "told-how-to-connect"):
        from gitmem.setup.workflows import installed_from

        source = installed_from() or "git+URL, with gitmem's URL from .pre-commit-config.yaml"
        say("gitmem: your coding agent gets only the rule files here. To have its edits checked:")
        say(f"  pipx install {source}\n  git mem init")


def sync_after_git(event: str, arguments: list[str]) -> None:
    from gitmem.cli.watchdog import in_time

    project = Project(Repo.discover())
    with in_time(project):
        is_new = event == "post-checkout" and bool(arguments) and not arguments[0].strip("0")
        _heal(project, is_new_worktree=is_new)
        project.update_index()
        if event == "post-commit":
            _review_revert(project)
        say_new_cards(project, sync(project))
        if event == "post-commit" and (known := project.index.state.answers) and known.trusted:
            from gitmem.ops.answers import outcomes_at_head

            for line in outcomes_at_head(project):
                say(f"gitmem: {line}")


def _review_revert(project: Project) -> None:
    """`git revert` runs no pre-commit hook, so its commit is reviewed once it is made."""
    from gitmem.git.log import made_by_revert

    if project.on_memory_branch or not (parent := made_by_revert(project.repo)):
        return
    from gitmem.checks.review import Change
    from gitmem.cli.remarks import review_aloud

    review_aloud(Change.committed(project, parent, [project.status.head]))


def finish_sync() -> None:
    """Do all that a hook had no time for, without the network. The rules come first."""
    from gitmem.cli.watchdog import in_background

    def finish() -> None:
        while True:
            project = Project(repo)
            project.deadline = time.monotonic() + _STEP_SECONDS
            project.update_index()
            if (indexed := project.index.state.indexed) and indexed.finished:
                break
        update_rules(project := Project(repo))
        say_new_cards(project, sync(project))
        update_rules(Project(repo))  # The work tree may have moved on while history was read.

    in_background(repo := Repo.discover(), finish)


def say_new_cards(project: Project, synced: Synced) -> None:
    new = project.index.some(synced.new)
    if told := [entry for entry in new if entry.live and entry.card.importance > 1]:
        say(f"gitmem: {count(len(told), 'new card')}. See `git mem list`.")
    for line in _refusals(synced):
        say(f"gitmem: {line}")


def _refusals(synced: Synced) -> list[str]:
    lines = [f"Left out, from {one.rstrip('.')}." for one in synced.refused[:_REFUSALS_NAMED]]
    more = len(synced.refused) - len(lines)
    return lines + [f"Likewise {more:,} more; `git mem search --commits` finds them."] * bool(more)


def _tend_committed_rules(project: Project, *, stage: bool) -> str:
    if project.on_memory_branch or not commits_rules(project.repo.root, project.settings):
        return "no rules are committed here" if stage else ""
    from gitmem.ops.committed_rules import stage_rules, tend_rules

    return stage_rules(project) if stage else tend_rules(project)


def _sync(project: Project, since: str | None = None, *, everything: bool = False) -> Synced:
    _heal(project)
    with ProgressBar("Reading commits") as progress:
        synced = sync(project, since=since, everything=everything, progress=progress)
    say_problems(project)
    for stale in project.index.state.stale_exports or ():
        say(f"git mem: {stale}")
    return synced


def _heal(project: Project, *, is_new_worktree: bool = False) -> None:
    """Give a connected agent its files where they are missing, as after `git clean -x`."""
    repo = project.repo
    for agent in [] if project.on_memory_branch else connected(repo):
        from gitmem.setup.layouts import LAYOUTS

        names = (LAYOUTS[agent].hooks, LAYOUTS[agent].servers)
        missing = [name for name in names if not os.path.lexists(os.path.join(repo.root, name))]
        if missing or is_new_worktree:
            from gitmem.setup.agents import install

            install(repo, agent, tracked_too=False)
        restored = [name for name in missing if os.path.lexists(os.path.join(repo.root, name))]
        if restored and not is_new_worktree:
            say(f"gitmem: wrote {' and '.join(restored)} again, for {LAYOUTS[agent].title}.")


def _complain(synced: Synced) -> bool:
    if complaint := synced.rendered.complaint:
        say(f"git mem: {complaint.rstrip('.')}. The built-in templates were used instead.")
    return bool(complaint)


def _say_next_step(project: Project, setting_up: bool) -> None:
    from gitmem.distill.waiting import closing_line

    leads = closing_line(project, again=setting_up) if project.network else ""
    if not (leads and setting_up):  # Once the agent is connected, distilling is the next step.
        say(next_step(project, project.index.tally()))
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
    lines += _refusals(synced)
    if synced.waiting:
        lines.append(f"Left {count(synced.waiting, 'commit')} until the remote can be reached.")
    lines += as_lines(overview(project, tally, synced.rendered, synced.fixes_guarded, len(stale)))
    lines += stale_listing(stale)
    if (checked := project.index.state.stale_lines) and not checked[1]:
        lines.append("Hand-written rules are only partly checked: `git mem verify` does the rest.")
    return lines
