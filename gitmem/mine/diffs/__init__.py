"""What diffs show even when the message is terse, one module per signal.

A signal is imported only after a cheap test, so that an ordinary commit costs a hook little.
"""

from __future__ import annotations

from collections.abc import Iterator

from gitmem.mine.diffs import marked
from gitmem.mine.lead import Batch, Lead

_MANIFEST_ENDINGS = (
    *("project.toml", "Cargo.toml", "package.json", "go.mod", "setup.py", "setup.cfg", "Pipfile"),
    *(".txt", ".in", "-config.yaml"),
)


def leads(batch: Batch) -> Iterator[Lead]:
    statuses = [change.status for commit in batch.commits for change in commit.changes]
    if "D" in statuses or "A" in statuses:
        from gitmem.mine.diffs import tools

        yield from tools.leads(batch)
    if statuses.count("D") + statuses.count("R") > 1:
        from gitmem.mine.diffs import moves

        yield from moves.leads(batch)
    if "M" in statuses and any(path.endswith(_MANIFEST_ENDINGS) for path in batch.edits):
        from gitmem.mine.diffs import held_back, replaced

        yield from replaced.leads(batch)
        yield from held_back.leads(batch)
    files = list(marked.newly_marked(batch))
    if outputs := [file for file in files if file.notice is not None]:
        from gitmem.mine.diffs import generated

        yield from generated.leads(batch, outputs)
    if sources := [file for file in files if file.notice is None]:
        from gitmem.mine.diffs import comments

        yield from comments.leads(batch, sources)
