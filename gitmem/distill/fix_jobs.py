"""Lay out each fix for a model, with its pull request if asked, and pack them into jobs."""

import json
import re
import subprocess
from collections.abc import Iterator, Sequence
from typing import Any

from gitmem.cards.secrets import find_secret, redact
from gitmem.code.outline import inside
from gitmem.code.paths import is_test
from gitmem.code.patterns import source_of
from gitmem.distill.fixes import SMALL, Fix, Study, pull_request_of
from gitmem.distill.job import KNOWN_TOKENS, as_data, input_tokens, with_known
from gitmem.distill.today import WIDEST, Note, Today, Withheld
from gitmem.errors import GitmemError
from gitmem.git.diffs import FileDiff, Hunk
from gitmem.git.log import Commit, walk
from gitmem.git.repo import Repo
from gitmem.history.kinds import reason_in
from gitmem.index.job_log import Job, JobInput
from gitmem.index.provenance import read_reflog
from gitmem.programs import find_program
from gitmem.project import Project
from gitmem.text import clip, count, tokens

_NOTES_TOKENS = 1_200
_DIFF_CHARACTERS = 3_000  # Of a small fix, which only very long lines reach,
_EXCERPT_CHARACTERS = 1_200  # and of a larger one, which loses its longest hunks.
_REASON_CHARACTERS = 450
_CONTEXT_LINES = 2
# Anyone may comment on a public pull request; only these people's words may become a card.
_MEMBERS = ("OWNER", "MEMBER", "COLLABORATOR")
_COMMENT_CHARACTERS = 600
_DISCUSSION_CHARACTERS = 4_000
_PAGE = 100
_MOST_PAGES = 30
_GH_SECONDS = 60


def fix_jobs(
    project: Project, study: Study, size: int, room: int, *, with_prs: bool
) -> Iterator[Job]:
    """Jobs of `size` tokens of fixes. One is cut short to end where `room` input tokens do."""
    empty = Job("commits", "", [], [], [], foreign=_foreign_commit(project))
    notes = min(sum(tokens(note.text) + 1 for note in study.today.notes), _NOTES_TOKENS)
    job, overhead = empty, input_tokens(empty) + KNOWN_TOKENS + notes
    for fix in study.best_first(discussed=with_prs):
        text = _laid_out(study.with_texts(fix), study)
        if with_prs and (said := discussion(project.repo, fix.commit, study.today.withheld)):
            text += f'\n<pull_request of="{fix.commit.id[:8]}">\n{as_data(said)}\n</pull_request>'
        if job.keys and tokens(job.prompt + text) > min(size, room - overhead):
            yield with_known(project, _with_notes(job, study.today.notes))
            job, room = empty, room - overhead - tokens(job.prompt)
        files: dict[str, list[int]] = {diff.path: [] for diff in fix.diffs}
        job = job._replace(
            prompt=f"{job.prompt}\n\n{text}".lstrip(),
            keys=[*job.keys, fix.key],
            sources=[*job.sources, JobInput(fix.commit.id, "", files)],
        )
    if job.keys:
        yield with_known(project, _with_notes(job, study.today.notes))


def _laid_out(fix: Fix, study: Study) -> str:
    commit, withheld = fix.commit, study.today.withheld
    lines = [
        f"{commit.date[:7]} {clip(as_data(commit.subject), 200)}",
        clip(as_data(reason_in(commit.message)), _REASON_CHARACTERS),
        *_diff(fix, study.today),
    ]
    if any(is_test(path) and path not in withheld for path in commit.paths):
        lines.append("It came with a test.")
    for other in study.related(fix):
        subject = clip(as_data(other.commit.subject), 90)
        lines.append(f"Related fix: {other.commit.id[:8]} {other.commit.date[:7]} {subject}")
    body = as_data("\n".join(filter(None, lines)))
    return f'<commit source="{commit.id[:8]}">{body}\n</commit>'


def _diff(fix: Fix, today: Today) -> Iterator[str]:
    """The whole diff if it is small, and otherwise as many hunks as fit. None has a secret."""
    hunks = [(diff, hunk) for diff in fix.diffs for hunk in diff.hunks]
    # A hunk that replaces lines shows the mistake itself, so those are kept first.
    order = sorted(
        range(len(hunks)),
        key=lambda at: (not hunks[at][1].removed, len(hunks[at][1].removed + hunks[at][1].added)),
    )
    shown: dict[int, list[tuple[int, str]]] = {}
    room = _DIFF_CHARACTERS if fix.size <= SMALL else _EXCERPT_CHARACTERS
    for at in order:
        if room <= 0:
            break
        shown[at] = []
        for row in _rows(*hunks[at]):
            shown[at].append(row if room > 0 else (0, "…"))
            if room <= 0:
                break
            room -= len(row[1]) + 1
    path, last = "", 0
    for at in sorted(shown):
        diff, hunk = hunks[at]
        if shown[at] and diff.path != path:
            path, last = diff.path, 0
            yield f"--- {path}{_fate(diff, today)}"
        if shown[at] and (not last or shown[at][0][0] > last + 1):
            yield f"@@ {_function(diff, hunk.new_start)}".rstrip()
        for number, text in shown[at]:
            if not 0 < number <= last:
                yield text
            last = max(last, number)
    if left_out := len(hunks) - len(shown):
        yield f"({count(left_out, 'more hunk')})"


