"""Score the guard on any repository: python benchmarks/guard.py REPOSITORY...

Small fixes are undone in today's code, whole and then only their largest hunk, and should be named.
The latest commits are replayed as edits, and should raise no alarm. It works in a scratch clone.
"""

import random
import re
import subprocess
import sys
import tempfile

from gitmem.checks.review import Change, undone_fixes
from gitmem.git.repo import Repo
from gitmem.git.status import Status
from gitmem.project import Project

FIXES, COMMITS = 60, 250
# Chosen without gitmem's own tests, so that a fix which it does not know counts as missed.
SAYS_FIX = r"(?im)\A.*\bfix(e[sd])?\b|^fixes:? #\d"
TRIVIAL = r"(?i)typo|lint|clippy|warning|comment|\b(docs?|tests?|ci|types?|typing|deps)\b"
SOURCE = r"(?!.*(test|spec|playground|example|docs?/|bench)).*\.(c|h|go|py|rs|java|rb|[jt]sx?)$"
CODE_LINE = rb"(?m)^[+-](?![+-]{2} |\s*(?://|/?\*|# |import |$))"


def git(folder, *words, stdin=b""):
    done = subprocess.run(["git", *words], cwd=folder, input=stdin, capture_output=True)
    return None if done.returncode else done.stdout


def small_fixes(folder):
    log = git(folder, "log", "-z", "-1900", "--no-merges", "--format=%H %B")
    commits = [row.split(" ", 1) for row in log.decode(errors="replace").split("\0")[:-1]]
    random.Random(1).shuffle(commits)
    for commit, message in commits:
        subject = message.partition("\n")[0]
        if re.search(SAYS_FIX, message) and not re.search(TRIVIAL, subject):
            edited = git(folder, "diff", "--name-only", "--diff-filter=M", f"{commit}^!") or b""
            files = [path for path in edited.decode().splitlines() if re.match(SOURCE, path)]
            patch = git(folder, "diff", f"{commit}^!", "--", *files) if 0 < len(files) < 4 else b""
            if 0 < len(re.findall(CODE_LINE, patch or b"")) <= 40:
                yield commit, subject, patch


def undo(repo, commit, subject, patch, tally):
    if git(repo.root, "apply", "-R", "-C1", stdin=patch) is None:
        return False
    project = Project(repo)
    found = undone_fixes(Change.on_disk(project, project.status.dirty))
    tally.append(commit in {remark.commit for remark in found})
    if not tally[-1]:
        print("missed", commit[:10], subject)
    git(repo.root, "apply", "-C1", stdin=patch)
    git(repo.root, "checkout", "-q", "--", ".")
    return True


def score(folder):
    repo, whole, part, alarms = Repo.discover(folder), [], [], []
    for commit, subject, patch in small_fixes(folder):
        if len(whole) == FIXES:
            break
        files = (re.split(rb"(?m)^(?=@@ )", f) for f in re.split(rb"(?m)^(?=diff --git )", patch))
        hunks = [header + hunk for header, *rest in files for hunk in rest]
        if undo(repo, commit, subject, patch, whole) and len(hunks) > 1:
            largest = max(hunks, key=lambda hunk: len(re.findall(CODE_LINE, hunk)))
            undo(repo, commit, f"part of: {subject}", largest, part)
    log = git(folder, "log", "--no-merges", f"-{COMMITS}", "--reverse", "--format=%H %P %s")
    for row in log.decode(errors="replace").splitlines():
        commit, parent, subject = row.split(" ", 2)
        if "revert" not in subject.lower():
            project = Project(repo)
            project.status = Status(commit, "", {})  # As if it were checked out.
            found = list(undone_fixes(Change.committed(project, parent, [commit])))
            alarms.append(bool(found))
            for remark in found:
                print("alarm", commit[:10], subject, "<-", remark.message)
    tallies = {"whole": whole, "part": part, "alarms": alarms}
    return ", ".join(f"{name} {sum(tally)} of {len(tally)}" for name, tally in tallies.items())


if __name__ == "__main__":
    for source in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as scratch:
            subprocess.run(["git", "clone", "-q", "--shared", source, scratch], check=True)
            print(f"{source}: {score(scratch)}")
