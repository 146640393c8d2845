"""Each rule with the edits that it is for, and the edits that no rule may object to."""

import textwrap

import pytest

from gitmem.cards.card import Verdict
from gitmem.verify import rules
from gitmem.verify.masks import mask_of
from tests.verify.conftest import card_on

PY = """\
def save(db, row, retries=3):
    check(row)
    db.write(min(size(row), LIMIT))«
    db.flush()
    return row
"""
LOCKED = "def put(row):\n    with lock:\n        write(row)\n        flush()«\n    return row\n"
GO = """\
func Put(key string, value interface{}) error {«
\tstore.mu.Lock()«
\tif full(store) {«
\t\tevict(store)«
\t\tcount(key)«
\t}«
\treturn fmt.Errorf("put: %w", err)«
}
"""
METHOD = "func (a *Account) Add(n int) {\n\ta.Balance += n«\n}\n"
RUST = "pub fn id(order: &Order) -> u64 {«\n    let id: u64 = next(order);«\n    id\n}\n"
TS = """\
function load(id: string) {«
  const user = find(id, 'by name')«
  return user
}
"""
GUARDED = "function f() {\n  if (a) stop();«\n  go();«\n}\n"
TOP = "import time\nLIMIT = 3«\nNAME = 1\n"
YAML = "jobs:\n  test:\n    image: debian«\n    retry: 2«\n"
SQL = 'def f(db):\n    db.run("""«\n        SET n = n + 1 WHERE a < b«\n    """, (db,))«\n'
SUMS = "def f(a, b):\n    return a[1:], 1 - (a - b), (a or b).c, 'at {a}'«\n"
CHAIN = "async function f(a) {\n  go(a?.b, (await a).c, (a ? 1 : 2) + 3, `at ${a}`)«\n}\n"
SHELL = "trap 'rm $tmp' EXIT«\n"
VERSION = "on: push\npython: '3.10'«\n"
SHIFT = "long mask = 1UL << bits;«\n"
HOSTS = "HOSTS = [«\n    'a',«\n]«\nPORT = 1\n"
SAVE = "func save() {«\n\twrite()«\n}«\n"
TOML = "[prod]\na = 1\nb = 2\ndebug = false«\n"
ROUTE = "def drop(user: Annotated[User, Depends(admin)]):«\n    pass\n"
CASE = "switch (x) {\n  case kind(x): stop();«\n}\n"
QUERY = "SELECT a FROM t\nWHERE x = 1;«\n"
STYLE = "const o = {'a': 1}«\nlet n = new Foo«\ntype U = A | B«\nuse(`${a+b}`, o!.a)«\n"
CHECKED = """\
func run(job *Job) error {
\tif job == nil {
\t\treturn errors.New("no job")
\t}
\tjob.Tries = 3«
\tlog.Debug("now running", job)«
\tif job.Late {«
\t\treturn fmt.Errorf("too late: %w", job.Err)«
\t}«
\tjob.Name = name()
\treturn start(job)
}
"""
MACRO = "int f(void) {\n  a();\n  b();\n  lock();«\n  c();\n  d();\n}\n"
FIELD = "class A {\n  go() {\n    this.routes = []«\n  }\n}\n"
CHOSEN = "def f(a):\n    b = 1\n    if a:\n        b = 2\n    use(b)«\n"
NAMES = {
    CHOSEN: "a.py",
    FIELD: "a.ts",
    STYLE: "a.ts",
    CHECKED: "a.go",
    MACRO: "a.c",
    ROUTE: "a.py",
    CASE: "a.ts",
    QUERY: "a.sql",
    HOSTS: "a.py",
    SAVE: "a.go",
    TOML: "a.toml",
    SQL: "a.py",
    SUMS: "a.py",
    CHAIN: "a.js",
    SHELL: "a.sh",
    VERSION: "a.yml",
    SHIFT: "a.c",
    PY: "a.py",
    LOCKED: "a.py",
    TOP: "a.py",
    GO: "a.go",
    METHOD: "a.go",
    RUST: "a.rs",
    TS: "a.ts",
    GUARDED: "a.ts",
    YAML: "a.yml",
}
ANY = "Mind this."

