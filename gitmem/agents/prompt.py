"""At a prompt: bring the cards and fixes that it bears on, and learn from a correction."""

import os
import re

from gitmem.agents.before_tool import left_to_the_hook
from gitmem.agents.conversation import WANTS_FIX, WANTS_OTHER, Conversation, Reply, joined, safe
from gitmem.cards.card import short_id
from gitmem.cards.scope import scope_of
from gitmem.clients import Agent
from gitmem.distill.remember import standing_requests, store_requests
from gitmem.guard.fixes import guarded_fixes
from gitmem.history.kinds import asks_for_fix
from gitmem.index.entry import Entry
from gitmem.index.said import Kind, Said
from gitmem.search.strong import bug_matcher, for_prompt

_MOST_BY_WORDS = 3
_MOST_BY_PLACE = 6
_MOST_PLACES = 5
_READ = 4_000  # Characters of a prompt.
_BARE_NAME = r"\b\w[\w-]*(?=`| (?:folder|directory|package|module)\b)"
_PATH = r"(@?)([\w.:\\/\[\]-]*(?:[/\\][\w\[\]-]*|\w\.[A-Za-z]\w*))"  # With a slash or an extension.
_GO_ON = (
    r"(?i)\W*(?:(?:yes|yep|y|ok(?:ay)?|sure|please|go (?:ahead|on)|do (?:it|that)|proceed|continue"
    r"|sounds good|好的?|是的?|[继繼][续續])\W*)+"
)
_CORRECTS = (
    r"(?im)\b(?:from now on|going forward|in (?:the )?future,|next time,|how many times"
    r"|(?:I|we)(?:'ve| have)? (?:already |just )?(?:told|asked) you|I (?:already|just) said"
    r"|(?:as|like) I said|you keep \w+ing|stop (?:using|doing|adding|running|editing)"
    r"|that(?:'s| is) not how we|we (?:never|always|(?:don't|do not|only) (?:use|do|edit|allow))"
    r"|(?:don't|do not) ever"
    r"|review(?:er)?(?:'s)? (?:comments?|said|says|wrote|left|asked|feedback))"
    r"|(?:^|[.!?:] )(?:please )?(?:never(?! mind)|always) \w"
    r"|^\W*(?:no|nope|wrong)[,.!] +(?:please )?(?:we|use|don't|do not|never|always|you)\b"
    r"|^\W*nit:|```suggestion|以[后後](?:都|不|别|請|请)|我(?:说|說)[过過]|跟你[说說][过過]|一律"
)
_AT_CORRECTION = """\
gitmem: if the user is correcting you, or stating a rule that outlasts this task, store it with \
memory_update or `git mem add --tier personal`: tier `personal`, in their terms, with the `paths` \
that it concerns. {check} Tell them in one line. If it is only about this task, store nothing."""
_STORED = """\
gitmem: stored as personal card {id}, as the user asked: "{text}" Tell them in one line; `git mem \
forget {id}` undoes it. If it concerns only some files, give it `paths` with memory_update and its \
`id`. {check}"""
_ADD_A_CHECK = (
    'Where a pattern can catch the mistake, add a `check`: {"match": REGEX} for code, or '
    '{"command": REGEX} to stop a shell command.'
)


def on_prompt(conversation: Conversation) -> Reply:
    conversation.refreshed()
    stored = ""
    # A client also sends its own notices as prompts, such as that a background task has ended.
    if not re.match(r"\s*<[a-z]+-[a-z-]+[ >]", conversation.event.text):
        _note_request(conversation)
        stored = _on_correction(conversation)  # First, so that a card made of it is no news.
    return Reply(joined(_cards_for(conversation), _fixed_before(conversation), stored))


def _note_request(conversation: Conversation) -> None:
    """Record whether a prompt asks for a fix. "Go ahead" continues the request before it."""
    prompt = conversation.event.text
    if len(prompt) > _READ or not re.fullmatch(_GO_ON, prompt):
        conversation.say(Said(Kind.NOTE, detail=WANTS_FIX if asks_for_fix(prompt) else WANTS_OTHER))


def _on_correction(conversation: Conversation) -> str:
    """Store an unmistakable standing request. Leave anything less sure to the agent."""
    prompt, project = conversation.event.text, conversation.project
    requests = list(standing_requests(prompt))
    # Other clients may put a file's text, or another agent's, in what they call the prompt.
    if requests and conversation.event.agent == Agent.CLAUDE:
        told: list[str] = []
        for entry in project.index.some(store_requests(project, requests)):
            words = {"id": short_id(entry.id), "text": safe(entry.card.text, 600)}
            said = _STORED.format(**words, check="" if told else _ADD_A_CHECK).strip()
            told.append(conversation.say(Said(Kind.ANNOUNCED, entry.id), said))
            conversation.note_known([entry.id])
        return "\n".join(told)
    if requests or re.search(_CORRECTS, prompt[:_READ].replace("’", "'")):
        return conversation.say(Said(Kind.CORRECTION), _AT_CORRECTION.format(check=_ADD_A_CHECK))
    return ""


def _cards_for(conversation: Conversation) -> str:
    event, index = conversation.event, conversation.project.index
    by_place = _at_named_places(conversation)
    matches = [e for e in for_prompt(index, event.text) if e.is_renderable or e.waits_for_pattern]
    # A rule without paths is in the context from the start.
    loaded = set(index.state.in_rules or ()) if matches and event.loads_rules else set()
    by_words = conversation.untold(e for e in matches if e.scope.patterns or e.id not in loaded)
    news = conversation.untold([*by_words[:_MOST_BY_WORDS], *by_place[:_MOST_BY_PLACE]])
    return conversation.tell(news, "that may bear on this request")


def _at_named_places(conversation: Conversation) -> list[Entry]:
    """The untold cards on the files and folders that a prompt names, most important first."""
    index, root, found = conversation.project.index, conversation.repo.root, []
    prompt = conversation.event.text[:_READ]
    named = [pair for word in prompt.split() for pair in re.findall(_PATH, word[:300])]
    named += [("", name) for name in re.findall(_BARE_NAME, prompt)]
    places = {path: bool(sign) for sign, name in named for path in _resolved(conversation, name)}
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
    if re.match(r"[/\\]{2}", name):  # On Windows, to look for it would contact that host.
        return []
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
