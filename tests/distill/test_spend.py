import json
import typing

import pytest
from anthropic.types import Model
from anthropic.types.message_create_params import MessageCreateParamsNonStreaming
from pydantic import TypeAdapter

from gitmem.distill.consent import DEFAULT_MODEL
from tests.distill.answers import (
    LESSON,
    REASON,
    answer_by_file,
    prompt_of,
    proposal,
    reply,
    separate_lessons,
)
from tests.mock_api import message, text
from tests.sandbox import SECRET


def distilled(clone):
    return [card for card in clone.json("list", "--all") if card["origin"] == "model"]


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
    assert LESSON in shrunk.rules()


def test_it_stops_at_the_cap_and_pays_for_nothing_twice(project, api, distill):
    separate_lessons(project, 6)
    project.commit(f"Lock\n\n{REASON}", {"yarn.lock": "x" * 5_000_000})
    api.answer = lambda request: (
        answer_by_file(request) | {"usage": {"input_tokens": 2000, "output_tokens": 0}}
    )
    said = distill("--max-tokens", "10000").stderr
    assert (
        said.startswith("Estimate") and "Stopped at the cap" in said and 0 < len(api.requests) <= 5
    )
    distill()
    project.git(
        "rebase", "-q", "--force-rebase", "--root", env={"GIT_COMMITTER_DATE": "2030-01-01T00:00"}
    )
    distill()
    assert len(api.requests) == len(distilled(project)) == 6 and "yarn.lock" not in api.sent()


def test_one_author_s_run_of_commits_is_batched_and_no_one_else_s(project, api, distill):
    separate_lessons(project, 2)
    for name in ("a", "b"):
        project.commit(f"Tune\n\n{REASON}", {f"{name}.py": "x = 1\n"})
        project.commit("Fix a typo", {"README.md": name})
    distill()
    assert [prompt_of(one).count("<commit ") for one in api.requests] == [
        2,
        1,
        1,
    ] and "typo" not in api.sent()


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
    state = b"".join(
        path.read_bytes() for path in project.path.glob(".git/gitmem/*") if path.is_file()
    )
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
    api.answer = lambda _: reply(proposal())
    distill()
    assert LESSON in shrunk.rules()


def test_without_a_key_it_says_so(shrunk, api, distill):
    done = shrunk.mem("distill", env={"ANTHROPIC_BASE_URL": api.url}, code=2)
    assert "ANTHROPIC_API_KEY" in done.stderr and api.requests == []


def test_a_batch_resumes_matches_by_id_and_requeues_only_what_expired(project, api, distill):
    separate_lessons(project, 3)
    api.answer, api.batch_states, api.expire = answer_by_file, [404, "in_progress"], {1}
    assert "still running" in distill("--batch").stderr
    distill()
    assert "still running" in distill("--batch").stderr and api.requests == []
    assert "1 request failed or expired" in distill("--batch").stderr
    assert sorted(card["paths"] for card in distilled(project)) == [["part0.py"], ["part2.py"]]
    distill("--batch", "--wait")
    assert [len(batch) for batch in api.batches] == [3, 1] and len(distilled(project)) == 3
