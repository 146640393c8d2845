"""Move cards into AGENTS.md or CLAUDE.md, as a change to commit like any other."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from gitmem.cards.card import short_id
from gitmem.errors import GitmemError
from gitmem.files import as_utf8, follow_links, inside, read_inside, write_atomically
from gitmem.index.entry import Entry
from gitmem.ops.accept import refuse_private
from gitmem.ops.rules import update_rules
from gitmem.project import Project
from gitmem.render.markdown import code_span, defuse_imports, inert
from gitmem.render.rules import MAX_BYTES, MOVED_PREFIX, moved_mark

_HEADING = "## Lessons"


def move_to_file(project: Project, ids: Iterable[str], name: str) -> list[Entry]:
    """Returns the cards that the file lacked. They stay in the memory, where their checks run."""
    refuse_private(entries := project.find(ids))
    if entry := next((entry for entry in entries if not entry.live), None):
        cause = f"card {short_id(entry.id)} is withheld: {entry.reason}"
        raise GitmemError(cause, "See `git mem verify`.")
    root = project.repo.root
    real = follow_links(root, name)  # AGENTS.md is often a link to CLAUDE.md.
    as_utf8(data := read_inside(root, real, MAX_BYTES) or b"", name)
    text = data.decode()
    if new := [entry for entry in entries if moved_mark(entry.id) not in text]:
        path = Path(inside(root, real))
        mode = path.stat().st_mode & 0o777 if path.exists() else 0o666
        write_atomically(str(path), _with_items(text, map(_item, new)).encode(), mode)
    update_rules(project)
    return new


def _item(entry: Entry) -> str:
    card, paths = entry.card, [path.lstrip("/") for path in entry.paths]
    covered = ", ".join(code_span(path) for path in paths if not path.startswith("!"))
    excluded = ", ".join(code_span(path[1:]) for path in paths if path.startswith("!"))
    conditions = {"in": covered, "except in": excluded, "when": inert(card.when)}
    conditions["with"] = " and ".join(map(code_span, card.requires))
    where = ", ".join(f"{word} {value}" for word, value in conditions.items() if value)
    parts = [where and f"{where[0].upper()}{where[1:]}:", inert(card.text)]
    parts += [card.why and f"Why: {inert(card.why)}", card.example and code_span(card.example)]
    return f"{defuse_imports('- ' + ' '.join(filter(None, parts)))} {moved_mark(entry.id)}"


def _with_items(text: str, items: Iterable[str]) -> str:
    """After the last card that was moved here, or else under a new heading at the end."""
    newline = "\r\n" if "\r\n" in text else "\n"
    lines = text.removesuffix(newline).split(newline) if text else []
    marked = [number for number, line in enumerate(lines, 1) if MOVED_PREFIX in line]
    if marked:
        lines[marked[-1] : marked[-1]] = items
    else:
        lines += [""] if lines and lines[-1].strip() else []
        lines += [_HEADING, "", *items]
    return newline.join([*lines, ""])
