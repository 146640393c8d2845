"""Judge notes about old code at a later commit, with all rules and with each left out.

    python benchmarks/truth.py 'clones/{name}' [NOTES.jsonl] [--each-rule]

The pattern says where each repository's clone is; it may use `{owner}` and `{name}`.
"""

from __future__ import annotations

import argparse
import json
from collections import Counter
from itertools import groupby
from pathlib import Path
from typing import Any

from gitmem.admit import admit
from gitmem.cards.card import Card
from gitmem.git.checkout import Revision
from gitmem.project import open_project
from gitmem.verify import rules
from gitmem.verify.capture import capture
from gitmem.verify.judge import check

Note = dict[str, Any]
Case = tuple[list[Note], list[Card], Revision]


def load(pattern: str, file: Path) -> list[Case]:
    """For each repository: its notes, their cards as they were added, and the later code."""
    every = [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]
    cases = []
    for slug, group in groupby(every, key=lambda note: note["repo"]):
        notes, (owner, name) = list(group), slug.split("/")
        repo = open_project(pattern.format(owner=owner, name=name)).repo
        then = Revision(repo, notes[0]["then"])
        anchors = (capture(n["path"], then.read(n["path"]) or "", *n["lines"]) for n in notes)
        stated = [Card(n["note"], anchors=((a,),)) for n, a in zip(notes, anchors, strict=True)]
        cases.append((notes, admit(stated, then)[0], Revision(repo, notes[0]["now"])))
    return cases


def score(cases: list[Case], *, show_misses: bool) -> str:
    tally, lost = Counter[tuple[bool, bool]](), 0
    for notes, cards, now in cases:
        for note, found in zip(notes, check(cards, now), strict=True):
            tally[note["true_now"], found.verdict.is_true] += 1
            lost += note["true_now"] and not found.places
            if show_misses and note["true_now"] != found.verdict.is_true:
                print(f"{note['path']}:{note['lines'][0]} [{note['change']}] {found.reason}")
    false, true = (tally[label, True] + tally[label, False] for label in (False, True))
    withheld, kept = tally[False, False], tally[True, True]
    return f"{withheld} of {false} false withheld, {kept} of {true} true kept, {lost} not found"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones")
    parser.add_argument("notes", nargs="?", default=Path(__file__).with_name("notes.jsonl"))
    parser.add_argument("--each-rule", action="store_true")
    args = parser.parse_args()
    cases, every = load(args.clones, Path(args.notes)), rules.RULES
    print(score(cases, show_misses=True))
    if args.each_rule:
        for rule in every[1:]:  # The others rely on the first.
            rules.RULES = tuple(other for other in every if other != rule)
            print(f"without {rule.__name__}: {score(cases, show_misses=False)}")


if __name__ == "__main__":
    main()
