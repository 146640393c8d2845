"""Where the team keeps its memory and whether it must be reviewed, as the default branch says."""

from collections.abc import Sequence
from typing import NamedTuple

from gitmem.errors import GitmemError
from gitmem.git.refs import default_branch, read_refs, remotes
from gitmem.git.repo import Repo
from gitmem.settings import SETTINGS_FILE, Settings, settings_at
from gitmem.store.location import NOTES_REF, OLD_DRAFTS, TAKEN, Location


class Policy(NamedTuple):
    remote: str | None
    ref: str  # The ref of the accepted cards.
    branch: str  # The memory branch's name, whichever store is in use.
    default_branch: str
    default_tips: list[str]
    shared: bool  # Whether the remote has memory.
    review_required: bool
    store_files: list[str]  # The ref files of the drafts and the private tiers.
    watched_refs: list[str]  # The policy stands until one of these refs moves, or config changes.
    user_folder: str = ""  # The repository of the user tier.

    @property
    def location(self) -> Location:
        return Location(self.ref, self.remote)

    @property
    def store_refs(self) -> list[str]:
        """Every ref that may hold the accepted cards."""
        return self.location.watched_refs

    @property
    def default_refs(self) -> list[str]:
        """Where the default branch may be: on the remote, then here."""
        folders = [f"remotes/{self.remote}", "heads"] if self.remote else ["heads"]
        return [f"refs/{folder}/{self.default_branch}" for folder in folders]

    @property
    def accepted_refs(self) -> list[str]:
        """The ref of the accepted cards and, with a remote, its fetched copy."""
        return [ref for ref in (self.ref, self.location.fetched_ref) if ref]


def read_policy(repo: Repo, checked_out: Settings, user_folder: str = "") -> Policy:
    """`checked_out` are the work tree's settings, which count only with no default branch.

    This runs after an upgrade and whenever the store's refs or the remotes have changed, so it is
    also where the store is made ready for them.
    """
    from gitmem.store import upkeep
    from gitmem.store.card_ref import UserRef, drafts_ref, personal_ref

    notes = repo.config.get("gitmem.store") == "notes"
    if notes:
        upkeep.follow_renamed_notes(repo)
    refs = [NOTES_REF, *{f"refs/heads/{some.branch}" for some in (checked_out, Settings())}]
    remote = _team_remote(repo, refs)
    default = default_branch(repo, remote)
    if default.tips:
        settings = _agreed(repo, default.tips, checked_out)
    else:
        settings = Settings() if remote else checked_out
    location = Location(NOTES_REF if notes else f"refs/heads/{settings.branch}", remote)
    if not notes and settings.branch != Settings().branch:
        _refuse_code_branch(repo, settings.branch, default.name, location)
    tips = upkeep.make_ready(repo, location)
    shared = location.fetched_ref in tips
    user = UserRef(repo, user_folder)
    others = (Location(location.ref, name).fetched_ref or "" for name in remotes(repo))
    return Policy(
        remote,
        location.ref,
        settings.branch,
        default.name,
        list(default.tips),
        shared,
        shared if settings.require_review is None else settings.require_review,
        [drafts_ref(repo).ref_file, personal_ref(repo).ref_file, user.ref_file],
        list(dict.fromkeys([*default.depends_on, *location.watched_refs, *others, OLD_DRAFTS])),
        user.repo.git_dir,
    )


def follow_default_branch(
    repo: Repo, last: Policy, checked_out: Settings, tips: Sequence[str]
) -> Policy:
    """The policy after the default branch alone has moved to `tips`, as it does at most commits."""
    settings = _agreed(repo, tips, checked_out)
    required = last.shared if settings.require_review is None else settings.require_review
    if settings.branch != last.branch:
        return read_policy(repo, checked_out, last.user_folder)
    return last._replace(default_tips=list(tips), review_required=required)


def _team_remote(repo: Repo, refs: list[str]) -> str | None:
    """`gitmem.remote`, or the remote that the memory came from, so that adding one moves nothing.

    `refs` are those on which a remote may keep it.
    """
    names = remotes(repo)
    if (chosen := repo.config.get("gitmem.remote")) in names:
        return chosen
    if len(names) < 2:
        return next(iter(names), None)
    names = sorted(names, key=lambda name: name != "origin")
    places = [Location(ref, name) for name in names for ref in refs]
    tips = read_refs(repo, [TAKEN, *(place.fetched_ref or "" for place in places)])
    holders = {place: tip for place in places if (tip := tips.get(place.fetched_ref or ""))}
    if not holders:
        return next(name for name in ("upstream", "origin", *names) if name in names)
    source = next((place for place in holders if place.taken_ref in tips), None)
    if source is None:
        # A fork starts with a copy of its upstream's memory, and has nothing of its own.
        source = next(iter(holders))
        upstream = holders.get(source._replace(remote="upstream"))
        if upstream and repo.is_ancestor(holders[source], upstream):
            return "upstream"
    return source.remote


def _agreed(repo: Repo, tips: Sequence[str], checked_out: Settings) -> Settings:
    # The local copy speaks for the team only when it is not behind the remote's.
    commit = tips[1] if len(tips) > 1 and repo.is_ancestor(*tips) else tips[0]
    try:
        return settings_at(repo, commit)
    except GitmemError:
        # The fix may be in the work tree already. Until it lands, trust nothing unreviewed.
        return checked_out._replace(require_review=True, branch=Settings().branch)


def _refuse_code_branch(repo: Repo, branch: str, default: str, location: Location) -> None:
    from gitmem.git.trees import paths_in
    from gitmem.store.layout import is_memory_file

    tips = read_refs(repo, filter(None, (location.ref, location.fetched_ref))).values()
    names = (name for tip in tips for name in paths_in(repo, tip) if not is_memory_file(name))
    housekeeping = (".", "readme", "codeowners", "license")
    if branch == default or not all(name.lower().startswith(housekeeping) for name in names):
        raise GitmemError(
            f"{SETTINGS_FILE} names {branch} as the memory branch, but it holds code",
            "Set `branch` to a branch of its own, on the default branch.",
        )
