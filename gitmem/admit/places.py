"""Turn the paths and `PATH:A-B` places that people type into scopes and anchors."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from gitmem.cards import globs
from gitmem.cards.anchor import Anchor
from gitmem.cards.card import Card
from gitmem.cards.fields import field_name, from_fields, split_place
from gitmem.cards.scope import scope_of
from gitmem.errors import GitmemError
from gitmem.files import native_path, relative_to
from gitmem.git.checkout import Checkout
from gitmem.text import clip, count

MAX_ANCHOR_LINES = 400


def from_root(typed: str, root: str, folder: str = "") -> str:
    """A typed path as seen from the root. It is taken from `folder` if it names something there."""
    full = os.path.join(os.path.realpath(folder or root), native_path(typed))
    dots = typed.replace(os.sep, "/").split("/")[0] in (".", "..")
    if not typed or "\0" in typed or not (dots or os.path.lexists(full)):
        return typed
    full = os.path.normpath(full)
    # A link is named for itself, not for what it leads to.
    link = os.path.basename(full) if os.path.islink(full) else ""
    path = relative_to(root, full.removesuffix(link))
    if path is None:
        # `/lib` is gitignore's way to say "at the root", whatever else the machine has there.
        if typed[0] == "/" and os.path.lexists(os.path.join(root, typed.strip("/"))):
            return typed
        raise GitmemError(f"{clip(typed, 200)} is outside this repository")
    if not (path := f"{path}/{link}".strip("/")):
        return "."
    return f"{path}/" if typed.endswith(("/", os.sep)) else path


def scope_path(typed: str, checkout: Checkout, folder: str = "") -> str:
    """As `from_root`, for patterns too: in `web/`, if it has any, `*.ts` is `web/**/*.ts`."""
    root, sign = checkout.repo.root, "!" if typed.startswith("!") else ""
    name = typed.removeprefix(sign)
    path, here = from_root(name, root, folder), from_root(".", root, folder)
    if path == name and here != "." and not name.startswith("/") and set(name) & set("*?[{"):
        floating = "" if "/" in name.rstrip("/") else "**/"
        nearer = f"{globs.escape(here)[1:]}/{floating}{name}"
        if any(map(scope_of([nearer], checkout.has).covers, checkout.files)):
            return sign + nearer
    return sign + path


def anchor_at(place: str, checkout: Checkout, folder: str = "") -> Anchor:
    """The evidence at `PATH[:A[-B]]`."""
    typed, first, last = split_place(place)
    path = from_root(typed, checkout.repo.root, folder).strip("/")
    if not checkout.has(path):
        ignored = os.path.lexists(os.path.join(checkout.repo.root, path)) and ".." not in path
        cause = (
            "is ignored by git, so it cannot be evidence" if ignored else "is not in this checkout"
        )
        raise GitmemError(f"{clip(typed, 200)} {cause}")
    if typed == place.strip():
        return Anchor(path)
    if (text := checkout.read(path)) is None:
        raise GitmemError(f"{path} is not a text file of at most 2 MB", "Anchor it with no lines.")
    length = text.removesuffix("\n").count("\n") + 1
    if not 1 <= first <= last <= length:
        raise GitmemError(f"{path} has {count(length, 'line')}, so no lines {first}-{last}")
    if last - first >= MAX_ANCHOR_LINES:
        raise GitmemError(
            f"an anchor may have at most {MAX_ANCHOR_LINES} lines",
            "Anchor just the lines that the lesson rests on.",
        )
    from gitmem.verify.capture import capture

    return capture(path, text, first, last)


def typed_card(fields: Mapping[str, Any], checkout: Checkout, folder: str = "") -> Card:
    """A card from fields whose `anchors` are places, with the code there captured."""
    places: list[Any] = []
    others = {}
    for key, value in fields.items():
        items = value if isinstance(value, list) else [value] if value else []
        if field_name(key) == "anchors" and all(isinstance(item, str) for item in items):
            places += filter(None, items)
        elif field_name(key) == "paths" and all(isinstance(item, str) for item in items):
            others[key] = [scope_path(item.strip(), checkout, folder) for item in items]
        else:
            others[key] = value
    card = from_fields(others)
    anchors = tuple(dict.fromkeys(anchor_at(place, checkout, folder) for place in places))
    return card._replace(anchors=(anchors,)) if anchors else card
