"""Make anyone's text safe to show, and estimate what it costs a model."""

from __future__ import annotations

import re

_TERMINAL_ESCAPE = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))"
# Letters and marks that draw nothing, which `isprintable` lets through.
_BLANK = "[\u034f\u115f\u1160\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]"


def visible(text: str) -> str:
    """The text without terminal escapes or invisible characters; line breaks and tabs stay."""
    if not text.isascii():
        text = re.sub(_BLANK, "", text)
    if text.isprintable():
        return text
    text = re.sub(_TERMINAL_ESCAPE, "", text.replace("\r\n", "\n"))
    return "".join(c if c.isprintable() or c in "\n\t" else " " * c.isspace() for c in text)


def one_line(text: str) -> str:
    return " ".join(visible(text).split())


def clip(text: str, width: int) -> str:
    line = one_line(text)
    return line if len(line) <= width else line[: width - 1].rstrip() + "…"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def tokens(text: str) -> int:
    """A deliberately high estimate: 3.5 ASCII characters, or one other character, a token."""
    plain = len(text.encode("ascii", "ignore"))
    return -(-plain * 2 // 7) + len(text) - plain
