"""Turn one imported file into cards."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence
from typing import NamedTuple

from gitmem.admit.validate import is_absent_path
from gitmem.cards import globs
from gitmem.cards.card import Card, birth_id, loaded_tag
from gitmem.cards.fields import MAX_TEXT
from gitmem.cards.scope import scope_of
from gitmem.code.paths import is_doc
from gitmem.exchange import records
from gitmem.exchange.finding import InputFile, main_checkout
from gitmem.exchange.sections import Document, Section, read_document, sections
from gitmem.git.checkout import Checkout

_EVERYTHING = {"**", "**/*", "*"}
_MEMORY_LINES_LOADED = 200
_DISTINCT_CHARACTERS = 30  # A shorter line may be in a card by chance.


class Reading(NamedTuple):
    cards: list[Card]
    notes: list[str]  # What was left out, and why.
    items: Sequence[tuple[str, Section]] = ()  # The gotchas that name files, by their cards' ids.


def read_cards(file: InputFile, checkout: Checkout, kept: Sequence[Card]) -> Reading:
    """`kept` are the earlier cards from it that someone accepted, edited or forgot."""
    cards, notes, items = _read(file, checkout, kept)
    if any(len(card.text) > MAX_TEXT for card in cards):
        notes.append(
            f"a block of over {MAX_TEXT:,} characters can be searched, but is not rendered"
        )
    cards = [
        card._replace(
            kind="reference" if len(card.text) > MAX_TEXT else card.kind,
            origin="import",
            source=file.name,
            position=0 if file.form == "claude-mem" else number,
        )
        for number, card in enumerate(cards, 1)
    ]
    return Reading(cards, [f"{file.name}: {note}." for note in notes], items)


def _read(file: InputFile, checkout: Checkout, kept: Sequence[Card]) -> Reading:
    if file.form == "claude-mem":
        main = main_checkout(checkout.repo)
        return Reading(list(records.claude_mem_cards(file.path, main, checkout)), [])
    document = read_document(file.read(), file.name)
    if file.form == "adr" or (file.form == "plain" and records.is_decision_record(document)):
        found = records.decision_cards(document, file.name, checkout)
        if any(not card.position for card in kept) and not isinstance(found, str):
            found = "its card from an earlier import stands"
        return (
            Reading([], [f"left out, as {found}"]) if isinstance(found, str) else Reading(found, [])
        )
    if file.form == "memory" and "name" in document.fields:
        return Reading([records.memory_card(document)], [])
    return _rules(file, document, checkout, kept)


def _rules(
    file: InputFile, document: Document, checkout: Checkout, kept: Sequence[Card]
) -> Reading:
    fields, body = document
    written = [glob for key in ("paths", "globs", "applyto") for glob in fields.get(key, ())]
    patterns = [pattern.strip("\"'") for entry in written for pattern in globs.split(entry)]
    always = "".join(fields.get("alwaysapply", ())).lower() == "true" or _EVERYTHING & {*patterns}
    scope = () if always else tuple(_from_root(pattern, file) for pattern in patterns)
    if file.folder and not scope:
        scope = (f"{file.folder}/",)
    absent = [path for path in scope if is_absent_path(path, checkout)]
    notes = [f"its glob {path} names no file here, and was left out" for path in absent]
    paths = tuple(path for path in scope if path not in absent)
    if is_nowhere := bool(absent) and all(path.startswith("!") for path in paths):
        paths, notes = (), [*notes, "no glob is left, so it can be searched but is not rendered"]
    # Cursor and Copilot load such a rule only when its description fits, or it is asked for.
    on_request = bool(fields) and file.form in ("cursor", "copilot") and not (always or patterns)
    if file.form == "memory":  # An entry of the index only points at a file that is read itself.
        body = re.sub(r"(?m)^[-*] \[[^\]]*\]\([^)]*\.md\).*", "", body)
    rest = _without_passages(body, [card for card in kept if not card.position])
    if rest != body:
        notes.append("passages with a card that was accepted, edited or forgotten were left out")
    loaded, ids = tuple(sorted(map(loaded_tag, file.loaded_by))), {card.id for card in kept}
    when = " ".join(fields.get("description", ())) if on_request else ""
    importance = records.SEARCH_ONLY if on_request or is_nowhere else 3
    cards, items = [], []
    for section in sections(rest, lambda whole: birth_id(whole.worded(), paths) in ids):
        if not section.text and (rest != body or file.form == "memory"):
            continue
        card = Card(section.worded(), "convention", when=when, paths=paths, importance=importance)
        if section.last_line and (named := _files_named(section, file, paths, checkout)):
            # It is to take the place of its lines, so it is told even while the file is loaded.
            card = card._replace(kind="gotcha", paths=named)
            items.append((birth_id(card.text, named), section))
        elif file.form != "memory" or section.line <= _MEMORY_LINES_LOADED:
            card = card._replace(tags=loaded)
        cards.append(card)
    return Reading(cards, notes, items if rest == body else [])  # Or the line numbers are off.


def _without_passages(body: str, kept: Sequence[Card]) -> str:
    """Leave out the lines of these cards. gitmem 0.1 made one of each paragraph or item."""
    held = [_words(text) for card in kept for text in (card.text, card.base.get("text", ""))]

    def is_held(row: str) -> bool:
        words = _words(row)
        is_long = len(words) >= _DISTINCT_CHARACTERS
        return any(words in text if is_long else text.endswith(words) for text in held)

    rows = body.split("\n")
    return "\n".join(row for row in rows if not (re.match(r"[^#]*\w", row) and is_held(row)))


def _words(text: str) -> str:
    return "".join(f" {word}" for word in re.findall(r"\w+", text))


def _files_named(
    item: Section, file: InputFile, scope: Sequence[str], checkout: Checkout
) -> tuple[str, ...]:
    """The files and folders that a gotcha names, by path or by a name that only one file has."""
    covers, found = scope_of(scope, checkout.has).covers, []
    for word in re.findall(r"[\w@.+-]*(?:[./][\w@./+-]*[\w/]|/)", item.worded()):
        name = posixpath.normpath(word).lstrip("/")
        whole = [p for p in (posixpath.join(file.folder, name), name) if checkout.has(p)]
        ends = [] if whole else [path for path in checkout.files if path.endswith(f"/{name}")]
        for path in whole[:1] or (ends if len(ends) == 1 else []):
            # A link to a document says where to read on, not where the gotcha applies.
            if not is_doc(path) and (not scope or covers(checkout.file_at(path) or "")):
                found.append(path if path in checkout.files else f"{path}/")
    return tuple(dict.fromkeys(found))


def _from_root(pattern: str, file: InputFile) -> str:
    sign = "!" if pattern.startswith("!") else ""
    name = pattern.removeprefix("!").removeprefix("./")
    floats = "/" not in name.rstrip("/") and file.form != "copilot"
    if file.folder:
        return f"{sign}{file.folder}/{'**/' if floats else ''}{name.lstrip('/')}"
    return sign + (name if floats or "/" in name else f"/{name}")
