import json
import sqlite3
from contextlib import closing

import pytest

from gitmem.cards.card import Card
from gitmem.exchange.sections import sections
from gitmem.ops.add import add_derived
from gitmem.project import open_project
from tests.sandbox import SECRET

SOURCES = {
    "CLAUDE.md": (
        "# Rules\n\n- Keep `MAX_RETRIES` low.\n- See @docs/style.md\n\n## Never\n\n- Use globals\n"
    ),
    "docs/style.md": "Format before each commit:\n\n```\nmake fmt\n```\n",
    ".claude/rules/db.md": '---\npaths:\n  - "src/db.py"\n---\nPools are small.\n',
    "src/AGENTS.md": "Nothing here may block.\n",
    "AGENTS.md": "Write short commits.\n",
    ".cursor/rules/py.mdc": (
        "---\ndescription: Python\nglobs: *.py,docs/*.md\nalwaysApply: false\n---\n"
        "- Prefer pathlib.\n"
    ),
    ".cursor/rules/asked.mdc": (
        "---\ndescription: Releases\nalwaysApply: false\n---\nTag from main.\n"
    ),
    ".github/instructions/a.instructions.md": '---\napplyTo: "*.md"\n---\nWrap at eighty.\n',
    "docs/adr/0001-pool.md": (
        "# 1. One pool\n\n## Status\n\nAccepted\n\n## Context\n\nSockets are scarce.\n\n"
        "## Decision\n\nAll queries go through `src/db.py`.\n"
    ),
    "docs/adr/0003-old.md": "# 旧方案\n\n状态：已废弃\n\n## 决策\n\n使用旧库。\n",
    "docs/adr/0002-orm.md": (
        "# 2. An ORM\n\n## Status\n\nSuperseded by 3\n\n## Decision\n\nWe use an ORM.\n"
    ),
}


def imported(clone):
    return {card["text"]: card["paths"] for card in clone.json("list")}


@pytest.mark.parametrize(
    "saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids=["clean", "windows"]
)
def test_every_source_is_imported_repeatably_and_left_as_it_was(project, saved):
    project.commit("Instructions", {name: saved(text) for name, text in SOURCES.items()})
    project.mem("import")
    assert imported(project) == {
        "Rules: Keep `MAX_RETRIES` low. • See @docs/style.md": [],
        "Rules > Never: Use globals": [],
        "Format before each commit:\n\n```\nmake fmt\n```": [],
        "Pools are small.": ["src/db.py"],
        "Nothing here may block.": ["src/"],
        "Write short commits.": [],
        "- Prefer pathlib.": ["*.py", "docs/*.md"],
        "Tag from main.": [],
        "Wrap at eighty.": ["/*.md"],
        "One pool: All queries go through `src/db.py`.": ["src/db.py"],
    }
    rendered = [text for text in imported(project) if text in project.rules()]
    assert sorted(text.split()[0] for text in rendered) == ["-", "Nothing", "One", "Wrap", "Write"]
    refs = project.git("for-each-ref")
    assert "0 new" in project.mem("import").stderr and project.git("for-each-ref") == refs
    assert project.git("status", "--porcelain") == ""


def test_it_follows_a_source_s_changes_and_respects_forget(project):
    rules = "# Lines\nWrap at eighty.\n# Paths\nPrefer pathlib.\n# Indents\nAvoid tabs.\n"
    project.commit("Rules", {".cursorrules": rules})
    project.mem("import")
    project.mem("forget", project.json("search", "tabs", "--keyword")[0]["id"])
    project.write({".cursorrules": "# Lines\nWrap all at eighty.\n# Indents\nAvoid tabs.\n"})
    assert "stays out" in project.mem("import").stderr
    assert project.texts() == ["Lines: Wrap all at eighty."]
    project.write({".cursorrules": None})
    project.mem("import")
    assert project.texts() == []


