"""Find words in today's files, then the commit that added them. No commit is diffed."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterator, Sequence

from gitmem.git.checkout import Checkout, as_text
from gitmem.git.partial import promisor
from gitmem.git.repo import Repo
from gitmem.mine.lead import Batch, Edit
from gitmem.mine.skip import is_sample

_FEW_FILES = 50  # Reading this many is quicker than searching the whole tree.
_FILE_NAME = r"(?a)[\w.@/-]*[./][\w.@/-]*\w|\b[A-Z]\w*file\b"


def files_with(batch: Batch, words: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each changed file that now holds one of these lower-case words, with its text."""
    paths = [path for path in batch.edits if not is_sample(path)]
    if len(paths) > _FEW_FILES:
        options = ["-il", *(f"-e{word}" for word in words)]
        hits = {row[0] for row in grep(batch.repo, options)}
        paths = [path for path in paths if path in hits]
    for path in sorted(paths):
        text = as_text(batch.repo.objects.read(f"HEAD:{path}")) or ""
        lowered = text.lower()
        if any(word in lowered for word in words):
            yield path, text


def grep(repo: Repo, options: Sequence[str]) -> Iterator[list[str]]:
    """Rows of `git grep` for fixed strings at HEAD: the path, and with `-o` the match."""
    # In a partial clone grep would die at the first missing blob, so it reads the files on disk.
    tree = [] if promisor(repo) else ["HEAD"]
    found = os.fsdecode(repo.attempt("grep", "-FIz", *options, *tree, "--").stdout)
    for row in found.split("\n" if "-o" in options else "\0")[:-1]:
        yield row.removeprefix("HEAD:" if tree else "").split("\0")


def history_of(batch: Batch, path: str) -> list[Edit]:
    """The batch's changes to a file, oldest first, under its earlier names too."""
    found: list[Edit] = []
    seen = set()
    while path not in seen:
        seen.add(path)
        found += (edits := batch.edits.get(path, []))
        path = edits[-1][1].old_path if edits else path
    return found[::-1]


def edit_that_added(batch: Batch, history: Sequence[Edit], line: str) -> Edit | None:
    """None if the line is older than the batch, or newer."""
    for commit, change in history:
        if line in batch.text(change.new_blob):
            before = batch.text(change.old_blob)
            unreadable = (
                change.old_blob and not before and not batch.repo.objects.describe(change.old_blob)
            )
            return None if line in before or unreadable else (commit, change)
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
