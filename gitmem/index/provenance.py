"""What history says about a card's source commits: whose they are, and whether they still stand."""

import re
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from gitmem.cards.card import MINED_ORIGINS, Card, Tier, Trust
from gitmem.git.log import Commit, ReflogStep, reachable, reflog, search_log
from gitmem.git.repo import Repo, decode
from gitmem.git.trees import stamps_between
from gitmem.history.commits import History
from gitmem.history.kinds import reverted_by
from gitmem.index.entry import Entry
from gitmem.store.card_ref import drafts_ref
from gitmem.store.policy import Policy

# What is known of a commit, as bits. `_ON_DEFAULT` stays set once it has been seen there.
_OWN, _ON_DEFAULT, _UNDER_HEAD, _REWORDED = 1, 2, 4, 8
MESSAGE_ORIGINS = ("trailer", "message", "revert")
_AMEND, _AMEND_DEPTH = "amend! ", 500
_EARLIEST = "1971-01-01"
WITHDRAWN_FILE = ".claude/withdrawn-lessons"  # In the drafts, so that it outlives the index.
# Actions in the reflog.
_WRITTEN = r"commit(?: \((?:initial|amend|merge)\))?:|revert:|merge [^:]*: Merge made"
_COPIED = (
    r"[^:]*\((?:pick|reword|edit|squash|fixup|continue)\):|(?:commit \()?cherry-pick\)?:(?! fast)"
)
# `git history` and `git filter-branch` replace many commits, and log only the new tip.
_REPLACED = r"(?:reword|split|fixup|drop): |filter-branch: "
_REWORDING = r"[^:]*\((?:amend|reword)\):"


class CommitFacts(NamedTuple):
    """What was found out, as of one HEAD and one state of the default branch."""

    policy: str
    head: str
    default_tips: list[str]
    bits: dict[str, int]  # For each commit that a card rests on.
    reverts: dict[str, list[str]]  # For each revert, its date and then the commits that it undoes.
    amends: dict[str, str]  # For each `amend!` commit, the one whose message it will replace.
    reverts_since: str = ""  # The day back to which reverts were looked for.
    withdrawn: Sequence[str] = ()  # As `withdrawn_marks` gave them.


def rests_on_commits(entry: Entry) -> bool:
    """Whether nobody has vouched for this card, so that it is only as good as its commits."""
    card = entry.card
    derived = card.origin in MINED_ORIGINS or (card.origin == "model" and bool(card.commits))
    return derived and entry.tier == Tier.PROJECT and entry.is_unedited_draft


def _rests_on_messages(entry: Entry) -> bool:
    card = entry.card
    return card.origin in MESSAGE_ORIGINS and bool(card.commits) and rests_on_commits(entry)


def marks_of(card: Card) -> list[str]:
    """The lines of `WITHDRAWN_FILE` which say that none of a card's commits states it any more."""
    return [f"{card.id} {commit}" for commit in card.commits]


def withdrawn_marks(repo: Repo) -> list[str]:
    return decode(drafts_ref(repo).read_file(WITHDRAWN_FILE)).splitlines()


