"""Find the proposals that wait for review, and the user's cards that none has offered."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from gitmem.cards.card import MINED_ORIGINS, Card, Trust
from gitmem.git.checkout import Revision
from gitmem.git.log import reachable
from gitmem.git.partial import obtain
from gitmem.git.refs import read_refs
from gitmem.git.trees import blobs_in
from gitmem.index.entry import Entry
from gitmem.index.evaluate import evaluate_once
from gitmem.ops.edit import forgotten_lessons
from gitmem.project import Project
from gitmem.store.accepted import Accepted
from gitmem.store.card_ref import card_id_of
from gitmem.store.intake import our_changes, tips_of
from gitmem.store.location import PROPOSALS, Location
from gitmem.store.offers import OFFERS_FOLDER, offer_blobs, offer_path, read_offers
from gitmem.text import clip, count

MOST_BY_DEFAULT = 20  # About what one person reviews with care.
# A ref on the remote with the offer files that wait for review. They hold no card's words, and
# outlive a deleted branch, which is how a new clone knows what a closed proposal offered.
OFFERS_REF, FETCHED_OFFERS = "refs/gitmem/offers", "refs/gitmem/fetched-offers"
# The CI job that runs `propose --landed`, for each forge.
PROPOSE_JOBS = {
    "github": ".github/workflows/gitmem-propose.yml",
    "gitlab": ".gitlab/gitmem-propose.yml",
}


class Offered(NamedTuple):
    entry: Entry
    before: Card | None  # The version that the team has.


class Proposal(NamedTuple):
    remote: str
    name: str
    tip: str = ""  # Empty until it is pushed.
    cards: tuple[Offered, ...] = ()
    offers: tuple[str, ...] = ()  # The blobs of its offer files that are not merged.

    @property
    def branch(self) -> str:
        return PROPOSALS + self.name

    @property
    def fetched_ref(self) -> str:
        return f"refs/remotes/{self.remote}/{self.branch}"

    @property
    def title(self) -> str:
        if len(self.cards) == 1:
            return f"Memory: {clip(self.cards[0].entry.card.text, 60)}"
        return f"Memory: {count(len(self.cards), 'card') if self.cards else 'no new cards'}"


def team_tip(project: Project) -> str | None:
    """The remote's memory, as last fetched."""
    return project.refs.get(Location(project.policy.ref, project.policy.remote).fetched_ref or "")


def pushed_code(project: Project) -> Revision | None:
    """The remote's default branch, as last fetched."""
    policy = project.policy
    tip = project.repo.resolve(f"refs/remotes/{policy.remote}/{policy.default_branch}")
    return Revision(project.repo, tip) if tip else None


def fetched_proposals(project: Project) -> list[Proposal]:
    """Every proposal's branch on every remote, merged or not, without its cards."""
    found = read_refs(project.repo, [f"refs/remotes/**/{PROPOSALS}**"])
    names = ((ref.removeprefix("refs/remotes/").partition(f"/{PROPOSALS}"), ref) for ref in found)
    return [Proposal(remote, name, found[ref]) for (remote, _, name), ref in names]


def open_proposals(project: Project) -> list[Proposal]:
    """The unmerged proposals, without their cards. After a squash only their files can tell."""
    repo, memory, waiting = project.repo, team_tip(project), []
    proposals = fetched_proposals(project) if memory else []
    theirs = blobs_in(repo, memory) if proposals else {}
    for proposal in (found for found in proposals if offer_path(found.name) not in theirs):
        ours = blobs_in(repo, proposal.tip)
        start = blobs_in(repo, repo.merge_base(proposal.tip, memory or ""))
        changed = {path for path, _ in ours.items() ^ start.items()}
        offers = {path for path in changed & ours.keys() if path.startswith(OFFERS_FOLDER)}
        if unmerged := [path for path in offers or changed if ours.get(path) != theirs.get(path)]:
            waiting.append(proposal._replace(offers=tuple(ours[p] for p in unmerged if offers)))
    return waiting


def closed_offers(project: Project) -> dict[str, str]:
    """The offer files, as blobs by path, of the proposals that were deleted without a merge."""
    repo = project.repo
    if not (recorded := offer_blobs(repo, repo.resolve(FETCHED_OFFERS))):
        return {}
    tips = [team_tip(project), *(proposal.tip for proposal in fetched_proposals(project))]
    present = {path for tip in tips for path in offer_blobs(repo, tip)}
    gone = {path: blob for path, blob in recorded.items() if path not in present}
    return {path: blob for path, blob in gone.items() if not predates_rewrite(project, blob)}


