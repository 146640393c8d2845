"""Run git in one repository, the same way under any locale, config or calling hook."""

from __future__ import annotations

import os
import subprocess
import sys
import weakref
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache, cached_property
from typing import IO, cast

from gitmem.errors import GitError, GitmemError
from gitmem.programs import find_program

Header = tuple[str, str, int]  # An object's id, type and size.
MAX_BLOB_BYTES = 2_000_000
_BATCH = 50  # Requests that surely fit in a pipe, so neither side blocks the other.
_PIPE_BYTES = 2**20
# A hook inherits these from the git command that runs it; they would misdirect ours.
_LOCATION_VARIABLES = (
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_WORK_TREE",
)
_PATHSPEC_VARIABLES = ("GIT_GLOB_PATHSPECS", "GIT_ICASE_PATHSPECS", "GIT_NOGLOB_PATHSPECS")
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
_STEADY_CONFIG = (
    "color.ui=false",
    "color.grep=false",
    "color.diff=false",
    "core.quotePath=false",
    "diff.relative=false",
    "grep.column=false",
    "grep.lineNumber=false",
    "i18n.commitEncoding=UTF-8",
    "i18n.logOutputEncoding=UTF-8",
    "log.follow=false",
    "log.showRoot=true",
    "log.showSignature=false",
    "submodule.recurse=false",
)
_PATHS = (
    *("rev-parse", "--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir"),
    "--show-object-format",
)
_CONFIG = ("config", "--list", "-z")
_ahead: list[list[subprocess.Popen[bytes]]] = []  # See `discover_ahead`.


def decode(data: bytes) -> str:
    """Text from git or a source file; a byte that is not UTF-8 becomes U+FFFD."""
    return data.decode("utf-8", "replace").removeprefix("\ufeff")


def complaint(stderr: bytes) -> str:
    """The line of git's error output that names the cause."""
    lines = [line.strip() for line in decode(stderr).splitlines() if line.strip()]
    errors = [line.partition(": ")[2] for line in lines if line.startswith(("fatal: ", "error: "))]
    return (errors or lines or ["no reason given"])[0].rstrip(".")


def are_few(paths: Collection[str]) -> bool:
    """Whether to name these paths to git, rather than have it list all and pick from those.

    git matches each in turn, and Windows takes 32,767 characters on a command line.
    """
    return len(paths) <= 100 and sum(map(len, paths)) <= 16_000


def git_program() -> str:
    return _git_on(os.environ.get("PATH"))


@cache
def _git_on(path: str | None) -> str:
    if program := find_program("git"):
        return program
    raise GitmemError("git is not on PATH", "Install git 2.39 or later.")


