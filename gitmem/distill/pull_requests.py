"""The description and review of a commit's pull request, where a squash leaves the reasons."""

from __future__ import annotations

import json
import re
import subprocess
from collections.abc import Iterator
from typing import Any

from gitmem.cards.secrets import redact
from gitmem.distill.today import Withheld
from gitmem.errors import GitmemError
from gitmem.git.history import Commit
from gitmem.git.repo import Repo
from gitmem.programs import find_program
from gitmem.text import clip

# Anyone may comment on a public pull request; only these people's words may become a card.
_MEMBERS = ("OWNER", "MEMBER", "COLLABORATOR")
_COMMENT_CHARACTERS = 600
_CHARACTERS = 4_000
_PAGE = 100
_MOST_PAGES = 30
_SECONDS = 60


def pull_request_of(commit: Commit) -> str:
    found = re.search(r"\(#(\d{1,9})\)\s*$", commit.subject)
    return found[1] if found else ""


def discussion(repo: Repo, commit: Commit, withheld: Withheld) -> str:
    """What the author and the project's members said in the commit's pull request, if any."""
    if not (number := pull_request_of(commit)):
        return ""
    address = f"repos/{{owner}}/{{repo}}/pulls/{number}"
    if (request := _ask(repo, address)) is None:
        return ""
    author = (request.get("user") or {}).get("login")
    comments = {}
    for comment in (*_every(repo, f"{address}/reviews"), *_every(repo, f"{address}/comments")):
        user, path = comment.get("user") or {}, comment.get("path")
        counts = comment.get("author_association") in _MEMBERS or user.get("login") == author
        shown = user.get("type") != "Bot" and not (path and path in withheld)
        if counts and shown and comment.get("body"):
            words = clip(redact(comment["body"]), _COMMENT_CHARACTERS)
            comments[f"Review{f' of {path}' if path else ''}: {words}"] = len(words)
    described = re.sub(r"(?s)<!--.*?-->", "", redact(request.get("body") or "")).strip()
    # Where not all fit, a reason is likelier in a long comment than in "nit" or "done".
    longest = sorted(comments, key=lambda comment: -comments[comment])
    return "\n".join([described[: _CHARACTERS // 2], *longest])[:_CHARACTERS].strip()


def _every(repo: Repo, address: str) -> Iterator[Any]:
    for page in range(1, _MOST_PAGES + 1):
        yield from (rows := _ask(repo, f"{address}?per_page={_PAGE}&page={page}") or [])
        if len(rows) < _PAGE:
            return


def _ask(repo: Repo, address: str) -> Any:
    """None if there is no such pull request, as when the number is an issue's."""
    if (gh := find_program("gh")) is None:
        raise GitmemError("--prs needs the GitHub CLI", "Install `gh`, and run `gh auth login`.")
    try:
        done = subprocess.run(
            [gh, "api", address],
            cwd=repo.root,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_SECONDS,
        )
        if done.returncode == 0 or b"HTTP 404" in done.stderr:
            return None if done.returncode else json.loads(done.stdout)
        cause = done.stderr.decode(errors="replace")
    except (subprocess.TimeoutExpired, ValueError) as error:
        cause = str(error)
    raise GitmemError(f"gh failed: {clip(redact(cause), 200)}")
