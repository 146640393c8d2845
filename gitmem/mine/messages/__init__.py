"""Find the lessons in a commit message. Pure text: nothing here runs git."""

from __future__ import annotations

import re

from gitmem.git.history import Commit
from gitmem.mine.lesson import Lesson


def lessons_in(commit: Commit) -> list[Lesson]:
    found = re.findall(r"^(Decision|Gotcha|Constraint): (.+)", commit.message, re.MULTILINE)
    return [Lesson(text, kind.lower(), "trailer") for kind, text in found]
