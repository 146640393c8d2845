"""Ask the agent, while it has the code in front of it: to settle a doubt, or about its fix."""

import time
from collections import Counter
from collections.abc import Collection, Iterable
from difflib import SequenceMatcher

from gitmem.agents.conversation import Conversation, safe
from gitmem.cards.card import Review, Tier, Trust, Verdict, short_id
from gitmem.cards.secrets import redact
from gitmem.checks.review import Change
from gitmem.checks.siblings import siblings
from gitmem.code.paths import is_code
from gitmem.git.checkout import Checkout
from gitmem.git.diffs import FileDiff, diff_lines
from gitmem.git.log import read_commits
from gitmem.history.kinds import is_fix
from gitmem.index.entry import Entry
from gitmem.index.provenance import rests_on_commits
from gitmem.index.said import Kind, Said
from gitmem.ops.lookup import unpulled
from gitmem.render.markdown import fenced, inert
from gitmem.text import one_line
from gitmem.verify.evidence import evidence_of

_MOST_PER_FILE = 3
_MOST_CONSIDERED = 20
_PATIENCE = 3  # After this many conversations have left a question open, others get its turn.
_CODE_LINES = 6
_CODE_WIDTH = 120
_OPENED = "gitmem: the code under these notes has changed. They are unverified, so not rules."
_EDITED = (
    "gitmem: this edit puts these notes in doubt. They are unverified now, so not rules. "
    "If one should still hold, reconsider the edit."
)
_HOW = """\
If the code tells you, settle each, by tool or by command; otherwise leave it.
Still true: memory_confirm, or `git mem confirm ID`; add `--anchor PATH:A-B` if it has moved.
True once reworded: memory_update with its id, or `git mem edit ID --text "…"` and then confirm.
No longer true: memory_forget, or `git mem forget ID --reason "…"`.
When you commit, a line `Confirms: ID` or `Retires: ID` in the message answers for the team."""
_MOST_FILES = 10
_JUST_NOW_SECONDS = 600
_AT_FIX = """\
gitmem: this looks like a bug fix. Once it works, and before your final answer, ask two things.
1. Is the same mistake elsewhere? Search for it. Tell the user of each place you find, and fix \
only those that their request covers.
2. Can it be made again? Then store the lesson with memory_update (see the gitmem skill): `paths` \
wherever it could recur, and a `check` that matches the code before your fix and not after, or a \
`trigger` for this kind of work.{commits} What the check matches today stays in `git mem scan`.
"This had only one possible place" is a good answer: then store nothing."""


def is_question(entry: Entry) -> bool:
    """Whether only the code withholds a card, so that reading the code could settle it."""
    finding = entry.finding
    by_code = entry.verdict == finding.verdict and entry.reason == one_line(finding.reason)
    return (
        by_code
        and finding.verdict in (Verdict.DOUBTFUL, Verdict.GONE)
        and finding.landed
        and (entry.is_renderable or entry.waits_for_pattern)
        and entry.trust == Trust.TRUSTED
        and entry.tier != Tier.USER
        and entry.review != Review.RETIRED
    )


