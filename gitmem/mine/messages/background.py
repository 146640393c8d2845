"""Rationale that is worth a search, though not an agent's tokens at every read."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from gitmem.mine.messages import cues
from gitmem.mine.messages.english import Sentence
from gitmem.mine.messages.passages import Passage

EXPLAINED = 7  # What `explanation` gives a message that says why, rather than what.
_LEAST_TELLING = 3
_TERSE = 60  # Characters.


def explanation(subject: Sentence, body: Sequence[Sentence]) -> int:
    """How far a message goes into reasons and dangers. No one sign counts more than twice."""
    signs = (
        (2, sum(one.reason for one in body)),
        (2, sum(one.hazard for one in body)),
        (2, sum(one.outside for one in body)),
        (1, sum(one.norm or one.order for one in body)),
        (1, sum(one.uses(cues.SURPRISE) for one in body)),
        (1, sum(one.uses(cues.CONTRAST) for one in body)),
        (1, sum(one.uses(cues.MAY) for one in body)),
        (1, sum(", which " in one.text for one in body)),
        (1, subject.order + subject.uses(cues.FIRM)),
        (-2, subject.uses(cues.CHORE)),
        (-1, sum(one.uses(cues.TRIVIAL) for one in body)),
    )
    length = sum(len(one.text) for one in body)
    return sum(weight * min(times, 2) for weight, times in signs) + min(length // 60, 5)


def most_telling(paragraphs: Sequence[Sequence[Sentence]], longest: int) -> Passage:
    """The best reason that reads well after the commit's subject; empty if there is none."""
    fitting = [one for one in _reasons(paragraphs) if sum(len(s.text) for s in one) <= longest]
    best = max(fitting, key=_telling, default=())
    return best if best and _telling(best) >= _LEAST_TELLING else ()


def _reasons(paragraphs: Sequence[Sequence[Sentence]]) -> Iterator[Passage]:
    """A sentence that points back comes with the one before; the first points at the subject."""
    before: Sentence | None = None
    for one in (sentence for paragraph in paragraphs for sentence in paragraph):
        if not one.broken:
            if before is None or not one.points_back:
                yield (one,)
            if before and not (before.broken or before.points_back or before.fragment):
                yield before, one
        before = one


def _telling(passage: Passage) -> int:
    last = passage[-1]
    qualities = (
        (2, last.reason),
        (2, last.hazard),
        (2, last.norm),
        (1, len(passage) > 1 and passage[0].has_cue),
        (1, any(one.limit for one in passage)),
        (1, any(one.outside for one in passage)),
        (1, any(one.named for one in passage)),
        (1, any(one.uses(cues.MAY) or one.uses(cues.CONTRAST) for one in passage)),
        (1, any(", which " in one.text for one in passage)),
        (1, not any(one.past or one.narrates for one in passage)),
        (-2, len(passage) > 1),
        (-1, sum(len(one.text) for one in passage) < _TERSE),
        (-1, passage[0].fragment or passage[0].order),
        (-3, any(one.reports_the_change for one in passage)),
        (-2, any(one.uses(cues.TRIVIAL) for one in passage)),
    )
    return sum(weight for weight, present in qualities if present)
