import json

import pytest

from tests.sandbox import Clone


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


@pytest.mark.parametrize("name", ["cards.json", "cards.md"])
def test_it_holds_no_draft_or_unpushed_code_and_replaces_only_an_export(team, name):
    a = team.a
    a.mem("accept", card := a.add_retries()), a.mem("edit", card, "--why", "Unreviewed")
    a.commit("Hush", {"src/db.py": "POOL = hush\n"}), a.add("A draft", "--anchor", "src/db.py:1")
    a.replace("src/http.py", "= 3", "= hush")
    assert "Left out 2 drafts" in a.mem("export", "-o", name).stderr
    assert "MAX_RETRIES = 3" in a.read(name)
    assert "Unreviewed" not in a.read(name) and "A draft" not in a.read(name)
    a.mem("export", "--drafts", "-o", name)
    assert "Unreviewed" in a.read(name) and "A draft" in a.read(name) and "hush" not in a.read(name)
    for text in (a.read(name) + "My notes\n", "# Project memory\n\n## Mine\n", '[{"id": 1}]'):
        a.write({name: text})
        assert "not an export" in a.mem("export", "-o", name, code=2).stderr
        assert a.read(name) == text
