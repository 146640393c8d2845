"""Build trees and commits without an index or a work tree."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from gitmem.errors import GitError
from gitmem.git.repo import Repo, complaint

if TYPE_CHECKING:
    import pygit2

# A path's new content, or None to remove it.
Changes = Mapping[str, bytes | None]
_FEW_CHANGES = 10  # git writes these in less time than pygit2 takes to import.
_NO_IDENTITY = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "gitmem"), ("EMAIL", "gitmem@localhost"))
}


def blobs_in(repo: Repo, commit: str | None, *folders: str) -> dict[str, str]:
    """The blob of each file in a commit, or in some of its folders, by path."""
    rows = repo.fields("ls-tree", "-rz", commit, *folders) if commit else []
    listed = (row.partition("\t") for row in rows)
    return {path: meta[12:] for meta, _, path in listed if meta.startswith("100")}


def paths_in(repo: Repo, commit: str) -> list[str]:
    """Every file in a commit, links and submodules too."""
    return repo.fields("ls-tree", "-rz", "--name-only", commit)


def changed_paths(repo: Repo, old: str, new: str) -> set[str]:
    return set(repo.fields("diff-tree", "-r", "-z", "--name-only", "--no-renames", old, new))


def edit_tree(repo: Repo, commit: str | None, changes: Changes) -> str:
    """The tree of `commit` with the changes made."""
    # pygit2 reads no SHA-256 objects, and refuses a tree that lists blobs a partial clone lacks.
    is_partial = any(key.endswith(".promisor") for key in repo.config)
    if repo.object_format != "sha1" or is_partial or len(changes) <= _FEW_CHANGES:
        return _edit_with_git(repo, commit, changes)
    import pygit2

    # Opened on the object folder alone, pygit2 does not mind reftable or a sparse index.
    objects = pygit2.Repository()
    objects.set_odb(pygit2.Odb(os.path.join(repo.common_dir, "objects")))
    pygit2.settings.enable_strict_object_creation(False)
    try:
        root = objects[commit].peel(pygit2.Tree) if commit else None
        return str(_edit(objects, root, changes) or objects.TreeBuilder().write())
    except pygit2.GitError as error:
        raise GitError(f"cannot write to the object store: {error}") from None


def _edit(
    objects: pygit2.Repository, tree: pygit2.Tree | None, changes: Changes
) -> pygit2.Oid | None:
    import pygit2
    from pygit2.enums import FileMode

    builder = objects.TreeBuilder() if tree is None else objects.TreeBuilder(tree)
    folders: dict[str, dict[str, bytes | None]] = {}
    entries: dict[str, pygit2.Oid | None] = {}
    for path, data in changes.items():
        name, _, rest = path.partition("/")
        if rest:
            folders.setdefault(name, {})[rest] = data
        else:
            entries[name] = None if data is None else objects.create_blob(data)
    for name, inner in folders.items():
        old = tree[name] if tree is not None and name in tree else None
        entries[name] = _edit(objects, old if isinstance(old, pygit2.Tree) else None, inner)
    for name, oid in entries.items():
        if oid is not None:
            builder.insert(name, oid, FileMode.TREE if name in folders else FileMode.BLOB)
        elif builder.get(name) is not None:
            builder.remove(name)
    return builder.write() if len(builder) else None


def _edit_with_git(repo: Repo, commit: str | None, changes: Changes) -> str:
    script = [b"commit refs/gitmem/scratch\nmark :1\ncommitter gitmem <> 0 +0000\ndata 0\n"]
    script += [f"from {commit}\n".encode()] if commit else []
    for path, data in changes.items():
        quoted = '"' + "".join(f"\\{byte:03o}" for byte in os.fsencode(path)) + '"'
        entry = f"D {quoted}\n" if data is None else f"M 100644 inline {quoted}\ndata {len(data)}\n"
        script += [entry.encode(), data or b""]
    # Resetting the ref to nothing makes fast-import write the objects and no ref.
    script += [b"\nget-mark :1\nreset refs/gitmem/scratch\n\n"]
    made = repo.run("fast-import", "--quiet", stdin=b"".join(script)).decode().strip()
    return repo.text("rev-parse", f"{made}^{{tree}}")


def commit_tree(
    repo: Repo, tree: str, parents: Sequence[str], message: str, *, publishable: bool = False
) -> str:
    """A commit that may be published is signed if the user signs, and must have their identity."""
    command = ["commit-tree", tree, *(word for parent in parents for word in ("-p", parent))]
    if publishable and repo.flag("commit.gpgsign"):
        command.append("--gpg-sign")
    text = message.encode(errors="replace")
    done = repo.attempt(*command, stdin=text)
    if done.returncode and not publishable:
        done = repo.attempt(*command, stdin=text, env=_NO_IDENTITY)
    if done.returncode:
        hint = "Set user.name and user.email in git config." if b"user.email" in done.stderr else ""
        raise GitError(f"git could not commit the cards: {complaint(done.stderr)}", hint)
    return done.stdout.decode().strip()
