"""Keep a clone in step with the team with nobody typing a command.

An agent's hooks start the work and never wait for it. No git hook does, and nothing is published
unless the user has agreed.
"""

import os
import time

from gitmem.files import write_atomically
from gitmem.git.refs import remotes
from gitmem.git.repo import Repo
from gitmem.programs import start_detached
from gitmem.project import Project
from gitmem.store.location import NOTES_REF

SHARE_SETTING, FETCH_SETTING = "gitmem.share", "gitmem.fetch"
QUESTION = (
    "Add this clone's project cards to the team's pull request by themselves, once their code is "
    "merged? Personal cards never go."
)
_LOG = "team.log"
_SECONDS_BETWEEN_FETCHES = 3600
# Nobody is there to answer, so a login that needs a password fails.
_NO_PROMPTS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GCM_INTERACTIVE": "never",
    "SSH_ASKPASS_REQUIRE": "never",
}


def keep_in_step(project: Project, *, ending: bool = False) -> None:
    """Fetch the team's cards now and then, and send the user's as each conversation ends."""
    repo, log = project.repo, project.repo.state_path(_LOG, shared=True)
    was_set_up = "gitmem.hooks" in repo.config  # `init` always sets it.
    sends = repo.flag(SHARE_SETTING) and project.policy.ref != NOTES_REF
    # Among several remotes, only a typed command chooses where the memory starts.
    may_start = sends and ending and len(remotes(repo)) == 1
    if not (was_set_up and (project.policy.shared or may_start)):
        return
    if ending:
        is_due = sends and _has_own_drafts(project)
    else:
        last = os.path.getmtime(log) if os.path.exists(log) else 0
        is_late = time.time() - last > _SECONDS_BETWEEN_FETCHES
        is_due = is_late and repo.flag(FETCH_SETTING, default=True)
    if is_due:
        start_detached(["propose", "--rolling"] if sends else ["pull"], repo.root, log, _NO_PROMPTS)


def _has_own_drafts(project: Project) -> bool:
    cards = (entry.card for entry in project.index.select(pending=True))
    return any(card.base or card.origin in ("person", "agent", "model") for card in cards)


def last_failure(repo: Repo) -> str:
    """Why the latest run failed; empty if it did not."""
    if not os.path.exists(log := repo.state_path(_LOG, shared=True)):
        return ""
    with open(log, encoding="utf-8", errors="replace") as lines:
        failures = [line for line in lines if line.startswith("git mem: ")]
    return failures[0].removeprefix("git mem: ").strip() if failures else ""


def forget_failure(repo: Repo) -> None:
    """A new attempt is under way, and says for itself how it ends."""
    if last_failure(repo):
        write_atomically(repo.state_path(_LOG, shared=True), b"")


def is_unanswered(project: Project, starts_team: bool = False) -> bool:
    """Whether there is a pull request to send cards to, and the user has yet to say yes or no."""
    policy = project.policy
    has_team = (policy.shared or starts_team) and policy.ref != NOTES_REF
    return has_team and SHARE_SETTING not in project.repo.config


def question_for_agent(project: Project) -> str:
    """Given once, where `init` could not ask, as soon as there is a card to send."""
    if not ("gitmem.hooks" in project.repo.config and is_unanswered(project)):
        return ""
    if not (_has_own_drafts(project) and first_time(project.repo, "asked-to-share")):
        return ""
    return (
        f'When it suits, ask the user: "{QUESTION}" Only if they answer, run '
        f"`git config {SHARE_SETTING} true` for yes, or `false` for no."
    )


def first_time(repo: Repo, name: str) -> bool:
    """True once for each clone and name."""
    try:
        with open(repo.state_path(name, shared=True), "xb"):
            return True
    except FileExistsError:
        return False
