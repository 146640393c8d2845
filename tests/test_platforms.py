"""What differs between Linux, macOS and Windows. `.ci/wine` runs this file with a Windows Python.

Nothing here needs `sh`, which wine cannot run.
"""

import json
import os
import shutil
import subprocess
import sys
import time
import unicodedata

import pytest

from gitmem.git.config import runs_configured_hooks
from gitmem.programs import find_program, start_detached
from gitmem.store.location import SESSION_SECONDS
from tests.sandbox import HTTP, RETRIES

windows_only = pytest.mark.skipif(sys.platform != "win32", reason="this is not Windows")


def test_the_main_job(project):
    project.commit(f"Ban more\n\nGotcha: {RETRIES}", {"src/http.py": HTTP.replace("= 3", "=  3")})
    project.mem("sync")
    assert RETRIES in project.rules() and project.git("status", "--short") == ""
    project.add("The pool has four slots", "--anchor", os.path.join("src", "db.py:1"))
    assert "/src/db.py" in project.rules()
    project.write({"src/db.py": "POOL = 5\n"})
    project.mem("sync")
    assert "four slots" not in project.rules()


def test_doctor_finds_the_program_that_init_named(project):
    project.run("git-mem", "init")
    assert project.json("doctor") == []


def test_the_session_tier_works_after_it_has_expired(project):
    project.add("An old note", "--tier", "session")
    long_ago = time.time() - SESSION_SECONDS - 60
    for file in (project.path / ".git/gitmem/session").rglob("memory"):
        os.utime(file, (long_ago, long_ago))
    project.add("A new note", "--tier", "session")
    assert project.texts() == ["A new note"]


def test_a_false_rule_goes_while_its_file_is_open(project):
    project.add("The pool has four slots", "--anchor", "src/db.py:1")
    [name] = project.rule_files()
    with open(project.path / name, "rb"):
        project.write({"src/db.py": "POOL = 5\n"})
        project.mem("sync")
    assert "four slots" not in project.rules()


def test_output_has_plain_line_ends_and_can_be_thrown_away(project):
    project.add_retries()
    program = find_program("git-mem")
    script = subprocess.run([program, "completion", "bash"], capture_output=True, check=True).stdout
    assert b"\n" in script and b"\r" not in script
    with open(os.devnull, "w") as null:
        assert subprocess.run([program, "list"], cwd=project.path, stdout=null).returncode == 0


def test_a_program_in_the_work_tree_is_never_run(project, monkeypatch):
    for name in ("git", "git.exe", "git.bat", "gh", "gh.exe"):
        project.script(name, "#!/bin/sh\nexit 9\n")
    monkeypatch.chdir(project.path)
    monkeypatch.setenv("PATH", ".", prepend=os.pathsep)
    assert not (find_program("gh") or "").startswith((".", str(project.path)))
    project.mem("sync")


@pytest.mark.parametrize("respell", [str.upper, lambda name: unicodedata.normalize("NFD", name)])
def test_another_spelling_is_the_same_file_where_the_disk_says_so(project, respell):
    project.commit("Add", {"src/café.py": "PRICE = 4\n"})
    other = respell("src/café.py")
    if not (project.path / other).exists():
        assert "not in this checkout" in project.mem("add", "x", "--anchor", other, code=2).stderr
        return
    card = project.add("A coffee costs four", "--anchor", f"{other}:1")
    assert "src/café.py" in project.mem("show", card).stdout
    project.write({"src/café.py": "PRICE = 5\n"})
    edit = {"file_path": respell(str(project.path / other))}
    assert "costs four" in project.hook("PostToolUse", tool_name="Edit", tool_input=edit)


@windows_only
def test_git_bash_paths_bring_cards(project):
    project.add_retries()
    drive, folder = os.path.splitdrive((project.path / "src").as_posix())
    command = {"command": f"cd /{drive[0].lower()}{folder} && cat http.py"}
    assert RETRIES in project.hook("PreToolUse", tool_name="Bash", tool_input=command)


def test_no_command_line_is_too_long_for_windows(project, tmp_path):
    names = [f"src/{'long-folder-name/' * 6}{n}/{'x' * 20}.py" for n in range(300)]
    project.commit("Add", {name: f"LIMIT_{n} = 1\n" for n, name in enumerate(names)})
    trace = {"GIT_TRACE": str(tmp_path / "trace")}
    cards = (json.dumps({"text": f"Mind {n}", "anchors": [f"{n}:1"]}) for n in names)
    project.mem("add", "--from", "-", stdin="\n".join(cards), env=trace)
    project.git("mv", "src", "lib")
    project.commit("Fix the layout")
    for command in ("sync", "accept --all", "export --format cursor", "check --base HEAD~", "sync"):
        project.mem(*command.split(), env=trace, code=None)
    assert len(project.texts("lib")) == len(names)
    assert max(map(len, (tmp_path / "trace").read_bytes().splitlines())) < 32_000


def test_a_detached_run_does_its_work(project, tmp_path):
    start_detached(["add", "Written in the background"], str(project.path), str(tmp_path / "log"))
    give_up = time.monotonic() + 120
    while "Added" not in (tmp_path / "log").read_text("utf-8") and time.monotonic() < give_up:
        time.sleep(0.05)
    assert project.texts() == ["Written in the background"]


@pytest.mark.skipif(not shutil.which("sh"), reason="there is no sh")
def test_hooks_in_the_configuration(project):
    if not runs_configured_hooks(project.repo):
        pytest.skip("git is older than 2.54")
    project.git("config", "hook.a=b.event", "reference-transaction")
    project.git("config", "hook.a=b.command", "! grep -q gitmem #")
    project.git("config", "hook.mine.event", "pre-commit")
    project.git("config", "hook.mine.command", "git mem sync")
    project.mem("init", "--no-claude")
    project.add_retries()
    project.mem("accept", "--all")
    assert not (project.path / ".git/hooks/pre-commit").exists() and project.json("doctor") == []
    project.replace("src/http.py", "= 3", "= 4")
    assert "in doubt" in project.run("git", "commit", "-am", "Try more").stderr
    project.git("config", "hook.mine.enabled", "false")
    assert "never runs in the git hook pre-commit" in project.mem("doctor", code=1).stdout
