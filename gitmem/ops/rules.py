"""Keep the rule files current: the last step of every operation."""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress

from gitmem.clients import PATH_RULES, connected
from gitmem.errors import GitmemError
from gitmem.git.checkout import RULES_PREFIX
from gitmem.git.repo import Repo
from gitmem.index.state import Rendered
from gitmem.project import Project
from gitmem.render.rules import LOCAL_FOLDER, SOURCE_FILE, last_rendered, rule_inputs, write_folder


def update_rules(project: Project) -> Rendered:
    """Bring the index, and then the rule files, up to date with the store and the code."""
    project.update_index()
    return Rendered() if project.defers_rules else write_rule_files(project)


@contextmanager
def rendering_once(project: Project) -> Iterator[list[Rendered]]:
    """For an operation that is made of others: the rules are written as it ends, even in error.

    The list then has what they hold.
    """
    rendered: list[Rendered] = []
    project.defers_rules = True
    try:
        yield rendered
    finally:
        project.defers_rules = False
        rendered.append(write_rule_files(project))


def write_rule_files(project: Project) -> Rendered:
    """As `update_rules`, for a project whose index is up to date already."""
    repo, index, settings = project.repo, project.index, project.settings
    if project.on_memory_branch:
        return Rendered()
    if rendered := last_rendered(repo, index, settings):
        return rendered
    if index.state.is_filling:  # The rules on disk have cards that the index has yet to read.
        return Rendered()
    from gitmem.ops.exports import refresh_exports
    from gitmem.render.write import write_rules

    def write() -> Rendered:
        written = write_rules(repo, index, settings, project.templates)
        index.state.rendered = (rule_inputs(repo, index, settings), written)
        return written

    # First, as a connected agent's rules leave out what an export tells it.
    index.state.stale_exports = refresh_exports(project)
    return index.database.transaction(write)


def hide_rules(repo: Repo, ids: Collection[str]) -> None:
    """Leave these cards out of a checkout's rules, until they are next brought up to date."""
    project = Project(repo, in_hook=True)
    if ids and not set(ids).isdisjoint(project.index.state.in_rules or ()):
        from gitmem.render.write import write_rules

        project.update_index()
        write_rules(repo, project.index, project.settings, project.templates, hidden=ids)
        project.index.state.rendered = None


def withdraw_rules(repo: Repo) -> None:
    """Delete this checkout's untracked rules. The next update writes them again."""
    write_folder(repo.root, LOCAL_FOLDER, {})
    if not os.path.exists(os.path.join(repo.root, SOURCE_FILE)):
        write_folder(repo.root, RULES_PREFIX, {})
    for parent, suffix in (PATH_RULES[agent] for agent in connected(repo) if agent in PATH_RULES):
        with suppress(GitmemError):  # Nothing was written through a link that leads elsewhere.
            write_folder(repo.root, f"{parent}/gitmem", {}, suffix=suffix)
