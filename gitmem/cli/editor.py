"""Let the user edit a card in the editor that git would use."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

from gitmem.cards.card import Card
from gitmem.cards.fields import dump, parse
from gitmem.errors import GitmemError
from gitmem.git.config import run_editor
from gitmem.ops.edit import revise
from gitmem.project import Project

Saved = TypeVar("Saved")


def edit_card(project: Project, card_id: str) -> bool:
    """Returns whether the card changed."""
    [entry], contents = project.find([card_id]), project.store.read()
    stored = contents.private.get(entry.tier, contents.drafts).data(entry.id)
    before = dump(entry.card._replace(base={}), stored or contents.accepted.layout(entry.id))
    return bool(edit_file(project, entry.id, before, partial(revise, project, entry)))


def edit_file(
    project: Project, card_id: str, before: bytes, save: Callable[[Card, bytes], Saved]
) -> Saved | None:
    """What `save` makes of the edit, if there is one. A refused edit opens again next time."""
    file = Path(project.repo.state_path(f"EDIT-{card_id.encode().hex()[:64]}.yaml"))
    if not file.exists():
        file.write_bytes(before)
    run_editor(project.repo, str(file))
    after, saved = file.read_bytes(), None
    if after.strip() and after != before:
        try:
            saved = save(parse(after, "the card", card_id), after)
        except GitmemError as error:
            hint = f"{error.hint} Your edit is kept: edit the card again to go on.".strip()
            raise GitmemError(error.cause.rstrip("."), hint) from None
    file.unlink()
    return saved
