"""Commits to distil, and what the mock model says of them."""

import json
import re

from tests.mock_api import message, text

REASON = "Above three connections the driver stalls for ever, as its lock is not reentrant."
LESSON = "Keep `POOL` at 3 or less: the driver's lock is not reentrant."


def proposal(**fields):
    return {"kind": "constraint", "text": LESSON, "paths": ["src/db.py"], "importance": 4} | fields


def reply(*cards, **options):
    return message(text({"cards": list(cards), "summary": "So far, so good."}), **options)


def prompt_of(request):
    return request["messages"][0]["content"]


def separate_lessons(clone, number, first=0, lines=0):
    """Commits with nothing in common, that explain themselves. `lines` makes each one larger."""
    for n in range(first, first + number):
        code = f"limit_{n} = 3\n" + "".join(f"x{k} = '{n} {'配置' * 50}'\n" for k in range(lines))
        clone.commit(f"Tune {n}\n\n{REASON}{' 很长' * 40 * lines}", {f"part{n}.py": code})


def answer_by_file(request):
    """A card for each commit of `separate_lessons`."""
    shown = re.findall(r'source="(\w+)">\S+ Tune (\d+)', prompt_of(request))
    cards = (
        proposal(commits=[commit], paths=[f"part{n}.py"], text=f"Keep `limit_{n}` low.")
        for commit, n in shown
    )
    return reply(*cards)


def answer(clone, *words, **fields):
    """Answer every emitted job in the same way. Returns what gitmem says."""
    answers = json.dumps([{"job": job["job"], **fields} for job in jobs_of(clone, *words)])
    return clone.mem("distill", "--apply", "-", stdin=f"```json\n{answers}\n```").stderr


def jobs_of(clone, *words, **options):
    return json.loads(clone.mem("distill", "--emit", *words, **options).stdout)["jobs"]


def distilled(clone):
    return [card for card in clone.json("list", "--all") if card["origin"] == "model"]
