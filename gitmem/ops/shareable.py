"""The one rule for code in cards: what the remote lacks leaves the clone only as a digest."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache

from gitmem.cards.card import Anchor, AnchorSet, Card, Tier
from gitmem.git.checkout import Revision, files_containing
from gitmem.git.log import reachable
from gitmem.git.refs import last_pushed, read_refs
from gitmem.git.renames import PathHistory
from gitmem.git.trees import changed_paths
from gitmem.index.entry import Entry
from gitmem.project import Project
from gitmem.store.card_ref import Snapshot
from gitmem.store.changes import write
from gitmem.store.privacy import published_tips
from gitmem.store.store import Stored
from gitmem.verify.capture import capture
from gitmem.verify.digests import is_digested, is_layout
from gitmem.verify.evidence import restored, versions
from gitmem.verify.judge import check
from gitmem.verify.masks import MASK, concealed, is_hidden, mask_of, masked_line


class PushedCode:
    """The code that the team's remote has. With no remote, what is committed stands for it."""

    def __init__(self, project: Project) -> None:
        self._project, self._repo = project, project.repo
        self._is_pushed: dict[str, bool] = {}

    def card(self, card: Card) -> Card:
        """The card as others may see it. What the remote's memory has of it stays as it is."""
        new = self._new_sets(card)
        groups = (self._set(group, card) if group in new else group for group in card.anchors)
        quote = card.quote if self._has_quote(card) else ""
        return card._replace(anchors=tuple(dict.fromkeys(groups)), quote=quote)

    def entry(self, entry: Entry) -> Entry:
        """As `card`, and the reason for a doubt quotes only pushed code too."""
        card, paths = entry.card, [*entry.card.anchored_paths, *entry.finding.files]

        def shown(quoted: re.Match[str]) -> str:
            code = quoted[1].rstrip("…")
            is_known = code in card.text or any(self.has(path, code) for path in paths)
            return quoted[0] if is_known else mask_of(code)

        reason = re.sub(r"(?<!\S)`(.+?)`(?![^\s,.])", shown, entry.reason)
        return entry._replace(card=self.card(card), reason=reason)

    def lines(self, path: str, lines: Iterable[str], commits: Sequence[str] = ()) -> list[str]:
        """These lines of a file, with a mask for each that the remote lacks."""
        return [line if self.has(path, line, commits) else masked_line(line) for line in lines]

    def is_safe(self, card: Card) -> bool:
        """Whether the card shows nothing that the remote lacks."""
        anchors = (anchor for group in self._new_sets(card) for anchor in group)
        return self._has_quote(card) and all(self._has_all_of(a, card.commits) for a in anchors)

    def copies_unpushed(self, card: Card) -> bool:
        """Whether its example or a pattern repeats a line that only this clone's files have."""
        patterns = (card.check.match, card.check.unless, card.trigger)
        lines = [*card.example.split("\n"), *(regex.replace("\\", "") for regex in patterns)]
        for path in self._unpushed_files if any(lines) else ():
            text = _packed(self._project.checkout.read(path) or "")
            for line in (s.strip() for s in lines if _packed(s) in text and not self.has(path, s)):
                holders = (files_containing(self._repo, tip, [line]) for tip in self._tips)
                if all(map(self._unpushed_files.issuperset, holders)):
                    return True
        return False

    def _published(self, card: Card) -> list[Card]:
        return [old for memory in self._memories if (old := memory.readable(card.id))]

    def _new_sets(self, card: Card) -> set[AnchorSet]:
        published = self._published(card) if card.anchors else []
        return set(card.anchors).difference(*(old.anchors for old in published))

    def _has_quote(self, card: Card) -> bool:
        """A model quotes the commits that it cites, or else a conversation."""
        if card.origin != "model" or not card.quote:
            return True
        is_pushed = bool(card.commits) and len(self.commits(card.commits)) == len(card.commits)
        return is_pushed or any(old.quote == card.quote for old in self._published(card))

    def _set(self, group: AnchorSet, card: Card) -> AnchorSet:
        if not all(self._has_all_of(anchor, card.commits) for anchor in group):
            group = self._as_it_stands(group)
        return tuple(self._anchor(anchor, card.commits) for anchor in group)

    def _anchor(self, anchor: Anchor, commits: Sequence[str]) -> Anchor:
        if is_hidden(anchor) and (found := restored(anchor, self._versions(anchor.path, commits))):
            anchor = concealed(found)  # Its code has been pushed since it was masked.
        if self._has_all_of(anchor, commits):
            return anchor
        code = "\n".join(self.lines(anchor.path, anchor.code.split("\n"), commits))
        has_names = all(self.has(anchor.path, name, commits) for name in anchor.inside.split("."))
        inside = anchor.inside if has_names else mask_of(anchor.inside)
        return concealed(anchor._replace(code=code, inside=inside))

    def _as_it_stands(self, group: AnchorSet) -> AnchorSet:
        """A digest matches only the very same line, so first catch up with harmless edits."""
        checkout = self._project.checkout
        found = [
            restored(anchor, versions([anchor.path], self._history)) if anchor.code else anchor
            for anchor in group
        ]
        # One that was written by hand has no neighbours, by which to tell a lone digest.
        if all(found) and all(old.before or old.after for old in group if old.code):
            return tuple(filter(None, found))
        [finding] = check([Card("", anchors=(group,))], checkout)
        places = list(finding.places)
        if not finding.verdict.is_true or len(places) != sum(bool(old.code) for old in group):
            return group
        anchors = []
        for old in group:
            if old.code:
                path, first, last = places.pop(0)[:3]
                new = capture(path, checkout.read(path) or "", first, last)
                anchors.append(new._replace(was=old.was, added=old.added))
            else:
                anchors.append(old)
        return tuple(anchors)

    def _has_all_of(self, anchor: Anchor, commits: Sequence[str]) -> bool:
        around = (
            text for text in (anchor.before, anchor.after, anchor.was) if not is_digested(text)
        )
        lines = "\n".join([anchor.code, *around, *anchor.inside.split(".")]).split("\n")
        return all(self.has(anchor.path, line, commits) for line in lines)

    def has(self, path: str, line: str, commits: Sequence[str] = ()) -> bool:
        """Whether a pushed version of a file has what is readable of a line, however spaced."""
        pieces = [_packed(piece) for piece in re.split(MASK, line) if not is_layout(piece)]
        texts = (_packed(text) for text in self._versions(path, commits))
        return not pieces or any(all(piece in text for piece in pieces) for text in texts)

    def _versions(self, path: str, commits: Sequence[str]) -> Iterator[str]:
        for commit in self._tips:
            yield self._history.read(commit, path) or ""
        for commit in self.commits(commits):
            yield self._history.read(commit, path) or ""
        if self._tips:
            yield from versions([path], self._pushed_history)

    def commits(self, commits: Sequence[str]) -> list[str]:
        """The commits among these that the remote has."""
        if new := [commit for commit in commits if commit not in self._is_pushed]:
            found = reachable(self._repo, new, self._branches)
            self._is_pushed |= {commit: commit in found for commit in new}
        return [commit for commit in commits if self._is_pushed[commit]]

    @cached_property
    def _branches(self) -> list[str]:
        remote = self._project.policy.remote
        return [
            *read_refs(self._repo, [f"refs/remotes/{remote}" if remote else "refs/heads"]).values()
        ]

    @cached_property
    def _tips(self) -> list[str]:
        """The latest pushed commits under HEAD, and the remote's default branch."""
        policy, head = self._project.policy, self._project.status.head
        default = [tip for tip in policy.default_tips if tip in self._branches]
        if policy.remote is None:
            return [head, *default] if head else default
        return list(dict.fromkeys([*last_pushed(self._repo, head, self._branches), *default]))

    @cached_property
    def _unpushed_files(self) -> set[str]:
        status = self._project.status
        if not (self._tips and status.head):
            return set(self._project.checkout.files)
        return changed_paths(self._repo, self._tips[0], status.head).union(status.dirty)

    @cached_property
    def _history(self) -> PathHistory:
        return PathHistory(self._project.checkout)

    @cached_property
    def _pushed_history(self) -> PathHistory:
        history = PathHistory(Revision(self._repo, self._tips[0]))
        history.expect(path for e in self._project.index.all() for path in e.card.anchored_paths)
        return history

    @cached_property
    def _memories(self) -> list[Snapshot]:
        store = self._project.store
        return list(map(store.accepted.at, published_tips(store)))


@lru_cache(maxsize=64)
def _packed(text: str) -> str:
    return "".join(text.split())


def mask_drafts(project: Project, ids: Collection[str]) -> None:
    """Store these drafts as others may see them, since they are about to leave the drafts."""
    pushed = PushedCode(project)

    def edit(current: Stored | None) -> Card | None:
        return pushed.card(current.card) if current else None

    edits = dict.fromkeys(ids, edit)
    write(project.store, Tier.PROJECT, edits, "Mask unpushed code", record_base=False)
