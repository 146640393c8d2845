"""Nothing that was set up stops working unnoticed, and no private text is in the work tree."""

import json

import pytest

from tests.sandbox import RETRIES


def test_an_agent_s_files_come_back_after_a_clean(project):
    project.mem("init")
    before = project.files()
    project.git("clean", "-qfdx")
    assert "does not call gitmem" in project.mem("status").stdout
    said = project.run("git", "commit", "--allow-empty", "-m", "Work").stderr
    assert ".claude/settings.local.json" in said and project.files() == before
    assert "Broken" not in project.mem("status").stdout


def test_status_names_git_hooks_that_have_gone(project):
    project.mem("init", "--no-claude")
    (project.path / ".git/hooks/post-commit").unlink()
    assert "never runs in the git hook post-commit" in project.mem("status").stdout


def test_settings_may_end_in_yml_but_not_be_in_both_files(project):
    project.commit("Settings", {".claude/gitmem.yml": "ignore: [src/]\n"})
    project.commit("Pool\n\nGotcha: `POOL` must stay at 5 here.", {"src/db.py": "POOL = 5\n"})
    assert "gitmem.yml" in project.mem("init", "--commit-rules", "--no-claude").stderr
    assert "commit_rules" in project.read(".claude/gitmem.yml")
    assert "src/db.py" not in project.rules()
    project.write({".claude/gitmem.yaml": "rule_files: 9\n"})
    assert "gitmem.yml" in project.mem("sync", code=2).stderr


def test_a_card_is_not_told_until_its_paths_match_a_file(project):
    assert "match no file" in project.mem("add", "Migrations only add.", "--path", "*.sql").stderr
    assert "0 of 1 card" in project.mem("status").stdout
    project.write({"db/1.sql": "SELECT 1;\n"})
    assert "1 of 1 card" in project.mem("sync").stderr


@pytest.mark.parametrize("path", ["app/[id]/*.tsx", "app/[id]/**", "**/[id]/", "*/[id]/page.tsx"])
def test_a_folder_in_brackets_is_that_folder(project, path):
    project.commit("Pages", {"app/[id]/page.tsx": "a\n", "app/i/page.tsx": "b\n"})
    project.add("Pages are cached.", "--path", path)
    assert project.texts("app/[id]/page.tsx") and not project.texts("app/i/page.tsx")


def test_private_cards_come_by_hook_and_are_nowhere_in_the_work_tree(project):
    project.add_retries("--tier", "personal")
    assert "until `git mem init`" in project.mem("status").stdout
    project.mem("init", "--agent", "copilot", "--agent", "cursor")
    private = ["Answer briefly.", "Prefer pathlib.", "Halfway through the pool."]
    for text, tier in zip(private, ("personal", "user", "session"), strict=True):
        project.add(text, "--tier", tier)
    written = b"".join(project.files().values()).decode()
    assert not any(text in written for text in (RETRIES, *private))
    started = project.hook("SessionStart", source="startup")
    assert private[0] in started and private[2] in started and private[1] not in started
    file = {"file_path": str(project.path / "src/http.py")}
    assert RETRIES in project.hook("PreToolUse", tool_name="Read", tool_input=file)
    assert "4 of 4 cards" in project.mem("status").stdout


def test_a_hook_words_a_card_by_the_team_s_template_without_loading_jinja(project):
    project.write({".claude/gitmem/templates/card.md.j2": "NB {{ card.text }} [{{ card.id }}]"})
    project.add_retries()
    project.write({"../traps/jinja2.py": "raise SystemExit('Jinja was imported')"})
    env, file = {"PYTHONPATH": str(project.path.parent / "traps")}, project.path / "src/http.py"
    event = {"session_id": "s", "cwd": str(project.path), "tool_name": "Grep"}
    event["tool_input"] = {"path": str(file)}
    said = project.run("git-mem", "hook", "PreToolUse", stdin=json.dumps(event), env=env)
    assert f"- NB {RETRIES}" in said.stdout
