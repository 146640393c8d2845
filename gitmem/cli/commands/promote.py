"""Move cards to another tier: session to personal, personal to project, or wherever --to says.

In the project tier a card is a draft, and still needs `accept` or `propose` to reach anyone. A
`user` card applies in every project, so it keeps no anchors, commits or file names. A card that
leaves the project tier is erased from the history of everything that a push could take.

--to AGENTS.md or --to CLAUDE.md writes project cards into that file, for you to commit. Agents that
read the file are no longer told them by gitmem, and their checks go on running.

Examples:
  git mem promote 3f9a1c2
  git mem promote 3f9a1c2 --to user
  git mem promote 3f9a1c2 --to AGENTS.md
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from gitmem.cards.card import short_id
from gitmem.cards.states import TIER_NAMES, Tier
from gitmem.cli.output import say
from gitmem.cli.overview import say_template_fault
from gitmem.clients import AGENTS_FILE
from gitmem.ops.instructions import move_to_file
from gitmem.ops.promote import promote
from gitmem.project import open_project
from gitmem.render.rules import CLAUDE_FILE
from gitmem.text import count

_FILES = (AGENTS_FILE, CLAUDE_FILE)


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("ids", nargs="+", metavar="ID")
    parser.add_argument(
        "--to", choices=[*TIER_NAMES, *_FILES], help="the tier or file to move them to"
    )


def run(args: Namespace) -> int:
    project = open_project()
    if args.to in _FILES:
        moved = count(len(new := move_to_file(project, args.ids, args.to)), "card")
        say(f"Wrote {moved} into {args.to}: commit it." if new else f"{args.to} has them already.")
        return 0
    for card_id, tier, branches, files in promote(project, args.ids, args.to and Tier(args.to)):
        say(f"{short_id(card_id)} is now a {tier} card.")
        for branch in branches:
            if branch.startswith("refs/"):
                say(f"{branch} still has it: `git update-ref -d {branch}` deletes that ref.")
            else:
                say(f"It was already published on {branch}: delete that branch from its remote.")
        if files:
            say(f"It is committed with the code, in {', '.join(files)}: that history keeps it.")
    say_template_fault(project)
    return 0
