"""Offer drafts for review on a branch of their own, and carry out a reviewer's decisions."""

import re
import time
from collections.abc import Collection, Sequence
from contextlib import suppress

from gitmem.admit import validate
from gitmem.cards.card import Card, short_id
from gitmem.errors import GitError, GitmemError
from gitmem.git.refs import fetch_refs, push_commit, swap_ref
from gitmem.git.trees import Changes, commit_tree, edit_tree
from gitmem.index.entry import Entry
from gitmem.ops.accept import refuse_private
from gitmem.ops.edit import retire_drafts
from gitmem.ops.rules import update_rules
from gitmem.ops.shareable import PushedCode, mask_drafts
from gitmem.ops.studied import studied_record
from gitmem.project import Project
from gitmem.store.card_ref import card_id_of
from gitmem.store.intake import is_rewritten, keep_as_drafts, our_changes, take_in, tips_of
from gitmem.store.layout import founding_files
from gitmem.store.location import NOTES_REF, OFFERED
from gitmem.store.offers import OFFERS_FOLDER, offer_blobs, offer_file, offer_path
from gitmem.store.privacy import refuse_secrets
from gitmem.team import proposals
from gitmem.team.forge import push_options
from gitmem.team.proposals import FETCHED_OFFERS, OFFERS_REF, Offered, Proposal, team_tip
from gitmem.team.remote import fetch, fetch_code, send, team_remote_of, workflows_at
from gitmem.team.share import AFTER_A_REWRITE, REWRITTEN, fetch_memory

LANDED = "landed"  # The name of the rolling proposal.
CLOSED = "its proposal was closed without a merge"


class RefusedError(GitmemError):
    """The remote would not take a push, perhaps because someone else's came first."""


def catch_up(project: Project, chosen_remote: str | None) -> str:
    """Fetch the memory and the proposals. Returns the remote that proposals go to.

    With a fork that is `origin`, while memory is read from `upstream`.
    """
    config = project.repo.config
    if chosen_remote and f"remote.{chosen_remote}.url" not in config:
        raise GitmemError(f"there is no remote named {chosen_remote!r}", "See `git remote`.")
    # A proposal carries the whole memory, so `origin` is not assumed to be any other remote's fork.
    fork = "origin" if project.policy.remote == "upstream" else None
    names = (chosen_remote, *map(config.get, ("gitmem.pushremote", "remote.pushdefault")), fork)
    remote = next((n for n in names if n and f"remote.{n}.url" in config), team_remote_of(project))
    # Before the branches, or an offer that is pushed between the two fetches would seem closed.
    fetch_refs(project.repo, remote, [f"+{OFFERS_REF}*:{FETCHED_OFFERS}*"])
    fetch_memory(project)
    if project.policy.ref == NOTES_REF:
        raise GitmemError(
            "a pull request needs a branch, and this memory is kept in notes",
            "Use `git mem accept` and `git mem push`, or move it with `git mem migrate branch`.",
        )
    if remote != project.policy.remote:
        fetch(project.repo, remote, project.policy.branch)
    if is_rewritten(project.store, tips_of(project.store)):
        raise GitmemError(f"{REWRITTEN}, so nothing was proposed", AFTER_A_REWRITE)
    take_in(project.store)
    project.update_index()
    closed = proposals.declined_ids(project) - proposals.offered_ids(
        project, proposals.open_proposals(project)
    )
    if drafts := [entry.id for entry in project.index.some(closed) if entry.is_unedited_draft]:
        retire_drafts(project, dict.fromkeys(drafts, CLOSED), "Retire declined drafts")
    return remote


def choose(project: Project, typed: Sequence[str], remote: str, name: str | None) -> Proposal:
    """A proposal of these drafts, or of the user's own. Nothing is published yet."""
    if typed:
        accepted = proposals.unpushed(project)
        entries = [_checked(entry, accepted) for entry in project.find(typed)]
    else:
        entries = project.from_store(proposals.unshared(project)[: proposals.MOST_BY_DEFAULT])
    shared = project.store.accepted.at(team_tip(project))
    masked = map(PushedCode(project).entry, entries)
    cards = tuple(Offered(entry, shared.readable(entry.id)) for entry in masked)
    return Proposal(remote, _name(project, name), cards=cards)


