"""Choose which cards fit, and lay them out as rule files. The same cards give the same bytes."""

import posixpath
import re
import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from gitmem.cards import globs
from gitmem.cards.scope import Scope, lineage
from gitmem.errors import GitmemError
from gitmem.index.entry import RANK_IN_SOURCE, Entry, Line
from gitmem.render.markdown import code_span, defuse_imports, frontmatter
from gitmem.render.templates import RULE, RuleTemplates
from gitmem.settings import TEMPLATES_FOLDER, Settings
from gitmem.text import tokens

WRAPPER_TOKENS = 40  # What the client puts around each rule file, its path included.
_MAX_FRONTMATTER_BYTES = 50_000  # At 68 KB the client takes a rule as always on.
_KEPT_SHARE = 10  # However many files others take, one in this many is left for these.
_PATHS_NAMED = 3
_MAX_HEADING_PATH = 120
# A named file, or any other file under a folder whose name has this ending.
Spot = tuple[str, str | None]
_WILD = r"[*?\[\]{}\\]"


class Rule(NamedTuple):
    scope: Scope
    ids: list[str]
    text: str
    tokens: int


def line_for(entry: Entry, templates: RuleTemplates) -> Line | None:
    """For an entry that is not from the index. None for a card that no rule would hold."""
    if entry.is_renderable and (text := templates.line(entry)):
        return Line(entry.rank, entry.id, text, entry.paths, entry.scope)
    return None


@lru_cache(maxsize=1024)
def label_of(paths: tuple[str, ...]) -> str:
    named = [code_span(path.lstrip("/")[:_MAX_HEADING_PATH]) for path in paths[:_PATHS_NAMED]]
    more = len(paths) - len(named)
    return ", ".join(named) + (f" and {more} more" if more else "")


def lay_out(
    lines: Sequence[Line], settings: Settings, templates: RuleTemplates, others: Sequence[Rule] = ()
) -> dict[str, Rule]:
    """Rule files by name. `others` load too, so they come out of the same budgets."""
    try:
        return _lay_out(lines, settings, templates, others) if lines else {}
    except GitmemError as error:
        templates.pass_over(RULE, error)
        return _lay_out(lines, settings, templates, others)


