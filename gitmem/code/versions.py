"""Version ranges as Python, npm, Cargo and Go write them, and the conditions in `requires`."""

import posixpath
import re
from typing import NamedTuple

from gitmem.errors import GitmemError

# Release numbers, padded. A pre-release counts as its release: 2.0rc1 has reached 2.
Version = tuple[float, ...]
_PLACES = 5
_CLAUSE = (
    r"[\s,]*(===?|!=|<=|>=|~=|~>|[<>=^~]|)\s*v?(\d+(?:\.\d+)*)(\.[*xX](?:\.[*xX])?)?"
    r"(?:[-+.]?[A-Za-z][\w.+-]*|[-+][\w.+-]+)?(?=[\s,<>]|$)"
)
_FORMS = "Write `name<2`, `name >= 1.4, < 2`, `path:FILE` or `text:FILE:WORDS`; `!` negates those."
_LOOK_ALIKES = {"≤": "<=", "≥": ">=", "≠": "!=", "=<": "<=", "=>": ">=", " and ": ","}
_ALIASES = {"nodejs": "node", "node.js": "node", "golang": "go", "rustc": "rust"}


class Interval(NamedTuple):
    """From `low` up to, but not including, `high`."""

    low: Version = ()
    high: Version = (float("inf"),)


def intervals(spec: str, *, loose: bool = False) -> list[Interval] | None:
    """The versions that a range allows; None if it is not a range, such as a URL.

    With `loose`, `==3.11` and `<=3.11` take in 3.11.4, as people mean them.
    """
    allowed: list[Interval] = []
    for choice in re.sub(r"(\S+) - (\S+)", r">=\1 <=\2", spec).replace("||", "|").split("|"):
        rest, spans = choice.strip(" ()"), [Interval()]
        while rest.strip(" ,") not in ("", "*", "x", "X"):
            if not (clause := re.match(_CLAUSE, rest)):
                return None
            numbers = [int(part) for part in clause[2].split(".")][: _PLACES - 1]
            is_prefix = bool(clause[3]) or (loose and clause[1] != ">")
            spans = common(spans, _clause(clause[1], numbers, is_prefix))
            rest = rest[clause.end() :]
        allowed += spans
    return allowed


def common(spans: list[Interval], others: list[Interval]) -> list[Interval]:
    """The versions that both ranges allow."""
    both = (Interval(max(a.low, b.low), min(a.high, b.high)) for a in spans for b in others)
    return [span for span in both if span.low < span.high]


def _clause(operator: str, numbers: list[int], is_prefix: bool) -> list[Interval]:
    """The versions that one comparison allows. As a prefix, `1.2` stands for every 1.2.x."""

    def after(places: int) -> Version:
        """The first version after all that share so many leading numbers."""
        kept = [*numbers, *[0] * _PLACES][:places]
        return (*kept[:-1], kept[-1] + 1, *[0] * (_PLACES - places))

    start = (*numbers, *[0] * (_PLACES - len(numbers)))
    end = after(len(numbers) if is_prefix else _PLACES)
    leading = next((place for place, number in enumerate(numbers, 1) if number), len(numbers))
    return {
        "<": [Interval(high=start)],
        "<=": [Interval(high=end)],
        ">": [Interval(end)],
        ">=": [Interval(start)],
        "!=": [Interval(high=start), Interval(end)],
        "^": [Interval(start, after(leading))],
        "~": [Interval(start, after(min(len(numbers), 2)))],
        "~=": [Interval(start, after(max(len(numbers) - 1, 1)))],
        "~>": [Interval(start, after(max(len(numbers) - 1, 1)))],
    }.get(operator, [Interval(start, end)])


class Requirement(NamedTuple):
    kind: str  # version, path or text.
    subject: str  # A dependency's name, or a path.
    detail: str = ""  # The range, or the words.
    negated: bool = False

    def __str__(self) -> str:
        if self.kind == "version":
            return self.subject + self.detail
        return ("!" if self.negated else "") + ":".join(filter(None, self[:3]))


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
