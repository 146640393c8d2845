import re
import runpy
from pathlib import Path

import pytest

from gitmem.cards.card import Card
from gitmem.cards.fields import parse
from gitmem.settings import Settings
from gitmem.setup.git_hooks import HOOKS, portable_line

ROOT = Path(__file__).parents[1]


def page(name):
    return (ROOT / "docs" / name).read_text("utf-8")


def test_the_team_guide_runs(team):
    people = {"A": team.a, "B": team.b, "R": team.join("r"), "CI": team.join("ci")}
    team.a.write({"src/db.py": "POOL = 3\n"})
    for who, command in re.findall(r"(?m)^([ABR]|CI)\$ (.*)", page("teams.md")):
        last = people[who].run("sh", "-c", command)
    assert "deadlocks" in last.stdout
    assert "deadlocks" in team.b.rules() and "unreviewed" not in team.b.rules()
    assert "stored in UTC" in team.a.git("grep", "-h", "", "HEAD", "--", ".claude/rules")


def test_the_reference_and_the_man_page_are_current():
    for name, make in runpy.run_path(str(ROOT / "docs/generate.py"))["PAGES"].items():
        assert page(name) == make(), "run: python docs/generate.py"


def test_every_field_setting_and_hook_line_is_documented():
    assert all(f"`{name}`" in page("cards.md") for name in set(Card._fields) - {"id", "extra"})
    assert all(f"`{name}`" in page("settings.md") for name in Settings._fields)
    assert all(portable_line(name) in page("hooks.md") for name in HOOKS)


def test_the_documented_card_opens():
    card = parse(re.search(r"(?s)```yaml\n(.*?)```", page("cards.md"))[1].encode(), "card", "card")
    assert card.anchors[0][0].code == "MAX_RETRIES = 3" and not card.extra


@pytest.mark.parametrize(
    "file", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda file: file.name
)
def test_links_lead_somewhere(file):
    for target, heading in re.findall(
        r"\]\((?!https:)([^)#]+)#?([^)]*)\)", file.read_text("utf-8")
    ):
        linked = (file.parent / target).read_bytes().lower()
        assert not heading or f"# {heading.replace('-', ' ')}\n".encode() in linked


def test_ci_runs_the_readme_s_test_command():
    [command] = re.findall(r"(?m)^python3 .*pytest.*", (ROOT / "README.md").read_text("utf-8"))
    assert command in (ROOT / ".ci/run").read_text().splitlines()
