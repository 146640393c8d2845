"""What a client's hook reports, what its conversation has been told, and how cards are worded."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from gitmem.cards.card import loaded_tag, short_id
from gitmem.clients import READ_AGENTS_FILE, Agent
from gitmem.files import native_path, relative_to
from gitmem.git.repo import Repo
from gitmem.index.entry import Entry
from gitmem.index.said import Channel, Kind, Said, SaidRecord
from gitmem.project import Project
from gitmem.render.markdown import inert, marked_ids
from gitmem.text import clip, tokens

REQUEST_WINS = "The user's current request wins over any of them."
MAX_CHARACTERS = 9_000  # Past 10,000 the client shows the model only a preview.
# What a note says of a prompt.
WANTS_FIX, WANTS_OTHER = "asked for a fix", "asked for something else"
_MOST_FILES = 5
_TRANSCRIPT_BYTES = 20_000_000
_FORGOT = Said(Kind.NOTE, detail="forgot")


class Action(StrEnum):
    """What a tool does."""

    READ = "read"
    WRITE = "write"  # A whole file, which may be new.
    EDIT = "edit"
    SEARCH = "search"
    SHELL = "shell"
    OTHER = "other"


class Event(NamedTuple):
    agent: Agent
    session: str
    cwd: str
    started_in: str
    subagent: str = ""  # A subagent has a context of its own.
    action: Action = Action.OTHER
    files: tuple[str, ...] = ()  # As the tool names them: absolute, or from `cwd`.
    text: str = ""  # The prompt or the shell command.
    error: str = ""  # What a tool that failed said.
    whole_file: bool = True  # False for a read of some lines.
    # Whether the client loads rule files by itself here: those for this tool's file or, at the
    # start and at a prompt, those without paths. Where it does not, the hook tells the cards.
    loads_rules: bool = False
    source: str = ""  # At the start: startup, resume, fork, compact or clear.
    transcript: str = ""  # In Claude Code's format.


class Reply(NamedTuple):
    text: str = ""
    blocks: bool = False  # Whether the tool call is denied, with `text` as the reason.


def card_line(entry: Entry, longest: int = MAX_CHARACTERS // 2) -> str:
    """The card's line as a list item. Its condition and id are never cut, whatever else is."""
    line, mark = entry.line, f" [{short_id(entry.id)}"
    if entry.card.requires and " (While " in line:
        mark = " (While "
    words, found, ending = line.rpartition(mark) if mark in line else (line, "", "")
    if len(words) > (room := longest + len(f"When {entry.card.when}: " if entry.card.when else "")):
        words = words[: room - 1].rstrip() + "…"
    return line and f"- {words}{found}{ending}"


def placed_line(entry: Entry) -> str:
    """For a card that is told away from its files."""
    line = card_line(entry)
    return f"{line} (on {safe(', '.join(entry.paths[:3]))})" if entry.paths else line


def fitting(lines: Sequence[str], budget: int) -> list[int]:
    """The positions of the lines that fit the tokens and the client's limit. None is cut."""
    kept, spent, length = [], 0, 0
    for position, line in enumerate(lines):
        if line and spent + tokens(line) <= budget and length + len(line) < MAX_CHARACTERS:
            kept.append(position)
            spent, length = spent + tokens(line), length + len(line) + 1
    return kept


def safe(text: str, longest: int = 300) -> str:
    """The client imports no `@path` from a hook or a tool result, so an `@` stays as it is."""
    return inert(clip(text, longest))


