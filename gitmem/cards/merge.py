"""Merge two versions of a card field by field. The result does not depend on their order."""

import json
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from gitmem.cards.card import Card, birth_id
from gitmem.cards.fields import from_fields, read_field, spelled, to_fields
from gitmem.cards.likeness import essence
from gitmem.cards.scope import default_paths

_SETS = ("commits", "anchors", "names", "tags", "supersedes", "dismissed")
# Where both sides changed one of these, either value serves and nobody need be asked.
_SETTLED: dict[str, Callable[[Any, Any], Any]] = {
    "author": min,
    "created": min,
    "importance": max,
    "kind": min,
    "miner": max,
    "origin": min,
    "position": min,
    "quote": min,
    "retired": max,
    "source": min,
}
CONDITIONS = ("when", "requires")
PATTERNS = ("check", "trigger")
DETAILS = ("why", "example", *CONDITIONS, *PATTERNS)  # What a card means, besides text and paths.
_CONTESTED = ("text", "paths", *DETAILS)


def id_of(card: Card) -> str:
    """The id that this card would be born with."""
    return birth_id(
        "" if card.origin == "coupling" else card.text, card.paths or default_paths(card)
    )


def variant_id(card: Card) -> str:
    """The id of a card whose text and paths another has, with another meaning."""
    fields = to_fields(card)
    meaning = json.dumps([card.text, *map(fields.get, DETAILS)])
    return birth_id(meaning.encode().hex(), card.paths or default_paths(card))


def is_reworded(card: Card) -> bool:
    """Whether it has been edited since it was given its id."""
    return card.id != id_of(card) and card.id != variant_id(card)


def differing(card: Card, other: Card) -> set[str]:
    """The fields, of `text` and the `DETAILS`, in which two cards say different things."""

    def meaning(card: Card, name: str) -> Any:
        value = getattr(card, name)
        return essence(value) if name in ("text", "why", "when") else value

    return {name for name in ("text", *DETAILS) if meaning(card, name) != meaning(other, name)}


def clashes(card: Card, other: Card) -> bool:
    """Whether one card cannot say all that both do. A blank can be filled, unless a condition."""
    return any(
        name in CONDITIONS or (getattr(card, name) and getattr(other, name))
        for name in differing(card, other)
    )


def base_of(draft: Card) -> Card | None:
    return from_fields(draft.base, draft.id) if draft.base else None


def merge(
    base: Card | None, ours: Card, theirs: Card, earlier: Sequence[Sequence[Card]] = ()
) -> Card:
    """`base` is None for copies born apart. Rival edits of one field are kept in `conflicts`.

    `earlier` has the versions of ours and of theirs since `base`. An edit that reached both sides,
    and that one has replaced since, is no rival.
    """
    base = base or _common_start(ours, theirs)
    values: dict[str, Any] = {}
    for name in _SETS:
        values[name] = _unite(*(getattr(card, name) for card in (base, ours, theirs)))
    for name, settle in _SETTLED.items():
        old, mine, other = (getattr(card, name) for card in (base, ours, theirs))
        values[name] = _pick(old, mine, other, settle)
    conflicts = {}
    for name in _CONTESTED:
        old, mine, other = (_rivals(card, name) for card in (base, ours, theirs))
        rivals = _pick(old, mine, other, partial(_all_rivals, old))
        replaced: set[Any] = set()
        for card, versions in zip((ours, theirs), earlier, strict=False):
            had = {value for version in versions for value in _rivals(version, name)}
            replaced |= had.difference(_rivals(card, name))
        rivals = [value for value in rivals if value not in replaced] or rivals
        values[name] = rivals[0]
        if len(rivals) > 1 and not values["retired"]:  # Nobody need settle a retired card.
            conflicts[name] = [spelled(rival) for rival in rivals]
    extra = {}
    for key in sorted({*ours.extra, *theirs.extra}):
        old, mine, other = (card.extra.get(key) for card in (base, ours, theirs))
        if (value := _pick(old, mine, other, _either)) is not None:
            extra[key] = value
    return Card(**values, conflicts=conflicts, extra=extra, id=ours.id)


def _common_start(ours: Card, theirs: Card) -> Card:
    """A wording that still hashes to the id is the original, so the other one is an edit."""
    originals = [card for card in (ours, theirs) if id_of(card) == card.id]
    if not originals:
        return Card("")
    first = max(originals, key=lambda card: (card.text, card.paths))
    return Card(first.text, paths=first.paths)


def _pick(old: Any, mine: Any, other: Any, both_changed: Callable[[Any, Any], Any]) -> Any:
    if mine == other or other == old:
        return mine
    return other if mine == old else both_changed(mine, other)


def _all_rivals(old: list[Any], *sides: list[Any]) -> list[Any]:
    """An old value that one side replaced, and that the other only has among rivals, is gone."""
    replaced = {value for value in old if not all(value in side for side in sides)}
    kept = {value for side in sides for value in side if len(side) == 1 or value not in replaced}
    return sorted(kept or {value for side in sides for value in side})


def _either(mine: Any, other: Any) -> Any:
    return max((value for value in (mine, other) if value is not None), key=repr)


def _unite(old: Sequence[Any], mine: Sequence[Any], other: Sequence[Any]) -> Any:
    def both_changed(*_: Any) -> tuple[Any, ...]:
        kept = [item for item in old if item in mine and item in other]
        return (*kept, *sorted({*mine, *other} - {*old}))

    return _pick(old, mine, other, both_changed)


def _rivals(card: Card, name: str) -> list[Any]:
    rivals = [read_field(name, rival) for rival in card.conflicts.get(name, ())]
    return rivals or [getattr(card, name)]
