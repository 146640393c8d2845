import pytest

from tests.sandbox import HTTP, RETRIES, ROUNDS, card_file, share

pytestmark = pytest.mark.slow

ROLLING = "gitmem/proposals/landed"
POOL = "The driver deadlocks when `POOL` is above three."
IDLE = "Keep `IDLE_SECONDS` under 60, or the proxy cuts the socket first."
FILES = {POOL: {"src/db.py": "POOL = 3\n"}, IDLE: {"src/net.py": "IDLE_SECONDS = 30\n"}}


def land(clone, message, files=None):
    clone.git("pull", "-q")
    commit = clone.commit(message, files)
    clone.git("push", "-q")
    return commit


def teach(clone, lesson):
    return land(clone, f"Tune\n\nGotcha: {lesson}", FILES[lesson])


def job(team, *options):
    """A run in a new clone, as in CI."""
    clone = team.join(f"job{len(list(team.folder.glob('job*')))}")
    return clone.mem("propose", "--landed", *options)


def is_idle(team):
    refs = team.remote.git("for-each-ref")
    return "Nothing new" in job(team).stderr and team.remote.git("for-each-ref") == refs


def offered(team):
    return team.remote.git("grep", "-h", "", ROLLING, "--", ".claude/memory")


def file_of(team, words):
    return team.remote.git("grep", "-l", words, ROLLING).partition(":")[2]


def test_only_what_is_on_the_remote_s_default_branch_is_offered(team):
    assert is_idle(team)
    teach(team.a, POOL)
    team.b.commit(f"Unpushed\n\nGotcha: {IDLE}", FILES[IDLE])
    team.b.git("push", "-q", "origin", "HEAD:feature")
    team.b.add("A draft of my own"), team.b.mem("sync")
    team.b.mem("propose", "--landed")
    assert "deadlocks" in offered(team) and team.proposals() == [ROLLING]
    assert "proxy" not in offered(team) and "my own" not in offered(team)
    assert is_idle(team) and POOL not in team.join("c").texts()


def test_a_check_is_shown_with_its_proof_and_the_cards_job_proves_it_again(team):
    a = team.a
    share(a, "Be kind"), land(a, "Add a pool", {"src/jobs.py": "POOL = 9\n"})
    fix = land(a, "Fix the deadlock", FILES[POOL])
    card = {"text": POOL, "paths": ["src/"], "commits": [fix], "check": "POOL = [4-9]"}
    a.add_many([card | {"origin": "agent"}]), a.mem("propose", "--rolling")
    team.b.git("fetch", "-q")
    body, walk = a.read(".git/gitmem/PROPOSAL.md"), team.b.mem("review", stdin="q\n").stdout
    for part in (
        "Fix the deadlock",
        "+POOL = 3",
        "POOL = [4-9]",
        "before the fix",
        "src/jobs.py:1",
    ):
        assert part in body and part in walk
    team.b.git("switch", "-q", ROLLING), team.b.mem("check", "--base", "origin/gitmem/memory")
    team.b.replace(file_of(team, "deadlocks"), "[4-9]", "[3-9]"), team.b.commit("Widen")
    failed = team.b.mem("check", "--base", "origin/gitmem/memory", code=1).stdout
    assert "proof: check: it matches the fixed code" in failed


def test_a_check_written_by_hand_is_not_shown_as_failing_for_want_of_a_fix(team):
    share(team.a, "Be kind")
    team.a.add("Never evaluate input", "--path", "src/", "--check", r"eval\(")
    team.a.mem("propose", "--rolling")
    body = team.a.read(".git/gitmem/PROPOSAL.md")
    assert "No fix bears the check out" in body and "fails" not in body


def test_the_description_is_enough_to_decide_by(team):
    commit = land(
        team.a, f"Cap the retries\n\nGotcha: {RETRIES}", {"src/http.py": HTTP.replace("= 3", "= 2")}
    )
    share(team.a, "Always retry a failed upload", "--path", "src/db.py")
    land(team.a, "Stop\n\nGotcha: Never retry a failed upload.", FILES[POOL])
    body = job(team, "--dry-run").stdout
    assert team.proposals() == [] and f"+ {RETRIES}" in body and "may contradict" in body
    assert "Shown with `src/http.py`: about" in body and "MAX_RETRIES = 2" in body
    assert f"{commit} `Cap the retries`" in body


@pytest.mark.parametrize("how", ["squash", "merge", "rebase"][: 3 if ROUNDS else 1])
def test_one_proposal_grows_and_keeps_what_its_reviewer_did(team, how):
    teach(team.a, POOL), teach(team.b, IDLE), job(team)
    team.b.git("fetch", "-q"), team.b.git("switch", "-q", ROLLING)
    team.b.replace(file_of(team, "deadlocks"), "deadlocks", "hangs")
    team.b.commit("Review", {file_of(team, "proxy"): None})
    team.b.git("push", "-q"), team.b.git("switch", "-q", "main")
    land(team.a, f"Cap\n\nGotcha: {RETRIES}", {"src/http.py": HTTP.replace("= 3", "= 2")})
    share(team.b, "Be kind")
    job(team)
    team.review(how=how)
    assert team.join("c").texts() == ["Be kind", RETRIES, POOL.replace("deadlocks", "hangs")]
    land(team.a, "Move", {"src/net.py": None, "lib/net.py": FILES[IDLE]["src/net.py"]})
    assert is_idle(team)


