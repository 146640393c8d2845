"""Commands that write, change and retire cards."""

import os
from argparse import Namespace

from gitmem.admit import anchor_at, scope_path
from gitmem.cards.card import TIER_NAMES, Card, Tier, short_id
from gitmem.cli.cards import facts, show_entries, show_evidence, withholding
from gitmem.cli.commands import argument, command, json_option
from gitmem.cli.commands.parser import field_options, given_fields, positive, read_records
from gitmem.cli.editor import edit_card
from gitmem.cli.output import say, show
from gitmem.clients import has_agent_hooks
from gitmem.code.versions import parse
from gitmem.errors import GitmemError
from gitmem.index.entry import Entry, Route
from gitmem.ops.add import CardError, add, contradicted
from gitmem.ops.confirm import confirm, way_back
from gitmem.ops.edit import edit_fields, forget, undo
from gitmem.project import Project
from gitmem.text import clip, count
from gitmem.verify.conditions import DEPENDENCY

_MOST_CONTRADICTIONS = 5


@command(
    argument("text", nargs="?", metavar="TEXT", help="the lesson, standing alone"),
    argument(
        "--anchor", dest="anchors", action="append", metavar="PATH[:A-B]", help="evidence for it"
    ),
    field_options,
    argument("--tier", choices=TIER_NAMES, default="project", help="who may ever see it"),
    argument("--from", dest="file", metavar="FILE", help="many cards as JSON Lines; - is stdin"),
    json_option,
)
def run_add(project: Project, args: Namespace) -> None:
    """Write a card. It is a draft, and the rules are current when this returns.

    Anchor it to the lines that make it true: it then applies to that file, follows the code when it
    moves, and is withheld when it changes. With no anchor and no path it applies everywhere.
    --from adds all of its cards or none.

    Examples:
      git mem add "Keep retries at 3: the gateway bans a 4th" --anchor src/http.py:40-44
      git mem add "Use pnpm, not npm" --kind convention --path web/
      git mem add "Pool.close() leaks sockets" --path src/ --requires "urllib3<2"
      git mem add "Answer briefly" --tier user
      git mem add --from cards.jsonl
    """
    if (args.text is None) == (args.file is None):
        raise GitmemError("give the card's text, or --from FILE", "See `git mem add -h`.")
    given = given_fields(args)
    records = {0: given} if args.file is None else read_records(args.file)
    try:
        # A file's paths are from the root, wherever the command is typed.
        folder = os.getcwd() if args.file is None else ""
        cards = [given | record for record in records.values()]
        added = add(project, cards, Tier(args.tier), folder, only_new=args.file is not None)
    except CardError as error:
        place = "" if args.file is None else f"{args.file}:{list(records)[error.position]}: "
        raise GitmemError(place + error.cause, error.hint) from None
    entries = project.index.some(added.ids)
    if args.json:
        show_entries(entries, as_json=True)
    elif args.file is None:
        verb = "Added" if added.new else "Restored" if added.reverted else "Already known as"
        show(f"{verb} {short_id(entries[0].id)} ({facts(entries[0])})")
        _say_if_untold(project, entries[0])
        _say_if_unlisted(entries[0].card)
        if added.reverted:
            live = ", and is live again" if entries[0].live else ""
            say(f"It had been retired or reworded{live}. `git mem undo` takes this back.")
    else:
        known = len(entries) - len(added.new)
        others = f" {known:,} known already, and left alone." if known else ""
        say(f"Added {count(len(added.new), 'card')}.{others}")
    for new, other in contradicted(project, added.ids)[:_MOST_CONTRADICTIONS]:
        name, rival = short_id(new.id), short_id(other.id)
        say(f'{name} may contradict {rival}: "{clip(other.card.text, 200)}"')
        told = "both" if new.live and other.live else "only that" if other.live else "neither"
        say(f"Agents are told {told}. To replace it: git mem edit {name} --supersedes {rival}")


def _say_if_untold(project: Project, entry: Entry) -> None:
    if not entry.live:
        say(f"It is withheld here, {withholding(entry)}.")
    elif not entry.has_files:
        say("Its paths match no file here, so no agent is told it yet.")
    elif entry.route == Route.HOOK and not has_agent_hooks(project.repo):
        say("A private card reaches an agent only by a hook. `git mem init` connects yours.")
    elif entry.route == Route.RULE and entry.id not in (project.index.state.in_rules or ()):
        say("It can be searched, but is in no rule. Raise its --importance, or shorten it.")


