"""The files that cards are checked against: the work tree, the index or a commit."""

from __future__ import annotations

import os
from collections.abc import Collection
from functools import cached_property

from gitmem.git.objects import MAX_BLOB_BYTES
from gitmem.git.repo import Repo, decode

RULES_PREFIX = ".claude/rules/gitmem"


def as_text(data: bytes | None) -> str | None:
    """A source file's text with LF line ends; None for a binary file."""
    return None if data is None or b"\0" in data else decode(data).replace("\r\n", "\n")


class Checkout:
    """Paths are relative to the root, with `/`. gitmem's own rules are never part of it."""

    def __init__(self, repo: Repo) -> None:
        self.repo = repo

    @cached_property
    def _blobs(self) -> dict[str, str]:
        """Each file's blob id; empty for a link, a submodule or a file to read from disk."""
        return {path: oid for path, oid in self._list() if not path.startswith(RULES_PREFIX)}

    @property
    def files(self) -> Collection[str]:
        return self._blobs.keys()

    @cached_property
    def folders(self) -> set[str]:
        found: set[str] = set()
        for path in self.files:
            while (path := path.rpartition("/")[0]) and path not in found:
                found.add(path)
        return found

    def has(self, path: str) -> bool:
        """Whether a file or folder has exactly this name."""
        return path in self.files or path.rstrip("/") in self.folders

    def read(self, path: str) -> str | None:
        """A file's text; None if it is absent, ignored, binary, a link or too large."""
        oid = self._blobs.get(path)
        return as_text(self.repo.objects.read(oid)) if oid else None

    def _list(self) -> list[tuple[str, str]]:
        raise NotImplementedError


class Revision(Checkout):
    def __init__(self, repo: Repo, commit: str) -> None:
        super().__init__(repo)
        self.commit = commit

    def _list(self) -> list[tuple[str, str]]:
        rows = (row.partition("\t") for row in self.repo.fields("ls-tree", "-rz", self.commit))
        return [(path, meta.split()[2] if meta.startswith("100") else "") for meta, _, path in rows]


class Staged(Checkout):
    """What a commit would hold. `git commit -a` and `git commit PATH` use a temporary index."""

    def __init__(self, repo: Repo) -> None:
        super().__init__(repo)
        index = os.environ.get("GIT_INDEX_FILE")
        self.env = {"GIT_INDEX_FILE": os.path.join(repo.root, index)} if index else {}

    def _list(self) -> list[tuple[str, str]]:
        rows = (row.partition("\t") for row in self.repo.fields("ls-files", "-sz", env=self.env))
        return [(path, meta.split()[1] if meta.startswith("100") else "") for meta, _, path in rows]


class WorkTree(Checkout):
    """Files on disk that git does not ignore; those outside a sparse cone come from the index."""

    def _list(self) -> list[tuple[str, str]]:
        listed, deleted = {}, set()
        for row in self.repo.fields("ls-files", "-ztsdo", "--exclude-standard"):
            if row[0] == "?":
                listed[row[2:].rstrip("/")] = ""
                continue
            meta, _, path = row.partition("\t")
            if row[0] == "R":
                deleted.add(path)
            listed[path] = meta.split()[2] if meta.startswith("S 100") else ""
        return [(path, oid) for path, oid in listed.items() if path not in deleted]

    @cached_property
    def _real_root(self) -> str:
        return os.path.realpath(self.repo.root)

    def read(self, path: str) -> str | None:
        if self._blobs.get(path) != "":
            return super().read(path)
        full = os.path.normpath(os.path.join(self._real_root, path))
        if os.path.realpath(full) != full or not os.path.isfile(full):
            return None
        try:
            with open(full, "rb") as file:
                data = file.read(MAX_BLOB_BYTES + 1)
        except OSError:
            return None
        return as_text(data) if len(data) <= MAX_BLOB_BYTES else None
