"""Say what a proposal changes and why to believe each card, so that a reviewer opens no file."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from gitmem.cards.card import MODEL_ORIGINS, Card, Review, short_id
from gitmem.cards.fields import dump
from gitmem.cards.secrets import redact
from gitmem.checks.proof import Proof, prove
from gitmem.git.checkout import Revision
from gitmem.git.diffs import Patch, committed_patches
from gitmem.git.log import existing, reachable, read_commits
from gitmem.index.entry import Entry
from gitmem.ops.check import check_cards
from gitmem.project import Project
from gitmem.render.layout import line_for
from gitmem.render.markdown import code_span, fenced
from gitmem.render.templates import RuleTemplates, shipped
from gitmem.store.card_ref import card_id_of
from gitmem.team.proposals import Offered, Proposal, pushed_code, team_tip
from gitmem.text import clip, one_line, tokens
from gitmem.verify.evidence import evidence_of
from gitmem.verify.finding import UNCHECKED

MAX_DESCRIPTION_BYTES = 50_000  # GitHub takes 65,536 characters.
_EVIDENCE_LINES = 8
_MOST_FIXES = 3
_DIFF_LINES = 12
_LINE_CHARACTERS = 160
_UNSEEN = ("commits", "anchors", "names", "paths", "base")  # What a confirmation may change.


class Fix(NamedTuple):
    commit: str
    subject: str
    diff: list[str]  # The part that bears most on the card.


class Grounds(NamedTuple):
    fixes: Sequence[Fix] = ()
    proof: Proof | None = None


def describe(project: Project, proposal: Proposal, max_bytes: int = MAX_DESCRIPTION_BYTES) -> str:
    """Markdown in which every card's words are code, so that none mentions, links or embeds."""
    # Only code that is pushed may fill in what an anchor masks, or be quoted.
    code, warnings = pushed_code(project), warnings_for(project, proposal)
    grounds = grounds_for(project, [entry for entry, _ in proposal.cards], code) if code else {}
    cards = [
        _shown(card, code, grounds.get(card.entry.id, Grounds()), warnings.get(card.entry.id, []))
        for card in proposal.cards
    ]
    text = shipped("proposal.md.j2").render(cards=cards)
    if len(data := text.encode(errors="replace")) > max_bytes:
        text = data[:max_bytes].decode(errors="ignore").rpartition("\n### ")[0]
        text += "\nThe other cards are in the diff, and `git mem review` shows them."
    return text


def change_of(offered: Offered) -> str:
    """One word for what accepting the card would do."""
    card, before = offered.entry.card, offered.before
    if card.retired or before is None:
        return "Retire" if card.retired else "New"
    if card.dismissed != before.dismissed and card._replace(dismissed=before.dismissed) == before:
        return "Dismiss"
    is_reworded = card._replace(**{name: getattr(before, name) for name in _UNSEEN}) != before
    return "Edit" if is_reworded or card.anchors == before.anchors else "Confirm"


def pattern_changes(card: Card, before: Card | None) -> list[tuple[str, str]]:
    """Its patterns and its newly dismissed matches, each with its sign in a diff."""
    old, new = (_pattern_lines(version) for version in (before, card))
    rows = [("-", line) for line in old if line not in new]
    rows += [("+", line) for line in new if line not in old]
    return [(" ", line) for line in new if line in old and not line.startswith("harmless")] + rows


def _pattern_lines(card: Card | None) -> list[str]:
    if card is None or card.retired:
        return []
    patterns = {"check": card.check.describe(), "trigger": card.trigger}
    lines = [f"{name}: {pattern}" for name, pattern in patterns.items() if pattern]
    return lines + [f"harmless in {match.path}: {match.why}" for match in card.dismissed]


def grounds_for(
    project: Project, entries: Sequence[Entry], code: Revision | None = None
) -> dict[str, Grounds]:
    """By card id. Given `code`, nothing is quoted that it or its history lacks."""
    repo, standing = project.repo, [entry for entry in entries if not entry.card.retired]
    cited = sorted({commit for entry in standing for commit in entry.card.commits})
    cited = sorted(reachable(repo, cited, [code.commit]) if code else existing(repo, cited))
    subjects = {commit.id: commit.subject for commit in read_commits(repo, cited, changes=False)}
    patches = committed_patches(repo, cited)
    cards = [
        entry.card._replace(commits=tuple(c for c in entry.card.commits if c in subjects))
        for entry in standing
    ]
    grounds = {entry.id: Grounds() for entry in entries}
    tip = code.commit if code else ""
    for entry, proof in zip(standing, prove(project, cards, tip), strict=True):
        if code and proof.check_fault and not proof.proved:
            # With no id, its matches are not recorded as shown.
            [here] = prove(project, [entry.card._replace(id="")])
            if here.proved and not here.check_fault:
                proof = proof._replace(check_fault="", awaits_fix=True)
        if proof.check_fault and not (entry.card.commits or entry.card.origin in MODEL_ORIGINS):
            [proof] = prove(project, [proof.card], tip, needs_fix=False)
        fixes = [
            Fix(commit, clip(redact(subjects[commit]), 80), _diff(entry, commit, patches))
            for commit in proof.card.commits[-_MOST_FIXES:]
        ]
        grounds[entry.id] = Grounds(fixes, proof if entry.card.has_pattern else None)
    return grounds


