"""Find, in English prose, the sentence or two that a later reader should know."""

from __future__ import annotations

import re
from collections.abc import Sequence

from gitmem.cards.likeness import overlap, words_of
from gitmem.mine.lesson import Lesson
from gitmem.mine.messages.background import EXPLAINED, explanation, most_telling
from gitmem.mine.messages.english import Sentence
from gitmem.mine.messages.layout import Block
from gitmem.mine.messages.merit import RULE, STRONG_RULE, merit, reaches_beyond_its_lines
from gitmem.mine.messages.passages import Passage, passages_in, text_of
from gitmem.mine.messages.wording import (
    as_background,
    as_sentence,
    plain_subject,
    sentences_of,
    without_links,
)

MAX_PASSAGE = 340  # Characters.
MAX_SENTENCES = 60
_SQUASHED_PREFIX = r"^(?:feat|fix|refactor|perf|chore|build|ci|test|docs)(?:\([^()]*\))?!?: "
_NEARLY = RULE - 1
_ASIDE = re.compile(
    r"(?i)^(?:(?:also|note that|but)\b[,:]?|(?:note|nb|important|warning|caution|problem|reason|"
    r"why|root cause|background|context|unfortunately|basically|normally|however|in particular|"
    r"strictly speaking)[,:]) +"
)


def english_lessons(blocks: Sequence[Block], *, background: bool) -> list[Lesson]:
    title = plain_subject(blocks[0].text)
    subject, paragraphs = (
        Sentence(as_sentence(title), is_subject=True),
        _paragraphs(blocks[1:], title),
    )
    body = [sentence for paragraph in paragraphs for sentence in paragraph]
    if not (subject.reason or subject.norm or any(one.has_cue or one.outside for one in body)):
        # `Don't` is how any fix is titled, but `never` is meant to last.
        lasting = subject.order and subject.text.startswith("Never ") and subject.stands_alone
        return [_rule((subject,))] * lasting
    fitting = (one for one in passages_in(subject, paragraphs) if len(text_of(one)) <= MAX_PASSAGE)
    ranked = sorted(fitting, key=lambda one: (-merit(one), len(text_of(one))))
    best = merit(ranked[0]) if ranked else 0
    if best >= RULE:
        rules = [_rule(one) for one in _distinct(ranked) if reaches_beyond_its_lines(one)]
        return rules or [as_background(_rule(ranked[0]), title)]
    if not background:
        return []
    nearly = best >= _NEARLY or (best > 0 and ranked[0][0] is subject and subject.argued)
    if nearly:
        passage = ranked[0]
    else:
        explained = explanation(subject, body) >= EXPLAINED
        passage = most_telling(paragraphs, MAX_PASSAGE) if explained else ()
    return [as_background(Lesson(text_of(passage), "decision", "message"), title)] * bool(passage)


def _paragraphs(body: Sequence[Block], title: str) -> list[list[Sentence]]:
    """The body's sentences, less the subject where a squash repeats it."""
    paragraphs, room = [], MAX_SENTENCES
    for block in body:
        if block.form != "heading" and room > 0 and not block.text.endswith(title):
            texts = sentences_of(without_links(re.sub(_SQUASHED_PREFIX, "", block.text)))[:room]
            short = (text for text in texts if len(text) <= 2 * MAX_PASSAGE)
            paragraphs.append([Sentence(_ASIDE.sub("", text)) for text in short])
            room -= len(texts)
    return paragraphs


def _distinct(ranked: Sequence[Passage]) -> list[Passage]:
    """The best passage, and a second only if it is strong and on another matter."""
    said = words_of(text_of(ranked[0]))
    strong = (one for one in ranked[1:] if merit(one) >= STRONG_RULE)
    others = [one for one in strong if overlap(words_of(text_of(one)), said) < 0.15]
    return [ranked[0], *others[:1]]


def _rule(passage: Passage) -> Lesson:
    norm, order = any(one.norm for one in passage), any(one.order for one in passage)
    return Lesson(
        text_of(passage),
        "constraint" if norm else "decision" if order else "gotcha",
        "message",
        importance=3 if merit(passage) >= STRONG_RULE else 2,
        describes=" ".join(one.text for one in passage if not (one.order or one.norm)),
    )
