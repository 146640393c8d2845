"""Tell when two texts state the same lesson."""

import re
from collections.abc import Mapping, Set
from functools import lru_cache

from gitmem.words import CJK, stem

SAME_LESSON = 0.75
# Fewer than `STOP_WORDS`, as `all` or `not` can change a lesson. Stored offers hash what is left.
_FILLER = frozenset(
    "a an and are as at be because by for from in is it its of on or since so that the this to "
    "we when which will with".split()
)
_MODAL = frozenset("always can do does has have must need needs should t don 的 了 要".split())
# The words of one group exclude each other.
_RIVAL_WORDS = [
    frozenset(group.split())
    for group in (
        "zero one two three four five six seven eight nine ten once twice",
        "一 二 两 兩 三 四 五 六 七 八 九 十",
        "milliseconds seconds minutes hours days weeks",
        "monday tuesday wednesday thursday friday saturday sunday",
        "enable enabled disable disabled",
        "before after",
        "above below",
        "first last",
        "true false",
        "前 后 後",
    )
]
_NEGATION = r"\b(?:never|not|no|cannot|avoid|without)\b|n['’]t\b|不|别|別|禁止|勿"
_POLARITY = rf"{_NEGATION}|\b(?:always|must|should|do)\b"
# "not `x`", "instead of x". The name must be quoted, or be the last word of its clause.
_REJECTED = (
    r"\b(?:not|never|instead of|rather than|avoid|over)(?: use| using| call| calling| with)? "
    r"(`[^`]+`|[\w./-]*\w(?=[,;:]|\.(?!\w)| (?:for|to|in|because|as)\b|$))"
)
# A clause that starts so limits the one before it.
_QUALIFIES = r"(?:if|when|unless|except|while|until|only|but|in|on|for|with|during)\b"
_OPPOSITES = {"disabl": "enabl", "after": "befor", "below": "abov", "fals": "tru", "last": "first"}
_CHOOSING = frozenset("use prefer with call not never instea rather than avoid over".split())
_CHOICE = r"(?s)(?:always |must )?(?:use|prefer) (\S+) (.+)"
_OPERATOR = r"[<>=≤≥≠]+|![=(\w]=*|&&?|\|\|?|\+\+|(?<![\w)])[-+−]\d|(?<= )[+*/%^]+(?= )"
_EMPHASIS = frozenset("a an the always must should please is are be 的 了".split())
_TOKEN = rf"[{CJK}]|[^\W{CJK}]+|[.,;:](?=\S)|[^\w\s.,;:`\"'’“”，。；：、]"


def essence(text: str) -> list[str]:
    """Every word and symbol in order, less articles, emphasis and a sentence's punctuation.

    Two texts with the same essence say the same. Case counts wherever it could in code.
    """
    found = []
    for number, part in enumerate(re.sub(r"\b([Dd]o|[Dd]oes)n['’]t", r"\1 not", text).split("`")):
        for token in re.finditer(r"\w+|\S" if number % 2 else _TOKEN, part):
            is_prose = number % 2 == 0 and part[token.start() - 1 : token.start()] not in ("-", ".")
            starts = is_prose and re.search(r"(?:^|[.!?:] )$", part[: token.start()][-2:])
            word = token[0].lower() if starts and token[0].istitle() else token[0]
            if not (is_prose and word in _EMPHASIS):
                found.append(word)
    return found


def operators(text: str) -> list[str]:
    return re.findall(_OPERATOR, text)


def words_of(text: str) -> frozenset[str]:
    """The words that carry meaning, roughly stemmed; pairs of characters for CJK."""
    text = text.casefold()
    spaced = text if text.isascii() else re.sub(f"[{CJK}]+", _pairs, text)
    words = (word for word in re.findall(r"\w+", spaced) if word not in _FILLER)
    return frozenset(word.removesuffix("s") if len(word) > 3 else word for word in words)


