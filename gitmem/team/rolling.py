"""The rolling proposal: one pull request that gathers what the team learns.

What the default branch teaches is worked out from the remote alone, so a new clone in CI and a
person's old one agree. Each push adds an offer file, whose last line names the memory commit that
it built on and the commits that it spoke for. So nothing is offered twice, whatever the reviewer
made of it.
"""

import hashlib
import json
import re
import time
from collections.abc import Collection, Iterable
from typing import NamedTuple

from gitmem.admit import Known, KnownCards, admit, validate, with_evidence_of
from gitmem.cards.card import MINED_ORIGINS, Card, birth_id
from gitmem.checks.proof import RECENT_COMMITS, mended_by
from gitmem.errors import GitmemError
from gitmem.git.checkout import Revision
from gitmem.git.diffs import Patch, committed_patches
from gitmem.git.log import latest_commits, reachable, read_commits, walk
from gitmem.git.repo import Repo
from gitmem.git.trees import changed_paths
from gitmem.history.commits import WINDOW
from gitmem.index.answers import answered, answers_under
from gitmem.index.entry import Entry
from gitmem.mine.run import cards_in
from gitmem.ops.shareable import PushedCode, mask_drafts
from gitmem.ops.studied import studied_record
from gitmem.project import Project
from gitmem.settings import settings_at
from gitmem.store.accepted import Accepted
from gitmem.store.intake import merged
from gitmem.store.offers import offer_blobs, offer_file, offer_path, placeholder, read_offers
from gitmem.team import proposals, propose
from gitmem.team.proposals import (
    MOST_BY_DEFAULT,
    Proposal,
    as_offered,
    team_tip,
    with_cards,
)
from gitmem.team.propose import LANDED, RefusedError
from gitmem.team.remote import fetch_code

_ATTEMPTS = 5
_MOST_WAITING = 50  # Past this many cards, a clone's new ones wait for the next round.
_SQUASH_DEPTH = 500
_SPOKEN_FOR = r"[0-9a-f]{40,64}:[^\"]+"


class Rolled(NamedTuple):
    proposal: Proposal
    added: int = 0  # Cards that this run added or changed.
    withdrawn: int = 0


def roll(project: Project, remote: str | None, *, landed: bool, own: bool, dry_run: bool) -> Rolled:
    """Add what the default branch teaches, or this clone's own cards, or both.

    If another run or a reviewer pushes first, it starts again from what they pushed.
    """
    tried_on, refusal = None, GitmemError("the proposal is too busy to update", "Try again.")
    for _ in range(_ATTEMPTS):
        pushed_to = propose.catch_up(project, remote)
        if (state := (team_tip(project), proposals.fetched_proposals(project))) == tried_on:
            break
        # Only for `landed`: moving the code's tracking branch unasked would defeat a user's
        # `push --force-with-lease`.
        if landed or not proposals.pushed_code(project):
            fetch_code(project, whole=landed)
        round_ = _Round(project, pushed_to)
        if landed:
            round_.add_landed()
        if own:
            round_.add_own()
        try:
            return round_.finish(dry_run=dry_run)
        except RefusedError as error:
            tried_on, refusal = state, error
    raise refusal


