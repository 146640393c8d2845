import json
import os
import sqlite3
import sys
import typing
from contextlib import closing

import pytest
from anthropic.types import Model
from anthropic.types.message_create_params import MessageCreateParamsNonStreaming
from pydantic import TypeAdapter

from gitmem.distill.consent import DEFAULT_MODEL
from gitmem.git.log import read_commits
from gitmem.index.job_log import Job
from gitmem.ops.studied import key_of
from tests.distill.answers import (
    LESSON,
    REASON,
    answer_by_file,
    distilled,
    jobs_of,
    prompt_of,
    proposal,
    reply,
    separate_lessons,
)
from tests.mock_api import call, message, text
from tests.sandbox import SECRET
from tests.tools import CLAUDE, QUIET_CLIENT, needs_claude


def test_a_key_or_a_team_s_settings_are_no_consent(shrunk, api):
    assert "not turned it on" in shrunk.mem("distill", env=api.env, code=2).stderr
    shrunk.mem("distill", "--batch", env=api.env, code=2)
    shrunk.mem("init", env=api.env)
    shrunk.write({".claude/gitmem.yaml": "distill: api\n"})
    shrunk.mem("distill", env=api.env, code=2)
    assert api.requests == api.batches == []


def test_the_request_is_what_the_sdk_declares_and_what_dry_run_showed(shrunk, api, distill):
    shown = distill("--dry-run")
    assert api.requests == [] and "Estimate: 1 request" in shown.stderr
    api.answer = lambda _: reply(proposal())
    assert "Used 100 input and 20 output tokens" in distill().stderr
    [request] = api.requests
    assert prompt_of(request) in shown.stdout and request["system"][0]["text"] in shown.stdout
    TypeAdapter(MessageCreateParamsNonStreaming).validate_python(request)
    assert request.keys() == {"model", "max_tokens", "system", "messages", "output_config"}
    assert [turn["role"] for turn in request["messages"]] == [
        "user"
    ] and "cache_control" in request["system"][0]
    assert request["model"] == DEFAULT_MODEL in typing.get_args(typing.get_args(Model)[0])
    assert LESSON in shrunk.rules() and request["max_tokens"] == 16_000
    assert prompt_of(request) in shrunk.read(".git/gitmem/distill-sent.log")
    assert shrunk.json("status")["distill"]["input_tokens"] == 100


def test_it_stops_at_the_cap_and_pays_for_nothing_twice(project, api, distill):
    separate_lessons(project, 12, lines=9)
    project.commit(f"Lock\n\n{REASON}", {"yarn.lock": "x" * 5_000_000})
    usage = {"usage": {"input_tokens": 8_000, "output_tokens": 15_000}}
    api.answer = lambda request: answer_by_file(request) | usage
    said = distill("--max-tokens", "40000").stderr
    assert said.startswith("Estimate") and "More waits" in said and len(api.requests) == 1
    distill()
    assert "Keep `limit_11` low." in prompt_of(api.requests[-1]).partition("<known>")[2]
    later = {"GIT_COMMITTER_DATE": "2030-01-01T00:00"}
    project.git("rebase", "-q", "--force-rebase", "--root", env=later)
    distill()
    assert api.sent().count("<commit source") == len(distilled(project)) == 12
    assert "yarn.lock" not in api.sent()


def test_a_reply_that_a_low_cap_cuts_off_stays_pending(shrunk, api, distill):
    assert "too low" in distill("--max-tokens", "3000").stderr and api.requests == []
    api.answer = lambda _: message(text('{"cards": ['), stop="max_tokens")
    assert "work pending" in distill("--max-tokens", "8000").stderr
    assert 4_000 <= api.requests[0]["max_tokens"] < 7_000 and jobs_of(shrunk)


def test_the_first_release_s_job_log_is_honoured_and_its_saved_answers_stored(
    project, api, distill
):
    separate_lessons(project, 3)
    _, saved, paid = read_commits(project.repo, project.git("rev-list", "-3", "HEAD").split())
    job = ["commits", REASON, [key_of(saved)], [[saved.id, REASON, {"part1.py": [1]}]], [], []]
    card = {"commits": [saved.id[:10]], "paths": ["part1.py"], "text": "Keep `limit_1` low."}
    with closing(sqlite3.connect(project.repo.state_path("distilled.sqlite"))) as db, db:
        db.execute("CREATE TABLE done (key TEXT PRIMARY KEY, failure TEXT)")
        db.execute("CREATE TABLE jobs (id TEXT PRIMARY KEY, job, answer, batch, sent)")
        db.execute("INSERT INTO done VALUES (?, '')", [key_of(paid)])
        row = [Job(*job).id, json.dumps(job), json.dumps([{"cards": [card]}, ""])]
        db.execute("INSERT INTO jobs VALUES (?, ?, ?, NULL, 0)", row)
    distill()
    assert api.sent().count("<commit source") == 1 and "Tune 2" in api.sent()
    assert [card["paths"] for card in distilled(project)] == [["part1.py"]]


FAKE_CLAUDE = """\
import json, sys
prompt = open(sys.argv[sys.argv.index("--system-prompt-file") + 1]).read()
assert "\\n" in prompt and not any("\\n" in word for word in sys.argv)
for event in json.loads(open(sys.argv[0] + ".json").read()):
    print(json.dumps(event))
"""


