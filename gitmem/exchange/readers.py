"""Turn one source file into cards."""

from __future__ import annotations

import re
from collections.abc import Iterator

from gitmem.cards import globs
from gitmem.cards.card import ALREADY_LOADED, Card
from gitmem.cards.fields import MAX_TEXT
from gitmem.exchange.prose import Document, passages, read_document
from gitmem.exchange.sources import Source
from gitmem.git.checkout import Checkout
from gitmem.text import clip

_SEARCH_ONLY = 1
_EVERYTHING = ("**", "**/*", "*")
_NOT_IN_FORCE = (
    r"(?i)supersede[ds]\W+by|superseded|deprecated|rejected|proposed|draft|withdrawn|obsolete|"
    r"[废廢][弃棄]|[弃棄]用|拒[绝絕]|否[决決]|提[议議]|草[案稿]|取代|替代|[过過][时時]"
)
_ADR_PATHS = 5


def cards_in(source: Source, checkout: Checkout) -> list[tuple[Card, int]]:
    """Each card, with the line that it starts on."""
    document = read_document(source.read(), source.name)
    if source.form == "adr":
        found = list(_decision(document, checkout))
    elif source.form == "memory" and "name" in document.fields:
        found = list(_memory(document))
    else:
        found = list(_rules(source, document))
    marks = (ALREADY_LOADED,) * source.loaded
    return [
        (card._replace(origin="import", source=source.name, tags=(*card.tags, *marks)), line)
        for card, line in found
    ]


def _rules(source: Source, document: Document) -> Iterator[tuple[Card, int]]:
    fields = document.fields
    written = [one for key in ("paths", "globs", "applyto") for one in fields.get(key, ())]
    patterns = [pattern.strip("\"'") for entry in written for pattern in globs.split(entry)]
    always = "".join(fields.get("alwaysapply", ())).lower() == "true" or set(patterns) & {
        *_EVERYTHING
    }
    paths = () if always else tuple(_from_root(pattern, source) for pattern in patterns)
    # Cursor and Copilot load such a rule only when it is asked for.
    on_request = bool(fields) and source.form in ("cursor", "copilot") and not (always or patterns)
    for passage in passages(document.body):
        # An index entry of auto memory only points at a file that is imported itself.
        if source.form == "memory" and re.match(r"\[[^\]]*\]\([^)]*\.md\)", passage.text):
            continue
        card = Card(
            passage.text,
            "convention" if len(passage.text) <= MAX_TEXT else "reference",
            example=passage.example,
            paths=paths or (f"{source.folder}/",) * bool(source.folder),
            tags=tuple(filter(None, ["-".join(re.findall(r"\w+", passage.heading.lower()))[:40]])),
            importance=_SEARCH_ONLY if on_request else 3,
        )
        yield card, passage.line


def _from_root(pattern: str, source: Source) -> str:
    sign, name = "!" * pattern.startswith("!"), pattern.removeprefix("!").removeprefix("./")
    floats = "/" not in name.rstrip("/") and source.form != "copilot"
    if source.folder:
        return f"{sign}{source.folder}/{'**/' * floats}{name.lstrip('/')}"
    return sign + (name if floats or "/" in name else f"/{name}")


def _memory(document: Document) -> Iterator[tuple[Card, int]]:
    """Auto memory keeps one fact in a file, with its reason and when it applies."""
    labels = r"(?im)^\W*(why|how to apply):\**\s*"
    text, *rest = re.split(labels, re.sub(r"\[\[([^\]]*)\]\]", r"\1", document.body))
    parts = {label.lower(): said.strip() for label, said in zip(rest[::2], rest[1::2], strict=True)}
    text = f"{text.strip()} {parts.get('how to apply', '')}".strip()
    text = text or " ".join(document.fields.get("description", ()))
    sort = "".join(document.fields.get("type", ()))
    kind = (
        "reference" if len(text) > MAX_TEXT else "overview" if sort == "project" else "convention"
    )
    yield Card(text, kind, why=parts.get("why", ""), tags=(sort,) * bool(sort)), 1


def _decision(document: Document, checkout: Checkout) -> Iterator[tuple[Card, int]]:
    """One card for a record that is in force, shown at the files it names or else only searched."""
    said = passages(document.body)

    def under(heading: str) -> list[str]:
        return [one.text for one in said if re.match(heading, one.heading, re.IGNORECASE)]

    inline = re.findall(r"(?im)^\W*(?:status|状态|狀態)\W*[:：]\W*(.*)", document.body)
    status = next(
        iter([*document.fields.get("status", ()), *inline, *under("status|状态|狀態")]), ""
    )
    decided = under(r"decision(?: outcome)?$|决策|決策|决定|決定")
    if (
        not decided
        or re.search(_NOT_IN_FORCE, status)
        or re.search("(?i)superseded by", " ".join(under("status")))
    ):
        return
    heading = re.search(r"(?m)^#+ +(?:ADR)?[\s\d.:-]*(.+)", document.body)
    title = f"{heading[1].strip().rstrip('.')}: " if heading else ""
    named = (name.strip("/") for name in re.findall(r"`([^`\s]*[./][^`\s]*)`", document.body))
    paths = tuple(dict.fromkeys(name for name in named if name and checkout.has(name)))[:_ADR_PATHS]
    card = Card(
        title + clip(" ".join(decided), 700),
        "decision",
        why=clip("".join(under("context|背景")[:1]), 300),
        paths=paths,
        tags=("adr",),
        importance=3 if paths else _SEARCH_ONLY,
    )
    yield card, 1
