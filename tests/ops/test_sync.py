import pytest

from gitmem.ops.sync import sync
from gitmem.project import open_project
from tests.sandbox import HTTP, SECRET, Clone

LESSONS = [
    "The pool deadlocks above four connections.",
    "Cursors must be closed before the transaction commits.",
    "Timestamps are stored in UTC, whatever the server's zone.",
    "Migrations run alphabetically, so pad their numbers.",
]


def teach(clone, number):
    code = {f"src/part{number}.py": f"setting_{number} = {number} + 1\n"}
    return clone.commit(f"Add part {number}\n\nGotcha: {LESSONS[number]}", code)


def test_a_trailer_becomes_a_rule_at_its_file(project):
    commit = teach(project, 0)
    assert "1 new card" in project.mem("sync").stderr
    [card] = project.json("list")
    assert (card["origin"], card["commits"], card["paths"]) == (
        "trailer",
        [commit],
        ["src/part0.py"],
    )
    [rule] = project.rule_files().values()
    assert rule.startswith('---\npaths:\n  - "/src/part0.py"\n---\n')
    assert f"{LESSONS[0]} [{card['id'][:7]}, unreviewed]" in rule


def test_a_second_run_changes_no_byte(project):
    teach(project, 0)
    project.mem("sync")
    before = project.files(), project.git("for-each-ref")
    times = [path.stat().st_mtime_ns for path in project.path.glob(".claude/rules/gitmem/*")]
    assert "No new commits" in project.mem("sync").stderr
    assert (project.files(), project.git("for-each-ref")) == before
    assert times == [
        path.stat().st_mtime_ns for path in project.path.glob(".claude/rules/gitmem/*")
    ]
    assert project.git("status", "--porcelain") == ""


def test_head_index_and_files_are_untouched(project):
    teach(project, 0)
    project.git("mv", "src/http.py", "src/web.py")
    project.write({"src/db.py": "POOL = 5\n"})
    project.git("add", "src/db.py")
    project.write({"src/db.py": "POOL = 6\n"})
    before = project.files(git_too=True)
    project.mem("sync", cwd="src")
    project.mem("accept", "--all")
    after = project.files(git_too=True)
    assert {name: after[name] for name in before} == before
    assert all(
        name.startswith((".git/", ".claude/rules/gitmem/")) for name in after.keys() - before
    )


def test_accepted_cards_are_plain_files_on_a_branch(project):
    teach(project, 0)
    project.mem("sync")
    project.mem("accept", "--all")
    [name] = project.git("ls-tree", "-r", "--name-only", "gitmem/memory").split()
    assert f"text: {LESSONS[0]}" in project.git("show", f"gitmem/memory:{name}")
    assert "unreviewed" not in project.rules()


def test_with_no_cards_it_gives_the_next_step_and_writes_nothing(project):
    said = project.mem("sync").stderr
    assert "Read 1 commit" in said and "Next: `git mem init`" in said
    assert not (project.path / ".claude").exists()


@pytest.mark.parametrize("command", ["sync", "list", "status", "verify", "log", "search x", "tidy"])
def test_an_empty_repository_and_none_at_all(clone, tmp_path, command):
    clone.mem(*command.split())
    assert clone.files() == {}
    (tmp_path / "plain").mkdir()
    done = Clone(tmp_path / "plain").mem(*command.split(), code=2)
    assert "not a git repository" in done.stderr and done.stderr.count("\n") == 1


def test_since_does_not_mark_older_history_as_done(project):
    first, _ = teach(project, 0), teach(project, 1)
    project.mem("sync", "--since", first)
    assert project.texts() == [LESSONS[1]]
    project.mem("sync", "--all")
    assert project.texts() == sorted(LESSONS[:2])


def test_the_cap_does_not_mark_older_history_as_done(project, monkeypatch):
    for number in range(4):
        teach(project, number)
    for module in ("gitmem.history.commits", "gitmem.mine.run"):
        monkeypatch.setattr(f"{module}.WINDOW", 2)
    synced = sync(open_project(str(project.path)))
    assert (synced.read, synced.unread_older) == (2, True)
    assert project.json("sync", "--all")["read"] == 3
    assert project.texts() == sorted(LESSONS)


def test_a_shallow_boundary_is_mined_once_it_is_deepened(project, tmp_path):
    teach(project, 0), teach(project, 1)
    shallow = project.clone(tmp_path / "shallow", "--depth=2")
    shallow.mem("sync")
    assert shallow.texts() == [LESSONS[1]]
    shallow.git("fetch", "-q", "--unshallow")
    shallow.mem("sync")
    assert shallow.texts() == sorted(LESSONS[:2])


def test_a_rebase_and_an_amend_make_no_duplicate(project):
    project.git("switch", "-qc", "feature")
    teach(project, 0)
    project.mem("sync")
    project.git("switch", "-q", "main")
    teach(project, 1)
    project.git("rebase", "-q", "main", "feature")
    project.git("commit", "-q", "--amend", "--no-edit", "--date=2001-01-01")
    project.mem("sync")
    assert project.texts("--all") == project.texts() == sorted(LESSONS[:2])


def test_a_lesson_taken_out_by_an_amend_is_withheld(project):
    teach(project, 0)
    project.mem("sync")
    project.git("commit", "-q", "--amend", "-m", "Add part 0")
    project.mem("sync")
    assert project.texts() == []


def test_a_forgotten_lesson_is_not_mined_again_even_reworded(project):
    teach(project, 0)
    project.mem("sync")
    project.mem("forget", project.json("list")[0]["id"])
    again = "Squash\n\nGotcha: The pool always deadlocks above four open connections."
    project.commit(again, {"src/part0.py": "setting_0 = 7\n"})
    project.mem("sync", "--all")
    assert project.texts() == []


def test_a_secret_in_a_message_or_its_code_reaches_no_card(project):
    project.commit(f"Log in\n\nGotcha: The token is {SECRET} here.", {"src/a.py": "a = 1\n"})
    project.commit("Log in\n\nGotcha: Tokens expire hourly.", {"src/b.py": f'token = "{SECRET}"\n'})
    assert "Left out" in project.mem("sync").stderr
    stored = project.git("--git-dir=.git/gitmem-drafts.git", "log", "-p")
    assert SECRET not in stored + project.rules()


def test_sync_as_the_only_line_of_a_hook(project):
    project.add_retries()
    project.script(".git/hooks/pre-commit", "#!/bin/sh\ngit mem sync\n")
    project.write({"src/http.py": HTTP.replace("= 3", "= 5")})
    done = project.run("git", "commit", "-qam", "Retry more")
    assert "puts 1 card in doubt" in done.stderr
    project.write({".claude/gitmem.yaml": "ignore: [\n"})
    assert "gitmem.yaml" in project.run("git", "commit", "--allow-empty", "-m", "Go on").stderr
