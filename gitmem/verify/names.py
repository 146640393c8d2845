"""The names that a card cites: which the code has, where, and with what value."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from gitmem.cards.card import MINED_ORIGINS, Card
from gitmem.code import outline
from gitmem.code.paths import is_source
from gitmem.code.source import Source
from gitmem.code.syntax import PROSE, syntax_of
from gitmem.code.tokens import KEYWORDS, texts, tokens_of
from gitmem.code.versions import parse
from gitmem.git.checkout import Checkout
from gitmem.verify.conditions import DEPENDENCY, Conditions
from gitmem.verify.digests import digest
from gitmem.verify.files import FUTURE, CoveredFiles, Files
from gitmem.words import STOP_WORDS

_SYMBOL = r"[@$&*.]?((?:[A-Za-z_]\w*(?:\.|::|->|#))*[A-Za-z_]\w*)!?(?:\(.*\)|\s*=.*|<.*>)?"
_FLAG = r"(--?[A-Za-z][\w-]+)(?:[= ].*)?"
# In `Card.names`, `value:417:092` has the digests of a constant's name and of its value.
VALUE = "value:"
_MOST_USERS = 50  # A name in more files is not looked for among them.
QUANTITY = (
    r"(?i)\d|\b(?:two|three|four|five|six|seven|eight|nine|ten|once|twice|half|hundred|thousand"
    r"|(?:one|an?) (?:second|minute|hour|day|week|[kmg]i?b))\b|[一二两三四五六七八九十]"
)


class Presence(NamedTuple):
    """A name, and a file that has it or is it; empty if there is none."""

    name: str
    file: str


class Constant(NamedTuple):
    name: str
    file: str
    value: str  # Its tokens.
    is_function: bool

    @property
    def mark(self) -> str:
        return f"{VALUE}{digest(self.name)}:{digest(self.value)}"


def cited_names(card: Card) -> list[str]:
    """Paths, flags and identifiers. Of `Class.method`, both parts count."""
    names = []
    for span in re.findall(r"`+([^`\n]+)`+", card.text) if "`" in card.text else ():
        span = span.strip().removeprefix("./")
        if is_path(span):
            names.append(span)
        if found := re.fullmatch(_SYMBOL, span, re.ASCII):
            names += [word for word in re.findall(r"\w+", found[1]) if len(word) > 2]
        elif found := re.fullmatch(_FLAG, span, re.ASCII):
            names.append(found[1])
    return list(dict.fromkeys(names))


def is_path(name: str) -> bool:
    return ("/" in name or "." in name) and not re.search(r"[\s()*:=]|^-", name)


def probe(name: str) -> str:
    """A word that any file with this name in it has."""
    return str(max(re.findall(r"\w+", name) or [name], key=len))


def present_names(card: Card, checkout: Checkout) -> tuple[str, ...]:
    return present_names_of([card], checkout)[0]


def present_names_of(cards: Sequence[Card], checkout: Checkout) -> list[tuple[str, ...]]:
    """Each new card's `names`: the names, values and dependencies that exist, and paths to come.

    A mined card's names are left out: its prose may name what its commit removed.
    """
    checkout.expect(path.strip("/") for card in cards for path in card.paths + card.anchored_paths)
    cited = [[] if card.origin in MINED_ORIGINS else cited_names(card) for card in cards]
    homes = [card.anchored_paths + card.paths for card in cards]
    files = Files(checkout)
    presences = find_names(list(zip(cited, homes, strict=True)), files)
    asked = [[] if card.origin in MINED_ORIGINS else _names_used(card) for card in cards]
    constants = find_constants(list(zip(asked, homes, strict=True)), files)
    covered, listed = CoveredFiles(checkout), _listed_dependencies(checkout)
    recorded = []
    for card, found, values in zip(cards, presences, constants, strict=True):
        names = [name for name, file in found if file]
        # `config.py` names a file, and not a `config` that has a `py`.
        parts = {word for name in names if is_path(name) for word in re.findall(r"\w+", name)}
        names = [name for name in names if name not in parts]
        if card.origin not in MINED_ORIGINS:
            names += [FUTURE + path for path in card.paths if path[:1] != "!" and not covered(path)]
        names += (constant.mark for constant in values if _rests_on(card, constant))
        recorded.append((*names, *(listed(card) if card.requires else ())))
    return recorded


def values_in(card: Card, sources: Sequence[Source]) -> list[str]:
    """The marks for `names` of the constants that a mined card rests on, in its commit's files."""
    found = (_constant(name, "", source) for name in _names_used(card) for source in sources)
    return [constant.mark for constant in found if constant and _rests_on(card, constant)]


