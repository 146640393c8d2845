"""Judge code that was added right beside an anchor, which may change its meaning untouched."""

from __future__ import annotations

from difflib import SequenceMatcher
from itertools import pairwise

from gitmem.verify import outline
from gitmem.verify.claims import Claim
from gitmem.verify.edits import is_operator, is_value, quote, starts_statement
from gitmem.verify.locate import Match, texts
from gitmem.verify.syntax import PROSE
from gitmem.verify.tokens import WORD, Token

_STATEMENTS = 2  # How far "right beside" reaches.
_ASSIGNING = ("=", "+=", "-=", "*=", "/=", "|=", "&=")


def addition_beside(claim: Claim, match: Match) -> str:
    old = match.old
    if match.source.syntax == PROSE or not (old.before or old.after):
        return ""
    around = [*match.before, *match.code, *match.after]
    start, end = len(match.before), len(match.before) + len(match.code)
    for step, edge, neighbours, now in (
        (-1, start, old.before, match.before),
        (1, end, old.after, match.after),
    ):
        count = _new_count(texts(neighbours)[::step], texts(now)[::step])
        far = edge + step * (len(now) if count is None else count)
        stops = [at for at in range(edge + step, far, step) if starts_statement(around, at)] + [far]
        nearest = around[slice(*sorted((edge, stops[0])))]
        if not nearest:
            continue
        joined = not starts_statement(around, edge)
        if joined and _extends(claim, match, nearest, around[edge - 1], around[edge], step):
            return f"{quote(nearest)} was added to it"
        added = around[slice(*sorted((edge, stops[:_STATEMENTS][-1])))]
        added = _in_same_definition(match, added)
        if added and _bears_on(claim, match, added, step, inserted=count is not None):
            return f"{quote(added)} was added {'after' if step > 0 else 'before'} it"
    return ""


def _new_count(old: list[str], now: list[str]) -> int | None:
    """Going outward, how many tokens come before the old neighbours; None if they are not there."""
    if not old:
        return len(now)
    if old[:6] == now[: len(old[:6])]:
        return 0
    blocks = SequenceMatcher(None, old, now, autojunk=False).get_matching_blocks()
    a, b, size = max(blocks, key=lambda block: block.size)
    if size < min(3, len(old)):
        return None
    # A neighbour that was only edited is no addition.
    return b - a if b - a > 1 or (b and not a) else 0


def _in_same_definition(match: Match, tokens: list[Token]) -> list[Token]:
    rows = {token.row for token in tokens}
    rows = {row for row in rows if outline.inside(match.source, row) == match.inside}
    if any(outline.defined(match.source, row) for row in rows):
        return []  # A signature, or the start of something else.
    return [token for token in tokens if token.row in rows]


def _extends(
    claim: Claim, match: Match, added: list[Token], left: Token, right: Token, step: int
) -> bool:
    """Whether the anchor's own expression or list now goes on."""
    old = match.old.after[:1] if step > 0 else match.old.before[-1:]
    joint, member = (right, left) if step > 0 else (left, right)
    if is_operator(joint.text) or joint.text in ("and", "or", "not", "if"):
        return texts(old) != [joint.text] and joint.text != "="
    if "," in right.lead:
        listed = is_value(member.text) or claim.cites(member.text)
        return claim.exclusive and listed and "=" not in texts(added)
    return "." in right.lead and step > 0 and bool(claim.echoes(texts(added)) or claim.exclusive)


def _bears_on(claim: Claim, match: Match, added: list[Token], step: int, inserted: bool) -> bool:
    """`inserted` tells a certain addition from a neighbourhood that is simply different now."""
    code, new = texts(match.old.code), [text for text in texts(added) if text[0] != WORD]
    if inserted and step > 0 and claim.echoes(_assigned(code) & _assigned(new)):
        return True
    known = {*code, *texts(match.old.before), *texts(match.old.after)}
    echoed = claim.echoes(text for text in new if text not in known)
    if not claim.exclusive:
        return False
    # It does what the card says is not done, or adds to what the card says is all there is.
    return bool(echoed - claim.echoes([*known, match.inside])) or (inserted and bool(echoed))


def _assigned(code: list[str]) -> set[str]:
    return {name for name, sign in pairwise(code) if sign in _ASSIGNING}
