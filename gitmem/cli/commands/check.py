"""Commands that check code against the cards, and cards against the code."""

import os
from argparse import Namespace

from gitmem.cards.card import short_id
from gitmem.checks.outcomes import quiet_checks
from gitmem.checks.review import REPEATS_MISTAKE, STALE_LINE, UNDOES_FIX, mistake_remark
from gitmem.checks.scan import NO_CODE_HERE, Lesson, Scan, note_found, scan
from gitmem.cli.cards import hanging, lesson
from gitmem.cli.commands import argument, command, json_option
from gitmem.cli.commands.parser import read_records
from gitmem.cli.formats import FORMATS, formatted
from gitmem.cli.output import ProgressBar, say, show, show_json
from gitmem.cli.overview import say_problems
from gitmem.errors import GitmemError
from gitmem.git.repo import Repo
from gitmem.project import Project, open_project
from gitmem.text import clip, count, one_line

_REPEATS_FAIL = 3  # The CI jobs let 1 pass, since a card in doubt should not block a change.


@command(
    argument("head", nargs="?", metavar="REV", help="a memory commit to check"),
    argument("--base", metavar="REV", help="what the pull request would be merged into"),
    argument(
        "--uncommitted", action="store_true", help="check the work tree and the index against HEAD"
    ),
    argument("--format", choices=FORMATS, default="text"),
    json_option,
)
def run_check(args: Namespace) -> int:
    """Check a pull request or uncommitted work. Exits 1 if it finds a problem; changes no card.

    With memory checked out or named, it checks the cards: their format, secrets, patterns that
    match nothing, duplicates, contradictions, and text that commands the agent. With code checked
    out and --base or --uncommitted, it lists the past mistakes that the change repeats, the fixes
    that it undoes, the cards that it puts in doubt and the coupled files that it leaves out; with
    --base, also the cards that its messages would create. A repeated mistake or an undone fix is a
    warning, and leaves the exit code at 0. So is a line of a hand-written rule, as in AGENTS.md,
    that mentions code which has gone. With the setting `fail_on_repeats`, a repeated mistake makes
    --base exit 3.

    Examples:
      git mem check
      git mem check --uncommitted
      git mem check origin/gitmem/proposals/retries --base origin/gitmem/memory
      git mem check --base origin/main --format github
    """
    from gitmem.ops.check import check, check_uncommitted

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
    counts = {
        "repeated mistake": len(repeats),
        "problem": problems - failing,
        "undone fix": sum(remark.rule == UNDOES_FIX for remark in remarks),
        "stale reference": sum(remark.rule == STALE_LINE for remark in remarks),
    }
    found = " and ".join(count(number, noun) for noun, number in counts.items() if number)
    verdict = f"gitmem found {found or 'no problem'}."
    if args.json:
        show_json([remark.summary() for remark in remarks])
        return code
    if args.format == "markdown":
        show(f"### {verdict}\n")
    for line in formatted(args.format, remarks):
        show(line)
    say(verdict)
    return code


@command(
    argument("ids", nargs="*", metavar="ID", help="only these cards' checks"),
    argument("--dismiss", metavar="PATH:LINE", help="this match is harmless"),
    argument("--why", metavar="TEXT", help="why it is harmless"),
    argument("--format", choices=FORMATS, default="text"),
    json_option,
)
def run_scan(project: Project, args: Namespace) -> None:
    """List the lines that repeat a mistake from your history, most important lesson first.

    Each is a match of a card's check in the work tree. Mend it, or dismiss it as harmless: that is
    an edit of the card, which follows the code when it moves. Exits 0 whatever it finds.

    Examples:
      git mem scan
      git mem scan 3f9a1c2
      git mem scan --dismiss src/store.py:41 --why "This store is read-only"
      git mem scan --format sarif > gitmem.sarif
    """
    if args.dismiss or args.why:
        _dismiss(project, args)
        return
    ids = [entry.id for entry in project.index.find_all(args.ids)] or None
    with ProgressBar("Scanning") as progress:
        result = scan(project, ids, progress=progress)
    note_found(project, result)
    pairs = [(found, match) for found in result.lessons for match in found.matches]
    remarks = [mistake_remark(found.entry, match, found.fix) for found, match in pairs]
    if args.json:
        show_json([r.summary() | m.summary() for r, (_, m) in zip(remarks, pairs, strict=True)])
    elif args.format != "text":
        for line in formatted(args.format, remarks):
            show(line)
    else:
        quiet = quiet_checks(project, (found.entry.card for found in result.lessons))
        for found in result.lessons:
            _show_lesson(found, quiet.get(found.entry.id, ""))
    say_problems(project)
    if project.on_memory_branch:
        say(NO_CODE_HERE)
    else:
        _say_summary(result)


def _dismiss(project: Project, args: Namespace) -> None:
    from gitmem.ops.patterns import dismiss

    if not (args.dismiss and args.why) or len(args.ids) > 1:
        raise GitmemError("give --dismiss PATH:LINE with --why TEXT, and at most one card")
    entry = dismiss(project, args.dismiss, args.why, "".join(args.ids), os.getcwd())
    name = short_id(entry.id)
    say(f"Dismissed {one_line(args.dismiss)}, as an edit of {name}. `git mem undo` takes it back.")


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
        source = "history" if all(found.fix for found in result.lessons) else "memory"
        say(f"Your {source} says that {lines} may be wrong. {lessons} matched{aside}.")
        say('Mend each, or if it is harmless: git mem scan --dismiss PATH:LINE --why "…"')
    elif result.checked:
        say(f"Ran {count(len(result.checked), 'check')}: no open match{aside}.")
    elif not (result.faults or withheld):
        say("No card has a check of code yet. `git mem distill` writes them from your past fixes.")


@command(
    argument("ids", nargs="*", metavar="ID", help="stored cards; by default, all"),
    argument(
        "--from", dest="file", metavar="FILE", help="drafts as JSON Lines, as for add; - is stdin"
    ),
    json_option,
    network=True,
)
def run_prove(project: Project, args: Namespace) -> int:
    """Try the checks and triggers of drafts or of stored cards. Exits 1 if one fails.

    A check must match before its fix and not after it, or at the commit that made the mistake. Name
    those in `commits`; without them, the fix is your uncommitted work or a recent commit. For each
    pattern it also says what it matches today, and how often it would have fired on recent commits.
    It stores nothing.

    Examples:
      git mem prove --from drafts.jsonl
      git mem prove 3f9a1c2 --json
    """
    from gitmem.checks.proof import prove
    from gitmem.ops.patterns import prove_drafts

    if args.ids and args.file:
        raise GitmemError("give cards' ids, or --from FILE")
    if args.file:
        records = read_records(args.file)
        labels = [f"line {number}" for number in records]
        proofs = prove_drafts(project, list(records.values()))
    else:
        entries = project.index.find_all(args.ids) or [
            entry for entry in project.index.select(retired=False) if entry.card.has_pattern
        ]
        labels = [short_id(entry.id) for entry in entries]
        proofs = prove(project, [entry.card._replace(paths=entry.paths) for entry in entries])
    failed = sum(bool(proof.fault) for proof in proofs)
    if args.json:
        show_json([proof.summary() for proof in proofs])
        return int(failed > 0)
    for label, proof in zip(labels, proofs, strict=True):
        style = "red" if proof.fault else ""
        hanging(label, f"{proof.verdict}: {clip(proof.card.text, 100)}", style)
        for line in proof.lines():
            hanging("", one_line(line))
    say(f"{failed:,} of {len(proofs):,} failed." if proofs else "No card has a check or a trigger.")
    return int(failed > 0)
