"""Walk through the fetched proposals and then your drafts, each card with its evidence.

A draft is accepted, edited, declined or skipped in this clone. In a proposal, an edit or a decline
is pushed to its branch, and what you accept is pushed to the memory branch unless that is
protected. You stay on your branch, and what you decided is kept if you stop half-way.

Examples:
  git mem review
  git mem review 3f9a1c2
  git mem review --all
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from functools import partial

from gitmem.cards.card import Card
from gitmem.cards.document import dump
from gitmem.cards.merge import base_of
from gitmem.cards.states import Review
from gitmem.cli.cards import INDENT, hanging, show_entry, show_evidence
from gitmem.cli.editor import edit_card, edit_file
from gitmem.cli.output import ask, say, show
from gitmem.cli.overview import say_template_fault
from gitmem.errors import GitmemError
from gitmem.git.checkout import Checkout
from gitmem.index.entry import Entry
from gitmem.ops.accept import accept, waiting_drafts
from gitmem.ops.edit import decline
from gitmem.project import Project, open_project
from gitmem.team import forge, propose
from gitmem.team.description import Grounds, change_of, grounds_for, pattern_changes, warnings_for
from gitmem.team.proposals import Proposal, pushed_code
from gitmem.text import count, one_line


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("ids", nargs="*", metavar="ID", help="only these cards")
    parser.add_argument("--all", action="store_true", help="withheld and search-only drafts too")


def run(args: Namespace) -> int:
    project = open_project(network=True)
    proposals, typed = propose.inbox(project), tuple(args.ids)
    offered = {entry.id for proposal in proposals for entry, _ in proposal.cards}
    named = project.index.find_all(t for t in typed if not any(k.startswith(t) for k in offered))
    for proposal in () if typed else proposals:
        show(f"{proposal.branch} waits for review: {count(len(proposal.cards), 'card')}")
    if all(_review_proposal(project, proposal, typed) for proposal in proposals):
        drafts = named if typed else waiting_drafts(project, everything=args.all)
        _review_drafts(project, [e for e in drafts if e.pending and e.id not in offered])
    say_template_fault(project)
    if left := [e for e in waiting_drafts(project, everything=True) if e.id not in offered]:
        say(f"{count(len(left), 'draft')} left: `git mem review --all`.")
    elif not proposals:
        say("No drafts are left, and no proposal waits.")
    return 0


def _review_proposal(project: Project, proposal: Proposal, typed: tuple[str, ...]) -> bool:
    """False if the reviewer quit."""
    first, accepted, answer = proposal, list[str](), ""
    ids = [entry.id for entry, _ in proposal.cards if entry.id.startswith(typed or "")]
    if ids:
        say("Edits and declines are pushed to the proposal; what you accept, to the team's memory.")
    for number, card_id in enumerate(ids, 1):
        show(f"\n{proposal.branch}, card {number} of {len(ids)}")
        proposal, answer = _decide(project, proposal, card_id)
        if answer == "q":
            break
        if answer == "a":
            accepted.append(card_id)
    address = forge.open_with_gh(project, proposal)[0] if proposal.tip != first.tip else ""
    declined, left = len(first.cards) - len(proposal.cards), len(proposal.cards) - len(accepted)
    refusal = propose.merge(project, proposal, accepted) if accepted or declined else ""
    if refusal:
        say(f"{project.policy.remote} refused a push to {project.policy.branch}: {refusal}")
        undecided = f" That takes the {count(left, 'undecided card')} too." if left else ""
        say(f"{proposal.branch} is as you left it: merge its pull request.{undecided}")
        if address := address or forge.link(project, proposal):
            show(address)
    elif accepted or declined:
        state = f"still offers {count(left, 'card')}" if left else "is done"
        say(f"Accepted {len(accepted):,}, declined {declined:,}: {proposal.branch} {state}.")
    elif not (proposal.cards or typed):
        say(f"{proposal.branch} has no card to decide: merge its pull request.")
    return answer != "q"


def _decide(project: Project, proposal: Proposal, card_id: str) -> tuple[Proposal, str]:
    """The proposal afterwards, and the first letter of what was decided."""
    while offered := next((card for card in proposal.cards if card.entry.id == card_id), None):
        entry, before = offered
        details = {"change": change_of(offered).lower(), "was": before.text if before else ""}
        details["look closely"] = "; ".join(warnings_for(project, proposal).get(card_id, []))
        code = pushed_code(project) or project.checkout
        _show(entry if entry.card.retired else entry._replace(review=Review.DRAFT), details, code)
        _show_grounds(entry.card, before, grounds_for(project, [entry], pushed_code(project)))
        answer = _ask()
        revise = partial(propose.revise, project, proposal, offered)
        try:
            if answer == "d":
                return revise(None), "d"
            if answer == "e":
                proposal = edit_file(project, card_id, dump(entry.card), revise) or proposal
        except GitmemError as error:
            say(f"git mem: {error}")
        if answer in "asq":
            return proposal, answer
    return proposal, "d"  # An edit put it back as the team has it.


def _review_drafts(project: Project, drafts: list[Entry]) -> None:
    outcomes = []
    for number, entry in enumerate(drafts, 1):
        show(f"\nDraft {number} of {len(drafts)}")
        if (outcome := _review_draft(project, entry.id)) == "q":
            break
        outcomes.append(outcome)
    if drafts:
        can_share = "a" in outcomes and project.policy.remote
        share = " `git mem push` shares what you accepted." if can_share else ""
        say(f"Accepted {outcomes.count('a'):,}, declined {outcomes.count('d'):,}.{share}")


def _review_draft(project: Project, card_id: str) -> str:
    """The first letter of what was decided."""
    while True:
        entry = project.index.find(card_id)
        _show(entry, {"was": entry.card.base.get("text", "")}, project.checkout)
        _show_grounds(entry.card, base_of(entry.card), grounds_for(project, [entry]))
        answer = _ask()
        try:
            if answer == "a":
                accept(project, [card_id])
            elif answer == "d":
                decline(project, card_id)
            elif answer == "e":
                edit_card(project, card_id)
        except GitmemError as error:
            say(f"git mem: {error}")
            continue
        if answer in "adsq":
            return answer


def _ask() -> str:
    """The first letter of the answer. `r`, for reject, declines too."""
    answer = ask("[a]ccept, [e]dit, [d]ecline, [s]kip or [q]uit?")[:1] or "s"
    return answer.replace("r", "d")


def _show(entry: Entry, details: dict[str, str], code: Checkout) -> None:
    card = entry.card
    show_entry(entry)
    source = (card.origin, card.author, card.created)
    details |= {"why": card.why, "example": card.example, "from": ", ".join(filter(None, source))}
    for label, text in details.items():
        if text and text != card.text:
            hanging("", f"{label}: {one_line(text)}")
    show_evidence(entry, code)


def _show_grounds(card: Card, before: Card | None, grounds: dict[str, Grounds]) -> None:
    fixes, proof = grounds[card.id]
    for sign, line in pattern_changes(card, before):
        hanging("", one_line(f"{sign if before else ''} {line}"))
    for fix in fixes:
        hanging("", f"taught by {fix.commit[:10]}: {one_line(fix.subject)}")
        if fix.diff:
            hanging("", "\n".join(fix.diff).expandtabs(4), "cyan", INDENT + 2)
    if proof:
        hanging("", f"its proof {proof.verdict.lower()}", "red" if proof.fault else "")
        for line in proof.lines():
            hanging("", one_line(line), indent=INDENT + 2)