def test_a_branch_left_by_a_squash_is_used_again(team):
    teach(team.a, POOL), job(team)
    tip = team.remote.git("rev-parse", ROLLING)
    team.review()
    team.remote.git("branch", ROLLING, tip)
    assert is_idle(team)
    teach(team.a, IDLE), job(team)
    assert team.remote.git("rev-list", "--count", f"gitmem/memory..{ROLLING}") == "1"
    team.review()
    assert team.join("c").texts() == [IDLE, POOL]


def test_a_run_that_loses_a_race_adds_to_the_winner_s_proposal(team):
    share(team.a, "Be kind"), teach(team.a, POOL)
    rival = f"#!/bin/sh\nrm $0\ncd {team.a.path} && git mem propose --landed\n"
    team.b.script(".git/hooks/pre-push", rival)
    assert "Nothing new" in team.b.mem("propose", "--landed").stderr
    assert team.remote.git("rev-list", "--count", f"gitmem/memory..{ROLLING}") == "1"


def test_answers_are_offered_once_even_if_declined(team):
    confirmed = share(team.a, RETRIES, "--anchor", "src/http.py:3")
    retired, kept = share(team.a, "Be kind"), share(team.a, "Be brief")
    message = f"Change\n\nConfirms: {confirmed[:7]}\nRetires: {retired}, {kept[:7]} rude now"
    land(team.b, message, {"src/http.py": HTTP.replace("= 3", "= 1 + 2")})
    job(team)
    team.review(lambda one: one.git("checkout", "origin/gitmem/memory", "--", card_file(kept)))
    assert team.join("c").texts() == ["Be brief", RETRIES] and is_idle(team)


def test_what_is_reverted_or_proposed_already_is_left_out(team):
    share(team.a, "Be kind")
    team.a.git("revert", "--no-edit", teach(team.a, POOL))
    teach(team.a, IDLE), team.a.mem("sync"), team.a.mem("propose")
    assert is_idle(team)


def test_a_purge_of_the_memory_is_not_undone(team):
    share(team.a, "Kept"), share(team.a, "Purged"), teach(team.a, POOL), job(team)
    team.remote.git("update-ref", "refs/heads/gitmem/memory", "gitmem/memory^")
    job(team)
    assert "deadlocks" in offered(team) and "Purged" not in team.remote.git("log", "-p", "--all")


def test_a_conflict_with_the_memory_is_merged_away(team):
    card = share(team.a, RETRIES, "--anchor", "src/http.py:3")
    land(team.b, f"Sum\n\nRetires: {card}"), job(team)
    team.a.mem("edit", card, "--why", "It is strict"), team.a.mem("accept", card)
    team.a.mem("push"), job(team), team.review()
    found = team.join("c").card(card)
    assert (found["review"], found["why"]) == ("retired", "It is strict")


@pytest.mark.parametrize("option", ["--depth=1", "--filter=blob:none"])
def test_a_narrow_clone_misses_no_lesson(team, option):
    team.remote.git("config", "uploadpack.allowFilter", "true")
    teach(team.a, POOL), teach(team.a, IDLE)
    land(team.a, "More", {"src/db.py": "POOL = 3\nNAME = 'app'\n"})
    team.join("narrow", option).mem("propose", "--landed")
    assert "deadlocks" in offered(team) and "proxy" in offered(team)


def test_the_author_is_not_told_twice_when_a_squash_moves_the_lesson(team):
    a = team.a
    a.git("switch", "-qc", "feature")
    a.commit("Tune\n\nGotcha: The driver deadlocks above three connections.", FILES[POOL])
    a.mem("sync"), a.commit("More", FILES[IDLE]), a.git("push", "-q", "origin", "feature")
    team.b.git("fetch", "-q"), team.b.git("merge", "-q", "--squash", "origin/feature")
    team.b.git("commit", "-q", "--no-edit"), team.b.git("push", "-q"), job(team)
    team.review(
        lambda one: one.replace(file_of(team, "deadlocks"), "driver deadlocks", "ORM hangs")
    )
    a.git("switch", "-q", "main"), a.git("pull", "-q"), a.mem("sync")
    assert a.texts() == ["The ORM hangs above three connections."]


def test_the_hint_follows_a_default_branch_that_was_renamed(team):
    team.remote.git("branch", "-m", "main", "trunk")
    for command in team.a.mem("propose", "--landed", code=2).stderr.split("`")[1::2]:
        team.a.run(*command.split())
    assert "Nothing new" in team.a.mem("propose", "--landed").stderr


