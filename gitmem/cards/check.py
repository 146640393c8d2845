"""A card's `check`, which matches its mistake, and the matches that people found harmless."""

import json
from typing import Any, NamedTuple

from gitmem.errors import GitmemError

MAX_REGEX = 1_000  # Characters.
MAX_RULE = 4_000  # Characters, as JSON.
MAX_RULE_DEPTH = 15
WITHIN = ("line", "call", "function", "file")
_FORMS = {
    "match": ("match", "unless", "within"),
    "rule": ("language", "rule", "constraints"),
    "command": ("command", "unless"),
}
_SHAPES = "Give {match, unless, within}, {language, rule, constraints} or {command, unless}."


class Check(NamedTuple):
    """Has `match`, `rule` or `command`. With none of them it is false: the card has no check."""

    match: str = ""
    command: str = ""
    unless: str = ""
    within: str = ""  # Where `unless` is looked for; empty for the line.
    language: str = ""
    rule: str = ""  # These two are JSON text, so that checks can be hashed and sorted.
    constraints: str = ""

    def __bool__(self) -> bool:
        return bool(self.match or self.rule or self.command)

    def fields(self) -> dict[str, Any]:
        """As a card file spells it."""
        return {
            name: json.loads(value) if name in ("rule", "constraints") else value
            for name, value in self._asdict().items()
            if value
        }

    def describe(self) -> str:
        if self.rule:
            return f"{self.language}: {self.rule} {self.constraints}".strip()
        if self.command:
            return f"the command {self.command}" + (f" unless {self.unless}" if self.unless else "")
        unless = f" unless its {self.within or 'line'} has {self.unless}" if self.unless else ""
        return self.match + unless


class Dismissal(NamedTuple):
    """A harmless match. It is known by digests, so that a card holds none of its code."""

    path: str
    code: str  # Of the line where the match starts.
    function: str = ""
    nth: int = 0  # How many equal matches came before it in that function.
    twins: str = ""  # The equal matches that it could be taken for once it has moved.
    why: str = ""


def read_check(value: Any) -> Check:
    """Check a check's shape and size. Plain text is short for `match`."""
    if isinstance(value, str) and value.lstrip("{ \n").startswith('"') and value.startswith("{"):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError) as error:
            raise GitmemError(f"not valid JSON ({error})") from None
    if not isinstance(value, dict):
        value = {"match": value}
    given = {key.strip().lower(): part for key, part in value.items() if part not in (None, "", {})}
    form = next((name for name in _FORMS if name in given), None)
    if form is None:
        raise GitmemError("needs `match`, `rule` or `command`", _SHAPES)
    if unknown := given.keys() - set(_FORMS[form]):
        raise GitmemError(f"{min(unknown)[:40]!r} does not go with `{form}`", _SHAPES)
    if form == "rule":
        return _read_rule(given)
    within = str(given.pop("within", "line")).strip().lower()
    if within not in WITHIN:
        raise GitmemError(f"`within` is one of {', '.join(WITHIN)}, not {within[:40]!r}")
    check = Check(**{name: read_regex(part) for name, part in given.items()})
    return check._replace(within=within) if check.unless and within != "line" else check


def read_regex(value: Any) -> str:
    if isinstance(value, list | dict | bool):
        raise GitmemError("expected a regular expression", "Put it in single quotes.")
    regex = str(value).encode(errors="replace").decode().strip("\r\n")  # A space counts.
    if len(regex) > MAX_REGEX:
        raise GitmemError(f"a regular expression is longer than {MAX_REGEX:,} characters")
    if "\b" in regex:
        raise GitmemError("holds a backspace", r"Within double quotes, write \b as \\b.")
    return regex


def _read_rule(given: dict[str, Any]) -> Check:
    if not isinstance(language := given.pop("language", None), str):
        raise GitmemError("a `rule` needs its `language`, such as python")
    if not all(isinstance(part, dict) for part in given.values()):
        raise GitmemError("`rule` and `constraints` are mappings, such as {pattern: f($A)}")
    parts = {name: json.dumps(_as_text(part), ensure_ascii=False) for name, part in given.items()}
    if sum(map(len, parts.values())) + len(language) > MAX_RULE:
        raise GitmemError(f"the rule is longer than {MAX_RULE:,} characters")
    return Check(language=language.strip().lower(), **parts)


def _as_text(value: Any, depth: int = 0) -> Any:
    """Every scalar as text, which is how a card file reads back."""
    if depth > MAX_RULE_DEPTH:
        raise GitmemError(f"the rule is nested deeper than {MAX_RULE_DEPTH} levels")
    if isinstance(value, dict):
        return {k: _as_text(part, depth + 1) for k, part in value.items() if part not in (None, "")}
    if isinstance(value, list):
        return [_as_text(part, depth + 1) for part in value]
    return json.dumps(value) if isinstance(value, bool) else read_regex(value)
