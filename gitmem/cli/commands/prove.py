"""Try the checks and triggers of drafts or of stored cards. Stores nothing; exits 1 if one fails.

A check must match before its fix and not after it, or at the commit that made the mistake. Name
those in `commits`; without them, the fix is your uncommitted work or a recent commit. For each
pattern it also says what it matches today, and how often it would have fired on recent commits.

Examples:
  git mem prove --from drafts.jsonl
  git mem prove 3f9a1c2 --json
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from gitmem.cards.card import short_id
from gitmem.checks.proof import prove
from gitmem.cli.cards import hanging
from gitmem.cli.commands.parser import json_option, read_records
from gitmem.cli.output import say, show_json
from gitmem.errors import GitmemError
from gitmem.ops.patterns import prove_drafts
from gitmem.project import open_project
from gitmem.text import clip, one_line


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("ids", nargs="*", metavar="ID", help="stored cards; by default, all")
    parser.add_argument(
        "--from", dest="file", metavar="FILE", help="drafts as JSON Lines, as for add; - is stdin"
    )
    json_option(parser)


def run(args: Namespace) -> int:
    if args.ids and args.file:
        raise GitmemError("give cards' ids, or --from FILE")
    project = open_project(network=True)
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
        hanging(
            label, f"{proof.verdict}: {clip(proof.card.text, 100)}", "red" if proof.fault else ""
        )
        for line in proof.lines():
            hanging("", one_line(line))
    say(f"{failed:,} of {len(proofs):,} failed." if proofs else "No card has a check or a trigger.")
    return int(failed > 0)
