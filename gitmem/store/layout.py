"""What a memory tree holds besides cards: its founding files, and the notes store's notes."""

import os
import re
from collections.abc import Collection, Iterable

from gitmem.cards.card import Card, short_id
from gitmem.git.repo import Repo, decode
from gitmem.git.trees import Changes, blobs_in
from gitmem.store.card_ref import CARDS_FOLDER
from gitmem.store.location import NOTES_REF
from gitmem.store.offers import OFFERS_FOLDER
from gitmem.store.store import Store
from gitmem.text import clip

_LONGEST_LINE = 500


def is_note(path: str) -> bool:
    """git names a note after its commit, and splits the name into folders when there are many."""
    return re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", path.replace("/", "")) is not None


def note_changes(repo: Repo, tip: str | None, cards: Collection[Card], pending: Changes) -> Changes:
    """Put these cards' lines in the notes, over any `pending` changes. Other lines are kept."""
    blobs = {path: blob for path, blob in blobs_in(repo, tip).items() if is_note(path)}
    stored = repo.objects.read_many(blobs.values())
    files: dict[str, bytes | None] = {path: stored.get(blob) for path, blob in blobs.items()}
    files |= {path: data for path, data in pending.items() if is_note(path)}
    before = {path: decode(data or b"").splitlines() for path, data in files.items()}
    paths = {path.replace("/", ""): path for path in files}

    homes: dict[str, list[str]] = {f"[{short_id(card.id)}]": [] for card in cards}
    notes: dict[str, list[str]] = {}
    for path, lines in before.items():
        for line in lines:
            if (mark := line.partition("] ")[0] + "]") in homes:
                homes[mark].append(path)
            else:
                notes.setdefault(path, []).append(line)
    head = repo.resolve("HEAD")
    for card in (card for card in cards if not card.retired):
        mark = f"[{short_id(card.id)}]"
        cited = [paths.get(commit, commit) for commit in card.commits if is_note(commit)]
        # A card with no commit of its own goes on the one that was checked out when it came.
        for path in cited or homes[mark] or ([paths.get(head, head)] if head else []):
            said = f"When {card.when}: {card.text}" if card.when else card.text
            notes.setdefault(path, []).append(f"{mark} {card.kind}: {clip(said, _LONGEST_LINE)}")
    return {
        path: "".join(f"{line}\n" for line in notes.get(path, ())).encode() or None
        for path in {*before, *notes}
        if notes.get(path, []) != before.get(path, [])
    }


_MEMORY_FILES = (
    *(f"{CARDS_FOLDER}/*.yaml", f"{CARDS_FOLDER}/*.yml", f"{OFFERS_FOLDER}/*.jsonl"),
    *("README", "README.md", "LICENSE", "LICENSE.md", "CODEOWNERS"),
    *(".github/CODEOWNERS", ".github/workflows/*.yml", ".github/workflows/*.yaml"),
    *(".gitlab/CODEOWNERS", ".gitlab-ci.yml", "vercel.json", "netlify.toml"),
    *(".gitignore", ".gitattributes", ".pre-commit-config.yaml"),
)
_MEMORY_FILE = "(?i)" + "|".join(re.escape(name).replace(r"\*", "[^/]+") for name in _MEMORY_FILES)
_WEB_APP = r"vercel\.(?:json|ts)|(?:next|nuxt|astro|svelte|remix|vite)\.config\.\w+"
_APP_DEPTH = 2  # As in apps/web/. Deeper ones are mostly examples and fixtures.


def is_memory_file(path: str) -> bool:
    # These two hosts read their settings from the folder that they build.
    is_hosts = os.path.basename(path) in ("vercel.json", "netlify.toml")
    return is_hosts or re.fullmatch(_MEMORY_FILE, path) is not None or is_note(path)


def founding_files(store: Store, commit: str | None = None) -> dict[str, bytes | None]:
    """The files that make the memory branch safe to check out, less those that `commit` has."""
    repo, files = store.repo, dict[str, bytes | None]()
    if store.location.ref == NOTES_REF:
        return files

    def lacks(name: str) -> bool:
        return not (commit and blobs_in(repo, commit, name))

    # The pre-commit framework refuses any commit on a branch that lacks its configuration.
    name = ".pre-commit-config.yaml"
    if os.path.isfile(os.path.join(repo.root, name)) and lacks(name):
        files[name] = b"repos: []\n"
    # Switching to the branch takes away the code's ignore rules, but not the files that they hid.
    name, code = ".gitignore", blobs_in(repo, repo.resolve("HEAD"))
    if lacks(name) and name in map(os.path.basename, code):
        files[name] = _ignoring_all_else()
    return files | {path: data for path, data in _build_opt_outs(code).items() if lacks(path)}


def _build_opt_outs(code: Iterable[str]) -> dict[str, bytes]:
    """Vercel and Netlify build any branch, by the settings that it has in the app's own folder."""
    files = {}
    for folder, slash, name in (p.rpartition("/") for p in code if p.count("/") <= _APP_DEPTH):
        if name == "netlify.toml":
            files[folder + slash + name] = b'[build]\n  ignore = "exit 0"\n'
        elif re.fullmatch(_WEB_APP, name) or (name == "package.json" and not folder):
            off = b'{"git": {"deploymentEnabled": false}}\n'
            files |= {"vercel.json": off, f"{folder}{slash}vercel.json": off}
    return files


def _ignoring_all_else() -> bytes:
    lines = ["# Only the memory belongs on this branch.", "/*"]
    for pattern in _MEMORY_FILES:
        for folder in (pattern[: slash.start()] for slash in re.finditer("/", pattern)):
            lines += [f"!/{folder}/", f"/{folder}/*"]
        lines.append(f"!/{pattern}")
    return "".join(f"{line}\n" for line in dict.fromkeys(lines)).encode()