def test_sections_are_rendered_in_order_with_their_code_and_tables(project):
    loop = "```python\nfor row in rows:\n    insert(row)\n{}commit()\n```"
    written = [
        "## Habits to avoid\n\n- Swallowing exceptions\n- Sharing a cursor",
        f"## Commit each batch\n\n{loop.format('')}",
        f"## Commit each entry\n\n{loop.format('    ')}",
        "## Priorities\n\n| Number | Means |\n|---|---|\n| 3 | Can wait |",
        "### Never print\n\n```ts\nconst people: Store<User> = print(); <!-- kept -->\n```",
    ]
    project.commit("Rules", {".cursorrules": "\n\n".join(written[1:])})
    project.mem("import")
    project.write({".cursorrules": "\n\n".join(written)})
    assert "1 new" in project.mem("import").stderr
    rules = project.rules().replace("\n  ", "\n")
    expected = [
        "Habits to avoid: Swallowing exceptions • Sharing a cursor",
        *(one[3:].replace("\n\n", ":\n\n") for one in written[1:4]),
        "Priorities > Never print:\n\n```ts\nconst people: Store<User> = print(); <!-- kept -->",
    ]
    places = [rules.index(text) for text in expected]
    assert places == sorted(places) and rules.count("Never print") == 1


def test_a_long_list_is_cut_between_items_and_keeps_what_leads_into_it():
    items = [f"- Item {number}, {'and so on ' * 10}" + "end" for number in range(50)]
    parts = sections("# Workers\n\nOn Windows, avoid:\n\n" + "\n".join(items))
    start = "Workers:\n\nOn Windows, avoid:\n\n"
    assert len(parts) > 1 and all(part.worded().startswith(start) for part in parts)
    assert [row for part in parts for row in part.text.split("\n")[2:]] == items


def test_an_absent_glob_is_named_and_the_others_stand(project):
    rule = "---\nglobs: src/db.py, compose*.yml, .dockerignore\n---\nName a version.\n"
    project.commit("Rules", {".cursor/rules/a.mdc": rule})
    assert ".dockerignore names no file" in project.mem("import").stderr
    assert imported(project) == {"Name a version.": ["src/db.py", "compose*.yml"]}


def test_decisions_in_force_come_whole_and_without_their_losing_options(project):
    records = {
        "decisions/backend/0001-queue.md": (
            "# One queue\n\n## Considered Options\n\n* One per tenant\n\n## Decision Outcome\n\n"
            "We share one.\n\n### Rejected alternatives\n\nA queue per region.\n"
        ),
        "adr/0002-reset.md": "# 2. Reset\n\n## Decision\n\n### Local only\n\nSpare the remote.\n",
        "adr/0003-conf.md": "# 3. Layout\n\n## Decision\n\n```\nconf/base.toml\n```\n",
        "adr/0005-tags.md": "# 5. Tags\n\n## Context\n\nMany.\n\n## Decision\n\nSort them.\n\n"
        "## Examples\n\nstatus: draft\n",
        "adr/0004-orm.md": "# 4. ORM\n\n| Status | Proposed |\n|-|-|\n\n## Decision\n\nUse one.\n",
    }
    project.commit("Records", records)
    assert 'adr/0004-orm.md: left out, as its status is "Proposed' in project.mem("import").stderr
    assert project.texts() == [
        "Layout:\n\n```\nconf/base.toml\n```",
        "One queue: We share one.",
        "Reset > Local only: Spare the remote.",
        "Tags: Sort them.",
    ]


def test_a_record_that_has_ended_is_left_out_however_it_says_so(project):
    ended = {
        "adr/1.md": "# A\n\n* Status: ~~accepted~~ deprecated\n",
        "adr/2.md": "# A\n\n## Status\n\nAccepted (2020), deprecated (2023)\n",
        "adr/3.md": "# A\n\n> **Superseded** by ADR 9.\n\n## Status\n\nAccepted\n",
        "adr/4.md": "# A\n\n| Date | Status |\n|-|-|\n| 2020 | Rejected |\n",
        "adr/superseded/5.md": "# A\n",
        "adr/6.md": "---\nstatus: accepted\nsuperseded-by: 9\n---\n# A\n",
        "adr/7.md": "# [Deprecated] A\n",
        "adr/8.md": "# A\n\n## Status\n\nNot accepted\n",
    }
    in_force = {
        "adr/9.md": "---\nstatus: accepted\nsuperseded-by: null\n---\n# B\n",
        "adr/10.md": "# Drop deprecated calls\n\nStatus: Accepted, deprecated calls go in May\n",
    }
    decision = "\n## Decision\n\nDo it.\n\n### Cron (rejected)\n\nUse cron.\n"
    project.commit("Records", {name: text + decision for name, text in (ended | in_force).items()})
    said = project.mem("import").stderr
    assert all(f"{name}: left out" in said for name in ended)
    assert project.texts() == ["B: Do it.", "Drop deprecated calls: Do it."]


