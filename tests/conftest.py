import os
import shutil
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from tests.mock_api import MockApi
from tests.sandbox import HTTP, Clone, Team

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")

GIT_CONFIG = """\
[user]
name = Tester
email = tester@example.invalid
[init]
defaultBranch = main
[core]
fsync = none
[gc]
auto = 0
[maintenance]
auto = false
[gitmem]
fetch = false  # A run in the background would race with the test.
hookSeconds = 120  # On a busy machine, two would make results depend on luck.
"""


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """A fresh home that shuts out the developer's own git, agent and API settings."""
    path = tmp_path_factory.mktemp("home")
    (path / ".gitconfig").write_text(GIT_CONFIG)
    agents = ("CLAUDE", "ANTHROPIC_", "CODEX_", "OPENAI_", "COPILOT_", "GEMINI_", "GOOGLE_")
    for name in list(os.environ):
        if name.startswith(("GIT_", "XDG_", "GH_", "GITHUB_", "PRE_COMMIT", "LEFTHOOK", *agents)):
            monkeypatch.delenv(name)
    # Without bytecode, each of thousands of runs would compile the package again.
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    monkeypatch.setenv("HOME", str(path))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(path / ".claude"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    return path


@pytest.fixture
def clone(tmp_path):
    """An empty repository with no remote."""
    return Clone.create(tmp_path / "repo")


@pytest.fixture
def project(clone):
    """A repository with a little code."""
    clone.commit("Start", {"src/http.py": HTTP, "src/db.py": "POOL = 4\n", "README.md": "Hi\n"})
    return clone


@pytest.fixture
def team(project, tmp_path):
    return Team(project, tmp_path)


@pytest.fixture
def api():
    with MockApi() as mock:
        yield mock


@pytest.fixture
def slow_git(tmp_path):
    """Gives an environment in which the next git command with this word stalls."""
    real, fake = shutil.which("git"), tmp_path / "slow/git"

    def environment(word, seconds=2):
        (fake.parent / "armed").mkdir(parents=True, exist_ok=True)
        stall = f"rmdir '{fake.parent}/armed' 2>&- && sleep {seconds} <&- >&- 2>&-"
        new = fake.with_name("new")  # A background run may be starting the old one.
        new.write_text(f'#!/bin/sh\ncase "$*" in *{word}*) {stall};; esac\nexec {real} "$@"\n')
        new.chmod(0o755)
        new.replace(fake)
        return {"PATH": f"{fake.parent}{os.pathsep}{os.environ['PATH']}"}

    return environment
