"""A month of a three-person team on a real forge, with both of its branches protected."""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from gitmem.agents import tools
from gitmem.project import open_project
from tests.sandbox import HTTP, RETRIES, Clone, wait_for
from tests.team import gitea
from tests.team.jobs import run_github_job
from tests.tools import needs

MEMORY = "gitmem/memory"
POOL = "The driver deadlocks when `POOL` is above three."
IDLE = "Keep `IDLE_SECONDS` under 60, or the proxy cuts the socket first."
BATCH = "A `BATCH` over 500 rows overflows the replica's log."
ZONE = "The billing export only understands UTC."
LOCK = "Pass `lock=True` to `open_store`, or concurrent writers lose rows."
LOAD = "def load(path):\n    return open_store(path).read()\n"


class Person(Clone):
    """A clone that notes the gitmem commands which its user types."""

    def __init__(self, path):
        super().__init__(path)
        self.typed = []

    def types(self, *words, **options):
        self.typed.append(words[0])
        return self.mem(*words, **options)

    def agent_calls(self, tool, **arguments):
        return tool(open_project(str(self.path)), **arguments)

    def agent_edits(self, path, text):
        self.write({path: text})
        return self.hook("PostToolUse", tool_name="Edit", tool_input={"file_path": path})

    def agent_stops(self, last_words):
        """End the conversation, and wait for what that starts in the background."""
        self.hook("SessionEnd", {"GH_TOKEN": self.git("config", "user.name")})
        wait_for(lambda: last_words in self.read(".git/gitmem/team.log"))


class Office:
    def __init__(self, forge, project, folder, monkeypatch):
        self.forge, self._project, self._folder, self._numbers = forge, project, folder, count()
        self._urls = {name: forge.add_user(name) for name in ("a", "b", "c", "job")}
        programs = Clone(folder / "tools")
        programs.script("gh", f'#!/bin/sh\nexec "{sys.executable}" -P "{gitea.__file__}" "$@"\n')
        monkeypatch.setenv("PATH", str(programs.path), prepend=os.pathsep)
        monkeypatch.setenv("GH_HOST", forge.address)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        project.git("push", "-q", self._urls["a"], "main")

    def clone(self, user):
        clone = Person(self._folder / f"{user}{next(self._numbers)}")
        self._project.git("clone", "-q", "-c", f"user.name={user}", self._urls[user], clone.path)
        return clone

    def job(self):
        """What the forge runs after a merge, in a new clone."""
        clone = self.clone("job")
        workflow = clone.read(".github/workflows/gitmem-propose.yml")
        return run_github_job(clone, workflow, {"GH_TOKEN": "job"})

    def check(self, branch):
        """What the forge runs for a pull request of code. Returns its log and its SARIF results."""
        clone = self.clone("job")
        clone.git("switch", "-q", branch)
        workflow = clone.read(".github/workflows/gitmem.yml")
        log = run_github_job(clone, workflow, {"BASE": "origin/main"})
        return log, json.loads(clone.read(".git/gitmem.sarif"))["runs"][0]["results"]

    def check_cards(self):
        clone = self.clone("job")
        clone.git("switch", "-q", "gitmem/proposals/landed")
        workflow = clone.read(".github/workflows/gitmem-memory.yml")
        return run_github_job(clone, workflow, {"BASE": f"origin/{MEMORY}"})

    def land(self, author, *commits):
        """A branch of these commits, squashed as GitHub words it."""
        branch, user = f"change{next(self._numbers)}", author.git("config", "user.name")
        author.git("pull", "-q"), author.git("switch", "-qc", branch)
        for message, files in commits:
            author.commit(message, files)
        author.git("push", "-q", "origin", branch), author.git("switch", "-q", "main")
        pull = self.forge.api("POST", "pulls", user, head=branch, base="main", title=branch)
        self.forge.squash(pull["number"], "b", "\n\n".join(f"* {one}" for one, _ in commits))

    def the_pull_request(self):
        [pull] = self.forge.pulls(MEMORY)
        return pull

    def merge_memory(self, **options):
        self.forge.squash(self.the_pull_request()["number"], "b", **options)


@pytest.fixture
def office(project, tmp_path, monkeypatch):
    with TemporaryDirectory() as folder, gitea.Gitea(Path(folder)) as forge:
        yield Office(forge, project, tmp_path, monkeypatch)


def told(*clones):
    """The one set of cards that these people's agents are told after an ordinary pull."""
    for clone in clones:
        clone.git("pull", "-q"), clone.hook("SessionStart", source="startup")
        assert "unreviewed" not in clone.rules()
    [texts] = {tuple(clone.texts()) for clone in clones}
    assert all(text in clone.rules() for text in {*texts} - {LOCK} for clone in clones)
    return set(texts)


