"""Full-text search over the cards and over commit messages."""

import math
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping

from gitmem.cards.card import Card
from gitmem.database import Database
from gitmem.git.repo import Repo
from gitmem.index.index import Index
from gitmem.words import CJK, STOP_WORDS

MAX_QUERY_TERMS = 200
_BM25_SHARE = 0.3
_SHORTEST_PREFIX = 3
_ROW_DIGITS = 15  # A commit's row is the start of its id, as a number.
_INDEXED_CHARACTERS = 4_000


class TextIndex:
    def __init__(self, database: Database, table: str) -> None:
        self._database, self._table = database, table

    def fill(
        self, keys: Mapping[int, str], read: Callable[[list[str]], Iterable[tuple[int, str]]]
    ) -> None:
        """Hold just these rows. `read` gives the row and the text for the key of each new one."""
        database, table = self._database, self._table
        columns = "terms, tokenize = 'porter unicode61 remove_diacritics 2'"
        database.run(f"CREATE VIRTUAL TABLE IF NOT EXISTS {table} USING fts5({columns})")
        known = {row for (row,) in database.rows(f"SELECT id FROM {table}_docsize")}
        database.run_each(f"DELETE FROM {table} WHERE rowid = ?", zip(known - keys.keys()))
        new = read([keys[row] for row in keys.keys() - known])
        rows = ((row, _index_terms(text)) for row, text in new)
        database.run_each(f"INSERT INTO {table} (rowid, terms) VALUES (?, ?)", rows)

    def size(self) -> int:
        return int(self._database.value(f"SELECT count(*) FROM {self._table}_docsize"))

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
    return f'"{term}"*' if prefix else f'"{term}"'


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

    def messages(ids: list[str]) -> Iterator[tuple[int, str]]:
        for commit in read_commits(repo, ids, changes=False):
            yield _row(commit.id), commit.message[:_INDEXED_CHARACTERS]

    def fill() -> None:
        texts.fill({_row(key): key for key in History(repo, head).everything()}, messages)
        index.state.searchable_head = head

    def read() -> dict[str, float]:
        if index.state.searchable_head != head:
            index.database.transaction(fill)
        return {f"{row:0{_ROW_DIGITS}x}": score for row, score in texts.relevance(terms).items()}

    return index.database.guarded(read)


def _row(commit: str) -> int:
    return int(commit[:_ROW_DIGITS], 16)


def _by_id(index: Index, scores: Mapping[int, float], *, live: bool) -> dict[str, float]:
    rows = index.database.rows_in("SELECT serial, id, live FROM cards WHERE serial IN (?)", scores)
    return {key: scores[serial] for serial, key, is_live in rows if is_live or not live}


def _card_texts(index: Index) -> TextIndex:
    """Every card by its serial, brought up to date."""
    texts, generation = TextIndex(index.database, "card_terms"), index.state.generation or 0

    def fill() -> None:
        serials = dict(index.database.rows("SELECT id, serial FROM cards"))
        texts.fill(
            {serial: key for key, serial in serials.items()},
            lambda ids: ((serials[e.id], _searched_text(e.card)) for e in index.some(ids)),
        )
        index.state.searchable_generation = generation

    if index.state.searchable_generation != generation:
        index.database.transaction(fill)
    return texts


def _searched_text(card: Card) -> str:
    paths = card.paths or card.anchored_paths
    return " ".join((card.text, card.when, card.why, card.example, *card.tags, *paths))


def _index_terms(text: str) -> str:
    """A name is found whole or by its parts; CJK, which has no spaces, by one or two characters."""
    return " ".join(term for term, _ in _terms(text, singles=True))


def query_terms(text: str) -> dict[str, bool]:
    """Each term, and whether it is a whole name made of several parts."""
    found: dict[str, bool] = {}
    for term, is_name in _terms(text, singles=False):
        found[term] = is_name or found.get(term, False)
    telling = {term: is_name for term, is_name in found.items() if term not in STOP_WORDS}
    return dict(list((telling or found).items())[:MAX_QUERY_TERMS])


def _terms(text: str, *, singles: bool) -> Iterator[tuple[str, bool]]:
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text)
        for run in re.findall(f"[{CJK}]+", text):
            yield from ((run[at : at + 2], False) for at in range(len(run) - 1))
            yield from ((sign, False) for sign in run if singles or len(run) == 1)
        text = re.sub(f"[{CJK}]+", " ", text)
    for word in re.findall(r"\w+", text):
        plain = word.isalpha() and word[1:].islower()
        parts = (
            [word]
            if plain
            else re.split("_+|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", word)
        )
        parts = [part.casefold() for part in parts if part]
        if len(parts) > 1:
            yield "".join(parts), True
        yield from ((part, False) for part in parts)
