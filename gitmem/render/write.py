"""Write the live cards into the project's rules and the user's.

No private card is written inside the work tree, where a package build or another vendor's agent
would pick it up. Hooks tell those.
"""

import os
from collections.abc import Collection, Mapping, Sequence

from gitmem.cards.card import Tier, loaded_tag, short_id
from gitmem.clients import PATH_RULES, Agent, connected
from gitmem.git.checkout import RULES_PREFIX
from gitmem.git.repo import Repo
from gitmem.index.entry import Entry, Line
from gitmem.index.index import Index
from gitmem.index.state import Rendered
from gitmem.render.layout import WRAPPER_TOKENS, Rule, lay_out, line_for, union
from gitmem.render.markdown import inert, is_told_in, marked_ids
from gitmem.render.path_rules import hidden_from_copilot, write_path_rules
from gitmem.render.rules import (
    LOCAL_FOLDER,
    USER_FOLDER,
    clear_ignored,
    commits_rules,
    moved_cards,
    rules_on_disk,
    user_rules_root,
    without_moved,
    write_folder,
)
from gitmem.render.templates import RuleTemplates
from gitmem.settings import Settings
from gitmem.text import clip, tokens

# Every project loads the user's rules, so they get half of the default budgets.
_USER_BUDGETS = Settings(path_tokens=750, always_tokens=1_000, always_lines=100, rule_files=50)
_QUOTED_CHARACTERS = 200
_FIRST = (-9,)  # A correction outranks every card.


def write_rules(
    repo: Repo,
    index: Index,
    settings: Settings,
    templates: RuleTemplates,
    hidden: Collection[str] = (),
) -> Rendered:
    root, committed = repo.root, commits_rules(repo.root, settings)
    user_ids, user_rules = _user_rules(index)
    lines = [line for line in index.lines() if line.id not in hidden]
    lacking, others = lines, list(user_rules.values())
    if committed:
        clear_ignored(repo)
        lacking, tracked = _beyond_tracked(root, index, lines)
        others += tracked
    moved = moved_cards(root, Agent.CLAUDE)
    rules = lay_out(without_moved(lacking, moved), settings, templates, others)
    agents = [agent for agent in connected(repo) if agent in PATH_RULES]
    index.state.left_to_hooks = {
        agent: write_path_rules(
            repo, agent, _new_to(agent, root, index, lines), settings, templates
        )
        for agent in agents
    }
    texts = _texts(rules)
    if Agent.COPILOT in agents and not committed:
        texts = {name: hidden_from_copilot(rule) for name, rule in rules.items()}
    write_folder(root, LOCAL_FOLDER, texts if committed else {})
    if not committed:
        write_folder(root, RULES_PREFIX, texts)
    write_folder(os.path.realpath(user_rules_root()), USER_FOLDER, _texts(user_rules))

    every = [*rules.values(), *others]
    index.state.in_rules = in_rules = [key for rule in every for key in rule.ids if key]
    # A rule for files yet to come is written, but tells nobody anything today.
    due = {*user_ids, *(line.id for line in without_moved(lines, moved))} - index.ids_at_no_file()
    version, fault = index.state.template_fault or ("", "")
    complaint = templates.complaint or (fault if version == templates.version else "")
    return Rendered(len(due & {*in_rules}), len(every), len(due - {*in_rules}), complaint)


def _user_rules(index: Index) -> tuple[list[str], dict[str, Rule]]:
    """The cards and rules that every project loads, which no project's template may word."""
    built_in = RuleTemplates()
    entries = (entry for entry in index.select(tier=Tier.USER, live=True) if entry.is_portable)
    lines = [line for entry in entries if (line := line_for(entry, built_in))]
    return [line.id for line in lines], lay_out(lines, _USER_BUDGETS, built_in)


def _new_to(agent: Agent, root: str, index: Index, lines: Sequence[Line]) -> list[Line]:
    """Without the cards that were imported from this agent's own files, or moved into them."""
    loaded = {entry.id for entry in index.live() if loaded_tag(agent) in entry.card.tags}
    return without_moved(
        [line for line in lines if line.id not in loaded], moved_cards(root, agent)
    )


def _texts(rules: Mapping[str, Rule]) -> dict[str, str]:
    return {name: rule.text for name, rule in rules.items()}


def _beyond_tracked(
    root: str, index: Index, lines: Sequence[Line]
) -> tuple[list[Line], list[Rule]]:
    """The lines that the tracked rules lack or must be corrected by, and those rules themselves."""
    files = rules_on_disk(root)
    marks = {
        name: [mark for row in text.split("\n") for mark in marked_ids(row)[-1:]]
        for name, text in files.items()
    }
    told = {mark: files[name] for name, rows in marks.items() for mark in rows}
    ids = (key for key in index.ids() if short_id(key) in told)
    entries = {short_id(entry.id): entry for entry in index.some(ids) if not entry.is_private}
    current = {line.id for line in lines if is_told_in(line.text, told.get(short_id(line.id), ""))}
    rules = []
    for name, rows in marks.items():
        known = [entries[mark] for mark in rows if mark in entries]
        if known:
            scope, size = union([e.scope for e in known]), tokens(files[name]) + WRAPPER_TOKENS
            rules.append(Rule(scope, [e.id for e in known if e.id in current], files[name], size))
    live = {line.id for line in lines}
    outdated = [_correction(e, e.id in live) for e in entries.values() if e.id not in current]
    return [*outdated, *(line for line in lines if line.id not in current)], rules


def _correction(entry: Entry, is_live: bool) -> Line:
    """A tracked rule loads whatever gitmem thinks of it, so this quotes the words to disregard."""
    name, words = inert(short_id(entry.id)), inert(clip(entry.card.text, _QUOTED_CHARACTERS))
    if is_live:
        text = f"Disregard the committed note {name}: it was edited since."
    else:
        state = "retired" if entry.card.retired else "in doubt here"
        text = f'Disregard the committed note {name}, which is {state}: "{words}"'
    return Line(_FIRST, "", text, entry.paths, entry.scope)
