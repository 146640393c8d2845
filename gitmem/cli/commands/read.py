"""Commands that show cards, and change nothing."""

import os
import time
from argparse import Namespace
from collections import Counter

from gitmem.admit import from_root
from gitmem.cards.card import Card, Review, Tier, Verdict, short_id
from gitmem.cards.fields import to_fields
from gitmem.checks.evidence import card_evidence
from gitmem.cli.cards import hanging, lesson, show_entries, show_entry, show_evidence, withholding
from gitmem.cli.commands import argument, command, json_option
from gitmem.cli.commands.parser import positive
from gitmem.cli.output import say, show, show_json
from gitmem.cli.overview import UNCONNECTED, listed, say_problems
from gitmem.clients import has_agent_hooks
from gitmem.errors import GitmemError
from gitmem.git.log import existing, read_commits
from gitmem.index.entry import CountedAs, Entry, Route, standing_in, standing_of
from gitmem.index.pairs import contradictions
from gitmem.ops.confirm import way_back
from gitmem.ops.lookup import cards_for, pull_command, unpulled, why
from gitmem.project import Project
from gitmem.render.rules import last_rendered
from gitmem.stale.check import stale_lines
from gitmem.store.journal import events
from gitmem.text import clip, count, one_line

_LABEL_WIDTH = 12
_SETTLE = "Keep one with `git mem edit RIGHT --supersedes WRONG`, or `git mem forget`."
_ADVICE = {
    Verdict.DOUBTFUL: "Still true? `git mem confirm ID`. No longer? `git mem forget ID`.",
    Verdict.GONE: "Gone? `git mem tidy`. True elsewhere? `git mem confirm ID --anchor PATH:A-B`.",
}
_COMMIT_FIELDS = ("id", "author", "date", "message")
_LOG_FIELDS = ("commit", "time", "author", "subject", "cards")


@command(
    argument("path", nargs="?", metavar="PATH", help="only cards for this file or folder"),
    argument("--all", action="store_true", help="withheld and retired cards too"),
    json_option,
)
def run_list(project: Project, args: Namespace) -> None:
    """List the live cards, marking any that no rule holds.

    An agent is told each, unless it is only searched or over budget. Drafts that only an earlier
    gitmem would have mined are listed with --all or --json.

    Examples:
      git mem list
      git mem list src/http.py
      git mem list --all --json
    """
    path = from_root(args.path or "", project.repo.root, os.getcwd()).strip("/")
    concerned = cards_for(project, path)
    entries = [entry for entry in concerned if entry.live or args.all]
    entries.sort(key=lambda entry: (not entry.live, entry.paths, -entry.card.importance))
    if args.json:
        show_entries(entries, as_json=True)
    else:
        is_current = last_rendered(project.repo, project.index, project.settings)
        in_rules = set(project.index.state.in_rules or ())
        for entry in entries:
            is_due = entry.route == Route.RULE and not is_current  # The next sync decides.
            show_entry(entry, note="" if is_due else _note(project, entry, in_rules))
    say_problems(project)
    if not entries and not args.json:
        hint = "`git mem list --all` shows the rest" if concerned else "`git mem sync` mines them"
        say(f"No live cards{' for ' + path if path else ''}. {hint}; `git mem add` writes one.")


def _note(project: Project, entry: Entry, in_rules: set[str]) -> str:
    if (standing := standing_in(entry, in_rules)) != CountedAs.TOLD:
        return standing
    if entry.route == Route.HOOK and not has_agent_hooks(project.repo):
        return UNCONNECTED
    return "" if entry.route == Route.RULE else f"told {entry.route}"


