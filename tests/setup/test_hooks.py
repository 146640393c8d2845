import json
import os
import re
import shutil
import sys
import tomllib
from pathlib import Path

import pytest
import yaml

from gitmem.setup.git_hooks import HOOKS, lines_to_add, run_by_a_manager
from tests.sandbox import HTTP, RETRIES, card_file

LESSON = "Idle sockets must close before the proxy's minute is up."
TEACHING = f"Close idle sockets\n\nGotcha: {LESSON}"
IDLE = {"src/db.py": "POOL = 4\nIDLE = 30\n"}
MORE_RETRIES = {"src/http.py": HTTP.replace("= 3", "= 5")}


@pytest.fixture
def hooked(project):
    project.mem("init", "--no-claude")
    return project


def point_hooks_at(clone, program):
    for name in HOOKS:
        path = f".git/hooks/{name}"
        clone.write(
            {path: re.sub("(?m)^gitmem_program=.*", f"gitmem_program={program}", clone.read(path))}
        )


def bare_path():
    return {"PATH": os.path.dirname(shutil.which("git")) + os.pathsep + os.defpath}


def test_a_commit_from_a_gui_client_is_mined(hooked):
    hooked.write(IDLE)
    hooked.git("commit", "-qam", TEACHING, env=bare_path())
    assert LESSON in hooked.rules() and hooked.git("status", "--porcelain") == ""


def test_rules_follow_checkout_merge_and_a_new_worktree(project, tmp_path):
    project.mem("init")
    project.git("switch", "-qc", "feature")
    project.commit(TEACHING, IDLE)
    project.git("switch", "-q", "main")
    assert project.rules() == ""
    project.git("merge", "-q", "feature")
    assert LESSON in project.rules()
    project.git("worktree", "add", "-q", str(tmp_path / "linked"), "feature")
    linked = type(project)(tmp_path / "linked")
    assert LESSON in linked.rules() and "SessionStart" in linked.read(".claude/settings.local.json")
    assert linked.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("arguments", "warns"),
    [(["-a"], True), (["src/http.py"], True), (["README.md"], False), (["--allow-empty"], False)],
)
def test_the_warning_is_about_exactly_what_is_committed(hooked, arguments, warns):
    hooked.add_retries()
    hooked.write(MORE_RETRIES | {"README.md": "More\n"})
    done = hooked.run("git", "commit", "-m", "Change", *arguments)
    assert ("in doubt" in done.stderr) == warns
    assert hooked.git("diff", "--cached", "--name-only") == ""


def test_an_aborted_commit_changes_nothing_and_leaves_no_card(hooked):
    hooked.write(IDLE)
    hooked.git("add", "-A")
    hooked.write({"src/db.py": "POOL = 1\n"})
    before = hooked.files(), hooked.git("ls-files", "-s")
    hooked.git("commit", "-e", "-m", TEACHING, env={"GIT_EDITOR": "false"}, code=1)
    assert (hooked.files(), hooked.git("ls-files", "-s")) == before
    hooked.commit("Something else")
    assert hooked.texts("--all") == []


@pytest.mark.parametrize("program", ["/absent/git-mem", "/bin/false"])
def test_a_missing_or_broken_gitmem_never_costs_a_commit(hooked, program):
    point_hooks_at(hooked, program)
    done = hooked.run("git", "commit", "-q", "--allow-empty", "-m", "Go", env=bare_path())
    assert done.stderr == ""


@pytest.mark.parametrize(
    ("command", "most"),
    [(("rebase", "-q", "main", "feature"), 3), (("cherry-pick", "main..feature"), 1)],
)
def test_python_does_not_start_for_each_commit_that_is_replayed(project, tmp_path, command, most):
    project.git("switch", "-qc", "feature")
    project.commit(TEACHING, IDLE)
    for number in range(8):
        project.commit(f"Step {number}", {"steps.txt": f"{number}\n"})
    project.git("switch", "-q", "main")
    project.commit("Other work", {"README.md": "More\n"})
    project.mem("init", "--no-claude")
    project.git("worktree", "add", "-q", str(tmp_path / "linked"))
    linked, calls = type(project)(tmp_path / "linked"), tmp_path / "calls"
    project.script(".git/counting", f'#!/bin/sh\necho "$@" >>{calls}\nexec git-mem "$@"\n')
    point_hooks_at(project, project.path / ".git/counting")
    linked.git("switch", "-qc", "same-commit")
    assert not calls.exists()
    linked.git(*command)
    assert len(calls.read_text().splitlines()) <= most
    assert LESSON in linked.rules() and linked.texts("--all") == [LESSON]


