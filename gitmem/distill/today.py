"""What a model may be shown of the project as it is now: committed code, and notes for agents."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from gitmem.cards.secrets import find_secret
from gitmem.code.paths import generated_notice, is_code, is_fixture
from gitmem.code.skipped import Skipped
from gitmem.git.checkout import Revision
from gitmem.git.staging import ignored
from gitmem.project import Project
from gitmem.stale.rule_files import form_of

WIDEST = 160  # Characters of a line that are shown.
_CREDENTIAL_FILES = (
    r"(?i)(?:^|/)(?:\.env(?:\.[\w.-]+)?|\.(?:npmrc|pypirc|netrc|pgpass|htpasswd)|id_(?:rsa|ed25519|ecdsa)"
    r"|(?:credentials|secrets?)(?:\.(?:json|ya?ml|toml|ini|txt))?)$"
    r"|\.(?:pem|key|p12|pfx|jks|keystore|tfvars|tfstate|env)$"
)


class Withheld:
    """What the team or git ignores, what nobody writes by hand, and files of credentials."""

    def __init__(self, project: Project) -> None:
        self._repo = project.repo
        self._skipped = Skipped(project.checkout, project.settings.ignore)
        self._ignored: dict[str, bool] = {}

    def look_up(self, paths: Iterable[str]) -> None:
        if not (new := {path for path in paths if path not in self._ignored}):
            return
        self._skipped.look_up(new)
        found = ignored(self._repo, new)
        self._ignored |= {path: path in found for path in new}

    def __contains__(self, path: str) -> bool:
        self.look_up([path])
        return (
            self._ignored[path] or path in self._skipped or bool(re.search(_CREDENTIAL_FILES, path))
        )


def may_show(text: str) -> bool:
    """Not a generated file, nor one with a private key, whose lines look harmless one by one."""
    return "PRIVATE KEY-----" not in text and generated_notice(text) is None


class Note(NamedTuple):
    """A paragraph or list item of a CLAUDE.md or AGENTS.md."""

    path: str
    line: int
    text: str
    folder: str  # Where it applies: empty, or ending in a slash.

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}"


class Today:
    """The project as HEAD has it, so that nothing uncommitted or withheld is ever sent."""

    def __init__(self, project: Project) -> None:
        self._texts: dict[str, str] = {}
        self.withheld = Withheld(project)
        self._project = project
        self._code = Revision(project.repo, project.status.head)

    def read(self, path: str) -> str:
        """Empty for a file that is absent, or may not be shown."""
        if path not in self._texts:
            text = self._code.read(path) or ""
            self._texts[path] = (
                text if text and path not in self.withheld and may_show(text) else ""
            )
        return self._texts[path]

    def private_files(self) -> list[str]:
        """The files of credentials, and the ignored ones, that HEAD or a recent commit has."""
        history = self._project.history
        paths = {
            *self._code.files,
            *(p for c in history.commits(history.latest()) for p in c.paths),
        }
        secret = {path for path in paths if re.search(_CREDENTIAL_FILES, path)}
        return sorted(secret | set(ignored(self._project.repo, self._code.files)))

    @cached_property
    def texts(self) -> dict[str, str]:
        """The files of code."""
        paths = sorted(filter(is_code, self._code.files))
        self.withheld.look_up(paths)
        self._code.read_ahead(paths)
        return {path: text for path in paths if (text := self.read(path))}

    @cached_property
    def _files_by_word(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path, text in self.texts.items():
            for word in set(re.findall(r"\w+", text, re.ASCII)):
                found[word].append(path)
        return found

    def files_with(self, name: str) -> list[str]:
        return self._files_by_word.get(name, [])

    def excerpt(self, path: str, first: int, last: int, about: int = 0) -> str:
        """These lines, counted from 1, under their place or that of the line they are `about`.

        Empty if they have a secret.
        """
        lines, first = self.read(path).split("\n"), max(first, 1)
        # The name that gives a secret away may be just above it.
        if not any(lines) or find_secret("\n".join(lines[max(first - 3, 0) : last])):
            return ""
        shown = (line.strip()[:WIDEST] for line in lines[first - 1 : last])
        return "\n  ".join([f"{path}:{about or first}", *filter(None, shown)])

    @cached_property
    def notes(self) -> list[Note]:
        """What the committed CLAUDE.md and AGENTS.md files say, with the Markdown they import."""
        folders = {
            path: path[: path.rfind("/") + 1].removesuffix(".claude/")
            for path in self._code.files
            if form_of(path) in ("claude", "agents")
            if not (is_fixture(path) or path.endswith(".local.md"))
        }
        pending, notes = list(folders), list[Note]()
        for path in pending:
            text = self.read(path)
            notes += (Note(path, line, said, folders[path]) for line, said in _passages(text))
            for name in re.findall(r"(?<!\S)@(\S+\.md)\b", text):
                target = posixpath.normpath(posixpath.join(posixpath.dirname(path), name))
                if target not in folders:
                    folders[target] = folders[path]
                    pending.append(target)
        return notes


def _passages(text: str) -> Iterator[tuple[int, str]]:
    """Each paragraph, list item or table row, with its first line."""
    starts = r"(?m)^(?= *(?:[-*+] |\d+[.)] |\||#))|(?<=\n\n)"
    line = 1
    for passage in re.split(starts, text):
        if len(passage.split()) > 1 and not find_secret(passage):
            yield line, " ".join(passage.split())
        line += passage.count("\n")