DOUBTS = [
    (rules.cited_annotation_changed, FIELD, "`routes` is reset.", ".routes", ".#routes"),
    (rules.code_changed, PY, ANY, "min(", "max("),
    (rules.code_changed, PY, ANY, "db.write", "cache.write"),
    (rules.code_changed, PY, ANY, "LIMIT", "LIMIT_MS"),
    (rules.code_changed, GO, ANY, "mu.Lock", "mu.RLock"),
    (rules.code_changed, GO, ANY, "%w", "%v"),
    (rules.code_changed, TS, ANY, "by name", "by age"),
    (rules.code_changed, YAML, ANY, "debian", "alpine"),
    (rules.code_changed, SQL, ANY, "n + 1", "n - 1"),
    (rules.code_changed, SQL, ANY, "a < b", "a > b"),
    (rules.code_changed, SUMS, ANY, "(a - b)", "a - b"),
    (rules.code_changed, SUMS, ANY, "(a or b)", "a or b"),
    (rules.code_changed, CHAIN, ANY, "?.", "."),
    (rules.code_changed, CHAIN, ANY, "(await a)", "await a"),
    (rules.code_changed, CHAIN, ANY, "(a ? 1 : 2)", "a ? 1 : 2"),
    (rules.code_changed, ROUTE, ANY, "admin", "anyone"),
    (rules.code_changed, CASE, ANY, "stop", "go"),
    (rules.statement_extended, QUERY, ANY, "1;", "1\n  OR y = 2;"),
    (rules.code_changed, SHIFT, ANY, "1UL", "1"),
    (rules.brackets_changed, SUMS, ANY, "[1:]", "[:1]"),
    (rules.brackets_changed, SQL, ANY, "(db,)", "(db)"),
    (rules.quoting_changed, SUMS, ANY, "'at", "f'at"),
    (rules.quoting_changed, CHAIN, ANY, "`", "'"),
    (rules.quoting_changed, SHELL, ANY, "'", '"'),
    (rules.quoting_changed, VERSION, ANY, "'", ""),
    (rules.statement_extended, TOP, ANY, "= 3", "= 3 + extra"),
    (rules.statement_extended, HOSTS, ANY, "'a',\n", "'a',\n    '*',\n"),
    (rules.statement_extended, SAVE, ANY, "write()\n", "write()\n\tcommit()\n"),
    (rules.statement_extended, SHELL, ANY, "EXIT\n", "EXIT \\\n  INT\n"),
    (rules.header_changed, TOML, ANY, "prod", "dev"),
    (rules.statement_extended, TOP, ANY, "LIMIT", "if DEBUG: LIMIT"),
    (rules.statement_extended, PY, ANY, "LIMIT))", "LIMIT)).undo()"),
    (rules.brackets_changed, PY, ANY, "size(row), LIMIT)", "size(row, LIMIT))"),
    (rules.brackets_changed, PY, ANY, "size(row)", "size[row]"),
    (rules.brackets_changed, PY, ANY, "LIMIT", "LIMIT()"),
    (rules.block_changed, LOCKED, ANY, "        flush", "    flush"),
    (rules.block_changed, GO, ANY, "\t\tcount(key)\n\t}", "\t}\n\tcount(key)"),
    (rules.block_changed, YAML, ANY, "    retry", "  retry"),
    (rules.cited_annotation_changed, RUST, "The id needs 64 bits.", "id: u64", "id: u32"),
    (rules.cited_annotation_changed, RUST, "`id` is public API.", "pub fn", "pub(crate) fn"),
    (rules.cited_annotation_changed, TS, "Ids are strings.", "id: string", "id: number"),
    (rules.neighbour_removed, PY, ANY, "    check(row)\n", ""),
    (rules.neighbour_removed, PY, ANY, "    db.flush()\n    return row\n", ""),
    (
        rules.neighbour_added,
        PY,
        ANY,
        "check(row)\n",
        "check(row)\n    if seen:\n        return\n",
    ),
    (rules.neighbour_removed, PY, ANY, "check(row)", "started = now()"),
    (rules.neighbour_removed, PY, ANY, "check(row)", "log.info(1)"),
    (rules.neighbour_removed, CHECKED, ANY, 'return errors.New("no job")', "skipped = 1"),
    (
        rules.neighbour_added,
        PY,
        "Nothing is logged.",
        "    db.flush",
        "    log.info(1)\n    db.flush",
    ),
    (
        rules.neighbour_added,
        PY,
        "It cannot fail.",
        "    db.f",
        "    if a:\n        raise A\n    db.f",
    ),
    (rules.code_changed, STYLE, ANY, "const o", "let o"),
    (rules.code_changed, STYLE, ANY, "a+b", "a - b"),
    (rules.code_changed, STYLE, ANY, "o!.a", "!o.a"),
    (
        rules.neighbour_added,
        CHECKED,
        "Only this is set.",
        "\tjob.Name",
        "\tjob.Age = 1\n\tjob.Name",
    ),
    (rules.block_changed, MACRO, ANY, "int f", "#if 0\nint f"),
    (rules.block_changed, MACRO, ANY, "int f", "#if 1\n#else\nint f"),
    (rules.neighbour_added, PY, ANY, "    db.flush", "    db.undo()\n    db.flush"),
    (rules.header_changed, METHOD, ANY, "(a *Account)", "(a Account)"),
    (rules.header_changed, YAML, ANY, "test:", "deploy:"),
    (rules.name_set_nearby, CHOSEN, ANY, "if a:", "if not a:"),
    (rules.name_set_nearby, TOP, ANY, "NAME", "LIMIT = 9\nNAME"),
    (rules.name_set_nearby, PY, ANY, "check(row)\n", "check(row)\n    row = other\n"),
    (rules.name_set_nearby, PY, ANY, "db, row,", "db, row=None,"),
    (rules.subject_added_nearby, PY, "No commit.", "    db.flush", "    commit()\n    db.flush"),
    (rules.decorator_added, RUST, ANY, "pub fn", "#[cfg(test)]\npub fn"),
]
HARMLESS = [
    (FIELD, ".routes", ".#routes"),
    (STYLE, "{'a': 1}", "{ a: 1 };"),
    (STYLE, "let n = new Foo", "const n = new Foo();"),
    (STYLE, "= A | B", "=\n  | A\n  | B;"),
    (STYLE, "${a+b}`, o!", "${a + b}`, o"),
    (CHECKED, "no job", "there is no job"),
    (CHECKED, "\tjob.Name = name()\n", ""),
    (CHECKED, "\tjob.Name", "\tjob.Owner = 1\n\tif odd {\n\t\tcount()\n\t}\n\tjob.Name"),
    (METHOD, "Add(n", "Add(ctx Context, n"),
    (MACRO, "int f", "#if 0\nint g;\n#endif\nint f"),
    (PY, "LIMIT))", "LIMIT))  # Why."),
    (PY, "write(min(size(row), LIMIT))", "write(\n        min(size(row), LIMIT),\n    )"),
    (PY, "check(row)", "check(\n        row,\n    )"),
    (PY, "(db, row, retries=3)", "(\n    db: Db,\n    row: Row,\n    retries: int = 3,\n) -> Row"),
    (PY, "    ", "\t"),
    (PY, "check(row)\n", "check(row)\n    started = now()\n"),
    (PY, "    db.flush", "    log(1)\n    db.flush"),
    (PY, "def save", "def other():\n    pass\n\n\ndef store"),
    (TOP, "NAME = 1", "TIMEOUT = 9"),
    (TOP, "import time\nLIMIT = 3\nNAME = 1", "NAME = 1\nLIMIT: int = 0x3"),
    (GO, "interface{}", "any"),
    (GO, '"put: %w", err)', '\n\t\t"put: %w",\n\t\terr,\n\t)'),
    (RUST, "pub fn", "pub(crate) fn"),
    (RUST, "id: u64", "id"),
    (TS, "'by name')", '"by name");'),
    (TS, "function", "export function"),
    (GUARDED, "stop();", "{\n    stop();\n  }"),
    (YAML, "debian", '"debian"'),
    (VERSION, "'", '"'),
    (HOSTS, "[\n    'a',\n]", "['a']"),
    (SUMS, "'", '"'),
    (
        SUMS,
        "a[1:], 1 - (a - b), (a or b).c, 'at {a}'",
        "(a[1 :], 1 - (a - b), (a or b).c, 'at {a}',)",
    ),
    (SQL, "1 WHERE", "1\n        WHERE"),
    (CHAIN, "a?.b", "a\n    ?.b"),
]


