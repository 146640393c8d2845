"""Take a commit message apart into the author's own passages, and tidy them for quoting."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from textwrap import dedent
from typing import NamedTuple

_WRAPPED_AT = 50  # Bytes. An editor may have broken a line that is at least this long.
_BULLET = r"\s*(?:[-*+•]\s+|\d{1,2}(?:[.)]\s+|[.、](?=[^\x00-\x7f])))+"
_KEYED_LINE = (
    r"[*_]{0,2}[^\W\d][\w-]{0,40}(?: [A-Z]+)?(?:\([^()]*\))?!?[*_]{0,2}(?::[*_]{0,2}(?: |$)|：)"
)
_REFERENCE = (
    r"(?i)(?!applies-to)(?:[\w-]{1,40}-(?:by|id|on|to|with|session)|cc|refs?|bug|url|link|"
    r"see(?: also)?|issue|closes|fixes) ?:"
    r"|(?:close[sd]?|fix(?:e[sd])?|resolves?|refs?|see(?: also)?|reverts?|follow[- ]?up to|"
    r"related to|part of|regression (?:since|from)):? +"
    r"(?:[\w./-]*#\d|https?:|gh-|(?-i:[A-Z]+-\d)|[0-9a-f]{7})"
    r"|\(?cherry[- ]picked from|this reverts commit|(?:reported|spotted|found|pointed out) by"
    r"|\W*generated (?:with|by) \[|https?://\S+$|\[\w+\]:? http|[-=_*~]{3,}$|\[[ x]\] |[>|$]"
)
# Under such a title stands a pull request's template, or another project's news.
_FOREIGN_TITLE = (
    r"(?i)check ?list|test plan|how (?:to test|has this)|type of change|screenshot|release notes"
    r"|change ?log|what's (?:changed|new)|(?:major|minor|patch) changes|更新日志"
)
_SCISSORS = r"(?m)^\W{0,2}-{5,} ?(?:>8|8<) ?-{5,}"
_PASTED_DIFF = (
    r"(?m)^(?:diff --git |--- \S.*\n\+\+\+ |@@ -\d[\d,]* \+\d).*"
    r"(?:\n+(?:[-+ \\]|@@|index |diff --git |\w+ (?:file )?mode |rename |similarity ).*)*"
)
_QUOTED_HTML = r"(?<![`'\"])<(!--|details|blockquote)(?:(?!<\1|-->|</\1>)[\s\S])*+(?:-->|</\1>)"
_LINK = r"(?:[\w./-]{0,80}#\d+|gh-\d+|https?://[^\s)）]+|(?=[a-f]{0,39}\d)(?=\d{0,39}[a-f])[0-9a-f]{7,40})"
_POINTER = r"(?:see(?: also)?|refs?|cf\.|fixes|closes|resolves|issue|PR|commit):?"
_SENTENCE_END = (
    r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\bcf\.)(?<!\.\.)(?<!\bE\.g\.)(?<!\bI\.e\.)"
    r"(?<!\betc\.)(?<!\bincl\.)(?<!\baka\.)(?<!\bEg\.)(?<!\beg\.)(?<!\bie\.)(?<! [.!?])\s+|"
    r"(?<=[。！？])\s*"
)
_SUBJECT_PREFIX = (
    r"(?:\[[^\]]*\]:?\s*|【[^】]*】|:\w+: ?|[\u2190-\u2bff\ufe0f\U0001f000-\U0001faff] ?|"
    r"[^\s:：]{1,40}(?:, \S+)*(?:\([^()]*\))?!?(?:: |：)\s*|[a-z]+:(?=[^\x00-\x7f]))*"
)


class Form(Enum):
    PROSE = auto()
    BULLET = auto()
    HEADING = auto()
    CODE = auto()


class Passage(NamedTuple):
    """A paragraph, a bullet, a heading or a `Label: value` line, unwrapped; or fenced code."""

    text: str
    form: Form
    opens_paragraph: bool


def passages_of(message: str) -> list[Passage]:
    """The subject comes first."""
    found: list[Passage] = []
    previous, blank, is_foreign, in_reference = "", True, False, False
    for line, is_code in _lines(message):
        bullet = re.match(_BULLET, line)
        text = line[bullet.end() if bullet else 0 :].strip()
        if is_code:
            if found:
                found.append(Passage(line, Form.CODE, blank))
            previous = ""
        elif not text:
            previous, blank, in_reference = "", True, False
        elif found and (title := _title(line)):
            is_foreign = _is_foreign(title, is_foreign)
            found.append(Passage(title, Form.HEADING, True))
            previous, blank = "", True
        elif found and re.match(_REFERENCE, text) and not _in_sentence(previous, text):
            previous, in_reference = "", True
        elif previous and not bullet and _continues(found, previous, line):
            found[-1] = found[-1]._replace(text=_join(found[-1].text, text))
            previous = line
        elif is_foreign and not re.match(_KEYED_LINE, line):
            previous = ""  # Only the author's trailers, at the margin, may follow quoted text.
        elif bullet or re.match(_KEYED_LINE, text) or not _is_indented(line, in_reference):
            found.append(Passage(text, Form.BULLET if bullet else Form.PROSE, blank))
            previous, blank, in_reference = line, False, False
    return found


def _lines(message: str) -> Iterator[tuple[str, bool]]:
    """Each line, or a whole fenced block, and whether it is code. An unclosed fence is text."""
    message = message.lstrip("\ufeff").replace("\r", "").replace("\xa0", " ")
    if "\\n\\n" in message and re.search(r"[\w.]\\n\\n[A-Z*-]", message):
        message = message.replace("\\n", "\n")  # A shell that did not expand them.
    if "-----" in message:
        message = re.split(_SCISSORS, message)[0]
    if "-->" in message or "</" in message:
        message = re.sub(_QUOTED_HTML, "", re.sub(_QUOTED_HTML, "", message))  # They may nest.
    pieces = re.split(r"(?m)^[ \t]*```[^`\n]*$", message) if "```" in message else [message]
    for number, piece in enumerate(pieces):
        if number % 2 and number < len(pieces) - 1:
            yield dedent(piece).strip("\n"), True
        else:
            own = re.sub(_PASTED_DIFF, "", piece) if "@@" in piece or "+++" in piece else piece
            yield from ((line, False) for line in own.removesuffix("\n").split("\n"))


def _title(line: str) -> str:
    """The words of `## Title`, or of a line such as `Release notes:`."""
    if heading := re.match(r" {0,3}#{1,6} +(.+)", line):
        return heading[1].strip()
    announces = line.rstrip("* ").endswith((":", "：")) and len(line) < 60
    return line.strip() if announces and re.search(_FOREIGN_TITLE, line) else ""


def _is_foreign(title: str, was_foreign: bool) -> bool:
    """Quoted release notes go on through their own headings, such as `v2.1` and `Bug Fixes`."""
    inner = was_foreign and re.search(r"(?i)\d\.\d|fixes|features|changes|added|changed", title)
    return bool(inner or re.search(_FOREIGN_TITLE, title))


def _is_indented(line: str, in_reference: bool) -> bool:
    return line.startswith(("\t", "  " if in_reference else "    "))


def _is_full(line: str) -> bool:
    return len(line.encode(errors="replace")) >= _WRAPPED_AT


def _in_sentence(previous: str, text: str) -> bool:
    """Wrapping can put `$HOME` or `> 4` at the start of a line, where it looks like a quotation."""
    return text[0] in "$>|" and _is_full(previous) and previous.rstrip()[-1:].isalpha()


def _continues(found: list[Passage], previous: str, line: str) -> bool:
    """Whether `line` is the rest of the passage before it."""
    text, previous = line.strip(), previous.rstrip()
    full = _is_full(previous)
    unfinished = not previous.endswith((".", "!", "?", ":", "。", "！", "；", "："))
    if label := re.match(_KEYED_LINE, text):
        # A wrapped sentence can put `word:` at the start of a line.
        word = label[0].rstrip(": ")
        in_sentence = word.isascii() and word.isalpha() and word.islower()
        return (
            in_sentence
            and full
            and unfinished
            and not re.match(_KEYED_LINE, previous.lstrip("-*+ "))
        )
    if len(found) > 1 and re.match(_KEYED_LINE, found[-1].text):
        return True  # A labelled line runs to the end of its paragraph, however it was broken.
    if line[0].isspace():
        return not previous.endswith((":", "："))
    return full or (unfinished and text[0].islower()) or previous.endswith((",", "，", "、"))


def _join(head: str, tail: str) -> str:
    """Chinese has no space at a line break, and neither has a word broken at its hyphen."""
    chinese = head[-1:] >= "\u3000" and tail[:1] >= "\u3000"
    hyphened = head.endswith("-") and head[-2:-1].isalpha() and not tail.startswith(("and ", "or "))
    return head + tail if chinese or hyphened else f"{head} {tail}"


def sentences_of(text: str) -> list[str]:
    """Split at full stops, but not inside brackets or code."""
    sentences: list[str] = []
    for piece in re.split(_SENTENCE_END, text):
        if sentences and not _is_balanced(sentences[-1]) and len(sentences[-1]) < 400:
            sentences[-1] += " " + piece
        elif piece:
            sentences.append(piece)
    return sentences


def _is_balanced(text: str) -> bool:
    return text.count("(") <= text.count(")") and not (text.count("`") % 2 or text.count('"') % 2)


def without_links(text: str) -> str:
    """Drop the pointers to issues, commits and pages that a sentence can do without."""
    if "](" in text:
        text = re.sub(r"\[([^\[\]]+)\]\(https?:[^)]*\)", r"\1", text)
    if "(" in text or "（" in text:
        text = re.sub(rf"(?i) ?[(（](?:{_POINTER} )?{_LINK}(?:,? (?:and )?{_LINK})*[)）]", "", text)
    if "#" in text or "://" in text:
        text = re.sub(rf"(?:^|(?<=\. ))(?:Per|As \w+ in|According to) {_LINK}(?<!,),? ", "", text)
        text = re.sub(rf"(?i)(?:[,;]|(?<=\.)) {_POINTER} {_LINK}\.?$", "", text)
    return " ".join(text.replace("``", "`").split())


def has_link(text: str) -> bool:
    return re.search(rf"(?<![\w`]){_LINK}\b|\[\d\]", text) is not None


def plain_subject(subject: str) -> str:
    """The subject without its `fix(area):` prefix, its tags or its pull-request number."""
    subject = re.sub(r" ?\[(?:ci skip|skip ci)\]", "", without_links(subject))
    return re.sub(f"^{_SUBJECT_PREFIX}", "", subject).strip() or subject


def as_sentence(text: str) -> str:
    """With a capital, unless it starts with a name from code, and a full stop."""
    text = text.strip().rstrip(",;:，；： ")
    if re.match(r"[a-z]+(?:['’][a-z]+)?[ ,]", text):
        text = text[0].upper() + text[1:]
    if not text or text.endswith((".", "!", "?", "。", "！", "？")):
        return text
    return text + ("。" if has_chinese(text) else ".")


def has_chinese(text: str) -> bool:
    return not text.isascii() and any("\u4e00" <= character <= "\u9fff" for character in text)


def names_in(text: str) -> list[str]:
    """What is spelled like a name from code: quoted, called, a flag, a file or an identifier."""
    found = re.findall(
        r"`([^`]{2,80})`|(?<![\w-])(--[a-z][\w-]+|[A-Za-z_][\w.]*(?=\((?!s\)))"
        r"|[\w./-]*(?:_|[a-z][A-Z]|[A-Za-z]{2}(?:\.|::)[a-z_]|[A-Z]{3})[\w./:-]*(?<![./:-]))",
        text,
        re.ASCII,
    )
    return list(dict.fromkeys(quoted.removesuffix("()") or bare for quoted, bare in found))
