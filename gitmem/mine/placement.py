"""Turn a lesson into a card: choose the files that it is about, and anchor it in one of them."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Sequence

from gitmem.cards.anchor import Anchor
from gitmem.cards.card import Card
from gitmem.cards.scope import common_folder
from gitmem.git.history import Change, Commit, FileDiff
from gitmem.mine.lesson import BACKGROUND, Lesson
from gitmem.mine.messages.evidence import Evidence, find_evidence, has_name
from gitmem.mine.messages.topic import Topic, is_prose, is_test, topic_of
from gitmem.mine.messages.wording import as_background, names_in
from gitmem.verify.capture import capture

MAX_DIFFS = 12
MAX_FILES = 3
MAX_NAMED_FILES = 5
SWEEPING = 25  # Files. Past this, a file is chosen only if the lesson names it or its code.


def place(
    lesson: Lesson,
    commit: Commit,
    diff_of: Callable[[Change], FileDiff | None],
    tree: Callable[[], Sequence[str]] = tuple,
    lasts: Callable[[str, Sequence[str]], bool] | None = None,
) -> Card | None:
    """`tree` lists the commit's files, for a labelled lesson whose commit offers none to use.

    With `lasts`, which tells whether lines of a file are still there, prose gives a card only if
    that is a rule and they are.
    """
    topic = topic_of(lesson, commit.message)
    changes = _likeliest([change for change in commit.changes if change.new_blob], topic)
    if lesson.origin == "trailer" and len(changes) > MAX_DIFFS and topic.names:
        # An author vouched for it, so every file is worth a look for the names that it gives.
        changes.sort(key=lambda change: -_names_held(diff_of(change), topic))
    lasts = lasts if lesson.origin == "message" else None
    # A file that has gone could give no lasting card, so it is not worth reading.
    read = (change for change in changes[:MAX_DIFFS] if not lasts or lasts(change.path, ()))
    diffs = [diff for change in read if (diff := diff_of(change))]
    if lasts and not any(lasts(d.path, [line for h in d.hunks for line in h.added]) for d in diffs):
        return None
    found = [find_evidence(diff, topic) for diff in diffs]
    found.sort(key=lambda evidence: -evidence.weight - topic.fit(evidence.diff.path))
    labelled, subject = lesson.origin == "trailer", commit.subject
    if len(changes) > SWEEPING:
        found = [one for one in found if one.named or topic.names_file(one.diff.path)]

    anchors: tuple[Anchor, ...] = ()
    if found:
        if lesson.origin == "message" and not _worth_showing(lesson, topic, found):
            lesson = as_background(lesson, subject)
        best = found[0]
        lines = best.diff.new_text.split("\n")[max(best.first - 1, 0) : best.last]
        if lasts and (lesson.importance == BACKGROUND or not lasts(best.diff.path, lines)):
            return None
        paths, anchors = _files(found, topic, labelled), (_anchor(found[0], lesson),)
    elif labelled or lesson.origin == "revert":
        paths = _scope_without_lines(commit, changes, topic, tree)
    else:
        paths = _folders([change.path for change in changes])
        lesson = as_background(lesson, subject)
    if labelled:
        paths = tuple(dict.fromkeys((*paths, *_named_files(topic, commit, tree))))
    if not paths or (lasts and lesson.importance == BACKGROUND):
        return None
    return Card(
        text=lesson.text,
        kind=lesson.kind,
        origin=lesson.origin,
        why=lesson.why,
        when=lesson.when,
        importance=lesson.importance,
        requires=lesson.requires,
        paths=paths,
        anchors=(anchors,) if anchors else (),
        author=commit.author,
        created=commit.date,
        commits=(commit.id,),
    )


def _likeliest(changes: Sequence[Change], topic: Topic) -> list[Change]:
    """Best first. Docs and changelogs count only if named, or if nothing else changed."""
    code = [one for one in changes if not is_prose(one.path) or topic.concerns(one.path)]
    return sorted(code or changes, key=lambda change: -topic.fit(change.path))


def _names_held(diff: FileDiff | None, topic: Topic) -> int:
    if diff is None or topic.rank(diff.path) < 0:
        return 0
    return sum(has_name(name, diff.new_text) for name in topic.names if not name.isupper())


def _files(found: Sequence[Evidence], topic: Topic, labelled: bool) -> tuple[str, ...]:
    """The best file, and those with nearly as good a claim."""
    best = found[0]
    rivals = [one for one in found if topic.rank(one.diff.path) >= topic.rank(best.diff.path)]
    if best.named or topic.names_file(best.diff.path):
        rivals = [one for one in rivals if one.named or topic.names_file(one.diff.path)]
    elif labelled and not best.weight and not topic.fit(best.diff.path) and len(rivals) > MAX_FILES:
        return _folders([one.diff.path for one in rivals])
    paths = (one.diff.path for one in rivals if 2 * one.weight >= best.weight)
    return tuple(paths)[: MAX_NAMED_FILES if best.named else MAX_FILES]


def _anchor(evidence: Evidence, lesson: Lesson) -> Anchor:
    """A lesson about a deletion is anchored beside it, unless its author vouched for it."""
    diff = evidence.diff
    if not evidence.first or (not evidence.added and lesson.origin != "message"):
        return Anchor(diff.path)
    return capture(diff.path, diff.new_text, evidence.first, evidence.last, diff.old_text)


def _worth_showing(lesson: Lesson, topic: Topic, found: Sequence[Evidence]) -> bool:
    """Not if it is about code that went or a page's wording, or repeats a new comment."""
    best = found[0]
    describes_old_code = any(
        one.rewrites or (lesson.kind == "gotcha" and one.quotes_removed_code) for one in found
    )
    edits_prose = is_prose(best.diff.path) and lesson.kind != "constraint"
    # A squash can carry the message of a change that was dropped before the merge.
    names = [name for name in topic.names if "_" in name]
    texts = [text for one in found for text in (one.diff.old_text, one.diff.new_text)]
    astray = bool(names) and not any(has_name(name, text) for name in names for text in texts)
    if (
        describes_old_code
        or edits_prose
        or astray
        or best.restates
        or _concerns_one_test(lesson, found)
    ):
        return False
    # A commit that only edited a comment beside code has said what it had to say there.
    return bool(best.first) and any(one.changes_code for one in found)


