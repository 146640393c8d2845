"""Send jobs to a model that the user has turned on, within the token cap."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gitmem.cards.secrets import redact
from gitmem.clients import DISTILLING
from gitmem.distill.consent import DEFAULT_MODEL, add_spend, backend_of, log_sent
from gitmem.distill.job import (
    KNOWN_TOKENS,
    MAX_ANSWER_TOKENS,
    TASKS,
    ModelReply,
    input_tokens,
    instructions,
    read_reply,
    with_known,
)
from gitmem.distill.lookups import allowance
from gitmem.distill.plan import Plan, Request, plan
from gitmem.distill.storing import Outcome, receive, store_answered
from gitmem.distill.waiting import SKILL
from gitmem.errors import GitmemError
from gitmem.index.job_log import Job, JobLog
from gitmem.programs import find_program
from gitmem.project import Project
from gitmem.text import clip, count

if TYPE_CHECKING:
    from gitmem.distill.api import Api

LEAST_ANSWER_TOKENS = 4_000  # Under a small cap, one request is sent if it has this much room.
_NEW_BATCH_SECONDS = 24 * 3600  # For this long, "not found" may only mean "not yet".
_POLL_SECONDS = (1, 2, 5, 15, 60)

Tell = Callable[[str], None]
_CLIENT_SECONDS = 600
# No hooks, servers, rules, tools or transcript. Unlike --bare, this keeps the user's login.
_ISOLATED = ("--safe-mode", "--disable-slash-commands", "--tools", "", "--no-session-persistence")
# The client asks again, up to four times, after a cut-off or invalid reply. A budget that any reply
# exhausts stops it after the first; the reply is then only to be had from the stream.
_ONE_REQUEST = ("--max-budget-usd", "0.000001", "--output-format", "stream-json", "--verbose")
_VARIABLES = {
    DISTILLING: "1",
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # Or an `@path` in a commit would send that file.
    "CLAUDE_CODE_MAX_RETRIES": "3",
}
_INPUTS = ("inputTokens", "cacheCreationInputTokens", "cacheReadInputTokens")


def plan_requests(project: Project, log: JobLog, request: Request) -> Plan:
    """What `ask_each` means to send."""
    return plan(project, log, request, LEAST_ANSWER_TOKENS, ahead=True)


def estimate(planned: Plan, cap: int) -> str:
    if not (planned.jobs or planned.capped):
        return "Nothing new to study."
    inputs, more = sum(map(input_tokens, planned.jobs)), sum(map(allowance, planned.jobs))
    said = f"Estimate: {count(len(planned.jobs), 'request')}, about {inputs:,} input tokens"
    if more:
        commits = count(sum(len(job.keys) for job in planned.jobs), "commit")
        said += f" for {commits}, and about {more:,} for a round of look-ups"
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
        return Client(chosen or "sonnet")
    from gitmem.distill.api import Api

    return Api(chosen or DEFAULT_MODEL)


class Client:
    """Reaches a model through the user's installed `claude -p`."""

    def __init__(self, model: str) -> None:
        if (program := find_program("claude")) is None:
            raise GitmemError("claude is not on PATH", "Install Claude Code, or use --emit.")
        self._command = [program, "-p", *_ISOLATED, *_ONE_REQUEST, "--model", model]

    def ask(self, job: Job, answer_tokens: int) -> ModelReply:
        # No argument may hold a line break, at which `claude.cmd` on Windows would cut it.
        schema = json.dumps(TASKS[job.task].schema, separators=(",", ":"))
        asked = ("--system-prompt-file", "instructions.md", "--json-schema", schema)
        limit = {"CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(answer_tokens)}
        with tempfile.TemporaryDirectory(prefix="gitmem-") as folder:
            Path(folder, "instructions.md").write_text(instructions(job.task), "utf-8")
            try:
                done = subprocess.run(
                    [*self._command, *asked],
                    cwd=folder,
                    env=os.environ | _VARIABLES | limit,
                    input=job.prompt.encode(errors="replace"),
                    capture_output=True,
                    timeout=_CLIENT_SECONDS,
                )
            except subprocess.TimeoutExpired:
                raise _client_failure(f"no answer in {_CLIENT_SECONDS} seconds") from None
        try:
            return _client_reply(
                [dict(json.loads(line)) for line in done.stdout.splitlines() if line]
            )
        except (ValueError, TypeError, LookupError):
            raise _client_failure((done.stderr or done.stdout).decode(errors="replace")) from None


def _client_reply(events: list[dict[str, Any]]) -> ModelReply:
    result = [event for event in events if event.get("type") == "result"][-1]
    models = (result.get("modelUsage") or {}).values()
    spent = (
        sum(usage.get(name) or 0 for usage in models for name in _INPUTS),
        sum(usage.get("outputTokens") or 0 for usage in models),
    )
    # A failed login and a rate limit both have the subtype "success".
    if result.get("is_error") and result.get("subtype") != "error_max_budget_usd":
        raise _client_failure(str(result.get("result") or result.get("subtype")))
    replies = (e["message"]["content"] for e in events if e.get("type") == "assistant")
    blocks = [block for reply in replies for block in reply]
    given = [block["input"] for block in blocks if block["type"] == "tool_use"]
    given += [result["structured_output"]] if result.get("structured_output") else []
    if given and result.get("stop_reason") not in ("max_tokens", "refusal"):
        return ModelReply(given[-1], "", *spent)
    text = "".join(block["text"] for block in blocks if block["type"] == "text")
    return read_reply(text, result.get("stop_reason"), spent)


def _client_failure(cause: str) -> GitmemError:
    hint = "The model is set by gitmem.model in git config. The work stays pending."
    return GitmemError(f"claude failed: {clip(redact(cause), 300).rstrip('.')}", hint)
