"""Commands that move cards elsewhere, or clear them away."""

from __future__ import annotations

from argparse import Namespace

from gitmem.cards.card import TIER_NAMES, Tier, short_id
from gitmem.cli.cards import hanging, lesson
from gitmem.cli.commands import argument, command, json_option
from gitmem.cli.output import ask, is_interactive, say, show, show_json
from gitmem.clients import AGENTS_FILE
from gitmem.ops.instructions import move_to_file
from gitmem.ops.promote import promote
from gitmem.ops.rules import rendering_once
from gitmem.ops.tidy import Offer, offers, tidy
from gitmem.project import Project
from gitmem.render.rules import CLAUDE_FILE
from gitmem.text import count

_FILES = (AGENTS_FILE, CLAUDE_FILE)


@command(
    argument("ids", nargs="+", metavar="ID"),
    argument("--to", choices=[*TIER_NAMES, *_FILES], help="the tier or file to move them to"),
)
def run_promote(project: Project, args: Namespace) -> None:
    """Move cards to another tier: session to personal, personal to project, or wherever --to says.

    In the project tier a card is a draft, and still needs `accept` or `propose` to reach anyone. A
    `user` card applies in every project, so it keeps no anchors, commits or file names. A card that
    leaves the project tier is erased from the history of everything that a push could take.

    --to AGENTS.md or --to CLAUDE.md writes project cards into that file, for you to commit. Agents
    that read the file are no longer told them by gitmem, and their checks go on running.

    Examples:
      git mem promote 3f9a1c2
      git mem promote 3f9a1c2 --to user
      git mem promote 3f9a1c2 --to AGENTS.md
    """
    if args.to in _FILES:
        moved = count(len(new := move_to_file(project, args.ids, args.to)), "card")
        say(f"Wrote {moved} into {args.to}: commit it." if new else f"{args.to} has them already.")
        return
    for card_id, tier, branches, files in promote(project, args.ids, args.to and Tier(args.to)):
        say(f"{short_id(card_id)} is now a {tier} card.")
        for branch in branches:
            if branch.startswith("refs/"):
                say(f"{branch} still has it: `git update-ref -d {branch}` deletes that ref.")
            else:
                say(f"It was already published on {branch}: delete that branch from its remote.")
        if files:
            say(f"It is committed with the code, in {', '.join(files)}: that history keeps it.")


@command(
    argument("-y", "--yes", action="store_true", help="do it all without asking"),
    argument("--unused", action="store_true", help="with --yes, those of no use too"),
    json_option,
)
def run_tidy(project: Project, args: Namespace) -> None:
    """Offer to merge duplicates, and to retire cards whose code is gone or that are no longer
    mined.

    No wording is changed. At a terminal it asks about each. Elsewhere it only lists them, unless
    you give --yes. A card that still holds on the default branch, or whose own branch has yet to
    land, is left alone. It also offers the cards that have cost many tokens here for a month with
    no sign of use. Advice can help unseen, so --yes leaves those alone unless you give --unused
    too.

    Examples:
      git mem tidy
      git mem tidy --yes
    """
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
        with rendering_once(project):
            tidy(project, agreed)
        say(f"Retired {count(len(agreed), 'card')}. `git mem undo` takes this back.")
    elif offered:
        options = "--yes" if all(offer.is_sure for offer in offered) else "--yes --unused"
        say(f"Nothing changed. `git mem tidy {options}` does all of this.")
    else:
        say("Nothing to tidy.")


def _show(offer: Offer) -> None:
    show(f"Retire, {offer.reason}:")
    for entry in filter(None, (offer.retire, offer.keep)):
        hanging(short_id(entry.id), lesson(entry))
