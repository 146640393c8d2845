"""Try drafts of patterns, dismiss a match, and tie a check to the commit of its fix."""

from collections.abc import Mapping, Sequence
from typing import Any

from gitmem.admit import admit, from_root, validate
from gitmem.cards.card import Card, Tier, short_id
from gitmem.cards.fields import split_place
from gitmem.checks.matching import dismissing
from gitmem.checks.outcomes import note
from gitmem.checks.proof import Proof, mended_by, prove
from gitmem.checks.scan import scan
from gitmem.errors import GitmemError
from gitmem.git.log import read_commits
from gitmem.index.entry import Entry
from gitmem.index.said import Kind
from gitmem.ops.add import typed_cards
from gitmem.ops.edit import change
from gitmem.ops.rules import update_rules
from gitmem.project import Project
from gitmem.store.changes import write
from gitmem.store.store import Stored
from gitmem.text import clip, one_line


def prove_drafts(project: Project, records: Sequence[Mapping[str, Any]]) -> list[Proof]:
    """Prove cards as `add` would take them. One that it would refuse fails, and the others run."""
    cards, refused = {}, {}
    for position, record in enumerate(records):
        try:
            fields = {"text": "(no text yet)"} | dict(record)
            [cards[position]] = typed_cards(project, [fields], Tier.PROJECT, "")
        except GitmemError as error:
            refused[position] = error
    passed, errors = admit(list(cards.values()), project.checkout)
    refused |= {list(cards)[at]: error for at, error in errors.items()}
    proofs = iter(prove(project, passed))
    return [
        Proof(Card(str(record.get("text", ""))), card_fault=str(refused[position]))
        if position in refused
        else next(proofs)
        for position, record in enumerate(records)
    ]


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


def cite_fix(project: Project, entries: Sequence[Entry]) -> None:
    """Have these drafts, written before their fix was committed, cite HEAD if it is that fix."""
    head = project.status.head

    def cite(current: Stored | None) -> Card | None:
        is_waiting = current and current.pending and not current.card.commits
        return current.card._replace(commits=(head,)) if current and is_waiting else None

    if mended := mended_by(project, entries, list(read_commits(project.repo, [head]))):
        edits = dict.fromkeys(mended, cite)
        write(project.store, Tier.PROJECT, edits, "Cite the fix of a check", record_base=False)
        update_rules(project)