def test_a_description_of_several_lines_is_the_condition(project):
    rule = "---\ndescription: >-\n  For the API\n  layer\nglobs:\n---\nValidate input.\n"
    project.commit("Rules", {".cursor/rules/api.mdc": rule})
    project.mem("import")
    assert [card["when"] for card in project.json("list")] == ["For the API layer"]


def test_a_card_is_marked_for_just_the_clients_that_load_its_file(project):
    files = {"CLAUDE.local.md": "Mine.\n", "src/AGENTS.md": "Nested.\n", "AGENTS.md": "Root.\n"}
    project.commit("Rules", files | {"GEMINI.md": "Gemini's.\n", ".cursorrules": "Cursor's.\n"})
    project.git("config", "gitmem.agents", "cursor")
    project.mem("import")
    assert {card["text"]: card["tags"] for card in project.json("list")} == {
        "Mine.": ["already-loaded"],
        "Nested.": [],
        "Root.": ["loaded-by-codex", "loaded-by-copilot", "loaded-by-cursor"],
        "Gemini's.": ["loaded-by-gemini"],
        "Cursor's.": ["loaded-by-cursor"],
    }
    told = "".join(file.read_text() for file in project.path.glob(".cursor/rules/gitmem/*.mdc"))
    assert "Gemini's" in told and "Cursor's" not in told and "Root" not in told


def test_cards_of_the_first_release_give_way_unless_someone_took_them_up(project):
    rules = "## Never\n\n- Use globals\n- Sleep in tests\n- Print\n- Skip review\n"
    project.commit("Rules", {".cursorrules": rules})
    texts = [f"Never: {row[2:]}" for row in rules.split("\n")[2:-1]]
    old = [Card(text, "convention", origin="import", source=".cursorrules") for text in texts]
    _, edited, forgotten, accepted = add_derived(open_project(str(project.path)), old, "Old").ids
    project.mem("edit", edited, "--text", "Never sleep in unit tests.")
    project.mem("forget", forgotten), project.mem("accept", accepted)
    project.write({".cursorrules": rules + "- Guess\n"})
    project.mem("import")
    assert project.texts() == [
        "Never sleep in unit tests.",
        "Never: Skip review",
        "Never: Use globals • Guess",
    ]


def test_auto_memory_is_read_where_the_user_but_not_a_clone_has_moved_it(project, home):
    setting = json.dumps({"autoMemoryDirectory": "~/notes"})
    project.write({f"{home}/notes/port.md": "My port is 8100.\n"})
    project.commit("Settings", {".claude/settings.json": setting})
    assert "Found nothing" in project.mem("import").stderr
    project.write({f"{home}/.claude/settings.json": setting})
    project.mem("import")
    assert project.texts() == ["My port is 8100."]


def test_claude_mem_gives_this_project_s_lasting_notes_as_personal_cards(project, home):
    (home / ".claude-mem").mkdir()
    rows = [
        ("repo", "decision", "One pool", '["Sockets are scarce"]', "[]", '["src/db.py"]'),
        ("repo/branch", "bugfix", "Redirects drop headers", None, '["gotcha"]', None),
        ("repo", "feature", "Added a button", None, '["what-changed"]', None),
        ("repo", "sensitive", "A customer's name", None, '["gotcha"]', None),
        ("repository", "decision", "Another project's", None, None, None),
    ]
    with closing(sqlite3.connect(home / ".claude-mem/claude-mem.db")) as database, database:
        columns = "project, type, title, facts, concepts, files_modified"
        database.execute(f"CREATE TABLE observations (id INTEGER PRIMARY KEY, {columns})")
        database.executemany("INSERT INTO observations VALUES (NULL, ?, ?, ?, ?, ?, ?)", rows)
    project.mem("import")
    assert imported(project) == {
        "One pool\n- Sockets are scarce": ["src/db.py"],
        "Redirects drop headers": [],
    }
    assert {card["tier"] for card in project.json("list")} == {"personal"}


