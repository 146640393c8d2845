"""The differences between an anchor and its match, as stretches of tokens."""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

from gitmem.verify.locate import Match, texts
from gitmem.verify.tokens import LITERAL, WORD, Token, bare, is_name

_CONSTANTS = frozenset("true false none null nil undefined nullptr".split())
_QUOTED_TOKENS = 8


class Edit(NamedTuple):
    old: list[Token]
    new: list[Token]
    left: Token | None  # The tokens on either side now.
    right: Token | None
    statement: list[Token]  # What survives of the statement that it is in.


def edits_of(match: Match) -> list[Edit]:
    old, new = match.old.code, match.code
    around = [*match.before, *new, *match.after]
    found = []
    for (a, b, size), (next_a, next_b, _) in pairwise(
        [(0, 0, 0), *match.blocks, (len(old), len(new), 0)]
    ):
        if a + size < next_a or b + size < next_b:
            start, end = len(match.before) + b + size, len(match.before) + next_b
            first, last = start, end
            while 0 < first < len(around) and not starts_statement(around, first):
                first -= 1
            while last < len(around) and not starts_statement(around, last):
                last += 1
            left, right = around[start - 1] if start else None, next(iter(around[end:]), None)
            statement = around[first:start] + around[end:last]
            found.append(Edit(old[a + size : next_a], around[start:end], left, right, statement))
    return found


def starts_statement(tokens: list[Token], index: int) -> bool:
    token, previous = tokens[index], tokens[index - 1] if index else None
    if previous is None or any(mark in token.lead for mark in ";}"):
        return ";" in token.lead or not ("," in token.lead or "." in token.lead)
    if "\n" not in token.lead or any(mark in token.lead for mark in ",."):
        return False
    if token.lead.replace("\n", "").endswith(("(", "[")):
        return False
    if previous.text in ("++", "--", "?") or "{" in token.lead or ":" in token.lead:
        return True
    hanging = is_operator(previous.text) or previous.text in ("and", "or", "not")
    return (
        not hanging
        and token.text not in ("and", "or")
        and (not is_operator(token.text) or token.text in ("#", "@", "*"))
    )


def is_operator(text: str) -> bool:
    return not (text[0].isalnum() or text[0] in ("_", LITERAL, WORD))


def is_value(text: str) -> bool:
    """A number, a short string, a truth value or a named constant."""
    named = is_name(text) and text.isupper() and len(text) > 2
    return text[0].isdigit() or text[0] == LITERAL or text.lower() in _CONSTANTS or named


def quote(tokens: list[Token]) -> str:
    """A few tokens, roughly as code."""
    words = [
        ("." if token.lead.endswith(".") else " ")
        + (f'{text}"' if text[0] == LITERAL else bare(text))
        for token, text in zip(tokens[:_QUOTED_TOKENS], texts(tokens), strict=False)
    ]
    shown = " ".join("".join(words)[1:].replace("`", "'").split())
    return f"`{shown[:60]}{'…' * (len(tokens) > _QUOTED_TOKENS or len(shown) > 60)}`"
