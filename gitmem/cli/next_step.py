"""The one thing to do next. A command is named only if it has work to do."""

import os
from collections.abc import Iterator

from gitmem.cards.card import Trust, Verdict, short_id
from gitmem.distill.waiting import distill_step
from gitmem.index.entry import Entry
from gitmem.project import Project
from gitmem.store.location import NOTES_REF, OFFERED
from gitmem.team.automatic import SHARE_SETTING
from gitmem.team.proposals import PROPOSE_JOBS, landed_drafts, only_here, open_proposals
from gitmem.text import count


def next_step(project: Project, *, is_synced: bool = True, open_matches: int = 0) -> str:
    return f"Next: {next(_steps(project, is_synced, open_matches))}."


def _steps(project: Project, is_synced: bool, open_matches: int) -> Iterator[str]:
    """The most pressing first."""
    tally = project.index.tally()
    if not is_synced:
        yield "`git mem sync` reads the history and writes the rules"
    if "gitmem.hooks" not in project.repo.config:
        yield "`git mem init` keeps this current, and connects your agent"
    if open_matches:
        yield f"`git mem scan` lists {count(open_matches, 'line')} that may repeat a past mistake"
    if tally.in_doubt and (rivals := project.index.select(verdicts=[Verdict.CONFLICT])):
        yield f"`git mem show {short_id(rivals[0].id)}` shows a conflict to settle"
    if tally.in_doubt:
        yield "`git mem verify` shows why each card is in doubt"
    if (checked := project.index.state.stale_lines) and checked[2]:
        yield "`git mem verify` lists the hand-written lines to mend"
    if project.policy.shared and project.policy.ref != NOTES_REF:
        yield from _sharing_steps(project)
    elif any(map(_is_worth_review, project.index.select(pending=True))):
        yield "`git mem review` walks through the drafts"
    if tally.outdated:
        yield "`git mem tidy` retires the drafts that are no longer mined"
    if step := distill_step(project):
        yield step
    if tally.gone:
        yield "`git mem verify` shows the cards whose code is not here"
    if tally.live:
        yield "`git mem list` shows what agents are told"
    yield "put a line such as `Gotcha: …` or `Decision: …` in a commit message, to make a card"


def _is_worth_review(draft: Entry) -> bool:
    would_be_told = draft.is_renderable or draft.waits_for_pattern
    return would_be_told and draft.verdict.is_true and draft.trust != Trust.FOREIGN


def _sharing_steps(project: Project) -> Iterator[str]:
    repo, proposals = project.repo, open_proposals(project)
    # What was proposed from this clone is for someone else to review.
    if waiting := sum(not repo.resolve(OFFERED + offer.name) for offer in proposals):
        yield f"`git mem review` decides {count(waiting, 'proposal')}"
    has_job = any(os.path.exists(os.path.join(repo.root, path)) for path in PROPOSE_JOBS.values())
    if not (proposals or has_job) and landed_drafts(project):
        yield "`git mem propose --landed` offers the merged lessons for review"
    own = only_here(project)
    if any(not entry.pending for entry in own):
        yield "`git mem push` shares what you accepted"
    if own and not repo.flag(SHARE_SETTING):
        yield "`git mem propose` offers yours for review"
