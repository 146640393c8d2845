"""What a lesson is about, in a form that can be compared with paths and lines of code."""

from __future__ import annotations

import posixpath
import re
from typing import NamedTuple

from gitmem.cards.likeness import words_of
from gitmem.mine.lesson import Lesson
from gitmem.mine.messages.wording import names_in

_TEST = (
    r"(?i:(?:^|[/_.-])(?:tests?|testing|testdata|specs?|fixtures|e2e|examples?)(?:[/_.-]|$))|"
    r"Tests?\.\w+$"
)
_LOG = (
    r"(?i)(?:^|/)(?:\.?change(?:log|s|set)|release[-_]?notes|news|history|authors|"
    r"thanks)(?:\.d)?(?:/|$|\.(?:md|rst|txt)$)"
)
_DOC = r"(?i)\.(?:mdx?|rst|adoc|[13])$|(?:^|/)docs?/.*\.txt$|(?:^|/)readme[^/]*$"
_ABOUT_TESTS = r"(?i)\btest(?:s|ing)?\b|\bflak|[测測][试試]"
_ABOUT_DOCS = r"(?i)\bdoc(?:s|umentation)\b|\breadme\b|文[档檔]"
_OPENING = 6  # Words that hold what a sentence is about.
_HINTS_FROM = 2000  # Characters.
_COMMON = frozenset(
    "not only must never always use using do does don can cannot but if else all any has have no "
    "would should need may instead than before after otherwise avoid tried reverted rejected "
    "reason fix add return self".split()
)


class Topic(NamedTuple):
    text: str
    names: tuple[str, ...]  # Spelled like code, in the lesson.
    hints: tuple[str, ...]  # The same, in the rest of the message.
    words: frozenset[str]
    hint_words: frozenset[str]  # Those of the subject.
    paths: tuple[str, ...]  # Spelled like a file or a folder.
    areas: frozenset[str]  # From a subject such as `parser: ...` or `fix(parser): ...`.
    about_tests: bool
    about_docs: bool
    described: frozenset[str]  # What the lesson's statement of behaviour opens with.

    def names_file(self, path: str) -> bool:
        file = posixpath.basename(path)
        stem = file.partition(".")[0] or file
        is_area = not self.areas.isdisjoint((stem.lower(), file.lower()))
        return is_area or stem in self.names or self._spells(path)

    def _spells(self, path: str) -> bool:
        return any(f"/{path}".endswith(f"/{name}") for name in self.paths)

    def concerns(self, path: str) -> bool:
        """Whether a page of prose is what the lesson is about."""
        return self._spells(path) or (self.about_docs and not re.search(_LOG, path))

    def rank(self, path: str) -> int:
        """0 for source and for what the lesson concerns; lower for what only follows a change."""
        if is_prose(path):
            return 0 if self.concerns(path) else -3 if re.search(_LOG, path) else -2
        return -1 if not self.about_tests and is_test(path) else 0

    def fit(self, path: str) -> int:
        """How well the path alone suits the lesson, on the scale of a line's weight."""
        shared = (self.words | self.hint_words) & parts_of(posixpath.splitext(path)[0])
        return 16 * self.rank(path) + 8 * self.names_file(path) + min(len(shared), 2)


def topic_of(lesson: Lesson, message: str) -> Topic:
    subject = message.partition("\n")[0]
    text = f"{lesson.text} {lesson.why} {lesson.when}"
    prefix = re.match(r"\w+\(([^()]+)\)!?:|([^\s:]+):", subject)
    area = (prefix[1] or prefix[2]).lower() if prefix else ""
    names = [part for name in names_in(text) for part in (name, *_identifiers(name))]
    opening = " ".join(lesson.describes.split()[:_OPENING])
    return Topic(
        text=lesson.text,
        names=tuple(dict.fromkeys(names)),
        hints=tuple(name for name in names_in(message[:_HINTS_FROM]) if name not in names),
        words=parts_of(text) - _COMMON,
        hint_words=parts_of(subject) - _COMMON,
        paths=tuple(
            re.findall(r"(?<![\w/:.-])[\w.-]*[\w-][./][\w./-]*[\w/]|[\w-]+/(?!\w)", text, re.ASCII)
        ),
        areas=frozenset(re.split(r"[/,]", area)) - {""},
        about_tests=re.search(_ABOUT_TESTS, f"{lesson.text} {area}") is not None,
        about_docs=re.search(_ABOUT_DOCS, f"{lesson.text} {area}") is not None,
        described=frozenset(
            part for name in names_in(opening) for part in re.findall(r"\w+", name)[-1:]
        ),
    )


def _identifiers(name: str) -> list[str]:
    """`pool.max_size = 0` may be spelled otherwise in the code, but `max_size` will be there."""
    return [
        part for part in re.findall(r"\w{4,}", name) if not part.isalpha() or not part.islower()
    ]


def parts_of(text: str) -> frozenset[str]:
    """Words, with identifiers taken apart."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", text)
    return frozenset(word for word in words_of(spaced) if len(word) > 2 or not word.isascii())


def is_prose(path: str) -> bool:
    return bool(re.search(_DOC, path) or re.search(_LOG, path))


def is_test(path: str) -> bool:
    return re.search(_TEST, path) is not None
