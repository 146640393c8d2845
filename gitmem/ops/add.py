"""Store new cards: those that someone states, and those that are mined, distilled or imported."""

from __future__ import annotations

import time
from collections.abc import Iterable, Mapping, Sequence
from functools import partial, reduce
from typing import Any, NamedTuple

from gitmem.admit import (
    Known,
    KnownCards,
    admit,
    plan_merge,
    told_apart,
    typed_card,
    with_evidence_of,
)
from gitmem.cards.card import (
    MINED_ORIGINS,
    MODEL_ORIGINS,
    Card,
    Review,
    Tier,
    Trust,
    Verdict,
    short_id,
)
from gitmem.cards.fields import split_place
from gitmem.cards.merge import DETAILS, is_reworded
from gitmem.errors import GitmemError
from gitmem.index.entry import Entry
from gitmem.index.pairs import contradictions
from gitmem.index.provenance import MESSAGE_ORIGINS, Provenance
from gitmem.ops.rules import update_rules
from gitmem.project import Project
from gitmem.store.card_ref import Snapshot
from gitmem.store.changes import CardEdit, write
from gitmem.store.journal import operation_message
from gitmem.store.privacy import published_ids
from gitmem.store.store import Stored
from gitmem.text import count

_STATED_FIELDS = ("kind", "importance", *DETAILS)
_ABOUT_A_CARD = ("id", "tier", "review", "trust", "verdict", "reason", "live", "places")


class Added(NamedTuple):
    ids: list[str]  # For each card that passed, in order, the card that now holds its lesson.
    new: list[str]  # Those that were not there before.
    refused: list[tuple[Card, GitmemError]]
    reverted: Sequence[str] = ()  # Those whose retirement or rewording this took back.


class CardError(GitmemError):
    """Why the card at `position` in a list was refused."""

    def __init__(self, position: int, error: GitmemError) -> None:
        super().__init__(error.cause, error.hint)
        self.position = position


def add(
    project: Project,
    records: Sequence[Mapping[str, Any]],
    tier: Tier = Tier.PROJECT,
    folder: str = "",
    *,
    only_new: bool = False,
) -> Added:
    """Store typed cards, all or none. `anchors` are places, tried from `folder` first.

    Only a person can revive a card. With `only_new`, as for a file that may be loaded twice, a
    known card is left as it is.
    """
    cards = typed_cards(project, records, tier, folder)
    passed, refused = admit(cards, project.checkout, tier)
    if refused:
        raise CardError(*next(iter(refused.items())))
    passed = proven(project, passed, tier)
    passed = list(told_apart(passed, partial(project.store.read().versions_of, tier)))
    author, today = project.repo.config.get("user.name", ""), time.strftime("%Y-%m-%d")
    stated: dict[str, Card] = {}
    for card in passed:
        card = card._replace(author=card.author or author, created=card.created or today)
        stated[card.id] = _restated(stated[card.id], card) if card.id in stated else card
    if tier == Tier.PERSONAL and not only_new:
        for card in (card for card in stated.values() if card.origin in ("person", "agent")):
            _refuse_project_copy(project, card)
    new: set[str] = set()
    reverted: set[str] = set()
    private = _made_private(project, tier).files

    def edit(card: Card, current: Stored | None) -> Card | None:
        is_insisted = card.origin == "person" and not only_new
        if current is None and card.id in private and not is_insisted:
            return None
        (new.discard if current else new.add)(card.id)
        if current is None:
            return card
        was = current.card
        if was.retired or is_reworded(was):
            if not is_insisted and tier != Tier.SESSION:
                return None
            reverted.add(card.id)
        is_only_mined = was.origin in MINED_ORIGINS and current.pending and not was.base
        return None if only_new and not is_only_mined else _restated(was, card)

    edits: dict[str, CardEdit] = {key: partial(edit, card) for key, card in stated.items()}
    known = set(project.index.ids()) if only_new else ()
    for card in (card for card in stated.values() if card.id not in known):
        for older in (key for key in card.supersedes if key not in stated):
            edits[older] = partial(_stop_superseding, card.id)
    subject = f"Add: {cards[0].text}" if len(cards) == 1 else f"Add {count(len(cards), 'card')}"
    write(project.store, tier, edits, operation_message(subject))
    update_rules(project)
    return Added(
        [card.id for card in passed], [key for key in stated if key in new], [], [*reverted]
    )


