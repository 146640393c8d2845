"""Turn a card's `paths` into patterns that mean the same to gitmem and to Claude Code."""

import posixpath
import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from gitmem.cards import globs
from gitmem.cards.card import Card

SUBFOLDERS = "/**/*/"
_CONTENTS = r"(?:^|/)(?:\*\*/)?\*$|/$"  # The end of a pattern that takes all of a folder.
# As web frameworks name a route: `[id]`, `[...slug]`, `[[lang=locale]]`; not `[a-z]`.
_ROUTE = r"\[\[?(?:\.\.\.)?[A-Za-z_]\w+(?:[-=]\w\w+)*\]\]?"


class Scope(NamedTuple):
    """Where a card applies in one checkout. With no patterns, it applies everywhere."""

    patterns: tuple[str, ...] = ()  # For a rule's `paths:`.
    literals: tuple[str, ...] = ()  # The files and folders named, in lower case.
    folders: tuple[str, ...] = ()  # Those of `literals` that are folders.
    compiled: tuple[globs.Compiled, ...] = ()  # Empty when `literals` says it all.

    @property
    def is_plain(self) -> bool:
        """Whether it is just some files and folders."""
        return bool(self.literals) and not self.compiled

    def covers(self, path: str) -> bool:
        if self.compiled:
            return globs.matches(self.compiled, path)
        return not self.patterns or any(name in self.literals for name in lineage(path.lower()))

    def meets(self, other: "Scope") -> bool:
        """Whether the two are known to share a file."""
        return (
            not (self.patterns and other.patterns)
            or not set(self.patterns).isdisjoint(other.patterns)
            or any(map(self.covers, other.literals))
            or any(map(other.covers, self.literals))
        )


def lineage(path: str) -> list[str]:
    """A path and each folder above it."""
    parts = path.strip("/").split("/")
    return ["/".join(parts[:depth]) for depth in range(len(parts), 0, -1)]


def is_literal(path: str, exists: Callable[[str], bool]) -> bool:
    """Whether an entry of `paths` names one file or folder rather than a pattern."""
    rooted = "/" in path.rstrip("/")
    plain = not path.startswith("!") and not any(character in path for character in "*?[{,\\")
    return (rooted and plain) or exists(path.strip("/"))


def scope_of(paths: Iterable[str], exists: Callable[[str], bool]) -> Scope:
    patterns, literals, folders, has_glob = [], [], [], False
    for path in paths:
        whole = is_literal(path, exists)
        for entry in [path] if whole else globs.split(path):
            for pattern in [entry] if whole else globs.expand(entry):
                name = (
                    f"/{pattern.removesuffix('**').lstrip('/')}"
                    if pattern.endswith("/**")
                    else pattern
                )
                if name.strip("/") and is_literal(name, exists):
                    patterns.append(globs.escape(name))
                    literals.append(name.strip("/").lower())
                    if name.endswith("/") or exists(name.strip("/") + "/"):
                        folders.append(literals[-1])
                else:
                    patterns += (_rooted(form, exists) for form in _with_brackets(pattern, exists))
                    has_glob = True
    if any(pattern[0] == "!" for pattern in patterns):
        whole_folders = set(map(globs.escape, folders))
        patterns = [part for pattern in patterns for part in _files_only(pattern, whole_folders)]
    compiled = globs.compile_entries(patterns) if has_glob else []
    return Scope(tuple(dict.fromkeys(patterns)), tuple(literals), tuple(folders), tuple(compiled))


def _files_only(pattern: str, folders: set[str]) -> list[str]:
    """Nothing in a matched folder can be excluded, so its files are matched and its folders not."""
    if pattern.lower() in folders:
        folder = pattern
    elif pattern[0] != "!" and (contents := re.search(_CONTENTS, pattern)):
        folder = _floating(pattern) if contents[0] == "/" else pattern[: contents.start()]
    else:
        return [pattern]
    return [f"{folder}/**/*", f"!{folder}{SUBFOLDERS}"]


def _floating(pattern: str) -> str:
    """A folder's pattern that more can follow: with no slash inside, it matches at any depth."""
    name = pattern.rstrip("/")
    return name if "/" in name else f"**/{name}"


def _with_brackets(pattern: str, exists: Callable[[str], bool]) -> list[str]:
    """The pattern with the brackets escaped that are part of a name, as in `app/[id]/*.tsx`."""
    if "[" not in pattern or "\\" in pattern or exists(pattern.strip("!/")):
        return [pattern]
    parts = pattern.split("/")

    def escaped(part: str) -> str:
        return re.sub(r"[\[\]]", r"\\\g<0>", part)

    folders = [
        escaped(part)
        if re.fullmatch(f"!?{_ROUTE}", part) or exists("/".join(parts[:depth]).strip("!/"))
        else part
        for depth, part in enumerate(parts[:-1], 1)
    ]
    # `**/[id].tsx` may be a route, and `[abc].py` three files, so both readings count.
    names = [parts[-1], escaped(parts[-1])] if re.match(_ROUTE, parts[-1]) else parts[-1:]
    return ["/".join([*folders, name]) for name in names]


def _rooted(pattern: str, exists: Callable[[str], bool]) -> str:
    """Keep gitignore's meaning where the client's differs."""
    if pattern.startswith("!"):
        name = pattern[1:].strip("/")
        # The client excludes files only, so a folder needs its contents named.
        if exists(name):
            return f"!{globs.escape(name)},!{globs.escape(name)}/**/*"
        if re.search(r"[^/]\.[^/]*$|(?:^|/)\*\*(?:/\*)?$", pattern[1:]):  # Files, already.
            return "!" + _rooted(pattern[1:], exists)
        return f"{pattern},!{_floating(pattern[1:])}/**/*"
    return pattern + "/*" if pattern.endswith("/**") or pattern == "**" else pattern


def default_paths(card: Card) -> tuple[str, ...]:
    """Where a card applies if it names no paths: its anchored files, or a convention's folder."""
    files = card.anchored_paths
    folder = common_folder(files) if card.kind == "convention" else ""
    return (folder,) if folder else files


def common_folder(files: Sequence[str]) -> str:
    """The deepest folder that holds all the files, with a final slash; empty for the root."""
    folder = posixpath.commonpath([posixpath.dirname(file) for file in files]) if files else ""
    return folder and folder + "/"
