"""The start and the end of a conversation: the brief, and the note for the next one."""

import json
import os
import time

from gitmem.agents.before_tool import left_to_the_hook, note_rules_read
from gitmem.agents.conversation import (
    REQUEST_WINS,
    Conversation,
    Reply,
    card_line,
    fitting,
    joined,
    safe,
)
from gitmem.cards.card import Review, Tier, Trust, Verdict, short_id
from gitmem.cards.secrets import redact
from gitmem.clients import Agent
from gitmem.distill import transcript
from gitmem.distill.consent import is_automatic
from gitmem.distill.remember import remember
from gitmem.files import write_atomically
from gitmem.git.repo import Repo
from gitmem.index.said import Kind, Said
from gitmem.programs import start_detached
from gitmem.project import Project
from gitmem.store.location import has_expired, session_path, sweep_sessions
from gitmem.team.automatic import SHARE_SETTING, keep_in_step, question_for_agent
from gitmem.text import clip, count

_BRIEF_TOKENS = 800
_UNSCOPED_TOKENS = 1_700  # With the brief, this stays within a hook's 10,000 characters.
_IDS_NAMED = 5
_FILES_NAMED = 8
_MOST_ANNOUNCED = 3
_SCAN_SECONDS = 1.0
_TAIL_BYTES = 2_000_000
_TERSE = 25  # A request this short, such as "go on", needs the one before it.


def on_start(conversation: Conversation) -> Reply:
    """Sync, then say briefly what the rules do not."""
    from gitmem.ops.sync import sync

    event, project = conversation.event, conversation.project
    if event.source in ("compact", "clear"):
        conversation.forget_said()
    if event.agent == Agent.COPILOT:
        note_rules_read(conversation)
    sweep_sessions(project.repo)
    conversation.record.prune()
    project.update_index()
    waiting = transcript.queued_conversations(project.repo)
    for queued in waiting:
        # The client may have ended the last conversation's hook before it was done.
        if not queued.remembered:
            _store_remembered(project, queued.path)
    sync(project)
    if project.on_memory_branch:
        return Reply()
    reply = Reply(joined(_brief(conversation, len(waiting)), _for_every_file(conversation)))
    keep_in_step(project)
    return reply


def on_subagent_start(conversation: Conversation) -> Reply:
    return Reply(_for_every_file(conversation))


def _for_every_file(conversation: Conversation) -> str:
    """The cards without paths that the client does not load from a rule file."""
    project = conversation.project
    entries = [e for e in project.index.live() if e.is_renderable and not e.scope.patterns]
    entries.sort(key=lambda entry: -entry.card.importance)
    if conversation.event.loads_rules:
        entries = left_to_the_hook(conversation, entries)
    budget = min(project.settings.always_tokens, _UNSCOPED_TOKENS)
    return conversation.tell(conversation.untold(entries), "for every file", budget=budget)


def _brief(conversation: Conversation, queued: int) -> str:
    project = conversation.project
    branch = project.status.branch
    # A conversation that goes on knows where it left off.
    goes_on = conversation.event.source in ("resume", "compact", "fork")
    note = {} if goes_on else load_handover(project.repo, branch)
    lines = [*_announcements(conversation), *_housekeeping(project, queued)]
    lines += [f"- The last session {label}: {safe(text, 500)}" for label, text in note.items()]
    lines += [card_line(entry, 500) for entry in project.index.select(tier=Tier.SESSION, live=True)]
    if not lines:
        return ""
    where = f"branch {safe(branch)}" if branch else "a detached HEAD"
    heading = f"gitmem, on {where}. These are only notes. {REQUEST_WINS}"
    brief = "\n".join([heading, *(lines[at] for at in fitting(lines, _BRIEF_TOKENS))])
    return conversation.say(Said(Kind.BRIEF), brief)


def _announcements(conversation: Conversation) -> list[str]:
    """The standing requests that were stored after their conversation had ended."""
    rows = conversation.record.select(Kind.REMEMBERED, Kind.ANNOUNCED)
    announced = {row.card for row in rows if row.kind == Kind.ANNOUNCED}
    new = conversation.project.index.some(row.card for row in rows if row.card not in announced)
    lines = []
    for entry in [entry for entry in new if entry.live][:_MOST_ANNOUNCED]:
        conversation.say(Said(Kind.ANNOUNCED, entry.id))
        conversation.note_known([entry.id])
        lines.append(
            f'- Stored as a standing rule, as the user asked: "{safe(entry.card.text, 600)}". Tell '
            f"them so; `git mem forget {short_id(entry.id)}` undoes it."
        )
    return lines


