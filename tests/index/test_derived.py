"""The index is derived: it is never a source, and is rebuilt whenever it cannot be relied on."""

import json
import os
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest

import gitmem
from tests.sandbox import RETRIES

INDEX = ".git/gitmem/cache.sqlite"


def tamper(clone, sql):
    with closing(sqlite3.connect(clone.path / INDEX)) as database, database:
        database.execute(sql)


@pytest.mark.parametrize(
    "command",
    [
        "propose",
        "export --drafts",
        "promote ID --to personal",
        "edit ID --why Because",
        "confirm ID --anchor src/db.py:1",
        "accept ID",
    ],
)
def test_nothing_is_stored_or_published_from_it(team, command):
    card = team.a.add_retries()
    tamper(team.a, "UPDATE cards SET entry = replace(entry, 'fourth', 'SEVENTH')")
    assert "SEVENTH" in team.a.texts()[0]
    said = team.a.mem(*command.replace("ID", card).split()).stdout
    (team.a.path / INDEX).unlink()
    history = team.a.git("log", "--all", "-p") + team.remote.git("log", "--all", "-p")
    assert "SEVENTH" not in said + history and team.a.texts() == [RETRIES]


def test_committed_rules_do_not_come_from_it(project):
    project.mem("accept", project.add_retries())
    tamper(project, "UPDATE cards SET entry = replace(entry, 'fourth', 'SEVENTH')")
    project.mem("init", "--commit-rules", "--no-claude")
    project.commit("Commit the rules")
    assert "fourth attempt" in project.git("grep", "-h", "", "HEAD", "--", ".claude/rules")


@pytest.mark.parametrize(
    "damage", ["'x'", "json_set(entry, '$[5]', 7)", "json_set(entry, '$[1]', 'x')"]
)
def test_damage_does_not_run_the_command_again(project, damage):
    old = project.add_retries()
    tamper(project, f"UPDATE cards SET entry = {damage}")
    line = json.dumps({"text": "Retry twice", "paths": ["src/"], "supersedes": [old]})
    assert "Added 1 card" in project.mem("add", "--from", "-", stdin=line).stderr
    assert project.texts() == ["Retry twice"]


def test_another_version_rebuilds_it_and_a_copy_of_the_same_one_does_not(project, tmp_path):
    package = Path(gitmem.__file__).parent
    copy = shutil.copytree(package, tmp_path / "install/gitmem")
    shutil.copytree(package.with_name("templates"), copy.with_name("templates"))

    def listed():
        command = (sys.executable, "-m", "gitmem", "list")
        return project.run(*command, env={"PYTHONPATH": str(copy.parent)}).stdout

    project.add_retries()
    tamper(project, "UPDATE cards SET entry = replace(entry, 'fourth', 'SEVENTH')")
    assert "SEVENTH" in listed()
    with (copy / "__init__.py").open("a") as file:
        file.write("__version__ = '99'\n")
    assert RETRIES in listed()


def test_a_read_only_checkout_lists_and_searches(project):
    project.add_retries()
    shutil.rmtree(project.path / ".git/gitmem")
    project.run("chmod", "-R", "a-w", ".")
    # Root ignores permissions unless it gives up the right to.
    drop = ("setpriv", "--bounding-set=-dac_override") if os.geteuid() == 0 else ()
    try:
        for words in (
            ["list"],
            ["search", "gateway", "--keyword"],
            ["search", "x", "--commits", "--keyword"],
        ):
            said = project.run(*drop, "git-mem", *words).stdout
            assert RETRIES in said or "--commits" in words
        assert not (project.path / ".git/gitmem").exists()
    finally:
        project.run("chmod", "-R", "u+w", ".")
