"""Say what waits to be shared or reviewed. A command is suggested only if it has work to do."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable

from gitmem.cards.card import Card, Trust, short_id
from gitmem.cli.output import say
from gitmem.project import Project
from gitmem.store.location import NOTES_REF, OFFERED
from gitmem.team.automatic import SHARE_SETTING, last_failure
from gitmem.team.proposals import PROPOSE_JOBS, open_proposals
from gitmem.team.unshared import landed_drafts, only_here
from gitmem.text import count, one_line


def sharing_rows(project: Project) -> dict[str, str]:
    """For `status`."""
    own = len(only_here(project)) if project.policy.remote else 0
    waiting = ", ".join(proposal.branch for proposal in open_proposals(project))
    return {
        "Unshared": f"{count(own, 'card')} of yours, only in this clone" if own else "",
        "Stuck": (failure := last_failure(project.repo)) and f"in the background: {failure}",
        "Waiting": waiting and f"for `git mem review`: {waiting}",
    }


def sharing_steps(project: Project) -> list[str]:
    """For the line that begins "Next:"."""
    if not project.policy.shared or project.policy.ref == NOTES_REF:
        drafts = project.index.select(pending=True)
        is_due = any(
            e.verdict.is_true and e.trust != Trust.FOREIGN and e.is_renderable for e in drafts
        )
        return ["`git mem review` walks through the drafts"] if is_due else []
    proposals, own = open_proposals(project), only_here(project)
    # What was proposed from this clone is for someone else to review.
    waiting = sum(not project.repo.resolve(OFFERED + offer.name) for offer in proposals)
    has_job = any(os.path.exists(os.path.join(project.repo.root, p)) for p in PROPOSE_JOBS.values())
    steps = {
        f"`git mem review` decides {count(waiting, 'proposal')}": waiting,
        "`git mem propose --landed` offers the merged lessons for review": (
            not (proposals or has_job) and landed_drafts(project)
        ),
        "`git mem push` shares what you accepted": any(not entry.pending for entry in own),
        "`git mem propose` offers yours for review": (
            any(entry.pending for entry in own) and not project.repo.flag(SHARE_SETTING)
        ),
    }
    return [step for step, is_due in steps.items() if is_due]


def say_unsent_workflows(paths: Collection[str]) -> None:
    if paths:
        say(
            f"Left out {', '.join(sorted(paths))}: this login may not push workflows. "
            "Give it that scope (`gh auth refresh -s workflow`) or use ssh, and run this again."
        )


def say_code_in(cards: Iterable[Card]) -> None:
    """An example or a pattern is shared as it is, and may have been copied from unpushed code."""
    for card in cards:
        parts = {
            "example": card.example,
            "check": card.check and card.check.describe(),
            "trigger": card.trigger,
        }
        for name in filter(parts.get, parts):
            say(f"{short_id(card.id)} is shared with its {name}: {one_line(str(parts[name]))}")
