"""Drive the real Codex, Copilot and Gemini against loopback mocks. Sessions are slow, so few."""

import shutil

import pytest

from tests.agents import real_clients
from tests.sandbox import HTTP

pytestmark = pytest.mark.skipif(not real_clients.FOLDER, reason="GITMEM_TEST_CLIENTS is not set")
CHECK = "    if not request.body:\n        return None\n"
FIXED = HTTP.replace("    for attempt", CHECK + "    for attempt")
REMOVAL = "".join(f"-{line}\n" for line in CHECK.splitlines())
PATCH = f"*** Begin Patch\n*** Update File: src/http.py\n@@\n{REMOVAL}*** End Patch\n"
# Each client's calls: to read a file, run a command, and take the fix out.
TOOLS = {
    "codex": (
        lambda path: ("exec_command", {"cmd": f"sed -n 1,80p '{path}'"}),
        lambda command: ("exec_command", {"cmd": command}),
        lambda path: ("apply_patch", PATCH),
    ),
    "copilot": (
        lambda path: ("view", {"path": path}),
        lambda command: ("bash", {"command": command, "description": "Run"}),
        lambda path: ("edit", {"path": path, "old_str": CHECK, "new_str": ""}),
    ),
    "gemini": (
        lambda path: ("read_file", {"file_path": path}),
        lambda command: ("run_shell_command", {"command": command}),
        lambda path: (
            "replace",
            {"file_path": path, "old_string": CHECK, "new_string": "", "instruction": "Cut"},
        ),
    ),
}
CARDS = {
    "Pools stay small": ["--path", "src/db.py"],
    "Mind the route": ["--path", "app/[id]/a b.tsx"],
    "Templates never block": ["--path", "*.html"],
    "The top page has no badges": ["--path", "/README.md"],
    "Library code never logs": ["--path", "lib/", "--path", "!lib/gen/"],
    "I prefer early returns": ["--path", "src/db.py", "--tier", "personal"],
    "Dates are in UTC": [],
    "I write British English": ["--tier", "user"],
}
EVERYWHERE = ("Dates are in UTC", "I write British English")
AT_CARDS = ("src/db.py", "app/[id]/a b.tsx", "web/a.html", "README.md", "lib/a.py")
ELSEWHERE = ("pkg/src/db.py", "pkg/README.md", "app/i/a b.tsx")


@pytest.mark.parametrize("agent", TOOLS)
def test_cards_arrive_once_at_their_files_and_the_guard_warns(project, home, agent):
    session, (read, run, unfix) = getattr(real_clients, agent), TOOLS[agent]
    project.commit("Grow", dict.fromkeys((*AT_CARDS, *ELSEWHERE, "lib/gen/b.py"), "x = 1\n"))
    fix = project.commit("fix: hang on an empty body", {"src/http.py": FIXED})
    project.mem("init", "--agent", agent)  # With Claude Code's files too, which Copilot reads.
    for text, options in CARDS.items():
        project.add(text, *options)
    project.add('"no such shard here" means the map is stale.', "--path", "*.sql")
    stop = {"text": "Logs are never appended to.", "check": {"command": "^echo ran"}}
    repeat = {"text": "Stores need a lock.", "paths": ["src/"], "check": {"match": "open_store"}}
    project.add_many([stop, repeat])
    forgotten, later = (project.add(text, "--path", "src/") for text in ("Use tabs", "Avoid gzip"))
    project.add_retries()
    project.commit("Raise", {"src/http.py": FIXED.replace("= 3", "= 5")})
    project.mem("forget", forgotten)
    assert "approved" in project.mem("doctor").stdout

    def reads(*names):
        return [read(str(project.path / name)) for name in names]

    mem, script = shutil.which("git-mem"), home / "change.sh"  # A login shell may reset PATH.
    script.write_text(f"({mem} forget {later}; {mem} add 'Sort imports' --path web/) >$0.log 2>&1")
    requests = session(
        project,
        *reads(*ELSEWHERE),
        run(f"sh {script}"),
        *reads(*AT_CARDS, *AT_CARDS[:2], "src/http.py"),
        unfix(str(project.path / "src/http.py")),
        run("echo no such shard here; exit 1"),
        *2 * [run(f"echo ran >>{home}/log")],
        run("echo open_store >>src/http.py"),
    )
    elsewhere, sent = requests[len(ELSEWHERE)], requests[-1]
    assert tuple(text for text in CARDS if text in elsewhere) == EVERYWHERE
    assert {text: sent.count(text) for text in CARDS} == dict.fromkeys(CARDS, 1)
    assert "Use tabs" not in sent and sent.count("Sort imports") == 1
    # Copilot has read its rules by the time that card is forgotten.
    assert ("Avoid gzip" in sent) == (f"their ids: {later[:7]}." in sent) == (agent == "copilot")
    assert sent.count("gitmem, on branch main") == sent.count("still true?") == 1
    assert sent.count(f"removes the fix {fix[:10]}") == 1
    assert stop["text"] in sent and (home / "log").read_text() == "ran\n"
    assert sent.count(repeat["text"]) == 1
    assert ("the map is stale" in sent) == (agent != "codex")
    assert "gitmem-distill" in sent and "memory_search" in sent
    assert project.git("status", "--porcelain") == "M src/http.py"
    assert "approved" not in project.mem("doctor").stdout


def test_codex_skips_hooks_that_are_not_approved_and_doctor_says_so(project):
    project.mem("init", "--agent", "codex"), project.add("Dates are in UTC")
    assert "Dates are in UTC" not in real_clients.codex(project, approved=False)[-1]
    assert "/hooks" in project.mem("doctor").stdout
