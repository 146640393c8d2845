"""Vouch that cards in doubt are still true."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gitmem.admit import validate, with_evidence_of
from gitmem.cards.card import Anchor, Card, Tier, Verdict, short_id
from gitmem.errors import GitmemError
from gitmem.index.answers import anchored_again
from gitmem.index.decide import examine
from gitmem.index.entry import Entry
from gitmem.ops.edit import REWORD, change
from gitmem.ops.lookup import pull_command, unpulled
from gitmem.project import Project
from gitmem.search.importance import CONFIRMED, record_use
from gitmem.store.journal import standing_operations
from gitmem.verify.masks import conceal
from gitmem.verify.names import lost_names

_CONFIRM = "Confirm"


class Confirmed(NamedTuple):
    entry: Entry
    lost: list[str]  # Names that it cites, and that have left the code. It may be right to.


def confirm(
    project: Project, ids: Iterable[str], anchors: Sequence[Anchor] = ()
) -> list[Confirmed]:
    """Vouch that cards are true of today's code: at `anchors`, or where their evidence went."""
    entries = project.find(ids)
    confirmed = {entry.id: _confirmed(project, entry, tuple(anchors)) for entry in entries}
    reworded = _reworded(project)

    def apply(card: Card) -> Card:
        new = confirmed[card.id]
        if card.id in reworded and new.anchors != card.anchors:
            # Its new words are not true of the old code.
            card, new = card._replace(anchors=()), new._replace(anchors=new.anchors[-1:])
        return with_evidence_of(conceal(card), new)._replace(names=new.names, paths=new.paths)

    record_use(project.repo, confirmed, CONFIRMED)
    change(project, entries, _CONFIRM, apply)
    lost = {entry.id: lost_names(entry.card, project.checkout) for entry in entries}
    return [Confirmed(entry, lost[entry.id]) for entry in project.index.some(confirmed)]


def _reworded(project: Project) -> set[str]:
    """The cards that were reworded here while in doubt, and not confirmed since."""
    latest: dict[str, str] = {}
    for event in reversed(standing_operations(project.store)):
        if (verb := event.subject.partition(" ")[0]) in (REWORD, _CONFIRM):
            latest |= dict.fromkeys(event.cards, verb)
    return {card_id for card_id, verb in latest.items() if verb == REWORD}


def instead_of_confirming(project: Project, entry: Entry) -> str:
    """What to do with a withheld card that `confirm` would refuse; empty if it would not."""
    try:
        _confirmed(project, entry, ())
    except GitmemError as error:
        return error.hint or error.cause
    return ""


def way_back(project: Project, entry: Entry) -> str:
    """How to have a retired card again. One that a commit retired is not retired in the store."""
    name, [stored] = short_id(entry.id), project.from_store([entry])
    command = f"edit {name} --restore" if stored.card.retired else f"confirm {name}"
    return f"`git mem {command}` brings it back."


def _confirmed(project: Project, entry: Entry, anchors: tuple[Anchor, ...]) -> Card:
    card, checkout, name = entry.card, project.checkout, short_id(entry.id)
    if card.retired or entry.verdict in (Verdict.SUPERSEDED, Verdict.CONFLICT):
        hint = _remedy(project, entry)
        raise GitmemError(f"card {name} cannot be confirmed: {entry.reason}", hint)
    if entry.live and entry.finding.verdict.is_true and not anchors:
        return card
    # A commit that still stands answers a revert, and marks the card as vouched for here.
    commits = [*card.commits, project.status.head] if card.commits else []
    # Citing a commit that retired the card overrules it.
    known = project.index.state.answers
    commits += (a.commit for a in (known.standing if known else ()) if a.is_about(card.id))
    if entry.tier != Tier.USER:
        card = anchored_again(card, checkout, anchors)._replace(commits=(*dict.fromkeys(commits),))
        card = validate(card)
    if not (finding := examine([entry._replace(card=card)], checkout)[0].finding).verdict.is_true:
        hint = _remedy(project, entry._replace(card=card), has_anchors=bool(anchors))
        raise GitmemError(f"card {name} would still be withheld: {finding.reason}", hint)
    return card


def _remedy(project: Project, entry: Entry, *, has_anchors: bool = False) -> str:
    """What would work, for a card that cannot be confirmed."""
    card, name = entry.card, short_id(entry.id)
    if card.retired:
        return way_back(project, entry)
    if card.conflicts or (entry.verdict == Verdict.CONFLICT and not card.supersedes):
        return f"`git mem show {name}` says how to settle it."
    if entry.verdict in (Verdict.SUPERSEDED, Verdict.CONFLICT):
        newer = (
            f"`git mem edit {short_id(key)} --supersedes ''`"
            for key in project.index.replacing(card.id)
        )
        return f"To have it back: {' and '.join(newer)}."
    if unpulled(project, [entry]):
        return f"Its code has not arrived here: `{pull_command(project)}`."
    [unconditional] = examine([entry._replace(card=card._replace(requires=()))], project.checkout)
    if unconditional.finding.verdict.is_true:
        step = f"give it another condition, or none: `git mem edit {name} --requires ''`"
    elif has_anchors or not card.anchors:
        step = f"say where it applies now: `git mem edit {name} --path PATH`"
    else:
        step = f"show where: `git mem confirm {name} --anchor PATH:A-B`"
    return f"If it is still true, {step}. If not: `git mem forget {name}`."
