"""Make anyone's text safe to show, and estimate what it costs a model."""

import re

_TERMINAL_ESCAPE = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))"
_JOINERS = "\u200c\u200d"
_SELECTOR = "[\u180b-\u180f\ufe00-\ufe0f\U000e0100-\U000e01ef]"
# Letters and marks that draw nothing, which `isprintable` lets through.
_BLANK = "[\u034f\u115f\u1160\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]"


def visible(text: str) -> str:
    """The text without terminal escapes or invisible characters; line breaks and tabs stay.

    So does a joiner or variation selector that shapes an emoji or a Persian or Indic word.
    """
    if not text.isascii():
        text = re.sub(f"(?:{_BLANK}|[{_JOINERS}])+", _if_it_shapes_text, text)
    if text.replace("\n", "").isprintable():
        return text
    text = text.replace("\r\n", "\n")
    if "\x1b" in text:
        text = re.sub(_TERMINAL_ESCAPE, "", text)
    kept = "\n\t" + _JOINERS
    return "".join(c if c.isprintable() or c in kept else " " if c.isspace() else "" for c in text)


def _if_it_shapes_text(run: re.Match[str]) -> str:
    """One selector and one joiner can shape a character. More, or amid ASCII, only hide data."""
    before, after = run.string[run.start() - 1 : run.start()], run.string[run.end() : run.end() + 1]
    shapes = before.strip() and before.isprintable() and not (before + after).isascii()
    return run[0] if shapes and re.fullmatch(f"{_SELECTOR}?[{_JOINERS}]?", run[0]) else ""


def one_line(text: str) -> str:
    return " ".join(visible(text).split())


def clip(text: str, width: int) -> str:
    line = one_line(text)
    return line if len(line) <= width else line[: width - 1].rstrip() + "…"


def count(number: int, noun: str) -> str:
    plural = f"{noun}es" if noun.endswith("fix") else f"{noun}s"
    return f"{number:,} {noun if number == 1 else plural}"


def tokens(text: str) -> int:
    """A deliberately high estimate: 3.5 ASCII characters, or one other character, a token."""
    plain = len(text.encode("ascii", "ignore"))
    return -(-plain * 2 // 7) + len(text) - plain
