"""Keep the embedding of each text, so that a model reads it only once."""

from collections.abc import Mapping

from gitmem.database import Database
from gitmem.git.repo import Repo


class Vectors:
    def __init__(self, repo: Repo) -> None:
        schema = "CREATE TABLE vectors (key BLOB PRIMARY KEY, vector BLOB)"
        self._database = Database(repo.state_path("vectors.sqlite", shared=True), schema)

    def read(self) -> dict[bytes, bytes]:
        return dict(self._database.rows("SELECT key, vector FROM vectors"))

    def save(self, vectors: Mapping[bytes, bytes]) -> None:
        database, sql = self._database, "REPLACE INTO vectors VALUES (?, ?)"
        database.transaction(lambda: database.run_each(sql, vectors.items()))
