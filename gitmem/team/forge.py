"""Tell which service hosts a remote, and open a proposal's pull request there."""

import json
import re
import subprocess
from typing import NamedTuple
from urllib.parse import quote

from gitmem.errors import GitmemError
from gitmem.git.config import expanded_url
from gitmem.git.repo import Repo
from gitmem.programs import find_program
from gitmem.project import Project
from gitmem.team.description import describe
from gitmem.team.proposals import Proposal

_URL = (
    r"(?:(?P<scheme>[\w+]+)://(?:[^/]*@)?(?P<host>\w[\w.-]*)(?P<port>:\d+)?/"
    r"|(?:[^/:]*@)?(?P<ssh_host>\w[\w.-]+):/?(?!/))(?P<path>.+?)(?:\.git)?/*"
)
# Other names for the public services, over ssh: `ssh.github.com`, `github.com-work`.
_PUBLIC = r"(?:[\w-]+\.)?(github\.com|gitlab\.com|bitbucket\.org|codeberg\.org)(?:[-_][\w-]*)?"
_AZURE_SSH = r"(?:ssh\.dev\.azure|vs-ssh\.visualstudio)\.com[\w-]*/v3/([^/]+/[^/]+)/([^/]+)"
_HOSTS = {
    "github": r"github\..+|.+\.ghe\.com",
    "gitlab": r"(?:.+\.)?gitlab[\w-]*\..+",
    "gitea": r"codeberg\.org|(?:gitea|forgejo)\..+",
    "bitbucket": r"bitbucket\.org",
    "azure": r"dev\.azure\.com|.+\.visualstudio\.com",
}
# Windows takes 32,767 characters in a command line, and quoting can double a description.
_PUSH_OPTION_BYTES = 15_000
_COMPARE = "{team}/compare/{base}...{owner}{branch}"
_NEW_REQUEST = {
    "github": _COMPARE + "?expand=1",
    "gitea": _COMPARE,
    "gitlab": "{source}/-/merge_requests/new"
    "?merge_request%5Bsource_branch%5D={branch}&merge_request%5Btarget_branch%5D={base}",
    "bitbucket": "{source}/pull-requests/new?source={branch}&dest={base}",
    "azure": "{source}/pullrequestcreate?sourceRef={branch}&targetRef={base}",
}


class Site(NamedTuple):
    forge: str = ""  # Empty if the host is unknown.
    url: str = ""  # The repository's page.


def site_of(repo: Repo, remote: str | None) -> Site:
    """`git@github.com-work:team/app.git` gives `github` and `https://github.com/team/app`."""
    chosen = repo.config.get("gitmem.forge", "").lower()
    if chosen and chosen not in _HOSTS:
        raise GitmemError(f"gitmem.forge must be one of {', '.join(_HOSTS)}")
    if not remote:
        return Site()
    written = _parse(repo.config.get(f"remote.{remote}.url", ""), repo)
    site = written if written.forge else _parse(expanded_url(repo, remote), repo)
    site = site if site.url else written
    return site._replace(forge=site.forge or chosen) if site.url else site


def _parse(url: str, repo: Repo) -> Site:
    if not (found := re.fullmatch(_URL, url)):
        return Site()
    host, path = (found["host"] or found["ssh_host"]).lower(), found["path"]
    scheme, port = found["scheme"], found["port"] or ""
    if scheme not in ("http", "https"):  # The port for ssh says nothing of the one for pages.
        scheme, port, host = "https", "", _behind_alias(host, repo)
    if azure := re.fullmatch(_AZURE_SSH, f"{host}/{path}"):
        host, path = "dev.azure.com", f"{azure[1]}/_git/{azure[2]}"
    forge = next((name for name, hosts in _HOSTS.items() if re.fullmatch(hosts, host)), "")
    return Site(forge, f"{scheme}://{host}{port}/{quote(path, '/%')}")


def _behind_alias(host: str, repo: Repo) -> str:
    """`ssh -G` reads the user's settings and connects to nothing."""
    if not re.fullmatch(_PUBLIC, host) and (ssh := find_program("ssh")):
        named = re.search(r"(?m)^hostname (\S+)", _run(repo, [ssh, "-G", host]).stdout)
        host = named[1] if named else host
    return public[1] if (public := re.fullmatch(_PUBLIC, host)) else host


def link(project: Project, proposal: Proposal) -> str:
    """The page on which to open the pull request by hand; empty if the host is unknown."""
    team, source = (site_of(project.repo, r) for r in (project.policy.remote, proposal.remote))
    return _NEW_REQUEST.get(source.forge and team.forge, "").format(
        team=team.url,
        source=source.url,
        owner=_owner(team, source),
        branch=quote(proposal.branch),
        base=quote(project.policy.branch),
    )


def _owner(team: Site, source: Site) -> str:
    """What goes before the name of a branch that is in a fork."""
    return f"{source.url.split('/')[3]}:" if source.url and source != team else ""


def push_options(project: Project, proposal: Proposal) -> list[str]:
    """What makes GitLab open the merge request, or update the one that is open."""
    if site_of(project.repo, proposal.remote).forge != "gitlab":
        return []
    # GitLab reads `\n` as a line break, so a card's own `\n` gets an invisible joiner inside it.
    text = describe(project, proposal, _PUSH_OPTION_BYTES)
    text = text.replace("\\n", "\\\u2060n").replace("\n", "\\n")
    values = (f"target={project.policy.branch}", f"title={proposal.title}", f"description={text}")
    return [f"merge_request.{value}" for value in ("create", "remove_source_branch", *values)]


def open_with_gh(project: Project, proposal: Proposal, *, changed: bool = True) -> tuple[str, str]:
    """Open the pull request, or describe the open one anew. Gives its address, and gh's complaint.

    Both are empty where `gh` is of no use. If the proposal has not `changed`, a pull request that
    someone closed stays closed.
    """
    repo, base = project.repo, project.policy.branch
    team, source = (site_of(repo, remote) for remote in (project.policy.remote, proposal.remote))
    if team.forge not in ("github", "") or not (gh := find_program("gh")):
        return "", ""
    place = ["--repo", team.url.partition("://")[2]] if team.url else []
    asked = ["--head", proposal.branch, "--base", base, "--state", "all"]
    asked += ["--json", "url,state,headRefOid,isCrossRepository"]
    head, text = _owner(team, source) + proposal.branch, ["--title", proposal.title]
    for _ in range(2):  # Another run may open it between the question and the request.
        listed = _run(repo, [gh, "pr", "list", *asked, *place]).stdout
        found = json.loads(listed) if listed.startswith("[") else []
        # Anyone's fork may have a branch of the same name.
        found = [pull for pull in found if bool(pull.get("isCrossRepository")) == (source != team)]
        address = next((p["url"] for p in found if p.get("state", "OPEN") == "OPEN"), "")
        if not (changed or address) and any(p.get("headRefOid") == proposal.tip for p in found):
            return "", ""
        action = ["edit", address] if address else ["create", "--base", base, "--head", head]
        command = [gh, "pr", *action, *text, "--body-file", "-", *place]
        if not (done := _run(repo, command, describe(project, proposal))).returncode:
            return address or done.stdout.strip() or "opened with gh", ""
    return address, done.stderr.strip()


def _run(repo: Repo, command: list[str], text: str = "") -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command, cwd=repo.root, input=text, capture_output=True, encoding="utf-8", errors="replace"
    )
