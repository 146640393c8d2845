"""What a memory tree holds besides cards: its founding files, and the notes store's notes."""

from __future__ import annotations

import os
import re
from collections.abc import Collection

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
# These two hosts build every branch, unless its own settings say otherwise.
_VERCEL_OFF = b'{"git": {"deploymentEnabled": false}}\n'
_NETLIFY_OFF = b'[build]\n  ignore = "exit 0"\n'


def is_memory_file(path: str) -> bool:
    # These two hosts read their settings from the folder that they build.
    is_hosts = os.path.basename(path) in ("vercel.json", "netlify.toml")
    return is_hosts or re.fullmatch(_MEMORY_FILE, path) is not None or is_note(path)


def founding_files(store: Store, commit: str | None = None) -> dict[str, bytes | None]:
    """The files that make the memory branch safe to check out, less those that `commit` has."""
    repo, files = store.repo, dict[str, bytes | None]()
    if store.location.ref == NOTES_REF:
        return files
    # The pre-commit framework refuses any commit on a branch that lacks its configuration.
    if os.path.isfile(os.path.join(repo.root, ".pre-commit-config.yaml")):
        files[".pre-commit-config.yaml"] = b"repos: []\n"
    names = set(map(os.path.basename, blobs_in(repo, repo.resolve("HEAD"))))
    # Switching to the branch takes away the code's ignore rules, but not the files that they hid.
    if ".gitignore" in names:
        files[".gitignore"] = _ignoring_all_else()
    if names & {"package.json", "vercel.json"}:
        files["vercel.json"] = _VERCEL_OFF
    if "netlify.toml" in names:
        files["netlify.toml"] = _NETLIFY_OFF
    present = blobs_in(repo, commit, *files) if files else {}
    return {name: data for name, data in files.items() if name not in present}


def _ignoring_all_else() -> bytes:
    lines = ["# Only the memory belongs on this branch.", "/*"]
    for pattern in _MEMORY_FILES:
        for folder in (pattern[: slash.start()] for slash in re.finditer("/", pattern)):
            lines += [f"!/{folder}/", f"/{folder}/*"]
        lines.append(f"!/{pattern}")
    return "".join(f"{line}\n" for line in dict.fromkeys(lines)).encode()
