"""Show cards: wrapped and coloured at a terminal, and one line each in a pipe."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache
from typing import TYPE_CHECKING

from gitmem.cards.card import SHORT_ID_LENGTH, Review, Tier, short_id
from gitmem.cli.output import show, show_json, width
from gitmem.index.entry import Entry
from gitmem.text import one_line, visible

if TYPE_CHECKING:
    from rich.console import Console

    from gitmem.git.checkout import Checkout

INDENT = SHORT_ID_LENGTH + 2
_EVIDENCE_LINES = 8
_PATHS_SHOWN = 4


@cache
def _console() -> Console:
    from rich.console import Console

    return Console(markup=False, highlight=False, emoji=False)


def hanging(label: str, text: str, style: str = "", indent: int = INDENT) -> None:
    """Text beside a label, wrapped under itself to fit the terminal."""
    label, text = one_line(label), visible(text)
    if not width():
        show(f"{label:<{indent - 1}} " + text.replace("\n", "\n" + " " * indent))
        return
    from rich.text import Text

    if len(label) >= indent:
        _console().print(Text(label, "yellow"))
        label = ""
    for line in Text(text, style).wrap(_console(), max(width() - indent, 10)):
        line.rstrip()
        _console().print(
            Text.assemble((label.ljust(indent), "yellow" if label else ""), line), soft_wrap=True
        )
        label = ""


def lesson(entry: Entry) -> str:
    """The text with its condition, which is never shown apart from it."""
    card = entry.card
    return one_line(f"{card.text} (when: {card.when})" if card.when else card.text)


def facts(entry: Entry) -> str:
    paths = [path.lstrip("/") for path in entry.paths[:_PATHS_SHOWN]]
    more = len(entry.paths) - len(paths)
    where = ", ".join(paths) or "everywhere"
    if more:
        where += f" and {more} more"
    standing = entry.review if entry.tier == Tier.PROJECT else entry.tier
    source = f", from {entry.card.source}" if entry.card.source else ""
    return one_line(f"{entry.card.kind}, {standing}{source}: {where}")


def withholding(entry: Entry) -> str:
    """Why a card is not live; empty if it is."""
    if entry.live or entry.review == Review.RETIRED:
        return "" if entry.live else entry.reason
    state = "untrusted" if entry.verdict.is_true else entry.verdict
    return f"{state}: {entry.reason}"


def show_entry(entry: Entry, longest: int = 400, note: str = "") -> None:
    """`note` is said of a live card, where a withheld one has its reason."""
    note = withholding(entry) or note
    text = lesson(entry)
    text = text[:longest] + "…" if entry.card.kind == "reference" and len(text) > longest else text
    if not width():
        mark = f" [{note}]" if note else ""
        show(f"{short_id(entry.id)}  {text}  ({facts(entry)}){mark}")
        return
    hanging(short_id(entry.id), text)
    hanging("", facts(entry), "dim")
    if note:
        hanging("", note, "dim" if entry.live else "red")


def show_entries(entries: Iterable[Entry], as_json: bool = False) -> None:
    if as_json:
        show_json([entry.summary() for entry in entries])
        return
    for entry in entries:
        show_entry(entry)


def show_evidence(entry: Entry, checkout: Checkout) -> None:
    """The anchored code when the card was written and, if it is withheld, what is there now."""
    from gitmem.verify.evidence import evidence_of

    for anchor, then, place, now in evidence_of(entry.card, entry.finding, checkout):
        _show_code("code" if entry.live else "then", f"{anchor.path}:{anchor.line}", then)
        if place and not entry.live:
            _show_code("now", f"{place.path}:{place.first}", now)


def _show_code(label: str, place: str, lines: Sequence[str]) -> None:
    import textwrap

    hanging("", f"{label}: {one_line(place)}", "dim")
    shown = textwrap.dedent("\n".join(line[:200] for line in lines[:_EVIDENCE_LINES]).expandtabs(4))
    hanging("", f"{shown}\n…" if len(lines) > _EVIDENCE_LINES else shown, "cyan", INDENT + 2)
