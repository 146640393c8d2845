"""Fetch the team's cards, merge them with yours by card and field, and write the rules.

Examples:
  git mem pull
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from gitmem.cli.output import say
from gitmem.cli.overview import say_conflicts, say_problems, say_template_fault
from gitmem.project import open_project
from gitmem.team.share import AFTER_A_REWRITE, REWRITTEN, pull, store_of
from gitmem.text import count


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--follow-rewrite", action="store_true", help="adopt the remote's rewritten history"
    )


def run(args: Namespace) -> int:
    project = open_project(network=True)
    store = store_of(project)
    pulled = pull(project, follow_rewrite=args.follow_rewrite)
    say_template_fault(project)
    if store_of(project) != store:
        say(f"The team moved the memory to {project.policy.ref}, and this clone has followed.")
    if pulled.rewritten:
        say(f"git mem: {REWRITTEN}, so it was not merged. {AFTER_A_REWRITE}")
    elif not project.policy.shared:
        say(f"{project.policy.remote} has no memory yet. `git mem push` or `propose` starts it.")
    else:
        say(f"Pulled {count(pulled.cards, 'card')}." if pulled.cards else "Up to date.")
    say_problems(project)
    say_conflicts(project)
    return 0
