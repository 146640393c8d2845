"""Prove a card's patterns: against its fix, against today's code, and against recent commits."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from gitmem.admit.validate import pattern_faults
from gitmem.cards.card import Card
from gitmem.cards.check import Check
from gitmem.cards.scope import default_paths, scope_of
from gitmem.checks.matching import Match, Matcher, dismissed_among, not_among, patterns_of, shown
from gitmem.checks.outcomes import note
from gitmem.code.patterns import stops
from gitmem.git.checkout import Checkout, Revision, as_text
from gitmem.git.log import Change, Commit, existing, read_commits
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

    @property
    def fault(self) -> str:
        faults = (("check", self.check_fault), ("trigger", self.trigger_fault))
        return self.card_fault or " ".join(f"{name}: {fault}" for name, fault in faults if fault)

    @property
    def verdict(self) -> str:
        return "Fails" if self.fault else "Passes" if self.card.has_pattern else "Has no pattern"

    def lines(self) -> list[str]:
        """Plain sentences. They quote code, so escape them for wherever they go."""
        card, lines = self.card, [self.fault, self.proved]
        has_check = bool(card.check) and not card.check.command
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


class _Effect(NamedTuple):
    """One pattern's matches in the files of one change."""

    before: list[Match]
    after: list[Match]

    @property
    def added(self) -> list[Match]:
        return not_among(self.before, self.after)

    @property
    def removed(self) -> list[Match]:
        return not_among(self.after, self.before)


_Effects = dict[tuple[str, bool], _Effect]  # By a pattern's card, and whether it is the trigger.
_NO_EFFECT = _Effect([], [])


def prove(
    project: Project, cards: Sequence[Card], tip: str = "", *, needs_fix: bool = True
) -> list[Proof]:
    """A proof for each card, stored or not. `tip` is a commit to take for today's code.

    Without `needs_fix`, a check whose card cites no commit need only be rare.
    """
    if not any(card.has_pattern for card in cards):
        return [Proof(card) for card in cards]
    code = Revision(project.repo, tip) if tip else project.checkout
    broken = pattern_faults(cards)
    # Drafts may share an id, or have none.
    entries = [
        Entry(
            card._replace(id=str(at)), scope=scope_of(card.paths or default_paths(card), code.has)
        )
        for at, card in enumerate(cards)
        if at not in broken
    ]
    trial = _Trial(project, code, entries)
    proofs = {int(entry.id): trial.proof_of(entry, needs_fix) for entry in entries}
    for at, fault in broken.items():
        name, _, cause = fault.partition(": ")
        proofs[at] = Proof(
            cards[at], *((f"{cause}.", "") if name == "check" else ("", f"{cause}."))
        )
    results = [
        proofs[at]._replace(
            card=card, matches=[m._replace(card=card.id) for m in proofs[at].matches]
        )
        for at, card in enumerate(cards)
    ]
    sound = (proof for proof in results if proof.card.id and not proof.fault and not tip)
    note(project, Kind.FOUND, ((proof.card, match) for proof in sound for match in proof.matches))
    return results


def mended_by_head(project: Project, entries: Sequence[Entry]) -> set[str]:
    """The ids of the cards whose check matches before the latest commit, and not after it."""
    repo, matcher = project.repo, Matcher(project)
    [commit] = read_commits(repo, [project.status.head])
    applying = matcher.applying(patterns_of(entries), commit.paths if commit.parents else ())

    def matches_at(revision: str) -> list[Match]:
        return matcher.matches(applying, lambda path: _text(repo, f"{revision}:{path}"))

    effects = _effects(matches_at(f"{commit.id}^"), matches_at(commit.id))
    mended = {card for (card, _), effect in effects.items() if effect.removed and not effect.added}
    return mended if matcher.finished and not matcher.faults else set()