def _lay_out(
    lines: Sequence[Line], settings: Settings, templates: RuleTemplates, others: Sequence[Rule]
) -> dict[str, Rule]:
    room = max(settings.rule_files - len(others), settings.rule_files // _KEPT_SHARE, 1)
    groups = _bundle({line.scope for line in lines}, room)
    unions = [union(group) for group in groups]
    home = {scope: number for number, group in enumerate(groups) for scope in group}
    budget = _Budget([*unions, *(rule.scope for rule in others)], settings)
    for rule in others:
        budget.spend(rule.scope, rule.tokens, rule.text.count("\n"), regardless=True)
    heading, bullet = _overheads(templates)
    heads = (frontmatter(scope.patterns).encode() for scope in unions)
    too_wide = {n for n, head in enumerate(heads) if len(head) >= _MAX_FRONTMATTER_BYTES}

    chosen: dict[int, list[Line]] = {}
    for line in sorted(lines):
        number = home[line.scope]
        if len(groups[number]) > 1:
            line = line._replace(text=f"{label_of(line.paths)}: {line.text}", paths=())
        size, height = (
            tokens(defuse_imports(line.text)) + bullet[0],
            line.text.count("\n") + bullet[1],
        )
        if number not in chosen:
            size, height = size + heading[0] + tokens(label_of(line.paths)), height + heading[1]
        has_file = number in chosen or (len(chosen) < room and number not in too_wide)
        if has_file and budget.spend(unions[number], size, height):
            chosen.setdefault(number, []).append(line)

    rules: dict[str, Rule] = {}
    for placed in (chosen[number] for number in sorted(chosen)):
        placed.sort(key=lambda line: line.rank[RANK_IN_SOURCE:])
        scope = union(sorted({line.scope for line in placed}))
        body = templates.body(label_of(placed[0].paths), [line.text for line in placed])
        allowed = heading[0] + sum(
            tokens(defuse_imports(line.text + label_of(line.paths))) + bullet[0] for line in placed
        )
        if tokens(body) > allowed:
            raise GitmemError(f"{TEMPLATES_FOLDER}/{RULE}: repeats lines, so no budget can be kept")
        text, ids = frontmatter(scope.patterns) + body, [line.id for line in placed]
        rules[_name(scope, rules)] = Rule(scope, ids, text, tokens(body) + WRAPPER_TOKENS)
    return rules


def _overheads(templates: RuleTemplates) -> tuple[tuple[int, int], tuple[int, int]]:
    """The tokens and lines that a file costs beyond its cards, and that each card adds."""
    single, double = (templates.body("x", ["x"] * number) for number in (1, 2))
    bullet = (tokens(double) - tokens(single) + 1, double.count("\n") - single.count("\n"))
    return (tokens(single) + WRAPPER_TOKENS, single.count("\n")), bullet


def _name(scope: Scope, taken: dict[str, Rule]) -> str:
    words = re.findall(r"[a-z0-9_]+", scope.patterns[0].lower()) if scope.patterns else ["always"]
    stem = "-".join(words)[-40:].strip("-") or "files"
    number = zlib.crc32("\0".join(scope.patterns).encode(errors="replace"))
    while (name := f"{stem}-{number & 0xFFFFFF:06x}.md") in taken:
        number += 1
    return name


class _Budget:
    """Tokens are counted at each spot: a set of files that the same rules match."""

    def __init__(self, scopes: Iterable[Scope], settings: Settings) -> None:
        self._settings = settings
        self._spent: Counter[Spot] = Counter()
        self._always_tokens = self._always_lines = 0
        self._spots_of: dict[Scope, list[Spot]] = {}
        known = set(scopes)
        regions = {region for scope in known for region in _regions(scope)}
        endings = {"", *(ending for _, ending in regions)}
        folders = {"", *(folder for folder, _ in regions)}
        files = {name for scope in known for name in scope.literals if name not in scope.folders}
        spots: list[Spot] = [(folder, ending) for folder in folders for ending in endings]
        self._under: dict[str, list[Spot]] = {}
        for spot in [*spots, *((file, None) for file in files)]:
            for place in {"", *lineage(spot[0])}:
                self._under.setdefault(place, []).append(spot)

    def spend(self, scope: Scope, tokens: int, lines: int, *, regardless: bool = False) -> bool:
        """Count this much for the scope if it fits."""
        limits = self._settings
        if not scope.patterns:
            total = (self._always_tokens + tokens, self._always_lines + lines)
            fits = total[0] <= limits.always_tokens and total[1] <= limits.always_lines
            if fits or regardless:
                self._always_tokens, self._always_lines = total
            return fits
        spots = self._spots(scope)
        fits = all(self._spent[spot] + tokens <= limits.path_tokens for spot in spots)
        if fits or regardless:
            self._spent.update(dict.fromkeys(spots, tokens))
        return fits

    def _spots(self, scope: Scope) -> list[Spot]:
        if scope not in self._spots_of:
            found = {spot for name in scope.literals for spot in self._under.get(name, ())}
            for folder, ending in _regions(scope):
                found.update(
                    (place, end)
                    for place, end in self._under.get(folder, ())
                    if (scope.covers(place) if end is None else end.endswith(ending))
                )
            self._spots_of[scope] = list(found)
        return self._spots_of[scope]


def _regions(scope: Scope) -> list[tuple[str, str]]:
    """A folder and an ending for each pattern, which together hold all that it can match."""
    regions = [(folder, "") for folder in scope.folders]
    named = set(map(globs.escape, scope.literals)) if scope.compiled else set()
    for pattern in map(str.lower, scope.patterns if scope.compiled else ()):
        if pattern in named or pattern.startswith("!"):
            continue
        *folders, name = pattern.strip("/").split("/")
        fixed = re.split(_WILD, "/".join([*folders, ""]))[0].rpartition("/")[0]
        # A name with no extension may be a folder, with any file in it.
        extension = re.search(r"\.\w+$", name) if re.search(_WILD, name) else None
        regions.append((fixed, extension[0] if extension else ""))
    return regions


def _bundle(scopes: Collection[Scope], most: int) -> list[list[Scope]]:
    """A group of scopes for each rule file. Past `most` files, the closest neighbours share one."""
    ordered = sorted(scopes)
    if len(ordered) <= most:
        return [[scope] for scope in ordered]
    alone = [[scope] for scope in ordered if not _may_share(scope)]
    sharing = [(scope, _home(scope)) for scope in ordered if _may_share(scope)]
    groups: dict[tuple[object, ...], list[Scope]] = {}
    for depth in range(max((len(home) for _, home in sharing), default=0), -1, -1):
        groups = {}
        for scope, home in sharing:
            # A file's cards are not spread over a whole folder by sharing that folder's rule.
            groups.setdefault((scope.is_plain, bool(scope.folders), *home[:depth]), []).append(
                scope
            )
        if len(alone) + len(groups) <= most:
            break
    room, size = max(most - len(alone), len(groups)), 2
    while sum(-(-len(group) // size) for group in groups.values()) > room:
        size += 1
    parts = (
        group[at : at + size] for group in groups.values() for at in range(0, len(group), size)
    )
    return [*alone, *parts]


def union(scopes: Sequence[Scope]) -> Scope:
    if len(scopes) == 1:
        return scopes[0]
    return Scope(
        *(
            tuple(dict.fromkeys(name for part in parts for name in part))
            for parts in zip(*scopes, strict=True)
        )
    )


def _may_share(scope: Scope) -> bool:
    """An exclusion would also cut into the other scopes."""
    return bool(scope.patterns) and not any(pattern[0] == "!" for pattern in scope.patterns)


def _home(scope: Scope) -> list[str]:
    return posixpath.dirname(scope.literals[0]).split("/") if scope.is_plain else []
