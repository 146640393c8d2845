"""Results go to stdout and messages to stderr. Nobody's text may drive the terminal."""

from __future__ import annotations

import os
import sys
import time
from typing import TYPE_CHECKING, TextIO

from gitmem.text import visible

if TYPE_CHECKING:
    from rich.progress import Progress

_QUIET_SECONDS = 0.3


def say(message: str) -> None:
    print(visible(message), file=sys.stderr)


def show(text: str = "") -> None:
    print(visible(text))


def show_json(value: object) -> None:
    import json

    text = json.dumps(value, ensure_ascii=False, indent=2 if is_terminal(sys.stdout) else None)
    if not text.replace("\n", "").isprintable():
        text = "".join(c if c.isprintable() or c == "\n" else json.dumps(c)[1:-1] for c in text)
    print(text)


def is_terminal(stream: TextIO) -> bool:
    """Not `isatty`, which on Windows is true of NUL too."""
    try:
        os.get_terminal_size(stream.fileno())
    except OSError:
        return False
    return True


def width() -> int:
    """The terminal's columns; 0 in a pipe."""
    if not is_terminal(sys.stdout):
        return 0
    columns = os.environ.get("COLUMNS", "")
    return int(columns) if columns.isdecimal() else os.get_terminal_size().columns or 80


def is_interactive() -> bool:
    return sys.stdin.isatty() and is_terminal(sys.stderr)


def ask(question: str) -> str:
    """The answer in lower case; `q` when the input ends."""
    print(visible(question), end=" ", file=sys.stderr, flush=True)
    return (sys.stdin.readline() or "q").strip().lower()


class ProgressBar:
    def __init__(self, label: str) -> None:
        self._label = label
        self._due = time.monotonic() + _QUIET_SECONDS if is_terminal(sys.stderr) else float("inf")
        self._bar: Progress | None = None

    def __enter__(self) -> ProgressBar:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar.stop()

    def __call__(self, done: int, total: int) -> None:
        if self._bar is None and time.monotonic() > self._due:
            from rich.console import Console
            from rich.progress import BarColumn, MofNCompleteColumn, Progress

            columns = (self._label, BarColumn(), MofNCompleteColumn())
            self._bar = Progress(*columns, console=Console(stderr=True), transient=True)
            self._bar.add_task("")
            self._bar.start()
        if self._bar:
            self._bar.update(self._bar.task_ids[0], completed=done, total=total)