@command(argument("id", metavar="ID"), json_option)
def run_show(project: Project, args: Namespace) -> None:
    """Show one card in full, with its verdict and evidence.

    Examples:
      git mem show 3f9a1c2
      git mem show 3f9a --json
    """
    entry = project.index.find(args.id)
    seen = card_evidence(project, entry.id)
    if args.json:
        show_json(to_fields(entry.card) | entry.summary() | {"observed": seen._asdict()})
        return
    observed = [("observed", seen.describe()), ("quiet", seen.quiet)]
    for label, text in [*_rows(project, entry), *observed]:
        if text:
            hanging(label, text, indent=_LABEL_WIDTH)
    show_evidence(entry, project.checkout)
    if entry.card.conflicts:
        say(f"Keep one version with `git mem edit {short_id(entry.id)} --keep N`.")
    elif entry.verdict == Verdict.CONFLICT:
        say(_SETTLE)
    if entry.card.retired:
        say(way_back(project, entry))


def _origin(card: Card) -> str:
    if card.origin == "model" and card.commits and card.author:  # Who made the fix, and when.
        return f"a model, drawing on a commit by {card.author} of {card.created}"
    return ", ".join(filter(None, (card.origin, card.source, card.author, card.created)))


def _rows(project: Project, entry: Entry) -> list[tuple[str, str]]:
    card = entry.card
    commits = read_commits(project.repo, existing(project.repo, card.commits))
    known = {commit.id: commit.subject for commit in commits}
    rivals = [
        (f"rival {number}", f"{name}: {', '.join(value) if isinstance(value, list) else value}")
        for name, values in card.conflicts.items()
        for number, value in enumerate(values, 1)
    ]
    return [
        ("card", card.id),
        *((name, getattr(card, name)) for name in ("text", "when", "why", "example", "quote")),
        *rivals,
        ("kind", f"{card.kind}, importance {card.importance}"),
        ("paths", "\n".join(entry.paths) or "everywhere"),
        ("check", card.check.describe()),
        ("trigger", card.trigger),
        ("dismissed", "\n".join(f"{match.path}: {match.why}" for match in card.dismissed)),
        ("requires", "\n".join(card.requires)),
        ("tags", ", ".join(card.tags)),
        ("supersedes", ", ".join(map(short_id, card.supersedes))),
        ("replaced by", ", ".join(map(short_id, project.index.replacing(card.id)))),
        ("from", _origin(card)),
        ("commits", "\n".join(f"{key[:10]} {known.get(key, '')}".strip() for key in card.commits)),
        ("review", f"{entry.review}, {entry.tier}"),
        ("verdict", withholding(entry) or f"{entry.verdict}, live"),
    ]


@command(argument("place", metavar="PATH[:LINE]"), json_option)
def run_why(project: Project, args: Namespace) -> None:
    """Show the cards and commits behind a file, or behind some of its lines.

    Examples:
      git mem why src/http.py
      git mem why src/http.py:42
    """
    if os.path.isdir(args.place):
        hint = f"`git mem list {args.place}` gives a folder's cards."
        raise GitmemError(f"{args.place} is a folder, and this takes a file", hint)
    entries, commits = why(project, args.place, os.getcwd())
    if args.json:
        shown = [{name: getattr(c, name) for name in _COMMIT_FIELDS} for c in commits]
        show_json({"cards": [e.summary() for e in entries], "commits": shown})
        return
    for entry in entries:
        show_entry(entry)
    if not entries:
        say(f"No card concerns {args.place}.")
    if commits:
        show("\nCommits:")
    for commit in commits:
        subject = clip(commit.subject, 200)
        hanging(commit.id[:10], f"{subject} ({commit.author}, {commit.date})", indent=12)


@command(
    argument("id", nargs="?", metavar="ID", help="only the history of this card"),
    argument("--limit", type=positive, default=30, metavar="N", help="30 by default"),
    json_option,
)
def run_log(project: Project, args: Namespace) -> None:
    """Show what was done to the cards, newest first.

    Examples:
      git mem log
      git mem log 3f9a1c2
    """
    found = events(project.store, args.limit, args.id and project.index.find(args.id).id)
    if args.json:
        show_json(
            [{"shelf": e.store} | {key: getattr(e, key) for key in _LOG_FIELDS} for e in found]
        )
        return
    for event in found:
        details = f"{event.store}, {count(len(event.cards), 'card')}, {event.author}"
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(event.time))
        hanging(when, one_line(f"{event.subject} ({details})"), indent=18)
    if not found:
        say("No card has been stored yet.")


