"""After an edit, by a tool or a shell command: word the review of the change for the agent."""

from __future__ import annotations

from gitmem.agents.conversation import Action, Conversation, Reply, joined
from gitmem.agents.wording import safe
from gitmem.checks.review import (
    COUPLING,
    DOUBT,
    STALE_LINE,
    UNDOES_FIX,
    Change,
    Remark,
    review_change,
)
from gitmem.index.said import Kind, Said

_MOST_OF_A_KIND = {UNDOES_FIX: 2, COUPLING: 3, STALE_LINE: 3}


def after_tool(conversation: Conversation) -> Reply:
    if not (paths := _edited(conversation)):
        return Reply()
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
    return Reply(joined(*_worded(conversation, remarks), _on_doubts(conversation, remarks)))


def _edited(conversation: Conversation) -> list[str]:
    event, project = conversation.event, conversation.project
    if event.action in (Action.WRITE, Action.EDIT) and not event.error:
        return conversation.all_paths
    if event.action != Action.SHELL:
        return []
    # A script or `git apply` names no file, and a command that names one may only have read it.
    last, dirty = project.index.state.indexed, project.status.dirty
    seen = last.code.dirty if last else {}
    return [path for path in dirty if dirty[path] != seen.get(path) or path in conversation.paths]


def _worded(conversation: Conversation, remarks: list[Remark]) -> list[str]:
    parts = []
    for rule, most in _MOST_OF_A_KIND.items():
        alike = {remark.as_said().key: remark for remark in remarks if remark.rule == rule}
        new = [remark for remark in alike.values() if not conversation.has_said(remark.as_said())]
        for remark in new[:most]:
            lines = (safe(line, 500) for line in (remark.headline, *remark.details))
            parts.append(conversation.say(remark.as_said(), "gitmem: " + "\n".join(lines)))
    return parts


def _on_doubts(conversation: Conversation, remarks: list[Remark]) -> str:
    if not (doubted := [r.entry for r in remarks if r.rule == DOUBT and r.entry]):
        return ""
    from gitmem.agents.questions import ask_after_edit

    return ask_after_edit(conversation, doubted)
