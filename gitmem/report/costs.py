"""What the rules cost an agent, folder by folder. A folder includes its subfolders."""

import posixpath
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from gitmem.cards.scope import Scope, lineage
from gitmem.render.layout import Rule


def folder_costs(files: Sequence[str], rules: Sequence[Rule]) -> list[dict[str, Any]]:
    """The top folders, dearest first, each with its own in `folders`. `.` has the root's files.

    A subfolder is listed only if some rule is aimed at it, or `*.ts` would list every one.
    """
    under: dict[str, list[str]] = {}
    for file in files:
        for name in lineage(file.lower()):
            under.setdefault(name, []).append(file)
    loaded, totals, cards = Counter[str](), Counter[str](), Counter[str]()
    aimed_at: set[str] = set()
    for rule in (rule for rule in rules if rule.scope.patterns):
        named = {file for name in rule.scope.literals for file in under.get(name, ())}
        matched = set(filter(rule.scope.covers, files)) if rule.scope.compiled else named
        folders = {above for file in matched for above in lineage(posixpath.dirname(file) or ".")}
        loaded.update(dict.fromkeys(matched, rule.tokens))
        totals.update(dict.fromkeys(folders, rule.tokens))
        cards.update(dict.fromkeys(folders, len(rule.ids)))
        aimed_at.update(above for base in _bases(rule.scope) for above in lineage(base))
    dearest: dict[str, str] = {}
    for file in sorted(loaded, key=lambda file: (-loaded[file], file)):
        for folder in lineage(posixpath.dirname(file) or "."):
            dearest.setdefault(folder, file)
    children: dict[str, list[str]] = {}
    for folder in sorted(totals, key=lambda folder: (-totals[folder], folder)):
        if "/" not in folder or folder.lower() in aimed_at:
            children.setdefault(posixpath.dirname(folder), []).append(folder)

    def row(folder: str) -> dict[str, Any]:
        inner = children.get(folder, [])
        if len(inner) == 1 and totals[inner[0]] == totals[folder]:
            return row(inner[0])
        costs = {"name": folder, "told": cards[folder], "tokens": totals[folder]}
        worst = {"dearest_file": dearest[folder], "most_tokens": loaded[dearest[folder]]}
        return costs | worst | {"folders": list(map(row, inner))}

    return list(map(row, children.get("", [])))


def _bases(scope: Scope) -> list[str]:
    """The part of each pattern before its first wildcard."""
    return [*scope.literals, *(re.split(r"[*?\[]", glob.lower())[0] for glob in scope.patterns)]
