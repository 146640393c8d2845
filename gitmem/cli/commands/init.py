"""Set gitmem up in this clone: find the team's memory, install the hooks, and sync.

It is the same command for the first person and for each teammate, and is safe to repeat. Existing
hooks and settings are kept. It publishes nothing, but asks once whether your project cards may
join the team's pull request by themselves from now on; --share or --no-share answers beforehand.

Examples:
  git mem init
  git mem init --agent codex --agent copilot
  git mem init --no-claude --commit-rules
  git mem init --ci github
"""

from __future__ import annotations

from argparse import ArgumentParser, BooleanOptionalAction, Namespace

from gitmem.cli.output import ask, is_interactive, say
from gitmem.cli.syncing import sync_aloud
from gitmem.clients import Agent
from gitmem.ops.committed_rules import begin_rules
from gitmem.project import Project, open_project
from gitmem.setup.install import init
from gitmem.setup.layouts import LAYOUTS
from gitmem.team import automatic, share


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    names = [agent.value for agent in Agent]
    add("--agent", action="append", choices=names, help="connect this agent too; repeatable")
    add("--store", choices=share.STORES, help="keep accepted cards on a branch, or in notes")
    add("--commit-rules", action="store_true", help="put accepted cards' rules in tracked files")
    add("--no-hooks", action="store_true", help="install no git hooks")
    add("--no-claude", action="store_true", help="leave Claude Code's settings alone")
    add("--share", action=BooleanOptionalAction, help="send your project cards for review unasked")
    add("--ci", choices=["github", "gitlab"], help="write the jobs that check and propose cards")
    add("--ci-source", metavar="URL", help="where the workflows install gitmem from")


def run(args: Namespace) -> int:
    project = open_project(network=True)
    done = init(
        project,
        store=args.store,
        hooks=not args.no_hooks,
        claude=not args.no_claude,
        others=[Agent(name) for name in args.agent or ()],
        commit_rules=args.commit_rules,
        ci=args.ci,
        ci_source=args.ci_source,
    )
    if done.unreachable:
        say(f"git mem: {done.unreachable}. Run `git mem pull` once it can be reached.")
    elif project.policy.remote and project.policy.shared:
        say(f"Found the team's memory on {project.policy.remote}.")
    if done.git_hooks:
        say("Installed the git hooks.")
    for layout in (LAYOUTS[agent] for agent in done.agents):
        approval = layout.approval and f" In {layout.title}, {layout.approval}."
        say(f"Gave {layout.title} the hooks, the MCP server and the skills.{approval}")
    for note in done.notes:
        say(note)
    for agent in done.noticed:
        say(f"Found signs of {LAYOUTS[agent].title}: `git mem init --agent {agent}` connects it.")
    _settle_sharing(project, args.share, starts_team=bool(args.ci and project.policy.remote))
    project = open_project(network=True)
    if args.commit_rules and not project.on_memory_branch:
        begin_rules(project)
    return sync_aloud(project, setting_up=True)


def _settle_sharing(project: Project, shares: bool | None, *, starts_team: bool) -> None:
    if shares is None and is_interactive() and automatic.is_unanswered(project, starts_team):
        answer = ask(f"{automatic.QUESTION} [y/n]")
        shares = {"y": True, "n": False}.get(answer[:1])
    if shares is not None:
        project.repo.set_config(automatic.SHARE_SETTING, str(shares).lower())
    if shares:
        say("Your project cards will join the team's pull request. `init --no-share` stops that.")
