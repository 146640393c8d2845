"""Turn what the user asked for into jobs, as far as the token cap reaches."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from gitmem.cards.card import short_id
from gitmem.distill.consent import DEFAULT_CAP, ROUND_TOKENS
from gitmem.distill.fix_jobs import fix_jobs
from gitmem.distill.fixes import Aim, Study
from gitmem.distill.job import (
    KNOWN_TOKENS,
    MAX_ANSWER_TOKENS,
    as_data,
    input_tokens,
    with_known,
    without_known,
)
from gitmem.distill.lookups import LOOKUP_SHARE, allowance
from gitmem.distill.recheck import doubted, recheck_job
from gitmem.distill.today import Withheld
from gitmem.distill.transcript import Turn, dequeue, read_turns
from gitmem.index.job_log import Job, JobInput, JobLog, digest
from gitmem.project import Project
from gitmem.render.markdown import marked_ids

_SMALL_JOB = 6_500
_AGENT_JOB_TOKENS = 6_400  # Of fixes. An agent's shell may cut output at 30,000 characters.
_REQUEST_TOKENS = 14_000  # Of fixes, where gitmem sends them and each request repeats the rest.
_OWN_SEARCHES = 0.3  # What an agent reads with its tools, for each token of fixes.
_WINDOW_CHARACTERS = 24_000
_TURN_CHARACTERS = {"user": 3_000, "assistant": 1_500, "failure": 500, "edit": 200}
_FILE_NAME = r"[\w./-]*[./][\w./-]*\w"
_MOST_FILES = 40


class Request(NamedTuple):
    source: str = "commits"  # Or transcript, or recheck.
    cap: int = DEFAULT_CAP  # On input and output together.
    aim: Aim = Aim()
    with_prs: bool = False
    transcripts: Sequence[str] = ()
    topic: str = ""
    fix_tokens: int = ROUND_TOKENS  # A lower limit on the input, since later fixes teach less.
    has_tools: bool = False  # Whether the model searches for itself, and so needs no look-ups.
    is_retry: bool = (
        False  # Then jobs are smaller, since a large one's answer may have been cut off.
    )


class Plan(NamedTuple):
    jobs: list[Job]
    capped: bool  # Whether more work waits beyond the cap.
    set_aside: Sequence[str] = ()  # The keys of the fixes that the first pass left out.


def plan(
    project: Project, log: JobLog, request: Request, reserve: int, *, ahead: bool = False
) -> Plan:
    """`reserve` is counted for each answer. `ahead` lists a transcript's later windows too.

    Those lack the summary that the earlier ones have yet to give, so they are only for estimates.
    """
    if request.source == "commits":
        return _plan_fixes(project, log, request, reserve)
    if request.source == "recheck":
        sent = log.done_or_in_flight()
        jobs = (recheck_job(project, entry) for entry in doubted(project))
        return _within((job for job in jobs if job.keys[0] not in sent), request, reserve)
    return _within(_windows(project, log, request, ahead=ahead), request, reserve)


def _plan_fixes(project: Project, log: JobLog, request: Request, reserve: int) -> Plan:
    # What has been paid for is finished before more is begun.
    if begun := log.unanswered("lookups"):
        return _within(begun, request, reserve)
    if not project.status.head or project.on_memory_branch:
        return Plan([], capped=False)
    # Under a low cap a job is kept small, to leave its reply as much room as can be.
    inputs = max(request.cap - MAX_ANSWER_TOKENS, _SMALL_JOB) if reserve else request.cap
    inputs = min(inputs, request.fix_tokens)
    room = int(inputs / (1 + (_OWN_SEARCHES if request.has_tools else LOOKUP_SHARE)))
    study, size = (
        Study(project, request.aim, log),
        _REQUEST_TOKENS if reserve and not request.is_retry else _AGENT_JOB_TOKENS,
    )
    jobs = fix_jobs(project, study, size, room, with_prs=request.with_prs)
    return _within(jobs, request, reserve, inputs)._replace(set_aside=study.set_aside)


def _within(jobs: Iterable[Job], request: Request, reserve: int, inputs: int = 0) -> Plan:
    """The first jobs that fit the cap, and whose input, with what follows it, fits `inputs`."""
    taken, room, inputs = list[Job](), request.cap, inputs or request.cap
    for job in jobs:
        # By the time a later job is sent, it will list the cards of the earlier ones.
        cost = input_tokens(without_known(job)) + KNOWN_TOKENS if taken else input_tokens(job)
        follows = int(cost * _OWN_SEARCHES) if request.has_tools else allowance(job)
        room, inputs = room - cost - reserve, inputs - cost - follows
        if room < 0 or (taken and inputs < 0):
            return Plan(taken, capped=True)
        taken.append(job)
    return Plan(taken, capped=False)


def _windows(project: Project, log: JobLog, request: Request, *, ahead: bool) -> Iterator[Job]:
    sent = log.done_or_in_flight()
    for path in request.transcripts:
        start, summary = log.cursor(_cursor_name(path, request.topic))
        job = _window(project, path, request.topic, start, summary)
        if job is None:
            dequeue(project.repo, path)
        while job and job.keys[0] not in sent:
            yield job
            job = _window(project, path, request.topic, job.cursor[1], "") if ahead else None


def _cursor_name(path: str, topic: str) -> str:
    """By the session's file name, so that a copy of a transcript is not paid for again."""
    with open(path, "rb") as file:
        return digest(os.path.basename(path), file.readline(4096).decode(errors="replace"), topic)


def _window(project: Project, path: str, topic: str, start: int, summary: str) -> Job | None:
    """The job for a conversation's turns from byte `start`; None if nothing more was said."""
    withheld, root = Withheld(project), os.path.join(project.repo.root, "")
    delivered = {short_id(key) for key in project.index.ids()}
    turns: list[tuple[str, str]] = []
    size, end = 0, start
    for turn in read_turns(path, start):
        # The turns of one record stay together, since a cursor can only point between records.
        if size > _WINDOW_CHARACTERS and turn.end > end:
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
        f"<topic>{as_data(topic)}</topic>" if topic else "",
        f"<summary>\n{as_data(summary)}\n</summary>" if summary else "",
        said,
    ]
    name, source = _cursor_name(path, topic), JobInput("", said, {file: [] for file in files})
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
    lines = (line for line in turn.text.split("\n") if delivered.isdisjoint(marked_ids(line)))
    text, most = as_data("\n".join(lines).strip()), _TURN_CHARACTERS[turn.role]
    return text if len(text) <= most else f"{text[: most // 3]}\n[…]\n{text[-2 * most // 3 :]}"
