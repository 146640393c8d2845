"""Find telling words in today's files, then the commit that added them. No commit is diffed."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gitmem.git.partial import promisor
from gitmem.mine.lead import Batch, Edit
from gitmem.mine.skip import NOTICE_WORDS, generated_notice, is_sample

# Words that make a line worth a closer look as a warning comment.
WARNING_WORDS = (
    *(" sync", "lockstep", "in step", "consistent with", "t match", "to match", "d match"),
    *("mirror", "t agree", "the same as", "identical to", "also update", "also be ", "also change"),
    *("also add", "also need", "sure to", "forget to", "remember to", "if you ", "when chang"),
    *("when add", "when updat", "when modif", "be updated", "duplicated", "thenchange"),
    *("同步", "一致", "同时修改", "同時修改", "也要", "也需"),
)
_FEW_FILES = 50  # Reading this many is quicker than searching first.
_LONGEST_COMMAND = 8000  # Characters of paths that every system takes on a command line.
_LONGEST_LINE = 400


class Marked(NamedTuple):
    """A file that gained a notice that it is generated or, failing that, possible warnings."""

    path: str
    text: str
    history: list[Edit]  # Oldest first.
    notice: int | None  # Rows count from 0.
    warnings: list[int]


def newly_marked(batch: Batch) -> Iterator[Marked]:
    paths = [path for path, edits in batch.edits.items() if any(c.new_blob for _, c in edits)]
    if len(paths) > _FEW_FILES:
        hits = files_with(batch, [*WARNING_WORDS, *NOTICE_WORDS], "-i", within=paths)
        paths = [path for path in hits if path in batch.edits]
    for path in sorted(path for path in paths if not is_sample(path)):
        text = batch.text(f"{batch.head}:{path}")
        history = batch.edits[path][::-1]
        # A card names the file, so a renamed file starts afresh.
        oldest = history[0][1]
        before = "" if oldest.status == "R" else oldest.old_blob
        if (notice := generated_notice(text)) is not None:
            if generated_notice(batch.text(before)) is None or _header_changed(batch, history):
                yield Marked(path, text, history, notice, [])
        elif rows := warning_rows(text):
            lines, old = text.split("\n"), batch.text(before)
            # A sentence runs over several lines, and a change to any of them makes it new.
            if rows := [r for r in rows if "\n".join(lines[max(r - 1, 0) : r + 2]) not in old]:
                yield Marked(path, text, history, None, rows)


def _header_changed(batch: Batch, history: Sequence[Edit]) -> bool:
    return header_of(batch.text(history[0][1].old_blob)) != header_of(
        batch.text(history[-1][1].new_blob)
    )


def header_of(text: str) -> str:
    """A generated file's notice and the comments after it, less the versions and dates in them."""
    if (notice := generated_notice(text)) is None:
        return ""
    first, *rest = text[:5000].split("\n")[notice : notice + 8]
    lines = [first]
    for line in rest:
        if not re.match(r"\s*(?:#(?![a-z\[!])|//|/?\*|<!--|--|;|%|$)", line):
            break
        if not re.search(r"(?i)licen[sc]e|copyright|\bsee\b|\bv?\d+[.:-]\d+[.:-]\d", line):
            lines.append(line)
    lines[0] = re.sub(r"(?<![\w/.=-])v?\d+(?:[.:T-]\d+)+\b", "", first)
    bare = (re.sub(r"^[\s#/*;%<!-]+|\s*(?:\*/|-->)?\s*$", "", line) for line in lines)
    return "\n".join(filter(None, bare))


def warning_rows(text: str) -> list[int]:
    lowered, starts = text.lower(), set()
    for word in WARNING_WORDS:
        at = lowered.find(word)
        while at >= 0:
            starts.add(start := lowered.rfind("\n", 0, at) + 1)
            end = lowered.find("\n", at)
            if (len(lowered) if end < 0 else end) - start > _LONGEST_LINE:
                starts.remove(start)
            at = -1 if end < 0 else lowered.find(word, end)
    rows, row, counted = [], 0, 0
    for start in sorted(starts):
        row, counted = row + lowered.count("\n", counted, start), start
        rows.append(row)
    return rows


def files_with(
    batch: Batch, strings: Sequence[str], *options: str, within: Sequence[str] = ()
) -> list[str]:
    """Today's text files that hold any of the strings. `within` may narrow the search."""
    # In a partial clone grep would die at the first missing blob, so it reads the files on disk.
    tree = [] if promisor(batch.repo) else [batch.head]
    paths = within if sum(map(len, within)) < _LONGEST_COMMAND else ()
    patterns = os.fsencode("".join(f"{string}\n" for string in strings))
    done = batch.repo.attempt("grep", "-FIlz", *options, "-f-", *tree, "--", *paths, stdin=patterns)
    prefix = f"{batch.head}:" if tree else ""
    return [row.removeprefix(prefix) for row in os.fsdecode(done.stdout).split("\0")[:-1]]