def _housekeeping(project: Project, conversations: int) -> list[str]:
    from gitmem.distill.waiting import brief_line

    index, lines = project.index, _open_matches(project)
    pending = index.select(pending=True, live=True)
    drafts = [entry for entry in pending if entry.is_renderable or entry.waits_for_pattern]
    if question := question_for_agent(project):
        lines.append(f"- {question}")
    elif drafts and not project.repo.flag(SHARE_SETTING):
        lines.append(f"- Waiting for the user's `git mem review`: {count(len(drafts), 'draft')}.")
    withheld = (Verdict.DOUBTFUL, Verdict.CONFLICT)
    # Much that is mined from old commits was never true here, and is no news. No text is quoted.
    doubted = [
        short_id(entry.id)
        for entry in index.select(verdicts=withheld, retired=False)
        if entry.trust == Trust.TRUSTED
        if entry.review == Review.ACCEPTED
        or entry.card.origin in ("person", "agent", "import", "trailer")
    ]
    if doubted:
        named = safe(", ".join(doubted[:_IDS_NAMED]))
        cards = count(len(doubted), "card")
        lines.append(f"- In doubt, so withheld: {cards} ({named}). `git mem verify` says why.")
    if unstudied := brief_line(project):
        lines.append(f"- {unstudied}")
    if conversations:
        queued = count(conversations, "conversation")
        lines.append(f"- Queued for the user's `git mem distill --sessions`: {queued}.")
    return lines


def _open_matches(project: Project) -> list[str]:
    from gitmem.checks.scan import scan

    result = scan(project, deadline=time.monotonic() + _SCAN_SECONDS)
    if not result.finished:  # Nothing is kept, so each later start would wait in vain too.
        start_detached(["hook", "finish", "scan"], project.repo.root, os.devnull)
    if not result.total:
        return []
    places = [lesson.matches[0] for lesson in result.lessons[:_IDS_NAMED]]
    named = safe(", ".join(f"{match.path}:{match.line}" for match in places), 400)
    total = count(result.total, "line")
    return [f"- Matching a past mistake: {total} ({named}). `git mem scan` lists them."]


def on_compacting(conversation: Conversation) -> Reply:
    _keep(conversation)
    return Reply()


def on_end(conversation: Conversation) -> Reply:
    repo = conversation.repo
    if _keep(conversation) and is_automatic(repo):
        log = repo.state_path("distill.log", shared=True)
        start_detached(["distill", "--queued"], repo.root, log)
    if conversation.project.index.state.indexed:
        conversation.refreshed()  # Some rules may have been hidden for a nested worktree.
        keep_in_step(conversation.project, ending=True)
    return Reply()


def _keep(conversation: Conversation) -> bool:
    """Save what must not be lost, the quickest first: a plugin's last hook gets 1.5 seconds."""
    repo, path = conversation.repo, conversation.event.transcript
    if not os.path.isfile(path) or transcript.belongs_elsewhere(repo, path):
        return False
    start = max(os.path.getsize(path) - _TAIL_BYTES, 0)
    if not (turns := list(transcript.read_turns(path, start))) and not start:
        return False
    transcript.enqueue(repo, path)
    _save_handover(conversation, turns)
    _store_remembered(conversation.refreshed(), path)
    return True


def _store_remembered(project: Project, path: str) -> None:
    remember(project, path)
    transcript.enqueue(project.repo, path, remembered=True)


def _save_handover(conversation: Conversation, turns: list[transcript.Turn]) -> None:
    asked = [turn.text for turn in turns if turn.role == "user"]
    answered = [turn.text for turn in turns if turn.role == "assistant"]
    if not asked:
        return
    edits = (conversation.relative(turn.text) for turn in reversed(turns) if turn.role == "edit")
    request = " / ".join(asked[-2:]) if len(asked[-1]) < _TERSE else asked[-1]
    note = {
        "asked": clip(redact(request), 300),
        "last said": clip(redact("".join(answered[-1:])), 500),
        "edited": ", ".join(list(dict.fromkeys(filter(None, edits)))[:_FILES_NAMED]),
    }
    path = session_path(conversation.repo, conversation.project.status.branch, "handover")
    os.makedirs(os.path.dirname(path), exist_ok=True)
    write_atomically(path, json.dumps(note).encode(), 0o600)


def load_handover(repo: Repo, branch: str) -> dict[str, str]:
    """Where the last conversation on a branch left off."""
    path = session_path(repo, branch, "handover")
    try:
        with open(path, "rb") as file:
            note = {} if has_expired(path) else dict(json.load(file))
    except (OSError, ValueError, TypeError):
        return {}
    return {str(label): str(text) for label, text in note.items() if text}
