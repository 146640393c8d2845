"""Find and start other programs, the same way on every system."""

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence

NAME = "git-mem"


def find_program(name: str) -> str | None:
    """The full path of a program, never from the current folder, which may be a hostile clone.

    On Windows, `shutil.which` and a bare name given to `subprocess` both look there first.
    """
    suffixes = [""]
    if sys.platform == "win32" and not name.lower().endswith(".exe"):
        suffixes = os.environ.get("PATHEXT", ".EXE").lower().split(";")
    folders = [""] if os.path.isabs(name) else filter(os.path.isabs, os.get_exec_path())
    paths = (os.path.join(folder, name + suffix) for folder in folders for suffix in suffixes)
    return next((p for p in paths if os.path.isfile(p) and os.access(p, os.X_OK)), None)


def own_path() -> str:
    """Where this gitmem is installed, for hooks that run with a bare PATH."""
    import sysconfig

    # pip's launcher on Windows leaves `.exe` out of the name that it passes on.
    started = os.path.abspath(sys.argv[0]).removesuffix(".exe")
    if os.path.basename(started) != NAME:
        started = os.path.join(sysconfig.get_path("scripts"), NAME)
    return (find_program(started) or find_program(NAME) or NAME).replace(os.sep, "/")


def start_detached(words: Sequence[str], cwd: str, log: str, env: Mapping[str, str] = {}) -> None:
    """Start a gitmem command that neither delays its caller nor ends with it."""
    flags = 0
    if sys.platform == "win32":
        # With no console at all, each git that it starts would open a window.
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    with open(log, "wb") as output:
        subprocess.Popen(
            # -P keeps the repository's own files off Python's import path.
            [sys.executable, "-P", "-m", "gitmem", *words],
            cwd=cwd,
            env={**os.environ, **env},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
            creationflags=flags,
        )
