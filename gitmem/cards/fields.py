"""A card's fields, validated and in file order, and the YAML file that holds them."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

from gitmem.cards import globs
from gitmem.cards.card import FORMAT, KINDS, ORIGINS, Anchor, AnchorSet, Card
from gitmem.cards.check import Check, Dismissal, read_check, read_regex
from gitmem.errors import GitmemError
from gitmem.files import as_utf8

MAX_TEXT = 4_000
MAX_REFERENCE_TEXT = 200_000
MAX_ITEMS = 1_000
MAX_PATH = 1_000
_SPELLINGS = {"path": "paths", "tag": "tags", "anchor": "anchors", "commit": "commits"}
_IMPORTANCE_WORDS = {"low": "2", "medium": "3", "normal": "3", "high": "4", "critical": "5"}


class FieldError(GitmemError):
    def __init__(self, key: str, error: GitmemError) -> None:
        super().__init__(f"{key}: {error.cause}", error.hint)
        self.key = key


@lru_cache(maxsize=256)
def field_name(key: str) -> str:
    """The field that a key means, however it is capitalised."""
    name = key.strip().lower()
    name = _SPELLINGS.get(name, name)
    return name if name in _READERS or name == "format" else key


def from_fields(fields: Mapping[str, Any], card_id: str = "") -> Card:
    values: dict[str, Any] = {}
    extra = {}
    for key in sorted(fields, key=lambda key: field_name(key) != "format"):
        name, value = field_name(key), fields[key]
        try:
            if name == "format":
                _check_format(value)
            elif name not in _READERS:
                extra[key] = value
            elif name in values:
                raise GitmemError(f"repeats {name}", "Keep one.")
            elif value not in (None, "", [], {}):
                values[name] = _READERS[name](value)
        except GitmemError as error:
            raise FieldError(key, error) from None
    if not values.get("text"):
        raise FieldError("text", GitmemError("missing or empty", "A card needs its lesson."))
    card = Card(**values, extra=extra, id=card_id)
    if card.has_pattern and values.get("paths") == ():  # The root, and not just the anchored files.
        card = card._replace(paths=("**",))
    for name in ("text", "why", "when", "example", "quote"):
        limit = MAX_REFERENCE_TEXT if (name, card.kind) == ("text", "reference") else MAX_TEXT
        if len(getattr(card, name)) > limit:
            hint = "Shorten it." if limit > MAX_TEXT else "Shorten it, or use the kind `reference`."
            raise FieldError(name, GitmemError(f"longer than {limit:,} characters", hint))
    return card


def to_fields(card: Card) -> dict[str, Any]:
    """Plain lists, mappings, text and numbers, less what is empty or the default."""
    fields: dict[str, Any] = {"format": FORMAT, "kind": card.kind}
    for name in _READERS:
        value = getattr(card, name)
        if name == "anchors":
            value = [
                _anchor_fields(anchor, number)
                for number, group in enumerate(value, 1)
                for anchor in group
            ]
        if value and (name == "origin" or value != Card._field_defaults.get(name)):
            fields[name] = spelled(value)
    return fields | dict(card.extra)


def _check_format(value: Any) -> None:
    number = _number(value or FORMAT)
    if number > FORMAT:
        raise GitmemError(f"{number} is newer than this gitmem reads", "Upgrade gitmem.")


def _raw_text(value: Any) -> str:
    if isinstance(value, (list, dict, bool)):
        raise GitmemError("expected text", "Put the value in quotes.")
    return str(value).encode(errors="replace").decode()


def _text(value: Any) -> str:
    return _raw_text(value).replace("\r\n", "\n").strip()


def _number(value: Any) -> int:
    if not re.fullmatch(r"[0-9]{1,9}(\.0+)?", text := _text(value)):
        raise GitmemError(f"expected a whole number, not {text[:40]!r}")
    return int(float(text))


def _items(value: Any) -> list[Any]:
    items = value if isinstance(value, list) else [value]
    if len(items) > MAX_ITEMS:
        raise GitmemError(f"more than {MAX_ITEMS:,} entries")
    return [item for item in items if item not in (None, "")]


def _texts(value: Any) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(_text, _items(value)))))


def _words(value: Any) -> tuple[str, ...]:
    return _texts(re.split("[,，]", value) if isinstance(value, str) else value)


def _choice(choices: tuple[str, ...]) -> Callable[[Any], str]:
    def read(value: Any) -> str:
        if (word := _text(value).lower()) not in choices:
            raise GitmemError(f"{word[:40]!r} is not one of {', '.join(choices)}")
        return word

    return read


def _importance(value: Any) -> int:
    number = _number(_IMPORTANCE_WORDS.get(_text(value).lower(), value))
    if not 1 <= number <= 5:
        raise GitmemError("expected a number from 1 to 5")
    return number


def _commits(value: Any) -> tuple[str, ...]:
    commits = tuple(commit.lower() for commit in _words(value))
    for commit in commits:
        if not re.fullmatch("[0-9a-f]{4,64}", commit):
            raise GitmemError(f"{commit[:40]!r} is not a commit id")
    return commits


def _retired(value: Any) -> str:
    reason = str(value) if isinstance(value, bool) else _text(value)
    return "" if reason.lower() in ("false", "no") else reason


def _path(value: Any) -> str:
    path = _text(value)
    if "/" not in path:
        path = re.sub(r"\\(?=\w)", "/", path)
    if ".." in re.split(r"[/\\{},]", path):
        raise GitmemError(f"{path[:80]!r} leaves the repository", "Name it from the root.")
    if len(path) > MAX_PATH:
        raise GitmemError(f"a path is longer than {MAX_PATH:,} characters")
    return re.sub(r"^(\./)+", "/", path) if path.startswith("./") else path


def read_paths(value: Any) -> tuple[str, ...]:
    paths = tuple(dict.fromkeys(map(_path, _texts(value))))
    for path in paths:
        globs.expand(path)
        if path.count("*") > globs.MAX_WILDCARDS:
            raise GitmemError(f"{path[:80]!r} has more than {globs.MAX_WILDCARDS} wildcards")
        if path.count("**") > globs.MAX_DOUBLE_STARS:
            raise GitmemError(f"{path[:80]!r} has `**` more than {globs.MAX_DOUBLE_STARS} times")
    if any(path.startswith("!") for path in paths):
        return tuple("**" if path in (".", "/") else path for path in paths)
    return () if {".", "/"} & set(paths) else paths


def split_place(place: str) -> tuple[str, int, int]:
    """The path, first line and last line in `PATH[:A[-B]]`; 0 where no line is given."""
    # `scan` gives a place with its function, and that is how it gets copied.
    form = r"(.+?)(?::L?|#L)(\d{1,9})(?: ?[-–] ?L?(\d{1,9}))?(?: in \S+)?"
    if found := re.fullmatch(form, place.strip()):
        return found[1], int(found[2]), int(found[3] or found[2])
    return place.strip(), 0, 0


def _anchors(value: Any) -> tuple[AnchorSet, ...]:
    groups: dict[int, list[Anchor]] = {}
    for item in _items(value):
        if not isinstance(item, dict):
            path, first, _ = split_place(_text(item))
            item = {"path": path, "line": first}
        given = {key.lower(): part for key, part in item.items() if part not in (None, "")}
        if "path" not in given:
            raise GitmemError("an anchor needs a path")
        parts: dict[str, Any] = {
            name: _number(part) if Anchor._field_defaults[name] == 0 else _raw_text(part)
            for name, part in given.items()
            if name in Anchor._field_defaults
        }
        anchor = Anchor(_path(given["path"]).lstrip("/"), **parts)
        groups.setdefault(_number(given["set"]) if "set" in given else 1, []).append(anchor)
    return tuple(dict.fromkeys(tuple(group) for group in groups.values()))


def _anchor_fields(anchor: Anchor, group: int) -> dict[str, Any]:
    fields = {name: value for name, value in anchor._asdict().items() if value}
    return fields | ({"set": group} if group > 1 else {})


def _conflicts(value: Any) -> dict[str, list[Any]]:
    if not isinstance(value, dict) or not all(isinstance(v, list) and v for v in value.values()):
        raise GitmemError("expected a list of rival values for each field")
    if unknown := value.keys() - (_READERS.keys() - {"conflicts", "base"}):
        raise GitmemError(f"{min(unknown)!r} is not a field")
    return {
        name: [spelled(read_field(name, rival)) for rival in rivals]
        for name, rivals in value.items()
    }


def read_field(name: str, value: Any) -> Any:
    return Card._field_defaults.get(name, "") if value in ("", {}) else _READERS[name](value)


def spelled(value: Any) -> Any:
    """A field's value as plain lists, mappings and text."""
    if isinstance(value, Check):
        return value.fields()
    if isinstance(value, Dismissal):
        return {name: part for name, part in value._asdict().items() if part}
    return [spelled(item) for item in value] if isinstance(value, tuple) else value


