"""Find the files that people wrote for their agents, and what each means for its cards."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from gitmem.errors import GitmemError
from gitmem.files import as_utf8
from gitmem.git.checkout import RULES_PREFIX
from gitmem.mine.skip import Skipped, is_sample
from gitmem.project import Project
from gitmem.render.rules import claude_folder

MAX_SOURCE_BYTES = 1_000_000
EXPORTED_PREFIX = "gitmem-"
_IMPORT_DEPTH = 5
_FORMS = {
    "claude": r"(?:^|/)CLAUDE(?:\.local)?\.md$",
    "rules": r"(?:^|/)\.claude/rules/.*\.md$",
    "agents": r"(?:^|/)AGENTS\.md$",
    "cursor": r"(?:^|/)\.cursor(?:/rules/.*\.mdc?|rules)$",
    "copilot": r"^\.github/(?:copilot-instructions|instructions/.*\.instructions)\.md$",
    "adr": r"(?i)(?:^|/)(?:adrs?|decisions|decision-records|architecture-decisions)"
    r"/[^/]*\d[^/]*\.md$",
}
_OFTEN_IGNORED = (
    "CLAUDE.md",
    "CLAUDE.local.md",
    ".claude/CLAUDE.md",
    ".claude/rules",
    ".cursor/rules",
)


class Source(NamedTuple):
    name: str  # From the root; for a file elsewhere, a name that says nothing of this machine.
    file: Path
    form: str  # A key of `_FORMS`, `memory` or `plain`.
    folder: str  # The part of the repository that it governs.
    loaded: bool  # Whether Claude Code reads it by itself.
    private: bool  # Whether it is not for the team.

    def read(self) -> str:
        if self.file.stat().st_size > MAX_SOURCE_BYTES:
            raise GitmemError(f"{self.name} is larger than the limit of {MAX_SOURCE_BYTES:,} bytes")
        return as_utf8(self.file.read_bytes(), self.name)


class Finder:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._root = Path(project.repo.root).resolve()

    def everything(self) -> list[Source]:
        return self._with_imports([*self._in_repository(), *self._auto_memory()])

    def named(self, paths: list[str]) -> list[Source]:
        """The files in these places. What is known of one from `everything` still applies."""
        known = {source.file.resolve(): source for source in self.everything()}
        found = []
        for path in map(Path, paths):
            files = sorted(path.rglob("*.md*")) if path.is_dir() else [path.resolve(strict=True)]
            inside = (f.resolve() for f in files if f.is_file() and not f.is_symlink())
            found += [known.get(file) or self._other(file) for file in inside]
        return self._with_imports([source for source in found if not _is_ours(source.name)])

    def _in_repository(self) -> Iterator[Source]:
        checkout, skipped = (
            self._project.checkout,
            Skipped(self._project.checkout, self._project.settings.ignore),
        )
        places = (self._root / name for name in _OFTEN_IGNORED)
        on_disk = (
            f for p in places if not p.is_symlink() for f in (p.rglob("*") if p.is_dir() else [p])
        )
        names = {*checkout.files, *(file.relative_to(self._root).as_posix() for file in on_disk)}
        for name in sorted(name for name in names if name.endswith((".md", ".mdc", "rules"))):
            form = _form_of(name)
            if form and not (_is_ours(name) or is_sample(name) or skipped.is_foreign(name)):
                yield from self._source(name, form)

    def _source(self, name: str, form: str) -> Iterator[Source]:
        """Nothing, if a link leads out of the repository or to something that is not prose."""
        file = (self._root / name).resolve()
        if not (file.is_file() and file.is_relative_to(self._root)):
            return
        real = file.relative_to(self._root).as_posix()
        if ".git" in file.relative_to(self._root).parts or (real != name and not _is_prose(real)):
            return
        folder = (
            ""
            if form in ("copilot", "adr")
            else re.sub(r"(?:^|/)\.(?:claude|cursor)(?:/.*)?$", "", posixpath.dirname(name))
        )
        # Claude Code reads AGENTS.md where there is no CLAUDE.md.
        rivals = (self._root / folder / one for one in ("CLAUDE.md", ".claude/CLAUDE.md"))
        loaded = form in ("claude", "rules") or (
            form == "agents" and not any(map(Path.exists, rivals))
        )
        private = name.endswith(".local.md") or not self._project.checkout.has(real)
        yield Source(real, file, form, folder, loaded, private)

    def _other(self, file: Path) -> Source:
        inside = file.is_relative_to(self._root)
        name = file.relative_to(self._root).as_posix() if inside else f"(outside) {file.name}"
        form = _form_of(file.as_posix()) or ("cursor" if file.suffix == ".mdc" else "plain")
        return Source(
            name, file, form, "", False, not (inside and self._project.checkout.has(name))
        )

    def _auto_memory(self) -> Iterator[Source]:
        repo = self._project.repo
        main = (
            os.path.dirname(repo.common_dir)
            if os.path.basename(repo.common_dir) == ".git"
            else repo.root
        )
        folder = Path(claude_folder(), "projects", re.sub("[^A-Za-z0-9]", "-", main), "memory")
        for file in sorted(folder.glob("*.md")):
            yield Source(f"(auto memory) {file.name}", file, "memory", "", True, True)

    def _with_imports(self, sources: list[Source]) -> list[Source]:
        """One source for each file, which counts as loaded if any way to it is."""
        found: dict[Path, Source] = {}
        pending = [(source, 0) for source in sorted(sources, key=lambda source: not source.loaded)]
        while pending:
            source, depth = pending.pop(0)
            if source.file in found and (found[source.file].loaded or not source.loaded):
                continue
            found[source.file] = source
            if source.form in ("claude", "rules") and depth < _IMPORT_DEPTH:
                pending[:0] = [(one, depth + 1) for one in self._imported_by(source)]
        return list(found.values())

    def _imported_by(self, source: Source) -> Iterator[Source]:
        try:
            text = re.sub(r"(?s)```.*?```|`[^`\n]*`|<!--.*?-->", "", source.read())
        except GitmemError:
            return  # Reported when the file itself is imported.
        for target in re.findall(r"(?<!\S)@(\S*\w)", text):
            name = posixpath.normpath(posixpath.join(posixpath.dirname(source.name), target))
            for one in self._source(name, "claude") if _is_prose(name) else ():
                yield one._replace(
                    folder=source.folder,
                    loaded=source.loaded,
                    private=one.private or source.private,
                )


def _form_of(name: str) -> str:
    return next((form for form, pattern in _FORMS.items() if re.search(pattern, name)), "")


def _is_ours(name: str) -> bool:
    is_exported = _form_of(name) in ("cursor", "copilot") and f"/{EXPORTED_PREFIX}" in name
    return name.startswith(RULES_PREFIX) or is_exported


def _is_prose(name: str) -> bool:
    return name.lower().endswith((".md", ".mdc", ".mdx", ".markdown", ".txt", "readme"))
