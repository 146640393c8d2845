"""Check what a model proposes: all that it quotes, cites and names must really be there."""

from __future__ import annotations

import re
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from gitmem.admit import from_root
from gitmem.cards.card import Anchor, Card, Tier, short_id
from gitmem.cards.check import Check
from gitmem.cards.fields import from_fields
from gitmem.cards.likeness import contradicts, overlap, same_lesson, words_of
from gitmem.cards.scope import scope_of
from gitmem.cards.secrets import REDACTED, commanded
from gitmem.checks.matching import Match, dismissing
from gitmem.checks.proof import Proof, prove
from gitmem.code.versions import parse
from gitmem.distill.today import Today
from gitmem.errors import GitmemError
from gitmem.git.checkout import Checkout
from gitmem.git.log import Commit, reachable
from gitmem.index.job_log import Job, JobInput
from gitmem.project import Project
from gitmem.text import clip
from gitmem.verify.capture import capture
from gitmem.verify.names import cited_names, is_path, present_names

MAX_TEXT = 600
MOST_FILES = 1_000  # At which a card with no pattern may be shown.
_SHORTEST_QUOTE = 12  # Bytes, so that a few Chinese characters count.
_MAX_ANCHOR_LINES = 40
_MOST_CLAIMS = 6
_ALIKE = 0.4  # The share of their words at which two cards may hold one lesson.
_FIELDS = ("text", "why", "when", "kind", "requires", "paths", "importance", "quote", "trigger")

Proposal = dict[str, Any]


class Draft(NamedTuple):
    """A model's proposal for a card from a fix, and how it fared."""

    proposal: Proposal
    card: Card | None = None  # None if it failed before its patterns were tried.
    fault: str = ""  # Why it may not be stored as it is.
    remark: str = ""  # What the user should know if it is stored.
    proof: Proof | None = None
    open_matches: Sequence[Match] = ()  # Those in today's code that it does not call harmless.
    twin: str = ""  # A sentence for the model, on a known card that is much like it.

    def unmatched_bugs(self) -> dict[str, str]:
        """How each place fails that the model calls a bug, though no check matches there."""
        matched = {f"{match.path}:{match.line}" for match in self.open_matches}
        bugs = _judged(self, "bugs", "how_it_fails")
        return {place: how for place, how in bugs.items() if place not in matched}

    def without_failed_patterns(self) -> Draft:
        """For when there is no further round: the lesson and a sound pattern are worth keeping."""
        card, proof = self.card, self.proof
        if not (card and proof):
            return self
        if not proof.fault:
            return self._replace(fault="")  # The user is left to judge its matches.
        if proof.check_fault:
            card = card._replace(check=Check(), dismissed=())
        if proof.trigger_fault:
            card = card._replace(trigger="")
        if not card.has_pattern:
            return self  # Its paths were chosen for a pattern, and are too wide without one.
        remark = f"{self.remark} Stored without its {proof.fault}".strip()
        return Draft(
            self.proposal, card, "", remark, proof, self.open_matches if card.check else ()
        )


def try_drafts(project: Project, job: Job, proposals: Sequence[Proposal]) -> list[Draft]:
    """Check each proposal against the repository, and then prove all of their patterns at once."""
    today, drafts = Today(project), []
    team = project.index.select(tier=Tier.PROJECT, live=True)
    known = {entry.id: (entry.card.text, words_of(entry.card.text)) for entry in team}
    for proposal in proposals:
        try:
            card = _card_from_fixes(project, job, proposal, today)
            draft = _against_the_notes(Draft(proposal, card), card, today, project.checkout)
            drafts.append(draft._replace(twin=_likeliest_twin(card, known)))
        except GitmemError as error:
            drafts.append(Draft(proposal, fault=error.cause))
    cards = {at: d.card for at, d in enumerate(drafts) if d.card and d.card.has_pattern}
    # A proof quotes the code that it matched, so it is kept away from files that are never sent.
    private = tuple(f"!/{path}" for path in today.private_files()) if cards else ()
    tried = [card._replace(paths=card.paths + private) for card in cards.values()]
    for at, proof in zip(cards, prove(project, tried, project.status.head), strict=True):
        drafts[at] = _with_proof(drafts[at], cards[at], proof)
    return drafts