def test_installing_twice_then_uninstalling_restores_every_byte(project):
    project.script("scripts/dispatch", '#!/bin/sh\necho "linked $(basename "$0")" >>.git/ran\n')
    project.write({".mcp.json": '{"mcpServers": {"other": {"command": "x"}}}'})
    project.commit("Tools")
    project.script(".git/hooks/pre-commit", "#!/bin/sh -e\necho shell >>.git/ran\nexit 0\n")
    project.script(
        ".git/hooks/post-commit", f"#!{sys.executable}\nopen('.git/ran', 'a').write('python\\n')\n"
    )
    project.script(".git/hooks/post-merge", "#!/bin/sh\n")
    (project.path / ".git/hooks/post-checkout").symlink_to("../../scripts/dispatch")
    project.write(
        {".claude/settings.local.json": '{\n\t"hooks": {"Stop": []}, "env": {"A": "1"}\n}'}
    )

    def state():
        kept = (".git/hooks", ".git/info", ".git/config")
        return {
            n: data
            for n, data in project.files(git_too=True).items()
            if n.startswith(kept) or ".git/" not in n
        }

    before = state()
    project.mem("init")
    once = state()
    project.mem("init")
    assert state() == once and project.mem("doctor").stdout == ""
    assert str(Path(sys.executable).parent) not in project.read(".mcp.json")
    project.write(IDLE)
    project.git("commit", "-qm", TEACHING, "src")
    project.git("switch", "-qc", "other")
    assert project.read(".git/ran").splitlines() == ["shell", "python", "linked post-checkout"]
    assert LESSON in project.rules()
    project.mem("uninstall")
    assert state() == before | {"src/db.py": IDLE["src/db.py"].encode()}
    assert (project.path / ".git/hooks/post-checkout").is_symlink() and project.texts() == [LESSON]


def test_an_existing_hook_can_still_refuse_a_commit(project):
    project.script(".git/hooks/pre-commit", f"#!{sys.executable}\nraise SystemExit(1)\n")
    project.mem("init")
    project.git("commit", "--allow-empty", "-m", "No", code=1)


def test_init_leaves_git_status_clean_and_unparsable_settings_alone(project):
    project.mem("init")
    assert project.git("status", "--porcelain") == ""
    project.write({".claude/settings.local.json": "{broken"})
    assert "left alone" in project.mem("init").stderr + project.mem("uninstall").stderr
    assert project.files().keys() == {
        ".claude/settings.local.json",
        "README.md",
        "src/db.py",
        "src/http.py",
    }


def test_claude_s_hooks_are_silent_once_gitmem_is_gone(project):
    project.mem("init")
    [group] = json.loads(project.read(".claude/settings.local.json"))["hooks"]["UserPromptSubmit"]
    done = project.run("sh", "-c", group["hooks"][0]["command"].replace("git-mem", "git-gone"))
    assert done.stdout + done.stderr == ""


def test_with_husky_the_printed_lines_work_and_doctor_asks_for_them(project):
    project.git("config", "core.hooksPath", ".husky/_")
    for name in HOOKS:
        project.script(
            f".husky/_/{name}", f'#!/bin/sh\ntest ! -f .husky/{name} || sh -e .husky/{name} "$@"\n'
        )
    before = project.files()
    said = project.mem("init", "--no-claude").stderr
    assert project.files() == before and "never runs" in project.mem("doctor", code=1).stdout
    project.write(
        {f".husky/{name}": line for name, line in re.findall(r"(?m)^  ([\w-]+): (.*)", said)}
    )
    project.mem("doctor")
    project.commit(TEACHING, IDLE)
    assert LESSON in project.rules()


@pytest.mark.parametrize(
    ("name", "load"),
    [
        ("lefthook.yml", yaml.safe_load),
        (".config/lefthook.toml", tomllib.loads),
        (".lefthook-local.jsonc", json.loads),
    ],
)
def test_with_lefthook_it_prints_jobs_in_the_same_format_and_then_finds_them(project, name, load):
    project.write({name: ""})
    printed = lines_to_add(project.repo).partition("\n")[2]
    assert load(printed).keys() == HOOKS.keys()
    assert '"{1} {3}"' in load(printed)["post-checkout"]["commands"]["gitmem"]["run"]
    project.write({name: "// Ours\n" * name.endswith("jsonc") + printed})
    for hook in HOOKS:
        project.script(f".git/hooks/{hook}", f'#!/bin/sh\nlefthook run {hook} "$@"\n')
    assert run_by_a_manager(project.repo) == tuple(HOOKS) and lines_to_add(project.repo) == ""


def test_doctor_prints_fixes_that_work(hooked):
    hooked.add_retries()
    (hooked.path / ".git/hooks/post-merge").chmod(0o644)
    hooked.script(".git/hooks/post-commit", "#!/bin/sh\n")
    shutil.rmtree(hooked.path / ".claude")
    found = hooked.json("doctor", code=1)
    assert len(found) == 3
    for fault in found:
        hooked.run("sh", "-c", re.search("`(.*?)`", fault["fix"])[1])
    hooked.mem("doctor")


