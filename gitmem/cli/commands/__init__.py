"""One module for each command, loaded only when it runs.

A command's docstring is its help: a description, then `Examples:`. It has `configure(parser)` and
`run(args)`, which returns the exit code, and may have `shortcut(words)`, which is tried before
any parsing and returns None to decline.
"""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from types import ModuleType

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
        "distill": "have a model write rules from repeated fixes or conversations",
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


def load(name: str) -> ModuleType:
    module = f"{__name__}.{name}{'_' * (name == 'import')}"
    __import__(module)
    return sys.modules[module]
