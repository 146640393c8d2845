"""Take cards out of the project tier, and out of the history of every ref that a push can take."""

from __future__ import annotations

import re
import time
from collections.abc import Collection, Sequence

from gitmem.cards.card import Card
from gitmem.git.log import file_changes
from gitmem.git.refs import read_refs
from gitmem.git.rewrite import rewrite
from gitmem.git.trees import Changes
from gitmem.store.accepted import Accepted
from gitmem.store.card_ref import CARDS_FOLDER, CardRef, card_id_of
from gitmem.store.intake import keep_as_drafts, tips_of
from gitmem.store.layout import note_changes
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
    from gitmem.cards.document import dump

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