def test_the_memory_branch_checked_out_is_neither_mined_nor_moved(hooked, tmp_path):
    hooked.mem("accept", hooked.add_retries())
    hooked.git("worktree", "add", "-q", str(tmp_path / "cards"), "gitmem/memory")
    cards = type(hooked)(tmp_path / "cards")
    tip = cards.commit(
        "Add a card\n\nGotcha: Not a lesson.", {card_file("kind"): "text: Be kind\n"}
    )
    cards.mem("sync")
    assert cards.git("status", "--porcelain", "--ignored") == ""
    assert "checked out" in hooked.mem("accept", hooked.add("Pools are small"), code=2).stderr
    assert hooked.git("rev-parse", "gitmem/memory") == tip
    assert hooked.texts("--all") == ["Be kind", RETRIES, "Pools are small"]


def test_a_code_branch_cannot_be_the_memory_branch(project):
    project.git("branch", "release")
    project.commit("Settings", {".claude/gitmem.yaml": "branch: release\n"})
    assert "holds code" in project.mem("add", "Be kind", code=2).stderr


def test_the_pre_commit_framework(project):
    manifest = Path(__file__).parents[2] / ".pre-commit-hooks.yaml"
    project.run("pre-commit", "validate-manifest", str(manifest))
    # The same hooks, run from this installation rather than a new one.
    hooks = [hook | {"language": "system"} for hook in yaml.safe_load(manifest.read_text())]
    project.commit(
        "Hooks",
        {".pre-commit-config.yaml": yaml.dump({"repos": [{"repo": "local", "hooks": hooks}]})},
    )
    project.run("pre-commit", "install")
    card_id = project.add_retries()
    project.mem("accept", card_id)
    project.commit(TEACHING, IDLE)
    project.write(MORE_RETRIES)
    assert "puts 1 card in doubt" in project.run("git", "commit", "-am", "Retry more").stderr
    assert LESSON in project.rules()
    project.on_memory_branch({card_file(card_id): "text: Edited by hand\n"})
    assert "Edited by hand" in project.texts()


def test_hooks_survive_a_later_pre_commit_install(hooked):
    hooked.commit("Hooks", {".pre-commit-config.yaml": "repos: []\n"})
    hooked.run("pre-commit", "install")
    hooked.mem("init", "--no-claude")
    hooked.add_retries()
    hooked.write(MORE_RETRIES)
    assert hooked.run("git", "commit", "-am", "Retry more").stderr.count("in doubt") == 1
    hooked.mem("uninstall")
    assert not any(b"gitmem" in path.read_bytes() for path in hooked.path.glob(".git/hooks/*"))


def test_the_user_s_own_server_and_skill_of_that_name_are_left_alone(project):
    own = {
        ".mcp.json": '{"mcpServers": {"gitmem": {"command": "other"}}}',
        ".claude/skills/gitmem/SKILL.md": "Mine\n",
    }
    project.write(own)
    before = project.files()
    assert "another server" in project.mem("init").stderr
    assert "enabledMcpjsonServers" not in project.read(".claude/settings.local.json")
    assert project.files().items() >= before.items()
    project.mem("uninstall")
    assert project.files() == before


def test_a_commit_that_can_teach_nothing_is_left_for_the_next_run(hooked):
    hooked.write(IDLE)
    log = hooked.run("git", "commit", "-qam", "Fix the pool", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert log.stderr.count(" gitmem.project\n") == 1
    synced = hooked.json("sync")
    assert (synced["read"], synced["fixes_guarded"]) == (1, 1)


def test_a_commit_that_skipped_its_first_hook_still_updates_the_rules(hooked):
    hooked.add_retries()
    hooked.commit("Idle", IDLE)
    hooked.commit("More retries", MORE_RETRIES, "--no-verify")
    assert RETRIES not in hooked.rules()


def test_a_commit_that_was_given_up_does_not_vouch_for_the_next(hooked):
    hooked.add_retries()
    hooked.write(IDLE)
    hooked.run("git", "commit", "-am", "", code=1)
    hooked.commit("More retries", MORE_RETRIES, "--no-verify")
    assert RETRIES not in hooked.rules()


def test_an_edit_by_a_later_step_of_the_hook_is_seen(hooked):
    hooked.add_retries()
    step = "cp .git/new.py src/http.py && git add src/http.py\n"
    hook = hooked.read(".git/hooks/pre-commit") + step
    hooked.write({".git/hooks/pre-commit": hook, ".git/new.py": MORE_RETRIES["src/http.py"]})
    hooked.commit("Explain", {"src/http.py": f"{HTTP}# The end\n"})
    assert "= 5" in hooked.git("show", "HEAD:src/http.py") and RETRIES not in hooked.rules()


def test_a_tie_between_files_is_told_as_soon_as_it_is_committed(hooked):
    tie = "# Keep this in sync with MAX_RETRIES in src/http.py.\nRETRIES = 3\n"
    hooked.commit("Retry too", {"src/db.py": f"POOL = 4\n{tie}"})
    assert "src/http.py" in hooked.rules()
