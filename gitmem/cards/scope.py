"""Turn a card's `paths` into patterns that mean the same to gitmem and to Claude Code."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from gitmem.cards import globs
from gitmem.cards.card import Card

SUBFOLDERS = "/**/*/"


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

    def meets(self, other: Scope) -> bool:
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
            for one in [entry] if whole else globs.expand(entry):
                name = one.removesuffix("/**") + "/" * one.endswith("/**")
                name = "/" + name.lstrip("/") if name != one else name
                if name.strip("/") and is_literal(name, exists):
                    patterns.append(globs.escape(name))
                    literals.append(name.strip("/").lower())
                    if name.endswith("/") or exists(name.strip("/") + "/"):
                        folders.append(literals[-1])
                else:
                    patterns.append(_rooted(one, exists))
                    has_glob = True
    if any(one[0] == "!" for one in patterns):
        # Nothing in a matched folder can be excluded, so its files are matched and its folders not.
        whole_folders = set(map(globs.escape, folders))
        patterns = [
            part
            for one in patterns
            for part in (
                [f"{one}/**/*", f"!{one}{SUBFOLDERS}"] if one.lower() in whole_folders else [one]
            )
        ]
    compiled = globs.compile_entries(patterns) if has_glob else []
    return Scope(tuple(dict.fromkeys(patterns)), tuple(literals), tuple(folders), tuple(compiled))


def _rooted(pattern: str, exists: Callable[[str], bool]) -> str:
    """Keep gitignore's meaning where the client's differs."""
    if pattern.startswith("!"):
        name = pattern[1:].strip("/")
        if exists(name):
            # The client excludes files only, so a folder needs its contents named.
            return f"!{globs.escape(name)},!{globs.escape(name)}/**/*"
        return "!" + _rooted(pattern[1:], exists)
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