@command(
    argument("ids", nargs="*", metavar="ID", help="only these cards"),
    argument("--strict", action="store_true", help="exit 1 if an accepted card is withheld"),
    argument("--all", action="store_true", help="explain drafts that are no longer mined too"),
    json_option,
)
def run_verify(project: Project, args: Namespace) -> int:
    """Check every card against this checkout, and say why each withheld one is withheld.

    It also names, as FILE:LINE, the lines of CLAUDE.md, AGENTS.md and other hand-written rules that
    mention a path, name, script or make target which has gone.

    Examples:
      git mem verify
      git mem verify 3f9a1c2
      git mem verify --strict
    """
    index = project.index
    entries = index.find_all(args.ids) if args.ids else index.select(retired=False)
    clashes = contradictions(e for e in entries if e.live or e.verdict == Verdict.CONFLICT)
    if args.json:
        rivals: dict[str, list[str]] = {}
        for entry, other in (*clashes, *(pair[::-1] for pair in clashes)):
            rivals.setdefault(entry.id, []).append(other.id)
        show_json([e.summary() | {"contradicts": rivals.get(e.id, [])} for e in entries])
    else:
        _explain(project, entries, clashes, outdated_too=bool(args.all or args.ids))
    if stale := [] if args.ids else stale_lines(project):
        # The JSON is a list of cards, which these are not.
        (say if args.json else show)("\n".join(one_line(str(line)) for line in stale))
        say(f"Hand-written rules have {count(len(stale), 'reference')} to code that has gone.")
    unreadable = say_problems(project)
    accepted = [e for e in entries if (e.tier, e.review) == (Tier.PROJECT, Review.ACCEPTED)]
    # A card that a newer one replaced is history, not a fault.
    failing = any(not e.live and e.verdict != Verdict.SUPERSEDED for e in accepted)
    return int(args.strict and (failing or unreadable > 0))


def _explain(
    project: Project,
    entries: list[Entry],
    clashes: list[tuple[Entry, Entry]],
    *,
    outdated_too: bool,
) -> None:
    early = unpulled(project, (entry for entry in entries if not entry.card.retired))
    withheld = [e for e in entries if not e.live and (outdated_too or not e.is_outdated)]
    advice = []
    for entry in sorted(withheld, key=lambda entry: (entry.verdict, entry.paths)):
        show_entry(entry)
        if entry.id in early:
            hanging("", "Its code has not arrived here.")
            advice.append(
                f"`{pull_command(project)}` brings the code for {count(len(early), 'card')}."
            )
        elif entry.verdict in _ADVICE and not entry.card.retired:
            show_evidence(entry, project.checkout)
            source = entry.card.source
            advice.append(
                f"Mend {source}, and import it again." if source else _ADVICE[entry.verdict]
            )
        elif entry.card.conflicts:
            advice.append("`git mem show ID` gives the rival edits, and says how to settle them.")
        show()
    for pair in clashes:
        show("These two may contradict each other:")
        for entry in pair:
            hanging(short_id(entry.id), lesson(entry))
        show()
        advice.append(_SETTLE)
    counts = Counter(standing_of(entry.trust, entry.verdict) for entry in entries)
    holding = counts.pop(CountedAs.TOLD, 0)
    others = f" Withheld: {listed({key: counts[key] for key in CountedAs})}." if counts else ""
    verb = "holds" if 1 in (holding, len(entries)) else "hold"
    say(f"{holding:,} of {count(len(entries), 'card')} {verb}.{others}")
    for line in dict.fromkeys(advice):
        say(line)
