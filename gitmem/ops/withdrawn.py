"""Notice the lessons that a rewrite took out of their commit messages, and record that for good.

A squash merge also leaves a lesson's commit behind, but withdraws nothing. The difference is that
a rewrite drops the commit from the very branch that had it, or puts another lesson in its place.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence

from gitmem.cards.card import Card
from gitmem.git.log import file_changes, reachable, reflog, search_log
from gitmem.git.refs import read_refs
from gitmem.git.trees import dropped_commits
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

_MINING = "Mine the history of "
_ALIKE = 0.5  # A correction shares this much of its wording with the lesson that it replaces.


def mining_subject(project: Project) -> str:
    """It names the branch, to tell a rewrite by once the reflog is gone."""
    return f"{_MINING}{project.status.head[:10]} on {project.status.branch or 'HEAD'}"


def with_corrections(project: Project, mined: Sequence[Card], near: Sequence[Entry]) -> list[Card]:
    """Each mined card, superseding the accepted cards whose commit was reworded to say it."""
    repo, status = project.repo, project.status
    stated = [e.card for e in near if e.card.origin in MESSAGE_ORIGINS and not e.pending]
    dropped = dropped_commits(repo, status.branch) if stated else set()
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
    withdrawn = _dropped_everywhere(project, left)
    if served := [entry.card for entry in left if entry.finding.verdict.is_true]:
        # Another branch may keep the commit, as a backup does, but this one has its code.
        dropped = dropped_commits(repo, project.status.branch)
        fresh = [e.card for e in project.index.some(new) if e.card.origin in MESSAGE_ORIGINS]
        withdrawn += [card for card in served if dropped.issuperset(card.commits)]
        withdrawn += [card for card in served if any(_corrects(one, card) for one in fresh)]

    def plan(_: object) -> dict[str, bytes]:
        lines = sorted(set(withdrawn_marks(repo)).union(*map(marks_of, withdrawn)))
        return {WITHDRAWN_FILE: "".join(f"{line}\n" for line in lines).encode()}

    if withdrawn:
        project.store.drafts.update(plan, "Record the lessons that a rewrite withdrew")
        project.update_index()


def _dropped_everywhere(project: Project, entries: Sequence[Entry]) -> list[Card]:
    """The cards whose commits left a branch that still exists, and are on no other."""
    repo, branches = project.repo, read_refs(project.repo, ["refs/heads"])
    held = reachable(repo, [c for e in entries for c in e.card.commits], [*branches.values()])
    if not (cards := [entry.card for entry in entries if held.isdisjoint(entry.card.commits)]):
        return []
    dropped, logged = dropped_commits(repo), {step.commit for step in reflog(repo)}
    found = [card for card in cards if dropped.issuperset(card.commits)]
    if not project.status.branch:  # A detached HEAD has no branch's reflog to tell by.
        branches["refs/heads/HEAD"] = project.status.head
        logged -= {c for e in entries if e.finding.verdict.is_true for c in e.card.commits}
    unlogged: dict[str | None, Card] = {c.id: c for c in cards if c.commits[-1] not in logged}
    drafts = project.store.drafts
    for change in file_changes(drafts.repo, drafts.ref, (), -1) if unlogged else ():
        if change.message.startswith(_MINING):
            mined = [unlogged.pop(key) for key in map(card_id_of, change.paths) if key in unlogged]
            if f"refs/heads/{change.message.strip().partition(' on ')[2]}" in branches:
                found += mined
    return found


def _corrects(new: Card, old: Card) -> bool:
    """As "…bans a fifth attempt" does "…bans a fourth attempt", at the same file or lines."""
    from gitmem.cards.likeness import overlap, words_of

    ours, theirs = (
        {(a.path, a.code) for a in card.latest_anchors if a.code} for card in (new, old)
    )
    same_file = {*new.paths, *new.anchored_paths} & {*old.paths, *old.anchored_paths}
    return bool(
        ours & theirs or (same_file and overlap(words_of(new.text), words_of(old.text)) >= _ALIKE)
    )
