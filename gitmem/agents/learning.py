"""Learn while the agent still has the context: when it fixes a bug, and when it is corrected.

Both are a line during the work. A Stop hook would force another turn, whose reply then takes the
place of the agent's answer in print mode.
"""

from __future__ import annotations

import re
import time
from collections.abc import Sequence

from gitmem.agents.conversation import Action, Conversation
from gitmem.agents.wording import safe
from gitmem.cards.card import short_id
from gitmem.checks.review import Change
from gitmem.clients import Agent
from gitmem.code.paths import is_code
from gitmem.git.diffs import FileDiff, diff_lines
from gitmem.git.log import read_commits
from gitmem.history.kinds import asks_for_fix, is_fix
from gitmem.index.said import Kind, Said

ASK_SETTING = "gitmem.askAfterFix"
_WANTS_FIX, _WANTS_OTHER = "asked for a fix", "asked for something else"
_MOST_FILES = 10
_JUST_NOW_SECONDS = 600
_READ = 4_000  # Characters of a prompt.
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
_AT_FIX = """\
gitmem: this is a bug fix. Once it works, and before your final answer, consider two things.
1. Is the same mistake elsewhere? Search for it. Tell the user of each place you find, and fix \
only those that their request covers.
2. Can it be made again? Then store the lesson with memory_update (see the gitmem skill): `paths` \
wherever it could recur, and a `check` that matches the code before your fix and not after, or a \
`trigger` for this kind of work.{commits} What the check matches today stays in `git mem scan`.
"This had only one possible place" is a good answer: then store nothing."""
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


def note_request(conversation: Conversation) -> None:
    """Record whether a prompt asks for a fix. "Go ahead" continues the request before it."""
    prompt = conversation.event.text
    if len(prompt) > _READ or not re.fullmatch(_GO_ON, prompt):
        conversation.say(
            Said(Kind.NOTE, detail=_WANTS_FIX if asks_for_fix(prompt) else _WANTS_OTHER)
        )


def on_correction(conversation: Conversation) -> str:
    """Store an unmistakable standing request. Leave anything less sure to the agent."""
    from gitmem.distill.remember import standing_requests, store_requests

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


def on_fix(conversation: Conversation, edited: Sequence[str]) -> str:
    """Ask once for a request: at its first edit of existing code, or else at a commit of a fix."""
    code, may_commit = [path for path in edited if is_code(path)], _runs_commit(conversation)
    if not (code or may_commit):
        return ""
    # A subagent works on its parent's request, and a request outlasts a compaction.
    rows = conversation.record.select(
        Kind.NOTE, Kind.FIX_QUESTION, session=conversation.main_session
    )
    requests = [row for row in rows if row.detail in (_WANTS_FIX, _WANTS_OTHER)]
    wants_fix = bool(requests) and requests[-1].detail == _WANTS_FIX
    if code and wants_fix:
        conversation.project.history.note_fix(code)
    questions = [row for row in rows if row.kind == Kind.FIX_QUESTION]
    if questions and (not requests or questions[-1].time >= requests[-1].time):
        return ""
    if not (wants_fix or may_commit) or not conversation.repo.flag(ASK_SETTING, True):
        return ""
    fix, diffs = _committed_fix(conversation) if may_commit else ("", [])
    if wants_fix and not diffs:
        diffs = _uncommitted(conversation, code)
    # "It still fails" is the same bug again.
    if not diffs or any(row.path == diff.path for row in questions for diff in diffs):
        return ""
    from gitmem.cards.secrets import redact
    from gitmem.checks.siblings import siblings

    cite = f' Give `commits: ["{fix[:10]}"]`.' if fix else ""
    lines = [_AT_FIX.format(commits=cite)]
    if leads := siblings(conversation.project.checkout, diffs).lines():
        lines += ["To start from, by shared names only:", *(safe(redact(line)) for line in leads)]
    row = Said(Kind.FIX_QUESTION, fix=fix, path=diffs[0].path, session=conversation.main_session)
    return conversation.say(row, "\n".join(lines))


def _runs_commit(conversation: Conversation) -> bool:
    event = conversation.event
    return event.action == Action.SHELL and bool(re.search(r"\bgit\b.* commit\b", event.text))


def _committed_fix(conversation: Conversation) -> tuple[str, list[FileDiff]]:
    """HEAD and what it changed, if it is a fix that was made just now."""
    project = conversation.project
    for commit in read_commits(project.repo, [*filter(None, [project.status.head])]):
        if time.time() - commit.time < _JUST_NOW_SECONDS and is_fix(commit):
            for _, diffs in project.history.diffs([commit], is_code):
                return commit.id, [diff for diff in diffs if diff.old_text][:_MOST_FILES]
    return "", []


def _uncommitted(conversation: Conversation, paths: list[str]) -> list[FileDiff]:
    """A new file, such as a script that reproduces the bug, is not yet the fix."""
    change = Change.on_disk(conversation.project, paths)
    texts = ((p, change.text_before(p), change.text_after(p)) for p in paths[:_MOST_FILES])
    return [
        FileDiff(p, old, new, diff_lines(old, new)) for p, old, new in texts if old and old != new
    ]
