"""The command that hooks call. It loads only what the event needs."""

from __future__ import annotations

import json
import os
import sys
from typing import TYPE_CHECKING

from gitmem.cli.commands import argument, command
from gitmem.cli.output import say
from gitmem.clients import CLIENTS, DISTILLING, Agent
from gitmem.errors import GitmemError
from gitmem.git.repo import Repo

if TYPE_CHECKING:
    from argparse import Namespace

GIT_EVENTS = ("pre-commit", "post-commit", "post-checkout", "post-merge", "post-rewrite", "finish")


def _hook_shortcut(words: list[str]) -> int | None:
    is_named = len(words) > 1 and words[0] in CLIENTS
    agent, event, *arguments = words if is_named else [Agent.CLAUDE, *(words or [""])]
    if event not in (*GIT_EVENTS, *CLIENTS[Agent(agent)].events):
        return None
    try:
        if event in GIT_EVENTS:
            _answer_git(event, arguments)
        elif DISTILLING not in os.environ:
            from gitmem.agents.adapters import ADAPTERS

            if reply := ADAPTERS[Agent(agent)](event, _read_event()):
                print(json.dumps(reply))
    except Exception as error:
        from gitmem.cli.failure import describe

        cause = describe(error)
        # An agent also starts in folders that are no repository, which is not worth a word.
        if "not a git repository" not in cause:
            say(f"git mem: {cause}")
    return 0


@command(
    argument("event", metavar="EVENT"),
    argument("words", nargs="*", metavar="ARGUMENT", help="what git gives the hook"),
    shortcut=_hook_shortcut,
)
def run_hook(args: Namespace) -> None:
    """Answer a hook of git or of an agent. `init` installs the calls; a fault here never fails one.

    git's events are pre-commit, post-commit, post-checkout, post-merge and post-rewrite. Claude
    Code's are SessionStart, SubagentStart, InstructionsLoaded, UserPromptSubmit, PreToolUse,
    PostToolUse, PostToolUseFailure, PreCompact and SessionEnd, each with its JSON on standard
    input. Another agent's name goes before its own event. A hook that runs out of time starts
    `hook finish` in the background.

    Examples:
      git mem hook post-merge
      echo '{"prompt": "why do uploads time out?"}' | git mem hook UserPromptSubmit
      echo '{}' | git mem hook codex SessionStart
    """
    # To an agent's client, the usual exit code for bad input would mean "block this".
    say(f"git mem: {args.event[:40]!r} is not a hook. See `git mem hook -h`.")


def _read_event() -> dict[str, object]:
    try:
        return dict(json.loads(sys.stdin.buffer.read() or b"{}"))
    except (ValueError, TypeError):
        raise GitmemError("the hook's input is not a JSON object") from None


def _answer_git(event: str, arguments: list[str]) -> None:
    from gitmem.ops.put_off import can_wait

    repo = Repo.discover()
    if event == "post-commit" and can_wait(repo):
        return
    from gitmem.cli import git_hooks

    if event == "pre-commit":
        git_hooks.sync_before_commit(repo)
    elif event == "finish":
        git_hooks.finish_sync(repo, then_scan="scan" in arguments)
    else:
        git_hooks.sync_after_git(repo, event, arguments)
