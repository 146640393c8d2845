import json

import pytest

from tests.sandbox import RETRIES, Clone


@pytest.mark.parametrize("name", ["cards.json", "cards.md"])
def test_an_export_imports_back_whole(project, tmp_path, name):
    project.commit("Grow\n\nGotcha: Pools need a warm-up.", {"src/db.py": "POOL = 8\n"})
    project.mem("sync")
    card = project.add_retries("--example", "```\nx\n```", "--tag", "no", "--when", "上线时")
    project.mem("edit", card, "--text", "Three at most <b>[x](y)</b>"), project.mem("accept", card)
    project.mem("forget", project.add("Wrong"))
    project.add("Mine", "--tier", "personal")
    tiers, file = ("--tier", "project", "--tier", "personal"), str(tmp_path / name)
    project.mem("export", *tiers, "--output", file)
    other = Clone.create(tmp_path / "other")
    assert "4 new cards" in other.mem("import", file).stderr
    assert "0 new cards" in other.mem("import", file).stderr
    assert other.mem("export", *tiers).stdout == project.mem("export", *tiers).stdout
    assert "Mine" not in project.mem("export").stdout


@pytest.mark.parametrize("card_id", ["../../x", "a/b", ".git", "a\nb"])
def test_an_id_cannot_lead_anywhere(project, card_id):
    project.write({"cards.json": json.dumps([{"text": "Fine"}, {"id": card_id, "text": "x"}])})
    assert "cards.json: card 2: id" in project.mem("import", "cards.json", code=2).stderr
    assert project.texts("--all") == []


def test_cursor_and_copilot_get_plain_globs_and_only_live_project_cards(project):
    card = project.add_retries()
    (
        project.add("Never block", "--path", "src/", "--path", "*.{md,txt}"),
        project.add("Mine", "--tier", "personal"),
    )
    project.write({".cursor/rules/own.mdc": "Own\n"})

    def written(agent, folder):
        project.mem("export", "--format", agent)
        return "".join(path.read_text() for path in project.path.glob(f"{folder}/*"))

    assert "globs: src/**,**/*.md,**/*.txt\nalwaysApply: false" in written(
        "cursor", ".cursor/rules"
    )
    assert 'applyTo: "src/http.py"' in written("copilot", ".github/instructions")
    project.mem("forget", card)
    left = written("cursor", ".cursor/rules")
    assert RETRIES not in left and "Mine" not in left and "Own" in left
    project.mem("import")
    assert project.texts() == ["Mine", "Never block", "Own"]


def test_only_a_marked_block_of_agents_md_is_written(project):
    project.write({"AGENTS.md": "Before\r\n"})
    card = project.add_retries()
    project.mem("export", "--format", "agents")
    assert f"`src/http.py`: {RETRIES}" in project.read("AGENTS.md")
    project.write({"AGENTS.md": project.files()["AGENTS.md"] + b"After\r\n"})
    project.mem("forget", card), project.mem("export", "--format", "agents")
    assert (
        project.files()["AGENTS.md"]
        == b"Before\r\n\r\n<!-- gitmem:start -->\r\n<!-- gitmem:end -->\r\nAfter\r\n"
    )
