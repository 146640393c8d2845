import pytest

from gitmem.git.log import Commit
from gitmem.index.answers import answers_in
from tests.sandbox import HTTP, RETRIES, share

RESTATED = {"src/http.py": HTTP.replace("= 3", "= LIMITS.gateway")}


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("Confirms: 3f9a1c2", [(False, "3f9a1c2", "")]),
        ("* confirms: [3f9a1c2], `b71e004`.", [(False, "3f9a1c2", ""), (False, "b71e004", "")]),
        ("Confirms: 3f9a1c2 src/a.py:3-4", [(False, "3f9a1c2", "src/a.py:3-4")]),
        ("Retires: 3f9a1c2 - we left that gateway", [(True, "3f9a1c2", "we left that gateway")]),
        ("This confirms: nothing", []),
    ],
)
def test_answers_as_people_type_them(line, expected):
    message = Commit("c", (), "", "", "", f"Subject\n\n{line}\n", ())
    assert [answer[1:4] for answer in answers_in([message])] == expected


def test_a_confirmation_holds_until_the_code_changes_again(project):
    card = project.add_retries()
    project.commit(f"Name the limit\n\nConfirms: {card[:7]}", RESTATED)
    assert project.texts() == [RETRIES]
    project.commit("Raise it", {"src/http.py": HTTP.replace("= 3", "= LIMITS.gateway + 1")})
    assert project.texts() == []


def test_a_confirmation_may_say_where(project):
    card = project.add_retries()
    moved = {"src/http.py": None, "src/limits.toml": "MAX_RETRIES = 'three'\n"}
    project.commit(f"Configure\n\nConfirms: {card[:7]} src/limits.toml:1", moved)
    assert [one["places"][0]["path"] for one in project.json("list")] == ["src/limits.toml"]


def test_a_retirement_goes_with_its_commit_and_can_be_overruled(project):
    card = project.add_retries()
    project.git("switch", "-qc", "topic")
    project.commit(f"Leave\n\nRetires: {card[:7]} new gateway", {"README.md": "New\n"})
    assert project.texts() == [] and "new gateway" in project.card(card)["reason"]
    project.git("switch", "-q", "main")
    assert project.texts() == [RETRIES]
    project.git("merge", "-q", "topic"), project.git("revert", "--no-edit", "HEAD")
    assert project.texts() == [RETRIES]
    project.git("revert", "--no-edit", "HEAD")
    (project.path / ".git/gitmem/cache.sqlite").unlink()
    assert project.texts() == []
    project.mem("confirm", card)
    assert project.texts() == [RETRIES]


@pytest.mark.parametrize("review", [True, False])
def test_an_answer_is_trusted_as_its_commit_is(team, review):
    team.a.commit("Settings", {".claude/gitmem.yaml": f"require_review: {review}\n"})
    team.a.git("push", "-q")
    card = share(team.a, RETRIES, "--anchor", "src/http.py:3")
    team.a.git("switch", "-qc", "topic")
    team.a.commit(f"Name the limit\n\nConfirms: {card[:7]}", RESTATED)
    team.a.git("push", "-q", "origin", "topic")
    team.b.git("pull", "-q"), team.b.git("switch", "-q", "topic")
    assert (team.a.texts(), team.b.texts()) == ([RETRIES], [])
    assert team.b.json("check", "--base", "origin/main") == []
    team.a.git("push", "-q", "origin", "topic:main"), team.b.git("fetch", "-q")
    assert team.b.texts() == ([] if review else [RETRIES])


@pytest.mark.parametrize(
    ("line", "said", "is_fault"),
    [
        ("Confirms: {id}", "{id} is confirmed.", False),
        ("Retires: {id} obsolete", "{id} is retired.", False),
        ("Retires: {id:.6}", "no card has that id, of 7 characters", True),
        ("Confirms: deadbee", "does nothing: no card has that id", True),
        ("Confirms: {id} src/nope.py:1-2", "without `src/nope.py:1-2`", True),
    ],
)
def test_the_author_is_told_what_an_answer_did(project, line, said, is_fault):
    card = project.add_retries()[:7]
    project.commit(f"Name the limit\n\n{line.format(id=card)}\nConfirms: the crash", RESTATED)
    [told] = project.mem("hook", "post-commit").stderr.splitlines()
    assert said.format(id=card) in told
    assert (said in project.mem("check", "--base", "HEAD^", code=None).stdout) == is_fault
