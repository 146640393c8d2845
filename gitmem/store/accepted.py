"""The accepted cards: the memory ref and its fetched copy, read as one without committing."""

from __future__ import annotations

from collections.abc import Collection, MutableMapping
from functools import cached_property
from typing import Any

from gitmem.cards.card import Card
from gitmem.git.partial import obtain, promisor
from gitmem.git.repo import Repo
from gitmem.store.offers import offer_blobs, placeholder, read_offers
from gitmem.store.shelf import CARDS_FOLDER, CardFile, Shelf, Snapshot, card_id_of

DELETED = "its file was deleted from the shared memory"


class Accepted:
    def __init__(
        self, shelf: Shelf, local: str | None, fetched: str | None, memo: MutableMapping[str, Any]
    ) -> None:
        self._shelf = shelf
        self._repo = shelf.repo
        self._memo = memo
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
        self.base, self.ours, self.theirs = (shelf.at(tip) for tip in (base, local, fetched))

    @property
    def diverged(self) -> bool:
        return self.ours is not self.theirs

    @cached_property
    def deleted(self) -> Snapshot:
        """The last version of each file that a person deleted."""
        seen, files = self._memo.get("deleted", ([], {}))
        if seen != self._tips:
            files = files | _deletions(self._repo, self._tips, seen) if self._tips else {}
            self._memo["deleted"] = (self._tips, files)
        return Snapshot(self._repo, None, {key: CardFile(*file) for key, file in files.items()})

    @cached_property
    def declined(self) -> dict[str, Any]:
        """The paths and fingerprint of each card that a merged proposal offered, and lacked."""
        seen, found = self._memo.get("declined", ([], {}))
        if seen == self._tips:
            return dict(found)
        files = self._repo.objects.read_many(self._offer_blobs)
        offered = read_offers(files.values()).items()
        found = {key: offer for key, offer in offered if key not in self.theirs.files}
        if len(files) == len(self._offer_blobs):
            self._memo["declined"] = (self._tips, found)
        return found

    @cached_property
    def _offer_blobs(self) -> set[str]:
        return set(offer_blobs(self._repo, self.theirs.commit).values())

    def obtain_offers(self, *, network: bool) -> bool:
        """Fetch, if allowed, the offers that a partial clone lacks; False if some are owed."""
        return not (promisor(self._repo) and obtain(self._repo, self._offer_blobs, network=network))

    @cached_property
    def dropped(self) -> set[str]:
        """Cards added here that the team has meanwhile met, and deleted."""
        if not self.diverged:
            return set()
        before = Accepted(self._shelf, self.base.commit, None, {})
        theirs = Accepted(self._shelf, self.theirs.commit, None, {})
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
        """Fetch, if allowed, the files that a partial clone lacks; return the ids still owed."""
        blobs = {key: self.versions.get(key, "").removeprefix("deleted").split() for key in ids}
        wanted = (blob for some in blobs.values() for blob in some)
        owed = obtain(self._repo, wanted, network=network)
        return {key for key, some in blobs.items() if owed.intersection(some)}

    def preload(self, ids: Collection[str]) -> None:
        for side in {self.ours, self.theirs}:
            side.preload(ids)

    def layout(self, card_id: str) -> bytes | None:
        return self.ours.data(card_id) or self.theirs.data(card_id)

    def card(self, card_id: str) -> Card | None:
        """None if the id was never accepted. A deleted card comes back retired."""
        base, ours, theirs = (side.blob(card_id) for side in (self.base, self.ours, self.theirs))
        if card_id in self.dropped and (card := self.ours.card(card_id)):
            return card._replace(retired=DELETED)
        if theirs in (ours, base):
            return self.ours.card(card_id) or self._grave(card_id)
        if ours == base:
            return self.theirs.card(card_id) or self._grave(card_id)
        from gitmem.cards.merge import merge

        old = self.base.readable(card_id)
        mine, other = self.ours.card(card_id), self.theirs.card(card_id)
        if mine and other:
            return merge(old, mine, other)
        edited = mine or other
        return edited._replace(retired=DELETED) if edited else None

    def _grave(self, card_id: str) -> Card | None:
        if card_id not in self.deleted.files:
            return (
                placeholder(card_id, *self.declined[card_id]) if card_id in self.declined else None
            )
        card = self.deleted.readable(card_id) or Card("(unreadable)", id=card_id)
        return card._replace(retired=DELETED)


def _deletions(repo: Repo, tips: list[str], seen: list[str]) -> dict[str, CardFile]:
    options = ("--raw", "--no-abbrev", "--no-renames", "--diff-filter=D", "--diff-merges=separate")
    walk = ("--full-history", "--reverse", "--ignore-missing", *tips, "--not", *seen)
    fields = repo.fields("log", "-z", "--format=", *options, *walk, "--", CARDS_FOLDER)
    rows = zip(fields[::2], fields[1::2], strict=True)
    return {key: CardFile(path, raw.split()[2]) for raw, path in rows if (key := card_id_of(path))}
