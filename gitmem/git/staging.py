"""Read and change git's index: the one that a running commit uses, if there is one."""

import os
from collections.abc import Collection, Iterable

from gitmem.git.checkout import RULES_PREFIX, Staged
from gitmem.git.repo import Repo, are_few


def tracked(repo: Repo, *paths: str) -> list[str]:
    """The tracked files at or under these paths."""
    if are_few(paths):
        return repo.fields("ls-files", "-z", "--", *paths, env=Staged(repo).env)
    starts = tuple(f"{path}/" for path in paths)
    return [file for file in tracked(repo) if f"{file}/".startswith(starts)]


def has_conflicts(repo: Repo, folder: str) -> bool:
    return bool(repo.fields("ls-files", "-zu", folder, env=Staged(repo).env))


def staged_changes(repo: Repo, head: str) -> set[str]:
    options = ("--cached", "--name-only", "--no-renames", "-z")
    return set(repo.fields("diff-index", *options, head, "--", env=Staged(repo).env))


def blobs(repo: Repo, *paths: str) -> dict[str, str]:
    """The staged blob of each file at or under these paths."""
    listed = repo.fields("ls-files", "-sz", "--", *paths, env=Staged(repo).env)
    return {path: meta.split()[1] for meta, _, path in (row.partition("\t") for row in listed)}


def staged_states(repo: Repo, head: str) -> dict[str, str]:
    """For each staged change to the code: `+` if it adds or deletes the file, and the new blob."""
    if head:
        options = ("--cached", "--no-renames", "-z")
        fields = repo.fields("diff-index", *options, head, "--", env=Staged(repo).env)
        rows = zip(fields[1::2], map(str.split, fields[::2]), strict=True)
        states = {path: blob if kind == "M" else f"+{blob}" for path, (*_, blob, kind) in rows}
    else:
        states = {path: f"+{blob}" for path, blob in blobs(repo).items()}
    return {path: state for path, state in states.items() if not path.startswith(RULES_PREFIX)}


def next_parent(repo: Repo, head: str) -> str:
    """A commit with all the history that the next one will have: in a merge, that of both sides."""
    if not (merged := repo.resolve("MERGE_HEAD")):
        return head
    parents = ("-p", head, "-p", merged)
    return repo.text("commit-tree", "--no-gpg-sign", *parents, "-m", "Merge", f"{head}^{{tree}}")


def stage(repo: Repo, paths: Iterable[str]) -> None:
    """Stage each file as it is on disk, or its deletion, whether or not a running commit succeeds.

    `git commit -a` and `git commit PATH` hold the real index locked, and commit from another.
    """
    names = os.fsencode("".join(f"{path}\0" for path in paths))

    def stage_in(index: str) -> None:
        options = ("--add", "--remove", "-z", "--stdin")
        repo.run("update-index", *options, stdin=names, env={"GIT_INDEX_FILE": index})

    real = os.path.join(repo.git_dir, "index")
    stage_in(used := Staged(repo).env.get("GIT_INDEX_FILE", real))
    if is_partial := os.path.basename(used).startswith("next-index-"):
        stage_in(f"{real}.lock")  # This becomes the index if the commit succeeds,
    if (is_partial or os.path.basename(used) == "index.lock") and os.path.exists(real):
        import shutil

        # and this stays if it fails. The lock is held by the git that waits for this hook.
        stage_in(copy := shutil.copy2(real, f"{real}.gitmem"))
        os.replace(copy, real)


def ignored(repo: Repo, paths: Collection[str]) -> set[str]:
    """The given paths that an ignore rule matches, tracked or not."""
    names = os.fsencode("".join(f"./{path}\0" for path in paths))
    command = ("check-ignore", "--no-index", "--stdin", "-z")
    done = repo.attempt(*command, stdin=names, env={"GIT_LITERAL_PATHSPECS": "0"})
    return {path.removeprefix("./") for path in os.fsdecode(done.stdout).split("\0")[:-1]}