def _pairs(run: re.Match[str]) -> str:
    return " " + " ".join(run[0][i : i + 2] for i in range(max(len(run[0]) - 1, 1))) + " "


def overlap(first: frozenset[str], second: frozenset[str]) -> float:
    """The Dice coefficient: 1 for the same words, 0 for none in common."""
    return 2 * len(first & second) / (len(first) + len(second)) if first and second else 0.0


def is_negated(text: str) -> bool:
    return re.search(_NEGATION, text.casefold()) is not None


def same_lesson(first: str, second: str) -> bool:
    """The same words in the same order, but for a few that one adds.

    This is for a person to judge. Those few may be a condition, so merging goes by `essence`.
    """
    ours, theirs = _gist(first), _gist(second)
    return (
        overlap(words_of(first), words_of(second)) >= SAME_LESSON
        and not are_rivals({*ours}, {*theirs})
        and not states_otherwise(first, second)
    )


def states_otherwise(first: str, second: str) -> bool:
    """Whether two like texts differ in a negation, operator, value, name, order or single word."""
    ours, theirs = _gist(first), _gist(second)
    return (
        (len(ours) == len(theirs) and sum(map(str.__ne__, ours, theirs)) == 1)
        or operators(first) != operators(second)
        or is_negated(first) != is_negated(second)
        or are_rivals(_specifics(first), _specifics(second))
        or _are_opposed(first, second)
    )


def _are_opposed(first: str, second: str) -> bool:
    if any(map(are_rivals, _rival_words(first), _rival_words(second))):
        return True
    ours, theirs = _gist(first), _gist(second)
    # The same words in another order. Two clauses that only changed places are a rotation.
    shared = [word for word in ours if word in theirs], [word for word in theirs if word in ours]
    rotated = f" {' '.join(shared[0])} " in f" {' '.join(shared[1] * 2)} "
    return not rotated and not are_rivals({*ours}, {*theirs})


def _gist(text: str) -> list[str]:
    """The start of each telling word, and each CJK character, in order of first use."""
    # The pattern for CJK takes milliseconds to compile.
    words = re.findall(r"\w+" if text.isascii() else f"[{CJK}]|[^\\W{CJK}]+", text.casefold())
    telling = (word for word in words if word not in _FILLER and word not in _MODAL)
    return list(dict.fromkeys(map(stem, telling)))


@lru_cache(maxsize=4096)  # Each text is compared with many others.
def stances(text: str) -> Mapping[str, str]:
    """Each question that a text answers, with its answer. Two answers to one are opposites.

    "Always cache totals" and "Never cache totals, as they go stale" answer one question. So do
    "Use A for the queue" and "Use B for the queue", or "A, not B" and "B, not A" in any words.
    """
    text = " ".join(text.casefold().split())
    claim, *rest = re.split(r"[,;:.] |[，；：。]| (?=because |since |as |so )", text, maxsplit=1)
    if rest and re.match(_QUALIFIES, rest[0]):
        claim = text
    found = {}
    negations = len(re.findall(_NEGATION, claim))
    words = _gist(re.sub(_POLARITY, " ", claim.replace("don't", "not").replace("don’t", "not")))
    if len(words) > 1 and negations < 2 and not re.search(r"\b(?:without|no)\b", claim):
        flips = negations + sum(word in _OPPOSITES for word in words)
        question = [_OPPOSITES.get(word, word) for word in words] + sorted(_specifics(claim))
        found[" ".join([*question, *operators(claim)]).replace("|", "or")] = (
            "no" if flips % 2 else "yes"
        )
    choice = re.fullmatch(_CHOICE, claim.rstrip("."))
    if choice and choice[2].startswith(("for the ", "as the ")) and not negations:
        found["use " + " ".join(_gist(choice[2]))] = choice[1].strip("`")
    rejected = {name.strip("`") for name in re.findall(_REJECTED, text)}
    chosen = re.search(r"\b(?:use|prefer|with|call) (`[^`]+`|[\w./-]*\w)", text)
    if chosen and chosen[1].strip("`") not in rejected:
        name = chosen[1].strip("`")
        found |= {"|".join(sorted((name, other))): name for other in rejected}
    return found


