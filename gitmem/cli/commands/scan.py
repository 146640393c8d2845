"""List the lines that repeat a mistake from your history, most important lesson first.

Each is a match of a card's check in the work tree. Mend it, or dismiss it as harmless: that is an
edit of the card, which follows the code when it moves. Exits 0 whatever it finds.

Examples:
  git mem scan
  git mem scan 3f9a1c2
  git mem scan --dismiss src/store.py:41 --why "This store is read-only"
  git mem scan --format sarif > gitmem.sarif
"""

from __future__ import annotations

import os
from argparse import ArgumentParser, Namespace

from gitmem.cards.card import short_id
from gitmem.checks.outcomes import quiet_checks
from gitmem.checks.review import mistake_remark
from gitmem.checks.scan import Lesson, Scan, note_found, scan
from gitmem.cli.cards import hanging, lesson
from gitmem.cli.commands.parser import json_option
from gitmem.cli.formats import FORMATS
from gitmem.cli.output import ProgressBar, say, show, show_json
from gitmem.errors import GitmemError
from gitmem.project import Project, open_project
from gitmem.text import count, one_line


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("ids", nargs="*", metavar="ID", help="only these cards' checks")
    parser.add_argument("--dismiss", metavar="PATH:LINE", help="this match is harmless")
    parser.add_argument("--why", metavar="TEXT", help="why it is harmless")
    parser.add_argument("--format", choices=FORMATS, default="text")
    json_option(parser)


def run(args: Namespace) -> int:
    project = open_project()
    if args.dismiss or args.why:
        return _dismiss(project, args)
    ids = [entry.id for entry in project.index.find_all(args.ids)] or None
    with ProgressBar("Scanning") as progress:
        result = scan(project, ids, progress=progress)
    note_found(project, result)
    if args.json or args.format != "text":
        pairs = [(les, match) for les in result.lessons for match in les.matches]
        remarks = [mistake_remark(les.entry, match, les.fix) for les, match in pairs]
        if args.json:
            show_json([r.summary() | m.summary() for r, (_, m) in zip(remarks, pairs, strict=True)])
        else:
            for line in FORMATS[args.format](remarks):
                show(line)
    else:
        quiet = quiet_checks(project, (found.entry.card for found in result.lessons))
        for found in result.lessons:
            _show_lesson(found, quiet.get(found.entry.id, ""))
    _say_summary(result)
    return 0


def _dismiss(project: Project, args: Namespace) -> int:
    from gitmem.ops.patterns import dismiss

    if not (args.dismiss and args.why) or len(args.ids) > 1:
        raise GitmemError("give --dismiss PATH:LINE with --why TEXT, and at most one card")
    entry = dismiss(project, args.dismiss, args.why, "".join(args.ids), os.getcwd())
    name = short_id(entry.id)
    say(f"Dismissed {one_line(args.dismiss)}, as an edit of {name}. `git mem undo` takes it back.")
    return 0


def _show_lesson(found: Lesson, quiet: str) -> None:
    hanging(short_id(found.entry.id), lesson(found.entry), "bold")
    if found.fix:
        hanging("", found.fix, "dim")
    if quiet:
        hanging("", f"It is quiet in hooks until its check is edited: {quiet}", "dim")
    for match in found.matches:
        hanging("", one_line(match.place))
        hanging("", match.code, "cyan", indent=13)
    show()


def _say_summary(result: Scan) -> None:
    for card, cause in result.faults.items():
        say(f"The check of {short_id(card)} could not run: {one_line(cause)}.")
    if withheld := result.withheld:
        say(f"Not run: the check of {count(withheld, 'withheld card')}. See `git mem verify`.")
    dismissed = sum(len(found.dismissed) for found in result.checked)
    aside = f" ({dismissed:,} dismissed)" if dismissed else ""
    if result.total:
        lines, lessons = count(result.total, "line"), count(len(result.lessons), "lesson")
        say(f"Your history says that {lines} may be wrong, by {lessons}{aside}.")
        say('Mend each, or if it is harmless: git mem scan --dismiss PATH:LINE --why "…"')
    elif result.checked:
        say(f"Ran {count(len(result.checked), 'check')}: no open match{aside}.")
    elif not (result.faults or withheld):
        say("No card has a check of code yet. `git mem distill` writes them from your past fixes.")