def ask_about_doubts(conversation: Conversation, entries: Iterable[Entry], *, edited: bool) -> str:
    """Three unanswered questions are the most that opening one file brings in a conversation."""
    doubted = list(filter(is_question, entries))
    due = [entry for entry in doubted if not conversation.has_said(Said(Kind.DOUBT, entry.id))]
    most = _MOST_PER_FILE if edited else _MOST_PER_FILE - (len(doubted) - len(due))
    # A mined draft whose code went long ago was never served, and is not worth a question.
    due = [e for e in due if edited or e.verdict != Verdict.GONE or not rests_on_commits(e)]
    if most <= 0 or not due:
        return ""
    project = conversation.project
    if not edited and project.policy.shared:
        early = unpulled(project, due)  # The code here cannot answer these.
        due = [entry for entry in due if entry.id not in early]
    times = Counter(row.card for row in conversation.record.select(Kind.DOUBT) if row.tokens)
    due.sort(key=lambda entry: (times[entry.id] // _PATIENCE, -entry.card.importance))
    if len(due) > most:
        # Withholding a false note costs nothing, so those likeliest to be true still come first.
        kept = {e.id: _unchanged_share(e, project.checkout) for e in due[:_MOST_CONSIDERED]}
        due = sorted(due[: len(kept)], key=lambda e: (times[e.id] // _PATIENCE, -kept[e.id]))
    questions = [
        conversation.say(Said(Kind.DOUBT, entry.id), _question(entry, project.checkout))
        for entry in due[:most]
    ]
    return "\n".join([_EDITED if edited else _OPENED, *questions, _HOW]) if questions else ""


def _unchanged_share(entry: Entry, checkout: Checkout) -> float:
    evidence = evidence_of(entry.card, entry.finding, checkout)
    words = [(" ".join(then).split(), " ".join(now).split()) for _, then, _, now in evidence]
    return min((SequenceMatcher(None, *pair).quick_ratio() for pair in words), default=0.0)


def _question(entry: Entry, checkout: Checkout) -> str:
    card = entry.card
    condition = f" (when: {safe(card.when)})" if card.when else ""
    lines = [
        f'- Note {safe(short_id(card.id))} is in doubt: "{safe(card.text, 500)}"{condition} '
        f"Is it still true? What changed: {safe(entry.reason, 200)}"
    ]
    for anchor, then, place, now in evidence_of(card, entry.finding, checkout)[:1]:
        if then != now:
            lines += [f"Then, at {safe(anchor.path)}:{anchor.line}:", _code(then, now)]
        if place:
            lines += [f"Now, at {safe(place.path)}:{place.first}-{place.last}:", _code(now, then)]
    return "\n".join(lines)


def _code(lines: list[str], other: list[str]) -> str:
    """A few lines, from just before the first that the other version lacks."""
    first = next((at for at, line in enumerate(lines) if line not in other), 0)
    start = max(min(first - 1, len(lines) - _CODE_LINES), 0)
    shown = lines[start : start + _CODE_LINES]
    if start:
        shown.insert(0, "…")
    if start + _CODE_LINES < len(lines):
        shown.append("…")
    return fenced("\n".join(_indent(line) + inert(line[:_CODE_WIDTH]) for line in shown), "")


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())][:_CODE_WIDTH]


def ask_at_fix(
    conversation: Conversation, edited: list[str], *, commits: bool, asked: Collection[str]
) -> str:
    """Ask at the first edit of existing code for a fix, or else at the commit of one.

    A Stop hook would force another turn, whose reply takes the place of the agent's answer in
    print mode. A file in `asked` is left alone: "It still fails" is the same bug again.
    """
    if not conversation.repo.flag("gitmem.askAfterFix", True):
        return ""
    fix, diffs = _committed_fix(conversation) if commits else ("", [])
    diffs = diffs or _uncommitted(conversation, list(filter(is_code, edited)))
    if not diffs or any(diff.path in asked for diff in diffs):
        return ""
    cite = f' Give `commits: ["{fix[:10]}"]`.' if fix else ""
    lines = [_AT_FIX.format(commits=cite)]
    if leads := siblings(conversation.project.checkout, diffs).lines():
        lines += ["To start from, by shared names only:", *(safe(redact(line)) for line in leads)]
    row = Said(Kind.FIX_QUESTION, fix=fix, path=diffs[0].path, session=conversation.main_session)
    return conversation.say(row, "\n".join(lines))


def _committed_fix(conversation: Conversation) -> tuple[str, list[FileDiff]]:
    """HEAD and what it changed, if it is a fix that was made just now."""
    project = conversation.project
    for commit in read_commits(project.repo, [*filter(None, [project.status.head])]):
        if time.time() - commit.time < _JUST_NOW_SECONDS and is_fix(commit):
            for _, diffs in project.history.diffs([commit], is_code):
                return commit.id, [diff for diff in diffs if diff.old_text][:_MOST_FILES]
    return "", []


def _uncommitted(conversation: Conversation, paths: list[str]) -> list[FileDiff]:
    """A new file, such as a script that reproduces the bug, is not yet the fix."""
    change = Change.on_disk(conversation.project, paths)
    texts = ((p, change.text_before(p), change.text_after(p)) for p in paths[:_MOST_FILES])
    return [
        FileDiff(p, old, new, diff_lines(old, new)) for p, old, new in texts if old and old != new
    ]
