"""Store what passed the checks. Each step can be repeated, so a killed run loses nothing."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from gitmem.cards.card import Card, Review, Trust, short_id
from gitmem.cards.likeness import same_lesson
from gitmem.cards.merge import id_of
from gitmem.cards.secrets import redact
from gitmem.distill import proposals
from gitmem.distill.job import TASKS, ModelReply
from gitmem.distill.lookups import lookup_job
from gitmem.distill.proposals import Draft, Proposal, try_drafts
from gitmem.distill.transcript import dequeue, read_turns
from gitmem.distill.waiting import Progress, progress
from gitmem.errors import GitmemError
from gitmem.index.entry import Entry
from gitmem.index.job_log import Job, JobInput, JobLog
from gitmem.ops.add import add_derived
from gitmem.ops.confirm import confirm
from gitmem.ops.edit import forget, retire_drafts, revise
from gitmem.project import Project
from gitmem.search.importance import OPENED, record_use
from gitmem.text import clip, count
from gitmem.verify.capture import capture

_MOST_PER_JOB = 40
_SUMMARY_CHARACTERS = 2_000


@dataclass
class Outcome:
    """What one run has done so far."""

    answers: int = 0
    new: list[tuple[Entry, int]] = field(default_factory=list)  # With how many files it covers.
    changed: list[str] = field(default_factory=list)  # Remarks, and what was done to other cards.
    dropped: list[str] = field(default_factory=list)
    following: list[str] = field(default_factory=list)  # The jobs of look-ups that were made.
    bugs: list[str] = field(default_factory=list)  # The open matches of the new cards' checks.
    progress: Progress | None = None  # Once a job of fixes has been stored.
    input_tokens: int = 0
    output_tokens: int = 0

    def lines(self) -> list[str]:
        """For the user: each card learned, changed or dropped, the totals, and the bugs."""
        learned = [
            f"{short_id(entry.id)}  {entry.card.text}\n         at "
            + (
                f"{', '.join(entry.paths)} ({count(files, 'file')})"
                if entry.paths
                else "every file"
            )
            for entry, files in self.new
        ]
        summary = f"Read {count(self.answers, 'answer')}: {count(len(self.new), 'new card')}."
        if unreviewed := sum(entry.trust != Trust.TRUSTED for entry, _ in self.new):
            summary += f" Withheld until `git mem review`, as from others' commits: {unreviewed}."
        if self.progress and self.progress.fixes:
            summary += f" {self.progress}"
        lines = [*learned, *self.changed, *self.dropped, summary]
        if self.bugs:
            places = count(len(self.bugs), "place")
            lines += [f"The same mistakes seem to be at {places} in today's code:", *self.bugs]
            lines.append("`git mem scan` shows the matches, with their lessons and earlier fixes.")
        return lines

    def drop(self, text: object, cause: str) -> None:
        self.dropped.append(f'Dropped "{clip(str(text), 60)}": {cause.rstrip(".")}.')


def receive(log: JobLog, job: Job, reply: ModelReply) -> None:
    """Save an answer before anything else is done with it."""
    log.save_answer(job, _without_secrets(reply.data), reply.failure)


def store_answered(
    project: Project, log: JobLog, outcome: Outcome, *, can_resend: bool = False
) -> None:
    """Check and store every saved answer, and mark its input done.

    An agent `can_resend` a card that was dropped. Any other model gets a second round for that.
    """
    for job, data, failure in log.answered():
        listed = data.get(TASKS[job.task].answers_in) if isinstance(data, dict) else None
        if not (failure or (type(listed) is list and all(type(item) is dict for item in listed))):
            failure = "the answer does not follow the schema"
        found = (listed or [])[:_MOST_PER_JOB] if not failure else []
        if failure:
            outcome.dropped.append(f"No card from job {job.id}: {failure}. See --retry-failed.")
        elif job.task == "recheck":
            _store_verdict(project, job, found[0] if found else {}, outcome)
        elif job.task == "transcript":
            _store_from_conversation(project, job, found, outcome)
        else:
            _store_from_fixes(project, log, job, found, outcome, can_resend=can_resend)
        summary = "" if failure else str(data.get("summary", ""))[:_SUMMARY_CHARACTERS]
        log.finish(job, failure, summary)
        outcome.answers += 1
        if job.task in ("commits", "lookups"):
            outcome.progress = progress(project, log)
        if job.cursor:
            _leave_the_queue(project, *job.cursor[1:])


def _store_from_fixes(
    project: Project,
    log: JobLog,
    job: Job,
    found: Sequence[Proposal],
    outcome: Outcome,
    *,
    can_resend: bool,
) -> None:
    cards, again = list[tuple[Card, Draft]](), list[Draft]()
    for draft in try_drafts(project, job, found):
        needs_reply = not can_resend and (draft.fault or draft.open_matches)
        if job.task == "commits" and (needs_reply or draft.proposal.get("look_up")):
            again.append(draft)
            continue
        try:
            if draft.fault and not (can_resend and job.task == "commits"):
                draft = draft.without_failed_patterns()
            if draft.fault or not draft.card:
                raise GitmemError(draft.fault)
            cards.append((_superseding(project, job, draft.card, draft.proposal), draft))
        except GitmemError as error:
            outcome.drop(draft.proposal.get("text"), error.cause)
    if again:
        log.hold([following := lookup_job(project, job, again)])
        outcome.following.append(following.id)
    new = _store(project, job, [card for card, _ in cards], outcome)
    for card, draft in (pair for pair in cards if pair[0].text in new):
        name = short_id(new[card.text])
        if draft.remark:
            outcome.changed.append(f"{name}: {draft.remark}")
        outcome.bugs += (f"  {match.path}:{match.line}  {name}" for match in draft.open_matches)
        for place, how in draft.unmatched_bugs().items():
            if project.checkout.has(place.rpartition(":")[0]):
                outcome.bugs.append(f"  {clip(place, 200)}  {name}, not in scan: {clip(how, 200)}")
    if not again:  # Or a CI job that ended here would tell the team of work that it has lost.
        log.add_fixes(job.keys)


def _store_from_conversation(
    project: Project, job: Job, found: Sequence[Proposal], outcome: Outcome
) -> None:
    cards = []
    for proposal in found:
        try:
            target = _target(project, job, proposal)
            if target and proposal.get("action") == "reinforce":
                proposals.check_quote(JobInput("", job.prompt, {}), proposal)
                record_use(project.repo, [target.id], OPENED)
                continue
            card = proposals.card_from_transcript(job, proposal)
            if not target and _is_told_already(project, card):
                raise GitmemError("the memory says this already")
            cards.append(_superseding(project, job, card, proposal))
        except GitmemError as error:
            outcome.drop(proposal.get("text"), error.cause)
    _store(project, job, cards, outcome)


def _store(project: Project, job: Job, cards: Sequence[Card], outcome: Outcome) -> dict[str, str]:
    """Returns the ids of the new cards, by their texts."""
    if not cards:
        return {}
    added = add_derived(project, cards, f"Distil {count(len(cards), 'card')}", TASKS[job.task].tier)
    entries = project.index.some(added.new)
    for entry in entries:
        outcome.new.append((entry, sum(map(entry.scope.covers, project.checkout.files))))
    for card, error in added.refused:
        outcome.drop(card.text, error.cause)
    replaced = {
        older.id: f"distilled into {short_id(new.id)}"
        for new in project.index.some(added.ids)
        for older in project.index.some(new.card.supersedes)
        if _is_quoted_from(older, new.card)
    }
    retire_drafts(project, replaced, "Retire quoted drafts that were distilled")
    return {entry.card.text: entry.id for entry in entries}


def _target(project: Project, job: Job, proposal: Proposal) -> Entry | None:
    """The known card that a proposal rewords, supersedes or reinforces."""
    if proposal.get("action", "add") in ("add", "", None) and not proposal.get("supersedes"):
        return None
    named = str(proposal.get("target") or proposal.get("supersedes") or "")
    found = [entry for entry in project.index.some(job.known) if entry.id.startswith(named)]
    if not named or len(found) != 1:
        raise GitmemError("it names a card that was not in its input")
    return found[0]


def _superseding(project: Project, job: Job, card: Card, proposal: Proposal) -> Card:
    """A rewording is a new card that supersedes the old, so that it earns its own trust."""
    olders = [target] if (target := _target(project, job, proposal)) else []
    if len(card.commits) == 1:
        known = project.index.some(job.known)
        olders += [e for e in known if _is_quoted_from(e, card) and e.card.origin == "message"]
    return card._replace(supersedes=tuple(sorted({entry.id for entry in olders} - {id_of(card)})))


def _is_quoted_from(entry: Entry, card: Card) -> bool:
    """Whether it is a draft that mining cut from the message of one of this card's commits."""
    is_quoted = entry.card.origin in ("message", "trailer", "revert") and entry.is_unedited_draft
    return is_quoted and set(entry.card.commits) <= set(card.commits)


