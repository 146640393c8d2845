"""What does this change break? One answer for an agent's edit, a commit and a pull request.

Each function in `CHECKS` takes a `Change` and yields remarks. Whoever asked prints them.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from enum import StrEnum
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from gitmem.cards.card import Tier, Trust, Verdict, short_id
from gitmem.errors import GitmemError
from gitmem.files import read_inside
from gitmem.git.checkout import Checkout, Revision, Staged, as_text
from gitmem.git.repo import MAX_BLOB_BYTES
from gitmem.git.staging import staged_changes
from gitmem.guard.fixes import describe, find_undone
from gitmem.index.entry import Entry
from gitmem.index.said import Kind, Said
from gitmem.index.state import StaleLine
from gitmem.project import Project
from gitmem.text import clip, one_line

if TYPE_CHECKING:
    from gitmem.checks.matching import Match

REPEATS_MISTAKE = "repeats-mistake"
TRIGGER = "trigger"
QUIET_CHECK = "quiet-check"
BAD_PATTERN = "bad-pattern"
UNDOES_FIX = "undoes-fix"
DOUBT = "doubt"
COUPLING = "coupling"
STALE_LINE = "stale-line"


class Remark(NamedTuple):
    """A remark's words quote cards, commits and code, so escape them for wherever they go."""

    rule: str
    path: str
    line: int
    message: str
    problem: bool = True  # Otherwise it is only news.
    commit: str = ""  # The fix that it is about, or the commit that made a line stale.
    entry: Entry | None = None  # The card that it is about, with its finding after the change.
    details: tuple[str, ...] = ()  # Sentences that follow the message.
    mark: str = ""  # Tells it from others of its card or fix, wherever its line moves to.

    @property
    def card(self) -> str:
        return self.entry.id if self.entry else ""

    @property
    def text(self) -> str:
        return " ".join((self.message, *self.details))

    @property
    def headline(self) -> str:
        """The place and the message. A file that was left out has no line to point at."""
        place = self.path if self.rule == COUPLING else f"{self.path}:{self.line}:"
        return one_line(f"{place} {self.message}")

    def as_said(self) -> Said:
        """The remark's row in the record of what was said."""
        return Said(Kind(self.rule), self.card, self.commit, self.mark, self.path, self.line)

    def summary(self) -> dict[str, Any]:
        """The object that `--json` gives."""
        shown = ("rule", "path", "line", "problem", "commit", "card")
        return {name: getattr(self, name) for name in shown} | {"message": self.text}


class Stage(StrEnum):
    """Where the changed code is."""

    WORK_TREE = "work tree"
    STAGED = "staged"
    COMMITTED = "committed"


class Change:
    """The difference between the commit `base` and some later code. All is read when first used.

    `paths` are the files to look at. `were_live` has the ids of cards that held just before the
    change, though perhaps not at `base`, as with one about code that is not committed yet.
    """

    def __init__(
        self,
        project: Project,
        stage: Stage,
        base: str,
        paths: Collection[str],
        *,
        commits: Collection[str] = (),
        were_live: Collection[str] = (),
    ) -> None:
        self.project, self.stage, self.base, self.paths = project, stage, base, paths
        self.commits, self.were_live = commits, were_live

    @classmethod
    def on_disk(
        cls, project: Project, paths: Collection[str], were_live: Collection[str] = ()
    ) -> Self:
        """These files against HEAD, with no `git status`, which an agent's hook cannot afford."""
        head = project.repo.objects.describe("HEAD")
        return cls(project, Stage.WORK_TREE, head[0] if head else "", paths, were_live=were_live)

    @classmethod
    def staged(cls, project: Project) -> Self:
        """Exactly what is being committed."""
        head = project.status.head
        paths = staged_changes(project.repo, head) if head else Staged(project.repo).files
        return cls(project, Stage.STAGED, head, paths)

    @classmethod
    def committed(cls, project: Project, base: str, commits: Collection[str]) -> Self:
        """What `commits`, which lead from `base` to HEAD, have done."""
        from gitmem.git.trees import changed_paths

        paths = changed_paths(project.repo, base, project.status.head)
        return cls(project, Stage.COMMITTED, base, paths, commits=commits)

    @cached_property
    def after(self) -> Checkout:
        if self.stage == Stage.WORK_TREE:
            return self.project.checkout
        repo = self.project.repo
        is_staged = self.stage == Stage.STAGED
        checkout = Staged(repo) if is_staged else Revision(repo, self.project.status.head)
        checkout.expect(self.paths)
        return checkout

    def text_before(self, path: str) -> str:
        """Empty for a file that is absent, binary or too large."""
        if not self.base:
            return ""
        return as_text(self.project.repo.objects.read(f"{self.base}:{path}")) or ""

    def text_after(self, path: str) -> str:
        if self.stage != Stage.WORK_TREE:
            return self.after.read(path) or ""
        with suppress(OSError, GitmemError):
            return as_text(read_inside(self.project.repo.root, path, MAX_BLOB_BYTES)) or ""
        return ""

    @cached_property
    def entries(self) -> list[Entry]:
        """The cards that the change may bear on, each with its finding after the change."""
        index = self.project.index
        if self.stage == Stage.COMMITTED:
            near = index.select(tier=Tier.PROJECT)
        else:
            near = index.some(sorted(index.watching(self.paths)))
        served = [
            entry
            for entry in near
            if entry.trust == Trust.TRUSTED
            if not entry.card.retired and entry.verdict != Verdict.SUPERSEDED
        ]
        return served if self._is_indexed() else _examined(served, self.after)

    def _is_indexed(self) -> bool:
        """Whether the index's findings are those of the changed code."""
        if self.stage != Stage.STAGED:
            return self.stage == Stage.WORK_TREE
        seen = self.project.index.state.indexed
        return bool(seen and seen.code.is_all_staged and seen.code.dirty.keys() == set(self.paths))


