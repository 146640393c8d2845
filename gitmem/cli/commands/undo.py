"""Take back your last add, edit, confirm, forget, tidy or accept. Repeat it to go further back.

Examples:
  git mem undo
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from gitmem.cli.output import say
from gitmem.cli.overview import say_template_fault
from gitmem.ops.edit import undo
from gitmem.project import open_project


def configure(parser: ArgumentParser) -> None:
    """It has no options."""


def run(args: Namespace) -> int:
    project = open_project()
    undone = undo(project)
    say_template_fault(project)
    say(f'Undid "{undone.subject}".')
    return 0
