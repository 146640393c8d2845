"""Reach a model through the `anthropic` SDK, one request at a time or as a batch."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import anthropic
from anthropic.types import Message

from gitmem.cards.secrets import redact
from gitmem.distill.job import MAX_ANSWER_TOKENS, TASKS, ModelReply, instructions, read_reply
from gitmem.errors import GitmemError
from gitmem.index.job_log import Job
from gitmem.text import clip

_RETRIES = 3
_SECONDS = 600
_PENDING = "The work stays pending."


class NoSuchBatch(GitmemError):
    """The service does not know a batch: not yet, or no longer."""


class Api:
    def __init__(self, model: str) -> None:
        self._model = model
        with self._explained():
            self._client = anthropic.Anthropic(max_retries=_RETRIES, timeout=_SECONDS)

    def ask(self, job: Job, answer_tokens: int) -> ModelReply:
        with self._explained():
            return _read(self._client.messages.create(**self._parameters(job, answer_tokens)))

    def submit(self, jobs: Sequence[Job]) -> str:
        requests: Any = [{"custom_id": job.id, "params": self._parameters(job)} for job in jobs]
        # A retry after a lost reply would make a second batch, and both would be paid for.
        with self._explained():
            return (
                self._client.with_options(max_retries=0)
                .messages.batches.create(requests=requests)
                .id
            )

    def results(self, batch: str) -> tuple[dict[str, ModelReply], list[str]] | None:
        """The answers by job id, and the cause of each error; None until the batch ends."""
        with self._explained():
            try:
                if self._client.messages.batches.retrieve(batch).processing_status != "ended":
                    return None
                rows = list(self._client.messages.batches.results(batch))
            except anthropic.NotFoundError:
                raise NoSuchBatch(f"the service does not know the batch {batch}") from None
        answers, errors = {}, []
        for row in rows:
            if row.result.type == "succeeded":
                answers[row.custom_id] = _read(row.result.message)
            elif row.result.type == "errored":
                error = row.result.error.error
                errors.append(clip(redact(f"{error.type}: {error.message}"), 300).rstrip("."))
        return answers, errors

    def _parameters(self, job: Job, answer_tokens: int = MAX_ANSWER_TOKENS) -> dict[str, Any]:
        """No temperature and no prefill: newer models reject both."""
        system = {"type": "text", "text": instructions(job.task)}
        return {
            "model": self._model,
            "max_tokens": answer_tokens,
            "system": [system | {"cache_control": {"type": "ephemeral"}}],
            "messages": [{"role": "user", "content": job.prompt}],
            "output_config": {"format": {"type": "json_schema", "schema": TASKS[job.task].schema}},
        }

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except anthropic.NotFoundError:
            hint = f"Choose another with `git config gitmem.model ID`. {_PENDING}"
            raise GitmemError(f"the service does not know the model {self._model}", hint) from None
        except (anthropic.AuthenticationError, anthropic.PermissionDeniedError):
            raise GitmemError(
                "the service refused the key", f"Check ANTHROPIC_API_KEY. {_PENDING}"
            ) from None
        except anthropic.AnthropicError as error:
            cause = clip(redact(str(error)), 300).rstrip(".")
            raise GitmemError(f"the request failed: {cause}", _PENDING) from None
        except TypeError as error:
            if "authentication" not in str(error):  # How the SDK says that it found no key.
                raise
            raise GitmemError("no key for the Anthropic API", "Set ANTHROPIC_API_KEY.") from None


def _read(message: Message) -> ModelReply:
    usage = message.usage
    cached = (usage.cache_creation_input_tokens or 0) + (usage.cache_read_input_tokens or 0)
    spent = (usage.input_tokens + cached, usage.output_tokens)
    text = "".join(block.text for block in message.content if block.type == "text")
    return read_reply(text, message.stop_reason, spent)
