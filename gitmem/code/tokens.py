"""Reduce code to the tokens that carry meaning, the same under any formatter.

Brackets, commas and semicolons are not tokens: each token only remembers those before it.
"""

import re
from typing import NamedTuple

from gitmem.code.annotations import without_annotations
from gitmem.code.source import Source
from gitmem.code.syntax import HASHED, PROSE, PYTHON, C, Syntax

LITERAL = '"'  # Begins the token of a string without spaces, such as a key or a file name.
WORD = "'"  # Begins the token of each word in any other string, or in prose.
_WIDE = "\u2e80-\ud7ff"  # Scripts that are written without spaces.
_WORDS = rf"\d+(?:\.\d+)+|[A-Za-z0-9_]+|(?=[{_WIDE}])\w|\w+|[<>=!]=|[<>](?= ?\d)|%[A-Za-z]\b"
_STRING_WORDS = rf"[A-Za-z0-9_]+|(?=[{_WIDE}])\w|\w+|[^\s\\]"
_CODE = (
    r"0[xXbBoO]\w+|\d[\d_]*(?:\.\d+)*(?:[eE][-+]?\d+)?\w*|\w+|\n|"
    r"[=!]==?|<<=?|>>=?|[-+*/%&|^<>:]=|&&|\|\||\?\?|\?\.|\+\+|--|->|=>|::|\.\.[.=]?|\*\*|\S"
)
_PUNCTUATION = {*"()[]{},;:\n\\.", "->", "::"}
# Words of the languages themselves, which say nothing about a place in the code.
KEYWORDS = frozenset(
    "and as assert async await break case catch class const continue crate def defer define do "
    "elif else err except export false final fn for from func function if ifdef ifndef import in "
    "int is lambda let match mut new nil None not null or pub raise return self Self static str "
    "string switch this throw true try type typeof use var void while with yield".split()
)
_BINDING = {
    operator: level
    for level, operators in enumerate(
        "= := ? else, or || ??, and &&, not, == != === !== < > <= >= in is, |, ^, &, << >>, + -, "
        "* / %, ** ! ~ await".split(", ")
    )
    for operator in operators.split()
}
_POSTFIX = dict.fromkeys((".", "?.", "->", "[", "++", "--"), 20)


class Token(NamedTuple):
    text: str
    row: int
    lead: str  # The punctuation and line ends since the last token.


def tokens_of(
    code: str, syntax: Syntax, opens: str = "", row: int = 0, *, keep_end: bool = False
) -> list[Token]:
    """The tokens of comment-free code that begins at `row`.

    With `keep_end`, a last token with no text holds the closing punctuation.
    """
    if syntax == PROSE:
        words = _words(_WORDS, code, row)
        return [*words, Token("", row + code.count("\n"), "")] if keep_end else words
    pieces = re.findall(rf"{syntax.long_string}|{syntax.string}|{_CODE}", opens + code)
    pieces = without_annotations(pieces, syntax)
    grouping = _needed_parentheses(pieces)
    tokens: list[Token] = []
    lead, strings = "\n", []
    for index, piece in enumerate([*pieces, ";"]):
        if len(piece) > 1 and (piece[0] in "\"'`" or piece.startswith('#"')):
            strings.append(Token(piece, row, lead))
            row, lead = row + piece.count("\n"), ""
            continue
        following = pieces[index + 1][:1] if index + 1 < len(pieces) else ""
        if following in ('"', "'") and piece.lower() in ("f", "r", "u", "rf", "fr"):
            continue
        # In these languages neighbouring strings are one, however they are wrapped.
        if strings and not (piece == "\n" and syntax in (PYTHON, C)):
            tokens += _string(strings, syntax)
            strings = []
        if piece == "?.":
            tokens.append(Token("?", row, lead))
            lead = "."
        elif piece in _PUNCTUATION and index not in grouping:
            lead += "." if piece in ("->", "::") else piece
            row += piece == "\n"
        elif tokens and lead == ":" and piece == tokens[-1].text and following in ",}\n":
            lead = ""  # `{ name: name }` is `{ name }`.
        elif not (piece == "=" and not index and opens):
            tokens.append(Token(_spelled(piece, lead), row, lead))
            lead = ""
    return [*_fold(tokens), Token("", row, lead)] if keep_end else _fold(tokens)


def _words(pattern: str, prose: str, row: int) -> list[Token]:
    """The words of prose or of a message, less the numbers of a numbered list."""
    return [
        Token(word if word[0].isdigit() or word[0] in "<>=!" else WORD + word, number, "")
        for number, line in enumerate(prose.split("\n"), row)
        for word in re.findall(pattern, re.sub(r"^\s*\d+[.)] ", "", line))
    ]


