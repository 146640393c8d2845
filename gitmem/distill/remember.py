"""Store what the user told the agent to remember. This takes no model."""

from __future__ import annotations

import time

from gitmem.cards.states import Tier
from gitmem.distill.standing import standing_requests
from gitmem.distill.transcript import read_turns
from gitmem.index.said import Kind, Said, SaidRecord
from gitmem.project import Project


def remember(project: Project, transcript: str) -> list[str]:
    """The ids of the new personal cards. One that was forgotten since does not come back."""
    return store_requests(project, [t.text for t in read_turns(transcript) if t.role == "user"])


def store_requests(project: Project, prompts: list[str]) -> list[str]:
    if not (lessons := [lesson for text in prompts for lesson in standing_requests(text)]):
        return []
    from gitmem.cards.card import Card
    from gitmem.cards.likeness import contradicts
    from gitmem.cards.merge import id_of
    from gitmem.ops.add import add_derived

    author, today = project.repo.config.get("user.name", ""), time.strftime("%Y-%m-%d")
    # Someone who says the opposite of what they said before is correcting it.
    earlier = [
        entry.card
        for entry in project.index.select(tier=Tier.PERSONAL, live=True)
        if not entry.paths
    ]
    cards: list[Card] = []
    for text in lessons:
        corrected = tuple(old.id for old in earlier + cards if contradicts(old.text, text))
        card = Card(
            text, "convention", importance=4, supersedes=corrected, author=author, created=today
        )
        cards.append(card._replace(id=id_of(card)))
    new = add_derived(project, cards, "Remember what the user asked", Tier.PERSONAL).new
    SaidRecord(project.repo).add(Said(Kind.REMEMBERED, card_id) for card_id in new)
    return new
