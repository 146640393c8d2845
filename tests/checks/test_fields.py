"""A card's `check`, `trigger` and `dismissed`, from typing them to merging them."""

import json

import pytest

from gitmem.cards.card import Card
from gitmem.cards.check import Check, Dismissal, read_check
from gitmem.cards.fields import dump, parse
from gitmem.cards.merge import merge
from tests.sandbox import SECRET

RULE = {"kind": "integer", "nthChild": {"position": 1, "reverse": True}}


def test_patterns_survive_the_file_and_a_trailing_space_counts():
    for check in ({"language": "Python", "rule": RULE}, {"Command": "^npm ", "unless": "'#: x"}):
        card = Card("a", check=read_check(check), trigger="null", id="card")
        card = card._replace(dismissed=(Dismissal("a.py", "00000012", nth=1, why="1e3"),))
        assert parse(dump(card), "card.yaml", "card") == card
    assert card.check == Check(command="^npm ", unless="'#: x")
    assert parse(b"text: a\ncheck: |\n  f\\(\n", "card.yaml", "card").check == Check(r"f\(")


def test_rival_checks_are_both_kept_and_dismissals_add_up():
    base = Card("a", check=Check("f"), id="card")
    ours = base._replace(check=Check("g"), dismissed=(Dismissal("a.py", "1"),))
    theirs = base._replace(check=Check(), dismissed=(Dismissal("b.py", "2"),))
    merged = merge(base, ours, theirs)
    assert merged == merge(base, theirs, ours) == parse(dump(merged), "card.yaml", "card")
    assert merged.conflicts == {"check": [{}, {"match": "g"}]} and len(merged.dismissed) == 2


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"check": {"match": "f(?!g)"}}, "in `unless`"),
        ({"check": {"match": "f", "within": "class"}}, "`within` is one of"),
        ({"check": {"match": "f", "command": "g"}}, "does not go with"),
        ({"check": {"match": "f" * 1001}}, "longer than 1,000"),
        ({"check": {"language": "vue", "rule": {"pattern": "f()"}}}, "Use `match`"),
        ({"check": {"language": "go", "rule": {"kind": "nope"}}}, "`nope` is invalid"),
        ({"check": {"match": SECRET}}, "may not hold a secret"),
        ({"trigger": "f|"}, "matches empty text"),
        ({"trigger": "\bf"}, "backspace"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_pattern_that_cannot_run_is_refused_with_its_cause(project, fields, said):
    done = project.mem("add", "--from", "-", stdin=json.dumps({"text": "a", **fields}), code=2)
    assert said in done.stderr and done.stderr.count("\n") <= 2


def test_patterns_are_shown_edited_exported_and_kept_out_of_wide_rules(project, tmp_path):
    check = {"match": r"send\(", "unless": "timeout", "within": "call"}
    wide = project.add("Wide lesson", "--path", "src/", "--check", json.dumps(check))
    project.add("Narrow lesson", "--path", "src/db.py", "--trigger", "POOL")
    assert "Narrow" in project.rules() and "Wide" not in project.rules()
    assert r"send\( unless its call has timeout" in project.mem("show", wide).stdout
    other = project.clone(tmp_path / "other")
    project.mem("accept", "--all")
    (tmp_path / "cards.json").write_text(project.mem("export").stdout, "utf-8")
    other.mem("import", str(tmp_path / "cards.json"))
    assert other.card(wide)["check"] == check
    project.mem("edit", wide, "--check", "")
    assert project.card(wide)["check"] is None and "Wide" in project.rules()
