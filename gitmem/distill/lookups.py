"""Show a model how its drafts fared, and answer its searches, so that it can mend a failure.

One with no tools gets this as a second and last round.
"""

import json
import re
from collections.abc import Iterator, Sequence

from gitmem.distill.job import as_data, input_tokens
from gitmem.distill.proposals import Draft, texts
from gitmem.distill.today import Today
from gitmem.index.job_log import Job
from gitmem.project import Project
from gitmem.text import clip, count, tokens

LOOKUP_SHARE = 0.6  # What the second round may cost, of what the first did,
_LEAST_ROUND = 4_000  # or this, if that is more.
_LEAST_FINDINGS = 300  # Tokens for one draft, however many there are.
_MOST_QUERIES = 3
_MOST_USES = 5
_MOST_MATCHES = 25
_LINES_READ = 14


def allowance(job: Job) -> int:
    """The input tokens that are expected to follow from a job."""
    return max(int(input_tokens(job) * LOOKUP_SHARE), _LEAST_ROUND) if job.task == "commits" else 0


def lookup_job(project: Project, job: Job, drafts: Sequence[Draft]) -> Job:
    """The second and last round: each draft, with its proof and the answers to its searches."""
    today, following = Today(project), job._replace(task="lookups", prompt="")
    room, parts = allowance(job) - input_tokens(following), list[str]()
    for done, draft in enumerate(drafts):
        given = {name: value for name, value in draft.proposal.items() if value}
        given.pop("look_up", None)
        opening = json.dumps(given, ensure_ascii=False, separators=(",", ":"))
        share = room // (len(drafts) - done) - tokens(opening)
        found = findings(draft, today, max(share, _LEAST_FINDINGS))
        parts.append(f"<card>\n{as_data(opening)}\n{as_data(found)}\n</card>")
        room -= tokens(parts[-1]) + 1
    return following._replace(prompt="\n\n".join(parts))


def findings(draft: Draft, today: Today, room: int) -> str:
    """In about `room` tokens: why a draft would be dropped, its matches, and its searches."""
    verdict = f"As it stands it would be dropped: {draft.fault}." if draft.fault else "It passes."
    sections = [
        [" ".join(filter(None, (verdict, draft.remark, draft.twin)))],
        list(_matches(draft, today)),
    ]
    queries = texts(draft.proposal.get("look_up"))[:_MOST_QUERIES]
    sections += [list(_search(query[:200], today)) for query in queries]
    while sum(tokens(part) + 1 for parts in sections for part in parts) > room:
        longest = max(sections, key=lambda parts: sum(map(len, parts[1:])))
        if len(longest) < 2:
            break
        longest.pop()
    return "\n".join(part for parts in sections for part in parts if part)


def _matches(draft: Draft, today: Today) -> Iterator[str]:
    if draft.proof and draft.card and draft.card.check:
        yield f"Open matches of its check today: {len(draft.open_matches):,}."
        for match in draft.open_matches[:_MOST_MATCHES]:
            yield today.excerpt(match.path, match.line - 2, match.line + 3, match.line)


def _search(query: str, today: Today) -> Iterator[str]:
    """A query is exact text to search for, or a file's path and then text to read on from."""
    path, _, text = query.partition(" ")
    if path in today.texts:
        rows = _lines_with(text, today.texts[path])
        yield f"`{clip(text, 80)}` is {'in' if rows else 'not in'} {path}."
        yield from (today.excerpt(path, row - 2, row + _LINES_READ) for row in rows[:1])
        return
    holders = ((path, text) for path, text in today.texts.items() if query in text)
    found = {path: _lines_with(query, text) for path, text in holders}
    yield f"`{clip(query, 80)}` is in {count(len(found), 'file')}: {clip(' '.join(found), 300)}"
    name = re.escape(query.removesuffix("("))
    defines = re.compile(rf"\b(?:def|fn|func|function|class|type|const) +(?:\(.*?\) *)?{name}\b")
    definitions = [
        (path, row)
        for path, rows in found.items()
        for row in rows
        if defines.search(today.texts[path].split("\n")[row - 1][:300])
    ]
    yield from (today.excerpt(path, row - 2, row + _LINES_READ) for path, row in definitions[:1])
    for path, rows in list(found.items())[:_MOST_USES]:
        yield from (today.excerpt(path, row, row) for row in rows[-1:])


def _lines_with(wanted: str, text: str) -> list[int]:
    return [number for number, line in enumerate(text.split("\n"), 1) if wanted in line]
