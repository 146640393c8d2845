"""Weigh the sentences, and pairs of sentences, that could be a card.

The best card is a rule with its reason. A rule is a statement of what must be, or an order that
can be obeyed again; a reason is a fact that the commit did not change.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, zip_longest
from typing import NamedTuple

from gitmem.cards.likeness import overlap, words_of
from gitmem.mine.messages.english import Sentence
from gitmem.mine.messages.wording import as_sentence, is_balanced

_SHORTEST = 30
_STORY_FOLLOWS = r", so |, but |; |: | -- | — |, which |, and "
_CHORE_FOLLOWS = (
    r"(?:,? and|[;,]|,? so) (?:also )?(?:add|drop|remove|update|adjust|rename|delete|convert|change|"
    r"switch|replace|test in) .*"
)
_GOES_ON = r"(?:And|Instead|For example|Before,|Just|Fall back|(?:This|It) (?:also|means|is the))\b"


class Passage(NamedTuple):
    weight: int
    kind: str
    text: str


def passages_in(subject: Sentence, paragraphs: Sequence[Sequence[Sentence]]) -> Iterator[Passage]:
    body = [sentence for paragraph in paragraphs for sentence in paragraph]
    # An author who tells the bug in the past tense means the present tense to last.
    tells_in_past = any(sentence.hazard and sentence.past for sentence in body)
    if subject.reason:
        yield from _alone(subject, False)
    yield from _subject_with_reason(subject, body)
    for paragraph in paragraphs:
        rules = [_without_chores(sentence) for sentence in paragraph]
        for sentence in rules:
            yield from _alone(sentence, tells_in_past)
        for first, second in pairwise(rules):
            yield from _pair(first, second)
        for sentence, after in zip_longest(rules, rules[1:]):
            yield from _fact_behind_story(sentence, after)


def _passage(bonus: int, kind: str, *sentences: Sentence) -> Passage:
    """Each quality counts once, so that a second sentence must add something."""
    orders = [one for one in sentences if one.order]
    rule = max(3 * one.norm + one.must or one.order * (2 + one.firm) for one in sentences)
    weight = (
        rule
        + any(one.limit for one in sentences if one not in orders)
        + (len(sentences) > 1 or sentences[0].reason)
        + any(one.hazard for one in sentences)
        + any(one.outside for one in sentences)
        + any(one.named for one in sentences)
        - 3 * any(one.fault and not one.norm for one in sentences)
        - 3 * any(one.fleeting for one in sentences)
        - (not any(one.named or one.outside or one.firm or one.must for one in sentences))
    )
    return Passage(weight + bonus, kind, " ".join(as_sentence(one.text) for one in sentences))


def _without_chores(sentence: Sentence) -> Sentence:
    """`..., and add a test` is no part of a rule, and neither is `now`."""
    if not (sentence.has_cue or sentence.order):
        return sentence
    text = re.sub(_CHORE_FOLLOWS, "", sentence.text)
    text = re.sub(r" now\b(?!-)", "", text) if sentence.must else text
    return sentence if text == sentence.text else Sentence(text)


def _alone(one: Sentence, present_lasts: bool) -> Iterator[Passage]:
    if not (one.has_cue and len(one.text) >= _SHORTEST and one.stands_alone):
        return
    if one.must:
        yield _passage(one.reason + (len(one.text) > 2 * _SHORTEST), "constraint", one)
    elif one.norm:
        yield _passage(one.hazard + one.outside + one.firm, "constraint", one)
    elif one.order and one.reason:
        yield _passage(one.hazard + (one.limit or one.firm), "decision", one)
    elif not one.order and (one.limit or one.hazard):
        # In the present tense, only a fact about the outside world is surely not the old bug.
        foreign = one.outside and one.surprising
        lasts = foreign or (present_lasts and one.reason and one.hazard)
        yield _passage(2 * lasts + (foreign and one.named), "gotcha", one)


def _pair(first: Sentence, second: Sentence) -> Iterator[Passage]:
    rule, reason = (second, first) if second.order else (first, second)
    if not ((rule.order or rule.norm) and _is_reason(reason) and first.stands_alone):
        return
    if second.timeless and not second.fragment:
        yield _passage(1, "constraint" if rule.norm else "decision", first, second)


def _fact_behind_story(sentence: Sentence, after: Sentence | None) -> Iterator[Passage]:
    """In `send() returns 0 when busy, so the loop spun`, the first half is still true."""
    if not (sentence.has_cue and sentence.past):
        return
    for joint in re.finditer(_STORY_FOLLOWS, sentence.text):
        head = sentence.text[: joint.start()]
        if len(head) < _SHORTEST or not is_balanced(head):
            continue
        fact = Sentence(head)
        if fact.order or not (fact.named and fact.stands_alone):
            return
        if joint[0] == ", so " and after and after.order and after.timeless:
            yield _passage(2, "gotcha", fact, after)
        elif joint[0] == ", so " and fact.surprising:
            yield _passage(4, "gotcha", fact)


def _subject_with_reason(subject: Sentence, body: Sequence[Sentence]) -> Iterator[Passage]:
    """A subject such as `never cache a failed lookup` is the rule, and the body says why."""
    if not (subject.order and len(subject.text.split()) >= 4 and subject.stands_alone):
        return
    for place, sentence in enumerate(body):
        if not (_is_reason(sentence) and sentence.timeless):
            continue
        shared = overlap(words_of(subject.text), words_of(sentence.text))
        if place == 0:
            follows = not sentence.fragment or sentence.text.startswith(
                ("To ", "Because ", "Since ")
            )
        else:
            follows = sentence.stands_alone and shared > 0.1
        if follows and shared < 0.5:
            yield _passage(place == 0, "decision", subject, sentence)


def _is_reason(one: Sentence) -> bool:
    """`Only` and `needs` are too common to mark a reason unless it is about something definite."""
    tells = one.hazard or one.norm or one.surprising or (one.limit and (one.named or one.outside))
    return tells and not (one.order or one.fault or re.match(_GOES_ON, one.text))
