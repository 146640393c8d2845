"""What must never reach a remote, by any kind of push."""

import json

import pytest

from tests.sandbox import card_file, share

INDEX = ".git/gitmem/cache.sqlite"
RUDE = "The `POOL` owner is careless"
KIND = "Run the pool tests before merging"
LESSON = "The pool deadlocks above four connections."


def mirrored(team, clone):
    """Every object that the remote has once the clone has pushed all its refs."""
    clone.git("push", "-q", "--force", "origin", "refs/*:refs/everything/*")
    return team.remote.git("cat-file", "--batch-all-objects", "--batch")


@pytest.mark.parametrize("stage", ["draft", "unaccepted", "branch", "notes", "migrated"])
def test_a_card_made_personal_is_erased_and_comes_back_as_edited(team, stage):
    a = team.a
    if stage in ("notes", "migrated"):
        a.mem("migrate", "notes")
    share(a, "First")
    card, _ = a.add(RUDE, "--path", "src/db.py"), a.add("Second")
    a.mem("edit", card, "--why", "Seen at lunch")
    if stage != "draft":
        a.mem("accept", card)
    if stage == "unaccepted":
        a.mem("undo")
    if stage == "migrated":
        a.mem("migrate", "branch")
    a.mem("promote", card, "--to", "personal")
    assert a.card(card)["tier"] == "personal" and a.texts() == ["First", "Second", RUDE]
    a.mem("edit", card, "--text", KIND, "--why", "")
    a.mem("promote", card), a.mem("accept", "--all"), a.mem("push")
    team.b.mem("pull")
    assert team.b.texts() == ["First", KIND, "Second"]
    everything = mirrored(team, a)
    assert "careless" not in everything and "lunch" not in everything
    assert "POOL" not in a.git("show", f"{a.json('status')['store']['ref']}:{card_file(card)}")


def test_undoing_a_promotion_erases_it_too(team):
    team.a.mem("promote", team.a.add(RUDE, "--tier", "personal"))
    team.a.mem("undo")
    assert team.a.texts() == [RUDE] and "careless" not in mirrored(team, team.a)


@pytest.mark.parametrize("steps", [["undo"], ["forget {}"], ["accept {}", "forget {}"]])
def test_taking_a_card_back_and_typing_it_as_personal_erases_it(team, steps):
    card = team.a.add(RUDE)
    assert "--to personal" in team.a.mem("add", RUDE, "--tier", "personal", code=2).stderr
    for step in steps:
        team.a.mem(*step.format(card).split())
    team.a.add(RUDE, "--tier", "personal")
    team.a.mem("accept", "--all"), team.a.mem("push")
    assert team.a.texts() == [RUDE] and "careless" not in mirrored(team, team.a)


def test_a_card_that_a_reset_dropped_can_be_made_personal(team):
    share(team.a, KIND)
    team.a.mem("accept", card := team.a.add(RUDE))
    team.a.git("branch", "-f", "gitmem/memory", "origin/gitmem/memory")
    team.a.mem("promote", card, "--to", "personal")
    assert team.a.texts() == [KIND, RUDE] and "careless" not in mirrored(team, team.a)


def test_it_names_the_user_s_own_copies_of_the_memory(team):
    a = team.a
    a.mem("accept", card := a.add(RUDE))
    a.git("branch", "backup", "gitmem/memory"), a.git("tag", "-am", "Old", "old", "gitmem/memory")
    a.git("push", "-q", "origin", "gitmem/memory:refs/heads/wip")
    said = a.mem("promote", card, "--to", "personal").stderr
    assert "already published on wip" in said
    for command in said.split("`")[1::2]:
        a.run(*command.split())
    a.git("push", "-q", "origin", ":wip")
    assert "careless" not in a.git("log", "-p", "--all")


def test_making_a_card_personal_can_be_undone(project):
    project.add("Older")
    card = project.add(RUDE)
    project.mem("promote", card, "--to", "personal"), project.mem("undo")
    assert project.card(card)["review"] == "draft"
    assert project.texts() == ["Older", RUDE]


def test_it_says_when_the_card_was_already_published(team):
    shared, offered = share(team.a, KIND), team.a.add(RUDE)
    assert "already published" in team.a.mem("promote", shared, "--to", "personal", code=2).stderr
    team.a.mem("propose", "--name", "pool")
    said = team.a.mem("promote", offered, "--to", "personal").stderr
    assert "already published on gitmem/proposals/pool" in said
    team.a.git("push", "-q", "origin", ":gitmem/proposals/pool")
    assert "careless" not in team.a.git("log", "-p", "--all")


@pytest.mark.parametrize("stores", [("branch", "notes"), ("notes", "branch")])
def test_a_card_published_before_a_migration_is_still_published(team, stores):
    team.a.mem("init", "--store", stores[0])
    card = share(team.a, RUDE)
    team.a.mem("migrate", stores[1])
    assert "already published" in team.a.mem("promote", card, "--to", "personal", code=2).stderr


