"""Send jobs to a model that the user has turned on, within the token cap."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Protocol

from gitmem.distill.consent import DEFAULT_MODEL, backend_of
from gitmem.distill.job import MAX_ANSWER_TOKENS, Answer, Job
from gitmem.distill.ledger import Ledger
from gitmem.distill.plan import Plan, Request, plan
from gitmem.distill.storing import Outcome, receive, store_answered
from gitmem.errors import GitmemError
from gitmem.project import Project
from gitmem.text import count

USUAL_ANSWER_TOKENS = 300
_NEW_BATCH_SECONDS = 24 * 3600  # For this long, "not found" may only mean "not yet".
_POLL_SECONDS = (1, 2, 5, 15, 60)

Tell = Callable[[str], None]


class Model(Protocol):
    def ask(self, job: Job) -> Answer:
        """Raises GitmemError if nothing was answered, and so nothing paid for."""


def estimate(planned: Plan, cap: int) -> str:
    beyond = " More waits beyond the cap." * planned.capped
    requests = count(len(planned.jobs), "request")
    return (
        f"Estimate: {requests}, about {planned.tokens:,} input tokens, capped at {cap:,}.{beyond}"
    )


def ask_each(
    project: Project, ledger: Ledger, request: Request, outcome: Outcome, tell: Tell
) -> None:
    model = _model(project)
    planned = plan(project, ledger, request, USUAL_ANSWER_TOKENS, ahead=True)
    tell(estimate(planned, request.cap))
    # A transcript's next window needs the summary that this one gives.
    while jobs := plan(project, ledger, request, 0).jobs if request.transcripts else planned.jobs:
        for job in jobs:
            spent = outcome.input_tokens + outcome.output_tokens
            if spent + job.tokens + MAX_ANSWER_TOKENS > request.cap:
                tell("Stopped at the cap. Run it again to go on, or raise --max-tokens.")
                return
            receive(ledger, job, model.ask(job), outcome)
            store_answered(project, ledger, outcome)
        if not request.transcripts:
            return


def ask_in_a_batch(
    project: Project, ledger: Ledger, request: Request, outcome: Outcome, tell: Tell, *, wait: bool
) -> None:
    """Collect the open batch if there is one, and otherwise send a new one."""
    from gitmem.distill.api import Api, NoSuchBatch

    if not isinstance(api := _model(project), Api):
        raise GitmemError("--batch needs the API", "Use `git mem distill --enable api`.")
    if not ledger.batches():
        # A batch cannot be stopped half-way, so each answer counts at its longest.
        planned = plan(project, ledger, request, MAX_ANSWER_TOKENS)
        tell(estimate(planned, request.cap))
        if planned.jobs:
            ledger.hold(planned.jobs, api.submit(planned.jobs), time.time())
    for batch, sent in ledger.batches():
        pauses = iter(_POLL_SECONDS)
        while True:
            try:
                answers = api.results(batch)
            except NoSuchBatch:
                answers = None if time.time() - sent < _NEW_BATCH_SECONDS else []
            if answers is not None or not wait:
                break
            time.sleep(next(pauses, _POLL_SECONDS[-1]))
        if answers is None:
            tell(f"Batch {batch} is still running. Run this again to collect it, or add --wait.")
            return
        for job_id, answer in answers:
            if job := ledger.held(job_id):
                receive(ledger, job, answer, outcome)
        if left := ledger.release(batch):
            tell(f"{count(left, 'request')} failed or expired, and will be sent again next time.")
        store_answered(project, ledger, outcome)


def _model(project: Project) -> Model:
    backend, chosen = backend_of(project.repo), project.repo.config.get("gitmem.model")
    if backend is None:
        raise GitmemError(
            "distilling sends commits or conversations to a model, and you have not turned it on",
            "See what would go with --dry-run; turn it on with --enable api or --enable claude; "
            "or have your own agent answer, with --emit.",
        )
    if backend == "claude":
        from gitmem.distill.client import Client

        return Client(chosen or "sonnet")
    from gitmem.distill.api import Api

    return Api(chosen or DEFAULT_MODEL)
