"""Moving a card into AGENTS.md or CLAUDE.md."""

from tests.sandbox import HTTP, RETRIES, share


def test_a_moved_card_is_told_once_and_its_check_still_runs(project):
    project.commit("Say how", {"CLAUDE.md": "# Notes\r\n\r\nBe brief.\r\n"})
    card = project.add_retries("--check", "MAX_RETRIES = [4-9]", "--why", "See @.env")
    kind = project.add("Be kind")
    for name in (card, kind, card):
        project.mem("promote", name, "--to", "CLAUDE.md")
    lines = (project.path / "CLAUDE.md").read_bytes().decode().split("\r\n")
    assert lines[2:6] == ["Be brief.", "", "## Lessons", ""] and len(lines) == 9
    assert lines[6].startswith(f"- In `src/http.py`: {RETRIES} Why: See \\@.env <!--")
    assert project.rules() == "" and "MAX" not in project.hook("UserPromptSubmit", prompt=RETRIES)
    project.write({"src/http.py": f"{HTTP}\n\nclass Bulk:\n    MAX_RETRIES = 5\n"})
    assert [match["card"] for match in project.json("scan")] == [card]
    assert project.mem("import", "--dry-run").stdout == "CLAUDE.md: Notes: Be brief.\n"
    project.git("checkout", "CLAUDE.md"), project.mem("sync")
    assert "Be kind" in project.rules()


def test_claude_code_keeps_the_rule_unless_it_loads_agents_md(project):
    project.write({"CLAUDE.md": "Be brief.\n"})
    project.mem("promote", project.add("Be kind"), "--to", "AGENTS.md")
    assert "Be kind" in project.rules()
    project.write({"CLAUDE.md": "@AGENTS.md\n"}), project.mem("sync")
    project.mem("export", "--format", "agents")
    assert project.rules() == "" and project.read("AGENTS.md").count("Be kind") == 1
    personal = project.add("I like tabs", "--tier", "personal")
    assert "personal tier" in project.mem("promote", personal, "--to", "AGENTS.md", code=2).stderr


def test_committed_rules_lose_the_card_in_the_same_commit(team):
    a, card = team.a, share(team.a, "Be kind")
    a.mem("init", "--commit-rules", "--no-claude"), a.commit("Commit the rules")
    assert "Be kind" in a.rules()
    a.mem("promote", card, "--to", "AGENTS.md"), a.commit("Move a card")
    assert a.git("grep", "-l", "Be kind", "HEAD") == "HEAD:AGENTS.md" and a.rules() == ""
    a.mem("sync", "--check")
