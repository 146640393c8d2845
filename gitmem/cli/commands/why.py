"""Show the cards and commits behind a file, or behind some of its lines.

Examples:
  git mem why src/http.py
  git mem why src/http.py:42
"""

from __future__ import annotations

import os
from argparse import ArgumentParser, Namespace

from gitmem.cli.cards import hanging, show_entry
from gitmem.cli.commands.parser import json_option
from gitmem.cli.output import say, show, show_json
from gitmem.errors import GitmemError
from gitmem.git.log import Commit
from gitmem.ops.lookup import why
from gitmem.project import open_project
from gitmem.text import clip


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("place", metavar="PATH[:LINE]")
    json_option(parser)


def run(args: Namespace) -> int:
    project = open_project()
    if os.path.isdir(args.place):
        hint = f"`git mem list {args.place}` gives a folder's cards."
        raise GitmemError(f"{args.place} is a folder, and this takes a file", hint)
    entries, commits = why(project, args.place, os.getcwd())
    if args.json:
        show_json({"cards": [e.summary() for e in entries], "commits": [*map(_summary, commits)]})
        return 0
    for entry in entries:
        show_entry(entry)
    if not entries:
        say(f"No card concerns {args.place}.")
    if commits:
        show("\nCommits:")
    for commit in commits:
        subject = clip(commit.subject, 200)
        hanging(commit.id[:10], f"{subject} ({commit.author}, {commit.date})", indent=12)
    return 0


def _summary(commit: Commit) -> dict[str, str]:
    return {name: getattr(commit, name) for name in ("id", "author", "date", "message")}
