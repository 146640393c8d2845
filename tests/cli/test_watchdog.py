import shutil
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest

from gitmem.ops.sync import sync
from gitmem.project import Project
from tests.sandbox import RETRIES

pytestmark = pytest.mark.slow


def limits(value):
    """250 files, of which those with an odd number have this value."""
    return {f"src/m{n}.py": f"LIMIT_{n} = {value if n % 2 else 3}\n" for n in range(250)}


def told(clone):
    return {line[2:].partition(" [")[0] for line in clone.rules().split("\n") if "LIMIT" in line}


def eventually(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


TRUE = {f"`LIMIT_{n}` is 3." for n in range(0, 250, 2)}


@pytest.fixture
def many(project):
    project.commit("Limits", limits(3))
    project.add_many(
        {"text": f"`LIMIT_{n}` is 3.", "anchors": [f"src/m{n}.py:1"]} for n in range(250)
    )
    return project


@pytest.mark.parametrize("first_run", [False, True])
def test_each_run_that_is_out_of_time_makes_progress_and_loses_no_true_rule(many, first_run):
    many.commit("Raise half", {name: text + "# Seen.\n" for name, text in limits(4).items()})
    if first_run:
        shutil.rmtree(many.path / ".git/gitmem")
    steps = []
    for _ in range(3):
        hurried = Project(many.repo, in_hook=True)
        hurried.deadline = time.monotonic()
        hurried.update_index(), sync(hurried)
        steps.append(told(many))
    assert steps[0] >= TRUE and steps[2] == TRUE
    assert first_run or steps[0] > steps[1] > steps[2]


def test_a_stuck_hook_lets_the_commit_through_and_says_so_once(project, slow_git):
    project.add_retries(), project.add("The pool is 4.", "--anchor", "src/db.py:1")
    project.git("config", "gitmem.hookSeconds", "1")
    project.replace("src/http.py", "= 3", "= 5")
    env = slow_git("ls-files", seconds=20) | {"PRE_COMMIT": "1"}
    started = time.monotonic()
    assert "out of time" in project.run("git-mem", "sync", env=env).stderr
    assert time.monotonic() - started < 15 and "pool is 4" in project.rules()
    eventually(lambda: RETRIES not in project.rules())
    project.replace("src/http.py", "= 5", "= 3")
    assert project.run("git-mem", "sync", env=slow_git("ls-files") | env).stderr == ""
    eventually(lambda: RETRIES in project.rules())


def test_with_the_processors_loaded_the_rules_catch_up_by_themselves(many):
    many.mem("init", "--no-claude")
    many.git("config", "gitmem.hookSeconds", "1")
    said = ""
    with ExitStack() as busy:
        for _ in range(4):
            process = busy.enter_context(subprocess.Popen([sys.executable, "-c", "while 1: pass"]))
            busy.callback(process.kill)
        for value in (4, 5):
            many.write(limits(value))
            message = f"Raise half\n\nGotcha: `LIMIT_1` must stay at {value}, or uploads stall."
            said += many.run("git", "commit", "-am", message).stderr
            assert told(many) >= TRUE
    assert said.count("out of time") <= 1
    eventually(lambda: told(many) == {*TRUE, "`LIMIT_1` must stay at 5, or uploads stall."})
