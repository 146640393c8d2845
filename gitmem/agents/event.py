"""What any client's hook reports, and what gitmem may say back."""

from __future__ import annotations

from enum import StrEnum
from typing import NamedTuple

from gitmem.clients import Agent


class Moment(StrEnum):
    START = "start"
    PROMPT = "prompt"
    BEFORE_TOOL = "before tool"
    AFTER_TOOL = "after tool"
    TOOL_FAILED = "tool failed"
    COMPACTING = "compacting"
    END = "end"


class Action(StrEnum):
    """What a tool does."""

    READ = "read"
    WRITE = "write"  # A whole file, which may be new.
    EDIT = "edit"
    SEARCH = "search"
    SHELL = "shell"
    OTHER = "other"


class Event(NamedTuple):
    moment: Moment
    session: str  # Names one context window, so a subagent has its own.
    cwd: str
    started_in: str
    action: Action = Action.OTHER
    files: tuple[str, ...] = ()  # As the tool names them: absolute, or from `cwd`.
    text: str = ""  # The prompt, the shell command or the error.
    whole_file: bool = True  # False for a read of some lines.
    # Whether the client loads rule files by itself here: those for this tool's file or, at the
    # start and at a prompt, those without paths. Where it does not, the hook tells the cards.
    loads_rules: bool = False
    reads_rules_once: bool = False  # It reads rule files only once, as it starts.
    continues: bool = False  # At the start: it goes on from an earlier conversation,
    forgot: bool = False  # and its context was cleared or compacted.
    transcript: str = ""  # In Claude Code's format.
    agent: Agent = Agent.CLAUDE


class Reply(NamedTuple):
    text: str
    blocks: bool = False  # Whether the tool call is denied, with `text` as the reason.