def proven(project: Project, cards: Sequence[Card], tier: Tier) -> list[Card]:
    """The cards, once a model's patterns have passed proof. Each then cites what proved it.

    A private card may keep a user's correction, which has no fix to be proved against.
    """
    unproven = {at: c for at, c in enumerate(cards) if c.has_pattern and c.origin in MODEL_ORIGINS}
    if not unproven:
        return list(cards)
    from gitmem.checks.proof import prove

    result = list(cards)
    proofs = prove(project, list(unproven.values()), needs_fix=tier == Tier.PROJECT)
    for at, proof in zip(unproven, proofs, strict=True):
        if proof.fault:
            raise CardError(at, GitmemError(proof.fault.removesuffix(".")))
        if proof.commit and not cards[at].commits and tier != Tier.USER:
            result[at] = cards[at]._replace(commits=(proof.commit,))
    return result


def typed_cards(
    project: Project, records: Sequence[Mapping[str, Any]], tier: Tier, folder: str
) -> list[Card]:
    anchors = (record.get("anchors") for record in records)
    places = (place for some in anchors if isinstance(some, list) for place in some)
    project.checkout.expect(split_place(str(place))[0].strip("/") for place in places)
    cards = []
    for position, record in enumerate(records):
        try:
            card = typed_card(_card_fields(record, tier), project.checkout, folder)
            olders = tuple(project.index.find(older).id for older in card.supersedes)
        except GitmemError as error:
            raise CardError(position, error) from None
        cards.append(card._replace(supersedes=olders))
    return cards


def add_derived(
    project: Project, cards: Sequence[Card], message: str, tier: Tier = Tier.PROJECT
) -> Added:
    """Store what was mined, distilled or imported.

    A bad card is left out, duplicates merge, and nothing retired or reviewed is touched.
    """
    passed, refused = admit(cards, project.checkout, tier)
    # A private card must not keep a lesson from the team, nor a stranger's card get into it.
    others = [e for e in (project.index.all() if passed else ()) if e.tier in (Tier.PROJECT, tier)]
    known = KnownCards(
        Known(e.card, e.tier == tier and e.is_unedited_draft, e.trust != Trust.FOREIGN)
        for e in others
        if not e.is_outdated
    )
    private = _made_private(project, tier)
    for card in filter(None, map(private.readable, private.files if passed else ())):
        known.add(Known(card, open=False))
    history = Provenance(project.repo, project.policy, "", project.index.state.commit_facts)
    elsewhere = {entry.id for entry in others if history.is_stated_elsewhere(entry)}
    outdated = {entry.id for entry in others if entry.is_outdated}
    # A message that was rewritten corrects its card, where another would only add one.
    versions_of = partial(project.store.read().versions_of, tier)
    corrected = outdated | {
        card.id for card in passed if card.origin in MESSAGE_ORIGINS and card.id in elsewhere
    }
    plan = plan_merge(
        told_apart(passed, lambda key: iter(()) if key in corrected else versions_of(key)), known
    )
    replaced = outdated | plan.strangers
    edits: dict[str, CardEdit] = {
        key: partial(_merged, key, arrivals, key in replaced, key in elsewhere)
        for key, arrivals in plan.arrivals.items()
    }
    edits |= {key: partial(_cite, commits) for key, commits in plan.found_again.items()}
    write(project.store, tier, edits, message, record_base=False, skip_unreadable=True)
    update_rules(project)
    before = {entry.id for entry in others}
    new = [key for key in plan.arrivals if key not in before]
    return Added(plan.ids, new, [(cards[position], error) for position, error in refused.items()])


def contradicted(project: Project, ids: Iterable[str]) -> list[tuple[Entry, Entry]]:
    """Each of these cards with another that seems to say the opposite."""
    own = {e.id: e for e in project.index.some(ids) if e.live or e.verdict == Verdict.CONFLICT}
    near = project.index.near([entry.scope for entry in own.values()]) if own else []
    withheld = project.index.select(verdicts=[Verdict.CONFLICT]) if own else []
    pairs = contradictions([*near, *withheld], own)
    return [(first, second) if first.id in own else (second, first) for first, second in pairs]


