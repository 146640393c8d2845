"""The checks that every card passes, whoever wrote it."""

from __future__ import annotations

import os
from collections.abc import Sequence

from gitmem.cards.card import MINED_ORIGINS, MINER, Card
from gitmem.cards.check import Check
from gitmem.cards.fields import from_fields, to_fields
from gitmem.cards.merge import id_of
from gitmem.cards.secrets import find_secret
from gitmem.cards.states import Tier
from gitmem.errors import GitmemError
from gitmem.git.checkout import Checkout
from gitmem.text import clip, one_line
from gitmem.verify.masks import conceal

MAX_ANCHOR_CHARACTERS = 50_000


def admit(
    cards: Sequence[Card], checkout: Checkout, tier: Tier = Tier.PROJECT
) -> tuple[list[Card], dict[int, GitmemError]]:
    """The cards that may be stored, with their ids, and by position why each other one may not."""
    checkout.expect(path.strip("/") for card in cards for path in card.paths + card.anchored_paths)
    passed, refused = [], {}
    faults = pattern_faults(cards)
    for position, card in enumerate(cards):
        try:
            if position in faults:
                raise GitmemError(faults[position])
            card = validate(
                card._replace(base={}, miner=MINER if card.origin in MINED_ORIGINS else 0)
            )
            card = _check_portable(card) if tier == Tier.USER else _check_citations(card, checkout)
            passed.append(card._replace(id=card.id or id_of(card)))
        except GitmemError as error:
            refused[position] = error
    if tier == Tier.USER:
        return passed, refused
    from gitmem.verify.names import present_names_of

    named = zip(passed, present_names_of(passed, checkout), strict=True)
    return [card._replace(names=card.names or names) for card, names in named], refused


def pattern_faults(cards: Sequence[Card]) -> dict[int, str]:
    """By position, why a card's check or trigger cannot run."""
    if not any(card.has_pattern for card in cards):
        return {}
    from gitmem.code.patterns import find_faults

    named = [
        (position, name, check)
        for position, card in enumerate(cards)
        for name, check in (("check", card.check), ("trigger", Check(card.trigger)))
        if check
    ]
    causes = find_faults(check for _, _, check in named)
    return {at: f"{name}: {causes[check]}" for at, name, check in named if check in causes}


def validate(card: Card) -> Card:
    """The card as it will read back from its file, or the reason that it may not be stored."""
    fields = to_fields(conceal(card))
    card = from_fields(fields, card.id)
    if not one_line(card.text):
        raise GitmemError("text: missing or empty", "A card needs its lesson.")
    anchors = [anchor for group in card.anchors for anchor in group]
    if sum(len(str(part)) for anchor in anchors for part in anchor) > MAX_ANCHOR_CHARACTERS:
        raise GitmemError(
            f"the anchors hold more than {MAX_ANCHOR_CHARACTERS:,} characters",
            "Anchor just the lines that the lesson rests on, as in PATH:10-14.",
        )
    if kind := find_secret(fields):
        place = next((name for name, value in fields.items() if find_secret({name: value})), "card")
        raise GitmemError(f"{place}: holds what looks like {kind}", "A card may not hold a secret.")
    if card.origin in MINED_ORIGINS and not (card.paths or anchors):
        raise GitmemError("paths: missing", "A mined card may not apply everywhere.")
    if card.requires:
        from gitmem.code.versions import parse

        card = card._replace(requires=tuple(dict.fromkeys(str(parse(r)) for r in card.requires)))
    return card


def is_absent_path(path: str, checkout: Checkout) -> bool:
    """Whether one of a card's `paths` is no pattern, and names nothing in the checkout."""
    name = path.strip("/")
    if set(path) & set("*?[{,!") or checkout.has(name):
        return False
    # An ignored folder such as `dist/` is a fair scope, though it can hold no evidence.
    if os.path.lexists(os.path.join(checkout.repo.root, name)):
        return False
    return "/" in path.rstrip("/") or not any(f"/{name}/" in f"/{f}/" for f in checkout.files)


def _check_portable(card: Card) -> Card:
    if card.anchors or card.commits:
        raise GitmemError(
            "a `user` card goes with you to every project, so it cannot cite this one's code",
            "Leave out the anchors, or use the tier `personal`.",
        )
    return card


def _check_citations(card: Card, checkout: Checkout) -> Card:
    """The card with full commit ids, if its commits and paths exist."""
    repo, commits = checkout.repo, []
    for cited in card.commits:
        found = repo.objects.describe(f"{cited}^{{commit}}")
        if found is None:
            raise GitmemError(f"commits: {cited} names no commit in this repository")
        commits.append(found[0])
    if card.origin in MINED_ORIGINS:
        # A miner takes its paths from a diff, and may name the place where a file used to be.
        return card._replace(commits=tuple(commits))

    def exists(path: str) -> bool:
        return checkout.has(path) or any(repo.objects.describe(f"{c}:{path}") for c in commits)

    for path in card.anchored_paths:
        if not exists(path):
            raise GitmemError(f"anchors: {clip(path, 200)} is not in this checkout")
    for path in card.paths:
        if is_absent_path(path, checkout) and not exists(path.strip("/")):
            raise GitmemError(
                f"paths: {clip(path, 200)} is not in this checkout",
                "Check the spelling, or use a pattern for files yet to come.",
            )
    return card._replace(commits=tuple(dict.fromkeys(commits)))
