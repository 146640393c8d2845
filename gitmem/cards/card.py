"""A card: one lesson, where it applies, the evidence for it, and the states it can be in."""

from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import Any, NamedTuple

from gitmem.cards.check import Check, Dismissal


class Anchor(NamedTuple):
    """Each field is a key in the card file, so each is text or a whole number with a default."""

    path: str
    line: int = 0  # Where `code` began when the card was written.
    code: str = ""  # Empty when only the file is cited. A stored card masks some of its literals.
    # These three are digests of lines (see verify/digests.py), or in an older card the lines.
    before: str = ""  # The nearest lines of code above,
    after: str = ""  # and below.
    was: str = ""  # What the source commit replaced with `code`.
    added: int = 0  # How many lines of `code` the source commit wrote.
    inside: str = ""  # The definitions around it, as `Class.method`.
    twins: int = 0  # Other copies of `code` that the file had,
    rivals: int = 0  # and how many of those were in the same definition.
    alike: int = 0  # Other places in the file that resembled it. Only older cards have this.
    opens: str = ""  # The bracket, string or comment that is open where `code` begins.
    compare: str = ""  # `words` when the evidence is a comment or an annotation.
    under: str = ""  # The keyword of the block that it stood in, such as `if` or `with`.
    around: str = ""  # What the lines above and below it did (see verify/neighbours.py).
    uncommitted: int = 0  # How many of its lines and `inside` names were in no commit then.


# Anchors that must hold together. A card holds if any one of its sets does.
AnchorSet = tuple[Anchor, ...]


class Tier(StrEnum):
    """Who may ever see a card."""

    PROJECT = "project"
    PERSONAL = "personal"
    USER = "user"
    SESSION = "session"


TIER_NAMES = [tier.value for tier in Tier]


class Review(StrEnum):
    """How far a card has come through review."""

    DRAFT = "draft"
    ACCEPTED = "accepted"
    RETIRED = "retired"


class Trust(StrEnum):
    """Whether a card's source may speak to an agent."""

    TRUSTED = "trusted"
    UNREVIEWED = "unreviewed"  # Mined from the default branch, where the team requires review.
    FOREIGN = "foreign"  # Mined from someone else's unmerged branch.


class Verdict(StrEnum):
    """Whether a card is true of a checkout."""

    HOLDS = "holds"
    UNANCHORED = "unanchored"  # There is no evidence to check.
    DOUBTFUL = "doubtful"
    GONE = "gone"
    SUPERSEDED = "superseded"
    CONFLICT = "conflict"
    OUTDATED = (
        "outdated"  # An unreviewed draft that an earlier gitmem mined, and this one would not.
    )

    @property
    def is_true(self) -> bool:
        """Whether nothing speaks against the card."""
        return self in (Verdict.HOLDS, Verdict.UNANCHORED)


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
