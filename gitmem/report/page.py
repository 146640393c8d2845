"""Lay the facts out as a page."""

import base64
import hashlib
import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import count
from typing import Any

from markdown_it import MarkdownIt
from markupsafe import Markup

from gitmem.index.entry import CountedAs
from gitmem.render.templates import shipped, shipped_text
from gitmem.text import visible

_CONTEXT_LINES = 3
_START = rb'\s*<!doctype html>\s*<html lang="en">\s*<head>\s*(<meta .*\s*){3}<title>Memory of '
# A line's kind (`same`, `old`, `new` or `skipped`), and its parts, each marked if it changed.
DiffLine = tuple[str, list[tuple[str, bool]]]


def page(facts: dict[str, Any]) -> str:
    script = shipped_text("report.js")
    # Only code is Markdown here. All else, links and tags included, stays text.
    markdown = MarkdownIt("zero").enable(["backticks", "fence"])
    scopes = {card["id"]: _for_javascript(card["scope"]) for card in facts["cards"]}
    html = shipped("report.html.j2").render(
        facts,
        labels={standing.name.lower(): standing.value for standing in CountedAs},
        data={
            "files": facts["files"],
            "scopes": scopes,
            "groups": facts["loaded_together"],
            "privateCards": facts["private_told"],
        },
        by_id={card["id"]: card for card in facts["cards"]},
        words=lambda text: Markup(markdown.render(text)),
        difference=difference,
        script=script,
        checksum=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        style=shipped_text("report.css"),
    )
    return visible(html)


def is_report(start: bytes) -> bool:
    """Whether a file that starts so is a page of this or an earlier gitmem."""
    return re.match(_START, start) is not None


def difference(old: Sequence[str], new: Sequence[str]) -> Iterator[DiffLine]:
    """The lines that changed, with a few around them."""
    for number, group in enumerate(
        SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT_LINES)
    ):
        if number or group[0][1]:
            yield "skipped", [("…", False)]
        for kind, old_start, old_end, new_start, new_end in group:
            before, after = old[old_start:old_end], new[new_start:new_end]
            if kind == "equal":
                yield from (("same", [(line, False)]) for line in before)
            else:
                yield from (("old", _marked(line, after)) for line in before)
                yield from (("new", _marked(line, before)) for line in after)


def _marked(line: str, others: Sequence[str]) -> list[tuple[str, bool]]:
    """The line's words, marked where the most similar of the other lines lacks them."""
    parts = re.findall(r"\w+|\s+|.", line)
    matchers = (SequenceMatcher(None, parts, re.findall(r"\w+|\s+|.", text)) for text in others)
    if (closest := max(matchers, key=SequenceMatcher.quick_ratio, default=None)) is None:
        return [(line, False)]
    steps = closest.get_opcodes()
    return [
        ("".join(parts[start:end]), kind != "equal")
        for kind, start, end, _, _ in steps
        if end > start
    ]


def _for_javascript(scope: dict[str, Any]) -> dict[str, Any]:
    """JavaScript has no atomic group, but a lookahead and a backreference do the same."""
    numbers = count()

    def atomic(group: re.Match[str]) -> str:
        name = f"a{next(numbers)}"
        return f"(?=(?<{name}>{group[1]}))\\k<{name}>"

    compiled = [
        (
            re.sub(
                r"\(\?>((?:\\.|\[[^\]]*\]|[^)])*)\)", atomic, re.sub(r"\(\?P<\w+>", "(?:", regex)
            ),
            include,
        )
        for regex, include in scope["compiled"]
    ]
    return {
        "everywhere": not scope["patterns"],
        "literals": scope["literals"],
        "compiled": compiled,
    }
