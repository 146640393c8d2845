"""Commands that set gitmem up in a clone, and say whether it works."""

import time
from argparse import BooleanOptionalAction, Namespace

from gitmem.checks.evidence import evidence
from gitmem.checks.scan import Scan
from gitmem.cli.cards import hanging
from gitmem.cli.commands import argument, command, json_option
from gitmem.cli.next_step import next_step
from gitmem.cli.output import ask, is_interactive, say, show_json
from gitmem.cli.overview import LABEL_WIDTH, listed, overview, say_problems
from gitmem.cli.syncing import sync_aloud
from gitmem.clients import Agent
from gitmem.distill.consent import Spend, is_automatic, read_spend
from gitmem.errors import GitmemError
from gitmem.git.log import ahead_and_behind
from gitmem.git.repo import Repo
from gitmem.guard.fixes import count_guarded
from gitmem.ops.committed_rules import begin_rules
from gitmem.project import Project, open_project
from gitmem.render.rules import last_rendered
from gitmem.setup.doctor import Fault, faults, lost_set_up
from gitmem.setup.install import init, uninstall
from gitmem.stale.check import stale_lines
from gitmem.store.location import NOTES_REF
from gitmem.team import automatic, share
from gitmem.team.proposals import only_here, open_proposals
from gitmem.text import count

_SCAN_SECONDS = 5
_STORE_FIELDS = ("ref", "remote", "shared", "review_required")


@command(
    argument(
        "--agent",
        action="append",
        choices=[agent.value for agent in Agent],
        help="connect this agent too; repeatable",
    ),
    argument("--store", choices=share.STORES, help="keep accepted cards on a branch, or in notes"),
    argument(
        "--commit-rules", action="store_true", help="put accepted cards' rules in tracked files"
    ),
    argument("--no-hooks", action="store_true", help="install no git hooks"),
    argument("--no-claude", action="store_true", help="leave Claude Code's settings alone"),
    argument(
        "--share", action=BooleanOptionalAction, help="send your project cards for review unasked"
    ),
    argument(
        "--ci", choices=["github", "gitlab"], help="write the jobs that check and propose cards"
    ),
    argument("--ci-source", metavar="URL", help="where the workflows install gitmem from"),
)
def run_init(args: Namespace) -> int:
    """Set gitmem up in this clone: find the team's memory, install the hooks, and sync.

    It is the same command for the first person and for each teammate, and is safe to repeat.
    Existing hooks and settings are kept. It publishes nothing, but asks once whether your project
    cards may join the team's pull request by themselves from now on; --share or --no-share answers
    beforehand.

    Examples:
      git mem init
      git mem init --agent codex --agent copilot
      git mem init --no-claude --commit-rules
      git mem init --ci github
    """
    project = open_project(network=True)
    notes = init(
        project,
        store=args.store,
        hooks=not args.no_hooks,
        claude=not args.no_claude,
        others=[Agent(name) for name in args.agent or ()],
        commit_rules=args.commit_rules,
        ci=args.ci,
        ci_source=args.ci_source,
    )
    for note in notes:
        say(note)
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
    if shares and project.policy.ref != NOTES_REF:  # Notes have no pull request.
        say("Your project cards will join the team's pull request. `init --no-share` stops that.")


@command(json_option)
def run_doctor(args: Namespace) -> int:
    """Find what is silently broken, and print the fix for each. Exits 1 if anything is.

    A note, such as that a client has yet to run its hooks, does not count as broken.

    Examples:
      git mem doctor
    """
    repo = Repo.discover()
    try:
        found = faults(open_project(repo.root))
    except GitmemError as error:
        found = [Fault(error.cause.rstrip("."), error.hint or "Fix that, then run this again.")]
    problems = [fault for fault in found if not fault.is_note]
    if args.json:
        show_json([{"what": fault.what, "fix": fault.fix} for fault in problems])
    for fault in found:
        if not args.json:
            hanging("note" if fault.is_note else "problem", f"{fault.what}.")
            hanging("fix", fault.fix)
        elif fault.is_note:
            say(f"{fault.what}. {fault.fix}")
    if not (problems or args.json):
        say("No problem found.")
    return int(bool(problems))


@command()
def run_uninstall(args: Namespace) -> None:
    """Remove gitmem's hooks, agents' settings and untracked rules. Every card is kept.

    Examples:
      git mem uninstall
    """
    for note in uninstall(Repo.discover()):
        say(note)
    say("Removed this clone's hooks and rules. The cards are kept: `git mem init` serves them.")


