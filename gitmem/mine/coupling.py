"""Files that nearly always change together, less the pairs that anyone would guess."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from gitmem.cards.anchor import Anchor
from gitmem.cards.card import Card
from gitmem.git.history import Commit
from gitmem.mine.lead import Batch, credited
from gitmem.mine.skip import generated_notice

MIN_TOGETHER = 8
MIN_SHARE = 0.9
ONE_WAY = "one-way"  # A tag: the first of the card's paths needs the second, but not the reverse.
_MAX_FILES = 30  # A larger commit is a sweep, and says nothing about any two of its files.
_FOCUSED_FILES = 10  # Only commits this small count towards `MIN_TOGETHER`.
_MAX_PARTNERS = 3  # A file with more is one of a family, such as translations.
_BOOKKEEPING = (
    r"(?i)(?:^|/)(?:(?:change-?log|changes|history|news|release[-_]?notes|releases|authors|thanks"
    r"|contributors|更新日志)(?:[-_.][\w.-]*\.(?:md|rst|txt)|\.(?:md|rst|txt|adoc))?$"
    r"|(?:changelog(?:\.d)?|\.changeset)/|_*version_*(?:\.\w+)?$)"
)
_RELEASE = (
    r"(?i)^(?:\w+(?:\(.*?\))?: *)?(?:v?\d+\.\d+|(?:bump|prepare|start|release|publish)\w*\b.*"
    r"(?:\d\.\d|version|release)|(?:update|new|set) version|release(?::|$)|bump$)|发布|发版|版本号"
)
_TEST_WORDS = r"(?i)^tests?_|[._-](?:tests?|spec)$|(?<=[a-z])Tests?$"


def left_out(card: Card, changed: Collection[str], paths: Sequence[str]) -> str | None:
    """The file of a coupling card that a commit should have changed too; `paths` are effective."""
    if card.kind != "coupling" or len(paths) != 2:
        return None
    first, second = (path.lstrip("/") for path in paths)
    if first in changed and second not in changed:
        return second
    if second in changed and first not in changed and ONE_WAY not in card.tags:
        return first
    return None


def cards(batch: Batch) -> Iterator[Card]:
    changes = _edits_by_file(batch)
    needs = {path: _partners(path, changes) for path in changes}
    needs = {path: partners for path, partners in needs.items() if partners}
    batch.skipped.look_up([*needs, *(path for paths in needs.values() for path in paths)])
    for path, found in sorted(needs.items()):
        partners = [other for other in found if _counts(other, batch)]
        if len(partners) > _MAX_PARTNERS or not _counts(path, batch):
            continue
        for other in partners:
            mutual = path in needs.get(other, ())
            # A file that most commits touch goes with everything.
            busy = len(changes[other]) > max(len(batch.commits) / 4, 4 * len(changes[path]))
            if path < other if mutual else not busy:
                shared = [commit for commit, files in changes[path] if other in files]
                yield credited(_card(path, other, mutual), shared[-1])


_Edits = dict[str, list[tuple[Commit, set[str]]]]


def _edits_by_file(batch: Batch) -> _Edits:
    """For each file that changes often, the commits that changed it and all that they changed."""
    found: _Edits = {}
    for commit in batch.commits:
        files = {change.path for change in commit.changes if change.status in "AM"}
        if len(files) <= _MAX_FILES and not re.search(_RELEASE, commit.message.partition("\n")[0]):
            for path in files:
                found.setdefault(path, []).append((commit, files))
    return {path: edits for path, edits in found.items() if len(edits) >= MIN_TOGETHER}


def _partners(path: str, changes: _Edits) -> list[str]:
    together = Counter(other for _, files in changes[path] for other in files if other != path)
    enough = MIN_SHARE * len(changes[path])
    focused = [files for _, files in changes[path] if len(files) <= _FOCUSED_FILES]
    usual = (other for other, count in together.items() if count >= enough)
    return sorted(
        other for other in usual if sum(other in files for files in focused) >= MIN_TOGETHER
    )


def _counts(path: str, batch: Batch) -> bool:
    if re.search(_BOOKKEEPING, path) or path in batch.skipped or not batch.checkout.has(path):
        return False
    return generated_notice(batch.checkout.read(path) or "") is None


def _card(path: str, other: str, mutual: bool) -> Card:
    if mutual:
        text = f"`{path}` and `{other}` nearly always change together: edit one, check the other."
    else:
        text = f"A change to `{path}` nearly always needs one in `{other}`."
    return Card(
        text,
        kind="coupling",
        origin="coupling",
        paths=(path, other),
        anchors=((Anchor(path), Anchor(other)),),
        tags=() if mutual else (ONE_WAY,),
        importance=1 if _is_own_test_or_header(path, other) else 3,
    )


def _is_own_test_or_header(path: str, other: str) -> bool:
    one, two = (name.rpartition("/")[2].rpartition(".")[0] for name in (path, other))
    if one == two:
        return any(name.endswith((".h", ".hpp")) for name in (path, other))
    return re.sub(_TEST_WORDS, "", one) == re.sub(_TEST_WORDS, "", two)
