"""Set gitmem up in a clone, and take it out again."""

import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from gitmem import plain_yaml
from gitmem.clients import AGENTS_SETTING, CLIENTS, PATH_RULES, Agent, connected
from gitmem.errors import GitError, GitmemError
from gitmem.files import as_utf8, inside, write_atomically
from gitmem.git.checkout import RULES_PREFIX
from gitmem.git.refs import worktrees
from gitmem.git.repo import Repo
from gitmem.ops.rules import withdraw_rules
from gitmem.programs import own_path
from gitmem.project import Project
from gitmem.render.rules import USER_FOLDER, user_rules_root
from gitmem.settings import parse_settings, setting_name, settings_file
from gitmem.setup import agents, edits, git_hooks
from gitmem.team import share
from gitmem.team.automatic import SHARE_SETTING
from gitmem.team.remote import remove_refspecs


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
) -> list[str]:
    """Returns what the user should be told. Agents that were connected before are renewed."""
    repo, notes = project.repo, []
    # What can be refused comes first, so that a refusal leaves nothing half installed.
    inside(repo.root, RULES_PREFIX, linked_folder=not commit_rules)
    try:
        if project.policy.remote:
            share.fetch_memory(project)
            if project.policy.shared:
                notes.append(f"Found the team's memory on {project.policy.remote}.")
    except GitError as error:
        notes.append(f"git mem: {error.cause}. Run `git mem pull` once it can be reached.")
    if store and store != share.store_of(project):
        share.migrate(project, store)
    to_do = []  # What the user must add or commit is said last, where it is seen.
    if ci:
        from gitmem.setup.workflows import write_workflows

        to_do += write_workflows(project, ci, ci_source)
    if commit_rules and not project.settings.commit_rules:
        to_do.append(f"Turned on commit_rules in {_turn_on(repo.root, 'commit_rules')}: commit it.")
    share.add_refspecs(project)

    # `doctor` must not call missing what was declined, and new worktrees get what was not.
    for key, wanted in (("gitmem.hooks", hooks), ("gitmem.claude", claude)):
        if wanted or key not in repo.config:
            repo.set_config(key, "true" if wanted else "false")
    if named := {*connected(repo), *others} - {Agent.CLAUDE}:
        repo.set_config(AGENTS_SETTING, " ".join(sorted(named)))
    folder = git_hooks.hooks_folder(repo)
    if hooks and git_hooks.is_private(repo, folder):
        git_hooks.install(folder, own_path(), git_hooks.run_by_a_manager(repo))
        notes.append("Installed the git hooks.")
    if hooks and (lines := git_hooks.lines_to_add(repo)):
        to_do.append(lines)
    for agent in connected(repo):
        if not project.on_memory_branch and (claude or agent != Agent.CLAUDE):
            to_do += agents.install(repo, agent)
            title, approval = CLIENTS[agent].title, CLIENTS[agent].approval
            step = f" In {title}, {approval}." if approval else ""
            notes.append(f"Gave {title} the hooks, the MCP server and the skills.{step}")
    if not named:
        to_do.append("`git mem init --agent NAME` connects Codex, Copilot, Gemini or Cursor too.")
    return notes + list(dict.fromkeys(to_do))


def uninstall(repo: Repo) -> list[str]:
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
    if calling := git_hooks.run_by_a_manager(repo):
        notes.append(f"Your own lines still call gitmem in {', '.join(calling)}.")
    return notes


def _turn_on(root: str, name: str) -> str:
    """Set one key of the team's settings, keeping the rest as written. Returns the file's name."""
    data, file = settings_file(root)
    document = plain_yaml.load(text := as_utf8(data, file), file)
    old = {n for key, span in document.lines.items() if setting_name(key) == name for n in span}
    lines = [line for number, line in enumerate(text.splitlines()) if number not in old]
    data = "".join(f"{line}\n" for line in (*lines, f"{name}: true")).encode()
    parse_settings(data)
    path = inside(root, file)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    write_atomically(path, data)
    return file
