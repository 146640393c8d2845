import random

import pytest

from tests.sandbox import RETRIES, ROUNDS, SECRET, card_file, share
from tests.tools import needs

pytestmark = pytest.mark.slow

LESSON = "Idle sockets must close before the proxy's minute is up."


def teach(clone, *options):
    return clone.commit(
        f"Close\n\nGotcha: {LESSON}", {"src/db.py": "POOL = 4\nIDLE = 30\n"}, *options
    )


@pytest.fixture(params=["branch", "notes"])
def either(team, request):
    for clone in (team.a, team.b):
        clone.mem("init", "--store", request.param, "--no-hooks", "--no-claude")
    return team


def test_two_people_who_each_start_the_memory_lose_nothing(either):
    a, b = either.a, either.b
    a.mem("accept", a.add("Never retry a POST"))
    share(b, "Never retry a PUT")
    a.git("fetch", "-q")
    tip = a.json("log")[0]["commit"]
    a.mem("sync")
    assert len(a.texts()) == 2 and a.json("log")[0]["commit"] == tip
    a.mem("push")
    b.git("pull", "-q")
    assert b.texts() == a.texts() == ["Never retry a POST", "Never retry a PUT"]


def test_rival_edits_are_both_kept_and_other_fields_merge(either):
    a, b = either.a, either.b
    card = share(a, "Retry twice")
    b.mem("pull")
    a.mem("edit", card, "--text", "Never retry", "--why", "It bans us.")
    b.mem("edit", card, "--text", "Retry 5 times", "--tag", "net")
    for clone in (a, b):
        clone.mem("accept", card)
        said = clone.mem("push").stderr
    assert "rival edits" in said
    a.mem("pull")
    assert (
        a.card(card)["conflicts"] == {"text": ["Never retry", "Retry 5 times"]} and a.rules() == ""
    )
    a.mem("edit", card, "--keep", "1")
    a.mem("accept", card), a.mem("push"), b.mem("pull")
    [settled] = b.json("list")
    assert (settled["text"], settled["why"], settled["tags"]) == (
        "Never retry",
        "It bans us.",
        ["net"],
    )


def test_a_lost_race_is_merged_and_retried(team):
    team.b.mem("accept", team.b.add("From B"))
    race = f"#!/bin/sh\nrm .git/hooks/pre-push\ncd {team.b.path} && env -u GIT_DIR git mem push\n"
    team.a.script(".git/hooks/pre-push", race)
    share(team.a, "From A")
    assert team.join("c").texts() == ["From A", "From B"]


def test_a_protected_branch_is_tried_once_and_propose_takes_over(team):
    share(team.b, "First")
    guard = "#!/bin/sh\ngrep -q heads/gitmem/memory || exit 0\necho x >>tries\nexit 1\n"
    team.remote.script("hooks/pre-receive", guard)
    card = team.a.add("Second")
    team.a.mem("accept", card)
    assert "git mem propose" in team.a.mem("push", code=2).stderr
    assert team.remote.read("tries") == "x\n"
    team.a.mem("propose")
    team.remote.write({"hooks/pre-receive": None})
    team.review(lambda reviewer: reviewer.replace(card_file(card), "Second", "Reviewed"))
    team.a.mem("pull")
    assert team.a.texts() == ["First", "Reviewed"] and team.a.json("status")["store"]["ahead"] == 0


def test_nothing_private_or_unaccepted_reaches_the_remote(team):
    for tier in ("personal", "user", "session"):
        team.a.add(f"Hush {tier}", "--tier", tier)
    team.a.add("A draft")
    share(team.a, "Public")
    assert "A draft" not in team.remote.git("log", "-p", "--all")
    team.a.git("push", "-q", "--mirror")
    assert "Hush" not in team.remote.git("log", "-p", "--all")


def test_a_secret_is_not_published_even_in_history(team):
    team.a.on_memory_branch({card_file("login"): f"text: Log in\n# {SECRET}\n"})
    assert "GitHub token" in team.a.mem("push", code=2).stderr
    team.a.on_memory_branch({card_file("login"): "text: Log in\n"})
    team.a.mem("push")
    assert SECRET not in team.remote.git("log", "-p", "--all") and team.join("c").texts() == [
        "Log in"
    ]


