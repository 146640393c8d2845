"""Commits to distil, and what the mock model says of them."""

import re

from tests.mock_api import message, text

REASON = "Above three connections the driver stalls for ever, as its lock is not reentrant."
LESSON = "Keep `POOL` at 3 or less: the driver's lock is not reentrant."


def proposal(**fields):
    cited = {
        "quote": "the driver stalls for ever",
        "file": "src/db.py",
        "first_line": 1,
        "last_line": 1,
    }
    return {"action": "add", "kind": "constraint", "text": LESSON, "importance": 4} | cited | fields


def reply(*cards, **options):
    return message(text({"cards": list(cards), "summary": "So far, so good."}), **options)


def prompt_of(request):
    return request["messages"][0]["content"]


def separate_lessons(clone, number, first=0):
    """Commits by different people, so that each is a job of its own."""
    for n in range(first, first + number):
        author = f"--author=P{n} <p{n}@example.invalid>"
        clone.commit(f"Tune {n}\n\n{REASON}", {f"part{n}.py": f"limit_{n} = 3\n"}, author)


def answer_by_file(request):
    n = re.search(r"part(\d+)\.py", prompt_of(request))[1]
    return reply(proposal(file=f"part{n}.py", text=f"Keep `limit_{n}` low."))
