"""What reaches the team, and a teammate, with nobody typing a command."""

from tests.sandbox import share, wait_for


def test_cards_leave_only_with_consent_and_never_from_a_git_hook(team):
    a = team.a
    share(team.b, "Be kind"), a.mem("init"), a.git("config", "gitmem.fetch", "true")
    a.add("Timestamps are in UTC"), share(team.b, "Be brief")
    assert "git config gitmem.share true" in a.hook("SessionStart", source="startup")
    wait_for(lambda: "Pulled" in a.read(".git/gitmem/team.log"))
    assert "Be brief" in a.rules()
    assert "gitmem.share" not in a.hook("SessionStart", source="startup", session_id="two")
    a.hook("SessionEnd"), a.mem("init", "--share"), a.commit("Work", {"README.md": "New\n"})
    assert team.proposals() == []
    a.hook("SessionEnd")
    wait_for(lambda: "PROPOSAL.md" in a.read(".git/gitmem/team.log"))
    assert "UTC" in team.remote.git("show", "gitmem/proposals/landed")


def test_a_failure_in_the_background_shows_in_status(team):
    a = team.a
    share(a, "Be kind"), a.mem("init", "--share"), a.add("Timestamps are in UTC")
    team.remote.script("hooks/pre-receive", "#!/bin/sh\nexit 1\n")
    a.hook("SessionEnd")
    wait_for(lambda: "git mem:" in a.read(".git/gitmem/team.log"))
    assert "origin refused gitmem/proposals/landed" in a.mem("status").stdout
    team.remote.write({"hooks/pre-receive": None}), a.mem("propose", "--rolling")
    assert "Stuck" not in a.mem("status").stdout


def test_a_user_of_the_pre_commit_framework_hears_once_how_to_connect_an_agent(project):
    said = [project.mem("sync", env={"PRE_COMMIT": "1"}).stderr for _ in range(2)]
    assert "pipx install" in said[0] and "git mem init" in said[0] and "init" not in said[1]


def test_the_first_shared_card_starts_the_memory(team):
    a = team.a
    a.mem("init", "--share"), a.add("Timestamps are in UTC")
    a.git("remote", "add", "upstream", str(team.b.path)), a.hook("SessionEnd")
    assert not (a.path / ".git/gitmem/team.log").exists()
    a.git("remote", "remove", "upstream"), a.hook("SessionEnd")
    wait_for(lambda: "PROPOSAL.md" in a.read(".git/gitmem/team.log"))
    assert "UTC" in team.remote.git("show", "gitmem/proposals/landed")
