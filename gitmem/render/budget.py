"""Keep what loads for any one path within budget, for files that exist and files yet to come."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable

from gitmem.cards import globs
from gitmem.cards.scope import Scope, lineage
from gitmem.settings import Settings

# A named file, or any other file under a folder whose name has this ending.
Spot = tuple[str, str | None]
_WILD = r"[*?\[\]{}\\]"


class Budget:
    """Tokens are counted at each spot: a set of files that the same rules match."""

    def __init__(self, scopes: Iterable[Scope], settings: Settings) -> None:
        self._settings = settings
        self._spent: Counter[Spot] = Counter()
        self._always_tokens = self._always_lines = 0
        self._spots_of: dict[Scope, list[Spot]] = {}
        known = set(scopes)
        regions = {region for scope in known for region in _regions(scope)}
        endings = {"", *(ending for _, ending in regions)}
        folders = {"", *(folder for folder, _ in regions)}
        files = {name for scope in known for name in scope.literals if name not in scope.folders}
        spots: list[Spot] = [(folder, ending) for folder in folders for ending in endings]
        self._under: dict[str, list[Spot]] = {}
        for spot in [*spots, *((file, None) for file in files)]:
            for place in {"", *lineage(spot[0])}:
                self._under.setdefault(place, []).append(spot)

    def spend(self, scope: Scope, tokens: int, lines: int, *, regardless: bool = False) -> bool:
        """Count this much for the scope if it fits."""
        limits = self._settings
        if not scope.patterns:
            total = (self._always_tokens + tokens, self._always_lines + lines)
            fits = total[0] <= limits.always_tokens and total[1] <= limits.always_lines
            if fits or regardless:
                self._always_tokens, self._always_lines = total
            return fits
        spots = self._spots(scope)
        fits = all(self._spent[spot] + tokens <= limits.path_tokens for spot in spots)
        for spot in spots if fits or regardless else ():
            self._spent[spot] += tokens
        return fits

    def _spots(self, scope: Scope) -> list[Spot]:
        if scope not in self._spots_of:
            found = {spot for name in scope.literals for spot in self._under.get(name, ())}
            for folder, ending in _regions(scope):
                found.update(
                    (place, end)
                    for place, end in self._under.get(folder, ())
                    if (scope.covers(place) if end is None else end.endswith(ending))
                )
            self._spots_of[scope] = list(found)
        return self._spots_of[scope]


def _regions(scope: Scope) -> list[tuple[str, str]]:
    """A folder and an ending for each pattern, which together hold all that it can match."""
    regions = [(folder, "") for folder in scope.folders]
    named = set(map(globs.escape, scope.literals)) if scope.compiled else set()
    for pattern in map(str.lower, scope.patterns if scope.compiled else ()):
        if pattern in named or pattern.startswith("!"):
            continue
        *folders, name = pattern.strip("/").split("/")
        fixed = re.split(_WILD, "/".join([*folders, ""]))[0].rpartition("/")[0]
        # A name with no extension may be a folder, with any file in it.
        extension = re.search(r"\.\w+$", name) if re.search(_WILD, name) else None
        regions.append((fixed, extension[0] if extension else ""))
    return regions
