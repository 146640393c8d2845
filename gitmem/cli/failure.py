"""Say in one line why a command failed."""

import sys
import tempfile
import traceback

from gitmem import __version__
from gitmem.database import explain
from gitmem.errors import GitmemError
from gitmem.text import clip, one_line


def is_expected(error: Exception) -> bool:
    """Whether the input or the machine is at fault, rather than gitmem."""
    return isinstance(error, GitmemError | OSError) or bool(explain(error))


def describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return one_line(f"{error.filename}: {error.strerror}" if error.filename else error.strerror)
    if is_expected(error):
        return explain(error) or one_line(str(error))
    summary = f"internal error ({type(error).__name__}: {clip(str(error), 200)})"
    try:
        with tempfile.NamedTemporaryFile("w", prefix="gitmem-", suffix=".log", delete=False) as log:
            print(f"git-mem {__version__}, Python {sys.version}", file=log)
            traceback.print_exception(error, file=log)
    except OSError:
        return summary
    return f"{summary}. Please report it, with {log.name}"
