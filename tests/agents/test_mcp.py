import asyncio
import json
import os
import re

from mcp import Client, StdioServerParameters

from tests.sandbox import RETRIES, SECRET


def talk(clone, conversation):
    async def run():
        server = StdioServerParameters(
            command="git", args=["mem", "mcp"], cwd=clone.path / "src", env=dict(os.environ)
        )
        async with Client(server) as client:

            async def call(name, fails=False, **arguments):
                result = await client.call_tool(f"memory_{name}", arguments)
                assert bool(result.is_error) == fails and result.structured_content is None, result
                return result.content[0].text

            await conversation(client, call)

    asyncio.run(run())


def id_in(text):
    return re.search(r"\b[0-9a-f]{7}\b", text)[0]


def test_an_agent_reads_and_writes_drafts(project, tmp_path):
    project.git(
        "config", "gitmem.embeddingModel", str(tmp_path)
    )  # Absent, so nothing is downloaded.

    async def conversation(client, call):
        names = {tool.name.removeprefix("memory_") for tool in (await client.list_tools()).tools}
        assert names == {
            "prove",
            "scan",
            "status",
            "recall",
            "search",
            "why",
            "update",
            "archive",
            "confirm",
            "forget",
            "distill",
        }
        card = id_in(await call("update", text=RETRIES, anchors=["src/http.py:3"]))
        assert RETRIES in project.rules() and RETRIES in await call("recall", path="src/http.py")
        assert "GitHub token" in await call("update", text=f"Use {SECRET}", fails=True)
        assert "outside" in await call("update", text="x", anchors=["../../x:1"], fails=True)

        old = id_in(await call("update", text="We chose SQLite.", block="decisions"))
        await call("update", id=old, why="It needs no server.")
        assert "no server" in await call("recall", block="decisions")
        await call("update", text="We chose Postgres.", kind="decision", supersedes=[old])
        core = (await client.read_resource("memory://core")).contents[0].text
        assert "## decisions\n- We chose Postgres." in core and "SQLite" not in core

        await call(
            "archive", title="Billing spec", content="Invoices are monthly. " * 2000 + "The end."
        )
        hit = await call("search", query="invoices")
        assert len(hit) < 600 and "Billing" not in project.rules()
        assert "offset=20000" in await call("search", ids=[id_in(hit)])
        assert "The end." in await call("search", ids=[id_in(hit)], offset=40000)

        project.replace("src/http.py", "= 3", "= LIMITS.retries")
        assert card in json.loads(await call("status"))["withheld"]
        assert "gateway" not in await call("recall")
        assert json.loads(await call("distill", source="recheck"))["jobs"]
        assert "applies to src/http.py" in await call("confirm", id=card)
        await call("forget", id=card, reason="new gateway")

    talk(project, conversation)
    assert {card["review"] for card in project.json("list")} == {
        "draft"
    } and RETRIES not in project.rules()
    assert project.git("branch", "--list", "gitmem/*") == ""


def test_history_is_in_reach_but_not_a_stranger_s(team, tmp_path):
    team.a.commit("Shrink the pool\n\nThe driver deadlocks at four.", {"src/db.py": "POOL = 3\n"})
    team.a.git("push", "-q"), team.a.git("switch", "-qc", "topic")
    team.a.commit("The driver deadlocks, says a stranger", {"src/db.py": "POOL = 3\nIDLE = 1\n"})
    team.a.git("push", "-q", "origin", "topic")
    team.b.git("fetch", "-q"), team.b.git("switch", "-q", "topic")
    team.b.git("config", "gitmem.embeddingModel", str(tmp_path))

    async def conversation(client, call):
        for said in (
            await call("search", query="driver deadlocks"),
            await call("why", place="src/db.py:1-2"),
        ):
            assert "deadlocks at four" in said and "stranger" not in said
        await call("update", text="Always retry a failed upload.", paths=["src/"])
        assert "contradict" in await call(
            "update", text="Never retry a failed upload.", paths=["src/"]
        )
        team.b.git("worktree", "add", "-q", "../w", "-b", "w")
        (tmp_path / "w/src/db.py").write_text("TIMEOUT = 5\n")
        for text, anchor, folder in (
            ("A", f"{tmp_path}/w/src/db.py:1", ""),
            ("B", "src/db.py:1", f"{tmp_path}/w"),
        ):
            card = id_in(
                await call("update", text=f"{text}: 5 seconds", anchors=[anchor], folder=folder)
            )
            assert team.b.card(card)["anchors"][0]["code"] == "TIMEOUT = 5"

    talk(team.b, conversation)


def test_core_memory_keeps_its_budget_and_a_full_block_says_what_to_condense(project):
    kinds = ("gotcha", "decision", "overview")
    project.add_many(
        {"text": f"Lesson {n} says " + "word " * 20, "kind": kinds[n % 3]} for n in range(150)
    )

    async def conversation(client, call):
        assert 1500 < len(await call("recall")) / 3.5 <= 2000
        refusal = await call("update", text="One more.", fails=True)
        assert "learnings block is full" in refusal and project.card(id_in(refusal))
        await call("update", text="One more.", paths=["src/"])

    talk(project, conversation)


def test_a_relative_path_starts_from_the_agent_s_folder_as_on_the_command_line(project):
    project.commit("Manifests", {"package.json": "{}\n", "src/package.json": "[]\n"})

    async def conversation(client, call):
        await call("update", text="This one is a list.", anchors=["package.json:1"])
        await call("update", text="Use tabs.", paths=["*.py"])
        assert "a list" in await call("why", place="package.json:1")
        assert "a list" not in await call("recall", path="package.json", folder=str(project.path))

    talk(project, conversation)
    paths = sorted(card["paths"] for card in project.json("list"))
    assert paths == [["src/**/*.py"], ["src/package.json"]]


def test_an_agent_that_stores_a_lesson_again_hears_of_the_first(project):
    lesson = {"text": "Never sleep.", "paths": ["src/"]}
    first = project.add("Never sleep.", "--path", "src/", "--trigger", "sleep")[:7]

    async def conversation(client, call):
        assert f"{first} has the same words" in await call("update", **lesson, trigger=r"sleep\(")
        assert first in await call("update", **lesson, tier="personal", fails=True)

    talk(project, conversation)
