"""Write the cards out, or render the live ones as another agent's rules.

JSON and Markdown hold the accepted cards, and `import` reads either back. Anchored code that the
remote lacks goes only as digests. With a private tier it is a backup instead, with drafts and all
code. --output replaces an earlier export, but no other file.

The rules for other agents are for people without gitmem: `sync` refreshes them while they are
untracked, and says when tracked ones are stale. `init --agent` connects an agent in this clone.

Examples:
  git mem export > cards.json
  git mem export --format markdown --output MEMORY.md
  git mem export --format cursor
  git mem export --tier personal --tier user
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path

from gitmem.cards.states import TIER_NAMES, Tier
from gitmem.cli.output import say
from gitmem.cli.overview import say_problems
from gitmem.clients import Agent
from gitmem.errors import GitmemError
from gitmem.exchange import archive
from gitmem.ops.exports import export_rules, without_drafts
from gitmem.ops.rules import update_rules
from gitmem.ops.shareable import PushedCode
from gitmem.project import open_project
from gitmem.text import count

_ARCHIVES = {"json": archive.as_json, "markdown": archive.as_markdown}
_LARGEST_EXPORT = 200_000_000  # Bytes, as for `import`.


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--format", choices=[*_ARCHIVES, "cursor", "copilot", "agents"], help="json by default")
    add("--json", dest="format", action="store_const", const="json", help="as --format json")
    add("-o", "--output", metavar="FILE", help="write here instead of standard output")
    add("--tier", action="append", choices=TIER_NAMES, help="only project cards by default")
    add("--drafts", action="store_true", help="unreviewed drafts too")


def run(args: Namespace) -> int:
    project = open_project()
    form = args.format or ("markdown" if (args.output or "").endswith(".md") else "json")
    tiers = set(args.tier or [Tier.PROJECT])
    drafts = [entry.id for entry in project.index.select(pending=True)]
    is_backup = tiers != {Tier.PROJECT}
    if form in _ARCHIVES:
        entries = project.from_store(entry for entry in project.index.all() if entry.tier in tiers)
        if not is_backup:
            entries = entries if args.drafts else without_drafts(project, entries)
            entries = list(map(PushedCode(project).entry, entries))
        _write(
            _ARCHIVES[form](sorted(entries, key=lambda entry: entry.id)), len(entries), args.output
        )
    elif args.output or args.tier:
        raise GitmemError(f"--format {form} writes project cards, to that agent's own files")
    else:
        agent = None if form == "agents" else Agent(form)
        cards, place = export_rules(project, agent, drafts if args.drafts else ())
        update_rules(project)  # A connected agent's own rules leave out what an export tells it.
        say(f"Wrote {count(cards, 'card')} to {place}")
    if drafts and not (args.drafts or is_backup):
        say(f"Left out {count(len(drafts), 'draft')}: see `git mem review`, or give --drafts.")
    return int(form in _ARCHIVES and say_problems(project) > 0)


def _write(text: str, cards: int, name: str | None) -> None:
    if name is None:
        print(text, end="")
        return
    file = Path(name)
    if file.is_file():
        is_small = file.stat().st_size <= _LARGEST_EXPORT
        if not (is_small and archive.is_only_an_export(file.read_text("utf-8-sig", "replace"))):
            raise GitmemError(f"{file} exists and is not an export", "Give another name.")
    file.write_bytes(text.encode())
    say(f"Wrote {count(cards, 'card')} to {name}")
