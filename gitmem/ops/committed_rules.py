"""Rules in tracked files: the team's accepted cards, as they hold of what is being committed.

A tracked rule is changed only as it is staged, since a changed file can make `git pull` abort.
"""

import os
import re

from gitmem.clients import Agent
from gitmem.errors import GitmemError
from gitmem.files import folder_signature, inside, read_inside, remove_file, write_atomically
from gitmem.git import staging
from gitmem.git.checkout import RULES_PREFIX, Staged
from gitmem.git.status import Status
from gitmem.index.evaluate import accepted_cards, evaluate
from gitmem.index.index import Index
from gitmem.index.state import Indexed
from gitmem.project import Project
from gitmem.render.rules import (
    RULE_NAME,
    SOURCE_FILE,
    clear_ignored,
    moved_in,
    rules_on_disk,
    without_moved,
)
from gitmem.settings import TEMPLATES_FOLDER

_SOURCE_TEXT = """\
# These rules are written by `git mem sync`, from this commit of the team's memory.
# Change a card, not a rule. Resolve a merge conflict here by running `git mem sync`.
{}
"""
_BEHIND = (
    "the committed rules come from newer memory than this clone has, so they were left alone. "
    f"Run `git mem pull`. If the memory was rewritten, delete {SOURCE_FILE}"
)
_HELD = (
    f"the rules in {RULES_PREFIX}/ have unstaged edits, which your hook manager is holding, so "
    "they were left alone. Run `git mem sync --stage`, and commit or amend"
)
_WAITING = (
    "the team's memory has moved on from the committed rules. A commit with gitmem's hook brings "
    "them up to date, and so does `git mem sync --stage`"
)


def stage_for_commit(project: Project) -> str:
    """As `stage_rules`, in a pre-commit hook."""
    repo, head = project.repo, project.status.head
    # git refuses an empty commit whatever a hook stages, and would leave that for the next one.
    if head and not (staging.staged_changes(repo, head) or repo.resolve("MERGE_HEAD")):
        return ""
    return stage_rules(project)


def begin_rules(project: Project) -> None:
    """Write the first version of the rules, for the user to commit."""
    if not staging.tracked(project.repo, SOURCE_FILE):
        stage_rules(project, only_write=True)


def tend_rules(project: Project) -> str:
    """For a typed `sync`: resolve a conflict in the rules, or write their very first version."""
    repo, sources = project.repo, _sources(project.repo.root)
    if repo.resolve("MERGE_HEAD") or staging.has_conflicts(repo, RULES_PREFIX):
        return stage_rules(project)
    # A pull would abort on these untracked files if a teammate committed the rules first.
    has_begun = os.path.exists(os.path.join(repo.root, SOURCE_FILE))
    if (has_begun or not project.policy.remote) and not staging.tracked(repo, SOURCE_FILE):
        return stage_rules(project, only_write=True)
    tip = _team_tip(project)
    if not all(_covers(project, tip, source) for source in sources):
        return _BEHIND
    return _WAITING if tip and tip not in sources and not repo.flag("gitmem.hooks") else ""


def stage_rules(project: Project, *, only_write: bool = False) -> str:
    """Write the rules for the staged code, and stage them. Returns why not, if they were left."""
    repo, tip = project.repo, _team_tip(project)
    if not all(_covers(project, tip, source) for source in _sources(repo.root)):
        return _BEHIND
    index = _evaluated(project, tip, staging.next_parent(repo, project.status.head))
    moved = sorted(moved_in(Staged(repo).read, Agent.CLAUDE))

    def inputs() -> str:
        folders = (os.path.join(repo.root, name) for name in (RULES_PREFIX, TEMPLATES_FOLDER))
        files = [staging.blobs(repo, RULES_PREFIX), *map(folder_signature, folders)]
        settings = [project.settings, only_write, moved]
        return repr([tip, index.state.generation, settings, files])

    if index.state.committed_rules == inputs():
        return ""
    clear_ignored(repo)
    wanted = _in_folder(_rule_texts(project, index))
    wanted[SOURCE_FILE] = _SOURCE_TEXT.format(tip or "none")
    found = _in_folder(rules_on_disk(repo.root)) | {SOURCE_FILE: _source_text(repo.root)}
    changed = {path for path, _ in wanted.items() ^ found.items()}
    # The manager could not put the user's edits back if a file in its patch had changed.
    held = changed & project.held_edits.keys()
    os.makedirs(inside(repo.root, RULES_PREFIX), exist_ok=True)
    for path in changed - held:
        if path in wanted:
            write_atomically(inside(repo.root, path), wanted[path].encode())
        else:
            remove_file(inside(repo.root, path))
    if not only_write:
        deleted = (p for p in staging.tracked(repo, RULES_PREFIX) if _is_deleted(repo.root, p))
        staging.stage(repo, sorted({*wanted, *deleted} - project.held_edits.keys()))
    if held:
        return _HELD
    index.state.committed_rules = inputs()
    return ""


