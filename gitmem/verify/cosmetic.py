"""Edits that change the tokens of anchored code, but nothing that its card speaks of.

These are what formatters and linters rewrite, and the project renaming something of its own.
`yaml.safe_load` becoming `yaml.full_load` is no such rename, as the project defines neither.
"""

import re
from collections.abc import Sequence

from gitmem.cards.card import Anchor, Card
from gitmem.code import outline
from gitmem.code.source import Source, occurrences
from gitmem.code.syntax import HASHED, PROSE, PYTHON, SCRIPT, Syntax
from gitmem.code.tokens import KEYWORDS, LITERAL, WORD, Token, bare, is_name, texts
from gitmem.verify.digests import line_digest, rows_from
from gitmem.verify.files import Files
from gitmem.verify.locate import Match
from gitmem.words import stem


def backticked(card: Card) -> set[str]:
    return set(re.findall(r"\w+", " ".join(re.findall(r"`([^`]*)`", card.text))))


def stems(text: str) -> set[str]:
    """The stem of each longer word, so that `disableLogs` meets "logs are disabled"."""
    words = re.findall(r"[A-Z]{4,}|[A-Z]?[a-z]{3,}", text)
    return {stem(word.lower()) for word in words if len(word) > 3 and word not in KEYWORDS}


def restyled(match: Match) -> Match:
    """The match with the old and the new code in one style."""
    syntax = match.source.syntax
    if syntax in (PROSE, *HASHED):
        return match
    old = [*match.old.tokens, Token("", 0, match.old.tail + "\n")]
    new = [*match.tokens, match.following._replace(lead=match.following.lead + "\n")]
    # A constant that became a variable is set somewhere.
    keeps_constants = texts(new).count("const") >= texts(old).count("const")
    old, new = (_in_one_style(side, syntax, keeps_constants) for side in (old, new))
    pattern = match.old._replace(tokens=old[:-1], tail=old[-1].lead[:-1])
    return match._replace(
        old=pattern, tokens=new[:-1], following=new[-1]._replace(lead=new[-1].lead[:-1])
    )


def _in_one_style(tokens: Sequence[Token], syntax: Syntax, keeps_constants: bool) -> list[Token]:
    """The last token only holds the closing punctuation."""
    kept: list[Token] = []
    carried = ""  # The punctuation of a token that was dropped.
    for token in _with_templates_joined(tokens):
        text, lead = token.text, carried + token.lead
        previous, carried = texts(kept[-2:]), ""
        if syntax == SCRIPT and previous[:1] == ["new"] and len(previous) == 2:
            lead = lead.removeprefix("()")  # `new Foo()`
        if syntax == SCRIPT and kept and lead.startswith(":") and _is_quoted_key(kept):
            kept[-1] = kept[-1]._replace(text=bare(kept[-1].text))
        if (
            syntax == SCRIPT
            and previous[-1:] == ["!"]
            and kept[1:]
            and lead[:1] in tuple(".),;]\n")
        ):
            lead = kept.pop().lead + lead  # `user!.name`
        if syntax == SCRIPT and text in ("var", "let") and keeps_constants:
            text = "const"
        if syntax == PYTHON and previous == ["return", "None"] and lead.lstrip(";")[:1] == "\n":
            kept.pop()
        starts_union = text == "|" and (previous[-1:] == ["="] or lead.startswith((":", "(")))
        if syntax == SCRIPT and starts_union and token is not tokens[-1]:
            carried = lead
        else:
            kept.append(Token(text, token.row, lead))
    return kept


def _is_quoted_key(tokens: Sequence[Token]) -> bool:
    """Whether the last token, which a colon follows, is a quoted key of an object."""
    key = tokens[-1]
    starts_entry = len(tokens) == 1 or key.lead.rstrip("\n").endswith(("{", ","))
    return starts_entry and key.text[0] == LITERAL and key.text[1:].isidentifier()


def _with_templates_joined(tokens: Sequence[Token]) -> list[Token]:
    """One token for each string with `{code}` in it, where formatters move spaces and quotes."""
    joined: list[Token] = []
    at = 0
    while at < len(tokens) - 1:
        end = at + 1
        while tokens[at].text[0] == WORD and end < len(tokens) - 1 and _is_next_word(tokens[end]):
            end += 1
        content = "".join(bare(token.text) for token in tokens[at:end])
        if tokens[at].text[0] in (LITERAL, WORD) and re.search(
            r"\{[A-Za-z_][^{}]*[-+*/[(,?|]", content
        ):
            joined.append(tokens[at]._replace(text=LITERAL + re.sub(r"""['"\\\s]""", "", content)))
        else:
            joined += tokens[at:end]
        at = end
    return [*joined, tokens[-1]]


def _is_next_word(token: Token) -> bool:
    return not token.lead and (token.text[0] in (WORD, *"<>=!") or token.text[0].isdigit())


