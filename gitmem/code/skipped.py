"""The files that nobody here writes, which mining, the guard, checks and models all leave out."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from gitmem.cards.scope import Scope, scope_of
from gitmem.code.paths import is_doc, is_fixture, is_generated, is_lock, is_test, is_vendored
from gitmem.git.checkout import RULES_PREFIX, Checkout, attribute_flags

_GENERATED, _VENDORED = "linguist-generated", "linguist-vendored"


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
        return self._attributes[path].get(_GENERATED, is_generated(path))

    def is_foreign(self, path: str) -> bool:
        """Whether a path is vendored, ignored by the team or gitmem's own."""
        self.look_up([path])
        if path.startswith((RULES_PREFIX, ".claude/memory/")):
            return True
        if self._ignore and self._ignored.covers(path):
            return True
        return self._attributes[path].get(_VENDORED, is_vendored(path))

    def is_source(self, path: str) -> bool:
        """Whether people here write it, and it is no test, example or document."""
        return not (is_test(path) or is_fixture(path) or is_doc(path) or path in self)

    def look_up(self, paths: Iterable[str]) -> None:
        """Read many paths' attributes with one git process, ahead of questions about each."""
        if new := {path for path in paths if path not in self._attributes}:
            self._attributes |= attribute_flags(self._checkout.repo, new, (_GENERATED, _VENDORED))

    @cached_property
    def _ignored(self) -> Scope:
        # As in .gitignore, a bare name matches at any depth.
        return scope_of(self._ignore, lambda path: "/" in path and self._checkout.has(path))
