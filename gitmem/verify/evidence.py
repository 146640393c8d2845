"""Follow one anchor to where its code stands now, and judge it there."""

from __future__ import annotations

import re
from math import log
from typing import NamedTuple

from gitmem.cards.anchor import Anchor
from gitmem.cards.card import MINED_ORIGINS, Card
from gitmem.verify.changes import REWRITTEN, objection
from gitmem.verify.claims import PLAIN, claim_of
from gitmem.verify.files import Files
from gitmem.verify.finding import Place, Sighting
from gitmem.verify.locate import Match, Pattern, locate, pattern_of, texts
from gitmem.verify.past import Past
from gitmem.verify.source import Source, nonblank
from gitmem.verify.syntax import PROSE, syntax_of
from gitmem.verify.tokens import is_name
from gitmem.verify.verbatim import copies

_TRACE = 0.3  # Below this likeness a match is chance.
_SETTLED = 0.75  # From this likeness, no other file is searched.
_PROBES = 6
_CANDIDATES = 3
_DISTINCTIVE = 3  # Names that code must have to be known by itself, with no surroundings.
_UNLANDED = "the change that it describes is not in this checkout"


class Lead(NamedTuple):
    """What an anchor's own file shows, and the words to look for if that is not enough."""

    card: Card
    anchor: Anchor
    pattern: Pattern
    match: Match | None
    landed: bool
    probes: tuple[str, ...]


def look_nearby(card: Card, anchor: Anchor, files: Files, past: Past) -> Lead:
    syntax = PROSE if anchor.compare else syntax_of(anchor.path)
    pattern = pattern_of(anchor, syntax)
    if not pattern.code and syntax != PROSE:
        return look_nearby(card, anchor._replace(compare="words", opens=""), files, past)
    source = files.source(anchor.path, as_words=bool(anchor.compare))
    matches = locate(anchor, pattern, source) if source else []
    match = next((m for m in matches if _is_same(card, anchor, m, anchor.path, past)), None)
    landed = not (source and _is_as_before(anchor, source, match))
    settled = not landed or (match and match.likeness >= _SETTLED and (match.home or match.exact))
    return Lead(card, anchor, pattern, match, landed, () if settled else _probes(anchor, pattern))


def conclude(lead: Lead, holders: dict[str, list[str]], files: Files, past: Past) -> Sighting:
    """`holders` gives the files that have each probe."""
    card, anchor, pattern, match, landed, probes = lead
    path, candidates = anchor.path, _candidates(lead, holders)
    files.checkout.expect(candidates)
    for candidate in candidates:
        source = files.source(candidate, as_words=bool(anchor.compare))
        for found in locate(anchor, pattern, source)[:2] if source else ():
            better = not match or (found.likeness > match.likeness and found.score > match.score)
            if better and _is_same(card, anchor, found, candidate, past):
                path, match = candidate, found
                landed = not _is_as_before(anchor, found.source, found)
    read = (anchor.path, *candidates)
    place = match and Place(path, match.rows[0] + 1, match.rows[1] + 1)
    if not landed:
        return Sighting("doubtful", f"{path}: {_UNLANDED}", path, place, False, read, probes)
    if not match or not place:
        if files.checkout.has(path):
            return Sighting("gone", f"{path}: the code is gone", path, None, True, read, probes)
        # A file that the source commit created is also absent until that commit lands.
        landed = card.origin not in MINED_ORIGINS or bool(anchor.was or anchor.added)
        return Sighting("gone", f"{path} is gone", path, None, landed, read, probes)
    claim = claim_of(card)
    reason = _lost_change(anchor, match) or objection(claim, match)
    for name in anchor.inside.split(".") if not match.home else ():
        if name in claim.cited and not match.source.has_word(name):
            reason = reason or f"it is no longer in `{name}`"
    if reason:
        return Sighting(
            "doubtful", f"{path}:{place.first}: {reason}", path, place, True, read, probes
        )
    return Sighting("holds", "", path, place, True, read, () if match.exact else probes)


