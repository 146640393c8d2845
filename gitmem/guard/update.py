"""Bring the index of fixes to a commit: read the new fixes, and follow their code."""

import time
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice

from gitmem.cards.secrets import redact
from gitmem.code.outline import is_import
from gitmem.code.paths import generated_notice, is_code
from gitmem.code.skipped import Skipped
from gitmem.code.syntax import PROSE, syntax_of
from gitmem.git.checkout import Revision, as_text
from gitmem.git.diffs import FileDiff
from gitmem.git.log import Commit, present_commits
from gitmem.git.partial import obtain
from gitmem.git.repo import Repo
from gitmem.git.status import changed_files
from gitmem.git.trees import blobs_in
from gitmem.guard.hunks import FixHunk, Searchable, key_of
from gitmem.history.commits import History, IdList
from gitmem.history.kinds import is_fix, is_revert, reason_in, reverted_by, says_it_fixes, tests_of
from gitmem.index.fixes import Fix, FixIndex, Progress, StoredHunk, take_earlier_fixes
from gitmem.project import Project
from gitmem.text import clip

_OLDER_FIXES = 500  # How many more `sync --all` takes on. Each costs a few milliseconds.
_BATCH = 1000
_MAX_FILES = 12  # A commit that edits more source files is a sweep.
_MAX_LINES = 120  # A file with more changed lines of code was rewritten.
_MAX_CHARACTERS = 20_000
_CONTEXT = 3  # Lines of code on each side of a hunk,
_CONTEXT_REACH = 30  # looked for among this many lines.


def update(
    project: Project, index: FixIndex, now: Progress, deadline: float, *, everything: bool
) -> None:
    """Work that the deadline cuts off is recorded, and the next call takes it up."""
    repo, database, last = project.repo, index.database, index.progress
    history = History(repo, now.head, network=project.network)
    skipped = Skipped(Revision(repo, now.head), project.settings.ignore)
    wanted = _wanted(history, deadline, everything=everything)
    changed = database.transaction(lambda: _move(project, index, history, now, wanted))
    unread = index.unread()
    for start in range(0, len(unread), _BATCH):
        if time.monotonic() < deadline:
            _read(history, skipped, index, unread[start : start + _BATCH], deadline)
    deferred = bool(history.waiting) or (last.deferred and not project.catches_up)
    if lost := _place(repo, index, now.head, deadline):
        moved = _find_moved(repo, now.head, lost, None if everything else changed, deadline)
        timed_out = time.monotonic() >= deadline
        # A search too long for any hook is left to a run with no limit, not begun again by each.
        if not timed_out or (last.unfinished and not unread):
            index.place((h.key, moved.get(h.key, h.path), h.key in moved) for h in lost)
            deferred |= timed_out
    done = now._replace(unfinished=time.monotonic() >= deadline, deferred=deferred)
    database.transaction(lambda: index.save(done) if index.progress.head == now.head else None)


def _wanted(history: History, deadline: float, *, everything: bool) -> list[str]:
    """The fixes to guard, newest first: the latest, and all that this clone has ever taken on.

    Those are listed outside the index, which an upgrade empties.
    """
    taken_on = IdList(history.repo, "guarded-fixes")
    take_earlier_fixes(history.repo, taken_on.add)
    latest = history.fix_ids(deadline=deadline)
    taken_on.add(taken_on.lacking(latest))
    if everything:
        taken_on.add(taken_on.lacking(history.fix_ids(everything=True))[:_OLDER_FIXES])
    older = set(taken_on.read()).difference(latest)
    return [*latest, *sorted(history.contains(older))]


def _move(
    project: Project, index: FixIndex, history: History, now: Progress, wanted: Sequence[str]
) -> list[str] | None:
    """Queue the fixes that the head has gained, and drop those it has lost.

    Returns the files to which a hunk may have moved; None if that may be any.
    """
    last, known, changed = index.progress, set(index.commits()), None
    retrying = last.deferred and project.catches_up
    if last.inputs == now.inputs and project.repo.objects.describe(last.head):
        edited, renamed = changed_files(project.repo, last.head, now.head)
        if not any(path.endswith(".gitattributes") for path in edited):
            index.follow(edited, renamed, lost_too=retrying or not history.contains([last.head]))
            changed = [*edited, *renamed.values()]
    kept = set() if changed is None else known.intersection(wanted)
    index.drop(sorted(known - kept))
    index.queue([key for key in reversed(wanted) if key not in kept])
    index.save(now._replace(unfinished=True, deferred=last.deferred))
    return None if last.unfinished or retrying else changed


def _read(
    history: History, skipped: Skipped, index: FixIndex, ids: Sequence[str], deadline: float
) -> None:
    commits = {commit.id: commit for commit in history.commits(ids)}
    skipped.look_up(path for commit in commits.values() for path in filter(is_code, commit.paths))
    read = []
    for commit, diffs in history.diffs(
        [_guarded_part(history, skipped, c) for c in commits.values()]
    ):
        hunks = _hunks_of(diffs)
        read.append((_fix_of(commits[commit.id]) if hunks else Fix(commit.id), hunks))
        if time.monotonic() >= deadline:
            break
    index.database.transaction(lambda: index.add(read))


def _guarded_part(history: History, skipped: Skipped, commit: Commit) -> Commit:
    """The commit with only the code that it edited, or as a revert deleted."""
    reverts = is_revert(commit.message)
    changes = tuple(
        change
        for change in commit.changes
        if change.status in ("MD" if reverts else "M")
        if is_code(change.path) and syntax_of(change.path) != PROSE and change.path not in skipped
    )
    if len(changes) > _MAX_FILES or (reverts and _only_drops_a_fix(history, commit)):
        changes = ()
    return commit._replace(changes=changes)


