"""Check a pull request or uncommitted work. Nothing is stored and no remote is reached."""

import re
from collections.abc import Iterator, Mapping

from gitmem.admit import Known, KnownCards, admit, validate
from gitmem.cards.card import Card, Review, Tier, Verdict, short_id
from gitmem.cards.fields import MAX_CARD_BYTES, parse
from gitmem.cards.scope import default_paths, scope_of
from gitmem.cards.secrets import commanded
from gitmem.checks.proof import prove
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
from gitmem.git.checkout import Checkout, Revision, WorkTree
from gitmem.git.log import read_commits, walk
from gitmem.git.repo import Repo, decode
from gitmem.git.trees import blobs_in
from gitmem.index.answers import answers_in
from gitmem.index.decide import examine
from gitmem.index.entry import Entry
from gitmem.index.pairs import contradictions, duplicates
from gitmem.mine.run import cards_in
from gitmem.ops.answers import fault_in
from gitmem.project import Project
from gitmem.settings import Settings, settings_at
from gitmem.stale.check import stale_lines
from gitmem.store.card_ref import CARDS_FOLDER, card_id_of
from gitmem.store.layout import is_memory_file
from gitmem.store.privacy import secret_in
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


def check_cards(
    files: Mapping[str, bytes], changed: set[str], code: Checkout | None
) -> list[Remark]:
    """Remarks on the `changed` files of a memory tree. Without `code`, paths are not checked."""
    remarks, cards, paths = [], [], {}
    for path, data in sorted(files.items()):
        card, found = _read(path, data, path in changed)
        remarks += found
        if card and not card.retired:
            cards.append(card)
            paths[card.id] = path
    entries = [Entry(card, scope=scope_of(card.paths, lambda _: False)) for card in cards]
    entries = examine(entries, code) if code else entries

    def remark(rule: str, entry: Entry, key: str, message: str) -> None:
        path = paths[entry.id]
        remarks.append(Remark(rule, path, _line_of(key, files[path]), message))

    for entry in (entry for entry in entries if paths[entry.id] in changed):
        for rule, key, message in _faults(entry, code):
            remark(rule, entry, key, message)
    replaced = tuple(older for card in cards for older in card.supersedes)
    current = [entry for entry in entries if not entry.id.startswith(replaced)]
    for rule, verb, pairs in (
        ("duplicate", "repeats", duplicates(current)),
        ("contradiction", "may contradict", contradictions(current)),
    ):
        for pair in pairs:
            other, new = sorted(pair, key=lambda entry: paths[entry.id] in changed)
            if paths[new.id] in changed:
                said = f'{verb} {short_id(other.id)}: "{clip(other.card.text, 120)}"'
                remark(rule, new, "text", said)
    return sorted(remarks, key=lambda found: (found.path, found.line))


def failed_proofs(
    project: Project, files: Mapping[str, bytes], before: Mapping[str, bytes], tip: str
) -> list[Remark]:
    """Prove the patterns that are new or changed. A person's may fail, which is only news."""
    cards = {}
    for path, data in sorted(files.items()):
        card = _read(path, data, is_changed=True)[0]
        old = _read(path, before[path], is_changed=False)[0] if path in before else None
        if card and not card.retired and (not old or _patterns(old) != _patterns(card)):
            cards[path] = card
    remarks = []
    for path, proof in zip(cards, prove(project, list(cards.values()), tip), strict=True):
        if proof.fault:
            line = _line_of("check" if proof.check_fault else "trigger", files[path])
            is_problem = proof.card.origin in ("agent", "model")
            remarks.append(Remark("proof", path, line, proof.fault, is_problem))
    return remarks


def _patterns(card: Card) -> tuple[object, ...]:
    return card.check, card.trigger, card.paths


def _read(path: str, data: bytes, is_changed: bool) -> tuple[Card | None, list[Remark]]:
    if is_changed and (kind := secret_in(path, data)):
        return None, [Remark("secret", path, 1, f"holds what looks like {kind}")]
    if (card_id := card_id_of(path)) is None:
        astray = path.lower().endswith((".yaml", ".yml")) and not re.match(r"\.(?!claude/)", path)
        said = f"is not read: a card is a .yaml file directly in {CARDS_FOLDER}/"
        if is_changed and (astray or path.startswith(f"{CARDS_FOLDER}/")):
            return None, [Remark("schema", path, 1, said)]
        if is_changed and not is_memory_file(path):
            return None, [Remark("stray", path, 1, "is not a memory file: take it off this branch")]
        return None, []
    try:
        card = parse(data, path, card_id)
        return (validate(card) if is_changed else card), []
    except GitmemError as error:
        place = re.match(r":(?:(\d+):)? ", said := str(error).removeprefix(path))
        line, said = (int(place[1] or 1), said[place.end() :]) if place else (1, said)
        return None, [Remark("schema", path, line, said)] if is_changed else []


def _faults(entry: Entry, code: Checkout | None) -> Iterator[tuple[str, str, str]]:
    """A rule, the key at fault and what is wrong."""
    card = entry.card
    if card.conflicts:
        yield "conflict", "conflicts", f"has rival edits of {', '.join(card.conflicts)}"
    for key in ("text", "why", "when", "example"):
        for deed in commanded(getattr(card, key)):
            yield "command", key, f"{key} tells the agent to {deed}"
    if code is None:
        return
    # A card that has followed its code to a new place is not at fault for the old one.
    moved = entry.finding.verdict == Verdict.HOLDS and entry.paths != card.paths
    for pattern in (path for path in card.paths if not path.startswith("!") and not moved):
        if not any(map(scope_of([pattern], code.has).covers, code.files)):
            yield "unmatched", "paths", f"{clip(pattern, 200)} matches no file in the code"


def _line_of(key: str, data: bytes) -> int:
    text = decode(data)
    found = re.search(rf"(?im)^{key.removesuffix('s')}s? *:", text)
    return text.count("\n", 0, found.start()) + 1 if found else 1