def create_bare(folder: str, branch: str) -> None:
    """A SHA-1 repository with its refs in files, whatever the user's defaults are."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    options = ("--bare", "--template=", "--object-format=sha1", f"--initial-branch={branch}")
    command = [git_program(), "init", "-q", *options, folder]
    subprocess.run(command, env=env | {"GIT_DEFAULT_REF_FORMAT": "files"}, check=True)


def discover_ahead() -> None:
    """Have git answer the next `Repo.discover` of this folder while Python is still importing."""
    _ahead.append(_ask_about("."))


def _ask_about(folder: str) -> list[subprocess.Popen[bytes]]:
    git, env = (git_program(), "-C", folder), {**os.environ, "LC_ALL": "C"}
    return [_start([*git, *question], env) for question in (_PATHS, _CONFIG)]


def _start(
    command: list[str], env: Mapping[str, str], cwd: str | None = None
) -> subprocess.Popen[bytes]:
    pipe = subprocess.PIPE
    return subprocess.Popen(command, cwd=cwd, env=env, stdin=pipe, stdout=pipe, stderr=pipe)


def _finish(
    process: subprocess.Popen[bytes], stdin: bytes = b""
) -> subprocess.CompletedProcess[bytes]:
    with process:
        stdout, stderr = process.communicate(stdin)
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def _settings(listing: bytes) -> dict[str, str]:
    entries = (entry.partition("\n") for entry in os.fsdecode(listing).split("\0")[:-1])
    return {key: value if has_value else "true" for key, has_value, value in entries}


class Repo:
    """A work tree and its git directories. Paths are absolute; `root` is empty when bare."""

    def __init__(self, root: str, git_dir: str, common_dir: str, object_format: str) -> None:
        self.root = root
        self.git_dir = git_dir
        self.common_dir = common_dir
        self.object_format = object_format
        self.known_refs: dict[str, tuple[str, dict[str, str]]] = {}  # Kept by `read_targets`.

    @classmethod
    def discover(cls, start: str = ".") -> Repo:
        """The repository around the folder `start`."""
        is_here = _ahead and os.path.realpath(start) == os.getcwd()
        paths, config = map(_finish, _ahead.pop() if is_here else _ask_about(start))
        if paths.returncode:
            raise GitmemError(complaint(paths.stderr), "Run gitmem inside a git work tree.")
        repo = cls(*os.fsdecode(paths.stdout).removesuffix("\n").split("\n"))
        if not config.returncode:
            repo.config = _settings(config.stdout)
        return repo

    def worktree_at(self, path: str) -> Repo:
        """The worktree of this repository that a path lies in; this one if it is in no other."""
        folder = os.path.realpath(path)
        while not os.path.lexists(os.path.join(folder, ".git")):
            if folder == (folder := os.path.dirname(folder)):
                return self
        try:
            other = self if folder == os.path.realpath(self.root) else Repo.discover(folder)
        except GitmemError:
            return self
        return other if other.common_dir == self.common_dir else self

    def spawn(
        self, *args: str, env: Mapping[str, str] | None = None, network: bool = False
    ) -> subprocess.Popen[bytes]:
        """Start git with pipes. Without `network` it reaches no remote, even for a missing blob."""
        dropped = _LOCATION_VARIABLES + _PATHSPEC_VARIABLES
        variables = {name: value for name, value in os.environ.items() if name not in dropped}
        variables |= {"LC_ALL": "C", "GIT_OPTIONAL_LOCKS": "0", "GIT_LITERAL_PATHSPECS": "1"}
        variables |= {**({} if network else _OFFLINE), **(env or {})}
        place = [f"--git-dir={self.git_dir}", *([f"--work-tree={self.root}"] if self.root else [])]
        config = [word for setting in _STEADY_CONFIG for word in ("-c", setting)]
        return _start([git_program(), *place, *config, *args], variables, self.root or self.git_dir)

    def attempt(
        self,
        *args: str,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        network: bool = False,
    ) -> subprocess.CompletedProcess[bytes]:
        """Run git and leave its exit status to the caller."""
        return _finish(self.spawn(*args, env=env, network=network), stdin)

    def run(
        self,
        *args: str,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        network: bool = False,
    ) -> bytes:
        done = self.attempt(*args, stdin=stdin, env=env, network=network)
        if done.returncode:
            raise GitError(f"git {args[0]} failed: {complaint(done.stderr)}")
        return done.stdout

    def text(self, *args: str, stdin: str = "", env: Mapping[str, str] | None = None) -> str:
        return decode(self.run(*args, stdin=stdin.encode(), env=env)).rstrip("\n")

    def fields(self, *args: str, env: Mapping[str, str] | None = None) -> list[str]:
        """The NUL-terminated fields of a `-z` command, decoded as file names."""
        return os.fsdecode(self.run(*args, env=env)).split("\0")[:-1]

    def resolve(self, revision: str) -> str | None:
        """The commit that a revision names, if any."""
        name = f"{revision}^{{commit}}"
        done = self.attempt("rev-parse", "--verify", "--quiet", "--end-of-options", name)
        return None if done.returncode else done.stdout.decode().strip()

    def commit(self, revision: str) -> str:
        """The commit that a revision given by the user names."""
        if found := self.resolve(revision):
            return found
        raise GitmemError(f"{revision!r} names no commit in this repository")

    def merge_base(self, one: str, other: str) -> str | None:
        done = self.attempt("merge-base", one, other)
        return None if done.returncode else done.stdout.decode().strip()

    def is_ancestor(self, older: str, newer: str) -> bool:
        return (
            older == newer
            or not self.attempt("merge-base", "--is-ancestor", older, newer).returncode
        )

    @cached_property
    def config(self) -> dict[str, str]:
        """Every git setting, with section and key in lower case; the last value wins."""
        return _settings(self.run(*_CONFIG))

    def flag(self, key: str, default: bool = False) -> bool:
        """A boolean git setting."""
        value = self.config.get(key.lower())
        return default if value is None else value.lower() in ("true", "yes", "on", "1")

    def set_config(self, key: str, value: str | None) -> None:
        """Set a repository-local git setting, or remove it."""
        if value is None:
            self.attempt("config", "--local", "--unset-all", key)
        else:
            self.run("config", "--local", "--", key, value)
        self.__dict__.pop("config", None)

    @cached_property
    def objects(self) -> Objects:
        return Objects(self)

    def state_path(self, name: str, *, shared: bool = False) -> str:
        """A place in gitmem's own folder: this worktree's, or the one all worktrees share."""
        folder = os.path.join(self.common_dir if shared else self.git_dir, "gitmem")
        if os.access(os.path.dirname(folder), os.W_OK):
            os.makedirs(folder, exist_ok=True)
        return os.path.join(folder, name)


class Objects:
    """Reads objects through one long-lived `git cat-file`."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._process: subprocess.Popen[bytes] | None = None
        self._expected: set[str] = set()
        self._ahead: Iterator[tuple[str, bytes | None]] = iter(())

    def read(self, name: str, limit: int = MAX_BLOB_BYTES) -> bytes | None:
        """The blob named by an id or `REV:PATH`; None if absent or larger than `limit`."""
        if name in self._expected and limit == MAX_BLOB_BYTES:
            for oid, data in self._ahead:
                self._expected.remove(oid)
                if oid == name:
                    # If it was absent, a partial clone may have fetched it since.
                    return self.read(name) if data is None else data
        return self._content(self._look_up("contents", name), limit)

    def expect(self, oids: Iterable[str]) -> None:
        """These blobs will be read in this order, so another git unpacks them in the meantime."""
        if len(wanted := list(dict.fromkeys(filter(None, oids)))) > _BATCH:
            self._expected = set(wanted)
            self._ahead = Objects(self._repo)._each(wanted, MAX_BLOB_BYTES)

    def read_many(self, oids: Iterable[str]) -> dict[str, bytes]:
        """Blobs by id, whatever their size. Absent ones are left out."""
        return {oid: data for oid, data in self._each(list(oids), sys.maxsize) if data is not None}

    def describe(self, name: str) -> Header | None:
        """None if it is absent."""
        return self._look_up("info", name)

    def _each(self, oids: list[str], limit: int) -> Iterator[tuple[str, bytes | None]]:
        asked = 0
        for at, oid in enumerate(oids):
            if at == asked or self._process is None:
                asked = at + _BATCH
                self._ask("contents", oids[at:asked])
            yield oid, self._content(self._header(), limit)

    def _look_up(self, command: str, name: str) -> Header | None:
        if not name or "\n" in name:
            return None
        self._ask(command, [name])
        return self._header()

    def _ask(self, command: str, names: list[str]) -> None:
        if self._process is None:
            self._process = self._repo.spawn("cat-file", "--batch-command")
            self._answers = cast("IO[bytes]", self._process.stdout)
            weakref.finalize(self, self._process.communicate)
            if sys.platform == "linux" and len(names) > 1:
                import fcntl

                with suppress(OSError):  # git can only get as far ahead as the pipe holds.
                    fcntl.fcntl(self._answers, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
        pipe = cast("IO[bytes]", self._process.stdin)
        pipe.write(os.fsencode("".join(f"{command} {name}\n" for name in names)))
        pipe.flush()

    def _header(self) -> Header | None:
        if not (line := self._answers.readline()):
            # Older git dies on a partial clone's missing blob when it may not fetch.
            self._process = None
        oid, kind, size = ["", "", "", *line.decode(errors="replace").split()][-3:]
        return (oid, kind, int(size)) if size.isdigit() else None

    def _content(self, header: Header | None, limit: int) -> bytes | None:
        if header is None or self._process is None:
            return None
        _, kind, size = header
        if size > limit:
            self._process.kill()  # Quicker than reading what git has begun to send.
            self._process = None
            return None
        data = self._answers.read(size + 1)[:-1]
        return data if kind == "blob" else None