def _concerns_one_test(lesson: Lesson, found: Sequence[Evidence]) -> bool:
    """How a test was mended seldom binds anyone, and a numbered case is hardly opened again."""
    if not is_test(path := found[0].diff.path):
        return False
    mended = lesson.kind == "decision" and lesson.importance < 3 and not names_in(lesson.text)
    return mended or bool(re.search(r"\d{3}", posixpath.basename(path)))


def _scope_without_lines(
    commit: Commit, changes: Sequence[Change], topic: Topic, tree: Callable[[], Sequence[str]]
) -> tuple[str, ...]:
    """For a commit that is sweeping or empty, or that leaves no text file behind."""
    if named := _named_files(topic, commit, tree):
        return named
    if changes:
        return _folders(
            [one.path for one in changes if topic.rank(one.path) == topic.rank(changes[0].path)]
        )
    files = tree()
    for folder in _folders([change.path for change in commit.changes]):
        while folder := posixpath.dirname(folder.rstrip("/") + "/" * folder.endswith("/")):
            if any(file.startswith(folder + "/") for file in files):
                return (folder + "/",)
    best = max(map(topic.fit, files), default=0)
    return _folders([file for file in files if topic.fit(file) == best])


def _named_files(
    topic: Topic, commit: Commit, tree: Callable[[], Sequence[str]]
) -> tuple[str, ...]:
    """The files and folders that the lesson spells out, whether or not the commit touched them."""
    spelled = [name.removeprefix("./") for name in topic.paths]
    files = [*(one.path for one in commit.changes if one.new_blob), *(tree() if spelled else ())]
    named: list[str] = []
    for name in spelled:
        folder = name.rstrip("/") + "/"
        same = {file for file in files if re.search(rf"(?:^|/){re.escape(name)}$", file)}
        if name in same or len(same) == 1:
            named.append(name if name in same else same.pop())
        elif "/" in name and any(file.startswith(folder) for file in files):
            named.append(folder)
    return tuple(dict.fromkeys(named))[:MAX_FILES]


def _folders(files: Sequence[str]) -> tuple[str, ...]:
    """A few files themselves; else their folder; else the top-level places that hold most."""
    if len(files) <= MAX_FILES:
        return tuple(files)
    if folder := common_folder(files):
        return (folder,)
    groups: dict[str, list[str]] = {}
    for file in files:
        groups.setdefault(file.partition("/")[0], []).append(file)
    largest = sorted(groups.values(), key=lambda group: -len(group))[:MAX_FILES]
    return tuple(common_folder(group) or group[0] for group in largest)
