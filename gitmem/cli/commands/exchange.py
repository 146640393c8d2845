"""Commands that read cards from other files, and write them out."""

import os
from argparse import Namespace
from pathlib import Path

from gitmem.cards.card import TIER_NAMES, Tier
from gitmem.cli.commands import argument, command, json_option
from gitmem.cli.commands.parser import MAX_INPUT_BYTES, read_input
from gitmem.cli.output import say, show, show_json
from gitmem.cli.overview import say_problems
from gitmem.clients import Agent
from gitmem.errors import GitmemError
from gitmem.exchange import archive
from gitmem.exchange.finding import Finder, InputFile
from gitmem.exchange.importing import Found, import_files, lines_that_can_go, read_files
from gitmem.ops.exports import export_rules, without_drafts
from gitmem.ops.rules import rendering_once, update_rules
from gitmem.ops.shareable import PushedCode
from gitmem.project import Project
from gitmem.report.facts import gather
from gitmem.report.page import is_report, page
from gitmem.text import clip, count, one_line

_NOTHING = "Found nothing to import. `git mem import -h` says where it looks."
_ARCHIVES = {"json": archive.as_json, "markdown": archive.as_markdown}


@command(
    argument("paths", nargs="*", metavar="PATH", help="a file, a folder or an export"),
    argument("--dry-run", action="store_true", help="only list what it finds"),
)
def run_import(project: Project, args: Namespace) -> int:
    """Bring in what was written for agents, as drafts, a section to a card. No file is changed.

    With no path it finds CLAUDE.md and its imports, .claude/rules, AGENTS.md, GEMINI.md, Cursor and
    Copilot rules, ADR folders, Claude Code's auto memory and claude-mem's database. Run it again to
    follow their changes. What a client loads by itself is not rendered for it a second time. The
    last two, and files that git ignores, give personal cards. An export is read back whole.

    A list of gotchas gives a card for each item, at the files that it names, and can then go.

    Examples:
      git mem import
      git mem import docs/adr .cursor/rules
      git mem import cards.json
    """
    named = (path for path in args.paths if not (os.path.isdir(path) or path.endswith(".db")))
    texts = {path: read_input(path) for path in named}
    exports = {path: text for path, text in texts.items() if archive.is_archive(path, text)}
    others = [path for path in args.paths if path not in exports]
    files = Finder(project).named(others) if args.paths else Finder(project).everything()
    if args.dry_run:
        return _list(project, files, exports)
    for path, text in exports.items():
        say(f"Imported {count(archive.restore(project, path, text), 'new card')} from {path}.")
    return _import(project, files) if others or not exports else 0


def _import(project: Project, files: list[InputFile]) -> int:
    with rendering_once(project):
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


@command(
    argument(
        "--format", choices=[*_ARCHIVES, "cursor", "copilot", "agents"], help="json by default"
    ),
    argument("--json", dest="format", action="store_const", const="json", help="as --format json"),
    argument("-o", "--output", metavar="FILE", help="write here instead of standard output"),
    argument("--tier", action="append", choices=TIER_NAMES, help="only project cards by default"),
    argument("--drafts", action="store_true", help="unreviewed drafts too"),
)
def run_export(project: Project, args: Namespace) -> int:
    """Write the cards out, or render the live ones as another agent's rules.

    JSON and Markdown hold the accepted cards, and `import` reads either back. Anchored code that
    the remote lacks goes only as digests. With a private tier it is a backup instead, with drafts
    and all code. --output replaces an earlier export, but no other file.

    The rules for other agents are for people without gitmem: `sync` refreshes them while they are
    untracked, and says when tracked ones are stale. `init --agent` connects an agent in this clone.

    Examples:
      git mem export > cards.json
      git mem export --format markdown --output MEMORY.md
      git mem export --format cursor
      git mem export --tier personal --tier user
    """
    form = args.format or ("markdown" if (args.output or "").endswith(".md") else "json")
    tiers = set(args.tier or [Tier.PROJECT])
    drafts = [entry.id for entry in project.index.select(pending=True)]
    is_backup = tiers != {Tier.PROJECT}
    if form in _ARCHIVES:
        entries = project.from_store(entry for entry in project.index.all() if entry.tier in tiers)
        if not is_backup:
            entries = entries if args.drafts else without_drafts(project, entries)
            entries = list(map(PushedCode(project).entry, entries))
        entries.sort(key=lambda entry: entry.id)
        _write(_ARCHIVES[form](entries), len(entries), args.output)
    elif args.output or args.tier:
        raise GitmemError(f"--format {form} writes project cards, to that agent's own files")
    else:
        agent = None if form == "agents" else Agent(form)
        cards, cut, place = export_rules(project, agent, drafts if args.drafts else ())
        update_rules(project)  # A connected agent's own rules leave out what an export tells it.
        say(f"Wrote {count(cards, 'card')} to {place}")
        if cut:
            say(f"{count(cut, 'card')} did not fit the size limits.")
    if drafts and not (args.drafts or is_backup):
        say(f"Left out {count(len(drafts), 'draft')}: see `git mem review`, or give --drafts.")
    return int(form in _ARCHIVES and say_problems(project) > 0)


def _write(text: str, cards: int, name: str | None) -> None:
    if name is None:
        print(text, end="")
        return
    file = Path(name)
    if file.is_file():
        is_small = file.stat().st_size <= MAX_INPUT_BYTES
        if not (is_small and archive.is_only_an_export(file.read_text("utf-8-sig", "replace"))):
            raise GitmemError(f"{file} exists and is not an export", "Give another name.")
    file.write_bytes(text.encode())
    say(f"Wrote {count(cards, 'card')} to {name}")


@command(
    argument("-o", "--output", metavar="FILE", help="in the git directory by default"),
    argument("--private", action="store_true", help="personal and user cards too"),
    json_option,
)
def run_report(project: Project, args: Namespace) -> None:
    """Write one self-contained HTML page: open matches, what agents are told, and its cost.

    It prints the page's path. Personal cards are left out unless you ask, so the page can be
    shared. --output replaces an earlier report, but no other file.

    Examples:
      git mem report
      git mem report --output memory.html
    """
    facts = gather(project, private=args.private)
    if args.json:
        show_json(facts)
        return
    file = Path(args.output or project.repo.state_path("report.html"))
    if args.output and file.is_file():
        with file.open("rb") as old:
            if (start := old.read(2_000)) and not is_report(start):
                raise GitmemError(f"{file} exists and is not a report", "Give another name.")
    file.write_bytes(page(facts).encode(errors="replace"))
    show(str(file))