def test_the_client_gets_no_line_break_in_an_argument_and_a_429_leaves_work_pending(shrunk):
    shrunk.script(".git/bin/claude", f"#!{sys.executable}\n{FAKE_CLAUDE}")
    env = {"PATH": f"{shrunk.path}/.git/bin{os.pathsep}{os.environ['PATH']}"}
    shrunk.mem("distill", "--enable", "claude")
    usage = {"sonnet": {"inputTokens": 5, "cacheReadInputTokens": 2, "outputTokens": 3}}
    result = {"type": "result", "is_error": True, "modelUsage": usage}
    refused = result | {"subtype": "success", "result": "API Error: Request rejected (429)"}
    shrunk.write({".git/bin/claude.json": json.dumps([refused])})
    assert "429" in shrunk.mem("distill", env=env, code=2).stderr
    said = {"type": "assistant", "message": message(call("StructuredOutput", cards=[proposal()]))}
    ended = result | {"subtype": "error_max_budget_usd"}
    shrunk.write({".git/bin/claude.json": json.dumps([said, ended])})
    assert "Used 7 input and 3 output" in shrunk.mem("distill", env=env).stderr
    assert LESSON in shrunk.rules()


def test_no_secret_or_ignored_file_is_sent_stored_or_printed(project, api, distill):
    url = "https://me:" + "pa55w0rd9@example.invalid/x"
    project.commit(
        "Start", {"src/old.py": f'key = "{SECRET}"\n', ".claude/gitmem.yaml": "ignore: private/\n"}
    )
    files = {
        "src/old.py": "key = None\n",
        "src/new.py": f'url = "{url}"\n',
        "src/db.py": "POOL = 3\n",
    }
    project.commit(
        f"Shrink\n\n{REASON} Was {SECRET}.",
        files | {"private/plan.py": "CANARY = 1\n", ".env": "CANARY=2\n"},
    )
    api.answer = lambda _: reply(proposal(text=f"Log in with {SECRET}"), proposal(why=f"See {url}"))
    done = distill()
    state = b"".join(path.read_bytes() for path in project.path.glob(".git/gitmem/distill*"))
    everything = api.sent() + done.stderr + project.rules() + state.decode(errors="replace")
    assert "POOL = 3" in api.sent() and distilled(project) == []
    assert not any(word in everything for word in (SECRET, "pa55w0rd9", "CANARY", "private/plan"))


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (message(text('{"cards": [{"te')), "not whole JSON"),
        (message(text('{"cards": ['), stop="max_tokens"), "max_tokens"),
        (message(stop="refusal"), "refusal"),
        (reply(proposal(), stop="something_new"), "something_new"),
        (message(text({"cards": "none"})), "schema"),
    ],
)
def test_an_unusable_answer_gives_no_card_and_a_recorded_reason(
    shrunk, api, distill, answer, reason
):
    api.answer = lambda _: answer
    assert reason in distill().stderr and distilled(shrunk) == []
    assert reason.encode() in (shrunk.path / ".git/gitmem/distilled.sqlite").read_bytes()
    distill()
    assert len(api.requests) == 1
    thinking = {"type": "thinking", "thinking": "Hm.", "signature": "x"}
    api.answer = lambda _: message(thinking, text(json.dumps({"cards": [proposal()]})))
    distill("--retry-failed")
    assert LESSON in shrunk.rules()


@pytest.mark.parametrize(
    ("status", "requests", "said"),
    [(404, 1, "gitmem.model"), (401, 1, "key"), (429, 4, "429"), (529, 4, "529")],
)
def test_an_error_leaves_the_work_pending(shrunk, api, distill, status, requests, said):
    api.answer = lambda _: status
    assert said in distill(code=2).stderr and len(api.requests) == requests
    assert "The last request failed" in shrunk.mem("status").stdout
    api.answer = lambda _: reply(proposal())
    distill()
    assert LESSON in shrunk.rules()


def test_without_a_key_it_says_so(shrunk, api, distill):
    done = shrunk.mem("distill", env={"ANTHROPIC_BASE_URL": api.url}, code=2)
    assert "ANTHROPIC_API_KEY" in done.stderr and api.requests == []


def test_a_batch_resumes_matches_by_id_and_requeues_only_what_expired(project, api, distill):
    separate_lessons(project, 12, lines=9)
    api.answer, api.batch_states, api.expire = answer_by_file, [404, "in_progress"], {1}
    assert "still running" in distill("--batch").stderr
    distill()
    assert "still running" in distill("--batch").stderr and api.requests == []
    assert "1 request failed or expired" in distill("--batch").stderr
    assert 0 < len(distilled(project)) < 12
    distill("--batch", "--wait")
    assert len(api.batches[0]) > len(api.batches[1]) == 1 and len(distilled(project)) == 12


def test_a_failed_batch_row_names_its_cause_and_fails_the_run(shrunk, api, distill):
    error = {"type": "error", "error": {"type": "invalid_request_error", "message": "No credit"}}
    api._result = lambda _, row: {**row, "result": {"type": "errored", "error": error}}
    assert "invalid_request_error: No credit" in distill("--batch", code=2).stderr
    assert jobs_of(shrunk)


@needs_claude
def test_the_real_client_is_stopped_from_asking_again_past_the_cap(shrunk, api):
    shrunk.mem("distill", "--enable", "claude")
    path = {"PATH": f"{os.path.dirname(CLAUDE)}{os.pathsep}{os.environ['PATH']}"}
    api.answer = lambda _: message(text('{"cards": ['), stop="max_tokens", spent=(2_000, 5_000))
    said = shrunk.mem("distill", "--max-tokens", "8000", env=api.env | QUIET_CLIENT | path).stderr
    assert len(api.requests) == 1 and "Used 2,000 input and 5,000 output" in said
    assert "no bug is fixed twice" in api.sent() and jobs_of(shrunk)
