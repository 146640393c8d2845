"""A card as a YAML file."""

from __future__ import annotations

from gitmem.cards.card import Card
from gitmem.cards.fields import FieldError, field_name, from_fields, to_fields
from gitmem.errors import GitmemError
from gitmem.files import as_utf8

MAX_CARD_BYTES = 1_500_000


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
