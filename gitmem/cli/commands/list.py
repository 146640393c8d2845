"""List the live cards, marking any that no rule holds.

An agent is told each, unless it is only searched or over budget.
Drafts that only an earlier gitmem would have mined are listed with --all or --json.

Examples:
  git mem list
  git mem list src/http.py
  git mem list --all --json
"""

from __future__ import annotations

import os
from argparse import ArgumentParser, Namespace

from gitmem.admit.places import from_root
from gitmem.cli.cards import show_entries, show_entry
from gitmem.cli.commands.parser import json_option
from gitmem.cli.output import say
from gitmem.cli.overview import UNCONNECTED, say_problems
from gitmem.clients import has_agent_hooks
from gitmem.index.entry import Entry, Route
from gitmem.index.standing import Standing, standing_in
from gitmem.ops.lookup import cards_for
from gitmem.project import Project, open_project
from gitmem.render.rules import last_rendered


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "path", nargs="?", metavar="PATH", help="only cards for this file or folder"
    )
    parser.add_argument("--all", action="store_true", help="withheld and retired cards too")
    json_option(parser)


def run(args: Namespace) -> int:
    project = open_project()
    path = from_root(args.path or "", project.repo.root, os.getcwd()).strip("/")
    concerned = cards_for(project, path)
    entries = [entry for entry in concerned if entry.live or args.all]
    entries.sort(key=lambda entry: (not entry.live, entry.paths, -entry.card.importance))
    shown = [entry for entry in entries if args.all or args.json or not entry.is_outdated]
    if args.json:
        show_entries(shown, as_json=True)
    else:
        is_current = last_rendered(project.repo, project.index, project.settings)
        in_rules = set(project.index.state.in_rules or ())
        for entry in shown:
            is_due = entry.route == Route.RULE and not is_current  # The next sync decides.
            show_entry(entry, note="" if is_due else _note(project, entry, in_rules))
    if len(shown) < len(entries):
        say(f"And {len(entries) - len(shown):,} that are no longer mined: see `git mem tidy`.")
    say_problems(project)
    if not entries and not args.json:
        hint = (
            "`git mem list --all` shows withheld ones" if concerned else "`git mem sync` mines them"
        )
        say(f"No live cards{' for ' + path if path else ''}. {hint}; `git mem add` writes one.")
    return 0


def _note(project: Project, entry: Entry, in_rules: set[str]) -> str:
    if (standing := standing_in(entry, in_rules)) != Standing.TOLD:
        return standing
    if entry.route == Route.HOOK and not has_agent_hooks(project.repo):
        return UNCONNECTED
    return "" if entry.route == Route.RULE else f"told {entry.route}"