@pytest.mark.parametrize(("rule", "code", "text", "old", "new"), DOUBTS)
def test_an_edit_that_may_matter_is_doubt(finding, monkeypatch, rule, code, text, old, new):
    name = NAMES[code]
    card, code = card_on(name, code, text)
    assert old in code and finding(card, name, code).verdict is Verdict.HOLDS
    edited = code.replace(old, new)
    assert finding(card, name, edited).verdict is Verdict.DOUBTFUL
    monkeypatch.setattr(rules, "RULES", (rule,))
    assert finding(card, name, edited).verdict is Verdict.DOUBTFUL


@pytest.mark.parametrize("rule", rules.RULES)
def test_each_rule_is_needed(finding, monkeypatch, rule):
    monkeypatch.setattr(rules, "RULES", tuple(other for other in rules.RULES if other != rule))
    verdicts = []
    for _, code, text, old, new in (case for case in DOUBTS if case[0] == rule):
        card, plain = card_on(NAMES[code], code, text)
        verdicts.append(finding(card, NAMES[code], plain.replace(old, new)).verdict)
        if verdicts[-1] is Verdict.HOLDS:
            break
    assert Verdict.HOLDS in verdicts


@pytest.mark.parametrize(("code", "old", "new"), HARMLESS)
def test_a_cosmetic_or_independent_edit_holds(finding, code, old, new):
    name = NAMES[code]
    card, code = card_on(name, code)
    assert old in code
    assert finding(card, name, code.replace(old, new))[:2] == (Verdict.HOLDS, "")


