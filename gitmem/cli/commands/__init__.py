"""The commands, in modules that are loaded only when one of theirs runs.

The command NAME is the function `run_NAME`, and its docstring is its help: a description, then
`Examples:`. It returns the exit code, or None for 0.
"""

import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from gitmem.cli.output import say

if TYPE_CHECKING:
    from argparse import Namespace

Option = Callable[[Any], object]  # Given an ArgumentParser, which a hook never imports.
Shortcut = Callable[[list[str]], int | None]

GROUPS = {
    "Start": {
        "sync": "read new commits, check the cards, write the rules",
        "init": "keep the rules current, and connect your agent",
        "doctor": "find what is silently broken, and print the fix",
        "uninstall": "remove the hooks and rules, and keep the cards",
    },
    "Read": {
        "scan": "the lines that repeat a mistake from your history",
        "status": "what agents are told, what waits, and what to do next",
        "list": "the cards that an agent is told",
        "show": "one card, with its evidence",
        "search": "find cards by words or meaning",
        "why": "the cards and commits behind a file or line",
        "verify": "why each withheld card is withheld",
        "log": "what was done to the cards",
        "report": "write one page with all of it, to share",
    },
    "Change": {
        "add": "write a card",
        "prove": "try a card's check against its fix and your history",
        "edit": "change a card, or settle rival edits",
        "confirm": "say that a withheld card is still true",
        "forget": "retire cards for good",
        "promote": "move a card to another tier",
        "tidy": "merge duplicates and retire what is gone",
        "undo": "take back your last change",
    },
    "Share": {
        "review": "accept, edit or decline drafts and proposals",
        "accept": "put drafts on the memory branch",
        "propose": "offer drafts as a pull request",
        "check": "check a pull request, in CI",
        "push": "publish the accepted cards",
        "pull": "fetch and merge the team's cards",
        "migrate": "move the memory between a branch and notes",
    },
    "Models and other tools": {
        "distill": "have a model turn past fixes into cards that catch them again",
        "import": "bring in CLAUDE.md, rule files, auto memory or ADRs",
        "export": "write the cards out, or as another agent's rules",
        "mcp": "serve the memory to an agent over MCP",
        "hook": "answer a git or Claude Code hook",
        "completion": "print the completion script for a shell",
        "help": "list the commands, or one command's options and examples",
    },
}
DAILY = ("sync", "init", "scan", "list", "why", "add", "review", "distill")
SUMMARIES = {name: summary for group in GROUPS.values() for name, summary in group.items()}
_MODULES = {
    "sync": ("sync",),
    "hook": ("hook",),
    "setup": ("init", "doctor", "uninstall", "status", "mcp"),
    "read": ("list", "show", "why", "log", "verify"),
    "search": ("search",),
    "change": ("add", "edit", "confirm", "forget", "undo"),
    "review": ("review", "propose"),
    "share": ("accept", "push", "pull", "migrate", "promote", "tidy"),
    "check": ("check", "scan", "prove"),
    "distill": ("distill",),
    "exchange": ("import", "export", "report"),
    "help": ("help", "completion"),
}


class Command(NamedTuple):
    function: Callable[..., int | None]  # Given the project too, if it names one first.
    options: tuple[Option, ...]
    network: bool
    shortcut: Shortcut | None  # Tried before any parsing. It returns None to decline.

    def run(self, args: "Namespace") -> int:
        if "project" not in self.function.__annotations__:
            return self.function(args) or 0
        from gitmem.project import open_project

        project = open_project(network=self.network)
        before = project.index.state.rendered
        try:
            return self.function(project, args) or 0
        finally:
            if (after := project.index.state.rendered) and after != before and after[1].complaint:
                say(f"git mem: {after[1].complaint}")


def command(
    *options: Option, network: bool = False, shortcut: Shortcut | None = None
) -> Callable[[Callable[..., int | None]], Command]:
    return lambda function: Command(function, options, network, shortcut)


def argument(*names: str, **settings: Any) -> Option:
    return lambda parser: parser.add_argument(*names, **settings)


json_option = argument("--json", action="store_true", help="print JSON, for programs")


def load(name: str) -> Command:
    [module] = (f"{__name__}.{module}" for module, names in _MODULES.items() if name in names)
    __import__(module)
    found: Command = getattr(sys.modules[module], f"run_{name}")
    return found


def in_git_hook() -> bool:
    """git gives a commit's hooks the index to use; the pre-commit framework announces itself."""
    return "GIT_INDEX_FILE" in os.environ or os.environ.get("PRE_COMMIT") == "1"
