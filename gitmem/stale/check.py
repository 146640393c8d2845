"""Check the hand-written rules of a checkout, or of a commit that is being made."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from gitmem.files import signature
from gitmem.git.checkout import Checkout
from gitmem.index.state import StaleLine
from gitmem.project import Project
from gitmem.stale.rule_files import Reference, read_rule_files, references, usual_files, words_in

if TYPE_CHECKING:
    from gitmem.git.diffs import Patch
    from gitmem.stale.removals import Removal

SYNC_SECONDS = 1.0
_MOST_NEW_COMMITS = 200  # Past this many since the last check, it is quicker to start again.
_MOST_UNTRACKED = 200
_MANIFESTS = ("package.json", "makefile", ".mk", "justfile", ".just")


def stale_lines(project: Project, *, quick: bool = False) -> list[StaleLine]:
    """With `quick` it stops after about `SYNC_SECONDS`, and the next check goes on from there."""
    status, state, root = project.status, project.index.state, project.repo.root
    if not status.head or project.on_memory_branch:
        return []
    names = (*usual_files(root), f"{project.repo.common_dir}/shallow")
    files = [signature(os.path.join(root, name)) for name in names]
    inputs, last = repr([status.head, status.dirty, files]), state.stale_lines
    if not last or last[0] != inputs or not (quick or last[1]):
        state.stale_lines = last = (
            inputs,
            *_check(project, SYNC_SECONDS if quick else float("inf")),
        )
    return last[2]


def broken_since_head(project: Project, checkout: Checkout) -> list[StaleLine]:
    """The lines that hold at HEAD, and not in the work tree or in what is staged."""
    status = project.status
    if not status.head or time.monotonic() > project.deadline:
        return []
    from gitmem.git.diffs import uncommitted_patches

    texts = read_rule_files(checkout, status.dirty)
    patches = uncommitted_patches(checkout, status.head) if texts else []
    lost = _lost_words(patches, "\n".join(texts.values()))
    if not lost or time.monotonic() > project.deadline:
        return []  # As for most commits.
    from gitmem.stale.removals import RemovalFinder

    mentions = [
        (file, line, ref)
        for file, text in texts.items()
        for line, ref in references(file, text, lost)
        if ref.name.rstrip("/").rpartition("/")[2] in lost or ref.name in lost
    ]
    finder = RemovalFinder(checkout, status.head, patches)
    return _lines(mentions, finder.since_head({ref for _, _, ref in mentions}))


def _lost_words(patches: Sequence[Patch], rules: str) -> set[str]:
    """The parts of deleted paths, and the words of removed lines, that the rules may mention."""
    lost, changed = set[str](), {"-": set[str](), "+": set[str]()}
    for patch in patches:
        if not patch.text or " +0,0 @@" in patch.text.partition("\n")[0]:
            lost.update(patch.path.split("/"))
        if patch.path.endswith(".md"):
            continue
        is_manifest = patch.path.lower().endswith(_MANIFESTS)
        for line in patch.text.split("\n"):
            if line.startswith("-") and is_manifest:
                lost.update(re.findall(r"\w[\w:./-]*\w", line))
            changed.get(line[:1], set()).update(re.findall(r"\w+", line))
    quoted = " ".join(
        span for span in re.findall("`([^`\n]+)`", rules) if "/" not in span.strip("/>")
    )
    names = (changed["-"] - changed["+"]).intersection(re.findall(r"\w+", quoted))
    symbols = (
        name for name in names if not (name.isalpha() and name.islower()) or f"{name}(" in quoted
    )
    return {*symbols, *(word for word in lost if word in rules)}


def _check(project: Project, seconds: float) -> tuple[bool, list[StaleLine]]:
    """Whether it finished, and what it found. It asks again only what a change has touched."""
    last_moment = _processor_seconds() + seconds
    repo, status, checkout = project.repo, project.status, project.checkout
    if not (texts := read_rule_files(checkout, status.dirty)):
        return True, []
    from gitmem.git.diffs import committed_patches, uncommitted_patches
    from gitmem.git.log import latest_commits
    from gitmem.stale.removals import RemovalFinder

    mentions = [(file, *found) for file, text in texts.items() for found in references(file, text)]
    patches = uncommitted_patches(checkout, status.head) if status.dirty else []
    added = [path for path, change in status.dirty.items() if change.startswith("+~")]
    dirty = _changed_words(patches) | words_in(" ".join(added))
    dirty.update(*(words_in(checkout.read(path) or "") for path in added[:_MOST_UNTRACKED]))

    def untouched(rows: Iterable[Sequence[str]], words: set[str]) -> list[Sequence[str]]:
        names = ((row, (row[1], row[-1] or row[1])) for row in rows)
        return [row for row, both in names if not any(words_in(name) <= words for name in both)]

    depth, rows = signature(f"{repo.common_dir}/shallow"), list[Sequence[str]]()
    if (last := project.index.state.removals) and last[1] == depth:
        commits = latest_commits(repo, f"{last[0]}...{status.head}", _MOST_NEW_COMMITS)
        if commits is not None and len(commits) < _MOST_NEW_COMMITS:
            rows = untouched(last[2], dirty | _changed_words(committed_patches(repo, commits)))
    known = {Reference(*row[:3]): (row[3], row[4]) if row[3] else None for row in rows}
    asked = sorted({ref for _, _, ref in mentions} - known.keys())
    for step in RemovalFinder(checkout, status.head, patches).in_history(asked, texts):
        known |= step
        if _processor_seconds() >= last_moment or time.monotonic() > project.deadline:
            break
    rows = [(*ref, *(known[ref] or ("", ""))) for ref in {m[2] for m in mentions} & known.keys()]
    project.index.state.removals = (status.head, depth, untouched(rows, dirty))
    return known.keys() >= set(asked), _lines(mentions, known)


def _processor_seconds() -> float:
    """Ours and git's. Unlike the clock, it allows as much work on a busy machine."""
    return sum(os.times()[:4])


def _changed_words(patches: Iterable[Patch]) -> set[str]:
    return words_in("\n".join(f"{patch.path} {patch.text}" for patch in patches))


def _lines(
    mentions: Iterable[tuple[str, int, Reference]], removals: Mapping[Reference, Removal | None]
) -> list[StaleLine]:
    return [
        StaleLine(file, line, ref.kind, ref.name, *removal)
        for file, line, ref in mentions
        if (removal := removals.get(ref))
    ]
