"""What a reviewer should hear about the cards of a memory pull request."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from gitmem.admit import validate
from gitmem.cards.card import Card, Verdict, short_id
from gitmem.cards.fields import parse
from gitmem.cards.scope import scope_of
from gitmem.cards.secrets import commanded
from gitmem.checks.proof import prove
from gitmem.checks.review import Remark
from gitmem.errors import GitmemError
from gitmem.git.checkout import Checkout
from gitmem.git.repo import decode
from gitmem.index.decide import examine
from gitmem.index.entry import Entry
from gitmem.index.pairs import contradictions, duplicates
from gitmem.project import Project
from gitmem.store.card_ref import CARDS_FOLDER, card_id_of
from gitmem.store.layout import is_memory_file
from gitmem.store.privacy import secret_in
from gitmem.text import clip


def check_cards(
    files: Mapping[str, bytes], changed: set[str], code: Checkout | None
) -> list[Remark]:
    """Remarks on the `changed` files of a memory tree. Without `code`, paths are not checked."""
    remarks, cards, paths = [], [], {}
    for path, data in sorted(files.items()):
        card, found = _read(path, data, path in changed)
        remarks += found
        if card and not card.retired:
            cards.append(card)
            paths[card.id] = path
    entries = [Entry(card, scope=scope_of(card.paths, lambda _: False)) for card in cards]
    entries = examine(entries, code) if code else entries

    def remark(rule: str, entry: Entry, key: str, message: str) -> None:
        path = paths[entry.id]
        remarks.append(Remark(rule, path, _line_of(key, files[path]), message))

    for entry in (entry for entry in entries if paths[entry.id] in changed):
        for rule, key, message in _faults(entry, code):
            remark(rule, entry, key, message)
    replaced = tuple(older for card in cards for older in card.supersedes)
    current = [entry for entry in entries if not entry.id.startswith(replaced)]
    for rule, verb, pairs in (
        ("duplicate", "repeats", duplicates(current)),
        ("contradiction", "may contradict", contradictions(current)),
    ):
        for pair in pairs:
            other, new = sorted(pair, key=lambda entry: paths[entry.id] in changed)
            if paths[new.id] in changed:
                said = f'{verb} {short_id(other.id)}: "{clip(other.card.text, 120)}"'
                remark(rule, new, "text", said)
    return sorted(remarks, key=lambda found: (found.path, found.line))


def failed_proofs(
    project: Project, files: Mapping[str, bytes], before: Mapping[str, bytes], tip: str
) -> list[Remark]:
    """Prove the patterns that are new or changed. A person's may fail, which is only news."""
    cards = {}
    for path, data in sorted(files.items()):
        card = _read(path, data, is_changed=True)[0]
        old = _read(path, before[path], is_changed=False)[0] if path in before else None
        if card and not card.retired and (not old or _patterns(old) != _patterns(card)):
            cards[path] = card
    remarks = []
    for path, proof in zip(cards, prove(project, list(cards.values()), tip), strict=True):
        if proof.fault:
            line = _line_of("check" if proof.check_fault else "trigger", files[path])
            is_problem = proof.card.origin in ("agent", "model")
            remarks.append(Remark("proof", path, line, proof.fault, is_problem))
    return remarks


def _patterns(card: Card) -> tuple[object, ...]:
    return card.check, card.trigger, card.paths


def _read(path: str, data: bytes, is_changed: bool) -> tuple[Card | None, list[Remark]]:
    if is_changed and (kind := secret_in(path, data)):
        return None, [Remark("secret", path, 1, f"holds what looks like {kind}")]
    if (card_id := card_id_of(path)) is None:
        astray = path.lower().endswith((".yaml", ".yml")) and not re.match(r"\.(?!claude/)", path)
        said = f"is not read: a card is a .yaml file directly in {CARDS_FOLDER}/"
        if is_changed and (astray or path.startswith(f"{CARDS_FOLDER}/")):
            return None, [Remark("schema", path, 1, said)]
        if is_changed and not is_memory_file(path):
            return None, [Remark("stray", path, 1, "is not a memory file: take it off this branch")]
        return None, []
    try:
        card = parse(data, path, card_id)
        return (validate(card) if is_changed else card), []
    except GitmemError as error:
        place = re.match(r":(?:(\d+):)? ", said := str(error).removeprefix(path))
        line, said = (int(place[1] or 1), said[place.end() :]) if place else (1, said)
        return None, [Remark("schema", path, line, said)] if is_changed else []


def _faults(entry: Entry, code: Checkout | None) -> Iterator[tuple[str, str, str]]:
    """A rule, the key at fault and what is wrong."""
    card = entry.card
    if card.conflicts:
        yield "conflict", "conflicts", f"has rival edits of {', '.join(card.conflicts)}"
    for key in ("text", "why", "when", "example"):
        for deed in commanded(getattr(card, key)):
            yield "command", key, f"{key} tells the agent to {deed}"
    if code is None:
        return
    # A card that has followed its code to a new place is not at fault for the old one.
    moved = entry.finding.verdict == Verdict.HOLDS and entry.paths != card.paths
    for pattern in (path for path in card.paths if not path.startswith("!") and not moved):
        if not any(map(scope_of([pattern], code.has).covers, code.files)):
            yield "unmatched", "paths", f"{clip(pattern, 200)} matches no file in the code"


def _line_of(key: str, data: bytes) -> int:
    text = decode(data)
    found = re.search(rf"(?im)^{key.removesuffix('s')}s? *:", text)
    return text.count("\n", 0, found.start()) + 1 if found else 1