def _dismissed(value: Any) -> tuple[Dismissal, ...]:
    found = []
    for item in _items(value):
        if not isinstance(item, dict) or not {"path", "code"} <= item.keys():
            raise GitmemError("expected entries that `git mem scan --dismiss` wrote")
        parts: dict[str, Any] = {
            name: _number(item[name]) if name == "nth" else _text(item[name])
            for name in Dismissal._fields
            if name in item
        }
        if len(parts.get("why", "")) > MAX_TEXT:
            raise GitmemError(f"a reason is longer than {MAX_TEXT:,} characters")
        found.append(Dismissal(**parts))
    return tuple(dict.fromkeys(found))


def _base(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise GitmemError("expected the card that this draft edits")
    return to_fields(from_fields(value))


_READERS: dict[str, Callable[[Any], Any]] = {
    "kind": _choice(KINDS),
    "text": _text,
    "why": _text,
    "when": _text,
    "example": lambda value: _raw_text(value).replace("\r\n", "\n").strip("\n").rstrip(),
    "paths": read_paths,
    "check": read_check,
    "trigger": read_regex,
    "requires": _texts,
    "tags": _words,
    "importance": _importance,
    "supersedes": _words,
    "retired": _retired,
    "conflicts": _conflicts,
    "origin": _choice(ORIGINS),
    "miner": _number,
    "author": _text,
    "created": _text,
    "commits": _commits,
    "source": _text,
    "position": _number,
    "quote": _text,
    "names": _texts,
    "anchors": _anchors,
    "dismissed": _dismissed,
    "base": _base,
}


MAX_CARD_BYTES = 1_500_000


@lru_cache(maxsize=4096)  # Accepting a card reads the same bytes five times.
def parse(data: bytes, name: str, card_id: str) -> Card:
    """The card in a file called `name`. An error names the line and the cause."""
    from gitmem import plain_yaml  # Slow to import, and most runs read no card's file.

    if len(data) > MAX_CARD_BYTES:
        raise GitmemError(f"{name}: larger than the limit of {MAX_CARD_BYTES:,} bytes")
    document = plain_yaml.load(as_utf8(data, name), name)
    try:
        return from_fields(document.values, card_id)
    except FieldError as error:
        line = document.lines.get(error.key, range(1)).start + 1
        raise GitmemError(f"{name}:{line}: {error.cause}", error.hint) from None


def dump(card: Card, layout: bytes | None = None) -> bytes:
    """The card's file. Given an earlier one, only changed keys are rewritten, so comments stay."""
    from gitmem import plain_yaml

    if layout:
        try:
            edited = _edit(card, layout)
            if parse(edited, card.id, card.id) == card:
                return edited
        except GitmemError:
            pass  # A flow-style or aliased file cannot be edited line by line.
    return plain_yaml.dump(to_fields(card)).encode()


def _edit(card: Card, layout: bytes) -> bytes:
    from gitmem import plain_yaml

    text = as_utf8(layout, card.id)
    document = plain_yaml.load(text, card.id)
    old, new = to_fields(from_fields(document.values)), to_fields(card)
    if old == new:
        return layout
    spans = {field_name(key): span for key, span in document.lines.items()}
    lines = [line + "\n" for line in text.removesuffix("\n").split("\n")]
    for name in dict.fromkeys([*new, *old]):
        if old.get(name) != new.get(name):
            entry = plain_yaml.dump({name: new[name]}) if name in new else ""
            if span := spans.get(name):
                lines[span.start : span.stop] = [entry] + [""] * (len(span) - 1)
            else:
                lines.append(entry)
    return "".join(lines).encode()
