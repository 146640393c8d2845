"""The signals that read commits one by one. `counting.py` reads many at once."""

from __future__ import annotations

from gitmem.mine import held_back, labels, reverts, ties
from gitmem.mine.batch import Batch, Candidate

SIGNALS = (labels.candidates, reverts.candidates, held_back.candidates, ties.candidates)


def candidates(batch: Batch) -> list[Candidate]:
    return [candidate for signal in SIGNALS for candidate in signal(batch)]
