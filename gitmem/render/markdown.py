"""Keep a card's text as it was written, escaping only what Claude Code would act on."""

import json
import re
from collections.abc import Iterable
from functools import lru_cache

from gitmem.text import one_line, visible

# The client drops a comment that opens a line, and these tags end or fake its own wrappers.
# A comment that names gitmem could end the block that `export` manages.
_LIVE_MARKUP = (
    r"(?i)^<(?=!--)|<(?=!--\W*(?:\w+ )?gitmem|"
    r"\s*+/?\s*+(?:system[-_ ]?reminder|antml:|function_(?:calls|results)))"
)
# The client imports `@path` wherever Markdown begins a run of text: after white space, markup or
# an escaped character, but not in `a@b`, `(@b)` or `"@b"`. An odd run of backslashes stops it.
_IMPORT = r"(?:(?<![^\W_])(?<![\\(\"'/={@:,.+-])|(?<=\\[^\w\\])|(?<!\\)(?:\\\\)++)(?=@[\w.~/-])"
_IMPORT_FROM_ELSEWHERE = r"@(?:[/~.]|\w:/|(?:\\ |\S){0,4096}?\.\.)"
_FENCED = (
    r"(?m)^(?P<indent> {0,5}|(?<=\n\n) +)(?P<fence>`{3,}+|~{3,}+)[^`\n]*\n"
    r"(?:(?! *(?P=fence))(?P=indent).*\n|\n)*+(?P=indent)(?P=fence)$"
)
# What every Markdown parser reads alike: a code span in one line, a closed tag or link, or text.
_UNAMBIGUOUS = (
    r"(?P<span>`[^`\n]++`(?!`))|(?<=[^\s*+.)>-]) *<[\w ,./]*>"
    r"|\[[\w ,./-]*\](?:\([\w:./#-]*\)|(?![(\[:]))"
    r"|\\[^`\n]|<(?= \d|=)(?![^\n]*`)|[^`~<\[\\\n ]++|(?!~~~)[~ \n]"
)
_BLOCK_START = r"\s|[#>|]|[-*+] |[-*_ \t]+\n|\d+[.)] |```|~~~"
_BLOCK_END = "\0"  # `visible` leaves none in a card's text.


def inert(text: str) -> str:
    """The text on one line, with no invisible character, terminal escape or live markup."""
    return _escape_markup(one_line(text))


def inert_block(text: str) -> str:
    """As `inert`, but line breaks and indentation stay. Pass the finished item to `list_item`."""
    shown = _escape_markup("\n".join(row.rstrip() for row in visible(text).split("\n")).strip("\n"))
    if "\n" not in shown:
        return shown.strip()
    return f"\n{shown}{_BLOCK_END}" if re.match(_BLOCK_START, shown) else shown + _BLOCK_END


def inert_example(text: str) -> str:
    """As `inert_block`, with several lines of code in a fence unless they bring their own."""
    is_bare = "\n" in text.strip() and not re.search("(?m)^ *(?:```|~~~)", text)
    return inert_block(fenced(text, "") if is_bare else text)


def list_item(text: str) -> str:
    """Indent later lines to stay under a bullet. What follows a block starts a new line."""
    text = re.sub(f"{_BLOCK_END} *\n?", "\n", text.rstrip(_BLOCK_END))
    rows = [row.rstrip() for row in text.split("\n")]
    if len(rows) > 1 and re.match(_BLOCK_START, text):
        rows.insert(0, "Note:")  # A bare bullet, or `- ---`, would end the list.
    return "\n".join([rows[0], *(row and f"  {row}" for row in rows[1:])])


def _escape_markup(text: str) -> str:
    return re.sub(_LIVE_MARKUP, "&lt;", text) if "<" in text else text


def code_span(text: str) -> str:
    return f"`{inert(text).replace('`', '')}`"


def fenced(text: str, language: str = "text") -> str:
    """A code block that no line of the text can close."""
    shown = visible(text)
    fence = fence_for(shown)
    return f"{fence}{language}\n{shown}\n{fence}"


def fence_for(text: str) -> str:
    return "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))


def defuse_imports(body: str) -> str:
    r"""Escape each `@path` in a finished rule that would send that file to the model.

    "See @.env" becomes "See \@.env". "Use `@scope/name`" and a decorator in a fence stay.
    """
    if "@" not in body:
        return body
    return "".join(map(_defuse_item, re.split(r"(?m)^(?=[-*] )", body)))


def _defuse_item(item: str) -> str:
    if "@" not in item:
        return item
    in_code = _at_signs_in_code(item)
    return re.sub(
        _IMPORT, lambda found: found[0] if found.end() in in_code else found[0] + "\\", item
    )


def _at_signs_in_code(item: str) -> set[int]:
    """Where an `@` surely opens a code span or lies in a fence. Stops at any doubtful markup."""
    fence, unambiguous, elsewhere = map(re.compile, (_FENCED, _UNAMBIGUOUS, _IMPORT_FROM_ELSEWHERE))
    places, position = set(), 0
    # The client can read all that is above a line of dashes as a heading, fences included.
    has_underline = re.search(r"(?m)\S\n[ \t]*[-=]+$", item)
    while found := fence.match(item, position) or unambiguous.match(item, position):
        start, position = found.span()
        if found.lastgroup == "span":
            places.add(start + 1)
        elif found.re is fence and not has_underline:
            # Parsers differ on fences, so a path that could leave the rules folder is not trusted.
            signs = (sign.end() for sign in re.compile(_IMPORT).finditer(item, start, position))
            places.update(at for at in signs if not elsewhere.match(item, at))
    return places


def frontmatter(patterns: Iterable[str]) -> str:
    """Frontmatter that the client cannot misread, since a broken one makes a rule load always."""
    entries = "".join(f"  - {_quoted(pattern)}\n" for pattern in patterns)
    return entries and f"---\npaths:\n{entries}---\n"


@lru_cache(maxsize=4096)
def _quoted(pattern: str) -> str:
    shown = "".join(c if c.isprintable() else "?" for c in pattern)
    # `---` ends the frontmatter even inside quotes.
    return json.dumps(shown, ensure_ascii=False).replace("---", r"-\x2d-").replace("---", r"-\x2d-")


def marked_ids(text: str) -> list[str]:
    """What may be a card's short id, which ends its line as `[3f9a1c2]` or `[3f9a1c2, …]`."""
    return re.findall(r"\[([^\[\],\n]+)[\],]", text)


def is_told_in(line: str, rule: str) -> bool:
    """Whether a rule file tells this card's line, whichever `@` signs had to be escaped there."""
    return line.replace("\\@", "@") in rule.replace("\\@", "@")
