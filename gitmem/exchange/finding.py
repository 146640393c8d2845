"""Find the files to import, and work out where each applies and which clients load it already."""

import json
import os
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gitmem.clients import READ_AGENTS_FILE, Agent
from gitmem.code.paths import is_fixture
from gitmem.code.skipped import Skipped
from gitmem.errors import GitmemError
from gitmem.files import as_utf8
from gitmem.git.repo import Repo
from gitmem.git.staging import tracked
from gitmem.project import Project
from gitmem.render.rules import claude_folder
from gitmem.stale.rule_files import MAX_BYTES, form_of, is_ours, usual_files

_IMPORT_DEPTH = 5
_ADR_FOLDER = r"(?i)(?:^|/)(?:adrs?|(?:architecture[-_])?(?:decisions|decision[-_]records))/.*\.md$"
_NOT_AN_ADR = r"(?i)/(?:readme|index|[^/]*template)\.md$"
_LOADED_BY = {
    "claude": {Agent.CLAUDE},
    "rules": {Agent.CLAUDE, Agent.COPILOT},
    "gemini": {Agent.GEMINI},
    "cursor": {Agent.CURSOR},
    "copilot": {Agent.COPILOT},
}


class InputFile(NamedTuple):
    name: str  # From the root; for a file elsewhere, a name that says nothing of this machine.
    path: Path
    form: str  # A key of `rule_files.FORMS`, or adr, memory, claude-mem or plain.
    folder: str = ""  # The part of the repository that it governs.
    loaded_by: frozenset[Agent] = frozenset()  # The clients that read it by themselves.
    private: bool = True  # Whether it is not for the team.

    def read(self) -> str:
        if self.path.stat().st_size > MAX_BYTES:
            raise GitmemError(f"{self.name} is larger than the limit of {MAX_BYTES:,} bytes")
        return as_utf8(self.path.read_bytes(), self.name)


def main_checkout(repo: Repo) -> Path:
    """Other tools file the memory of all worktrees under this folder's name."""
    common = Path(repo.common_dir)
    return common.parent if common.name == ".git" else Path(repo.root)


