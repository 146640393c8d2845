"""Turn what the user asked for into jobs, as far as the token cap reaches."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from gitmem.distill import queue
from gitmem.distill.consent import DEFAULT_CAP, ROUND_TOKENS
from gitmem.distill.fix_jobs import fix_jobs
from gitmem.distill.fixes import Aim, Study
from gitmem.distill.job import KNOWN_TOKENS, MAX_ANSWER_TOKENS, input_tokens, without_known
from gitmem.distill.lookups import LOOKUP_SHARE, allowance
from gitmem.distill.recheck import doubted, recheck_job
from gitmem.distill.transcript_jobs import cursor_name, window
from gitmem.index.job_log import Job, JobLog
from gitmem.project import Project

_SMALL_JOB = 6_500
_AGENT_JOB_TOKENS = 6_400  # Of fixes. An agent's shell may cut output at 30,000 characters.
_REQUEST_TOKENS = 14_000  # Of fixes, where gitmem sends them and each request repeats the rest.
_OWN_SEARCHES = 0.3  # What an agent reads with its tools, for each token of fixes.


class Request(NamedTuple):
    source: str = "commits"  # Or transcript, or recheck.
    cap: int = DEFAULT_CAP  # On input and output together.
    aim: Aim = Aim()
    with_prs: bool = False
    transcripts: Sequence[str] = ()
    topic: str = ""
    fix_tokens: int = ROUND_TOKENS  # A lower limit on the input, since later fixes teach less.
    has_tools: bool = False  # Whether the model searches for itself, and so needs no look-ups.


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
        _REQUEST_TOKENS if reserve else _AGENT_JOB_TOKENS,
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
        start, summary = log.cursor(cursor_name(path, request.topic))
        job = window(project, path, request.topic, start, summary)
        if job is None:
            queue.remove(project.repo, path)
        while job and job.keys[0] not in sent:
            yield job
            job = window(project, path, request.topic, job.cursor[1], "") if ahead else None
