"""After a tool: word the review of what it changed, and ask about a fix or recall an error."""

import re
from collections import Counter

from gitmem.agents.conversation import (
    MAX_CHARACTERS,
    WANTS_FIX,
    WANTS_OTHER,
    Action,
    Conversation,
    Reply,
    joined,
    safe,
)
from gitmem.checks.review import DOUBT, REPEATS_MISTAKE, TRIGGER, Change, Remark, review_change
from gitmem.index.said import Kind, Said

_MOST_OF_A_KIND = 2  # The rest are told at the next edit of the file.
_MOST_MATCHES = 5
_ROOM = MAX_CHARACTERS // 2
_OPENINGS = {REPEATS_MISTAKE: "this repeats a known mistake.", TRIGGER: "a lesson on such code."}
_IF_HARMLESS = 'Mend it. If it is harmless here: `git mem scan --dismiss PATH:LINE --why "…"`.'


def after_tool(conversation: Conversation) -> Reply:
    changed, named = _edited(conversation)
    review = _review(conversation, sorted({*changed, *named})) if changed or named else ""
    # The question waits for a reply that has room for it.
    return Reply(joined(review, _on_fix(conversation, changed) if len(review) < _ROOM else ""))


def on_failure(conversation: Conversation) -> Reply:
    """Even a card that was told before is worth one reminder at the error that it records."""
    if not conversation.event.error:
        return Reply()
    from gitmem.search.strong import for_error

    found = for_error(conversation.refreshed().index, conversation.event.error)[:_MOST_OF_A_KIND]
    news = [entry for entry in found if not conversation.has_said(Said(Kind.REMINDER, entry.id))]
    return Reply(conversation.tell(news, "that record this error", kind=Kind.REMINDER))


def _review(conversation: Conversation, paths: list[str]) -> str:
    project = conversation.project
    watching = project.index.some(project.index.watching(paths))
    # After a command, this also spares the next hook a second look at the same changes.
    if watching or conversation.event.action == Action.SHELL or not project.index.state.indexed:
        conversation.refreshed()
    change = Change.on_disk(project, paths, [entry.id for entry in watching if entry.live])
    remarks = review_change(change)
    for entry in change.entries:
        if entry.live and entry.is_renderable:
            conversation.first_time(Said(Kind.WORKED_ON, entry.id))
    worded = _worded(conversation, change, remarks)
    if not (doubted := [r.entry for r in remarks if r.rule == DOUBT and r.entry]):
        return worded
    from gitmem.agents.questions import ask_about_doubts

    return joined(worded, ask_about_doubts(conversation, doubted, edited=True))


def _edited(conversation: Conversation) -> tuple[list[str], list[str]]:
    """The files that the tool changed, and those that it may have changed or only read."""
    event, project = conversation.event, conversation.project
    if event.action in (Action.WRITE, Action.EDIT) and not event.error:
        return conversation.all_paths, []
    if event.action != Action.SHELL:
        return [], []
    # A script or `git apply` names no file.
    last, dirty = project.index.state.indexed, project.status.dirty
    changed = [path for path in dirty if last and dirty[path] != last.code.dirty.get(path)]
    return changed, [path for path in conversation.paths if path in dirty]


def _worded(conversation: Conversation, change: Change, remarks: list[Remark]) -> str:
    """Each remark is made once in a conversation."""
    parts: list[str] = []
    made = Counter[str]()
    for remark in remarks:
        most = _MOST_MATCHES if remark.rule == REPEATS_MISTAKE else _MOST_OF_A_KIND
        if remark.rule == DOUBT or made[remark.rule] == most or sum(map(len, parts)) > _ROOM:
            continue
        if not conversation.has_said(row := remark.as_said()):
            made[remark.rule] += 1
            parts.append(conversation.say(row, "\n".join(_lines(change, remark))))
    return joined(*parts)


def _lines(change: Change, remark: Remark) -> list[str]:
    details = [safe(detail, 500) for detail in remark.details]
    if remark.rule not in _OPENINGS:
        return [f"gitmem: {safe(remark.headline, 500)}", *details]
    from gitmem.cards.secrets import redact

    code = change.text_after(remark.path).split("\n")[remark.line - 1 : remark.line]
    lines = [
        f"gitmem: {safe(remark.path)}:{remark.line}: {_OPENINGS[remark.rule]}",
        *(f"> {safe(redact(line[:1000]), 160)}" for line in code),
        safe(remark.message, 900),
        *details,
    ]
    return [*lines, _IF_HARMLESS] if remark.rule == REPEATS_MISTAKE else lines


def _on_fix(conversation: Conversation, edited: list[str]) -> str:
    event = conversation.event
    commits = event.action == Action.SHELL and bool(re.search(r"\bgit\b.* commit\b", event.text))
    if not (edited or commits):
        return ""
    # A subagent works on its parent's request, and a request outlasts a compaction.
    session = conversation.main_session
    rows = conversation.record.select(Kind.NOTE, Kind.FIX_QUESTION, session=session)
    rows = [row for row in rows if row.kind != Kind.NOTE or row.detail in (WANTS_FIX, WANTS_OTHER)]
    requests = [row.detail for row in rows if row.kind == Kind.NOTE]
    fixing = edited if requests[-1:] == [WANTS_FIX] else []
    if fixing and (head := conversation.repo.objects.describe("HEAD")):
        from gitmem.history.commits import History

        History(conversation.repo, head[0]).note_fix(fixing)
    if not (fixing or commits) or (rows and rows[-1].kind == Kind.FIX_QUESTION):
        return ""
    from gitmem.agents.questions import ask_at_fix

    return ask_at_fix(conversation, fixing, commits=commits, asked={row.path for row in rows})
