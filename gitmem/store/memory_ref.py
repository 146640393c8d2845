"""The ref of the accepted cards: a branch or notes that people can move, and a hidden copy."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

from gitmem.errors import GitmemError
from gitmem.files import write_atomically
from gitmem.git.refs import checked_out_at, read_refs, swap_ref, swap_refs
from gitmem.git.repo import Repo
from gitmem.git.rewrite import bundle, unbundle
from gitmem.store.card_ref import CardRef
from gitmem.store.location import NOTES_REF, Location
from gitmem.store.private import drafts_ref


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
        if is_wanted or not any(new and self.repo.is_ancestor(new, tip) for tip in remote):
            swaps = {self.ref: (shown, new)} if shown != new else {}
        else:
            swaps = {}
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
        file = Path(self._place.backup_file(self.repo))
        is_unpushed = tip and tip not in published
        if data := is_unpushed and bundle(self.repo, self._place.copy_ref, published):
            drafts_ref(self.repo).create()
            write_atomically(str(file), data)
        else:
            file.unlink(missing_ok=True)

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
