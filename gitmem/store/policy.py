"""Where the team keeps its memory and whether it must be reviewed, as the default branch says."""

from __future__ import annotations

from typing import NamedTuple

from gitmem.errors import GitmemError
from gitmem.git.repo import Repo
from gitmem.settings import MAX_SETTINGS_BYTES, SETTINGS_FILE, Settings, parse_settings


class Policy(NamedTuple):
    remote: str | None
    ref: str  # The ref of the accepted cards.
    branch: str  # The memory branch's name, whichever store is in use.
    default_branch: str
    default_tips: list[str]
    shared: bool  # Whether the remote has memory.
    review_required: bool
    store_refs: list[str]
    store_files: list[str]  # The ref files of the private tiers.
    watched_refs: list[str]  # The policy stands until one of these refs moves, or config changes.
    user_folder: str = ""  # The repository of the user tier.

    @property
    def accepted_refs(self) -> list[str]:
        """The ref of the accepted cards and, with a remote, its fetched copy."""
        return self.store_refs[:-2]


def read_policy(repo: Repo, checked_out: Settings, user_folder: str = "") -> Policy:
    """`checked_out` are the work tree's settings, which count only with no default branch."""
    from gitmem.git.refs import default_branch, team_remote
    from gitmem.store.location import NOTES_REF, Location
    from gitmem.store.private import UserRef, personal_ref

    remote = team_remote(repo)
    default = default_branch(repo, remote)
    if default.tips:
        # The local copy speaks for the team only when it is not behind the remote's.
        ahead = len(default.tips) > 1 and repo.is_ancestor(*default.tips)
        data = repo.objects.read(f"{default.tips[ahead]}:{SETTINGS_FILE}", MAX_SETTINGS_BYTES)
        settings = _agreed(data, default.name, checked_out)
    else:
        settings = Settings() if remote else checked_out
    notes = repo.config.get("gitmem.store") == "notes"
    location = Location(NOTES_REF if notes else f"refs/heads/{settings.branch}", remote)
    if not notes and settings.branch != Settings().branch:
        _refuse_code_branch(repo, settings.branch, default.name, location.watched_refs[:-2])
    shared = bool(location.fetched_ref and repo.resolve(location.fetched_ref))
    user = UserRef(repo, user_folder)
    return Policy(
        remote,
        location.ref,
        settings.branch,
        default.name,
        list(default.tips),
        shared,
        shared if settings.require_review is None else settings.require_review,
        location.watched_refs,
        [personal_ref(repo).ref_file, user.ref_file],
        [*default.depends_on, *location.watched_refs],
        user.repo.git_dir,
    )


def _agreed(data: bytes | None, branch: str, checked_out: Settings) -> Settings:
    try:
        return parse_settings(data, f"{branch}:{SETTINGS_FILE}")
    except GitmemError:
        # The fix may be in the work tree already. Until it lands, trust nothing unreviewed.
        return checked_out._replace(require_review=True, branch=Settings().branch)


def _refuse_code_branch(repo: Repo, branch: str, default: str, refs: list[str]) -> None:
    from gitmem.git.trees import paths_in
    from gitmem.store.layout import is_memory_file

    tips = [tip for ref in refs if (tip := repo.resolve(ref))]
    names = (name for tip in tips for name in paths_in(repo, tip) if not is_memory_file(name))
    housekeeping = (".", "readme", "codeowners", "license")
    if branch == default or not all(name.lower().startswith(housekeeping) for name in names):
        raise GitmemError(
            f"{SETTINGS_FILE} names {branch} as the memory branch, but it holds code",
            "Set `branch` to a branch of its own, on the default branch.",
        )
