"""Run `git-mem` by forking one warm process, which spares each call importing and compiling.

A call still gets its own process, folder, environment and streams. Git hooks, and tests that use
`Clone.run`, start the installed command.
"""

import atexit
import gc
import importlib
import os
import pickle
import pkgutil
import re
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from functools import cache
from pathlib import Path

_STREAMS = ("stdin", "stdout", "stderr")
_LEFT_OUT = ("gitmem.__main__", "gitmem.search.meaning", "gitmem.agents.server")


def run(arguments, cwd, env, stdin, timeout):
    server = _server()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "stdin").write_text(stdin, "utf-8")
        pickle.dump((list(map(str, arguments)), cwd, env, folder, timeout), server.stdin)
        server.stdin.flush()
        code = pickle.load(server.stdout)
        said = (Path(folder, name).read_text("utf-8", "replace") for name in _STREAMS[1:])
        return subprocess.CompletedProcess(["git-mem", *arguments], code, *said)


@cache
def _server():
    # -P keeps this folder, whose subfolders are named like packages, off the import path.
    command = [sys.executable, "-P", __file__]
    server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    atexit.register(server.communicate)
    return server


def _serve():
    import gitmem
    from gitmem.render.templates import CARD, RULE, shipped

    own = (module.name for module in pkgutil.walk_packages(gitmem.__path__, "gitmem."))
    for name in ("pygit2", "jinja2", "pathspec", "markdown_it", "platformdirs", *own):
        if name not in _LEFT_OUT:
            importlib.import_module(name)
    for name in (CARD, RULE, "proposal.md.j2"):
        shipped(name)
    re._MAXCACHE = 100_000
    uses = Counter()
    gc.freeze()
    while sys.stdin.buffer.peek(1):
        request = pickle.load(sys.stdin.buffer)
        if (child := os.fork()) == 0:
            _be_the_command(*request)
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        _learn_expressions(Path(request[3], "expressions"), uses)
        pickle.dump(code, sys.stdout.buffer)
        sys.stdout.flush()


def _learn_expressions(file, uses):
    """Compiling regular expressions is a fifth of a call. Keep those that two calls needed."""
    for key in pickle.loads(file.read_bytes()) if file.exists() else ():
        uses[key] += 1
        if uses[key] == 2:
            re.compile(*key[1:])


def _be_the_command(arguments, cwd, env, folder, timeout):
    from gitmem.cli import main

    code, compiled = 1, len(re._cache)
    try:
        signal.alarm(timeout)
        os.chdir(cwd)
        os.environ.clear()
        os.environ.update(env)
        for number, name in enumerate(_STREAMS):
            os.dup2(os.open(Path(folder, name), os.O_RDWR | os.O_CREAT), number)
            mode = "w" if number else "r"
            setattr(sys, name, os.fdopen(number, mode, encoding="utf-8", closefd=False))
        sys.argv = [str(Path(sys.executable).with_name("git-mem")), *arguments]
        code = main()
    except SystemExit as stop:
        code = stop.code or 0
    finally:
        Path(folder, "expressions").write_bytes(pickle.dumps(list(re._cache)[compiled:]))
        atexit._run_exitfuncs()
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(code)


if __name__ == "__main__":
    _serve()
