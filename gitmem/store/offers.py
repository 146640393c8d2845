"""The list of cards that a proposal offers.

A squash merge leaves no other trace of a card that the reviewer deleted. The list has a fingerprint
of each card rather than its words, so that a reworded copy is recognised and the words are gone.
"""

from __future__ import annotations

import json
import zlib
from collections.abc import Iterable
from typing import Any

from gitmem.cards.card import Card
from gitmem.git.repo import Repo

OFFERS_FOLDER = ".claude/memory-offers"
DECLINED = "it was offered in a proposal, and deleted in review"
_PLACEHOLDER = "A card that was deleted in review. Its fingerprint: "


def offer_path(proposal: str) -> str:
    return f"{OFFERS_FOLDER}/{proposal}.jsonl"


def offer_file(cards: Iterable[tuple[Card, Iterable[str]]]) -> bytes:
    """One line for each card, given with its paths."""
    rows = (
        {"id": card.id, "paths": [*paths], "words": " ".join(sorted(fingerprint(card.text)))}
        for card, paths in cards
    )
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def fingerprint(text: str) -> frozenset[str]:
    from gitmem.cards.likeness import words_of

    if text.startswith(_PLACEHOLDER):
        return frozenset(text.removeprefix(_PLACEHOLDER).split())
    hashes = (zlib.crc32(word.encode(errors="replace")) for word in words_of(text))
    return frozenset(f"{number & 0xFFF:03x}" for number in hashes)


def is_placeholder(card: Card) -> bool:
    return card.text.startswith(_PLACEHOLDER)


def placeholder(card_id: str, paths: Iterable[str], words: str) -> Card:
    return Card(_PLACEHOLDER + words, paths=tuple(paths), retired=DECLINED, id=card_id)


def offer_blobs(repo: Repo, commit: str | None) -> dict[str, str]:
    """The blob of each offer file in a commit, by path."""
    rows = repo.fields("ls-tree", "-rz", commit, f"{OFFERS_FOLDER}/") if commit else []
    return {path: meta.split()[2] for meta, _, path in (row.partition("\t") for row in rows)}


def read_offers(files: Iterable[bytes]) -> dict[str, tuple[list[str], str]]:
    """The paths and fingerprint of each offered id. A line that was mangled offers nothing."""
    rows = (_row(line) for data in files for line in data.splitlines())
    return {row[0]: row[1:] for row in rows if row}


def _row(line: bytes) -> tuple[str, list[str], str] | None:
    from gitmem.cards.fields import read_paths
    from gitmem.errors import GitmemError

    try:
        row: Any = json.loads(line)
        found = str(row["id"]), list(read_paths(row["paths"])), str(row["words"])[:2000]
    except (ValueError, TypeError, LookupError, RecursionError, GitmemError):
        return None
    return found if found[0].isprintable() and "/" not in found[0] else None
