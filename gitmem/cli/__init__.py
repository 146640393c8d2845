"""`git mem`: find the command, run it, and turn a failure into one line and an exit code."""

import atexit
import gc
import io
import os
import sys
from contextlib import suppress

from gitmem.cli.commands import SUMMARIES, in_git_hook, load
from gitmem.cli.output import say
from gitmem.errors import GitmemError, HookError
from gitmem.git.repo import Repo, discover_ahead

BAD_INPUT, OUR_FAULT, INTERRUPTED = 2, 70, 130
_ALLOCATIONS_PER_COLLECTION = 100_000


def main() -> int:
    # A run is short and makes few cycles, so collecting them only costs time.
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    codes: list[int] = []
    atexit.register(_leave, codes)  # Registered first, it runs after every other handler.
    codes.append(_run_guarded(sys.argv[1:]))
    return codes[0]


def _leave(codes: list[int]) -> None:
    """End without taking each module and object apart, which is a tenth of a short run."""
    if codes:
        for stream in (sys.stdout, sys.stderr):
            with suppress(OSError, ValueError):
                stream.flush()
        os._exit(codes[0])


def _run_guarded(words: list[str]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace", newline="\n")
    try:
        code = _run(words)
        sys.stdout.flush()
        return code
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        # The reader has gone, as after `| head`; Python would complain again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except Exception as error:
        from gitmem.cli.failure import describe, is_expected

        if isinstance(error, HookError) and error.output:
            say(error.output)
        say(f"git mem: {describe(error)}")
        if words[:1] == ["sync"] and "--check" not in words and in_git_hook():
            return 0  # A fault in gitmem never costs a commit.
        return BAD_INPUT if is_expected(error) else OUR_FAULT


def _default_command() -> str:
    try:
        Repo.discover()
    except GitmemError:
        return "help"
    return "status"


def _run(words: list[str]) -> int:
    name, *rest = words or [_default_command()]
    if name == "--version":
        from gitmem import __version__

        print(f"git-mem {__version__}")
        return 0
    if name in ("-h", "--help"):
        name = "help"
    if name not in SUMMARIES:
        import difflib

        close = difflib.get_close_matches(name, SUMMARIES, 1)
        hint = f"Did you mean `git mem {close[0]}`?" if close else "See `git mem help --all`."
        raise GitmemError(f"{name[:40]!r} is not a command", hint)
    if name not in ("help", "mcp"):  # A server's first call may come hours later.
        discover_ahead()
    command = load(name)
    # Hooks call a few commands so often that even argparse is worth skipping.
    if command.shortcut and (code := command.shortcut(rest)) is not None:
        return code
    from gitmem.cli.commands.parser import parser_for

    return command.run(parser_for(name).parse_intermixed_args(rest))
