"""Lay cards out as Copilot's and Cursor's rule files, and keep a connected agent's own current."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress

from gitmem.cards import globs
from gitmem.cards.scope import SUBFOLDERS, Scope
from gitmem.clients import PATH_RULES, Agent
from gitmem.errors import GitmemError
from gitmem.files import follow_links
from gitmem.git.repo import Repo
from gitmem.git.staging import tracked
from gitmem.index.entry import Line
from gitmem.render.layout import Rule, lay_out
from gitmem.render.markdown import code_span, frontmatter, is_told_in
from gitmem.render.rules import EXPORTED_PREFIX, commits_rules, exported_text, write_folder
from gitmem.render.templates import RuleTemplates
from gitmem.settings import Settings


def rule_files(
    agent: Agent, lines: Sequence[Line], settings: Settings, templates: RuleTemplates
) -> dict[str, str]:
    """The text of each file, by its name."""
    rules = lay_out([with_exclusions_in_words(line) for line in lines], settings, templates)
    return {
        f"{EXPORTED_PREFIX}{name.removesuffix('.md')}{PATH_RULES[agent][1]}": (
            _frontmatter(agent, rule.scope) + _body(rule)
        )
        for name, rule in rules.items()
    }


def with_exclusions_in_words(line: Line) -> Line:
    """A card for `src/` and `!src/gen/` gets a line that starts "Except in `src/gen`:"."""
    negated = (
        pattern
        for pattern in line.scope.patterns
        if pattern[0] == "!" and not pattern.endswith(SUBFOLDERS)
    )
    excluded = [globs.split(pattern)[0].lstrip("!/") for pattern in negated]
    names = ", ".join(code_span(re.sub(r"\\(.)", r"\1", name)) for name in excluded)
    return line._replace(text=f"Except in {names}: {line.text}") if excluded else line


def write_path_rules(
    repo: Repo,
    agent: Agent,
    lines: Sequence[Line],
    settings: Settings,
    templates: RuleTemplates,
) -> list[str]:
    """Write an agent's untracked rules, without the cards that it loads from other files.

    Returns the ids of the cards that its hooks must tell instead.
    """
    (parent, suffix), files, inexact = PATH_RULES[agent], tracked(repo), set[str]()
    if exported := exported_text(repo.root, agent) + exported_text(repo.root, None):
        lines = [line for line in lines if not is_told_in(line.text, exported)]
    if agent == Agent.COPILOT:
        committed = commits_rules(repo.root, settings)
        lines = [left for line in lines if (left := _not_loaded(line, committed))]
        inexact = _at_wrong_files(lines, files)
    with suppress(GitmemError):  # A link leads out of the repository.
        folder = f"{follow_links(repo.root, parent)}/gitmem"
        # Drafts are among these, so none goes where it could be committed.
        is_tracked = any(file.startswith(f"{folder}/") for file in files)
        kept = [line for line in lines if line.id not in inexact and not is_tracked]
        write_folder(repo.root, folder, rule_files(agent, kept, settings, templates), suffix=suffix)
        if not is_tracked:
            return sorted(inexact)
    return [line.id for line in lines]


def _not_loaded(line: Line, committed: bool) -> Line | None:
    """The line, for the files where Copilot does not get it from Claude Code's rules already.

    It loads those too, but matches no pattern that starts with a slash. Committed rules are the
    same for everyone, so they cannot be `hidden_from_copilot`.
    """
    patterns = line.scope.patterns
    if committed:
        has_exclusion = any(pattern[0] == "!" for pattern in patterns)
        patterns = tuple(pattern for pattern in patterns if pattern[0] == "/" and not has_exclusion)
    return line._replace(scope=line.scope._replace(patterns=patterns)) if patterns else None


def hidden_from_copilot(rule: Rule) -> str:
    """The rule's text with patterns that mean the same to Claude Code, and nothing to Copilot.

    `*.md` becomes `/**/*.md`. `!/a` becomes `{!/a}`, or Copilot would match every file but `a`.
    """

    def spelled(pattern: str) -> str:
        if pattern[0] in "/!":
            return pattern if pattern[0] == "/" else f"{{{pattern}}}"
        return ("/" if "/" in pattern.rstrip("/") else "/**/") + pattern

    return frontmatter(map(spelled, rule.scope.patterns)) + _body(rule)


def _at_wrong_files(lines: Sequence[Line], files: Collection[str]) -> set[str]:
    """Copilot has no pattern for `README.md` that leaves out `docs/README.md`."""
    at_root = {
        line.id: [glob for glob in _as_globs(line.scope) if "/" not in glob] for line in lines
    }
    names = {file.rpartition("/")[2] for file in files if "/" in file}
    return {
        key
        for key, found in at_root.items()
        if any(glob in names or re.search(r"[*?\[]", glob) for glob in found)
    }


def _body(rule: Rule) -> str:
    return rule.text.removeprefix(frontmatter(rule.scope.patterns))


def _frontmatter(agent: Agent, scope: Scope) -> str:
    patterns = ",".join(dict.fromkeys(_as_globs(scope)))
    if agent == Agent.COPILOT:
        return '---\napplyTo: "{}"\n---\n'.format(patterns.replace('"', "?") or "**")
    always = str(not patterns).lower()
    return f"---\ndescription: Project memory\nglobs: {patterns}\nalwaysApply: {always}\n---\n"


def _as_globs(scope: Scope) -> Iterator[str]:
    """Plain globs from the root: `/src` gives `src/**`, and `*.md` gives `**/*.md`."""
    folders, literals = (set(map(globs.escape, names)) for names in (scope.folders, scope.literals))
    for pattern in (pattern for pattern in scope.patterns if not pattern.startswith("!")):
        name = re.sub(r"\\.|[^ -\U0010ffff]|-(?=--)", "?", pattern.strip("/"))
        if "/" not in pattern.rstrip("/"):
            name = f"**/{name}"
        is_folder = pattern.lower() in folders or pattern.endswith("/")
        yield f"{name}/**" if is_folder else name
        # A pattern with no extension, such as `test*`, may mean a folder too.
        if not (is_folder or pattern.lower() in literals or re.search(r"\.[^/]*$|\*\*/\*$", name)):
            yield f"{name}/**"
