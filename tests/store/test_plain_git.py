"""Ordinary git commands keep working on the memory, and lose none of it."""

import pytest

from tests.sandbox import share

pytestmark = pytest.mark.slow

FETCHED_NOTES = "refs/gitmem/remotes/origin/notes/gitmem"


def test_someone_who_only_reads_can_push_all_and_review(team):
    share(team.a, "First")
    team.b.mem("sync")
    share(team.a, "Second")
    team.b.git("pull", "-q"), team.b.git("push", "-q", "--all"), team.b.mem("sync")
    assert team.b.texts() == ["First", "Second"]
    team.b.git("switch", "-q", "gitmem/memory")
    team.b.commit("Review"), team.b.git("push", "-q")


def test_accept_makes_a_branch_with_its_upstream_and_pull_makes_none(team):
    share(team.a, "First"), team.b.mem("pull")
    assert team.a.git("rev-parse", "--abbrev-ref", "gitmem/memory@{u}") == "origin/gitmem/memory"
    assert team.b.texts() == ["First"] and not team.b.git("branch", "--list", "gitmem/*")


def test_a_reader_loses_no_card_when_the_remote_s_branch_is_deleted(team):
    share(team.a, "First")
    team.b.git("fetch", "-q"), team.b.mem("sync")
    team.a.git("push", "-q", "origin", ":gitmem/memory")
    assert "rewritten" in team.b.mem("pull").stderr and team.b.texts() == ["First"]


@pytest.mark.parametrize(
    ("store", "command", "review"),
    [
        ("notes", "fetch -q origin +refs/notes/*:refs/notes/*", "accepted"),
        ("notes", "update-ref -d refs/notes/gitmem", "accepted"),
        ("notes", f"notes --ref=gitmem merge -s union {FETCHED_NOTES}", "accepted"),
        ("notes", "fetch -qu --prune origin +refs/*:refs/*", "accepted"),
        ("branch", "fetch -qu --prune origin +refs/*:refs/*", "draft"),
        ("branch", "branch -D gitmem/memory", "accepted"),
        ("branch", "fetch -q origin +gitmem/memory:gitmem/memory", "draft"),
    ],
)
def test_unpushed_cards_outlive_a_command_that_moves_their_ref(team, store, command, review):
    a, b = team.a, team.b
    if store == "notes":
        a.mem("migrate", store)
    first = share(a, "First")
    b.mem("pull"), b.mem("edit", first, "--why", "Theirs"), b.mem("accept", first)
    share(b, "From B")
    a.mem("edit", first, "--text", "Edited"), a.add("Unpushed"), a.mem("accept", "--all")
    a.add("A draft"), a.git("fetch", "-q"), a.git(*command.split())
    a.git("reflog", "expire", "--expire=now", "--all"), a.git("gc", "-q", "--prune=now")
    a.mem("sync")
    assert a.card(first)["review"] == review
    a.mem("accept", "--all"), a.mem("push"), b.mem("pull")
    assert a.texts() == b.texts() == ["A draft", "Edited", "From B", "Unpushed"]
    assert b.card(first)["why"] == "Theirs"


def test_a_reset_keeps_an_edit_of_a_card_that_was_proposed_first(team):
    a = team.a
    card = a.add("Offered")
    a.mem("propose"), a.mem("edit", card, "--text", "Edited", "--why", "So"), a.mem("accept", card)
    team.review()
    a.git("fetch", "-q", "origin", "+gitmem/memory:gitmem/memory"), a.mem("sync")
    assert [(one["text"], one["why"]) for one in a.json("list")] == [("Edited", "So")]


def test_a_notes_merge_that_was_pushed_is_repaired_by_whoever_fetches_it(team):
    a, b = team.a, team.b
    a.mem("migrate", "notes"), share(a, "First"), share(b, "From B")
    a.mem("accept", a.add("From A")), a.git("fetch", "-q")
    a.git("notes", "--ref=gitmem", "merge", "-s", "union", FETCHED_NOTES)
    a.git("push", "-q", "origin", "refs/notes/gitmem")
    b.git("fetch", "-q"), b.mem("sync")
    assert b.texts() == ["First", "From A", "From B"]


def test_amending_the_memory_branch_is_respected(team):
    card = team.a.add("Too frank")
    team.a.mem("accept", card), team.a.git("switch", "-q", "gitmem/memory")
    team.a.replace(f".claude/memory/{card}.yaml", "Too frank", "Polite")
    team.a.git("commit", "-qam", "Add a card", "--amend"), team.a.git("switch", "-q", "main")
    team.a.mem("accept", "--all"), team.a.mem("push")
    assert team.a.texts() == ["Polite"] and "frank" not in team.remote.git("log", "-p", "--all")


def test_a_mirror_takes_no_draft_and_does_not_stop_a_push(team):
    team.a.git("config", "remote.origin.mirror", "true")
    share(team.a, "Shared"), team.a.add("Unreviewed"), team.a.git("push", "-q")
    everything = team.remote.git("cat-file", "--batch-all-objects", "--batch")
    assert "Shared" in everything and "Unreviewed" not in everything


@pytest.mark.parametrize("store", ["branch", "notes"])
def test_a_renamed_remote_still_brings_cards_and_a_purge_is_still_noticed(team, store):
    a, b = team.a, team.b
    a.mem("init", "--store", store, "--no-claude"), share(a, "First")
    b.mem("init", "--no-claude"), b.git("remote", "rename", "origin", "forge")
    share(a, "Second"), b.git("fetch", "-q"), b.mem("sync")
    assert b.texts() == ["First", "Second"]
    ref = a.json("status")["store"]["ref"]
    b.git("remote", "rename", "forge", "moved"), team.remote.git("update-ref", ref, f"{ref}^")
    assert "rewritten" in b.mem("push", code=2).stderr


@pytest.mark.parametrize("stage", ["taken", "fetched", "unstarted", "deleted"])
def test_a_new_upstream_gets_no_memory(team, tmp_path, stage):
    public = team.remote.clone(tmp_path / "public.git", "--bare")
    if stage != "unstarted":
        share(team.a, "Private"), team.b.git("fetch", "-q")
    if stage in ("taken", "deleted"):
        team.b.mem("sync")
    if stage == "deleted":
        team.b.git("push", "-q", "origin", ":gitmem/memory")
    team.b.git("remote", "add", "-f", "upstream", str(public.path))
    team.b.mem("accept", team.b.add("Mine"))
    said = team.b.mem("push", code=None).stderr
    assert ("to origin" if stage in ("taken", "fetched") else "gitmem.remote") in said
    assert not public.git("for-each-ref", "refs/heads/gitmem")


def test_a_proposal_goes_where_the_memory_is_and_not_to_any_origin(team, tmp_path):
    public = team.remote.clone(tmp_path / "public.git", "--bare")
    share(team.a, "Private"), team.a.git("remote", "rename", "origin", "work")
    team.a.git("remote", "add", "-f", "origin", str(public.path))
    team.a.add("Mine"), team.a.mem("propose")
    assert team.proposals() and not public.git("for-each-ref", "refs/heads/gitmem", "refs/gitmem")