class Finder:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._root = Path(project.repo.root).resolve()

    def everything(self) -> list[InputFile]:
        return self._with_imports([*self._in_repository(), *self._auto_memory(), *_claude_mem()])

    def named(self, paths: list[str]) -> list[InputFile]:
        """The files in these places. What is known of one from `everything` still applies."""
        known = {file.path.resolve(): file for file in self.everything()}
        found = []
        for path in map(Path, paths):
            files = sorted(path.rglob("*.md*")) if path.is_dir() else [path.resolve(strict=True)]
            inside = (f.resolve() for f in files if f.is_file() and not f.is_symlink())
            found += [known.get(file) or self._other(file) for file in inside]
        return self._with_imports([file for file in found if not is_ours(file.name)])

    def _in_repository(self) -> Iterator[InputFile]:
        checkout = self._project.checkout
        skipped = Skipped(checkout, self._project.settings.ignore)
        names = {*checkout.files, *usual_files(str(self._root))}
        for name in sorted(name for name in names if name.endswith((".md", ".mdc", "rules"))):
            form = _form_of(name)
            if form == "adr" and re.search(_NOT_AN_ADR, name):
                continue
            if form and not (is_ours(name) or is_fixture(name) or skipped.is_foreign(name)):
                yield from self._input(name, form)

    def _input(self, name: str, form: str) -> Iterator[InputFile]:
        """Nothing, if a link leads out of the repository or to something that is not prose."""
        path = (self._root / name).resolve()
        if not (path.is_file() and path.is_relative_to(self._root)):
            return
        real = path.relative_to(self._root).as_posix()
        if ".git" in path.relative_to(self._root).parts or (real != name and not _is_prose(real)):
            return
        folder = re.sub(r"(?:^|/)\.(?:claude|cursor|gemini)(?:/.*)?$", "", posixpath.dirname(name))
        folder = "" if form in ("copilot", "adr") else folder
        private = name.endswith(".local.md") or not self._project.checkout.has(real)
        yield InputFile(real, path, form, folder, self._loaded_by(form, folder), private)

    def _loaded_by(self, form: str, folder: str) -> frozenset[Agent]:
        if form != "agents":
            return frozenset(_LOADED_BY.get(form, ()))
        agents = set(() if folder else READ_AGENTS_FILE)
        # Claude Code reads AGENTS.md only if it has no file of its own there or at the root.
        own = ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md")
        has_own = any(
            (self._root / place / name).exists() for place in ("", folder) for name in own
        )
        return frozenset(agents if has_own else {*agents, Agent.CLAUDE})

    def _other(self, path: Path) -> InputFile:
        if path.suffix == ".db":
            return InputFile("(claude-mem)", path, "claude-mem")
        inside = path.is_relative_to(self._root)
        name = path.relative_to(self._root).as_posix() if inside else f"(outside) {path.name}"
        form = _form_of(path.as_posix()) or ("cursor" if path.suffix == ".mdc" else "plain")
        return InputFile(
            name, path, form, private=not (inside and self._project.checkout.has(name))
        )

    def _auto_memory(self) -> Iterator[InputFile]:
        slug = re.sub("[^A-Za-z0-9]", "-", str(main_checkout(self._project.repo)))
        folder = Path(claude_folder(), "projects", slug, "memory")
        own = (self._root / ".claude" / name for name in ("settings.json", "settings.local.json"))
        cloned = tracked(self._project.repo, ".claude")
        for settings in (Path(claude_folder(), "settings.json"), *own):
            if chosen := _setting(settings, "autoMemoryDirectory"):
                place = (self._root / os.path.expanduser(chosen)).resolve()
                # Settings that came with the clone may not point at the user's other files.
                is_cloned = any(settings == self._root / name for name in cloned)
                folder = folder if is_cloned and not place.is_relative_to(self._root) else place
        for path in sorted(note for note in folder.glob("*.md") if not note.is_symlink()):
            loaded_by = frozenset([Agent.CLAUDE] if path.name == "MEMORY.md" else [])
            yield InputFile(f"(auto memory) {path.name}", path, "memory", "", loaded_by)

    def _with_imports(self, files: list[InputFile]) -> list[InputFile]:
        """Each file once, as loaded by every client that has a way to it."""
        found: dict[Path, InputFile] = {}
        pending = [(file, 0) for file in files]
        for file, depth in pending:
            first = found.get(file.path)
            if first and first.loaded_by >= file.loaded_by:
                continue
            first = first or file
            found[file.path] = first._replace(loaded_by=first.loaded_by | file.loaded_by)
            if file.form in ("claude", "rules", "gemini") and depth < _IMPORT_DEPTH:
                pending += [(target, depth + 1) for target in self._imported_by(file)]
        return list(found.values())

    def _imported_by(self, file: InputFile) -> Iterator[InputFile]:
        try:
            text = re.sub(r"(?s)```.*?```|`[^`\n]*`|<!--.*?-->", "", file.read())
        except GitmemError:
            return  # Reported when the file itself is imported.
        loaded_by = file.loaded_by & {Agent.CLAUDE, Agent.GEMINI}
        for target in re.findall(r"(?<!\S)@(\S*\w)", text):
            name = posixpath.normpath(posixpath.join(posixpath.dirname(file.name), target))
            for found in self._input(name, "claude") if _is_prose(name) else ():
                private = found.private or file.private
                yield found._replace(folder=file.folder, loaded_by=loaded_by, private=private)


def _claude_mem() -> list[InputFile]:
    key, usual = "CLAUDE_MEM_DATA_DIR", Path.home() / ".claude-mem"
    folder = os.environ.get(key) or _setting(usual / "settings.json", key) or usual
    path = Path(os.path.expanduser(folder), "claude-mem.db")
    return [InputFile("(claude-mem)", path, "claude-mem")] if path.is_file() else []


def _setting(file: Path, key: str) -> str:
    """A value from another tool's JSON settings; empty if that tool could not read it either."""
    with suppress(OSError, ValueError, AttributeError):
        return str(json.loads(file.read_bytes()).get(key) or "") if file.is_file() else ""
    return ""


def _form_of(name: str) -> str:
    return form_of(name) or ("adr" if re.search(_ADR_FOLDER, name) else "")


def _is_prose(name: str) -> bool:
    return name.lower().endswith((".md", ".mdc", ".mdx", ".markdown", ".txt", "readme"))
