"""Which commits have been mined, in two files that all worktrees share.

`mined` lists every commit that was read, and only grows. `frontier` says where a plain run may stop
walking. Losing either, or losing a race to write it, costs a second reading and nothing else.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from gitmem.git.repo import Repo

_KEPT_DIGITS = 16
_SEARCH_LIMIT = 8  # Up to this many lookups, scanning the list beats building a set from it.


class Frontier(NamedTuple):
    tips: tuple[str, ...] = ()  # Where earlier runs started, newest first.
    floors: tuple[str, ...] = ()  # The newest commits that the cap or `--since` left unread.
    shallow: tuple[str, ...] = ()  # Boundary commits of a shallow clone that a run reached.
    waiting: tuple[str, ...] = ()  # Commits that need objects which a partial clone lacks.
    couplings: tuple[str, ...] = ()  # Ids of the coupling cards already handed over.
    counted: int = 0  # Commits in the last count of couplings,
    uncounted: int = 0  # and those mined since that changed several files.


class Record:
    def __init__(self, repo: Repo) -> None:
        self._list_path = repo.state_path("mined", shared=True)
        self._frontier_path = repo.state_path("frontier", shared=True)
        self.frontier = self._load()

    def _load(self) -> Frontier:
        try:
            with open(self._frontier_path, "rb") as file:
                *lists, counted, uncounted = Frontier(**json.load(file))
            ids = [tuple(one for one in ids if re.fullmatch("[0-9a-f]+", one)) for ids in lists]
            return Frontier._make([*ids, int(counted), int(uncounted)])
        except (OSError, ValueError, TypeError):
            return Frontier()

    def unmined(self, commits: Collection[str]) -> list[str]:
        if not commits:
            return []
        try:
            with open(self._list_path, "rb") as file:
                listed = file.read()
        except OSError:
            return list(commits)
        known = listed if len(commits) <= _SEARCH_LIMIT else set(listed.split())
        return [commit for commit in commits if commit[:_KEPT_DIGITS].encode() not in known]

    def save(self, mined: Iterable[str], frontier: Frontier) -> None:
        # Each entry starts a line, so a write that was cut short cannot spoil the next one.
        if entries := "".join(f"\n{commit[:_KEPT_DIGITS]}" for commit in mined):
            with open(self._list_path, "ab") as file:
                file.write(entries.encode())
        if frontier != self.frontier:
            temporary = f"{self._frontier_path}.{os.getpid()}"
            with open(temporary, "w", encoding="ascii") as out:
                out.write(json.dumps(frontier._asdict()))
            os.replace(temporary, self._frontier_path)
            self.frontier = frontier
