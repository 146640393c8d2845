"""Find and fetch the objects that a partial clone lacks."""

from collections.abc import Iterable

from gitmem.git.repo import Repo


def promisor(repo: Repo) -> str | None:
    """The remote that supplies missing objects; None unless this is a partial clone."""
    for key in repo.config:
        if key.startswith("remote.") and key.endswith(".promisor") and repo.flag(key):
            return key.removeprefix("remote.").removesuffix(".promisor")
    return repo.config.get("extensions.partialclone")


def lacks_trees(repo: Repo) -> bool:
    """Whether this clone's filter leaves out trees as well, without which no commit can be read."""
    remote = promisor(repo)
    return "tree:" in repo.config.get(f"remote.{remote}.partialclonefilter", "")


def obtain(repo: Repo, oids: Iterable[str], *, network: bool) -> set[str]:
    """Fetch, if allowed, those of these objects that the remote owes; return what is still owed."""
    wanted = set(oids)
    if not wanted or (remote := promisor(repo)) is None:
        return set()
    if (missing := _missing(repo, wanted)) and network:
        options = ("--no-tags", "--no-write-fetch-head", "--recurse-submodules=no", "--no-auto-gc")
        # Without negotiation the remote does not assume that we have what our commits point to.
        command = ("-c", "fetch.negotiationAlgorithm=noop", "fetch", "--filter=blob:none")
        repo.attempt(
            *command, *options, "--stdin", "--", remote, stdin=_lines(missing), network=True
        )
        return _missing(repo, missing)
    return missing


def _missing(repo: Repo, oids: set[str]) -> set[str]:
    """Unlike `cat-file`, `rev-list --missing` neither fetches an absent object nor dies on it."""
    options = ("--objects", "--no-object-names", "--filter=tree:0", "--missing=allow-any")
    present = repo.run("rev-list", *options, "--ignore-missing", "--stdin", stdin=_lines(oids))
    return oids.difference(present.decode().split())


def _lines(oids: Iterable[str]) -> bytes:
    return "".join(f"{oid}\n" for oid in oids).encode()
