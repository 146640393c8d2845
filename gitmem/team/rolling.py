"""The rolling proposal: what the default branch's commits teach, confirm and retire.

It is worked out from the remote's branches, so a new clone in CI and a person's old one agree.
Each run's offer file ends with the memory commit that it built on and the commits that it spoke
for. By those, nothing is offered twice, whatever the reviewer made of it.
"""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Collection

from gitmem.admit.duplicates import Known, KnownCards, with_evidence_of
from gitmem.admit.validate import admit, validate
from gitmem.cards.card import Card, birth_id
from gitmem.errors import GitmemError
from gitmem.git.checkout import Revision
from gitmem.git.history import walk
from gitmem.git.trees import changed_paths
from gitmem.index.answers import answered, answers_under
from gitmem.mine.plan import CAP
from gitmem.mine.run import cards_in
from gitmem.project import Project
from gitmem.settings import SETTINGS_FILE, parse_settings
from gitmem.store.accepted import Accepted
from gitmem.store.merging import merged
from gitmem.store.offers import offer_file, offer_path, placeholder, read_offers
from gitmem.team import proposals
from gitmem.team.proposals import MOST_BY_DEFAULT, Proposal, as_offered, team_tip, with_cards
from gitmem.team.propose import LANDED, RefusedError, catch_up, memory_base, push_changes
from gitmem.team.remote import fetch_code

_ATTEMPTS = 5


def propose_landed(project: Project, remote: str | None, *, dry_run: bool) -> tuple[Proposal, int]:
    """The proposal as it now stands, and how many cards this run added or changed.

    If another run or a reviewer pushes first, it starts again from what they pushed.
    """
    tried_on, refusal = None, GitmemError("the proposal is too busy to update", "Try again.")
    for _ in range(_ATTEMPTS):
        pushed_to = catch_up(project, remote)
        if (state := (team_tip(project), proposals.fetched_proposals(project))) == tried_on:
            break
        try:
            return _update(project, pushed_to, dry_run)
        except RefusedError as error:
            tried_on, refusal = state, error
    raise refusal


def _update(project: Project, remote: str, dry_run: bool) -> tuple[Proposal, int]:
    fetch_code(project, whole=True)
    store, memory, code = project.store, team_tip(project), proposals.pushed_code(project)
    assert code
    proposal, others = _rolling(project, remote)
    blobs = [blob for one in (proposal, *others) for blob in one.offers]
    offers = proposals.offer_files(project, blobs, memory)
    spoken_for = set(re.findall(r"[0-9a-f]{40,64}:[^\"]+", b"".join(offers).decode("latin-1")))
    accepted = Accepted(store.accepted, proposal.tip or None, memory)
    accepted.preload(accepted.versions)
    known = {key: placeholder(key, *row) for key, row in read_offers(offers).items()}
    for side in (accepted.deleted, accepted.theirs, accepted.ours):
        known |= {key: card for key in side.files if (card := _merged_card(accepted, key))}
    lessons = _new_lessons(project, code, known.values(), spoken_for, len(proposal.cards))

    cards, keys = {card.id: card for card in lessons}, [*map(_key, lessons)]
    for answer in answers_under(project.repo, code.commit):
        for card in (one for one in (known | cards).values() if answer.is_about(one.id)):
            key = f"{answer.commit}:{birth_id(card.id, ())}"
            if key not in spoken_for and (after := answered(card, [answer], project.repo)) != card:
                cards[card.id] = validate(with_evidence_of(after, after))  # This caps its anchors.
                keys.append(key)
    # What was retired before the team ever had it is nothing to review.
    new = as_offered(project, (c for c in cards.values() if c.id in known or not c.retired))
    if not (new or _would_conflict(project, proposal)):
        return proposal, 0
    kept = (offered for offered in proposal.cards if offered.entry.id not in cards)
    proposal = proposal._replace(cards=(*kept, *new))
    if dry_run:
        return proposal, len(new)

    base = memory_base(project)
    parent = merged(store, proposal.tip, base, "Merge the team's memory") or base
    record = offer_file((offered.entry.card, offered.entry.paths) for offered in new)
    record += f"{json.dumps({'memory': base, 'commits': sorted(keys)})}\n".encode()
    changes: dict[str, bytes | None] = {
        offer_path(f"{LANDED}-{hashlib.sha256(record).hexdigest()[:10]}"): record
    }
    for offered in new:
        changes |= store.accepted.at(parent).change(offered.entry.card)
    # A squash merge leaves the last round's branch behind, and the new round replaces it.
    old = not proposal.tip and project.repo.resolve(f"refs/remotes/{remote}/{proposal.branch}")
    return push_changes(project, proposal, parent, changes, replacing=old or ""), len(new)


def _rolling(project: Project, remote: str) -> tuple[Proposal, list[Proposal]]:
    """The rolling proposal, empty if none is open, and the other open ones."""
    waiting = proposals.open_proposals(project)
    others = [one for one in waiting if (one.remote, one.name) != (remote, LANDED)]
    for proposal in (one for one in waiting if one not in others):
        record = b"".join(proposals.offer_files(project, proposal.offers)).decode("latin-1")
        bases = re.findall(r'"memory": "([0-9a-f]+)"', record)
        # One that was built on memory since rewritten would bring back what was purged.
        if all(project.repo.is_ancestor(base, team_tip(project) or "") for base in bases):
            return with_cards(project, proposal), others
    return Proposal(remote, LANDED), others


def _merged_card(accepted: Accepted, card_id: str) -> Card:
    try:
        return accepted.card(card_id) or Card("", id=card_id)
    except GitmemError:
        return Card("", id=card_id, retired="unreadable")


def _new_lessons(
    project: Project, code: Revision, known: Collection[Card], spoken_for: set[str], waiting: int
) -> list[Card]:
    """Every lesson that its author labelled, and as many inferred ones as make a short review."""
    repo, commits = project.repo, list(walk(project.repo, code.commit, limit=CAP))
    settings = parse_settings(repo.objects.read(f"{code.commit}:{SETTINGS_FILE}"))
    mined = admit(cards_in(repo, code, commits, settings.ignore, network=True), code)[0]
    private = project.store.made_private.snapshot().files
    forgotten = [entry.card for entry in project.index.select(retired=True, pending=True)]
    seen = KnownCards(Known(card, open=False) for card in (*known, *forgotten))
    fresh = (c for c in mined if _key(c) not in spoken_for and not seen.duplicate_of(c))
    lessons: list[Card] = []
    for entry, _ in as_offered(project, [card for card in fresh if card.id not in private]):
        card, told = entry.card, entry.live and entry.is_renderable
        fits = entry.is_labelled or waiting + len(lessons) < MOST_BY_DEFAULT
        if told and fits and not seen.duplicate_of(card):
            seen.add(Known(card, open=False))
            lessons.append(card)
    return lessons


def _key(lesson: Card) -> str:
    """Unlike its id, this stays the same when the lesson's files move."""
    return f"{lesson.commits[0]}:{birth_id(lesson.text, ())}"


def _would_conflict(project: Project, proposal: Proposal) -> bool:
    """Whether the memory has since changed a file that the proposal changes too."""
    repo, memory = project.repo, team_tip(project) or ""
    if not (start := proposal.tip and repo.merge_base(proposal.tip, memory)):
        return False
    both = changed_paths(repo, start, proposal.tip) & changed_paths(repo, start, memory)
    return bool(both & changed_paths(repo, proposal.tip, memory))
