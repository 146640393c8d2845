"""Publish the accepted cards. Drafts and personal cards stay here.

It merges what others pushed first, and never forces. It refuses secrets, and any file that is
not the memory's. Anchored code that the remote lacks goes only as digests.

Examples:
  git mem push
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from gitmem.cli.output import say
from gitmem.cli.overview import say_conflicts, say_template_fault
from gitmem.cli.sharing import say_unsent_workflows
from gitmem.ops.accept import acceptable
from gitmem.project import open_project
from gitmem.store.intake import tips_of
from gitmem.team.remote import workflows_at
from gitmem.team.share import push
from gitmem.text import count


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--republish", action="store_true", help="push cards that a rewrite of the remote dropped"
    )


def run(args: Namespace) -> int:
    project = open_project(network=True)
    pushed = push(project, republish=args.republish)
    say_template_fault(project)
    say_unsent_workflows(unsent := workflows_at(project.repo, *tips_of(project.store)[:2]))
    if pushed.cards or (pushed.moved and not unsent):
        what = count(pushed.cards, "card") if pushed.cards else "the memory's set-up"
        say(f"Pushed {what} to {project.policy.remote}.")
    else:
        hint = " Drafts need `git mem accept --all` first." * bool(acceptable(project))
        say(f"Nothing to push.{hint}")
    say_conflicts(project)
    return 0
