"""Accept drafts: commit them to the memory branch. Nothing is published until `push`.

--all takes the drafts that `list` shows, with your edits and retirements, and names them. It leaves
those in doubt, and those that are withheld because they come from other people's commits.

Examples:
  git mem accept 3f9a1c2 b71e004
  git mem accept --all
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from gitmem.cards.states import Trust, Verdict
from gitmem.cli.cards import show_entries
from gitmem.cli.output import say
from gitmem.cli.overview import say_template_fault
from gitmem.cli.sharing import say_code_in
from gitmem.errors import GitmemError
from gitmem.ops.accept import accept, accept_all, waiting_drafts
from gitmem.project import open_project
from gitmem.text import count


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("ids", nargs="*", metavar="ID")
    parser.add_argument("--all", action="store_true", help="your drafts that are true here")


def run(args: Namespace) -> int:
    if bool(args.ids) == args.all:
        raise GitmemError("give the ids of drafts, or --all", "`git mem list` shows them.")
    project = open_project()
    taken = accept_all(project) if args.all else accept(project, args.ids)
    show_entries(project.index.some(entry.id for entry in taken))
    say_code_in([entry.card for entry in taken])
    say_template_fault(project)
    where = project.policy.ref.removeprefix("refs/heads/")
    message = (
        f"Accepted {count(len(taken), 'card')} onto {where}." if taken else "Nothing to accept."
    )
    share = f" `git mem push` shares {'it' if len(taken) == 1 else 'them'}."
    say(message + share * bool(taken and project.policy.remote))
    left = waiting_drafts(project, everything=True) if args.all else []
    left = [entry for entry in left if entry.trust != Trust.FOREIGN and not entry.is_outdated]
    others = sum(entry.trust == Trust.UNREVIEWED and entry.verdict.is_true for entry in left)
    if others:
        say(f"Left {count(others, 'draft')} from other people's commits: see `git mem review`.")
    if doubted := sum(e.trust == Trust.TRUSTED and e.verdict != Verdict.SUPERSEDED for e in left):
        say(f"Left {count(doubted, 'draft')} in doubt: see `git mem verify`.")
    return 0
