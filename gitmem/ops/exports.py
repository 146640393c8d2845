"""Write the live project cards into files that a team may commit, for agents without gitmem.

Where a function takes an agent, None stands for the block in AGENTS.md.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from pathlib import Path

from gitmem.cards.card import loaded_tag, short_id
from gitmem.cards.states import Review, Tier
from gitmem.clients import AGENTS_FILE, PATH_RULES, Agent
from gitmem.errors import GitmemError
from gitmem.files import as_utf8, follow_links, inside, read_inside, write_atomically
from gitmem.git import staging
from gitmem.index.entry import Entry, Line
from gitmem.project import Project
from gitmem.render.exported import (
    BLOCK_END,
    BLOCK_START,
    MAX_BYTES,
    exported_files,
    exported_text,
    moved_cards,
    without_moved,
)
from gitmem.render.layout import label_of, line_for
from gitmem.render.markdown import is_told_in
from gitmem.render.path_rules import rule_files, with_exclusions_in_words
from gitmem.render.templates import RuleTemplates

_AGENTS_BYTES = 32 * 1024  # Codex reads no more than this.
_BLOCK_BYTES = 8_000  # All of it is loaded in every conversation.


def export_rules(project: Project, agent: Agent | None) -> tuple[int, str]:
    """How many cards were written, and where. Only earlier output is replaced."""
    root, templates = project.repo.root, project.templates
    entries = project.from_store(project.index.select(tier=Tier.PROJECT, live=True))
    # A card that was imported from this agent's own files would be said twice.
    entries = [e for e in entries if loaded_tag(agent or Agent.CODEX) not in e.card.tags]
    lines = [line for entry in entries if (line := line_for(entry, templates))]
    files = _files(project, agent, lines, templates)
    for name in set(exported_files(root, agent)) - files.keys() if agent else ():
        os.unlink(inside(root, name, linked_folder=True))
    for name, text in files.items():
        # AGENTS.md is often a link to CLAUDE.md.
        real = name if agent else follow_links(root, name)
        path = Path(inside(root, real, linked_folder=True))
        path.parent.mkdir(parents=True, exist_ok=True)
        mode = path.stat().st_mode & 0o777 if path.exists() else 0o666
        write_atomically(str(path), text.encode(), mode)
    written = "".join(files.values())
    return sum(is_told_in(line.text, written) for line in lines), _place(agent)


def refresh_exports(project: Project) -> list[str]:
    """Write each untracked export again if it has changed. Returns why any other is stale."""
    stale = []
    for agent in (*PATH_RULES, None):
        if told := exported_text(project.repo.root, agent):
            try:
                why = _refresh(project, agent, told)
            except GitmemError as error:
                why = f"cannot be refreshed: {error.cause}"
            command = f"git mem export --format {agent or 'agents'}"
            stale += [f"the export in {_place(agent)} {why}. Run `{command}`."] * bool(why)
    return stale


def _refresh(project: Project, agent: Agent | None, told: str) -> str:
    root, index = project.repo.root, project.index
    templates = project.templates
    entries = {entry.id: entry for entry in index.select(tier=Tier.PROJECT, live=True)}
    lines = [line for line in index.lines() if line.id in entries]
    wanted = _files(project, agent, lines, templates)
    real = {name: follow_links(root, name) for name in exported_files(root, agent)}
    if wanted == {name: _read(root, real[name]) for name in real}:
        return ""
    if not staging.tracked(project.repo, *real.values()):
        export_rules(project, agent)
        return ""
    marks = set(re.findall(r"\[([^\s\[\],]+)[\],]", told))
    current = {line.id for line in lines if _is_current(line, told)}
    if wrong := [short_id(k) for k in index.ids() if short_id(k) in marks and k not in current]:
        return (
            f"is stale: it has cards that were retired, changed or doubted ({', '.join(wrong[:3])})"
        )
    return "is stale: it lacks accepted cards" * _lacks(entries.values(), marks, wanted)


def _is_current(line: Line, told: str) -> bool:
    return is_told_in(line.text, told) and label_of(line.paths) in told


def _lacks(entries: Iterable[Entry], marks: set[str], wanted: dict[str, str]) -> bool:
    """A draft does not count, as each clone has its own."""
    accepted = {short_id(entry.id) for entry in entries if entry.review == Review.ACCEPTED}
    return any(f"[{mark}]" in text for mark in accepted - marks for text in wanted.values())


def _place(agent: Agent | None) -> str:
    return f"{PATH_RULES[agent][0]}/" if agent else AGENTS_FILE


def _read(root: str, name: str) -> str:
    as_utf8(data := read_inside(root, name, MAX_BYTES) or b"", name)
    return data.decode()


def _files(
    project: Project, agent: Agent | None, lines: list[Line], templates: RuleTemplates
) -> dict[str, str]:
    """The whole text of each file of an export, by its name from the root."""
    lines = without_moved(lines, moved_cards(project.repo.root, agent or Agent.CODEX))
    if agent:
        files = rule_files(agent, lines, project.settings, templates)
        return {_place(agent) + name: text for name, text in files.items()}
    text = _read(project.repo.root, follow_links(project.repo.root, AGENTS_FILE))
    markers = re.findall(f"{BLOCK_START}|{BLOCK_END}", text)
    if markers not in ([], [BLOCK_START, BLOCK_END]):
        cause = f"the gitmem markers in {AGENTS_FILE} do not pair up"
        raise GitmemError(cause, "Remove them both.")
    newline = "\r\n" if "\r\n" in text else "\n"
    before, _, rest = text.partition(BLOCK_START)
    after = rest.partition(BLOCK_END)[2] if markers else newline
    if before and not markers:
        before += newline * (2 - before.endswith("\n"))
    room, chosen = min(_BLOCK_BYTES, _AGENTS_BYTES - len((before + after).encode())) - 300, []
    for line in map(with_exclusions_in_words, sorted(lines)):
        said = f"{label_of(line.paths)}: {line.text}" if line.paths else line.text
        if (size := len(said.encode()) + 4) <= room:
            room -= size
            chosen.append(said)
    block = f"{BLOCK_START}\n{templates.body('', sorted(chosen)) * bool(chosen)}{BLOCK_END}"
    return {AGENTS_FILE: before + block.replace("\n", newline) + after} if chosen or markers else {}
