"""What a pattern matches in one file, and that no pattern can hang or crash its caller."""

import pytest

from gitmem.cards.check import read_check
from gitmem.code import patterns

PYTHON = '''\
@locked
def first(path):
    """open_store(path) in a docstring"""
    return open_store(path), open_store(path, lock=True)

def second(path):
    store = open_store(
        name(path, ")"),
        lock=True,
    )
    return wrap(open_store(path)).read(lock=True)  # open_store(

def third(path):
    return open_store(path)  # lock=True
'''


def lines(check, text, path="a.py", seconds=20):
    check = read_check(check)
    assert patterns.Sieve([check]).likely([check], text) == [check]
    [[rows]] = patterns.run([(path, text, [check])], seconds)
    return rows if isinstance(rows, str) else [row + 1 for row in rows]


@pytest.mark.parametrize(
    ("match", "unless", "within", "expected"),
    [
        (r"open_store\(", "", "line", [4, 7, 11, 14]),
        (r"open_store\(path\)$", "", "line", [14]),
        (r"open_store\(", "lock=True", "line", [7, 14]),
        (r"open_store\(", "lock=True", "call", [4, 11, 14]),
        (r"open_store", "lock=True", "call", [4, 11, 14]),
        (r"lock=True", r"^open_store\(", "call", [11]),
        (r"open_store\(", "lock=True", "function", [14]),
        (r"^\s*def ", "@locked", "function", [6, 13]),
        (r"open_store\(", "lock=True", "file", []),
        (r"def [^#]*path", "", "line", [2, 6, 13]),
    ],
)
def test_unless_looks_as_far_as_it_is_told(match, unless, within, expected):
    assert lines({"match": match, "unless": unless, "within": within}, PYTHON) == expected


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.vue", "<!-- risky -->\n<script>// risky\n</script><a href=http://x :b=risky>"),
        ("a.svelte", "<script>/* risky\n*/</script>\n{#if risky}"),
        ("a.sql", "-- risky\n/* risky */\nSELECT '--', risky"),
        ("a.html.j2", "{# risky\n#}\n<p style='color: #fff'> #1 {{ risky }}"),
        ("a.tmpl", "{{/* risky */}}\n{{- /* risky */ -}}\n{{ .risky }}"),
        ("中.go", '// risky\ns := "中文"\nrisky()'),
    ],
)
def test_comments_do_not_count_in_any_language(path, text):
    assert lines("risky", text, path) == [3]


def test_a_rule_matches_code_and_not_comments():
    rule = {"kind": "integer", "nthChild": {"position": 1, "reverse": True}, "regex": "^2$"}
    assert lines({"language": "python", "rule": rule}, "f(2, 1)\nf(1, 2)\n") == [2]
    rule = {"any": [{"pattern": "f($A)"}, {"kind": "comment"}]}
    check = {"language": "python", "rule": rule, "constraints": {"A": {"kind": "integer"}}}
    assert lines(check, "# f(1)\nf(x)\nf(1)\n") == [3]


def test_a_rule_that_would_run_for_ever_is_ended_and_the_others_still_run():
    rule = {"kind": "string"}
    for relation in ("has", "inside") * 3:
        rule = {relation: rule | {"stopBy": "end"}}
    slow = read_check({"language": "python", "rule": {"kind": "identifier", **rule}})
    plain = read_check({"language": "python", "rule": {"pattern": "g()"}})
    text = "f(a, [b, c])\n" * 300 + "g()\n"
    [[cause, rows]] = patterns.run([("a.py", text, [slow, plain])], 1)
    assert cause == "it took over 1 s on a.py" and rows == [300]


def test_a_large_expression_on_a_large_file_gives_the_same_result_apart():
    text = "x = 1\n" * 5_000 + "risky()\n"
    assert lines(r"risky\([\s\S]{0,900}", text) == [5_001]