def test_prose_holds_when_it_is_wrapped_anew_or_its_neighbours_change(finding):
    card, code = card_on("a.md", "Intro.\nDeploy on Fridays only«\nafter the freeze.\nMore.\n")
    edits = [("Intro", "Hello"), ("only\nafter the", "only after\nthe"), ("Deploy", "Never Deploy")]
    verdicts = [finding(card, "a.md", code.replace(*edit)).verdict for edit in edits]
    assert verdicts == [Verdict.HOLDS, Verdict.HOLDS, Verdict.DOUBTFUL]


def test_a_name_that_grew_is_found_rather_than_a_similar_line(finding):
    card, code = card_on("a.py", "def init(s):\n    s.port = 60\n    s.dns_timeout = 60«\n")
    edited = code.replace("    s.dns_timeout = 60", "    s.a = 1\n    s.dns_timeout_ms = 60000")
    assert finding(card, "a.py", edited).places == (("a.py", 4, 4),)


def test_a_place_takes_in_the_anchor_s_comment_and_closing_brace(finding):
    card, code = card_on("a.js", "// Why.«\nfunction wait() {«\n  sleep(3)«\n}«\ngo()\n")
    assert finding(card, "a.js", code.replace("3", "4")).places == (("a.js", 1, 4),)


def test_a_reason_quotes_what_changed(finding):
    card, code = card_on("a.py", TOP)
    found = finding(card, "a.py", code.replace("3", "4"))
    assert found.reason == "a.py:2: `LIMIT = 3` became `LIMIT = 4`"


def test_a_line_that_only_came_closer_is_not_called_new(finding):
    card, code = card_on("a.py", "def f():\n    a()\n    b()\n    c()\n    d()«\n")
    found = finding(card, "a.py", code.replace("    b()\n    c()\n", ""))
    assert found.reason == "a.py:3: `a()` is now above it"


def test_a_setting_that_is_commented_out_with_a_semicolon_does_not_hold(finding):
    card, code = card_on("a.ini", "[db]\nverify = yes«\n")
    assert not finding(card, "a.ini", code.replace("verify", ";verify")).verdict.is_true


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("    check(x)\n", "", "`check(x)` was removed"),
        ("    check(x)\n", "    check(x)\n    audit(x)\n", "`audit(x)` was added"),
        ("check(x)", "guess(x)", "`check(x)` became `guess(x)`"),
    ],
)
def test_a_reason_names_the_line_that_changed_among_like_ones(finding, old, new, reason):
    card, code = card_on("a.py", "def pay(x):«\n    note(x)\n    check(x)\n    return x * 2«\n")
    assert finding(card, "a.py", code.replace(old, new)).reason == f"a.py:1: {reason}"


@pytest.mark.parametrize(
    ("name", "head", "tail"),
    [
        ("a.py", "if False:\n", ""),
        ("a.py", "if DEBUG:\n", ""),
        ("a.rb", "=begin\n", "=end\n"),
        ("a.js", "if (0) {\n", "}\n"),
    ],
)
def test_code_that_is_switched_off_from_afar_does_not_hold(finding, name, head, tail):
    card, code = card_on(name, "a()\nb()\nlock()«\nc()\nd()\n")
    assert not finding(card, name, head + textwrap.indent(code, "  ") + tail).verdict.is_true


@pytest.mark.parametrize(
    ("new", "verdict"),
    [("", Verdict.DOUBTFUL), ("log.info(1)", Verdict.DOUBTFUL), ("a = 1", Verdict.HOLDS)],
)
def test_an_anchor_from_before_roles_were_recorded(finding, new, verdict):
    card, code = card_on("a.py", PY)
    card = card._replace(anchors=((card.anchors[0][0]._replace(around=""),),))
    assert finding(card, "a.py", code.replace("check(row)", new)).verdict is verdict


def test_a_literal_that_is_masked_as_a_value_and_readable_as_a_key_still_matches(finding):
    code = 'def f():\n    a = get("INDEX_FILE")«\n    return {"INDEX_FILE": a}«\n\n\ndef g(): ...\n'
    card, code = card_on("a.py", code)
    [[anchor]] = card.anchors
    masked = anchor._replace(code=anchor.code.replace("INDEX_FILE", mask_of("INDEX_FILE"), 1))
    card = card._replace(anchors=((masked,),))
    assert finding(card, "a.py", code.replace("def g", "def h")).verdict is Verdict.HOLDS
