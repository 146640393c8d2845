"""Before a tool runs: stop a wrong command, keep the rules true, and tell what no rule will.

A hook runs at every read, so nothing slow is imported until a card is known to concern it.
"""

import os
import re
import zlib

from gitmem.agents.conversation import (
    MAX_CHARACTERS,
    Action,
    Conversation,
    Reply,
    card_line,
    fitting,
    joined,
    placed_line,
    safe,
)
from gitmem.cards.card import short_id
from gitmem.clients import Agent
from gitmem.files import relative_to
from gitmem.index.entry import Entry
from gitmem.index.index import Index
from gitmem.index.said import Channel, Kind, Said
from gitmem.render.markdown import marked_ids
from gitmem.text import tokens

LARGE_FILE_BYTES = 20_000
_MOST_WITHDRAWN = 100
_STOPPED = "gitmem stopped this command, and nothing ran. This project's memory says:"
_RUN_AGAIN = "If it is right all the same, or the user asked for it, repeat it and it will run."
_REPEAT_CALL = "The call did not run. Repeat it, with these in mind."
_READ_AT_START = "read at the start "


def refuse_command(conversation: Conversation) -> Reply:
    """Stop a command that a card's check matches, once: asked again, it runs."""
    event, project = conversation.event, conversation.project
    if event.action != Action.SHELL:
        return Reply()
    from gitmem.agents.shell import steps

    commands = [step.text for step in steps(event.text, event.cwd)]
    if project.index.state.indexed and not _stopped(project.index, commands):
        return Reply()
    lines: dict[str, str] = {}
    for entry, command in _stopped(conversation.refreshed().index, commands):
        checksum = f"{zlib.crc32(command.encode(errors='replace')):08x}"
        if not conversation.has_said(row := Said(Kind.COMMAND_STOPPED, entry.id, detail=checksum)):
            lines[entry.id] = conversation.say(row, placed_line(entry))
    if not (told := list(lines.values())):
        return Reply()
    kept = [told[at] for at in fitting(told, MAX_CHARACTERS)]
    return Reply("\n".join([_STOPPED, *kept, _RUN_AGAIN]), blocks=True)


def _stopped(index: Index, commands: list[str]) -> list[tuple[Entry, str]]:
    if not (entries := [entry for entry in index.with_patterns(commands=True) if entry.live]):
        return []
    from gitmem.code.patterns import stops

    return [(e, command) for e in entries for command in commands if stops(e.card.check, command)]


def before_tool(conversation: Conversation) -> Reply:
    event, index, paths = conversation.event, conversation.project.index, conversation.paths
    # Most files have no card, which the last run's index can tell.
    if not paths or (index.state.indexed and not _cards_at(conversation)):
        return Reply()
    loads = _loads_rules(conversation)  # Asked first: rules written just now may be missed.
    conversation.refreshed()
    entries = _cards_at(conversation)
    if conversation.repo is not conversation.home:
        from gitmem.ops.rules import hide_rules

        # For a file in a nested worktree, Claude Code loads the main checkout's rules.
        hide_rules(conversation.home, {entry.id for entry in entries if not entry.live})
    reply = _on_files(conversation, [entry for entry in entries if entry.live], loads=loads)
    question = ""
    if event.action != Action.SEARCH and not all(entry.live for entry in entries):
        from gitmem.agents.questions import ask_about_doubts

        question = ask_about_doubts(conversation, entries, edited=False)
    return reply._replace(text=joined(question, reply.text))


def _cards_at(conversation: Conversation) -> list[Entry]:
    """Live or not, the most important first."""
    index = conversation.project.index
    found = (index.covering(path, on_opening=True) for path in conversation.paths)
    covering = {entry.id: entry for entries in found for entry in entries}
    entries = [entry for entry in covering.values() if entry.is_renderable and entry.scope.patterns]
    return sorted(entries, key=lambda entry: -entry.card.importance)


