import pytest

from gitmem.cards.card import Card
from gitmem.mine.counting import is_guessable, may_lead
from gitmem.mine.coupling import COMES_WITH, ONE_WAY, left_out


def repeat(clone, times, *names, subject="Add field"):
    """Commit to each file again and again; `{}` in a name makes it a new file each time."""
    script = []
    for n in range(times):
        message = f"{subject} {n}"
        script += [
            "commit refs/heads/main",
            f"committer T <t@example.invalid> {1_800_000_000 + n * 86400} +0000",
            f"data {len(message)}\n{message}" + "\nfrom main^0" * (n == 0),
        ]
        for name in names:
            text = f"{subject.split()[0]} = {n}"
            script.append(f"M 100644 inline {name.format(n)}\ndata {len(text)}\n{text}")
    clone.git("fast-import", "--quiet", stdin="\n".join(script) + "\n")
    clone.git("reset", "-q", "--hard")


def mined(clone):
    clone.mem("sync")
    return clone.texts()


def test_a_pair_less_the_obvious_warns_at_commit_and_lapses(project):
    repeat(project, 9, "api/schema.json", "web/client.ts", "CHANGELOG.md", "yarn.lock")
    [text] = mined(project)
    assert text.startswith("`api/schema.json` and `web/client.ts` nearly always change together")
    project.mem("init", "--no-claude")
    project.write({"api/schema.json": "alone\n"})
    assert "web/client.ts usually changes with" in project.run("git", "commit", "-am", "x").stderr
    repeat(project, 5, "api/schema.json", subject="Tune it")
    assert mined(project) == []


def test_three_files_share_one_card(project):
    repeat(project, 12, "db/mysql/memo.go", "db/postgres/memo.go", "db/sqlite/memo.go")
    [text] = mined(project)
    assert text.endswith(
        "`db/sqlite/memo.go` nearly always change together: edit one, check the others."
    )


def test_a_list_of_files_takes_in_one_that_joined_late(project):
    repeat(project, 40, "lang/en.json", "lang/zh.json")
    repeat(project, 7, "lang/en.json", "lang/zh.json", "lang/tw.json", subject="Word it")
    [text] = mined(project)
    assert text.startswith("`lang/en.json`, `lang/tw.json` and `lang/zh.json` nearly always")


def test_folders_that_meet_only_in_wide_features_are_no_coupling(project):
    layers = (f"{layer}/f{{}}.go" for layer in ("auth", "store", "jobs"))
    project.commit(
        "Start", {f"{top}/f{n}.go": "" for top in ("auth", "store", "jobs") for n in range(12)}
    )
    project.commit("More", {f"{top}/f{n}.go": "" for top in ("routes", "web") for n in range(12)})
    repeat(project, 12, "routes/f{}.go", "web/f{}.go", *layers)
    assert mined(project) == []


@pytest.mark.parametrize("output", ["dist/app.js", "lib/app.js", "web/build/main.js", "app.min.js"])
def test_no_coupling_to_a_build_output(project, output):
    repeat(project, 12, "src/app.ts", output)
    assert mined(project) == []


def test_a_change_that_comes_with_a_new_file(project):
    repeat(project, 12, "src/m{}.js", ".changeset/n{}.md", subject="fix: it")
    repeat(project, 6, "src/m{}.js", subject="chore: tidy")
    assert mined(project) == [
        "A fix or feature under `src/` nearly always comes with a new file under `.changeset/`."
    ]


def test_layers_are_no_coupling(project):
    repeat(project, 12, "app/views/v{}.py", "app/models/m{}.py")
    assert mined(project) == []


def test_a_schema_comes_with_a_migration(project):
    repeat(project, 12, "db/schema.prisma", "db/migrations/{}/up.sql")
    assert mined(project) == [
        "A change to `db/schema.prisma` nearly always comes with a new file under `db/migrations/`."
    ]


def test_a_missing_file_is_named_after_an_edit_and_at_commit(project):
    repeat(project, 12, "src/m{}.js", ".changeset/n{}.md")
    project.mem("init", "--no-claude")
    assert len(mined(project)) == 1
    project.write({"src/m3.js": "alone\n"})
    edit = {"tool_name": "Edit", "tool_input": {"file_path": str(project.path / "src/m3.js")}}
    assert ".changeset/ usually changes with src/m3.js" in project.hook("PostToolUse", **edit)
    assert ".changeset/ usually changes with" in project.run("git", "commit", "-am", "x").stderr
    project.write({"src/m3.js": "again\n", ".changeset/new.md": "Fixed.\n"})
    project.git("add", "-A")
    assert "usually" not in project.run("git", "commit", "-m", "y").stderr


@pytest.mark.parametrize(
    ("one", "other", "guessable"),
    [
        ("lib/pool.c", "include/pool.h", True),
        ("src/pool.rs", "src/pool/idle.rs", True),
        ("ui/index.ts", "ui/button.ts", True),
        ("docs/start.md", "docs/news.md", True),
        ("core/pom.xml", "admin/pom.xml", True),
        ("README.md", "README.zh.md", False),
        ("install.sh", "install.ps1", False),
    ],
)
def test_guessable_pairs(one, other, guessable):
    assert is_guessable(one, other) == guessable


@pytest.mark.parametrize(
    ("path", "other", "leads"),
    [
        ("db/postgres/memo.go", "db/mysql/memo.go", True),
        ("install.sh", "install.ps1", True),
        ("src/options.c", "docs/options.md", True),
        ("locales/zh/chat.json", "locales/en/main.json", False),
        ("docs/ko/tracing.md", "docs/ja/tracing.md", False),
        ("completions/tool.zsh", "src/cli.rs", False),
        ("net/listener.rs", "net/stream.rs", False),
        ("erofs/plugin/plugin.go", "erofs/erofs.go", False),
    ],
)
def test_which_file_of_a_pair_may_lead(path, other, leads):
    assert may_lead(path, other) == leads


@pytest.mark.parametrize(
    ("tag", "paths", "changed", "missing"),
    [
        ("", "a b c", "b a", "c"),
        ("", "a b", "x", None),
        (ONE_WAY, "a b", "a", "b"),
        (ONE_WAY, "a b", "b", None),
        (COMES_WITH, "/src/", "src/a.js", "notes/"),
        (COMES_WITH, "/src/", "src/a.js notes/1.md", None),
        (COMES_WITH, "/src/", "src/a.test.js", None),
        (COMES_WITH, "api/**/*.proto", "api/v1/a.proto", "notes/"),
    ],
)
def test_what_a_change_left_out(tag, paths, changed, missing):
    card = Card("Under `notes/`.", "coupling", requires=("path:notes",), tags=(tag,))
    assert left_out(card, changed.split(), paths.split()) == missing
