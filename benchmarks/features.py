"""Time every command, agent's hook and MCP tool, on generated code or on a real repository.

Each line has the seconds of a first run and, if the job changes nothing, of a second.
"""

import argparse
import json
import subprocess
import tempfile
import time

from sample import Sample
from scratch import Scratch

WRITING = ("sync", "add --from ../cards.jsonl", "accept --all", "init", "push")
READING = (
    *("sync", "status", "doctor", "list", "list {file}", "show {card}", "why {file}:2", "log"),
    *("verify", "search retry --keyword", "search retry --keyword --commits", "scan", "tidy"),
    *("prove {checked}", "check --uncommitted", "check --base HEAD~1", "distill --dry-run"),
    *("export > ../export.json", "report -o ../report.html"),
)
CHANGING = (
    *("add 'Mind the pool' --path {file}", "edit {card} --why Measured", "undo", "confirm {card}"),
    *("forget {other}", "propose", "migrate notes"),
)
EVENTS = {
    "SessionStart": {},
    "UserPromptSubmit": {"prompt": "Fix the retry timeout"},
    "PreToolUse Read": {"tool_name": "Read", "tool_input": {"file_path": "{file}"}},
    "PreToolUse Bash": {"tool_name": "Bash", "tool_input": {"command": "make test"}},
    "PostToolUse Edit": {"tool_name": "Edit", "tool_input": {"file_path": "{file}"}},
    "PostToolUseFailure": {"tool_name": "Bash", "error": "TimeoutError: retry timeout"},
    "PreCompact": {},
    "SessionEnd": {},
}
CHECK = {"text": "Mind the timeout", "paths": ["**"], "check": {"match": r"timeout = 0\b"}}
TOOLS = {
    "status": {},
    "recall": {},
    "recall at a file": {"path": "{file}"},
    "search": {"query": "retry timeout"},
    "why": {"place": "{file}:2"},
    "scan": {},
    "prove": {"drafts": [CHECK | {"commits": ["{fix}"]}]},
    "update": {"text": "Mind the queue", "anchors": ["{file}:1-3"]},
    "archive": {"title": "Queues", "content": "They fill up."},
    "confirm": {"id": "{card}"},
    "distill": {},
}


class Server:
    """`git mem mcp`, spoken to as a client does."""

    def __init__(self, sample):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        command = ("git", "mem", "mcp")
        self.process = subprocess.Popen(command, cwd=sample.repo, env=sample.scratch.env, **pipes)

    def start(self):
        client = {"clientInfo": {"name": "bench", "version": "1"}, "capabilities": {}}
        seconds = self.ask("initialize", protocolVersion="2025-06-18", **client)
        self._send(method="notifications/initialized")
        return seconds

    def ask(self, method, **params):
        started = time.perf_counter()
        self._send(id=1, method=method, params=params)
        answer = json.loads(self.process.stdout.readline())
        assert "result" in answer and not answer["result"].get("isError"), answer
        return time.perf_counter() - started

    def _send(self, **message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.process.stdin, flush=True)


def show(label, job, runs=1):
    print(f"{label:<44}", *(f"{job():7.2f}" for _ in range(runs)), flush=True)


def measure(sample):
    scratch, names = sample.scratch, {"file": sample.cards[0][1]}

    def filled(value):
        text = json.dumps(value)
        for name, part in names.items():
            text = text.replace(f"{{{name}}}", part)
        return text

    def command(words, place="repo", runs=1):
        line = f"git mem {words.format(**names)}"
        label = words if place == "repo" else f"{words}, in another clone"
        show(label, lambda: scratch.run(scratch.folder / place, "sh", "-c", line), runs)

    def hook(name, fields):
        return sample.git("mem", "hook", name.split()[0], stdin=filled(fields))

    for value, subject in ((0, "Add a timeout"), (9, "Fix the timeout")):
        (sample.repo / "waiting.py").write_text(f"timeout = {value}\n")
        sample.git("add", "waiting.py")
        sample.git("commit", "-m", subject)
    rows = [{"text": t, "anchors": [f"{path}:{a}-{b}"]} for t, path, a, b in sample.cards]
    names["fix"] = subprocess.getoutput(f"git -C '{sample.repo}' rev-parse HEAD")
    rows.append(CHECK | {"commits": [names["fix"]]})
    (scratch.folder / "cards.jsonl").write_text("\n".join(map(json.dumps, rows)))
    sample.git("clone", "--bare", ".", "../remote.git")
    sample.git("remote", "add", "origin", "../remote.git")
    sample.git("fetch")
    sample.git("config", "gitmem.fetch", "false")  # It would run in the background.
    for name in ("puller", "importer"):
        sample.git("clone", "../remote.git", f"../{name}")
    for words in WRITING:
        command(words)
    sample.git("status")  # Until it has run, git reads each file that is as new as its index.
    sample.run("sh", "-c", "git mem list --json > ../list.json")
    ids = {
        card["text"]: card["id"] for card in json.loads((scratch.folder / "list.json").read_text())
    }
    names["checked"] = ids.pop(CHECK["text"])
    names["card"], names["other"] = (ids[row["text"]] for row in rows[:2])
    for words in READING:
        command(words, runs=2)
    sample.git("clone", "../remote.git", "../clone")
    for place, words in (
        ("clone", "sync"),
        ("puller", "pull"),
        ("importer", "import ../export.json"),
    ):
        command(words, place)
    for name, fields in EVENTS.items():
        show(f"hook {name}", lambda name=name, fields=fields: hook(name, fields), 2)
    server = Server(sample)
    with server.process:
        show("mcp, starting", server.start)
        for name, arguments in TOOLS.items():
            call = {"name": f"memory_{name.split()[0]}", "arguments": json.loads(filled(arguments))}
            show(f"mcp {name}", lambda call=call: server.ask("tools/call", **call), 2)
    for words in CHANGING:
        command(words)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cards", type=int)
    parser.add_argument("--repository", help="to clone, and anchor the cards in; it is only read")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        measure(Sample(Scratch(folder), args.cards, source=args.repository))


if __name__ == "__main__":
    main()
