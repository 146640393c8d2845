"""Import files as drafts. Doing it again follows their changes, and never edits them."""

import os
import time
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from gitmem.cards.card import Card, Tier, short_id
from gitmem.cards.likeness import overlap, words_of
from gitmem.cards.merge import id_of
from gitmem.errors import GitmemError
from gitmem.exchange.finding import InputFile
from gitmem.exchange.readers import read_cards
from gitmem.exchange.sections import Section
from gitmem.index.entry import Entry
from gitmem.ops.add import add_derived
from gitmem.project import Project
from gitmem.store.changes import CardEdit, write
from gitmem.store.journal import operation_message
from gitmem.store.store import Stored
from gitmem.text import count

_REWORDED = 0.6  # The share of words that a gotcha has in common with its new wording.


class Found(NamedTuple):
    cards: dict[InputFile, list[Card]]
    notes: list[str]  # What was left out on purpose.
    problems: list[str]
    items: dict[InputFile, Sequence[tuple[str, Section]]]  # The gotchas that name files.


def read_files(project: Project, files: Sequence[InputFile]) -> Found:
    found, today = Found({}, [], [], {}), time.strftime("%Y-%m-%d")
    older = [
        e.card for e in project.index.all() if e.card.origin == "import" and not _is_untouched(e)
    ]
    for file in files:
        kept = [card for card in older if card.source == file.name]
        try:
            cards, notes, found.items[file] = read_cards(file, project.checkout, kept)
        except GitmemError as error:
            found.problems.append(str(error))
        else:
            found.cards[file] = [card._replace(created=today) for card in cards]
            found.notes.extend(notes)
    return found


def import_files(project: Project, files: Sequence[InputFile]) -> tuple[Found, int, int]:
    """What the files hold, and how many cards were added and removed."""
    found, before = read_files(project, files), set(project.index.ids())
    message = operation_message(f"Import {count(len(found.cards), 'file')}")
    for tier, private in ((Tier.PROJECT, False), (Tier.PERSONAL, True)):
        some = {file.name: cards for file, cards in found.cards.items() if file.private == private}
        said: dict[str, Card] = {}
        for card in (card for cards in some.values() for card in cards):
            # What two files say alike is one card, which the clients of both load already.
            first = said.get(id_of(card), card)
            said[id_of(card)] = first._replace(tags=tuple(dict.fromkeys(first.tags + card.tags)))
        found.notes.extend(_follow_changes(project, tier, set(some), said, message))
        added = add_derived(project, list(said.values()), message, tier)
        for card, error in added.refused:
            where = f"section {card.position}" if card.position else "an entry"
            found.problems.append(f"{card.source}: {where} was left out: {error.cause}")
        for entry in project.index.some(added.ids):
            if entry.card.retired:
                name = short_id(entry.id)
                found.notes.append(f"{entry.card.source}: the forgotten card {name} stays out.")
    after = set(project.index.ids())
    return found, len(after - before), len(before - after)


def lines_that_can_go(project: Project, found: Found) -> dict[InputFile, list[Section]]:
    """The gotchas of each file that an agent is now told at the files that they name."""
    told = set(project.index.state.in_rules or ())
    spare = {
        file: [section for card_id, section in items if card_id in told]
        for file, items in found.items.items()
    }
    return {file: items for file, items in spare.items() if items and file.loaded_by}


def _is_still_said(gotcha: Card, said: dict[str, Card], earlier: set[str]) -> bool:
    """Whether its file has it, as it was or reworded."""
    words = words_of(gotcha.text.partition(": ")[2])
    return gotcha.id in said or any(
        card.source == gotcha.source
        and not set(card.paths).isdisjoint(gotcha.paths)
        and overlap(words, words_of(card.text.partition(": ")[2])) >= _REWORDED
        for card in said.values()
        if id_of(card) not in earlier
    )


def _is_untouched(entry: Entry) -> bool:
    """Whether it is as imported. A private card has no record of edits, so its fields must tell."""
    card = entry.card
    if id_of(card) != card.id or card.base or card.retired or card.anchors:
        return False
    if entry.tier == Tier.PROJECT:
        return entry.pending
    has_own_why = card.why and not (card.source.startswith("(") or "adr" in card.tags)
    has_own_when = card.when and card.importance != 1
    return not (has_own_why or has_own_when or card.requires) and card.importance in (1, 3)


def _follow_changes(
    project: Project, tier: Tier, names: set[str], said: dict[str, Card], message: str
) -> list[str]:
    """Drop the untouched cards that their file no longer says, and name the others.

    They are not retired, as that would keep their rewording out.
    """

    def refresh(now: Card, current: Stored | None) -> Card | None:
        if current is None or current.card.base:
            return None
        card = current.card._replace(tags=now.tags, position=now.position, source=now.source)
        if tier == Tier.PROJECT:  # A private card's may be the user's own.
            card = card._replace(when=now.when, why=now.why, importance=now.importance)
        return card

    outdated, notes, edits = [], [], dict[str, CardEdit]()
    earlier = set(project.index.ids())
    for entry in project.index.select(tier=tier, retired=False):
        card = entry.card
        # A file outside the repository has a name in brackets, and cannot be looked for.
        place = os.path.join(project.repo.root, card.source)
        deleted = card.source[:1] not in "(" and not os.path.lexists(place)
        if card.origin != "import" or not (card.source in names or deleted):
            continue
        if card.kind == "gotcha" and card.position and not _is_still_said(card, said, earlier):
            continue  # Its lines were to go, now that the card has them.
        if not _is_untouched(entry):
            if card.position and card.id not in said:
                name = short_id(card.id)
                notes.append(f"{card.source} no longer says {name}: see `git mem show {name}`.")
        elif card.id in said:
            edits[card.id] = partial(refresh, said[card.id])
        else:
            outdated.append(card.id)
    if outdated:
        project.store.ref_for(tier).remove(outdated, message)
    write(project.store, tier, edits, message, record_base=False, skip_unreadable=True)
    project.update_index()
    return notes
