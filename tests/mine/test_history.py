import pytest

from tests.sandbox import HTTP

REASON = "The cache serves stale redirects after a logout, which breaks `follow()`."


def mined(clone):
    clone.mem("sync")
    return clone.json("list")


def try_and_revert(project):
    tried = project.commit(
        "Cache redirects", {"src/http.py": HTTP + "\nREDIRECTS = make_cache(size=64)\n"}
    )
    message = f'Revert "Cache redirects"\n\nThis reverts commit {tried}.\n\n{REASON}'
    return project.commit(message, {"src/http.py": HTTP})


def test_a_revert_with_a_reason_teaches_until_the_change_is_back(project):
    revert = try_and_revert(project)
    [card] = mined(project)
    assert (card["origin"], card["commits"]) == ("revert", [revert])
    assert "Cache redirects" in card["text"] and REASON in card["text"]
    project.commit("Try again", {"src/http.py": HTTP + "\nREDIRECTS = make_cache(size=64)\n"})
    assert mined(project) == []


def test_a_version_held_back_until_it_is_lifted(project):
    project.commit("init", {"requirements.txt": "numpy>=1.20\n"})
    project.commit("fix", {"requirements.txt": "numpy>=1.20,<2\n"})
    [card] = mined(project)
    assert "`numpy` is held back" in card["text"]
    project.commit("bump", {"requirements.txt": "numpy>=2\n"})
    assert mined(project) == []


@pytest.mark.parametrize(
    ("subject", "spec", "others", "cards"),
    [
        ("Pin numpy", "==1.26.4", 0, 0),
        ("Pin numpy, whose wheels crash on older processors", "==1.26.4", 0, 1),
        ("Rework the notifications", ">=1.20,<2", 5, 0),
    ],
)
def test_a_pin_needs_a_reason_and_a_cap_a_commit_about_it(project, subject, spec, others, cards):
    project.commit("init", {"requirements.txt": "numpy>=1.20\n"})
    files = {f"src/n{n}.py": "x = 1\n" for n in range(others)}
    project.commit(subject, files | {"requirements.txt": f"numpy{spec}\n"})
    assert len(mined(project)) == cards


def test_an_exact_version_among_ranges_is_held_even_by_a_commit_about_more(project):
    manifest = '{{"dependencies": {{\n"react": "{}",\n"a": "^{}",\n"b": "^1.0.0"\n}}}}'.format
    project.commit("init", {"package.json": manifest("^19.2.5", "1.0.0")})
    project.commit("Show a spinner", {"package.json": manifest("19.2.3", "1.1.0")})
    [card] = mined(project)
    assert "`react` is held back at `19.2.3`" in card["text"]


def test_a_word_that_two_comments_share_ties_nothing(project):
    comment = "// Keep this in sync with what `PartiqlEq` does.\nfn hash() {}\n"
    project.commit("hash", {"src/layout.rs": comment, "src/size.rs": comment})
    assert mined(project) == []


@pytest.mark.parametrize(
    "comment",
    [
        "When adding a size here, remember to add it to src/db.py",
        "Mirrors `split_chunks` and `join_chunks` in src/db.py; keep the two in sync",
    ],
)
def test_a_comment_that_asks_nothing_of_the_other_file_or_is_out_of_date(project, comment):
    project.commit("split", {"src/db.py": "def split_chunks(): ...\n"})
    project.commit("size", {"src/worker.py": f"# {comment}\nSIZE = 4\n"})
    assert mined(project) == []


def test_a_comment_is_a_card_only_at_the_other_file(project):
    comments = (
        "# Keep in sync with src/db.py\nSIZE = 4\n\n# WARNING: never make this negative\nLOW = 1\n"
    )
    project.commit("size", {"src/worker.py": comments})
    [card] = mined(project)
    assert (card["origin"], card["paths"]) == (
        "comment",
        ["src/db.py"],
    ) and "src/worker.py" in card["text"]


@pytest.mark.parametrize(
    ("path", "options"),
    [
        ("src/a.py", ["--author=renovate[bot] <bot@example.invalid>"]),
        ("vendor/a.py", []),
        ("legacy/a.py", []),
        ("src/a_pb2.py", []),
    ],
)
def test_bots_vendored_generated_and_ignored_files_are_skipped(project, path, options):
    project.commit("Settings", {".claude/gitmem.yaml": "ignore: [legacy/]\n"})
    project.commit("Add\n\nGotcha: Order matters in this table.", {path: "table = [1]\n"}, *options)
    assert mined(project) == []


def test_a_lesson_is_anchored_in_the_file_that_it_names(project):
    files = {
        "src/db.py": "POOL = 4\nIDLE_LIMIT = 30\n",
        "src/http.py": HTTP + "x = 1\n",
        "README.md": "New\n",
    }
    project.commit(
        "Tune\n\nConstraint: `IDLE_LIMIT` must stay under the proxy's 60 seconds.", files
    )
    [card] = mined(project)
    assert card["places"] == [{"path": "src/db.py", "first": 2, "last": 2}]


def test_in_a_large_commit_a_labelled_lesson_still_finds_its_code(project):
    files = {f"pkg/a{n}.py": f"value_{n} = 1\n" for n in range(30)}
    project.commit(
        "Grow\n\nGotcha: `drain_all` blocks.",
        files | {"pkg/z.py": "def drain_all():\n    wait()\n"},
    )
    assert [card["paths"] for card in mined(project)] == [["pkg/z.py"]]


