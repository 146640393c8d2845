"""Cut a conversation into windows for the model, each handed a summary of those before."""

from __future__ import annotations

import os
import re

from gitmem.cards.card import short_id
from gitmem.distill.job import as_data, with_known
from gitmem.distill.today import Withheld
from gitmem.distill.transcript import Turn, read_turns
from gitmem.index.job_log import Job, JobInput, digest
from gitmem.project import Project

WINDOW_CHARACTERS = 24_000
_TURN_CHARACTERS = {"user": 3_000, "assistant": 1_500, "failure": 500, "edit": 200}
_FILE_NAME = r"[\w./-]*[./][\w./-]*\w"
_MOST_FILES = 40


def cursor_name(path: str, topic: str) -> str:
    """By the session's file name, so that a copy of a transcript is not paid for again."""
    with open(path, "rb") as file:
        return digest(os.path.basename(path), file.readline(4096).decode(errors="replace"), topic)


def window(project: Project, path: str, topic: str, start: int, summary: str) -> Job | None:
    """The job for the turns from byte `start`; None if nothing more was said."""
    withheld, root = Withheld(project), os.path.join(project.repo.root, "")
    delivered = {short_id(key) for key in project.index.ids()}
    turns: list[tuple[str, str]] = []
    size, end = 0, start
    for turn in read_turns(path, start):
        # The turns of one record stay together, since a cursor can only point between records.
        if size > WINDOW_CHARACTERS and turn.end > end:
            break
        end = turn.end
        text = _cleaned(turn._replace(text=turn.text.replace(root, "")), withheld, delivered)
        if text and (turn.role, text) not in turns[-1:]:
            turns.append((turn.role, text))
            size += len(text)
    if not any(role in ("user", "assistant") for role, _ in turns):
        return None
    said = "\n".join(f'<turn from="{role}">\n{text}\n</turn>' for role, text in turns)
    named = dict.fromkeys(name.removeprefix("./") for name in re.findall(_FILE_NAME, said))
    files = [name for name in named if project.checkout.has(name) and name not in withheld][
        :_MOST_FILES
    ]
    parts = [
        f"<topic>{as_data(topic)}</topic>" * bool(topic),
        f"<summary>\n{as_data(summary)}\n</summary>" * bool(summary),
        said,
    ]
    name, source = cursor_name(path, topic), JobInput("", said, {file: [] for file in files})
    prompt = "\n\n".join(filter(None, parts))
    job = Job("transcript", prompt, [digest(name, str(start))], [source], [], (name, end, path))
    return with_known(project, job)


def _cleaned(turn: Turn, withheld: Withheld, delivered: set[str]) -> str:
    if turn.role in ("edit", "failure"):
        names = (
            [turn.text]
            if turn.role == "edit"
            else re.findall(_FILE_NAME, turn.text.partition("\n")[0])
        )
        inside = [name.removeprefix("./") for name in names if not name.startswith(("/", ".."))]
        if any(name in withheld for name in inside) or (turn.role == "edit" and not inside):
            return ""
    # A line that ends in a card's id is one of gitmem's own rules, repeated.
    lines = (
        line
        for line in turn.text.split("\n")
        if delivered.isdisjoint(re.findall(r"\[([^\[\],]+)(?:, unreviewed)?\]", line))
    )
    text, most = as_data("\n".join(lines).strip()), _TURN_CHARACTERS[turn.role]
    return text if len(text) <= most else f"{text[: most // 3]}\n[…]\n{text[-2 * most // 3 :]}"
