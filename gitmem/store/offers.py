"""The list of cards that a proposal offers.

A squash merge leaves no other trace of a card that the reviewer deleted. The list has a fingerprint
of each card rather than its words, so that a reworded copy is recognised and the words are gone.
"""

import json
import zlib
from collections.abc import Iterable
from typing import Any

from gitmem.cards.card import Card
from gitmem.cards.fields import read_paths
from gitmem.cards.likeness import are_rivals, is_negated, operators, overlap, particulars, words_of
from gitmem.errors import GitmemError
from gitmem.git.repo import Repo
from gitmem.git.trees import blobs_in

OFFERS_FOLDER = ".claude/memory-offers"
DECLINED = "it was offered in a proposal, and deleted in review"
_PLACEHOLDER = "A card that was deleted in review. Its fingerprint: "
_PARTICULAR, _NEGATED, _OPERATORS = "=", "!", "!!"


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
    """A short hash of each word, and marks for each value or name, a negation and the operators."""
    if text.startswith(_PLACEHOLDER):
        return frozenset(text.removeprefix(_PLACEHOLDER).split())
    marked = [_PARTICULAR + _hashed(word) for word in particulars(text)]
    if is_negated(text):
        marked.append(_NEGATED)
    if signs := operators(text):
        marked.append(_OPERATORS + _hashed(" ".join(signs)))
    return frozenset([*map(_hashed, words_of(text)), *marked])


def _hashed(word: str) -> str:
    return f"{zlib.crc32(word.encode(errors='replace')) & 0xFFF:03x}"


def restates(text: str, declined: str, least: float) -> bool:
    """Whether a text is a rewording of a declined one, and not a correction of it."""
    prints = fingerprint(text), fingerprint(declined)
    words = [frozenset(filter(str.isalnum, marks)) for marks in prints]
    ours, theirs = (marks - plain for marks, plain in zip(prints, words, strict=True))
    is_reversed = any(mark.startswith((_NEGATED, _OPERATORS)) for mark in ours ^ theirs)
    corrected = is_reversed or are_rivals(ours, theirs)
    return overlap(*words) >= least and not corrected


def is_placeholder(card: Card) -> bool:
    return card.text.startswith(_PLACEHOLDER)


def placeholder(card_id: str, paths: Iterable[str], words: str) -> Card:
    return Card(_PLACEHOLDER + words, paths=tuple(paths), retired=DECLINED, id=card_id)


def offer_blobs(repo: Repo, commit: str | None) -> dict[str, str]:
    """The blob of each offer file in a commit, by path."""
    return blobs_in(repo, commit, f"{OFFERS_FOLDER}/")


def read_offers(files: Iterable[bytes]) -> dict[str, tuple[list[str], str]]:
    """The paths and fingerprint of each offered id. A line that was mangled offers nothing."""
    rows = (_row(line) for data in files for line in data.splitlines())
    return {row[0]: row[1:] for row in rows if row}


def _row(line: bytes) -> tuple[str, list[str], str] | None:
    try:
        row: Any = json.loads(line)
        found = str(row["id"]), list(read_paths(row["paths"])), str(row["words"])[:2000]
    except (ValueError, TypeError, LookupError, RecursionError, GitmemError):
        return None
    return found if found[0].isprintable() and "/" not in found[0] else None
