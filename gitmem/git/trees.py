"""Build trees and commits without an index or a work tree, and rewrite gitmem's own history."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

from gitmem.errors import GitError
from gitmem.git.repo import Repo, complaint, decode

# A path's new content, or None to remove it.
Changes = Mapping[str, bytes | None]
_LOOSE_IN_SAMPLE = 27  # `gc.auto`'s 6,700 objects, in one folder of 256.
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
    script = [b"commit refs/gitmem/scratch\ncommitter gitmem <> 0 +0000\ndata 0\n"]
    script += [f"from {commit}\n".encode()] if commit else []
    for path, data in changes.items():
        quoted = '"' + "".join(f"\\{byte:03o}" for byte in os.fsencode(path)) + '"'
        entry = f"D {quoted}\n" if data is None else f"M 100644 inline {quoted}\ndata {len(data)}\n"
        script += [entry.encode(), data or b""]
    # Resetting the ref to nothing makes fast-import write the objects and no ref.
    script += [b'ls ""\n\nreset refs/gitmem/scratch\n\n']
    return repo.run("fast-import", "--quiet", stdin=b"".join(script)).split()[2].decode()


def commit_tree(
    repo: Repo,
    tree: str,
    parents: Sequence[str],
    message: str,
    *,
    publishable: bool = False,
    user_of: Repo | None = None,
) -> str:
    """A commit that may be published is signed if the user signs, and must have their identity.

    `user_of` is another repository, whose settings say who the user is.
    """
    user = user_of.config if user_of else {}
    settings = (f"{key}={user[key]}" for key in ("user.name", "user.email") if key in user)
    command = [word for setting in settings for word in ("-c", setting)]
    command += ["commit-tree", tree, *(word for parent in parents for word in ("-p", parent))]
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


def collect_garbage(repo: Repo) -> None:
    """Pack a repository that only gitmem writes to, once git's own sample of it says so."""
    sample = os.path.join(repo.git_dir, "objects", "17")
    if os.path.isdir(sample) and len(os.listdir(sample)) > _LOOSE_IN_SAMPLE:
        repo.attempt("-c", "gc.packRefs=false", "gc", "--auto", "--quiet")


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


def deleted_files(repo: Repo, folder: str, tip: str) -> dict[str, str]:
    """The last blob of each file in a folder that some commit under `tip` deleted."""
    options = ("--raw", "--no-abbrev", "--no-renames", "--diff-filter=D", "--diff-merges=separate")
    walk = ("--full-history", "--reverse", tip)
    fields = repo.fields("log", "-z", "--format=", *options, *walk, "--", folder)
    return {path: raw.split()[2] for raw, path in zip(fields[::2], fields[1::2], strict=True)}


def commits_starting(repo: Repo, tip: str, starts: Iterable[str]) -> list[tuple[list[str], str]]:
    """The commits with a line that starts in one of these ways: id and parents, and subject."""
    greps = (f"--grep=^{start}" for start in starts)
    rows = repo.text("log", "--format=%H %P%x00%s", *greps, tip, "--").splitlines()
    return [(ids.split(), subject) for ids, _, subject in (row.partition("\0") for row in rows)]


def dropped_by_branches(repo: Repo) -> set[str]:
    """The commits that some branch once had, and that all branches now lack."""
    earlier = repo.attempt("log", "--walk-reflogs", "--format=%H", "--branches", "--").stdout
    return _lacking(repo, "--branches", earlier.decode().split())


def dropped_here(repo: Repo, branch: str) -> set[str]:
    """The commits that the branch checked out, or a detached HEAD, once had and now lacks."""
    refs = ["HEAD", f"refs/heads/{branch}"] if branch else ["HEAD"]
    log = repo.attempt("log", "--walk-reflogs", "--format=%gD %H %gs", *refs, "--").stdout
    steps = re.findall(r"(?m)^(\S+)@\{.*?\} (\w+) (.*)", decode(log))
    earlier = [commit for ref, commit, _ in steps if ref != "HEAD"]
    moves = [(commit, action) for ref, commit, action in steps if ref == "HEAD"]
    for (commit, action), (before, _) in pairwise(moves):
        if action.startswith("checkout:") and commit != before:
            break  # What HEAD had until then was other work.
        if not branch or action.startswith("reset:"):  # The branch may have been made since.
            earlier.append(before)
    return _lacking(repo, "HEAD", earlier)


def _lacking(repo: Repo, tips: str, commits: Iterable[str]) -> set[str]:
    """These commits and their ancestors, less all that `tips` can reach."""
    listed = "".join(f"{commit}\n" for commit in commits).encode()
    done = repo.attempt("rev-list", "--ignore-missing", "--stdin", "--not", tips, stdin=listed)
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
