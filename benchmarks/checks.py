"""Time 300 checks and triggers in a scratch clone of a repository of Python and TypeScript.

The patterns are made from the calls that its code makes, so they do match. Figures are CPU time,
children included, and the hooks' are multiples of `python -c pass`. ast-grep's command line is
timed on the same rules if it is on PATH.
"""

import argparse
import json
import os
import random
import re
import resource
import shutil
import sqlite3
import statistics
import sys
import tempfile
from collections import Counter
from contextlib import closing
from itertools import count
from pathlib import Path

from scratch import Scratch

LANGUAGES = {"python": ".py", "typescript": ".ts"}
RUNS = 9


def sources(repo, ending):
    files = sorted(path for path in repo.rglob(f"*{ending}") if ".git" not in path.parts)
    return [
        path
        for path in files
        if not re.search(r"test|spec|migrations|e2e", str(path.relative_to(repo)))
    ]


def cards_for(repo, number):
    """A third each of rules, expressions and triggers, on methods that 2 to 8 files call."""
    cards, chooser = [], random.Random(1)
    for language, ending in LANGUAGES.items():
        texts = [path.read_text("utf-8", "replace") for path in sources(repo, ending)]
        calls = Counter(name for text in texts for name in set(re.findall(r"\.(\w{5,})\(", text)))
        names = sorted(name for name, files in calls.items() if 2 <= files <= 8)
        for at, name in enumerate(chooser.choices(names, k=number // len(LANGUAGES))):
            rule = {
                "pattern": f"$A.{name}($B)",
                "not": {"inside": {"kind": "try_statement", "stopBy": "end"}},
            }
            patterns = (
                {"check": {"language": language, "rule": rule}},
                {"check": {"match": rf"\.{name}\(", "unless": "[=,]", "within": "call"}},
                {"trigger": rf"\.{name}\("},
            )
            paths = [f"**/*{ending}", "!**/tests/**", "!**/*.spec.ts"]
            cards.append(
                {"text": f"Lesson {len(cards)} on {name}", "paths": paths} | patterns[at % 3]
            )
    return cards


def as_rule(number, card):
    paths = card["paths"]
    ignored = [path[1:] for path in paths if path.startswith("!")]
    files = [path for path in paths if not path.startswith("!")]
    return json.dumps({"id": f"r{number}", "files": files, "ignores": ignored, **card["check"]})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", help="it is only read")
    parser.add_argument("--cards", type=Path, help="JSON Lines to use in place of made-up cards")
    parser.add_argument("--edit", help="the file that the agent edits; by default, of median size")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch, repo = Scratch(folder), Path(folder, "repo")
        shutil.copytree(
            args.repository, repo, symlinks=True, ignore=shutil.ignore_patterns("gitmem*")
        )
        print(json.dumps(measure(scratch, repo, args), indent=1))


def measure(scratch, repo, args):
    def cpu(*command, **options):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        scratch.run(repo, *command, **options)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    def median(action, runs=RUNS):
        return statistics.median(action() for _ in range(runs))

    def hook(event, tool):
        fields = {"session_id": f"s{next(serial)}", "cwd": str(repo), "hook_event_name": event}
        fields |= {"tool_name": tool, "tool_input": {"file_path": str(edited)}}
        return cpu("git-mem", "hook", event, stdin=json.dumps(fields))

    def edit(line=""):
        edited.write_text(f"{original}counter = {next(serial)}\n{line}", "utf-8")
        return hook("PostToolUse", "Edit")

    def first_scan():
        with closing(sqlite3.connect(repo / ".git/gitmem/cache.sqlite")) as index, index:
            index.execute("DELETE FROM state WHERE name = 'scanned'")
        return cpu("git-mem", "scan", "--json")

    def scan_after_commit():
        edit(), cpu("git", "commit", "-qm", "Edit", "--", str(edited)), cpu("git-mem", "sync")
        return cpu("git-mem", "scan", "--json")

    by_size = sorted(sources(repo, ".py"), key=os.path.getsize)
    by_size = [path for path in by_size if path.stat().st_size > 1_000]
    edited = repo / args.edit if args.edit else by_size[len(by_size) // 2]
    original, serial = edited.read_text("utf-8"), count()
    lines = args.cards.read_text("utf-8").splitlines() if args.cards else ()
    cards = [json.loads(line) for line in lines] or cards_for(repo, 300)
    cpu("git", "status"), cpu("git-mem", "add", "A plain card", "--path", "README.md")
    cpu("git-mem", "sync")
    start = median(lambda: cpu(sys.executable, "-c", "pass"))
    figures = {"python start, s": start, "edited file, lines": original.count("\n")}
    for label in ("no patterns", f"{len(cards)} patterns"):
        figures[f"read hook, {label}"] = median(lambda: hook("PreToolUse", "Read")) / start
        figures[f"edit hook, {label}"] = median(edit) / start
        cpu("git-mem", "add", "--from", "-", stdin="\n".join(map(json.dumps, cards)))
    figures["first scan, s"] = median(first_scan, 3)
    figures["scan after a commit, s"] = median(scan_after_commit, 3)
    if shutil.which("ast-grep", path=scratch.env["PATH"]):
        rules = [as_rule(at, c) for at, c in enumerate(cards) if "rule" in c.get("check", {})]
        command = ("ast-grep", "scan", "--json", "--inline-rules", "\n---\n".join(rules))
        figures[f"ast-grep on the {len(rules)} rules, s"] = median(lambda: cpu(*command), 3)
    return {name: round(figure, 3) for name, figure in figures.items()}


if __name__ == "__main__":
    main()
