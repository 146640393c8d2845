import json

import pytest

from gitmem.database import Database, unpack

SCHEMA = "CREATE TABLE notes (value TEXT)"


@pytest.mark.parametrize("lost_bytes", [1, 100, 4000, 9000])
def test_a_file_that_was_cut_short_is_filled_again(tmp_path, lost_bytes):
    path, words = tmp_path / "notes.sqlite", ["word"] * 5000

    def fill():
        database.run("INSERT INTO notes VALUES (?)", json.dumps(words))

    def read():
        return unpack(database.value("SELECT value FROM notes"), list)

    database = Database(str(path), SCHEMA)
    fill()
    path.write_bytes(path.read_bytes()[:-lost_bytes])
    database = Database(str(path), SCHEMA, refill=fill)
    assert database.guarded(read) == words
