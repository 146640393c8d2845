"""Full-text search over the cards and over commit messages."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Mapping

from gitmem.cards.card import Card
from gitmem.database import Database
from gitmem.git.repo import Repo
from gitmem.index.index import Index
from gitmem.index.terms import index_terms

_BM25_SHARE = 0.3
_SHORTEST_PREFIX = 3
_ROW_DIGITS = 15  # A commit's row is the start of its id, as a number.
_INDEXED_CHARACTERS = 4_000


class TextIndex:
    def __init__(self, database: Database, table: str) -> None:
        self._database, self._table = database, table

    def create(self) -> None:
        columns = "terms, tokenize = 'porter unicode61 remove_diacritics 2'"
        self._database.run(
            f"CREATE VIRTUAL TABLE IF NOT EXISTS {self._table} USING fts5({columns})"
        )

    def rows(self) -> set[int]:
        return {row for (row,) in self._database.rows(f"SELECT id FROM {self._table}_docsize")}

    def size(self) -> int:
        return int(self._database.value(f"SELECT count(*) FROM {self._table}_docsize"))

    def add(self, texts: Iterable[tuple[int, str]]) -> None:
        rows = ((row, index_terms(text)) for row, text in texts)
        self._database.run_each(f"INSERT INTO {self._table} (rowid, terms) VALUES (?, ?)", rows)

    def remove(self, rows: Iterable[int]) -> None:
        self._database.run_each(
            f"DELETE FROM {self._table} WHERE rowid = ?", ((row,) for row in rows)
        )

    def holding(self, term: str, *, prefix: bool = False) -> list[int]:
        sql = f"SELECT rowid FROM {self._table} WHERE {self._table} MATCH ?"
        return [row for (row,) in self._database.rows(sql, _phrase(term, prefix))]

    def relevance(self, terms: Collection[str]) -> dict[int, float]:
        """From 0 to 1: the share of the query that a row has, rare terms counting most, by BM25."""
        size, total, phrases = self.size(), 0.0, []
        covered: dict[int, float] = {}
        for term in terms:
            rows = self.holding(term)
            # A word that nothing has may be the start of one.
            if prefix := not rows and len(term) >= _SHORTEST_PREFIX:
                rows = self.holding(term, prefix=True)
            weight = math.log(1 + (size + 0.5) / (len(rows) + 0.5)) if rows else math.log(2 + size)
            total += weight
            phrases += [_phrase(term, prefix)] if rows else []
            for row in rows:
                covered[row] = covered.get(row, 0.0) + weight
        if not phrases:
            return {}
        sql = f"SELECT rowid, -bm25({self._table}) FROM {self._table} WHERE {self._table} MATCH ?"
        scores = dict(self._database.rows(sql, " OR ".join(phrases)))
        best = max(scores.values())
        return {
            row: covered[row] / total * (1 - _BM25_SHARE + _BM25_SHARE * score / best)
            for row, score in scores.items()
        }


def _phrase(term: str, prefix: bool) -> str:
    """A term has only letters and digits, so in quotes it is never taken for syntax."""
    return f'"{term}"' + "*" * prefix


def card_relevance(index: Index, terms: Collection[str], *, live: bool) -> dict[str, float]:
    """By id, how well each card answers the terms; with `live`, only cards that are."""
    return index.database.guarded(
        lambda: _by_id(index, _card_texts(index).relevance(terms), live=live)
    )


def rare_term_weights(index: Index, weights: Mapping[str, float]) -> dict[str, float]:
    """By id, the summed weight of the terms that a live card has and few other cards do."""

    def read() -> dict[str, float]:
        texts, sums = _card_texts(index), dict[int, float]()
        most = max(5, texts.size() // 10)
        for term, weight in weights.items():
            if len(rows := texts.holding(term)) <= most:
                sums |= {row: sums.get(row, 0) + weight for row in rows}
        return _by_id(index, sums, live=True)

    return index.database.guarded(read)


def commit_relevance(
    index: Index, repo: Repo, head: str, terms: Collection[str]
) -> dict[str, float]:
    """By the start of its id, how well each commit under `head` answers the terms."""
    from gitmem.git.log import read_commits
    from gitmem.history.commits import History

    texts = TextIndex(index.database, "commit_terms")

    def fill() -> None:
        texts.create()
        commits, known = {_row(key): key for key in History(repo, head).everything()}, texts.rows()
        texts.remove(known - commits.keys())
        new = read_commits(repo, [commits[row] for row in commits.keys() - known], changes=False)
        texts.add((_row(commit.id), commit.message[:_INDEXED_CHARACTERS]) for commit in new)
        index.state.searchable_head = head

    def read() -> dict[str, float]:
        if index.state.searchable_head != head:
            index.database.transaction(fill)
        return {f"{row:0{_ROW_DIGITS}x}": score for row, score in texts.relevance(terms).items()}

    return index.database.guarded(read)


def _row(commit: str) -> int:
    return int(commit[:_ROW_DIGITS], 16)


def _by_id(index: Index, scores: Mapping[int, float], *, live: bool) -> dict[str, float]:
    sql = f"SELECT serial, id FROM cards WHERE {'live AND' * live} serial IN (?)"
    return {key: scores[serial] for serial, key in index.database.rows_in(sql, scores)}


def _card_texts(index: Index) -> TextIndex:
    """Every card by its serial, brought up to date."""
    texts, generation = TextIndex(index.database, "card_terms"), index.state.generation or 0

    def fill() -> None:
        texts.create()
        ids, known = dict(index.database.rows("SELECT serial, id FROM cards")), texts.rows()
        texts.remove(known - ids.keys())
        new = {ids[serial]: serial for serial in ids.keys() - known}
        texts.add((new[entry.id], _searched_text(entry.card)) for entry in index.some(new))
        index.state.searchable_generation = generation

    if index.state.searchable_generation != generation:
        index.database.transaction(fill)
    return texts


def _searched_text(card: Card) -> str:
    paths = card.paths or card.anchored_paths
    return " ".join((card.text, card.when, card.why, card.example, *card.tags, *paths))
