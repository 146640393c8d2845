"""Check a card's `requires` against a checkout."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from gitmem.cards.card import Card
from gitmem.cards.scope import lineage
from gitmem.code import manifests
from gitmem.code.manifests import Workspace
from gitmem.code.paths import is_lock
from gitmem.code.source import Source
from gitmem.code.syntax import syntax_of
from gitmem.code.versions import Interval, Requirement, common, intervals, parse
from gitmem.errors import GitmemError
from gitmem.git.checkout import Checkout
from gitmem.verify.files import CoveredFiles, fixed_part

# In `Card.names`, marks a dependency that the manifests listed.
DEPENDENCY = "dependency:"


class Outcome(NamedTuple):
    failure: str = ""
    files: tuple[str, ...] = ()
    listing: bool = False


class Listed(NamedTuple):
    path: str
    spec: str


class Conditions:
    def __init__(self, checkout: Checkout) -> None:
        self.checkout = checkout
        self._covered = CoveredFiles(checkout)
        self._parsed: dict[str, dict[str, list[str]]] = {}

    def check(self, card: Card, paths: Sequence[str]) -> Outcome:
        """`paths` is the card's scope, which picks the nearest manifests."""
        files: tuple[str, ...] = ()
        listing = False
        for text in card.requires:
            try:
                wanted = parse(text)
            except GitmemError as error:
                return Outcome(error.cause)
            check = {"version": self._version, "path": self._path, "text": self._text}[wanted.kind]
            outcome = check(wanted, card, paths)
            files, listing = files + outcome.files, listing or outcome.listing
            if outcome.failure:
                return Outcome(f"requires {wanted}, but {outcome.failure}", files, listing)
        return Outcome("", files, listing)

    def listed(self, name: str, paths: Sequence[str]) -> list[Listed]:
        """Where the manifests and lock files nearest to a scope list a dependency."""
        folders = {folder for path in paths for folder in lineage(fixed_part(path))} | {""}
        above: dict[str, list[Listed]] = {}
        others: list[Listed] = []
        for path in self._manifests:
            folder = path.rpartition("/")[0].removesuffix("requirements").rstrip("/")
            within = not paths or any(
                f"{folder}/".startswith(f"{fixed_part(p)}/".lstrip("/")) for p in paths
            )
            if folder in folders or within:
                found = [Listed(path, spec) for spec in self._specs(path, name)]
                (above.setdefault(folder, []) if folder in folders else others).extend(found)
        groups = [above[folder] for folder in sorted(above, key=len, reverse=True)] + [others]
        locked = next(filter(None, ([x for x in g if is_lock(x.path)] for g in groups)), [])
        declared = next(filter(None, ([x for x in g if _declares(x.path)] for g in groups)), [])
        pinned = [entry for group in groups for entry in group][:1]
        # A workspace's lock holds every member's version; a stale lock holds none that fits.
        fitting = [
            x for x in locked if not declared or any(_overlap(x.spec, d.spec) for d in declared)
        ]
        return fitting or declared or pinned

    def _version(self, wanted: Requirement, card: Card, paths: Sequence[str]) -> Outcome:
        found = self.listed(wanted.subject, paths)
        allowed = intervals(wanted.detail, loose=True) or []
        failure = ""
        if not found and DEPENDENCY + wanted.subject in card.names:
            failure = f"{wanted.subject} is no longer a dependency"
        elif found and not any(common(_range(entry.spec), allowed) for entry in found):
            failure = f"{found[0].path} has {found[0].spec.removeprefix('==')}"
        # A new manifest could be nearer than any of these.
        return Outcome(failure, tuple(self._manifests), listing=True)

    def _path(self, wanted: Requirement, card: Card, paths: Sequence[str]) -> Outcome:
        pattern = fixed_part(wanted.subject) != wanted.subject
        file = (self._covered if pattern else self.checkout.file_at)(wanted.subject)
        failure = f"{file} exists" if file else "it does not exist"
        is_met = bool(file) != wanted.negated
        return Outcome("" if is_met else failure, (file or wanted.subject,), not file)

    def _text(self, wanted: Requirement, card: Card, paths: Sequence[str]) -> Outcome:
        text = self.checkout.read(wanted.subject)
        spellings = {wanted.detail}
        if wanted.detail[0] == wanted.detail[-1] and wanted.detail[0] in "\"'`":
            spellings.add(wanted.detail[1:-1] or wanted.detail)
        if text and manifests.is_manifest(wanted.subject):
            text = Source(text, syntax_of(wanted.subject)).code
        spaced = " ".join((text or "").split())
        present = any(re.search(_whole(words), spaced, re.ASCII) for words in spellings)
        failure = "the file has that text" if present else "the text is not there"
        return Outcome(failure if present == wanted.negated else "", (wanted.subject,))

    @cached_property
    def _manifests(self) -> list[str]:
        return sorted(filter(manifests.is_manifest, self.checkout.files))

    @cached_property
    def _workspace(self) -> Workspace:
        return Workspace(self._manifests, self.checkout.read)

    def _specs(self, path: str, name: str) -> list[str]:
        if path not in self._parsed:
            by_name = self._parsed.setdefault(path, {})
            for full, spec in self._workspace.dependencies(path).items():
                known = manifests.canonical(full)
                # People call a Go module by the end of its path.
                short = known.split("/") if path.endswith("go.mod") else [known]
                for start in range(len(short)):
                    by_name.setdefault("/".join(short[start:]), []).extend(spec.split(" || "))
        return self._parsed[path].get(manifests.canonical(name), [])


def _whole(words: str) -> str:
    """`numpy<2` is not in `numpy<2.3`, nor `requests` in `requests-mock`."""
    start = r"(?<![\w-])" if re.match(r"\w", words[0], re.ASCII) else ""
    end = r"(?![\w-]|\.\d)" if re.match(r"\w", words[-1], re.ASCII) else ""
    return start + re.escape(" ".join(words.split())) + end


def _declares(path: str) -> bool:
    return not is_lock(path) and path.rpartition("/")[2] not in manifests.PINS


def _range(spec: str) -> list[Interval]:
    """A URL or a workspace link may be any version."""
    found = intervals(spec)
    return [Interval()] if found is None else found


def _overlap(spec: str, other: str) -> bool:
    return bool(common(_range(spec), _range(other)))