class Provenance:
    """Given the facts of an earlier run, it finds out only what may have changed since."""

    def __init__(
        self, repo: Repo, policy: Policy, head: str, facts: CommitFacts | None = None
    ) -> None:
        self._repo, self._policy, self._head = repo, policy, head
        self._rules = repr([policy.remote, policy.default_branch, policy.review_required])
        self.facts = facts or CommitFacts("", head, [], {}, {}, {})
        self._withdrawn = set(self.facts.withdrawn)

    @cached_property
    def _history(self) -> History:
        return History(self._repo, self._head)

    @property
    def has_commits_elsewhere(self) -> bool:
        """Whether any card rests on a commit that is not under HEAD."""
        return not all(bits & _UNDER_HEAD for bits in self.facts.bits.values())

    def advance(self) -> bool:
        """Catch up with HEAD and the default branch. Returns whether any answer may differ."""
        facts = self.facts
        before = (dict(facts.bits), dict(facts.reverts), dict(facts.amends))
        if facts.policy != self._rules:
            self.facts = CommitFacts(self._rules, self._head, [], {}, {}, {})
            return True
        self._follow_head()
        if facts.default_tips != self._policy.default_tips:
            self._mark_default([key for key, bits in facts.bits.items() if not bits & _ON_DEFAULT])
        self._read_withdrawn()
        after = (facts.bits, self.facts.reverts, self.facts.amends)
        return before != after or facts.withdrawn != self.facts.withdrawn

    def learn(self, entries: Collection[Entry]) -> None:
        """Find out what `trust` and `objection` will need for these cards."""
        bits, since = self.facts.bits, self.facts.reverts_since
        dates = [_since(entry.card) for entry in entries if entry.card.commits]
        if dates and self._head and (not since or min(dates) < since):
            since = min(dates)
            self._note_undoings(since)
        cited = {commit for e in entries if rests_on_commits(e) for commit in e.card.commits}
        if new := sorted(cited - bits.keys()):
            under_head = self._history.contains(new)
            bits |= {commit: _UNDER_HEAD if commit in under_head else 0 for commit in new}
            self._mark_default(new)
            if self._policy.remote or len(under_head) < len(new):
                self._mark_from_reflog(new)
            self._read_withdrawn()
        self.facts = self.facts._replace(
            head=self._head, default_tips=self._policy.default_tips, reverts_since=since
        )

    def trust(self, entry: Entry) -> Trust:
        if not rests_on_commits(entry) or self._policy.remote is None:
            return Trust.TRUSTED
        # Each commit of a mined card says the whole lesson. A model drew on all of them at once.
        vouch = all if entry.card.origin == "model" else any
        known = [self.facts.bits[commit] for commit in entry.card.commits]
        if vouch(bits & _OWN for bits in known):
            return Trust.TRUSTED
        if vouch(bits & (_OWN | _ON_DEFAULT) for bits in known):
            # A model's draft was written in this clone, from code that the team has merged.
            waits = self._policy.review_required and entry.card.origin != "model"
            return Trust.UNREVIEWED if waits else Trust.TRUSTED
        return Trust.FOREIGN

    def objection(self, entry: Entry) -> str:
        """Why history withholds a card that the code would allow; empty if it does not."""
        card = entry.card
        if not card.commits or card.origin == "coupling":
            return ""
        if self.facts.reverts and all(undone := [self._revert_of(c, card) for c in card.commits]):
            return f"its commit {card.commits[-1][:10]} was reverted by {undone[-1][:10]}"
        if not rests_on_commits(entry) or self._any(card, _UNDER_HEAD):
            return ""
        # With no code to look for, only the commit can tell that the lesson has landed.
        if not any(anchor.code for group in card.anchors for anchor in group):
            return f"its commit {card.commits[-1][:10]} is not on this branch"
        return ""

    def is_reworded(self, entry: Entry) -> bool:
        """Whether this draft rests on commit messages, all of which were replaced."""
        if not _rests_on_messages(entry):
            return False
        card = entry.card
        reworded = all(self.facts.bits[commit] & _REWORDED for commit in card.commits)
        has_left = not self._any(card, _UNDER_HEAD) and (reworded or self.is_withdrawn(card))
        return has_left or {*card.commits} <= {*self.facts.amends.values()}

    def is_stated_elsewhere(self, entry: Entry) -> bool:
        """Whether this draft rests on commit messages, none of which is under HEAD."""
        return _rests_on_messages(entry) and not self._any(entry.card, _UNDER_HEAD)

    def is_withdrawn(self, card: Card) -> bool:
        return self._withdrawn.issuperset(marks_of(card))

    def _read_withdrawn(self) -> None:
        if self.has_commits_elsewhere:
            self.facts = self.facts._replace(withdrawn=withdrawn_marks(self._repo))
            self._withdrawn = set(self.facts.withdrawn)

    def _any(self, card: Card, bit: int) -> bool:
        return any(self.facts.bits.get(commit, 0) & bit for commit in card.commits)

    def _revert_of(self, commit: str, card: Card) -> str:
        """The revert that undoes a commit and has not been undone itself."""
        for revert, (date, *targets) in self.facts.reverts.items():
            named = any(commit.startswith(key) or key.startswith(commit) for key in targets)
            if named and date >= _since(card) and not self._revert_of(revert, card):
                return revert
        return ""

    def _follow_head(self) -> None:
        facts = self.facts
        if facts.head == self._head:
            return
        was = {commit for commit, bits in facts.bits.items() if bits & _UNDER_HEAD}
        under_head = self._history.contains(facts.bits)
        for commit in was ^ under_head:
            facts.bits[commit] ^= _UNDER_HEAD
        if departed := was - under_head:
            self._mark_from_reflog(departed)
        if facts.reverts_since:
            self._note_undoings(facts.reverts_since)

    def _note_undoings(self, since: str) -> None:
        reverts, amends = {}, {}
        for commit in self._history.verdicts(since):
            if commit.message.startswith(_AMEND):
                amends[commit.id] = self.facts.amends.get(commit.id) or self._amended_by(commit)
            elif (reverted := reverted_by(commit.message)) and reverted.ids:
                reverts[commit.id] = [commit.committed, *reverted.ids]
        self.facts = self.facts._replace(reverts=reverts, amends=amends)

    def _amended_by(self, amend: Commit) -> str:
        """`commit --fixup=reword:` names its target by subject, and wins at the next autosquash."""
        subject = amend.subject.removeprefix(_AMEND)
        earlier = search_log(self._repo, [subject], f"{amend.id}^", depth=_AMEND_DEPTH)
        return next((c.id for c in earlier if c.subject in (subject, _AMEND + subject)), "none")

    def _mark_default(self, commits: Sequence[str]) -> None:
        tips = self._policy.default_tips if self._policy.remote else ()
        for commit in reachable(self._repo, commits, tips):
            self.facts.bits[commit] |= _ON_DEFAULT

    def _mark_from_reflog(self, commits: Iterable[str]) -> None:
        own, reworded = read_reflog(self._repo)
        for commit in commits:
            self.facts.bits[commit] |= _OWN if commit in own else 0
            self.facts.bits[commit] |= _REWORDED if commit in reworded else 0


