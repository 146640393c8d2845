"""Keep from the remote what was not meant for it: erase cards, and screen what a push holds."""

import re
import time
from collections.abc import Callable, Collection

from gitmem.cards.card import Card
from gitmem.cards.fields import dump, parse, to_fields
from gitmem.cards.secrets import find_secret
from gitmem.errors import GitmemError
from gitmem.git.log import latest_trailer, new_blobs, signed_messages
from gitmem.git.refs import read_refs, swap_ref
from gitmem.git.repo import Repo, decode
from gitmem.git.trees import Changes, blobs_in, commit_tree, edit_tree, paths_in, paths_written
from gitmem.store.accepted import Accepted
from gitmem.store.card_ref import CARDS_FOLDER, CardFile, Snapshot, card_id_of
from gitmem.store.intake import keep_as_drafts, tips_of
from gitmem.store.layout import is_memory_file, note_changes
from gitmem.store.location import MOVED_TO, OFFERED, PROPOSALS, TAKEN
from gitmem.store.store import Store


def kept_on(store: Store, ids: Collection[str]) -> dict[str, set[str]]:
    """What else has each card: a remote's branch by its name, a user's own ref in full."""
    places = [OFFERED.rstrip("/"), "refs/remotes", "refs/heads", "refs/tags", "refs/notes"]
    found: dict[str, set[str]] = {}
    for ref, tip in read_refs(store.repo, places).items() if ids else ():
        if ref != store.location.ref and store.repo.objects.describe(f"{tip}:{CARDS_FOLDER}"):
            name = re.sub(r"^refs/remotes/[^/]+/", "", ref).replace(OFFERED, PROPOSALS)
            name = re.sub(r"(?<=/landed)-[0-9a-f]{10}$", "", name)  # One push to the rolling one.
            for card_id in store.accepted.at(tip).files.keys() & ids:
                found.setdefault(card_id, set()).add(name)
    return found


def published_tips(store: Store) -> list[str]:
    """The remote's memory as last fetched and as last taken in, in either store."""
    return sorted({*filter(None, tips_of(store)[1:]), *read_refs(store.repo, [TAKEN]).values()})


def published_ids(store: Store) -> set[str]:
    """The cards that the remote's memory has or had."""
    memories = (Accepted(store.accepted, tip) for tip in published_tips(store))
    return {card_id for memory in memories for card_id in memory.versions}


def folded(store: Store, tip: str, changes: Changes, *, publishable: bool = False) -> str:
    """One commit in place of all the unpublished ones under `tip`, with these changes made."""
    repo = store.repo
    bases = {base for old in published_tips(store) if (base := repo.merge_base(old, tip))}
    parents = [
        base
        for base in sorted(bases)
        if not any(repo.is_ancestor(base, later) for later in bases - {base})
    ]
    tree, message = edit_tree(repo, tip, changes), "Publish cards"
    if kind := latest_trailer(repo, MOVED_TO, [tip, *(f"^{base}" for base in parents)]):
        message += f"\n\n{MOVED_TO}: {kind}\n"
    elif len(parents) == 1 and tree == edit_tree(repo, parents[0], {}):
        return parents[0]
    return commit_tree(repo, tree, parents, message, publishable=publishable)


def withdraw(store: Store, ids: Collection[str]) -> None:
    """Turn accepted cards that were never published back into drafts, leaving no trace."""
    tip = store.accepted.tip()
    if tip and (ids := Accepted(store.accepted, tip).versions.keys() & ids):
        store.accepted.refuse_if_checked_out()
        keep_as_drafts(store, ids, store.accepted.at(None))
        store.accepted.must_move(tip, _without(store, tip, ids))


def make_private(store: Store, cards: Collection[Card], message: str) -> None:
    """Take cards out of the project tier, and keep a private record so that none comes back."""
    ids = {card.id for card in cards}
    withdraw(store, ids)
    for ref, tip in read_refs(store.repo, [OFFERED.rstrip("/")]).items():
        if store.accepted.at(tip).files.keys() & ids:
            swap_ref(store.repo, ref, tip, _without(store, tip, ids))
    reason = f"made private at {time.time_ns()}"  # Unique, so that `undo` sees each time's change.
    store.made_private.update(
        lambda now: {now.path(card.id): dump(card._replace(retired=reason)) for card in cards},
        message,
    )
    store.drafts.remove(ids, message)


def _without(store: Store, tip: str, ids: Collection[str]) -> str:
    notes = note_changes(store.repo, tip, [Card("", id=key, retired="erased") for key in ids], {})
    return folded(store, tip, {**notes, **dict.fromkeys(map(store.accepted.at(tip).path, ids))})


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
