"""Write cards out as JSON or Markdown, and read either back whole."""

import json
import re
from collections.abc import Sequence
from typing import Any

from gitmem import plain_yaml
from gitmem.admit import validate
from gitmem.cards.card import Card, Review, Tier, short_id
from gitmem.cards.fields import from_fields, to_fields
from gitmem.cards.merge import id_of
from gitmem.errors import GitmemError
from gitmem.index.entry import Entry
from gitmem.ops import add
from gitmem.project import Project
from gitmem.render.layout import label_of
from gitmem.render.markdown import code_span, fence_for, inert
from gitmem.render.templates import shipped
from gitmem.store.journal import operation_message
from gitmem.text import clip, count

_CARD_FENCE = r"(?ms)^(`{3,})yaml gitmem-card\n(.*?)^\1$"
_CARD_BLOCK = (
    rf"(?ms)^`[^\n]*\n\n<details>[^\n]*\n\n{_CARD_FENCE.removeprefix('(?ms)')}\n\n</details>"
)
_MARKDOWN_MARKS = r"[\\\[\]<>*_#|]"


def as_json(entries: Sequence[Entry]) -> str:
    text = json.dumps([_record(entry) for entry in entries], ensure_ascii=False, indent=2)
    return text.replace("\xa0", "\\u00a0") + "\n"  # A bare one would be read back as a space.


def as_markdown(entries: Sequence[Entry]) -> str:
    """For reading, with each card's file folded beneath it, from which it is imported."""
    scopes: dict[str, list[dict[str, str]]] = {}
    for entry in sorted(entries, key=lambda entry: (not entry.live, entry.paths, entry.id)):
        card, file = entry.card, plain_yaml.dump(_record(entry))
        said = f"When {card.when}: {card.text}" if card.when else card.text
        heading = label_of(entry.paths) or "Everywhere" if entry.live else "Withheld or retired"
        scopes.setdefault(heading, []).append(
            {
                "id": code_span(short_id(entry.id)),
                "text": _plain(clip(said, 1000) + (f" Why: {card.why}" if card.why else "")),
                "standing": _plain(entry.reason or entry.review),
                "fence": fence_for(file),
                "file": file,
            }
        )
    return shipped("export.md.j2").render(scopes=scopes).strip() + "\n"


def is_archive(name: str, text: str) -> bool:
    return (
        name.lower().endswith((".json", ".jsonl"))
        or text.lstrip().startswith(("[{", "[\n"))
        or "yaml gitmem-card\n" in text
    )


def is_only_an_export(text: str) -> bool:
    """Whether nothing but what `export` writes is in a file, so that it may be replaced."""
    if text.startswith("# Project memory\n"):
        rest = re.sub(_CARD_BLOCK, "", text).splitlines()[1:]
        has_cards = "yaml gitmem-card\n" in text
        return all(not line or (has_cards and line.startswith("## ")) for line in rest)
    try:
        records = json.loads(text)
    except (ValueError, RecursionError):
        return not text.strip()
    return isinstance(records, list) and all(
        isinstance(record, dict) and {"id", "tier", "format", "text"} <= record.keys()
        for record in records
    )


def restore(project: Project, name: str, text: str) -> int:
    """Store the cards of an export, each in its tier, all or none. Returns how many were new."""
    by_tier: dict[Tier, list[Card]] = {}
    for number, record in enumerate(_records(name, text), 1):
        try:
            tier, card = _card(record)
            by_tier.setdefault(tier, []).append(_restorable(card))
        except GitmemError as error:
            raise GitmemError(f"{name}: card {number}: {error.cause}", error.hint) from None
    message = operation_message(f"Import {count(sum(map(len, by_tier.values())), 'card')}")
    return len(add.restore(project, by_tier, message))


def _restorable(card: Card) -> Card:
    """An exported card, validated. Its commits and paths were checked when it was made."""
    if not re.fullmatch(r"(?:\w[^/\\]{0,99})?", card.id) or not card.id.isprintable():
        raise GitmemError(f"id: {card.id[:40]!r} cannot name a file")
    return validate(card)._replace(id=card.id or id_of(card))


def _record(entry: Entry) -> dict[str, Any]:
    fields = to_fields(entry.card._replace(base={}))
    # A card that a person vouched for does not rest on its commits alone.
    vouched = entry.review == Review.ACCEPTED or bool(entry.card.base)
    return {"id": entry.id, "tier": entry.tier, **({"vouched": "yes"} if vouched else {}), **fields}


def _records(name: str, text: str) -> list[Any]:
    if fences := re.findall(_CARD_FENCE, text):
        return [plain_yaml.load(file, name).values for _, file in fences]
    try:
        found = json.loads(text)
    except json.JSONDecodeError as error:
        hint = "For JSON Lines, use `git mem add --from`." if "Extra data" in error.msg else ""
        raise GitmemError(f"{name}:{error.lineno}: not valid JSON ({error.msg})", hint) from None
    except RecursionError:
        raise GitmemError(f"{name}: nested too deeply") from None
    return found if isinstance(found, list) else [found]


def _card(record: Any) -> tuple[Tier, Card]:
    if not isinstance(record, dict):
        raise GitmemError("expected an object with a card's fields")
    fields = dict(record)
    card_id, tier, vouched = (fields.pop(key, "") for key in ("id", "tier", "vouched"))
    if (tier := tier or "project") not in list(Tier):
        raise GitmemError(f"tier: expected one of {', '.join(Tier)}")
    card = from_fields(fields, str(card_id))
    return Tier(tier), card._replace(
        base=to_fields(card) if vouched and tier == Tier.PROJECT else {}
    )


def _plain(text: str) -> str:
    """Code spans stay; outside them nothing is a link, a tag or emphasis."""
    parts = inert(text).split("`")
    if len(parts) % 2 == 0 or "``" in text:
        return re.sub(f"{_MARKDOWN_MARKS}|`", r"\\\g<0>", inert(text))
    return "`".join(
        p if at % 2 else re.sub(_MARKDOWN_MARKS, r"\\\g<0>", p) for at, p in enumerate(parts)
    )
