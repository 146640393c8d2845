"""Learn from a repository up to a date, then replay what followed.

    python benchmarks/backtest.py cut REPOSITORY 2026-01-01 FOLDER
    (in FOLDER: `git mem init` and /gitmem-distill, or `git mem distill`)
    python benchmarks/backtest.py replay REPOSITORY FOLDER

`cut` makes a clone that holds nothing after the date. `replay` tries that clone's cards on each
later commit of REPOSITORY, as on one edit by an agent, and lists what would have been said. A card
in doubt is silent, as nobody is there to confirm it. A remark points at a later fix if that fix
changes its line, or one within three lines of it. REPOSITORY is only read, and no model is called.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import defaultdict
from functools import partial
from pathlib import Path

from gitmem.cards.card import Tier
from gitmem.checks.mistakes import repeats_in
from gitmem.checks.scan import scan
from gitmem.git.checkout import Revision, as_text
from gitmem.git.diffs import diff_lines
from gitmem.history.kinds import is_bot, is_fix
from gitmem.ops.add import restore
from gitmem.project import open_project
from gitmem.verify.judge import check

NEAR = 3  # Lines.


def git(folder, *words):
    command = ["git", "-C", folder, *words]
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    if done.returncode:
        sys.exit(f"git {words[0]} failed: {done.stderr}")
    return done.stdout.strip()


def cut(repository, date, folder):
    """Only what the commit reaches is copied, so a model there cannot read ahead."""
    last = git(repository, "rev-list", "-1", "--first-parent", f"--before={date}T00:00Z", "HEAD")
    if not last:
        sys.exit(f"no commit is older than {date}")
    git(".", "init", "-q", "-b", "main", folder)
    objects = git(repository, "rev-list", "--objects", "--missing=allow-any", last)
    with open(Path(folder, ".git/objects/pack/cut.pack"), "wb") as pack:
        command = ["git", "-C", repository, "pack-objects", "-q", "--stdout"]
        subprocess.run(command, input=f"{objects}\n".encode(), stdout=pack, check=True)
    git(folder, "index-pack", ".git/objects/pack/cut.pack")
    git(folder, "reset", "-q", "--hard", last)
    print(f"{folder} ends at {last[:10]}. Have a model study it there, and then run `replay`.")


class Replay:
    def __init__(self, project):
        self.project, self.entries = project, project.index.live()
        self.remarks = []  # All that would have been said, as `--json` gives it.
        self._said_at = defaultdict(list)  # By path, each remark with its line and the one above.
        for lesson in scan(project).lessons:
            for match in lesson.matches:
                self._say("scan", project.status.head, lesson.entry, match)

    def step(self, commit):
        paths = {path for change in commit.changes for path in (change.old_path, change.path)}
        before, after = partial(self._text, commit.parents[0]), partial(self._text, commit.id)
        for path in paths & self._said_at.keys() if is_fix(commit) else ():
            self._credit(commit.id, path, before(path), after(path))
        found = repeats_in(self.project, self.entries, paths, before, after, is_edit=True)
        for entry, cause in found.faults:
            print(f"\n{commit.id[:8]}: card {entry.id}: {cause}", file=sys.stderr)
        holding = self.holding([entry for entry, _ in found.matches], commit.parents[0])
        for entry, match in (pair for pair in found.matches if pair[0].id in holding):
            self._say("trigger" if match.is_trigger else "check", commit.id, entry, match)

    def holding(self, entries, commit):
        cards = list({entry.id: entry.card for entry in entries}.values())
        findings = check(cards, Revision(self.project.repo, commit)) if cards else []
        return {c.id for c, found in zip(cards, findings, strict=True) if found.verdict.is_true}

    def _say(self, kind, commit, entry, match):
        remark = {"kind": kind, "commit": commit, "card": entry.id, "text": entry.card.text}
        remark |= {"path": match.path, "line": match.line, "later_fixes": []}
        self.remarks.append(remark)
        lines = self._text(commit, match.path).split("\n")
        self._said_at[match.path].append((remark, _ending_at(lines, match.line)))

    def _credit(self, fix, path, before, after):
        """Branches move lines in different ways, so a remark's line is found again by its text."""
        lines, hunks = before.split("\n"), diff_lines(before, after)
        for remark, code in self._said_at[path]:
            copies = [n for n in range(1, len(lines) + 1) if _ending_at(lines, n) == code]
            line = min(copies, key=lambda number: abs(number - remark["line"]), default=0)
            if line and any(_distance(hunk, line) <= NEAR for hunk in hunks):
                remark["later_fixes"].append(fix)

    def _text(self, commit, path):
        return as_text(self.project.repo.objects.read(f"{commit}:{path}")) or ""


