"""Which refs carry the memory to and from a remote."""

from collections.abc import Sequence

from gitmem.cards.secrets import redact
from gitmem.errors import GitError, GitmemError, HookError
from gitmem.git import config
from gitmem.git.log import shallow_boundary, walk
from gitmem.git.refs import fetch_refs, push_commit, read_refs, remotes, swap_ref
from gitmem.git.repo import Repo
from gitmem.git.trees import Changes, blobs_in, commit_tree, edit_tree
from gitmem.project import Project
from gitmem.settings import Settings
from gitmem.store.location import PROPOSALS, TAKEN, Location, notes_refspec
from gitmem.text import clip


def team_remote_of(project: Project) -> str:
    if project.policy.remote is None:
        raise GitmemError("this repository has no remote", "Add one with `git remote add`.")
    return project.policy.remote


def branch_refspecs(remote: str, branch: str) -> list[str]:
    """Only globs: `git fetch` fails on a refspec that names a ref which the remote lacks."""
    names = ["gitmem/*", *([] if branch.startswith("gitmem/") else [f"{branch}*"])]
    return [f"+refs/heads/{name}:refs/remotes/{remote}/{name}" for name in names]


def remove_refspecs(repo: Repo) -> None:
    for remote in remotes(repo):
        for refspec in (*branch_refspecs(remote, Settings().branch), notes_refspec(remote)):
            config.remove_value(repo, f"remote.{remote}.fetch", refspec)


def fetch(repo: Repo, remote: str, branch: str) -> None:
    """Fetch both stores and the open proposals, and no code."""
    refspecs = (*branch_refspecs(remote, branch), notes_refspec(remote))
    failure = fetch_refs(repo, remote, refspecs)
    boundary = set() if failure else shallow_boundary(repo)
    if boundary and not boundary.isdisjoint(walk(repo, f"refs/remotes/{remote}/{branch}")):
        failure = fetch_refs(repo, remote, refspecs, deepen=True)  # A merge needs the ancestor.
    if failure:
        raise GitError(f"cannot fetch from {remote}: {_without_secrets(failure)}")


def fetch_code(project: Project, *, whole: bool = False) -> None:
    """Fetch the default branch; with `whole`, also the history that a shallow clone lacks."""
    repo, remote, name = project.repo, team_remote_of(project), project.policy.default_branch
    if not name:
        raise GitError("the default branch is unknown", "Name it in git's gitmem.defaultBranch.")
    refspec = f"+refs/heads/{name}:refs/remotes/{remote}/{name}"
    deepen = whole and bool(shallow_boundary(repo))
    if failure := fetch_refs(repo, remote, [refspec], deepen=deepen):
        hint = f"If it was renamed, run `git fetch {remote}` and `git remote set-head {remote} -a`."
        cause = f"cannot fetch {name} from {remote}: {_without_secrets(failure)}"
        raise GitError(cause, hint if "remote ref" in failure else "")


def send(
    repo: Repo,
    remote: str,
    commit: str,
    ref: str,
    base: str | None = None,
    options: Sequence[str] = (),
    replacing: str = "",
) -> str:
    """Push one commit. Returns why the remote refused it; empty if it did not.

    If this login may not push workflows, the rest goes as one commit on `base`, or on the ref.
    """
    tracking = Location(ref, remote).fetched_ref or ""
    if not ref.startswith(f"refs/heads/{PROPOSALS}"):
        _refuse_another_remote(repo, remote, commit, repo.resolve(tracking))
    refusal = push_commit(repo, remote, commit, ref, options, replacing)
    base = base or repo.resolve(tracking)
    if refusal and "workflow" in refusal.reason and (old := workflows_at(repo, base, commit)):
        tree = edit_tree(repo, commit, old)
        if base and tree == edit_tree(repo, base, {}):
            return ""
        commit = commit_tree(repo, tree, [base] if base else [], "Publish cards", publishable=True)
        refusal = push_commit(repo, remote, commit, ref, options, replacing)
    if refusal and refusal.hook_output is not None:
        hint = "Mend what it reports, or have it pass over the refs under refs/heads/gitmem/."
        raise HookError(f"your pre-push hook refused {ref}", hint, refusal.hook_output)
    if refusal:
        return _without_secrets(refusal.reason)
    swap_ref(repo, tracking, repo.resolve(tracking), commit)
    return ""


def _refuse_another_remote(repo: Repo, remote: str, commit: str, published: str | None) -> None:
    """Memory may be private to its remote, so only the user can send it somewhere new."""
    if repo.config.get("gitmem.remote") == remote:
        return
    tips = read_refs(repo, [TAKEN])
    is_from_elsewhere = any(
        repo.is_ancestor(tip, commit) and not repo.is_ancestor(tip, published or "")
        for ref, tip in tips.items()
        if not ref.startswith(f"{TAKEN}/{remote}/")
    )
    is_new = not any(ref.startswith(f"{TAKEN}/{remote}/") for ref in tips) and not published
    if is_from_elsewhere or (is_new and remote == "upstream" and "origin" in remotes(repo)):
        cause = "came from another remote" if is_from_elsewhere else "could also start on origin"
        raise GitmemError(
            f"nothing was sent to {remote}, as the memory {cause}",
            "Say where it belongs with `git config gitmem.remote NAME`.",
        )


def workflows_at(repo: Repo, commit: str | None, other: str | None) -> Changes:
    """The GitHub workflows that differ between two commits, as the first one has them."""
    ours, theirs = (blobs_in(repo, tip, ".github/workflows/") for tip in (commit, other))
    differing = {path for path, _ in ours.items() ^ theirs.items()}
    return {path: repo.objects.read(ours[path]) if path in ours else None for path in differing}


def _without_secrets(message: str) -> str:
    return clip(redact(message), 300)
