"""Which commits are fixes and reverts, and which requests ask for a fix."""

import pytest

from gitmem.git.log import Change, Commit
from gitmem.history.kinds import asks_for_fix, is_fix, reason_in, reverted_by
from gitmem.history.kinds import tests_of as its_tests

CODE, TEST = "src/pool.py", "tests/test_pool.py"


def commit(message, *paths):
    changes = tuple(Change("M", path, path, "old", "new") for path in paths or [CODE])
    return Commit("c", ("p",), "A", "a@example.invalid", "2024-01-01", message, changes)


@pytest.mark.parametrize(
    ("message", "paths", "expected"),
    [
        ("fix", [], True),
        ("fix(ssr): keep the query", [], True),
        ("sharePage hotfix", [], True),
        ("Avoid a double free", [], True),
        ("修复登录失败", [], True),
        ("fix登录", [], True),
        ("fix: comment counts are off by one", [], True),
        ("http: check the length\n\nFixes #12", [], True),
        ("http: check the length\n\nCloses #12", [], False),
        ("feat: stream replies\n\nFixes #12", [], False),
        ("Close the file first\n\nThe handle leaked on Windows.", [], True),
        ("Reject zero workers", [CODE, TEST], True),
        ("Reject zero workers", [CODE], False),
        ("pool: add a prefix option", [CODE, TEST], False),
        ("Fix the flaky pool test", [TEST], False),
        ("Fix the release job", [".github/workflows/release.yml"], False),
        ('Revert "Share connections"', [], True),
        ('Revert "Revert "Share connections""', [], False),
        ("Fix typo in an error", [], False),
        ("Fix comments", [], False),
        ("fix(deps): update vite", [], False),
        ("docs: fix the example", [], False),
    ],
)
def test_which_commits_are_fixes(message, paths, expected):
    assert is_fix(commit(message, *paths)) == expected


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ('Revert "Pool"\n\nThis reverts commit abc1234.', (("abc1234",), "Pool")),
        ("db: revert abc1234", (("abc1234",), "")),
        ("revert: feat: pool", ((), "feat: pool")),
        ("Roll back the pool change", ((), "")),
        ("Use one pool\n\nThis reverts commit abc1234.", (("abc1234",), "")),
        ("Add notes\n\nPlease never revert abc1234.", None),
        ("Add notes\n\nPlease do not\nrevert abc1234.", None),
        ("Do not revert abc1234", None),
        ("Roll back the transaction when an insert fails", None),
        ("Roll back failed inserts", None),
        ("Revert the cursor on a parse error", None),
        ("插入失败时回滚事务", None),
    ],
)
def test_what_a_commit_reverts(message, expected):
    assert reverted_by(message) == expected


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        ("Uploads fail with a KeyError since Monday", True),
        ("the login button doesn't work", True),
        ("Add a retry when the upload failed", False),
        ("Rename the pool", False),
        ("fix the typo", False),
    ],
)
def test_which_requests_ask_for_a_fix(asked, expected):
    assert asks_for_fix(asked) == expected


def test_a_bots_commit_is_a_fix_only_by_its_subject():
    backport, update = commit("[3.14] Fix a hang"), commit("Use pool 2\n\nFixes #12")
    assert [is_fix(c._replace(author="helper[bot]")) for c in (backport, update)] == [True, False]


def test_a_recording_is_not_the_test_of_a_fix():
    paths = ("tests/cassettes/test_pool/test_zero.yaml", "tests/helpers.py", TEST, CODE)
    assert its_tests(commit("Fix it", *paths)) == [TEST, "tests/helpers.py"]


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("It hangs\non Windows.\n\nMore.", "It hangs on Windows."),
        ("Fixes #3\nSigned-off-by: A <a@example.invalid>", ""),
        ("<!-- Describe it -->\n## Summary\n\n- [x] Tested\n\nIt hangs.", "It hangs."),
        ("This reverts commit 0123456.\n\nIt was slow.", "It was slow."),
        ("* Fix it\n\n* chore: format\n\nhttps://example.invalid/1", ""),
    ],
)
def test_the_reason_is_the_first_real_paragraph(body, reason):
    assert reason_in(f"Fix it\n\n{body}") == reason