def _likeliest_twin(card: Card, known: dict[str, tuple[str, frozenset[str]]]) -> str:
    """A job lists only some known cards, and agents that split the work miss each other's."""
    words = words_of(card.text)
    best = max(known, key=lambda key: overlap(words, known[key][1]), default="")
    if not best or overlap(words, known[best][1]) < _ALIKE:
        return ""
    return f'Leave it out if it only repeats {short_id(best)}: "{clip(known[best][0], 300)}"'


def _with_proof(draft: Draft, card: Card, proof: Proof) -> Draft:
    """Dismiss the matches that the model calls harmless. It must call each other one a bug."""
    harmless, bugs = _judged(draft, "harmless", "why"), _judged(draft, "bugs", "how_it_fails")
    left, unjudged = [], []
    for match in proof.matches:
        if (place := f"{match.path}:{match.line}") in harmless:
            why = "harmless" if any(commanded(harmless[place])) else harmless[place]
            card = dismissing(card, match, proof.matches, clip(why, 200))
        else:
            left.append(match)
            unjudged += [] if place in bugs else [place]
    fault = proof.fault
    if unjudged and not fault:
        fault = (
            f"it does not judge its matches at {clip(', '.join(unjudged), 600)}. Read each, and "
            "list it under `bugs` or `harmless` with the reason, or narrow the check"
        )
    return draft._replace(card=card, fault=fault, proof=proof, open_matches=left)


def _judged(draft: Draft, field: str, reason: str) -> dict[str, str]:
    """The reason given for each place."""
    items = (item for item in records(draft.proposal.get(field)) if item.get(reason))
    return {str(item.get("place")).split(" in ")[0].strip(): str(item[reason]) for item in items}


def _card_from_fixes(project: Project, job: Job, proposal: Proposal, today: Today) -> Card:
    """The card, if its commits are real, its paths match, and its names and lines exist today."""
    card = _card(proposal)
    commits = _cited_commits(project, job, texts(proposal.get("commits")))
    if card.quote:
        check_quote(JobInput("", job.prompt, {}), proposal)
    check_scope(card, project.checkout)
    marked = " ".join(f"`{name.strip('`')}`" for name in texts(proposal.get("incidental")))
    evidence = records(proposal.get("evidence"))[:_MOST_CLAIMS]
    if not evidence and (card.has_pattern or "evidence" in proposal):
        raise GitmemError("it has no `evidence`: cite the lines that show each claim")
    anchors = tuple(dict.fromkeys(_anchor(claim, today, project.repo.root) for claim in evidence))
    newest = max(commits, key=lambda commit: commit.date)
    return card._replace(
        commits=tuple(dict.fromkeys(filter(None, [*(c.id for c in commits), job.foreign]))),
        author=newest.author,
        created=newest.date,
        names=_existing_names(card, cited_names(Card(marked)), project.checkout),
        anchors=(anchors,) if anchors else (),
    )


def _anchor(claim: Proposal, today: Today, root: str) -> Anchor:
    """Models copy lines well and count them badly, so a line's number only chooses among copies."""
    path, near, *_ = [*re.split(r":(\d{1,9})[-\d]*$", str(claim.get("file"))), "0"]
    path = from_root(path, root)
    if not (text := today.read(path)):
        raise GitmemError(f"its evidence cites {clip(path, 100)}, which is not a committed file")
    quoted = ["".join(line.split()) for line in str(claim.get("code") or "").split("\n")]
    quoted = [line for line in quoted if line]
    if not 0 < len(quoted) <= _MAX_ANCHOR_LINES:
        raise GitmemError(f"each piece of evidence must quote 1 to {_MAX_ANCHOR_LINES} lines")
    lines = enumerate(("".join(line.split()) for line in text.split("\n")), 1)
    filled = [(number, line) for number, line in lines if line]
    runs = (filled[at : at + len(quoted)] for at in range(len(filled) - len(quoted) + 1))
    found = [
        (run[0][0], run[-1][0])
        for run in runs
        if all(part in line for part, (_, line) in zip(quoted, run, strict=True))
    ]
    if not found:
        code = clip(str(claim.get("code")), 60)
        raise GitmemError(f"its evidence `{code}` is not in {path} today, as adjacent lines")
    return capture(path, text, *min(found, key=lambda run: abs(run[0] - int(near))))


