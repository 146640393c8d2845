"""A ref whose tree holds card files, in the clone or in a private repository."""

import os
import time
import zlib
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from gitmem.cards.card import Card
from gitmem.cards.fields import dump, parse
from gitmem.errors import GitmemError
from gitmem.files import remove_tree
from gitmem.git.refs import swap_ref
from gitmem.git.repo import Repo, create_bare
from gitmem.git.trees import (
    Changes,
    blobs_in,
    blobs_of,
    collect_garbage,
    commit_tree,
    deleted_files,
    edit_tree,
)
from gitmem.store.location import DRAFTS_FOLDER, PRIVATE_REF, has_expired, session_path

CARDS_FOLDER = ".claude/memory"
_PATIENCE_SECONDS = 120


class CardFile(NamedTuple):
    path: str
    blob: str


def card_id_of(path: str) -> str | None:
    """The id of the card that a path in a memory tree names, if it names one."""
    folder, _, name = path.rpartition("/")
    stem, _, suffix = name.rpartition(".")
    is_card = folder == CARDS_FOLDER and suffix.lower() in ("yaml", "yml")
    return stem if is_card and stem and stem.isprintable() else None


class Snapshot:
    """The card files in one commit, or in none."""

    def __init__(
        self, repo: Repo, commit: str | None, files: dict[str, CardFile] | None = None
    ) -> None:
        self.repo = repo
        self.commit = commit
        self._data: dict[str, bytes] = {}
        self._history: dict[str | None, dict[str, list[str]]] = {}
        if files is not None:
            self.files = files

    @cached_property
    def blobs(self) -> dict[str, str]:
        """By path, those of the cards and of what is kept beside them."""
        return blobs_in(self.repo, self.commit, ".claude/")

    @cached_property
    def files(self) -> dict[str, CardFile]:
        found: dict[str, CardFile] = {}
        for path, blob in self.blobs.items():
            if card_id := card_id_of(path):
                # With both x.yaml and x.yml, the second goes by its whole name.
                key = os.path.basename(path) if card_id in found else card_id
                found[key] = CardFile(path, blob)
        return found

    @cached_property
    def deleted(self) -> dict[str, CardFile]:
        """The last version of each card's file that was deleted on the way to this commit."""
        blobs = deleted_files(self.repo, CARDS_FOLDER, self.commit) if self.commit else {}
        return {key: CardFile(path, blobs[path]) for path in blobs if (key := card_id_of(path))}

    def blob(self, card_id: str) -> str:
        return file.blob if (file := self.files.get(card_id)) else ""

    def path(self, card_id: str) -> str:
        """Where a card's file is, or would go."""
        return file.path if (file := self.files.get(card_id)) else f"{CARDS_FOLDER}/{card_id}.yaml"

    def preload(self, ids: Iterable[str]) -> None:
        blobs = {blob for blob in map(self.blob, ids) if blob and blob not in self._data}
        self._data |= self.repo.objects.read_many(blobs)

    def data(self, card_id: str) -> bytes | None:
        if not (blob := self.blob(card_id)):
            return None
        if blob not in self._data:
            self.preload([card_id])
        if blob not in self._data:
            hint = "Run `git mem sync` while online to fetch it."
            raise GitmemError(f"{self.path(card_id)}: not in this partial clone", hint)
        return self._data[blob]

    def card(self, card_id: str) -> Card | None:
        """The card, None if there is no such file, or an error if the file is unreadable."""
        if (data := self.data(card_id)) is None:
            return None
        return parse(data, self.path(card_id), card_id)

    def readable(self, card_id: str) -> Card | None:
        """As `card`, but None for a file that cannot be read."""
        try:
            return self.card(card_id)
        except GitmemError:
            return None

    def versions(self, card_id: str, stop: str | None = None) -> list[Card]:
        """Each readable version of a card in the history after `stop`."""
        if self.commit and stop not in self._history:
            self._history[stop] = blobs_of(self.repo, CARDS_FOLDER, self.commit, stop)
        path = self.path(card_id)
        files = (CardFile(path, blob) for blob in self._history.get(stop, {}).get(path, ()))
        cards = (Snapshot(self.repo, None, {card_id: file}).readable(card_id) for file in files)
        return list(filter(None, cards))

    def change(self, card: Card, layout: bytes | None = None) -> dict[str, bytes | None]:
        """The change that stores `card` here; empty if it is stored already."""
        old = self.data(card.id)
        new = dump(card, layout or old)
        return {} if new == old else {self.path(card.id): new}


