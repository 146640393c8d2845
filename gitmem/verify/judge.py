"""Give each card its verdict. Work that needs the whole checkout is done once for all cards."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING

from gitmem.cards.card import Anchor, Card, Verdict
from gitmem.cards.scope import default_paths
from gitmem.code.syntax import PROSE, syntax_of
from gitmem.git.checkout import Checkout
from gitmem.verify.conditions import Conditions
from gitmem.verify.digests import digest
from gitmem.verify.files import CoveredFiles, Files, current_paths, fixed_part
from gitmem.verify.finding import AnchorFinding, Finding, Place
from gitmem.verify.names import VALUE, find_constants, find_names, is_path, probe
from gitmem.verify.verbatim import find_verbatim

if TYPE_CHECKING:
    from gitmem.git.renames import PathHistory

_SEVERITY = (Verdict.HOLDS, Verdict.DOUBTFUL, Verdict.GONE)

# One of a card's sets of anchors, each anchor with its finding.
CheckedSet = dict[Anchor, AnchorFinding]


def check(cards: Sequence[Card], checkout: Checkout) -> list[Finding]:
    """A finding for each card: by its anchors and paths, then its conditions, names and values."""
    checkout.expect(path.strip("/") for card in cards for path in card.anchored_paths + card.paths)
    checker = _Checker(cards, checkout)
    findings = list(map(checker.combine, cards, checker.check_anchors()))
    if any(card.requires for card in cards):
        _check_conditions(cards, findings, checkout)
    if any(card.names for card in cards):
        _check_names(cards, findings, checker.files)
        _check_values(cards, findings, checker.files)
    return findings


class _Checker:
    def __init__(self, cards: Sequence[Card], checkout: Checkout) -> None:
        self.cards, self.checkout = cards, checkout
        self.files, self.covered = Files(checkout), CoveredFiles(checkout)

    @cached_property
    def history(self) -> PathHistory:
        """Only needed once something is not where it was."""
        from gitmem.git.renames import PathHistory

        history = PathHistory(self.checkout)
        scopes = {fixed_part(path) for card in self.cards for path in card.paths if path[0] != "!"}
        paths = scopes.union(*(card.anchored_paths for card in self.cards))
        history.expect(path for path in paths if path and not self.checkout.has(path))
        return history

    def renamed(self, path: str) -> str:
        """The present name of a file or folder that git saw renamed; otherwise empty."""
        new = self.history.later_names(path)[-1]
        return new if new != path and self.checkout.has(new) else ""

    def check_anchors(self) -> list[list[CheckedSet]]:
        """For each card, a set of its anchors that is unchanged, or else all its sets."""
        checked: list[list[CheckedSet]] = []
        changed: list[tuple[Card, Anchor, CheckedSet]] = []
        for card in self.cards:
            sets: list[CheckedSet] = []
            pending: list[tuple[Card, Anchor, CheckedSet]] = []
            for anchors in filter(None, reversed(card.anchors)):
                quick = {anchor: self._check_quickly(anchor) for anchor in anchors}
                found = {anchor: seen or _UNKNOWN for anchor, seen in quick.items()}
                if all(seen.verdict is Verdict.HOLDS for seen in found.values()):
                    sets, pending = [found], []
                    break
                sets.append(found)
                pending += [(card, anchor, found) for anchor, seen in quick.items() if not seen]
            checked.append(sets)
            changed += pending
        if changed:
            from gitmem.verify.follow import follow

            followed = follow([job[:2] for job in changed], self.files, self.history)
            for (_, anchor, found), finding in zip(changed, followed, strict=True):
                found[anchor] = finding
        return checked

    def _check_quickly(self, anchor: Anchor) -> AnchorFinding | None:
        """None if the anchor's code or its neighbours changed, and need a closer look."""
        old = path = anchor.path
        if not (file := self.checkout.file_at(old)):
            path = self.renamed(old) or old
            file = self.checkout.file_at(path)
        watched = (old, file) if file else (old,)
        if not anchor.code.strip():
            if file:
                return AnchorFinding(Verdict.HOLDS, "", path, files=watched)
            return AnchorFinding(Verdict.GONE, f"{path} is gone", path, files=watched, removed=True)
        source = self.files.source(path, PROSE if anchor.compare else syntax_of(path))
        if source and (rows := find_verbatim(anchor, source)):
            place = Place(path, rows[0] + 1, rows[1] + 1)
            return AnchorFinding(Verdict.HOLDS, "", path, place, files=watched)
        return None

    def combine(self, card: Card, sets: list[CheckedSet]) -> Finding:
        """A set is as good as its worst anchor, and a card as good as its best set."""
        best = min(sets, key=lambda group: max(map(_severity, group.values())), default={})
        verdict, reason = (
            max(best.values(), key=_severity)[:2] if best else (Verdict.UNANCHORED, "")
        )
        if verdict is Verdict.GONE and any(seen.verdict != verdict for seen in best.values()):
            verdict = Verdict.DOUBTFUL
        consulted = [
            seen for group in ([best] if verdict.is_true else sets) for seen in group.values()
        ]
        files = [file for seen in consulted for file in seen.files]
        listing = any(seen.verdict is Verdict.GONE and not seen.words for seen in consulted)
        missing: tuple[str, ...] = ()
        if card.paths:
            moves = [(anchor.path, seen.path) for anchor, seen in best.items()]
            paths, missing, scope_files = current_paths(card, moves, self.renamed, self.covered)
            files += scope_files
        else:
            moved = tuple(Anchor(seen.path) for seen in best.values())
            paths = default_paths(card._replace(anchors=(moved,)))
        if missing and (card.kind == "coupling" or all(path[0] == "!" for path in paths)):
            paths = card.paths
            if verdict.is_true:
                verdict, reason = Verdict.GONE, f"{missing[0]} is gone"
        elif not verdict.is_true and self._lost_only_examples(card, best, paths):
            verdict, reason = (
                (Verdict.HOLDS, "") if _rests_on_names(card, best) else (Verdict.DOUBTFUL, reason)
            )
        return Finding(
            verdict,
            reason,
            paths,
            tuple(
                seen.place
                for seen in best.values()
                if seen.place and not (seen.removed and verdict.is_true)
            ),
            all(seen.landed for seen in best.values()),
            tuple(dict.fromkeys(files)),
            tuple(dict.fromkeys(word for seen in consulted for word in seen.words)),
            listing or bool(missing),
        )

    def _lost_only_examples(self, card: Card, found: CheckedSet, paths: Sequence[str]) -> bool:
        """Whether the card applies beyond its anchored files, and its anchors were only deleted."""
        anchored = {path for anchor, seen in found.items() for path in (anchor.path, seen.path)}
        wider = any(p[0] != "!" and p.strip("/") not in anchored and self.covered(p) for p in paths)
        deleted = all(
            seen.verdict.is_true or (seen.removed and seen.landed) for seen in found.values()
        )
        return wider and deleted and card.kind != "coupling"