def swapped_names(card: Card, match: Match) -> dict[str, str]:
    """Each old name's replacement, if nothing else changed and the card speaks of none of them."""
    if len(match.old.tokens) != len(match.tokens) or match.source.syntax in (PROSE, *HASHED):
        return {}
    pairs = {
        (old.text, new.text)
        for old, new in zip(match.old.tokens, match.tokens, strict=True)
        # A field keeps its name when a variable of the same name loses it.
        if old.text != new.text or not old.lead.endswith(".")
    }
    if not len(pairs) == len(dict(pairs)) == len({now for _, now in pairs}):
        return {}
    swaps = {then: now for then, now in pairs if then != now}
    for then, now in swaps.items():
        spoken_of = then in backticked(card) or (stems(then) - stems(now)) & stems(card.text)
        are_names = is_name(then) and is_name(now) and {then, now} & KEYWORDS <= {"self", "err"}
        if spoken_of or not are_names:
            return {}
    return swaps


def are_renames(
    swaps: dict[str, str],
    anchor: Anchor,
    match: Match,
    old_source: Source,
    old_files: Files,
    files: Files,
) -> bool:
    """Whether each swap is of a local or of a name that the project defines, and is complete."""
    old_body, body = _body(old_source, anchor.inside), _body(match.source, match.inside)
    code = "\n".join(match.old.lines)
    for then, now in swaps.items():
        is_keyword_argument = re.search(rf"(?:^|[(,])\s*{then}=(?!=)", code, re.M)
        is_variable = _uses(then, code) and not is_keyword_argument
        if is_variable and _is_local(then, old_body) and _is_local(now, body):
            if _uses(then, body) or _uses(now, old_body):
                return False
        elif then in anchor.inside.split(".") or not (
            _is_renamed_in(then, now, [old_source], [match.source])
            or _is_renamed_in(
                then, now, old_files.code_with(then), files.code_with(now) + files.code_with(then)
            )
        ):
            return False
    return True


def _is_renamed_in(then: str, now: str, old: Sequence[Source], new: Sequence[Source]) -> bool:
    """Whether these files define `now` just as they defined `then`, which they no longer use."""

    def definitions(name: str, sources: Sequence[Source]) -> set[str]:
        return {
            # A function may have gained a parameter since. A constant must have its old value.
            "()"
            if outline.defined(source, row) or "name(" in line
            else line_digest(line, source.syntax)
            for source in sources
            for row in outline.rows_defining(source, name)
            for line in [re.sub(rf"\b{name}\b", "name", source.lines[row].strip())]
        }

    is_left = any(source.has_word(then) for source in new)
    # A name that is only ever set, such as a library's option, is read by somebody else.
    is_read = any(
        len(occurrences(then, source.code, 99)) > len(outline.rows_defining(source, then))
        for source in old
    )
    before = definitions(then, old)
    return is_read and not is_left and bool(before) and before == definitions(now, new)


def with_old_names(match: Match, swaps: dict[str, str]) -> Source:
    """The match's file without the renames, in the matched lines and in their old neighbours."""
    source, old_names = match.source, {now: then for then, now in swaps.items()}
    (first, last), lines = match.rows, source.raw_lines.copy()
    neighbours = match.old.before.digests + match.old.after.digests

    def restored(line: str) -> str:
        return re.sub(r"\w+", lambda word: old_names.get(word[0], word[0]), line)

    for row in {*rows_from(source, first, -1, 8), *rows_from(source, last, 1, 8)} - {-1}:
        if line_digest(restored(source.lines[row].strip()), source.syntax) in neighbours:
            lines[row] = restored(lines[row])
    lines[first : last + 1] = map(restored, lines[first : last + 1])
    return Source("\n".join(lines), source.syntax)


def _body(source: Source, inside: str) -> str:
    extents = outline.extents(source, inside)[:1]
    return "\n".join(line for a, b in extents for line in source.lines[a : b + 1])


def _uses(name: str, code: str) -> int:
    """How often a name stands by itself, and not as a field."""
    return len(re.findall(rf"(?<![\w.])(?<!->)(?<!::){name}\b", code))


def _is_local(name: str, body: str) -> bool:
    """Whether a definition takes a name as a parameter or gives it a value, and also uses it."""
    signature = re.match(r"[^(\n]*(?:\([^)]*\)[^(\n]*)?\([^)]*\)|[^(\n]*\([^)]*\)", body)
    bound = (
        rf"\b(?:for|as|let|mut|const|var|lambda|catch) \(?(?:\w+, )*{name}\b"
        rf"|(?<![.>])\b{name}(?:, \w+)*(?:: [^=\n]+)? :?= |\b{name}(?:, \w+)*\)? =>|\|{name}\|"
    )
    is_declared = (signature and _uses(name, signature[0])) or re.search(bound, body)
    return bool(is_declared) and _uses(name, body) > 1 and not name[0].isupper()
