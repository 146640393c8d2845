import pytest

from gitmem.cards.fields import from_fields
from gitmem.ops.add import add, add_derived
from gitmem.project import open_project
from tests.sandbox import share


@pytest.mark.parametrize(
    ("old", "new", "clashes"),
    [
        ("src/", "src/", True),
        ("src/db.py", "src/", True),
        ("*.py", "src/db.py", True),
        ("README.md", "src/", False),
    ],
)
def test_adding_the_opposite_of_a_live_card_says_so(project, old, new, clashes):
    card = project.add("Always retry a failed upload.", "--path", old)
    said = project.mem("add", "Never retry a failed upload.", "--path", new).stderr
    assert (f"may contradict {card[:7]}" in said) == clashes
    if clashes:
        project.run("sh", "-c", said[said.index("git mem edit") :])
        assert project.texts() == ["Never retry a failed upload."]


@pytest.mark.parametrize(
    ("typed", "path"),
    [
        ("src/", "web/src/"),
        ("*.ts", "web/**/*.ts"),
        ("src/*.ts", "web/src/*.ts"),
        ("/**/*.ts", "/**/*.ts"),
        ("src/*.py", "src/*.py"),
    ],
)
def test_paths_and_patterns_start_from_the_same_folder(project, typed, path):
    project.commit("Web", {"web/src/app.ts": "let a\n"})
    assert path.lstrip("/") in project.mem("add", "Mind it", "--path", typed, cwd="web").stdout
    assert project.json("list")[0]["paths"] == [path]


TEXT = "Keep count < limit, from 1, with -v"
DIFFERENCES = [
    {"text": TEXT.replace("<", ">")},
    {"text": TEXT.replace("<", "<=")},
    {"text": TEXT.replace("1", "-1")},
    {"text": TEXT.replace("from", "to")},
    {"text": TEXT.replace("-v", "-V")},
    {"text": f"{TEXT} on Windows"},
    {"when": "on Windows"},
    {"why": "The driver hangs"},
    {"paths": ["src/db.py", "README.md"]},
    {"check": "count >="},
    {"trigger": "limit"},
]
FIRST = {
    "text": TEXT,
    "why": "It overflows",
    "paths": ["src/"],
    "check": "count >",
    "trigger": "count",
}


@pytest.mark.parametrize("way", ["typed", "file", "derived"])
def test_no_way_in_and_no_tidy_merges_cards_that_differ_in_meaning(project, way):
    records = [FIRST, *(FIRST | difference for difference in DIFFERENCES)]
    for _ in range(2):
        if way == "file":
            project.add_many(records)
            continue
        opened = open_project(str(project.path))
        for some in (records[:1], records[1:]):
            if way == "typed":
                add(opened, some)
            else:
                add_derived(opened, [from_fields(r | {"origin": "import"}) for r in some], "Import")
    project.add_many([FIRST | {"text": TEXT.replace("Keep count", "Always keep the count") + "."}])
    assert len(project.json("tidy", "--yes")) == 1
    assert len(project.json("list")) == len(records)


def test_a_file_loaded_again_does_not_bring_back_what_was_edited(project):
    [card] = project.add_many([FIRST])
    project.mem("edit", card, "--why", "It wraps", "--when", "on ARM"), project.mem("accept", card)
    assert project.add_many([FIRST]) == [card] and project.card(card)["why"] == "It wraps"


def test_a_teammate_s_card_with_the_same_text_does_not_swallow_a_draft_s_reason(team):
    card = team.b.add("Use UTC", "--why", "Servers are in three zones")
    share(team.a, "Use UTC"), team.b.mem("pull")
    assert team.b.card(card)["why"] == "Servers are in three zones"


def test_a_derived_check_is_not_lost_to_an_accepted_card_with_its_text(project):
    project.mem("accept", project.add(TEXT, "--path", "src/"))
    card = from_fields(FIRST | {"origin": "model"})
    for new in (1, 0):
        assert len(add_derived(open_project(str(project.path)), [card], "Distil").new) == new
