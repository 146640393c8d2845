"""Every ref that holds a project's cards, and each card once its draft is applied to it."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from gitmem.cards.card import Card, Review, Tier
from gitmem.cards.fields import to_fields
from gitmem.cards.merge import DETAILS, base_of, differing, is_reworded, merge
from gitmem.errors import GitmemError
from gitmem.git.refs import read_refs
from gitmem.git.repo import Repo
from gitmem.store.accepted import Accepted, MemoryRef
from gitmem.store.card_ref import (
    CardRef,
    PrivateRef,
    Snapshot,
    UserRef,
    drafts_ref,
    personal_ref,
    session_ref,
)
from gitmem.store.location import OFFERED, Location
from gitmem.store.offers import DECLINED, is_placeholder, offer_blobs, offer_path, read_offers


class Stored(NamedTuple):
    card: Card
    tier: Tier
    review: Review
    pending: bool = False  # Whether the project's drafts hold something that is not yet accepted.


class Store:
    """The only source of anything that is written or published."""

    def __init__(
        self, repo: Repo, location: Location, branch: str = "", user_folder: str = ""
    ) -> None:
        self.repo = repo
        self.branch = branch  # The one checked out, to which session cards belong.
        self.location = location
        self._user_folder = user_folder
        self.accepted = MemoryRef(repo, location)
        self.drafts = drafts_ref(repo)

    @cached_property
    def private(self) -> dict[Tier, PrivateRef]:
        return {
            Tier.PERSONAL: personal_ref(self.repo),
            Tier.USER: UserRef(self.repo, self._user_folder),
            Tier.SESSION: session_ref(self.repo, self.branch),
        }

    @cached_property
    def made_private(self) -> PrivateRef:
        """The cards that were taken out of the project tier, as they were then."""
        return PrivateRef(
            self.repo, self.private[Tier.PERSONAL].repo.git_dir, ref="refs/heads/made-private"
        )

    def ref_for(self, tier: Tier) -> CardRef:
        """Where a new or changed card of this tier is written."""
        return self.drafts if tier == Tier.PROJECT else self.private[tier]

    def read(self) -> Contents:
        tips = read_refs(self.repo, [*self.location.watched_refs, OFFERED.rstrip("/")])
        local, fetched = self.accepted.tip_among(tips), tips.get(self.location.fetched_ref or "")
        proposals = {ref: tip for ref, tip in tips.items() if ref.startswith(OFFERED)}
        # After `migrate`, a proposal that was merged on the old ref comes in by the local one.
        landed = {p for tip in {local, fetched} if proposals for p in offer_blobs(self.repo, tip)}
        return Contents(
            Accepted(self.accepted, local, fetched),
            self.drafts.snapshot(),
            {tier: card_ref.snapshot() for tier, card_ref in self.private.items()},
            {ref: tip for ref, tip in proposals.items() if _offer_of(ref) in landed},
        )


def _offer_of(ref: str) -> str:
    return offer_path(ref.removeprefix(OFFERED))


class Contents:
    """All cards at one moment. `merged_proposals` has this clone's, by their refs."""

    def __init__(
        self,
        accepted: Accepted,
        drafts: Snapshot,
        private: dict[Tier, Snapshot],
        merged_proposals: Mapping[str, str] = {},
    ) -> None:
        self.accepted = accepted
        self.drafts = drafts
        self.private = private
        self.merged_proposals = merged_proposals

    @cached_property
    def offered(self) -> dict[str, tuple[Snapshot, ...]]:
        """For each card of a merged proposal, the cards before the offer and in it."""
        repo, found = self.accepted.ours.repo, dict[str, tuple[Snapshot, ...]]()
        for ref, tip in self.merged_proposals.items():
            ids = read_offers([repo.objects.read(f"{tip}:{_offer_of(ref)}") or b""])
            found |= dict.fromkeys(ids, (Snapshot(repo, f"{tip}^"), Snapshot(repo, tip)))
        return found

    def draft(self, card_id: str) -> Card | None:
        """Once a proposal is merged, a draft's own edits are only those made since its offer."""
        draft = self.drafts.card(card_id)
        cards = [card for side in self.offered.get(card_id, ()) if (card := side.readable(card_id))]
        if draft and len(cards) == 1:  # It was new. Its offer may cite a squash of its commits.
            base = base_of(draft)
            if base and base not in self.accepted.ours.versions(card_id):
                base = cards[0]._replace(commits=base.commits)
            return draft._replace(base=to_fields(base or draft))
        if not (draft and draft.base and cards[1:]):
            return draft
        # A field whose base has moved on since, as by `accept`, is past the offer already.
        base, (before, offered) = base_of(draft) or draft, cards
        moved = (
            now if was == old else was for was, old, now in zip(base, before, offered, strict=True)
        )
        return draft._replace(base=to_fields(Card._make(moved)))

    def versions(self) -> dict[str, str]:
        """For each id, text that changes whenever its card does."""
        found = dict(self.accepted.versions)
        for name, snapshot in (("draft", self.drafts), *self.private.items()):
            for card_id, file in snapshot.files.items():
                found[card_id] = f"{found.get(card_id, '')} {name} {file.blob}"
        found |= {key: f"{found[key]} offered" for key in self.offered if key in found}
        return found

    def load(self, ids: Collection[str]) -> dict[str, Stored | GitmemError]:
        """Each card, or why its file cannot be read. One bad file harms no other card."""
        self.accepted.preload(ids)
        self.drafts.preload(ids)
        loaded: dict[str, Stored | GitmemError] = {}
        for card_id in ids:
            try:
                if stored := self.get(card_id):
                    loaded[card_id] = stored
            except GitmemError as error:
                loaded[card_id] = error
        return loaded

    def get(self, card_id: str) -> Stored | None:
        """Of the tiers that have this id, the most widely shared one that has not retired it.

        A personal card that was reworded stays in view if the team takes up its first wording.
        """
        found = [
            stored for t in (Tier.PROJECT, *self.private) if (stored := self.in_tier(t, card_id))
        ]
        found = [stored for stored in found if stored.review != Review.RETIRED] or found[:1]
        if found[1:] and found[1].card.text != found[0].card.text:
            return found[1] if is_reworded(found[1].card) else found[0]
        return found[0] if found else None

    def in_tier(self, tier: Tier, card_id: str) -> Stored | None:
        if tier == Tier.PROJECT:
            return self.in_project(card_id)
        if (card := self.private[tier].card(card_id)) is None:
            return None
        return Stored(card, tier, Review.RETIRED if card.retired else Review.ACCEPTED)

    def versions_of(self, tier: Tier, card_id: str) -> Iterator[Card]:
        """A card as it stands in a tier, if it can be read, and then as it has ever been stored."""
        with suppress(GitmemError):
            if stored := self.in_tier(tier, card_id):
                yield stored.card
                project = (self.drafts, self.accepted.ours, self.accepted.theirs)
                for snapshot in project if tier == Tier.PROJECT else [self.private[tier]]:
                    yield from snapshot.versions(card_id)

    def in_project(self, card_id: str) -> Stored | None:
        accepted, draft = self.accepted.card(card_id), self.draft(card_id)
        accepted = accepted._replace(base={}) if accepted else None
        if accepted and draft and is_placeholder(accepted):
            # Only a draft that was made in the knowledge of the refusal outlives it.
            if draft.base.get("retired") != DECLINED:
                return Stored(
                    draft._replace(retired=DECLINED, base={}), Tier.PROJECT, Review.RETIRED
                )
            accepted = None
        card = overlay(accepted, draft) if draft else accepted
        if card is None:
            return None
        pending = card is not accepted
        review = Review.RETIRED if card.retired else Review.DRAFT if pending else Review.ACCEPTED
        return Stored(card, Tier.PROJECT, review, pending)


def overlay(accepted: Card | None, draft: Card) -> Card:
    """What a draft makes of the accepted card; that very object if it changes nothing."""
    if accepted is None:
        return draft
    if (base := base_of(draft)) is None:
        # An unedited copy gives way to the reviewed one, unless someone typed more into it.
        is_typed = draft.origin in ("person", "agent")
        added = differing(draft, accepted).intersection(DETAILS) if is_typed else ()
        if not any(getattr(draft, name) for name in added):
            return accepted
        base = draft._replace(**{name: Card._field_defaults[name] for name in DETAILS})
    merged = merge(base, draft, accepted)
    return accepted if merged == accepted else merged._replace(base=to_fields(accepted))
