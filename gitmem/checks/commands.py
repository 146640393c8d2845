"""Find the cards whose check stops a shell command."""

from __future__ import annotations

from collections.abc import Sequence

from gitmem.index.entry import Entry
from gitmem.index.index import Index


def stopping_cards(index: Index, commands: Sequence[str]) -> list[Entry]:
    """`commands` are simple commands, each less its leading `NAME=value` words."""
    entries = [entry for entry in index.with_patterns(commands=True) if entry.live]
    if not entries:
        return []
    from gitmem.code.patterns import stops

    return [e for e in entries if any(stops(e.card.check, command) for command in commands)]
