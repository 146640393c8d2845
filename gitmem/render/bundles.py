"""Give each scope a rule file, or let neighbours share one when there would be too many."""

from __future__ import annotations

import posixpath
from collections.abc import Collection, Sequence

from gitmem.cards.scope import Scope


def bundle(scopes: Collection[Scope], most: int) -> list[list[Scope]]:
    """At most `most` groups if that can be done, each as small and as close together as can be."""
    ordered = sorted(scopes)
    if len(ordered) <= most:
        return [[scope] for scope in ordered]
    alone = [[scope] for scope in ordered if not _may_share(scope)]
    sharing = [(scope, _home(scope)) for scope in ordered if _may_share(scope)]
    groups: dict[tuple[object, ...], list[Scope]] = {}
    for depth in range(max((len(home) for _, home in sharing), default=0), -1, -1):
        groups = {}
        for scope, home in sharing:
            # A file's cards are not spread over a whole folder by sharing that folder's rule.
            groups.setdefault((scope.is_plain, bool(scope.folders), *home[:depth]), []).append(
                scope
            )
        if len(alone) + len(groups) <= most:
            break
    room, size = max(most - len(alone), len(groups)), 2
    while sum(-(-len(group) // size) for group in groups.values()) > room:
        size += 1
    parts = (
        group[at : at + size] for group in groups.values() for at in range(0, len(group), size)
    )
    return [*alone, *parts]


def union(scopes: Sequence[Scope]) -> Scope:
    if len(scopes) == 1:
        return scopes[0]
    return Scope(
        *(
            tuple(dict.fromkeys(one for part in parts for one in part))
            for parts in zip(*scopes, strict=True)
        )
    )


def _may_share(scope: Scope) -> bool:
    """An exclusion would also cut into the other scopes."""
    return bool(scope.patterns) and not any(pattern[0] == "!" for pattern in scope.patterns)


def _home(scope: Scope) -> list[str]:
    return posixpath.dirname(scope.literals[0]).split("/") if scope.is_plain else []