def _spelled(piece: str, lead: str) -> str:
    if piece[0].isdigit():
        # Rust numbers the fields of a tuple.
        return f"_{piece}" if lead.strip("\n") == "." and piece.isdigit() else number(piece)
    return LITERAL + piece if piece[0] == "/" and len(piece) > 2 else piece


def bracket_or_string(opens: str, syntax: Syntax) -> str:
    """What is still open once comments are taken out."""
    docstring = syntax == PYTHON and "=" not in opens
    return opens.rstrip("\"'") if docstring else re.sub(r"/\*|<!--", "", opens)


def fragment_lines(code: str, opens: str, syntax: Syntax) -> list[str]:
    """The comment-free lines of some code that begins inside `opens`."""
    plain = Source(opens + code, syntax).code
    return plain.removeprefix(bracket_or_string(opens, syntax)).split("\n")


def is_name(text: str) -> bool:
    return text[0].isalpha() or text[0] == "_"


def is_operator(text: str) -> bool:
    return not (text[0].isalnum() or text[0] in ("_", LITERAL, WORD))


def texts(tokens: list[Token]) -> list[str]:
    return [token.text for token in tokens]


def bare(text: str) -> str:
    return text[1:] if text[0] in (LITERAL, WORD) else text


def _string(parts: list[Token], syntax: Syntax) -> list[Token]:
    contents = [re.sub(r"\\([\"'`])", r"\1", _unquoted(part.text)) for part in parts]
    first, whole = parts[0], "".join(contents)
    if syntax in HASHED and (
        bared := tokens_of(re.sub("[\"'`]", " ", whole), syntax, "", first.row)
    ):
        # In YAML and shell, quotes are optional.
        return [bared[0]._replace(lead=first.lead), *bared[1:]]
    if not re.search(rf"\S\s+\S|\n|[{_WIDE}]", whole) and not first.text.startswith(('"""', "'''")):
        return [Token(LITERAL + whole, first.row, first.lead)]
    words = [
        word
        for part, content in zip(parts, contents, strict=True)
        for word in _words(_STRING_WORDS, content, part.row)
    ]
    return [words[0]._replace(lead=first.lead), *words[1:]] if words else []


def _unquoted(string: str) -> str:
    quote = string[:3] if string[:3] in ('"""', "'''") else string[0]
    return string.removeprefix(quote).removesuffix(quote)


def number(text: str) -> str:
    """One spelling for each value."""
    digits = text.replace("_", "")
    try:
        return str(int(digits, 0))
    except ValueError:
        return digits.lower()


def _fold(tokens: list[Token]) -> list[Token]:
    """Work out products of whole numbers: `1024 * 1024` is `1048576`."""
    folded: list[Token] = []
    for token in tokens:
        if len(folded) > 1 and folded[-1].text in ("*", "<<") and _is_small(token.text):
            left, operator = folded[-2:]
            divided = len(folded) > 2 and folded[-3].text in ("/", "%", "**")
            if (
                _is_small(left.text)
                and not divided
                and (operator.text == "*" or len(token.text) < 3)
            ):
                base, by = int(left.text), int(token.text)
                value = base * by if operator.text == "*" else base << by
                folded[-2:] = [left._replace(text=str(value))]
                continue
        folded.append(token)
    return folded


def _is_small(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) < 20


def _needed_parentheses(pieces: list[str]) -> set[int]:
    """The positions of parentheses that override precedence. Formatters add and drop the rest."""
    solid = [(index, piece) for index, piece in enumerate(pieces) if piece != "\n"]
    needed: set[int] = set()
    stack: list[list[int]] = []  # Where each opened, and the loosest operator in it.
    for position, (index, piece) in enumerate(solid):
        if piece in ("(", "[", "{"):
            stack.append([position, 99])
        elif piece in (")", "]", "}") and stack:
            start, loosest = stack.pop()
            left = solid[start - 1][1] if start else ""
            right = solid[position + 1][1] if position + 1 < len(solid) else ""
            is_call = left not in _BINDING and (left.isidentifier() or left in (")", "]"))
            is_call = is_call and left not in ("return", "if", "while", "assert")
            # `a - (b - c)` needs them, and `a and (b and c)` does not.
            on_left = _BINDING.get(left, -1) + (left in ("-", "*", "/", "%", "<<", ">>"))
            outer = max(on_left, _BINDING.get(right, -1), _POSTFIX.get(right, -1))
            if piece == ")" and not is_call and loosest < outer:
                needed |= {solid[start][0], index}
        elif stack and piece in _BINDING:
            is_sign = solid[position - 1][1] == "(" and piece != "not"
            stack[-1][1] = min(stack[-1][1], _BINDING["!" if is_sign else piece])
    return needed