def review_change(change: Change) -> list[Remark]:
    """The project's index must be up to date for the cards that watch the changed files."""
    return [remark for check in CHECKS for remark in check(change)]


def _repeated_mistakes(change: Change) -> Iterator[Remark]:
    """The matches that the change adds. Only an agent at its edit hears of triggers."""
    project = change.project
    if not (entries := _with_patterns(change)):
        return
    from gitmem.checks.mistakes import repeats_in, taught_by
    from gitmem.checks.outcomes import note, note_mended, quiet_checks

    is_edit = project.in_hook and change.stage == Stage.WORK_TREE
    merged = project.repo.objects.describe("MERGE_HEAD")

    def before(path: str) -> str:
        """A merge in progress does not add what the other side had already."""
        theirs = merged and as_text(project.repo.objects.read(f"{merged[0]}:{path}"))
        return theirs if theirs and theirs == change.text_after(path) else change.text_before(path)

    texts = (before, change.text_after)
    found, faults, present, checked = repeats_in(
        project, entries, change.paths, *texts, is_edit=is_edit
    )
    matched = [entry for entry, match in found if not match.is_trigger]
    quiet = quiet_checks(project, (entry.card for entry in matched)) if project.in_hook else {}
    fixes = taught_by(project, matched)
    fails = change.stage == Stage.COMMITTED and project.settings.fail_on_repeats
    caught = []
    for entry, match in found:
        name, place = short_id(entry.id), (match.path, match.line)
        if match.is_trigger:
            yield Remark(TRIGGER, *place, _lesson(entry), False, entry=entry)
        elif entry.id not in quiet:
            caught.append((entry.card, match))
            yield mistake_remark(entry, match, fixes.get(entry.id, ""))._replace(problem=fails)
        elif is_edit:
            said = f"matches the check of {name}, which has gone quiet. {quiet[entry.id]}"
            advice = f"Sharpen it (`git mem show {name}`, then `prove` and `edit`), or `forget` it."
            yield Remark(QUIET_CHECK, *place, said, False, entry=entry, details=(advice,))
    if change.stage != Stage.COMMITTED:
        note(project, Kind.CAUGHT, caught)
    if is_edit:
        note_mended(project, checked, present, change.paths)
    for entry, cause in faults:
        path = next((path for path in change.paths if entry.scope.covers(path)), "")
        said = f"a pattern of {short_id(entry.id)} could not run: {cause}."
        yield Remark(BAD_PATTERN, path, 1, said, False, entry=entry)


def _with_patterns(change: Change) -> list[Entry]:
    """Live cards, and those that held before: a repeat at the fix itself puts its card in doubt."""
    entries = change.project.index.with_patterns()
    doubted = [
        entry
        for entry in entries
        if is_doubted_by_code(entry) and any(map(entry.scope.covers, change.paths))
    ]
    before = _examined(doubted, Revision(change.project.repo, change.base)) if change.base else []
    return [e for e in entries if e.live] + [e for e in before if e.finding.verdict.is_true]


def is_doubted_by_code(entry: Entry) -> bool:
    """Whether nothing but a change in the code keeps the card from being live."""
    is_served = entry.trust == Trust.TRUSTED and not entry.card.retired
    return is_served and entry.verdict == entry.finding.verdict and not entry.verdict.is_true


