"""Masks: short digests that stand for part of an anchor's code, and still recognise it.

A suspected secret is masked when a card is stored: `connect("[hidden:417]", timeout=5)`. A line
that the remote lacks is masked whole when the card is shared. Cards from 0.2 mask most strings.
"""

import re
from collections.abc import Iterator, Sequence

from gitmem.cards.card import Anchor, Card
from gitmem.code.source import nonblank, quoted_pattern
from gitmem.code.syntax import PROSE, Syntax, syntax_of
from gitmem.verify.digests import (
    FILE_EDGE,
    UNKNOWN,
    Context,
    digest,
    is_digested,
    literal_digest,
    read_context,
)

MARK = "[hidden:"
MASK = r"\[hidden:\d{3}\]"

Span = tuple[int, int]


def mask_of(content: str) -> str:
    return f"{MARK}{literal_digest(content)}]"


def masked_line(line: str) -> str:
    """One mask for all of a line but its indentation."""
    text = line.strip()
    return line.replace(text, mask_of(text)) if text and not is_mask(text) else line


def is_mask(line: str) -> bool:
    return MARK in line and re.fullmatch(MASK, line.strip()) is not None


def is_hidden(anchor: Anchor) -> bool:
    """Whether whole lines of it are masked, or the names of the definitions around it."""
    return any(map(is_mask, [anchor.inside, *anchor.code.split("\n")]))


def conceal(card: Card) -> Card:
    """The card with digests for the lines around its anchors, and masks for suspected secrets."""
    return card._replace(anchors=tuple(tuple(map(concealed, group)) for group in card.anchors))


def concealed(anchor: Anchor) -> Anchor:
    from gitmem.cards.secrets import find_secret

    syntax = PROSE if anchor.compare else syntax_of(anchor.path)
    code = _without_secrets(anchor.code, syntax)
    if find_secret(code):  # What is left of a line can look like a secret too.
        code = "\n".join(map(masked_line, anchor.code.split("\n")))

    def digested(stored: str, *, upward: bool = False) -> str:
        """An older or a hand-written card has the lines themselves."""
        return stored if is_digested(stored) else str(read_context(stored, syntax, upward=upward))

    before, after = digested(anchor.before, upward=True), digested(anchor.after)
    if nonblank(anchor.before + anchor.after):
        # There a single empty side means that the file began or ended.
        edge = str(Context((digest(FILE_EDGE),)))
        before = (before or UNKNOWN) if anchor.before else edge
        after = (after or UNKNOWN) if anchor.after else edge
    inside = "" if find_secret(anchor.inside) else anchor.inside
    was = digested(anchor.was)
    return anchor._replace(code=code, before=before, after=after, was=was, inside=inside)


def _without_secrets(code: str, syntax: Syntax) -> str:
    """A string that holds a suspected secret is masked whole."""
    from gitmem.cards.secrets import secret_spans

    suspects, lines, start = secret_spans(code), [], 0
    for line in code.split("\n"):
        first, last = len(line) - len(line.lstrip()), len(line.rstrip())
        clipped = ((max(begin - start, first), min(end - start, last)) for begin, end in suspects)
        secrets = [(begin, end) for begin, end in clipped if begin < end]
        strings = [
            (left, right)
            for left, right in _strings(line, syntax)
            if any(left < end and begin < right for begin, end in secrets)
        ]
        lines.append(_cover(line, [(a, b) for a, b in secrets + strings if MARK not in line[a:b]]))
        start += len(line) + 1
    return "\n".join(lines)


def _strings(line: str, syntax: Syntax) -> Iterator[Span]:
    """Where a line has the content of a string."""
    for found in re.finditer(quoted_pattern(syntax), line):
        yield found.start() + 1, found.end() - 1


def _cover(line: str, spans: Sequence[Span]) -> str:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            start, end = merged[-1][0], max(end, merged.pop()[1])
        merged.append((start, end))
    for start, end in reversed(merged):
        line = line[:start] + mask_of(line[start:end]) + line[end:]
    return line


def fits(stored: str, line: str) -> bool:
    """Whether a line is the stored one, with something in each mask that has its digest."""
    if stored == line or MARK not in stored:
        return stored == line
    head, *rest = re.split(f"({MASK})", stored)
    if not (line.startswith(head) and line.endswith(rest[-1] if rest else "\n")):
        return False
    at = len(head)
    for mask, following in zip(rest[::2], rest[1::2], strict=True):
        end = line.find(following, at + 1) if following else len(line)
        while end >= 0 and mask_of(line[at:end]) != mask:
            end = line.find(following, end + 1) if following else -1
        if end < 0:
            return False
        at = end + len(following)
    return at == len(line)


def masked_like(stored: Sequence[str], lines: list[str], syntax: Syntax) -> list[str]:
    """Lines of a file with the masks that the stored lines have, so that the two compare."""
    templates = [line.strip() for line in stored if MARK in line]
    masks = set(re.findall(MASK, "\n".join(stored)))
    readable = {line[a:b] for line in stored for a, b in _strings(line, syntax)}

    def alike(line: str) -> str:
        text = line.strip()
        if template := next((template for template in templates if fits(template, text)), ""):
            return line.replace(text, template)
        spans = ((a, b) for a, b in _strings(line, syntax) if line[a:b] not in readable)
        return _cover(line, [(a, b) for a, b in spans if mask_of(line[a:b]) in masks])

    return list(map(alike, lines)) if masks else lines


def unmasked(stored: str, lines: Sequence[str], syntax: Syntax) -> str:
    """A stored line with the strings that its masks hide, as far as these lines still have them."""
    if MARK not in stored:
        return stored
    contents = (line[a:b] for line in lines for a, b in _strings(line, syntax))
    known = {mask_of(content): content for content in contents}
    return re.sub(MASK, lambda found: known.get(found[0], found[0]), stored)
