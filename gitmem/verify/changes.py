"""Decide whether what changed at an anchor puts its card in doubt.

The size of an edit says little. Each rule looks for one sign and returns the reason, or nothing.
"""

from __future__ import annotations

import re
from collections import Counter
from difflib import SequenceMatcher

from gitmem.verify.beside import addition_beside
from gitmem.verify.claims import PLAIN, Claim, parts
from gitmem.verify.edits import Edit, edits_of, is_operator, is_value, quote
from gitmem.verify.locate import Match, texts
from gitmem.verify.source import occurrences
from gitmem.verify.syntax import PROSE
from gitmem.verify.tokens import LITERAL, WORD, Token, bare, is_name

REWRITTEN = 0.55  # Below this likeness, too little is left to judge by.
_CONDITIONS = frozenset("if elif unless while case when match switch except catch".split())
_LOGIC = frozenset("and or not && || ! ??".split())
_EXITS = frozenset("return raise throw break continue goto panic exit abort yield".split())
_OPERATORS = _LOGIC | frozenset("== != < > <= >= + - / % += -= |= &= << >> ++ -- in is ( )".split())
_SAME_OPERATOR = {"===": "==", "!==": "!=", "is": "==", "in": "=="}
# Words that turn a name, or a sentence, into its opposite or change an order.
_TURNING = frozenset(
    "min max first last start starts end ends begin left right prefix suffix before after read "
    "write lower upper encode decode enable disable allow deny include exclude add remove push pop "
    "open close asc desc floor ceil async await reverse reversed rev sort sorted shuffle "
    "unsafe strict weak deep shallow lock unlock rlock".split()
)
_NEGATIONS = frozenset("not no never don must should may always only 不 没 无 别 只 必".split())


def objection(claim: Claim, match: Match) -> str:
    """Why the card may no longer be true of this code; empty if nothing says so."""
    edits = [edit for edit in edits_of(match) if not _names_a_value(edit, match)]
    if edits:
        for rule in (_cited_left, _echo_left, _rewritten, _reordered):
            if reason := rule(claim, match, edits):
                return reason
    for edit in edits:
        rules = (_reworded,) if match.source.syntax == PROSE else ()
        for judge in rules or (_value, _operator, _swapped_name, _flow, _listed, _spoken_of):
            if judge(claim, match, edit):
                return _describe(edit)
    return addition_beside(claim, match)


def _describe(edit: Edit) -> str:
    if edit.old and edit.new:
        return f"{quote(edit.old)} became {quote(edit.new)}"
    return f"{quote(edit.old)} was removed" if edit.old else f"{quote(edit.new)} was added"


def _names_a_value(edit: Edit, match: Match) -> bool:
    """Whether a literal only gave way to a constant that has the same value."""
    if len(edit.old) != 1 or len(edit.new) != 1 or not is_name(edit.new[0].text):
        return False
    value = edit.old[0].text
    defines = (
        rf"\b{edit.new[0].text}\b(?:[^=\n]{{0,30}}= *| +)[(\"']*{re.escape(bare(value))}[)\"';]* *$"
    )
    return not is_name(value) and bool(re.search(defines, match.source.code, re.MULTILINE))


def _cited_left(claim: Claim, match: Match, edits: list[Edit]) -> str:
    now = {*map(bare, texts(match.code)), *match.inside.split(".")}
    for edit in edits:
        for token in edit.old:
            if bare(token.text) not in now and claim.cites(token.text):
                small = len(edit.old) < 4 and 0 < len(edit.new) < 4
                return _describe(edit) if small else f"{quote([token])} is no longer there"
    return ""


def _echo_left(claim: Claim, match: Match, edits: list[Edit]) -> str:
    now = claim.echoes([*texts(match.code), match.inside])
    for edit in edits:
        for token in edit.old:
            if token.text[0] != WORD and claim.echoes([token.text]) - now:
                return (
                    _describe(edit) if len(edit.old) < 4 else f"{quote([token])} is no longer there"
                )
    return ""