def publish(project: Project, proposal: Proposal) -> tuple[Proposal, Changes]:
    """Push it. Returns it, with no `tip` if it held nothing, and the workflows that stayed here."""
    repo, store = project.repo, project.store
    (local, fetched, _), accepted = tips_of(store), proposals.unpushed(project)
    entries = [offered.entry for offered in proposal.cards]
    # Cards that were accepted but could not be pushed now wait for the review like any others,
    # and so do the other files that would go with their commits, such as a workflow.
    withdraw = any(entry.id in accepted for entry in entries) or not (accepted or entries)
    if not (entries or (withdraw and local and fetched)):
        return proposal, {}
    base, contents = memory_base(project), store.read()
    ours = our_changes(store, local, base) if withdraw and local else {}
    changes = {path: data for path, data in ours.items() if not card_id_of(path)}
    shared = store.accepted.at(base)
    for entry in entries:
        layout = contents.drafts.data(entry.id) or contents.accepted.layout(entry.id)
        changes |= shared.change(entry.card._replace(base={}), layout)
        changes[offer_path(proposal.name)] = offer_file((e.card, e.paths) for e in entries)
    if not changes:
        return proposal, {}
    proposal = push_changes(project, proposal, base, {**changes, **studied_record(project)})
    if entries:
        mask_drafts(project, [entry.id for entry in entries])
        keep_as_drafts(store, {*(e.id for e in entries), *(accepted if withdraw else ())}, shared)
        mark_offered(project, proposal.name, proposal.tip)
    differing = workflows_at(repo, local, proposal.tip or base)
    unsent = {path: changes[path] for path in differing if path in changes}
    if withdraw:
        rest = store.accepted.commit([base], unsent, "Change the workflows") if unsent else base
        store.accepted.must_move(local, rest)
    take_in(store)
    project.update_index()
    return proposal, unsent


def memory_base(project: Project) -> str:
    """The team's memory, or else a first commit that `push_changes` will publish for it."""
    store = project.store
    return team_tip(project) or store.accepted.commit([], founding_files(store), "Start the memory")


def push_changes(
    project: Project,
    proposal: Proposal,
    parent: str,
    changes: Changes,
    message: str = "",
    replacing: str = "",
) -> Proposal:
    """Commit the changes on `parent`, and push that as the proposal's branch."""
    repo, store, memory = project.repo, project.store, team_tip(project)
    changes = {**founding_files(store, parent), **changes}
    commit = store.accepted.commit([parent], changes, message or proposal.title)
    refuse_secrets(repo, commit, memory)
    team, ref = team_remote_of(project), f"refs/heads/{proposal.branch}"
    if not memory and (refusal := send(repo, team, parent, store.location.ref)):
        hint = "Someone who may push there must run `git mem propose` or `git mem push` first."
        raise RefusedError(f"cannot start the memory branch on {team}: {refusal}", hint)
    options = push_options(project, proposal)
    if refusal := send(repo, proposal.remote, commit, ref, parent, options, replacing):
        hint = "To propose from a fork, give --remote."
        raise RefusedError(f"{proposal.remote} refused {proposal.branch}: {refusal}", hint)
    project.update_index()  # `team_tip` may have moved.
    record_offers(project, proposal.remote)
    return proposal._replace(tip=repo.resolve(proposal.fetched_ref) or "")


def mark_offered(project: Project, name: str, commit: str) -> None:
    """Note what was offered, to tell the drafts' later edits from the reviewer's."""
    swap_ref(project.repo, OFFERED + name, project.repo.resolve(OFFERED + name), commit)


def record_offers(project: Project, remote: str) -> None:
    """Add the open offers to the remote's `OFFERS_REF`. If it refuses, the next run tries again.

    What a model studied goes there too, as a run that finds no card has no pull request to use.
    """
    repo, old = project.repo, project.repo.resolve(FETCHED_OFFERS)
    wanted = proposals.closed_offers(project)
    for proposal in (
        found for found in proposals.open_proposals(project) if found.remote == remote
    ):
        offers = offer_blobs(repo, proposal.tip).items()
        wanted |= {path: blob for path, blob in offers if blob in proposal.offers}
    studied = studied_record(project)
    if studied or not wanted.items() <= offer_blobs(repo, old).items():
        files = {path: repo.objects.read(blob) for path, blob in wanted.items()}
        tree = edit_tree(repo, None, {**files, **studied})
        commit = commit_tree(repo, tree, [old] if old else [], "Record offers", publishable=True)
        if not push_commit(repo, remote, commit, OFFERS_REF):
            swap_ref(repo, FETCHED_OFFERS, old, commit)