def are_opposites(first: str, second: str) -> bool:
    """Whether no reader could follow both. `contradicts` also takes in likely cases."""
    ours, theirs = stances(first), stances(second)
    clashes = [key for key in ours.keys() & theirs.keys() if ours[key] != theirs[key]]
    if not clashes or any("|" not in key for key in clashes):
        return bool(clashes)
    # A choice between two things may go one way for reads and the other for writes.
    fewer, more = sorted(({*_gist(text)} - _CHOOSING for text in (first, second)), key=len)
    return fewer <= more


def contradicts(first: str, second: str) -> bool:
    """Whether one text likely denies the other, gives another number or makes another choice."""
    if are_opposites(first, second):
        return True
    words = [words_of(re.sub(_POLARITY, " ", text.casefold())) for text in (first, second)]
    if is_negated(first) != is_negated(second):
        # "Use A, not B" and "Use A" agree, so compare only what is denied with what is asserted.
        denied, asserted = (first, second) if is_negated(first) else (second, first)
        clauses = (c for c in re.split(r"[,;:.，；：。]\s|[，；。]", denied) if is_negated(c))
        tails = [words_of(re.split(_NEGATION, c.casefold(), maxsplit=1)[1]) for c in clauses]
        said = words_of(asserted)
        return any(tail and len(tail & said) >= SAME_LESSON * len(tail) for tail in tails)
    numbers = [set(re.findall(r"(?<![\w.])\d[\d.]*\b", text)) for text in (first, second)]
    if (
        are_rivals(*numbers)
        and overlap(words[0] - numbers[0], words[1] - numbers[1]) >= SAME_LESSON
    ):
        return True
    if overlap(*words) >= SAME_LESSON and _are_opposed(first, second):
        return True
    ours, theirs = (re.fullmatch(_CHOICE, text.casefold()) for text in (first, second))
    return bool(ours and theirs and ours[1] != theirs[1] and same_lesson(ours[2], theirs[2]))


def particulars(text: str) -> set[str]:
    """The values and names in a text, which a rewording keeps and a correction changes."""
    return _specifics(text).union(*_rival_words(text))


def _rival_words(text: str) -> list[set[str]]:
    """The words that the text has of each group."""
    words = {*re.findall(f"[a-z]+|[{CJK}]", text.casefold())}
    return [words & group for group in _RIVAL_WORDS]


def _specifics(text: str) -> set[str]:
    names = re.findall(r"(?a)`([^`]+)`|(\b\w*(?:\d|_|[a-z][A-Z]|\w[./]\w)[\w./]*\w|\d)", text)
    return {quoted.removesuffix("()") or bare for quoted, bare in names}


def are_rivals(first: Set[str], second: Set[str]) -> bool:
    """Whether each has something that the other lacks."""
    return bool(first - second and second - first)


class Lookalikes:
    """Find texts that share most of their words with another, without comparing every pair."""

    def __init__(self) -> None:
        self._words: dict[str, frozenset[str]] = {}
        self._holders: dict[str, list[str]] = {}

    def add(self, key: str, text: str) -> None:
        self._words[key] = words_of(text)
        for word in self._words[key]:
            self._holders.setdefault(word, []).append(key)

    def similar(self, text: str, least: float = SAME_LESSON) -> list[str]:
        """The keys whose overlap with `text` is at least `least`, closest first."""
        words = words_of(text)
        # A close enough text lacks few of the words, so it has one of the rarest.
        may_lack = int(len(words) * (1 - least / (2 - least)))
        rarest = sorted(words, key=lambda word: len(self._holders.get(word, ())))[: may_lack + 1]
        keys = {key for word in rarest for key in self._holders.get(word, ())}
        scored = sorted((-overlap(words, self._words[key]), key) for key in keys)
        return [key for score, key in scored if -score >= least]
