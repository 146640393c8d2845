"""Read dependencies and their versions from Python, npm, Cargo and Go manifests and lock files."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import Any

INHERITED = "workspace = true"  # Stands for the range of a crate that takes its workspace's.
Pairs = Iterable[tuple[str, str]]
_REQUIREMENTS_FILE = r"(?:^|/)(?:[\w.-]*(?:requirements|constraints)[\w.-]*|requirements/[\w.-]+)"
_WIDENED = ("", "=", ">", "<=")  # After these, `1.2` and `1.2.x` differ.
_PEP_508 = r"\s*([A-Za-z0-9][\w.-]*)\s*(?:\[[^\]]*\])?\s*(?:@.*|\(?([<>=!~][^;#\\)]*)|[;#\\]|$)"


def dependencies(path: str, text: str) -> dict[str, str]:
    """Each dependency's version or range, with `||` between several.

    Empty for any other file, or one that cannot be parsed. The language's own version is listed
    as `python`, `node`, `go` or `rust`.
    """
    found: dict[str, dict[str, None]] = {}
    try:
        for name, spec in reader(text) if (reader := _reader(path)) else ():
            found.setdefault(name, {})[spec.strip()] = None
    except (ValueError, TypeError, AttributeError, KeyError, RecursionError):
        return {}  # Half-edited, or not shaped as its tool demands.
    return {name: " || ".join(filter(None, specs)) for name, specs in found.items()}


def is_manifest(path: str) -> bool:
    """Whether the file can decide a dependency's version; a lock file can."""
    return _reader(path) is not None


def canonical(name: str) -> str:
    """A name as registries compare it, without a Go module's major version."""
    return re.sub(r"[-_.]+", "-", re.sub(r"[/.]v\d+$", "", name)).lower()


def _reader(path: str) -> Callable[[str], Pairs] | None:
    name = path.rpartition("/")[2]
    if name.endswith((".txt", ".in")) and re.search(_REQUIREMENTS_FILE + "$", path):
        return _requirements
    return LOCKS.get(name) or MANIFESTS.get(name) or PINS.get(name)


def _toml(text: str) -> dict[str, Any]:
    import tomllib

    return tomllib.loads(text)


def _json(text: str) -> Any:
    import json

    return json.loads(text)


def _pep_508(lines: Iterable[Any]) -> Iterator[tuple[str, str]]:
    for line in lines:
        if isinstance(line, str) and (found := re.match(_PEP_508, line)):
            yield found[1], (found[2] or "").partition(" --")[0]