class _Round:
    """The changes that one run makes to the rolling proposal."""

    def __init__(self, project: Project, remote: str) -> None:
        code = proposals.pushed_code(project)
        assert code
        self.project, self.code = project, code
        self.proposal, others = _open_rolling(project, remote)
        self.closed = proposals.closed_offers(project)
        blobs = [blob for proposal in (self.proposal, *others) for blob in proposal.offers]
        offers = proposals.offer_files(project, [*blobs, *self.closed.values()], team_tip(project))
        self.spoken_for = set(re.findall(_SPOKEN_FOR, b"".join(offers).decode("latin-1")))
        self.known = {key: placeholder(key, *row) for key, row in read_offers(offers).items()}
        accepted = Accepted(project.store.accepted, self.proposal.tip or None, team_tip(project))
        accepted.preload(accepted.versions)
        for side in (accepted.deleted, accepted.theirs, accepted.ours):
            self.known |= {key: _merged_card(accepted, key) for key in side.files}
        self.cards: dict[str, Card] = {}  # New and changed ones.
        self.keys: list[str] = []  # What these speak for, each as `commit:digest`.
        self.own: list[str] = []
        self.withdrawn: set[str] = set()
        self.lost_keys: set[str] = set()

    def add_landed(self) -> None:
        repo, code = self.project.repo, self.code
        settings = settings_at(repo, code.commit)
        commits = list(walk(repo, code.commit, limit=WINDOW))
        mined = admit(cards_in(repo, code, commits, settings.ignore, network=True), code)[0]
        self._withdraw_lost({card.id: card for card in mined})
        self._add_lessons(mined)
        for answer in answers_under(repo, code.commit):
            for card in (self.known | self.cards).values():
                key = f"{answer.commit}:{birth_id(card.id, ())}"
                if not answer.is_about(card.id) or key in self.spoken_for:
                    continue
                if (after := answered(card, [answer], repo)) != card:
                    self.cards[card.id] = validate(with_evidence_of(after, after))  # Caps anchors.
                    self.keys.append(key)
        # What was retired before the team ever had it is nothing to review.
        self.cards = {k: c for k, c in self.cards.items() if k in self.known or not c.retired}

    def _withdraw_lost(self, mined: dict[str, Card]) -> None:
        """Take out what rests on commits that a force-push removed from the default branch."""
        project, waiting = self.project, self.proposal.cards
        text = b"".join(proposals.offer_files(project, self.proposal.offers)).decode("latin-1")
        keys = re.findall(_SPOKEN_FOR, text)
        cited = {key.partition(":")[0] for key in keys}
        cited.update(*(entry.card.commits for entry, before in waiting if not before))
        lost = cited - reachable(project.repo, sorted(cited), [self.code.commit])
        self.lost_keys = {key for key in keys if key.partition(":")[0] in lost}
        for entry, before in waiting:
            card = entry.card
            answers = {key for key in keys if key.endswith(f":{birth_id(card.id, ())}")}
            is_orphan = not before and card.commits and lost.issuperset(card.commits)
            if is_orphan and card.id in mined:  # It was only rebased: keep the reviewer's edits.
                self.cards[card.id] = card._replace(commits=mined[card.id].commits)
                self.keys.append(_key(mined[card.id]))
            elif is_orphan or answers & self.lost_keys:
                self.withdrawn.add(card.id)
                self.lost_keys |= answers
                del self.known[card.id]
                if before:
                    self.known[card.id] = before
        self.spoken_for -= self.lost_keys

    def _add_lessons(self, mined: Iterable[Card]) -> None:
        """Each labelled lesson, and as many inferred ones as make a short review."""
        project = self.project
        private = project.store.made_private.snapshot().files
        forgotten = [entry.card for entry in project.index.select(retired=True, pending=True)]
        seen = KnownCards(Known(card, open=False) for card in (*self.known.values(), *forgotten))
        fresh = [
            card
            for card in mined
            if card.id not in private and _key(card) not in self.spoken_for
            if not seen.duplicate_of(card)
        ]
        for entry, _ in as_offered(project, fresh):
            is_told = entry.live and entry.is_renderable
            fits = entry.is_labelled or self._size() < MOST_BY_DEFAULT
            if is_told and fits and not seen.duplicate_of(entry.card):
                seen.add(Known(entry.card, open=False))
                self.cards[entry.id] = entry.card
                self.keys.append(_key(entry.card))

    def add_own(self) -> None:
        """This clone's drafts. One about work that has not been merged waits until it has."""
        project = self.project
        shared = project.store.accepted.at(team_tip(project)).files
        contents, private = project.store.read(), project.store.made_private.snapshot().files
        for entry, before in self.proposal.cards:
            own = contents.drafts.readable(entry.id)
            is_taken_back = own.retired if own else entry.id in private
            if is_taken_back and not before and entry.card.origin not in MINED_ORIGINS:
                self.withdrawn.add(entry.id)
        seen = KnownCards(Known(card, open=False) for card in (self.known | self.cards).values())
        cards, pushed = [], PushedCode(project)
        for entry in project.from_store(e for e in proposals.unshared(project) if e.pending):
            if pushed.copies_unpushed(entry.card):  # Nobody may be there to read it first.
                continue
            card = pushed.card(entry.card)
            if card.id in shared:
                cards.append(card)
            # `add_landed` offers what was mined, and an import may be a file of private notes.
            elif card.origin not in (*MINED_ORIGINS, "import"):
                is_new = card.supersedes or not seen.duplicate_of(card)
                if is_new and (landed := self._citing_landed(entry._replace(card=card))):
                    cards.append(landed)
        latest = (card._replace(anchors=card.anchors[-1:]) for card in cards)
        holding = {entry.id for entry, _ in as_offered(project, latest) if entry.live}
        for card in (card for card in cards if card.retired or card.id in holding):
            if card.id not in self.cards and (card.id in shared or self._size() < _MOST_WAITING):
                self.cards[card.id] = card
                self.own.append(card.id)

    def _citing_landed(self, entry: Entry) -> Card | None:
        """The card with its commits as the default branch has them; None if it lacks any."""
        repo, tip, card = self.project.repo, self.code.commit, entry.card
        commits = [_landed_as(repo, commit, self.code) for commit in card.commits]
        is_code_check = card.check and not card.check.command
        if is_code_check and not any(commits) and card.origin != "person":
            # Its fix was committed later, or was reworked. The check itself can find it.
            recent = read_commits(repo, latest_commits(repo, tip, RECENT_COMMITS) or [])
            day = "%Y-%m-%d"
            since = [
                c for c in recent if time.strftime(day, time.localtime(c.time)) >= card.created
            ]
            commits = [mended_by(self.project, [entry], since).get(card.id, "")]
        return card._replace(commits=tuple(dict.fromkeys(commits))) if all(commits) else None

    def _size(self) -> int:
        waiting = {offered.entry.id for offered in self.proposal.cards} - self.withdrawn
        return len(waiting | self.cards.keys())

    def finish(self, *, dry_run: bool) -> Rolled:
        project, gone = self.project, self.withdrawn | self.cards.keys()
        kept = [offered for offered in self.proposal.cards if offered.entry.id not in gone]
        new = as_offered(project, self.cards.values())
        proposal = self.proposal._replace(cards=(*kept, *new))
        if not dry_run and (gone or _would_conflict(project, proposal)):
            proposal = self._push(proposal, offer_file((e.card, e.paths) for e, _ in new))
        elif not dry_run:
            propose.record_offers(project, proposal.remote)
        return Rolled(proposal, len(new), len(self.withdrawn - self.cards.keys()))

    def _push(self, proposal: Proposal, offer: bytes) -> Proposal:
        project, repo, store = self.project, self.project.repo, self.project.store
        base = propose.memory_base(project)
        parent = merged(store, proposal.tip, base, "Merge the team's memory") or base
        ours, shared = store.accepted.at(parent), store.accepted.at(base)
        # Once merged without their cards, the offers of a closed proposal decline them for all.
        changes = {path: repo.objects.read(blob) for path, blob in self.closed.items()}
        changes |= studied_record(project)
        changes |= {ours.path(key): shared.data(key) for key in self.withdrawn}
        for path, blob in offer_blobs(repo, parent).items():
            if self.withdrawn and blob in proposal.offers:
                earlier = repo.objects.read(blob) or b""
                changes[path] = _without(earlier, self.withdrawn, self.lost_keys)
        for card in self.cards.values():
            changes |= ours.change(card._replace(base={}))
        offer += f"{json.dumps({'memory': base, 'commits': sorted(self.keys)})}\n".encode()
        name = f"{LANDED}-{hashlib.sha256(offer).hexdigest()[:10]}"
        changes[offer_path(name)] = offer
        # A squash merge leaves the last round's branch behind, and the new round replaces it.
        old = not proposal.tip and repo.resolve(proposal.fetched_ref)
        proposal = propose.push_changes(project, proposal, parent, changes, replacing=old or "")
        if self.own:
            mask_drafts(project, self.own)
            propose.mark_offered(project, name, proposal.tip)
        return proposal