def _only_drops_a_fix(history: History, revert: Commit) -> bool:
    """Whether it takes back a fix and says nothing against it, so that restoring it is right."""
    undone = reverted_by(revert.message)
    if not undone or reason_in(revert.message):
        return False
    named = list(history.commits(present_commits(history.repo, undone.ids)))
    return any(map(is_fix, named or [revert._replace(message=undone.subject)]))


def _fix_of(commit: Commit) -> Fix:
    message = redact(commit.message[:4000])
    subject, reason = clip(message.partition("\n")[0], 120), clip(reason_in(message), 240)
    fix = Fix(commit.id, is_revert(message), subject, reason, tests_of(commit)[:3], commit.time)
    return fix._replace(is_inferred=not says_it_fixes(commit.message))


def _hunks_of(diffs: Iterable[FileDiff]) -> list[tuple[str, FixHunk]]:
    """The hunks with their paths. Imports count only if the fix has nothing else in a language."""
    hunks = [(diff.path, hunk) for diff in diffs for hunk in file_hunks(diff)]
    logic = [pair for pair in hunks if _logic(pair[1].removed) != _logic(pair[1].added)]
    languages = {syntax_of(path) for path, _ in logic}
    return logic + [pair for pair in hunks if syntax_of(pair[0]) not in languages]


def file_hunks(diff: FileDiff) -> list[FixHunk]:
    """A file's changes to code. Those a few lines apart are one, so that a swap is seen whole."""
    size = sum(len(hunk.removed) + len(hunk.added) for hunk in diff.hunks)
    if size > 3 * _MAX_LINES or generated_notice(diff.new_text) is not None:
        return []
    new = diff.new_text.split("\n")
    spans: list[tuple[int, int, list[str]]] = []  # Rows of the new text, and what stood there.
    for hunk in diff.hunks:
        # A side with no lines is numbered by the line before it.
        start = hunk.new_start - 1 if hunk.added else hunk.new_start
        end, removed = start + len(hunk.added), list(hunk.removed)
        if spans and start - spans[-1][1] <= _CONTEXT:
            first, last, earlier = spans.pop()
            start, removed = first, earlier + new[last:start] + removed
        spans.append((start, end, removed))
    hunks = [
        FixHunk(
            _context(reversed(new[max(start - _CONTEXT_REACH, 0) : start]))[::-1],
            removed,
            new[start:end],
            _context(new[end : end + _CONTEXT_REACH]),
        )
        for start, end, removed in spans
    ]
    hunks = [hunk for hunk in hunks if _code(hunk.removed) != _code(hunk.added)]
    lines = [line for hunk in hunks for line in _code((*hunk.removed, *hunk.added))]
    return hunks if len(lines) <= _MAX_LINES and sum(map(len, lines)) < _MAX_CHARACTERS else []


def _context(lines: Iterable[str]) -> list[str]:
    return list(islice(filter(key_of, (line[:300] for line in lines)), _CONTEXT))


def _code(lines: Iterable[str]) -> list[str]:
    return list(filter(key_of, lines))


def _logic(lines: Iterable[str]) -> list[str]:
    return [line for line in _code(lines) if not is_import(line)]


def _place(repo: Repo, index: FixIndex, head: str, deadline: float) -> list[StoredHunk]:
    """Look for each unplaced hunk in its own file. Returns those that are not there."""
    path, text = "", Searchable("")
    found, lost = [], []
    for hunk in index.unplaced():
        if time.monotonic() >= deadline:
            break
        if hunk.path != path:
            path, text = hunk.path, _searchable(repo, f"{head}:{hunk.path}")
        if text.locate(FixHunk(*hunk.lines)) is None:
            lost.append(hunk)
        else:
            found.append((hunk.key, path, True))
    index.place(found)
    return lost


def _find_moved(
    repo: Repo, head: str, lost: list[StoredHunk], paths: list[str] | None, deadline: float
) -> dict[int, str]:
    """For each hunk that one of these files has, with most of its context, that file."""
    languages, was_in = {syntax_of(h.path) for h in lost}, {h.key: h.path for h in lost}
    blobs = blobs_in(repo, head) if paths is None else {path: f"{head}:{path}" for path in paths}
    blobs = {p: blob for p, blob in blobs.items() if syntax_of(p) in languages and is_code(p)}
    if paths is None:
        absent = obtain(repo, blobs.values(), network=False)
        blobs = {path: blob for path, blob in blobs.items() if blob not in absent}
        repo.objects.expect(blobs.values())
    hunks = {hunk.key: FixHunk(*hunk.lines) for hunk in lost}
    keys = {key: {*map(key_of, (*h.above, *h.added, *h.below))} - {b""} for key, h in hunks.items()}
    owners: dict[bytes, list[int]] = {}
    for key, lines in keys.items():
        for line in lines:
            owners.setdefault(line, []).append(key)
    best: dict[int, tuple[int, str, Searchable]] = {}  # The file with most of each hunk's lines.
    for path, blob in blobs.items():
        if time.monotonic() < deadline:
            text = _searchable(repo, blob)
            shared = Counter(key for line in owners.keys() & text.lines for key in owners[line])
            for key, number in shared.items():
                to_beat = best[key][0] if key in best else max(1, len(keys[key]) / 2)
                if number > to_beat and path != was_in[key]:
                    best[key] = (number, path, text)
    return {
        key: path
        for key, (_, path, text) in best.items()
        if time.monotonic() < deadline and text.locate(hunks[key]) is not None
    }


def _searchable(repo: Repo, blob: str) -> Searchable:
    return Searchable(as_text(repo.objects.read(blob)) or "")