def test_a_forgotten_card_is_made_personal_by_way_of_the_hint(team):
    team.a.mem("accept", card := team.a.add(RUDE)), team.a.mem("forget", card)
    team.a.run(
        *team.a.mem("promote", card, "--to", "personal", code=2).stderr.split("`")[1].split()
    )
    team.a.mem("promote", card, "--to", "personal")
    assert "careless" not in mirrored(team, team.a)


@pytest.mark.parametrize("command", ["init --commit-rules", "export --format agents"])
def test_it_says_when_committed_rules_have_the_card(project, command):
    project.mem("accept", card := project.add(RUDE))
    project.mem(*command.split()), project.commit("Commit the rules")
    assert "committed with the code" in project.mem("promote", card, "--to", "personal").stderr


def test_neither_mining_nor_a_file_brings_back_a_card_made_personal(project):
    project.commit(f"Shrink\n\nGotcha: {LESSON}", {"src/db.py": "POOL = 3\n"})
    project.mem("sync"), project.add_many([{"text": RUDE}])
    ids = {card["text"]: card["id"] for card in project.json("list")}
    project.mem("promote", *ids.values(), "--to", "personal")
    project.mem("edit", ids[LESSON], "--text", KIND)
    again = "Squash\n\nGotcha: The pool always deadlocks above four open connections."
    project.commit(again, {"src/db.py": "POOL = 2\n"})
    project.run("rm", "-r", ".git/gitmem")
    project.mem("sync", "--all"), project.add_many([{"text": RUDE}])
    assert [card["tier"] for card in project.json("list", "--all")] == ["personal"] * 2


def test_the_retired_copy_that_0_1_left_behind_is_erased(team):
    card = team.a.add(RUDE)
    team.a.mem("forget", card, "--reason", "moved to the personal tier")
    team.a.add_many([{"text": RUDE}], "--tier", "personal")
    team.a.run("rm", "-r", ".git/gitmem"), team.a.mem("sync")
    assert "careless" not in team.a.git("--git-dir=.git/gitmem-drafts.git", "archive", "memory")
    assert team.a.texts() == [RUDE] and "careless" not in mirrored(team, team.a)


@pytest.mark.parametrize("commands", [["propose"], ["accept --all", "push"]])
def test_a_0_1_draft_is_published_without_the_lines_around_its_anchor(team, commands):
    team.a.commit("Connect", {"src/db.py": "POOL = 4\nconnect(hushed)\n"})
    anchor = "{path: src/db.py, line: 1, code: POOL = 4, after: connect(hushed)}"
    card = f"text: Pools are small\nanchors:\n- {anchor}\n"
    team.a.on_memory_branch({card_file("old"): card}, "scratch")
    team.a.add("Newer"), team.a.git("update-ref", "refs/gitmem/drafts", "scratch")
    (team.a.path / ".git/gitmem/store-version").unlink(), (team.a.path / INDEX).unlink()
    for command in commands:
        team.a.mem(*command.split())
    published = team.remote.git("log", "-p", "--all")
    assert "Pools are small" in published and "hushed" not in published
    assert team.a.card("old")["verdict"] == "holds"


def test_following_a_purge_erases_the_card_and_its_draft(team):
    share(team.a, KIND)
    team.a.mem("edit", share(team.a, RUDE), "--why", "Seen at lunch")
    team.remote.git("update-ref", "refs/heads/gitmem/memory", "gitmem/memory^")
    team.a.mem("pull", "--follow-rewrite")
    [card] = [one for one in team.a.json("list") if one["text"] == RUDE]
    assert (card["tier"], card["why"]) == ("personal", "Seen at lunch")
    assert "careless" not in team.a.git("log", "-p", "--all")


def test_only_memory_files_are_pushed_history_included(team):
    a = team.a
    share(a, "First")
    a.git("switch", "-q", "gitmem/memory")
    (a.path / "link").symlink_to("/somewhere/private")
    a.commit("Add all", {".env": "MODE=hush\n", card_file("hand"): "text: By hand\n"})
    assert [(one["rule"], one["path"]) for one in a.json("check", code=1)] == [("stray", ".env")]
    for name in (".env", "link"):
        assert f"{name} is not a memory file" in a.mem("push", code=2).stderr
        a.git("rm", "-q", "--cached", name), a.git("commit", "-qm", "Take it out")
    a.git("switch", "-q", "main"), a.mem("push")
    everything = team.remote.git("cat-file", "--batch-all-objects", "--batch")
    assert "hush" not in everything and "somewhere" not in everything
    assert team.join("c").texts() == ["By hand", "First"] and a.read(".env")


