"""Read the database of claude-mem, another memory tool. It is never written."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from gitmem.errors import GitmemError


def observations(file: Path, project: str) -> list[dict[str, Any]]:
    """A project's rows, oldest first. Those from a worktree are filed under `PROJECT/WORKTREE`."""
    sql = "SELECT * FROM observations WHERE instr(project || '/', ?) = 1 ORDER BY id"
    try:
        with closing(sqlite3.connect(f"{file.resolve().as_uri()}?mode=ro", uri=True)) as database:
            database.row_factory = sqlite3.Row
            return [dict(row) for row in database.execute(sql, [f"{project}/"])]
    except sqlite3.Error as error:
        raise GitmemError(f"{file.name}: cannot be read as claude-mem's ({error})") from None
