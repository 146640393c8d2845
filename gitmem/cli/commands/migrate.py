"""Move the accepted cards, with their history, between the branch and the notes ref.

After your next push, teammates follow at their next pull. Drafts and personal cards are the same
in both stores.

Examples:
  git mem migrate notes
  git mem migrate branch
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from gitmem.cli.output import say
from gitmem.cli.overview import say_template_fault
from gitmem.project import open_project
from gitmem.team.share import STORES, migrate, store_of


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("store", nargs="?", choices=STORES, help="the other one, by default")


def run(args: Namespace) -> int:
    project = open_project()
    current = store_of(project)
    if args.store == current:
        say(f"The memory is in the {current} store already.")
        return 0
    migrate(project, STORES[current == "branch"])
    say_template_fault(project)
    publish = " `git mem push` moves it for the team." * bool(project.policy.remote)
    say(f"The memory is now on {project.policy.ref}.{publish}")
    return 0
