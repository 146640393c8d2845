"""The files that cards are checked against: the work tree, the index or a commit."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache, cached_property

from gitmem.files import is_linked
from gitmem.git.partial import promisor
from gitmem.git.repo import MAX_BLOB_BYTES, Repo, are_few, decode

RULES_PREFIX = ".claude/rules/gitmem"
_FEW_WORDS = 24  # git matches each in turn, so past this one full pass is quicker.
_WORD_BYTES = bytes(b if b > 127 or chr(b).isalnum() or b == ord("_") else 32 for b in range(256))


def as_text(data: bytes | None) -> str | None:
    """A source file's text with LF line ends; None for a binary file."""
    if data is None or b"\0" in data:
        return None
    return decode(data).replace("\r\n", "\n") if b"\r" in data else decode(data)


class Checkout:
    """Paths are relative to the root, with `/`. gitmem's own rules are never part of it."""

    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        self.env: dict[str, str] = {}
        self._expected: dict[str, dict[str, str]] = {}

    @cached_property
    def _blobs(self) -> dict[str, str]:
        """Each file's blob id; empty for a link, a submodule or a file to read from disk."""
        return {path: oid for path, oid in self._list(()) if not path.startswith(RULES_PREFIX)}

    def expect(self, paths: Iterable[str]) -> None:
        """List just these files and folders, so that asking about them needs no full listing."""
        asked = {path.rstrip("/") for path in paths} - self._expected.keys()
        if "_blobs" in self.__dict__ or not are_few(asked):
            return
        self._expected |= {path: {} for path in asked}
        inside = [p for p in asked if "\0" not in p and not {"", ".", ".."} & set(p.split("/"))]
        for file, oid in self._list(inside) if inside else ():
            path = "" if file.startswith(RULES_PREFIX) else file
            while path:
                if path in asked:
                    self._expected[path][file] = oid
                path = path.rpartition("/")[0]

    def _entry(self, path: str) -> str | None:
        return self._listing_for(path).get(path)

    def _listing_for(self, path: str) -> dict[str, str]:
        expected = self._expected.get(path)
        return self._blobs if expected is None else expected

    @property
    def files(self) -> Collection[str]:
        return self._blobs.keys()

    @cached_property
    def _file_in_folder(self) -> dict[str, str]:
        found: dict[str, str] = {}
        for file in self.files:
            path = file
            while (path := path.rpartition("/")[0]) and path not in found:
                found[path] = file
        return found

    @cached_property
    def folders(self) -> set[str]:
        return set(self._file_in_folder)

    def has(self, path: str) -> bool:
        """Whether a file or folder has exactly this name."""
        return self.file_at(path) is not None

    def file_at(self, path: str) -> str | None:
        """The file of this name, or one file in the folder of this name."""
        name = path.rstrip("/")
        if name in self._expected:
            file = next(iter(self._expected[name]), None)
        else:
            file = name if name in self._blobs else self._file_in_folder.get(name)
        return None if file == name != path else file

    def read(self, path: str) -> str | None:
        """A file's text; None if it is absent, ignored, binary, a link or too large."""
        oid = self._entry(path)
        return as_text(self.repo.objects.read(oid)) if oid else None

    def read_ahead(self, paths: Iterable[str]) -> None:
        """These files are about to be read, in this order."""
        self.repo.objects.expect(self._entry(path) or "" for path in paths)

    def search(self, words: Collection[str]) -> dict[str, list[str]]:
        """For each identifier, the files that have it as a whole word."""
        found: dict[str, list[str]] = {word: [] for word in words}
        wanted = {word.encode() for word in words}
        likely = self._grep(words) if 0 < len(words) <= _FEW_WORDS else None
        if likely is not None:
            self.expect(likely)
        self.read_ahead(paths := sorted(self.files if likely is None else likely) if words else [])
        for path in paths:
            spaced = f" {self.read(path) or ''} ".encode().translate(_WORD_BYTES)
            if likely is None:
                present = wanted.intersection(spaced.split())
            else:
                present = {word for word in wanted if b" %b " % word in spaced}
            for word in present:
                found[word.decode()].append(path)
        return found

    def _grep(self, words: Iterable[str]) -> set[str] | None:
        """The files that have any of the words; None if git cannot tell."""
        patterns = [part for word in words for part in ("-e", word)]
        done = self.repo.attempt("grep", "-lzFw", *patterns, *self._grep_scope(), env=self.env)
        if done.returncode > 1:
            return None
        return set(os.fsdecode(done.stdout).split("\0")[:-1])

    def _grep_scope(self) -> tuple[str, ...]:
        raise NotImplementedError

    def _list(self, paths: Sequence[str]) -> list[tuple[str, str]]:
        raise NotImplementedError


