"""Seeded, and quick by default. GITMEM_TEST_ROUNDS=200 kills each command fifty times."""

import os
import random
import resource
import signal
import sqlite3
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from tests.distill.answers import answer_by_file, separate_lessons
from tests.sandbox import RETRIES, ROUNDS, Clone, share

pytestmark = pytest.mark.slow

KILLS = ROUNDS // 4 or 5


def killed_at_random(clone, prepare, env=None):
    """Yield, for each round, whether the command finished. The first is timed, and not killed."""
    rng, seconds = random.Random(7), None
    for number in range(KILLS + 1):
        command, started = ["git-mem", *prepare(number)], time.monotonic()
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        process = subprocess.Popen(
            command, cwd=clone.path, env=os.environ | (env or {}), start_new_session=True, **quiet
        )
        with suppress(subprocess.TimeoutExpired):
            # Starting Python takes the first part, and changes nothing.
            process.wait(seconds and seconds * rng.uniform(0.3, 1.05))
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        seconds = seconds or time.monotonic() - started
        finished = process.wait() == 0
        assert all(rule.endswith("]\n") for rule in clone.rule_files().values())
        yield finished
    clone.git("fsck", "--no-dangling")


def test_killing_add(project):
    rounds = killed_at_random(project, lambda n: ["add", f"Lesson {n}", "--path", "src/"])
    acknowledged = [f"Lesson {n}" for n, finished in enumerate(rounds) if finished]
    project.add("Healed", "--importance", "5", "--path", "src/")
    assert set(project.texts()) >= {*acknowledged, "Healed"} and "Healed" in project.rules()
    assert not list(project.path.glob(".claude/rules/gitmem/*.tmp"))


def test_killing_sync(project):
    def prepare(n):
        project.commit(f"Add\n\nGotcha: Part {n} has a trap.", {f"part{n}.py": f"limit_{n} = 3\n"})
        return ["sync"]

    list(killed_at_random(project, prepare))
    project.mem("sync")
    assert len(project.texts("--all")) == project.rules().count("has a trap") == KILLS + 1


def test_killing_pull(team):
    def prepare(n):
        share(team.b, f"Theirs {n}")
        team.a.mem("accept", team.a.add(f"Ours {n}"))
        return ["pull"]

    list(killed_at_random(team.a, prepare))
    team.a.mem("pull")
    assert len(team.a.texts("--all")) == len(team.a.texts()) == 2 * (KILLS + 1)


def test_killing_distill(project, api):
    project.mem("distill", "--enable", "api")
    api.answer = answer_by_file

    def prepare(n):
        separate_lessons(project, 1, first=n)
        return ["distill"]

    list(killed_at_random(project, prepare, api.env))
    project.mem("distill", env=api.env)
    texts = [card["text"] for card in project.json("list", "--all") if card["origin"] == "model"]
    assert sorted(texts) == sorted(f"Keep `limit_{n}` low." for n in range(KILLS + 1))


@pytest.mark.parametrize("room", [0, 100, 300, 5_000, 60_000])
def test_a_full_disk(project, room):
    """No file may grow past `room` bytes, which fails a write as a full disk does."""
    project.add_retries()

    def fill():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    command = ["git-mem", "add", "Pools are small " * 20, "--path", "src/http.py"]
    env = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    done = subprocess.run(
        command, cwd=project.path, env=env, preexec_fn=fill, capture_output=True, text=True
    )
    assert done.returncode == 2 and done.stderr.count("\n") == 1 and RETRIES in project.rules()
    project.add("Afterwards")
    assert RETRIES in project.rules() and "Afterwards" in project.rules()
    project.git("fsck", "--no-dangling")


@pytest.mark.parametrize("seed", range(ROUNDS // 10 or 6))
def test_a_damaged_or_deleted_cache(project, seed):
    project.commit("Grow\n\nGotcha: Pools need a warm-up.", {"src/db.py": "POOL = 8\n"})
    project.add_retries(), project.mem("sync")
    before, rng = (project.json("list"), project.rule_files()), random.Random(seed)
    for path in project.path.glob(".git/gitmem/*"):
        data = path.read_bytes()
        cut = rng.randrange(len(data) or 1)
        path.write_bytes([b"", data[:cut], data[:cut] + rng.randbytes(len(data) - cut)][seed % 3])
    assert len(project.json("search", "gateway", "--keyword")) == 1
    project.mem("sync")
    assert (project.json("list"), project.rule_files()) == before


def test_a_damaged_record_of_distilling_fails_no_sync_and_is_named(project):
    project.mem("distill", "--emit")
    path = project.path / ".git/gitmem/distilled.sqlite"
    data = path.read_bytes()
    path.write_bytes(data[:4096] + b"\xff" * (len(data) - 4096))  # Its first page is sound.
    project.commit("Fix the pool", {"src/db.py": "POOL = 8\n"}), project.mem("sync")
    assert "distilled.sqlite" in project.mem("distill", "--emit", code=2).stderr


def test_a_stale_lock(project):
    project.add("First")
    project.write({".git/gitmem-drafts.git/refs/heads/memory.lock": ""})
    os.utime(project.path / ".git/gitmem-drafts.git/refs/heads/memory.lock", (0, 0))
    project.add("Second")
    assert project.texts() == ["First", "Second"]


def test_a_held_cache_does_not_hold_up_a_commit(project):
    project.mem("init"), project.git("config", "gitmem.hookSeconds", "1")
    holder = sqlite3.connect(project.path / ".git/gitmem/cache.sqlite")
    holder.execute("BEGIN IMMEDIATE")
    project.write({"src/db.py": "POOL = 2\n"})
    assert "background" in project.run("git", "commit", "-am", "Go on").stderr
    holder.close()


def test_sixteen_writers_across_worktrees(project, tmp_path):
    places = [project]
    for number in range(3):
        project.git("worktree", "add", "-q", "--detach", str(tmp_path / f"linked{number}"))
        places.append(Clone(tmp_path / f"linked{number}"))
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(lambda n: places[n % 4].add(f"Lesson {n}"), range(16)))
    for place in places:
        place.mem("sync")
        assert place.rules().count("Lesson") == 16
