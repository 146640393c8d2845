"""Follow a version that a manifest leaves to its workspace, such as pnpm's `catalog:`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from gitmem.requires.manifests import CATALOGS, INHERITED, dependencies, npm_range


class Workspace:
    """The manifests of one checkout, given their paths and a way to read them."""

    def __init__(self, manifests: Sequence[str], read: Callable[[str], str | None]) -> None:
        self._manifests, self._read = manifests, read
        self._data = cache(lambda path: _parse(path, read(path) or ""))

    def dependencies(self, path: str) -> dict[str, str]:
        """As `manifests.dependencies`, with the workspace's range in place of each reference."""
        found = dependencies(path, self._read(path) or "")
        return {
            name: " || ".join(self._follow(path, name, one) or one for one in spec.split(" || "))
            for name, spec in found.items()
        }

    def _follow(self, path: str, name: str, spec: str) -> str:
        if spec.startswith("workspace:"):
            packages = (self._data(p) for p in self._manifests if p.endswith("package.json"))
            return next((_at(one, "version") for one in packages if _at(one, "name") == name), "")
        if spec == INHERITED:
            roots = (self._read(root) or "" for root in self._above(path, "Cargo.toml"))
            root = next((text for text in roots if "[workspace" in text), "")
            ranges = dependencies("Cargo.toml", root).get(name, "").split(" || ")
            return " || ".join(one for one in ranges if one != INHERITED)
        if spec.startswith("catalog:"):
            catalog = spec.removeprefix("catalog:").strip() or "default"
            places = [("catalogs", catalog), *[("catalog",)] * (catalog == "default")]
            places += [("workspaces", *place) for place in places]  # Where Bun keeps them.
            files = map(self._data, self._above(path, *CATALOGS, "package.json"))
            found = (_at(file, *place, name) for file in files for place in places)
            return npm_range(next(filter(None, found), ""))
        return ""

    def _above(self, path: str, *names: str) -> list[str]:
        """The manifests with these names in the path's folder and above it, nearest first."""
        parts = path.split("/")
        paths = ("/".join([*parts[:end], n]) for end in reversed(range(len(parts))) for n in names)
        return [one for one in paths if one in self._manifests]


def _parse(path: str, text: str) -> Any:
    """The data in a JSON or YAML file; None if it is half-edited."""
    import json

    import yaml

    try:
        # The base loader keeps the version `1.10` as text.
        return json.loads(text) if path.endswith(".json") else yaml.load(text, yaml.BaseLoader)
    except (ValueError, RecursionError, yaml.YAMLError):
        return None


def _at(data: Any, *keys: str) -> str:
    """The text under these keys of nested mappings, or an empty one."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, str) else ""