def restore(project: Project, cards: Mapping[Tier, Sequence[Card]], message: str) -> list[str]:
    """Store validated cards under their own ids, unless those are in use. Returns the new ones."""
    new: set[str] = set()

    def edit(card: Card, current: Stored | None) -> Card | None:
        (new.discard if current else new.add)(card.id)
        return None if current else card

    for tier, some in cards.items():
        private = _made_private(project, tier).files
        edits: dict[str, CardEdit] = {c.id: partial(edit, c) for c in some if c.id not in private}
        write(project.store, tier, edits, message, skip_unreadable=True)
    update_rules(project)
    return sorted(new)


def _refuse_project_copy(project: Project, card: Card) -> None:
    """A personal twin would leave the project's copy to be pushed."""
    found, name = project.store.read().in_project(card.id), short_id(card.id)
    if found and not found.card.retired and card.id not in published_ids(project.store):
        hint = f"To move it, run `git mem promote {name} --to personal`."
        raise GitmemError(f"card {name} says this already, in the project tier", hint)


def _made_private(project: Project, tier: Tier) -> Snapshot:
    """The cards that the user took out of this tier, which must not find their way back."""
    card_ref = project.store.made_private
    return card_ref.snapshot() if tier == Tier.PROJECT else card_ref.at(None)


def _merged(
    card_id: str, arrivals: list[Card], is_replaced: bool, is_restated: bool, current: Stored | None
) -> Card | None:
    """What the arrivals make of a new or an open card."""
    first = arrivals[0]
    if current and (current.review != Review.DRAFT or current.card.base):
        return None
    if current and is_replaced:
        # An outdated draft, or a stranger's with the same id, keeps only its commits.
        first = first._replace(commits=tuple(dict.fromkeys(current.card.commits + first.commits)))
    elif current and is_restated and first.origin in MESSAGE_ORIGINS:
        # Its commit was rewritten or squashed, so the later message has the last word.
        words = {name: getattr(first, name) for name in ("text", "miner", *_STATED_FIELDS)}
        first = current.card._replace(**words)
    elif current:
        first = current.card._replace(miner=max(current.card.miner, first.miner))
    return reduce(with_evidence_of, arrivals, first)._replace(id=card_id)


def _cite(commits: Sequence[str], current: Stored | None) -> Card | None:
    """A forgotten draft notes a squash of its commit, since its retirement is shared with that."""
    if not (current and current.pending):
        return None
    return with_evidence_of(current.card, current.card._replace(commits=tuple(commits)))


def _card_fields(record: Mapping[str, Any], tier: Tier) -> dict[str, Any]:
    """The record without the keys that `list --json` adds, such as `verdict`."""
    fields = {
        key: value for key, value in record.items() if key.strip().lower() not in _ABOUT_A_CARD
    }
    for key in record.keys() - fields.keys():
        if key.strip().lower() == "tier" and str(record[key] or tier).strip().lower() != tier:
            hint = "Add each tier's cards by themselves, with --tier."
            raise GitmemError(f"tier: this card is not for the {tier} tier", hint)
    return fields


def _restated(card: Card, again: Card) -> Card:
    """A stored card after its text and paths were stated anew."""
    if is_reworded(card):
        # It was edited since it was made, and this is the user going back to the first wording.
        card = card._replace(text=again.text, paths=again.paths)
    defaults = Card._field_defaults
    given = {n: getattr(again, n) for n in _STATED_FIELDS if getattr(again, n) != defaults[n]}
    return with_evidence_of(card, again)._replace(
        **given,
        tags=tuple(dict.fromkeys(card.tags + again.tags)),
        supersedes=tuple(dict.fromkeys(card.supersedes + again.supersedes)),
        names=again.names,
        retired="",
        origin=again.origin if again.origin == "person" else card.origin,
    )


def _stop_superseding(newer: str, current: Stored | None) -> Card | None:
    """A card that is superseded by the one it replaced stops replacing it."""
    if current is None:
        return None
    kept = tuple(older for older in current.card.supersedes if not newer.startswith(older))
    return current.card._replace(supersedes=kept)
