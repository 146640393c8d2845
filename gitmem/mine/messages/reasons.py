"""Find, in English prose, the sentence or two that a later reader should know.

The best card is a rule with its reason. A rule is a statement of what must be, or an order that
can be obeyed again; a reason is a fact that the commit did not change.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gitmem.cards.likeness import overlap, words_of
from gitmem.mine.lesson import BACKGROUND, Lesson
from gitmem.mine.messages.english import Sentence, read
from gitmem.mine.messages.layout import Block
from gitmem.mine.messages.wording import as_sentence, plain_subject, sentences_of, without_links

MAX_PASSAGE = 360
MAX_SENTENCES = 60
MAX_RULES = 2
RULE_WEIGHT = 6  # What a passage needs to be rendered.
STRONG_WEIGHT = 8
EXPLAINED_WEIGHT = 3  # What a whole message needs to be kept as background.
_ASIDE = (
    r"(?i)^(?:also|note(?: that)?|nb|important|warning|caution|problem|reason|why|root cause|"
    r"background|context|unfortunately|basically|normally|however|but|in particular)\b[,:]? +"
)


class Passage(NamedTuple):
    weight: int
    kind: str
    sentences: tuple[Sentence, ...]

    @property
    def text(self) -> str:
        return " ".join(as_sentence(sentence.text) for sentence in self.sentences)


def english_lessons(blocks: Sequence[Block]) -> list[Lesson]:
    subject = read(as_sentence(plain_subject(blocks[0].text)))
    paragraphs = paragraphs_of(blocks)
    body = [sentence for paragraph in paragraphs for sentence in paragraph]
    passages = [*_alone(subject, is_subject=True), *_subject_with_reason(subject, body)]
    for paragraph in paragraphs:
        passages += _in_paragraph(paragraph)
    passages = [passage for passage in passages if len(passage.text) <= MAX_PASSAGE]
    passages.sort(key=lambda passage: (-passage.weight, len(passage.text)))
    if rules := _distinct([passage for passage in passages if passage.weight >= RULE_WEIGHT]):
        return [
            Lesson(rule.text, rule.kind, "message", importance=2 + (rule.weight >= STRONG_WEIGHT))
            for rule in rules
        ]
    best = passages[0].weight if passages else 0
    if sum(map(_explains, body)) + max(best - 3, 0) < EXPLAINED_WEIGHT:
        return []
    text = passages[0].text if best >= RULE_WEIGHT - 1 else _background(subject, body)
    return [Lesson(text, "decision", "message", importance=BACKGROUND)] if text else []


def paragraphs_of(blocks: Sequence[Block]) -> list[list[Sentence]]:
    """The body's sentences, less the subject where a squash repeats it."""
    subject, paragraphs, room = plain_subject(blocks[0].text), [], MAX_SENTENCES
    for block in blocks[1:]:
        if block.form != "heading" and room > 0 and plain_subject(block.text) != subject:
            texts = sentences_of(without_links(block.text))[:room]
            paragraphs.append([read(re.sub(_ASIDE, "", text)) for text in texts])
            room -= len(texts)
    return paragraphs


def _timeless(sentence: Sentence) -> bool:
    return not (sentence.past or sentence.narrates or sentence.trivial or sentence.broken)


def _stands_alone(sentence: Sentence) -> bool:
    return _timeless(sentence) and not (sentence.fragment or sentence.points_back)


def _weight(*sentences: Sentence) -> int:
    """Each quality counts once, so that a second sentence must add something."""
    has = Sentence(*map(any, zip(*sentences, strict=True)))
    return (
        3 * has.norm
        + 2 * (has.order and not has.norm)
        + (has.order and any(sentence.firm for sentence in sentences if sentence.order))
        + any(sentence.limit for sentence in sentences if not sentence.order)
        + (has.reason or len(sentences) > 1)
        + has.hazard
        + has.outside
        + has.named
        - 3 * has.fault
    )


def _alone(sentence: Sentence, is_subject: bool = False) -> Iterator[Passage]:
    if not _stands_alone(sentence) or len(sentence.text) < 30:
        return
    weight = _weight(sentence)
    if sentence.norm and (sentence.reason or not is_subject):
        yield Passage(weight + 2 * (sentence.named or sentence.reason), "constraint", (sentence,))
    elif sentence.order and sentence.reason:
        yield Passage(weight + sentence.hazard + sentence.limit, "decision", (sentence,))
    elif sentence.limit and not sentence.order and not is_subject:
        # Only a fact about the outside world is surely still true after the commit.
        yield Passage(weight + 2 * (sentence.outside and sentence.named), "gotcha", (sentence,))


def _in_paragraph(paragraph: Sequence[Sentence]) -> Iterator[Passage]:
    for sentence in paragraph:
        yield from _alone(sentence)
    for first, second in zip(paragraph, paragraph[1:], strict=False):
        if not (_stands_alone(first) and _timeless(second)) or second.fragment:
            continue
        rule, reason = (second, first) if second.order else (first, second)
        if (rule.order or rule.norm) and _is_reason(reason):
            kind = "constraint" if rule.norm else "decision"
            yield Passage(_weight(first, second) + 1, kind, (first, second))


def _subject_with_reason(subject: Sentence, body: Sequence[Sentence]) -> Iterator[Passage]:
    """A subject such as `never cache a failed lookup` is the rule, and the body says why."""
    if not (subject.order and _stands_alone(subject)) or len(subject.text.split()) < 4:
        return
    for place, sentence in enumerate(body):
        if not (_timeless(sentence) and _is_reason(sentence)):
            continue
        shared = overlap(words_of(subject.text), words_of(sentence.text))
        if place == 0 and shared < 0.5:
            follows = not sentence.fragment or re.match(r"(?:To|Because|Since|As) ", sentence.text)
        else:
            follows = _stands_alone(sentence) and 0.1 < shared < 0.5
        if follows:
            yield Passage(
                _weight(subject, sentence) + (place == 0), "decision", (subject, sentence)
            )


def _is_reason(sentence: Sentence) -> bool:
    return not (sentence.order or sentence.fault) and (
        sentence.limit or sentence.hazard or sentence.norm
    )


def _distinct(passages: Sequence[Passage]) -> list[Passage]:
    """The best passage, and a further one only if it is strong and on another matter."""
    kept = list(passages[:1])
    for passage in passages[1:]:
        words = words_of(passage.text)
        if passage.weight >= STRONG_WEIGHT and all(
            overlap(words, words_of(other.text)) < 0.15 for other in kept
        ):
            kept.append(passage)
    return kept[:MAX_RULES]


def _explains(sentence: Sentence) -> int:
    if sentence.trivial:
        return 0
    weight = sentence.reason + sentence.norm + sentence.limit + sentence.hazard
    return weight if weight > 1 or sentence.reason else 0


def _background(subject: Sentence, body: Sequence[Sentence]) -> str:
    """The most telling sentence, dated by the commit's subject, since it may describe old code."""
    whole = [
        sentence
        for sentence in body
        if not (sentence.broken or sentence.fragment) and len(sentence.text) <= 2 * MAX_PASSAGE
    ]
    if not whole:
        return ""
    best = max(whole, key=lambda one: _explains(one) - 3 * one.points_back - one.narrates)
    return f'Reason for "{subject.text.rstrip(".")}": {as_sentence(best.text)}'
