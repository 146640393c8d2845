"""The platform or version to which a commit limits its lesson."""

from __future__ import annotations

import re

from gitmem.mine.lesson import Lesson

_PLATFORM = (
    r"(?:Windows|macOS|Linux|\w+BSD|Solaris|AIX|Android|iOS|Cygwin|MSYS2|MSVC|PyPy|WSL|Safari|"
    r"Firefox|(?:Python|Node(?:\.js)?|Go|Java|Ruby|PHP) ?[<>=]* ?\d+(?:\.\d+)*\+?)"
)
_NAME = r"`?(?P<name>[A-Za-z@][\w./@-]*?)`?"
_VERSION = r"v?(?P<version>\d+(?:\.\d+)*)(?![\w-]|\.\w)"
_BELOW = r"(?P<sign> ?<=? ?| (?:versions? )?(?:before|below|older than|prior to) )"
_UPPER_BOUNDS = (
    rf"(?i:\b(?:with|on|for|in|under|while|using) ){_NAME}{_BELOW}{_VERSION}",
    rf"(?:^|[.:] |(?<=[^\x00-\x7f]) ?){_NAME}{_BELOW}{_VERSION}(?= [a-z]| ?[^\x00-\x7f])",
    rf"(?i:\buntil (?:we (?:require|upgrade to|move to) )?){_NAME}(?P<sign> (?:>= ?)?){_VERSION}",
    rf"{_NAME}(?P<sign> ){_VERSION} ?(?:之前|以前|以下)",
)


def with_conditions(lesson: Lesson, subject: str) -> Lesson:
    """A condition in the quoted sentence stays there; `when` adds one that only the subject has."""
    platform = re.search(rf"\b(?:on|for|under) ({_PLATFORM})(?=$| \(#)|\(({_PLATFORM})\)", subject)
    name = platform and (platform[1] or platform[2])
    if name and not lesson.when and name not in lesson.text:
        lesson = lesson._replace(when=f"on {name}")
    return lesson._replace(requires=_upper_bound(f"{lesson.text} {lesson.when}"))


def _upper_bound(text: str) -> tuple[str, ...]:
    """A workaround for old versions lapses with them.

    A lower bound is left in words: `numpy>=2 breaks the build` matters most while 1.x is in use.
    """
    if not any(map(str.isdigit, text)) or re.search(
        r"(?i)\bupgrade from|\bmust be|>.*<|<.*>", text
    ):
        return ()
    for pattern in _UPPER_BOUNDS:
        found = re.search(pattern, text)
        if found and ("." in found["version"] or found["sign"].strip(" =") == "<"):
            inclusive = "<=" in found["sign"] or found[0].endswith("以下")
            return (f"{found['name'].lower()}{'<=' if inclusive else '<'}{found['version']}",)
    return ()
