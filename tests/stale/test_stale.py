import pytest

from gitmem.project import open_project
from gitmem.stale import check
from gitmem.stale.rule_files import references

RULES = """\
# Notes

- Log through `debug_log` in `src/trace.py`.
- Keep `MAX_RETRIES` low, and never add a `GLOBAL_CACHE` or `src/cache.py`.
- Never call `os.system()`.

```sh
make lint && npm run test:unit
```
"""
CODE = {
    "src/trace.py": "import os\n\n\ndef debug_log(text):\n    os.system(text)\n",
    "Makefile": ".PHONY: lint\nlint:\n\truff check\n",
    "package.json": '{\n  "scripts": {\n    "test:unit": "vitest"\n  }\n}\n',
}


@pytest.fixture
def ruled(project):
    project.commit("Rules", {"AGENTS.md": RULES, **CODE})
    return project


def found(clone):
    return sorted(map(tuple, check.stale_lines(open_project(str(clone.path)))))


def head(clone):
    return clone.git("rev-parse", "HEAD")


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Run `make -C web lint`, and make sure of it.", ["lint"]),
        ("`pnpm --filter web build:css`, after `pnpm install`", ["build:css"]),
        ("See [the pool](mdc:src/db.py), or https://example.com/a/b.md", ["src/db.py"]),
        ("Use `Pool.open()` on client/server code in `src/net/**`.", ["Pool", "open", "src/net/"]),
        ("`old_send` was removed.", []),
        ("The loader, moved from `src/old.py`.", []),
        ("<!-- gitmem:start -->\n`old_send`\n<!-- gitmem:end -->", []),
        ("```js\nload('made/up.txt')\n```", []),
    ],
)
def test_what_a_line_mentions(text, names):
    assert sorted(one.name for _, one in references("AGENTS.md", text)) == sorted(names)


def test_every_command_names_a_stale_line_and_nothing_is_stored(ruled, tmp_path):
    ruled.commit("Use the standard logger", {"src/trace.py": None})
    said = f"AGENTS.md:3: the path `src/trace.py` was removed in {head(ruled)[:10]}"
    assert said in ruled.mem("sync").stderr and said in ruled.mem("verify").stdout
    assert ruled.json("verify") == [] and "2 references" in ruled.mem("status").stdout
    for options in ((), ("--base", "HEAD^")):
        remarks = [(r["rule"], r["path"], r["line"]) for r in ruled.json("check", *options)]
        assert remarks == [("stale-line", "AGENTS.md", 3)] * 2
    assert ruled.json("check", "--uncommitted") == []
    ruled.mem("report", "--output", str(tmp_path / "page.html"))
    assert "AGENTS.md:3" in (tmp_path / "page.html").read_text("utf-8")
    assert ruled.git("status", "--porcelain") == ""


def test_a_path_in_backticks_may_have_any_characters(project):
    paths = ["app/(auth)/[id]/+page.ts", "my notes/计划.md"]
    rules = "".join(f"See `{path}`.\n" for path in paths)
    project.commit("Rules", {"AGENTS.md": rules, "app/a.ts": "", **dict.fromkeys(paths, "text\n")})
    project.commit("Tidy", dict.fromkeys(paths))
    assert [one[3] for one in found(project)] == paths


def test_a_built_program_and_a_word_in_a_comment_were_never_the_project_s(project):
    files = {"cmd/app/a.go": "package app\n", "b.go": "/* WANT:\nACTUAL: */\n"}
    project.commit("Rules", {"AGENTS.md": "Run `./app serve`, and mark `ACTUAL`.\n", **files})
    project.commit("Tidy", dict.fromkeys(files))
    assert found(project) == []


def test_renames_are_followed_through_a_long_history(ruled, monkeypatch):
    monkeypatch.setattr("gitmem.stale.removals._COMMITS_READ", 1)
    assert found(ruled) == []
    ruled.git("mv", "src/trace.py", "src/logs.py")
    ruled.commit("Move")
    moved = head(ruled)
    ruled.replace("src/logs.py", "debug_log", "debug_log_v2")
    ruled.replace("Makefile", "lint", "style")
    ruled.replace("package.json", "test:unit", "test:fast")
    ruled.commit("Rename", {"CHANGELOG.md": "Renamed debug_log.\n"})
    renamed = head(ruled)
    ruled.commit("Other", {"src/db.py": "POOL = 5\n"})
    assert found(ruled) == [
        ("AGENTS.md", 3, "name", "debug_log", renamed, "debug_log_v2"),
        ("AGENTS.md", 3, "path", "src/trace.py", moved, "src/logs.py"),
        ("AGENTS.md", 8, "script", "test:unit", renamed, "test:fast"),
        ("AGENTS.md", 8, "target", "lint", renamed, "style"),
    ]
    ruled.git("checkout", "-q", "HEAD~3")
    assert found(ruled) == []


