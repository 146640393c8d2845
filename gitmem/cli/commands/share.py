"""Commands that move cards to and from the team's memory, or clear them away."""

from argparse import Namespace
from collections.abc import Collection, Iterable

from gitmem.cards.card import TIER_NAMES, Card, Tier, Verdict, short_id
from gitmem.cli.cards import hanging, lesson, show_entries
from gitmem.cli.commands import argument, command, json_option
from gitmem.cli.output import ask, is_interactive, say, show, show_json
from gitmem.cli.overview import say_problems
from gitmem.clients import AGENTS_FILE
from gitmem.errors import GitmemError
from gitmem.ops.accept import accept, accept_all, acceptable, waiting_drafts
from gitmem.ops.promote import move_to_file, promote
from gitmem.ops.rules import rendering_once
from gitmem.ops.tidy import Offer, offers, tidy
from gitmem.project import Project
from gitmem.render.rules import CLAUDE_FILE
from gitmem.store.intake import tips_of
from gitmem.team.automatic import forget_failure
from gitmem.team.remote import workflows_at
from gitmem.team.share import AFTER_A_REWRITE, REWRITTEN, STORES, migrate, pull, push, store_of
from gitmem.text import count, one_line

_FILES = (AGENTS_FILE, CLAUDE_FILE)


@command(
    argument("ids", nargs="*", metavar="ID"),
    argument("--all", action="store_true", help="your drafts that are true here"),
)
def run_accept(project: Project, args: Namespace) -> None:
    """Accept drafts: commit them to the memory branch. Nothing is published until `push`.

    --all takes the drafts that `list` shows, with your edits and retirements, and names them. It
    leaves those in doubt, and those that are withheld because they come from other people's
    commits.

    Examples:
      git mem accept 3f9a1c2 b71e004
      git mem accept --all
    """
    if bool(args.ids) == args.all:
        raise GitmemError("give the ids of drafts, or --all", "`git mem list` shows them.")
    taken = accept_all(project) if args.all else accept(project, args.ids)
    show_entries(project.index.some(entry.id for entry in taken))
    say_code_in([entry.card for entry in taken])
    where = project.policy.ref.removeprefix("refs/heads/")
    say(f"Accepted {count(len(taken), 'card')} onto {where}." if taken else "Nothing to accept.")
    if taken and project.policy.remote:
        say("`git mem push` shares what you accepted.")
    if args.all and (left := waiting_drafts(project, everything=True)):
        say(f"Left {count(len(left), 'draft')}, which `git mem review --all` shows.")


def say_code_in(cards: Iterable[Card]) -> None:
    """An example or a pattern is shared as it is, and may have been copied from unpushed code."""
    for card in cards:
        parts = {"example": card.example, "check": card.check.describe(), "trigger": card.trigger}
        for name in filter(parts.get, parts):
            say(f"{short_id(card.id)} is shared with its {name}: {one_line(parts[name])}")


@command(
    argument(
        "--republish", action="store_true", help="push cards that a rewrite of the remote dropped"
    ),
    network=True,
)
def run_push(project: Project, args: Namespace) -> None:
    """Publish the accepted cards. Drafts and personal cards stay here.

    It merges what others pushed first, and never forces. It refuses secrets, and any file that is
    not the memory's. Anchored code that the remote lacks goes only as digests.

    Examples:
      git mem push
    """
    pushed = push(project, republish=args.republish)
    say_unsent_workflows(unsent := workflows_at(project.repo, *tips_of(project.store)[:2]))
    if pushed.cards or (pushed.moved and not unsent):
        what = count(pushed.cards, "card") if pushed.cards else "the memory's set-up"
        say(f"Pushed {what} to {project.policy.remote}.")
    else:
        hint = " Drafts need `git mem accept --all` first." if acceptable(project) else ""
        say(f"Nothing to push.{hint}")
    _say_conflicts(project)


def say_unsent_workflows(paths: Collection[str]) -> None:
    if paths:
        say(f"Left out {', '.join(sorted(paths))}: this login may not push workflows.")
        say("Give it that scope (`gh auth refresh -s workflow`) or use ssh, and run this again.")


def _say_conflicts(project: Project) -> None:
    for entry in project.index.select(verdicts=[Verdict.CONFLICT]):
        name = short_id(entry.id)
        say(f"{name} is withheld: {entry.reason}. `git mem show {name}` shows how to settle it.")


@command(
    argument("--follow-rewrite", action="store_true", help="adopt the remote's rewritten history"),
    network=True,
)
def run_pull(project: Project, args: Namespace) -> None:
    """Fetch the team's cards, merge them with yours by card and field, and write the rules.

    Examples:
      git mem pull
    """
    store = store_of(project)
    forget_failure(project.repo)
    pulled = pull(project, follow_rewrite=args.follow_rewrite)
    if store_of(project) != store:
        say(f"The team moved the memory to {project.policy.ref}, and this clone has followed.")
    if pulled.rewritten:
        say(f"git mem: {REWRITTEN}, so it was not merged. {AFTER_A_REWRITE}")
    elif not project.policy.shared:
        say(f"{project.policy.remote} has no memory yet. `git mem push` or `propose` starts it.")
    else:
        say(f"Pulled {count(pulled.cards, 'card')}." if pulled.cards else "Up to date.")
    say_problems(project)
    _say_conflicts(project)


@command(argument("store", nargs="?", choices=STORES, help="the other one, by default"))
def run_migrate(project: Project, args: Namespace) -> None:
    """Move the accepted cards, with their history, between the branch and the notes ref.

    After your next push, teammates follow at their next pull. Drafts and personal cards are the
    same in both stores.

    Examples:
      git mem migrate notes
      git mem migrate branch
    """
    current = store_of(project)
    if args.store == current:
        say(f"The memory is in the {current} store already.")
        return
    migrate(project, "notes" if current == "branch" else "branch")
    publish = " `git mem push` moves it for the team." if project.policy.remote else ""
    say(f"The memory is now on {project.policy.ref}.{publish}")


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
        show_json([_summary(offer) for offer in offered])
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


def _summary(offer: Offer) -> dict[str, object]:
    return {"retire": offer.retire.id, "keep": offer.keep and offer.keep.id, "reason": offer.reason}


def _show(offer: Offer) -> None:
    show(f"Retire, {offer.reason}:")
    for entry in filter(None, (offer.retire, offer.keep)):
        hanging(short_id(entry.id), lesson(entry))