def test_closing_the_proposal_and_deleting_its_branch_declines_its_cards(team):
    share(team.a, "Be kind"), teach(team.a, POOL), job(team)
    own = team.a.add("Timestamps are in UTC")
    team.a.mem("propose", "--rolling")
    team.remote.git("branch", "-D", ROLLING)
    assert is_idle(team) and "Nothing" in team.a.mem("propose").stderr
    assert team.a.card(own)["review"] == "retired"
    assert "deadlocks" not in team.remote.git("log", "-p", "refs/gitmem/offers")
    teach(team.a, IDLE), job(team), team.review()
    team.b.git("pull", "-q"), team.b.mem("sync")
    assert is_idle(team) and team.b.texts() == ["Be kind", IDLE]


def test_what_was_force_pushed_away_leaves_the_proposal(team):
    a, kind = team.a, share(team.a, "Be kind")
    start = a.git("rev-parse", "HEAD")
    teach(a, IDLE), teach(a, POOL), land(a, f"Tidy\n\nRetires: {kind}"), job(team)
    a.git("reset", "-q", "--hard", start)
    rebased = a.commit(f"Idle\n\nGotcha: {IDLE}", FILES[IDLE])
    a.commit(f"Tune\n\nGotcha: {(reworded := POOL.replace('The', 'The old'))}", FILES[POOL])
    a.git("push", "-qf")
    assert "Took out 2 cards" in job(team).stderr and rebased in offered(team)
    team.review()
    assert team.join("c").texts() == ["Be kind", IDLE, reworded] and is_idle(team)


def test_own_cards_join_once_their_code_has_landed_and_personal_ones_never(team):
    a, b = team.a, team.b
    kind = share(a, "Be kind")
    a.git("switch", "-qc", "fix")
    fix = a.commit("Fix the deadlock", FILES[POOL])
    a.add_many([{"text": POOL, "paths": ["src/db.py"], "commits": [fix], "origin": "agent"}])
    a.add("I like tabs", "--tier", "personal"), a.mem("edit", kind, "--why", "It helps")
    a.mem("propose", "--rolling")
    assert "It helps" in offered(team) and "deadlocks" not in offered(team)
    squash = land(b, "Mend the pool", FILES[POOL] | FILES[IDLE])
    a.git("fetch", "-q"), a.mem("propose", "--rolling")
    assert squash in offered(team) and is_idle(team)
    team.review(lambda reviewer: reviewer.replace(file_of(team, "helps"), "It helps", "It pays"))
    assert "Nothing new" in a.mem("propose", "--rolling").stderr
    assert a.card(kind)["why"] == "It pays"
    assert {card["review"] for card in a.json("list")} == {"accepted"}
    assert "tabs" not in team.remote.git("log", "-p", "--all")


def test_a_check_waits_for_its_own_fix_and_an_example_for_its_code(team):
    a = team.a
    share(a, "Be kind"), land(a, "Add a pool", {"src/db.py": "POOL = 9\n"})
    a.write(FILES[POOL] | {"src/new.py": "unreleased_call(1)\n"})
    card = {"text": POOL, "paths": ["src/"], "origin": "agent", "check": "POOL = [4-9]"}
    a.add_many([card, {"text": "Call it so", "paths": ["src/"], "example": "unreleased_call(1)"}])
    rule = {"text": "Never sleep", "paths": ["src/"], "origin": "agent", "check": "sleep"}
    a.add_many([rule], "--tier", "personal")
    a.mem("promote", *(c["id"] for c in a.json("list") if c["tier"] == "personal"))
    a.mem("propose", "--rolling")
    assert "Never sleep" in offered(team)
    assert "deadlocks" not in offered(team) and "unreleased" not in offered(team)
    a.git("switch", "-qc", "fix"), a.commit("Fix the deadlock", FILES[IDLE]), a.mem("sync")
    fix = land(team.b, "Shrink the pool", FILES[POOL])
    a.git("fetch", "-q"), a.mem("propose", "--rolling")
    assert fix in offered(team)


def test_an_offered_card_is_no_rival_of_itself(team):
    a = team.a
    share(a, "Be kind")
    twice, sharpened = a.add("Timestamps are in UTC"), a.add("Never nap", "--check", "sleep")
    a.mem("edit", twice, "--why", "First"), a.mem("propose", "--rolling")
    a.mem("edit", twice, "--why", "Second")
    team.review(lambda reviewer: reviewer.replace(file_of(team, "nap"), "sleep", "time.sleep"))
    a.git("fetch", "-q")
    assert a.card(twice)["why"] == "Second" and a.card(twice)["live"]
    assert a.card(sharpened)["review"] == "accepted"


def test_a_card_that_its_author_takes_back_leaves_the_proposal(team):
    a = team.a
    share(a, "Be kind")
    wrong, private, _ = map(a.add, ("Timestamps are local", "I like tabs", "Pools are shared"))
    a.mem("propose", "--rolling"), a.mem("forget", wrong)
    assert "landed-" not in a.mem("promote", private, "--to", "personal").stderr
    assert "Took out 2 cards" in a.mem("propose", "--rolling").stderr
    assert "Nothing new" in a.mem("propose", "--rolling").stderr
    team.review()
    assert sorted(team.join("c").texts()) == ["Be kind", "Pools are shared"]
