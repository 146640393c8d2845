"""The whole flow in repositories of every shape. `.ci/run` repeats this on the newest git."""

import re
import subprocess

import pytest

from tests.sandbox import HTTP, RETRIES, Clone

pytestmark = pytest.mark.slow

LESSON = "Idle sockets must close before the proxy's minute is up."
ODD_NAME = "src/a b/[id], 文档.py"
GIT = tuple(map(int, re.findall(r"\d+", subprocess.getoutput("git version"))[:2]))
UNUSUAL = {
    "diff.noprefix": "true",
    "diff.external": "false",
    "diff.renames": "copies",
    "log.showSignature": "true",
    "log.decorate": "full",
    "format.pretty": "oneline",
    "color.ui": "always",
    "core.autocrlf": "true",
    "core.safecrlf": "false",
    "grep.patternType": "perl",
    "grep.fullName": "true",
    "status.showUntrackedFiles": "no",
    "status.showStash": "true",
    "i18n.logOutputEncoding": "latin1",
    "fetch.prune": "true",
    "push.default": "nothing",
}


def start(path, *options):
    clone = Clone.create(path, *options)
    clone.commit("Start", {"src/http.py": HTTP, "far/away.py": "FAR = 1\n"})
    return clone


def whole_flow(clone):
    clone.mem("init")
    clone.commit(f"Close\n\nGotcha: {LESSON}", {ODD_NAME: "IDLE = 30\n"})
    assert LESSON in clone.rules() and clone.texts(ODD_NAME) == [LESSON]
    card = clone.add_retries()
    clone.mem("accept", "--all")
    if clone.git("remote"):
        clone.mem("push"), clone.mem("pull")
    assert [one["id"] for one in clone.json("search", "gateway", "--keyword")] == [card]
    clone.git("mv", "src/http.py", "src/web.py")
    clone.commit("Rename")
    assert '"/src/web.py"' in clone.rules()
    clone.replace("src/web.py", "= 3", "= 5")
    assert "in doubt" in clone.run("git", "commit", "-am", "Retry more").stderr
    assert RETRIES not in clone.rules() and clone.git("status", "--porcelain") == ""
    assert clone.json("why", "src/web.py:3")["commits"] and clone.json("log")
    clone.mem("distill", "--dry-run"), clone.mem("report"), clone.mem("doctor")
    clone.git("fsck", "--no-dangling")


@pytest.mark.parametrize("option", ["--object-format=sha256", "--ref-format=reftable"])
def test_other_formats(tmp_path, option):
    if "reftable" in option and GIT < (2, 45):
        pytest.skip("this git has no reftable")
    clone = start(tmp_path / "repo", option)
    Clone.create(tmp_path / "remote", "--bare", option)
    clone.git("remote", "add", "origin", str(tmp_path / "remote"))
    whole_flow(clone)


@pytest.mark.parametrize(
    "command",
    [
        "update-index --split-index",
        "sparse-checkout set --sparse-index src",
        "checkout -q --detach",
    ],
)
def test_other_indexes_and_a_detached_head(tmp_path, command):
    clone = start(tmp_path / "repo")
    far = clone.add("Far is one", "--anchor", "far/away.py:1")
    clone.git(*command.split())
    whole_flow(clone)
    assert clone.card(far)["verdict"] == "holds"


@pytest.mark.parametrize("option", ["--filter=blob:none", "--filter=tree:0", "--depth=1"])
def test_partial_and_shallow_clones(tmp_path, option):
    source = start(tmp_path / "source")
    source.commit("Move on", {"far/away.py": "FAR = 2\n"})
    source.git("config", "uploadpack.allowFilter", "true")
    whole_flow(source.clone(tmp_path / "repo", option))


def test_a_submodule_has_a_memory_of_its_own(tmp_path):
    outer, inner = start(tmp_path / "outer"), start(tmp_path / "inner")
    outer.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(inner.path), "sub")
    outer.commit("Add the submodule")
    whole_flow(Clone(outer.path / "sub"))
    outer.mem("sync")
    assert outer.texts("--all") == []


def test_in_the_middle_of_a_rebase(tmp_path):
    clone = start(tmp_path / "repo")
    clone.add_retries()
    clone.git("switch", "-qc", "feature")
    clone.commit(f"Close\n\nGotcha: {LESSON}", {"far/away.py": "FAR = 2\n"})
    clone.git("switch", "-q", "main"), clone.commit("Clash", {"far/away.py": "FAR = 3\n"})
    clone.mem("init")
    clone.git("rebase", "main", "feature", code=1)
    before = clone.git("status", "--porcelain")
    clone.mem("sync"), clone.add("Added mid-way")
    assert RETRIES in clone.rules() and clone.git("status", "--porcelain") == before
    clone.write({"far/away.py": "FAR = 2\n"}), clone.git("add", "-A")
    clone.git("rebase", "--continue", env={"GIT_EDITOR": "true"})
    assert LESSON in clone.rules()


def test_unusual_config_and_the_c_locale(tmp_path, monkeypatch):
    clone = start(tmp_path / "my repo's 家")
    for key, value in UNUSUAL.items():
        clone.git("config", key, value)
    monkeypatch.setenv("LC_ALL", "C")
    whole_flow(clone)


def test_mining_where_python_does_not_use_utf8(project):
    project.commit("Shrink\n\nGotcha: The café table is shared.", {"src/db.py": "POOL = 2\n"})
    project.run("git-mem", "sync", env={"LC_ALL": "C", "PYTHONUTF8": "0"})
    assert "The café table is shared." in project.rules()


@pytest.mark.parametrize("declared", [True, False])
def test_a_message_that_is_not_utf8(project, declared):
    project.write(
        {
            ".git/message": "Caf\xe9\n\nGotcha: The caf\xe9 table is shared.".encode("latin-1"),
            "src/db.py": "POOL = 2\n",
        }
    )
    project.git(
        *["-c", "i18n.commitEncoding=ISO-8859-1"] * declared, "commit", "-qaF", ".git/message"
    )
    project.mem("sync")
    assert project.texts() == ["The café table is shared."]


def test_a_file_name_that_is_not_utf8(project):
    project.commit(f"Close\n\nGotcha: {LESSON}", {"src/caf\udce9.py": "IDLE = 30\n"})
    project.add_retries()
    for command in ("sync", "list --all", "verify", "report", "export", "distill --emit"):
        project.mem(*command.split())
    assert RETRIES in project.rules()
