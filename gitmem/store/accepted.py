"""The accepted cards: their ref, and that ref read as one with its fetched copy."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property

from gitmem.cards.card import Card
from gitmem.cards.merge import merge
from gitmem.errors import GitmemError
from gitmem.files import remove_file, write_atomically
from gitmem.git.partial import obtain, promisor
from gitmem.git.refs import checked_out_at, read_refs, swap_ref, swap_refs
from gitmem.git.repo import Repo
from gitmem.git.trees import bundle, unbundle
from gitmem.store.card_ref import CardRef, Snapshot, drafts_ref
from gitmem.store.location import NOTES_REF, Location
from gitmem.store.offers import OFFERS_FOLDER, placeholder, read_offers


class MemoryRef(CardRef):
    """The copy outlives a forced fetch or `git branch -D`, and stands in where there is no branch.

    A clone that only reads gets no branch, since a stale one would make `git push --all` fail.
    """

    def __init__(self, repo: Repo, location: Location) -> None:
        super().__init__(repo, location.ref, publishable=True)
        self._place = location

    def refs(self) -> dict[str, str]:
        place = self._place
        names = (place.ref, place.copy_ref, place.fetched_ref, place.taken_ref)
        return read_refs(self.repo, filter(None, names))

    def tip(self) -> str | None:
        return self.tip_among(self.refs())

    def tip_among(self, refs: Mapping[str, str]) -> str | None:
        """People do reset and amend a branch. Notes that lost commits were overwritten."""
        shown, copy = refs.get(self.ref), refs.get(self._place.copy_ref)
        if self.ref == NOTES_REF and shown and copy and shown != copy:
            return shown if self.repo.is_ancestor(copy, shown) else copy
        return shown or copy

    def move(self, old: str | None, new: str | None) -> bool:
        place, refs = self._place, self.refs()
        if self.tip_among(refs) != old:
            return False
        shown, copy = refs.get(self.ref), refs.get(place.copy_ref)
        remote = [refs[ref] for ref in (place.fetched_ref, place.taken_ref) if ref and ref in refs]
        is_wanted = shown or self.ref == NOTES_REF
        is_wanted = is_wanted or not any(
            new and (new == tip or self.repo.is_ancestor(new, tip)) for tip in remote
        )
        swaps = {self.ref: (shown, new)} if is_wanted and shown != new else {}
        if swaps:
            self.refuse_if_checked_out()
        if remote and new and (shown or swaps) and self.ref != NOTES_REF:
            self._set_upstream()
        swaps |= {place.copy_ref: (copy, new)} if copy != new else {}
        if swaps and not swap_refs(self.repo, swaps):
            return False
        self._back_up(new, remote)
        return True

    def _back_up(self, tip: str | None, published: Sequence[str]) -> None:
        file = self._place.backup_file(self.repo)
        is_unpushed = tip and tip not in published
        if data := is_unpushed and bundle(self.repo, self._place.copy_ref, published):
            drafts_ref(self.repo).create()
            write_atomically(file, data)
        else:
            remove_file(file)

    def restore_copy(self) -> None:
        """Put back a copy that was deleted while it had unpushed commits."""
        if tip := unbundle(self.repo, self._place.backup_file(self.repo)):
            swap_ref(self.repo, self._place.copy_ref, None, tip)

    def checked_out(self) -> str | None:
        """The worktree that has the memory branch checked out, if any."""
        return None if self.ref == NOTES_REF else checked_out_at(self.repo, self.ref)

    def refuse_if_checked_out(self) -> None:
        if folder := self.checked_out():
            raise GitmemError(
                f"{self.ref.removeprefix('refs/heads/')} is checked out at {folder}",
                "Switch that worktree to another branch, then try again.",
            )

    def _set_upstream(self) -> None:
        section = f"branch.{self.ref.removeprefix('refs/heads/')}"
        if f"{section}.remote" not in self.repo.config:
            self.repo.set_config(f"{section}.merge", self.ref)
            self.repo.set_config(f"{section}.remote", self._place.remote)


DELETED = "its file was deleted from the shared memory"


class Accepted:
    def __init__(self, card_ref: CardRef, local: str | None, fetched: str | None = None) -> None:
        self._card_ref = card_ref
        self._repo = card_ref.repo
        base = None
        if local and fetched and local != fetched:
            base = self._repo.merge_base(local, fetched)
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
        return Snapshot(self._repo, None, self.ours.deleted | self.theirs.deleted)

    @cached_property
    def declined(self) -> dict[str, tuple[list[str], str]]:
        """The paths and fingerprint of each card that a merged proposal offered, and lacked."""
        offered = read_offers(self._repo.objects.read_many(self._offer_blobs).values())
        return {key: offer for key, offer in offered.items() if key not in self.theirs.files}

    @cached_property
    def _offer_blobs(self) -> set[str]:
        return {
            blob for path, blob in self.theirs.blobs.items() if path.startswith(f"{OFFERS_FOLDER}/")
        }

    def obtain_offers(self, *, network: bool) -> bool:
        """Fetch, if allowed, the offers that a partial clone lacks; False if some are missing."""
        return not (promisor(self._repo) and obtain(self._repo, self._offer_blobs, network=network))

    @cached_property
    def dropped(self) -> set[str]:
        """Cards added here that the team has meanwhile met, and deleted."""
        if not self.diverged:
            return set()
        before = Accepted(self._card_ref, self.base.commit)
        gone = {*self.theirs.deleted, *self.declined} - {*self.base.deleted, *before.declined}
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
        if card_id in self.deleted.files:
            card = self.deleted.readable(card_id) or Card("(unreadable)", id=card_id)
            return card._replace(retired=DELETED)
        return placeholder(card_id, *self.declined[card_id]) if card_id in self.declined else None
