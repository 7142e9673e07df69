"""The HTTP side of the local model: `/v1/chat/completions` and `/v1/models`, behind a key."""

import json
import os
import secrets
import select
import socket
import threading
from collections.abc import Iterator
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler
from itertools import chain
from socketserver import ThreadingTCPServer
from typing import Any

from coursekit.local import replies
from coursekit.local.engine import Engine, too_long
from coursekit.local.protocol import Json, Refusal, read_request

MAX_BODY_BYTES = 500_000  # many times what the context window holds


class Server(ThreadingTCPServer):
    """Not `HTTPServer`, which looks up this computer's name and on a Mac can stall on that."""

    daemon_threads = True
    request_queue_size = 64
    allow_reuse_address = os.name != "nt"  # on Windows it would let two servers share a port

    def __init__(self, engine: Engine, port: int, key: str) -> None:
        super().__init__(("127.0.0.1", port), Handler)
        self.engine, self.key = engine, key
        self.url = f"http://127.0.0.1:{self.server_address[1]}/v1"
        self.turn = threading.Lock()  # one reply at a time: two would evict each other's cache


class Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 60  # for a client that stops sending or reading

    def respond(self) -> None:
        with suppress(ConnectionError, TimeoutError):  # the client left, and its work stops here
            try:
                self.route(self.read_body())
            except Refusal as refusal:
                self.send_json(refusal.body, refusal.status)

    do_GET = do_POST = respond

    def read_body(self) -> bytes:
        length = self.headers.get("Content-Length", "0")
        size = int(length) if length.isdecimal() else 0
        if size <= MAX_BODY_BYTES:
            return self.rfile.read(size)
        while size > 0 and (part := self.rfile.read(min(size, MAX_BODY_BYTES))):
            size -= len(part)  # a client reads the refusal only when it has sent everything
        raise too_long(f"{length} bytes")

    def route(self, body: bytes) -> None:
        offered = self.headers.get("Authorization", "").encode()
        if not secrets.compare_digest(offered, f"Bearer {self.server.key}".encode()):
            raise Refusal("Incorrect API key provided.", None, "invalid_api_key", 401)
        match self.command, self.path.partition("?")[0]:
            case "POST", "/v1/chat/completions":
                self.complete(body)
            case "GET", "/v1/models":
                name = self.server.engine.model.name
                model = {"id": name, "object": "model", "created": 0, "owned_by": "local"}
                self.send_json({"object": "list", "data": [model]})
            case _:
                served = "This server has POST /v1/chat/completions and GET /v1/models."
                raise Refusal(served, None, "unknown_url", 404)

    def complete(self, body: bytes) -> None:
        request, engine = read_request(body), self.server.engine
        with self.server.turn:
            pieces = replies.generate(request, engine, self.events_while_wanted)
            if request.stream:
                self.send_stream(replies.as_chunks(request, engine.model.name, pieces))
            else:
                self.send_json(replies.as_completion(request, engine.model.name, pieces))

    def events_while_wanted(self, path: str, body: Json) -> Iterator[Json]:
        self.check_client()
        with closing(self.server.engine.events(path, body)) as events:
            for event in events:
                self.check_client()
                yield event

    def check_client(self) -> None:
        """A socket that is readable and yet empty has been closed at the other end."""
        readable, _, _ = select.select([self.connection], [], [], 0)
        if readable and not self.connection.recv(1, socket.MSG_PEEK):
            raise ConnectionAbortedError

    def send_json(self, data: Json, status: int = 200) -> None:
        body = json.dumps(data).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def send_stream(self, chunks: Iterator[Json]) -> None:
        first = next(chunks)  # before the headers, so that a refusal can still be a 400
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        try:
            for chunk in chain([first], chunks):
                self.send_event(json.dumps(chunk))
        except Refusal as refusal:
            self.send_event(json.dumps(refusal.body))
        self.send_event("[DONE]")

    def send_event(self, data: str) -> None:
        self.wfile.write(f"data: {data}\n\n".encode())

    def log_message(self, format: str, *args: Any) -> None:
        """Keep no log of requests."""
