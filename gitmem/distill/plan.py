"""Turn what the user asked for into jobs, as far as the token cap reaches."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gitmem.distill import queue
from gitmem.distill.consent import DEFAULT_CAP
from gitmem.distill.job import Job
from gitmem.distill.ledger import Ledger
from gitmem.project import Project


class Request(NamedTuple):
    source: str = "commits"  # Or transcript, or recheck.
    cap: int = DEFAULT_CAP
    since: str | None = None
    everything: bool = False
    with_prs: bool = False
    transcripts: Sequence[str] = ()
    topic: str = ""


class Plan(NamedTuple):
    jobs: list[Job]
    capped: bool  # Whether more work waits beyond the cap.

    @property
    def tokens(self) -> int:
        return sum(job.tokens for job in self.jobs)


def plan(
    project: Project, ledger: Ledger, request: Request, reserve: int, *, ahead: bool = False
) -> Plan:
    """`reserve` is counted for each answer. `ahead` lists a transcript's later windows too.

    Those lack the summary that the earlier ones have yet to give, so they are only for estimates.
    """
    jobs: list[Job] = []
    room = request.cap
    for job in _jobs(project, ledger, request, ahead):
        if (room := room - job.tokens - reserve) < 0:
            return Plan(jobs, capped=True)
        jobs.append(job)
    return Plan(jobs, capped=False)


def _jobs(project: Project, ledger: Ledger, request: Request, ahead: bool) -> Iterator[Job]:
    spoken_for = ledger.spoken_for()
    if request.source == "commits":
        from gitmem.distill.commit_jobs import CommitJobs

        maker = CommitJobs(project, with_prs=request.with_prs)
        yield from map(maker.job, maker.groups(_commits(project, request), spoken_for))
    elif request.source == "recheck":
        from gitmem.distill.recheck_jobs import doubted, recheck_job

        jobs = (recheck_job(project, entry) for entry in doubted(project))
        yield from (job for job in jobs if job.keys[0] not in spoken_for)
    for path in request.transcripts:
        from gitmem.distill.transcript_jobs import cursor_name, window

        start, summary = ledger.cursor(cursor_name(path, request.topic))
        job = window(project, path, request.topic, start, summary)
        if job is None:
            queue.remove(project.repo, path)
        while job and job.keys[0] not in spoken_for:
            yield job
            job = window(project, path, request.topic, job.cursor[1], "") if ahead else None


def _commits(project: Project, request: Request) -> list[str]:
    from gitmem.git.history import walk
    from gitmem.mine.plan import CAP

    repo, head = project.repo, project.status.head
    if not head or project.on_memory_branch:
        return []
    stops = [repo.commit(request.since)] if request.since else []
    return list(walk(repo, head, stops, -1 if request.everything or stops else CAP))