def predates_rewrite(project: Project, offer_blob: str) -> bool:
    """Whether an offer of the rolling proposal was built on memory that has been rewritten."""
    text = b"".join(offer_files(project, [offer_blob])).decode("latin-1")
    bases = re.findall(r'"memory": "([0-9a-f]+)"', text)
    return not all(project.repo.is_ancestor(base, team_tip(project) or "") for base in bases)


def offered_ids(project: Project, proposals: Iterable[Proposal]) -> set[str]:
    blobs = [blob for proposal in proposals for blob in proposal.offers]
    return set(read_offers(offer_files(project, blobs)))


def declined_ids(project: Project) -> set[str]:
    """The cards of closed proposals, until a merged one has recorded that they were declined."""
    return set(read_offers(offer_files(project, closed_offers(project).values())))


def offer_files(project: Project, blobs: Iterable[str], merged: str | None = None) -> list[bytes]:
    """These offer files, and those of a memory commit, as far as this clone can get them."""
    wanted = {*blobs, *offer_blobs(project.repo, merged).values()}
    wanted -= obtain(project.repo, wanted, network=project.network)
    return list(project.repo.objects.read_many(wanted).values())


def with_cards(project: Project, proposal: Proposal) -> Proposal:
    """The proposal with each card that merging it would change. Unreadable files are left out."""
    store, memory = project.store, team_tip(project) or ""
    after, cards = Accepted(store.accepted, proposal.tip, memory), list[Card]()
    for key in filter(None, map(card_id_of, our_changes(store, proposal.tip, memory))):
        if key not in after.ours.files or after.ours.readable(key):
            cards += filter(None, [after.card(key)])
    return proposal._replace(cards=as_offered(project, cards))


def as_offered(project: Project, cards: Iterable[Card]) -> tuple[Offered, ...]:
    """The cards with the verdicts that they would have on the default branch, once accepted."""
    code = pushed_code(project) or project.checkout
    shared = project.store.accepted.at(team_tip(project))
    entries = evaluate_once(list(cards), code, project.policy, project.templates)
    entries.sort(key=lambda entry: (-entry.card.importance, entry.paths, entry.id))
    return tuple(Offered(entry, shared.readable(entry.id)) for entry in entries)


def unshared(project: Project) -> list[Entry]:
    """What `propose` offers when it is given no ids, the most pressing first."""
    drafts = [e for e in project.index.select(pending=True) if _is_own(project, e)]
    own = {entry.id: entry for entry in [*drafts, *project.index.some(unpushed(project))]}
    if not own:
        return []
    shared = project.store.accepted.at(team_tip(project)).files
    ready = [e for e in own.values() if not e.card.conflicts and (e.live or e.id in shared)]
    ready += forgotten_lessons(project)
    waiting = offered_ids(project, open_proposals(project)) | declined_ids(project)
    ready.sort(key=lambda entry: (entry.id not in shared, -entry.card.importance))
    return [entry for entry in ready if entry.id not in waiting]


def only_here(project: Project) -> list[Entry]:
    """Of the unshared cards, those that no other clone can mine from the default branch."""
    own = unshared(project)
    landed = {entry.id for entry in landed_drafts(project)} if own else set()
    return [entry for entry in own if entry.id not in landed]


def landed_drafts(project: Project) -> list[Entry]:
    """The drafts whose lessons `propose --landed` offers, whoever wrote them."""
    drafts = [
        entry
        for entry in project.index.select(pending=True, cites=True)
        if entry.card.origin in MINED_ORIGINS and entry.card.origin != "coupling"
        if entry.is_unedited_draft and entry.verdict.is_true and entry.is_renderable
    ]
    if not drafts or not (code := pushed_code(project)):
        return []
    landed = reachable(project.repo, [c for e in drafts for c in e.card.commits], [code.commit])
    return [entry for entry in drafts if landed.intersection(entry.card.commits)]


def unpushed(project: Project) -> list[str]:
    """The accepted cards that differ from the remote's because of what was done here."""
    store = project.store
    local, fetched, _ = tips_of(store)
    if local in (None, fetched):
        return []
    base = project.repo.merge_base(local, fetched) if local and fetched else None
    ours, theirs, old = map(store.accepted.at, (local, fetched, base))
    dropped = store.read().accepted.dropped
    ids = sorted({*ours.files, *old.files})
    changed = (key for key in ids if ours.blob(key) not in (theirs.blob(key), old.blob(key)))
    return [key for key in changed if key not in dropped]


def _is_own(project: Project, entry: Entry) -> bool:
    card = entry.card
    mined = card.origin in MINED_ORIGINS and not card.base
    # Where review is required, only the user's own commits give trusted drafts.
    mine = project.policy.review_required or card.author == project.repo.config.get("user.name")
    return entry.trust == Trust.TRUSTED and not entry.is_outdated and (not mined or mine)
