"""Take a message apart: unwrap its lines, and drop what is not the author's own prose."""

from __future__ import annotations

import re
from typing import NamedTuple

# Nobody explains a change at greater length: the middle is a pasted log or a changelog.
MAX_MESSAGE = 200_000
MAX_BLOCK = 3_000
_WRAPPED_AT = 50
_BULLET = re.compile(r"\s*(?:[-*+•]\s+|\d{1,2}(?:[.)]\s+|[.、](?=[^\x00-\x7f])))+")
_LABEL = re.compile(
    r"[*_]{0,2}[^\W\d][\w-]*(?: [A-Z]+)?(?:\([^()]*\))?!?[*_]{0,2}(?::[*_]{0,2}(?: |$)|：)"
)
_REFERENCE = re.compile(
    r"(?:[\w-]+-(?:by|id|on|to|with|session)|cc|refs?|bug|url|link|see(?: also)?|issue|closes|"
    r"fixes)"
    r" ?:|(?:close[sd]?|fix(?:e[sd])?|resolves?|refs?|see(?: also)?|reverts?|follow[- ]?up to|"
    r"related to|part of|regression (?:since|from)):? +(?:#\d|https?:|gh-|(?-i:[A-Z]+-\d)|"
    r"[0-9a-f]{7})"
    r"|\(?cherry[- ]picked from|this reverts commit|(?:reported|spotted|found|pointed out) by"
    r"|\W*generated (?:with|by) \[|https?://\S+$|\[\w+\]:? http|[-=_*~]{3,}$|\[[ x]\] |[>|$]",
    re.IGNORECASE,
)
_TEMPLATE_SECTION = r"(?i)check ?list|test plan|how (?:to test|has this)|type of change|screenshot"


class Block(NamedTuple):
    """A paragraph, a bullet, a heading or a `Label: value` line, on one line."""

    text: str
    form: str  # prose, bullet or heading.
    opens_paragraph: bool


def blocks_of(message: str) -> list[Block]:
    """The subject comes first."""
    blocks: list[Block] = []
    previous, blank, in_template, in_reference = "", True, False, False
    for line in _lines(message):
        bullet = _BULLET.match(line)
        text = line[bullet.end() if bullet else 0 :].strip()
        heading = re.match(r"#{1,6} +", text) if blocks and text.startswith("#") else None
        if heading:
            in_template = re.search(_TEMPLATE_SECTION, text) is not None
            blocks.append(Block(text[heading.end() :], "heading", True))
            previous, blank = "", True
        elif not text:
            previous, blank, in_reference = "", True, False
        elif blocks and _REFERENCE.match(text) and not _in_sentence(previous, text):
            previous, in_reference = "", True
        elif previous and not bullet and _continues(previous, line):
            blocks[-1] = blocks[-1]._replace(text=_join(blocks[-1].text, text)[:MAX_BLOCK])
            previous = line
        elif _LABEL.match(text) or not (
            in_template or (not bullet and _is_code(line, in_reference))
        ):
            blocks.append(Block(text, "bullet" if bullet else "prose", blank))
            previous, blank, in_reference = line, False, False
    return blocks


def _lines(message: str) -> list[str]:
    """Without a template's comments and fenced code. An opener that is never closed is text."""
    if len(message) > MAX_MESSAGE:
        message = f"{message[: MAX_MESSAGE // 2]}\n\n{message[-MAX_MESSAGE // 2 :]}"
    if "\\n\\n" in message and re.search(r"[\w.]\\n\\n[A-Z*-]", message):
        message = message.replace("\\n", "\n")  # A shell that did not expand them.
    if "-->" in message:
        message = re.sub(r"(?<![`'\"])<!--(?:(?!<!--|-->)[\s\S])*+-->", "", message)
    lines: list[str] = []
    fence = None
    for line in message.lstrip("\ufeff").replace("\r", "").replace("\xa0", " ").split("\n"):
        is_fence = line.lstrip().startswith("```") and line.count("```") == 1
        if is_fence and fence is not None:
            lines[fence:], fence = [""], None
        else:
            fence = len(lines) if is_fence else fence
            lines.append("" if is_fence else line[:MAX_BLOCK])
    return lines


def _is_code(line: str, in_reference: bool) -> bool:
    return line.startswith(("\t", "  " if in_reference else "    "))


def _is_full(line: str) -> bool:
    """Whether an editor may have wrapped the line here."""
    return len(line.encode(errors="replace")) >= _WRAPPED_AT


def _in_sentence(previous: str, text: str) -> bool:
    """Wrapping can put `$HOME` or `> 4` at the start of a line, where it looks like a quotation."""
    return text[0] in "$>|" and _is_full(previous) and previous.rstrip()[-1:].isalpha()


def _continues(previous: str, line: str) -> bool:
    """Whether `line` is the wrapped rest of the line before."""
    text, previous = line.strip(), previous.rstrip()
    full = _is_full(previous)
    unfinished = not previous.endswith((".", "!", "?", ":", "。", "！", "；", "："))
    if label := _LABEL.match(text):
        # A wrapped sentence can put `word:` at the start of a line.
        word = label[0].rstrip(": ")
        in_sentence = word.isascii() and word.isalpha() and word.islower()
        return in_sentence and full and unfinished and not _LABEL.match(previous.lstrip("-*+ "))
    if line[0].isspace():
        return not previous.endswith((":", "：")) or _LABEL.fullmatch(previous.strip()) is not None
    return full or (unfinished and text[0].islower()) or previous.endswith((",", "，", "、"))


def _join(one: str, other: str) -> str:
    """Chinese has no space at a line break, and neither has a word broken at its hyphen."""
    chinese = one[-1:] >= "\u3000" and other[:1] >= "\u3000"
    hyphened = one.endswith("-") and one[-2:-1].isalpha() and not other.startswith(("and ", "or "))
    return one + other if chinese or hyphened else f"{one} {other}"
