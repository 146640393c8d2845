"""Write a card. It is a draft, and the rules are current when this returns.

Anchor it to the lines that make it true: it then applies to that file, follows the code when it
moves, and is withheld when it changes. With no anchor and no path it applies everywhere.

Examples:
  git mem add "Keep retries at 3: the gateway bans a 4th" --anchor src/http.py:40-44
  git mem add "Use pnpm, not npm" --kind convention --path web/
  git mem add "Pool.close() leaks sockets" --path src/ --requires "urllib3<2"
  git mem add "Answer briefly" --tier user
  git mem add --from cards.jsonl
"""

from __future__ import annotations

import os
from argparse import ArgumentParser, Namespace

from gitmem.cards.card import short_id
from gitmem.cards.states import TIER_NAMES, Tier, Verdict
from gitmem.cli.cards import facts, show_entries, withholding
from gitmem.cli.commands.parser import field_options, given_fields, json_option, read_records
from gitmem.cli.output import say, show
from gitmem.cli.overview import say_template_fault
from gitmem.clients import has_agent_hooks
from gitmem.errors import GitmemError
from gitmem.index.entry import Entry, Route
from gitmem.ops.add import CardError, add, contradicted
from gitmem.project import Project, open_project
from gitmem.text import clip, count

_MOST_CONTRADICTIONS = 5


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("text", nargs="?", metavar="TEXT", help="the lesson, standing alone")
    parser.add_argument(
        "--anchor", dest="anchors", action="append", metavar="PATH[:A-B]", help="evidence for it"
    )
    field_options(parser)
    parser.add_argument("--tier", choices=TIER_NAMES, default="project", help="who may ever see it")
    parser.add_argument(
        "--from",
        dest="file",
        metavar="FILE",
        help="many cards as JSON Lines, all or none; - is stdin",
    )
    json_option(parser)


def run(args: Namespace) -> int:
    if (args.text is None) == (args.file is None):
        raise GitmemError("give the card's text, or --from FILE", "See `git mem add -h`.")
    given = given_fields(args)
    records = {0: given} if args.file is None else read_records(args.file)
    project = open_project()
    try:
        # A file's paths are from the root, wherever the command is typed.
        folder = os.getcwd() if args.file is None else ""
        cards = [given | record for record in records.values()]
        added = add(project, cards, Tier(args.tier), folder, only_new=args.file is not None)
    except CardError as error:
        place = "" if args.file is None else f"{args.file}:{list(records)[error.position]}: "
        raise GitmemError(place + error.cause, error.hint) from None
    say_template_fault(project)
    entries = project.index.some(added.ids)
    if args.json:
        show_entries(entries, as_json=True)
    elif args.file is None:
        verb = "Added" if added.new else "Restored" if added.reverted else "Already known as"
        _describe(project, entries[0], verb)
        if added.reverted:
            live = ", and is live again" * entries[0].live
            say(f"It had been retired or reworded{live}. `git mem undo` takes this back.")
    else:
        known = len(entries) - len(added.new)
        say(
            f"Added {count(len(added.new), 'card')}."
            + f" {known:,} known already, and left alone." * bool(known)
        )
    for new, other in contradicted(project, added.ids)[:_MOST_CONTRADICTIONS]:
        name, rival = short_id(new.id), short_id(other.id)
        say(f'{name} may contradict {rival}: "{clip(other.card.text, 200)}"')
        say(f"Agents are told both. To replace it: git mem edit {name} --supersedes {rival}")
    return 0


def _describe(project: Project, entry: Entry, verb: str) -> None:
    name = short_id(entry.id)
    show(f"{verb} {name} ({facts(entry)})")
    if not entry.live:
        say(f"It is withheld here, {withholding(entry)}.")
    elif not entry.has_files:
        say("Its paths match no file here, so no agent is told it yet.")
    elif entry.route == Route.HOOK and not has_agent_hooks(project.repo):
        say("A private card reaches an agent only by a hook. `git mem init` connects yours.")
    elif entry.route == Route.RULE and entry.id not in (project.index.state.in_rules or ()):
        say("It can be searched, but is in no rule. Raise its --importance, or shorten it.")
    if entry.verdict == Verdict.UNANCHORED and entry.tier != Tier.USER and "`" in entry.card.text:
        from gitmem.verify.names import find_anchors

        for anchor in find_anchors(entry.card, project.checkout)[:3]:
            last = anchor.line + anchor.code.count("\n")
            say(
                f"To tie it to the code: git mem confirm {name} --anchor "
                f"{anchor.path}:{anchor.line}-{last}"
            )
