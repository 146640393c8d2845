"""Warning comments that bind another file, shown there, where nobody would see the comment."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from gitmem.cards.card import Card
from gitmem.mine.diffs.comment_text import Paragraph, paragraphs, sentences
from gitmem.mine.diffs.marked import WARNING_WORDS, Marked, files_with
from gitmem.mine.diffs.tracing import edit_that_added, files_named
from gitmem.mine.lead import Batch, Edit, Lead, credited
from gitmem.mine.skip import generated_notice

_EDIT = r"(?:updat|chang|add|modif|edit|renam|remov|bump|adjust|regenerat|reflect)"
_BINDS = (
    r"(?i)\b(?:keep|kept|stays?|remains?|must be|should be|needs? to be|ha(?:s|ve) to be)\b.{0,80}"
    r"\b(?:in (?:synch?|step|lockstep)|synced|synchroni[sz]ed|consistent with)\b"
    r"|\b(?:must|should|needs? to|ha(?:s|ve) to) (?:always |exactly |also )?"
    r"(?:match|mirror|agree|be (?:the same|identical))\b"
    rf"|\b(?:if you|when(?:ever)?(?: you)?|after) {_EDIT}.{{0,120}}\b{_EDIT}"
    rf"|(?:^|[,:;] |\b(?:must|should|please|needs? to) )also (?:be )?{_EDIT}"
    rf"|\b(?:sure|forget|remember) to (?:also )?{_EDIT}"
    r"|\b(?:must|needs? to) be updated\b|\b(?:is|are) (?:duplicated|mirrored) in\b|LINT\.ThenChange"
    r"|保持(?:同步|一致)|同[步时時](?:修改|更新|调整|調整)|也(?:要|需要?)(?:修改|更新|改)|必[须須].{0,60}一致"
)
_LAPSED = r"(?i)\b(?:no longer|not|n't)(?: be| need to be| have to be)? (?:kept?|in sync)|\bTODO\b"
_SYMBOL = r"(?a)\b(?=\w{8})(?:[A-Za-z][A-Za-z0-9]*(?:_[A-Za-z0-9]+)+|\w+[a-z][A-Z]\w+)\b"
_MAX_QUOTE = 260
_MAX_BOUND_FILES = 3


class _Warning(NamedTuple):
    path: str
    text: str  # Of the whole file.
    paragraph: Paragraph
    quote: str
    history: list[Edit]


def leads(batch: Batch, sources: list[Marked]) -> Iterator[Lead]:
    warnings = [
        _Warning(source.path, source.text, paragraph, quote, source.history)
        for source in sources
        for paragraph, quote in _binding(source.path, source.text)
        if any(paragraph.first <= row + 1 <= paragraph.last for row in source.warnings)
    ]
    batch.skipped.look_up(warning.path for warning in warnings)
    warnings = [warning for warning in warnings if warning.path not in batch.skipped]
    named = [files_named(one.quote, one.path, batch.checkout) for one in warnings]
    symbols = [[] if files else _symbols(one) for one, files in zip(warnings, named, strict=True)]
    homes = _homes(batch, {symbol for some in symbols for symbol in some})
    for warning, files, some in zip(warnings, named, symbols, strict=True):
        bound = files or [
            others[0] for symbol in some if len(others := [*homes[symbol] - {warning.path}]) == 1
        ]
        bound = [path for path in dict.fromkeys(bound) if _needs_telling(batch, path, warning)]
        if 0 < len(bound) <= _MAX_BOUND_FILES:
            yield Lead(warning.history, partial(_cards, batch, warning, tuple(bound)))


def _binding(path: str, text: str) -> Iterator[tuple[Paragraph, str]]:
    for paragraph in paragraphs(path, text):
        lowered = paragraph.text.lower()
        if any(marker in lowered for marker in WARNING_WORDS):
            said = sentences(paragraph.text)
            for index, sentence in enumerate(said):
                if re.search(_BINDS, sentence) and not re.search(_LAPSED, sentence):
                    # "Copied from x.c. Keep them in sync." names the file one sentence earlier.
                    alone = re.search(
                        r"\w[./]\w|" + _SYMBOL.removeprefix("(?a)"), sentence, re.ASCII
                    )
                    quote = sentence if alone else " ".join(said[max(index - 1, 0) : index + 1])
                    if len(quote) <= _MAX_QUOTE:
                        yield paragraph, quote
                    break


def _key_line(warning: _Warning) -> str:
    """The line of the comment that shares most with the quoted words."""
    lines = warning.paragraph.lines
    return max(
        lines, key=lambda line: (line in warning.quote, line[-20:] in warning.quote, len(line))
    )


def _symbols(warning: _Warning) -> list[str]:
    """Names in the comment that its own file does not otherwise use."""
    return [one for one in re.findall(_SYMBOL, warning.quote) if warning.text.count(one) == 1]


def _homes(batch: Batch, symbols: set[str]) -> dict[str, set[str]]:
    homes: dict[str, set[str]] = {symbol: set() for symbol in symbols}
    for path in files_with(batch, sorted(symbols), "-w") if symbols else ():
        if not path.endswith((".md", ".rst")):
            for symbol in symbols.intersection(re.findall(r"\w+", batch.checkout.read(path) or "")):
                homes[symbol].add(path)
    return homes


def _needs_telling(batch: Batch, path: str, warning: _Warning) -> bool:
    """False for a file that is not edited by hand, or that has a warning pointing back."""
    text = batch.checkout.read(path)
    if text is None or path in batch.skipped or generated_notice(text) is not None:
        return False
    name = posixpath.basename(warning.path).lower()
    return not any(name in quote.lower() for _, quote in _binding(path, text))


def _cards(batch: Batch, warning: _Warning, bound: tuple[str, ...]) -> Iterator[Card]:
    from gitmem.verify.capture import capture

    if edit := edit_that_added(batch, warning.history, _key_line(warning)):
        path, text, paragraph, quote, _ = warning
        subject = _subject(warning)
        place = f" at `{subject}`" if subject and subject not in quote else ""
        quote = re.sub(
            r"(?i)^[/* ]*(?:(?:note|warning|important|nb|注意)\s*[:：!-]+\s*)?", "", quote
        )
        card = Card(
            f'This file is tied to `{path}`, where a comment{place} says: "{quote}"',
            kind="constraint",
            origin="comment",
            paths=bound,
            anchors=((capture(path, text, paragraph.first, paragraph.last),),),
        )
        yield credited(card, edit[0])


def _subject(warning: _Warning) -> str:
    """The name that the commented line defines, so that the comment's "this" has a meaning."""
    lines = [*warning.text.split("\n"), ""]
    paragraph = warning.paragraph
    beside = lines[paragraph.first - 1].partition(paragraph.lines[0])[0]
    below = lines[paragraph.last] if re.search(r"\w", lines[paragraph.last]) else ""
    code = beside if re.search(r"\w", beside) else below
    defined = r"\b(?:class|def|fn|func|function|enum|struct|type|interface|define|const) +(\w+)"
    assigned = r"(\w[\w-]*)(?:\[\w*\])?\"? *(?::[^=]*)?[=:](?![=:])"
    found = re.search(assigned, code.partition("(")[0]) or re.search(defined, code)
    return found[1] if found and len(found[1]) > 2 else ""
