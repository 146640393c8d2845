"""Show one card in full, with its verdict and evidence.

Examples:
  git mem show 3f9a1c2
  git mem show 3f9a --json
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from gitmem.cards.card import Card, short_id
from gitmem.cards.fields import to_fields
from gitmem.checks.evidence import card_evidence
from gitmem.cli.cards import hanging, show_evidence, withholding
from gitmem.cli.commands.parser import json_option
from gitmem.cli.output import say, show_json
from gitmem.git.log import existing, read_commits
from gitmem.index.entry import Entry
from gitmem.project import Project, open_project

_LABEL_WIDTH = 12


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID")
    json_option(parser)


def run(args: Namespace) -> int:
    project = open_project()
    entry = project.index.find(args.id)
    seen = card_evidence(project, entry.id)
    if args.json:
        show_json(to_fields(entry.card) | entry.summary() | {"observed": seen._asdict()})
        return 0
    for label, text in (
        *_rows(project, entry),
        ("observed", seen.describe()),
        ("quiet", seen.quiet),
    ):
        if text:
            hanging(label, text, indent=_LABEL_WIDTH)
    show_evidence(entry, project.checkout)
    if entry.card.conflicts:
        say(f"Keep one version with `git mem edit {short_id(entry.id)} --keep N`.")
    if entry.card.retired:
        from gitmem.ops.confirm import way_back

        say(way_back(project, entry))
    return 0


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
        ("commits", "\n".join(f"{one[:10]} {known.get(one, '')}".strip() for one in card.commits)),
        ("review", f"{entry.review}, {entry.tier}"),
        ("verdict", withholding(entry) or f"{entry.verdict}, live"),
    ]
