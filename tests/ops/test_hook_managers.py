"""Commits of partly staged files under the real hook managers, which hold unstaged edits aside."""

import os
import shutil

import pytest

from tests.sandbox import HTTP, RETRIES

CLIENTS = os.environ.get("GITMEM_TEST_CLIENTS", "")
FOLDER = ".claude/rules/gitmem"
POOL = "`POOL` stays at 4: the driver deadlocks above that."
FRAMEWORK = """\
repos:
- repo: local
  hooks:
  - {id: gitmem, name: gitmem, entry: git-mem sync, language: system, always_run: true,
     pass_filenames: false, verbose: true, stages: [pre-commit]}
  - {id: gitmem-post-commit, name: gitmem, entry: git-mem hook post-commit, language: system,
     always_run: true, pass_filenames: false, stages: [post-commit]}
"""
# Each manager's settings, and the command that installs its hooks.
MANAGERS = {
    "pre-commit": (".pre-commit-config.yaml", FRAMEWORK, "install -t pre-commit -t post-commit"),
    "lefthook": ("lefthook.yml", "pre-commit: {commands: {mem: {run: git mem sync}}}\n", "install"),
    "lint-staged": (".lintstagedrc", '{"*": "sh -c \'git mem sync\'"}\n', ""),
}


@pytest.fixture(params=MANAGERS)
def managed(request, project, monkeypatch):
    """Two accepted cards in committed rules, under one manager."""
    folders = None if request.param == "pre-commit" else CLIENTS
    if not (program := shutil.which(request.param, path=folders)):
        pytest.skip(f"{request.param} is not installed")
    monkeypatch.setenv("PATH", os.path.dirname(program) + os.pathsep + os.environ["PATH"])
    name, settings, install = MANAGERS[request.param]
    project.add_retries(), project.add(POOL, "--anchor", "src/db.py:1")
    project.mem("accept", "--all")
    project.mem("init", "--commit-rules", "--no-claude", "--no-hooks")
    project.commit("Commit the rules", {name: settings})
    if install:
        project.run(program, *install.split())
    else:
        project.script(".git/hooks/pre-commit", "#!/bin/sh\nlint-staged\n")
    return project


def committed(clone):
    return clone.git("grep", "-h", "", "HEAD", "--", FOLDER)


def test_committed_rules_follow_the_index_and_the_others_the_user_s_files(managed):
    managed.add("`follow` reads the `Location` header.", "--anchor", "src/http.py:15-16")
    managed.write({"src/http.py": (staged := HTTP.replace("= 3", "= 5"))})
    managed.git("add", "src/http.py")
    unstaged = {
        "src/http.py": staged.partition("\n\ndef follow")[0],
        "src/db.py": "POOL = 9\n",
        "README.md": "An hour of work\n",
    }
    managed.write(unstaged)
    managed.git("commit", "-qm", "Retry more\n\nGotcha: `MAX_RETRIES` counts the first attempt.")
    assert {name: managed.read(name) for name in unstaged} == unstaged
    assert RETRIES not in committed(managed) and POOL in committed(managed)
    assert "Location" not in managed.rules() and "which is in doubt here" in managed.rules()
    assert managed.git("status", "--porcelain", FOLDER) == ""

    # The patch that the manager left behind says nothing of the files any more.
    managed.git("checkout", "--", ".")
    managed.mem("sync")
    assert "Location" in managed.rules() and "in doubt" not in managed.rules()


def test_an_unstaged_edit_of_a_rule_costs_no_other_edit(managed):
    [rule] = [name for name, text in managed.rule_files().items() if RETRIES in text]
    managed.replace(rule, "at 3", "at three")
    managed.write({"src/http.py": HTTP.replace("= 3", "= 5"), "README.md": "An hour of work\n"})
    managed.git("add", "src/http.py")
    said = managed.run("git", "commit", "-m", "Retry more")
    assert managed.read("README.md") == "An hour of work\n"
    assert RETRIES not in committed(managed) or "sync --stage" in said.stdout + said.stderr


@pytest.mark.parametrize("managed", ["lint-staged"], indirect=True)
def test_the_patch_of_a_failed_commit_hides_no_later_edit(managed):
    managed.script(".git/hooks/pre-commit", "#!/bin/sh\nlint-staged; false\n")
    managed.write({"src/http.py": HTTP + "# Staged\n"}), managed.git("add", "-u")
    managed.write({"src/http.py": HTTP + "# Staged\n# Not staged\n"})
    managed.git("commit", "-m", "Comment", code=1)
    managed.replace("src/http.py", "= 3", "= 5")
    assert managed.texts() == [POOL]
