"""Rewrite the history of gitmem's own refs, and see how other refs were rewritten."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from gitmem.git.repo import Repo, decode
from gitmem.git.trees import Changes, edit_tree

# Given a commit and its message: the changes to make to its files, and its new message.
CommitEdit = Callable[[str, str], tuple[Changes, str]]


def rewrite(repo: Repo, tip: str, stops: Sequence[str], edit: CommitEdit) -> str:
    """The tip once each commit after `stops` is edited. Authors and dates stay; no ref moves."""
    rows = repo.text("rev-list", "--reverse", "--topo-order", "--parents", tip, "--not", *stops)
    history = {row[0]: row[1:] for row in map(str.split, rows.splitlines())}
    new: dict[str, str] = {}
    for commit, data in repo.objects.read_many(history).items():
        header, _, message = data.partition(b"\n\n")
        changes, worded = edit(commit, decode(message))
        if not changes and worded == decode(message) and new.keys().isdisjoint(history[commit]):
            continue
        lines = [f"tree {edit_tree(repo, commit, changes)}".encode()]
        lines += [f"parent {new.get(parent, parent)}".encode() for parent in history[commit]]
        lines += [row for row in header.split(b"\n") if row.startswith((b"author ", b"committer "))]
        text = b"\n".join([*lines, b"", worded.encode()])
        made = repo.run("hash-object", "-w", "-t", "commit", "--stdin", stdin=text)
        new[commit] = made.decode().strip()
    return new.get(tip, tip)


def paths_written(repo: Repo, tip: str, stop: str | None) -> set[str]:
    """Every path, of any type, that a commit after `stop` added or changed."""
    options = ("-z", "--format=", "--name-only", "--no-renames", "--diff-filter=d", "-c")
    names = repo.fields("log", *options, tip, *([f"^{stop}"] if stop else []), "--")
    return {name.lstrip("\n") for name in names} - {""}


def blobs_of(repo: Repo, folder: str, tip: str, stop: str | None) -> dict[str, list[str]]:
    """For each file in a folder, the blobs that the commits after `stop` gave it."""
    options = ("--raw", "--no-abbrev", "--no-renames", "--diff-filter=d", "--full-history")
    span = (tip, *([f"^{stop}"] if stop else []))
    fields = repo.fields("log", "-z", "--format=", *options, *span, "--", folder)
    found: dict[str, list[str]] = {}
    for raw, path in zip(fields[::2], fields[1::2], strict=True):
        found.setdefault(path, []).append(raw.split()[3])
    return found


def commits_starting(repo: Repo, tip: str, starts: Iterable[str]) -> list[tuple[list[str], str]]:
    """The commits with a line that starts in one of these ways: id and parents, and subject."""
    greps = (f"--grep=^{start}" for start in starts)
    rows = repo.text("log", "--format=%H %P%x00%s", *greps, tip, "--").splitlines()
    return [(ids.split(), subject) for ids, _, subject in (row.partition("\0") for row in rows)]


def dropped_commits(repo: Repo, branch: str = "") -> set[str]:
    """The commits that a branch once had and now lacks; with none named, that all branches lack."""
    refs = f"refs/heads/{branch}" if branch else "--branches"
    earlier = repo.attempt("log", "--walk-reflogs", "--format=%H", refs, "--").stdout
    done = repo.attempt("rev-list", "--ignore-missing", "--stdin", "--not", refs, stdin=earlier)
    return set(done.stdout.decode().split())


def stamps_between(repo: Repo, old: str, new: str) -> dict[str, str]:
    """The author and their time, which a rewrite keeps, of each commit that only `new` has."""
    rows = decode(repo.attempt("log", "--format=%H %ae %at", f"{old}..{new}", "--").stdout)
    return {commit: stamp for commit, _, stamp in (row.partition(" ") for row in rows.splitlines())}


def copy_history(source: Repo, ref: str, target: Repo, new_ref: str) -> None:
    """Repeat a ref's commits in another repository, which may name objects by another hash."""
    options = ("--reencode=no", f"--refspec={ref}:{new_ref}")
    target.run("fast-import", "--quiet", stdin=source.run("fast-export", *options, ref))


def bundle(repo: Repo, ref: str, stops: Iterable[str]) -> bytes:
    """A ref's commits after `stops`, as the content of a file; empty if there are none."""
    done = repo.attempt("bundle", "create", "-", ref, *(f"^{stop}" for stop in stops))
    return b"" if done.returncode else done.stdout


def unbundle(repo: Repo, file: str) -> str | None:
    """Store a bundle's objects, and return its tip. No ref moves."""
    done = repo.attempt("bundle", "unbundle", file)
    return None if done.returncode else done.stdout.split()[0].decode()