class CardRef:
    """Each change is one commit and one compare-and-swap."""

    def __init__(self, repo: Repo, ref: str, *, publishable: bool = False) -> None:
        self.repo = repo
        self.ref = ref
        self.clone = repo  # Its settings say who the user is.
        self.publishable = publishable
        self._snapshots: dict[str | None, Snapshot] = {}

    def at(self, commit: str | None) -> Snapshot:
        return self._snapshots.setdefault(commit, Snapshot(self.repo, commit))

    def tip(self) -> str | None:
        found = os.path.isdir(self.repo.git_dir) and self.repo.objects.describe(self.ref)
        return found[0] if found else None

    def snapshot(self) -> Snapshot:
        return self.at(self.tip())

    def update(
        self, plan: Callable[[Snapshot], Changes], message: str, first_commit: Changes | None = None
    ) -> bool:
        """Commit what `plan` makes of the current cards, asking it again if another writer wins.

        `first_commit` has a proposal's versions. They are committed first, so that later merges see
        this change as their successor. Returns whether anything changed.
        """
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while time.monotonic() < deadline:
            started, snapshot = time.monotonic(), self.snapshot()
            if not (changes := plan(snapshot)):
                return False
            parents = [snapshot.commit] if snapshot.commit else []
            earlier = (first_commit or {}).items()
            if first := {path: data for path, data in earlier if changes.get(path, data) != data}:
                parents = [self.commit(parents, first, message)]
            if self.move(snapshot.commit, self.commit(parents, changes, message)):
                return True
            time.sleep((time.monotonic() - started) * os.urandom(1)[0] / 64)
        raise GitmemError(f"{self.ref} is too busy to update", "Try again.")

    def remove(self, ids: Collection[str], message: str) -> None:
        self.update(lambda now: dict.fromkeys(map(now.path, ids)), message)

    def commit(self, parents: Sequence[str], changes: Changes, message: str) -> str:
        """A commit of the first parent's tree with the changes made. No ref moves."""
        tree = edit_tree(self.repo, parents[0] if parents else None, changes)
        return commit_tree(
            self.repo, tree, parents, message, publishable=self.publishable, user_of=self.clone
        )

    def move(self, old: str | None, new: str | None) -> bool:
        return swap_ref(self.repo, self.ref, old, new)

    def must_move(self, old: str | None, new: str | None) -> None:
        if not self.move(old, new):
            raise GitmemError(f"{self.ref} moved meanwhile", "Try again.")


CLONE = "Gitmem-Clone"
_CLONE_SETTING = "gitmem.clone"  # A random number, which stays when the clone is moved.


class PrivateRef(CardRef):
    """A ref in a bare repository of its own, which no push or fetch of the clone touches."""

    def __init__(self, clone: Repo, folder: str, ref: str = PRIVATE_REF) -> None:
        super().__init__(Repo("", folder, folder, "sha1"), ref)
        self.clone = clone
        self.ref_file = os.path.join(folder, ref)

    def commit(self, parents: Sequence[str], changes: Changes, message: str) -> str:
        self.create()
        collect_garbage(self.repo)
        return super().commit(parents, changes, message)

    def read_file(self, path: str) -> bytes:
        """A file that is kept beside the cards; empty if there is none."""
        tip = self.tip()
        return (tip and self.repo.objects.read(f"{tip}:{path}", 2**30)) or b""

    def create(self) -> None:
        """Build it aside and rename it, so that no writer meets half a repository."""
        if os.path.isdir(folder := self.repo.git_dir):
            return
        os.makedirs(draft := f"{folder}-{os.urandom(6).hex()}.tmp", mode=0o700)
        try:
            create_bare(draft, PRIVATE_REF.removeprefix("refs/heads/"))
            os.rename(draft, folder)
        except OSError:
            if not os.path.isdir(folder):
                raise
        finally:
            remove_tree(draft)


class UserRef(PrivateRef):
    """Every project writes here, so each commit says which clone made it."""

    def __init__(self, clone: Repo, folder: str = "") -> None:
        """Given its `folder`, as the policy keeps it, the run is spared importing platformdirs."""
        super().__init__(clone, folder or os.path.join(user_data_folder(), "user.git"))

    def commit(self, parents: Sequence[str], changes: Changes, message: str) -> str:
        if _CLONE_SETTING not in self.clone.config:
            self.clone.set_config(_CLONE_SETTING, str(int.from_bytes(os.urandom(8))))
        number = self.clone.config[_CLONE_SETTING]
        return super().commit(parents, changes, f"{message}\n{CLONE}: {number}\n")


def drafts_ref(repo: Repo) -> PrivateRef:
    return PrivateRef(repo, os.path.join(repo.common_dir, DRAFTS_FOLDER))


def personal_ref(repo: Repo) -> PrivateRef:
    return PrivateRef(repo, os.path.join(repo.common_dir, "gitmem-personal.git"))


def session_ref(repo: Repo, branch: str) -> PrivateRef:
    card_ref = PrivateRef(repo, session_path(repo, branch, "git"))
    folder = card_ref.repo.git_dir
    is_half_deleted = os.path.isdir(folder) and not os.path.exists(os.path.join(folder, "HEAD"))
    if is_half_deleted or has_expired(card_ref.ref_file):
        remove_tree(folder)
    return card_ref


def is_this_clone(repo: Repo, number: int) -> bool:
    """Commits from before the number was a setting have a checksum of the clone's path."""
    by_path = zlib.crc32(os.fsencode(repo.common_dir))
    return number == by_path or str(number) == repo.config.get(_CLONE_SETTING)


def user_data_folder() -> str:
    from platformdirs import user_data_dir

    return user_data_dir("gitmem", appauthor=False)
