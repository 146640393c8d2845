"""Commands that move cards to and from the team's memory."""

from __future__ import annotations

from argparse import Namespace

from gitmem.cards.card import Trust, Verdict
from gitmem.cli.cards import show_entries
from gitmem.cli.commands import argument, command
from gitmem.cli.output import say
from gitmem.cli.overview import say_conflicts, say_problems
from gitmem.cli.sharing import say_code_in, say_unsent_workflows
from gitmem.errors import GitmemError
from gitmem.ops.accept import accept, accept_all, acceptable, waiting_drafts
from gitmem.project import Project
from gitmem.store.intake import tips_of
from gitmem.team.remote import workflows_at
from gitmem.team.share import AFTER_A_REWRITE, REWRITTEN, STORES, migrate, pull, push, store_of
from gitmem.text import count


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
    message = (
        f"Accepted {count(len(taken), 'card')} onto {where}." if taken else "Nothing to accept."
    )
    if taken and project.policy.remote:
        message += f" `git mem push` shares {'it' if len(taken) == 1 else 'them'}."
    say(message)
    left = waiting_drafts(project, everything=True) if args.all else []
    left = [entry for entry in left if entry.trust != Trust.FOREIGN and not entry.is_outdated]
    others = sum(entry.trust == Trust.UNREVIEWED and entry.verdict.is_true for entry in left)
    if others:
        say(f"Left {count(others, 'draft')} from other people's commits: see `git mem review`.")
    if doubted := sum(e.trust == Trust.TRUSTED and e.verdict != Verdict.SUPERSEDED for e in left):
        say(f"Left {count(doubted, 'draft')} in doubt: see `git mem verify`.")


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
    say_conflicts(project)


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
    say_conflicts(project)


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
