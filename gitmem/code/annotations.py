"""Drop what does not change how code runs: optional type annotations, and visibility."""

import keyword
import re
from itertools import pairwise

from gitmem.code.syntax import GO, PYTHON, RUST, SCRIPT, C, Syntax

_ACCESS = ("public", "protected", "private")
_MODIFIERS = {
    RUST: ("pub",),
    SCRIPT: ("export", "readonly", *_ACCESS),
    C: ("const", "final", *_ACCESS),
}
MODIFIERS = frozenset(("crate", *(word for words in _MODIFIERS.values() for word in words)))
_OPENERS = ("(", "[", "{")
_CLOSERS = (")", "]", "}")
_DECLARERS = ("let", "const", "var", "mut")
_PARAMETER_STARTS = ("(", ",", "*", "**", "...")
_ANGLES = {"<": 1, ">": -1, ">>": -2}
_TYPE_STARTS = frozenset(
    "' & ( [ { _ dyn impl str bool char usize isize string number boolean any unknown void never "
    "object typeof keyof const".split()
)
_NEVER_IN_TYPES = frozenset("&& || == === != !== <= >= / - return if let".split())
_LONGEST_TYPE = 60  # Pieces.
_UNFINISHED = (":", "->", "|", "&", "=>", "as", "satisfies")


def without_annotations(pieces: list[str], syntax: Syntax) -> list[str]:
    """`pieces` are words, strings, symbols and line ends; every line end is kept."""
    pieces = _without_modifiers(pieces, syntax)
    if syntax not in (PYTHON, SCRIPT, RUST):
        return pieces
    if syntax != PYTHON:
        pieces = _without_generics(pieces, syntax)
    kept: list[str] = []
    brackets: list[str] = []
    index, questions = 0, 0
    while index < len(pieces):
        piece = pieces[index]
        bracket = brackets[-1] if brackets else ""
        if piece in (":", "->", "as", "satisfies") and _begins(
            piece, kept, bracket, syntax, questions
        ):
            end = _end(pieces, index, syntax, bracket, returns=kept[-1] == ")")
            if _is_only_a_type(pieces[index + 1 : end]):
                if kept[-1] == "?":
                    kept.pop()
                kept += ["\n"] * pieces[index:end].count("\n")
                index = end
                continue
        if piece in _OPENERS:
            brackets.append(piece)
        elif piece in _CLOSERS and brackets:
            brackets.pop()
        elif piece == "?" and pieces[index + 1 : index + 2] != [":"]:
            questions += 1  # A conditional expression, whose colon is still to come.
        elif piece in (":", ";"):
            questions = 0
        kept.append(piece)
        index += 1
    return kept


def _is_only_a_type(pieces: list[str]) -> bool:
    """`Annotated[User, Depends(admin)]` runs code, and `case f(x): stop()` has no type at all."""
    has_call = any(name.isidentifier() and mark == "(" for name, mark in pairwise(pieces))
    return not has_call and _NEVER_IN_TYPES.isdisjoint(pieces)


def _without_modifiers(pieces: list[str], syntax: Syntax) -> list[str]:
    """`pub(crate) fn` becomes `fn`, and Go's `interface{}` its other name, `any`."""
    kept, words = list(pieces), ("interface",) if syntax == GO else _MODIFIERS.get(syntax, ())
    for at in reversed([at for at, piece in enumerate(pieces) if piece in words]):
        following = kept[at + 1 : at + 4]
        if syntax == GO and following[:2] == ["{", "}"]:
            kept[at : at + 3] = ["any"]
        elif syntax == RUST and following[::2] == ["(", ")"]:
            del kept[at : at + 4]
        elif syntax != GO and following and following[0].isidentifier():
            del kept[at]
    return kept


def _without_generics(pieces: list[str], syntax: Syntax) -> list[str]:
    """Rust keeps the types in angle brackets, which matter there, and loses its lifetimes."""
    dropped: set[int] = set()
    for index, piece in enumerate(pieces):
        if piece == "'" and syntax == RUST:
            dropped |= {index, index + 1}
        elif piece == "#" and syntax == SCRIPT:
            dropped.add(index)  # A private field.
        elif piece == "<" and index not in dropped and (end := _closing_angle(pieces, index)):
            inner = range(index, end + 1)
            dropped.update(at for at in inner if syntax == SCRIPT or pieces[at] in _ANGLES)
    return [piece for at, piece in enumerate(pieces) if at not in dropped or piece == "\n"]


def _closing_angle(pieces: list[str], start: int) -> int:
    """Where a list of type arguments ends; 0 if this is a comparison or a JSX tag."""
    inner = pieces[start : start + _LONGEST_TYPE]
    first = next((piece for piece in inner[1:] if piece != "\n"), "0")
    if not (first[0].isupper() or first in _TYPE_STARTS or re.fullmatch(r"[iuf]\d+", first)):
        return 0
    depth, brackets = 0, 0
    for at, piece in enumerate(inner, start):
        depth += _ANGLES.get(piece, 0)
        brackets += (piece in _OPENERS) - (piece in _CLOSERS)
        if piece in _NEVER_IN_TYPES or brackets < 0 or (piece == ";" and not brackets):
            return 0
        if depth <= 0:
            is_called = pieces[at + 1 : at + 2] == ["("]
            tag = pieces[start - 1] in ("(", "\n", "return", ">") and not is_called
            return 0 if brackets or tag else at
    return 0


def _begins(piece: str, kept: list[str], bracket: str, syntax: Syntax, questions: int) -> bool:
    head = ["\n", "\n", "\n", *kept[-12:]]
    if syntax == SCRIPT and head[-1] == "?":
        head.pop()
    name, before = head[-1], head[-2]
    if syntax == RUST:
        return piece == ":" and before in ("let", "mut") and "let" in head[-3:]
    if syntax == SCRIPT and piece != ":":
        return piece != "->" and name not in ("*", ".", "\n", "{", ",") and before not in ("{", ",")
    if piece != ":":
        return piece == "->"
    if syntax == SCRIPT and name == ")":
        return not questions
    if not name.isidentifier() or keyword.iskeyword(name) or questions:
        return False
    if bracket == "(":
        line = head[len(head) - head[::-1].index("\n") :]
        return before in (*_PARAMETER_STARTS, "\n") and "lambda" not in line
    if syntax == SCRIPT:
        return before in _DECLARERS
    while head[-2] == ".":
        del head[-2:]
    return not bracket and head[-2] == "\n"


def _end(pieces: list[str], start: int, syntax: Syntax, bracket: str, returns: bool) -> int:
    depth, previous = 0, pieces[start]
    cast = previous in ("as", "satisfies")
    angles = {} if syntax == PYTHON else _ANGLES
    for index in range(start + 1, len(pieces)):
        piece = pieces[index]
        if not depth and previous not in _UNFINISHED:
            ends = piece in (",", "=", ";", ":", "{", "?", "&&", "||", "??", *_CLOSERS)
            arrow = piece == "=>" and (returns or previous != ")")
            if ends or arrow or (piece == "\n" and (cast or returns or bracket != "(")):
                return index
        depth += (piece in _OPENERS) - (piece in _CLOSERS) + angles.get(piece, 0)
        if depth < 0:
            return index
        previous = previous if piece == "\n" else piece
    return len(pieces)