def _is_told_already(project: Project, card: Card) -> bool:
    """An agent often repeats a rule that gitmem gave it, which must not come round again."""
    texts = (
        " ".join(e.card.text.split()) for e in project.index.all() if e.card.kind != "reference"
    )
    return any(card.quote in text or same_lesson(card.text, text) for text in texts)


def _store_verdict(project: Project, job: Job, proposal: Proposal, outcome: Outcome) -> None:
    source, verdict = job.sources[0], proposal.get("verdict")
    entry = next(iter(project.from_store(project.index.some([source.id]))), None)
    if (
        entry is None
        or entry.live
        or entry.review == Review.RETIRED
        or verdict not in ("confirm", "reword", "retire")
    ):
        return
    reason = clip(str(proposal.get("reason") or "no longer true"), 300)
    try:
        proposals.check_quote(source, proposal)
        if verdict == "retire":
            forget(project, [entry.id], f"by a model: {reason}")
        else:
            _anchor_anew(project, entry, job, proposal)
    except GitmemError as error:
        outcome.dropped.append(f"Left {short_id(entry.id)} in doubt: {error.cause}.")
        return
    outcome.changed.append(f"{verdict.capitalize()} {short_id(entry.id)}: {reason}")


def _anchor_anew(project: Project, entry: Entry, job: Job, proposal: Proposal) -> None:
    path, first, last = proposals.cited_lines(job.sources[0], proposal)
    anchor = capture(path, project.checkout.read(path) or "", first, last)
    # The file may have been edited since the model saw it.
    if not anchor.code:
        raise GitmemError("it cites no code")
    proposals.check_lines_shown(job.sources[0], anchor)
    if proposal["verdict"] == "confirm":
        confirm(project, [entry.id], [anchor])
        return
    # The old evidence spoke for the old words.
    keeps_paths = entry.card.has_pattern or all(map(project.checkout.has, entry.paths))
    paths = entry.paths if entry.card.paths and keeps_paths else ()
    card = entry.card._replace(
        text=str(proposal.get("text") or ""), anchors=((anchor,),), paths=paths, names=()
    )
    revise(project, entry, proposals.checked_words(card))


def _leave_the_queue(project: Project, end: int, path: str) -> None:
    if not os.path.isfile(path) or next(read_turns(path, end), None) is None:
        dequeue(project.repo, path)


def _without_secrets(data: Any, depth: int = 0) -> Any:
    """A reply is kept until its cards are stored, and may be printed in part."""
    if isinstance(data, dict | list) and depth > 5:
        return None
    if isinstance(data, dict):
        return {redact(key): _without_secrets(value, depth + 1) for key, value in data.items()}
    if isinstance(data, list):
        return [_without_secrets(item, depth + 1) for item in data]
    return redact(data) if isinstance(data, str) else data
