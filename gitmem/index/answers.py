"""`Confirms: ID` and `Retires: ID` in commit messages, which settle a doubt along with the code.

An answer changes no stored card. It counts wherever its commit is under HEAD and is trusted.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from gitmem.cards.card import SHORT_ID_LENGTH, Anchor, Card, Verdict, short_id
from gitmem.cards.fields import split_place
from gitmem.cards.secrets import redact
from gitmem.git.checkout import Checkout, Revision
from gitmem.git.log import Commit
from gitmem.git.repo import Repo
from gitmem.history.commits import History
from gitmem.history.kinds import reverted_by
from gitmem.index.decide import examine
from gitmem.index.entry import Entry
from gitmem.index.provenance import trusted_commits
from gitmem.store.policy import Policy
from gitmem.text import clip

_ANSWER = r"(?im)^[-* \t]*(confirms|retires):[ \t]*(\S.*)$"
_ID = r"[\[`]?([^\s,;:\[\]`]+?)[\]`]?"


class Answer(NamedTuple):
    commit: str
    retires: bool
    card: str  # Its id, perhaps shortened.
    detail: str  # The reason for retiring it, or the places where it is confirmed.
    reverted_by: str = ""

    def is_about(self, card_id: str) -> bool:
        return card_id == self.card or (
            len(self.card) >= SHORT_ID_LENGTH
            and short_id(card_id) != card_id
            and card_id.startswith(self.card.lower())
        )


class KnownAnswers(NamedTuple):
    head: str
    policy: str
    under_head: list[Answer]  # Oldest first.
    trusted: list[str]  # Those of their commits that may speak.

    @property
    def standing(self) -> list[Answer]:
        return [a for a in self.under_head if a.commit in self.trusted and not a.reverted_by]


def answers_in(commits: Sequence[Commit]) -> list[Answer]:
    """The answers of these commits, given newest first; oldest first.

    `Retires: 3f9a1c2, b71e004 we left that gateway` gives two, each with that reason.
    """
    found: list[Answer] = []
    for commit in reversed(commits):
        if found and (reverted := reverted_by(commit.message)):
            for undone in reverted.ids:
                found = [_after_revert(answer, undone, commit.id) for answer in found]
        for verb, said in re.findall(_ANSWER, commit.message):
            listed = re.match(
                rf"((?:{_ID}, *)*{_ID})(?:[.;:,]?(?:\s+|$))[-–—|\s]*(?P<rest>.*)", said
            )
            ids = re.findall(rf"{_ID}(?:, *|$)", listed[1]) if listed else []
            rest = listed["rest"].strip() if listed else ""
            found += [Answer(commit.id, verb.lower() == "retires", key, rest) for key in ids]
    return found


def answers_under(repo: Repo, tip: str) -> list[Answer]:
    """The answers in a branch's recent history that were not reverted, oldest first."""
    found = answers_in(History(repo, tip).verdicts())
    return [answer for answer in found if not answer.reverted_by]


def follow_answers(
    repo: Repo, policy: Policy, head: str, last: KnownAnswers | None
) -> KnownAnswers:
    """The answers under `head`, which are those of the `last` run unless it has moved."""
    if last and (last.head, last.policy) == (head, repr(policy)):
        return last
    found = answers_in(History(repo, head).verdicts())
    trusted = trusted_commits(repo, policy, {answer.commit for answer in found})
    return KnownAnswers(head, repr(policy), found, sorted(trusted))


def answered(card: Card, answers: Iterable[Answer], repo: Repo) -> Card:
    """The card as the answers about it leave it. One whose commit it cites is taken in already."""
    for answer in () if card.retired else answers:
        if not answer.is_about(card.id) or answer.commit in card.commits:
            continue
        if answer.retires:
            reason = f": {clip(redact(answer.detail), 200)}" if answer.detail else ""
            card = card._replace(retired=f"by commit {answer.commit[:10]}{reason}")
        else:
            code = Revision(repo, answer.commit)
            card = anchored_again(
                card._replace(retired=""), code, [*places_in(answer.detail, code)]
            )
        card = card._replace(commits=(*card.commits, answer.commit))
    return card


def anchored_again(card: Card, checkout: Checkout, anchors: Sequence[Anchor] = ()) -> Card:
    """The card tied to this code: at `anchors`, or else wherever its evidence has gone."""
    from gitmem.verify.capture import capture
    from gitmem.verify.names import present_names

    finding = examine([Entry(card)], checkout)[0].finding
    paths = finding.paths if card.paths else ()
    if anchors and finding.verdict == Verdict.GONE and not all(map(checkout.has, paths)):
        paths = ()
    if not anchors and not finding.verdict.is_true:
        anchors = [
            capture(p, checkout.read(p) or "", first, last) for p, first, last in finding.places
        ]
    sets = (*card.anchors, tuple(anchors)) if anchors else card.anchors
    card = card._replace(anchors=sets, paths=paths)
    return card._replace(names=present_names(card, checkout))


def _after_revert(answer: Answer, undone: str, revert: str) -> Answer:
    if answer.reverted_by.startswith(undone):  # The revert is itself reverted.
        return answer._replace(reverted_by="")
    return answer._replace(reverted_by=revert) if answer.commit.startswith(undone) else answer


def places_in(detail: str, checkout: Checkout) -> Iterator[Anchor]:
    from gitmem.verify.capture import capture

    for path, first, last in map(split_place, detail.replace(",", " ").split()):
        if first and (text := checkout.read(path)) and first <= last <= text.count("\n") + 1:
            yield capture(path, text, first, last)
