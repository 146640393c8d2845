"""Commands that put cards before a person: here, or in a pull request."""

import os
from argparse import Namespace
from functools import partial

from gitmem.cards.card import Card, Review
from gitmem.cards.fields import dump
from gitmem.cards.merge import base_of
from gitmem.cli.cards import INDENT, hanging, show_entry, show_evidence
from gitmem.cli.commands import argument, command
from gitmem.cli.commands.share import say_code_in, say_unsent_workflows
from gitmem.cli.editor import edit_card, edit_file
from gitmem.cli.output import ask, say, show
from gitmem.errors import GitmemError
from gitmem.files import write_atomically
from gitmem.git.checkout import Revision
from gitmem.index.entry import Entry
from gitmem.ops.accept import accept, waiting_drafts
from gitmem.ops.edit import decline
from gitmem.ops.rules import update_rules
from gitmem.project import Project
from gitmem.team import description, forge, propose
from gitmem.team.automatic import forget_failure
from gitmem.team.description import describe
from gitmem.team.proposals import Proposal, pushed_code, unshared
from gitmem.team.rolling import roll
from gitmem.text import clip, count, one_line


@command(
    argument("ids", nargs="*", metavar="ID", help="only these cards"),
    argument("--all", action="store_true", help="withheld and search-only drafts too"),
    network=True,
)
def run_review(project: Project, args: Namespace) -> None:
    """Walk through the fetched proposals and then your drafts, each card with its evidence.

    A draft is accepted, edited, declined or skipped in this clone. In a proposal, an edit or a
    decline is pushed to its branch, and what you accept is pushed to the memory branch unless that
    is protected. You stay on your branch, and what you decided is kept if you stop half-way.

    Examples:
      git mem review
      git mem review 3f9a1c2
      git mem review --all
    """
    proposals, typed = propose.inbox(project), tuple(args.ids)
    offered = {entry.id for proposal in proposals for entry, _ in proposal.cards}
    named = project.index.find_all(t for t in typed if not any(k.startswith(t) for k in offered))
    if all(_review_proposal(project, proposal, typed) for proposal in proposals):
        drafts = named if typed else waiting_drafts(project, everything=args.all)
        _review_drafts(project, [e for e in drafts if e.pending and e.id not in offered])
    if left := [e for e in waiting_drafts(project, everything=True) if e.id not in offered]:
        say(f"{count(len(left), 'draft')} left: `git mem review --all`.")
    elif not proposals:
        say("No drafts are left, and no proposal waits.")


def _review_proposal(project: Project, proposal: Proposal, typed: tuple[str, ...]) -> bool:
    """False if the reviewer quit."""
    first, accepted, answer = proposal, list[str](), ""
    ids = [entry.id for entry, _ in proposal.cards if entry.id.startswith(typed or "")]
    if ids:
        show(f"{proposal.branch} waits for review: {count(len(proposal.cards), 'card')}")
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
        warnings = description.warnings_for(project, proposal).get(card_id, [])
        details = {
            "change": description.change_of(offered).lower(),
            "look closely": "; ".join(warnings),
        }
        shown = entry if entry.card.retired else entry._replace(review=Review.DRAFT)
        answer = _ask_about(project, shown, before, details, pushed_code(project))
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
        answer = _ask_about(project, entry, base_of(entry.card), {}, None)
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


def _ask_about(
    project: Project,
    entry: Entry,
    before: Card | None,
    details: dict[str, str],
    code: Revision | None,
) -> str:
    """Show a card and why to believe it. Returns the first letter of the answer."""
    card = entry.card
    show_entry(entry)
    details |= {"was": before.text if before else "", "why": card.why, "example": card.example}
    details["from"] = ", ".join(filter(None, (card.origin, card.author, card.created)))
    for label, text in details.items():
        if text and text != card.text:
            hanging("", f"{label}: {one_line(text)}")
    show_evidence(entry, code or project.checkout)
    for sign, line in description.pattern_changes(card, before):
        hanging("", one_line(f"{sign if before else ''} {line}"))
    fixes, proof = description.grounds_for(project, [entry], code)[card.id]
    for fix in fixes:
        hanging("", f"taught by {fix.commit[:10]}: {one_line(fix.subject)}")
        if fix.diff:
            hanging("", "\n".join(fix.diff).expandtabs(4), "cyan", INDENT + 2)
    if proof:
        hanging("", f"its proof {proof.verdict.lower()}", "red" if proof.fault else "")
        for line in proof.lines():
            hanging("", one_line(line), indent=INDENT + 2)
    answer = ask("[a]ccept, [e]dit, [d]ecline, [s]kip or [q]uit?")[:1] or "s"
    return answer.replace("r", "d")  # For "reject".


