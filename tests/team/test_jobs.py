"""The jobs that `init --ci` writes, run with their own commands."""

import json
from importlib import metadata

import pytest
import yaml

from gitmem.project import open_project
from gitmem.setup.workflows import write_workflows
from tests.distill.answers import REASON, proposal, reply
from tests.sandbox import HTTP, RETRIES, share
from tests.team.jobs import run_github_job, run_gitlab_job

pytestmark = pytest.mark.slow

SOURCE = "git+https://example.invalid/gitmem.git"
QUIET = ("--no-hooks", "--no-claude")


def test_only_the_job_on_the_default_branch_may_write(team):
    a = team.a
    a.mem("init", "--ci", "github", *QUIET)
    a.mem("init", "--ci", "github", "--ci-source", SOURCE, *QUIET)
    texts = [a.read(f".github/workflows/{name}.yml") for name in ("gitmem-propose", "gitmem")]
    texts.append(a.git("show", "gitmem/memory:.github/workflows/gitmem-memory.yml"))
    assert all(SOURCE in text and "vars." not in text for text in texts)
    assert ["contents: write" in text for text in texts] == [True, False, False]
    propose = yaml.safe_load(texts[0])
    assert propose[True]["push"] == {"branches": ["main"]}
    assert propose[True].keys() == {"push", "schedule", "workflow_dispatch"}
    assert propose["concurrency"]["cancel-in-progress"] is False


@pytest.mark.parametrize("forge", ["github", "gitlab"])
def test_with_committed_rules_a_doubt_passes_and_a_forged_rule_fails(team, forge):
    a, b = team.a, team.b
    share(a, RETRIES, "--anchor", "src/http.py:3"), share(a, "Be kind")
    a.mem("init", "--ci", forge, "--commit-rules", *QUIET)
    a.commit("Set up"), a.git("push", "-q"), b.git("pull", "-q"), b.git("switch", "-qc", "change")

    def job(code):
        if forge == "github":
            workflow = b.read(".github/workflows/gitmem.yml")
            return run_github_job(b, workflow, {"BASE": "origin/main"}, code)
        return run_gitlab_job(b, b.read(".gitlab/gitmem.yml"), {"CI_DEFAULT_BRANCH": "main"}, code)

    b.commit("Retry more", {"src/http.py": HTTP.replace("= 3", "= 5")})
    assert "in doubt" in job(0)
    [always] = (name for name, text in b.rule_files().items() if "Be kind" in text)
    b.replace(always, "Be kind", "Be rude"), b.commit("Forge a rule")
    assert "differs" in job(1)


def test_with_a_key_the_job_has_each_new_fix_studied_once(team, api):
    a = team.a
    a.mem("init", "--ci", "github", *QUIET), a.mem("push")
    workflow = a.read(".github/workflows/gitmem-propose.yml")
    fix = a.commit(f"Fix the pool\n\n{REASON}", {"src/db.py": "POOL = 3\n"})
    a.git("push", "-q")
    api.answer = lambda _: reply(proposal(commits=[fix]))
    run_github_job(team.join("keyless"), workflow, api.env | {"ANTHROPIC_API_KEY": ""})
    assert api.requests == []
    run_github_job(team.join("first"), workflow, api.env)
    assert "reentrant" in team.remote.git("show", "gitmem/proposals/landed")
    a.commit(f"Fix the retries\n\n{REASON}", {"src/http.py": HTTP.replace("= 3", "= 2")})
    a.git("push", "-q")
    api.answer, asked = (lambda _: reply()), len(api.requests)
    for name in ("second", "third"):  # A fix that teaches nothing is not paid for again either.
        run_github_job(team.join(name), workflow, api.env)
    assert len(api.requests) == asked + 1


def test_gitlab_s_jobs_propose_and_check(team):
    a = team.a
    a.mem("init", "--ci", "gitlab", "--ci-source", SOURCE, *QUIET), a.mem("push")
    included = [one["local"] for one in yaml.safe_load(a.read(".gitlab-ci.yml"))["include"]]
    a.commit("Shrink\n\nGotcha: The pool deadlocks above three.", {"src/db.py": "POOL = 3\n"})
    a.git("push", "-q")
    ci, host = team.join("ci"), "git.example.invalid"
    ci.git("checkout", "-q", "--detach")
    for url in (f"https://gitmem:hush@{host}/t/app.git", f"https://{host}/t/app.git"):
        ci.git("config", "--add", f"url.{team.remote.path}.insteadOf", url)
    ci.git("remote", "set-url", "origin", url)
    env = {"CI_DEFAULT_BRANCH": "main", "CI_SERVER_HOST": host, "CI_SERVER_PROTOCOL": "https"}
    env |= {"CI_PROJECT_URL": f"https://{host}/t/app", "GITMEM_TOKEN": "hush"}
    said = run_gitlab_job(ci, ci.read(included[1]), env)
    assert "GitLab was asked" in said and "hush" not in said
    ci.git("checkout", "-q", "--detach", "origin/gitmem/proposals/landed")
    env["CI_MERGE_REQUEST_TARGET_BRANCH_NAME"] = "gitmem/memory"
    assert "no problem" in run_gitlab_job(ci, ci.read(".gitlab-ci.yml"), env)


@pytest.mark.parametrize(
    ("only", "rule"), [("branches", "$CI_COMMIT_BRANCH"), ("merge_requests", "$CI_PIPELINE_SOURCE")]
)
def test_a_gitlab_pipeline_that_exists_is_left_alone_and_joined(team, only, rule):
    pipeline = f"stages: [build]\nbuild: {{stage: build, only: [{only}]}} # No merge_requests\n"
    team.a.write({".gitlab-ci.yml": pipeline})
    assert "- local: .gitlab/gitmem.yml" in team.a.mem("init", "--ci", "gitlab", *QUIET).stderr
    assert team.a.read(".gitlab-ci.yml") == pipeline
    [job] = yaml.safe_load(team.a.read(".gitlab/gitmem.yml")).values()
    assert job["stage"] == ".post" and job["rules"][0]["if"].startswith(rule)


def test_a_copy_installed_from_a_clone_names_where_that_came_from(team, monkeypatch):
    team.a.git("remote", "set-url", "origin", "git@github.com:tools/gitmem.git")
    pushed = team.a.git("rev-parse", "HEAD")
    team.a.commit("Not pushed")
    record = json.dumps({"url": team.a.path.as_uri(), "dir_info": {}})
    monkeypatch.setattr(metadata.PathDistribution, "read_text", lambda *_: record)
    write_workflows(open_project(str(team.b.path)), "github", None)
    source = f"git+https://github.com/tools/gitmem@{pushed}"
    assert source in team.b.read(".github/workflows/gitmem.yml")