@needs("gitea")
def test_a_month(office):
    a, b, c = map(office.clone, "abc")
    a.types("init", "--share", "--ci", "github", "--ci-source", "git+https://example.invalid/g.git")
    a.types("push")
    b.types("init", "--share"), c.types("init", "--no-share")
    for branch in ("main", MEMORY):
        office.forge.api("POST", "branch_protections", rule_name=branch, enable_push=False)
    office.land(a, ("Add the jobs and stores", {f"src/{n}.py": LOAD for n in ("a", "b", "old")}))
    assert "Nothing new" in office.job() and office.forge.pulls(MEMORY, "all") == []

    # The first week: an agent fixes a bug, and hears of its siblings.
    b.git("pull", "-q"), b.hook("SessionStart", source="startup")
    b.hook("UserPromptSubmit", prompt="Rows are lost when two workers load at once. Fix it.")
    assert "src/b.py:2" in b.agent_edits("src/a.py", LOAD.replace("(path).", "(path, lock=True)."))
    check = {"match": r"open_store\(", "unless": "lock=True"}
    b.agent_calls(tools.memory_update, text=LOCK, paths=["src/"], check=check)
    b.agent_calls(tools.memory_scan, dismiss="src/old.py:2", why="Only one process runs it")
    b.agent_stops("Nothing new")  # The fix has not been merged.
    office.land(b, ("Take the lock", {})), office.land(a, ("Reword", {"README.md": "Hey\n"}))
    b.git("pull", "-q"), b.agent_stops("/pulls/")
    body = office.the_pull_request()["body"]
    for part in (
        LOCK,
        "+    return open_store(path, lock=True)",
        "**passes**",
        "src/b.py:2 in load",
    ):
        assert part in body
    assert "Only one process" in body and "no problem" in office.check_cards()
    office.merge_memory()
    assert told(a, b, c) == {LOCK}

    # A teammate makes the mistake again, and is told at the commit and in the pull request.
    c.git("switch", "-qc", "export"), c.write({"src/export.py": LOAD.replace("load", "export")})
    c.git("add", "-A")
    assert LOCK in c.run("git", "commit", "-m", "Export the rows").stderr
    c.git("push", "-q", "origin", "export")
    log, [result] = office.check("export")
    assert "::warning file=src/export.py,line=2" in log and LOCK in result["message"]["text"]
    c.replace("src/export.py", "(path).", "(path, lock=True)."), c.commit("Lock it")
    assert c.json("status")["evidence"]["repeats_stopped"] == 1
    c.git("switch", "-q", "main")
    assert "src/b.py:2" in b.hook("SessionStart", source="startup", session_id="two")
    b.agent_edits("src/b.py", LOAD.replace("(path).", "(path, lock=True)."))
    counts = b.json("status")["evidence"]
    assert (counts["bugs_found"], counts["repeats_stopped"]) == (1, 0) and counts["tokens_told"]
    assert (a.typed, b.typed, c.typed) == (["init", "push"], ["init"], ["init"])

    # One click takes a lesson from its commit message to everyone.
    office.land(
        a,
        (f"Shrink the pool\n\nGotcha: {POOL}", {"src/db.py": "POOL = 3\n"}),
        ("Say more", {"README.md": "Hello\n", "src/cli.py": "VERBOSE = True\n"}),
    )
    office.job(), a.git("pull", "-q")
    assert "git mem propose" not in a.mem("sync").stderr
    body = office.the_pull_request()["body"]
    assert told(c) == {LOCK} and c.git("rev-parse", "main") in body
    assert all(part in body for part in (POOL, "`src/db.py`", "POOL = 3", "tokens"))
    office.merge_memory()
    assert told(a, b, c) == {LOCK, POOL}

    # The second: lessons gather in one pull request, which keeps what its reviewer did.
    office.land(b, (f"Retry\n\nGotcha: {RETRIES}", {"src/http.py": HTTP.replace("= 3", "= 1 + 2")}))
    office.land(c, (f"Idle\n\nGotcha: {IDLE}", {"src/net.py": "IDLE_SECONDS = 30\n"}))
    with ThreadPoolExecutor() as pool:
        for run in [pool.submit(office.job), pool.submit(office.job)]:
            run.result()
    number = office.the_pull_request()["number"]
    a.git("pull", "-q")
    assert "git mem review" in a.mem("status").stdout
    env = {"GIT_EDITOR": "sed -i.bak s/bans/blocks/", "GH_TOKEN": "a"}
    assert "merge its pull request" in a.mem("review", stdin="e\na\nd\n", env=env).stderr
    office.land(a, (f"Batch\n\nGotcha: {BATCH}", {"src/sync.py": "BATCH = 500\n"}))
    office.job()
    pull, edited = office.the_pull_request(), RETRIES.replace("bans", "blocks")
    assert pull["number"] == number and IDLE not in pull["body"]
    assert edited in pull["body"] and BATCH in pull["body"]
    office.merge_memory(delete=False)
    assert "Nothing new" in office.job() and office.forge.pulls(MEMORY) == []
    assert told(a, b, c) == {LOCK, POOL, edited, BATCH}

    # The third: commits confirm one card and retire another.
    ids = {card["text"]: card["id"][:7] for card in c.json("list")}
    office.land(c, (f"Two\n\nConfirms: {ids[POOL]}", {"src/db.py": "POOL = 2\n"}))
    office.land(b, (f"New replica\n\nRetires: {ids[BATCH]} its log grows", {"README.md": "New\n"}))
    office.job()
    body = office.the_pull_request()["body"]
    assert "### Confirm" in body and "### Retire" in body and "its log grows" in body
    office.merge_memory()
    assert told(a, b, c) == {LOCK, POOL, edited}

    # The fourth: a file moves, a push is refused as it should be, and someone joins.
    office.land(c, ("Move", {"src/net.py": None, "lib/net.py": "IDLE_SECONDS = 30\n"}))
    assert "Nothing new" in office.job()
    b.mem("accept", b.add(ZONE, "--path", "src/"))
    assert "git mem propose" in b.mem("push", code=2).stderr
    b.mem("propose", env={"GH_TOKEN": "b"})
    office.merge_memory()
    newcomer = office.clone("c")
    newcomer.mem("init")
    assert told(a, b, c, newcomer) == {LOCK, POOL, edited, ZONE}
    assert len(office.forge.pulls(MEMORY, "all")) == 5
    assert all(clone.git("branch", "--show-current") == "main" for clone in (a, b, c))
