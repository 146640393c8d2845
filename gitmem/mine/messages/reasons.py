"""Find, in English prose, the sentence or two that a later reader should know."""

from __future__ import annotations

import re
from collections.abc import Sequence

from gitmem.cards.likeness import overlap, words_of
from gitmem.mine.lesson import BACKGROUND, Lesson
from gitmem.mine.messages.english import Sentence
from gitmem.mine.messages.layout import Block
from gitmem.mine.messages.passages import Passage, passages_in
from gitmem.mine.messages.wording import as_sentence, plain_subject, sentences_of, without_links

MAX_PASSAGE = 360
MAX_SENTENCES = 60
MAX_RULES = 2
RULE_WEIGHT = 6  # What a passage needs to be rendered.
STRONG_WEIGHT = 8
EXPLAINED_WEIGHT = 4  # What a whole message needs to be kept as background.
_ASIDE = re.compile(
    r"(?i)^(?:also|note(?: that)?|nb|important|warning|caution|problem|reason|why|root cause|"
    r"background|context|unfortunately|basically|normally|however|but|in particular)(?:[,:]|(?<=that)|(?<=also)|(?<=but)) +"
)


def english_lessons(blocks: Sequence[Block]) -> list[Lesson]:
    title = plain_subject(blocks[0].text)
    subject, paragraphs = Sentence(as_sentence(title)), _paragraphs(blocks[1:], title)
    body = [sentence for paragraph in paragraphs for sentence in paragraph]
    if not (subject.reason or any(sentence.has_cue for sentence in body)):
        return []
    passages = [one for one in passages_in(subject, paragraphs) if len(one.text) <= MAX_PASSAGE]
    passages.sort(key=lambda passage: (-passage.weight, len(passage.text)))
    if rules := _distinct([passage for passage in passages if passage.weight >= RULE_WEIGHT]):
        return [
            Lesson(rule.text, rule.kind, "message", importance=2 + (rule.weight >= STRONG_WEIGHT))
            for rule in rules
        ]
    nearly = bool(passages) and passages[0].weight == RULE_WEIGHT - 1
    lays_down = subject.order and subject.firm
    if sum(map(_explains, body)) + 2 * nearly + lays_down < EXPLAINED_WEIGHT:
        return []
    text = passages[0].text if nearly else _background(subject, body)
    return [Lesson(text, "decision", "message", importance=BACKGROUND)] if text else []


def _paragraphs(body: Sequence[Block], title: str) -> list[list[Sentence]]:
    """The body's sentences, less the subject where a squash repeats it."""
    paragraphs, room = [], MAX_SENTENCES
    for block in body:
        if block.form != "heading" and room > 0 and not block.text.endswith(title):
            texts = sentences_of(without_links(block.text))[:room]
            paragraphs.append([Sentence(_ASIDE.sub("", text)) for text in texts])
            room -= len(texts)
    return paragraphs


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
    weight = sentence.reason + sentence.norm + sentence.limit + sentence.hazard
    if not weight or sentence.trivial:
        return 0
    return weight + (sentence.reason and sentence.named and weight > 1)


def _background(subject: Sentence, body: Sequence[Sentence]) -> str:
    """The most telling sentence, dated by the commit's subject, since it may describe old code."""
    whole = [
        one for one in body if _explains(one) and len(one.text) <= MAX_PASSAGE and not one.broken
    ]
    if not whole:
        return ""
    best = max(
        whole, key=lambda one: _explains(one) - 3 * one.points_back - one.narrates - one.fragment
    )
    return f'Background to "{subject.text.rstrip(".")}": {as_sentence(best.text)}'
