"""Write the CI jobs that check pull requests and propose the lessons that have landed."""

import json
import os
import re
import shlex
from importlib import metadata
from urllib.request import url2pathname

from gitmem.errors import GitmemError
from gitmem.files import inside, read_inside, write_atomically
from gitmem.git.repo import Repo
from gitmem.git.trees import Changes
from gitmem.project import Project
from gitmem.render.templates import shipped_text
from gitmem.store.card_ref import Snapshot
from gitmem.store.intake import fast_forward
from gitmem.store.layout import founding_files
from gitmem.store.location import NOTES_REF
from gitmem.team.forge import site_of
from gitmem.team.proposals import PROPOSE_JOBS

# For each forge, the path and template of the checks on code, the proposal, and those on cards.
_JOBS = {
    "github": (
        (".github/workflows/gitmem.yml", "code-workflow.yml"),
        (PROPOSE_JOBS["github"], "propose-workflow.yml"),
        (".github/workflows/gitmem-memory.yml", "memory-workflow.yml"),
    ),
    "gitlab": (
        (".gitlab/gitmem.yml", "gitlab-code-workflow.yml"),
        (PROPOSE_JOBS["gitlab"], "gitlab-propose-workflow.yml"),
        (".gitlab-ci.yml", "gitlab-memory-workflow.yml"),
    ),
}
_PERMISSION = {
    "github": "In Settings > Actions > General, allow GitHub Actions to create pull requests.",
    "gitlab": "Put an access token with write_repository in the CI/CD variable GITMEM_TOKEN: "
    "protected, masked, and for the environment gitmem.",
}
_GITLAB_PIPELINE = ".gitlab-ci.yml"
_MAX_BYTES = 5_000_000


def write_workflows(project: Project, forge: str, chosen_source: str | None) -> list[str]:
    """Returns what the user should be told. In a file that exists, only a chosen source is set."""
    source, root, policy = chosen_source or installed_from(), project.repo.root, project.policy
    if not re.fullmatch(r"[\w+.:/@#=&~%-]*", source) or re.match(r"[^/]*//[^/]*@", source):
        raise GitmemError("--ci-source must be a plain URL that pip can install, with no login")
    pipeline = _read(root, _GITLAB_PIPELINE) or b""
    values = {
        # Written out, since a fork's pull request gets none of the repository's variables.
        "SOURCE": json.dumps(source),
        "MEMORY_BRANCH": json.dumps(policy.branch),
        "DEFAULT_BRANCH": json.dumps(policy.default_branch or "main"),
        "DEFAULT_BRANCH_WORD": shlex.quote(policy.default_branch or "main"),
        # Any pipeline has the stage .post, but one that has nothing else does not run.
        "STAGE": ".post" if re.search(rb"(?m)^stages:", pipeline) else "test",
        "PIPELINE": _pipeline_to_join(pipeline),
    }

    def content(template: str, old: bytes | None) -> bytes:
        if old is None:  # Jinja's braces are GitHub's too, so these files have plain markers.
            return re.sub(r"@([A-Z_]+)@", lambda m: values[m[1]], shipped_text(template)).encode()
        line = rb"(?m)^( +GITMEM_SOURCE: )[^\r\n]*"
        return re.sub(line, rb"\1" + values["SOURCE"].encode(), old) if chosen_source else old

    *on_code, (memory_path, memory_template) = _JOBS[forge]
    has_branch = policy.ref != NOTES_REF
    jobs = on_code if has_branch else on_code[:1]
    notes = [_write(root, path, content(template, _read(root, path))) for path, template in jobs]
    includes = "".join(f"\n  - local: {p}" for p, _ in jobs if p.encode() not in pipeline)
    if forge == "gitlab" and includes and pipeline:
        notes.append(f"Add to {_GITLAB_PIPELINE}:\ninclude:{includes}")
    elif forge == "gitlab" and includes:
        notes.append(_write(root, _GITLAB_PIPELINE, f"include:{includes}\n".encode()))

    def plan(snapshot: Snapshot) -> Changes:
        tip = snapshot.commit
        old = project.repo.objects.read(f"{tip}:{memory_path}") if tip else None
        new = content(memory_template, old)
        return {} if new == old else founding_files(project.store, tip) | {memory_path: new}

    if has_branch:
        fast_forward(project.store)
        if project.store.accepted.update(plan, "Check memory pull requests in CI"):
            notes.append(f"Put {memory_path} on {policy.branch}: run `git mem push`.")
        notes.append(_PERMISSION[forge])
    if b'GITMEM_SOURCE: ""' in (_read(root, jobs[0][0]) or b""):
        again = f"`git mem init --ci {forge} --ci-source URL`"
        notes.append(f"The jobs need a git+https URL to install gitmem from: run {again}.")
    return notes


def _pipeline_to_join(settings: bytes) -> str:
    """A GitLab job in the other kind of pipeline would start a second one for each push."""
    code = re.sub(rb"(?m)(?:^|\s)#.*", b"", settings)
    if re.search(rb"merge_request_event|merge_requests|CI_MERGE_REQUEST_I?ID", code):
        return '$CI_PIPELINE_SOURCE == "merge_request_event"'
    return "$CI_COMMIT_BRANCH"


def _read(root: str, path: str) -> bytes | None:
    return read_inside(root, path, _MAX_BYTES)


def _write(root: str, path: str, data: bytes) -> str:
    if data == _read(root, path):
        return f"{path} exists already, and was left alone."
    os.makedirs(os.path.dirname(inside(root, path)), exist_ok=True)
    write_atomically(inside(root, path), data)
    return f"Wrote {path}: commit it."


def installed_from() -> str:
    """The web address that this copy was installed or cloned from, pinned; empty if it has none."""
    recorded = json.loads(metadata.distribution("git-mem").read_text("direct_url.json") or "{}")
    url, commit = recorded.get("url", ""), recorded.get("vcs_info", {}).get("commit_id")
    folder = url2pathname(url.removeprefix("file://"))
    if "dir_info" in recorded and os.path.exists(os.path.join(folder, ".git")):
        clone = Repo.discover(folder)
        url, commit = site_of(clone, "origin").url, clone.merge_base("HEAD", "origin/HEAD")
    return f"git+{url}@{commit}" if commit and re.match("https://[^/@]+/", url) else ""
