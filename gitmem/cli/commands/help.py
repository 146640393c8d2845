"""Commands that explain and complete the others."""

import re
from argparse import REMAINDER, Namespace

from gitmem.cards.card import KINDS, short_id
from gitmem.cli.commands import DAILY, GROUPS, SUMMARIES, argument, command
from gitmem.cli.commands.parser import parser_for
from gitmem.cli.output import show
from gitmem.errors import GitmemError
from gitmem.project import open_project
from gitmem.render.templates import shipped_text

INTRODUCTION = """\
Memory for coding agents, kept in git. It turns each past fix into a card that recognises the
mistake, in today's code and in the next change, and tells agents the cards that still hold."""
_SHELLS = ("bash", "zsh", "fish")


@command(
    argument("command", nargs="?", choices=SUMMARIES, metavar="COMMAND"),
    argument("-a", "--all", action="store_true", help="list every command"),
)
def run_help(args: Namespace) -> None:
    """List the commands of daily use, or all of them, or show one command's options and examples.

    Examples:
      git mem help
      git mem help --all
      git mem help add
    """
    if args.command:
        parser_for(args.command).print_help()
        return
    show(f"usage: git mem COMMAND [OPTIONS]\n\n{INTRODUCTION}")
    groups = GROUPS if args.all else {"Every day": {name: SUMMARIES[name] for name in DAILY}}
    for title, group in groups.items():
        show(f"\n{title}:")
        for name, summary in group.items():
            show(f"  {name:<12}{summary}")
    show('\nExamples:\n  git mem sync\n  git mem add "Never retry a POST" --path src/http.py')
    show("\n`git mem` alone gives the state and the next step.")
    show("`git mem help --all` lists every command, and `git mem COMMAND -h` explains one.")


def _completion_shortcut(words: list[str]) -> int | None:
    if words[:1] != ["--after"]:
        return None
    print("\n".join(_candidates(words[1:])))
    return 0


@command(
    argument("shell", nargs="?", choices=_SHELLS),
    argument("--after", nargs=REMAINDER, help="list what may follow these words"),
    shortcut=_completion_shortcut,
)
def run_completion(args: Namespace) -> None:
    """Print the script that completes commands, options and card ids in a shell.

    Examples:
      source <(git mem completion bash)
      git mem completion zsh > ~/.zfunc/_git-mem
      git mem completion fish > ~/.config/fish/conf.d/git-mem.fish
    """
    if args.shell is None:
        raise GitmemError(f"name a shell: {', '.join(_SHELLS)}")
    print(shipped_text(f"completion.{args.shell}"), end="")


def _candidates(words: list[str]) -> list[str]:
    """Nothing where a file or free text belongs, which the shell then completes its own way."""
    if not words or words[0] not in SUMMARIES:
        return [] if words else list(SUMMARIES)
    actions = parser_for(words[0])._actions
    taking = [a for a in actions if words[-1] in a.option_strings and a.nargs != 0]
    options = [name for action in actions for name in action.option_strings if name[1] == "-"]
    found = [] if taking else options
    for action in taking or [action for action in actions if not action.option_strings]:
        found += action.choices or (KINDS if action.metavar == "KIND" else ())
        if action.metavar == "ID":
            ids = open_project(in_hook=True).index.ids(retired_too=False)
            # A shell may expand what it is offered, and a card's file can have any name.
            found += (short_id(key) for key in ids if re.fullmatch(r"[\w-]+", key))
    return found
