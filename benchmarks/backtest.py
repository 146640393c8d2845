"""Learn from a repository up to a date, then replay what followed.

    python benchmarks/backtest.py cut REPOSITORY 2026-01-01 FOLDER
    (in FOLDER: `git mem init` and /gitmem-distill, or `git mem distill`)
    python benchmarks/backtest.py replay REPOSITORY FOLDER

`cut` makes a clone that holds nothing after the date. `replay` takes that clone's cards through
each later commit of REPOSITORY's first-parent history, in a scratch clone, and lists what would
have been said. A remark points at a later fix if that fix changes its line, or one within three
lines of it. Neither command changes REPOSITORY, and no model is called.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from gitmem.cards.card import Tier
from gitmem.checks.review import BAD_PATTERN, REPEATS_MISTAKE, TRIGGER, Change, Stage, review_change
from gitmem.checks.scan import scan
from gitmem.git.diffs import diff_lines
from gitmem.git.log import read_commits, walk
from gitmem.history.kinds import is_bot, is_fix
from gitmem.ops.add import restore
from gitmem.project import open_project

NEAR = 3  # Lines.
KINDS = {REPEATS_MISTAKE: "check", TRIGGER: "trigger"}


def git(folder, *words, stdin=""):
    command = ["git", "-C", folder, *words]
    done = subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8")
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
    def __init__(self, folder):
        self.folder = folder
        self.remarks = []  # All that would have been said, as `--json` gives it.
        self.commits = []
        self._open = []  # Each remark whose line is still there, with its path and line now.

    def say(self, kind, commit, entry, path, line):
        remark = {"kind": kind, "commit": commit, "card": entry.id, "text": entry.card.text}
        remark |= {"path": path, "line": line, "learned_from": entry.card.commits}
        self.remarks.append(remark | {"later_fixes": []})
        self._open.append((self.remarks[-1], path, line))

    def start(self):
        project = open_project(self.folder)
        for lesson in scan(project).lessons:
            for match in lesson.matches:
                self.say("scan", project.status.head, lesson.entry, match.path, match.line)

    def step(self, commit_id):
        git(self.folder, "reset", "-q", "--hard", commit_id)
        project = open_project(self.folder, in_hook=True)  # As if an agent made it in one edit.
        parent = project.repo.commit(f"{commit_id}^")
        [commit] = read_commits(project.repo, [commit_id], merges=True)
        # A merge is a fix if it brings one in.
        brought = project.history.commits(list(walk(project.repo, commit_id, [parent])))
        mends = any(map(is_fix, brought))
        self.commits.append(
            {"id": commit_id, "subject": commit.subject, "fix": mends, "bot": is_bot(commit)}
        )
        paths = {path for change in commit.changes for path in (change.old_path, change.path)}
        change = Change(project, Stage.WORK_TREE, parent, paths)
        self._follow(change, commit_id if mends else "")
        for remark in review_change(change):
            if remark.rule in KINDS:
                self.say(KINDS[remark.rule], commit_id, remark.entry, remark.path, remark.line)
            elif remark.rule == BAD_PATTERN:
                print(f"\n{commit_id[:8]}: {remark.text}", file=sys.stderr)

    def _follow(self, change, fix):
        """Note the remarks at which a fix changes something, and move each along with its line."""
        changed = change.paths & {path for _, path, _ in self._open}
        diffs = {p: diff_lines(change.text_before(p), change.text_after(p)) for p in changed}
        still_open = []
        for remark, path, line in self._open:
            hunks = diffs.get(path, ())
            if fix and any(_distance(hunk, line) <= NEAR for hunk in hunks):
                remark["later_fixes"].append(fix)
            if all(_distance(hunk, line) for hunk in hunks):
                above = (hunk for hunk in hunks if hunk.old_start < line)
                shift = sum(len(hunk.added) - len(hunk.removed) for hunk in above)
                still_open.append((remark, path, line + shift))
        self._open = still_open


def _distance(hunk, line):
    """A hunk that removes nothing is numbered by the line before it."""
    if not hunk.removed:
        return line - hunk.old_start if line > hunk.old_start else hunk.old_start + 1 - line
    return max(hunk.old_start - line, line - (hunk.old_start + len(hunk.removed) - 1), 0)


def replay(repository, learned):
    source = open_project(learned)
    cards = [entry.card for entry in source.index.live() if entry.tier == Tier.PROJECT]
    head = source.status.head
    later = git(repository, "rev-list", "--first-parent", "--reverse", f"{head}..HEAD").split()
    with tempfile.TemporaryDirectory() as folder:
        git(".", "clone", "-q", "--shared", "--no-checkout", repository, folder)
        git(folder, "remote", "remove", "origin")
        git(folder, "reset", "-q", "--hard", head)
        restore(open_project(folder), {Tier.PROJECT: cards}, "Take the learned cards")
        run = Replay(folder)
        run.start()
        for done, commit in enumerate(later, 1):
            run.step(commit)
            print(f"\r{done} of {len(later)} commits", end="", file=sys.stderr)
        print(file=sys.stderr)
        live = len(open_project(folder).index.live())
    return {"cards": len(cards), "live": live, "commits": run.commits, "remarks": run.remarks}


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