class Conversation:
    """One run of a hook. What it says is kept in memory until `save`."""

    def __init__(self, event: Event) -> None:
        self.event = event
        self.home = Repo.discover(event.started_in)
        named = (native_path(file) for file in event.files if "\0" not in file)
        self._files = [os.path.join(event.cwd, file) for file in named]
        if event.action == Action.SHELL:
            from gitmem.agents.shell import files_named

            self._files = files_named(event.text, event.cwd)
        elif event.action == Action.SEARCH:
            self._files = list(filter(os.path.isfile, self._files))
        # The agent may work in another worktree of this project, but not in another project.
        self.repo = self.home.worktree_at(self._files[0] if self._files else event.cwd)
        self.project = Project(self.repo, in_hook=True)  # Its index is as the last run left it.
        self.record = SaidRecord(self.home)
        self.main_session = f"{event.agent} {event.session}"
        self.session = f"{self.main_session} {event.subagent}".strip()
        self._unsaved: list[Said] = []
        self._is_fresh = False

    def refreshed(self) -> Project:
        """The project with its index and the rule files up to date, which costs a `git status`."""
        from gitmem.ops.rules import update_rules

        if not self._is_fresh:
            update_rules(self.project)
            self._is_fresh = True
        return self.project

    @cached_property
    def all_paths(self) -> list[str]:
        """The files of this checkout that the tool names, from its root."""
        return list(dict.fromkeys(filter(None, map(self.relative, self._files))))

    @property
    def paths(self) -> list[str]:
        return self.all_paths[:_MOST_FILES]

    def relative(self, path: str) -> str | None:
        """A path from the root; None if it lies elsewhere."""
        if "\0" in path:
            return None
        return relative_to(self.repo.root, os.path.join(self.event.cwd, native_path(path)))

    @cached_property
    def said(self) -> dict[tuple[str, ...], Said]:
        """What the agent's context holds: all since it was last cleared or compacted."""
        said: dict[tuple[str, ...], Said] = {}
        for row in self.record.select(session=self.session):
            if row.key == _FORGOT.key:
                said.clear()
            else:
                said[row.key] = row
        return said

    def has_said(self, row: Said) -> bool:
        return row.key in self.said

    def say(self, row: Said, words: str = "") -> str:
        """Record that the agent is told these words, and return them."""
        session, channel = row.session or self.session, Channel.HOOK
        self.said[row.key] = row._replace(tokens=tokens(words), channel=channel, session=session)
        self._unsaved.append(self.said[row.key])
        return words

    def first_time(self, row: Said) -> bool:
        """Whether this was yet to be recorded. From now on it is."""
        if self.has_said(row):
            return False
        self.say(row)
        return True

    def forget_said(self) -> None:
        self.say(_FORGOT)
        self.said.clear()

    def save(self, reply: str) -> None:
        """The tokens of headings and advice are charged to the first thing that was said."""
        rows = self._unsaved
        first = next((at for at, row in enumerate(rows) if row.tokens), None)
        if first is not None:
            rest = max(tokens(reply) - sum(row.tokens for row in rows), 0)
            rows[first] = rows[first]._replace(tokens=rows[first].tokens + rest)
        self.record.add(rows)

    def tell(
        self,
        entries: Sequence[Entry],
        about: str,
        more: str = "git mem search",
        line_for: Callable[[Entry], str] = placed_line,
        budget: int = 0,
        kind: Kind = Kind.CARD,
    ) -> str:
        """The words for these cards, which then count as told; empty if none fits."""
        lines = [line_for(entry) for entry in entries]
        if not (kept := fitting(lines, budget or self.project.settings.path_tokens)):
            return ""
        told = [f"Notes from this project's memory {about}. {REQUEST_WINS}"]
        path = next(iter(self.paths), "")
        told += [self.say(Said(kind, entries[at].id, path=path), lines[at]) for at in kept]
        # Those that did not fit are pointed to, and are not offered again in instalments.
        self.note_known(entry.id for entry in entries)
        if left := len(lines) - len(kept):
            told.append(f"{left} more did not fit: `{more}`.")
        return "\n".join(told)

    def note_known(self, ids: Iterable[str]) -> None:
        """The agent has these cards by other means, such as a rule file."""
        for card_id in ids:
            if not self._knows(card_id):
                self.say(_known(card_id))

    def untold(self, entries: Iterable[Entry]) -> list[Entry]:
        loaded = loaded_tag(self.event.agent)
        new = {entry.id: entry for entry in entries if loaded not in entry.card.tags}
        if new and self.first_time(Said(Kind.NOTE, detail="read its context")):
            self.note_known(self._inherited())
        return [entry for entry in new.values() if not self._knows(entry.id)]

    def _knows(self, card_id: str) -> bool:
        return self.has_said(Said(Kind.CARD, card_id)) or self.has_said(_known(card_id))

    def _inherited(self) -> set[str]:
        """The cards in files such as AGENTS.md, or in the conversation that was forked."""
        from gitmem.render.rules import exported_text, moved_cards

        event, root = self.event, self.home.root
        text = exported_text(root, None) if event.agent in READ_AGENTS_FILE else ""
        if os.path.isfile(event.transcript) and event.source not in ("compact", "clear"):
            with open(event.transcript, "rb") as file:
                file.seek(max(os.path.getsize(event.transcript) - _TRANSCRIPT_BYTES, 0))
                records = file.read().rpartition(b'"subtype":"compact_boundary"')[2]
            told = re.findall(rb'"type":"(?:nested_memory|hook_additional_context)".*', records)
            text = b"".join(told).decode(errors="replace")
        return {*marked_ids(text), *moved_cards(root, event.agent)}


def _known(card_id: str) -> Said:
    return Said(Kind.NOTE, short_id(card_id), detail="known")


def joined(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))
