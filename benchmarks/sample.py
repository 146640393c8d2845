"""A generated or cloned repository and lessons about its code, the same for every tool timed."""

import json
import random
from itertools import count

CARDS_PER_FILE = 5
FILES_PER_FOLDER = 10
CODE = (".c", ".go", ".java", ".py", ".rb", ".rs", ".ts")
SYLLABLES = "ba ce di fo gu ha je ki lo mu na pe".split()
WORDS = ["retry", "timeout", *(one + two + "n" for one in SYLLABLES for two in SYLLABLES)]


class Sample:
    """`cards` has each lesson with its file, and its first and last line there."""

    def __init__(self, scratch, cards, other_files=0, source=None):
        self.scratch, self.repo = scratch, scratch.folder / "repo"
        self._rng, self._sessions = random.Random(0), count()
        if source:
            self._clone(source, cards)
        else:
            self._generate(cards, other_files)
        self.cards = [
            (self.lesson(), name, 4 * n + 1, 4 * n + 3)
            for name in self.files
            for n in range(CARDS_PER_FILE)
        ]

    def _clone(self, source, cards):
        self.scratch.run(self.scratch.folder, "git", "clone", "--single-branch", source, "repo")
        self.git("remote", "remove", "origin")
        code = sorted(path for path in self.repo.rglob("*") if path.suffix in CODE)
        long = (path for path in code if path.is_file() and path.read_bytes().count(b"\n") > 100)
        names = [path.relative_to(self.repo).as_posix() for path in long]
        self.files = self._rng.sample(names, min(cards // CARDS_PER_FILE, len(names)))

    def _generate(self, cards, other_files):
        self.files = [
            f"src/d{n // FILES_PER_FOLDER}/f{n}.py" for n in range(cards // CARDS_PER_FILE)
        ]
        contents = {name: _module(number) for number, name in enumerate(self.files)}
        contents |= {f"data/d{n // 100}/f{n}.txt": f"{n}\n" for n in range(other_files)}
        for name, text in contents.items():
            (self.repo / name).parent.mkdir(parents=True, exist_ok=True)
            (self.repo / name).write_text(text)
        for command in ("init -b main", "add -A", "commit -m Start"):
            self.git(*command.split())

    def run(self, *command, **options):
        return self.scratch.run(self.repo, *command, **options)

    def git(self, *words, **options):
        return self.run("git", *words, **options)

    def lesson(self):
        return f"Mind {' '.join(self._rng.sample(WORDS, 14))}."

    def any_file(self):
        return self._rng.choice(self.files)

    def event(self, tool, file):
        """Claude Code's input to a hook, in a new conversation, which has been told nothing."""
        given = {"tool_name": tool, "tool_input": {"file_path": str(self.repo / file)}}
        return json.dumps({"session_id": f"s{next(self._sessions)}", **given})


def _module(number):
    return "".join(
        f"def job_{number}_{n}(x):\n    y = x * {n}\n    return y\n\n" for n in range(20)
    )
