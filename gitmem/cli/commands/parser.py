"""Build a command's argument parser, and the options that several commands share."""

import argparse
import json
import sys
from functools import partial
from json import JSONDecodeError
from typing import Any, NoReturn

from gitmem.cards.card import KINDS, Card
from gitmem.cli.commands import load
from gitmem.cli.output import width
from gitmem.errors import GitmemError
from gitmem.files import as_utf8

MAX_INPUT_BYTES = 200_000_000  # An export of 100,000 cards takes about 60 MB.
_WIDEST_HELP = 100


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise GitmemError(message, f"See `{self.prog} -h`.")


def parser_for(name: str) -> argparse.ArgumentParser:
    command = load(name)
    description, mark, examples = _unindented(command.function.__doc__ or "").partition("Examples:")
    parser = _Parser(
        prog=f"git mem {name}",
        description=description.strip(),
        epilog=mark + examples,
        allow_abbrev=False,
        # Given a width, argparse does not import shutil, which costs a tenth of a search.
        formatter_class=partial(
            argparse.RawDescriptionHelpFormatter, width=min(width() or 80, _WIDEST_HELP)
        ),
    )
    for option in command.options:
        option(parser)
    return parser


def _unindented(docstring: str) -> str:
    """As `inspect.cleandoc`, which is slow to import. From 3.13, Python has done it already."""
    return docstring.replace("\n    ", "\n") if "\n    Examples:" in docstring else docstring


def positive(word: str) -> int:
    if not (word.isascii() and word.isdigit() and 0 < len(word.lstrip("0")) < 10):
        raise argparse.ArgumentTypeError(f"expected a whole number above 0, not {word[:20]!r}")
    return int(word)


def field_options(parser: argparse.ArgumentParser) -> None:
    """The options that set a card's fields. Each is stored under the field's name."""
    parser.add_argument("--kind", metavar="KIND", help=", ".join(KINDS))
    parser.add_argument("--why", metavar="TEXT", help="the reason")
    parser.add_argument("--when", metavar="TEXT", help="the condition under which it holds")
    parser.add_argument("--example", metavar="TEXT", help="a good and a bad snippet")
    parser.add_argument(
        "--check", metavar="PATTERN", help="matches the mistake: a regular expression, or JSON"
    )
    parser.add_argument("--trigger", metavar="REGEX", help="matches the kind of work")
    parser.add_argument("--importance", metavar="1-5", help="3 by default; 1 is only searched")
    for option, field, metavar, meaning in (
        ("--path", "paths", "P", "a file, folder or pattern where it applies"),
        ("--requires", "requires", "C", "a condition to check, such as 'urllib3<2' or path:FILE"),
        ("--tag", "tags", "TAG", "a word to filter by"),
        ("--supersedes", "supersedes", "ID", "an older card that this one replaces"),
    ):
        parser.add_argument(option, dest=field, action="append", metavar=metavar, help=meaning)


def given_fields(args: argparse.Namespace) -> dict[str, object]:
    fields = set(Card._fields) - {"id"}
    return {key: value for key, value in vars(args).items() if key in fields and value is not None}


def read_input(name: str) -> str:
    """The text of a file that the user names; `-` is standard input."""
    with sys.stdin.buffer if name == "-" else open(name, "rb") as file:
        data = file.read(MAX_INPUT_BYTES + 1)
    if len(data) > MAX_INPUT_BYTES:
        raise GitmemError(f"{name} is larger than the limit of {MAX_INPUT_BYTES:,} bytes")
    return as_utf8(data, name)


def read_records(name: str) -> dict[int, dict[str, Any]]:
    """Each object of a JSON Lines file, by line number."""
    records = {}
    for number, line in enumerate(read_input(name).split("\n"), 1):
        if not line.strip():
            continue
        try:
            records[number] = json.loads(line, object_pairs_hook=_without_repeats)
            if not isinstance(records[number], dict):
                raise ValueError("not an object")
        except (ValueError, RecursionError) as error:
            cause = f"not valid JSON ({error.msg})" if isinstance(error, JSONDecodeError) else error
            hint = 'Give one object a line, such as {"text": "…", "paths": ["src/"]}.'
            raise GitmemError(f"{name}:{number}: {cause}", hint) from None
    if not records:
        raise GitmemError(f"{name} holds no cards")
    return records


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"the key {key!r} appears twice")
        found[key] = value
    return found
