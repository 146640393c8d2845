"""Offer drafts, edits and retirements for review, as a pull request to the memory branch.

Without ids it takes your own, 20 at most, and none that is in an open proposal. The other two ways
add to the team's one rolling proposal. --landed takes the lessons, confirmations and retirements on
the remote's default branch, whoever wrote them; the job from `init --ci` runs that. --rolling takes
your own cards whose code has been merged; after `init --share` that runs by itself.

It opens the pull request with `gh`, or on GitLab through the push, and otherwise prints the link.

Examples:
  git mem propose
  git mem propose 3f9a1c2 b71e004 --name retries
  git mem propose --landed
  git mem propose --dry-run
"""

from __future__ import annotations

import os
from argparse import ArgumentParser, Namespace

from gitmem.cli.output import say, show
from gitmem.cli.overview import say_template_fault
from gitmem.cli.sharing import outdated_offers, say_code_in, say_unsent_workflows
from gitmem.errors import GitmemError
from gitmem.files import write_atomically
from gitmem.ops.rules import update_rules
from gitmem.project import Project, open_project
from gitmem.team import forge, propose
from gitmem.team.description import describe
from gitmem.team.proposals import Proposal
from gitmem.team.rolling import roll
from gitmem.team.unshared import unshared
from gitmem.text import clip, count


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("ids", nargs="*", metavar="ID")
    parser.add_argument("--landed", action="store_true", help="what is on the default branch")
    parser.add_argument("--rolling", action="store_true", help="yours, in the rolling proposal")
    parser.add_argument("--name", help="the end of the branch's name")
    parser.add_argument("--remote", help="where to push it, such as your fork")
    parser.add_argument("--dry-run", action="store_true", help="only print the description")


def run(args: Namespace) -> int:
    rolls = args.landed or args.rolling
    if rolls and (args.ids or args.name):
        option = "--landed" if args.landed else "--rolling"
        raise GitmemError(f"{option} chooses its own cards and branch", "Give it no id or --name.")
    project = open_project(network=True)
    try:
        return _rolling(project, args) if rolls else _own(project, args)
    finally:
        update_rules(project)
        say_template_fault(project)


def _rolling(project: Project, args: Namespace) -> int:
    proposal, added, withdrawn = roll(
        project, args.remote, landed=args.landed, own=args.rolling, dry_run=args.dry_run
    )
    offers = f"offers {count(len(proposal.cards), 'card')}"
    if not (added or withdrawn):
        state = f" {proposal.branch} {offers}." if proposal.tip else ""
        say(f"Nothing new has landed.{state}")
    if args.dry_run:
        if proposal.cards:
            show(describe(project, proposal))
        return 0
    if withdrawn:
        say(f"Took out {count(withdrawn, 'card')} whose commits have left the default branch.")
    if added:
        total = "" if added == len(proposal.cards) else f", which now {offers}"
        say(f"Pushed {count(added, 'card')} to {proposal.remote} as {proposal.branch}{total}.")
    # Only the job, which has just fetched the code, words an unchanged proposal anew.
    is_changed = bool(added or withdrawn)
    if proposal.tip and (is_changed or args.landed):
        return _open(project, proposal, changed=is_changed)
    return 0


def _own(project: Project, args: Namespace) -> int:
    proposal = propose.choose(project, args.ids, propose.catch_up(project, args.remote), args.name)
    say_code_in([offered.entry.card for offered in proposal.cards])
    if args.dry_run and proposal.cards:
        show(describe(project, proposal))
        return 0
    if not args.dry_run:
        proposal, unsent = propose.publish(project, proposal)
        say_unsent_workflows(unsent)
    if changed := outdated_offers(project):
        say(f"You changed {changed}.")
    if not proposal.tip:
        hint = "To offer other drafts, give their ids."
        if not changed:
            say(f"Nothing of yours is waiting to be proposed. {hint}")
        return 0
    left = 0 if args.ids else len(unshared(project))
    more = f" {left:,} more can go in another: run `git mem propose` again." if left else ""
    what = count(len(proposal.cards), "card") if proposal.cards else "the memory's set-up"
    say(f"Pushed {what} to {proposal.remote} as {proposal.branch}.{more}")
    return _open(project, proposal, changed=True)


def _open(project: Project, proposal: Proposal, *, changed: bool) -> int:
    address, failure = forge.open_with_gh(project, proposal, changed=changed)
    if failure:
        say(f"git mem: gh failed: {clip(failure, 300)}")
    if changed and not address:
        file = project.repo.state_path("PROPOSAL.md")
        write_atomically(file, describe(project, proposal).encode(errors="replace"))
        step = "Open a pull request from it into {}"
        if proposal.offers:
            step += ", unless it has one"
        if forge.site_of(project.repo, proposal.remote).forge == "gitlab":
            step = "GitLab was asked for a merge request from it into {}"
        say(f"{step.format(project.policy.branch)}. Its description is in {file}")
        address = forge.link(project, proposal)
    if address:
        show(address)
    # Nobody reads the log of a job that passes.
    return int(bool(failure) and "GITHUB_ACTIONS" in os.environ)
