"""List the sentences, and pairs of sentences, that could be a card.

The best card is a rule with its reason. A rule is a statement of what must be, or an order that
can be obeyed again; a reason is a fact that the commit did not change.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, zip_longest

from gitmem.cards.likeness import overlap, words_of
from gitmem.mine.messages import cues
from gitmem.mine.messages.english import Sentence
from gitmem.mine.messages.wording import as_sentence, is_balanced

Passage = tuple[Sentence, ...]

_SHORTEST = 30
_STORY_FOLLOWS = r", so |, but |; |: | -- | — |, which |, and "
_CHORE_FOLLOWS = (
    r"(?:,? and|[;,]|,? so) (?:also )?(?:add|drop|remove|update|adjust|rename|delete|convert|"
    r"change|switch|replace|test in) .*"
)
_GOES_ON = r"(?:And|Instead|For example|Before,|Just|Fall back|(?:This|It) (?:also|is the))\b"
# A body may go on from its subject: `Pass --disable to curl`, `To avoid a local .curlrc`.
_COMPLETES = (
    r"(?i)(?:\.{2,} ?)?(?!.* must )(?=(?:to (?:avoid|prevent|ensure)|because|since|as (?:it|th)|"
    r"so )"
    r"[^,]*(?:, (?:which|and|but)\b[^,]*)?$)"
)
_GIVES_PURPOSE = r"(?:Otherwise|Without (?:this|it|that)\b|This (?:avoids|prevents|is to avoid))"


def passages_in(subject: Sentence, paragraphs: Sequence[Sequence[Sentence]]) -> Iterator[Passage]:
    if subject.reason and (subject.order or subject.norm) and subject.stands_alone:
        yield (subject,)
    yield from _subject_with_reason(subject, [one for each in paragraphs for one in each])
    for paragraph in paragraphs:
        sentences = [_without_chores(sentence) for sentence in paragraph]
        yield from ((sentence,) for sentence in sentences if _suffices(sentence))
        yield from (pair for pair in pairwise(sentences) if _belong_together(*pair))
        for sentence, after in zip_longest(sentences, sentences[1:]):
            yield from _fact_behind_story(sentence, after)
        yield from _firm_rules(sentences)


def text_of(passage: Passage) -> str:
    return " ".join(as_sentence(sentence.text) for sentence in passage)


def _without_chores(sentence: Sentence) -> Sentence:
    """`..., and add a test` is no part of a rule, and neither is `now`."""
    if not (sentence.has_cue or sentence.order):
        return sentence
    text = re.sub(_CHORE_FOLLOWS, "", sentence.text)
    text = re.sub(r" now\b(?!-)", "", text) if sentence.must else text
    return sentence if text == sentence.text else Sentence(text)


def _suffices(one: Sentence) -> bool:
    if not (one.has_cue and len(one.text) >= _SHORTEST):
        return False
    says = one.reason if one.order else (one.limit or one.hazard) and (one.named or one.outside)
    return (one.norm or says) and one.stands_alone


def _belong_together(first: Sentence, second: Sentence) -> bool:
    rule, reason = (second, first) if second.order else (first, second)
    if not ((rule.order or rule.norm) and _is_reason(reason)):
        return False
    return first.stands_alone and second.timeless and not second.fragment


def _firm_rules(sentences: Sequence[Sentence]) -> Iterator[Passage]:
    """The reason beside a firm rule may be a story, or point back at the rule."""
    for sentence in sentences:
        head, colon, tail = sentence.text.partition(": ")
        if colon and sentence.order and is_balanced(head):
            rule, story = Sentence(head), Sentence(tail)
            if rule.is_firm and rule.stands_alone and story.hazard and not story.narrates:
                yield (sentence,)
    for first, second in pairwise(sentences):
        rule, reason = (first, second) if first.is_firm else (second, first)
        if rule is second and (rule.warns or rule.argued):
            continue  # It has its own reason, and what leads up to it is only story.
        if rule.is_firm and rule.timeless and not rule.fragment and not first.points_back:
            explains = reason.hazard or reason.reason or (reason.limit and rule is first)
            chatter = reason.narrates or reason.broken or reason.fragment or reason.order
            if explains and not (chatter or reason.uses(cues.TRIVIAL) or reason.uses(cues.FAULT)):
                yield first, second


def _fact_behind_story(sentence: Sentence, after: Sentence | None) -> Iterator[Passage]:
    """In `send() returns 0 when busy, so the loop spun`, the first half is still true."""
    if not (sentence.has_cue and sentence.past):
        return
    for joint in re.finditer(_STORY_FOLLOWS, sentence.text):
        head = sentence.text[: joint.start()]
        if len(head) < _SHORTEST or not is_balanced(head):
            continue
        fact = Sentence(head, amid_story=True)
        if fact.order or not (fact.named and fact.stands_alone):
            return
        if joint[0] == ", so ":
            yield (fact, after) if after and after.order and after.timeless else (fact,)


def _subject_with_reason(subject: Sentence, body: Sequence[Sentence]) -> Iterator[Passage]:
    """A subject such as `never cache a failed lookup` is the rule, and the body says why."""
    if not (body and subject.order and len(subject.text.split()) >= 4 and subject.stands_alone):
        return
    if (rest := re.match(_COMPLETES, body[0].text)) and body[0].timeless:
        clause = body[0].text[rest.end() :]
        yield (Sentence(f"{subject.text.rstrip('.')}, {clause[0].lower()}{clause[1:]}"),)
    for place, sentence in enumerate(body):
        if not (_is_reason(sentence) and sentence.timeless) or sentence.fragment:
            continue
        shared = overlap(words_of(subject.text), words_of(sentence.text))
        # `Otherwise` refers to the subject's rule if only a restatement stands between.
        purpose = place == 1 and body[0].order and re.match(_GIVES_PURPOSE, sentence.text)
        # A rule in the body has no need of the subject.
        if sentence.must and sentence.named and sentence.stands_alone:
            continue
        if (place == 0 or purpose or (sentence.stands_alone and shared > 0.1)) and shared < 0.5:
            yield subject, sentence


def _is_reason(one: Sentence) -> bool:
    """`Only` and `so` are too common to mark a reason unless it is about something definite."""
    if one.order or one.uses(cues.FAULT) or re.match(_GOES_ON, one.text):
        return False
    if one.hazard or one.norm or one.uses(cues.SURPRISE) or one.uses(cues.UNLESS):
        return True
    return one.outside or ((one.limit or one.reason) and one.named)
