"""The unstaged edits that a hook manager keeps in a patch while it runs a commit's hooks.

Meanwhile the files on disk are not the user's, and a change to one of them can make the manager
fail to put the edits back.
"""

import os
import re
import sys
import time
from collections.abc import Iterator

from gitmem.files import is_older, remove_file
from gitmem.git.repo import Repo

_IN_GIT_DIR = ("lint-staged_unstaged.patch", "info/lefthook-unstaged.patch")
# For pre-commit and prek: the variable that names its home, its usual name, and its patches there.
_IN_CACHE = (
    ("PRE_COMMIT_HOME", "pre-commit", "", r"patch(?P<seconds>\d+)-(?P<process>\d+)"),
    ("PREK_HOME", "prek", "patches", r"(?P<seconds>\d+)\d{3}-(?P<process>\d+)\.patch"),
)
_LONGEST_HOLD = 6 * 3600  # Seconds. After that, the process id in a patch's name may be reused.
_BRIEF_HOLD = 300


def held_edits(repo: Repo) -> dict[str, str]:
    """For each file whose edits are held aside, the blob of the user's text; empty if deleted."""
    edits: dict[str, str] = {}
    for patch in _framework_patches(repo):
        edits |= {path: after for path, (_, after) in _patched_files(repo, patch).items()}
    for patch in _patches_in_git_dir(repo):
        # Nothing tells whether their manager still runs, so each file must be as it left it.
        files = _patched_files(repo, patch)
        paths = os.fsencode("".join(f"{path}\n" for path in files))
        on_disk = repo.attempt("hash-object", "--stdin-paths", stdin=paths).stdout.decode().split()
        for (path, (before, after)), blob in zip(files.items(), on_disk, strict=False):
            if blob == before:
                edits[path] = after
    return edits


def _patches_in_git_dir(repo: Repo) -> Iterator[str]:
    """lint-staged leaves its patch behind, so one from an earlier commit is passed over."""
    for name in _IN_GIT_DIR:
        for patch in {os.path.join(folder, name) for folder in (repo.git_dir, repo.common_dir)}:
            # git writes the message's file once the pre-commit hook is over.
            is_open = _modified(patch) > _modified(os.path.join(repo.git_dir, "COMMIT_EDITMSG"))
            if is_open and ("GIT_INDEX_FILE" in os.environ or not is_older(patch, _BRIEF_HOLD)):
                yield patch


def _framework_patches(repo: Repo) -> Iterator[str]:
    """The patches whose process still runs, in whichever repository."""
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


def _patched_files(repo: Repo, patch: str) -> dict[str, tuple[str, str]]:
    """Each file's blob before and after the patch, which is applied in an index of its own."""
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
        after, written = blobs(), _modified(patch)
        # A manager resets each file just after it writes the patch, so an older one is not held.
        return {
            path: (blob, after.get(path, ""))
            for path, blob in before.items()
            if _modified(os.path.join(repo.root, path)) >= written
        }
    finally:
        remove_file(index)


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
