"""Version ranges as Python, npm, Cargo and Go write them, reduced to intervals."""

from __future__ import annotations

import re
from typing import NamedTuple

# Release numbers, padded. A pre-release counts as its release: 2.0rc1 has reached 2.
Version = tuple[float, ...]
_PLACES = 5
_CLAUSE = (
    r"[\s,]*(===?|!=|<=|>=|~=|~>|[<>=^~]|)\s*v?(\d+(?:\.\d+)*)(\.[*xX](?:\.[*xX])?)?"
    r"(?:[-+.]?[A-Za-z][\w.+-]*|[-+][\w.+-]+)?(?=[\s,<>]|$)"
)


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


def common(ones: list[Interval], others: list[Interval]) -> list[Interval]:
    """The versions that both ranges allow."""
    both = (Interval(max(a.low, b.low), min(a.high, b.high)) for a in ones for b in others)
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