class Revision(Checkout):
    def __init__(self, repo: Repo, commit: str) -> None:
        super().__init__(repo)
        self.commit = commit

    def _grep(self, words: Iterable[str]) -> set[str] | None:
        found = super()._grep(words)
        return found and {path.removeprefix(f"{self.commit}:") for path in found}

    def _grep_scope(self) -> tuple[str, ...]:
        return (self.commit, "--")

    def _list(self, paths: Sequence[str]) -> list[tuple[str, str]]:
        listed = self.repo.fields("ls-tree", "-rz", self.commit, "--", *paths)
        rows = (row.partition("\t") for row in listed)
        return [(path, meta.split()[2] if meta.startswith("100") else "") for meta, _, path in rows]


class Staged(Checkout):
    """What a commit would hold. `git commit -a` and `git commit PATH` use a temporary index."""

    def __init__(self, repo: Repo) -> None:
        super().__init__(repo)
        index = os.environ.get("GIT_INDEX_FILE")
        self.env = {"GIT_INDEX_FILE": os.path.join(repo.root, index)} if index else {}

    def _grep_scope(self) -> tuple[str, ...]:
        return ("--cached",)

    def _list(self, paths: Sequence[str]) -> list[tuple[str, str]]:
        listed = self.repo.fields("ls-files", "-sz", "--", *paths, env=self.env)
        rows = (row.partition("\t") for row in listed)
        return [(path, meta.split()[1] if meta.startswith("100") else "") for meta, _, path in rows]


class WorkTree(Checkout):
    """Files on disk that git does not ignore; those outside a sparse cone come from the index.

    `held` has the blobs of the files whose edits a hook manager has taken off the disk.
    """

    def __init__(self, repo: Repo, held: Mapping[str, str] = {}) -> None:
        super().__init__(repo)
        self._held = held
        self._is_linked_folder = cache(is_linked)

    def _grep(self, words: Iterable[str]) -> set[str] | None:
        # No one `git grep` sees tracked, untracked and sparse files alike.
        tracked = super()._grep(words)
        others = self.repo.fields("ls-files", "-zo", "--exclude-standard")
        if self.repo.flag("core.sparseCheckout"):
            others += [path for path, oid in self._blobs.items() if oid]
        return None if tracked is None else tracked.union(others, self._held)

    def _grep_scope(self) -> tuple[str, ...]:
        return ()

    def _list(self, paths: Sequence[str]) -> list[tuple[str, str]]:
        listed, deleted = {}, set()
        for row in self.repo.fields("ls-files", "-ztsdo", "--exclude-standard", "--", *paths):
            if row[0] == "?":
                listed[row[2:].rstrip("/")] = ""
                continue
            meta, _, path = row.partition("\t")
            if row[0] == "R":
                deleted.add(path)
            is_left_out = meta.startswith("S 100") and not os.path.lexists(
                f"{self.repo.root}/{path}"
            )
            listed[path] = meta.split()[2] if is_left_out else ""
        deleted |= {path for path, oid in self._held.items() if not oid}
        return [(p, self._held.get(p, oid)) for p, oid in listed.items() if p not in deleted]

    @cached_property
    def _real_root(self) -> str:
        return os.path.realpath(self.repo.root)

    def read(self, path: str) -> str | None:
        if self._entry(path) != "":
            return super().read(path)
        full = os.path.normpath(os.path.join(self._real_root, path))
        if self._is_linked_folder(os.path.dirname(full)) or os.path.islink(full):
            return None
        if not os.path.isfile(full):
            return None
        try:
            with open(full, "rb") as file:
                data = file.read(MAX_BLOB_BYTES + 1)
        except OSError:
            return None
        return as_text(data) if len(data) <= MAX_BLOB_BYTES else None


def files_containing(
    repo: Repo, commit: str, strings: Collection[str], within: Collection[str] = ()
) -> list[str]:
    """A commit's text files that hold any of the strings, in any case.

    `within` is a hint that may make the search quicker, so other files can be among the results.
    """
    # In a partial clone grep would die at the first missing blob, so it reads the files on disk.
    tree = [] if promisor(repo) else [commit]
    paths = within if are_few(within) else ()
    patterns = "".join(f"{string}\n" for string in strings).encode(errors="surrogateescape")
    done = repo.attempt("grep", "-FIilz", "-f-", *tree, "--", *paths, stdin=patterns)
    prefix = f"{commit}:" if tree else ""
    return [row.removeprefix(prefix) for row in os.fsdecode(done.stdout).split("\0")[:-1]]


def attribute_flags(
    repo: Repo, paths: Collection[str], names: Sequence[str]
) -> dict[str, dict[str, bool]]:
    """For each path, those of these git attributes that are set or unset for it."""
    found: dict[str, dict[str, bool]] = {path: {} for path in paths}
    asked = os.fsencode("".join(f"{path}\0" for path in paths))
    answer = repo.attempt("check-attr", "--stdin", "-z", *names, stdin=asked)
    fields = os.fsdecode(answer.stdout).split("\0")
    for path, name, value in zip(fields[::3], fields[1::3], fields[2::3], strict=False):
        if value != "unspecified":
            found[path][name] = value not in ("unset", "false")
    return found
