"""The accepted cards: the memory ref and its fetched copy, read as one without committing."""

from __future__ import annotations

from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple, Protocol

from gitmem.cards.card import Card
from gitmem.git.partial import obtain, promisor
from gitmem.store.card_ref import CARDS_FOLDER, CardFile, CardRef, Snapshot, card_id_of
from gitmem.store.offers import offer_blobs, placeholder, read_offers

DELETED = "its file was deleted from the shared memory"


class Deleted(NamedTuple):
    tips: list[str]  # The commits whose history was searched.
    files: dict[str, CardFile]


class Declined(NamedTuple):
    tips: list[str]
    offers: dict[str, tuple[list[str], str]]  # Each card's paths and fingerprint.


class Removals(Protocol):
    """Somewhere to keep two costly searches of the memory's history between runs."""

    deleted: Deleted | None
    declined: Declined | None


class _NotKept:
    deleted: Deleted | None = None
    declined: Declined | None = None


class Accepted:
    def __init__(
        self,
        card_ref: CardRef,
        local: str | None,
        fetched: str | None,
        kept: Removals | None = None,
    ) -> None:
        self._card_ref = card_ref
        self._repo = card_ref.repo
        self._kept = kept or _NotKept()
        self._tips = sorted({tip for tip in (local, fetched) if tip})
        base = (
            self._repo.merge_base(local, fetched)
            if local and fetched and local != fetched
            else None
        )
        if fetched in (None, local, base):
            base = fetched = local
        elif local in (None, base):
            base = local = fetched
        self.base, self.ours, self.theirs = (card_ref.at(tip) for tip in (base, local, fetched))

    @property
    def diverged(self) -> bool:
        return self.ours is not self.theirs

    @cached_property
    def deleted(self) -> Snapshot:
        """The last version of each file that a person deleted."""
        seen, files = self._kept.deleted or Deleted([], {})
        if seen != self._tips:
            from gitmem.git.log import deleted_files

            new = deleted_files(self._repo, CARDS_FOLDER, self._tips, seen) if self._tips else {}
            found = {key: CardFile(path, new[path]) for path in new if (key := card_id_of(path))}
            files = files | found if self._tips else {}
            self._kept.deleted = Deleted(self._tips, files)
        return Snapshot(self._repo, None, files)

    @cached_property
    def declined(self) -> dict[str, tuple[list[str], str]]:
        """The paths and fingerprint of each card that a merged proposal offered, and lacked."""
        seen, found = self._kept.declined or Declined([], {})
        if seen == self._tips:
            return dict(found)
        files = self._repo.objects.read_many(self._offer_blobs)
        offered = read_offers(files.values()).items()
        found = {key: offer for key, offer in offered if key not in self.theirs.files}
        if len(files) == len(self._offer_blobs):
            self._kept.declined = Declined(self._tips, found)
        return found

    @cached_property
    def _offer_blobs(self) -> set[str]:
        return set(offer_blobs(self._repo, self.theirs.commit).values())

    def obtain_offers(self, *, network: bool) -> bool:
        """Fetch, if allowed, the offers that a partial clone lacks; False if some are missing."""
        return not (promisor(self._repo) and obtain(self._repo, self._offer_blobs, network=network))

    @cached_property
    def dropped(self) -> set[str]:
        """Cards added here that the team has meanwhile met, and deleted."""
        if not self.diverged:
            return set()
        before = Accepted(self._card_ref, self.base.commit, None)
        theirs = Accepted(self._card_ref, self.theirs.commit, None)
        gone = {*theirs.deleted.files, *theirs.declined} - {*before.deleted.files, *before.declined}
        return gone.intersection(self.ours.files) - {*self.theirs.files, *self.base.files}

    @cached_property
    def versions(self) -> dict[str, str]:
        """For each id, text that changes whenever its card does."""
        found = dict.fromkeys(self.declined, "deleted")
        found |= {key: f"deleted {file.blob}" for key, file in self.deleted.files.items()}
        if not self.diverged:
            return found | {key: file.blob for key, file in self.ours.files.items()}
        sides = (self.base, self.ours, self.theirs)
        ids = self.ours.files.keys() | self.theirs.files.keys()
        found |= {key: " ".join(side.blob(key) for side in sides) for key in ids}
        return found | {key: f"deleted {found[key]}" for key in self.dropped}

    def obtain(self, ids: Collection[str], *, network: bool) -> set[str]:
        """Fetch, if allowed, the files that a partial clone lacks; return the ids still missing."""
        blobs = {key: self.versions.get(key, "").removeprefix("deleted").split() for key in ids}
        wanted = (blob for some in blobs.values() for blob in some)
        missing = obtain(self._repo, wanted, network=network)
        return {key for key, some in blobs.items() if missing.intersection(some)}

    def preload(self, ids: Collection[str]) -> None:
        for side in {self.base, self.ours, self.theirs}:
            side.preload(ids)

    def layout(self, card_id: str) -> bytes | None:
        return self.ours.data(card_id) or self.theirs.data(card_id)

    def card(self, card_id: str) -> Card | None:
        """None if the id was never accepted. A deleted card comes back retired."""
        base, ours, theirs = (side.blob(card_id) for side in (self.base, self.ours, self.theirs))
        if card_id in self.dropped and (card := self.ours.card(card_id)):
            return card._replace(retired=DELETED)
        if theirs in (ours, base):
            return self.ours.card(card_id) or self._removed(card_id)
        if ours == base:
            return self.theirs.card(card_id) or self._removed(card_id)
        from gitmem.cards.merge import merge

        old = self.base.readable(card_id)
        mine, other = self.ours.card(card_id), self.theirs.card(card_id)
        if mine and other:
            if not (card := merge(old, mine, other)).conflicts:
                return card
            earlier = [
                side.versions(card_id, self.base.commit) for side in (self.ours, self.theirs)
            ]
            return merge(old, mine, other, earlier)
        edited = mine or other
        return edited._replace(retired=DELETED) if edited else None

    def _removed(self, card_id: str) -> Card | None:
        if card_id not in self.deleted.files:
            return (
                placeholder(card_id, *self.declined[card_id]) if card_id in self.declined else None
            )
        card = self.deleted.readable(card_id) or Card("(unreadable)", id=card_id)
        return card._replace(retired=DELETED)
