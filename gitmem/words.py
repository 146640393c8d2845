"""Facts about human language that search, mining and duplicate detection share."""

import re
from functools import lru_cache

CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"  # Scripts that put no space between words.
# English words that say nothing about a text's subject.
STOP_WORDS = frozenset(
    "a about all also an and any are as at be because been but by can could did do does for from "
    "had has have how i if in into is it its just me my no not of on or our please s should since "
    "so some t than that the their them then there these they this to us was we were what when "
    "where which while who why will with would you your".split()
)
_STEM = 6


@lru_cache(maxsize=1 << 14)
def stem(word: str) -> str:
    """What the forms of a lower-case word share: `disable`, `disabled` and `disables`."""
    root = re.sub("(?<=...)(?:ing|ed|es|s|e)$", "", word)
    return root[:_STEM] if root.isalpha() else root
