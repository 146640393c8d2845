import os

from tests.sandbox import RETRIES, Clone


def test_only_user_cards_cross_between_projects(project, tmp_path, home):
    for tier in ("project", "personal", "user", "session"):
        project.add(f"A {tier} card", "--tier", tier)
    assert Clone.create(tmp_path / "other").texts() == ["A user card"]
    [rule] = home.glob(".claude/rules/gitmem/*.md")
    assert "A user card" in rule.read_text() and "A user card" not in project.rules()
    assert (
        "every project"
        in project.mem("add", "x", "--tier", "user", "--anchor", "src/db.py:1", code=2).stderr
    )


def test_promoting_step_by_step_and_undoing_it(project):
    card = project.add_retries("--tier", "session")
    assert "promote" in project.mem("accept", card, code=2).stderr
    for tier in ("personal", "project"):
        project.mem("promote", card)
        assert [(one["tier"], one["verdict"]) for one in project.json("list", "--all")] == [
            (tier, "holds")
        ]
    project.mem("undo")
    assert project.card(card)["tier"] == "personal"


def test_a_card_for_every_project_leaves_this_one_s_code_behind(project, tmp_path):
    project.mem("promote", project.add_retries("--tier", "personal"), "--to", "user")
    [card] = Clone.create(tmp_path / "other").json("list")
    assert (card["text"], card["paths"]) == (RETRIES, []) and len(project.texts()) == 1


def test_a_draft_taken_private_is_no_longer_offered(project):
    card = project.add_retries()
    project.mem("promote", card, "--to", "personal")
    assert "Nothing to accept" in project.mem("accept", "--all").stderr
    assert project.card(card)["tier"] == "personal" and project.rules() == ""


def test_session_cards_expire(project):
    project.add("Half-way", "--tier", "session")
    for path in project.path.glob(".git/gitmem/session/**/*"):
        os.utime(path, (0, 0))
    assert project.texts("--all") == []


def test_a_file_cannot_slip_a_private_card_into_the_project(project):
    line = '{"text": "Private", "tier": "personal"}'
    assert "--tier" in project.mem("add", "--from", "-", stdin=line, code=2).stderr
    project.mem("add", "--from", "-", "--tier", "personal", stdin=line)
    assert [card["tier"] for card in project.json("list", "--all")] == ["personal"]


def test_undo_leaves_what_was_done_in_another_project(project, tmp_path):
    other = Clone.create(tmp_path / "other")
    project.add("Here"), other.add("Answer briefly", "--tier", "user")
    project.mem("undo")
    assert project.texts() == ["Answer briefly"]
    other.mem("undo")
    assert project.texts() == []
