"""A lesson that was corrected, taken out of its message or forgotten stays away."""

import shutil
import subprocess

import pytest

OLD = "The gateway bans a fourth attempt, so `ATTEMPTS` stays at 3."
NEW = OLD.replace("fourth", "fifth")
CODE = {"src/db.py": "POOL = 4\nATTEMPTS = 3\n"}
WAYS = {
    "amend": ["commit -q --amend"],
    "soft": ["reset -q --soft HEAD~", "commit -q -c ORIG_HEAD --reset-author"],
    "squash": ["commit -q --allow-empty --squash=HEAD -m More", "rebase -qi --autosquash HEAD~2"],
    "fixup": ["commit -q --fixup=reword:HEAD", "rebase -qi --autosquash HEAD~2"],
    "history": ["history reword HEAD~"],
}


def teach(clone, lesson=OLD):
    clone.commit(f"Cap attempts\n\nGotcha: {lesson}", CODE), clone.mem("sync")
    assert clone.texts() == [lesson]


def reword(clone, way, script):
    if way == "history":
        if b"reword" not in subprocess.run(["git", "history", "-h"], capture_output=True).stdout:
            pytest.skip("this git has no `history reword`")
        clone.commit("Later", {"README.md": "Later\n"})
    editors = {"GIT_EDITOR": f"sed -i '{script}'", "GIT_SEQUENCE_EDITOR": "true"}
    for command in WAYS[way]:
        clone.git(*command.split(), env=editors)


def lose_all_but_the_refs(clone):
    clone.git("reflog", "expire", "--expire=now", "--all"), clone.git("gc", "-q", "--prune=now")
    shutil.rmtree(clone.path / ".git/gitmem")


@pytest.mark.parametrize("way", WAYS)
def test_only_the_correction_is_served(team, way):
    teach(team.a)
    reword(team.a, way, "s/fourth/fifth/")
    team.a.mem("sync")
    assert team.a.texts() == [NEW]


def test_a_lesson_taken_out_stays_out_without_reflog_or_cache(project):
    project.git("switch", "-qc", "feature"), teach(project)
    reword(project, "soft", "/Gotcha/d")
    project.mem("sync")
    project.git("switch", "-qC", "main"), project.git("branch", "-D", "feature")
    lose_all_but_the_refs(project)
    project.mem("sync")
    assert project.texts() == []


@pytest.mark.parametrize("start", ["status", "switch -qc fix/retries", "switch -q --detach"])
@pytest.mark.parametrize(("script", "served"), [("/Gotcha/d", []), ("s/^Cap/Limit/", [OLD])])
def test_a_rewrite_that_leaves_no_reflog_withdraws_only_what_it_took_out(
    project, start, script, served
):
    project.git(*start.split()), teach(project)
    reword(project, "soft", script)
    lose_all_but_the_refs(project)
    project.mem("sync")
    assert project.texts() == served


@pytest.mark.parametrize("then", ["status", "switch -qc later"])
def test_a_lesson_taken_out_on_a_detached_head_is_withdrawn(project, then):
    project.git("switch", "-q", "--detach"), teach(project)
    reword(project, "soft", "/Gotcha/d")
    project.git(*then.split()), project.mem("sync")
    assert project.texts() == []


def test_checking_out_a_squash_without_a_branch_withdraws_nothing(project):
    project.git("switch", "-q", "--detach"), teach(project)
    squash = project.git("commit-tree", "-m", "Land it", "-p", "main", "HEAD^{tree}")
    project.git("switch", "-q", "--detach", squash), project.mem("sync")
    assert project.texts() == [OLD]


@pytest.mark.parametrize(
    ("script", "field", "value"),
    [("s/bans a/always bans a/", "text", OLD.replace("bans", "always bans")),
     ("s/Gotcha.*/&\\nWhy: It is in the contract./", "why", "It is in the contract.")],
)  # fmt: skip
def test_a_slight_correction_replaces_the_first_wording(project, script, field, value):
    teach(project)
    reword(project, "soft", script)
    project.mem("sync")
    assert [card[field] for card in project.json("list")] == [value]


@pytest.mark.parametrize(("message", "served"), [("", OLD), (f"\n\nGotcha: {NEW}", NEW)])
def test_a_squash_merge_keeps_the_lesson_unless_it_corrects_it(project, message, served):
    project.git("switch", "-qc", "feature"), teach(project)
    project.git("switch", "-q", "main"), project.git("merge", "-q", "--squash", "feature")
    project.commit(f"Land the feature{message}"), project.git("branch", "-D", "feature")
    project.mem("sync")
    lose_all_but_the_refs(project)
    project.mem("sync")
    assert project.texts() == [served]


def test_a_correction_replaces_a_lesson_that_was_accepted_meanwhile(project):
    teach(project), project.mem("accept", "--all")
    reword(project, "amend", "s/fourth/fifth/")
    project.mem("sync")
    assert project.texts() == [NEW]


def test_a_rebase_does_not_let_a_neighbour_replace_an_accepted_lesson(project):
    teach(project), project.mem("accept", "--all")
    project.git("commit", "-q", "--amend", "--no-edit", "--date=2020-01-01")
    project.commit(f"Explain\n\nGotcha: {NEW}", {"src/db.py": CODE["src/db.py"] + "IDLE = 1\n"})
    project.mem("sync")
    assert project.texts() == [NEW, OLD]


def test_the_hooks_notice_a_rewording_that_a_rebasing_pull_brought(team):
    a, b = team.a, team.b
    a.mem("init"), teach(a), a.git("push", "-q")
    b.git("pull", "-q"), reword(b, "amend", "/Gotcha/d"), b.git("push", "-qf")
    a.git("pull", "-q", "--rebase"), a.commit("Go on", {"README.md": "More\n"})
    assert "gateway" not in a.rules()


def test_going_back_to_the_first_commit_brings_its_lesson_back(project):
    teach(project)
    first = project.git("rev-parse", "HEAD")
    reword(project, "soft", "s/fourth/fifth/")
    project.mem("sync"), project.git("reset", "-q", "--hard", first), project.mem("sync")
    assert project.texts() == [OLD]


def test_a_forgotten_lesson_is_shared_once_its_commit_is_pushed(team):
    a = team.a
    a.git("switch", "-qc", "feature"), teach(a)
    a.mem("forget", a.json("list")[0]["id"]), a.mem("accept", "--all"), a.mem("push")
    assert "gateway" not in team.remote.git("log", "-p", "--all")
    a.git("switch", "-q", "main")
    a.commit(f"Land the feature\n\nGotcha: {OLD}", CODE), a.git("push", "-q")
    a.mem("sync"), a.mem("accept", "--all"), a.mem("push")
    late = team.join("late")
    late.mem("sync")
    assert [card["review"] for card in late.json("list", "--all")] == ["retired"]


@pytest.mark.parametrize(
    ("script", "served"),
    [("s/fourth/fifth/", [NEW]), ("/Gotcha/d", []), ("s/^Cap attempts/Cap tries/", [OLD])],
)
def test_a_pending_reword_counts_before_its_autosquash(project, script, served):
    teach(project)
    project.git("commit", "-q", "--fixup=reword:HEAD", env={"GIT_EDITOR": f"sed -i '{script}'"})
    project.mem("sync")
    assert project.texts() == served and project.json("status")["in_doubt"] == 0
    project.git("reset", "-q", "--hard", "HEAD~"), project.mem("sync")
    assert project.texts() == [OLD]
