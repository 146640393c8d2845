"""Real git repositories for tests."""

import json
import os
import subprocess
from pathlib import Path

from gitmem.git.repo import Repo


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
        )
        assert code in (None, done.returncode), f"{command}: {done.stdout}{done.stderr}"
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def git(self, *args, **options):
        return self.run("git", *args, **options).stdout.strip()

    def mem(self, *args, **options):
        return self.run("git", "mem", *args, **options)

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
