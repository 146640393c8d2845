"""Each user's own choices about models. They are in git config, which no clone can set."""

from __future__ import annotations

from gitmem.errors import GitmemError
from gitmem.git.config import number
from gitmem.git.repo import Repo

BACKENDS = ("api", "claude")
DEFAULT_MODEL = "claude-sonnet-5-6"
DEFAULT_CAP = 200_000
ROUND_TOKENS = 60_000  # Of fixes, in a run for which the user has set no cap.
DISTILLING = "GITMEM_DISTILLING"  # Set for a client that gitmem starts, so that no hook recurs.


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
