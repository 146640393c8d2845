import os
from types import SimpleNamespace

import pytest

from gitmem.team.forge import link
from gitmem.team.proposals import Proposal
from tests.sandbox import share

GITHUB = "https://github.com/team/app/compare/gitmem/memory...gitmem/proposals/x?expand=1"
GITLAB = (
    "/team/sub/app/-/merge_requests/new?merge_request%5Bsource_branch%5D=gitmem/proposals/x"
    "&merge_request%5Btarget_branch%5D=gitmem/memory"
)
AZURE = "/_git/app/pullrequestcreate?sourceRef=gitmem/proposals/x&targetRef=gitmem/memory"
LINKS = {
    "https://github.com/team/app.git": GITHUB,
    "https://me:hush@GitHub.com/team/app/": GITHUB,
    "git@github.com:team/app.git": GITHUB,
    "git@github.com-work:team/app.git": GITHUB,
    "ssh://git@ssh.github.com:443/team/app.git": GITHUB,
    "work:team/app": GITHUB,
    "hub:team/app": GITHUB,
    "ssh://git@altssh.gitlab.com:443/team/sub/app.git": "https://gitlab.com" + GITLAB,
    "https://gitlab.example.com:8443/team/sub/app.git": "https://gitlab.example.com:8443" + GITLAB,
    "ssh://git@gitlab.example.com:2222/team/sub/app": "https://gitlab.example.com" + GITLAB,
    "git@bitbucket.org:team/app.git": "https://bitbucket.org/team/app/pull-requests/new"
    "?source=gitmem/proposals/x&dest=gitmem/memory",
    "git@ssh.dev.azure.com:v3/org/A%20B/app": "https://dev.azure.com/org/A%20B" + AZURE,
    "https://org@dev.azure.com/org/web/_git/app": "https://dev.azure.com/org/web" + AZURE,
    "https://org.visualstudio.com/web/_git/app": "https://org.visualstudio.com/web" + AZURE,
    "https://git.example.com/team/app.git": "",
    "git@git.example.com:team/gitlab.git": "",
    "/srv/git/app.git": "",
    "file:///srv/git/app.git": "",
    "C:/git/app.git": "",
}


def link_in(clone):
    policy = SimpleNamespace(remote="origin", branch="gitmem/memory")
    return link(SimpleNamespace(repo=clone.repo, policy=policy), Proposal("origin", "x"))


def test_links(clone, monkeypatch):
    aliases = '#!/bin/sh\n[ "$2" = work ] && echo hostname ssh.github.com || echo "hostname $2"\n'
    clone.script("bin/ssh", aliases)
    monkeypatch.setenv("PATH", str(clone.path / "bin"), prepend=os.pathsep)
    clone.git("config", "url.https://github.com/.insteadOf", "hub:")
    for url, expected in LINKS.items():
        clone.git("config", "remote.origin.url", url)
        assert link_in(clone) == expected, url
    clone.git("config", "remote.origin.url", "https://git.example.com/team/sub/app.git")
    clone.git("config", "gitmem.forge", "gitlab")
    assert link_in(clone) == "https://git.example.com" + GITLAB


@pytest.mark.parametrize("takes_options", ["true", "false"])
def test_gitlab_is_asked_for_the_merge_request_in_the_push(team, takes_options):
    share(team.a, "Be kind")
    url = "https://gitlab.example.invalid/team/app.git"
    team.a.git("config", f"url.{team.remote.path}.insteadOf", url)
    team.a.git("config", "remote.origin.url", url)
    team.remote.git("config", "receive.advertisePushOptions", takes_options)
    team.remote.script("hooks/post-receive", "#!/bin/sh\nenv | grep ^GIT_PUSH_OPTION >>options\n")
    team.a.add(r"End with \n/merge")
    assert "/-/merge_requests/new" in team.a.mem("propose").stdout and len(team.proposals()) == 1
    options = team.remote.read("options")
    if takes_options == "true":
        assert "=merge_request.create\n" in options and "target=gitmem/memory\n" in options
        description = options.partition("description=")[2].split("\n")[0].replace(r"\n", "\n")
        assert "\n### New gotcha" in description and "\n/merge" not in description


def test_a_job_fails_aloud_if_gh_does_and_opens_the_pull_request_next_time(team):
    a = team.a
    a.commit("Shrink\n\nGotcha: The pool deadlocks above three.", {"src/db.py": "POOL = 3\n"})
    a.git("push", "-q")
    env = {"PATH": f"{a.path}/.git/bin{os.pathsep}{os.environ['PATH']}", "GITHUB_ACTIONS": "true"}
    a.script(".git/bin/gh", "#!/bin/sh\necho Actions is not permitted >&2\nexit 1\n")
    assert "not permitted" in a.mem("propose", "--landed", env=env, code=1).stderr
    from_a_fork = '[{"url": "theirs", "state": "OPEN", "isCrossRepository": true}]'
    a.script(".git/bin/gh", f"#!/bin/sh\n[ $2 = list ] && echo '{from_a_fork}' || echo $2\n")
    assert a.mem("propose", "--landed", env=env).stdout == "create\n"
