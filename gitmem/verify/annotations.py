"""Drop optional type annotations from Python, TypeScript and Rust's `let`."""

from __future__ import annotations

import keyword

from gitmem.verify.syntax import PYTHON, RUST, SCRIPT, Syntax

_OPENERS = ("(", "[", "{")
_CLOSERS = (")", "]", "}")
_DECLARERS = ("let", "const", "var", "mut")
_PARAMETER_STARTS = ("(", ",", "*", "**", "...", "private", "public", "protected", "readonly")
_UNFINISHED = (":", "->", "|", "&", "=>", "as", "satisfies")


def without_annotations(pieces: list[str], syntax: Syntax) -> list[str]:
    """`pieces` are words, strings, symbols and line ends; every line end is kept."""
    if syntax not in (PYTHON, SCRIPT, RUST):
        return pieces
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
    angles = {} if syntax == PYTHON else {"<": 1, ">": -1, ">>": -2}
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
