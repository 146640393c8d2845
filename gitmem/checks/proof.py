"""Prove a card's patterns: against its fix, against today's code, and against recent commits."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from gitmem.cards.card import Card
from gitmem.cards.check import Check
from gitmem.cards.scope import default_paths, scope_of
from gitmem.checks.matching import (
    Match,
    Matcher,
    Pattern,
    dismissed_among,
    not_among,
    patterns_of,
    shown,
)
from gitmem.checks.outcomes import note
from gitmem.code.patterns import regex_fault, stops
from gitmem.errors import GitmemError
from gitmem.git.checkout import Revision, as_text
from gitmem.git.log import Commit, existing, read_commits
from gitmem.git.repo import Repo
from gitmem.history.commits import History
from gitmem.history.kinds import is_fix
from gitmem.index.entry import Entry
from gitmem.index.said import Kind
from gitmem.project import Project
from gitmem.text import clip, count

RECENT_COMMITS = 200
_MOST_SHARE = 0.025
_FEW_COMMITS = 2  # A pattern may always fire on this many, however short the history.
_SWEEP = 100  # A commit of more files is an import or a reformatting, not ordinary work.
_MATCHES_SHOWN = 20
_EVERYDAY_COMMANDS = ("ls", "cd src", "cat README.md", "git status", "echo done")


class Proof(NamedTuple):
    card: Card
    check_fault: str = ""  # These two say how to mend the pattern, and are empty if it is sound.
    trigger_fault: str = ""
    proved: str = ""  # A sentence on what showed that the check matches the mistake.
    commit: str = ""  # The commit that showed it, if one did.
    matches: Sequence[Match] = ()  # The open ones in today's code.
    check_fired: int = 0  # On how many of the recent commits.
    trigger_fired: int = 0
    commits_tried: int = 0
    card_fault: str = ""  # Why a draft could not be tried at all.
    awaits_fix: bool = False  # Whether only code that the team lacks can prove it.

    @property
    def fault(self) -> str:
        faults = (("check", self.check_fault), ("trigger", self.trigger_fault))
        return self.card_fault or " ".join(f"{name}: {fault}" for name, fault in faults if fault)

    @property
    def verdict(self) -> str:
        if self.awaits_fix and not self.fault:
            return "Waits"
        return "Fails" if self.fault else "Passes" if self.card.has_pattern else "Has no pattern"

    def lines(self) -> list[str]:
        """Plain sentences. They quote code, so escape them for wherever they go."""
        card, lines = self.card, [self.fault, self.proved]
        if self.awaits_fix:
            lines.append("Its fix is not pushed to the default branch yet.")
        has_check = bool(card.check) and not card.check.command
        if has_check and not (self.fault or self.proved or self.awaits_fix):
            lines.append("No fix bears the check out: it is only known to be rare.")
        recent = f"of the last {count(self.commits_tried, 'commit')}"
        if has_check and self.commits_tried:
            lines.append(f"The check would have fired on {self.check_fired} {recent}.")
        if card.trigger and self.commits_tried:
            lines.append(f"The trigger would have fired on {self.trigger_fired} {recent}.")
        if self.matches:
            lines.append(f"Today it matches {count(len(self.matches), 'line')}:")
        elif has_check and self.proved:
            lines.append("Today it matches nothing that is open.")
        for match in self.matches[:_MATCHES_SHOWN]:
            lines.append(f"{match.place}: {match.code}")
        if more := len(self.matches[_MATCHES_SHOWN:]):
            lines.append(f"and {more:,} more.")
        return [line for line in lines if line]

    def summary(self) -> dict[str, Any]:
        """The object that `--json` gives."""
        return self._asdict() | {
            "card": self.card.id,
            "text": self.card.text,
            "ok": not self.fault,
            "fault": self.fault,
            "matches": [match.summary() for match in self.matches],
        }


class _Step(NamedTuple):
    """The matches in the files that one change touched."""

    commit: Commit | None  # None for uncommitted work.
    before: list[Match]
    after: list[Match]

    def of(self, card: Card, is_trigger: bool = False) -> _Step:
        sides = ([m for m in side if m[:2] == (card.id, is_trigger)] for side in self[1:])
        return _Step(self.commit, *sides)

    def is_cited_by(self, card: Card) -> bool:
        return bool(self.commit and self.commit.id.startswith(card.commits))

    @property
    def added(self) -> list[Match]:
        return not_among(self.before, self.after)

    @property
    def removed(self) -> list[Match]:
        return not_among(self.after, self.before)


def prove(
    project: Project, cards: Sequence[Card], tip: str = "", *, needs_fix: bool = True
) -> list[Proof]:
    """A proof for each card, stored or not. `tip` is a commit to take for today's code.

    Without `needs_fix`, a check whose card cites no commit need only be rare.
    """
    if not any(card.has_pattern for card in cards):
        return [Proof(card) for card in cards]
    # Drafts may share an id, or have none.
    numbered = [card._replace(id=str(at)) for at, card in enumerate(cards)]
    trial, proofs = _Trial(project, numbered, tip), []
    for card, stand_in in zip(cards, numbered, strict=True):
        proof = trial.proof_of(stand_in, needs_fix or bool(card.commits))
        matches = [match._replace(card=card.id) for match in proof.matches]
        proofs.append(proof._replace(card=card, matches=matches))
        if card.id and not (proof.fault or tip):
            note(project, Kind.FOUND, ((card, match) for match in matches))
    return proofs


def mended_by(
    project: Project, entries: Sequence[Entry], commits: Sequence[Commit]
) -> dict[str, str]:
    """By card id, the last of these commits that its check matches before, and not after."""
    steps = _steps(project.history, Matcher(project), patterns_of(entries), commits)
    own = [(entry.id, step.of(entry.card)) for entry in entries for step in steps]
    return {key: s.commit.id for key, s in own if s.commit and s.removed and not s.added}


def _steps(
    history: History, matcher: Matcher, tried: Sequence[Pattern], commits: Sequence[Commit]
) -> list[_Step]:
    """Less any commit whose files a partial clone lacks; and none if time runs out."""
    applying = matcher.applying(tried, {path for commit in commits for path in commit.paths})
    edits = {commit.id: [c for c in commit.changes if c.path in applying] for commit in commits}
    ready = history.at_hand(edits)
    changes = [change for key in ready for change in edits[key]]
    versions = sorted({(c.path, blob) for c in changes for blob in c.blobs})
    history.repo.objects.expect(blob for _, blob in versions)
    files = ((path, _text(history.repo, blob), applying[path]) for path, blob in versions)
    found = dict(zip(versions, matcher.find(tried, files), strict=False))
    steps = []
    for commit in (commit for commit in commits if commit.id in ready and matcher.finished):
        before = [m for c in edits[commit.id] for m in found.get((c.path, c.old_blob), ())]
        after = [m for c in edits[commit.id] for m in found.get((c.path, c.new_blob), ())]
        steps.append(_Step(commit, before, after))
    return steps


def _text(repo: Repo, name: str) -> str:
    return as_text(repo.objects.read(name)) or ""


class _Trial:
    """What a batch of cards' patterns match: today, in uncommitted work and in past commits."""

    def __init__(self, project: Project, cards: Sequence[Card], tip: str) -> None:
        repo, head, matcher = project.repo, tip or project.status.head, Matcher(project)
        code = Revision(repo, tip) if tip else project.checkout
        entries = (Entry(c, scope=scope_of(c.paths or default_paths(c), code.has)) for c in cards)
        tried = patterns_of(entries, triggers=True)
        matcher.note_faults(tried)
        checks = [pattern for pattern in tried if not pattern.is_trigger]
        applying = matcher.applying(checks, code.files)
        self._in_scope = {pattern.card for some in applying.values() for pattern in some}
        self._today = matcher.matches(applying, lambda path: code.read(path) or "")

        dirty = matcher.applying(checks, () if tip or not head else project.status.dirty)
        before = matcher.matches(dirty, lambda path: _text(repo, f"{head}:{path}"))
        self._uncommitted = _Step(None, before, [m for m in self._today if m.path in dirty])

        history = History(repo, head, network=project.network)
        latest = history.commits(history.latest(2 * RECENT_COMMITS))
        ordinary = [c for c in latest if c.parents and 0 < len(c.changes) <= _SWEEP]
        self._recent = _steps(history, matcher, tried, ordinary[:RECENT_COMMITS])
        cited = existing(repo, [commit for card in cards for commit in card.commits])
        self._cited = _steps(history, matcher, checks, list(read_commits(repo, cited, merges=True)))
        self._failed = {pattern[:2]: f"{cause}." for pattern, cause in matcher.faults.items()}
        if not matcher.finished:
            raise GitmemError("there was no time to prove the patterns", "Run `git mem prove`.")

    def proof_of(self, card: Card, needs_fix: bool) -> Proof:
        recent = [step for step in self._recent if not step.is_cited_by(card)]
        by_check = [added for step in recent if (added := step.of(card).added)]
        by_trigger = [added for step in recent if (added := step.of(card, True).added)]
        proved, commit = self._against_fix(card)
        if card.check.command:
            fault = _command_fault(card.check)
        elif card.check and needs_fix and not proved:
            fault = self._how_to_mend(card)
        else:
            fault = _too_often(by_check, len(recent))
        today = [match for match in self._today if match.card == card.id]
        return Proof(
            card,
            check_fault=self._failed.get((card.id, False), fault),
            trigger_fault=self._failed.get((card.id, True), _too_often(by_trigger, len(recent))),
            proved=proved,
            commit=commit,
            matches=shown(sorted(set(today) - dismissed_among(card, today))),
            check_fired=len(by_check),
            trigger_fired=len(by_trigger),
            commits_tried=len(recent),
        )

    def _against_fix(self, card: Card) -> tuple[str, str]:
        """A sentence on what proves the check, and that commit; or nothing."""
        cited = [step.of(card) for step in self._cited if step.is_cited_by(card)]
        # A fix may have been committed after its card was written, or squashed since.
        fixes = [
            s for at, s in enumerate(self._recent) if not at or (s.commit and is_fix(s.commit))
        ]
        for step in (
            step.of(card) for step in (*cited, self._uncommitted, *([] if cited else fixes))
        ):
            if (removed := step.removed) and not step.added:
                commit = step.commit.id if step.commit else ""
                name = f"the fix {commit[:7]}" if commit else "the uncommitted fix"
                return (
                    f"The check matches {removed[0].place} before {name}, and not after it.",
                    commit,
                )
        first = cited[-1] if cited else None
        may_be_cause = first and first.commit and (len(cited) > 1 or not is_fix(first.commit))
        if first and first.commit and may_be_cause and first.added and not first.removed:
            place, commit = first.added[0].place, first.commit.id
            return f"The check matches {place}, where {commit[:7]} made the mistake.", commit
        return "", ""

    def _how_to_mend(self, card: Card) -> str:
        cited = [step for step in self._cited if step.is_cited_by(card)]
        steps = [step.of(card) for step in cited or [self._uncommitted]]
        if left := [match for step in steps for match in step.added or step.after]:
            return (
                f"it matches the fixed code, at {left[0].place}. Narrow it, or put what the right "
                "code has in `unless` or `not`."
            )
        if card.id not in self._in_scope:
            return "its `paths` cover no file that is checked. Name the folders where it can recur."
        if card.commits and not cited:
            return f"this clone lacks the files of {card.commits[-1][:7]}. Fetch more history."
        advice = "Write it from the lines that the fix replaced, and let `paths` cover their file."
        if not cited:
            advice += " If the fix is committed, give it in `commits`."
        if card.check.rule:
            advice += " If a `pattern` parses as other code, use `kind` and `regex`."
        return f"it matches nothing in the code before the fix. {advice}"


def _too_often(hits: Sequence[Sequence[Match]], tried: int) -> str:
    if len(hits) <= max(_FEW_COMMITS, _MOST_SHARE * tried):
        return ""
    examples = "; ".join(f"`{clip(m.code, 80)}`" for m in shown([added[0] for added in hits[:3]]))
    return (
        f"it would have fired on {len(hits)} of the last {tried} commits, and the limit is about "
        f"2%. Match only the code that needs the lesson, or narrow `paths`. It fired on {examples}."
    )


def _command_fault(check: Check) -> str:
    stopped = [command for command in _EVERYDAY_COMMANDS if stops(check, command)]
    if len(stopped) > 1:
        return f"it would stop `{stopped[0]}` and `{stopped[1]}`. Start it with ^ and a program."
    return regex_fault(check)