def _rows(diff: FileDiff, hunk: Hunk) -> list[tuple[int, str]]:
    """A hunk amid its context, each line with its new number. A removed line has 0."""
    lines, changed = diff.new_text.split("\n"), set(diff.added_rows)
    top = hunk.new_start - 1 if hunk.added else hunk.new_start
    end = top + len(hunk.added)
    above = list(enumerate(lines[:top], 1))[-_CONTEXT_LINES:]
    below = list(enumerate(lines[end : end + 1], end + 1))
    around = lines[max(top - _CONTEXT_LINES - 2, 0) : top], lines[end : end + 1]
    sides = (hunk.removed, hunk.added)
    if any(find_secret("\n".join([*around[0], *side, *around[1]])) for side in sides):
        return []
    rows = [
        *((number, " ", line) for number, line in above if number not in changed),
        *((0, "-", line) for line in hunk.removed),
        *((number, "+", line) for number, line in enumerate(hunk.added, top + 1)),
        *((number, " ", line) for number, line in below),
    ]
    return [(number, f"{mark} {_narrowed(line)}".rstrip()) for number, mark, line in rows]


def _narrowed(line: str) -> str:
    """With half its indentation, which still shows how it nests."""
    code, wide = line.strip(), line.expandtabs(2)
    return " " * ((len(wide) - len(wide.lstrip())) // 2) + code[:WIDEST]


def _function(diff: FileDiff, number: int) -> str:
    """The name of the definition around a line of the new text, or nothing."""
    source = source_of(diff.path, diff.new_text)
    return inside(source, max(min(number, len(source.lines)) - 1, 0))


def _fate(diff: FileDiff, today: Today) -> str:
    if diff.path not in today.texts:
        return " (since moved or deleted)"
    added = [line.strip() for hunk in diff.hunks for line in hunk.added]
    is_there = not added or max(added, key=len) in today.texts[diff.path]
    return "" if is_there else " (since rewritten)"


def _with_notes(job: Job, notes: Sequence[Note]) -> Job:
    """Add what CLAUDE.md and AGENTS.md say at the job's files, or what is most like the job."""
    files = [path for source in job.sources for path in source.files]
    words = set(re.findall(r"\w{5,}", job.prompt))
    near = [note for note in notes if any(path.startswith(note.folder) for path in files)]

    def likeness(note: Note) -> int:
        return len(words.intersection(re.findall(r"\w{5,}", note.text)))

    room, shown = _NOTES_TOKENS, set[Note]()
    for note in sorted(near, key=likeness, reverse=True):
        if (cost := tokens(note.text) + 1) <= room:
            shown.add(note)
            room -= cost
    lines, path = [], ""
    for note in filter(shown.__contains__, near):
        lines.append(note.text if note.path == path else f"From {note.path}:\n{note.text}")
        path = note.path
    section = as_data("\n".join(lines))
    return job._replace(prompt=f"{job.prompt}\n\n<notes>\n{section}\n</notes>") if lines else job


def _foreign_commit(project: Project) -> str:
    """The newest commit under HEAD that is neither the user's nor on the default branch."""
    if project.policy.remote is None:
        return ""
    unmerged = walk(project.repo, project.status.head, project.policy.default_tips)
    own = read_reflog(project.repo).own if unmerged else set()
    return next((commit for commit in unmerged if commit not in own), "")


def discussion(repo: Repo, commit: Commit, withheld: Withheld) -> str:
    """What the author and the project's members said in the commit's pull request, if any."""
    if not (number := pull_request_of(commit)):
        return ""
    address = f"repos/{{owner}}/{{repo}}/pulls/{number}"
    if (request := _ask_gh(repo, address)) is None:
        return ""
    author = (request.get("user") or {}).get("login")
    comments = {}
    for comment in (
        *_all_pages(repo, f"{address}/reviews"),
        *_all_pages(repo, f"{address}/comments"),
    ):
        user, path = comment.get("user") or {}, comment.get("path")
        counts = comment.get("author_association") in _MEMBERS or user.get("login") == author
        shown = user.get("type") != "Bot" and not (path and path in withheld)
        if counts and shown and comment.get("body"):
            words = clip(redact(comment["body"]), _COMMENT_CHARACTERS)
            comments[f"Review of {path}: {words}" if path else f"Review: {words}"] = len(words)
    described = re.sub(r"(?s)<!--.*?-->", "", redact(request.get("body") or "")).strip()
    # Where not all fit, a reason is likelier in a long comment than in "nit" or "done".
    longest = sorted(comments, key=lambda comment: -comments[comment])
    return "\n".join([described[: _DISCUSSION_CHARACTERS // 2], *longest])[
        :_DISCUSSION_CHARACTERS
    ].strip()


def _all_pages(repo: Repo, address: str) -> Iterator[Any]:
    for page in range(1, _MOST_PAGES + 1):
        yield from (rows := _ask_gh(repo, f"{address}?per_page={_PAGE}&page={page}") or [])
        if len(rows) < _PAGE:
            return


def _ask_gh(repo: Repo, address: str) -> Any:
    """None if there is no such pull request, as when the number is an issue's."""
    if (gh := find_program("gh")) is None:
        raise GitmemError("--prs needs the GitHub CLI", "Install `gh`, and run `gh auth login`.")
    try:
        done = subprocess.run(
            [gh, "api", address],
            cwd=repo.root,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_GH_SECONDS,
        )
        if done.returncode == 0 or b"HTTP 404" in done.stderr:
            return None if done.returncode else json.loads(done.stdout)
        cause = done.stderr.decode(errors="replace")
    except (subprocess.TimeoutExpired, ValueError) as error:
        cause = str(error)
    raise GitmemError(f"gh failed: {clip(redact(cause), 200)}")
