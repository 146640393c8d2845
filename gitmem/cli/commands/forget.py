"""Retire cards. They leave the rules at once, and mining never brings them back.

Examples:
  git mem forget 3f9a1c2
  git mem forget 3f9a1c2 b71e004 --reason "we left that gateway"
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from gitmem.cards.card import short_id
from gitmem.cli.output import say
from gitmem.cli.overview import say_template_fault
from gitmem.ops.edit import forget
from gitmem.project import open_project
from gitmem.text import clip


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("ids", nargs="+", metavar="ID")
    parser.add_argument("--reason", default="", metavar="TEXT", help="why, for reviewers")


def run(args: Namespace) -> int:
    project = open_project()
    entries = [entry for entry in project.index.find_all(args.ids) if not entry.card.retired]
    changed = forget(project, args.ids, args.reason)
    say_template_fault(project)
    for entry in entries:
        say(f'Retired {short_id(entry.id)}: "{clip(entry.card.text, 100)}"')
    say("`git mem undo` takes this back." if changed else "Already retired.")
    return 0
