"""Match paths exactly as Claude Code matches a rule's `paths:`.

Its dialect is gitignore without regard to case, after three steps: split each entry at commas
outside braces, expand braces, and drop a final `/**`.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

from gitmem.errors import GitmemError

MAX_ALTERNATIVES = 256
MAX_WILDCARDS = 10
MAX_DOUBLE_STARS = 3  # Each one multiplies the time that a failing match can take.
_BETWEEN_STARS = r"\[\^/\]\*((?:\\[^/]|\[[^\]]+\](?!\*)|[^\\\[/()|$])*)(?=\[\^/\]\*)"
_INNERMOST_BRACES = r"\{([^{}]*)\}"

# A regular expression, and whether a match includes the path or excludes it again.
Compiled = tuple[str, bool]


def expand(entry: str) -> list[str]:
    """The plain patterns that an entry with commas and braces stands for."""
    done: dict[str, None] = {}
    pending = [entry]
    for _ in range(MAX_ALTERNATIVES * 2):
        pattern = pending.pop()
        if "{" in pattern and (braces := re.search(_INNERMOST_BRACES, pattern)):
            head, tail = pattern[: braces.start()], pattern[braces.end() :]
            pending += [head + choice + tail for choice in reversed(braces[1].split(","))]
        else:
            done[pattern] = None
        if not pending and len(done) <= MAX_ALTERNATIVES:
            return list(done)
        if not pending:
            break
    raise GitmemError(f"{entry[:60]!r} expands to more than {MAX_ALTERNATIVES} patterns")


def split(entry: str) -> list[str]:
    """The patterns in an entry that lists several, with commas between."""
    parts, depth = [""], 0
    for character in entry:
        depth += (character == "{") - (character == "}")
        if character == "," and depth <= 0:
            parts.append("")
        else:
            parts[-1] += character
    return [part.strip() for part in parts if part.strip()]


def escape(path: str) -> str:
    """The pattern for one file or folder. The client has no escape for `,{}?`, so `?` stands in."""
    escaped = re.sub(r"[\[\]*\\]", r"\\\g<0>", path.strip("/"))
    return "/" + re.sub(r"[,{}\x00-\x1f]| $", "?", escaped)


def compile_entries(entries: Iterable[str]) -> list[Compiled]:
    patterns = (plain for entry in entries for part in split(entry) for plain in expand(part))
    return [compiled for pattern in patterns if (compiled := _compile(pattern))]


def _compile(pattern: str) -> Compiled | None:
    """None for a pattern that the client never matches."""
    from pathspec.patterns.gitignore.basic import GitIgnoreBasicPattern

    pattern = pattern.removesuffix("/**")
    classes = re.findall(r"(?<!\\)\[([^\]]*)\]", pattern)
    if {"", "*", "?"} & set(classes) or re.search(r"\\\?|//|^/$|(?<!\\)\[[^\]]*$", pattern):
        return None
    # The client takes `!` and `^` in a class as themselves.
    pattern = re.sub(r"(?<!\\)\[([!^])([^\]]+)\]", r"[\2\1]", pattern)
    if pattern.endswith("/*"):
        pattern = pattern.removesuffix("*") + "?*"  # So that pathspec matches subfolders too.
    try:
        regex, include = GitIgnoreBasicPattern.pattern_to_regex(_utf16_units(pattern))
        if not isinstance(regex, str) or include is None:
            return None
        # Python warns of `[[` and `--` in a class.
        regex = re.sub(r"(?<=(?<!\\)[\[-])[\[-]", r"\\\g<0>", regex)
        # Between two stars the first fit will do, and trying the others can take for ever.
        regex = re.sub(_BETWEEN_STARS, r"(?>[^/]*?\1)", regex)
        return re.compile(regex).pattern, include
    except (ValueError, re.error):
        return None


def matches(compiled: Iterable[Compiled], path: str) -> bool:
    path, matched = _utf16_units(path), False
    for regex, include in compiled:
        found = re.search(regex, path, re.IGNORECASE)
        if found is None:
            continue
        # As in git, nothing under a matched folder can be excluded again.
        whole_folder = found.end() < len(path) and path[found.end() - 1] == "/"
        if whole_folder and include:
            return True
        if not whole_folder:
            matched = include
    return matched


def _utf16_units(text: str) -> str:
    """The client's `?` matches one UTF-16 unit, which is half of an emoji."""
    if text.isascii():
        return text
    return "".join(map(chr, memoryview(text.encode("utf-16", "surrogatepass")).cast("H")[1:]))
