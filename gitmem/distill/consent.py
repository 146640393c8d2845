"""Each user's own choices about models, and the record of what was sent and spent.

The choices are in git config, which no clone can set. The records are plain files, so that `status`
can read them while a run holds the job log.
"""

from __future__ import annotations

import json
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from gitmem.errors import GitmemError
from gitmem.files import write_atomically
from gitmem.git.config import number
from gitmem.git.repo import Repo

BACKENDS = ("api", "claude")
DEFAULT_MODEL = "claude-sonnet-5-6"
DEFAULT_CAP = 200_000
ROUND_TOKENS = 60_000  # Of fixes, in a run for which the user has set no cap.

if TYPE_CHECKING:
    from gitmem.index.job_log import Job

SENT_LOG = "distill-sent.log"
_LOG_BYTES = 5_000_000  # A longer log is set aside, and the one before it is dropped.
_SPEND = "distill-spend.json"


def backend_of(repo: Repo) -> str | None:
    chosen = repo.config.get("gitmem.distill", "").strip().lower()
    return chosen if chosen in BACKENDS else None


def is_automatic(repo: Repo) -> bool:
    return backend_of(repo) is not None and repo.flag("gitmem.distillAuto")


def token_cap(repo: Repo) -> int:
    if "gitmem.distilltokens" not in repo.config:
        return DEFAULT_CAP
    if (cap := number(repo, "gitmem.distillTokens") or 0) <= 0:
        raise GitmemError("gitmem.distillTokens in git config is not a whole number above 0")
    return cap


class Spend(NamedTuple):
    """All that this clone has paid for, by hand or automatically."""

    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    since: str = ""  # YYYY-MM-DD
    last: str = ""
    failure: str = ""  # Why the latest request got no reply, if it got none.


def log_sent(repo: Repo, jobs: Sequence[Job], to: str) -> None:
    """Append each job's prompt to the log, before it leaves."""
    path = repo.state_path(SENT_LOG, shared=True)
    if os.path.exists(path) and os.path.getsize(path) > _LOG_BYTES:
        os.replace(path, f"{path}.old")
    private = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
    with open(private, "a", encoding="utf-8", errors="replace") as log:
        for job in jobs:
            heading = f"{time.strftime('%Y-%m-%d %H:%M:%S')} {job.task} job {job.id}, to {to}"
            log.write(f"===== {heading} =====\n{job.prompt}\n")


def read_spend(repo: Repo) -> Spend:
    path = repo.state_path(_SPEND, shared=True)
    with suppress(OSError, ValueError, TypeError), open(path, "rb") as file:
        return Spend(**json.load(file))
    return Spend()


def add_spend(repo: Repo, input_tokens: int = 0, output_tokens: int = 0, failure: str = "") -> None:
    """Count one reply, or note why none came. Only the holder of the job log may call this."""
    old, today = read_spend(repo), time.strftime("%Y-%m-%d")
    totals = (old.input_tokens + input_tokens, old.output_tokens + output_tokens)
    new = Spend(old.requests + (not failure), *totals, old.since or today, today, failure)
    write_atomically(repo.state_path(_SPEND, shared=True), json.dumps(new._asdict()).encode())
