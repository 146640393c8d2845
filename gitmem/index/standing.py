"""The one heading under which each card is counted, so that the numbers add up everywhere."""

from __future__ import annotations

from collections.abc import Container
from enum import StrEnum

from gitmem.cards.states import Trust, Verdict
from gitmem.index.entry import Entry, Route


class Standing(StrEnum):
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


def standing_of(trust: Trust, verdict: Verdict) -> Standing:
    """For a card that is not retired. Any that holds is `TOLD`; `standing_in` looks closer."""
    if verdict == Verdict.OUTDATED:
        return Standing.OUTDATED
    if trust != Trust.TRUSTED:
        return Standing.UNTRUSTED
    if verdict.is_true:
        return Standing.TOLD
    others = {Verdict.GONE: Standing.GONE, Verdict.SUPERSEDED: Standing.REPLACED}
    return others.get(verdict, Standing.IN_DOUBT)


def standing_in(entry: Entry, in_rules: Container[str]) -> Standing:
    """For a card that is not retired, given the ids that the rules hold."""
    standing = standing_of(entry.trust, entry.verdict)
    if standing != Standing.TOLD:
        return standing
    if entry.route == Route.SEARCH:
        return Standing.SEARCHED
    if not entry.has_files:
        return Standing.NO_FILE
    is_cut = entry.route == Route.RULE and entry.id not in in_rules
    return Standing.OVER_BUDGET if is_cut else Standing.TOLD
