"""Search the messages of the commits under HEAD."""

from __future__ import annotations

from typing import NamedTuple

from gitmem.cards.secrets import redact
from gitmem.git.log import commits_changing, read_commits
from gitmem.index.terms import query_terms
from gitmem.index.text import commit_relevance
from gitmem.project import Project
from gitmem.search.cards import Filters

_MOST_READ = 2_000


class CommitHit(NamedTuple):
    commit: str
    date: str
    author: str
    message: str
    relevance: float


def search_commits(
    project: Project, query: str, filters: Filters, *, limit: int, least: float
) -> list[CommitHit]:
    repo = project.repo
    scores = commit_relevance(project.index, repo, project.status.head, query_terms(query))
    starts = sorted((key for key in scores if scores[key] >= least), key=lambda key: -scores[key])
    if starts and filters.path.strip("/."):
        wanted = {
            commit[: len(starts[0])] for commit in commits_changing(repo, filters.path.strip("/"))
        }
        starts = [start for start in starts if start in wanted]
    found = zip(starts, read_commits(repo, starts[:_MOST_READ], changes=False), strict=False)
    dated = [(k, m) for k, m in found if filters.since <= m.date <= (filters.until or m.date)]
    return [
        CommitHit(m.id, m.date, m.author, redact(m.message), round(scores[start], 3))
        for start, m in dated[:limit]
    ]