@command(
    argument("ids", nargs="*", metavar="ID"),
    argument("--landed", action="store_true", help="what is on the default branch"),
    argument("--rolling", action="store_true", help="yours, in the rolling proposal"),
    argument("--name", help="the end of the branch's name"),
    argument("--remote", help="where to push it, such as your fork"),
    argument("--dry-run", action="store_true", help="only print the description"),
    network=True,
)
def run_propose(project: Project, args: Namespace) -> int:
    """Offer drafts, edits and retirements for review, as a pull request to the memory branch.

    Without ids it takes your own, 20 at most, and none that is in an open proposal. The other two
    ways add to the team's one rolling proposal. --landed takes the lessons, confirmations and
    retirements on the remote's default branch, whoever wrote them; the job from `init --ci` runs
    that. --rolling takes your own cards whose code has been merged; after `init --share` that runs
    by itself.

    It opens the pull request with `gh`, or on GitLab through the push, and otherwise prints the
    link.

    Examples:
      git mem propose
      git mem propose 3f9a1c2 b71e004 --name retries
      git mem propose --landed
      git mem propose --dry-run
    """
    rolls = args.landed or args.rolling
    if rolls and (args.ids or args.name):
        option = "--landed" if args.landed else "--rolling"
        raise GitmemError(f"{option} chooses its own cards and branch", "Give it no id or --name.")
    try:
        return _rolling(project, args) if rolls else _own(project, args)
    finally:
        update_rules(project)


def _rolling(project: Project, args: Namespace) -> int:
    if not args.dry_run:
        forget_failure(project.repo)
    proposal, added, withdrawn = roll(
        project, args.remote, landed=args.landed, own=args.rolling, dry_run=args.dry_run
    )
    offers = f"offers {count(len(proposal.cards), 'card')}"
    if not (added or withdrawn):
        state = f" {proposal.branch} {offers}." if proposal.tip else ""
        say(f"Nothing new has landed.{state}")
    if args.dry_run:
        if proposal.cards:
            show(describe(project, proposal))
        return 0
    if withdrawn:
        say(f"Took out {count(withdrawn, 'card')}, taken back or force-pushed away.")
    if added:
        total = "" if added == len(proposal.cards) else f", which now {offers}"
        say(f"Pushed {count(added, 'card')} to {proposal.remote} as {proposal.branch}{total}.")
    # Only the job, which has just fetched the code, words an unchanged proposal anew.
    is_changed = bool(added or withdrawn)
    if proposal.tip and (is_changed or args.landed):
        return _open(project, proposal, changed=is_changed)
    return 0


def _own(project: Project, args: Namespace) -> int:
    proposal = propose.choose(project, args.ids, propose.catch_up(project, args.remote), args.name)
    say_code_in([offered.entry.card for offered in proposal.cards])
    if args.dry_run and proposal.cards:
        show(describe(project, proposal))
        return 0
    if not args.dry_run:
        proposal, unsent = propose.publish(project, proposal)
        say_unsent_workflows(unsent)
    if not proposal.tip:
        say("Nothing of yours is waiting to be proposed. To offer other drafts, give their ids.")
        return 0
    left = 0 if args.ids else len(unshared(project))
    more = f" {left:,} more can go in another: run `git mem propose` again." if left else ""
    what = count(len(proposal.cards), "card") if proposal.cards else "the memory's set-up"
    say(f"Pushed {what} to {proposal.remote} as {proposal.branch}.{more}")
    return _open(project, proposal, changed=True)


def _open(project: Project, proposal: Proposal, *, changed: bool) -> int:
    address, failure = forge.open_with_gh(project, proposal, changed=changed)
    if failure:
        say(f"git mem: gh failed: {clip(failure, 300)}")
    if changed and not address:
        file = project.repo.state_path("PROPOSAL.md")
        write_atomically(file, describe(project, proposal).encode(errors="replace"))
        step = "Unless it has one, open a pull request"
        if forge.site_of(project.repo, proposal.remote).forge == "gitlab":
            step = "GitLab was asked for a merge request"
        say(f"{step} from it into {project.policy.branch}, described as in {file}")
        address = forge.link(project, proposal)
    if address:
        show(address)
    # Nobody reads the log of a job that passes.
    return int(bool(failure) and "GITHUB_ACTIONS" in os.environ)