def mistake_remark(entry: Entry, match: "Match", fix: str) -> Remark:
    """`fix` is a sentence that names the commit which taught the lesson."""
    commit = entry.card.commits[0] if entry.card.commits else ""
    remark = Remark(REPEATS_MISTAKE, match.path, match.line, _lesson(entry), False, commit, entry)
    return remark._replace(details=(fix,) if fix else (), mark=match.identity)


def _lesson(entry: Entry) -> str:
    card = entry.card
    condition = f" (when: {card.when})" if card.when else ""
    return f"{clip(card.text, 600)}{condition} [{short_id(card.id)}]"


def undone_fixes(change: Change) -> Iterator[Remark]:
    project = change.project
    if not change.base:
        return

    def changed() -> Collection[str]:
        return project.status.dirty if change.stage == Stage.WORK_TREE else change.paths

    texts = (change.text_before, change.text_after)
    for undone in find_undone(project, change.base, *texts, change.paths, changed):
        message, *details = describe(undone)
        place = (undone.path, undone.line)
        yield Remark(UNDOES_FIX, *place, message, False, undone.fix.commit, details=tuple(details))


def _doubts(change: Change) -> Iterator[Remark]:
    """The cards that held before the change, and do not after it."""
    failing = [entry for entry in change.entries if not entry.finding.verdict.is_true]
    held = set(change.were_live)
    if change.base and (unsure := [entry for entry in failing if entry.id not in held]):
        at_base = _examined(unsure, Revision(change.project.repo, change.base))
        held.update(entry.id for entry in at_base if entry.finding.verdict.is_true)
    for entry in failing:
        if entry.id not in held:
            continue
        name, place = short_id(entry.id), next(iter(entry.finding.places), None)
        is_gone = entry.finding.verdict == Verdict.GONE
        effect = f"removes the code under {name}" if is_gone else f"puts {name} in doubt"
        message = f'{effect}: "{clip(entry.card.text, 200)}" ({entry.finding.reason})'
        path = place.path if place else next(iter(entry.card.anchored_paths), "")
        yield Remark(DOUBT, path, place.first if place else 1, message, entry=entry)


def _couplings(change: Change) -> Iterator[Remark]:
    """The files that usually change with these, and have not."""
    for entry in change.entries:
        if entry.card.kind != "coupling" or not entry.finding.verdict.is_true:
            continue
        from gitmem.mine.coupling import left_out

        # A partner may have been edited earlier, or be edited but not staged yet.
        changed = change.project.status.dirty if change.stage == Stage.WORK_TREE else change.paths
        partners = [path for path in change.paths if path in changed and entry.scope.covers(path)]
        if partners and (path := left_out(entry.card, changed, entry.paths)):
            message = f"usually changes with {min(partners)}, but has not changed."
            yield Remark(COUPLING, path, 1, message, False, entry=entry, mark=path)


def _stale_lines(change: Change) -> Iterable[Remark]:
    """The lines of hand-written rules that mention code which the change takes away."""
    project = change.project
    if project.in_hook and not any(_loses_words(change, path) for path in change.paths):
        return []
    from gitmem.stale.check import broken_since_head, stale_lines

    if project.in_hook:
        return map(stale_remark, broken_since_head(project, change.after))
    causes = change.commits or ("",)  # An uncommitted removal names no commit.
    found = stale_lines(project)
    return [
        stale_remark(line) for line in found if line.commit in causes or line.file in change.paths
    ]


def _loses_words(change: Change, path: str) -> bool:
    """A quick test that spares most edits the reading of every rule file."""
    if change.stage != Stage.WORK_TREE:
        return True
    before, after = change.text_before(path), change.text_after(path)
    removed = set(before.split("\n")).difference(after.split("\n"))
    return not set(re.findall(r"\w+", after)).issuperset(re.findall(r"\w+", " ".join(removed)))


def stale_remark(stale: StaleLine) -> Remark:
    place, mark = (stale.file, stale.line), f"{stale.name} in {stale.file}"
    return Remark(STALE_LINE, *place, stale.message, False, stale.commit, mark=mark)


def _examined(entries: list[Entry], checkout: Checkout) -> list[Entry]:
    if not entries:
        return []
    from gitmem.index.decide import examine

    return examine(entries, checkout)


CHECKS: tuple[Callable[[Change], Iterable[Remark]], ...] = (
    _repeated_mistakes,
    undone_fixes,
    _doubts,
    _couplings,
    _stale_lines,
)
