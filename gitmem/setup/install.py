"""Set gitmem up in a clone, and take it out again."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gitmem.clients import AGENTS_SETTING, PATH_RULES, Agent, connected
from gitmem.errors import GitError, GitmemError
from gitmem.files import inside
from gitmem.git.checkout import RULES_PREFIX
from gitmem.git.refs import worktrees
from gitmem.git.repo import Repo
from gitmem.ops.rules import withdraw_rules
from gitmem.programs import own_path
from gitmem.project import Project
from gitmem.render.rules import USER_FOLDER, user_rules_root
from gitmem.setup import agents, edits, git_hooks, managers
from gitmem.team import share
from gitmem.team.automatic import SHARE_SETTING
from gitmem.team.remote import remove_refspecs
from gitmem.team.share import fetch_memory


class Installed(NamedTuple):
    unreachable: str  # Why the remote could not be asked for the team's memory, if so.
    git_hooks: bool
    agents: list[Agent]
    noticed: list[Agent]  # Those that seem to be in use, and are not connected.
    notes: list[str]  # What was left alone, and what the user must add or commit.


class Uninstalled(NamedTuple):
    notes: list[str]
    own_lines: tuple[str, ...]  # The git hooks in which the user's own lines still call gitmem.


def init(
    project: Project,
    *,
    store: str | None = None,
    hooks: bool = True,
    claude: bool = True,
    others: Collection[Agent] = (),
    commit_rules: bool = False,
    ci: str | None = None,
    ci_source: str | None = None,
) -> Installed:
    """Agents that were connected before are renewed. The caller syncs afterwards."""
    repo, notes = project.repo, []
    # What can be refused comes first, so that a refusal leaves nothing half installed.
    inside(repo.root, RULES_PREFIX, linked_folder=not commit_rules)
    unreachable = _fetch(project)
    if store and store != share.store_of(project):
        share.migrate(project, store)
    if ci:
        from gitmem.setup.workflows import write_workflows

        notes += write_workflows(project, ci, ci_source)
    if commit_rules and not project.settings.commit_rules:
        from gitmem.setup.team_settings import turn_on

        file = turn_on(repo.root, "commit_rules")
        notes.append(f"Turned on commit_rules in {file}: commit it.")
    share.add_refspecs(project)

    # `doctor` must not call missing what was declined, and new worktrees get what was not.
    for key, wanted in (("gitmem.hooks", hooks), ("gitmem.claude", claude)):
        if wanted or key not in repo.config:
            repo.set_config(key, "true" if wanted else "false")
    if named := {*connected(repo), *others} - {Agent.CLAUDE}:
        repo.set_config(AGENTS_SETTING, " ".join(sorted(named)))
    folder = git_hooks.hooks_folder(repo)
    if has_hooks := hooks and git_hooks.is_private(repo, folder):
        git_hooks.install(folder, own_path(), managers.run_by_a_manager(repo))
    notes += filter(None, [managers.lines_to_add(repo)] if hooks else [])
    served = [agent for agent in connected(repo) if claude or agent != Agent.CLAUDE]
    served = [] if project.on_memory_branch else served
    notes += [note for agent in served for note in agents.install(repo, agent)]
    return Installed(unreachable, has_hooks, served, agents.noticed(repo), [*dict.fromkeys(notes)])


def uninstall(repo: Repo) -> Uninstalled:
    """Takes no `Project`, so that broken settings cannot stand in the way."""
    for folder in {git_hooks.hooks_folder(repo), Path(repo.common_dir, "hooks")}:
        git_hooks.uninstall(folder)
    notes = []
    for worktree in map(Repo.discover, worktrees(repo)):
        notes += agents.uninstall(worktree)
        with suppress(GitmemError):  # Nothing was written through a link that leads elsewhere.
            withdraw_rules(worktree)
        rule_folders = (f"{PATH_RULES[a][0]}/gitmem" for a in connected(repo) if a in PATH_RULES)
        for name in (RULES_PREFIX, *rule_folders):
            edits.remove_empty_folders(worktree, name)
    edits.stop_excluding(repo)
    remove_refspecs(repo)
    for key in ("gitmem.hooks", "gitmem.claude", AGENTS_SETTING, SHARE_SETTING):
        repo.set_config(key, None)
    if any((user_rules := Path(user_rules_root(), USER_FOLDER)).glob("*.md")):
        notes.append(f"Left your user cards' rules in {user_rules}: they serve every repository.")
    return Uninstalled(notes, managers.run_by_a_manager(repo))


def _fetch(project: Project) -> str:
    try:
        if project.policy.remote is not None:
            fetch_memory(project)
    except GitError as error:
        return error.cause
    return ""
