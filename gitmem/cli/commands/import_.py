"""Bring in what was written for agents, as drafts, a section to a card. The files are only read.

With no path it finds CLAUDE.md and its imports, .claude/rules, AGENTS.md, GEMINI.md, Cursor and
Copilot rules, ADR folders, Claude Code's auto memory and claude-mem's database. Run it again to
follow their changes. What a client loads by itself is not rendered for it a second time. The last
two, and files that git ignores, give personal cards. An export is read back whole.

A list of gotchas gives a card for each item, at the files that it names. Those lines can then go.

Examples:
  git mem import
  git mem import docs/adr .cursor/rules
  git mem import cards.json
"""

from __future__ import annotations

import os
from argparse import ArgumentParser, Namespace

from gitmem.cli.commands.parser import read_input
from gitmem.cli.output import say, show
from gitmem.cli.overview import say_template_fault
from gitmem.exchange import archive
from gitmem.exchange.finding import Finder, InputFile
from gitmem.exchange.importing import Found, import_files, lines_that_can_go, read_files
from gitmem.project import Project, open_project
from gitmem.text import clip, count, one_line

_NOTHING = "Found nothing to import. `git mem import -h` says where it looks."


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="a file, a folder or an export")
    parser.add_argument("--dry-run", action="store_true", help="only list what it finds")


def run(args: Namespace) -> int:
    project = open_project()
    named = (path for path in args.paths if not (os.path.isdir(path) or path.endswith(".db")))
    texts = {path: read_input(path) for path in named}
    exports = {path: text for path, text in texts.items() if archive.is_archive(path, text)}
    others = [path for path in args.paths if path not in exports]
    files = Finder(project).named(others) if args.paths else Finder(project).everything()
    if args.dry_run:
        return _list(project, files, exports)
    try:
        for path, text in exports.items():
            say(f"Imported {count(archive.restore(project, path, text), 'new card')} from {path}.")
        return _import(project, files) if others or not exports else 0
    finally:
        say_template_fault(project)


def _import(project: Project, files: list[InputFile]) -> int:
    found, new, removed = import_files(project, files)
    if not files and not removed:
        say(_NOTHING)
        return 0
    _say_left_out(found)
    cards = [card for some in found.cards.values() for card in some]
    gone = f", {removed:,} no longer there" if removed else ""
    say(f"Read {count(len(cards), 'section')} in {count(len(files), 'file')}: {new:,} new{gone}.")
    told = set(project.index.state.in_rules or ())
    imported = (e for e in project.index.live() if e.card.origin == "import" and e.is_renderable)
    if cut := sum(entry.id not in told for entry in imported):
        say(f"{count(cut, 'card')} did not fit the rules' budgets, but can be searched.")
    for file, items in lines_that_can_go(project, found).items():
        spans = (f"{i.line}-{i.last_line}" if i.last_line > i.line else str(i.line) for i in items)
        shared = "" if file.private else ", once your team has the cards"
        say(
            f"{file.name}: {count(len(items), 'gotcha')} now told at the files concerned. "
            f"These lines can go{shared}: {', '.join(spans)}."
        )
    return 2 if found.problems else 0


def _list(project: Project, files: list[InputFile], exports: dict[str, str]) -> int:
    found = read_files(project, files)
    for file, cards in found.cards.items():
        for card in cards:
            show(f"{file.name}: {clip(card.text, 200)}")
    for path in exports:
        say(f"{path} is an export, and would be read whole.")
    if not (exports or any(found.cards.values())):
        say(_NOTHING)
    _say_left_out(found)
    return 0


def _say_left_out(found: Found) -> None:
    for line in (*found.notes, *(f"git mem: {problem}" for problem in found.problems)):
        say(one_line(line))