def _rewritten(claim: Claim, match: Match, edits: list[Edit]) -> str:
    trimmed = not any(edit.new for edit in edits) and any(map(claim.cites, texts(match.code)))
    return "the code was rewritten" if match.likeness < REWRITTEN and not trimmed else ""


def _reordered(claim: Claim, match: Match, edits: list[Edit]) -> str:
    left = [token for edit in edits for token in edit.old if token.text not in texts(edit.new)]
    came = {token.text for edit in edits for token in edit.new if token.text not in texts(edit.old)}
    moved = [t for t in left if t.text in came and t.text not in PLAIN and not is_operator(t.text)]
    only_moved = Counter(texts(match.old.code)) == Counter(texts(match.code))
    if moved and only_moved and match.source.syntax != PROSE and len(moved) < 3:
        return f"{quote(moved)} changed places"
    if claim.ordered and (only_moved or claim.echoes(texts(moved))):
        return f"{quote(moved or left)} changed places"
    return ""


def _concerns(claim: Claim, tokens: list[Token]) -> bool:
    found = [text for text in texts(tokens) if text[0] != WORD]
    return any(map(claim.cites, found)) or bool(claim.echoes(found))


def _lost(edit: Edit) -> list[str]:
    return list((Counter(texts(edit.old)) - Counter(texts(edit.new))).elements())


def _gained(edit: Edit) -> list[str]:
    return list((Counter(texts(edit.new)) - Counter(texts(edit.old))).elements())


def _value(claim: Claim, match: Match, edit: Edit) -> bool:
    """A literal gave way to something else."""
    lost = [text for text in _lost(edit) if is_value(text)]
    gained = [text for text in _gained(edit) if is_value(text)]
    lost = [one for one in lost if not any(_respelled(one, other) for other in gained)]
    if not lost or not (gained or len(edit.old) <= 2) or not edit.new:
        return False
    # A card that cites other values here, and nothing in this statement, is about those.
    cites_others = any(is_value(text) and claim.cites(text) for text in texts(match.code))
    return not cites_others or _concerns(claim, edit.statement + edit.new)


def _respelled(one: str, other: str) -> bool:
    """The same constant with another prefix or case."""
    if not (is_name(one) and is_name(other)):
        return False
    words, others = parts(one), parts(other)
    return one.lower() == other.lower() or (bool(words) and words[1:] == others[1:] != [])


def _operator(claim: Claim, match: Match, edit: Edit) -> bool:
    """A comparison, a negation or some arithmetic changed within a statement that stayed."""
    old, new = (
        Counter(_SAME_OPERATOR.get(text, text) for text in texts(side))
        for side in (edit.old, edit.new)
    )
    changed = set((old - new) + (new - old))
    if len(edit.old) == len(edit.new) == 1 and changed and all(map(is_operator, changed)):
        return changed != {"=", ":="}
    if not edit.statement or (edit.old and edit.new and not any(map(is_operator, old))):
        return False  # Whole statements came or went, or a call is now spelled as an operator.
    if edit.left and edit.left.text[0].isdigit() and edit.new and is_operator(edit.new[0].text):
        return True
    small = len(edit.old) + len(edit.new) <= 4
    return bool(changed & _OPERATORS) and (
        small or _concerns(claim, edit.statement + edit.old + edit.new)
    )


def _swapped_name(claim: Claim, match: Match, edit: Edit) -> bool:
    """Another function, field or variable is used, as opposed to the same one renamed."""
    lost, gained = ([t for t in side if is_name(t)] for side in (_lost(edit), _gained(edit)))
    turned = {part for name in lost for part in parts(name)}
    turned ^= {part for name in gained for part in parts(name)}
    if edit.statement and turned & _TURNING and len(edit.old) + len(edit.new) <= 4:
        return True
    if len(edit.old) != 1 or len(edit.new) != 1 or not (lost and gained):
        return False
    old, new = lost[0], gained[0]
    if old in _EXITS or new in _EXITS:
        return True
    if old in PLAIN or new in PLAIN:
        return False
    if edit.right is not None and edit.right.lead.startswith("("):
        return not _function_renamed(old, new, match)
    if _alike(old, new):
        return False
    qualifies = edit.right is not None and edit.right.lead.endswith(".")
    member = edit.new[0].lead.endswith(".")
    # A variable that was renamed is gone from the place, and its new name was not there before.
    renamed = old not in texts(match.code) and new not in texts(match.old.code)
    return not qualifies and (member or not renamed or old[0].isupper())