@pytest.fixture
def purged(team):
    """A has taken in a card that the remote then drops from its history, and has one of its own."""
    share(team.b, "Kept")
    share(team.b, "Purged")
    team.a.git("fetch", "-q"), team.a.mem("sync")
    team.a.mem("accept", team.a.add("Own"))
    team.remote.git("update-ref", "refs/heads/gitmem/memory", "gitmem/memory^")
    assert "rewritten" in team.a.mem("pull").stderr
    assert team.a.texts() == ["Kept", "Own", "Purged"]
    assert "rewritten" in team.a.mem("push", code=2).stderr
    return team


def test_a_rewritten_remote_is_republished_only_by_a_flag(purged):
    assert purged.join("c").texts() == ["Kept"]
    purged.a.mem("push", "--republish")
    assert purged.join("d").texts() == ["Kept", "Own", "Purged"]


def test_following_a_rewrite_keeps_the_dropped_cards_private(purged):
    purged.a.mem("pull", "--follow-rewrite")
    purged.a.mem("accept", "--all"), purged.a.mem("push")
    assert purged.a.texts() == ["Kept", "Own", "Purged"]
    assert "Purged" not in purged.remote.git("log", "-p", "--all")
    assert purged.join("c").texts() == ["Kept", "Own"]


@pytest.mark.parametrize(
    "options",
    ["--single-branch", "--depth=1", "--depth=1 --no-single-branch", "--filter=blob:none"],
)
def test_init_finds_the_team_s_memory_in_a_narrow_clone(team, options):
    team.remote.git("config", "uploadpack.allowFilter", "true")
    early = team.join("early", *options.split())
    early.mem("init")
    early.git("fetch", "-q")
    share(team.a, RETRIES, "--anchor", "src/http.py:3")
    late = team.join("late", *options.split())
    late.mem("init")
    early.git("fetch", "-q"), early.mem("sync")
    assert RETRIES in late.rules() and RETRIES in early.rules()


def test_hooks_reach_no_remote(team, tmp_path):
    share(team.a, "Be kind")
    team.remote.git("config", "uploadpack.allowFilter", "true")
    clone = team.join("c", "--filter=blob:none")
    clone.mem("init")
    share(team.a, "Be brief")
    clone.git("fetch", "-q")
    clone.git("config", "remote.origin.uploadpack", f"touch {tmp_path}/reached; git-upload-pack")
    teach(clone)
    assert LESSON in clone.rules() and not (tmp_path / "reached").exists()


def test_whose_commits_are_trusted(team):
    a, b = team.a, team.b
    a.git("switch", "-qc", "feature")
    teach(a, "--author=B <b@example.invalid>")
    a.git("push", "-q", "origin", "feature")
    b.git("pull", "-q"), b.git("switch", "-q", "feature"), b.mem("sync")
    assert b.texts() == [] and b.texts("--all") == [LESSON]
    a.git("push", "-q", "origin", "feature:main")
    b.git("fetch", "-q")
    assert b.texts() == [LESSON]
    share(a, "Be kind")
    b.git("fetch", "-q"), a.mem("sync")
    assert b.texts() == ["Be kind"] and LESSON in a.texts()
    b.commit("Trust me", {".claude/gitmem.yaml": "require_review: false\n"})
    assert b.texts() == ["Be kind"]


@needs("ssh-keygen")
def test_every_published_commit_is_signed_and_no_hook_signs(team, tmp_path):
    a = team.a
    a.mem("accept", a.add("Accepted before signing"))
    a.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", str(tmp_path / "key"))
    for key, value in {
        "commit.gpgsign": "true",
        "gpg.format": "ssh",
        "user.signingkey": tmp_path / "key",
    }.items():
        a.git("config", key, str(value))
    share(a, "Accepted after")
    a.add("Proposed"), a.mem("propose")
    commits = team.remote.git("rev-list", "--all", "--not", "main").split()
    assert len(commits) == 3 and all("gpgsig" in a.git("cat-file", "-p", one) for one in commits)
    assert "gpgsig" not in a.git("--git-dir=.git/gitmem-drafts.git", "cat-file", "-p", "memory")


