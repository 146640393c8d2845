"""Look for secrets and stray files in all that a push would publish, its history included."""

from __future__ import annotations

import re
from collections.abc import Callable

from gitmem.cards.card import Card
from gitmem.cards.document import parse
from gitmem.cards.fields import to_fields
from gitmem.cards.secrets import find_secret
from gitmem.errors import GitmemError
from gitmem.git.log import new_blobs, signed_messages
from gitmem.git.repo import Repo, decode
from gitmem.git.rewrite import paths_written
from gitmem.git.trees import blobs_in, paths_in
from gitmem.store.card_ref import CardFile, Snapshot, card_id_of
from gitmem.store.layout import is_memory_file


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
        raise GitmemError(
            f"{found[0]} is not a memory file, so nothing was published"
            + f" (nor are {len(found) - 1:,} more)" * (len(found) > 1),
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
