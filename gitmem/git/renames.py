"""What became of paths on the way to a checkout: renames, and the commits that changed a file."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from gitmem.git.checkout import Checkout, Revision, Staged, WorkTree, as_text
from gitmem.git.repo import are_few

# History is searched in these steps, as the latest commits nearly always have the answer.
_STEPS = (range(4), range(4, 2_000), range(2_000, 20_000))
_MOST_RENAMES = 6  # How often one path may have moved.
_MOST_COMPARED = 20  # New files, for each deleted one.
_SAME_FILE = 0.6  # The share of its lines by which a file is known after a plain `mv`.


class PathChange(NamedTuple):
    commit: str  # Empty for a change that is not committed.
    status: str  # git's letter: A, D, M, R or T.
    old_path: str
    path: str
    old_blob: str
    blob: str


class PathHistory:
    """Answers from the history that this clone has. Each commit is read at most once."""

    def __init__(self, checkout: Checkout) -> None:
        self.checkout, self._repo = checkout, checkout.repo
        self._expected: set[str] = set()
        self._changes: list[dict[str, list[PathChange]]] = [{} for _ in _STEPS]
        self._read_whole: set[int] = set()
        self._renames: dict[str, dict[str, str]] = {}
        self._later_names: dict[str, list[str]] = {}
        self._arrivals: dict[str, frozenset[str]] = {}
        self._texts: dict[tuple[str, str], str | None] = {}

    @cached_property
    def head(self) -> str:
        """The last commit under the checkout; empty before the first."""
        if isinstance(self.checkout, Revision):
            return self.checkout.commit
        return (self._repo.objects.describe("HEAD") or [""])[0]

    def expect(self, paths: Iterable[str]) -> None:
        """Name the paths that will be asked about, so that one walk serves them all."""
        self._expected.update(paths)

    def read(self, commit: str, path: str) -> str | None:
        if commit and (commit, path) not in self._texts:
            self._texts[commit, path] = as_text(self._repo.objects.read(f"{commit}:{path}"))
        return self._texts.get((commit, path))

    def changes(self, path: str, *, recent: bool = False) -> Iterator[PathChange]:
        """The commits that changed a file, or deleted one in a folder, newest first."""
        if not self.head:
            return
        for number, known in enumerate(self._changes[: 2 if recent else None]):
            if path not in known and number not in self._read_whole:
                # Paths that later commits have changed seldom need an earlier step.
                settled = () if known else (p for p, found in self._changes[0].items() if found)
                wanted = {path, *self._expected.difference(settled)}
                self._read_step(number, {name for name in wanted if name not in known})
            yield from known.get(path, ())

    def _read_step(self, number: int, paths: set[str]) -> None:
        span = (f"--skip={_STEPS[number].start}", f"-{len(_STEPS[number])}")
        commits = self._repo.attempt("rev-list", "--no-merges", *span, self.head, "--").stdout
        whole = not (number and are_few(paths))
        known = self._changes[number]
        if whole:
            self._read_whole.add(number)
            known.clear()
        known |= {path: [] for path in paths}
        limit = () if whole else sorted(paths)
        for change in self._diff("diff-tree", "--stdin", "--", *limit, stdin=commits):
            path = change.path
            while path:
                if whole or path in paths:
                    known.setdefault(path, []).append(change)
                path = path.rpartition("/")[0] if change.status == "D" else ""

    def later_names(self, path: str) -> list[str]:
        """An absent file or folder's path, then each that it was renamed to, present or not."""
        if path in self._later_names:
            return self._later_names[path]
        names = self._later_names[path] = [path]
        while len(names) <= _MOST_RENAMES and not self.checkout.has(names[-1]):
            renames = self._renames_in("")
            if names[-1] not in renames:
                deleted = (c.commit for c in self.changes(names[-1]) if c.status == "D")
                renames = self._renames_in(next(deleted, ""))
            if not (new := renames.get(names[-1])) or new in names:
                break
            names.append(new)
        return names

    def name_at(self, commit: str, path: str) -> str:
        """What a present file was called at a commit; empty if it did not exist."""
        for _ in range(_MOST_RENAMES):
            if not path or self.read(commit, path) is not None:
                return path
            adding = ""
            if path not in self._renames_in("").values() and path not in self._untracked:
                adding = next((c.commit for c in self.changes(path) if c.status == "A"), "")
            path = self.name_before(adding, path)
        return ""

    def name_before(self, commit: str, path: str) -> str:
        """What a commit renamed to this path; empty if nothing."""
        return next((old for old, new in self._renames_in(commit).items() if new == path), "")

    def written_since(self, commit: str) -> frozenset[str]:
        """The files that were edited or added since a commit, less those that only moved."""
        if commit not in self._arrivals:
            changes = self._to_checkout(commit)
            deleted = {c.old_blob for c in changes if c.status == "D"}
            written = [c.path for c in changes if c.status != "D" and c.blob not in deleted]
            self._arrivals[commit] = frozenset(written + self._untracked)
        return self._arrivals[commit]

    def _renames_in(self, commit: str) -> dict[str, str]:
        """Each file or folder that a commit removed, with its new name or an empty one.

        With no commit, those that the checkout has removed since the last one.
        """
        if commit not in self._renames:
            options = ("-M", "--diff-filter=DR")
            if commit:
                changes = self._diff("diff-tree", "--no-commit-id", *options, commit, "--")
            else:
                changes = self._to_checkout(self.head, *options)
            files = {c.old_path: c.path if c.status == "R" else "" for c in changes}
            if not commit:
                files |= self._moved_by_hand([old for old, new in files.items() if not new])
            self._renames[commit] = _folder_renames(files) | files
        return self._renames[commit]

    @cached_property
    def _untracked(self) -> list[str]:
        if not isinstance(self.checkout, WorkTree):
            return []
        return self._repo.fields("ls-files", "-zo", "--exclude-standard")

    def _moved_by_hand(self, deleted: list[str]) -> dict[str, str]:
        """After a plain `mv`, git has yet to hear of the new name."""
        namesakes: dict[str, list[str]] = {}
        for path in self._untracked if deleted else ():
            namesakes.setdefault(os.path.basename(path), []).append(path)
        lines: dict[str, set[str]] = {}
        moved = {}
        for old in deleted if namesakes else ():
            mine, best = set((self.read(self.head, old) or "").split("\n")), _SAME_FILE
            parts = set(old.split("/"))
            others = namesakes.get(os.path.basename(old), self._untracked)
            nearest = sorted(others, key=lambda path: -len(parts.intersection(path.split("/"))))
            for path in nearest[:_MOST_COMPARED]:
                if path not in lines:
                    lines[path] = set((self.checkout.read(path) or "").split("\n"))
                if (share := len(mine & lines[path]) / max(len(mine), len(lines[path]))) > best:
                    moved[old], best = path, share
        return moved

    def _to_checkout(self, commit: str, *options: str) -> list[PathChange]:
        if not commit:
            return []
        if isinstance(self.checkout, Revision):
            return self._diff("diff-tree", *options, commit, self.head, "--")
        staged = ["--cached"] if isinstance(self.checkout, Staged) else []
        return self._diff("diff-index", *staged, *options, commit, "--")

    def _diff(self, command: str, *options: str, stdin: bytes = b"") -> list[PathChange]:
        done = self._repo.attempt(
            command, "-r", "-z", "--raw", *options, stdin=stdin, env=self.checkout.env
        )
        fields, commit, changes = iter(os.fsdecode(done.stdout).split("\0")[:-1]), "", []
        for field in fields:
            if not field.startswith(":"):
                commit = field
                continue
            old_blob, blob, status = field.split()[2:]
            old_path = next(fields, "")
            path = next(fields, "") if status[0] == "R" else old_path
            changes.append(PathChange(commit, status[0], old_path, path, old_blob, blob))
        return changes


def _folder_renames(files: dict[str, str]) -> dict[str, str]:
    """For each folder that lost files, the folder that took at least half of them, or ""."""
    homes: dict[str, Counter[str]] = {}
    for old, new in files.items():
        folder = old
        while folder := folder.rpartition("/")[0]:
            rest = old[len(folder) :]
            home = new.removesuffix(rest) if new.endswith(rest) else new.rpartition("/")[0]
            homes.setdefault(folder, Counter())[home] += 1
    best = {
        folder: max(sorted(tally, reverse=True), key=tally.__getitem__)
        for folder, tally in homes.items()
    }
    return {
        folder: home if 2 * homes[folder][home] >= homes[folder].total() else ""
        for folder, home in best.items()
    }
