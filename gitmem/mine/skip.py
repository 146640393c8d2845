"""Authors and files that hold no lessons: bots, and code that nobody here writes by hand."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from gitmem.cards.scope import Scope, scope_of
from gitmem.git.checkout import RULES_PREFIX, Checkout
from gitmem.git.history import Commit

HEADER_LINES = 30
NOTICE_WORDS = ("generated", "生成", "產生")  # Any notice of generation has one.
_BOT = (
    r"\[bot\]|[ _.-]bot(?:@|\n)|^(?:bot@|(?:dependabot|renovate|greenkeeper|github[ -]actions?"
    r"|pre-commit-ci|semantic-release|release-please|weblate|transifex|crowdin)\b)"
)
# These commit under a bot account, but what they write is a change with its reasons.
_CODING_AGENT = r"claude|copilot|codex|cursor|devin|jules|gemini|openhands|aider"
_VENDOR_FOLDERS = frozenset(
    "vendor vendors vendored _vendor third_party third-party thirdparty 3rdparty node_modules "
    "bower_components site-packages godeps pods .yarn .venv".split()
)
_OUTPUT_FOLDERS = frozenset(("dist", "generated", "__generated__", "__snapshots__", "__pycache__"))
_OUTPUT_ENDINGS = (
    *(".min.js", ".min.css", ".js.map", ".css.map", ".snap", ".pb.go", ".pb.cc", ".pb.h"),
    *("_pb2.py", "_pb2.pyi", "_pb2_grpc.py", ".g.dart", ".freezed.dart", ".designer.cs"),
)
_LOCK_ENDINGS = (
    *(".lock", ".lockb", ".lockfile", "-lock.json", "-lock.yaml", ".lock.json", ".lock.hcl"),
    *("go.sum", "go.work.sum", "npm-shrinkwrap.json", "package.resolved", "pylock.toml"),
)
_SAMPLE_FOLDERS = frozenset(
    "fixtures __fixtures__ fixture testdata test-data examples example samples playground demo "
    "demos".split()
)
_GENERATED = (
    r"(?im)^\W*(?:(?:warning|note|caution|important|do not (?:edit|modify)[\w ]*)\W+)?"
    r"(?:(?:this|the) (?:\w+ ){1,2}(?:is|was|has been) |code |file )?"
    r"(?:@generated|(?:auto(?:matically)?|machine)[ -]?generated|generated (?:by|from|with|using"
    r"|via|automatically|file|code))\b"
    r"|^\W*(?:[本此该該这這][个個]?(?:文件|檔案|代码)|由).{0,60}(?:生成|產生)|^\W*自[动動](?:生成|產生)"
)


def is_bot(commit: Commit) -> bool:
    who = f"{commit.author}\n{commit.email}".lower()
    return bool(re.search(_BOT, who, re.MULTILINE)) and not re.search(_CODING_AGENT, who)


def is_lock(path: str) -> bool:
    return path.lower().endswith(_LOCK_ENDINGS)


def is_sample(path: str) -> bool:
    """Whether a file is test data or an example, whose choices do not bind the project."""
    return not _SAMPLE_FOLDERS.isdisjoint(_folders(path))


def generated_notice(text: str) -> int | None:
    """The index of the line in which a file's opening comments say that it is generated."""
    for index, line in enumerate(text[:4000].split("\n")[:HEADER_LINES]):
        if re.match(r"\s*(?:#|//|/\*|\*|<!--|--|;|%|\.\.|\"\"\")", line):
            if re.search(_GENERATED, line):
                return index
        elif re.search(r"[=({]", line):
            break  # Code has begun: a later notice is one that this file writes into another.
    return None


def _folders(path: str) -> list[str]:
    return path.lower().split("/")[:-1]


class Skipped:
    """Tells which paths to leave out, by name, by git attribute and by the team's patterns."""

    def __init__(self, checkout: Checkout, ignore: Sequence[str]) -> None:
        self._checkout = checkout
        self._ignore = ignore
        self._attributes: dict[str, dict[str, bool]] = {}

    def __contains__(self, path: str) -> bool:
        """Whether a path is foreign, a lock file or generated."""
        if self.is_foreign(path) or is_lock(path):
            return True
        named = path.lower().endswith(_OUTPUT_ENDINGS) or _OUTPUT_FOLDERS & {*_folders(path)}
        return self._attributes[path].get("linguist-generated", bool(named))

    def is_foreign(self, path: str) -> bool:
        """Whether a path is vendored, ignored by the team or gitmem's own."""
        self.look_up([path])
        if path.startswith((RULES_PREFIX, ".claude/memory/")):
            return True
        if self._ignore and self._ignored.covers(path):
            return True
        named = not _VENDOR_FOLDERS.isdisjoint(_folders(path))
        return self._attributes[path].get("linguist-vendored", named)

    def look_up(self, paths: Iterable[str]) -> None:
        """Read many paths' attributes with one git process, ahead of questions about each."""
        new: dict[str, dict[str, bool]] = {p: {} for p in paths if p not in self._attributes}
        if not new:
            return
        self._attributes |= new
        command = ("check-attr", "--stdin", "-z", "linguist-generated", "linguist-vendored")
        answer = self._checkout.repo.attempt(*command, stdin=os.fsencode("\0".join(new) + "\0"))
        fields = os.fsdecode(answer.stdout).split("\0")
        for path, name, value in zip(fields[::3], fields[1::3], fields[2::3], strict=False):
            if value != "unspecified":
                new[path][name] = value not in ("unset", "false")

    @cached_property
    def _ignored(self) -> Scope:
        # As in .gitignore, a bare name matches at any depth.
        return scope_of(self._ignore, lambda path: "/" in path and self._checkout.has(path))
