"""A thin front on llama.cpp: a key, a queue, and OpenAI's refusals."""

import json
import os
import secrets
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer

from coursekit.calling.schema import Json
from coursekit.local import steering
from coursekit.local.engine import TOO_LONG, Engine
from coursekit.protocol import chat, responses
from coursekit.protocol.chat import PromptRequest, Refusal

ROUTES = ["/v1/chat/completions", "/v1/responses", "/v1/completions", "/v1/models"]
MAX_BODY_BYTES = 500_000  # many times what the context window holds
RETRY_SECONDS = 30  # about one reply on two cores


class Server(ThreadingTCPServer):  # `HTTPServer` looks up our name, and on a Mac can stall on that
    daemon_threads, request_queue_size = True, 64
    allow_reuse_address = os.name != "nt"  # on Windows it would let two servers share a port

    def __init__(
        self, engine: Engine, at: tuple[str, int], key: str, queue: int, origins: list[str]
    ) -> None:
        super().__init__(at, Handler)
        self.engine, self.key, self.origins = engine, key, origins
        self.url = f"http://{at[0]}:{self.server_address[1]}/v1"
        self.places, self.working = threading.Semaphore(queue), threading.Lock()


class Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 60  # for a client that stops sending or reading

    def respond(self) -> None:
        with suppress(ConnectionError, TimeoutError):  # the client left, and its work stops here
            try:
                self.route(self.path.partition("?")[0], self.read_body())
            except Refusal as refusal:
                self.send_json(refusal.body, refusal.status)

    do_GET = do_OPTIONS = do_POST = respond

    def read_body(self) -> bytes:
        length = self.headers.get("Content-Length", "")
        size = int(length) if length.isdecimal() else 0
        if size <= MAX_BODY_BYTES:
            return self.rfile.read(size)
        while size > 0 and (part := self.rfile.read(min(size, MAX_BODY_BYTES))):
            size -= len(part)  # a client reads the refusal only when it has sent everything
        raise Refusal(TOO_LONG, "messages", "context_length_exceeded")

    def route(self, path: str, body: bytes) -> None:
        if (origin := self.headers["Origin"]) not in (None, *self.server.origins):
            self.log_error("Refused a page at %s, which no --origin names.", origin)
            raise Refusal("No --origin of this server names this page.", None, status=403)
        if self.command == "OPTIONS":  # a browser asks first, and without the key
            return self.send_json({})
        offered = self.headers.get("Authorization", "").encode()
        if not secrets.compare_digest(offered, f"Bearer {self.server.key}".encode()):
            raise Refusal("Incorrect API key provided.", None, "invalid_api_key", 401)
        if path == "/v1/models":
            return self.send_json(self.server.engine.fetch(self.connection, path))
        if path not in ROUTES:
            raise Refusal(f"This server has {', '.join(ROUTES)}.", None, status=404)
        if not self.server.places.acquire(blocking=False):
            busy = f"The model's queue is full. Try again in {RETRY_SECONDS} seconds."
            raise Refusal(busy, None, "rate_limit_exceeded", 429)
        try:
            with self.server.working:  # two replies at once would evict each other's cache
                self.relay(path, body)
        finally:
            self.server.places.release()

    def relay(self, path: str, sent: bytes) -> None:
        engine, ask = self.server.engine, partial(self.server.engine.fetch, self.connection)
        if path == "/v1/completions":
            return self.send_json(ask(path, steering.plain_settings(PromptRequest.read(sent))))
        if path == "/v1/chat/completions":
            request = chat.read_request(sent)
            body = steering.chat_settings(request, engine.model.is_smollm3, ask)
            mend: Callable[[Json], Json] = partial(chat.mend, bool(request.functions))
        else:
            asked = responses.ResponsesRequest.read(sent).model_dump(exclude_none=True)
            body = steering.chat_settings(responses.as_chat(asked), engine.model.is_smollm3, ask)
            body = responses.from_chat(body)
            mender = responses.Mender(asked, body["max_tokens"])
            mend = mender.event if body.get("stream") else mender.response
        with engine.send(self.connection, path, body) as response:
            if not body.get("stream"):
                return self.send_json(mend(json.load(response)))
            self.begin(200, "text/event-stream")
            for line in response:
                if line.startswith(b"data: {"):
                    line = b"data: %s\n" % json.dumps(mend(json.loads(line[6:]))).encode()
                self.wfile.write(line)
        return None

    def send_json(self, data: Json, status: int = 200) -> None:
        self.begin(status, "application/json")
        self.wfile.write(json.dumps(data).encode())

    def begin(self, status: int, content_type: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        if status == 429:
            self.send_header("Retry-After", str(RETRY_SECONDS))
        if self.headers["Origin"] in self.server.origins:
            asked = self.headers.get("Access-Control-Request-Headers", "").split()
            self.send_header("Access-Control-Allow-Origin", self.headers["Origin"])
            self.send_header("Access-Control-Allow-Headers", " ".join(asked))
            self.send_header("Access-Control-Allow-Private-Network", "true")
            self.send_header("Access-Control-Expose-Headers", "Retry-After")
        self.end_headers()