def _diff(entry: Entry, commit: str, patches: Sequence[Patch]) -> list[str]:
    """Hunks in the card's files, those with its names first."""
    card = entry.card
    names = re.findall(r"\w{3,}", " ".join([*card.names, *re.findall("`([^`]+)`", card.text)]))
    anchored = card.anchored_paths
    hunks = [
        (patch.path, hunk.splitlines()[1:])
        for patch in patches
        if patch.commit == commit and (patch.path in anchored or entry.scope.covers(patch.path))
        for hunk in patch.text.split("\n@@")
    ]
    hunks.sort(key=lambda h: (-sum(n in "".join(h[1]) for n in names), h[0] not in anchored))
    rows = [row for path, lines in hunks if lines for row in (f"@@ {path}", *lines)]
    shown = redact("\n".join(rows[: 10 * _DIFF_LINES])).split("\n")[:_DIFF_LINES] if rows else []
    return [row[:_LINE_CHARACTERS] for row in shown] + (["…"] if rows[_DIFF_LINES:] else [])


def warnings_for(project: Project, proposal: Proposal) -> dict[str, list[str]]:
    """What `check` would say of each card. On GitHub, that job may be waiting for approval."""
    shared = project.store.accepted.at(team_tip(project))
    shared.preload(shared.files)
    files = {shared.path(key): shared.data(key) or b"" for key in shared.files}
    new = {shared.path(entry.id): dump(entry.card) for entry, _ in proposal.cards}
    found: dict[str, list[str]] = {}
    for remark in check_cards(files | new, set(new), pushed_code(project)):
        found.setdefault(card_id_of(remark.path) or "", []).append(remark.message)
    return found


def _shown(
    offered: Offered, code: Revision | None, grounds: Grounds, warnings: list[str]
) -> dict[str, object]:
    entry, card = offered.entry, offered.entry.card
    old, new = _rule_line(entry, offered.before), _rule_line(entry, card)
    rows = [("-", old), ("+", new)] if old != new else [(" ", new)]
    patterns = [f"{sign} {one_line(row)}" for sign, row in pattern_changes(card, offered.before)]
    diff = [f"{sign} {row}" for sign, text in rows for row in text.splitlines()]
    parts = {name: clip(getattr(card, name), 1000) for name in ("text", "when", "why", "retired")}
    unsaid = [f"{name}: {text}" for name, text in parts.items() if text not in one_line(old + new)]
    if code:
        evidence = [(found.anchor, found.then) for found in evidence_of(card, UNCHECKED, code)]
    else:
        evidence = [(a, a.code.split("\n")) for a in card.latest_anchors if a.code]
    withheld = [] if entry.live or card.retired else [f"is withheld: {entry.reason}"]
    quoted, proof = [fix.commit for fix in grounds.fixes], grounds.proof
    return {
        "id": code_span(short_id(card.id)),
        "change": change_of(offered),
        "kind": card.kind,
        "words": fenced("\n".join([*diff, *unsaid, *patterns]), "diff"),
        "tokens": tokens(new),
        "saved": tokens(old),
        "paths": [code_span(path.lstrip("/")) for path in entry.paths],
        "requires": list(map(code_span, card.requires)),
        "author": card.author and code_span(card.author),
        "origin": card.origin,
        "commits": [commit for commit in card.commits if commit not in quoted],
        "fixes": [
            (fix.commit, code_span(fix.subject), fix.diff and fenced("\n".join(fix.diff), "diff"))
            for fix in grounds.fixes
        ],
        "proof": proof and (proof.verdict.lower(), fenced("\n".join(proof.lines()) or "No fault.")),
        "has_pattern": card.has_pattern,
        "warnings": list(map(code_span, [*warnings, *withheld])),
        "evidence": [
            (code_span(f"{anchor.path}:{anchor.line}"), fenced("\n".join(lines[:_EVIDENCE_LINES])))
            for anchor, lines in evidence
        ],
    }


def _rule_line(entry: Entry, card: Card | None) -> str:
    """The card as an agent would read it once it is accepted; empty if it is in no rule."""
    if card is None or card.retired:
        return ""
    line = line_for(entry._replace(card=card, review=Review.ACCEPTED), RuleTemplates())
    return line.text if line else ""