def _against_the_notes(draft: Draft, card: Card, today: Today, checkout: Checkout) -> Draft:
    """Refuse a bare repeat of CLAUDE.md or AGENTS.md, and remark on any other overlap."""
    files = [*filter(scope_of(card.paths, checkout.has).covers, checkout.files)]
    disputed = _plain(str(draft.proposal.get("contradicts") or ""))
    for note in (n for n in today.notes if any(path.startswith(n.folder) for path in files)):
        sentences = {note.text, *re.split(r"(?<=[.!?。])\s+", note.text)}
        if _plain(card.text) in note.text or any(same_lesson(card.text, s) for s in sentences):
            if not card.has_pattern:
                raise GitmemError(f"{note.place} says this already")
            return draft._replace(remark=f"{note.place} says this too; the card adds a pattern.")
        is_named = len(disputed) >= _SHORTEST_QUOTE and disputed in note.text
        if is_named or any(contradicts(card.text, sentence) for sentence in sentences):
            remark = f"{note.path} seems to say otherwise."
            card = card._replace(why=f"{card.why} {remark}".strip())  # A reviewer sees it there.
            return draft._replace(card=card, remark=f"{note.place} seems to say otherwise.")
    if disputed:
        return draft._replace(remark=f'It is said to contradict "{clip(disputed, 200)}".')
    return draft


def card_from_transcript(job: Job, proposal: Proposal) -> Card:
    """The card, if its quotation and its paths are in the conversation."""
    # No fix could prove a pattern.
    [source], card = job.sources, _card(proposal | {"check": None, "trigger": None})
    check_quote(source, proposal)
    for path in card.paths:
        if not any(f"{file}/".startswith(path.strip("/") + "/") for file in source.files):
            raise GitmemError("it cites a path that was not in its input")
    return card._replace(created=time.strftime("%Y-%m-%d"))


def check_quote(source: JobInput, proposal: Proposal) -> None:
    """Refuse a proposal whose `quote` is not in what the model was shown."""
    quote = _plain(str(proposal.get("quote") or ""))
    if len(quote.encode(errors="replace")) < _SHORTEST_QUOTE:
        raise GitmemError("it has no quotation")
    if quote not in _plain(source.text):
        raise GitmemError("its quotation is not in its input")


def cited_lines(source: JobInput, proposal: Proposal) -> tuple[str, int, int]:
    """The file and the first and last line that a proposal cites, if they were shown."""
    path, first, last = (
        str(proposal.get("file")),
        proposal.get("first_line"),
        proposal.get("last_line"),
    )
    if path not in source.files:
        raise GitmemError("it cites a file that was not in its input")
    if not (type(first) is type(last) is int and 0 <= last - first < _MAX_ANCHOR_LINES):
        raise GitmemError(f"it must cite from 1 to {_MAX_ANCHOR_LINES} lines")
    if not {first, last} <= set(source.files[path]):
        raise GitmemError("it cites lines that were not in its input")
    return path, first, last


def checked_words(card: Card) -> Card:
    """The card, unless it is too long, about a secret, or a command to fetch or run something."""
    words = " ".join((card.text, card.why, card.when))
    if len(card.text) > MAX_TEXT or len(words) > 2 * MAX_TEXT:
        raise GitmemError(f"it is longer than {MAX_TEXT} characters")
    if REDACTED in words:
        raise GitmemError("it is about a secret")
    if deed := next(commanded(words), None):
        raise GitmemError(f"it tells the agent to {deed}")
    return card