@command(json_option)
def run_status(project: Project, args: Namespace) -> None:
    """Say what agents are told, what waits and what to do next. A bare `git mem` does the same.

    Examples:
      git mem status
      git mem status --json
    """
    policy, tally = project.policy, project.index.tally()
    rendered = last_rendered(project.repo, project.index, project.settings)
    ahead, behind = _distance(project)
    unreadable, guarded = say_problems(project), count_guarded(project)
    spend = read_spend(project.repo)
    seen = evidence(project, deadline=time.monotonic() + _SCAN_SECONDS)
    broken = lost_set_up(project)
    if args.json:
        store = {name: getattr(policy, name) for name in _STORE_FIELDS}
        figures = {
            "unreadable": unreadable,
            "fixes_guarded": guarded,
            "distill": spend._asdict(),
            "open_matches": seen.scan.total if seen.scan.finished else None,
            "evidence": seen.summary(),
            "store": store | {"ahead": ahead, "behind": behind},
            "rules": rendered and rendered._asdict(),
            "broken": [fault.what for fault in broken],
        }
        show_json(tally._asdict() | figures)
        return
    place = f"{policy.ref.removeprefix('refs/heads/')}, "
    place += f"shared on {policy.remote}" if policy.shared else "not shared"
    distance = {"to push": ahead, "fetched but not yet merged": behind}
    private = {"personal": tally.personal, "for all your projects": tally.user}
    own = len(only_here(project)) if policy.remote else 0
    failure = automatic.last_failure(project.repo)
    waiting = ", ".join(proposal.branch for proposal in open_proposals(project))
    rows = overview(project, tally, rendered, guarded, len(stale_lines(project, quick=True))) | {
        "Unshared": f"{count(own, 'card')} of yours, only in this clone" if own else "",
        "Stuck": failure and f"in the background: {failure}",
        "Waiting": waiting and f"for `git mem review`: {waiting}",
        "Open matches": _open_matches(seen.scan),
        "Helped": seen.helped() and f"{seen.helped()}, in this clone since {seen.since}",
        "Tokens": seen.cost() and f"{seen.cost()} since {seen.since}",
        "Private": listed(private),
        "Kept on": "; ".join(filter(None, (place, listed(distance)))),
        "Distilling": _spent(spend, is_automatic(project.repo)),
    }
    for label, text in rows.items():
        if text:
            hanging(label, text, indent=LABEL_WIDTH)
    for fault in broken:
        hanging("Broken", f"{fault.what}. `git mem doctor` gives the fix.", indent=LABEL_WIDTH)
    has_read = project.index.state.mined or not project.status.head
    is_synced = bool(rendered and has_read) or project.on_memory_branch
    say(next_step(project, is_synced=is_synced, open_matches=seen.scan.total))


def _open_matches(scanned: Scan) -> str:
    if not scanned.finished:
        return "not counted yet: run `git mem scan`"
    parts = [f"{count(scanned.total, 'line')}, which `git mem scan` lists"] if scanned.total else []
    if scanned.faults:
        parts.append(f"{count(len(scanned.faults), 'check')} cannot run")
    return "; ".join(parts) or ("none" if scanned.checked else "")


def _spent(spend: Spend, automatic: bool) -> str:
    if not spend.last:
        return "runs after each conversation; nothing sent yet." if automatic else ""
    said = (
        f"{spend.input_tokens:,} input and {spend.output_tokens:,} output tokens in "
        f"{count(spend.requests, 'request')} since {spend.since}, last on {spend.last}."
    )
    if automatic:
        said += " It runs after each conversation."
    return f"{said} The last request failed: {spend.failure}." if spend.failure else said


def _distance(project: Project) -> tuple[int, int]:
    """How many commits the memory ref is ahead of its fetched copy, and behind it."""
    tips = [project.refs.get(ref, "") for ref in project.policy.accepted_refs]
    return ahead_and_behind(project.repo, *tips) if len(tips) == 2 and all(tips) else (0, 0)


@command()
def run_mcp(args: Namespace) -> None:
    """Serve the memory to an agent over MCP, on standard input and output.

    `init` registers it with Claude Code. An agent can read, search and write drafts; it cannot
    accept or publish a card.

    Examples:
      claude mcp add gitmem -- git mem mcp
    """
    from gitmem.agents.server import serve

    serve()
