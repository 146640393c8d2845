"""Send jobs to a model that the user has turned on, within the token cap."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from gitmem.distill.consent import DEFAULT_MODEL, backend_of
from gitmem.distill.job import KNOWN_TOKENS, MAX_ANSWER_TOKENS, ModelReply, input_tokens, with_known
from gitmem.distill.lookups import allowance
from gitmem.distill.plan import Plan, Request, plan
from gitmem.distill.spend import add_spend, log_sent
from gitmem.distill.storing import Outcome, receive, store_answered
from gitmem.distill.waiting import SKILL
from gitmem.errors import GitmemError
from gitmem.index.job_log import Job, JobLog
from gitmem.project import Project
from gitmem.text import count

if TYPE_CHECKING:
    from gitmem.distill.api import Api
    from gitmem.distill.client import Client

LEAST_ANSWER_TOKENS = 4_000  # Under a small cap, one request is sent if it has this much room.
_NEW_BATCH_SECONDS = 24 * 3600  # For this long, "not found" may only mean "not yet".
_POLL_SECONDS = (1, 2, 5, 15, 60)

Tell = Callable[[str], None]


def plan_requests(project: Project, log: JobLog, request: Request) -> Plan:
    """What `ask_each` means to send."""
    return plan(project, log, request, LEAST_ANSWER_TOKENS, ahead=True)


def estimate(planned: Plan, cap: int) -> str:
    inputs, more = sum(map(input_tokens, planned.jobs)), sum(map(allowance, planned.jobs))
    said = f"Estimate: {count(len(planned.jobs), 'request')}, about {inputs:,} input tokens"
    if more:
        commits = count(sum(len(job.keys) for job in planned.jobs), "commit")
        said += f" for {commits}, and up to {more:,} for a round of look-ups"
    said += f"; capped at {cap:,} with the replies."
    if planned.set_aside:
        said += f" Set aside, with nothing to teach: {len(planned.set_aside):,}."
    return f"{said} More waits for a later run." if planned.capped else said


def ask_each(project: Project, log: JobLog, request: Request, outcome: Outcome, tell: Tell) -> None:
    """Send one job at a time, and store each answer before the next is sent."""
    model, planned = _model(project), plan_requests(project, log, request)
    tell(estimate(planned, request.cap))
    log.add_fixes(planned.set_aside, set_aside=True)
    # A transcript's next window needs the summary that this one gives.
    while jobs := plan(project, log, request, 0).jobs if request.transcripts else planned.jobs:
        for job in jobs:
            if not _ask(project, log, model, with_known(project, job), request.cap, outcome):
                tell("Stopped at the cap, with work pending. Run it again, or raise --max-tokens.")
                return
            if outcome.progress and job is not jobs[-1]:
                tell(str(outcome.progress))
        if not request.transcripts:
            break
    if planned.capped and not planned.jobs:
        tell("The cap is too low for one request and its reply. Raise --max-tokens.")


def _ask(
    project: Project, log: JobLog, model: Api | Client, job: Job, cap: int, outcome: Outcome
) -> bool:
    """Send a job, and then the look-ups that its answer asks for. False if the cap forbids."""
    spent = outcome.input_tokens + outcome.output_tokens
    room = min(cap - spent - input_tokens(job), MAX_ANSWER_TOKENS)
    if room < (MAX_ANSWER_TOKENS if spent else LEAST_ANSWER_TOKENS):
        return False
    log_sent(project.repo, [job], str(backend_of(project.repo)))
    with _failure_recorded(project):
        answer = model.ask(job, room)
    _count(project, answer, outcome)
    if room < MAX_ANSWER_TOKENS and answer.failure.endswith("max_tokens"):
        return False  # The cap cut it off, so it is not marked done.
    receive(log, job, answer)
    store_answered(project, log, outcome)
    following = log.unanswered("lookups") if job.task == "commits" else []
    return all(_ask(project, log, model, second, cap, outcome) for second in following)


def ask_in_a_batch(
    project: Project, log: JobLog, request: Request, outcome: Outcome, tell: Tell, *, wait: bool
) -> None:
    """Collect the open batch if there is one, and otherwise send a new one."""
    from gitmem.distill.api import Api, NoSuchBatch

    if not isinstance(api := _model(project), Api):
        raise GitmemError("--batch needs the API", "Use `git mem distill --enable api`.")
    if not log.batches():
        # A batch cannot be stopped half-way, so each answer counts at its longest.
        planned = plan(project, log, request, MAX_ANSWER_TOKENS)
        tell(estimate(planned, request.cap))
        if planned.capped and request.aim.everything:
            tell(_cap_for_everything(project, log, request))
        log.add_fixes(planned.set_aside, set_aside=True)
        if planned.jobs:
            log_sent(project.repo, planned.jobs, "api, in a batch")
            log.hold(planned.jobs, api.submit(planned.jobs))
    for batch, sent in log.batches():
        pauses = iter(_POLL_SECONDS)
        while True:
            try:
                ended = api.results(batch)
            except NoSuchBatch:
                ended = None if time.time() - sent < _NEW_BATCH_SECONDS else ({}, [])
            if ended is not None or not wait:
                break
            time.sleep(next(pauses, _POLL_SECONDS[-1]))
        if ended is None:
            tell(f"Batch {batch} is still running. Run this again to collect it, or add --wait.")
            return
        answers, errors = ended
        for job_id, answer in answers.items():
            if (job := log.held(job_id)) and job not in (saved[0] for saved in log.answered()):
                receive(log, job, answer)
                _count(project, answer, outcome)
        if left := log.release(batch):
            tell(f"{count(left, 'request')} failed or expired, and will be sent again next time.")
        store_answered(project, log, outcome)
        if errors:
            with _failure_recorded(project):
                causes = "; ".join(list(dict.fromkeys(errors))[:3])
                raise GitmemError(f"the batch had errors: {causes}", "That work stays pending.")
    following, outcome.following = outcome.following, []
    if following and wait:
        left = request.cap - outcome.input_tokens - outcome.output_tokens
        ask_in_a_batch(project, log, request._replace(cap=left), outcome, tell, wait=True)
    elif following:
        tell("Some cards wait for their look-ups. Run this again to send those.")


def _cap_for_everything(project: Project, log: JobLog, request: Request) -> str:
    unlimited = request._replace(cap=sys.maxsize, fix_tokens=sys.maxsize)
    jobs = plan(project, log, unlimited, MAX_ANSWER_TOKENS).jobs
    inputs = sum(input_tokens(job) + KNOWN_TOKENS for job in jobs)
    cap = inputs + sum(map(allowance, jobs)) + MAX_ANSWER_TOKENS * (len(jobs) + 1)
    return f"The whole history is about {inputs:,} input tokens: --max-tokens {cap} takes it all."


def _count(project: Project, answer: ModelReply, outcome: Outcome) -> None:
    outcome.input_tokens += answer.input_tokens
    outcome.output_tokens += answer.output_tokens
    add_spend(project.repo, answer.input_tokens, answer.output_tokens)


@contextmanager
def _failure_recorded(project: Project) -> Iterator[None]:
    """Nobody watches an automatic run, so `status` has to be able to tell that it failed."""
    try:
        yield
    except GitmemError as error:
        add_spend(project.repo, failure=error.cause)
        raise


def _model(project: Project) -> Api | Client:
    backend, chosen = backend_of(project.repo), project.repo.config.get("gitmem.model")
    if backend is None:
        raise GitmemError(
            "distilling sends commits or conversations to a model, and you have not turned it on",
            f"Your own agent needs no key: after `git mem init`, type /{SKILL} there. Or see what "
            "would go with --dry-run, and turn it on with --enable api or --enable claude.",
        )
    if backend == "claude":
        from gitmem.distill.client import Client

        return Client(chosen or "sonnet")
    from gitmem.distill.api import Api

    return Api(chosen or DEFAULT_MODEL)
