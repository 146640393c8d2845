"""Read YAML as people write it: every scalar is text, and each mistake names its line."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import yaml

from gitmem.errors import GitmemError

MAX_DEPTH = 20
MAX_ALIAS_CHARACTERS = 100_000
_PROSE_KEYS = ("text", "why", "when", "example")
_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_QUOTE_IT = "Put the value in quotes."


class Document(NamedTuple):
    values: dict[str, Any]
    lines: dict[str, range]  # The lines that each top-level key takes, from 0.


def load(text: str, name: str) -> Document:
    if marker := re.search(r"\n(?:<{7}|>{7})(?![^ \n])", f"\n{text}"):
        line = text.count("\n", 0, marker.start()) + 1
        raise GitmemError(f"{name}:{line}: merge conflict markers", "Keep one side.")
    try:
        return _Reader(text, name).document()
    except yaml.MarkedYAMLError as error:
        mark = error.context_mark or error.problem_mark
        if error.problem_mark and "scanning" not in (error.context or ""):
            mark = error.problem_mark
        line = mark.line if mark else 0
        source = [*text.split("\n"), ""][line]
        raise GitmemError(f"{name}:{line + 1}: {_explain(error, source)}") from None
    except yaml.YAMLError:
        raise GitmemError(f"{name}: holds a control character", "Save it as UTF-8 text.") from None


def _explain(error: yaml.MarkedYAMLError, source: str) -> str:
    if "alias" in (error.context or ""):
        return f"a value that starts with * needs quotes, as in '*.py'. {_QUOTE_IT}"
    if source.startswith("```"):
        return "a Markdown fence is around the YAML. Remove it."
    if re.match(r" *\t", source):
        return "a tab is used for indentation. Use spaces."
    if "mapping values" in (error.problem or ""):
        return f"': ' inside a value, or wrong indentation. {_QUOTE_IT}"
    if start := re.match(r"[^:]*:\s+([`@%])", source):
        return f"a value that starts with {start[1]} needs quotes. {_QUOTE_IT}"
    return f"not valid YAML: {error.problem} {error.context or ''}".strip()


class _Reader:
    def __init__(self, text: str, name: str) -> None:
        self.name = name
        self.source = text
        self.events: Iterator[Any] = iter(_Loader(text).get_event, None)
        self.anchors: dict[str, Any] = {}
        self.aliased = 0
        self.lines: dict[str, range] = {}
        self.end: Any = None  # Of the last value that was read.

    def document(self) -> Document:
        values: Any = ""
        for event in self.events:
            if isinstance(event, yaml.DocumentStartEvent):
                found = self.value(next(self.events), 0)
                if values and found:
                    raise self.error(event, "a second document starts here", "Use one file each.")
                values = values or found
        if values and not isinstance(values, dict):
            raise GitmemError(f"{self.name}:1: expected lines of the form `key: value`")
        return Document(values or {}, self.lines)

    def value(self, event: Any, depth: int) -> Any:
        if depth > MAX_DEPTH:
            raise self.error(event, f"nested deeper than the limit of {MAX_DEPTH} levels")
        if isinstance(event, yaml.AliasEvent):
            return self.alias(event)
        if event.tag and not event.tag.startswith("tag:yaml.org"):
            raise self.error(event, "a value that starts with ! needs quotes", _QUOTE_IT)
        found: Any
        if isinstance(event, yaml.ScalarEvent):
            found = "" if event.value in ("null", "~") and not event.style else event.value
            self.end = event.end_mark
        elif isinstance(event, yaml.SequenceStartEvent):
            found = [self.value(item, depth + 1) for item in self.until_end(event)]
        else:
            found = self.mapping(event, depth)
        if event.anchor:
            self.anchors[event.anchor] = found
        return found

    def mapping(self, start: Any, depth: int) -> dict[str, Any]:
        found: dict[str, Any] = {}
        seen = set()
        for key_event in self.until_end(start):
            key = self.value(key_event, depth + 1)
            if not isinstance(key, str):
                raise self.error(key_event, "a key must be text", _QUOTE_IT)
            if (lowered := key.lower()) in seen:
                raise self.error(key_event, f"the key {key!r} appears twice", "Keep one.")
            seen.add(lowered)
            event = next(self.events)
            found[key] = self.value(event, depth + 1)
            if depth == 0:
                self.lines[key] = range(
                    key_event.start_mark.line, self.end.line + (self.end.column > 0)
                )
                if lowered in _PROSE_KEYS and self.is_cut_off(event):
                    raise self.error(event, f"` #` cuts {key} short, as a comment", _QUOTE_IT)
        return found

    def until_end(self, start: Any) -> Iterator[Any]:
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            yield event
        if start.flow_style:
            self.end = event.end_mark

    def alias(self, event: Any) -> Any:
        if event.anchor not in self.anchors:
            raise self.error(event, "a value that starts with * needs quotes", _QUOTE_IT)
        self.aliased += len(repr(self.anchors[event.anchor]))
        if self.aliased > MAX_ALIAS_CHARACTERS:
            raise self.error(event, f"aliases repeat over {MAX_ALIAS_CHARACTERS:,} characters")
        self.end = event.end_mark
        return self.anchors[event.anchor]

    def is_cut_off(self, event: Any) -> bool:
        plain = isinstance(event, yaml.ScalarEvent) and not event.style
        return plain and re.match(r"[ \t]+#", self.source[event.end_mark.index :]) is not None

    def error(self, event: Any, cause: str, hint: str = "") -> GitmemError:
        return GitmemError(f"{self.name}:{event.start_mark.line + 1}: {cause}", hint)


def dump(values: Mapping[str, Any]) -> str:
    """Block-style YAML that reads back the same here and in any other YAML reader."""
    return "".join(_entry(key, value, "") for key, value in values.items())


def _entry(key: str, value: Any, indent: str) -> str:
    return f"{indent}{_scalar(key)}:{_nested(value, indent + '  ')}"


def _nested(value: Any, indent: str) -> str:
    if value and isinstance(value, Mapping):
        return "\n" + "".join(_entry(key, item, indent) for key, item in value.items())
    if value and isinstance(value, list):
        items = (_nested(item, indent + "  ").lstrip("\n ") for item in value)
        return "\n" + "".join(f"{indent}- {item}" for item in items)
    if not isinstance(value, str):
        return f" {value}\n"
    if "\n" in value.strip() and re.sub("[\n\t]", "", value).isprintable() and value[-1] != "\n":
        body = "".join(f"{indent}{line}\n" if line else "\n" for line in value.split("\n"))
        return f" |{'2' if value[0].isspace() else ''}-\n{body}"
    return f" {_scalar(value)}\n"


def _scalar(text: str) -> str:
    if not text.isprintable():
        quoted = yaml.dump(text, default_style='"', allow_unicode=True, width=1 << 30)
        return quoted.rstrip("\n").replace("\xa0", "\\_")  # A bare one is read back as a space.
    reads_as_text = _resolver.resolve(yaml.ScalarNode, text, (True, False)).endswith(":str")
    if reads_as_text and re.fullmatch(r"[\w/](?:(?!: | #).)*(?<![: ])", text):
        return text
    return "'" + text.replace("'", "''") + "'"


_resolver: Any = yaml.resolver.Resolver()
