"""Mark a match of a card's check as harmless."""

from __future__ import annotations

from gitmem.admit.places import from_root
from gitmem.admit.validate import validate
from gitmem.cards.card import Card, short_id
from gitmem.cards.fields import split_place
from gitmem.checks.matching import dismissing
from gitmem.checks.outcomes import note
from gitmem.checks.scan import scan
from gitmem.errors import GitmemError
from gitmem.index.entry import Entry
from gitmem.index.said import Kind
from gitmem.ops.edit import change
from gitmem.project import Project
from gitmem.text import clip, one_line


def dismiss(project: Project, place: str, why: str, card_id: str = "", folder: str = "") -> Entry:
    """Dismiss the match at `PATH:LINE`, tried from `folder` first. Returns its card."""
    typed, line, _ = split_place(place)
    if not line:
        raise GitmemError(f"expected PATH:LINE, not {clip(place, 200)!r}")
    if not (reason := one_line(why)):
        raise GitmemError("say why the match is harmless", "The card's reviewers will read it.")
    spot = (from_root(typed, project.repo.root, folder), line)
    entries = [project.index.find(card_id)] if card_id else project.index.with_patterns()
    lessons = scan(project, [e.id for e in entries if e.scope.covers(spot[0])]).checked
    found = [(les, m) for les in lessons for m in les.matches if (m.path, m.line) == spot]
    if not found:
        is_done = any((m.path, m.line) == spot for lesson in lessons for m in lesson.dismissed)
        cause = "is dismissed already" if is_done else "is not the line of an open match"
        raise GitmemError(f"{clip(place, 200)} {cause}", "`git mem scan` lists the open ones.")
    if len(found) > 1:
        names = " and ".join(short_id(lesson.entry.id) for lesson, _ in found)
        raise GitmemError(f"the checks of {names} match there", "Name the card as well.")
    [(lesson, match)] = found

    def edit(card: Card) -> Card:
        return validate(dismissing(card, match, lesson.matches + lesson.dismissed, reason))

    change(project, [lesson.entry], "Dismiss a match of", edit)
    note(project, Kind.FOUND, ((lesson.entry.card, other) for other in lesson.matches))
    note(project, Kind.DISMISSED, [(lesson.entry.card, match)])
    return lesson.entry
