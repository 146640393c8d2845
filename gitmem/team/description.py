"""Describe a proposal, so that a reviewer can decide without opening its files."""

from __future__ import annotations

from gitmem.cards.card import Card, short_id
from gitmem.cards.document import dump
from gitmem.cards.states import Review
from gitmem.git.checkout import Revision
from gitmem.git.log import reachable, read_messages
from gitmem.index.entry import Entry
from gitmem.ops.check_cards import check_cards
from gitmem.project import Project
from gitmem.render.layout import line_for
from gitmem.render.markdown import code_span, fenced
from gitmem.render.templates import RuleTemplates, shipped
from gitmem.store.card_ref import card_id_of
from gitmem.team.proposals import Offered, Proposal, pushed_code, team_tip
from gitmem.text import clip, tokens
from gitmem.verify.evidence import evidence_of
from gitmem.verify.finding import UNCHECKED

MAX_DESCRIPTION_BYTES = 50_000  # GitHub takes 65,536 characters.
_EVIDENCE_LINES = 8
_UNSEEN = ("commits", "anchors", "names", "paths", "base")  # What a confirmation may change.


def describe(project: Project, proposal: Proposal, max_bytes: int = MAX_DESCRIPTION_BYTES) -> str:
    """Markdown in which every card's words are code, so that none mentions, links or embeds."""
    # Only code that is pushed may fill in what an anchor masks, or name a commit.
    code, warnings = pushed_code(project), warnings_for(project, proposal)
    cited = [commit for one in proposal.cards for commit in one.entry.card.commits]
    public = reachable(project.repo, cited, [code.commit] if code else [])
    messages = read_messages(project.repo, sorted(public))
    subjects = {one.commit: code_span(clip(one.text.partition("\n")[0], 80)) for one in messages}
    cards = [_shown(one, code, subjects, warnings.get(one.entry.id, [])) for one in proposal.cards]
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
    is_reworded = card._replace(**{name: getattr(before, name) for name in _UNSEEN}) != before
    return "Edit" if is_reworded or card.anchors == before.anchors else "Confirm"


def warnings_for(project: Project, proposal: Proposal) -> dict[str, list[str]]:
    """What `check` would say of each card. A forge may run no check on a job's own pull request."""
    shared = project.store.accepted.at(team_tip(project))
    shared.preload(shared.files)
    files = {shared.path(key): shared.data(key) or b"" for key in shared.files}
    new = {shared.path(one.entry.id): dump(one.entry.card) for one in proposal.cards}
    found: dict[str, list[str]] = {}
    for remark in check_cards(files | new, set(new), pushed_code(project)):
        found.setdefault(card_id_of(remark.path) or "", []).append(remark.message)
    return found


def _shown(
    offered: Offered, code: Revision | None, subjects: dict[str, str], warnings: list[str]
) -> dict[str, object]:
    entry, card = offered.entry, offered.entry.card
    old, new = _rule_line(entry, offered.before), _rule_line(entry, card)
    rows = [("-", old), ("+", new)] if old != new else [(" ", new)]
    diff = [f"{sign} {row}" for sign, text in rows for row in text.splitlines()]
    parts = {name: clip(getattr(card, name), 1000) for name in ("text", "when", "why", "retired")}
    unsaid = [
        f"{name}: {text}" for name, text in parts.items() if text not in clip(old + new, 9999)
    ]
    if code:
        evidence = [(one.anchor, one.then) for one in evidence_of(card, UNCHECKED, code)]
    else:
        evidence = [(one, one.code.split("\n")) for one in card.latest_anchors if one.code]
    withheld = [f"is withheld: {entry.reason}"] * (not entry.live and not card.retired)
    return {
        "id": code_span(short_id(card.id)),
        "change": change_of(offered),
        "kind": card.kind,
        "words": fenced("\n".join([*diff, *unsaid]), "diff"),
        "tokens": tokens(new),
        "saved": tokens(old),
        "paths": [code_span(path.lstrip("/")) for path in entry.paths],
        "requires": [code_span(one) for one in card.requires],
        "author": card.author and code_span(card.author),
        "origin": card.origin,
        "commits": [f"{one} {subjects.get(one, '')}".strip() for one in card.commits],
        "warnings": [code_span(one) for one in (*warnings, *withheld)],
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