def test_private_sources_give_personal_cards(project, home):
    slug = "".join(c if c.isalnum() else "-" for c in str(project.path))
    fact = (
        "---\nname: brief\ndescription: Style\nmetadata:\n  type: feedback\n---\nAnswer "
        "briefly.\n\n**Why:** Time.\n"
    )
    memory = f"{home}/.claude/projects/{slug}/memory"
    project.write(
        {f"{memory}/MEMORY.md": "- [Brief](brief.md) — style\n", f"{memory}/brief.md": fact}
    )
    project.write({"CLAUDE.local.md": "My port is 8100.\n"})
    project.mem("import")
    found = sorted((card["text"], card["why"], card["tier"]) for card in project.json("list"))
    assert found == [("Answer briefly.", "Time.", "personal"), ("My port is 8100.", "", "personal")]
    assert project.mem("export").stdout == "[]\n"


def test_a_hostile_clone_gets_nothing_read_from_outside(project, tmp_path):
    (tmp_path / "private.md").write_text("CANARY outside\n")
    project.write(
        {
            ".env": "CANARY\n",
            "CLAUDE.md": f"Read @../private.md @{tmp_path}/private.md @.env\n\nUse {SECRET}\n",
        }
    )
    (project.path / "AGENTS.md").symlink_to(tmp_path / "private.md")
    (project.path / ".cursorrules").symlink_to(".env")
    assert "GitHub token" in project.mem("import", code=2).stderr
    assert not any(word in str(project.json("list", "--all")) for word in ("CANARY", SECRET))


def test_an_unreadable_source_is_named_and_the_rest_come_in(project):
    project.write({"AGENTS.md": "Soyez brève.".encode("utf-16"), ".cursorrules": "Be kind.\n"})
    assert "AGENTS.md:1: not UTF-8" in project.mem("import", code=2).stderr
    assert project.texts() == ["Be kind."]


def test_a_dry_run_says_when_it_finds_nothing(project):
    assert "Found nothing" in project.mem("import", "--dry-run").stderr


GOTCHAS = """\
# Project

## Gotchas

Found the hard way.

- **Pool** (`db.py`): above three connections
  the driver stalls. See docs/pool.md.
- Dates are in UTC.

On Windows:

1. src/http.py must not fork.
2. Paths under `src/` have backslashes.
"""


def test_a_list_of_gotchas_gives_a_card_an_item_which_outlives_its_lines(project):
    project.commit("Rules", {"CLAUDE.md": GOTCHAS, "docs/pool.md": "More.\n"})
    assert "These lines can go, once your team has the cards: 7-8, 13, 14." in (
        project.mem("import").stderr
    )
    pool = "Project > Gotchas: **Pool** (`db.py`): above three connections\nthe driver stalls."
    assert imported(project) == {
        f"{pool} See docs/pool.md.": ["src/db.py"],
        "Project > Gotchas: Dates are in UTC.": [],
        "Project > Gotchas > On Windows: src/http.py must not fork.": ["src/http.py"],
        "Project > Gotchas > On Windows: Paths under `src/` have backslashes.": ["src/"],
        "Project > Gotchas: Found the hard way.": [],
    }
    shorter = GOTCHAS.partition("On Windows")[0].replace("three", "four")
    project.write({"CLAUDE.md": shorter})
    project.mem("import")
    rules = project.rules()
    assert "must not fork" in rules and "four" in rules
    assert "three" not in rules and "UTC" not in rules


def test_a_section_of_gotchas_that_was_accepted_whole_stays_whole(project):
    project.commit("Rules", {".cursorrules": "# Gotchas\n- src/db.py stalls\n- So does all\n"})
    text = "Gotchas: src/db.py stalls • So does all"
    whole = Card(text, "convention", origin="import", source=".cursorrules", position=1)
    project.mem("accept", *add_derived(open_project(str(project.path)), [whole], "Old").ids)
    project.mem("import")
    assert project.texts() == [text]