def trusted_commits(
    repo: Repo, policy: Policy, commits: Collection[str], *, asked: bool = False
) -> set[str]:
    """The commits made here, and those on the default branch unless the team requires review.

    Review governs what is said unasked: whoever `asked` may read all of the default branch.
    """
    others = set(commits) if policy.remote else set()
    if others and (asked or not policy.review_required):
        others -= reachable(repo, sorted(others), policy.default_tips)
    if others:
        others -= read_reflog(repo).own
    return set(commits) - others


class Reflog(NamedTuple):
    own: set[str]
    reworded: set[str]  # Commits whose message the user has since replaced.


def read_reflog(repo: Repo) -> Reflog:
    steps = reflog(repo)
    own = {step.commit for step in steps if re.match(_WRITTEN, step.action)}
    # Rebasing someone else's commit does not make its message ours.
    stamps = {step.stamp for step in steps if step.commit in own}
    own |= {s.commit for s in steps if s.stamp in stamps and re.match(_COPIED, s.action)}

    replaced, next_on_ref = set(), dict[str, ReflogStep]()
    for step in steps:
        ref = step.selector.rpartition("@{")[0]
        later, next_on_ref[ref] = next_on_ref.get(ref), step
        if later and later.message != step.message and re.match(_REWORDING, later.action):
            replaced.add((step.stamp, step.message))
        if later and ref != "HEAD" and re.match(_REPLACED, later.action):
            copies = stamps_between(repo, step.commit, later.commit)
            own |= {commit for commit, stamp in copies.items() if stamp in stamps}
    return Reflog(own, {step.commit for step in steps if (step.stamp, step.message) in replaced})


def _since(card: Card) -> str:
    """The day that a card was written. A revert from before it is no news to its author."""
    known = re.match(r"20\d\d-[01]\d-[0-3]\d", card.created)
    return known[0] if known else _EARLIEST