def _open_rolling(project: Project, remote: str) -> tuple[Proposal, list[Proposal]]:
    """The rolling proposal, empty if none is open, and the other open ones."""
    waiting = proposals.open_proposals(project)
    others = [found for found in waiting if (found.remote, found.name) != (remote, LANDED)]
    for proposal in (found for found in waiting if found not in others):
        # One that was built on memory since rewritten would bring back what was purged.
        if not any(proposals.predates_rewrite(project, blob) for blob in proposal.offers):
            return with_cards(project, proposal), others
    return Proposal(remote, LANDED), others


def _merged_card(accepted: Accepted, card_id: str) -> Card:
    try:
        return accepted.card(card_id) or Card("", id=card_id)
    except GitmemError:
        return Card("", id=card_id, retired="unreadable")


def _key(lesson: Card) -> str:
    """Unlike its id, this stays the same when the lesson's files move."""
    return f"{lesson.commits[0]}:{birth_id(lesson.text, ())}"


def _without(offer: bytes, ids: Collection[str], keys: Collection[str]) -> bytes:
    """An offer file as if these had never been offered, so that they do not count as declined."""
    rows = [row for row in offer.splitlines(True) if read_offers([row]).keys().isdisjoint(ids)]
    text = b"".join(rows).decode("latin-1")
    return re.sub(_SPOKEN_FOR, lambda key: "" if key[0] in keys else key[0], text).encode("latin-1")


def _landed_as(repo: Repo, commit: str, code: Revision) -> str:
    """The commit, or the squash or rebase that made most of its changes; empty if none landed."""
    if reachable(repo, [commit], [code.commit]):
        return commit
    patches = committed_patches(repo, [commit])
    later = latest_commits(repo, f"{commit}..{code.commit}", _SQUASH_DEPTH)
    if not (later and (own := _changed_lines(patches))):
        return ""
    theirs = committed_patches(repo, later, {patch.path for patch in patches})
    for candidate in dict.fromkeys(patch.commit for patch in reversed(theirs)):
        if 2 * len(own & _changed_lines(p for p in theirs if p.commit == candidate)) > len(own):
            return candidate
    return ""


def _changed_lines(patches: Iterable[Patch]) -> set[tuple[str, str]]:
    rows = ((patch.path, row) for patch in patches for row in patch.text.splitlines())
    return {(path, row) for path, row in rows if row.startswith(("+", "-")) and row[1:].strip()}


def _would_conflict(project: Project, proposal: Proposal) -> bool:
    """Whether the memory has since changed a file that the proposal changes too."""
    repo, memory = project.repo, team_tip(project) or ""
    if not (start := proposal.tip and repo.merge_base(proposal.tip, memory)):
        return False
    both = changed_paths(repo, start, proposal.tip) & changed_paths(repo, start, memory)
    return bool(both & changed_paths(repo, proposal.tip, memory))
