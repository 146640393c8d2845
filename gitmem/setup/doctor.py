"""Find what is silently broken. Each finding comes with its fix."""

import os
import shlex
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from gitmem.cards.card import Verdict
from gitmem.clients import CLIENTS, PATH_RULES, Agent, connected, last_start_file
from gitmem.errors import GitmemError
from gitmem.files import follow_links
from gitmem.git.config import version
from gitmem.git.repo import Repo
from gitmem.programs import NAME, find_program
from gitmem.project import Project
from gitmem.render.rules import last_rendered
from gitmem.setup import agents, client_settings, git_hooks
from gitmem.setup.client_settings import hook_entries
from gitmem.setup.git_hooks import (
    HOOKS,
    hook_with_block,
    hooks_folder,
    is_private,
    lines_to_add,
    program_in,
    run_by_a_manager,
)
from gitmem.store.card_ref import CARDS_FOLDER
from gitmem.store.intake import is_rewritten, tips_of
from gitmem.team.share import AFTER_A_REWRITE, REWRITTEN, missing_refspecs

_OLDEST_GIT = (2, 39)
_INIT = "Run `git mem init`."
_OLD = "are from an earlier gitmem, and should be renewed"


class Fault(NamedTuple):
    what: str
    fix: str
    is_note: bool = False  # Worth knowing, though nothing is known to be broken.


def faults(project: Project) -> list[Fault]:
    checks = (_git, _git_hooks, _agents, _sharing, _cards_and_rules)
    return [fault for check in checks for fault in check(project)]


def lost_set_up(project: Project) -> list[Fault]:
    """What `init` set up in this clone that no longer works."""
    found = list(_git_hooks(project)) if project.repo.flag("gitmem.hooks") else []
    if connected(project.repo) and not project.on_memory_branch:
        found += _agents(project)
    return [fault for fault in found if not fault.is_note]


def _git(project: Project) -> Iterator[Fault]:
    if version(project.repo) < _OLDEST_GIT:
        yield Fault("git is too old", "Install git {}.{} or later.".format(*_OLDEST_GIT))


def _git_hooks(project: Project) -> Iterator[Fault]:
    repo = project.repo
    if not repo.flag("gitmem.hooks", default=True):
        return
    folder, managed = hooks_folder(repo), run_by_a_manager(repo)
    blocks = {name: hook_with_block(folder, name) for name in HOOKS if name not in managed}
    if missing := [name for name, path in blocks.items() if path is None]:
        why = "" if is_private(repo, folder) else f", as core.hooksPath is {folder}"
        what = f"gitmem never runs in the git hook {', '.join(missing)}{why}"
        yield Fault(what, lines_to_add(repo) or _INIT)
    for name in HOOKS:
        for path in {folder / name, blocks.get(name) or folder / name}:
            if name not in missing and path.is_file() and not os.access(path, os.X_OK):
                fix = f"Run `chmod +x {shlex.quote(str(path))}`."
                yield Fault(f"{path} is not executable, so it never runs", fix)
    programs = {program_in(path.read_bytes()) for path in blocks.values() if path}
    for program in sorted(name for name in programs if not find_program(name)):
        yield Fault(f"the git hooks call {program}, which is gone", _INIT)
    if not all(git_hooks.is_current(name, p.read_bytes()) for name, p in blocks.items() if p):
        yield Fault(f"the git hooks {_OLD}", _INIT, is_note=True)


def _agents(project: Project) -> Iterator[Fault]:
    repo = project.repo
    for agent in (agent for agent in Agent if agent in (Agent.CLAUDE, *connected(repo))):
        try:
            yield from _claude(repo) if agent == Agent.CLAUDE else _agent(repo, agent)
        except GitmemError as error:
            yield Fault(error.cause, "Fix the file, then run `git mem init`.")


def _claude(repo: Repo) -> Iterator[Fault]:
    settings = agents.read(repo, ".claude/settings.json")
    settings |= agents.read(repo, CLIENTS[Agent.CLAUDE].hooks)
    if CARDS_FOLDER in str(settings.get("autoMemoryDirectory")):
        what = f"autoMemoryDirectory is {CARDS_FOLDER}, where the memory branch has cards"
        yield Fault(f"Claude Code's {what}", "Point autoMemoryDirectory at another folder.")
    if repo.flag("gitmem.claude", default=True):
        if settings.get("disableAllHooks"):
            fix = "Remove disableAllHooks from .claude/."
            yield Fault("Claude Code's hooks are turned off", fix)
        yield from _agent(repo, Agent.CLAUDE)


