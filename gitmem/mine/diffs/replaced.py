"""A dependency replaced by another, so that an agent does not reach for the old one."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from functools import partial

from gitmem.cards.card import Card
from gitmem.cards.scope import common_folder
from gitmem.git.history import Change, Commit
from gitmem.mine.diffs import manifest_edits as manifests
from gitmem.mine.diffs.manifest_edits import mentions, short_name, word
from gitmem.mine.lead import Batch, Lead, credited

# Packages on one line do the same job. Other pairs need evidence from the message or the imports.
_RIVALS = """
requests httpx aiohttp niquests
black ruff ruff-format yapf autopep8
flake8 pylint ruff ruff-check
isort reorder-python-imports ruff ruff-check
nose nose2 pytest
mypy pyright ty
setuptools hatchling flit_core poetry-core pdm-backend uv_build
psycopg2 psycopg2-binary psycopg asyncpg
ujson orjson simplejson msgspec
pytz pendulum arrow
moment dayjs date-fns luxon
request axios got node-fetch ky undici superagent
jest mocha vitest ava jasmine
webpack rollup vite parcel rolldown
tslint eslint @biomejs/biome oxlint
prettier @biomejs/biome oxfmt dprint
lodash underscore es-toolkit ramda
chalk picocolors kleur
node-sass sass
cypress puppeteer playwright @playwright/test
express fastify koa hono
structopt clap lexopt argh
failure error-chain anyhow eyre
lazy_static once_cell
chrono time jiff
async-std tokio smol
logrus zap zerolog
mux chi gin echo
"""
_MAX_SOURCES = 20
_MAX_CANDIDATES = 12
_IMPORT = r"""(?m)^.*\b(?:import|from|require|use|extern crate)\b.*$|^\s*(?:\w+ )?"\S+/\S+"$"""
_SWAP_WORDS = (
    r"(?i)replac|switch|migrat|instead|in favou?r|swap|->|→|[换換]|改用|迁移|遷移|替代|代替"
)


def leads(batch: Batch) -> Iterator[Lead]:
    for commit, change in manifests.manifest_edits(batch):
        edits = [(commit, one) for one in (change, *_sources(commit, change))]
        yield Lead(edits, partial(_cards, batch, commit, change))


def _sources(commit: Commit, manifest: Change) -> list[Change]:
    """Edited source files that the manifest governs."""
    folder = posixpath.dirname(manifest.path)
    folder = "" if "requirements" in manifest.path else folder
    code = (".py", ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".vue", ".svelte", ".rs", ".go")
    edited = (change for change in commit.changes if change.status == "M")
    found = [one for one in edited if one.path.endswith(code) and one.path.startswith(folder)]
    return [change for change in found if change != manifest][:_MAX_SOURCES]


def _cards(batch: Batch, commit: Commit, manifest: Change) -> Iterator[Card]:
    before, after = manifests.versions(batch, manifest)
    removed = [name for name in before if name not in after]
    added = [name for name in after if name not in before]
    if not removed or not added or len(removed) + len(added) > _MAX_CANDIDATES:
        return
    now = manifests.declared_now(batch, manifest.path)
    # A package that went to another manifest in the same commit is still in use.
    others = (one for one in commit.changes if manifests.is_own_manifest(one.path))
    moved = {name for one in others for name in manifests.versions(batch, one).after}
    removed = [name for name in removed if name not in now and name not in moved]
    added = [name for name in added if name in now]
    sources = [one for one in _sources(commit, manifest) if one.path not in batch.skipped]
    imports = {one.path: _imports(batch, one) for one in sources} if removed and added else {}
    replaced: dict[str, list[str]] = {}
    users: dict[str, list[str]] = {}
    for old in removed:
        swaps = {new: [p for p in imports if _swaps(*imports[p], old, new)] for new in added}
        only_pair = len(before.keys() ^ after.keys()) == 2
        new = _successor(commit, old, swaps, only_pair)
        # A hook that was renamed, as `ruff` to `ruff-check`, is still the same tool.
        if new and not (manifest.path == manifests.HOOKS_FILE and new.startswith(old)):
            replaced.setdefault(new, []).append(old)
            users.setdefault(new, []).extend(swaps[new])
    for new, olds in replaced.items():
        if card := _card(batch, manifest, olds, new, users[new]):
            yield credited(card, commit)


def _imports(batch: Batch, change: Change) -> tuple[str, str]:
    sides = (change.old_blob, change.new_blob)
    old, new = ("\n".join(re.findall(_IMPORT, batch.text(blob))) for blob in sides)
    return old, new


def _swaps(before: str, after: str, old: str, new: str) -> bool:
    def imported(name: str, lines: str) -> bool:
        return any(re.search(word(one), lines, re.I) for one in {name, name.replace("-", "_")})

    gone = imported(old, before) and not imported(old, after)
    return gone and imported(new, after) and not imported(new, before)


def _successor(commit: Commit, old: str, swaps: dict[str, list[str]], only_pair: bool) -> str:
    """The one added package that took the removed one's job; empty if that is unclear."""
    families = (line.split() for line in _RIVALS.split("\n"))
    rivals = {name for family in families if short_name(old).lower() in family for name in family}
    subject = commit._replace(message=commit.subject)
    says_so = re.search(_SWAP_WORDS, subject.message)
    for evidence in (
        [new for new in swaps if short_name(new).lower() in rivals],
        [new for new in swaps if says_so and mentions(subject, old) and mentions(subject, new)],
        [new for new in swaps if swaps[new] and (only_pair or mentions(subject, new))],
        [new for new in swaps if only_pair and says_so and mentions(subject, new)],
    ):
        if len(evidence) == 1:
            return evidence[0]
    return ""


def _card(
    batch: Batch, manifest: Change, olds: list[str], new: str, users: list[str]
) -> Card | None:
    path, now = manifest.path, batch.checkout.read(manifest.path) or ""
    if ":" in path or not re.search(word(new), now):
        return None
    requires = [f"text:{path}:{new}"]
    for old in olds:
        # The bare name is the surest sign of its return, unless the file has it for another reason,
        # as a package.json may in its description or scripts.
        spelled = manifests.declaration(batch.text(manifest.old_blob), old)
        forms = (old, spelled[0] if spelled else old)
        signs = [sign for sign in forms[path.endswith(".json") :] if sign not in now]
        requires += [f"!text:{path}:{sign}" for sign in signs[:1]]
    users = [user for user in dict.fromkeys(users) if batch.checkout.has(user)]
    folder = common_folder(users)
    return Card(
        f"Use `{new}`, not {' or '.join(f'`{old}`' for old in olds)}, which it replaced.",
        kind="decision",
        origin="diff",
        paths=(path, *([folder] if folder else users)),
        requires=tuple(requires),
    )
