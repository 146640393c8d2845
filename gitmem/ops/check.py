"""Check a pull request or uncommitted work. Nothing is stored and no remote is reached."""

from __future__ import annotations

from gitmem.admit import Known, KnownCards, admit
from gitmem.cards.card import Review, Tier
from gitmem.cards.fields import MAX_CARD_BYTES
from gitmem.cards.scope import default_paths
from gitmem.checks.review import (
    COUPLING,
    DOUBT,
    STALE_LINE,
    Change,
    Remark,
    review_change,
    stale_remark,
)
from gitmem.errors import GitmemError
from gitmem.files import read_inside
from gitmem.git.checkout import Revision, WorkTree
from gitmem.git.log import read_commits, walk
from gitmem.git.repo import Repo
from gitmem.git.trees import blobs_in
from gitmem.index.answers import answers_in
from gitmem.mine.run import cards_in
from gitmem.ops.answers import fault_in
from gitmem.ops.check_cards import check_cards, failed_proofs
from gitmem.project import Project
from gitmem.settings import Settings, settings_at
from gitmem.stale.check import stale_lines
from gitmem.store.card_ref import CARDS_FOLDER
from gitmem.text import clip


def check(repo: Repo, head: str | None, base: str | None) -> list[Remark]:
    """Check the memory that is named or checked out, or else the code's change since `base`."""
    project, tip, base = Project(repo), head and repo.commit(head), base and repo.commit(base)
    # A pull request does not get to choose the settings that it is checked under.
    project.settings = settings_at(repo, base) if base else Settings()
    project.update_index()
    if tip and not _is_memory(project, tip):
        raise GitmemError(f"{head} holds code, not cards", "Check it out, and give --base.")
    proposed = base and _is_memory(project, base) and repo.merge_base(base, "HEAD")
    if tip or project.on_memory_branch or proposed:
        return _check_memory(project, tip, base)
    if base:
        return _check_code(project, base)
    tip = next(filter(None, map(project.refs.get, project.policy.accepted_refs)), None)
    stale = map(stale_remark, stale_lines(project))
    return [*(_check_memory(project, tip, None) if tip else []), *stale]


def check_uncommitted(project: Project) -> list[Remark]:
    """Check the work tree, and what is staged, against HEAD."""
    status = project.status
    if project.on_memory_branch:
        return _check_memory(project, None, status.head)
    if not status.dirty:
        return []
    remarks = review_change(Change.on_disk(project, status.dirty))
    if status.is_all_staged:
        return remarks
    # What is staged may break more. A partner that is edited but not staged is not left out.
    named = {(remark.rule, remark.card, remark.commit, remark.mark) for remark in remarks}
    return remarks + [
        remark
        for remark in review_change(Change.staged(project))
        if remark.rule not in (COUPLING, STALE_LINE)
        if (remark.rule, remark.card, remark.commit, remark.mark) not in named
    ]


def _is_memory(project: Project, commit: str) -> bool:
    repo, policy = project.repo, project.policy
    is_code = any(repo.merge_base(commit, tip) for tip in policy.default_tips)
    has_cards = repo.objects.describe(f"{commit}:{CARDS_FOLDER}") is not None
    return not is_code and (has_cards or commit in map(project.refs.get, policy.store_refs))


def _check_memory(project: Project, head: str | None, base: str | None) -> list[Remark]:
    """Check the cards at `head`, or on disk, that differ from `base`; all of them without one."""
    repo = project.repo
    files = _files_at(repo, head) if head else _files_on_disk(repo)
    fork = base and (repo.merge_base(base, head or "HEAD") or base)
    before = _files_at(repo, fork) if fork else {}
    changed = {path for path, data in files.items() if before.get(path) != data}
    # Cards merged since the proposal began are its neighbours too.
    later = {
        p: data for p, data in (_files_at(repo, base) if base else {}).items() if p not in before
    }
    tips = project.policy.default_tips
    remarks = check_cards(later | files, changed, Revision(repo, tips[0]) if tips else None)
    if base and tips:
        remarks += failed_proofs(project, {path: files[path] for path in changed}, before, tips[0])
    return remarks


def _check_code(project: Project, base: str) -> list[Remark]:
    """What the commits after `base` put in doubt or undo, and the cards they would create."""
    repo, head = project.repo, project.status.head
    if (fork := repo.merge_base(base, head)) is None:
        hint = "Fetch more history; in GitHub Actions, check out with `fetch-depth: 0`."
        raise GitmemError(f"{base[:10]} and HEAD have no commit in common", hint)
    commits = list(walk(repo, head, [base]))
    change = Change.committed(project, fork, commits)
    answers = answers_in(list(read_commits(repo, commits, changes=False)))
    remarks = [
        remark
        for remark in review_change(change)
        if remark.rule != DOUBT or not any(answer.is_about(remark.card) for answer in answers)
    ]
    for answer in answers:
        if fault := fault_in(project, answer):
            remarks.append(Remark("answer", answer.commit[:10], 1, fault, problem=False))

    after, shared = change.after, project.index.select(tier=Tier.PROJECT)
    mined = cards_in(repo, after, commits, project.settings.ignore)
    known_cards = KnownCards(
        Known(entry.card, open=False) for entry in shared if entry.review != Review.DRAFT
    )
    for card in admit(mined, after)[0]:
        if known_cards.duplicate_of(card) is None:
            known_cards.add(Known(card, open=False))
            anchor = card.anchors[0][0] if card.anchors else None
            path = anchor.path if anchor else (card.paths or default_paths(card))[0]
            said = f'would create a {card.kind}: "{clip(card.text, 400)}"'
            remarks.append(Remark("new", path, (anchor and anchor.line) or 1, said, problem=False))
    return remarks


def _files_at(repo: Repo, commit: str) -> dict[str, bytes]:
    blobs = blobs_in(repo, commit)
    data = repo.objects.read_many(set(blobs.values()))
    if missing := [path for path, blob in blobs.items() if blob not in data]:
        raise GitmemError(f"{missing[0]} is not in this partial clone", "Check in a full clone.")
    return {path: data[blob].replace(b"\r\n", b"\n") for path, blob in blobs.items()}


def _files_on_disk(repo: Repo) -> dict[str, bytes]:
    paths = WorkTree(repo).files
    files = {path: read_inside(repo.root, path, MAX_CARD_BYTES) for path in paths}
    return {path: data.replace(b"\r\n", b"\n") for path, data in files.items() if data is not None}