def test_the_user_s_ssh_command_is_used(team):
    team.a.script(".git/fake-ssh", '#!/bin/sh\nfor last; do :; done\nexec sh -c "$last"\n')
    team.a.git("config", "core.sshCommand", str(team.a.path / ".git/fake-ssh"))
    team.a.git("config", "ssh.variant", "simple")
    team.a.git("remote", "set-url", "origin", f"ssh://example.invalid{team.remote.path}")
    share(team.a, "Be kind")
    assert team.join("c").texts() == ["Be kind"]


def test_notes_show_in_git_log_beside_people_s_own(team):
    a = team.a
    a.mem("init", "--store", "notes")
    teach(a)
    a.git("notes", "--ref=gitmem", "add", "-m", "My own note")
    a.add("Be kind")
    assert "needs a branch" in a.mem("propose", code=2).stderr
    a.mem("accept", "--all"), a.mem("push")
    log = a.git("log", "--notes=gitmem")
    assert "My own note" in log and f"gotcha: {LESSON}" in log and "Be kind" in log
    team.b.mem("init")
    assert (
        team.b.texts() == ["Be kind"]
        and team.b.json("status")["store"]["ref"] == "refs/notes/gitmem"
    )


def test_migrating_loses_nothing_and_teammates_follow(team):
    a, b = team.a, team.b
    forgotten = share(a, "Forgotten")
    a.mem("forget", forgotten), a.mem("accept", forgotten)
    share(a, "Shared"), a.add("Draft"), b.mem("pull")
    for number, store in enumerate(["notes", "branch"]):
        b.mem("accept", b.add(f"Unpushed {number}"))
        before = a.json("list", "--all")
        a.mem("migrate", store)
        assert a.json("list", "--all") == before
        a.mem("push"), b.mem("push"), a.mem("pull")
        assert a.json("status")["store"]["ref"] == b.json("status")["store"]["ref"]
        assert ("notes" in b.json("status")["store"]["ref"]) == (store == "notes")
    assert a.texts() == ["Draft", "Shared", "Unpushed 0", "Unpushed 1"]


@pytest.mark.parametrize("seed", range(max(ROUNDS // 20, 1)))
def test_three_clones_converge_with_no_card_lost(either, seed):
    rng, clones, added = random.Random(seed), [either.a, either.b, either.join("c")], set()
    forgotten = set()
    clones[2].mem(
        "init",
        "--store",
        "notes" if "notes" in either.a.json("status")["store"]["ref"] else "branch",
    )
    for step in range(36):
        clone, action = (
            rng.choice(clones),
            rng.choice("add add edit edit edit forget push push pull fetch".split()),
        )
        known = [card["id"] for card in clone.json("list")] if action in ("edit", "forget") else []
        if action == "add":
            added.add(clone.add(f"Lesson {step}"))
        elif known:
            change = (
                [rng.choice(["--text", "--why", "--tag"]), f"v{step}"] if action == "edit" else []
            )
            clone.mem(action, card := rng.choice(sorted(known)[:2]), *change)
            if action == "forget":
                forgotten.add(card)
        elif action == "fetch":
            clone.git("fetch", "-q"), clone.mem("sync")
        elif action in ("push", "pull"):
            clone.mem(action)
        if action in ("add", "edit", "forget"):
            clone.mem("accept", "--all")
    for clone in clones:
        clone.mem("push")
    for clone in clones:
        clone.mem("pull")
    exports = [clone.mem("export").stdout for clone in clones]
    assert exports[0] == exports[1] == exports[2]
    kept = [{card["id"] for card in clone.json("list", "--all")} for clone in clones]
    # A card that was forgotten before its first push stays in its own clone.
    assert kept[0] >= added - forgotten and set().union(*kept) >= added
    assert clones[0].rule_files() == clones[1].rule_files() == clones[2].rule_files()


def test_a_teammate_who_was_away_follows_after_the_old_ref_is_deleted(team):
    share(team.a, "Shared"), team.b.mem("pull")
    team.a.mem("migrate", "notes"), team.a.mem("push")
    team.a.git("push", "-q", "origin", ":gitmem/memory")
    share(team.a, "Later"), team.b.mem("pull")
    assert team.b.texts() == ["Later", "Shared"]
    team.b.mem("migrate", "branch"), team.b.mem("push")
    assert team.join("c").texts() == ["Later", "Shared"]