def _ending_at(lines, number):
    return [line.strip() for line in lines[max(number - 2, 0) : number]]


def _distance(hunk, line):
    """A hunk that removes nothing is numbered by the line before it."""
    if not hunk.removed:
        return line - hunk.old_start if line > hunk.old_start else hunk.old_start + 1 - line
    return max(hunk.old_start - line, line - (hunk.old_start + len(hunk.removed) - 1), 0)


def replay(repository, learned):
    source = open_project(learned)
    cards = [entry.card for entry in source.index.live() if entry.tier == Tier.PROJECT]
    head = source.status.head
    last = git(repository, "rev-parse", "HEAD")
    order = ("--no-merges", "--min-parents=1", "--topo-order", "--reverse")
    later = git(repository, "rev-list", *order, f"{head}..{last}").split()
    with tempfile.TemporaryDirectory() as folder:
        git(".", "clone", "-q", "--shared", "--no-checkout", repository, folder)
        git(folder, "remote", "remove", "origin")
        git(folder, "reset", "-q", "--hard", head)
        restore(open_project(folder), {Tier.PROJECT: cards}, "Take the learned cards")
        project = open_project(folder)
        run, commits = Replay(project), []
        for commit in project.history.commits(later):
            run.step(commit)
            kinds = {"fix": is_fix(commit), "bot": is_bot(commit)}
            commits.append({"id": commit.id, "subject": commit.subject, **kinds})
            print(f"\r{len(commits)} of {len(later)} commits", end="", file=sys.stderr)
        print(file=sys.stderr)
        live = len(run.holding(run.entries, last))
    return {"cards": len(cards), "live": live, "commits": commits, "remarks": run.remarks}


def report(result):
    commits, remarks = {c["id"]: c for c in result["commits"]}, result["remarks"]
    for remark in remarks:
        place = f"{remark['path']}:{remark['line']}"
        print(f"{remark['commit'][:8]} {remark['kind']:7} {place}\n    {remark['text']}")
        for fix in remark["later_fixes"]:
            print(f"    later fixed there: {fix[:8]} {commits[fix]['subject']}")
    ordinary = {key for key, commit in commits.items() if not commit["bot"]}
    fixes = sum(commit["fix"] for commit in commits.values())
    print(f"\n{result['cards']} cards, of which {result['live']} were still live at the end.")
    print(f"{len(ordinary)} later commits that no bot made, and {fixes} later fixes.")
    for kind in ("scan", "check", "trigger"):
        said = [remark for remark in remarks if remark["kind"] == kind]
        pointed = {fix for remark in said for fix in remark["later_fixes"]}
        lessons = {(r["commit"], r["card"]) for r in said if r["commit"] in ordinary}
        spoken_on = len({commit for commit, _ in lessons})
        how_often = f"{len(lessons)} lessons on {spoken_on} commits"
        often = f"{len(said)} matches at the cut" if kind == "scan" else how_often
        print(f"{kind}: {often}, pointing at {len(pointed)} later fixes.")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    commands = parser.add_subparsers(dest="command", required=True)
    cutting, replaying = commands.add_parser("cut"), commands.add_parser("replay")
    for name in ("repository", "date", "folder"):
        cutting.add_argument(name)
    for name in ("repository", "folder"):
        replaying.add_argument(name)
    replaying.add_argument("--json", type=Path, metavar="FILE", help="write every remark there too")
    args = parser.parse_args()
    repository = str(Path(args.repository).resolve())
    if args.command == "cut":
        cut(repository, args.date, args.folder)
        return
    result = replay(repository, args.folder)
    if args.json:
        args.json.write_text(json.dumps(result, indent=1), "utf-8")
    report(result)


if __name__ == "__main__":
    main()
