"""Work out where a card applies now, from where its files and its evidence went."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from gitmem.cards.card import Card
from gitmem.git.checkout import Checkout

# In `Card.names`, marks a path that did not exist yet, and so cannot be missed.
FUTURE = "future:"
_PATTERN_MARKS = "*?[{,\\!"


class CurrentPaths(NamedTuple):
    paths: tuple[str, ...]
    missing: tuple[str, ...]  # The entries of the card's `paths` that match nothing now.
    files: tuple[str, ...]  # Those that the answer rests on.


class CoveredFiles:
    """For each entry of `paths`, one file that it covers."""

    def __init__(self, checkout: Checkout) -> None:
        self.checkout = checkout
        self._known: dict[str, str | None] = {}

    def __call__(self, entry: str) -> str | None:
        if entry not in self._known:
            self._known[entry] = self.checkout.file_at(entry.strip("/")) or self._match(entry)
        return self._known[entry]

    def _match(self, entry: str) -> str | None:
        if "/" in entry.rstrip("/") and not any(mark in entry for mark in _PATTERN_MARKS):
            return None
        from gitmem.cards.scope import scope_of

        covers = scope_of([entry], self.checkout.has).covers
        plain = re.sub(r"\{.*\}|\[.*\]", "*", entry.lower())
        clue = "" if "," in plain else max(re.split(r"[*?/\\]", plain), key=len)
        return next((f for f in self.checkout.files if clue in f.lower() and covers(f)), None)


def fixed_part(entry: str) -> str:
    """The file or folder that an entry names before any wildcard."""
    parts = entry.strip("/").split("/")
    wild = [any(mark in part for mark in "*?{,\\!") for part in parts]
    return "/".join(parts[: wild.index(True)] if any(wild) else parts)


def current_paths(
    card: Card,
    moves: Sequence[tuple[str, str]],
    renamed: Callable[[str], str],
    covered: Callable[[str], str | None],
) -> CurrentPaths:
    """Follow a card's own `paths`: `src/*.py` becomes `lib/*.py` after `git mv src lib`.

    `moves` pairs each anchor's old file with its present one.
    """
    paths: list[str] = []
    missing, files = [], []
    for entry in card.paths:
        fixed = fixed_part(entry)
        went = [(old, new) for old, new in moves if f"{old}/".startswith(f"{fixed}/")]
        now = [entry]
        if went and went[0][0] == entry.strip("/"):
            now = [new for _, new in went]
        elif not entry.startswith("!") and not covered(entry):
            homes = [
                new.removesuffix(old[len(fixed) :])
                for old, new in went
                if old != new and new.endswith(old[len(fixed) :])
            ]
            home = (fixed and renamed(fixed)) or next(iter(homes), "")
            now = [entry.replace(fixed, home, 1)] if home and fixed else now
        reached = [one for one in now if one.startswith("!") or covered(one)]
        # Evidence that left the scope takes the card along.
        homes = [f"{fixed_part(one)}/" for one in reached]
        reached += [new for old, new in went if old != new and not f"{new}/".startswith((*homes,))]
        files += [fixed, *(covered(one) or "" for one in reached if not one.startswith("!"))]
        if not reached and FUTURE + entry in card.names:
            reached = [entry]
        paths += reached
        missing += [] if reached else [entry]
    return CurrentPaths(tuple(dict.fromkeys(paths)), tuple(missing), tuple(filter(None, files)))
