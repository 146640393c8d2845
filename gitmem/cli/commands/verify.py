"""Check every card against this checkout, and say why each withheld one is withheld.

It also names, as FILE:LINE, the lines of CLAUDE.md, AGENTS.md and other hand-written rules that
mention a path, name, script or make target which has gone.

Examples:
  git mem verify
  git mem verify 3f9a1c2
  git mem verify --strict
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections import Counter

from gitmem.cards.card import short_id
from gitmem.cards.states import Review, Tier, Verdict
from gitmem.cli.cards import hanging, lesson, show_entry, show_evidence
from gitmem.cli.commands.parser import json_option
from gitmem.cli.output import say, show, show_json
from gitmem.cli.overview import listed, say_problems
from gitmem.index.entry import Entry
from gitmem.index.pairs import contradictions
from gitmem.index.standing import Standing, standing_of
from gitmem.ops.unpulled import pull_command, unpulled
from gitmem.project import Project, open_project
from gitmem.stale.check import stale_lines
from gitmem.text import count, one_line


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("ids", nargs="*", metavar="ID", help="only these cards")
    parser.add_argument(
        "--strict", action="store_true", help="exit 1 if an accepted card is withheld"
    )
    parser.add_argument(
        "--all", action="store_true", help="explain drafts that are no longer mined too"
    )
    json_option(parser)


def run(args: Namespace) -> int:
    project = open_project()
    index = project.index
    entries = index.find_all(args.ids) if args.ids else index.select(retired=False)
    clashes = contradictions(entry for entry in entries if entry.live and not entry.is_outdated)
    if args.json:
        rivals: dict[str, list[str]] = {}
        for one, other in (*clashes, *(pair[::-1] for pair in clashes)):
            rivals.setdefault(one.id, []).append(other.id)
        show_json([e.summary() | {"contradicts": rivals.get(e.id, [])} for e in entries])
    else:
        early = unpulled(project, (e for e in entries if not (e.card.retired or e.is_outdated)))
        _explain(
            project,
            [e for e in entries if args.all or args.ids or e.live or not e.is_outdated],
            clashes,
            early,
        )
        _advise(project, entries, clashes, early)
    if stale := [] if args.ids else stale_lines(project):
        # The JSON is a list of cards, which these are not.
        (say if args.json else show)("\n".join(one_line(str(line)) for line in stale))
        say(f"Hand-written rules have {count(len(stale), 'reference')} to code that has gone.")
    unreadable = say_problems(project)
    # A card that a newer one replaced is history, not a fault.
    failing = any(
        (e.tier, e.review) == (Tier.PROJECT, Review.ACCEPTED)
        and not e.live
        and e.verdict != Verdict.SUPERSEDED
        for e in entries
    )
    return int(args.strict and (failing or unreadable > 0))


def _explain(
    project: Project, entries: list[Entry], clashes: list[tuple[Entry, Entry]], early: set[str]
) -> None:
    withheld = sorted((e for e in entries if not e.live), key=lambda e: (e.verdict, e.paths))
    for entry in withheld:
        show_entry(entry)
        if entry.id in early:
            hanging("", "Its code has not arrived here.")
        elif entry.verdict in (Verdict.DOUBTFUL, Verdict.GONE):
            show_evidence(entry, project.checkout)
        show()
    for pair in clashes:
        show("These two may contradict each other:")
        for entry in pair:
            hanging(short_id(entry.id), lesson(entry))
        show()


def _advise(
    project: Project, entries: list[Entry], clashes: list[tuple[Entry, Entry]], early: set[str]
) -> None:
    withheld = [entry for entry in entries if not entry.live]
    counts = Counter(standing_of(e.trust, e.verdict, outdated=e.is_outdated) for e in entries)
    holding = counts.pop(Standing.TOLD, 0)
    others = f" Withheld: {listed({key: counts[key] for key in Standing})}." * bool(counts)
    verb = "holds" if 1 in (holding, len(entries)) else "hold"
    say(f"{holding:,} of {count(len(entries), 'card')} {verb}.{others}")
    if early:
        say(f"`{pull_command(project)}` brings the code for {count(len(early), 'card')}.")
    due = (e for e in withheld if not (e.is_outdated or e.card.retired or e.id in early))
    doubted = [entry for entry in due if entry.verdict in (Verdict.DOUBTFUL, Verdict.GONE)]
    verdicts = {entry.verdict for entry in doubted}
    if Verdict.DOUBTFUL in verdicts:
        say("Still true? `git mem confirm ID`. No longer? `git mem forget ID`.")
    if Verdict.GONE in verdicts:
        say("Gone? `git mem forget ID`. True elsewhere? `git mem confirm ID --anchor PATH:A-B`.")
    if Verdict.GONE in verdicts or counts[Standing.OUTDATED]:
        say("`git mem tidy` offers to retire those that no branch needs.")
    if files := sorted({entry.card.source for entry in doubted} - {""}):
        say(f"Hand-written rules name code that is gone: fix {', '.join(files)}, and import again.")
    if any(entry.verdict == Verdict.CONFLICT for entry in withheld):
        say("`git mem show ID` gives the rival edits, and `git mem edit ID --keep N` settles them.")
    if clashes:
        say("Settle a contradiction with `git mem edit RIGHT --supersedes WRONG`.")
