"""An imitation of Ollama that takes no time, and the client's side of a chat."""

import json
import queue
import threading
import time
from http.client import HTTPConnection, HTTPResponse
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import BufferedIOBase
from typing import Any

MODEL = "imitation:latest"

Message = dict[str, str]


def chunk(text: str, done: bool = False) -> bytes:
    message = {"role": "assistant", "content": text}
    line = json.dumps({"model": MODEL, "message": message, "done": done}).encode()
    return b"%x\r\n%s\n\r\n" % (len(line) + 1, line) + b"0\r\n\r\n" * done


class Held:
    """A reply stays open after its first chunk until it is ended, as a model's would."""

    def __init__(self, out: BufferedIOBase) -> None:
        self.out, self.ended = out, threading.Event()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: "Upstream"

    def do_GET(self) -> None:
        model = {"name": MODEL, "context_length": 8192}
        answers = {"/api/ps": {"models": [model]}, "/api/version": {"version": "1.0.0"}}
        body = json.dumps(answers.get(self.path)).encode()
        self.send_response(200 if self.path in answers else 404)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path != "/api/chat":
            return self.do_GET()
        self.server.prompt = request["messages"][-1]["content"]
        head = b"HTTP/1.1 200 OK\r\nContent-Type: application/x-ndjson\r\n"
        head += b"Transfer-Encoding: chunked\r\n\r\n"
        held = Held(self.wfile)
        self.server.held.put(held)
        self.wfile.write(head + chunk(self.server.reply))
        held.ended.wait()
        self.wfile.write(chunk("", done=True))

    def log_message(self, *_: Any, **__: Any) -> None:
        pass


class Upstream(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.reply = "Noted."  # what the next chat is told
        self.prompt = ""  # the last message of the latest chat
        self.held: queue.Queue[Held] = queue.Queue()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def handle_error(self, *_: Any, **__: Any) -> None:
        """A hamr that stops drops its connections."""


def begin(
    connection: HTTPConnection, messages: list[Message], key: str = ""
) -> tuple[float, HTTPResponse]:
    """Send a chat. Return the time to the reply's first chunk, and the rest of it."""
    body = json.dumps({"model": MODEL, "messages": messages}).encode()
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    start = time.perf_counter()
    connection.request("POST", "/api/chat", body, headers)
    response = connection.getresponse()
    first = response.readline()
    seconds = time.perf_counter() - start
    if response.status != 200:
        raise SystemExit(f"a chat was answered with {response.status}: {first!r}")
    return seconds, response


def chat(
    upstream: Upstream,
    connection: HTTPConnection,
    messages: list[Message],
    key: str = "",
) -> float:
    seconds, response = begin(connection, messages, key)
    upstream.held.get().ended.set()
    response.read()
    return seconds
