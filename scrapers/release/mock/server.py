"""The Messages API over HTTP, as much of it as Claude Code needs."""

import json
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from scrapers.release.mock import providers
from scrapers.release.mock.model import Json, Model

_MAX_REQUEST = 32 * 2**20


class Server(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, model: Model) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.model = model

    def handle_error(self, *_: object) -> None:
        """Say nothing, since the program is killed in mid-request."""


class _Handler(BaseHTTPRequestHandler):
    server: Server

    def do_POST(self) -> None:
        """Answer a request for a message with the reply of the mock model, streamed if it asks for that."""
        body = json.loads(self.rfile.read(min(int(self.headers.get("content-length", 0)), _MAX_REQUEST)) or "{}")
        path = self.path.partition("?")[0]
        request = providers.as_messages_request(path, body)
        if request is None:
            # Any other request counts tokens.
            return self._send("application/json", b'{"input_tokens": 1}')
        content = self.server.model.reply(request)
        message = {
            "id": f"msg_{time.monotonic_ns()}",
            "type": "message",
            "role": "assistant",
            "model": request.get("model"),
            "content": content,
            "stop_reason": "tool_use" if content[0]["type"] == "tool_use" else "end_turn",
            "usage": {"input_tokens": 1, "output_tokens": 1},
        }
        if not request.get("stream"):
            return self._send("application/json", json.dumps(message).encode())
        if path.endswith("/invoke-with-response-stream"):
            frames = map(providers.aws_frame, _events(message))
            return self._send("application/vnd.amazon.eventstream", b"".join(frames))
        events = (f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in _events(message))
        return self._send("text/event-stream", "".join(events).encode())

    def do_GET(self) -> None:
        self._send("application/json", b'{"inferenceProfileSummaries": []}')

    do_HEAD = do_GET

    def log_message(self, *_: object, **__: object) -> None:
        """Log nothing, since standard output is for the result."""

    def _send(self, kind: str, body: bytes) -> None:
        self.send_response(200)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(body)))
        # Unless it is told, the program may use the closed connection again. A probe of a model that fails in this way
        # is not repeated, and the program falls back on an older model.
        self.send_header("connection", "close")
        self.end_headers()
        self.wfile.write(body)


def _events(message: Json) -> list[Json]:
    events: list[Json] = [{"type": "message_start", "message": {**message, "content": [], "stop_reason": None}}]
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            start, delta = {**block, "text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            start = {**block, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        events += [
            {"type": "content_block_start", "index": index, "content_block": start},
            {"type": "content_block_delta", "index": index, "delta": delta},
            {"type": "content_block_stop", "index": index},
        ]
    ending = {"type": "message_delta", "delta": {"stop_reason": message["stop_reason"]}, "usage": message["usage"]}
    return [*events, ending, {"type": "message_stop"}]
