"""Write the live accepted cards into files that a team may commit, for agents without gitmem.

Where a function takes an agent, None stands for the block in AGENTS.md.
"""

import re
from collections.abc import Collection, Iterable
from pathlib import Path

from gitmem.cards.card import Review, Tier, loaded_tag, short_id
from gitmem.cards.check import Check
from gitmem.clients import AGENTS_FILE, PATH_RULES, Agent
from gitmem.errors import GitmemError
from gitmem.files import as_utf8, follow_links, inside, read_inside, remove_file, write_atomically
from gitmem.git import staging
from gitmem.index.decide import examine
from gitmem.index.entry import Entry, Line
from gitmem.project import Project
from gitmem.render.layout import label_of, line_for
from gitmem.render.markdown import is_told_in, marked_ids
from gitmem.render.path_rules import rule_files, with_exclusions_in_words
from gitmem.render.rules import (
    BLOCK_END,
    BLOCK_START,
    MAX_BYTES,
    exported_files,
    exported_text,
    moved_cards,
    without_moved,
)
from gitmem.render.templates import RuleTemplates

_AGENTS_BYTES = 32 * 1024  # Codex reads no more than this.
_BLOCK_BYTES = 8_000  # All of it is loaded in every conversation.


def without_drafts(project: Project, entries: Iterable[Entry]) -> list[Entry]:
    """The cards as they were last accepted. A draft's retirement or doubt still withholds one."""
    entries = list(entries)
    drafts = [entry for entry in entries if entry.pending]
    accepted = project.store.read().accepted if drafts else None
    reviewed = [
        entry._replace(
            card=card, pending=False, review=Review.RETIRED if card.retired else Review.ACCEPTED
        )
        for entry in drafts
        if accepted and (card := accepted.card(entry.id))
    ]
    return [entry for entry in entries if not entry.pending] + [
        entry._replace(
            live=entry.live and entry.finding.verdict.is_true and not entry.card.retired, reason=""
        )
        for entry in examine(reviewed, project.checkout)
    ]


def export_rules(
    project: Project, agent: Agent | None, drafts: Collection[str] = ()
) -> tuple[int, int, str]:
    """How many cards were written and left out, and where. Only earlier output is replaced.

    `drafts` has the ids of the drafts that were asked for.
    """
    root, templates = project.repo.root, project.templates
    lines = _lines(project, project.from_store(_live(project, agent)), drafts)
    files = _files(project, agent, lines, templates)
    for name in set(exported_files(root, agent)) - files.keys() if agent else ():
        remove_file(inside(root, name, linked_folder=True))
    for name, text in files.items():
        # AGENTS.md is often a link to CLAUDE.md.
        real = name if agent else follow_links(root, name)
        path = Path(inside(root, real, linked_folder=True))
        path.parent.mkdir(parents=True, exist_ok=True)
        mode = path.stat().st_mode & 0o777 if path.exists() else 0o666
        write_atomically(str(path), text.encode(), mode)
    written = "".join(files.values())
    wanted = without_moved(lines, moved_cards(root, agent or Agent.CODEX))
    fitting = sum(is_told_in(line.text, written) for line in wanted)
    return fitting, len(wanted) - fitting, _place(agent)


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
            if why:
                stale.append(f"the export in {_place(agent)} {why}. Run `{command}`.")
    return stale


def _refresh(project: Project, agent: Agent | None, told: str) -> str:
    root, index = project.repo.root, project.index
    templates, entries = project.templates, {entry.id: entry for entry in _live(project, agent)}
    lines = [line for line in index.lines() if line.id in entries]
    wide = (_line(entry, templates) for entry in entries.values() if entry.waits_for_pattern)
    lines += filter(None, wide)
    # A draft that was asked for stays, for as long as it reads the same.
    drafts = {line.id for line in lines if entries[line.id].pending and _is_current(line, told)}
    others = {key: e for key, e in entries.items() if e.pending and key not in drafts}
    lines = [line for line in lines if line.id not in others] + _lines(project, others.values(), ())
    wanted = _files(project, agent, lines, templates)
    real = {name: follow_links(root, name) for name in exported_files(root, agent)}
    if wanted == {name: _read(root, real[name]) for name in real}:
        return ""
    if not staging.tracked(project.repo, *real.values()):
        export_rules(project, agent, drafts)
        return ""
    marks = set(marked_ids(told))
    current = {line.id for line in lines if _is_current(line, told)}
    if wrong := [short_id(k) for k in index.ids() if short_id(k) in marks and k not in current]:
        return (
            f"is stale: it has cards that were retired, changed or doubted ({', '.join(wrong[:3])})"
        )
    # A draft does not count, as each clone has its own.
    missing = {short_id(line.id) for line in lines if line.id not in drafts} - marks
    lacks = any(f"[{mark}]" in text for mark in missing for text in wanted.values())
    return "is stale: it lacks accepted cards" if lacks else ""


def _live(project: Project, agent: Agent | None) -> list[Entry]:
    """Less those that were imported from this agent's own files, and would be said twice."""
    entries = project.index.select(tier=Tier.PROJECT, live=True)
    return [entry for entry in entries if loaded_tag(agent or Agent.CODEX) not in entry.card.tags]


def _lines(project: Project, entries: Collection[Entry], drafts: Collection[str]) -> list[Line]:
    told = [entry for entry in entries if entry.id in drafts]
    told += without_drafts(project, (entry for entry in entries if entry.id not in drafts))
    return [line for entry in told if entry.live and (line := _line(entry, project.templates))]


def _line(entry: Entry, templates: RuleTemplates) -> Line | None:
    """No pattern calls a card up where there is no gitmem, so it takes what room is left."""
    line = line_for(entry._replace(card=entry.card._replace(check=Check(), trigger="")), templates)
    return line and line._replace(rank=entry.rank)


def _is_current(line: Line, told: str) -> bool:
    return is_told_in(line.text, told) and label_of(line.paths) in told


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
        before += newline if before.endswith("\n") else newline + newline
    room, chosen = min(_BLOCK_BYTES, _AGENTS_BYTES - len((before + after).encode())) - 300, []
    for line in map(with_exclusions_in_words, sorted(lines)):
        said = f"{label_of(line.paths)}: {line.text}" if line.paths else line.text
        if (size := len(said.encode()) + 4) <= room:
            room -= size
            chosen.append(said)
    body = templates.body("", sorted(chosen)) if chosen else ""
    block = f"{BLOCK_START}\n{body}{BLOCK_END}"
    return {AGENTS_FILE: before + block.replace("\n", newline) + after} if chosen or markers else {}
