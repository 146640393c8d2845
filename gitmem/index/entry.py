"""A card together with what is known of it in this checkout."""

import re
import zlib
from collections.abc import Container
from enum import StrEnum
from typing import Any, NamedTuple

from gitmem.cards.card import ALREADY_LOADED, Card, Review, Tier, Trust, Verdict
from gitmem.cards.scope import Scope
from gitmem.verify.finding import UNCHECKED, Finding

_FEW_FILES = 3
RANK_IN_SOURCE = 5  # From here on, a rank gives the file and position of an imported section.


class Route(StrEnum):
    """How a live card reaches an agent. Each value completes "3 cards are told …"."""

    RULE = "by a rule"
    HOOK = "by a hook"
    PATTERN = "when the pattern matches"
    BRIEF = "in the brief"
    OWN_FILE = "by a file that Claude reads itself"
    SEARCH = "only on a search"


class Entry(NamedTuple):
    card: Card
    tier: Tier = Tier.PROJECT
    review: Review = Review.ACCEPTED
    pending: bool = False  # Whether a draft holds something that is not yet accepted.
    finding: Finding = UNCHECKED  # What the code alone says.
    scope: Scope = Scope()
    trust: Trust = Trust.TRUSTED
    verdict: Verdict = Verdict.UNANCHORED  # After history and newer cards have had their say.
    reason: str = ""
    live: bool = False
    has_files: bool = True  # False while its paths name only files that are yet to come.
    line: str = ""  # As the card template words it, without a bullet. Empty if that hides it.

    @property
    def id(self) -> str:
        return self.card.id

    @property
    def paths(self) -> tuple[str, ...]:
        """Where the card applies now, after following moves."""
        return self.finding.paths

    @property
    def is_renderable(self) -> bool:
        """Whether it belongs in a rule, rather than only in a search or a brief."""
        card = self.card
        searched = card.kind == "reference" or card.importance == 1
        return not (searched or self.is_told_without_rule or self.waits_for_pattern)

    @property
    def waits_for_pattern(self) -> bool:
        """Whether its check or trigger calls it up, as its scope is too wide to be worth a rule."""
        scope = self.scope
        is_narrow = scope.is_plain and not scope.folders and len(scope.literals) <= _FEW_FILES
        return self.card.has_pattern and not is_narrow

    @property
    def is_told_without_rule(self) -> bool:
        """Whether an agent has it from the brief, or from a file that it reads anyway."""
        return self.tier == Tier.SESSION or ALREADY_LOADED in self.card.tags

    @property
    def is_private(self) -> bool:
        return self.tier != Tier.PROJECT

    @property
    def is_portable(self) -> bool:
        """Whether it holds in every project, and so can be in the user's own rules."""
        return self.tier == Tier.USER and not self.card.requires

    @property
    def route(self) -> Route:
        if self.is_told_without_rule:
            return Route.BRIEF if self.tier == Tier.SESSION else Route.OWN_FILE
        if not self.is_renderable:
            return Route.PATTERN if self.card.has_pattern else Route.SEARCH
        return Route.HOOK if self.is_private and not self.is_portable else Route.RULE

    @property
    def rank(self) -> tuple[int, ...]:
        """Where a budget is short, the lowest goes in first. A pattern can speak without a rule."""
        card = self.card
        vouched = self.review == Review.ACCEPTED or card.origin in ("person", "agent")
        is_guessed = not vouched and card.origin != "trailer"
        rank = (card.has_pattern, -card.importance, not vouched, is_guessed)
        if card.position:  # The sections of an imported file keep their order, whatever the dates.
            return (*rank, 0, zlib.crc32(ascii(card.source).encode()), card.position)
        return (*rank, -int("0" + "".join(re.findall("[0-9]", card.created))[:8]))

    @property
    def is_unedited_draft(self) -> bool:
        """Whether it is as it was first stored: nobody has accepted, edited or confirmed it."""
        return self.review == Review.DRAFT and not self.card.base

    @property
    def is_labelled(self) -> bool:
        """Whether its author marked it as a lesson in a commit message, as with `Gotcha:`."""
        return self.card.origin == "trailer" and self.card.importance >= 4

    @property
    def is_outdated(self) -> bool:
        return self.verdict == Verdict.OUTDATED

    def summary(self) -> dict[str, Any]:
        """The object that `--json` and the MCP server give for a card."""
        card = self.card
        shown = ("id", "text", "kind", "why", "when", "example", "importance", "origin", "author")
        listed = ("commits", "tags", "requires", "supersedes")
        return {
            **{name: getattr(card, name) for name in (*shown, "created")},
            **{name: list(getattr(card, name)) for name in listed},
            "paths": list(self.paths),
            "check": card.check.fields() or None,
            "trigger": card.trigger,
            "places": [place._asdict() for place in self.finding.places],
            **{name: getattr(self, name) for name in ("tier", "review", "trust", "verdict")},
            "reason": self.reason,
            "live": self.live,
        }


class Line(NamedTuple):
    """One card as a rule words it, ready to be placed in a file."""

    rank: tuple[int, ...]  # Lowest first.
    id: str
    text: str
    paths: tuple[str, ...]
    scope: Scope


class CountedAs(StrEnum):
    """Each value completes "3 cards are …"."""

    TOLD = "told to agents"
    IN_DOUBT = "in doubt"
    SEARCHED = "only searched"
    OVER_BUDGET = "over budget"
    NO_FILE = "for paths that match no file"
    UNTRUSTED = "from others, unreviewed"
    GONE = "about code that is gone"
    REPLACED = "replaced"
    OUTDATED = "no longer mined"


def standing_of(trust: Trust, verdict: Verdict) -> CountedAs:
    """For a card that is not retired. Any that holds is `TOLD`; `standing_in` looks closer."""
    if verdict == Verdict.OUTDATED:
        return CountedAs.OUTDATED
    if trust != Trust.TRUSTED:
        return CountedAs.UNTRUSTED
    if verdict.is_true:
        return CountedAs.TOLD
    others = {Verdict.GONE: CountedAs.GONE, Verdict.SUPERSEDED: CountedAs.REPLACED}
    return others.get(verdict, CountedAs.IN_DOUBT)


def standing_in(entry: Entry, in_rules: Container[str]) -> CountedAs:
    """For a card that is not retired, given the ids that the rules hold."""
    standing = standing_of(entry.trust, entry.verdict)
    if standing != CountedAs.TOLD:
        return standing
    if entry.route == Route.SEARCH:
        return CountedAs.SEARCHED
    if not entry.has_files:
        return CountedAs.NO_FILE
    is_cut = entry.route == Route.RULE and entry.id not in in_rules
    return CountedAs.OVER_BUDGET if is_cut else CountedAs.TOLD
