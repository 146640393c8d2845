"""The conditions in a card's `requires`: a version range, or a path or text present or absent."""

from __future__ import annotations

import posixpath
import re
from typing import NamedTuple

from gitmem.errors import GitmemError
from gitmem.requires.versions import intervals

_FORMS = "Write `name<2`, `name >= 1.4, < 2`, `path:FILE` or `text:FILE:WORDS`; `!` negates those."
_LOOK_ALIKES = {"≤": "<=", "≥": ">=", "≠": "!=", "=<": "<=", "=>": ">=", " and ": ","}
_ALIASES = {"nodejs": "node", "node.js": "node", "golang": "go", "rustc": "rust"}


class Requirement(NamedTuple):
    kind: str  # version, path or text.
    subject: str  # A dependency's name, or a path.
    detail: str = ""  # The range, or the words.
    negated: bool = False

    def __str__(self) -> str:
        if self.kind == "version":
            return self.subject + self.detail
        return "!" * self.negated + ":".join(filter(None, self[:3]))


def parse(text: str) -> Requirement:
    """Read a condition as people type it: `Node.js ≥ 18` becomes `node>=18`."""
    written = text.strip().strip("`").strip()
    form = r"(?is)([!！]|not? |)\s*(path|file|text)\s*[:：]\s*([^:：]*)(?:[:：](.*))?"
    found = re.fullmatch(form, written)
    if requirement := _path_or_text(*found.groups("")) if found else _version_range(written):
        return requirement
    raise GitmemError(f"{text[:80]!r} is not a condition that gitmem can check", _FORMS)


def _path_or_text(negation: str, kind: str, path: str, words: str) -> Requirement | None:
    kind = "text" if kind.lower() == "text" else "path"
    path = posixpath.normpath(path.strip().strip("\"'").replace("\\", "/")).strip("/")
    if path.partition("/")[0] in ("", ".", "..") or (kind == "text") != bool(words.strip()):
        return None
    return Requirement(kind, path, words.strip(), bool(negation))


def _version_range(text: str) -> Requirement | None:
    import unicodedata

    text = unicodedata.normalize("NFKC", text)
    for typed, meant in _LOOK_ALIKES.items():
        text = text.replace(typed, meant)
    found = re.fullmatch(r"(?:while )?(@?\w[\w./+-]*)(?:\[.*?\])?(?:[\s@]+|(?=[<>=!~^]))(.+)", text)
    if not found:
        return None
    name = _ALIASES.get(found[1].lower(), found[1])
    # `lib>=1 and lib<2` names it twice, and `1.4+` is `>=1.4`.
    spec = re.sub(rf",\s*{re.escape(found[1])}", ",", found[2])
    spec = re.sub(r"^v?([\d.]+)\+$", r">=\1", spec.strip())
    if not re.search(r"\d", spec) or not intervals(spec, loose=True):
        return None
    spec = re.sub(r"\s*,\s*|(?<=[\w*])\s+(?=[<>=!])", ",", spec)
    spec = re.sub(r"(?<=[<>=~^])\s+", "", spec)
    return Requirement("version", name, spec if spec[0] in "<>=!~^(" else "==" + spec)
