"""The rules that put a card in doubt, once its evidence has been found.

Comments, layout, a move of the whole and what `cosmetic.py` takes back leave a card alone. Any
other change to the evidence is doubt, and so is one next to it that may bear on it.

To add a rule, write a function that returns its reason or "", list it in `RULES`, and give it
cases in tests/verify/test_rules.py. No rule runs while `verbatim.py` finds the code and its
neighbours unchanged, so one that looks further away needs a check there too.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from itertools import pairwise

from gitmem.cards.card import Anchor, Card
from gitmem.cards.secrets import redact
from gitmem.code import outline
from gitmem.code.annotations import MODIFIERS
from gitmem.code.source import DISABLED, indent_of, quoted_pattern
from gitmem.code.syntax import HASHED, INDENTED, KEYED, PROSE, PYTHON, SCRIPT
from gitmem.code.tokens import KEYWORDS, Token, is_name, is_operator, texts
from gitmem.text import clip, one_line
from gitmem.verify.cosmetic import backticked, stems
from gitmem.verify.digests import line_words
from gitmem.verify.locate import Match
from gitmem.verify.masks import MASK, masked_like, unmasked
from gitmem.verify.names import QUANTITY
from gitmem.verify.neighbours import (
    ACTS,
    APART,
    CALLS,
    DEFINES,
    EXITS,
    LOG_CALL,
    SETS,
    Side,
    declared,
    role_of,
    sets_any,
)
from gitmem.verify.verbatim import has_left_block

_WHERE = {-1: "above", 1: "below"}
_ABOUT_ACCESS = frozenset("public private internal exported unexported visible const pub".split())
_ALIKE_QUOTES = (PYTHON, SCRIPT, *KEYED)  # Where `'` and `"` mean the same.
_NOT_A_STRING = r"(?i)^(?:[\d.]+|true|false|yes|no|on|off|null)$"
_QUOTED_MATTERS = {PYTHON: r"\{", **dict.fromkeys(KEYED, _NOT_A_STRING)}
_ABOUT_OUTPUT = r"(?i)\b(?:log|warn|print|report|messag|silent|quiet|leak|expos|reveal|output)"
_ABOUT_ENDING = r"(?i)\b(?:return|rais|throw|fail|error|reject|refus|valid|check|stop|always)"
# Any new line can falsify a card that says what the code does not do.
_EXCLUSIVE = r"(?i)\b(?:only|just|alone|sole(?:ly)?|exactly|nothing|no other|left (?:to|alone))\b"
_CONTINUES_BLOCK = r"\W*(?:else|elif|except|catch|finally|rescue)\b"
_JOINERS = ("&&", "||", "and", "or", "+", "|")
_QUOTED_WIDTH = 64
_LEAD_IN = 24  # Characters shown before the first difference in a long line.


def code_changed(card: Card, anchor: Anchor, match: Match) -> str:
    """A name, value or operator differs: `secrets.choice(a)` became `random.choice(a)`."""
    if match.exact:
        return ""
    old, new = match.old.tokens, match.tokens
    edits = SequenceMatcher(None, texts(old), texts(new)).get_opcodes()
    _, a, _, b, _ = next(edit for edit in edits if edit[0] != "equal")
    then = match.old.lines[old[min(a, len(old) - 1)].row].strip()
    now = match.source.lines[new[min(b, len(new) - 1)].row].strip()
    # An edit may start a token or two early where lines end alike, so whole lines decide.
    old_lines = [match.old.lines[row].strip() for row in sorted({token.row for token in old})]
    new_lines = [match.source.lines[row].strip() for row in sorted({token.row for token in new})]
    lost, gained = _lacking(old_lines, new_lines, match), _lacking(new_lines, old_lines, match)
    if gained and not lost:
        return f"{_quote(gained[0])} was added"
    if lost and not gained:
        return f"{_quote(lost[0])} was removed"
    if not lost:
        return f"{_quote(then)} and the lines around it are in another order"
    return _became(then if then in lost else lost[0], now if now in gained else gained[0])


def brackets_changed(card: Card, anchor: Anchor, match: Match) -> str:
    """The same tokens are grouped otherwise: `min(f(a), b)` became `min(f(a, b))`.

    So are those of `rows[1:]` and `rows[:1]`, or of `(name,)` and `(name)`.
    """
    if match.source.syntax in HASHED:
        return ""
    then = _brackets(match.old.tokens, match.old.tail)
    now = _brackets(match.tokens, match.following.lead)
    # The anchor may stop inside brackets, which a formatter may close on its last line.
    if then[:-1] == now[:-1] and then[-1].rstrip(")]") == now[-1].rstrip(")]"):
        return ""
    at = next(at for at in range(len(then)) if then[at] != now[at])
    old, new = (tokens[min(at, len(tokens) - 1)] for tokens in (match.old.tokens, match.tokens))
    return _became(match.old.lines[old.row], match.source.lines[new.row])


def quoting_changed(card: Card, anchor: Anchor, match: Match) -> str:
    """Quotes changed where they decide the value: `'$tmp'` became `"$tmp"`, or `"3.10"` `3.10`."""
    syntax, now = match.source.syntax, match.source.lines[match.rows[0] : match.rows[1] + 1]
    then = [unmasked(line, now, syntax) for line in match.old.lines]

    def quotes(lines: list[str]) -> list[tuple[bool, str]]:
        strings = re.findall(rf"(\br?fr?)?({quoted_pattern(syntax)})", "\n".join(lines))
        return [
            (bool(prefix), text[0] if syntax not in _ALIKE_QUOTES or text[0] == "`" else "")
            for prefix, text in strings
            for _ in re.findall(_QUOTED_MATTERS.get(syntax, r"\$[\w{(@]|#\{"), text[1:-1])
        ]

    changed = syntax != PROSE and quotes(then) != quotes(now)
    return f"the quotes of {_quote(' '.join(now))} changed" if changed else ""


def block_changed(card: Card, anchor: Anchor, match: Match) -> str:
    """A statement entered or left a block: `flush()` is no longer under `with lock:`."""
    source, old, new = match.source, match.old.tokens, match.tokens
    first = match.rows[0]
    if source.block_keyword(first) == DISABLED != anchor.under:
        return f"{_quote(source.lines[first])} is now in code that never runs"
    if "\n" in new[0].lead and not match.sides[0].changed and has_left_block(anchor, source, first):
        is_same = source.block_keyword(first) == anchor.under or not anchor.under
        where = "now under a condition" if is_same else f"no longer under `{anchor.under}`"
        return f"{_quote(source.lines[first])} is {where}"
    then, now = ([token.lead.count("}") for token in tokens[1:]] for tokens in (old, new))
    if source.syntax in INDENTED or sum(then) != sum(now):
        # Braces that came or went are a matter of style, unless the indentation moved with them.
        starts = sorted(_statement_starts(old) & _statement_starts(new))
        then = _indent_steps([match.old.lines[old[at].row] for at in starts])
        now = _indent_steps([source.lines[new[at].row] for at in starts])
    else:
        starts = list(range(1, len(new)))
    moved = (at for at, was, is_now in zip(starts, then, now, strict=False) if was != is_now)
    at = next(moved, 0)
    return f"{_quote(source.lines[new[at].row])} moved to another block" if at else ""


def cited_annotation_changed(card: Card, anchor: Anchor, match: Match) -> str:
    """A type or a modifier counts only if the card speaks of it: `id: str` became `id: int`."""

    def words(*lines: str) -> Counter[str]:
        return Counter(re.findall(r"\w+", re.sub(MASK, "", " ".join(lines)).lower()))

    said = set(words(card.text, card.why))
    code = "\n".join(match.source.lines[match.rows[0] : match.rows[1] + 1])
    for name in sorted(backticked(card).intersection(re.findall(r"\.#(\w+)", code))):
        if f"#{name}" not in anchor.code:
            return f"`{name}` is now the private `#{name}`"
    then, now = (
        words(*match.old.lines),
        words(*match.source.lines[match.rows[0] : match.rows[1] + 1]),
    )
    for word in sorted({*(then - now), *(now - then)}):
        spellings = {word, word + "s", *re.findall(r"^[iuf](\d+)$", word)}
        is_type = then[word] > now[word] and word[0].isalpha() and word[1:] and said & spellings
        if is_type or (word in MODIFIERS and said & _ABOUT_ACCESS):
            return f"`{word}` " + ("is no longer there" if then[word] > now[word] else "was added")
    return ""


def statement_extended(card: Card, anchor: Anchor, match: Match) -> str:
    """The anchor is now part of something longer: `if ready:` became `if ready or forced:`.

    So is a list, call or block that has gained a last item before the anchor's closing bracket.
    """
    above, below = match.sides
    is_remark = match.source.syntax in KEYED and match.tokens[0].lead.endswith(";")  # In INI.
    if is_remark or (above.changed and match.shares_row[0]):
        return _became(match.old.lines[match.old.tokens[0].row], match.source.lines[match.rows[0]])
    lead, following = match.following.lead, match.following
    continues = lead.rstrip().endswith(".") or following.text.lower() in _JOINERS
    continues |= "\\" in lead and "\\" not in match.old.tail
    then = "".join(token.lead for token in match.old.tokens[1:]) + match.old.tail
    marks = "".join(token.lead for token in match.tokens[1:]) + lead
    is_open = any(
        lead.count(b) < match.old.tail.count(b)
        and marks.count(a) - marks.count(b) > then.count(a) - then.count(b)
        for a, b in ("()", "[]", "{}")
    )
    if following.text and (is_open or (below.changed and (match.shares_row[1] or continues))):
        now = " ".join(match.source.lines[match.rows[1] : following.row + 1])
        return _became(match.old.lines[match.old.tokens[-1].row], now)
    return ""


def neighbour_removed(card: Card, anchor: Anchor, match: Match) -> str:
    """A line next to it that bore on it was removed or replaced: `check(user)` has gone."""
    for side in match.sides:
        if match.source.syntax == PROSE or not side.lost_line:
            continue
        old = _old_role(anchor, side)
        if old == APART or old.startswith(DEFINES):
            continue
        if not side.adjoining:
            return f"the line {_WHERE[side.step]} it was removed or moved"
        new = role_of(match.source, side.adjoining[0], *match.rows)
        if side.step > 0:  # `neighbour_added` judges a line of the same sort.
            is_fine = not old or old[:4] == new[:4]
        elif old:
            was_extracted = new.startswith(DEFINES) and not match.home
            is_fine = was_extracted or any(
                _is_tweak(card, anchor, match, side, r) for r in side.adjoining
            )
        else:  # An older card did not record what the line did.
            is_fine = new.startswith(DEFINES) or bool(
                declared(match.source.lines[side.adjoining[0]])
            )
        if not is_fine:
            return _is_new(match, side, side.adjoining[0])
    return ""


def neighbour_added(card: Card, anchor: Anchor, match: Match) -> str:
    """A new line next to it may bear on it: `if cached: return` above, or `db.undo()` below.

    A call that uses none of its names does not, if it comes afterwards or in another block.
    One that only replaces a later call may read them too.
    """
    source, used = match.source, set(texts(match.tokens)) - KEYWORDS
    indent = indent_of(source.lines[match.rows[0]])
    if not (match.inside or indent):
        return ""
    for side, row in _adjoining_lines(match):
        line, role = source.lines[row].strip(), role_of(source, row, *match.rows)
        if _is_tweak(card, anchor, match, side, row) or role.startswith(DEFINES):
            continue
        if role == EXITS:
            bears = side.step < 0 or re.search(_ABOUT_ENDING, card.text) is not None
        elif re.match(_CONTINUES_BLOCK, line):
            bears = side.step < 0 or row == side.adjoining[0]
        elif role == ACTS or role.startswith(CALLS):
            is_apart = side.step > 0 or (role != ACTS and indent_of(source.lines[row]) > indent)
            names = re.findall(r"\w+", line)
            if side.step > 0 and side.lost_line and _old_role(anchor, side).startswith(CALLS):
                names = re.findall(r"(\w+)(?:\.|->)", line.partition("(")[0])
            bears = not (is_apart and used.isdisjoint(names))
        elif re.match(LOG_CALL, line):
            bears = re.search(_ABOUT_OUTPUT, card.text) is not None
        else:
            bears = bool(re.search(_EXCLUSIVE, card.text) and used & declared(line))
        if bears:
            return _is_new(match, side, row)
    return ""


def header_changed(card: Card, anchor: Anchor, match: Match) -> str:
    """The signature right above it has other modifiers, or a setting is under other keys.

    `synchronized long next()` became `long next()`. A new name or parameter changes nothing.
    """
    source, above = match.source, match.sides[0]
    if source.syntax in KEYED and anchor.inside and anchor.inside != match.inside:
        return f"it is no longer under `{anchor.inside}`"
    if source.syntax == PROSE or not match.home:
        return ""
    old = _old_role(anchor, above)
    for row in above.adjoining:
        new = role_of(source, row, *match.rows)
        is_function = new.startswith(DEFINES) and "class " not in source.lines[row]
        if is_function and new != old and (not old or old.startswith(DEFINES)):
            return _is_new(match, above, row)
    return ""


def name_set_nearby(card: Card, anchor: Anchor, match: Match) -> str:
    """A new line close by sets a name that the code uses, or a default for it.

    Below `LIMIT = 3`, a new `LIMIT = 9` counts, and a new `TIMEOUT = 9` does not. A new condition
    counts if the assignment that it guards would.
    """
    source, used = match.source, set(texts(match.tokens)) - KEYWORDS
    for side, row in _new_lines(match):
        line = source.lines[row]
        if outline.defined(source, row) or role_of(source, row, *match.rows).startswith(DEFINES):
            defaults = re.findall(r"(\w+)(?::[^=,]*)? ?=(?![=>])", line)
            sets = side.step < 0 and not (used | backticked(card)).isdisjoint(defaults)
        else:
            is_own = outline.inside(source, row) == match.inside and _overrides(match, side, row)
            sets = is_own and sets_any(line, source, row, *match.rows)
            sets = sets or _guards_assignment(match, row)
        if sets and not _is_tweak(card, anchor, match, side, row):
            return _is_new(match, side, row)
    return ""


def subject_added_nearby(card: Card, anchor: Anchor, match: Match) -> str:
    """A new line next to it does something else that the card speaks of.

    For "the probe count is left to the OS", a new `probe_count = 9` counts.
    """
    subjects = stems(card.text) - stems("\n".join(match.old.lines))
    for side, row in _adjoining_lines(match):
        line = match.source.lines[row]
        if not outline.defined(match.source, row):
            # At the top level, neighbours are often about the same thing and still independent.
            first_name = [word for word in re.findall(r"\w+", line) if word not in KEYWORDS][:1]
            if stems(line) & subjects if match.inside else backticked(card) & {*first_name}:
                return _is_new(match, side, row)
    return ""


def decorator_added(card: Card, anchor: Anchor, match: Match) -> str:
    """An anchored definition has a new or edited decorator or attribute, such as `@cache`."""
    above = match.sides[0]
    for row in above.new_rows[:1]:
        if match.source.syntax != PROSE and match.source.lines[row].lstrip().startswith(
            ("@", "#[")
        ):
            return _is_new(match, above, row)
    return ""


# In order: the later rules may take it that the tokens are the same.
RULES: tuple[Callable[[Card, Anchor, Match], str], ...] = (
    code_changed,
    statement_extended,
    brackets_changed,
    quoting_changed,
    block_changed,
    cited_annotation_changed,
    neighbour_removed,
    neighbour_added,
    header_changed,
    name_set_nearby,
    subject_added_nearby,
    decorator_added,
)


def reason_to_doubt(card: Card, anchor: Anchor, match: Match) -> str:
    """What the first rule that applies says; empty if the card holds here."""
    return next(filter(None, (rule(card, anchor, match) for rule in RULES)), "")


def _lacking(lines: Sequence[str], others: Sequence[str], match: Match) -> list[str]:
    """The lines that have no equal among the others, whatever their layout."""
    syntax = match.source.syntax

    def words(line: str) -> tuple[str, ...]:
        return line_words(masked_like(match.old.lines, [line], syntax)[0], syntax)

    spare, lacking = Counter(map(words, others)), []
    for line in lines:
        spare[words(line)] -= 1
        if spare[words(line)] < 0:
            lacking.append(line)
    return lacking


def _guards_assignment(match: Match, row: int) -> bool:
    """Whether a row above the code is a condition, under which a name that it reads is set."""
    source = match.source
    if not re.match(r"\W*(?:if|elif|else|unless)\b", source.lines[row]):
        return False
    body = source.between(row + 1, min(outline.end_of(source, row), match.rows[0] - 1))
    return any(sets_any(source.lines[inner], source, inner, *match.rows) for inner in body)


def _overrides(match: Match, side: Side, row: int) -> bool:
    """Whether an assignment can replace a value, rather than work it out in the first place."""
    line, first = match.source.lines[row], match.source.lines[match.rows[0]]
    if "=" not in line:  # `key: value` only competes with another key of its block.
        return indent_of(line) == indent_of(first) and bool(declared(first))
    value = line.partition("=")[2]
    if side.step > 0 or not re.search(r"\w\(", value):
        return True
    is_declaration = re.match(r"\s*(?:(?:const|let) |[\w, ]+ := )", line)
    is_first = is_declaration and declared(line).isdisjoint(re.findall(r"\w+", value))
    return row in side.adjoining and not is_first


def _old_role(anchor: Anchor, side: Side) -> str:
    above, below, *_ = *anchor.around.split(), "", ""
    return above if side.step < 0 else below


def _is_tweak(card: Card, anchor: Anchor, match: Match, side: Side, row: int) -> bool:
    """Whether a row is the old neighbour, edited in a way that leaves its effect on the code.

    The same function gets other arguments, the same name the result of another call, or
    a guard returns something else. A number or a flag in it may be what the card is about.
    """
    line, role = match.source.lines[row], role_of(match.source, row, *match.rows)
    if not side.lost_line or role != _old_role(anchor, side):
        return False
    if role == EXITS:
        is_in_guard = indent_of(line) > indent_of(match.source.lines[match.rows[0]])
        return side.step < 0 and is_in_guard
    is_computed = role.startswith(CALLS) or (role.startswith(SETS) and "(" in line)
    is_counted = re.search(r"\b\d", line) and re.search(QUANTITY, card.text)
    return is_computed and not (is_counted or re.search(r"(?i)\b(?:true|false)\b", line))


def _brackets(tokens: Sequence[Token], tail: str) -> list[str]:
    """Before each token and after the last, the marks of members, calls, slices and 1-tuples."""
    found: list[str] = []
    opened, previous = list[str](), ""
    for token in (*tokens, Token("", 0, tail.partition("\n")[0])):
        marks = ""
        lead = token.lead if found else ""
        for mark in lead:
            if mark in "([":
                is_call = bool(previous) and (previous in ")]" or is_name(previous))
                counts = mark == "[" or (is_call and previous not in KEYWORDS)
                opened.append(mark if counts else "")
                marks += opened[-1]
            elif mark in ")]" and opened:
                opener = opened.pop()
                if opener == previous == ",":
                    marks += ","
                elif opener[:1] in ("(", "["):
                    marks += mark
            elif mark == "," and opened:
                opened[-1] += mark
            if mark == "." or (mark == ":" and "[" in "".join(opened[-1:])):
                marks += mark
            previous = mark
        found.append(marks)
        previous = token.text
    return found


def _statement_starts(tokens: Sequence[Token]) -> set[int]:
    """The positions of the tokens that begin a line which does not continue the one above."""
    starts, brackets = {0}, 0
    for at, (previous, token) in enumerate(pairwise(tokens), 1):
        lead = token.lead
        brackets = max(brackets + sum(map(lead.count, "([")) - sum(map(lead.count, ")]")), 0)
        joined = is_operator(previous.text) or is_operator(token.text)
        if "\n" in lead and not (brackets or joined or lead.rstrip().endswith((".", ",", "\\"))):
            starts.add(at)
    return starts


def _indent_steps(lines: Sequence[str]) -> list[int]:
    """For each line, how many blocks it closes; -1 if it opens one."""
    steps, levels = [], list[int]()
    for indent in map(indent_of, lines):
        steps.append(sum(level > indent for level in levels) or -(indent not in levels))
        levels = [*(level for level in levels if level < indent), indent]
    return steps


def _new_lines(match: Match) -> list[tuple[Side, int]]:
    sides = match.sides if match.source.syntax != PROSE else ()
    return [
        (side, row) for side in sides for row in dict.fromkeys((*side.adjoining, *side.new_rows))
    ]


def _adjoining_lines(match: Match) -> list[tuple[Side, int]]:
    return [(side, row) for side, row in _new_lines(match) if row in side.adjoining]


def _is_new(match: Match, side: Side, row: int) -> str:
    """The line may be an old one, which came closer as others were removed."""
    return f"{_quote(match.source.lines[row])} is now {_WHERE[side.step]} it"


def _became(then: str, now: str) -> str:
    then, now = one_line(then), one_line(redact(now))
    if max(len(then), len(now)) > _QUOTED_WIDTH:
        differing = (at for at, (a, b) in enumerate(zip(then, now, strict=False)) if a != b)
        if (start := next(differing, min(len(then), len(now))) - _LEAD_IN) > 0:
            then, now = "…" + then[start:], "…" + now[start:]
    return f"{_quote(then)} became {_quote(now)}"


def _quote(line: str) -> str:
    return "`" + clip(redact(line).strip("{}; \t"), _QUOTED_WIDTH).replace("`", "'") + "`"
