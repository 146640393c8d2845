"""Keep from the remote what was not meant for it: erase cards, and screen what a push holds."""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Collection, Sequence

from gitmem.cards.card import Card
from gitmem.cards.document import dump, parse
from gitmem.cards.fields import to_fields
from gitmem.cards.secrets import find_secret
from gitmem.errors import GitmemError
from gitmem.git.log import file_changes, new_blobs, signed_messages
from gitmem.git.refs import read_refs
from gitmem.git.repo import Repo, decode
from gitmem.git.trees import Changes, blobs_in, paths_in, paths_written, rewrite
from gitmem.store.accepted import Accepted
from gitmem.store.card_ref import CARDS_FOLDER, CardFile, CardRef, Snapshot, card_id_of
from gitmem.store.intake import keep_as_drafts, tips_of
from gitmem.store.layout import is_memory_file, note_changes
from gitmem.store.location import OFFERED, PROPOSALS, TAKEN
from gitmem.store.store import Store
from gitmem.text import one_line

_ERASED = "Change a card that was taken back"
_QUOTED = 60  # A subject has at least this many characters of the card that it quotes.


def kept_on(store: Store, ids: Collection[str]) -> dict[str, set[str]]:
    """Where `erase` leaves each card: a remote's branch by its name, a user's own ref in full."""
    places = [OFFERED.rstrip("/"), "refs/remotes", "refs/heads", "refs/tags", "refs/notes"]
    found: dict[str, set[str]] = {}
    for ref, tip in read_refs(store.repo, places).items() if ids else ():
        if ref != store.location.ref and store.repo.objects.describe(f"{tip}:{CARDS_FOLDER}"):
            name = re.sub(r"^refs/remotes/[^/]+/", "", ref).replace(OFFERED, PROPOSALS)
            for card_id in store.accepted.at(tip).files.keys() & ids:
                found.setdefault(card_id, set()).add(name)
    return found


def published_tips(store: Store) -> list[str]:
    """The remote's memory as last fetched and as last taken in, in either store."""
    return sorted({*filter(None, tips_of(store)[1:]), *read_refs(store.repo, [TAKEN]).values()})


def published_ids(store: Store) -> set[str]:
    """The cards that the remote's memory has or had."""
    memories = (Accepted(store.accepted, tip, None) for tip in published_tips(store))
    return {card_id for memory in memories for card_id in memory.versions}


def is_published(store: Store, card_id: str) -> bool:
    return card_id in published_ids(store)


def withdraw(store: Store, ids: Collection[str]) -> None:
    """Turn accepted cards that were never published back into drafts, leaving no trace."""
    accepted = store.accepted.snapshot()
    if cards := list(filter(None, map(accepted.readable, ids))):
        store.accepted.refuse_if_checked_out()
        keep_as_drafts(store, [card.id for card in cards], store.accepted.at(None))
        _erase_from(store.accepted, published_tips(store), cards)


def make_private(store: Store, cards: Collection[Card], message: str) -> None:
    """Keep a private record of the cards, for `undo` and to stop mining them, and erase them."""
    reason = f"made private at {time.time_ns()}"  # Unique, so that `undo` sees each time's change.
    store.made_private.update(
        lambda now: {now.path(card.id): dump(card._replace(retired=reason)) for card in cards},
        message,
    )
    erase(store, cards)


def erase(store: Store, cards: Collection[Card]) -> None:
    """What the remote's memory has is left as it is. The drafts go last, so this can be retried."""
    offered = (CardRef(store.repo, ref) for ref in read_refs(store.repo, [OFFERED.rstrip("/")]))
    for card_ref in (store.accepted, *offered):
        _erase_from(card_ref, [tip for tip in tips_of(store)[1:] if tip], cards)
    _erase_from(store.drafts, [], cards)


def _erase_from(card_ref: CardRef, stops: Sequence[str], cards: Collection[Card]) -> None:
    while (tip := card_ref.tip()) and (new := _without(card_ref, tip, stops, cards)) != tip:
        if card_ref.move(tip, new):
            break


