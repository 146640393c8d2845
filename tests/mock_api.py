"""A loopback stand-in for the Anthropic API: messages, streamed or not, and message batches."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

_ERROR_TYPES = {401: "authentication_error", 404: "not_found_error", 429: "rate_limit_error"}
_ids = count()


def text(words):
    return {"type": "text", "text": words if isinstance(words, str) else json.dumps(words)}


def call(name, **given):
    return {"type": "tool_use", "id": f"toolu_{next(_ids):08}", "name": name, "input": given}


def message(*blocks, stop=None, spent=(100, 20)):
    calls = any(block["type"] == "tool_use" for block in blocks)
    return {
        "id": f"msg_{next(_ids):08}",
        "type": "message",
        "role": "assistant",
        "model": "mock",
        "content": list(blocks),
        "stop_reason": stop or ("tool_use" if calls else "end_turn"),
        "stop_sequence": None,
        "usage": {"input_tokens": spent[0], "output_tokens": spent[1]},
    }


class MockApi:
    """`answer` maps a request to a message, or to the status of an error."""

    def __init__(self):
        self.requests = []
        self.batches = []
        self.answer = lambda request: message(text({"cards": [], "verdicts": [], "summary": ""}))
        self.batch_states = []  # What each look at a batch finds first: a status or 404.
        self.expire = set()  # The positions of the requests in a batch that expire.

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.mock = self
        self._server.handle_error = lambda *_: None  # Some tests kill their client.
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.env = {"ANTHROPIC_BASE_URL": self.url, "ANTHROPIC_API_KEY": "dummy"}
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def sent(self):
        return json.dumps([self.requests, self.batches], ensure_ascii=False)

    def route(self, path, body):
        if path == "/v1/messages":
            self.requests.append(body)
            return self.answer(body)
        if path == "/v1/messages/batches":
            self.batches.append(body["requests"])
            return self._batch(len(self.batches) - 1, "in_progress")
        if not path.startswith("/v1/messages/batches/"):
            return 404
        number = int(path.split("/")[4].removeprefix("msgbatch_"))
        if path.endswith("/results"):
            return [self._result(*pair) for pair in enumerate(self.batches[number])][::-1]
        state = self.batch_states.pop(0) if self.batch_states else "ended"
        return state if state == 404 else self._batch(number, state)

    def _result(self, position, request):
        if position in self.expire:
            return {"custom_id": request["custom_id"], "result": {"type": "expired"}}
        result = {"type": "succeeded", "message": self.answer(request["params"])}
        return {"custom_id": request["custom_id"], "result": result}

    def _batch(self, number, status):
        results = f"{self.url}/v1/messages/batches/msgbatch_{number}/results"
        return {
            "id": f"msgbatch_{number}",
            "type": "message_batch",
            "processing_status": status,
            "results_url": results if status == "ended" else None,
        }


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        reply = self.server.mock.route(self.path.partition("?")[0], body)
        status, kind = 200, "application/json"
        if isinstance(reply, int):
            error = {"type": _ERROR_TYPES.get(reply, "overloaded_error"), "message": "mock"}
            status, payload = reply, json.dumps({"type": "error", "error": error})
        elif isinstance(reply, list):
            payload = "".join(json.dumps(row) + "\n" for row in reply)
        elif body.get("stream"):
            events = (
                f"event: {one['type']}\ndata: {json.dumps(one)}\n\n" for one in _events(reply)
            )
            kind, payload = "text/event-stream", "".join(events)
        else:
            payload = json.dumps(reply)
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(payload)))
        self.send_header("retry-after-ms", "1")
        self.end_headers()
        self.wfile.write(payload.encode())

    do_GET = do_POST

    def log_message(self, *_):
        """Keep the test output clean."""


def _events(reply):
    yield {"type": "message_start", "message": reply | {"content": [], "stop_reason": None}}
    for index, block in enumerate(reply["content"]):
        if block["type"] == "text":
            start, delta = block | {"text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            start = block | {"input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    ending = {"stop_reason": reply["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": ending, "usage": reply["usage"]}
    yield {"type": "message_stop"}
