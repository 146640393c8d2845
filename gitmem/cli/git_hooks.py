"""Answer git's hooks within their time, and have a background run finish what they could not."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, suppress

from gitmem.cli.output import say
from gitmem.cli.syncing import complain, heal, refusals, sync_with_progress
from gitmem.clients import Agent, last_start_file
from gitmem.database import Database
from gitmem.git.log import made_by_revert
from gitmem.git.repo import Repo
from gitmem.ops.put_off import note_reviewed
from gitmem.ops.rules import update_rules
from gitmem.ops.sync import Synced, awaiting_fix, sync
from gitmem.programs import start_detached
from gitmem.project import Project, open_project
from gitmem.render.rules import commits_rules
from gitmem.team.automatic import first_time
from gitmem.text import count

_STEP_SECONDS = 0.5  # A background run locks the index no longer than an agent's hook will wait.
HOOK_SECONDS = 2
_WORK_SHARE = 0.4  # Of the time, for checking and mining. Saving and rendering take the rest.
_LAST_SHARE = 0.85  # Python took some to start.
_UNSAID = "unsaid"  # What a background run had to say, until a hook can say it.
_TURN_SECONDS = 3600  # How long a background run waits for the one before it.


def sync_before_commit(repo: Repo) -> None:
    project = Project(repo)
    # A false rule must never be committed, so this step alone has no time limit.
    if commits_rules(repo.root, project.settings) and not project.on_memory_branch:
        from gitmem.ops.committed_rules import stage_for_commit

        if note := stage_for_commit(project):
            say(f"git mem: {note}.")
    with _in_time(project):
        project.update_index()
        _review_commit(project)
        if not awaiting_fix(project):
            note_reviewed(repo, project.status)


def _review_commit(project: Project) -> None:
    synced = sync_with_progress(project)
    _say_new_cards(project, synced)
    if project.status.dirty and not project.on_memory_branch:
        from gitmem.checks.review import Change
        from gitmem.cli.remarks import review_aloud

        review_aloud(Change.staged(project))
    complain(synced)
    if os.environ.get("PRE_COMMIT") == "1" and "gitmem.hooks" not in project.repo.config:
        _say_how_to_connect(project)


def _say_how_to_connect(project: Project) -> None:
    """The pre-commit framework keeps its copy of gitmem where neither people nor agents find it."""
    has_plugin = os.path.exists(last_start_file(project.repo, Agent.CLAUDE))
    if not has_plugin and first_time(project.repo, "told-how-to-connect"):
        from gitmem.setup.workflows import installed_from

        source = installed_from() or "git+URL, with gitmem's URL from .pre-commit-config.yaml"
        say("gitmem: your coding agent gets only the rule files here. To have its edits checked:")
        say(f"  pipx install {source}\n  git mem init")


def sync_after_git(repo: Repo, event: str, arguments: list[str]) -> None:
    project = Project(repo)
    with _in_time(project):
        is_new = event == "post-checkout" and bool(arguments) and not arguments[0].strip("0")
        heal(project, is_new_worktree=is_new)
        project.update_index()
        if event == "post-commit":
            _review_revert(project)
        _say_new_cards(project, sync(project))
        if event == "post-commit" and (known := project.index.state.answers) and known.trusted:
            from gitmem.ops.answers import outcomes_at_head

            for line in outcomes_at_head(project):
                say(f"gitmem: {line}")


def _review_revert(project: Project) -> None:
    """`git revert` runs no pre-commit hook, so its commit is reviewed once it is made."""
    if project.on_memory_branch or not (parent := made_by_revert(project.repo)):
        return
    from gitmem.checks.review import Change
    from gitmem.cli.remarks import review_aloud

    review_aloud(Change.committed(project, parent, [project.status.head]))


def finish_sync(repo: Repo, *, then_scan: bool) -> None:
    """Do all that a hook had no time for, without the network. The rules come first."""

    def finish() -> None:
        while True:
            project = Project(repo)
            project.deadline = time.monotonic() + _STEP_SECONDS
            project.update_index()
            if (indexed := project.index.state.indexed) and indexed.finished:
                break
        update_rules(project := Project(repo))
        project.catches_up = True
        _say_new_cards(project, sync(project))
        update_rules(Project(repo))  # The work tree may have moved on while history was read.
        if then_scan:
            from gitmem.checks.scan import scan

            scan(open_project(repo.root))

    _in_background(repo, finish)


def _say_new_cards(project: Project, synced: Synced) -> None:
    new = project.index.some(synced.new)
    if told := [entry for entry in new if entry.live and entry.card.importance > 1]:
        say(f"gitmem: {count(len(told), 'new card')}. See `git mem list`.")
    for line in refusals(synced):
        say(f"gitmem: {line}")


@contextmanager
def _in_time(project: Project) -> Iterator[None]:
    """Give the project a deadline. Every write is atomic, so stopping anywhere loses nothing."""
    repo, stopping = project.repo, threading.Lock()
    chosen = repo.config.get("gitmem.hookseconds", "")
    seconds = int(chosen) if chosen.isdecimal() and int(chosen) else HOOK_SECONDS

    def stop_dead() -> None:
        with stopping:
            try:
                _hand_over(repo)
            finally:
                os._exit(0)

    timer = threading.Timer(min(seconds * _LAST_SHARE, threading.TIMEOUT_MAX), stop_dead)
    timer.daemon = True
    timer.start()
    project.deadline = time.monotonic() + seconds * _WORK_SHARE
    # Opened first, the index waits for another process's lock until the timer ends the wait.
    _ = project.index
    project.in_hook = True
    _say_unsaid(repo)
    try:
        yield
    finally:
        timer.cancel()
    with stopping:
        if time.monotonic() > project.deadline:
            _hand_over(repo)


def _in_background(repo: Repo, work: Callable[[], None]) -> None:
    """Do the work after any earlier background run, and keep what it says for the next hook."""
    from gitmem.cli.failure import describe

    os.environ.pop("GIT_INDEX_FILE", None)  # The commit that it belonged to is over.
    unsaid = repo.state_path(_UNSAID)
    with open(unsaid, "a", encoding="utf-8", newline="\n") as file, redirect_stderr(file):
        try:
            # An empty database is a lock that every system frees when its process dies.
            Database(repo.state_path("turn.sqlite"), "", _TURN_SECONDS).transaction(work)
        except Exception as error:
            say(f"git mem: the last background run failed: {describe(error)}")


def _hand_over(repo: Repo) -> None:
    start_detached(["hook", "finish"], repo.root, os.devnull)
    with suppress(FileExistsError), open(repo.state_path("said-slow", shared=True), "xb"):
        say("gitmem: out of time. Whenever that happens, the rest is finished in the background.")


def _say_unsaid(repo: Repo) -> None:
    with suppress(OSError), open(repo.state_path(_UNSAID), "r+", encoding="utf-8") as file:
        if lines := file.read().splitlines():
            file.truncate(0)
            say("\n".join(dict.fromkeys(lines)))
