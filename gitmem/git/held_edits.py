"""The unstaged edits that a hook manager keeps in a patch while it runs a commit's hooks.

Meanwhile the files on disk are not the user's, and a change to one of them can make the manager
fail to put the edits back.
"""

from __future__ import annotations

import os
import re
import sys
import time
from collections.abc import Iterator

from gitmem.git.repo import Repo

_IN_GIT_DIR = ("lint-staged_unstaged.patch", "info/lefthook-unstaged.patch")
# For pre-commit and prek: the variable that names its home, its usual name, and its patches there.
_IN_CACHE = (
    ("PRE_COMMIT_HOME", "pre-commit", "", r"patch(?P<seconds>\d+)-(?P<process>\d+)"),
    ("PREK_HOME", "prek", "patches", r"(?P<seconds>\d+)\d{3}-(?P<process>\d+)\.patch"),
)
_LONGEST_HOLD = 6 * 3600


def held_edits(repo: Repo) -> dict[str, str]:
    """For each file whose edits are held aside, the blob of the user's text; empty if deleted."""
    edits: dict[str, str] = {}
    for patch in _open_patches(repo):
        written = _modified(patch)
        # A manager resets each file just after it writes the patch, so older ones are not its.
        edits |= {
            path: blob
            for path, blob in _patched_files(repo, patch).items()
            if _modified(os.path.join(repo.root, path)) >= written
        }
    return edits


def _open_patches(repo: Repo) -> Iterator[str]:
    """Most managers leave their patches behind, so the ones of earlier commits are passed over."""
    for name in _IN_GIT_DIR:
        for patch in {os.path.join(folder, name) for folder in (repo.git_dir, repo.common_dir)}:
            # git writes the message's file once the pre-commit hook is over.
            if _modified(patch) > _modified(os.path.join(repo.git_dir, "COMMIT_EDITMSG")):
                yield patch
    has_framework = os.path.exists(os.path.join(repo.root, ".pre-commit-config.yaml"))
    if not (has_framework or "PRE_COMMIT" in os.environ):
        return
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    for variable, usual, subfolder, pattern in _IN_CACHE:
        folder = os.path.join(os.environ.get(variable) or os.path.join(cache, usual), subfolder)
        for name in os.listdir(folder) if os.path.isdir(folder) else ():
            found = re.fullmatch(pattern, name)
            is_recent = found and time.time() - int(found["seconds"]) < _LONGEST_HOLD
            if found and is_recent and _is_running(int(found["process"])):
                yield os.path.join(folder, name)


def _patched_files(repo: Repo, patch: str) -> dict[str, str]:
    """Apply the patch to the blobs that it names, in an index of its own."""
    index = repo.state_path(f"held-{os.getpid()}.index")
    env, loosely = {"GIT_INDEX_FILE": index}, ("--unidiff-zero", "--whitespace=nowarn")

    def blobs() -> dict[str, str]:
        rows = (row.partition("\t") for row in repo.fields("ls-files", "-sz", env=env))
        return {path: meta.split()[1] for meta, _, path in rows}

    try:
        if repo.attempt("apply", *loosely, f"--build-fake-ancestor={index}", patch).returncode:
            return {}  # The patch is another repository's.
        before = blobs()
        repo.attempt("apply", *loosely, "--cached", patch, env=env)
        return dict.fromkeys(before, "") | blobs()
    finally:
        if os.path.exists(index):
            os.unlink(index)


def _modified(path: str) -> int:
    try:
        return os.lstat(path).st_mtime_ns
    except OSError:
        return 0


def _is_running(process: int) -> bool:
    try:
        if sys.platform == "win32":  # There, signal 0 is Ctrl-C.
            import _winapi

            _winapi.CloseHandle(_winapi.OpenProcess(_winapi.SYNCHRONIZE, False, process))
        else:
            os.kill(process, 0)
    except (OSError, OverflowError):
        return False
    return True
