"""Read a shell command far enough to know which programs it runs, and on which files."""

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from gitmem.files import native_path

_MOST_CHARACTERS = 8_000  # Not counting here-documents.
_MOST_WITH_DOCUMENTS = 200_000
_HERE_DOCUMENT = r"(?ms)<<-? ?['\"]?(\w+)['\"]?([^\n]*)\n.*?(?:^[ \t]*\1$|\Z)"
_CHANGES_FOLDER = ("cd", "pushd", "chdir", "set-location", "push-location")
_QUOTED_OR_COMMENT = r"""("(?:[^"\\]|\\.)*+"|'[^']*+'|\\.)|(?<!\S)#.*"""
_BEFORE_COMMAND = r"(?s)if|elif|then|else|while|until|do|[{!]|\w+=.*"  # A keyword or a variable.
_RUNS_SCRIPT = r"(?:\S*/)?(?:ba|z|da)?sh -[a-z]*c"


class Step(NamedTuple):
    """One simple command, less its leading `NAME=value` words."""

    folder: str
    words: list[str]

    @property
    def text(self) -> str:
        return " ".join(f'"{word}"' if " " in word else word for word in self.words)


def steps(command: str, folder: str) -> list[Step]:
    """`cd web && CI=1 npm test` is two steps: `cd web`, and `npm test` in `web`."""
    text = command[:_MOST_WITH_DOCUMENTS].replace("\\\n", " ").replace("\0", "")
    text = (re.sub(_HERE_DOCUMENT, r"\2", text) if "<<" in text else text)[:_MOST_CHARACTERS]
    text = re.sub(_QUOTED_OR_COMMENT, r"\1", text) if "#" in text else text
    lexer = shlex.shlex(text, posix=True, punctuation_chars="();&|<>\n")
    lexer.whitespace_split, lexer.whitespace, lexer.commenters = True, " \t\r", ""
    lexer.escape = "\\" if os.sep == "/" else ""
    found, words, folders = [], list[str](), [folder]  # A folder for each open subshell.
    for word in (*_readable(lexer), ";"):
        if not word or word.strip("();&|\n"):
            if words or not re.fullmatch(_BEFORE_COMMAND, word):
                words.append(word)
            continue
        if words:
            found.append(Step(folders[-1], words))
        if words[2:] and re.fullmatch(_RUNS_SCRIPT, " ".join(words[:2])):
            found += steps(words[2], folders[-1])
        elif words and words[0].lower() in _CHANGES_FOLDER:
            # Where `cd -` or `cd "$ROOT"` leads is not known, and most often it is back.
            target = next((name for name in words[1:] if name[:1] != "-"), "$")
            known = os.path.join(folders[-1], native_path(os.path.expanduser(target)))
            folders[-1] = folder if "$" in target else known
        words = []
        for mark in filter("()".__contains__, word):
            folders = [*folders, folders[-1]] if mark == "(" else folders[:-1] or folders
    return found


def _readable(lexer: shlex.shlex) -> Iterator[str]:
    with suppress(ValueError):  # An unclosed quote ends what can be read.
        yield from lexer


def files_named(command: str, folder: str) -> list[str]:
    """The full path of each existing file that is a word of the command."""
    found = steps(command, folder)
    named = (os.path.join(step.folder, native_path(word)) for step in found for word in step.words)
    return list(filter(os.path.isfile, named))
