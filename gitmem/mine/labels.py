"""Lessons that the author labelled, such as `Gotcha: ...`, with their words kept whole.

Each becomes a card, or a note that says why not.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from typing import NamedTuple

from gitmem.cards.card import ALREADY_LOADED, Anchor, Card
from gitmem.cards.likeness import are_opposites
from gitmem.cards.merge import id_of
from gitmem.cards.scope import scope_of
from gitmem.code.paths import is_source
from gitmem.code.source import Source
from gitmem.code.syntax import syntax_of
from gitmem.code.versions import parse
from gitmem.errors import GitmemError
from gitmem.mine.batch import LABELS, Batch, Candidate, credited, has_label
from gitmem.mine.message import Form, Passage, has_chinese, passages_of, plain_subject
from gitmem.mine.place import (
    SWEEPING,
    Placer,
    Topic,
    candidates_for,
    files_by_evidence,
    files_by_name,
    files_spelled,
    names_in_code,
    repeated_share,
)
from gitmem.text import clip, count
from gitmem.verify.names import values_in

_MAX_CARDS = 10  # From one commit,
_MAX_LOGGED_CARDS = 2  # and from its work log.
_WIDE_SQUASH = 100  # Files.
_LATEST = 20  # Of the lessons at one path, those that a new one is compared with.
_STATED = ("trailer", "message")
_VERBATIM = 0.9
_KEY = "|".join(f"(?P<{kind}>{keys})" for kind, keys in LABELS.items())
_LABEL = (
    rf"(?i)[*_]*(?:{_KEY})s?(?:\((?P<area>[^()]*)\))?[*_]* ?(?::(?!:)|：|$)(?:\*\*|__(?= ))?\s*"
)
# A label may also follow a sentence on the same line, as `git commit -m` invites.
_MID_LINE = (
    r"(?<=[.;!]) (?=(?:Decision|Gotcha|Constraint|Rejected|Remember|Directive|Applies-To): )"
    r"|(?<=[，。；, ])(?=(?:记住|記住|切记|切記)[:：])"
)
_DETAIL = (
    r"(?i)(?:(?P<why>why|reason|because|rationale|原因)|(?P<when>when|条件|條件)|requires"
    r"|(?P<paths>applies[- ]to|适用于|適用於))[:：]\s*"
)
_EMPTY = (
    r"(?i)\W*(?:none|n/?a|no|nothing|nil|tbd|todo|yes|无|無|没有|沒有)(?: \w+)?\W*|\W*|<[^<>]*>|"
    r"\[[^\[\]]*\]"
)
_AREA_CHANGE = r"(?:add|bump|fix|move|refactor|remove|rename|update|implement|improve|support)\b"
_LEANS_ON_SUBJECT = r"(?i)(?:this|it) (?:is|was|can|must|will|only|does|\w+s)\b|这|這|它"
_LONGEST_SUBJECT = 120
# The keys of a squash's subjects, which say nothing of the lines around them.
_SUBJECT_KEYS = "feat fix chore docs test refactor perf build ci style revert".split()
# What some agents write in every commit, beside labels that only say what bound that one change.
_LOG_FIELD = r"intent\(|(?:Confidence|Scope-risk|Reversibility|Not-tested): "
_LOG_KEYS = ("Constraint", "Rejected", "Directive")
_LOG_LINES = 4  # This many labels in lower case are such a log too.
# A line of a work log that tells how the work went, or how it was tested.
_NARRATION = (
    r"(?i)\b(?:was|were|had|now|this (?:change|branch|fix)|unchanged|previous|earlier|the old|"
    r"follow-up|test\w*|cover\w*|regressions?)\b|^(?:[a-z]+ed|made|kept|left|chose)\b"
)
_RESTRICTS = r"(?i)\b(?:must|never|without)\b|^(?:\S+: )?do not\b"


class Lesson(NamedTuple):
    card: Card  # Its paths are those that `Applies-To:` gave.
    is_logged: bool  # One of many lines that log a commit's work.


def candidates(batch: Batch) -> Iterator[Candidate]:
    lessons = {commit.id: lessons_in(commit.message) for commit in batch.commits}
    commits = [commit for commit in batch.commits if lessons[commit.id]]
    return candidates_for(batch, commits, lambda placer: _cards(lessons[placer.commit.id], placer))


def lessons_in(message: str) -> list[Lesson]:
    """An `Applies-To:` right after a lesson is its own; anywhere else, it is for all the rest."""
    if not (has_label(message) and (passages := passages_of(message))):
        return []
    found: list[tuple[Card, str]] = []  # With the label, which is empty under a heading.
    subject = clip(plain_subject(passages[0].text), _LONGEST_SUBJECT)
    heading, listed, follows_lesson = None, False, False
    shared_paths: tuple[str, ...] = ()
    for passage in _split_at_labels(_without_field_lists(passages)):
        label = None if passage.form is Form.CODE else re.match(_LABEL, passage.text)
        value = passage.text[label.end() if label else 0 :]
        if label and not value:
            # A list of caveats is about the change on its day, and binds no later one.
            heading = None if "caveats" in label[0].lower() else label
            listed = follows_lesson = False
        elif follows_lesson and not label and (longer := _extended(found[-1][0], passage)):
            found[-1] = longer, found[-1][1]
        elif (detail := re.match(_DETAIL, value)) and detail["paths"]:
            shared_paths += _paths(value[detail.end() :])
        else:
            is_item = passage.form is Form.BULLET and not (listed and passage.opens_paragraph)
            if label or not (is_item or (passage.form is Form.PROSE and not listed)):
                heading = None
            label, listed = label or heading, True
            is_subject = passage == passages[0] or passage.form is Form.BULLET  # As in a squash.
            follows_lesson = False
            if label and (card := _card(label, value, subject, is_subject)):
                found.append((card, "" if heading else label[card.kind]))
                follows_lesson = True
    distinct = {card.text.casefold().rstrip("."): (card, key) for card, key in found}.values()
    is_log = sum(key.islower() for _, key in distinct) >= _LOG_LINES
    is_log |= any(re.match(_LOG_FIELD, passage.text) for passage in passages)
    return [
        Lesson(
            card._replace(paths=card.paths or shared_paths),
            # The `## Decisions` of a pull request are always a log.
            (is_log and (key.islower() or key in _LOG_KEYS)) if key else card.kind == "decision",
        )
        for card, key in distinct
    ]


def _without_field_lists(passages: Sequence[Passage]) -> list[Passage]:
    """`learned: the facts, joined` describes a field when it is next to `request: the prompt`."""
    keys = [re.match(r"([a-z][a-z_-]*): ", passage.text) for passage in passages]
    foreign = {
        number
        for number, key in enumerate(keys)
        if number
        and key
        and key[1] not in _SUBJECT_KEYS
        and not (re.match(_LABEL, key[0]) or re.match(_DETAIL, key[0]))
    }
    kept: list[Passage] = []
    for _, run in groupby(range(len(passages)), key=lambda number: bool(number and keys[number])):
        numbers = list(run)
        if foreign.isdisjoint(numbers):
            kept += (passages[number] for number in numbers)
    return kept


def _extended(lesson: Card, passage: Passage) -> Card | None:
    """The lesson with the code, list item or `Why:` line that belongs to it; None for any other."""
    announced = lesson.text.endswith((":", "："))
    if passage.opens_paragraph and not announced:
        return None
    if passage.form is Form.CODE:
        return lesson._replace(example=passage.text)
    if not (detail := re.match(_DETAIL, passage.text)):
        in_list = passage.form is Form.BULLET and (announced or "\n- " in lesson.text)
        return lesson._replace(text=f"{lesson.text}\n- {passage.text}") if in_list else None
    said = passage.text[detail.end() :]
    if detail["why"]:
        return lesson._replace(why=f"{lesson.why} {said}".strip())
    if detail["paths"]:
        return lesson._replace(paths=lesson.paths + _paths(said))
    try:
        requires = (*lesson.requires, str(parse(said)))
    except GitmemError:  # No machine can check it, but a reader can.
        return lesson._replace(when=said)
    return lesson._replace(requires=requires, when=said if detail["when"] else lesson.when)


def _paths(listing: str) -> tuple[str, ...]:
    """``./src/, `my docs/` and *.{ts,tsx}`` gives `src/`, `my docs/` and `*.{ts,tsx}`."""
    entries = re.findall(r"""[`"']([^`"']+)[`"']|((?:\{[^{}]*\}|[^\s,;，、；。])+)""", listing)
    paths = (quoted or bare.rstrip(".") for quoted, bare in entries if bare not in ("and", "和"))
    return tuple(path.replace("\\", "/").removeprefix("./") for path in paths if path)


def _split_at_labels(passages: Sequence[Passage]) -> Iterator[Passage]:
    for passage in passages:
        is_code = passage.form is Form.CODE
        first, *rest = [passage.text] if is_code else re.split(_MID_LINE, passage.text)
        yield passage._replace(text=first.rstrip("，；, "))
        yield from (Passage(text, Form.PROSE, False) for text in rest)


def _card(label: re.Match[str], value: str, subject: str, is_subject: bool) -> Card | None:
    kind = next(kind for kind in LABELS if label[kind])
    key, area, text, why = label[kind], label["area"], " ".join(value.split()), ""
    # `constraint: fix the solver` is a subject, in a project with a module of that name.
    is_area = is_subject and key.islower() and not area and re.match(_AREA_CHANGE, text)
    if is_area or re.fullmatch(_EMPTY, text):
        return None
    if key.lower() == "rejected":
        text, *reason = re.split(r" (?:\||—|–|--) ", text, maxsplit=1)
        text, why = f"Rejected{f' for {area}' if area else ''}: {text}", "".join(reason)
    elif area and area.casefold() not in text.casefold():
        text = f"{area}: {text}"
    elif re.match(_LEANS_ON_SUBJECT, text) and text not in subject:
        text = f"{subject.rstrip('.。')}{'：' if has_chinese(subject) else ': '}{text}"
    return Card(text, kind, why, importance=4, origin="trailer")


def _cards(lessons: Sequence[Lesson], placer: Placer) -> list[Card]:
    changed = len(placer.commit.changes)
    if placer.is_all_skipped:
        lessons = [lesson for lesson in lessons if lesson.card.paths]
    logged = [card for card, is_logged in lessons if is_logged and not card.paths]
    stated = [card for card, _ in lessons if card not in logged]
    # A big squash holds many changes, and a file's name cannot tell which one a lesson is from.
    needs_evidence = len(stated) > _MAX_CARDS and changed > _WIDE_SQUASH
    cards = [_placed(card, placer, needs_evidence) for card in stated[:_MAX_CARDS]]
    if rest := stated[_MAX_CARDS:]:
        lost = f"{count(len(rest), 'lesson')} past the {_MAX_CARDS} that a commit may give"
        placer.note(f'{lost}, from "{clip(rest[0].text, 60)}" on')
    lasting = [card for card in logged if _outlasts_the_work(card) and changed <= SWEEPING]
    lasting.sort(key=lambda card: card.kind != "constraint")
    supported = filter(None, (_if_borne_out(card, placer) for card in lasting[:_MAX_CARDS]))
    kept = list(islice(supported, _MAX_LOGGED_CARDS))
    if skipped := len(logged) - len(kept):
        placer.note(f"{count(skipped, 'labelled line')} that only log its work")
    return [credited(card, placer.commit) for card in (*cards, *kept) if card]


def _placed(card: Card, placer: Placer, needs_evidence: bool) -> Card | None:
    topic, quoted = Topic(card, placer.commit.subject), f'"{clip(card.text, 60)}"'
    found = placer.evidence(topic)
    best = found[0] if found else None
    spelled = files_spelled(topic, placer.files) if topic.paths else ()
    if needs_evidence and not (best and best.named):
        guessed: tuple[str, ...] = ()
    elif best and (best.weight or topic.fit(best.diff.path) or len(found) <= 3):
        guessed = files_by_evidence(found, topic)
    else:
        guessed = spelled or files_by_name(placer.commit, topic, placer.files)
    given = tuple(path for path in card.paths if _exists(path, placer))
    for path in card.paths:
        if path not in given:
            placer.note(f"Applies-To: {clip(path, 80)} matches no file, for {quoted}")
    if not (paths := given or tuple(dict.fromkeys((*guessed, *spelled)))):
        placer.note(f"no file fits {quoted}; an Applies-To: line would place it")
        return None
    card = card._replace(paths=paths, names=names_in_code(topic, found))
    if best and (best.weight or not given):
        has_lines = best.added and (best.weight or placer.is_small)
        card = card._replace(anchors=((best.anchor() if has_lines else Anchor(best.diff.path),),))
    sources = [Source(clue.diff.new_text, syntax_of(clue.diff.path)) for clue in found]
    card = card._replace(names=(*card.names, *values_in(card, sources)))
    if all(repeated_share(card.text, path, placer.tree) >= _VERBATIM for path in paths):
        placer.note(f"a comment there says {quoted}, so it is stored but not rendered")
        return card._replace(tags=(ALREADY_LOADED,))
    return card


def _exists(path: str, placer: Placer) -> bool:
    """Whether an `Applies-To:` entry is a pattern, or reaches a file then or now."""
    if set(path) & set("*?[{!"):
        return True
    if ".." in path.split("/") or not path.strip("/."):
        return False
    has = placer.tree.checkout.has
    return has(path.lstrip("/")) or any(map(scope_of([path], has).covers, placer.files))


def _outlasts_the_work(card: Card) -> bool:
    """`decision(io): extract a helper` does not; `decision(io): read without locking` does."""
    return bool(re.search(_RESTRICTS, card.text)) and not re.search(_NARRATION, card.text)


def _if_borne_out(card: Card, placer: Placer) -> Card | None:
    """A logged line needs changed source lines that share its words."""
    topic = Topic(card, placer.commit.subject)
    found = [
        clue
        for clue in placer.evidence(topic)
        if is_source(clue.diff.path) and clue.first and clue.shared >= (1 if placer.is_small else 2)
    ]
    return placer.if_still_supported(card, topic, found) if found else None


def with_reversals(mined: Sequence[Card], drafts: Sequence[Card]) -> list[Card]:
    """The mined cards, oldest first, each superseding the earlier cards or drafts it reverses.

    One that a newer draft reverses is left out, as when `sync --all` reaches further back.
    """
    at: dict[str, list[Card]] = {}
    for draft in sorted((d for d in drafts if d.origin in _STATED), key=lambda d: d.created):
        for path in draft.paths:
            at.setdefault(path, []).append(draft)
    kept = []
    for card in mined:
        paths = card.paths if card.origin in _STATED else ()
        near = (other for path in paths for other in at.get(path, [])[-_LATEST:])
        opposed = [other for other in near if _are_opposed(card, other)]
        if not any(other.id and other.created > card.created for other in opposed):
            ids = dict.fromkeys(other.id or id_of(other) for other in opposed)
            kept.append(card._replace(supersedes=tuple(ids)))
            for path in paths:
                at.setdefault(path, []).append(card)
    return kept


def _are_opposed(card: Card, other: Card) -> bool:
    is_comparable = card.when == other.when and card.commits[0] not in other.commits
    return is_comparable and are_opposites(card.text, other.text)