def _table(table: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """A TOML table whose values are a range, a table with `version`, or a list of those."""
    for name, value in table.items():
        for entry in value if isinstance(value, list) else [value]:
            if isinstance(entry, str):
                yield name, entry
            else:
                unstated = INHERITED if entry.get("workspace") else ""
                yield entry.get("package", name), entry.get("version", unstated)


def npm_range(spec: str) -> str:
    """An npm or Cargo range with its implied wildcards, and without an alias's or link's prefix.

    `>1.2` becomes `>1.2.x`, `npm:lodash@^3` becomes `^3`, and `workspace:1` becomes `1.x`.
    """
    spec = re.sub(r"^(?:(?:npm|jsr|workspace):(?:@?[^@]+@)?)(?=[<>=^~ ]*\d)", "", spec)
    partial = r"(>=|[<^~>]|<=|=|(?<![^\s|]))( *v?\d+(?:\.\d+)?)(?![^\s,|])"
    return re.sub(
        partial, lambda found: f"{found[0]}.x" if found[1] in _WIDENED else found[0], spec
    )


def _requirements(text: str) -> Pairs:
    return _pep_508(text.split("\n"))


def _pyproject(text: str) -> Iterator[tuple[str, str]]:
    data = _toml(text)
    project, tool = data.get("project", {}), data.get("tool", {})
    if "requires-python" in project:
        yield "python", project["requires-python"]
    for group in (
        project.get("dependencies", ()),
        *project.get("optional-dependencies", {}).values(),
        *data.get("dependency-groups", {}).values(),
        data.get("build-system", {}).get("requires", ()),
        tool.get("uv", {}).get("dev-dependencies", ()),
    ):
        yield from _pep_508(group)
    poetry = tool.get("poetry", {})
    for section in (poetry, *poetry.get("group", {}).values()):
        yield from _table(section.get("dependencies", {}) | section.get("dev-dependencies", {}))


def _setup_cfg(text: str) -> Iterator[tuple[str, str]]:
    yield from (("python", spec) for spec in re.findall(r"(?m)^python_requires *= *(.+)", text))
    extras = "".join(re.findall(r"(?ms)^\[options\.extras_require\](.*?)(?=^\[|\Z)", text))
    value = r" *=(.*(?:\n[ \t]+.*)*)"
    lists = re.findall(r"(?m)^\w+_requires?(?<!python_requires)" + value, text)
    yield from _requirements("\n".join(lists + re.findall(r"(?m)^[\w-]+" + value, extras)))


def _setup_py(text: str) -> Iterator[tuple[str, str]]:
    yield from (("python", s) for s in re.findall(r"""python_requires *= *["']([^"']+)""", text))
    string = r"""(?:"[^"\n]*"|'[^'\n]*')"""
    listed = rf"""\[((?:{string}|#.*|[^]"'#])*+)\]"""
    extras = "".join(re.findall(r"extras_require *= *\{([^}]*)", text))
    for items in re.findall(r"(?i)requires? *= *" + listed, text) + re.findall(listed, extras):
        yield from _pep_508(item[1:-1] for item in re.findall(f"#.*|({string})", items))


def _pipfile(text: str) -> Iterator[tuple[str, str]]:
    data = _toml(text)
    if version := data.get("requires", {}).get("python_version"):
        yield "python", f"{version}.*"
    yield from _table(data.get("dev-packages", {}) | data.get("packages", {}))


def _pipfile_lock(text: str) -> Pairs:
    data = _json(text)
    return _table(data.get("develop", {}) | data.get("default", {}))


def _toml_lock(text: str) -> Pairs:
    """Generated in a fixed layout, and often too large to parse within a hook."""
    return re.findall(r'\[\[packages?\]\]\nname = "(.+)"\nversion = "(.+)"', text)


def _package_json(text: str) -> Iterator[tuple[str, str]]:
    data = _json(text)
    kinds = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")
    for kind in (*kinds, "engines"):
        yield from ((name, npm_range(spec)) for name, spec in data.get(kind, {}).items())


def _package_lock(text: str) -> Iterator[tuple[str, str]]:
    data = _json(text)
    for place, entry in (data.get("packages") or data.get("dependencies", {})).items():
        # A copy nested under another package is that package's business.
        if place and "version" in entry and place.count("node_modules/") < 2:
            yield place.rpartition("node_modules/")[2], entry["version"]


def _yarn_lock(text: str) -> Pairs:
    return re.findall(r'(?m)^"?(@?[^@\s"]+)@.*:\n +version:? "?([^"\n]+)', text)


def _pnpm_lock(text: str) -> Pairs:
    return re.findall(r"(?m)^  '?/?((?:@[\w.-]+/)?[\w.-]+)[@/](\d+\.\d+\.\d+).*:", text)


def _bun_lock(text: str) -> Pairs:
    return re.findall(r'(?m)^ +"(.+)": \["\1@(\d[^"]*)"', text)


def _cargo(text: str) -> Iterator[tuple[str, str]]:
    data = _toml(text)
    for section in (data, data.get("workspace", {}), *data.get("target", {}).values()):
        if isinstance(oldest := section.get("package", {}).get("rust-version"), str):
            yield "rust", f">={oldest}"
        for kind in ("dependencies", "dev-dependencies", "build-dependencies"):
            for name, spec in _table(section.get(kind, {})):
                is_bare = spec[:1].isdigit() and "*" not in spec  # Cargo reads `1.2` as `^1.2`.
                yield name, npm_range(f"^{spec}" if is_bare else spec)


def _go_mod(text: str) -> Iterator[tuple[str, str]]:
    yield from (("go", f">={version}") for version in re.findall(r"(?m)^go (\d\S*)", text))

    def entries(verb: str) -> str:
        found = re.findall(rf"(?m)^{verb}\s*(?:\(((?s:.*?))^\)|(.*))", text)
        return re.sub("//.*", "", "\n".join(block or line for block, line in found))

    replaced = dict(re.findall(r"(\S+)(?: v\S+)? => \S+ (v\d\S*)", entries("replace")))
    for name, version in re.findall(r"(\S+)[ \t]+(v\d\S*)", entries("require")):
        yield name, replaced.get(name, version)


def _pin(name: str) -> Callable[[str], Pairs]:
    first = r'(?m)^(?:channel *= *")?v?(\d+(?:\.\d+)*)'
    return lambda text: [(name, f"{version}.*") for version in re.findall(first, text)]


CATALOGS = ("pnpm-workspace.yaml", ".yarnrc.yml")
LOCKS: dict[str, Callable[[str], Pairs]] = {
    **dict.fromkeys(("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml"), _toml_lock),
    "Pipfile.lock": _pipfile_lock,
    **dict.fromkeys(("package-lock.json", "npm-shrinkwrap.json"), _package_lock),
    "yarn.lock": _yarn_lock,
    "pnpm-lock.yaml": _pnpm_lock,
    "bun.lock": _bun_lock,
    "Cargo.lock": _toml_lock,
}
MANIFESTS: dict[str, Callable[[str], Pairs]] = {
    "requirements.txt": _requirements,
    "pyproject.toml": _pyproject,
    "setup.cfg": _setup_cfg,
    "setup.py": _setup_py,
    "Pipfile": _pipfile,
    "package.json": _package_json,
    # A catalog declares nothing by itself, but decides what `catalog:` means in a package.json.
    **dict.fromkeys(CATALOGS, lambda _: ()),
    "Cargo.toml": _cargo,
    "go.mod": _go_mod,
}
# One developer's toolchain says less than the range that the manifest promises to support.
PINS: dict[str, Callable[[str], Pairs]] = {
    ".python-version": _pin("python"),
    **dict.fromkeys((".nvmrc", ".node-version"), _pin("node")),
    **dict.fromkeys(("rust-toolchain", "rust-toolchain.toml"), _pin("rust")),
}


class Workspace:
    """The manifests of one checkout, given their paths and a way to read them."""

    def __init__(self, manifests: Sequence[str], read: Callable[[str], str | None]) -> None:
        self._manifests, self._read = manifests, read
        self._data = cache(lambda path: _parse(path, read(path) or ""))

    def dependencies(self, path: str) -> dict[str, str]:
        """As `manifests.dependencies`, with the workspace's range in place of each reference."""
        found = dependencies(path, self._read(path) or "")
        return {
            name: " || ".join(self._follow(path, name, part) or part for part in spec.split(" || "))
            for name, spec in found.items()
        }

    def _follow(self, path: str, name: str, spec: str) -> str:
        if spec.startswith("workspace:"):
            packages = (self._data(p) for p in self._manifests if p.endswith("package.json"))
            return next(
                (_at(package, "version") for package in packages if _at(package, "name") == name),
                "",
            )
        if spec == INHERITED:
            roots = (self._read(root) or "" for root in self._above(path, "Cargo.toml"))
            root = next((text for text in roots if "[workspace" in text), "")
            ranges = dependencies("Cargo.toml", root).get(name, "").split(" || ")
            return " || ".join(part for part in ranges if part != INHERITED)
        if spec.startswith("catalog:"):
            catalog = spec.removeprefix("catalog:").strip() or "default"
            places: list[tuple[str, ...]] = [("catalogs", catalog)]
            if catalog == "default":
                places.append(("catalog",))
            places += [("workspaces", *place) for place in places]  # Where Bun keeps them.
            files = map(self._data, self._above(path, *CATALOGS, "package.json"))
            found = (_at(file, *place, name) for file in files for place in places)
            return npm_range(next(filter(None, found), ""))
        return ""

    def _above(self, path: str, *names: str) -> list[str]:
        """The manifests with these names in the path's folder and above it, nearest first."""
        parts = path.split("/")
        paths = ("/".join([*parts[:end], n]) for end in reversed(range(len(parts))) for n in names)
        return [place for place in paths if place in self._manifests]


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
