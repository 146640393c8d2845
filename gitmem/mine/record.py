"""Which commits have been mined, in two files that all worktrees share.

`mined` lists every commit that was read, and only grows. `frontier` says where a plain run may stop
walking, and is replaced whole. Losing either, or losing a race to write it, costs a second reading
and nothing else. Each version of the miner has its own pair, so an upgraded clone mines again.
"""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable
from typing import NamedTuple

from gitmem.cards.card import MINER
from gitmem.files import write_atomically
from gitmem.git.repo import Repo

_KEPT_DIGITS = 16
_SEARCH_LIMIT = 8  # Up to this many lookups, scanning the list beats building a set from it.


class Coupling(NamedTuple):
    """A counted card: a change to any of `sources` comes with one to each of `needed`."""

    card_id: str
    sources: tuple[str, ...]  # Files, and folders with a final slash.
    needed: tuple[str, ...]
    can_lapse: bool = True  # False when a file's header says so, whatever history shows.


class Tally(NamedTuple):
    """What the last count of couplings found, and how old it is."""

    couplings: tuple[Coupling, ...] = ()  # Those whose cards were handed over.
    counted: int = 0  # Commits in that count,
    uncounted: int = 0  # and those mined since that could change it.


class Frontier(NamedTuple):
    tips: tuple[str, ...] = ()  # Where earlier runs started, newest first.
    floors: tuple[str, ...] = ()  # The newest commits that the cap or `--since` left unread.
    shallow: tuple[str, ...] = ()  # Boundary commits of a shallow clone that a run reached.
    waiting: tuple[str, ...] = ()  # Commits that need objects which a partial clone lacks.
    tally: Tally = Tally()


class Record:
    def __init__(self, repo: Repo) -> None:
        self._list_path = repo.state_path(f"mined-{MINER}", shared=True)
        self._frontier_path = repo.state_path(f"frontier-{MINER}", shared=True)
        try:
            with open(self._frontier_path, "rb") as file:
                self.frontier = _parse(file.read())
        except (OSError, ValueError, TypeError):
            self.frontier = Frontier()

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
        """The list goes first, so the frontier never passes a commit that the list lacks."""
        # Each entry starts a line, so a write that was cut short cannot spoil the next one.
        entries = "".join(f"\n{commit[:_KEPT_DIGITS]}" for commit in mined)
        try:
            if entries:
                with open(self._list_path, "ab") as file:
                    file.write(entries.encode())
            if frontier != self.frontier:
                write_atomically(self._frontier_path, json.dumps(frontier._asdict()).encode())
        except OSError:
            return  # A full disk. The cards are stored, and the next run reads these commits again.
        self.frontier = frontier


def _parse(data: bytes) -> Frontier:
    """Raises ValueError or TypeError for anything that `save` would not have written."""
    tips, floors, shallow, waiting, (rows, counted, uncounted) = Frontier(**json.loads(data))
    couplings = tuple(
        Coupling(str(key), tuple(map(str, sources)), tuple(map(str, needed)), bool(can_lapse))
        for key, sources, needed, can_lapse in rows
    )
    tally = Tally(couplings, int(counted), int(uncounted))
    return Frontier(_ids(tips), _ids(floors), _ids(shallow), _ids(waiting), tally)


def _ids(commits: Iterable[str]) -> tuple[str, ...]:
    return tuple(bytes.fromhex(commit).hex() for commit in commits if len(commit) in (40, 64))
