"""Print the review of a change for someone who commits."""

from collections.abc import Iterator
from typing import NamedTuple

from gitmem.cards.card import Verdict, short_id
from gitmem.checks.review import DOUBT, REPEATS_MISTAKE, STALE_LINE, Change, Remark, review_change
from gitmem.cli.output import say
from gitmem.index.said import Channel, SaidRecord
from gitmem.text import clip, count, one_line

_MOST_AT_COMMIT = 5
_GONE = "gone"


class _Group(NamedTuple):
    """Remarks that share a heading at a commit."""

    effect: str
    noun: str
    advice: tuple[str, ...] = ()


_GROUPS = {
    DOUBT: _Group(
        "puts {} in doubt",
        "card",
        (
            "Still true? `git mem confirm ID`. Details: `git mem verify`.",
            "Or answer in the message, with a line `Confirms: ID` or `Retires: ID`.",
        ),
    ),
    _GONE: _Group(
        "removes the code under {}",
        "card",
        (
            "Done with? `git mem forget ID`, or a line `Retires: ID` in the message.",
            "True of other code? `git mem confirm ID --anchor PATH:A-B`.",
        ),
    ),
    REPEATS_MISTAKE: _Group(
        "may repeat {}",
        "past mistake",
        ('Harmless? `git mem scan --dismiss PATH:LINE --why "…"`.',),
    ),
    STALE_LINE: _Group("breaks {} in agents' rules", "reference"),
}


def review_aloud(change: Change) -> None:
    """Tell someone who commits what their change breaks, and record that they were told."""
    remarks = review_change(change)
    for line in _at_commit(remarks):
        say(line)
    rows = (r.as_said()._replace(channel=Channel.COMMIT, session=change.base) for r in remarks)
    SaidRecord(change.project.repo).add(rows)


def _at_commit(remarks: list[Remark]) -> Iterator[str]:
    """A few lines for each kind of remark."""
    by_kind: dict[str, list[Remark]] = {}
    for remark in remarks:
        is_gone = remark.entry and remark.entry.finding.verdict == Verdict.GONE
        by_kind.setdefault(_GONE if is_gone else remark.rule, []).append(remark)
    for kind, alike in by_kind.items():
        group = _GROUPS.get(kind)
        if group:
            yield f"gitmem: this commit {group.effect.format(count(len(alike), group.noun))}:"
        for remark in alike[:_MOST_AT_COMMIT]:
            yield f"  {_listed(remark)}" if group else f"gitmem: {remark.headline}"
            yield from (f"  {one_line(detail)}" for detail in remark.details)
        if more := len(alike[_MOST_AT_COMMIT:]):
            yield f"  and {more:,} more: `git mem check --base HEAD^` will list them."
        if group:
            yield from (f"  {advice}" for advice in group.advice)


def _listed(remark: Remark) -> str:
    if not (entry := remark.entry) or remark.rule == REPEATS_MISTAKE:
        return remark.headline
    return f"{short_id(entry.id)}  {clip(entry.card.text, 100)} ({clip(entry.finding.reason, 120)})"
