"""Search the cards, or commit messages. Relevance ranks, importance nudges, truth filters."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from gitmem.errors import GitmemError
from gitmem.index.entry import Entry
from gitmem.index.text import card_relevance, commit_relevance, query_terms
from gitmem.project import Project
from gitmem.search.importance import Importance

MAX_QUERY = 10_000  # Characters.
MIN_RELEVANCE = 0.15
_NUDGE = 0.03  # The most that importance moves a card's relevance, as a share of it.
_PAGE = 50
_MOST_READ = 2_000


class Filters(NamedTuple):
    kinds: Sequence[str] = ()
    tags: Sequence[str] = ()
    tiers: Sequence[str] = ()
    path: str = ""
    since: str = ""  # YYYY-MM-DD
    until: str = ""
    withheld: bool = False  # Whether cards that are not live may be found too.

    def allow(self, entry: Entry) -> bool:
        card, scope, path = entry.card, entry.scope, self.path.strip("/")
        within = (name.startswith(f"{path.lower()}/") for name in scope.literals)
        return (
            card.kind in (self.kinds or [card.kind])
            and entry.tier in (self.tiers or [entry.tier])
            and {tag.casefold() for tag in self.tags} <= {tag.casefold() for tag in card.tags}
            and self.since <= card.created[:10] <= (self.until or card.created)
            and (path in ("", ".") or scope.covers(path) or any(within))
        )


class Hit(NamedTuple):
    entry: Entry
    relevance: float


def search(
    project: Project,
    query: str,
    filters: Filters,
    *,
    limit: int,
    least: float = MIN_RELEVANCE,
    warn: Callable[[str], None] | None = None,
) -> list[Hit]:
    """With `warn`, meaning counts too if the extra is installed, and `warn` hears if that fails."""
    if len(query) > MAX_QUERY:
        raise GitmemError(f"the query is longer than the limit of {MAX_QUERY:,} characters")
    index = project.index
    scores = card_relevance(index, query_terms(query), live=not filters.withheld)
    if warn and query.strip() and _has_the_extra():
        try:
            entries = index.all() if filters.withheld else index.live()
            scores = _with_meaning(project, query, entries, scores)
        except GitmemError as error:
            warn(f"{error.cause.rstrip('.')}, so only words were matched. {error.hint}")
    ranked = sorted(
        (key for key in scores if scores[key] >= least), key=lambda key: (-scores[key], key)
    )
    found: list[Entry] = []
    for start in range(0, len(ranked), _PAGE):
        if len(found) >= 2 * limit:
            break
        found += filter(filters.allow, index.some(ranked[start : start + _PAGE]))
    importance = Importance(project.repo)
    found.sort(key=lambda e: -scores[e.id] * (1 + _NUDGE * math.tanh(importance.of(e) / 3)))
    return [Hit(entry, round(scores[entry.id], 3)) for entry in found[:limit]]


def _has_the_extra() -> bool:
    from importlib.util import find_spec

    return all(map(find_spec, ("onnxruntime", "tokenizers", "huggingface_hub")))


def _with_meaning(
    project: Project, query: str, entries: list[Entry], by_words: dict[str, float]
) -> dict[str, float]:
    """Either kind of match is enough. Squaring keeps a few shared words from outranking meaning."""
    from gitmem.search.meaning import similarities

    texts = [" ".join((e.card.when, e.card.text, e.card.why)).strip() for e in entries]
    cosines = similarities(project.repo, query, texts) if entries else []
    fused = {}
    for entry, cosine in zip(entries, cosines, strict=True):
        words = by_words.get(entry.id, 0.0)
        # A cosine of exactly 0 means that the model could not read one of the two.
        fused[entry.id] = 1 - (1 - max(cosine, 0)) * (1 - words**2) if cosine else words
    return fused


class CommitHit(NamedTuple):
    commit: str
    date: str
    author: str
    message: str
    relevance: float


def search_commits(
    project: Project, query: str, filters: Filters, *, limit: int, least: float
) -> list[CommitHit]:
    from gitmem.cards.secrets import redact
    from gitmem.git.log import commits_changing, read_commits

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
