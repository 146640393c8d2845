"""What every request to a model has: its task, what is known already, its cost and its reply."""

import json
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from gitmem.cards.card import Review, Tier, short_id
from gitmem.cards.likeness import words_of
from gitmem.cards.secrets import redact
from gitmem.index.job_log import Job
from gitmem.project import Project
from gitmem.render.templates import shipped_text
from gitmem.text import clip, tokens, visible

MAX_ANSWER_TOKENS = 16_000  # Thinking counts toward it.
KNOWN_TOKENS = 700  # The most that the list of known cards may cost.
_KNOWN = "\n\n<known>\n"
_TAGS = r"<(?=/?\s*(?:commit|pull_request|notes|known|card|then|now|turn|summary|topic)\b)"


def _object(**properties: Any) -> dict[str, Any]:
    closed = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": properties, **closed}


def _list(items: Any) -> dict[str, Any]:
    return {"type": "array", "items": items}


def _one_of(words: str) -> dict[str, Any]:
    return {"type": "string", "enum": words.split()}


_TEXT, _NUMBER = {"type": "string"}, {"type": "integer"}
_KIND = _one_of("decision constraint gotcha convention procedure")
_FROM_A_FIX = {
    "commits": _list(_TEXT),
    "evidence": _list(_object(claim=_TEXT, file=_TEXT, code=_TEXT)),
    "text": _TEXT,
    "paths": _list(_TEXT),
    "check": _object(match=_TEXT, unless=_TEXT, within=_one_of("line call function file")),
    "trigger": _TEXT,
    "bugs": _list(_object(place=_TEXT, how_it_fails=_TEXT)),
    "harmless": _list(_object(place=_TEXT, why=_TEXT)),
    "incidental": _list(_TEXT),
    "contradicts": _TEXT,
    "when": _TEXT,
    "requires": _list(_TEXT),
    "supersedes": _TEXT,
    "kind": _KIND,
    "importance": _NUMBER,
}
_FROM_A_CONVERSATION = _object(
    quote=_TEXT,
    action=_one_of("add reword reinforce supersede"),
    target=_TEXT,
    kind=_KIND,
    text=_TEXT,
    why=_TEXT,
    when=_TEXT,
    requires=_list(_TEXT),
    paths=_list(_TEXT),
    importance=_NUMBER,
)
_VERDICT = _object(
    source=_TEXT,
    reason=_TEXT,
    verdict=_one_of("confirm reword retire unsure"),
    text=_TEXT,
    quote=_TEXT,
    file=_TEXT,
    first_line=_NUMBER,
    last_line=_NUMBER,
)


class Task(NamedTuple):
    """A kind of job. Its instructions are in `templates/distill-NAME.md`."""

    schema: dict[str, Any]
    answers_in: str = "cards"  # The field of a reply that lists its findings.
    tier: Tier = Tier.PROJECT  # Of the cards that it gives.
    shown_tiers: tuple[
        Tier, ...
    ] = ()  # Of the known cards. Private ones go only with private work.
    takes_corrections: bool = False  # Whether an agent may answer again for a dropped card.


TASKS = {
    "commits": Task(
        _object(cards=_list(_object(**_FROM_A_FIX, look_up=_list(_TEXT)))),
        shown_tiers=(Tier.PROJECT,),
        takes_corrections=True,
    ),
    "lookups": Task(_object(cards=_list(_object(**_FROM_A_FIX)))),
    "transcript": Task(
        _object(cards=_list(_FROM_A_CONVERSATION), summary=_TEXT),
        tier=Tier.PERSONAL,
        shown_tiers=(Tier.PROJECT, Tier.PERSONAL),
    ),
    "recheck": Task(_object(verdicts=_list(_VERDICT)), answers_in="verdicts"),
}


class ModelReply(NamedTuple):
    data: Any  # None if the model gave nothing usable.
    failure: str = ""
    input_tokens: int = 0
    output_tokens: int = 0


def instructions(task: str) -> str:
    return shipped_text(f"distill-{task}.md").strip()


def input_tokens(job: Job) -> int:
    """An estimate, on the high side."""
    schema = json.dumps(TASKS[job.task].schema, separators=(",", ":"))
    return tokens(instructions(job.task) + job.prompt + schema)


def read_reply(text: str, stop_reason: str | None, spent: tuple[int, int]) -> ModelReply:
    """The answer in a model's reply, or why there is none."""
    if stop_reason != "end_turn":
        return ModelReply(None, f"the model stopped with {clip(str(stop_reason), 40)}", *spent)
    try:
        return ModelReply(json.loads(unfenced(text)), "", *spent)
    except (ValueError, RecursionError):
        return ModelReply(None, "the answer is not whole JSON", *spent)


def unfenced(text: str) -> str:
    """JSON without the Markdown fence that a model often puts around it."""
    return text.strip().removeprefix("```json").removeprefix("```").removesuffix("```")


def as_data(text: str) -> str:
    """Someone's text, with no secret in it and no way to close the tag around it."""
    return re.sub(_TAGS, "&lt;", redact(visible(text)))


def numbered(lines: Iterable[tuple[int, str]]) -> str:
    return "\n".join(f"{number:>5}  {text[:200]}" for number, text in lines)


def without_known(job: Job) -> Job:
    return job._replace(prompt=job.prompt.partition(_KNOWN)[0])


def with_known(project: Project, job: Job) -> Job:
    """The job with the cards known at its commits and files, so that the model repeats none.

    Done again just before sending, it shows each job the cards that earlier ones gave.
    """
    if not (tiers := TASKS[job.task].shown_tiers):
        return job
    commits = {source.id for source in job.sources}
    files = {path for source in job.sources for path in source.files} or {""}
    prompt = without_known(job).prompt
    words = words_of(prompt) | set(re.findall(r"\w+", prompt))
    ranked = []
    for entry in project.index.select(retired=False):
        card = entry.card
        cited = next((commit for commit in card.commits if commit in commits), "")
        is_near = entry.live and (card.origin == "model" or any(map(entry.scope.covers, files)))
        is_told = entry.is_renderable or entry.waits_for_pattern
        if entry.tier in tiers and is_told and (cited or is_near):
            is_quoted = cited and entry.review == Review.DRAFT and card.origin != "model"
            mark = f" (quoted from {cited[:10]})" if is_quoted else ""
            line = f"{short_id(entry.id)}{mark}: {clip(as_data(card.text), 140)}\n"
            own = words_of(card.text).union(card.names)
            rank = (not cited, -len(own & words) / (len(own) + 1))
            ranked.append((rank, entry.id, line))
    known, listed = [], ""
    for _, card_id, line in sorted(ranked):
        if tokens(listed + line) > KNOWN_TOKENS - 10:
            break
        known.append(card_id)
        listed += line
    section = f"{_KNOWN}{listed}</known>" if known else ""
    return job._replace(prompt=without_known(job).prompt + section, known=known)
