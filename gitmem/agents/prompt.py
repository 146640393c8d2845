"""When the user types a prompt, or a tool fails: speak if the words match a card or a past fix."""

from __future__ import annotations

import os
import re

from gitmem.agents.before_tool import left_to_the_hook, remind
from gitmem.agents.conversation import Conversation, Reply, joined
from gitmem.agents.learning import note_request, on_correction
from gitmem.agents.wording import placed_line, safe
from gitmem.cards.scope import scope_of
from gitmem.guard.fixes import guarded_fixes
from gitmem.index.entry import Entry
from gitmem.index.said import Kind, Said
from gitmem.search.strong import bug_matcher, for_error, for_prompt

_MOST_BY_WORDS = 3
_MOST_BY_PLACE = 6
_MOST_PLACES = 5
_READ = 4_000  # Characters of a prompt.
_FOLDER_WORDS = r"(?=`| (?:folder|directory|package|module)\b)"
# A word with a slash or an extension, or a bare one that is marked as a name.
_PLACE = rf"(@?)([\w.:\\/\[\]-]*(?:[/\\][\w\[\]-]*|\w\.[A-Za-z]\w*)|[\w-]+{_FOLDER_WORDS})"


def on_prompt(conversation: Conversation) -> Reply:
    conversation.refreshed()
    stored = ""
    # A client also sends its own notices as prompts, such as that a background task has ended.
    if not re.match(r"\s*<[a-z]+-[a-z-]+[ >]", conversation.event.text):
        note_request(conversation)
        stored = on_correction(conversation)  # First, so that a card made of it is no news.
    return Reply(joined(_cards_for(conversation), _fixed_before(conversation), stored))


def on_failure(conversation: Conversation) -> Reply:
    found = for_error(conversation.refreshed().index, conversation.event.error)
    return Reply(remind(conversation, found, "that record this error"))


def _cards_for(conversation: Conversation) -> str:
    event, index = conversation.event, conversation.project.index
    by_place = _at_named_places(conversation)
    matches = [e for e in for_prompt(index, event.text) if e.is_renderable or e.waits_for_pattern]
    # A rule without paths is in the context from the start.
    loaded = set(index.state.in_rules or ()) if matches and event.loads_rules else set()
    by_words = conversation.untold(e for e in matches if e.scope.patterns or e.id not in loaded)
    news = conversation.untold([*by_words[:_MOST_BY_WORDS], *by_place[:_MOST_BY_PLACE]])
    return conversation.tell(news, "that may bear on this request", line_for=placed_line)


def _at_named_places(conversation: Conversation) -> list[Entry]:
    """The untold cards on the files and folders that a prompt names, most important first."""
    index, root, found = conversation.project.index, conversation.repo.root, []
    words = (word for word in conversation.event.text[:_READ].split() if len(word) < 300)
    places: dict[str, bool] = {}
    for sign, name in (pair for word in words for pair in re.findall(_PLACE, word)):
        places |= dict.fromkeys(_resolved(conversation, name), bool(sign))
    for name in re.findall(rf"\b[\w-]+{_FOLDER_WORDS}", conversation.event.text[:_READ]):
        places |= dict.fromkeys(_resolved(conversation, name), False)
    for path, is_attached in list(places.items())[:_MOST_PLACES]:
        is_folder = os.path.isdir(os.path.join(root, path))
        entries = index.near([scope_of([f"/{path}/"], bool)]) if is_folder else []
        entries = [entry for entry in entries if entry.scope.is_plain] + index.covering(path)
        entries = [e for e in entries if e.live and e.is_renderable and e.scope.patterns]
        if is_attached and not is_folder and conversation.event.loads_rules:
            # `@file` loads that file's rules.
            left = left_to_the_hook(conversation, entries)
            conversation.note_known(entry.id for entry in entries if entry not in left)
        found += entries
    return sorted(conversation.untold(found), key=lambda entry: -entry.card.importance)


def _resolved(conversation: Conversation, name: str) -> list[str]:
    """What a name may mean: from the agent's folder, from the root, or one file anywhere."""
    for folder in (conversation.event.cwd, conversation.repo.root):
        full = os.path.join(folder, name)
        if os.path.exists(full) and (path := conversation.relative(full)):
            return [path]
    if not re.search(r"\w\.[A-Za-z]\w*$", name):
        return []
    files = [file for file in conversation.project.checkout.files if file.endswith(f"/{name}")]
    return files if len(files) == 1 else []


def _fixed_before(conversation: Conversation) -> str:
    if not (match := bug_matcher(conversation.event.text)):
        return ""
    fixes = guarded_fixes(conversation.project, lambda fix: match(fix.subject))
    fix, paths = max(fixes, key=lambda found: match(found[0].subject), default=(None, []))
    if not (fix and fix.subject) or conversation.has_said(Said(Kind.PAST_FIX, fix=fix.commit)):
        return ""
    name, where = fix.commit[:10], safe(", ".join(paths[:3]))
    return conversation.say(
        Said(Kind.PAST_FIX, fix=fix.commit),
        f'gitmem: a bug like this was fixed before, in {name}, "{safe(fix.subject)}". That fix '
        f"stands in {where}; `git show {name}` has it.",
    )
