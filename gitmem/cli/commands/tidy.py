"""Offer to merge duplicates, and to retire cards whose code is gone or that are no longer mined.

No wording is changed. At a terminal it asks about each. Elsewhere it only lists them, unless you
give --yes. A card that still holds on the default branch, or whose own branch has yet to land, is
left alone. It also offers the cards that have cost many tokens here for a month with no sign of
use. Advice can help unseen, so --yes leaves those alone unless you give --unused too.

Examples:
  git mem tidy
  git mem tidy --yes
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from gitmem.cards.card import short_id
from gitmem.cli.cards import hanging, lesson
from gitmem.cli.commands.parser import json_option
from gitmem.cli.output import ask, is_interactive, say, show, show_json
from gitmem.cli.overview import say_template_fault
from gitmem.ops.tidy import Offer, offers, tidy
from gitmem.project import open_project
from gitmem.text import count


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("-y", "--yes", action="store_true", help="do it all without asking")
    parser.add_argument("--unused", action="store_true", help="with --yes, those of no use too")
    json_option(parser)


def run(args: Namespace) -> int:
    project = open_project()
    offered, agreed = offers(project), []
    if args.json:
        show_json(
            [
                {"retire": o.retire.id, "keep": o.keep and o.keep.id, "reason": o.reason}
                for o in offered
            ]
        )
    asks = is_interactive() and not args.yes and not args.json
    for offer in offered:
        if not args.json:
            _show(offer)
        unasked = "y" if args.yes and (offer.is_sure or args.unused) else "n"
        if (answer := ask("Do it? [y/N/q]") if asks else unasked) == "q":
            break
        if answer in ("y", "yes"):
            agreed.append(offer)
    if agreed:
        tidy(project, agreed)
        say_template_fault(project)
        say(f"Retired {count(len(agreed), 'card')}. `git mem undo` takes this back.")
    elif offered:
        options = "--yes" if all(offer.is_sure for offer in offered) else "--yes --unused"
        say(f"Nothing changed. `git mem tidy {options}` does all of this.")
    else:
        say("Nothing to tidy.")
    return 0


def _show(offer: Offer) -> None:
    show(f"Retire, {offer.reason}:")
    for entry in filter(None, (offer.retire, offer.keep)):
        hanging(short_id(entry.id), lesson(entry))
