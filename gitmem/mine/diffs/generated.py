"""A generated file and what regenerates it, as the file's own header tells."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from gitmem.cards.card import Card
from gitmem.cards.scope import common_folder
from gitmem.mine.diffs.marked import Marked, header_of
from gitmem.mine.diffs.tracing import files_named
from gitmem.mine.lead import Batch, Lead, credited, listed
from gitmem.mine.skip import is_lock

_RUNNERS = (
    r"(?:make|just|npm|npx|pnpm|yarn|bunx?|go (?:run|generate)|cargo|python3?|uvx?|tox|nox|poetry"
    r"|pip-compile|node|deno|perl|ruby|rake|bash|sh|buf|protoc|sqlc|bazel|\./[\w./-]+)"
)
_COMMAND = (
    rf"[`'\"]({_RUNNERS}(?: [^`'\"]+)?)[`'\"]"
    rf"|(?:^|\$ |: |(?i:\b(?:re-?)?run(?:ning)?) |[运執执運]行 ?)"
    rf"((?!make sure\b){_RUNNERS}(?: (?!(?:to|and|instead|after|from|in|if|when)\b)[!-~]+)*)"
)
_MAX_NAMED = 3


class _Recipe(NamedTuple):
    command: str
    inputs: tuple[str, ...]  # The generator and its sources, where they are in the repository.


def leads(batch: Batch, outputs: list[Marked]) -> Iterator[Lead]:
    batch.skipped.look_up(output.path for output in outputs)
    groups: dict[_Recipe, list[Marked]] = {}
    for output in outputs:
        if not is_lock(output.path) and not batch.skipped.is_foreign(output.path):
            groups.setdefault(_recipe(batch, output), []).append(output)
    for recipe, group in groups.items():
        if recipe.command or recipe.inputs:
            yield Lead(group[0].history, partial(_cards, batch, recipe, group))


def _recipe(batch: Batch, output: Marked) -> _Recipe:
    header = header_of(output.text).split("\n")
    commands = (found for line in header if (found := re.search(_COMMAND, line)))
    command = next(((one[1] or one[2]).rstrip(".,;)") for one in commands), "")
    inputs = files_named("\n".join(header), output.path, batch.checkout)
    inputs = [path for path in inputs if path not in batch.skipped]
    return _Recipe(command, tuple(inputs[:_MAX_NAMED]))


def _cards(batch: Batch, recipe: _Recipe, group: list[Marked]) -> Iterator[Card]:
    from gitmem.verify.capture import capture

    first = group[0]
    header, line = header_of(first.text), (first.notice or 0) + 1
    edits = (e for e in first.history if header_of(batch.text(e[1].new_blob)) == header)
    if not (edit := next(edits, None)):
        return
    files = [output.path for output in group]
    named = listed(files[:_MAX_NAMED])
    if len(files) > _MAX_NAMED:
        folder = common_folder(files)
        named = f"`{files[0]}` and the files like it" + (f" in `{folder}`" if folder else "")
    verb, them = ("is", "it") if len(files) == 1 else ("are", "them")
    origin = f" from {listed(recipe.inputs)}" if recipe.inputs else ""
    redo = f"run `{recipe.command}`" if recipe.command else f"regenerate {them}"
    card = Card(
        f"{named} {verb} generated{origin}: change the source and {redo}; "
        f"never edit {them} by hand.",
        kind="procedure",
        origin="diff",
        paths=(*recipe.inputs, *files[: 10 * _MAX_NAMED]),
        requires=tuple(f"path:{path}" for path in recipe.inputs if ":" not in path),
        # With no source to show it at, the card only repeats the header.
        importance=3 if recipe.inputs else 2,
        anchors=((capture(first.path, first.text, line, line),),),
    )
    yield credited(card, edit[0])
