"""After an edit: say if it undid a fix, put a card in doubt, or left a coupled file out."""

from __future__ import annotations

from gitmem.agents.conversation import Conversation
from gitmem.agents.event import Action, Reply
from gitmem.checks.review import (
    COUPLING,
    DOUBT,
    STALE_LINE,
    UNDOES_FIX,
    Change,
    Remark,
    review_change,
)

_MOST_REMARKS = 3


def after_tool(conversation: Conversation) -> Reply:
    event, paths, changed = conversation.event, conversation.paths, list[str]()
    if event.action not in (Action.WRITE, Action.EDIT, Action.SHELL):
        return Reply("")
    # A script or `git apply` names no file, and a patch may have more than `paths` keeps.
    project = conversation.last_seen
    if (event.action == Action.SHELL or event.files[1:]) and (last := project.index.state.indexed):
        changed = [path for path, _ in project.status.dirty.items() - last.code.dirty.items()]
    if not (paths := sorted({*paths, *changed})):
        return Reply("")
    watching = project.index.some(project.index.watching(paths))
    # After a command, this also spares the next hook a second look at the same changes.
    if watching or changed or not project.index.state.indexed:
        project = conversation.project
    change = Change.on_disk(project, paths, [entry.id for entry in watching if entry.live])
    remarks = review_change(change)
    if used := [e.id for e in change.entries if e.live and conversation.first_time(f"used {e.id}")]:
        from gitmem.search.importance import WORKED_ON, record_use

        record_use(project.repo, used, WORKED_ON)
    return Reply(_worded(conversation, remarks) if remarks else "")


def _worded(conversation: Conversation, remarks: list[Remark]) -> str:
    from gitmem.agents.questions import ask_after_edit
    from gitmem.agents.wording import safe

    parts = []
    for rule in (UNDOES_FIX, COUPLING, STALE_LINE):
        keyed = {f"{rule} {r.commit or r.headline}": r for r in remarks if r.rule == rule}
        for key in [key for key in keyed if key not in conversation.told][:_MOST_REMARKS]:
            conversation.mark_told([key])
            lines = (keyed[key].headline, *keyed[key].details)
            parts.append("gitmem: " + "\n".join(safe(line, 500) for line in lines))
    doubted = [remark.entry for remark in remarks if remark.rule == DOUBT and remark.entry]
    return "\n\n".join(filter(None, [*parts, ask_after_edit(conversation, doubted)]))
