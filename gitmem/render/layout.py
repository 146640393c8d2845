"""Choose which cards fit, and lay them out as rule files. The same cards give the same bytes."""

from __future__ import annotations

import re
import zlib
from collections.abc import Sequence
from typing import NamedTuple

from gitmem.cards.scope import Scope
from gitmem.cards.states import Review
from gitmem.errors import GitmemError
from gitmem.index.entry import Entry, Line
from gitmem.render.budget import Budget
from gitmem.render.bundles import bundle, union
from gitmem.render.markdown import code_span, defuse_imports, frontmatter
from gitmem.render.templates import RULE, RuleTemplates
from gitmem.settings import TEMPLATES_FOLDER, Settings
from gitmem.text import tokens

WRAPPER_TOKENS = 40  # What the client puts around each rule file, its path included.
_MAX_FRONTMATTER_BYTES = 50_000  # At 68 KB the client takes a rule as always on.
_KEPT_SHARE = 10  # However many files others take, one in this many is left for these.
_PATHS_NAMED = 3
_ORDER = 4  # From here on, a rank gives the file and position of an imported section.
_MAX_HEADING_PATH = 120


class Rule(NamedTuple):
    scope: Scope
    ids: list[str]
    text: str
    tokens: int


def line_for(entry: Entry, templates: RuleTemplates) -> Line | None:
    """None for a card that is only ever searched, or told in a brief."""
    card = entry.card
    if not entry.is_renderable:
        return None
    vouched = entry.review == Review.ACCEPTED or card.origin in ("person", "agent")
    day = int("0" + "".join(re.findall("[0-9]", card.created))[:8])
    rank = [-card.importance, not vouched, not vouched and card.origin != "trailer", -day]
    if card.position:  # The sections of an imported file rank by their order, whatever their dates.
        rank[_ORDER - 1 :] = [0, zlib.crc32(ascii(card.source).encode()), card.position]
    text = templates.line(entry)
    return Line((*rank,), card.id, text, label_of(entry.paths), entry.scope) if text else None


def label_of(paths: Sequence[str]) -> str:
    named = [code_span(path.lstrip("/")[:_MAX_HEADING_PATH]) for path in paths[:_PATHS_NAMED]]
    more = len(paths) - len(named)
    return ", ".join(named) + (f" and {more} more" if more else "")


def lay_out(
    lines: Sequence[Line], settings: Settings, templates: RuleTemplates, others: Sequence[Rule] = ()
) -> dict[str, Rule]:
    """Rule files by name. `others` load too, so they come out of the same budgets."""
    if not lines:
        return {}
    room = max(settings.rule_files - len(others), settings.rule_files // _KEPT_SHARE, 1)
    groups = bundle({line.scope for line in lines}, room)
    unions = [union(group) for group in groups]
    home = {scope: number for number, group in enumerate(groups) for scope in group}
    budget = Budget([*unions, *(rule.scope for rule in others)], settings)
    for rule in others:
        budget.spend(rule.scope, rule.tokens, rule.text.count("\n"), regardless=True)
    heading, bullet = _overheads(templates)
    too_wide = {n for n, scope in enumerate(unions) if not _fits_frontmatter(scope)}

    chosen: dict[int, list[Line]] = {}
    for line in sorted(lines):
        number = home[line.scope]
        if len(groups[number]) > 1:
            line = line._replace(text=f"{line.label}: {line.text}", label="")
        size, height = (
            tokens(defuse_imports(line.text)) + bullet[0],
            line.text.count("\n") + bullet[1],
        )
        if number not in chosen:
            size, height = size + heading[0] + tokens(line.label), height + heading[1]
        has_file = number in chosen or (len(chosen) < room and number not in too_wide)
        if has_file and budget.spend(unions[number], size, height):
            chosen.setdefault(number, []).append(line)

    rules: dict[str, Rule] = {}
    for placed in (chosen[number] for number in sorted(chosen)):
        placed.sort(key=lambda line: line.rank[_ORDER:])
        scope = union(sorted({line.scope for line in placed}))
        body = templates.body(placed[0].label, [line.text for line in placed])
        allowed = heading[0] + sum(
            tokens(defuse_imports(one.text + one.label)) + bullet[0] for one in placed
        )
        if tokens(body) > allowed:
            raise GitmemError(f"{TEMPLATES_FOLDER}/{RULE}: repeats lines, so no budget can be kept")
        text, ids = frontmatter(scope.patterns) + body, [line.id for line in placed]
        rules[_name(scope, rules)] = Rule(scope, ids, text, tokens(body) + WRAPPER_TOKENS)
    return rules


def _overheads(templates: RuleTemplates) -> tuple[tuple[int, int], tuple[int, int]]:
    """The tokens and lines that a file costs beyond its cards, and that each card adds."""
    one, two = (templates.body("x", ["x"] * number) for number in (1, 2))
    bullet = (tokens(two) - tokens(one) + 1, two.count("\n") - one.count("\n"))
    return (tokens(one) + WRAPPER_TOKENS, one.count("\n")), bullet


def _fits_frontmatter(scope: Scope) -> bool:
    rough = sum(len(pattern) for pattern in scope.patterns) * 8 + len(scope.patterns) * 8
    return (
        rough < _MAX_FRONTMATTER_BYTES
        or len(frontmatter(scope.patterns).encode()) < _MAX_FRONTMATTER_BYTES
    )


def _name(scope: Scope, taken: dict[str, Rule]) -> str:
    words = re.findall(r"[a-z0-9_]+", scope.patterns[0].lower()) if scope.patterns else ["always"]
    stem = "-".join(words)[-40:].strip("-") or "files"
    number = zlib.crc32("\0".join(scope.patterns).encode(errors="replace"))
    while (name := f"{stem}-{number & 0xFFFFFF:06x}.md") in taken:
        number += 1
    return name
