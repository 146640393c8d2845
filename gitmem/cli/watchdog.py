"""Keep a git hook within its time, and have a background run finish what it could not."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, suppress

from gitmem.cli.output import say
from gitmem.git.repo import Repo
from gitmem.project import Project

HOOK_SECONDS = 2
_WORK_SHARE = 0.4  # Of the time, for checking and mining. Saving and rendering take the rest.
_LAST_SHARE = 0.85  # Python took some to start.
_UNSAID = "unsaid"  # What a background run had to say, until a hook can say it.
_TURN_SECONDS = 3600  # How long a background run waits for the one before it.


@contextmanager
def in_time(project: Project) -> Iterator[None]:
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


def in_background(repo: Repo, work: Callable[[], None]) -> None:
    """Do the work after any earlier background run, and keep what it says for the next hook."""
    from gitmem.cli.failure import describe
    from gitmem.database import Database

    os.environ.pop("GIT_INDEX_FILE", None)  # The commit that it belonged to is over.
    unsaid = repo.state_path(_UNSAID)
    with open(unsaid, "a", encoding="utf-8", newline="\n") as file, redirect_stderr(file):
        try:
            # An empty database is a lock that every system frees when its process dies.
            Database(repo.state_path("turn.sqlite"), "", _TURN_SECONDS).transaction(work)
        except Exception as error:
            say(f"git mem: the last background run failed: {describe(error)}")


def _hand_over(repo: Repo) -> None:
    from gitmem.programs import start_detached

    start_detached(["hook", "finish"], repo.root, os.devnull)
    with suppress(FileExistsError), open(repo.state_path("said-slow", shared=True), "xb"):
        say("gitmem: out of time. Whenever that happens, the rest is finished in the background.")


def _say_unsaid(repo: Repo) -> None:
    with suppress(OSError), open(repo.state_path(_UNSAID), "r+", encoding="utf-8") as file:
        if lines := file.read().splitlines():
            file.truncate(0)
            say("\n".join(dict.fromkeys(lines)))