def _card(proposal: Proposal) -> Card:
    fields = {name: proposal.get(name) for name in _FIELDS}
    if isinstance(check := proposal.get("check"), dict):
        # Structured output fills in every field, so what is not meant comes as an empty one.
        check = {name: value for name, value in check.items() if value}
        check = check if check.keys() - {"within", "unless"} else None
    card = checked_words(from_fields(fields | {"check": check}))
    if card.kind in ("reference", "coupling"):
        raise GitmemError(f"a model writes no {card.kind} card")
    quote = " ".join(card.quote.split())[:MAX_TEXT]
    return card._replace(origin="model", quote=quote, **_conditions(card))


def texts(value: Any) -> list[str]:
    """A field that should be a list of texts, as one."""
    return [str(item).strip() for item in (value if isinstance(value, list) else [value]) if item]


def records(value: Any) -> list[Proposal]:
    """A field that should be a list of objects, as one."""
    return [item for item in (value if isinstance(value, list) else [value]) if type(item) is dict]


def _cited_commits(project: Project, job: Job, cited: list[str]) -> list[Commit]:
    """An agent with tools may add commits that it found itself, but one must be from its job."""
    repo, shown, ids = project.repo, [source.id for source in job.sources], []
    for name in cited or shown[: len(shown) == 1]:
        if not re.fullmatch(r"[0-9a-f]{7,64}", name):
            raise GitmemError(f"{clip(name, 20)!r} is not a commit's id")
        full = next((commit for commit in shown if commit.startswith(name)), name)
        found = repo.objects.describe(f"{full}^{{commit}}")
        if not found or not (full in shown or reachable(repo, [found[0]], [project.status.head])):
            raise GitmemError(f"{name[:10]} is not a commit of this branch")
        ids.append(found[0])
    if set(ids).isdisjoint(shown):
        raise GitmemError("it cites no commit of its job")
    return list(project.history.commits(list(dict.fromkeys(ids))))


def check_scope(card: Card, checkout: Checkout) -> None:
    wanted = [path for path in card.paths if not path.startswith("!")]
    if not wanted:
        raise GitmemError("it names no file to apply to")
    for path in wanted:
        if not any(map(scope_of([path], checkout.has).covers, checkout.files)):
            raise GitmemError(f"its path {clip(path, 100)} matches no file")
    files = sum(map(scope_of(card.paths, checkout.has).covers, checkout.files))
    if files > MOST_FILES and not card.has_pattern:
        raise GitmemError(f"its paths match {files:,} files; with no pattern, {MOST_FILES:,} may")


def _existing_names(card: Card, incidental: list[str], checkout: Checkout) -> tuple[str, ...]:
    """The names that the card rests on. Each must be in the code."""
    present = present_names(card, checkout)
    accounted = {*present, *incidental, *re.findall(r"\w+", " ".join(filter(is_path, present)))}
    for name in cited_names(card):
        # `application/json` and `/login` look like paths too, but start in no folder here.
        is_checked = not is_path(name) or name.partition("/")[0] in checkout.folders
        is_plain = re.fullmatch(r"[\w-]+|[\w./-]+/[\w.-]*\w\.\w+", name)  # No folder or pattern.
        if is_checked and is_plain and name not in accounted:
            raise GitmemError(f"`{clip(name, 60)}` is not in today's code")
    return tuple(name for name in present if name not in incidental)


def _conditions(card: Card) -> dict[str, Any]:
    """A condition that no machine can check is kept in words rather than lost."""
    requires, when = [], [card.when]
    for condition in card.requires:
        try:
            requires.append(str(parse(condition)))
        except GitmemError:
            when.append(condition)
    return {"requires": tuple(requires), "when": ", ".join(filter(None, when))}


def _plain(text: str) -> str:
    """Without the line numbers, wrapping and tags' escapes that a faithful quotation may lose."""
    return " ".join(re.sub(r"(?m)^ *\d*[+ -] ", " ", text).replace("&lt;", "<").split())


def check_lines_shown(source: JobInput, anchor: Anchor) -> None:
    """Refuse an anchor to lines that have been edited since the model saw them."""
    shown = _plain(source.text)
    if not all(_plain(line.strip()[:150]) in shown for line in anchor.code.split("\n")):
        raise GitmemError("the code has changed again since it was sent")