def _names_used(card: Card) -> list[str]:
    """The names that may be constants: those that it cites, or that its anchors only read."""
    code = "\n".join(anchor.code for anchor in card.latest_anchors)
    assigned = re.findall(r"(\w+) *(?::[^=\n]+)?:?=(?![=>])|define +(\w+)", code)
    names = {*cited_names(card), *re.findall(r"\b[A-Za-z_]\w{2,}\b(?!\()", code, re.ASCII)}
    names -= KEYWORDS.union(*assigned)
    return sorted(filter(str.isidentifier, names))


def _rests_on(card: Card, constant: Constant) -> bool:
    """Whether the card names the constant, or may state its value, as "three times" does.

    A function counts like a constant if the card names it and the anchored code calls it.
    """
    if constant.is_function:
        callers = (a for a in card.latest_anchors if constant.name not in a.inside.split("."))
        is_called = any(re.search(rf"(?m)^[^\"'#\n]*\b{constant.name}\(", a.code) for a in callers)
        return is_called and constant.name in cited_names(card)
    said = set(re.findall(r"\w{3,}", card.text.lower())) - STOP_WORDS - KEYWORDS
    if constant.name in cited_names(card) or said & set(re.findall(r"\w+", constant.value.lower())):
        return True
    return bool(re.search(r"\b\d", constant.value) and re.search(QUANTITY, card.text))


def _constant(name: str, path: str, source: Source | None) -> Constant | None:
    if not source:
        return None
    value = outline.constant_value(source, name)
    code = value or outline.function_code(source, name)
    tokens = " ".join(texts(tokens_of(code, source.syntax)))
    return Constant(name, path, tokens, not value) if code else None


def find_constants(
    asked: Sequence[tuple[Sequence[str], Sequence[str]]], files: Files
) -> list[list[Constant]]:
    """For each list of names, with the paths to try first, those that are constants."""

    def defined_in(name: str, paths: Iterable[str]) -> list[Constant]:
        found = (_constant(name, path, files.source(path, syntax_of(path))) for path in paths)
        return [constant for constant in found if constant]

    near = [
        {name: defined_in(name, dict.fromkeys(h.strip("/") for h in homes)) for name in names}
        for names, homes in asked
    ]
    # Elsewhere, only a name in capitals, or one that Go exports, is worth a search.
    missing = {
        name
        for found, (_, homes) in zip(near, asked, strict=True)
        for name in found
        if not found[name]
        if name.isupper() or (name[0].isupper() and any(h.endswith(".go") for h in homes))
    }
    far = {
        name: defined_in(name, filter(is_source, paths))
        for name, paths in files.checkout.search(missing).items()
        if len(paths) <= _MOST_USERS
    }
    only = {name: found for name, found in far.items() if len(found) == 1}
    return [[c for name in found for c in found[name][:1] or only.get(name, [])] for found in near]


def lost_names(card: Card, checkout: Checkout) -> list[str]:
    """The names in a card's text that the code had, by its `names` or its anchors, and lacks."""
    then = set(re.findall(r"\w+", " ".join(a.code for group in card.anchors for a in group)))
    had = [name for name in cited_names(card) if name in card.names or name in then]
    [found] = find_names([(had, card.anchored_paths + card.paths)], Files(checkout))
    return [name for name, file in found if not file]


def _listed_dependencies(checkout: Checkout) -> Callable[[Card], list[str]]:
    conditions = Conditions(checkout)
    return lambda card: [
        DEPENDENCY + wanted.subject
        for wanted in map(parse, card.requires)
        if wanted.kind == "version"
        and conditions.listed(wanted.subject, card.paths or card.anchored_paths)
    ]


def find_names(
    asked: Sequence[tuple[Sequence[str], Sequence[str]]], files: Files
) -> list[list[Presence]]:
    """For each list of names, with the paths to try first, where each name is."""

    def holder(name: str, paths: Iterable[str]) -> str:
        sources = ((path, files.source(path, syntax_of(path))) for path in paths)
        return next((path for path, source in sources if source and source.has_word(name)), "")

    def nearby(name: str, homes: Sequence[str]) -> str:
        if not is_path(name):
            return holder(name, (home.strip("/") for home in homes))
        return files.checkout.file_at(name.lstrip("/")) or files.with_path_part(name.strip("/"))

    near = [[Presence(name, nearby(name, homes)) for name in names] for names, homes in asked]
    missing = {name for found in near for name, file in found if not file and not is_path(name)}
    holders = files.checkout.search({probe(name) for name in missing})
    # A changelog keeps a name long after the code has dropped it.
    far = {
        name: holder(name, (path for path in holders[probe(name)] if syntax_of(path) != PROSE))
        for name in missing
    }
    return [[Presence(name, file or far.get(name, "")) for name, file in found] for found in near]
