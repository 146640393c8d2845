import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitmem.cards.card import Card
from gitmem.cards.fields import dump, parse
from gitmem.cards.merge import merge
from gitmem.cards.secrets import find_secret, redact
from gitmem.errors import GitmemError
from gitmem.settings import Settings, parse_settings
from tests.sandbox import SECRET, card_file

words = (
    st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\r"), min_size=1)
    .map(str.strip)
    .filter(bool)
)


def read(text):
    return parse(text.encode() if isinstance(text, str) else text, "card.yaml", "card")


def test_a_hand_written_card_is_read_as_meant():
    card = read(
        "\ufeffKind:\xa0Gotcha\r\ntext: 2024-01-02\r\ntags: [no]\r\ncommits: 0123456\r\npath: "
        "src/\r\n"
    )
    assert card == Card(
        "2024-01-02", tags=("no",), commits=("0123456",), paths=("src/",), id="card"
    )


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("text: a\ntext: b\n", "card.yaml:2: the key 'text' appears twice"),
        ("kind: gotcha\n<<<<<<< HEAD\ntext: a\n", "card.yaml:2: merge conflict"),
        ("text: a\npaths:\n  - *.py\n", "card.yaml:3: a value that starts with *"),
        ("text: see issue #12\n", "card.yaml:1: ` #` cuts text short"),
        ("text: Note: this\n", "card.yaml:1: ': ' inside a value"),
        ("```yaml\ntext: a\n```\n", "card.yaml:1: a Markdown fence"),
        ("format: 2\ntext: a\n", "Upgrade gitmem"),
        ("text: a\npaths: ../up\n", "card.yaml:2: paths: '../up' leaves the repository"),
        ("text: é".encode("latin-1"), "card.yaml:1: not UTF-8"),
        ("text: a\nx: " + "[" * 500 + "]" * 500, "nested deeper"),
        (
            "text: a\na0: &a0 [x, x]\n"
            + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(40)),
            "aliases repeat",
        ),
        ("text: " + "x" * 2_000_000, "larger than the limit"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_mistake_is_named_with_its_line(text, said):
    with pytest.raises(GitmemError) as caught:
        read(text)
    assert said in str(caught.value)


@given(words, words, st.lists(words.filter(lambda tag: "," not in tag), unique=True, max_size=3))
def test_any_text_survives_the_file(text, why, tags):
    card = Card(text, why=why, tags=tuple(tags), id="card")
    assert read(dump(card)) == card


def test_a_rewrite_keeps_comments_and_unknown_keys_and_chinese_stays_readable():
    layout = b"# Ask ops first.\ntext: old\nowner: ops\n"
    written = dump(read(layout)._replace(text="不要重试"), layout).decode()
    assert written == "# Ask ops first.\ntext: 不要重试\nowner: ops\n"


def test_one_bad_file_harms_no_other_and_is_left_alone(project):
    broken = "text: a\ntext: b\n"
    project.on_memory_branch(
        {card_file("bad"): broken, ".claude/memory/good.yml": "text: Be kind\n"}
    )
    assert "bad.yaml:2" in project.mem("sync").stderr
    project.mem("accept", project.add("Pools are small"))
    assert project.texts() == ["Be kind", "Pools are small"]
    assert project.git("show", f"gitmem/memory:{card_file('bad')}") == broken.strip()
    project.mem("verify", "--strict", code=1)


def test_a_file_that_a_person_deletes_counts_as_retired(project):
    card_id = project.add_retries()
    project.mem("accept", project.add("Pools are small"), card_id)
    project.on_memory_branch({card_file(card_id): None})
    assert project.card(card_id)["review"] == "retired"


edits = st.fixed_dictionaries(
    {},
    optional={
        "text": st.sampled_from(["one", "two"]),
        "why": st.sampled_from(["", "so"]),
        "tags": st.sampled_from([(), ("a",), ("a", "b")]),
        "retired": st.sampled_from(["", "gone"]),
        "importance": st.integers(1, 5),
    },
)


@given(edits, edits)
def test_merging_ignores_order_and_loses_no_wording(mine, theirs):
    base = Card("base", why="because", tags=("a",), id="card")
    ours, other = base._replace(**mine), base._replace(**theirs)
    merged = merge(base, ours, other)
    assert merged == merge(base, other, ours)
    wordings = {merged.text, *merged.conflicts.get("text", ())}
    if merged.retired:
        assert not merged.conflicts and wordings <= {ours.text, other.text}
    else:
        assert {ours.text, other.text} - {"base"} <= wordings


def test_settings_as_people_type_them():
    typed = "\ufeffCommit-Rules: Yes\r\nignore: docs/\r\npath tokens: 2,000\r\n".encode()
    assert parse_settings(typed) == Settings(("docs/",), commit_rules=True, path_tokens=2000)
    with pytest.raises(GitmemError, match=r"gitmem\.yaml:2: model: not a setting"):
        parse_settings(b"ignore: a\nmodel: opus\n")


@pytest.mark.parametrize(
    "secret",
    [
        SECRET,
        "DB_PASS=" + "hunter2hunter9",
        "psql --password " + "S3cr3tPa55w0rd",
        "curl -u admin:" + "S3cr3tPa55w0rd",
        "mysql -uroot -p" + "S3cr3tPa55",
        "AKIA" + "Q3ZT5RWX7LMN2PKD",
        "sk-ant-" + "api03-Zx9Yw8Vu7Ts6Rq5Po4Nm3",
        "postgres://app:" + "s3cr3tpw@db.example.invalid/x",
        "-----BEGIN RSA " + "PRIVATE KEY-----\nMIIEow\n",
        'password = "' + 'Tr0ub4dor&3x"',
    ],
)
def test_secrets_are_found_and_removed(secret):
    assert find_secret(f"before {secret} after")
    assert not find_secret(redact(f"before {secret} after"))


@pytest.mark.parametrize(
    "text",
    [
        "token = parse_token(header)",
        "The tokenizer is cl100k_base, and the token is Base64URL encoded",
        "docker run -u 1000:1000 image",
        "https://user:${PASSWORD}@host/",
        "api_key: str = settings.api_key",
    ],
)
def test_code_about_secrets_is_no_secret(text):
    assert find_secret(text) is None
