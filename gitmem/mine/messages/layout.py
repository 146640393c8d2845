"""Take a message apart: unwrap its lines, and drop what is not the author's own prose."""

from __future__ import annotations

import re
from typing import NamedTuple

# Nobody explains a change at greater length; the rest is a pasted log or a changelog.
MAX_MESSAGE = 50_000
MAX_LINE = 2_000
_WRAPPED_AT = 50
_BULLET = re.compile(r"\s*(?:[-*+•]\s+|\d{1,2}(?:[.)]\s+|[.、](?=[^\x00-\x7f])))+")
_LABEL = re.compile(
    r"[*_]{0,2}[^\W\d][\w-]*(?: [A-Z]+)?(?:\([^()]*\))?!?[*_]{0,2}(?::[*_]{0,2}(?: |$)|：)"
)
_REFERENCE = re.compile(
    r"(?:[\w-]+-(?:by|id|on|to|with|session)|cc|refs?|bug|url|link|see(?: also)?|issue|closes|fixes)"
    r" ?:|(?:close[sd]?|fix(?:e[sd])?|resolves?|refs?|see(?: also)?|reverts?|follow[- ]?up to|"
    r"related to|part of|regression (?:since|from)):? +(?:#\d|https?:|gh-|(?-i:[A-Z]+-\d)|[0-9a-f]{7})"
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
    for line in _without_markup(message[:MAX_MESSAGE]).split("\n"):
        bullet = _BULLET.match(line)
        text = line[bullet.end() if bullet else 0 :].strip()
        heading = re.match(r"#{1,6} +", text) if blocks and text.startswith("#") else None
        if heading:
            in_template = re.search(_TEMPLATE_SECTION, text) is not None
            blocks.append(Block(text[heading.end() :], "heading", True))
            previous, blank = "", True
        elif not text or len(text) > MAX_LINE:
            previous, blank, in_reference = "", True, False
        elif blocks and _REFERENCE.match(text):
            previous, in_reference = "", True
        elif previous and not bullet and _continues(previous, line):
            blocks[-1] = blocks[-1]._replace(text=join(blocks[-1].text, text))
            previous = line
        elif _LABEL.match(text) or not (
            in_template
            or (not bullet and line.startswith(("    ", "\t", " " * (2 if in_reference else 4))))
        ):
            blocks.append(Block(text, "bullet" if bullet else "prose", blank))
            previous, blank, in_reference = line, False, False
    return blocks


def _without_markup(message: str) -> str:
    if "\\n\\n" in message:  # A shell that did not expand them.
        message = message.replace("\\n", "\n")
    if "<!--" in message:
        message = re.sub(r"(?s)<!--.*?(?:-->|\Z)", "", message)
    if "```" in message:
        message = re.sub(r"(?ms)^[ \t]*```[^`\n]*$.*?^[ \t]*```[ \t]*$", "", message)
    return message.lstrip("\ufeff").replace("\r", "")


def _continues(previous: str, line: str) -> bool:
    """Whether `line` is the wrapped rest of the line before."""
    text, previous = line.strip(), previous.rstrip()
    full = len(previous.encode(errors="replace")) >= _WRAPPED_AT
    unfinished = not previous.endswith((".", "!", "?", ":", "。", "！", "；", "："))
    if label := _LABEL.match(text):
        # A wrapped sentence can put `word:` at the start of a line.
        word = label[0].rstrip(": ")
        in_sentence = word.isascii() and word.isalpha() and word.islower()
        return in_sentence and full and unfinished and not _LABEL.match(previous.lstrip("-*+ "))
    if line[0].isspace():
        return not previous.endswith((":", "：")) or _LABEL.fullmatch(previous.strip()) is not None
    return full or (unfinished and text[0].islower()) or previous.endswith((",", "，", "、"))


def join(one: str, other: str) -> str:
    """Chinese has no space between its sentences or at a line break."""
    return one + other if one[-1:] >= "\u3000" and other[:1] >= "\u3000" else f"{one} {other}"
