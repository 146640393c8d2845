"""Distil through the user's own agent: gitmem hands out the work, and takes the answers back."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from gitmem.distill.consent import log_sent
from gitmem.distill.fixes import aim_at
from gitmem.distill.job import TASKS, ModelReply, instructions, with_known
from gitmem.distill.lookups import findings
from gitmem.distill.plan import Request, plan
from gitmem.distill.proposals import records, try_drafts
from gitmem.distill.storing import Outcome, receive, store_answered
from gitmem.distill.today import Today
from gitmem.distill.transcript import queued_conversations
from gitmem.distill.waiting import progress
from gitmem.errors import GitmemError
from gitmem.index.job_log import Job, open_job_log
from gitmem.index.said import Kind, Said, SaidRecord
from gitmem.project import Project
from gitmem.text import clip, tokens

_AGENT = "your own agent"
_WAIT_SECONDS = 300  # Agents that split the work take turns at the job log.
_PACKET_TOKENS = 25_000
_TRIAL_TOKENS = 1_500
_HOW = """\
Answer each job by the instructions, in the form of the schema, and add "job": its id to each \
answer. Answer every job, with an empty list where there is nothing to say. A field that would be \
empty may be left out. Give the answers, as a JSON list or one at a time, to `git mem distill \
--apply FILE`, or as a list to memory_distill as `answers`. If any card has `look_up`, then \
ask for the next packet, which has the results, and answer that too."""


def exchange(project: Project, source: str, answers: Any, aim: Sequence[str]) -> str:
    """One call of the MCP tool: store these answers, or with none, hand out a packet."""
    if answers is not None:
        return "\n".join(apply(project, answers).lines())
    if source == "conversations":
        paths = [conversation.path for conversation in queued_conversations(project.repo)]
        request = Request("transcript", _PACKET_TOKENS, transcripts=paths)
    else:
        request = Request(source, _PACKET_TOKENS, aim_at(project, aim))
    return json.dumps(emit(project, request), ensure_ascii=False)


def emit(project: Project, request: Request, *, inputs: bool = True) -> dict[str, Any]:
    """A packet of jobs. Without `inputs`, each is left to be asked for by `job_input`."""
    with open_job_log(project.repo) as log:
        jobs, capped, set_aside = plan(project, log, request, reserve=0)
        log.hold(jobs)
        log.add_fixes(set_aside, set_aside=True)
        log_sent(project.repo, jobs if inputs else [], _AGENT)
        state: dict[str, Any] = {"queued_conversations": len(queued_conversations(project.repo))}
        if request.source == "commits":
            state["progress"] = str(progress(project, log))
    if not jobs:
        return {"jobs": [], "more": capped, **state}
    packet = {
        "how": _HOW,
        "instructions": instructions(jobs[0].task),
        "schema": TASKS[jobs[0].task].schema,
        "jobs": [{"job": job.id, "input": job.prompt if inputs else ""} for job in jobs],
        "more": capped or jobs[0].task in ("transcript", "lookups"),
        **state,
    }
    _count(project, json.dumps(packet, ensure_ascii=False))
    return packet


def job_input(project: Project, job_id: str) -> str:
    """What the model is to read for a job that was handed out, with the cards known by now."""
    with open_job_log(project.repo, wait=_WAIT_SECONDS) as log:
        job = with_known(project, _known_job(log.held(job_id), job_id))
        if job.keys[0] not in log.done_or_in_flight():
            log.hold([job])
        log_sent(project.repo, [job], _AGENT)
    _count(project, job.prompt)
    # `--start` gave the instructions for a first round only.
    return f"{instructions(job.task)}\n\n{job.prompt}" if job.task == "lookups" else job.prompt


def try_answers(project: Project, answers: Any) -> Iterator[str]:
    """What would become of each card from a fix, and what its check matches. Nothing is stored."""
    today = Today(project)
    for answer in _listed(answers):
        with open_job_log(project.repo, wait=_WAIT_SECONDS) as log:
            job = _known_job(log.held(str(answer["job"])), str(answer["job"]))
        if job.task not in ("commits", "lookups"):
            raise GitmemError("--try is only for cards from fixes")
        for draft in try_drafts(project, job, records(answer.get("cards"))):
            yield f'"{clip(str(draft.proposal.get("text")), 70)}"'
            yield _count(project, findings(draft, today, _TRIAL_TOKENS)) + "\n"


def apply(project: Project, answers: Any) -> Outcome:
    """Check and store an agent's answers."""
    outcome, listed = Outcome(), _listed(answers)
    with open_job_log(project.repo, wait=_WAIT_SECONDS) as log:
        for answer in listed:
            name, dropped = str(answer["job"]), len(outcome.dropped)
            if (job := log.held(name)) is None:
                outcome.dropped.append(f"Job {name[:20]!r} is unknown, or done already.")
                continue
            task = TASKS[job.task]
            if not isinstance(answer.get(task.answers_in), list):
                # Nothing was paid for, so the job stays open for a corrected answer.
                lack = f'The answer to job {job.id} has no list of "{task.answers_in}".'
                outcome.dropped.append(lack)
                continue
            _count(project, json.dumps(answer, ensure_ascii=False))
            receive(log, job, ModelReply(answer))
            store_answered(project, log, outcome, can_resend=True)
            if task.takes_corrections and outcome.dropped[dropped:]:
                log.hold([job])  # Its fixes are done, so it is not handed out again.
    if outcome.following:
        shown = ", ".join(f"`git mem distill --show {job}`" for job in outcome.following)
        outcome.changed.append(
            f"The cards with `look_up` are not stored yet. Answer the next packet, or {shown}."
        )
    return outcome


def _count(project: Project, text: str) -> str:
    """Note what the agent is given or has written, for `status` to estimate the cost."""
    SaidRecord(project.repo).add([Said(Kind.DISTILLED, tokens=tokens(text))])
    return text


def _listed(answers: Any) -> list[dict[str, Any]]:
    if isinstance(answers, dict):
        answers = answers.get("answers", [answers])
    if not (isinstance(answers, list) and all(type(a) is dict and "job" in a for a in answers)):
        raise GitmemError('expected a JSON list of answers, each with its "job"')
    return answers


def _known_job(job: Job | None, job_id: str) -> Job:
    if job is None:
        raise GitmemError(f"job {job_id[:20]!r} is unknown, or done already", "See --start.")
    return job
