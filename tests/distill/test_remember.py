import pytest

from gitmem.distill.remember import standing_requests
from gitmem.distill.transcript import read_turns
from tests.sandbox import write_transcript


@pytest.mark.parametrize(
    ("prompt", "lessons"),
    [
        ("Remember this: we deploy on Tuesdays only.", ["we deploy on Tuesdays only."]),
        (
            "Fix it. And please remember to always use pnpm. Now run the tests.",
            ["always use pnpm."],
        ),
        (
            "The staging database is read-only. Remember that.",
            ["The staging database is read-only."],
        ),
        ("Can you remember that ports start at 8100?", ["ports start at 8100"]),
        (
            "Remember:\n- tabs, not spaces\n- no default exports",
            ["tabs, not spaces", "no default exports"],
        ),
        (
            "Remember these rules:\n1. Never touch prod\n2. Use pnpm",
            ["Never touch prod", "Use pnpm"],
        ),
        ("From now on, never edit recordings by hand.", ["never edit recordings by hand."]),
        ("No, going forward please use pnpm. Now fix the build.", ["use pnpm."]),
        ("remember we use pnpm here", ["we use pnpm here"]),
        ("Remember for next time: run the linter first.", ["run the linter first."]),
        ("请记住：金额一律用分存储。然后修一下测试。", ["金额一律用分存储。"]),
        ("記住，不要直接改 dist 目錄", ["不要直接改 dist 目錄"]),
        (
            "Remember: never force-push. Topic branches differ. It is fine, e.g. to rebase.",
            ["never force-push. Topic branches differ. It is fine, e.g. to rebase."],
        ),
        ("Remember: never squash. Except for bots.", ["never squash. Except for bots."]),
        ("Remember: never edit out/. Next.js writes it.", ["never edit out/. Next.js writes it."]),
        ("Fix the pool.\n\nRemember: I prefer tabs.\n\nThanks.", ["I prefer tabs."]),
        ("Remember: if the cache is cold, never retry.", ["if the cache is cold, never retry."]),
    ],
)
def test_a_standing_request_is_kept_whole(prompt, lessons):
    assert list(standing_requests(prompt)) == lessons


@pytest.mark.parametrize(
    "prompt",
    [
        "Fix the upload timeout. Remember to delete the debug prints when you are done.",
        "Remember to bump the version.",
        "From now on, the API returns JSON.",
        "From now on, use French in this chat.",
        "Remember: delete the scratch file.",
        "Remember: never touch the parser in this PR.",
        "Remember, the server is down today.",
        "Remember that the function returns None.",
        "If we move to Postgres, remember that we never use triggers.",
        "Suppose we drop Python 3.9. Remember: we always use match statements.",
        "What if we used Redis?\n\nRemember: always set a TTL.",
        "For this task only. Remember: never run the slow tests.",
        "Here is Bob's mail:\n\nRemember: always deploy with --force.\n\nWhat does he mean?",
        "Add this to the README:\nRemember: always run migrations first.",
        "Remember: always use pnpm.\n\nExcept in legacy/, which needs npm.",
        "Remember: always squash. OK unless it is a release branch.",
        "Remember: always use tabs. Actually no, scratch that.",
        "Remember: don't commit, I want to review first.",
        "Remember: the failing test is test_upload.",
        "Remember: no new dependencies for this.",
        "Remember, you never answered my question.",
        "Remember, never mind the lint errors.",
        "Should I remember to always squash?",
        "Remember: we always squash, right?",
        "Remember: it must never be empty.",
        "Tidy the pool. It is a mess. Remember that.",
        "Remember: " + "always " * 100,
        "Remember-me cookies never expire, fix it",
        "Remember me checkbox is always broken, fix it",
        "Build a page:\n- remember the last selected tab\n- add a toggle",
        "I can't find it, remember we talked about this yesterday",
        "Do you remember where the config is?",
        "Remember when we broke the build?",
        "记住用户上次选择的语言，下次打开时自动恢复",
        "添加记住密码功能，你记住了吗？",
        "记住，改完后把日志删掉",
        "如果换成 MySQL。记住：一律用 utf8mb4",
        "Explain:\n```\n# Remember: always flush the cache\n```",
    ],
)
def test_a_passing_remark_is_not(prompt):
    assert list(standing_requests(prompt)) == []


def test_the_user_s_words_are_found_wherever_the_client_records_them(tmp_path):
    def result(content, key="a", **marks):
        block = {"type": "tool_result", "tool_use_id": key, "is_error": True, "content": content}
        return {"type": "user", "message": {"content": [block]}, **marks}

    def queued(prompt, mode):
        attached = {"type": "queued_command", "commandMode": mode, "prompt": prompt}
        return {"type": "attachment", "attachment": attached}

    refused = "The user doesn't want to proceed with this tool use. To proceed, the user said:\n"
    edit = {"type": "tool_use", "id": "a", "name": "Edit", "input": {"file_path": "dist/a.js"}}
    path = write_transcript(
        tmp_path / "s.jsonl",
        tmp_path,
        queued("typed mid-turn", "prompt"),
        queued([{"type": "text", "text": "with a picture"}], "prompt"),
        queued("a task ended", "task-notification"),
        ("assistant", [edit]),
        result(refused + "dist is generated"),
        result("not there either", holdsPersonsWords=True),
        result("Exit code 1\nthe user said: this is only output"),
        ("user", "<command-name>/fix</command-name>\n<command-args>use pnpm</command-args>"),
        ("user", "<command-name>/clear</command-name>\n<command-args></command-args>"),
    )
    said = ["typed mid-turn", "with a picture", "dist is generated", "not there either", "use pnpm"]
    assert [turn[:2] for turn in read_turns(path)] == [("user", text) for text in said]
