"""Find cards that could be retired: duplicate, outdated, with no code, or of no use here."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

from gitmem.admit import with_evidence_of
from gitmem.cards.card import Card, Review, Tier, Verdict, short_id
from gitmem.cards.merge import clashes, differing
from gitmem.checks.evidence import never_mattered
from gitmem.git.checkout import Revision
from gitmem.git.refs import unmerged_branches
from gitmem.index.decide import examine
from gitmem.index.entry import Entry
from gitmem.index.pairs import duplicates
from gitmem.ops.edit import change
from gitmem.ops.lookup import unpulled
from gitmem.project import Project

_OUTDATED = "mined by an earlier gitmem, and no longer worth telling"


class Offer(NamedTuple):
    retire: Entry
    keep: Entry | None  # The duplicate that takes over its evidence.
    reason: str
    is_sure: bool = True  # Otherwise something may be lost, and only a person can say.


def offers(project: Project) -> list[Offer]:
    found: dict[str, Offer] = {}
    kept = set()
    for pair in duplicates(project.index.live()):
        keep, retire = sorted(pair, key=_seniority)
        if (
            _say_the_same(keep, retire)
            and not {keep.id, retire.id} & found.keys()
            and retire.id not in kept
        ):
            found[retire.id] = Offer(retire, keep, f"merged into {short_id(keep.id)}")
            kept.add(keep.id)
    outdated = project.index.select(verdicts=[Verdict.OUTDATED])
    found |= {entry.id: Offer(entry, None, entry.reason) for entry in gone_everywhere(project)}
    found |= {entry.id: Offer(entry, None, _OUTDATED) for entry in outdated}
    idle = never_mattered(project)
    for entry in (e for e in project.index.some(idle) if e.live and e.id not in {*found, *kept}):
        seen = idle[entry.id]
        reason = f"it has cost about {seen.tokens:,} tokens since {seen.since}, with no sign of use"
        found[entry.id] = Offer(entry, None, reason, is_sure=False)
    return list(found.values())


def _say_the_same(entry: Entry, other: Entry) -> bool:
    """A reason or an example that only one of them has is kept by the merge."""
    card, twin = entry.card, other.card
    return (
        (entry.tier, set(entry.scope.patterns)) == (other.tier, set(other.scope.patterns))
        and differing(card, twin) <= {"why", "example"}
        and not clashes(card, twin)
    )


def _seniority(entry: Entry) -> tuple[bool, bool, str]:
    """The wording to keep: one that was reviewed, was typed, or came first."""
    return entry.review != Review.ACCEPTED, entry.card.origin != "person", entry.card.created


def gone_everywhere(project: Project) -> list[Entry]:
    """Cards that no branch needs: code that is absent here may be on another, or yet to come."""
    gone = [e for e in project.index.doubted() if e.verdict == Verdict.GONE and e.tier != Tier.USER]
    early = unpulled(project, gone)
    gone = [entry for entry in gone if entry.id not in early]
    repo, tips = project.repo, project.policy.default_tips
    branches = unmerged_branches(repo, tips)
    for tip in {*tips, *branches} - {project.refs.get(project.policy.ref)} if gone else ():
        if not gone:
            return []
        there = examine(gone, Revision(repo, tip))
        gone = [
            e for e, other in zip(gone, there, strict=True) if other.finding.verdict == Verdict.GONE
        ]
    return gone


def tidy(project: Project, agreed: Sequence[Offer]) -> None:
    retiring = {offer.retire.id: offer for offer in agreed}
    merging: dict[str, list[Card]] = {}
    for entry in project.from_store(offer.retire for offer in agreed if offer.keep):
        if keep := retiring[entry.id].keep:
            merging.setdefault(keep.id, []).append(entry.card)

    def apply(card: Card) -> Card:
        if card.id in retiring:
            return card._replace(retired=retiring[card.id].reason)
        return reduce(with_evidence_of, merging.get(card.id, ()), card)

    entries = {e.id: e for offer in agreed for e in (offer.retire, offer.keep) if e}
    change(project, list(entries.values()), "Tidy", apply)
