"""Matches sure enough to interrupt an agent with, unasked. Usually there are none."""

import re
from collections.abc import Callable

from gitmem.index.entry import Entry
from gitmem.index.index import Index
from gitmem.index.text import query_terms, rare_term_weights
from gitmem.words import CJK, STOP_WORDS, stem

_READ = 4_000  # Characters of a prompt, and of each end of an error.
_CANDIDATES = 30
_NAME_WEIGHT = 3  # A whole name from code says as much as this many words.
# Words that any request has, whatever it is about.
_ROUTINE = frozenset(
    "add added after again always before bug change check code create error failing file files "
    "find "
    "fix get help implement issue let look make more need never new now one only project read "
    "remove run see set show src test tests try update use used using want work write".split()
)
_QUOTED = r'`([^`\n]{8,200})`|"([^"\n]{8,200})"|“([^”\n]{8,200})”|「([^」\n]{4,200})」'
_ERROR_CODE = (
    r"\b(?:E(?!RROR|XIT|XPECT|MPTY|XCEPT|NABLE|VENT|XTRA|NTRY)[A-Z]{4,}|ERR_[A-Z_]+|[A-Z]{1,3}-?\d{4,5}"
    r"|(?:[A-Z][a-z0-9]+){2,}(?:Error|Exception))\b"
)
_COMMON_ERRORS = ("FileNotFoundError", "ModuleNotFoundError", "CalledProcessError", "ENOENT")
_REPORTS_A_BUG = (
    r"(?i)\b(?:bug|fix|crash|fail|error|exception|broke|break|wrong|incorrect|hang|leak|regress"
    r"|miss|lost|los[ei]|stuck|throw|panic|again|twice|times? ?out|instead of|no longer|not\b"
    r"|cannot)|n['’]t\b|[错錯]|失[败敗]|崩[溃潰]|[无無]法|不|修[复復]|又"
)
_RUN = 4  # Words in a row that a card shares with an error.


def for_prompt(index: Index, prompt: str) -> list[Entry]:
    terms = {t: name for t, name in query_terms(prompt[:_READ]).items() if t not in _ROUTINE}
    found = []
    for entry, weight in _sharing(index, terms):
        own = len(query_terms(entry.card.text))
        # Two words must be half of the request; more must be a fair part of it, or of the card.
        enough = (
            weight >= min(0.3 * len(terms), 0.4 * own) if weight > 2 else 2 * weight >= len(terms)
        )
        if weight >= 2 and enough:
            found.append(entry)
    return found


def bug_matcher(prompt: str) -> Callable[[str], float] | None:
    """None unless the prompt reports a bug; or else how surely a fix's subject is that bug, or 0.

    "Uploads of empty files time out again" matches "fix: time out on empty upload".
    """
    if not re.search(_REPORTS_A_BUG, prompt[:_READ]):
        return None
    asked = _stems(prompt[:_READ])

    def match(subject: str) -> float:
        plain = re.sub(r"^\w+(?:\(.*?\))?!?: |\(#\d+\)$|修[复復]|的?[问問][题題]", "", subject)
        if len(_stems(plain) & asked) < 3:
            return 0
        # A name of several parts counts once, and CJK by pairs of characters.
        words = re.findall(rf"(?=([{CJK}]{{2}}))|([^\W{CJK}]+)", plain)
        own = {frozenset(_stems(pair or word)) for pair, word in words} - {frozenset()}
        shared = sum(len(stems - asked) < min(len(stems), 2) for stems in own)
        # A long prompt has many of any subject's words by chance.
        enough = shared >= max(3, 0.65 * len(own), 0.1 * len(asked))
        return shared * shared / len(own) if enough else 0

    return match


def _stems(text: str) -> set[str]:
    terms = (term for term in query_terms(text) if term not in _ROUTINE and term not in STOP_WORDS)
    return {stem(term) for term in terms if not term.isdigit()} - {"fix"}


def for_error(index: Index, error: str) -> list[Entry]:
    """The cards that quote this error, or name its code."""
    output = error if len(error) <= 2 * _READ else f"{error[:_READ]}\n{error[-_READ:]}"
    # The cause is most often at the end.
    terms = query_terms("\n".join(reversed(output.split("\n"))))
    spaced = f" {' '.join(_words(output))} "
    codes = set(re.findall(_ERROR_CODE, output)).difference(_COMMON_ERRORS)

    def records(entry: Entry) -> bool:
        text = " ".join((entry.card.when, entry.card.text, entry.card.why, entry.card.example))
        words = _words(text)
        runs = [" ".join(words[at : at + _RUN]) for at in range(len(words) - _RUN + 1)]
        runs = [run for run in runs if len(query_terms(run)) >= _RUN - 1 and len(run) >= 18]
        # A command or a name that is merely echoed is no error message.
        quotes = ("".join(parts) for parts in re.findall(_QUOTED, text))
        runs += [
            " ".join(_words(quote))
            for quote in quotes
            if quote.count(" ") >= 2 or not quote.isascii()
        ]
        has_code = not codes.isdisjoint(re.findall(_ERROR_CODE, text))
        return has_code or any(f" {run} " in spaced for run in runs if run)

    return [entry for entry, _ in _sharing(index, terms) if records(entry)]


def _words(text: str) -> list[str]:
    return re.findall(r"[a-z0-9_]+|[^\W\x00-\x7f]", text.lower())


def _sharing(index: Index, terms: dict[str, bool]) -> list[tuple[Entry, float]]:
    """Live cards by the weight of the uncommon terms that they have, the most first."""
    weights = {term: _NAME_WEIGHT if is_name else 1 for term, is_name in terms.items()}
    found = rare_term_weights(index, weights)
    best = dict(sorted(found.items(), key=lambda pair: -pair[1])[:_CANDIDATES])
    return [(e, best[e.id]) for e in index.some(best) if e.card.kind != "reference"]
