"""The states that a card can be in. Each value is the word that users and `--json` see."""

from enum import StrEnum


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