def _function_renamed(old: str, new: str, match: Match) -> bool:
    """A rename keeps some of the name, and sweeps the whole file."""
    ones, others = parts(old), parts(new)
    if ones and (ones == others or ones[1:] == others[1:] != [] or ones == others[1:]):
        return True
    swept = not match.source.has_word(old) and len(occurrences(new, match.source.code, 2)) > 1
    return swept and SequenceMatcher(None, old.lower(), new.lower()).find_longest_match().size > 3


def _alike(old: str, new: str) -> bool:
    ones, others = set(parts(old)), set(parts(new))
    if ones and others and (ones <= others or others <= ones):
        return True
    return not re.search(r"\d", old + new) and SequenceMatcher(None, old, new).ratio() >= 0.7


def _flow(claim: Claim, match: Match, edit: Edit) -> bool:
    """A branch, an exit or a handler was added or removed."""
    came = set(_gained(edit)) & (_CONDITIONS | _EXITS | {"try", "with", "else", "finally", "defer"})
    went = set(_lost(edit)) & (_CONDITIONS | _EXITS | {"try", "with"})
    if edit.old and edit.old[0].text == "#":
        return False
    if went and (not edit.new or came or _concerns(claim, edit.old)):
        return True
    return bool(came) and (claim.exclusive or bool(edit.statement) or _concerns(claim, edit.new))


def _listed(claim: Claim, match: Match, edit: Edit) -> bool:
    """A list gained or lost a member."""
    changed = edit.new or edit.old
    if (edit.old and edit.new) or "=" in texts(changed):
        return False
    beside = [edit.left] if "," in changed[0].lead or changed[0].text == "|" else []
    if edit.right and ("," in edit.right.lead or changed[-1].text == "|"):
        beside.append(edit.right)
    for member in filter(None, beside):
        same_kind = any(is_value(text) for text in texts(changed)) and is_value(member.text)
        if claim.cites(member.text) or (claim.exclusive and _concerns(claim, [member])):
            return True
        if same_kind and member.text[0] == LITERAL and (claim.exclusive or bool(edit.old)):
            return True
    return False


def _spoken_of(claim: Claim, match: Match, edit: Edit) -> bool:
    """Something that the card rules out came, or a statement that it speaks of went."""
    old, now = texts(match.old.code), texts(match.code)
    spelled = " ".join([*old, match.inside]).lower()
    echoed = claim.echoes(text for text in _gained(edit) if text[0] != WORD)
    if claim.exclusive and any(word not in spelled for word in echoed):
        return True
    if edit.new or edit.statement or edit.old[0].text == "#":
        return False
    elsewhere = claim.echoes(text for text in now if text not in old)
    return bool(claim.echoes(text for text in texts(edit.old) if text[0] != WORD) - elsewhere)


def _reworded(claim: Claim, match: Match, edit: Edit) -> bool:
    """In prose: a number, a negation or a word of the card's changed."""
    words = {bare(text).lower() for text in _lost(edit) + _gained(edit)}
    if words & (_NEGATIONS | _TURNING) or (edit.old and any(not w[0].isalpha() for w in words)):
        return True
    gone = [bare(text) for text in _lost(edit) if text not in texts(match.code)]
    wide = any(not word.isascii() and word in claim.text for word in gone)
    return wide or bool(claim.echoes(gone) - claim.echoes(texts(match.code)))