def test_uncommitted_work_counts_until_it_is_undone(ruled):
    assert found(ruled) == []
    ruled.write({"Makefile": None})
    assert found(ruled) == [("AGENTS.md", 8, "target", "lint", "", "")]
    ruled.git("checkout", ".")
    assert found(ruled) == []


def test_each_client_s_files_are_read_once_and_ours_are_not(project):
    line = "See `src/db.py`.\n"
    theirs = [
        "GEMINI.md",
        "src/AGENTS.md",
        ".cursor/rules/a.mdc",
        "docs/more.md",
        "CLAUDE.local.md",
    ]
    files = dict.fromkeys([*theirs, ".cursor/rules/gitmem-a-123456.mdc", "vendor/AGENTS.md"], line)
    (project.path / "AGENTS.md").symlink_to("GEMINI.md")
    project.commit("Rules", files | {"CLAUDE.md": "@docs/more.md\n", ".gitignore": "*.local.md\n"})
    project.commit("Drop", {"src/db.py": None})
    assert [line[0] for line in found(project)] == sorted(theirs)


def test_a_file_that_is_now_ignored_has_not_gone(ruled):
    ruled.commit("Generate it", {"src/trace.py": None, ".gitignore": "trace.py\n"})
    assert "src/trace.py" not in str(found(ruled))


def test_a_check_that_ran_out_of_time_is_finished_by_verify(ruled, monkeypatch):
    ruled.commit("Drop", {"src/trace.py": None})
    monkeypatch.setattr(check, "SYNC_SECONDS", 0)
    assert check.stale_lines(open_project(str(ruled.path)), quick=True) == []
    assert "only partly checked" in ruled.mem("sync").stderr and len(found(ruled)) == 2


def test_a_commit_hears_only_of_the_lines_that_it_breaks(ruled):
    def hook():
        ruled.git("add", "-A")
        return ruled.mem("hook", "pre-commit").stderr

    ruled.commit("Drop", {"Makefile": None})
    ruled.git("mv", "src/trace.py", "src/logs.py")
    ruled.replace("src/http.py", "MAX_RETRIES", "ATTEMPTS")
    said = hook()
    assert "AGENTS.md:3: the path `src/trace.py` was renamed to `src/logs.py`" in said
    assert "AGENTS.md:4: the name `MAX_RETRIES` was renamed to `ATTEMPTS`" in said
    assert "lint" not in said and "debug_log" not in said
    ruled.write({"AGENTS.md": RULES.replace("trace", "logs").replace("MAX_RETRIES", "ATTEMPTS")})
    assert "AGENTS.md" not in hook()


@pytest.mark.parametrize("option", ["--depth=1", "--filter=blob:none", "--filter=tree:0"])
def test_a_clone_without_the_history_says_no_more_than_it_can_see(ruled, tmp_path, option):
    ruled.commit("Drop", {"src/trace.py": None})
    ruled.git("config", "uploadpack.allowFilter", "true")
    assert set(found(ruled.clone(tmp_path / "thin", option))) < set(found(ruled))


def test_a_rule_file_is_followed_through_its_renames(project, monkeypatch):
    monkeypatch.setattr("gitmem.stale.removals._COMMITS_READ", 1)
    project.commit(
        "Rules", {"notes.md": "Test with `go test ./llm/prompt`.\n", "llm/prompt/a.go": "a\n"}
    )
    removal = project.commit("Drop it", {"llm/prompt/a.go": None})
    for old, new in (("notes.md", "RULES.md"), ("RULES.md", "AGENTS.md")):
        project.git("mv", old, new), project.commit("Rename")
    assert found(project) == [("AGENTS.md", 1, "path", "./llm/prompt", removal, "")]
