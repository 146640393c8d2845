import pytest

from tests.sandbox import RETRIES, SECRET, card_file, share

pytestmark = pytest.mark.slow


def said(done):
    return done.stdout + done.stderr


@pytest.fixture
def reviewer(team):
    """B has fetched a proposal of three cards, and is busy on a branch."""
    team.a.add_retries("--importance", "5")
    team.a.add("Cursors leak", "--importance", "4"), team.a.add("Zones are UTC")
    team.a.mem("propose", "--name", "three")
    team.b.git("fetch", "-q"), team.b.git("switch", "-qc", "busy")
    team.b.write({"src/db.py": "POOL = 9\n"})
    return team.b


def test_a_proposal_is_decided_without_leaving_the_branch(team, reviewer):
    assert "gitmem/proposals/three" in said(reviewer.mem("status"))
    before = reviewer.git("status", "--porcelain", "--branch")
    editor = {"GIT_EDITOR": "sed -i.bak s/leak/linger/"}
    done = reviewer.mem("review", stdin="a\ne\na\nd\n", env=editor)
    assert "MAX_RETRIES = 3" in done.stdout and "Accepted 2, declined 1" in done.stderr
    assert reviewer.git("status", "--porcelain", "--branch") == before
    team.a.mem("pull")
    assert team.a.texts() == reviewer.texts() == ["Cursors linger", RETRIES]
    assert "proposals" not in said(reviewer.mem("status"))
    assert "no proposal waits" in reviewer.mem("review").stderr


def test_stopping_half_way_keeps_the_decisions_and_the_rest(team, reviewer):
    assert "still offers 1 card" in reviewer.mem("review", stdin="a\nd\n").stderr
    assert team.join("c").texts() == [RETRIES]
    assert "card 1 of 1" in reviewer.mem("review").stdout
    team.review()
    assert team.join("d").texts() == [RETRIES, "Zones are UTC"]


def test_with_a_protected_memory_the_decisions_wait_in_the_pull_request(team, reviewer):
    team.remote.script("hooks/pre-receive", "#!/bin/sh\n! grep -q heads/gitmem/memory\n")
    assert "merge its pull request" in reviewer.mem("review", stdin="d\na\na\n").stderr
    assert reviewer.texts() == []
    team.remote.write({"hooks/pre-receive": None}), team.review()
    assert team.join("c").texts() == ["Cursors leak", "Zones are UTC"]


def test_looking_changes_nothing_and_a_bad_edit_is_not_pushed(team, reviewer):
    refs, editor = team.remote.git("for-each-ref"), f"sed -i.bak s/gateway/{SECRET}/"
    done = reviewer.mem("review", stdin="e\ns\ns\ns\n", env={"GIT_EDITOR": editor})
    assert "GitHub token" in done.stderr and team.remote.git("for-each-ref") == refs


def test_a_file_that_was_never_shown_is_not_merged(team, reviewer):
    team.a.on_memory_branch({".github/workflows/x.yml": "on: push\n"}, "gitmem/proposals/three")
    team.a.git("push", "-q", "origin", "gitmem/proposals/three")
    reviewer.mem("review", stdin="a\na\na\n")
    assert ".github" not in team.remote.git("ls-tree", "gitmem/memory")
    assert len(team.join("c").texts()) == 3


def test_declining_an_edit_or_a_deletion_keeps_the_card(team):
    edited, deleted = share(team.a, "One"), share(team.a, "Two")
    team.a.git("branch", "gitmem/proposals/by-hand", "gitmem/memory")
    files = {card_file(edited): "text: Uno\n", card_file(deleted): None}
    team.a.on_memory_branch(files, "gitmem/proposals/by-hand")
    team.a.git("push", "-q", "origin", "gitmem/proposals/by-hand"), team.b.git("fetch", "-q")
    shown = team.b.mem("review", stdin="d\nd\n").stdout
    assert "was: One" in shown and "change: retire" in shown
    assert team.b.texts() == ["One", "Two"] and "proposals" not in said(team.b.mem("status"))


def test_a_closed_proposal_no_longer_waits(team, reviewer):
    team.remote.git("branch", "-D", "gitmem/proposals/three")
    assert "no proposal waits" in reviewer.mem("review").stderr


def test_status_says_which_drafts_only_this_clone_has(team):
    team.a.add("Be kind")
    assert "only in this clone" in said(team.a.mem("status"))
    team.a.mem("propose")
    assert "only in this clone" not in said(team.a.mem("status"))


def test_accept_all_names_its_cards_and_leaves_those_of_others(team):
    share(team.a, "Be kind")
    team.a.commit("Shrink\n\nGotcha: The pool deadlocks above three.", {"src/db.py": "POOL = 3\n"})
    team.a.git("push", "-q"), team.b.git("pull", "-q"), team.b.mem("sync")
    card = team.b.add("Be brief")
    done = team.b.mem("accept", "--all")
    assert card[:7] in done.stdout and "Be brief" in done.stdout and "deadlocks" not in done.stdout
    assert "Left 1 draft" in done.stderr and team.b.texts() == ["Be brief", "Be kind"]


@pytest.mark.parametrize("change", [["forget"], ["edit", "--text", "Pools are per thread."]])
def test_a_change_to_a_card_that_is_on_offer_is_offered_after_the_merge(team, change):
    a = team.a
    share(a, "Be kind")
    card = a.add("Pools are per process.")
    a.mem("propose", "--rolling"), a.mem(change[0], card, *change[1:])
    for _ in range(2):
        team.review(), a.mem("propose", "--rolling")
    assert team.proposals() == [] and team.join("c").texts() == ["Be kind", *change[2:]]