class _Trial:
    """Runs a batch of cards' patterns on each version of a file once."""

    def __init__(self, project: Project, code: Checkout, entries: Sequence[Entry]) -> None:
        self._project, self._matcher = project, Matcher(project)
        self._patterns = patterns_of(entries, triggers=True)
        self._checks = [pattern for pattern in self._patterns if not pattern.is_trigger]
        repo, head = (
            project.repo,
            code.commit if isinstance(code, Revision) else project.status.head,
        )
        self._history = History(repo, head, network=project.network)
        self._blobs: dict[tuple[str, str], list[Match]] = {}

        applying = self._matcher.applying(self._checks, code.files)
        self._in_scope = {pattern.card for some in applying.values() for pattern in some}
        self._today = self._matcher.matches(applying, lambda path: code.read(path) or "")
        self._uncommitted = {} if isinstance(code, Revision) else self._of_work_tree(head)
        latest = self._history.commits(self._history.latest(2 * RECENT_COMMITS))
        ordinary = (c for c in latest if c.parents and 0 < len(c.changes) <= _SWEEP)
        self._recent = self._of_commits(list(ordinary)[:RECENT_COMMITS])
        cited = existing(repo, [commit for entry in entries for commit in entry.card.commits])
        self._cited = self._of_commits(list(read_commits(repo, cited, merges=True)))

    def proof_of(self, entry: Entry, needs_fix: bool) -> Proof:
        card = entry.card
        today = [match for match in self._today if match.card == card.id]
        dismissed = dismissed_among(card, today)
        proved, commit, fault = self._against_fix(card) if card.check else ("", "", "")
        if not (needs_fix or card.commits or card.check.command):
            fault = ""
        # A cited commit is no false alarm.
        recent = [effects for c, effects in self._recent if not c.id.startswith(card.commits)]
        fired, faults = [], []
        for is_trigger in (False, True):
            key = (card.id, is_trigger)
            hits = [added for e in recent if (added := e.get(key, _NO_EFFECT).added)]
            failed = (f"{cause}." for p, cause in self._matcher.faults.items() if p[:2] == key)
            fired.append(len(hits))
            faults.append(next(failed, "") or _too_often(hits, len(recent), is_trigger))
        open_matches = shown(sorted(match for match in today if match not in dismissed))
        check_fault = " ".join(filter(None, (faults[0], fault)))
        return Proof(
            card,
            check_fault,
            faults[1],
            proved,
            commit,
            open_matches,
            fired[0],
            fired[1],
            len(recent),
        )

    def _against_fix(self, card: Card) -> tuple[str, str, str]:
        """What proves the check and in which commit; or else, third, why nothing does."""
        if card.check.command:
            return "", "", _stops_too_much(card.check)
        key = (card.id, False)
        cited = [
            (c, e.get(key, _NO_EFFECT)) for c, e in self._cited if c.id.startswith(card.commits)
        ]
        fixes: list[tuple[Commit | None, _Effect]] = [*cited]
        fixes.append((None, self._uncommitted.get(key, _NO_EFFECT)))
        if not cited:
            # The fix was committed after the card was written, or has been squashed since.
            recent = [(c, e.get(key, _NO_EFFECT)) for c, e in self._recent]
            fixes += [(c, e) for at, (c, e) in enumerate(recent) if not at or is_fix(c)]
        for commit, effect in fixes:
            if (removed := effect.removed) and not effect.added:
                name = f"the fix {commit.id[:7]}" if commit else "the uncommitted fix"
                said = f"The check matches {removed[0].place} before {name}, and not after it."
                return said, commit.id if commit else "", ""
        if cited and (len(cited) > 1 or not is_fix(cited[-1][0])):
            commit, effect = cited[-1]
            if (added := effect.added) and not effect.removed:
                said = (
                    f"The check matches {added[0].place}, where {commit.id[:7]} made the mistake."
                )
                return said, commit.id, ""
        effects = [effect for _, effect in (cited or fixes[:1])]
        return "", "", self._how_to_mend(card, effects, is_cited=bool(cited))

    def _how_to_mend(self, card: Card, effects: Sequence[_Effect], *, is_cited: bool) -> str:
        narrow = "Narrow it, or put what the right code has in `unless` or `not`."
        if added := [match for effect in effects for match in effect.added]:
            return f"it matches the fixed code, at {added[0].place}. {narrow}"
        if kept := [match for effect in effects for match in effect.after]:
            return f"it matches {kept[0].place} after the fix as it did before. {narrow}"
        if card.id not in self._in_scope:
            return "its `paths` cover no file that is checked. Name the folders where it can recur."
        if not is_cited and not self._project.status.dirty:
            return (
                "no uncommitted change or recent fix removes a match of it. Give `commits`: the "
                "fix, or the commit that made the mistake."
            )
        advice = "Write it from the lines that the fix replaced, and let `paths` cover their file."
        if card.check.rule:
            advice += (
                " A `pattern` that parses as other code matches nothing: try `kind` and `regex`."
            )
        return f"it matches nothing in the code before the fix. {advice}"

    def _of_work_tree(self, head: str) -> _Effects:
        project = self._project
        applying = self._matcher.applying(self._checks, project.status.dirty if head else ())
        before = self._matcher.matches(applying, lambda path: _text(project.repo, f"{head}:{path}"))
        return _effects(before, (match for match in self._today if match.path in applying))

    def _of_commits(self, commits: Sequence[Commit]) -> list[tuple[Commit, _Effects]]:
        """Less any commit whose files a partial clone lacks."""
        paths = {change.path for commit in commits for change in commit.changes}
        applying = self._matcher.applying(self._patterns, paths)
        edits = {
            commit.id: [
                c for c in commit.changes if c.path in applying and c.old_blob != c.new_blob
            ]
            for commit in commits
        }
        ready = self._history.at_hand(edits)
        versions = {
            (change.path, blob)
            for key in ready
            for change in edits[key]
            for blob in (change.old_blob, change.new_blob)
            if blob
        }
        unread = sorted(versions - self._blobs.keys())
        files = ((path, _text(self._project.repo, blob), applying[path]) for path, blob in unread)
        self._blobs |= zip(unread, self._matcher.find(self._patterns, files), strict=True)
        return [
            (commit, self._of_changes(edits[commit.id])) for commit in commits if commit.id in ready
        ]

    def _of_changes(self, changes: Sequence[Change]) -> _Effects:
        before = (m for c in changes for m in self._blobs.get((c.path, c.old_blob), ()))
        after = (m for c in changes for m in self._blobs.get((c.path, c.new_blob), ()))
        return _effects(before, after)


def _text(repo: Repo, name: str) -> str:
    return as_text(repo.objects.read(name)) or ""


def _effects(before: Iterable[Match], after: Iterable[Match]) -> _Effects:
    effects: _Effects = {}
    for side, matches in enumerate((before, after)):
        for match in matches:
            effects.setdefault(match[:2], _Effect([], []))[side].append(match)
    return effects


def _too_often(hits: Sequence[Sequence[Match]], tried: int, is_trigger: bool) -> str:
    if len(hits) <= max(_FEW_COMMITS, _MOST_SHARE * tried):
        return ""
    examples = "; ".join(f"`{clip(m.code, 80)}`" for m in shown([added[0] for added in hits[:3]]))
    advice = "Match the one call that needs the lesson" if is_trigger else "Match only the mistake"
    return (
        f"it would have fired on {len(hits)} of the last {tried} commits, and the limit is about "
        f"2%. {advice}, or narrow `paths`. It fired on {examples}."
    )


def _stops_too_much(check: Check) -> str:
    stopped = [command for command in _EVERYDAY_COMMANDS if stops(check, command)]
    if len(stopped) < 2:
        return ""
    return (
        f"it would stop `{stopped[0]}` and `{stopped[1]}`. Start it with ^ and the program's name."
    )