def mismatches(project: Project) -> list[str]:
    """How the tracked rules differ from what their own memory commit gives for this code."""
    repo, tip = project.repo, _team_tip(project)
    sources = _sources(repo.root)
    if len(sources) > 1:
        return [f"{SOURCE_FILE} has a merge conflict"]
    if sources and not (repo.resolve(sources[0]) and tip):
        raise GitmemError(
            f"the rules come from the memory at {sources[0][:10]}, which this clone lacks",
            "Run `git mem pull` here; if it is still missing, its author must run `git mem push`.",
        )
    if sources and not repo.is_ancestor(sources[0], tip or ""):
        return [f"{SOURCE_FILE} names a commit that is not in this memory: try `git mem pull`"]
    source = sources[0] if sources else None if _source_text(repo.root) else tip
    found = rules_on_disk(repo.root)
    expected = _rule_texts(project, _evaluated(project, source, project.status.head))
    # The hook runs before the message is written, so the newest `Confirms:` or `Retires:` line
    # reaches the rules one commit later. HEAD^2 is a pull request's tip, as CI checks it out.
    before = expected != found and (repo.resolve("HEAD^2^") or repo.resolve("HEAD^"))
    if before and found == _rule_texts(project, _evaluated(project, source, before)):
        return []
    return [
        f"{RULES_PREFIX}/{name} "
        + ("is missing" if name not in found else "differs" if name in expected else "should go")
        for name in sorted({*expected, *found})
        if expected.get(name) != found.get(name)
    ]


def _evaluated(project: Project, memory: str | None, head: str) -> Index:
    """An index of one commit of the memory against the staged code, with `head` as its history."""
    repo = project.repo
    code = Status(head, "", staging.staged_states(repo, head))
    # The rules are the same for everyone, so whose commit an answer is in cannot matter.
    policy = project.policy._replace(remote=None)
    templates = folder_signature(os.path.join(repo.root, TEMPLATES_FOLDER))
    now = Indexed(code, repr([memory, templates]), "")

    def update() -> None:
        snapshot = project.store.accepted.at(memory)
        checkout = Staged(repo)
        evaluate(index, now, checkout, policy, lambda: accepted_cards(snapshot), project.templates)

    index = Index(repo.state_path("committed.sqlite"), update)
    if index.state.indexed != now:
        update()
    return index


def _rule_texts(project: Project, index: Index) -> dict[str, str]:
    from gitmem.render.layout import lay_out

    moved = moved_in(Staged(project.repo).read, Agent.CLAUDE)
    rules = lay_out(without_moved(index.lines(), moved), project.settings, project.templates)
    return {name: rule.text for name, rule in rules.items()}


def _in_folder(rules: dict[str, str]) -> dict[str, str]:
    return {f"{RULES_PREFIX}/{name}": text for name, text in rules.items()}


def _is_deleted(root: str, path: str) -> bool:
    is_rule = re.fullmatch(f"{RULES_PREFIX}/{RULE_NAME}", path)
    return bool(is_rule) and not os.path.lexists(os.path.join(root, path))


def _team_tip(project: Project) -> str | None:
    """Where memory is shared, only what the remote has; a card accepted here may be unreviewed."""
    policy = project.policy
    return project.refs.get((policy.shared and policy.location.fetched_ref) or policy.ref)


def _source_text(root: str) -> str:
    data = read_inside(root, SOURCE_FILE, 10_000) or b""
    return data.decode(errors="replace").replace("\r\n", "\n")


def _sources(root: str) -> list[str]:
    """The memory commits that the rules name: two if their merge has a conflict."""
    return list(dict.fromkeys(re.findall(r"(?m)^[0-9a-f]{40,64}$", _source_text(root))))


def _covers(project: Project, tip: str | None, source: str) -> bool:
    """Whether rendering from `tip` would take nothing back."""
    repo = project.repo
    if tip is None or source == tip:
        return source == tip
    return repo.resolve(source) is not None and not repo.is_ancestor(tip, source)