def _say_if_unlisted(card: Card) -> None:
    for wanted in map(parse, card.requires):
        if wanted.kind == "version" and DEPENDENCY + wanted.subject not in card.names:
            say(f"No manifest here lists {wanted.subject}, so that condition always holds.")


@command(
    argument("id", metavar="ID"),
    argument("--text", metavar="TEXT", help="the lesson"),
    field_options,
    argument("--keep", type=positive, metavar="N", help="of rival edits, keep this one"),
    argument("--restore", action="store_true", help="bring back a retired card"),
)
def run_edit(project: Project, args: Namespace) -> None:
    """Change a card, in your editor or with options. Its id stays the same.

    An edit of an accepted card is a draft: it takes effect here at once, and for others after
    `accept` or `propose`.

    Examples:
      git mem edit 3f9a1c2
      git mem edit 3f9a1c2 --text "Never retry a POST" --path src/http/
      git mem edit 3f9a1c2 --keep 2
    """
    entry, given = project.index.find(args.id), given_fields(args)
    if args.paths:
        given["paths"] = [scope_path(path, project.checkout, os.getcwd()) for path in args.paths]
    if args.restore:
        given["retired"] = None
    if given or args.keep:
        changed = edit_fields(project, entry.id, given, keep=args.keep)
    else:
        changed = edit_card(project, entry.id)
    now = project.index.find(entry.id)
    verb = "Restored" if entry.card.retired and not now.card.retired else "Edited"
    say(f"{verb} {short_id(entry.id)}." if changed else "Nothing changed.")
    if now.card.retired:
        say(f"It is still retired. {way_back(project, now)}")
    elif not now.live:
        say(f"It is withheld here, {withholding(now)}.")
    if now.card.requires != entry.card.requires:
        _say_if_unlisted(now.card)


@command(
    argument("ids", nargs="+", metavar="ID"),
    argument(
        "--anchor", action="append", default=[], metavar="PATH[:A-B]", help="where it is true now"
    ),
)
def run_confirm(project: Project, args: Namespace) -> None:
    """Say that withheld cards are still true, and anchor them to the code as it is now.

    The old anchors stay, so a card still holds on branches that have the old code, unless it was
    reworded for the new. A line `Confirms: ID` in a commit message confirms a card for everyone who
    trusts that commit.

    Examples:
      git mem confirm 3f9a1c2
      git mem confirm 3f9a1c2 --anchor src/client.py:18-22
    """
    anchors = [anchor_at(place, project.checkout, os.getcwd()) for place in args.anchor]
    for entry, lost in confirm(project, args.ids, anchors):
        name = short_id(entry.id)
        say(f"Confirmed {name}" + (", at:" if entry.finding.places else "."))
        show_evidence(entry, project.checkout)
        if lost:
            say(f"It names `{'`, `'.join(lost)}`, which the code no longer has.")
            say(f'Unless that is meant, reword it: git mem edit {name} --text "…"')


@command(
    argument("ids", nargs="+", metavar="ID"),
    argument("--reason", default="", metavar="TEXT", help="why, for reviewers"),
)
def run_forget(project: Project, args: Namespace) -> None:
    """Retire cards. They leave the rules at once, and mining never brings them back.

    Examples:
      git mem forget 3f9a1c2
      git mem forget 3f9a1c2 b71e004 --reason "we left that gateway"
    """
    entries = [entry for entry in project.index.find_all(args.ids) if not entry.card.retired]
    changed = forget(project, args.ids, args.reason)
    for entry in entries:
        say(f'Retired {short_id(entry.id)}: "{clip(entry.card.text, 100)}"')
    say("`git mem undo` takes this back." if changed else "Already retired.")


@command()
def run_undo(project: Project, args: Namespace) -> None:
    """Take back your last add, edit, confirm, forget, tidy or accept. Repeat it to go further back.

    Examples:
      git mem undo
    """
    undone = undo(project)
    say(f'Undid "{undone.subject}".')
