"""The sync command. It has a module to itself, so as to start quickly."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gitmem.cli.commands import command, in_git_hook, json_option
from gitmem.cli.output import say, show, show_json
from gitmem.cli.syncing import sync_aloud
from gitmem.git.repo import Repo
from gitmem.project import Project, open_project
from gitmem.render.rules import commits_rules

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace


def _sync_shortcut(words: list[str]) -> int | None:
    if words:
        return None
    if not in_git_hook():
        return sync_aloud(open_project(network=True))
    from gitmem.cli.git_hooks import sync_before_commit

    sync_before_commit(Repo.discover())
    return 0


def _sync_options(parser: ArgumentParser) -> None:
    span = parser.add_mutually_exclusive_group()
    span.add_argument("--since", metavar="REV", help="read the commits after this one")
    span.add_argument("--all", action="store_true", help="read the whole history")
    span.add_argument(
        "--check", action="store_true", help="for CI: exit 1 if the committed rules are stale"
    )
    parser.add_argument("--stage", action="store_true", help="write and stage the committed rules")
    json_option(parser)


@command(_sync_options, shortcut=_sync_shortcut)
def run_sync(args: Namespace) -> int:
    """Take in fetched memory, mine new commits, check every card and write the rules.

    It needs no set-up, and changes none of your files. Rules that your team commits change only
    with --stage, in a merge or in a pre-commit hook. The first run reads the last 2,000 commits;
    later runs read only what is new. In a pre-commit hook it says what the commit breaks, and
    always lets it through.

    Examples:
      git mem sync
      git mem sync --all
      git mem sync --since v2.0
      git mem sync --check
    """
    if args.check:
        return _check(open_project(), as_json=args.json)
    project = open_project(network=not in_git_hook())
    return sync_aloud(project, args.since, everything=args.all, as_json=args.json, stage=args.stage)


def _check(project: Project, *, as_json: bool) -> int:
    from gitmem.ops.committed_rules import mismatches

    tracked = commits_rules(project.repo.root, project.settings) and not project.on_memory_branch
    found = mismatches(project) if tracked else []
    if as_json:
        show_json(found)
    elif found:
        show("\n".join(found))
        say("The committed rules are stale. Run `git mem sync --stage`, and commit them.")
    else:
        say("The committed rules match." if tracked else "No rules are committed here.")
    return int(bool(found))
