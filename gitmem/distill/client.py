"""Reach a model through the user's installed `claude -p`."""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from gitmem.cards.secrets import redact
from gitmem.distill.consent import DISTILLING
from gitmem.distill.job import TASKS, ModelReply, instructions, read_reply
from gitmem.errors import GitmemError
from gitmem.index.job_log import Job
from gitmem.programs import find_program
from gitmem.text import clip

_SECONDS = 600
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


class Client:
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
                    timeout=_SECONDS,
                )
            except subprocess.TimeoutExpired:
                raise _failure(f"no answer in {_SECONDS} seconds") from None
        try:
            return _read([dict(json.loads(line)) for line in done.stdout.splitlines() if line])
        except (ValueError, TypeError, LookupError):
            raise _failure((done.stderr or done.stdout).decode(errors="replace")) from None


def _read(events: list[dict[str, Any]]) -> ModelReply:
    result = [event for event in events if event.get("type") == "result"][-1]
    models = (result.get("modelUsage") or {}).values()
    spent = (
        sum(usage.get(name) or 0 for usage in models for name in _INPUTS),
        sum(usage.get("outputTokens") or 0 for usage in models),
    )
    # A failed login and a rate limit both have the subtype "success".
    if result.get("is_error") and result.get("subtype") != "error_max_budget_usd":
        raise _failure(str(result.get("result") or result.get("subtype")))
    replies = (e["message"]["content"] for e in events if e.get("type") == "assistant")
    blocks = [block for reply in replies for block in reply]
    given = [block["input"] for block in blocks if block["type"] == "tool_use"]
    given += [result["structured_output"]] if result.get("structured_output") else []
    if given and result.get("stop_reason") not in ("max_tokens", "refusal"):
        return ModelReply(given[-1], "", *spent)
    text = "".join(block["text"] for block in blocks if block["type"] == "text")
    return read_reply(text, result.get("stop_reason"), spent)


def _failure(cause: str) -> GitmemError:
    hint = "The model is set by gitmem.model in git config. The work stays pending."
    return GitmemError(f"claude failed: {clip(redact(cause), 300).rstrip('.')}", hint)
