"""Why two files may change together without there being anything to learn."""

from __future__ import annotations

import posixpath
import re

# Subjects of releases and dependency updates, which touch the same files every time.
ROUTINE = (
    r"(?i)^\w+\((?:deps|release)[\w-]*\)|^(?:[\w./-]+(?:\(.*?\))?: *)?(?:v?\d+\.\d+|bump\b"
    r"|(?:prepare|start|release|publish)\w*\b.*(?:\d\.\d|version|release)|release(?::|$)"
    r"|(?:update|new|set) version|(?:upd|upgr)\w+ .*(?:\bdep(?:s|endenc\w+)\b|\bto v?\d))"
    r"|发布|发版|版本号|發[布佈]|升[级級]依[赖賴]"
)
_BOOKKEEPING = (
    r"(?i)(?:^|/)(?:(?:change-?log|changes|history|news|release[-_]?notes|releases|authors|thanks"
    r"|contributors|更新日志)(?:[-_.][\w.-]*\.(?:md|rst|txt)|\.(?:md|rst|txt|adoc))?$"
    r"|(?:changelogs?(?:\.d)?|\.changeset)/|_*version_*(?:\.\w+)?$)"
)
_TEST_WORDS = r"^[Tt]ests?(?:[_-]|(?=\d|$))|[._-](?:tests?|spec)$|(?<=[a-z])Tests?$"
_TEST_FOLDERS = frozenset(("test", "tests", "testing", "__tests__", "spec", "e2e"))
_MODULE_ROOTS = ("mod", "lib", "index", "__init__")


def is_bookkeeping(path: str) -> bool:
    return bool(re.search(_BOOKKEEPING, path))


def is_test(path: str) -> bool:
    return bool(re.search(_TEST_WORDS, _stem(path))) or not _TEST_FOLDERS.isdisjoint(
        path.split("/")[:-1]
    )


def only_follows(path: str, other: str) -> bool:
    """Whether `path` is a test, which changes because `other` did, never the other way round."""
    return bool(re.search(_TEST_WORDS, _stem(path))) or (is_test(path) and not is_test(other))


def is_guessable(path: str, other: str) -> bool:
    """Whether the names alone tell that one file belongs to the other."""
    return _belongs_to(path, other) or _belongs_to(other, path)


def _belongs_to(part: str, whole: str) -> bool:
    """A header, a test or a submodule of `whole`."""
    folder, stem = posixpath.dirname(part), _stem(part)
    if stem == _stem(whole) and part.endswith((".h", ".hpp")):
        return True
    if is_test(part) and re.sub(_TEST_WORDS, "", stem) == _stem(whole):
        return True
    if f"/{folder}".endswith("/__tests__") and whole.startswith(posixpath.dirname(folder)):
        return True
    is_root = _stem(whole) in _MODULE_ROOTS and posixpath.dirname(whole) == folder
    return is_root or posixpath.splitext(whole)[0] == folder


def _stem(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0]
