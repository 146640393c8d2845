"""Choose the commits that may hold a lesson, and lay each out for the model."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence

from gitmem.distill.excerpt import excerpt
from gitmem.distill.job import Job, Source, as_data, digest, numbered
from gitmem.distill.known import known_section
from gitmem.distill.privacy import Withheld
from gitmem.distill.pull_requests import discussion, pull_request_of
from gitmem.git.history import Commit, read_commits, read_diff, shallow_boundary
from gitmem.git.partial import obtain
from gitmem.mine.diffs.obvious import ROUTINE, is_bookkeeping, is_test
from gitmem.mine.messages import lessons_in
from gitmem.mine.messages.layout import blocks_of
from gitmem.mine.skip import generated_notice, is_bot
from gitmem.project import Project

_MOST_COMMITS = 5
_MESSAGE_CHARACTERS = 4_000
_DIFF_CHARACTERS = 3_500
_FILES_SHOWN = 4
_FILES_NAMED = 20
_EXPLAINING = 60  # Characters of the author's own prose after the subject.
# A terse subject with one of these may have its lesson in the diff.
_TELLING = (
    r"(?i)\b(?:avoid|never|always|must|only|instead|don'?t|do not|prevent|work ?around|race|"
    r"deadlock|"
    r"leak|unsafe|regress\w*|revert|pin|compat\w*)\b|避免|防止|必[须須]|不要|不能|兼容|回[滚滾退]|死[锁鎖]"
)


def key_of(commit: Commit) -> str:
    """The same after a rebase, which changes the commit's id."""
    return digest(commit.email, commit.date, commit.message, *(c.path for c in commit.changes))


class CommitJobs:
    def __init__(self, project: Project, *, with_prs: bool) -> None:
        self._project, self._with_prs = project, with_prs
        self._withheld = Withheld(project)

    def groups(self, ids: Sequence[str], spoken_for: Collection[str]) -> list[list[Commit]]:
        """Candidates, newest first. A group is one author's, from one unbroken line of history."""
        repo = self._project.repo
        boundary = shallow_boundary(repo)
        commits = list(read_commits(repo, [one for one in ids if one not in boundary]))
        self._withheld.look_up(change.path for commit in commits for change in commit.changes)
        groups: list[list[Commit]] = []
        newer, linked, seen = None, False, set()
        for commit in commits:
            linked = bool(
                linked and newer and newer.parents == (commit.id,) and newer.email == commit.email
            )
            newer, key = commit, key_of(commit)
            if key in spoken_for or key in seen or not self._is_candidate(commit):
                continue
            if not linked or len(groups[-1]) == _MOST_COMMITS:
                groups.append([])
            groups[-1].append(commit)
            linked = True
            seen.add(key)
        return groups

    def job(self, commits: Sequence[Commit]) -> Job:
        sources = [self._source(commit) for commit in commits]
        paths = [path for source in sources for path in source.files]
        known, section = known_section(self._project, paths, [commit.id for commit in commits])
        shown = (f'<commit source="{one.id[:10]}">\n{one.text}\n</commit>' for one in sources)
        return Job(
            "commits",
            "\n\n".join([*shown, section]).strip(),
            [*map(key_of, commits)],
            sources,
            known,
        )

    def _is_candidate(self, commit: Commit) -> bool:
        files = (change.path for change in commit.changes if change.path not in self._withheld)
        if is_bot(commit) or all(map(is_bookkeeping, files)):
            return False
        subject = commit.subject
        prose = sum(len(block.text) for block in blocks_of(commit.message)[1:])
        if re.search(ROUTINE, subject):
            return bool(lessons_in(commit))
        discussed = self._with_prs and pull_request_of(commit)
        return bool(
            prose >= _EXPLAINING or discussed or re.search(_TELLING, subject) or lessons_in(commit)
        )

    def _source(self, commit: Commit) -> Source:
        project = self._project
        changes = [
            c for c in commit.changes if not any(p in self._withheld for p in (c.path, c.old_path))
        ]
        changes.sort(
            key=lambda c: (
                is_bookkeeping(c.path),
                not c.new_blob,
                is_test(c.path),
                c.path.endswith((".md", ".rst")),
            )
        )
        files: dict[str, list[int]] = {c.path: [] for c in changes[:_FILES_NAMED] if c.new_blob}
        parts = [f"<message>\n{as_data(commit.message)[:_MESSAGE_CHARACTERS]}\n</message>"]
        if self._with_prs and (said := discussion(project.repo, commit, self._withheld)):
            parts.append(f"<pull_request>\n{as_data(said)[:_MESSAGE_CHARACTERS]}\n</pull_request>")
        chosen = changes[:_FILES_SHOWN]
        blobs = (blob for change in chosen for blob in (change.old_blob, change.new_blob) if blob)
        obtain(project.repo, blobs, network=project.network)
        for change in chosen:
            diff = read_diff(project.repo, change)
            if diff and generated_notice(diff.new_text) is None:
                # The first file is the likeliest source, and gets a double share.
                room = _DIFF_CHARACTERS * (1 + (change is chosen[0])) // (len(chosen) + 1)
                lines = excerpt(diff, commit.message, room)
                if change.new_blob:
                    files[change.path] = [number for number, _, _ in lines if number]
                parts.append(f"<file>{as_data(change.path)}\n{as_data(numbered(lines))}\n</file>")
        if others := [change.path for change in changes[_FILES_SHOWN:_FILES_NAMED]]:
            parts.append(f"Also changed: {as_data(', '.join(others))}")
        return Source(commit.id, "\n".join(parts), files)
