"""What users stored with each release opens whole, and what it installed keeps working."""

import json
import subprocess
import sys
import tarfile
from io import BytesIO
from pathlib import Path

import pytest

from tests.sandbox import HTTP, RETRIES, Clone, Team

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]
RELEASES = {
    "0.1.0": "c4ea2bf88eae9f2c25e8878a06adcd02cd3e5352",
    "0.2.0": "07466f52f6a311f4c6a4a4b631377105d7da2896",
}
LABELLED = "The driver deadlocks when `POOL` is above three."
# The `git-mem` that pip writes, with the place of the package filled in.
SCRIPT = """\
#!{python} -S
import sys
sys.path[:0] = [{package!r}, {libraries!r}]
from gitmem.cli import main
sys.exit(main())
"""


@pytest.fixture(scope="module", params=RELEASES)
def release(tmp_path_factory, request):
    commit = RELEASES[request.param]
    done = subprocess.run(["git", "-C", ROOT, "archive", commit], capture_output=True)
    if done.returncode:
        pytest.skip("this copy of gitmem lacks its history")
    folder = tmp_path_factory.mktemp("release")
    with tarfile.open(fileobj=BytesIO(done.stdout)) as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Put a package behind the one `git-mem` on PATH, as an upgrade in place does."""
    import yaml

    def put(package):
        libraries = str(Path(yaml.__file__).parents[1])
        text = SCRIPT.format(python=sys.executable, package=str(package), libraries=libraries)
        Clone(tmp_path).script("bin/git-mem", text)

    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")
    return put


def mem(clone, *words, **options):
    return clone.run("git-mem", *words, **options).stdout


def stored(clone):
    tiers = (f"--tier={tier}" for tier in ("project", "personal", "user", "session"))
    cards = json.loads(mem(clone, "export", *tiers))
    return {card["id"]: card for card in cards}


def essence(cards):
    """Less what storing a card anew may change: the miner's mark, and an anchor's context."""
    return {
        card["id"]: card
        | {"miner": 0, "anchors": {(a["path"], a["code"]) for a in card.get("anchors", ())}}
        for card in cards
    }


def standing(clone):
    keys = ("tier", "review", "verdict", "live")
    return {
        c["id"]: [c[key] for key in keys] for c in json.loads(mem(clone, "list", "--all", "--json"))
    }


@pytest.mark.parametrize("store", ["branch", "notes"])
def test_every_kind_of_card_survives_an_upgrade(project, tmp_path, release, install, store):
    install(release)
    team = Team(project, tmp_path)
    clone = team.a
    mem(clone, "init", "--store", store)

    def add(*words):
        return json.loads(mem(clone, "add", *words, "--json"))[0]["id"]

    shared, edited = add(RETRIES, "--anchor", "src/http.py:3"), add("Use UTC", "--path", "src/")
    mem(clone, "accept", "--all"), mem(clone, "push")
    if store == "branch":
        declined = add("Declined in review", "--path", "README.md")
        mem(clone, "propose", declined)
        team.review(lambda reviewer: reviewer.write({f".claude/memory/{declined}.yaml": None}))
        mem(clone, "pull")
    mem(clone, "accept", add("Accepted, and not pushed", "--path", "src/db.py"))
    mem(clone, "edit", edited, "--why", "Servers are in three zones")
    masked = add("The header is spelled so", "--anchor", "src/http.py:15-16", "--path", "src/")
    mem(clone, "promote", add("Made private", "--path", "src/"), "--to", "personal")
    mem(clone, "forget", add("Forgotten", "--path", "src/"))
    for tier in ("project", "personal", "user", "session"):
        add(f"A {tier} card, 含中文", "--tier", tier)
    clone.commit(f"Shrink the pool\n\nGotcha: {LABELLED}", {"src/db.py": "POOL = 3\n"})
    if store == "branch":
        mem(clone, "propose", add("Waiting for review", "--path", "README.md"), "--name", "open")
    cards, states = stored(clone), standing(clone)
    (tmp_path / "old.json").write_text(mem(clone, "export"), "utf-8")
    assert len(cards) == 11 + (2 if store == "branch" else 0) and LABELLED in clone.rules()

    install(ROOT)
    assert stored(clone) == cards and standing(clone) == states
    mem(clone, "sync")
    assert essence(stored(clone).values()) == essence(cards.values())
    assert standing(clone) == states
    for text in (RETRIES, LABELLED, "three zones", "not pushed"):
        assert text in clone.rules()
    assert "Forgotten" in mem(clone, "log") and "Forgotten" not in clone.git("log", "-p", "--all")

    clone.write(
        {"src/http.py": HTTP.replace("= 3", "= 5").replace('["Location"]', "[ 'Location' ]")}
    )
    assert standing(clone)[masked] == states[masked]
    said = clone.run("git", "commit", "-am", "Retry more\n\nGotcha: `MAX_RETRIES` is 5 for tests.")
    assert (
        shared[:7] in said.stderr
        and "5 for tests" in clone.rules()
        and RETRIES not in clone.rules()
    )
    hooks = json.loads(clone.read(".claude/settings.local.json"))["hooks"]
    command = hooks["SessionStart"][0]["hooks"][0]["command"]
    brief = clone.run("sh", "-c", command, stdin="{}").stdout
    assert "A session card" in brief and "A personal card" in brief
    mem(clone, "push"), mem(team.b, "init", "--no-claude")
    assert "not pushed" in team.b.rules()

    other = project.clone(tmp_path / "other")
    other.mem("import", str(tmp_path / "old.json"))
    imported = (card for card in stored(other).values() if card["tier"] == "project")
    assert essence(imported) == essence(json.loads((tmp_path / "old.json").read_text("utf-8")))
    assert other.card(shared)["verdict"] == "holds"
    # This clone lacks the lesson's commit, so cannot mine it again, but it is the author's word.
    other.write({"src/db.py": "POOL = 3\n"}), other.git("remote", "remove", "origin")
    other.mem("sync")
    assert LABELLED in other.rules()
    mem(clone, "uninstall")
    assert not any(b"gitmem" in path.read_bytes() for path in clone.path.glob(".git/hooks/*"))
    assert not (clone.path / ".claude").exists()


@pytest.mark.parametrize("release", ["0.2.0"], indirect=True)
def test_a_teammate_on_an_older_release_keeps_a_card_s_patterns(team, tmp_path, release, install):
    rule = {"kind": "integer", "nthChild": {"position": 1, "reverse": True}}
    checks = ({"match": "POOL = ", "unless": "3$"}, {"language": "python", "rule": rule})
    cards = [{"text": "Pools are small", "check": checks[0], "trigger": "^POOL"}]
    cards += [{"text": "Name each number", "check": checks[1]}]
    team.a.add_many([card | {"paths": ["src/"]} for card in cards])
    ids = {card["text"]: card["id"] for card in team.a.json("list")}
    team.a.mem("scan", ids["Pools are small"], "--dismiss", "src/db.py:1", "--why", "Measured")
    team.a.mem("accept", "--all"), team.a.mem("push")
    before = {key: team.a.json("show", key) for key in ids.values()}

    install(release)
    mem(team.b, "pull")
    for key in ids.values():
        mem(team.b, "edit", key, "--why", "An older release wrote this")
    mem(team.b, "accept", "--all")
    team.a.mem("edit", ids["Pools are small"], "--trigger", "^POOL ")
    team.a.mem("accept", "--all"), team.a.mem("push")
    mem(team.b, "pull"), mem(team.b, "push")  # It merges the two edits.

    team.a.mem("pull")
    before[ids["Pools are small"]]["trigger"] = "^POOL "
    for key, card in before.items():
        now = team.a.json("show", key)
        assert now["why"] == "An older release wrote this" and now["live"]
        assert all(now.get(name) == card.get(name) for name in ("check", "trigger", "dismissed"))


@pytest.mark.parametrize("release", ["0.2.0"], indirect=True)
def test_drafts_that_an_older_release_writes_later_are_taken_in(project, release, install):
    project.add("Pools are small", "--path", "src/db.py", "--tag", "new")
    install(release)
    mem(project, "add", "Pools are small", "--path", "src/db.py", "--why", "Memory is short")
    mem(project, "add", "Use UTC", "--path", "src/http.py")
    cards = {card["text"]: (card["why"], card["tags"]) for card in project.json("list")}
    assert cards == {"Pools are small": ("Memory is short", ["new"]), "Use UTC": ("", [])}
