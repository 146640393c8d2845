"""The search command. It has a module to itself, so as to start quickly."""

import os
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from datetime import date
from functools import partial

from gitmem.cards.card import KINDS, TIER_NAMES
from gitmem.cli.cards import hanging, show_entry
from gitmem.cli.commands import command, json_option
from gitmem.cli.commands.parser import positive
from gitmem.cli.output import say, show_json
from gitmem.project import Project
from gitmem.search.cards import MIN_RELEVANCE, Filters, search, search_commits
from gitmem.text import clip


def _day(word: str) -> str:
    try:
        return date.fromisoformat(word).isoformat()
    except ValueError:
        raise ArgumentTypeError(f"expected a date as YYYY-MM-DD, not {word[:20]!r}") from None


def _share(word: str) -> float:
    if not (word.replace(".", "", 1).isdecimal() and float(word) <= 1):
        raise ArgumentTypeError(f"expected a number from 0 to 1, not {word[:20]!r}")
    return float(word)


def _search_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("query", nargs="+", metavar="QUERY")
    add("--limit", type=positive, default=10, metavar="N", help="10 by default")
    add("--keyword", action="store_true", help="match words only, never meaning")
    add("--all", action="store_true", help="withheld and retired cards too, marked")
    add("--commits", action="store_true", help="search commit messages too")
    add_many = partial(add, action="append", default=[])
    add_many("--kind", type=str.lower, choices=KINDS, metavar="KIND", help="only this kind")
    add_many("--tag", help="only cards with this tag")
    add_many("--tier", choices=TIER_NAMES, help="only cards in this tier")
    add("--path", default="", metavar="P", help="only cards for this file or folder")
    add("--since", type=_day, metavar="DATE", help="only cards made on or after this day")
    add("--until", type=_day, metavar="DATE", help="only cards made on or before this day")
    usual = f"{MIN_RELEVANCE} by default"
    add("--min-relevance", type=_share, default=MIN_RELEVANCE, metavar="0-1", help=usual)


@command(_search_options, json_option)
def run_search(project: Project, args: Namespace) -> None:
    """Find live cards by their words and, with the `semantic` extra, by their meaning.

    The query is plain text in any language. A name from code is found whole or by its parts.

    Examples:
      git mem search "retry timeout"
      git mem search 重试 --path src/ --kind gotcha
      git mem search "why no keepalive" --commits --since 2024-01-01
    """
    query, path = " ".join(args.query), args.path
    if path:
        from gitmem.admit import from_root

        path = from_root(path, project.repo.root, os.getcwd())
    filters = Filters(
        args.kind, args.tag, args.tier, path, args.since or "", args.until or "", args.all
    )
    warn = None if args.keyword else lambda message: say(f"git mem: {message}")
    limits = {"limit": args.limit, "least": args.min_relevance}
    hits = search(project, query, filters, **limits, warn=warn)
    commits = search_commits(project, query, filters, **limits) if args.commits else []
    if args.json:
        cards = [hit.entry.summary() | {"relevance": hit.relevance} for hit in hits]
        show_json([*cards, *(commit._asdict() for commit in commits)])
        return
    for hit in hits:
        show_entry(hit.entry)
    for commit in commits:
        text = f"{clip(commit.message, 300)} (commit, {commit.date})"
        hanging(commit.commit[:10], text, indent=12)
    if not hits and not commits:
        say("Nothing matches. Try --all for withheld cards, or --commits for commit messages.")
