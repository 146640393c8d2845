"""Change a card, in your editor or with options. Its id stays the same.

An edit of an accepted card is a draft: it takes effect here at once, and for others after
`accept` or `propose`.

Examples:
  git mem edit 3f9a1c2
  git mem edit 3f9a1c2 --text "Never retry a POST" --path src/http/
  git mem edit 3f9a1c2 --keep 2
"""

from __future__ import annotations

import os
from argparse import ArgumentParser, Namespace

from gitmem.admit.places import scope_path
from gitmem.cards.card import short_id
from gitmem.cli.cards import withholding
from gitmem.cli.commands.parser import field_options, given_fields, positive
from gitmem.cli.editor import edit_card
from gitmem.cli.output import say
from gitmem.cli.overview import say_template_fault
from gitmem.ops.confirm import way_back
from gitmem.ops.edit import edit_fields
from gitmem.project import open_project


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID")
    parser.add_argument("--text", metavar="TEXT", help="the lesson")
    field_options(parser)
    parser.add_argument("--keep", type=positive, metavar="N", help="of rival edits, keep this one")
    parser.add_argument("--restore", action="store_true", help="bring back a retired card")


def run(args: Namespace) -> int:
    project = open_project()
    entry, given = project.index.find(args.id), given_fields(args)
    if args.paths:
        given["paths"] = [scope_path(path, project.checkout, os.getcwd()) for path in args.paths]
    if args.restore:
        given["retired"] = None
    if given or args.keep:
        changed = edit_fields(project, entry.id, given, keep=args.keep)
    else:
        changed = edit_card(project, entry.id)
    say_template_fault(project)
    now = project.index.find(entry.id)
    verb = "Restored" if entry.card.retired and not now.card.retired else "Edited"
    say(f"{verb} {short_id(entry.id)}." if changed else "Nothing changed.")
    if now.card.retired:
        say(f"It is still retired. {way_back(project, now)}")
    elif not now.live:
        say(f"It is withheld here, {withholding(now)}.")
    return 0
