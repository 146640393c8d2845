"""Say that withheld cards are still true, and anchor them to the code as it is now.

The old anchors stay, so a card still holds on branches that have the old code. A line
`Confirms: ID` in a commit message does the same, for everyone who trusts that commit.

Examples:
  git mem confirm 3f9a1c2
  git mem confirm 3f9a1c2 --anchor src/client.py:18-22
"""

from __future__ import annotations

import os
from argparse import ArgumentParser, Namespace

from gitmem.admit.places import anchor_at
from gitmem.cards.card import short_id
from gitmem.cli.cards import show_evidence
from gitmem.cli.output import say
from gitmem.cli.overview import say_template_fault
from gitmem.ops.confirm import confirm
from gitmem.project import open_project


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("ids", nargs="+", metavar="ID")
    parser.add_argument(
        "--anchor", action="append", default=[], metavar="PATH[:A-B]", help="where it is true now"
    )


def run(args: Namespace) -> int:
    project = open_project()
    anchors = [anchor_at(place, project.checkout, os.getcwd()) for place in args.anchor]
    confirmed = confirm(project, args.ids, anchors)
    say_template_fault(project)
    for entry, lost in confirmed:
        name = short_id(entry.id)
        say(f"Confirmed {name}" + (", at:" if entry.finding.places else "."))
        show_evidence(entry, project.checkout)
        if lost:
            say(f"It names {', '.join(f'`{one}`' for one in lost)}, which the code no longer has.")
            say(f'Unless that is meant, reword it: git mem edit {name} --text "…"')
    return 0