def _probes(anchor: Anchor, pattern: Pattern) -> tuple[str, ...]:
    """The words most likely to be rare, and to travel with the code."""
    own = [word for word, distance in pattern.voters.items() if 0 <= distance < pattern.length]
    words = [anchor.inside.rpartition(".")[2], *own]
    usable = [w for w in words if len(w) > 2 and w not in PLAIN and re.fullmatch(r"\w+", w, re.A)]
    return tuple(dict.fromkeys(usable))[:_PROBES]


def _candidates(lead: Lead, holders: dict[str, list[str]]) -> list[str]:
    """The files of the same language with most of the anchor's rare words."""
    origin, support, whole = lead.anchor.path, dict[str, float](), 0.0
    for word in lead.probes:
        weight = 1 / log(2 + len(holders[word]))
        whole += weight * bool(holders[word])
        for path in holders[word]:
            support[path] = support.get(path, 0) + weight
    syntax, parts = syntax_of(origin), set(re.split(r"[/.]", origin))
    likely = [path for path, weight in support.items() if weight >= whole / 2 and path != origin]
    likely.sort(key=lambda p: (-round(support[p], 3), -len(parts & {*re.split(r"[/.]", p)}), p))
    return [path for path in likely if syntax_of(path) == syntax][:_CANDIDATES]


def _is_same(card: Card, anchor: Anchor, match: Match, path: str, past: Past) -> bool:
    """Whether a match is the anchored code itself, and not something that resembles it."""
    own_file = path == anchor.path
    at_home = match.home == 1 and bool(anchor.inside)
    if match.likeness < (_TRACE if own_file or at_home else REWRITTEN):
        return False
    if anchor.twins and match.context < 0.6:
        all_remain = sum(1 for _ in copies(anchor.code, match.source)) > anchor.twins
        return all_remain and match.exact and match.home == 1
    if own_file and (at_home or (match.home and match.context >= 0.6)):
        return True
    names = {text for text in texts(match.old.code) if not text[0].isdigit() and len(text) > 2}
    names -= PLAIN
    special = len(names) >= _DISTINCTIVE or any(is_name(n) and len(n) > 9 for n in names)
    placed = match.context >= 0.6 or (match.home and bool(anchor.inside))
    if own_file and match.exact and not anchor.twins and (special or placed or match.home):
        return True
    kept = set(texts(match.code)).intersection(names)
    # A long name is as good as an address.
    named = any(is_name(n) and len(n) > 11 and n in card.text for n in kept)
    if not (placed or named or (special and match.likeness >= REWRITTEN)):
        return False
    rows = match.source.between(*match.rows)
    twin = past.stood_beside(card, anchor, path, match.source.stripped(rows), match.inside)
    if twin is not None:
        return not twin
    # With no history to ask, it must have kept its definition, or both its code and neighbours.
    return bool(match.home) or (match.exact and not anchor.twins) or match.context > 0.9


def _is_as_before(anchor: Anchor, source: Source, match: Match | None) -> bool:
    """Whether the place looks more as it did before the source commit than after."""
    if not (anchor.was or anchor.added):
        return False
    if match and match.exact and (match.context == 1 or (anchor.added and not anchor.twins)):
        grew = len(nonblank(anchor.was)) <= len(nonblank(anchor.code))
        if grew or match.context == 1:
            return False
    if anchor.was:
        earlier = anchor._replace(code=anchor.was)
    else:
        # A pure addition: are its neighbours next to each other?
        joined = "\n".join(nonblank(anchor.before) + nonblank(anchor.after))
        earlier = anchor._replace(code=joined, before="", after="", opens="")
    pattern = pattern_of(earlier, source.syntax)
    old = next(iter(locate(earlier, pattern, source)), None)
    if old is None or old.likeness < _SETTLED:
        return not anchor.was and not match
    if not anchor.was:
        return old.exact or not match
    if not match:
        return bool(old.home or old.context >= 0.6)
    return old.score > match.score or (old.exact and not match.exact and old.home >= match.home)


def _lost_change(anchor: Anchor, match: Match) -> str:
    """A mined card is about what its commit wrote, whether or not its words name that."""
    if match.exact or not anchor.was:
        return ""
    earlier = set(texts(pattern_of(anchor._replace(code=anchor.was), match.source.syntax).code))
    written = set(texts(match.old.code)) - earlier
    if written and len(written & set(texts(match.code))) < len(written) / 2:
        return "what its commit wrote has been replaced"
    return ""
