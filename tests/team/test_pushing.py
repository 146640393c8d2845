"""How sharing fits with git, the user's hooks and the forge's limits."""

import json

import pytest

from tests.sandbox import share

NO_WORKFLOWS = """\
#!/bin/sh
read old new ref
git log --name-only $new --not --all | grep -q ^.github/workflows/ || exit 0
echo "refusing to allow an OAuth App to create or update workflow without workflow scope"
exit 1
"""


def test_the_review_with_plain_git_can_be_pushed_after_a_sync(team):
    team.b.mem("init", "--no-claude")
    team.a.add("Use UTC"), team.a.mem("propose", "--name", "utc")
    team.b.git("fetch", "-q"), team.b.mem("sync"), team.b.git("switch", "gitmem/memory")
    team.b.git("merge", "--squash", "origin/gitmem/proposals/utc")
    team.b.git("commit", "-m", "Accept"), team.b.git("push")
    assert team.join("c").texts() == ["Use UTC"]


def test_someone_who_never_touched_a_card_can_push_all(team):
    share(team.a, "Retry three times")
    team.b.mem("init", "--no-claude"), team.b.mem("pull")
    share(team.a, "Use UTC")
    team.b.git("pull"), team.b.git("push", "--all")
    assert team.b.texts() == ["Retry three times", "Use UTC"]


@pytest.mark.parametrize("command", ["push", "propose"])
def test_a_failing_pre_push_hook_is_shown_and_blamed(team, command):
    team.a.mem("accept", team.a.add("Use UTC"))
    team.a.script(".git/hooks/pre-push", "#!/bin/sh\necho Linting\necho 'error: no' >&2\nexit 3\n")
    said = team.a.mem(command, code=2).stderr
    assert said.startswith("Linting\nerror: no\ngit mem: your pre-push hook refused")
    assert "protected" not in said and "fork" not in said
    assert team.a.json("list")[0]["review"] == "accepted"


def test_a_pre_push_hook_from_git_s_configuration_is_shown_too(team):
    team.a.git("config", "hook.lint.event", "pre-push")
    team.a.git("config", "hook.lint.command", "echo Linting; false")
    if team.a.run("git", "hook", "list", "pre-push", code=None).returncode:
        pytest.skip("this git runs no configured hooks")
    team.a.mem("accept", team.a.add("Use UTC"))
    assert team.a.mem("push", code=2).stderr.startswith("Linting\ngit mem: your pre-push hook")


def test_the_pre_push_hook_gets_the_environment_of_a_plain_push(team):
    team.a.script(".git/hooks/pre-push", "#!/bin/sh\nenv | grep -E '^(GIT|LC)_' | sort >.git/env\n")
    team.a.git("push", "-q", "origin", "main:other")
    plain = team.a.read(".git/env")
    share(team.a, "Use UTC")
    assert team.a.read(".git/env") == plain


@pytest.mark.parametrize("command", ["push", "propose"])
def test_a_token_that_may_not_push_workflows_still_shares_cards(team, command):
    a = team.a
    team.remote.script("hooks/pre-receive", NO_WORKFLOWS)
    a.mem("init", "--ci", "github", "--no-hooks", "--no-claude")
    card = a.add("One")
    for text in ("Two", "Three"):
        a.mem("edit", card, "--text", text), a.mem("accept", card)
        assert "may not push workflows" in a.mem(command).stderr
        if command == "propose":
            team.review(), a.mem("pull")
        assert team.join(text).texts() == a.texts() == [text]
    team.remote.write({"hooks/pre-receive": None})
    assert "workflows" not in a.mem("push").stderr
    assert ".github" in team.remote.git("ls-tree", "gitmem/memory")


def test_the_memory_s_workflow_can_be_proposed_by_itself(team):
    share(team.a, "Be kind")
    team.a.mem("init", "--ci", "github", "--no-hooks", "--no-claude")
    team.a.mem("propose")
    assert "Nothing" in team.a.mem("propose").stderr
    team.review()
    assert ".github" in team.remote.git("ls-tree", "gitmem/memory")


def test_the_memory_s_branches_opt_out_of_builds(team):
    share(team.a, "From before there was a site")
    assert "vercel" not in team.remote.git("ls-tree", "gitmem/memory")
    team.a.commit("Add a site", {"apps/web/next.config.js": "", "docs/netlify.toml": ""})
    team.a.add("Be kind"), team.a.mem("propose")
    team.review()
    for path in ("vercel.json", "apps/web/vercel.json"):
        settings = json.loads(team.remote.git("show", f"gitmem/memory:{path}"))
        assert settings == {"git": {"deploymentEnabled": False}}
    assert 'ignore = "exit 0"' in team.remote.git("show", "gitmem/memory:docs/netlify.toml")
    team.a.mem("pull"), team.a.mem("check")


def test_lines_that_are_not_pushed_stay_out_of_a_description(team):
    team.a.write({"src/db.py": 'POOL = 4\nHOST = connect("walrus.internal")\n'})
    team.a.add("Connect once", "--anchor", "src/db.py:2")
    done = team.a.mem("propose", "--dry-run")
    assert "[hidden:" in done.stdout and "walrus" not in done.stdout
    team.a.commit("Connect")
    team.a.mem("propose")
    assert "walrus" not in team.a.read(".git/gitmem/PROPOSAL.md")


def test_a_forgotten_lesson_is_proposed_as_retired(team):
    team.a.commit("Shrink\n\nGotcha: The pool deadlocks above three.", {"src/db.py": "POOL = 3\n"})
    team.a.git("push", "-q"), team.a.mem("sync")
    team.a.mem("forget", team.a.json("list")[0]["id"]), team.a.mem("propose"), team.review()
    assert "Nothing new" in team.b.mem("propose", "--landed").stderr