def _on_files(conversation: Conversation, entries: list[Entry], *, loads: bool) -> Reply:
    """A large file's cards come with their lines, so that the agent can read only those."""
    event, repo, paths = conversation.event, conversation.repo, conversation.paths
    full = os.path.join(repo.root, paths[0])
    size = os.path.getsize(full) if os.path.isfile(full) else None
    is_large = event.action == Action.READ and event.whole_file and (size or 0) > LARGE_FILE_BYTES
    is_large = is_large and conversation.first_time(Said(Kind.NOTE, detail=f"large {paths[0]}"))
    is_new = event.action == Action.WRITE and size is None
    gate = "gitmem.readGate" if is_large else "gitmem.writeGate"
    blocks = (is_large or is_new) and repo.flag(gate)
    if loads and not blocks:
        due = left_to_the_hook(conversation, entries)
        due += [e for e in entries if is_large and e.finding.places and e not in due]
        in_rules = set(conversation.project.index.state.in_rules or ())
        conversation.note_known(e.id for e in entries if e.id in in_rules and e not in due)
        entries = due
    if not (entries := entries if is_large else conversation.untold(entries)):
        return Reply()
    from shlex import quote

    def with_lines(entry: Entry) -> str:
        spans = [f"{p.first}-{p.last}" for p in entry.finding.places if p.path == paths[0]]
        return card_line(entry) + (f" (lines {', '.join(spans)})" if spans and is_large else "")

    about, more = f"on {safe(', '.join(paths))}", safe(f"git mem list {quote(paths[0])}")
    if not (text := conversation.tell(entries, about, more, with_lines)):
        return Reply()
    if is_large:
        text += "\nThe file is large. To read only the lines you need, give offset and limit."
    return Reply(f"{text}\n{_REPEAT_CALL}" if blocks else text, blocks)


def left_to_the_hook(conversation: Conversation, entries: list[Entry]) -> list[Entry]:
    """The cards that the client will not get from its rule files, though it loads them here."""
    agent, state = conversation.event.agent, conversation.project.index.state
    # No rule in the work tree has a private card. Only Claude Code loads the user's own rules.
    lacking = {entry.id for entry in entries if entry.is_private}
    if agent == Agent.CLAUDE and lacking:
        lacking.difference_update(state.in_rules or ())
    lacking.update((state.left_to_hooks or {}).get(agent, ()))
    if conversation.has_said(Said(Kind.NOTE, detail=_READ_AT_START)):
        unread = {entry.id for entry in entries if not conversation.has_said(_as_read(entry))}
        lacking |= unread.intersection(state.in_rules or ())
    return [entry for entry in entries if entry.id in lacking]


def _loads_rules(conversation: Conversation) -> bool:
    """A file outside the folder that the client started in loads no rule."""
    event, root = conversation.event, conversation.repo.root
    inside = bool(relative_to(event.started_in, os.path.join(root, conversation.paths[0])))
    has_rules = os.path.isdir(os.path.join(root, ".claude", "rules"))
    return event.loads_rules and inside and has_rules and len(conversation.paths) == 1


def on_rule_loaded(conversation: Conversation) -> Reply:
    """Claude Code reports each rule file that it loads. Record the cards in one of gitmem's."""
    file = next(iter(conversation.event.files), "")
    if "/rules/gitmem" not in file.replace("\\", "/") or not os.path.isfile(file):
        return Reply()
    with open(file, encoding="utf-8", errors="replace") as rule:
        items = re.split(r"(?m)^(?=- )", rule.read())
    index, session = conversation.project.index, conversation.session
    conversation.record.add(
        Said(Kind.CARD, card_id, tokens=tokens(item), channel=Channel.RULES, session=session)
        for item in items
        for mark in marked_ids(item)[-1:]
        for card_id in index.ids_like(mark)[:1]
    )
    return Reply()


def note_rules_read(conversation: Conversation) -> None:
    """Copilot reads its rule files once, before any hook has brought them up to date."""
    index = conversation.project.index
    conversation.first_time(Said(Kind.NOTE, detail=_READ_AT_START))
    for entry in index.some(index.state.in_rules or ()):
        conversation.first_time(_as_read(entry))


def name_withdrawn(conversation: Conversation) -> Reply:
    """Name the cards that Copilot may yet show, though they were withdrawn or reworded."""
    index = conversation.project.index
    if not conversation.first_time(Said(Kind.NOTE, detail=f"compared {index.state.generation}")):
        return Reply()
    notes = conversation.said.values()
    read = [row for row in notes if row.card and row.detail.startswith(_READ_AT_START)]
    current = {_as_read(entry).key for entry in index.some(row.card for row in read) if entry.live}
    outdated = sorted({row.card for row in read if row.key not in current})
    rows = [Said(Kind.WITHDRAWN, card_id) for card_id in outdated]
    ids = [conversation.say(r, short_id(r.card)) for r in rows if not conversation.has_said(r)]
    if not ids:
        return Reply()
    return Reply(
        "gitmem: these notes were withdrawn or reworded after your instruction files were read, "
        f"so disregard what those files say under their ids: {', '.join(ids[:_MOST_WITHDRAWN])}."
    )


def _as_read(entry: Entry) -> Said:
    card = entry.card
    words = ascii([card.text, card.why, card.when, card.example, entry.scope.patterns])
    return Said(Kind.NOTE, entry.id, detail=f"{_READ_AT_START}{zlib.crc32(words.encode())}")