def _without(card_ref: CardRef, tip: str, stops: Sequence[str], cards: Collection[Card]) -> str:
    repo, ids = card_ref.repo, {card.id for card in cards}
    quoted = {one_line(card.text)[:_QUOTED] for card in cards}
    changed = {commit.id: commit.paths for commit in file_changes(repo, tip, (), -1)}
    paths: dict[str, None] = {}  # The cards' files, from the first commit that has one.

    def edit(commit: str, message: str) -> tuple[Changes, str]:
        files = [path for path in changed.get(commit, ()) if card_id_of(path)]
        own = [path for path in files if card_id_of(path) in ids]
        paths.update(dict.fromkeys(own))
        quote = message.partition("\n")[0].removeprefix("Undo: ").partition(": ")[2]
        if (own and (quote or own == files)) or quote[:_QUOTED] in quoted:
            message = "\n".join([_ERASED, "", *re.findall(r"(?m)^Gitmem-.*", message), ""])
        changes: dict[str, bytes | None] = dict(paths)
        if paths and card_ref.publishable:  # A branch's history has notes too, after `migrate`.
            retired = [card._replace(retired=_ERASED) for card in cards]
            changes |= note_changes(repo, commit, retired, {})
        return changes, message

    return rewrite(repo, tip, stops, edit)


def secret_in(path: str, data: bytes) -> str | None:
    """The kind of secret in a file of the memory tree. A card is scanned field by field."""
    text = decode(data)
    try:
        fields = to_fields(parse(data, path, card_id_of(path) or ""))
    except GitmemError:
        return find_secret(text)
    return find_secret([fields, re.findall(r"(?:^|\s)#.*", text)])


def refuse_secrets(repo: Repo, commit: str, published: str | None) -> None:
    """Refuse a tip that adds a secret, or any file that is not the memory's."""
    strays = _strays(repo, commit, published)
    if found := sorted(strays.intersection(paths_in(repo, commit) if strays else ())):
        more = f" (nor are {len(found) - 1:,} more)" if len(found) > 1 else ""
        raise GitmemError(
            f"{found[0]} is not a memory file, so nothing was published{more}",
            "On the memory branch, run `git rm --cached` on it and commit; then switch back.",
        )
    known = set(blobs_in(repo, published).values())
    new = {path: blob for path, blob in blobs_in(repo, commit).items() if blob not in known}
    data = repo.objects.read_many(new.values())
    for path, blob in new.items():
        if kind := secret_in(path, data.get(blob, b"")):
            raise GitmemError(
                f"{path} holds what looks like {kind}, so nothing was published",
                "Take it out with `git mem edit ID`, and accept the edit.",
            )


def history_is_fit(
    repo: Repo, commit: str, published: str | None, is_safe: Callable[[Card], bool]
) -> bool:
    """Whether the unpublished commits are signed if the user signs, and hold nothing unfit."""
    if _strays(repo, commit, published):
        return False
    for is_signed, message in signed_messages(repo, commit, published):
        if find_secret(message) or (repo.flag("commit.gpgsign") and not is_signed):
            return False
    last = set(blobs_in(repo, commit).values())
    earlier = {b: path for b, path in new_blobs(repo, commit, published).items() if b not in last}
    for blob, data in repo.objects.read_many(earlier).items():
        file, card_id = CardFile(earlier[blob], blob), card_id_of(earlier[blob]) or ""
        card = Snapshot(repo, None, {card_id: file}).readable(card_id) if card_id else None
        if secret_in(file.path, data) or (card and not is_safe(card)):
            return False
    return True


def _strays(repo: Repo, commit: str, published: str | None) -> set[str]:
    """A file that the team has on the branch already belongs there, whatever its name."""
    found = {path for path in paths_written(repo, commit, published) if not is_memory_file(path)}
    return found.difference(paths_in(repo, published)) if found and published else found
