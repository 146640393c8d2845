"""A progress bar that appears only when work turns out to be slow."""

from __future__ import annotations

import sys
import time
from typing import TYPE_CHECKING

from gitmem.cli.output import is_terminal

if TYPE_CHECKING:
    from rich.progress import Progress

_QUIET_SECONDS = 0.3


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
