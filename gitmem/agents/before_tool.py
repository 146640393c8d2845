"""Before a tool runs: stop a wrong command, keep the rules true, and tell what no rule will.

A hook runs at every read, so nothing slow is imported until a card is known to concern it.
"""

from __future__ import annotations

import os
import re
import zlib

from gitmem.agents.conversation import (
    CARD_MARK,
    MAX_CHARACTERS,
    REQUEST_WINS,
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
from gitmem.index.entry import Entry
from gitmem.index.said import Channel, Kind, Said
from gitmem.text import tokens

LARGE_FILE_BYTES = 20_000
_GIST = 120  # Characters of a card that its rule is about to give in full.
_MOST_REMINDERS = 3
_MOST_WITHDRAWN = 100
_STOPPED = "gitmem stopped this command, and nothing ran. This project's memory says:"
_RUN_AGAIN = "If it is right all the same, or the user asked for it, repeat it and it will run."
_READ_AT_START = "read at the start "


def refuse_command(conversation: Conversation) -> Reply:
    """Stop a command that a card's check matches, once: asked again, it runs."""
    event, project = conversation.event, conversation.project
    if event.action != Action.SHELL:
        return Reply()
    from gitmem.agents.shell import steps
    from gitmem.checks.commands import stopping_cards

    commands = [step.text for step in steps(event.text, event.cwd)]
    if project.index.state.indexed and not stopping_cards(project.index, commands):
        return Reply()
    index = conversation.refreshed().index
    lines: dict[str, str] = {}
    for command in commands:
        checksum = f"{zlib.crc32(command.encode(errors='replace')):08x}"
        for entry in stopping_cards(index, [command]):
            row = Said(Kind.COMMAND_STOPPED, entry.id, detail=checksum)
            if not conversation.has_said(row):
                lines[entry.id] = conversation.say(row, placed_line(entry))
    if not (told := list(lines.values())):
        return Reply()
    kept = [told[at] for at in fitting(told, MAX_CHARACTERS)]
    return Reply("\n".join([_STOPPED, *kept, _RUN_AGAIN]), blocks=True)


def before_tool(conversation: Conversation) -> Reply:
    event, index, paths = conversation.event, conversation.project.index, conversation.paths
    warning = _warn_of_command(conversation) if event.action == Action.SHELL else ""
    # Most files have no card, which the last run's index can tell.
    if not paths or (index.state.indexed and not _cards_at(conversation)):
        return Reply(warning)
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
        from gitmem.agents.questions import ask_on_opening

        question = ask_on_opening(conversation, entries)
    return reply._replace(text=joined(warning, question, reply.text))


def _cards_at(conversation: Conversation) -> list[Entry]:
    """Live or not, the most important first."""
    index = conversation.project.index
    found = (index.covering(path, on_opening=True) for path in conversation.paths)
    covering = {entry.id: entry for entries in found for entry in entries}
    entries = [entry for entry in covering.values() if entry.is_renderable and entry.scope.patterns]
    return sorted(entries, key=lambda entry: -entry.card.importance)


def _on_files(conversation: Conversation, entries: list[Entry], *, loads: bool) -> Reply:
    event, paths = conversation.event, conversation.paths
    full = os.path.join(conversation.repo.root, paths[0])
    size = os.path.getsize(full) if os.path.isfile(full) else None
    due = left_to_the_hook(conversation, entries) if loads else entries
    is_large = event.action == Action.READ and event.whole_file and (size or 0) > LARGE_FILE_BYTES
    if is_large and (reply := _offer_ranges(conversation, entries, in_full=bool(due))).text:
        return reply
    is_new = event.action == Action.WRITE and size is None
    blocks = is_new and conversation.repo.flag("gitmem.writeGate")
    if blocks:
        due = entries
    elif loads:
        by_rule = {entry.id for entry in entries} - {entry.id for entry in due}
        conversation.note_known(
            by_rule.intersection(conversation.project.index.state.in_rules or ())
        )
    if not (due := conversation.untold(due)):
        return Reply()
    from shlex import quote

    about, more = f"on {safe(', '.join(paths))}", safe(f"git mem list {quote(paths[0])}")
    text = conversation.tell(due, about, more)
    if text and blocks:
        text += "\nNothing was written. Write the file again, with these in mind."
    return Reply(text, blocks and bool(text))


def left_to_the_hook(conversation: Conversation, entries: list[Entry]) -> list[Entry]:
    """The cards that the client will not get from its rule files, though it loads them here."""
    agent, state = conversation.event.agent, conversation.project.index.state
    # No rule in the work tree has a private card. Only Claude Code loads the user's own rules.
    lacking = {entry.id for entry in entries if entry.is_private}
    if agent == Agent.CLAUDE:
        lacking.difference_update(state.in_rules or () if lacking else ())
        return [entry for entry in entries if entry.id in lacking]
    lacking.update((state.left_to_hooks or {}).get(agent, ()))
    if conversation.has_said(Said(Kind.NOTE, detail=_READ_AT_START)):
        unread = {entry.id for entry in entries if not conversation.has_said(_as_read(entry))}
        lacking |= unread.intersection(state.in_rules or ())
    return [entry for entry in entries if entry.id in lacking]


def _loads_rules(conversation: Conversation) -> bool:
    """A file outside the folder that the client started in loads no rule."""
    event, root = conversation.event, conversation.repo.root
    start = os.path.join(os.path.realpath(event.started_in), "")
    inside = os.path.realpath(os.path.join(root, conversation.paths[0])).startswith(start)
    has_rules = os.path.isdir(os.path.join(root, ".claude", "rules"))
    return event.loads_rules and inside and has_rules and len(conversation.paths) == 1


def _offer_ranges(conversation: Conversation, entries: list[Entry], *, in_full: bool) -> Reply:
    """Before a large file is first read whole: its cards, with the lines that they are about."""
    path = conversation.paths[0]
    if not conversation.first_time(Said(Kind.NOTE, detail=f"ranges of {path}")):
        return Reply()
    blocks = conversation.repo.flag("gitmem.readGate")
    lines = {}
    for entry in entries:
        spans = [f"{p.first}-{p.last}" for p in entry.finding.places if p.path == path]
        where = f" (lines {', '.join(spans)})" if spans else ""
        if blocks or in_full:
            lines[entry.id] = card_line(entry, MAX_CHARACTERS // 2) + where
        elif spans:
            lines[entry.id] = card_line(entry, _GIST) + where
    ids = list(lines)
    budget = conversation.project.settings.path_tokens
    if not (kept := [ids[at] for at in fitting(list(lines.values()), budget)]):
        return Reply()
    told = [f"{safe(path)} is large. This project's memory has these notes on it. {REQUEST_WINS}"]
    told += [conversation.say(Said(Kind.CARD, card, path=path), lines[card]) for card in kept]
    if left := len(lines) - len(kept):
        told.append(f"{left} more did not fit: `git mem list PATH`.")
    told.append("To read only the lines you need, give offset and limit.")
    if blocks:
        told.append("To read it whole, just repeat the call.")
    return Reply("\n".join(told), blocks)


def _warn_of_command(conversation: Conversation) -> str:
    """A card with no check may still reject a command in words, as "Use pnpm, not npm" does."""
    from gitmem.agents.shell import steps
    from gitmem.search.commands import warning_against

    def found() -> list[Entry]:
        return [
            entry
            for step in steps(conversation.event.text, conversation.event.cwd)
            if step.unwrapped and (inside := conversation.relative(step.folder)) is not None
            for entry in warning_against(conversation.project.index, step.unwrapped, inside)
            if not entry.card.check.command
        ]

    if not found():
        return ""
    conversation.refreshed()
    return remind(conversation, found(), "on the command that you ran")


def remind(conversation: Conversation, entries: list[Entry], about: str) -> str:
    """Even a card that was told before is worth one reminder at the moment that it applies."""
    best = list({entry.id: entry for entry in entries}.values())[:_MOST_REMINDERS]
    news = [entry for entry in best if not conversation.has_said(Said(Kind.REMINDER, entry.id))]
    return conversation.tell(news, about, line_for=placed_line, kind=Kind.REMINDER)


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
        for mark in re.findall(CARD_MARK, item)[-1:]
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