def test_git_add_on_the_memory_branch_takes_nothing_that_the_code_ignores(team):
    a = team.a
    share(a, "Started before the code ignored anything")
    a.commit("Ignore", {"web/.gitignore": ".env\n", "web/.env": "MODE=hush\n"})
    share(a, "Second")
    a.on_memory_branch({card_file("hand"): "text: By hand\n", ".claude/memory/MEMORY.md": "hush"})
    a.git("push", "-q", "origin", "gitmem/memory")
    assert "hush" not in team.remote.git("log", "-p", "--all")
    assert "By hand" in team.join("c").texts()


HUSH = '''\
def connect_hush():
    # login: hush
    note = """
    hush
    """
    return open_pool(4)
'''
PLAIN = "def connect():\n    return open_pool(4)\n"


@pytest.mark.parametrize("way", ["accept", "propose", "hand"])
@pytest.mark.parametrize("committed", [False, True])
def test_code_that_the_remote_lacks_leaves_only_as_digests(team, way, committed):
    a, b = team.a, team.b
    a.commit("Pool", {"src/db.py": PLAIN}), a.git("push", "-q")
    if way == "hand":
        anchor = {"path": "src/db.py", "line": 2, "code": HUSH.partition("\n")[2]}
        a.on_memory_branch({card_file("mine"): json.dumps({"text": LESSON, "anchors": [anchor]})})
    a.commit("Hush", {"src/db.py": HUSH}) if committed else a.write({"src/db.py": HUSH})
    card = "mine" if way == "hand" else a.add(LESSON, "--anchor", "src/db.py:2-6")
    if way == "accept":
        a.mem("accept", card), a.git("push", "-q", "origin", "gitmem/memory")
    elif way == "propose":
        assert "hush" not in a.mem("propose", "--dry-run").stdout
        a.mem("propose"), team.review(), a.mem("pull")
    else:
        a.mem("push")
    published = team.remote.git("log", "-p", "--glob=refs/heads/gitmem")
    assert "return open_pool(4)" in published and "hush" not in published
    assert a.card(card)["review"] == "accepted" and "login: hush" in a.mem("show", card).stdout

    a.commit("Hush"), a.git("push", "-q"), b.git("pull", "-q")
    b.commit("Wrap", {"src/db.py": HUSH.replace("(4)", "(\n        4\n    )")})
    assert b.card(card)["verdict"] == "holds"
    b.replace("src/db.py", "    hush", "    other")
    assert not b.card(card)["live"]


def test_an_amended_comment_stays_here_and_its_card_still_holds(team):
    a = team.a
    a.commit("Shrink", {"src/db.py": "POOL = 3  # login: hush\n"})
    card = a.add(LESSON, "--anchor", "src/db.py:1")
    a.commit("Shrink", {"src/db.py": "POOL = 3\n"}, "--amend")
    a.mem("accept", "--all"), a.git("push", "-q"), a.mem("push"), team.b.git("pull", "-q")
    assert "hush" not in mirrored(team, a) and team.b.card(card)["verdict"] == "holds"
    assert "code: POOL = 3" in team.remote.git("show", f"gitmem/memory:{card_file(card)}")


def test_a_model_s_quote_of_an_unpushed_commit_stays_here(team):
    commit = team.a.commit("Shrink for the hush merger", {"src/db.py": "POOL = 3\n"})
    card = {"text": LESSON, "origin": "model", "commits": commit, "quote": "the hush merger"}
    team.a.mem("accept", *team.a.add_many([card])), team.a.mem("push")
    assert "hush" not in team.remote.git("log", "-p", "--all")


@pytest.mark.parametrize("steps", ["forget", "forget, accept", "no remote", "notes", "hand"])
def test_a_card_forgotten_before_its_first_push_is_not_published(team, steps):
    a = team.a
    if steps == "notes":
        a.mem("migrate", "notes")
    card, _ = a.add(RUDE), a.add(KIND)
    a.mem("accept", card), a.mem("accept", "--all")
    if steps == "no remote":
        a.git("remote", "remove", "origin")
    a.on_memory_branch({card_file(card): None}) if steps == "hand" else a.mem("forget", card)
    if steps == "no remote":
        a.git("remote", "add", "origin", str(team.remote.path))
    if steps != "forget":
        a.mem("accept", card), a.mem("push")
    assert "careless" not in mirrored(team, a) and a.texts() == [KIND]
    a.mem("edit", card, "--restore")
    assert a.texts() == [KIND, RUDE]


def test_an_example_copied_from_unpushed_code_is_not_sent_unattended(team):
    share(team.a, KIND)
    team.a.write({"src/db.py": "POOL = 4\nconnect(hush)\n"})
    team.a.add(LESSON, "--path", "src/db.py", "--example", "connect(hush)")
    team.a.add("Pools are small", "--path", "src/db.py", "--example", "POOL = 4")
    team.a.mem("propose", "--rolling")
    published = team.remote.git("log", "-p", "--all")
    assert "Pools are small" in published and "hush" not in published
