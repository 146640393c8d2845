"""A version held back: a dependency downgraded, capped, or barred from one release.

`numpy>=1.20` becoming `numpy>=1.20,<2` gives a card, unless a comment there explains the cap.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial

from gitmem.cards.card import Card
from gitmem.code.manifests import dependencies
from gitmem.code.versions import intervals
from gitmem.git.log import Change, Commit
from gitmem.mine.batch import Batch, Candidate, CommitChange, Tree, credited

_MAX_AT_ONCE = 2  # More is a policy of pinning everything, or the revert of a bulk update.
_MAX_FILES = 3  # A manifest, its lock file and a changelog.
_LANGUAGES = ("python", "node", "go", "rust")
_EASING = r"(?i)\b(?:relax|loosen|widen|unpin)"
_HOLDING = (
    r"(?i)\b(?:pin|cap|hold|lock|limit|restrict|downgrad|freez|keep|stay|roll ?back)|[锁鎖固]定|"
    r"降[级級]|回退"
)


def candidates(batch: Batch, changes: Sequence[CommitChange]) -> Iterator[Candidate]:
    edited: dict[str, list[CommitChange]] = {}
    for commit, change in changes:
        edited.setdefault(commit.id, []).append((commit, change))
    batch.tree.repo.objects.expect(
        b for needs in edited.values() for _, c in needs for b in c.blobs
    )
    return (Candidate(needs, partial(_merged, batch.tree, needs)) for needs in edited.values())


def _merged(tree: Tree, changes: Sequence[CommitChange]) -> list[Card]:
    """A hold that one commit puts in several manifests is one card."""
    found: dict[str, Card] = {}
    for card in (card for change in changes for card in _cards(tree, *change)):
        same = found.get(card.text, Card(""))
        paths, requires = same.paths + card.paths, same.requires + card.requires
        found[card.text] = card._replace(paths=paths, requires=requires)
    return list(found.values())


def _cards(tree: Tree, commit: Commit, manifest: Change) -> Iterator[Card]:
    path, old, new = manifest.path, tree.text(manifest.old_blob), tree.text(manifest.new_blob)
    # Most changes were overtaken long ago, which shows without parsing either side.
    added = _parts(new) - _parts(old)
    if not any(re.search(r"\d", part) and part.strip(" \t[]") in tree.read(path) for part in added):
        return
    before, after, now = (_declared(path, text) for text in (old, new, tree.read(path)))
    changed = [name for name in after if before.get(name) != after[name]]
    exact = {name for name, spec in after.items() if re.fullmatch(r"=*v?\d+\.\d+\.\d+", spec)}
    # In a manifest of ranges an exact version is somebody's choice. Cargo's `1.2.3` is a range.
    odd = exact if 2 * len(exact) < len(after) and not path.endswith("Cargo.toml") else set()
    held = [n for n in changed if _is_held(commit, n, before.get(n), after[n], is_odd=n in odd)]
    # Among other changes, a version may go down by accident, as when a branch is merged.
    is_pin = len(held) == 1 and after[held[0]][:1] != "^"
    is_meant = held == changed and (is_pin or re.search(_HOLDING, commit.message))
    if len(held) > _MAX_AT_ONCE or not (is_meant or all("<" in after[name] for name in held)):
        is_few = len(held) <= _MAX_AT_ONCE
        held = [n for n in held if (is_few and n in odd) or _mentions(commit.message, n)]
    for name in held[:_MAX_AT_ONCE]:
        is_still = now.get(name) == after[name] and path not in tree.skipped and ":" not in path
        if is_still and (card := _card(path, tree.read(path).split("\n"), name, after[name])):
            yield credited(card._replace(why=_reason(commit, name)), commit)


def _parts(manifest: str) -> set[str]:
    return set(manifest.replace(",", "\n").replace("[", "\n").split("\n"))


def _is_held(
    commit: Commit, name: str, old_spec: str | None, new_spec: str, *, is_odd: bool
) -> bool:
    old, new = intervals(old_spec or ""), intervals(new_spec)
    if not old or not new or "||" in new_spec or re.search(_EASING, commit.subject):
        return False
    announced = bool(re.search(_HOLDING, commit.subject)) and _mentions(commit.subject, name)
    ceiling, old_ceiling = max(span.high for span in new), max(span.high for span in old)
    old_floor = min(span.low for span in old)
    if old_spec is None:
        return announced and "<" in new_spec
    if ceiling <= old_floor:  # A downgrade. Go's commit-based versions look older than they are.
        return not re.search(r"\d{14}-", new_spec)
    if new_spec.count("!=") > old_spec.count("!="):
        return True
    if "<" not in new_spec:  # One more pin among pins, with no reason, is only tidiness.
        return ceiling < old_ceiling and announced and (is_odd or bool(_reason(commit, name)))
    # A cap that came in with other work is a precaution, and the manifest shows it.
    is_bare = min(span.low for span in new) <= old_floor
    return ceiling < old_ceiling and (announced or (is_bare and _is_about(commit, name)))


def _is_about(commit: Commit, name: str) -> bool:
    """Whether a commit names the package, or does little else than change its version."""
    return len(commit.changes) <= _MAX_FILES or _mentions(commit.message, name)


def _mentions(text: str, name: str) -> bool:
    """People call a Go module by the end of its path: `chi` for github.com/go-chi/chi/v5."""
    short = re.sub(r"^\w+\.\w+/(?:.*/)?(?!v\d)|[/.]v\d+$", "", name)
    return any(re.search(_word(form), text, re.I) for form in {name, short})


def _card(path: str, lines: list[str], name: str, spec: str) -> Card | None:
    version = max(re.findall(r"\d[\w.]*", spec), key=len)
    rows = (
        row for row, line in enumerate(lines) if version in line and re.search(_word(name), line)
    )
    if (row := next(rows, None)) is None or re.search(r"\s(?:#|//)", line := lines[row]):
        return None
    # A comment above may explain this line, or only head a list, as `# Tests` does.
    above = lines[row - 1].strip() if row else ""
    explains = name in above or re.search(rf"{_HOLDING}|\d|http|break|until", above)
    if explains and above.startswith(("#", "//")):
        return None
    # A line may list other dependencies too, which have no say.
    own = re.search(rf"{_word(name)}[^\"']*{re.escape(version)}[^\"']*", line)
    shown = spec.lstrip("^") if spec not in line else spec
    if "!=" in spec and "<" not in spec:
        rule = f"`{name}` is restricted to `{spec}` on purpose: keep the exclusion."
    else:
        rule = f"`{name}` is held back at `{shown}`: do not upgrade it in passing."
    # Only the exact declaration will do: any new range may lift the hold.
    proof = f"text:{path}:{(own[0] if own else line).strip().rstrip(',')}"
    return Card(rule, kind="constraint", origin="diff", paths=(path,), requires=(proof,))


def _reason(commit: Commit, name: str) -> str:
    """The commit's subject, if it says more than that the package was pinned."""
    subject = re.sub(r"^\w+(?:\(.*?\))?!?: *| *\(#\d+\)$", "", commit.subject)
    rest = re.sub(rf"(?i){re.escape(name)}|v?\d[\w.]*", "", subject)
    words = re.findall(r"[A-Za-z]{3,}|[\u4e00-\u9fff]{2}", rest)
    is_telling = len(words) >= 4 and not subject.startswith("Revert")
    return subject if is_telling and _is_about(commit, name) else ""


@lru_cache(maxsize=8)  # One change's old text is usually the next one's new text.
def _declared(path: str, text: str) -> dict[str, str]:
    """The range of each direct dependency."""
    direct = re.sub(r"(?m)^.*// indirect$", "", text) if path.endswith("go.mod") else text
    found = dependencies(path, direct)
    return {name: spec for name, spec in found.items() if name not in _LANGUAGES}


def _word(name: str) -> str:
    """A pattern for a package's name that does not match inside a longer one."""
    return rf"(?<![A-Za-z0-9_@/.-]){re.escape(name)}(?![A-Za-z0-9_-])"
