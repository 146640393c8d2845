"""A generated file and what regenerates it, as the file's own header tells."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from gitmem.cards.card import Card
from gitmem.cards.scope import common_folder
from gitmem.mine.diffs.marked import edit_that_added, files_named, files_with, history_of
from gitmem.mine.lead import Batch, Edit, Lead, credited
from gitmem.mine.skip import generated_notice, is_lock

_MARKERS = ("generated", "do not edit", "生成", "產生")
_RUNNERS = (
    r"(?:make|just|npm|npx|pnpm|yarn|bunx?|go (?:run|generate)|cargo|python3?|uvx?|tox|nox|poetry"
    r"|pip-compile|node|deno|perl|ruby|rake|bash|sh|buf|protoc|sqlc|bazel|\./[\w./-]+)"
)
_COMMAND = (
    rf"[`'\"]({_RUNNERS}(?: [^`'\"]+)?)[`'\"]"
    rf"|(?:^|\$ |: |(?i:\b(?:re-?)?run(?:ning)?) |[运執执運]行 ?)"
    rf"((?!make sure\b){_RUNNERS}(?: (?!(?:to|and|instead|after|from|in|if|when)\b)[!-~]+)*)"
)
_HEADER_REACH = 6  # Lines after the notice that may name the command or the source.
_MAX_NAMED = 3


class _Recipe(NamedTuple):
    command: str
    inputs: tuple[str, ...]  # The generator and its sources, where they are in the repository.


class _Output(NamedTuple):
    path: str
    text: str
    line: int  # Of the notice, from 1.
    history: list[Edit]

    @property
    def notice(self) -> str:
        return self.text.split("\n")[self.line - 1].strip()


def leads(batch: Batch) -> Iterator[Lead]:
    outputs = [
        _Output(path, text, index + 1, history_of(batch, path))
        for path, text in files_with(batch, _MARKERS)
        if (index := generated_notice(text)) is not None and not is_lock(path)
    ]
    batch.skipped.look_up(output.path for output in outputs)
    groups: dict[_Recipe, list[_Output]] = {}
    for output in outputs:
        is_old = _key(output) in batch.text(output.history[0][1].old_blob)
        if not is_old and not batch.skipped.is_foreign(output.path):
            groups.setdefault(_recipe(batch, output), []).append(output)
    for recipe, group in groups.items():
        if recipe.command or recipe.inputs:
            yield Lead(group[0].history, partial(_cards, batch, recipe, group))


def _key(output: _Output) -> str:
    """The notice up to any version or date, which changes with each regeneration."""
    return re.split(r"\bv?\d", output.notice)[0].strip()


def _recipe(batch: Batch, output: _Output) -> _Recipe:
    lines = output.text.split("\n", output.line + _HEADER_REACH)[output.line - 1 : -1]
    header: list[str] = []
    for line in lines or [output.notice]:
        if header and not re.match(r"\s*(?:#|//|/?\*|<!--|--|;|%|$)", line):
            break
        if not re.search(r"(?i)licen[sc]e|copyright|\bsee\b", line) or not header:
            header.append(re.sub(r"^[\s#/*;%<!-]+|\s*(?:\*/|-->)?\s*$", "", line))
    commands = (found for line in header if (found := re.search(_COMMAND, line)))
    command = next(((one[1] or one[2]).rstrip(".,;)") for one in commands), "")
    inputs = files_named("\n".join(header), output.path, batch.checkout)
    inputs = [path for path in inputs if path not in batch.skipped]
    return _Recipe(command, tuple(inputs[:_MAX_NAMED]))


def _cards(batch: Batch, recipe: _Recipe, group: list[_Output]) -> Iterator[Card]:
    from gitmem.verify.capture import capture

    first = group[0]
    if not (edit := edit_that_added(batch, first.history, _key(first))):
        return
    files = [output.path for output in group]
    named = _listed(files[:_MAX_NAMED])
    if len(files) > _MAX_NAMED:
        folder = common_folder(files)
        named = f"`{files[0]}` and the files like it" + (f" in `{folder}`" if folder else "")
    verb, them = ("is", "it") if len(files) == 1 else ("are", "them")
    origin = f" from {_listed(recipe.inputs)}" if recipe.inputs else ""
    redo = f"run `{recipe.command}`" if recipe.command else f"regenerate {them}"
    card = Card(
        f"{named} {verb} generated{origin}: change the source and {redo}; never edit {them} by hand.",
        kind="procedure",
        origin="diff",
        paths=(*recipe.inputs, *files[: 10 * _MAX_NAMED]),
        requires=tuple(f"path:{path}" for path in recipe.inputs if ":" not in path),
        # With no source to show it at, the card only repeats the header.
        importance=3 if recipe.inputs else 2,
        anchors=((capture(first.path, first.text, first.line, first.line),),),
    )
    yield credited(card, edit[0])


def _listed(paths: list[str] | tuple[str, ...]) -> str:
    *most, last = (f"`{path}`" for path in paths)
    return f"{', '.join(most)} and {last}" if most else last