def test_near_duplicates_merge(project):
    first = project.commit(
        "One\n\nGotcha: The pool deadlocks above four connections.", {"src/db.py": "POOL = 3\n"}
    )
    second = project.commit(
        "Two\n\nGotcha: a pool always deadlocks above four connections", {"src/db.py": "POOL = 2\n"}
    )
    [card] = mined(project)
    assert card["commits"] == [first, second]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            "Use Postgres instead of Redis for the job queue.",
            "Use Redis instead of Postgres for the job queue.",
        ),
        (
            "The pool timeout is given in seconds here.",
            "The pool timeout is given in milliseconds here.",
        ),
        (
            "Keep `POOL` at 3, as the server bans more.",
            "Keep `POOL` at 5, as the server bans more.",
        ),
        (
            "Pooling must be enabled for the report database.",
            "Pooling must be disabled for the report database.",
        ),
        ("数据库连接池的连接数不能超过五个", "数据库连接池的连接数不能超过三个"),
    ],
)
@pytest.mark.parametrize("forgotten", [False, True])
def test_a_corrected_lesson_is_a_new_card(project, old, new, forgotten):
    project.commit(f"One\n\nDecision: {old}", {"src/db.py": "POOL = 3\n"})
    [card] = mined(project)
    if forgotten:
        project.mem("forget", card["id"])
    project.commit(f"Two\n\nDecision: {new}", {"src/db.py": "POOL = 5\n"})
    assert [card["text"] for card in mined(project)] == [new]


def test_a_manifest_s_cards_follow_their_own_dependency_only(project):
    manifest = "[project]\ndependencies = [{}]\n".format
    project.commit("init", {"pyproject.toml": manifest('"numpy", "requests"')})
    project.commit("pin numpy", {"pyproject.toml": manifest('"numpy<2", "requests"')})
    project.commit("more", {"pyproject.toml": manifest('"numpy<2", "httpx", "requests-mock"')})
    assert len(mined(project)) == 1
    project.commit("lift", {"pyproject.toml": manifest('"numpy<2.3", "httpx"') + "# was numpy<2\n"})
    assert not any("`<2`" in card["text"] for card in mined(project))


def test_what_the_files_show_by_themselves_gives_no_card(project):
    project.commit("add", {"requirements.txt": "numpy>=1.20\n"})
    project.commit("cap", {"requirements.txt": "# 2 breaks scipy\nnumpy>=1.20,<2\n"})
    project.git("mv", "src", "lib")
    project.commit("mv")
    assert mined(project) == []


def test_one_comment_in_two_files_is_one_card_unless_its_target_points_back(project):
    tie = "# Keep in sync with src/db.py\nsize: 4\n"
    project.commit("ci", {"a.yml": tie, "b.yml": tie, "tests/test_a.py": tie})
    project.commit("rs", {"a.rs": "\n#[cfg(test)]\nmod tests {\n// Must match src/http.py\n}\n"})
    assert [card["text"].partition(",")[0] for card in mined(project)] == [
        "This file is tied to `a.yml` and `b.yml`"
    ]
    project.commit("two", {"x.py": "# Must match y.py\nA = 1\n", "y.py": "# As in x.py\nA = 1\n"})
    assert len(mined(project)) == 1


@pytest.mark.parametrize(("copy", "cards"), [("function hasType() {}\n", 1), ("let a = 1\n", 0)])
def test_a_comment_about_a_copy_is_told_only_while_the_copy_is_there(project, copy, cards):
    comment = "# This is duplicated in web/form.js\ndef has_type(): ...\n"
    project.commit("types", {"types.py": comment, "web/form.js": copy})
    assert len(mined(project)) == cards


def test_a_file_of_thousands_of_ties_gives_a_few_cards(project):
    ties = (f"# Keep LIMIT_{n} in sync with src/db.py\nLIMIT_{n} = {n}\n" for n in range(2000))
    project.commit("limits", {"src/limits.py": "".join(ties)})
    assert 0 < len(mined(project)) <= 10


def test_a_method_s_owner_does_not_place_a_lesson_at_prose(project):
    files = {
        "src/help.py": 'HELP = """\nAnswer each card.\n"""\n',
        "src/ids.py": "one.is_about(x)\n",
    }
    project.commit("Ids\n\nGotcha: `Answer.is_about` is asked for each card.", files)
    assert [card["paths"] for card in mined(project)] == [["src/ids.py"]]


@pytest.mark.parametrize(
    ("comment", "quote"),
    [
        (
            'deps = [\nKeep these in sync with src/db.py\n"a==1",\n]',
            "Keep these in sync with src/db.py",
        ),
        ("keep in sync with src/db.py\ngo install a/b@v1.2", "keep in sync with src/db.py"),
        (
            "The limit must match\nsrc/db.py and\nits `POOL`.",
            "The limit must match src/db.py and its `POOL`.",
        ),
    ],
)
def test_a_quote_from_a_comment_leaves_out_the_code_around_it(project, comment, quote):
    lines = "".join(f"# {line}\n" for line in comment.split("\n"))
    project.commit("run", {"run.py": f"{lines}print(1)\n"})
    [card] = mined(project)
    assert card["text"].endswith(f'says: "{quote}"')
