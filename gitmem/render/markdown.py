"""Keep a card's text from meaning anything to Claude Code but text."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable

from gitmem.text import one_line, visible

# A comment opener hides text from reviewers; a closing or system tag ends the client's wrapper.
_MARKUP = r"(?i)<(?=!--|\s*/\s*[a-z]|\s*(?:system|antml|function_|human|assistant|user[-_>]))"
# The client imports the file after an `@`, unless a letter or an odd run of backslashes is before.
_IMPORT = r"(?<![A-Za-z0-9\\])@(?=\S)|(?<!\\)(\\+)@"


def inert(text: str) -> str:
    """The text on one line, with no invisible character, terminal escape or live markup."""
    line = one_line(text)
    return re.sub(_MARKUP, "&lt;", line) if "<" in line else line


def inert_snippet(text: str) -> str:
    """As `inert`, but the reader can still tell where each line ended."""
    return inert(" ⏎ ".join(line for line in visible(text).split("\n") if line.strip()))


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
    """Apply this once, to the finished text: an `@` in a rule sends a file to the model."""
    if "@" not in body:
        return body
    return re.sub(_IMPORT, lambda found: (found[1] or "") * 2 + "\\@", body)


def frontmatter(patterns: Iterable[str]) -> str:
    """Frontmatter that the client cannot misread, since a broken one makes a rule load always."""
    entries = "".join(f"  - {_quoted(pattern)}\n" for pattern in patterns)
    return entries and f"---\npaths:\n{entries}---\n"


def _quoted(pattern: str) -> str:
    shown = "".join(c if c.isprintable() else "?" for c in pattern)
    # `---` ends the frontmatter even inside quotes.
    return json.dumps(shown, ensure_ascii=False).replace("---", r"-\x2d-").replace("---", r"-\x2d-")
