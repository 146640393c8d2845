"""A card: one lesson, where it applies, and the evidence for it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from gitmem.cards.anchor import AnchorSet
from gitmem.cards.check import Check, Dismissal

FORMAT = 1
KINDS = (
    "decision",
    "constraint",
    "gotcha",
    "convention",
    "procedure",
    "coupling",
    "overview",
    "reference",
)
MINED_ORIGINS = ("trailer", "message", "revert", "comment", "coupling", "diff")
MODEL_ORIGINS = ("agent", "model")  # Their patterns are stored only with proof.
ORIGINS = ("person", "agent", *MINED_ORIGINS, "model", "import")
# Raise it when a signal is added, dropped or reworded. History is then mined again, and unreviewed
# drafts that are not found again stop being rendered.
MINER = 1
ALREADY_LOADED = "already-loaded"  # A tag: Claude Code reads this card's source by itself.
ID_LENGTH = 12
SHORT_ID_LENGTH = 7


class Card(NamedTuple):
    """docs/cards.md describes each field. `id` is the file's name, empty until admitted."""

    text: str
    kind: str = "gotcha"
    why: str = ""
    when: str = ""
    example: str = ""
    paths: tuple[str, ...] = ()
    requires: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    importance: int = 3
    supersedes: tuple[str, ...] = ()
    retired: str = ""  # The reason.
    origin: str = "person"
    miner: int = 0  # The `MINER` that last found this card in history.
    author: str = ""
    created: str = ""  # YYYY-MM-DD
    commits: tuple[str, ...] = ()
    source: str = ""  # The file an imported card came from.
    position: int = 0  # Its place among the cards of that file, from 1.
    quote: str = ""  # The words that a model's card rests on.
    names: tuple[str, ...] = ()  # Names in the text that the code had when it was written.
    anchors: tuple[AnchorSet, ...] = ()
    check: Check = Check()  # Matches the mistake.
    trigger: str = ""  # Matches the kind of work, right or wrong.
    dismissed: tuple[Dismissal, ...] = ()
    conflicts: Mapping[str, list[Any]] = {}  # Rival values of a field, as the file spells them.
    base: Mapping[str, Any] = {}  # The card that this draft edits, as the file spells it.
    extra: Mapping[str, Any] = {}  # Keys that this version does not know.
    id: str = ""

    @property
    def has_pattern(self) -> bool:
        return bool(self.check or self.trigger)

    @property
    def latest_anchors(self) -> AnchorSet:
        return self.anchors[-1] if self.anchors else ()

    @property
    def anchored_paths(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(anchor.path for group in self.anchors for anchor in group))


def loaded_tag(agent: str) -> str:
    """The tag of a card whose source this agent's client reads by itself."""
    return ALREADY_LOADED if agent == "claude" else f"loaded-by-{agent}"


def short_id(card_id: str) -> str:
    """Enough of a hash to type. A name that a person chose stays whole."""
    is_hash = len(card_id) == ID_LENGTH and not card_id.strip("0123456789abcdef")
    return card_id[:SHORT_ID_LENGTH] if is_hash else card_id


def birth_id(text: str, paths: Iterable[str]) -> str:
    """The id of a new card, the same in every clone. For coupling, `text` is empty."""
    import hashlib
    import unicodedata

    words = unicodedata.normalize("NFKC", text).casefold().split()
    parts = [" ".join(words).rstrip(".。"), *sorted({path.strip("/") for path in paths})]
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:ID_LENGTH]
