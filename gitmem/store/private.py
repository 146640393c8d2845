"""The tiers that never leave this machine. Each is a bare repository of its own."""

from __future__ import annotations

import os
import zlib
from collections.abc import Sequence

from gitmem.files import remove_tree
from gitmem.git.repo import Repo, create_bare
from gitmem.git.trees import Changes, collect_garbage
from gitmem.store.card_ref import CardRef
from gitmem.store.location import DRAFTS_FOLDER
from gitmem.store.session import PRIVATE_REF, has_expired, session_path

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
        if not os.path.isdir(self.repo.git_dir):
            _create(self.repo.git_dir)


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


def _create(folder: str) -> None:
    """Build it aside and rename it, so that no writer meets half a repository."""
    import tempfile

    os.makedirs(os.path.dirname(folder), exist_ok=True)
    draft = tempfile.mkdtemp(dir=os.path.dirname(folder), prefix="gitmem-", suffix=".tmp")
    try:
        create_bare(draft, PRIVATE_REF.removeprefix("refs/heads/"))
        os.rename(draft, folder)
    except OSError:
        if not os.path.isdir(folder):
            raise
    finally:
        remove_tree(draft)
