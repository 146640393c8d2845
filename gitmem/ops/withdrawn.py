"""Notice the lessons that a rewrite took out of their commit messages, and record that for good.

A squash merge also leaves a lesson's commit behind, but withdraws nothing. The difference is that
a rewrite drops the commit from the very branch that had it, or puts another lesson in its place.
"""

from collections.abc import Collection, Sequence

from gitmem.cards.card import Card
from gitmem.cards.likeness import overlap, words_of
from gitmem.git.log import file_changes, reachable, reflog, search_log
from gitmem.git.refs import read_refs
from gitmem.git.trees import dropped_by_branches, dropped_here
from gitmem.history.commits import WINDOW
from gitmem.index.entry import Entry
from gitmem.index.provenance import (
    MESSAGE_ORIGINS,
    WITHDRAWN_FILE,
    Provenance,
    marks_of,
    withdrawn_marks,
)
from gitmem.project import Project
from gitmem.store.card_ref import card_id_of
from gitmem.text import one_line

_ALIKE = 0.5  # A correction shares this much of its wording with the lesson that it replaces.
_MINED = "Mine the history of "


def mining_message(project: Project) -> str:
    """For the commit that stores mined cards. `_dropped_unlogged` reads the branch back."""
    return f"{_MINED}{project.status.head[:10]} on {project.status.branch or 'HEAD'}"


def with_corrections(project: Project, mined: Sequence[Card], near: Sequence[Entry]) -> list[Card]:
    """Each mined card, superseding the accepted cards whose commit was reworded to say it."""
    repo, status = project.repo, project.status
    stated = [e.card for e in near if e.card.origin in MESSAGE_ORIGINS and not e.pending]
    dropped = dropped_here(repo, status.branch) if stated else set()
    left = [card for card in stated if card.commits and dropped.issuperset(card.commits)]

    def is_unsaid(old: Card) -> bool:
        """A rebase drops a commit too, but says its lesson again."""
        said = search_log(repo, [max(old.text.split(), key=len)], status.head, depth=WINDOW)
        return not any(one_line(old.text) in one_line(commit.message) for commit in said)

    def corrected(new: Card) -> Card:
        olders = left if new.origin in MESSAGE_ORIGINS else ()
        ids = (old.id for old in olders if _corrects(new, old) and is_unsaid(old))
        return new._replace(supersedes=(*new.supersedes, *ids))

    return list(map(corrected, mined))


def record_withdrawals(project: Project, new: Collection[str], last_head: str) -> None:
    """Run after mining, with the `new` cards' ids and the commit last mined on this branch."""
    repo, head = project.repo, project.status.head
    provenance = Provenance(repo, project.policy, head, project.index.state.commit_facts)
    if not provenance.has_commits_elsewhere:
        return
    if last_head and not new and not project.network and repo.is_ancestor(last_head, head):
        return
    drafts = project.index.select(pending=True, cites=True)
    elsewhere = filter(provenance.is_stated_elsewhere, drafts)
    if not (left := [entry for entry in elsewhere if not provenance.is_withdrawn(entry.card)]):
        return
    dropped = dropped_by_branches(repo)
    withdrawn = [entry.card for entry in left if dropped.issuperset(entry.card.commits)]
    withdrawn += _dropped_unlogged(project, [entry.card for entry in left])
    if served := [entry.card for entry in left if entry.finding.verdict.is_true]:
        # Another branch may keep the commit, as a backup does, but this one has its code.
        dropped = dropped_here(repo, project.status.branch)
        fresh = [e.card for e in project.index.some(new) if e.card.origin in MESSAGE_ORIGINS]
        withdrawn += [card for card in served if dropped.issuperset(card.commits)]
        withdrawn += [card for card in served if any(_corrects(later, card) for later in fresh)]

    def plan(_: object) -> dict[str, bytes]:
        lines = sorted(set(withdrawn_marks(repo)).union(*map(marks_of, withdrawn)))
        return {WITHDRAWN_FILE: "".join(f"{line}\n" for line in lines).encode()}

    if withdrawn:
        project.store.drafts.update(plan, "Record the lessons that a rewrite withdrew")
        project.update_index()


def _dropped_unlogged(project: Project, cards: Sequence[Card]) -> list[Card]:
    """The cards whose commits are in no branch or reflog, though the branch that had them remains.

    `git filter-repo` leaves them so: it runs no hook, and empties the reflog.
    """
    repo, drafts = project.repo, project.store.drafts
    branches = read_refs(repo, ["refs/heads"])
    held = reachable(repo, [key for card in cards for key in card.commits], [*branches.values()])
    if not (unheld := [card for card in cards if held.isdisjoint(card.commits)]):
        return []
    logged = {step.commit for step in reflog(repo)}
    if not (lost := [card for card in unheld if logged.isdisjoint(card.commits)]):
        return []
    remaining = {ref.removeprefix("refs/heads/") for ref in branches}
    remaining.add(project.status.branch or "HEAD")
    last_mined_on = {
        card_id_of(change.path): commit.subject.rpartition(" on ")[2]
        for commit in reversed(file_changes(drafts.repo, drafts.ref, (), -1))
        if commit.message.startswith(_MINED)
        for change in commit.changes
    }
    return [card for card in lost if last_mined_on.get(card.id) in remaining]


def _corrects(new: Card, old: Card) -> bool:
    """As "…bans a fifth attempt" does "…bans a fourth attempt", at the same file."""
    same_file = {*new.paths, *new.anchored_paths} & {*old.paths, *old.anchored_paths}
    return bool(same_file) and overlap(words_of(new.text), words_of(old.text)) >= _ALIKE
