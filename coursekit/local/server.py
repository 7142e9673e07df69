"""The HTTP side of the local model: OpenAI's routes, behind a key."""

import json
import os
import secrets
import select
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from itertools import chain
from socketserver import ThreadingTCPServer
from typing import Any

from coursekit.local import completions, replies, responses
from coursekit.local.engine import Engine, too_long
from coursekit.local.pieces import Piece
from coursekit.local.protocol import Json, Refusal, Request, parse, read_request

MAX_BODY_BYTES = 500_000  # many times what the context window holds
RETRY_SECONDS = 30  # about one reply on two cores
ROUTES = "POST /v1/chat/completions, /v1/responses and /v1/completions, and GET /v1/models"

Whole = Callable[[Request, str, Iterator[Piece]], Json]
Streamed = Callable[[Request, str, Iterator[Piece]], Iterator[Json]]


class Server(ThreadingTCPServer):
    """Not `HTTPServer`, which looks up this computer's name and on a Mac can stall on that."""

    daemon_threads = True
    request_queue_size = 64
    allow_reuse_address = os.name != "nt"  # on Windows it would let two servers share a port

    def __init__(self, engine: Engine, port: int, key: str, queue: int = 12) -> None:
        super().__init__(("127.0.0.1", port), Handler)
        self.engine, self.key = engine, key
        self.url = f"http://127.0.0.1:{self.server_address[1]}/v1"
        self.places, self.working = threading.Semaphore(queue), threading.Lock()
        self.wanted = threading.Event()  # tells `warming.py` to give way

    @contextmanager
    def turn(self) -> Iterator[None]:
        """One reply at a time: two would evict each other's cache."""
        if not self.places.acquire(blocking=False):
            busy = f"The model's queue is full. Try again in {RETRY_SECONDS} seconds."
            raise Refusal(busy, None, "rate_limit_exceeded", 429)
        self.wanted.set()
        try:
            with self.working:
                yield
        finally:
            self.places.release()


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
        name = self.server.engine.model.name
        match self.command, self.path.partition("?")[0]:
            case "POST", "/v1/chat/completions":
                self.reply(read_request(body), replies.as_completion, replies.as_chunks)
            case "POST", "/v1/responses":
                request = responses.read_responses_request(body)
                self.reply(request, responses.as_response, responses.as_events)
            case "POST", "/v1/completions":
                prompt = parse(completions.PromptRequest, body)
                with self.server.turn():
                    self.send_json(completions.complete(prompt, name, self.events_while_wanted))
            case "GET", "/v1/models":
                model = {"id": name, "object": "model", "created": 0, "owned_by": "local"}
                self.send_json({"object": "list", "data": [model]})
            case _:
                raise Refusal(f"This server has {ROUTES}.", None, "unknown_url", 404)

    def reply(self, request: Request, whole: Whole, streamed: Streamed) -> None:
        engine = self.server.engine
        with self.server.turn():
            pieces = replies.generate(request, engine, self.events_while_wanted)
            if request.stream:
                self.send_stream(streamed(request, engine.model.name, pieces))
            else:
                self.send_json(whole(request, engine.model.name, pieces))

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
        if status == 429:
            self.send_header("Retry-After", str(RETRY_SECONDS))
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
                self.send_event(json.dumps(chunk), chunk.get("type"))
        except Refusal as refusal:
            self.send_event(json.dumps(refusal.body))
        self.send_event("[DONE]")

    def send_event(self, data: str, name: str | None = None) -> None:
        heading = f"event: {name}\n" if name else ""
        self.wfile.write(f"{heading}data: {data}\n\n".encode())

    def log_message(self, format: str, *args: Any) -> None:
        """Keep no log of requests."""