def _agent(repo: Repo, agent: Agent) -> Iterator[Fault]:
    client = CLIENTS[agent]
    for name in (client.hooks, *PATH_RULES.get(agent, ())[:1]):
        follow_links(repo.root, name)  # Raises for a link that `init` would not follow either.
    title, settings = client.title, agents.read(repo, client.hooks)
    called = {event: client_settings.hook_programs(settings, event) for event in client.events}
    programs = set[str]().union(*called.values())
    if missing := [event for event, found in called.items() if not found]:
        yield Fault(f"{title} does not call gitmem at {', '.join(missing)}", _INIT)
    elif settings.get("hooksConfig") == {"enabled": False}:
        yield Fault(f"{title}'s hooks are turned off", f"Remove hooksConfig from {client.hooks}.")
    elif any(
        entry not in settings["hooks"][event]
        for event, (entry,) in hook_entries(agent, min(programs)).items()
    ):
        yield Fault(f"{title}'s hooks {_OLD}", _INIT, is_note=True)
    elif client.approval and not _has_started_since(repo, agent, client.hooks):
        what = f"{title} has not run gitmem's hooks yet, and skips them until they are approved"
        yield Fault(what, f"In {title}, {client.approval}.", is_note=True)
    if server := client_settings.server_program(agents.read(repo, client.servers)):
        programs.add(server)
    else:
        yield Fault(f"{client.servers} lacks gitmem's MCP server", _INIT)
    with suppress(GitmemError):  # The user keeps skills elsewhere, and was told so by `init`.
        skills = (os.path.join(repo.root, name) for name in agents.skill_files(repo, agent))
        if not missing and not all(map(os.path.exists, skills)):
            yield Fault(f"{client.skills} lacks a skill of gitmem's", _INIT, is_note=True)
    for program in sorted(name for name in programs if not find_program(name)):
        fix = f"Put {NAME} on PATH." if program == NAME else _INIT
        yield Fault(f"{title} calls {program}, which cannot be found", fix)


def _has_started_since(repo: Repo, agent: Agent, hooks: str) -> bool:
    """A client may ask again about a hook that has changed."""
    started, changed = last_start_file(repo, agent), os.path.getmtime(f"{repo.root}/{hooks}")
    return os.path.exists(started) and os.path.getmtime(started) >= changed


def _sharing(project: Project) -> Iterator[Fault]:
    if missing_refspecs(project):
        yield Fault("`git fetch` does not bring the team's memory", _INIT)
    if is_rewritten(project.store, tips_of(project.store)):
        yield Fault(REWRITTEN, AFTER_A_REWRITE)
    if project.policy.remote and not project.policy.default_tips and project.status.head:
        what = "no default branch was found, so nobody else's commits are trusted"
        yield Fault(what, "Run `git config gitmem.defaultBranch NAME`.")
    if not project.on_memory_branch and (folder := project.store.accepted.checked_out()):
        what = f"the memory branch is checked out at {folder}, so it cannot be updated"
        yield Fault(what, "Switch that worktree to another branch.")


def _cards_and_rules(project: Project) -> Iterator[Fault]:
    for problem in project.index.problems().values():
        yield Fault(f"cannot read {problem.rstrip('.')}", f"Fix it on {project.policy.branch}.")
    if rivals := project.index.select(verdicts=[Verdict.CONFLICT]):
        what = f"conflicts keep {', '.join(entry.id for entry in rivals[:5])} from being served"
        yield Fault(what, "`git mem show ID` says how to settle each.")
    if project.on_memory_branch:
        return
    rendered = last_rendered(project.repo, project.index, project.settings)
    if rendered is None and project.index.tally().cards:
        yield Fault("the rules are out of date", "Run `git mem sync`.")
    elif rendered and rendered.complaint:
        yield Fault(rendered.complaint.rstrip("."), "Fix the template, or delete it.")
    for what, _, fix in (line.rpartition(". ") for line in project.index.state.stale_exports or ()):
        yield Fault(what, fix)