def inbox(project: Project) -> list[Proposal]:
    """The open proposals with their cards; as last fetched, if the remote cannot be reached."""
    if proposals.open_proposals(project):
        with suppress(GitError):  # A plain `git fetch` leaves the branches of closed ones behind.
            catch_up(project, None)
            fetch_code(project)
    return [
        proposals.with_cards(project, proposal) for proposal in proposals.open_proposals(project)
    ]


def revise(
    project: Project,
    proposal: Proposal,
    offered: Offered,
    card: Card | None,
    layout: bytes | None = None,
) -> Proposal:
    """Push a new version of one of its cards to the proposal's branch, or with None decline it."""
    ours, shared = map(project.store.accepted.at, (proposal.tip, team_tip(project)))
    key = offered.entry.id
    changes = ours.change(validate(card), layout) if card else {ours.path(key): shared.data(key)}
    rest = (other for other in proposal.cards if other.entry.id != key)
    new = [offered._replace(entry=offered.entry._replace(card=card))] if card else []
    message = f"{'Edit' if card else 'Decline'} {key} in review"
    revised = proposal._replace(cards=(*rest, *new))
    return proposals.with_cards(
        project, push_changes(project, revised, proposal.tip, changes, message)
    )


def merge(project: Project, proposal: Proposal, accepted: Collection[str]) -> str:
    """Push these of its cards to the team's memory. Returns why the remote refused, if it did.

    When no card is left undecided, that merges the proposal. Files that are not cards were never
    shown, so they wait for the pull request.
    """
    store, memory = project.store, team_tip(project) or ""
    changes, founding = our_changes(store, proposal.tip, memory), founding_files(store, memory)
    taken = {path: data for path, data in changes.items() if card_id_of(path) in accepted}
    if all(offered.entry.id in accepted for offered in proposal.cards):
        taken |= {p: data for p, data in changes.items() if p.startswith(f"{OFFERS_FOLDER}/")}
        taken |= founding
    if not taken:
        return ""
    parents = [memory, proposal.tip] if changes.items() <= taken.items() else [memory]
    commit = store.accepted.commit(parents, taken, f"Accept cards from {proposal.branch}")
    refuse_secrets(project.repo, commit, memory)
    refusal = send(project.repo, team_remote_of(project), commit, store.location.ref)
    take_in(store)
    update_rules(project)
    return refusal


def _checked(entry: Entry, accepted: Sequence[str]) -> Entry:
    name = short_id(entry.id)
    refuse_private([entry])
    if entry.card.conflicts:
        raise GitmemError(f"card {name} has rival edits", f"Settle them: git mem show {name}")
    if not entry.pending and entry.id not in accepted:
        raise GitmemError(f"the team has card {name} as it is", "There is nothing to propose.")
    return entry


def _name(project: Project, chosen: str | None) -> str:
    names = [LANDED, *(proposal.name for proposal in proposals.fetched_proposals(project))]
    taken = {*map(offer_path, names), *offer_blobs(project.repo, team_tip(project))}
    taken.update(proposals.closed_offers(project))
    if chosen is not None:
        if not re.fullmatch(r"\w+(?:[.-]\w+)*(?<!\.lock)", chosen):
            raise GitmemError(f"{chosen[:40]!r} cannot name a branch", "Use letters, digits and -.")
        if offer_path(chosen) in taken:
            raise GitmemError(f"the name {chosen} is taken by a proposal", "Choose another.")
        return chosen
    who = "-".join(re.findall(r"[a-z0-9]+", project.repo.config.get("user.name", "").lower()))
    stem = f"{who[:30].strip('-') or 'cards'}-{time.strftime('%Y%m%d')}"
    free = (f"{stem}-{number}" for number in range(1, len(taken) + 2))
    return next(name for name in free if offer_path(name) not in taken)
