"""Check a pull request or uncommitted work. Exits 1 if it finds a problem; changes no card.

With memory checked out or named, it checks the cards: their format, secrets, patterns that match
nothing, duplicates, contradictions, and text that commands the agent. With code checked out and
--base or --uncommitted, it lists the past mistakes that the change repeats, the fixes that it
undoes, the cards that it puts in doubt and the coupled files that it leaves out; with --base, also
the cards that its messages would create. A repeated mistake or an undone fix is a warning, and
leaves the exit code at 0. So is a line of a hand-written rule, as in AGENTS.md, that mentions code
which has gone. With the setting `fail_on_repeats`, a repeated mistake makes --base exit 3.

Examples:
  git mem check
  git mem check --uncommitted
  git mem check origin/gitmem/proposals/retries --base origin/gitmem/memory
  git mem check --base origin/main --format github
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from gitmem.checks.review import REPEATS_MISTAKE, STALE_LINE, UNDOES_FIX
from gitmem.cli.commands.parser import json_option
from gitmem.cli.formats import FORMATS
from gitmem.cli.output import say, show, show_json
from gitmem.errors import GitmemError
from gitmem.git.repo import Repo
from gitmem.ops.check import check, check_uncommitted
from gitmem.project import open_project
from gitmem.text import count

_REPEATS_FAIL = 3  # The CI jobs let 1 pass, since a card in doubt should not block a change.


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("head", nargs="?", metavar="REV", help="a memory commit to check")
    parser.add_argument("--base", metavar="REV", help="what the pull request would be merged into")
    parser.add_argument(
        "--uncommitted", action="store_true", help="check the work tree and the index against HEAD"
    )
    parser.add_argument("--format", choices=FORMATS, default="text")
    json_option(parser)


def run(args: Namespace) -> int:
    if not args.uncommitted:
        remarks = check(Repo.discover(), args.head, args.base)
    elif args.head or args.base:
        raise GitmemError("--uncommitted compares with HEAD", "Leave out REV and --base.")
    else:
        remarks = check_uncommitted(open_project())
    problems = sum(remark.problem for remark in remarks)
    repeats = [remark for remark in remarks if remark.rule == REPEATS_MISTAKE]
    failing = sum(remark.problem for remark in repeats)
    code = _REPEATS_FAIL if failing else int(problems > 0)
    undone = sum(remark.rule == UNDOES_FIX for remark in remarks)
    stale = sum(remark.rule == STALE_LINE for remark in remarks)
    counts = (
        (len(repeats), count(len(repeats), "repeated mistake")),
        (problems - failing, count(problems - failing, "problem")),
        (undone, f"{undone:,} undone {'fix' if undone == 1 else 'fixes'}"),
        (stale, count(stale, "stale reference")),
    )
    found = " and ".join(words for number, words in counts if number)
    verdict = f"gitmem found {found or 'no problem'}."
    if args.json:
        show_json([remark.summary() for remark in remarks])
        return code
    if args.format == "markdown":
        show(f"### {verdict}\n")
    for line in FORMATS[args.format](remarks):
        show(line)
    say(verdict)
    return code
