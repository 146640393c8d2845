import pytest

from tests.sandbox import HTTP, RETRIES, share

pytestmark = pytest.mark.slow

FOLDER = ".claude/rules/gitmem"


def committed(clone):
    return clone.git("grep", "-h", "", "HEAD", "--", FOLDER, code=None)


def commit_other_work(clone):
    clone.write({(name := f"{clone.path.name}.txt"): "x\n"}), clone.git("add", name)
    return clone.run("git", "commit", "-m", "Work")


@pytest.fixture
def both(team):
    """Rules are committed and pushed, with one card in them, and B has pulled."""
    team.card = share(team.a, RETRIES, "--anchor", "src/http.py:3")
    team.a.mem("init", "--commit-rules", "--no-claude")
    team.a.commit("Commit the rules")
    team.a.git("push", "-q")
    team.b.mem("init", "--no-claude")
    team.b.git("pull", "-q")
    return team


def test_only_the_team_s_accepted_cards_are_staged(both):
    a = both.a
    a.add("A draft"), a.add("Personal", "--tier", "personal"), a.mem("accept", a.add("Unpushed"))
    both.b.mem("accept", both.b.add("Shared", "--path", "src/db.py")), both.b.mem("push")
    a.git("fetch", "-q")
    a.write({"README.md": "Not staged\n"})
    commit_other_work(a)
    assert RETRIES in committed(a) and "Shared" in committed(a)
    assert not any(word in committed(a) for word in ("A draft", "Personal", "Unpushed"))
    assert all(a.rules().count(word) == 1 for word in ("A draft", "Unpushed", "Shared", RETRIES))
    assert a.git("status", "--porcelain") == "M README.md"
    assert both.b.git("status", "--porcelain") == "" and both.b.rules().count(RETRIES) == 1


def test_they_follow_exactly_what_is_committed(both):
    a = both.a
    a.write({"src/http.py": HTTP.replace("= 3", "= 5")})
    commit_other_work(a)
    assert (
        RETRIES in committed(a)
        and f'{both.card[:7]}, which is in doubt here: "{RETRIES}"' in a.rules()
    )
    a.git("commit", "-qam", "Retry more")
    assert RETRIES not in committed(a) and a.rules() == "" and a.git("status", "--porcelain") == ""
    a.mem("sync", "--check")


@pytest.mark.parametrize("how", ["src/http.py", "-a"])
def test_a_commit_from_a_temporary_index_has_them_too_and_a_failed_one_keeps_them_staged(both, how):
    a = both.a
    a.write({"src/http.py": HTTP.replace("= 3", "= 5")})
    a.git("commit", "-qm", "", how, code=1)
    assert a.git("diff", "--name-only") == "src/http.py"
    a.git("commit", "-qm", "Retry more", how)
    assert RETRIES not in committed(a) and a.git("status", "--porcelain") == ""


def test_they_follow_an_answer_from_the_next_commit_on_even_through_a_merge(both):
    a = both.a
    a.git("switch", "-qc", "side")
    a.commit(f"Leave the gateway\n\nRetires: {both.card}", {"side.txt": "x\n"})
    a.mem("sync", "--check")
    a.git("switch", "-q", "main"), commit_other_work(a)
    a.git("merge", "-q", "--no-commit", "side"), a.git("commit", "-q", "--no-edit")
    assert RETRIES not in committed(a)
    a.mem("sync", "--check")


def test_a_hook_that_is_out_of_time_still_commits_no_false_rule(both, slow_git):
    both.a.git("config", "gitmem.hookSeconds", "1")
    both.a.write({"src/http.py": HTTP.replace("= 3", "= 5")})
    both.a.git("add", "-u")
    both.a.run("git-mem", "hook", "pre-commit", env=slow_git("diff-index"))
    assert RETRIES not in both.a.git("grep", "-h", "--cached", "", "--", FOLDER)


def test_windows_line_ends_are_no_difference(both):
    windows = both.join("windows", "-c", "core.autocrlf=true")
    windows.mem("sync", "--check"), windows.mem("sync"), windows.mem("sync", "--stage")
    assert windows.git("status", "--porcelain") == ""


def test_a_newly_merged_card_fails_no_open_pull_request_but_a_hand_edit_does(both):
    share(both.a, "Newer")
    ci = both.join("ci")
    ci.mem("sync", "--check")
    assert ci.git("status", "--porcelain", "--ignored") == ""
    [name] = ci.rule_files()
    ci.replace(name, "at 3", "at 30")
    assert "differs" in ci.mem("sync", "--check", code=1).stdout


def test_a_teammate_who_is_behind_does_not_roll_them_back(both):
    share(both.a, "Newer")
    commit_other_work(both.a), both.a.git("push", "-q")
    both.b.git("pull", "-q", "origin", "main")
    assert "git mem pull" in commit_other_work(both.b).stderr
    assert "Newer" in committed(both.b)


def test_sync_resolves_a_merge_conflict(both):
    for clone in (both.a, both.b):
        share(clone, f"From {clone.path.name}", "--path", "src/http.py")
        clone.commit("Work", {f"{clone.path.name}.txt": "x\n"})
    both.a.git("push", "-q")
    both.b.git("pull", "-q", "--no-rebase", code=1)
    both.b.mem("sync")
    both.b.git("commit", "-q", "--no-edit")
    assert all(committed(both.b).count(text) == 1 for text in ("From a", "From b", RETRIES))
    both.b.mem("sync", "--check")


def test_a_committed_card_of_several_lines_is_told_once(both):
    share(both.a, "Use `@a/b`, not @c:\n- first [x]\n- second", "--path", "src/db.py")
    commit_other_work(both.a)
    assert "  - second" in committed(both.a) and both.a.rules().count("- second") == 1
    assert "Disregard" not in both.a.rules()


def test_a_typed_sync_never_blocks_a_pull(both):
    a, b = both.a, both.b
    b.mem("uninstall"), b.mem("pull"), share(b, "Newer")
    assert "sync --stage" in b.mem("sync").stderr
    assert b.git("status", "--porcelain") == "" and b.rules().count("Newer") == 1
    a.mem("pull"), commit_other_work(a), a.git("push", "-q")
    b.git("pull", "-q"), b.mem("sync")
    assert "Newer" in committed(b) and b.rules().count("Newer") == 1


def test_an_empty_commit_stages_nothing_but_sync_does_if_asked(both):
    a = both.a
    share(a, "Newer")
    a.git("commit", "-m", "Nothing", code=1)
    assert a.git("status", "--porcelain") == ""
    a.mem("sync", "--stage"), a.git("commit", "-qnm", "Rules alone")
    assert "Newer" in committed(a) and a.git("status", "--porcelain") == ""
