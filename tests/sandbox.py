"""Real git repositories for tests."""

import json
import os
import subprocess
import sys
import threading
import time
from pathlib import Path

from gitmem.git.repo import Repo
from tests import forks

HTTP = """\
import time

MAX_RETRIES = 3


def send(request):
    for attempt in range(MAX_RETRIES):
        response = request.perform()
        if response.status == 302:
            return follow(response)
        time.sleep(attempt)
    return response


def follow(response):
    return response.headers["Location"]
"""
RETRIES = "Keep `MAX_RETRIES` at 3: the gateway bans a fourth attempt."
# Put together here, so that no scanner takes this file for a leak.
SECRET = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"
TIMEOUT = 300
# GITMEM_TEST_ROUNDS=200 makes the seeded tests run longer.
ROUNDS = int(os.environ.get("GITMEM_TEST_ROUNDS", 0))


def checked(done, code):
    assert code in (None, done.returncode), f"{done.args}: {done.stdout}{done.stderr}"
    assert "Traceback" not in done.stderr, done.stderr
    return done


def wait_for(condition):
    """Wait for something that a process in the background does."""
    deadline = time.monotonic() + TIMEOUT / 3
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


class Clone:
    """A work tree driven through git and the installed `git-mem`."""

    def __init__(self, path):
        self.path = Path(path)

    @classmethod
    def create(cls, path, *options):
        Path(path).mkdir(parents=True)
        clone = cls(path)
        clone.git("init", "-q", *options)
        return clone

    def clone(self, path, *options):
        self.git("clone", "-q", *options, self.path.as_uri(), str(path))
        return Clone(path)

    @property
    def repo(self):
        return Repo.discover(str(self.path))

    def run(self, *command, code=0, stdin="", cwd=".", env=None):
        done = subprocess.run(
            command,
            cwd=self.path / cwd,
            input=stdin,
            env={**os.environ, **(env or {})},
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=TIMEOUT,
        )
        return checked(done, code)

    def git(self, *args, **options):
        return self.run("git", *args, **options).stdout.strip()

    def mem(self, *args, code=0, stdin="", cwd=".", env=None):
        if threading.current_thread() is not threading.main_thread() or sys.platform != "linux":
            # The warm process needs a safe fork, and would make a race no race.
            return self.run("git-mem", *args, code=code, stdin=stdin, cwd=cwd, env=env)
        variables = {**os.environ, **(env or {})}
        return checked(forks.run(args, self.path / cwd, variables, stdin, TIMEOUT), code)

    def json(self, *args, **options):
        return json.loads(self.mem(*args, "--json", **options).stdout)

    def texts(self, *args):
        """The text of each card that `list` gives."""
        return sorted(card["text"] for card in self.json("list", *args))

    def add(self, text, *args):
        """Add a card and return its id."""
        return self.json("add", text, *args)[0]["id"]

    def write(self, files):
        """Write text or bytes to each path; None deletes the file."""
        for name, content in files.items():
            path = self.path / name
            if content is None:
                path.unlink()
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def commit(self, message, files=None, *options):
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-F", "-", *options, stdin=message)
        return self.git("rev-parse", "HEAD")

    def rule_files(self):
        found = sorted(self.path.glob(".claude/rules/gitmem*/*.md"))
        return {str(path.relative_to(self.path)): path.read_text("utf-8") for path in found}

    def rules(self):
        return "\n".join(self.rule_files().values())

    def card(self, card_id):
        return self.json("show", card_id)

    def add_many(self, cards, *args):
        lines = "".join(json.dumps(card) + "\n" for card in cards)
        return [card["id"] for card in self.json("add", "--from", "-", *args, stdin=lines)]

    def add_retries(self, *args):
        return self.add(RETRIES, "--anchor", "src/http.py:3", *args)

    def read(self, name):
        return (self.path / name).read_text("utf-8")

    def replace(self, name, old, new):
        assert old in self.read(name)
        self.write({name: self.read(name).replace(old, new)})

    def script(self, name, text):
        self.write({name: text})
        (self.path / name).chmod(0o755)

    def files(self, *, git_too=False):
        """The bytes of every file in the work tree."""
        found = (path for path in self.path.rglob("*") if path.is_file())
        kept = (path for path in found if git_too or ".git" not in path.parts)
        return {str(path.relative_to(self.path)): path.read_bytes() for path in kept}

    def on_memory_branch(self, files, branch="gitmem/memory"):
        """Commit by hand to the memory branch, and come back."""
        exists = self.git("for-each-ref", f"refs/heads/{branch}", f"refs/remotes/*/{branch}")
        self.git("switch", "-q", *([] if exists else ["--orphan"]), branch)
        self.commit("Edit cards by hand", files)
        self.git("switch", "-q", "main")

    def hook(self, event, env=None, **fields):
        """What a Claude Code hook tells the model; empty if it is silent."""
        said = self.hook_reply(event, env, **fields)
        return said.get("additionalContext") or said.get("permissionDecisionReason", "")

    def hook_reply(self, event, env=None, **fields):
        given = {"session_id": "one", "cwd": str(self.path), "hook_event_name": event, **fields}
        done = self.mem("hook", event, stdin=json.dumps(given), env=env)
        assert done.stderr == ""
        return json.loads(done.stdout)["hookSpecificOutput"] if done.stdout else {}


class Team:
    """A bare remote, and clones of it. `a` and `b` are the first two."""

    def __init__(self, project, folder):
        self.folder = folder
        self.remote = project.clone(folder / "remote.git", "--bare")
        self.a, self.b = self.join("a"), self.join("b")

    def join(self, name, *options):
        clone = self.remote.clone(self.folder / name, *options)
        clone.git("config", "user.name", name.upper())
        clone.git("config", "user.email", f"{name}@example.invalid")
        return clone

    def proposals(self):
        form = "--format=%(refname:short)"
        return self.remote.git("for-each-ref", form, "refs/heads/gitmem/proposals").split()

    def review(self, change=lambda reviewer: None, how="squash"):
        """Have a reviewer change the one open proposal, merge it, and delete its branch."""
        [branch] = self.proposals()
        reviewer = self.join(f"reviewer{len(list(self.folder.glob('reviewer*')))}")
        reviewer.git("switch", "-q", branch)
        change(reviewer)
        reviewer.commit("Review")
        if how == "rebase":
            reviewer.git("rebase", "-qf", "origin/gitmem/memory")
        reviewer.git("switch", "-q", "gitmem/memory")
        reviewer.git(
            "merge", "-q", {"squash": "--squash", "merge": "--no-ff"}.get(how, "--ff"), branch
        )
        if how == "squash":
            reviewer.commit("Merge the proposal")
        reviewer.git("push", "-q", "origin", "gitmem/memory", f":{branch}")


def share(clone, text, *args):
    """Add a card, accept it and push it."""
    card_id = clone.add(text, *args)
    clone.mem("accept", card_id)
    clone.mem("push")
    return card_id


def card_file(card_id):
    return f".claude/memory/{card_id}.yaml"


def write_transcript(path, folder, *turns):
    """A Claude Code transcript. A turn is a role and its content, or a whole record."""
    common = {"cwd": str(folder), "sessionId": path.stem, "isSidechain": False}
    records = (
        turn if isinstance(turn, dict) else {"type": turn[0], "message": {"content": turn[1]}}
        for turn in turns
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8") as file:
        file.writelines(json.dumps(common | record) + "\n" for record in records)
    return str(path)
