"""A tool replaced by a rival, as their lock and configuration files show: npm by pnpm."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from gitmem.cards.card import Card
from gitmem.mine.lead import Batch, Lead, credited
from gitmem.mine.skip import is_sample


class _Job(NamedTuple):
    purpose: str
    manifests: tuple[str, ...]  # Where someone about to run the tool looks first.
    tools: dict[str, str]  # A file that only one tool keeps, and that tool.


def _configs(tool: str, stems: str, endings: str) -> dict[str, str]:
    return {stem + ending: tool for stem in stems.split() for ending in endings.split(",")}


_SCRIPT = ".js,.cjs,.mjs,.ts,.mts"
_JOBS = (
    _Job(
        "install packages and run scripts",
        ("package.json",),
        {
            "package-lock.json": "npm",
            "npm-shrinkwrap.json": "npm",
            "yarn.lock": "yarn",
            "pnpm-lock.yaml": "pnpm",
            "bun.lock": "bun",
            "bun.lockb": "bun",
        },
    ),
    _Job(
        "manage Python dependencies",
        ("pyproject.toml", "Pipfile"),
        {
            "requirements.txt": "pip",
            "requirements": "pip",
            "Pipfile.lock": "pipenv",
            "poetry.lock": "poetry",
            "pdm.lock": "pdm",
            "uv.lock": "uv",
        },
    ),
    _Job(
        "manage Go dependencies",
        ("go.mod",),
        {"Gopkg.lock": "dep", "glide.lock": "glide", "go.sum": "go mod"},
    ),
    _Job(
        "build",
        (),
        {"pom.xml": "Maven", **_configs("Gradle", "build.gradle", ",.kts")},
    ),
    _Job("run tasks", ("pyproject.toml",), {"tox.ini": "tox", "noxfile.py": "nox"}),
    _Job(
        "lint Python",
        ("pyproject.toml",),
        {".flake8": "flake8", ".pylintrc": "pylint", **_configs("ruff", "ruff .ruff", ".toml")},
    ),
    _Job(
        "lint",
        ("package.json",),
        {
            "tslint.json": "TSLint",
            ".oxlintrc.json": "oxlint",
            **_configs("ESLint", ".eslintrc eslint.config", _SCRIPT + ",,.json,.yml,.yaml"),
            **_configs("Biome", "biome", ".json,.jsonc"),
        },
    ),
)
_JOB_OF = {name: job for job in _JOBS for name in job.tools}


def leads(batch: Batch) -> Iterator[Lead]:
    # A folder of requirements files counts as one.
    deleted = {
        re.sub(r"(?<![^/])(requirements)/[^/]*\.txt$", r"\1", path): edits[0][0]
        for path, edits in reversed(batch.edits.items())
        if edits[0][1].status == "D"
    }
    for path, commit in deleted.items():
        if posixpath.basename(path) in _JOB_OF:
            cards = [credited(card, commit) for card in _cards(batch, path)]
            yield Lead((), cards.copy)


def _cards(batch: Batch, gone: str) -> Iterator[Card]:
    folder, name = posixpath.split(gone)
    job = _JOB_OF[name]

    def present(file: str) -> bool:
        return batch.checkout.has(posixpath.join(folder, file))

    # Other tools export a requirements file, so it shows pip only by going.
    kept = [file for file in job.tools if present(file) and job.tools[file] != "pip"]
    old, rivals = job.tools[name], {job.tools[file] for file in kept}
    if len(rivals) != 1 or old in rivals or present(name) or ":" in folder:
        return
    if is_sample(gone) or batch.skipped.is_foreign(gone):
        return
    proof = posixpath.join(folder, kept[0])
    manifests = [posixpath.join(folder, file) for file in job.manifests if present(file)]
    where = f" in `{folder}/`" if folder else ""
    yield Card(
        f"Use {rivals.pop()}, not {old}, to {job.purpose}{where}: `{kept[0]}` replaced `{name}`.",
        kind="decision",
        origin="diff",
        paths=tuple(manifests or [proof]),
        requires=(f"path:{proof}", f"!path:{gone}"),
        importance=4,
    )
