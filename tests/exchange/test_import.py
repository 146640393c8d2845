import pytest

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
        "Keep `MAX_RETRIES` low.": [],
        "See @docs/style.md": [],
        "Never: Use globals": [],
        "Format before each commit:": [],
        "Pools are small.": ["src/db.py"],
        "Nothing here may block.": ["src/"],
        "Write short commits.": [],
        "Prefer pathlib.": ["*.py", "docs/*.md"],
        "Tag from main.": [],
        "Wrap at eighty.": ["/*.md"],
        "One pool: All queries go through `src/db.py`.": ["src/db.py"],
    }
    rendered = [text for text in imported(project) if text in project.rules()]
    assert sorted(text.split()[0] for text in rendered) == ["One", "Prefer", "Wrap", "Write"]
    refs = project.git("for-each-ref")
    assert "0 new" in project.mem("import").stderr and project.git("for-each-ref") == refs
    assert project.git("status", "--porcelain") == ""


def test_it_follows_a_source_s_changes_and_respects_forget(project):
    project.commit(
        "Rules", {".cursorrules": "- Wrap lines at eighty.\n- Prefer pathlib.\n- Avoid tabs.\n"}
    )
    project.mem("import")
    project.mem("forget", project.json("search", "tabs", "--keyword")[0]["id"])
    project.write({".cursorrules": "- Wrap all lines at eighty.\n- Avoid tabs.\n"})
    project.mem("import")
    assert project.texts() == ["Wrap all lines at eighty."]
    project.write({".cursorrules": None})
    project.mem("import")
    assert project.texts() == []


def test_verify_names_a_hand_written_rule_whose_code_is_gone(project):
    project.commit(
        "Rules", {"CLAUDE.md": "- Keep `MAX_RETRIES` low.\n- Never add a `GLOBAL_CACHE`.\n"}
    )
    project.commit("Rename", {"src/http.py": "ATTEMPTS = 3\n"})
    project.mem("import")
    done = project.mem("verify")
    assert (
        "`MAX_RETRIES` is no longer in the code" in done.stdout and "fix CLAUDE.md" in done.stderr
    )
    assert "GLOBAL_CACHE" not in done.stdout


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
