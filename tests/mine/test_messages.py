import pytest

from gitmem.mine import labels, reverts


def lessons(message):
    found = [lesson.card for lesson in labels.lessons_in(message)] or [reverts.lesson_in(message)]
    return [card for card in found if card]


def told(message):
    return [lesson.text for lesson in lessons(message)]


@pytest.mark.parametrize(
    ("line", "kind", "text"),
    [
        ("Decision: Keep sessions in Redis", "decision", "Keep sessions in Redis"),
        (
            "Constraint: The API allows 10 calls\n  a second",
            "constraint",
            "The API allows 10 calls a second",
        ),
        ("Remember: flush before fork", "gotcha", "flush before fork"),
        ("记住：金额必须用整数分存储", "gotcha", "金额必须用整数分存储"),
        ("Directive: Do not widen the lock", "constraint", "Do not widen the lock"),
        ("Rejected: A global lock | it starves readers", "decision", "Rejected: A global lock"),
        (
            "learned(oauth): tokens arrive without a scope",
            "gotcha",
            "oauth: tokens arrive without a scope",
        ),
        ("Gotcha: It is slow.\nSo cache it.", "gotcha", "Change things: It is slow. So cache it."),
        ("Gotcha: Ids wrap (see #12)", "gotcha", "Ids wrap (see #12)"),
        ("Gotcha: Mind two:\n- zero\n- one", "gotcha", "Mind two:\n- zero\n- one"),
    ],
)
def test_labelled_lines(line, kind, text):
    [lesson] = lessons(f"Change things\n\n{line}\n\nSigned-off-by: A <a@example.invalid>")
    assert (lesson.kind, lesson.text, lesson.origin) == (kind, text, "trailer")


def test_a_lesson_among_squash_bullets_is_found_once():
    message = """\
Rework uploads (#41)

<!-- Gotcha: describe any trap here -->
## Summary
* Add chunking

* Fix the retry loop

Gotcha: Parts under 5 MB are refused, except the last.

* Address review

Gotcha: Parts under 5 MB are refused, except the last.

## Checklist
- [x] Tests pass
Decision: N/A
"""
    assert told(message) == ["Parts under 5 MB are refused, except the last."]


@pytest.mark.parametrize(
    "message",
    [
        "Bump requests from 2.1 to 2.2\n\nSigned-off-by: A <a@example.invalid>",
        "Fix typo\n\nCo-authored-by: B <b@example.invalid>",
        "Rename helper\n\nThis makes it easier to read, so I renamed it.",
        "constraint: fix the solver",
        "修复登录页面的样式问题",
        "feat!: new API\n\nBREAKING CHANGE: `open` must be awaited, because it returns a context",
        "Fix totals\n\nNever use floats for money, because rounding loses cents.",
        "Fill\n\n- request: the first prompt\n- learned: the facts, joined",
        "Add columns\n\ndecision: accepted or refused\nconstraint: must be set\nowner: a user id",
        'Revert "Add cache"\n\nThis reverts commit 0123456789abcdef0123456789abcdef01234567.',
        'Revert "Add cache"\n\nMerged by mistake; it breaks nothing and will be back.',
    ],
)
def test_most_messages_give_nothing(message):
    assert told(message) == []


@pytest.mark.parametrize(
    "message",
    [
        'Revert "Share the pool"\n\nIt deadlocks under load.',
        'Revert "Share the pool"\n\nBreaks Windows.',
        'Revert "Share the pool"\n\n内存泄漏',
    ],
)
def test_terse_reasons_for_a_revert(message):
    assert len(told(message)) == 1


DIFF = """\
diff --git a/NOTES b/NOTES
--- a/NOTES
+++ b/NOTES
@@ -1,2 +1,2 @@
 Gotcha: the walrus cache is cold after a deploy

-Decision: we use the walrus parser
+Decision: we use the otter parser
"""
RULE = "Never share a walrus between threads, because it corrupts its cache."


@pytest.mark.parametrize(
    "quoted",
    [
        DIFF,
        DIFF.partition("+++ b/NOTES\n")[2],
        f"```diff\n{DIFF}```",
        f"<details>\n<summary>News</summary>\n<blockquote>\n{RULE}\n</blockquote>\n</details>",
        f"Release notes:\n\n## v2.1\n\n### Bug Fixes\n\n- Gotcha: walrus\n- {RULE}\n\n{RULE}",
        f"> Gotcha: walrus\n> {RULE}",
    ],
)
def test_quoted_text_is_not_the_author_s(quoted):
    assert told(f"Add a flag\n\n{quoted}") == []
    assert told(f"Add a flag\n\n{quoted}\n\nGotcha: Flags are global.") == ["Flags are global."]


def test_nothing_below_the_scissors_is_read():
    cut = f"# {'-' * 24} >8 {'-' * 24}"
    assert told(f"Add\n\nGotcha: Above.\n\n{cut}\nGotcha: Below.\n{DIFF}") == ["Above."]


def test_code_after_a_label_is_its_example():
    [lesson] = lessons("Add\n\nConvention: Open files like so:\n\n```py\nwith a:\n    b\n```")
    assert lesson.example == "with a:\n    b"


@pytest.mark.parametrize(
    ("body", "scopes"),
    [
        ("Gotcha: One.\nApplies-To: a/, ./b.py\nGotcha: Two.", ["a/|b.py", ""]),
        ("Gotcha: One.\nGotcha: Two.\n\nApplies-To: *.{ts,tsx}", ["*.{ts,tsx}"] * 2),
        ("Applies-to: a/\nGotcha: One.\nWhy: So.\napplies-to: `my docs/` and b", ["my docs/|b"]),
        ("Gotcha: One. Applies-To: src\\db", ["src/db"]),
    ],
)
def test_applies_to(body, scopes):
    assert ["|".join(lesson.paths) for lesson in lessons(f"Add\n\n{body}")] == scopes


@pytest.mark.parametrize("beside", ["* fix: the parser", "* why: it is shared", "* Docs: more"])
def test_a_label_among_subjects_or_details_is_no_field(beside):
    assert told(f"Squash\n\n* gotcha: ids wrap\n{beside}") == ["ids wrap"]


def test_only_a_condition_that_the_author_gave_is_checked():
    lesson = "Close\n\nGotcha: Pools leak sockets with urllib3<2."
    assert lessons(lesson)[0].requires == ()
    assert lessons(f"{lesson}\nRequires: urllib3<2")[0].requires == ("urllib3<2",)
