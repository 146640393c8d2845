import pytest

from tests.sandbox import RETRIES


def test_cursor_and_copilot_get_plain_globs_and_only_live_project_cards(project):
    card = project.add_retries()
    (
        project.add("Never block", "--path", "src/", "--path", "*.{md,txt}"),
        project.add("Mine", "--tier", "personal"),
    )
    project.write({".cursor/rules/own.mdc": "Own\n"})

    def written(agent, folder):
        project.mem("export", "--drafts", "--format", agent)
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
    project.mem("export", "--drafts", "--format", "agents")
    assert f"`src/http.py`: {RETRIES}" in project.read("AGENTS.md")
    project.write({"AGENTS.md": project.files()["AGENTS.md"] + b"After\r\n"})
    project.mem("forget", card), project.mem("export", "--format", "agents")
    assert (
        project.files()["AGENTS.md"]
        == b"Before\r\n\r\n<!-- gitmem:start -->\r\n<!-- gitmem:end -->\r\nAfter\r\n"
    )


def exported(clone):
    files = clone.files()
    return b"".join(files[n] for n in files if not n.startswith(".claude/")).decode()


@pytest.mark.parametrize("form", ["copilot", "cursor", "agents"])
def test_an_export_is_kept_current_until_it_is_tracked_and_then_reported(project, form):
    wide = ("--path", "src/", "--path", "!src/db.py", "--trigger", "price")  # In no rule of ours.
    first = project.add("Prices are integer cents", *wide)
    project.mem("export", "--drafts", "--format", form)
    second = project.add_retries()
    assert "Except in `src/db.py`: Prices" in exported(project) and RETRIES not in exported(project)
    project.mem("accept", second), project.mem("edit", second, "--why", "Unreviewed")
    project.mem("forget", first)
    assert "Unreviewed" not in exported(project)
    assert "Prices" not in exported(project)
    project.add("Mine", "--tier", "personal")
    assert RETRIES in exported(project) and "Mine" not in exported(project)
    project.commit("Export")
    third = project.add("A draft of my own")
    assert "stale" not in project.mem("sync").stderr
    project.mem("accept", third)
    assert "lacks accepted cards" in project.mem("sync").stderr
    project.mem("forget", second)
    assert project.git("status", "--porcelain") == ""
    [fault] = [one for one in project.json("doctor", code=1) if second[:7] in one["what"]]
    project.mem(*fault["fix"].split("`")[1].split()[2:])
    assert RETRIES not in exported(project) and "stale" not in project.mem("sync").stderr


def test_agents_md_may_be_a_link_within_the_work_tree_only(project):
    project.write({"CLAUDE.md": "Before\n"}), project.add_retries()
    (link := project.path / "AGENTS.md").symlink_to("CLAUDE.md")
    project.mem("export", "--drafts", "--format", "agents")
    assert link.is_symlink() and RETRIES in project.read("CLAUDE.md")
    link.unlink(), link.symlink_to(".git/description")
    assert "symbolic link" in project.mem("export", "--format", "agents", code=2).stderr
    project.mem("sync")


@pytest.mark.parametrize("files", [{}, {"AGENTS.md": "Ours"}])
def test_an_export_of_no_cards_leaves_nothing_now_or_later(project, files):
    project.commit("Rules", files)
    for form in ("copilot", "cursor", "agents"):
        project.mem("export", "--format", form)
    project.add_retries()
    assert project.git("status", "--porcelain") == ""


def test_an_imported_card_does_not_keep_its_own_agent_s_export_stale(project):
    project.write({".cursor/rules/own.mdc": "---\nglobs: src/**\n---\nPrices are integer cents.\n"})
    project.mem("import"), project.add_retries(), project.mem("accept", "--all")
    project.mem("export", "--format", "cursor"), project.commit("Export")
    project.add("Mine", "--tier", "personal")
    assert "stale" not in project.mem("sync").stderr
