"""Why a reviewer should believe a card: the fixes that taught it, and the proof of its patterns."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from gitmem.cards.secrets import redact
from gitmem.git.checkout import Revision
from gitmem.git.history import existing
from gitmem.git.log import reachable, read_messages
from gitmem.git.patches import Patch, committed_patches
from gitmem.index.entry import Entry
from gitmem.project import Project
from gitmem.text import clip

_MOST_FIXES = 3
_DIFF_LINES = 12
_LINE_CHARACTERS = 160


class Fix(NamedTuple):
    commit: str
    subject: str
    diff: list[str]  # The part that bears most on the card.


class Grounds(NamedTuple):
    fixes: Sequence[Fix] = ()


def grounds_for(
    project: Project, entries: Sequence[Entry], code: Revision | None = None
) -> dict[str, Grounds]:
    """By card id. Given `code`, nothing is quoted that it or its history lacks."""
    repo = project.repo
    cited = sorted({commit for entry in entries for commit in entry.card.commits})
    cited = sorted(reachable(repo, cited, [code.commit] if code else existing(repo, cited)))
    subjects = {m.commit: m.text.partition("\n")[0] for m in read_messages(repo, cited)}
    patches = committed_patches(repo, cited)

    def fixes(entry: Entry) -> list[Fix]:
        commits = [commit for commit in entry.card.commits if commit in subjects][-_MOST_FIXES:]
        return [
            Fix(
                c,
                clip(redact(subjects[c]), 80),
                _diff(entry, [p for p in patches if p.commit == c]),
            )
            for c in commits
        ]

    return {entry.id: Grounds(fixes(entry)) for entry in entries}


def _diff(entry: Entry, patches: Sequence[Patch]) -> list[str]:
    """Hunks in the card's files, those with its names first."""
    card = entry.card
    names = re.findall(r"\w{3,}", " ".join([*card.names, *re.findall("`([^`]+)`", card.text)]))
    anchored = card.anchored_paths
    hunks = [
        (patch.path, hunk.splitlines()[1:])
        for patch in patches
        if patch.path in anchored or entry.scope.covers(patch.path)
        for hunk in patch.text.split("\n@@")
    ]
    hunks.sort(key=lambda h: (-sum(n in "".join(h[1]) for n in names), h[0] not in anchored))
    rows = [row for path, lines in hunks if lines for row in (f"@@ {path}", *lines)]
    shown = redact("\n".join(rows[: 10 * _DIFF_LINES])).split("\n")[:_DIFF_LINES] if rows else []
    return [row[:_LINE_CHARACTERS] for row in shown] + (["…"] if rows[_DIFF_LINES:] else [])
