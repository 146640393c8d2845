"""Trace a comment to the commit that added it, and to the files that it names."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence

from gitmem.git.checkout import Checkout
from gitmem.mine.lead import Batch, Edit

_FILE_NAME = r"(?a)[\w.@/-]*[./][\w.@/-]*\w|\b[A-Z]\w*file\b"


def edit_that_added(batch: Batch, history: Sequence[Edit], line: str) -> Edit | None:
    """None if the line is older than the batch, or newer."""
    for commit, change in history:
        if line in batch.text(change.new_blob):
            before = "" if change.status == "R" else batch.text(change.old_blob)
            return None if line in before else (commit, change)
    return None


def files_named(words: str, near: str, checkout: Checkout) -> list[str]:
    """The files that a comment in the file `near` names without ambiguity."""
    names = re.findall(_FILE_NAME, re.sub(r"\w+://\S+", "", words))
    found = (_resolve(name, near, checkout) for name in names)
    return [path for path in dict.fromkeys(found) if path and path != near]


def _resolve(name: str, near: str, checkout: Checkout) -> str | None:
    folder = posixpath.dirname(near)
    while True:
        path = posixpath.normpath(posixpath.join(folder, name.lstrip("/")))
        if path in checkout.files:
            return path
        if not folder:
            break
        folder = posixpath.dirname(folder)
    ending = "/" + name.lstrip("./").lower()
    matches = [path for path in checkout.files if path.lower().endswith(ending)]
    return matches[0] if len(matches) == 1 else None