# Stands for an anchor's finding until it has been followed.
_UNKNOWN = AnchorFinding(Verdict.DOUBTFUL, "", "")


def _severity(found: AnchorFinding) -> tuple[int, bool]:
    return _SEVERITY.index(found.verdict), not found.landed


def _rests_on_names(card: Card, found: CheckedSet) -> bool:
    """Whether each deleted anchor was a use of a name that the card cites, and is checked by.

    "Navigate with `router.replace`" outlives one call of it. "`send` never retries" does not
    outlive lines of `send`.
    """
    names = {name for name in card.names if name in card.text}
    return bool(names) and all(
        names.isdisjoint(anchor.inside.split("."))
        and (not anchor.code or any(name in anchor.code for name in names))
        for anchor, seen in found.items()
        if seen.removed
    )


def _check_conditions(cards: Sequence[Card], findings: list[Finding], checkout: Checkout) -> None:
    conditions = Conditions(checkout)
    for index, (card, found) in enumerate(zip(cards, findings, strict=True)):
        if card.requires and found.verdict.is_true:
            failure, files, listing = conditions.check(card, found.paths)
            findings[index] = found._replace(
                verdict=Verdict.DOUBTFUL if failure else Verdict.HOLDS,
                reason=failure,
                files=found.files + files,
                listing=found.listing or listing,
            )


def _check_names(cards: Sequence[Card], findings: list[Finding], files: Files) -> None:
    # A name that an edit took out of the text no longer counts.
    asked = [
        (
            [name for name in card.names if name in card.text and found.verdict.is_true],
            (*(place.path for place in found.places), *found.paths),
        )
        for card, found in zip(cards, findings, strict=True)
    ]
    for index, presences in enumerate(find_names(asked, files)):
        found = findings[index]
        lost = [name for name, file in presences if not file]
        findings[index] = found._replace(
            verdict=Verdict.DOUBTFUL if lost else found.verdict,
            reason=f"`{lost[0]}` is no longer in the code" if lost else found.reason,
            files=(*found.files, *(file for _, file in presences if file)),
            words=(*found.words, *(probe(name) for name in lost if not is_path(name))),
            listing=found.listing or any(map(is_path, lost)),
        )


def _check_values(cards: Sequence[Card], findings: list[Finding], files: Files) -> None:
    """A constant that a card rests on must have the value that it had."""
    recorded: dict[int, dict[str, str]] = {}
    asked = []
    for index, (card, found) in enumerate(zip(cards, findings, strict=True)):
        # An edit of the card records values again, but only `confirm` replaces the first ones.
        marks = {m.rpartition(":")[0]: m for m in reversed(card.names) if m.startswith(VALUE)}
        if marks and found.verdict.is_true:
            recorded[index] = marks
            lines = (
                (files.read(p.path) or "").split("\n")[p.first - 1 : p.last] for p in found.places
            )
            words = re.findall(r"\w+", " ".join((card.text, *chain(*lines))), re.ASCII)
            names = [word for word in dict.fromkeys(words) if VALUE + digest(word) in marks]
            asked.append((names, (*(place.path for place in found.places), *found.paths)))
    for index, constants in zip(recorded, find_constants(asked, files), strict=True):
        changed = [c for c in constants if c.mark not in recorded[index].values()]
        found = findings[index]
        found = found._replace(files=(*found.files, *(c.file for c in constants)))
        if changed:
            reason = f"{changed[0].file}: `{changed[0].name}` has changed"
            found = found._replace(verdict=Verdict.DOUBTFUL, reason=reason)
        findings[index] = found
