"""Time the everyday commands, as multiples of `python -c pass` in the same run."""

import argparse
import json
import random
import statistics
import sys
import tempfile
from itertools import count

from scratch import Scratch

CARDS_PER_FILE = 5
FILES_PER_FOLDER = 10
SYLLABLES = "ba ce di fo gu ha je ki lo mu na pe".split()
WORDS = ["retry", "timeout", *(one + two + "n" for one in SYLLABLES for two in SYLLABLES)]


class Bench:
    """A repository with hooks installed and every card anchored and accepted."""

    def __init__(self, scratch, cards, other_files):
        self.scratch, self.repo = scratch, scratch.folder / "repo"
        self._rng, self._serial = random.Random(0), count()
        self.files = [
            f"src/d{n // FILES_PER_FOLDER}/f{n}.py" for n in range(cards // CARDS_PER_FILE)
        ]
        contents = {name: self._module(number) for number, name in enumerate(self.files)}
        contents |= {f"data/d{n // 100}/f{n}.txt": f"{n}\n" for n in range(other_files)}
        for name, text in contents.items():
            (self.repo / name).parent.mkdir(parents=True, exist_ok=True)
            (self.repo / name).write_text(text)
        for command in ("init -b main", "add -A", "commit -m Start", "mem init --no-claude"):
            self.git(*command.split())
        places = (
            f"{name}:{4 * n + 1}-{4 * n + 3}" for name in self.files for n in range(CARDS_PER_FILE)
        )
        rows = (json.dumps({"text": self._lesson(), "anchors": [place]}) for place in places)
        self.git("mem", "add", "--from", "-", stdin="\n".join(rows))
        self.git("mem", "accept", "--all")
        self.git("status")

    def git(self, *words, stdin=""):
        return self.scratch.run(self.repo, "git", *words, stdin=stdin)

    def _module(self, number):
        return "".join(
            f"def job_{number}_{n}(x):\n    y = x * {n}\n    return y\n\n" for n in range(20)
        )

    def _lesson(self):
        return f"Mind {' '.join(self._rng.sample(WORDS, 14))}."

    def git_status(self):
        return self.git("--no-optional-locks", "status")

    def idle_sync(self):
        return self.git("mem", "sync")

    def claude_hook(self):
        event = {"session_id": "s", "tool_name": "Read", "tool_input": {"file_path": self.files[1]}}
        return self.git("mem", "hook", "PreToolUse", stdin=json.dumps(event))

    def search(self):
        return self.git("mem", "search", "retry timeout", "--keyword")

    def commit_hooks(self):
        def commit(*options):
            with (self.repo / self.files[0]).open("a") as file:
                file.write(f"counter = {next(self._serial)}\n")
            return self.git(*options, "commit", "-am", "Count")

        unhooked = commit("-c", "core.hooksPath=/dev/null")
        return commit() - unhooked

    def add(self):
        return self.git("mem", "add", self._lesson(), "--path", self._rng.choice(self.files))

    def first_sync(self):
        clone = self.scratch.folder / f"clone{next(self._serial)}"
        self.git("clone", ".", str(clone))
        return self.scratch.run(clone, "git", "mem", "sync")


JOBS = ("git_status", "idle_sync", "claude_hook", "search", "commit_hooks", "add", "first_sync")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=f"of {', '.join(JOBS)}")
    parser.add_argument("--cards", type=int, default=1000)
    parser.add_argument("--other-files", type=int, default=0)
    parser.add_argument("--runs", type=int, default=9)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Scratch(folder), args.cards, args.other_files)
        for job in args.jobs or JOBS:
            # The first run only warms the caches.
            runs = [
                (getattr(bench, job)(), bench.scratch.run(folder, sys.executable, "-c", "pass"))
                for _ in range(args.runs + 1)
            ][1:]
            seconds, python = map(statistics.median, zip(*runs, strict=True))
            print(f"{job:<14}{seconds / python:7.1f} x {seconds * 1000:8.0f} ms", flush=True)


if __name__ == "__main__":
    main()
