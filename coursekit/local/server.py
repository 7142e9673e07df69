"""A thin front on llama.cpp's server: a key, a queue, and OpenAI's refusals."""

import json
import os
import secrets
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer

from coursekit.local import chat_api, responses_api, translate
from coursekit.local.engine import Engine, too_long
from coursekit.local.slot_cache import SlotCache
from coursekit.support.data import Json
from coursekit.support.protocol import Refusal

ROUTES = ["/v1/chat/completions", "/v1/responses", "/v1/completions", "/v1/models"]
MAX_BODY_BYTES = 500_000  # many times what the context holds
RETRY_SECONDS = 30  # about one reply on two cores

# Puts right one reply of llama.cpp's, or one event of a stream.
Mend = Callable[[Json], Json]


class Server(ThreadingTCPServer):
    """Serves an engine at an address, to those who have the key.

    It is no `HTTPServer`, which looks up its own name and on a Mac can stall on that.
    """

    daemon_threads = True
    request_queue_size = 64
    # On Windows, this would let two servers share a port.
    allow_reuse_address = os.name != "nt"

    def __init__(
        self,
        engine: Engine,
        address: tuple[str, int],
        key: str = "",
        queue: int = 12,
        origins: Sequence[str] = (),
    ) -> None:
        super().__init__(address, Handler)
        self.engine = engine
        self.cache = SlotCache(engine)
        self.key = key or secrets.token_urlsafe()
        self.origins = origins
        self.url = f"http://{address[0]}:{self.server_address[1]}/v1"
        self.places = threading.Semaphore(queue)
        self.working = threading.Lock()

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Wait for sole use of the model, or refuse at once if the queue is full."""
        if not self.places.acquire(blocking=False):
            fault = "The model's queue is full. Try again."
            raise Refusal(fault, None, "rate_limit_exceeded", 429)
        try:
            # Two replies at once would push each other's prompts out of the slots.
            with self.working:
                yield
        finally:
            self.places.release()


class Handler(BaseHTTPRequestHandler):
    """Answers one request. Start at `route`."""

    server: Server
    timeout = 60  # for a client that stops sending or reading

    def respond(self) -> None:
        # When a client leaves, its work stops here.
        with suppress(ConnectionError, TimeoutError):
            try:
                self.route()
            except Refusal as refusal:
                self.send_json(refusal.body, refusal.status)

    do_GET = do_OPTIONS = do_POST = respond

    def route(self) -> None:
        sent = self.read_body()
        self.check_origin()
        if self.command == "OPTIONS":
            self.send_json({})  # A browser asks this first, and without the key.
            return

        self.check_key()
        path = self.path.partition("?")[0]
        if path not in ROUTES:
            raise Refusal(f"This server has {', '.join(ROUTES)}.", None, status=404)
        if path == "/v1/models":
            self.send_json(self.server.engine.fetch(self.connection, path))
            return

        with self.server.turn():
            self.relay(path, translate.read(path, sent))

    def read_body(self) -> bytes:
        length = self.headers.get("Content-Length", "")
        size = int(length) if length.isdecimal() else 0
        if size <= MAX_BODY_BYTES:
            return self.rfile.read(size)

        # A client reads the refusal only when it has sent everything.
        while size > 0:
            part = self.rfile.read(min(size, MAX_BODY_BYTES))
            if not part:
                break
            size -= len(part)
        raise too_long()

    def check_origin(self) -> None:
        """Refuse a page in a browser, unless the operator named its site."""
        origin = self.headers["Origin"]
        if origin is not None and origin not in self.server.origins:
            self.log_error("Refused a page at %s, which no --origin names.", origin)
            fault = "No --origin of this server names this page."
            raise Refusal(fault, None, status=403)

    def check_key(self) -> None:
        offered = self.headers.get("Authorization", "")
        expected = f"Bearer {self.server.key}"
        if not secrets.compare_digest(offered.encode(), expected.encode()):
            raise Refusal("Incorrect API key provided.", None, "invalid_api_key", 401)

    def relay(self, path: str, request: Json) -> None:
        """Have llama.cpp answer a request, and pass its reply on."""
        engine = self.server.engine
        ask = partial(engine.fetch, self.connection)
        body = translate.for_llama_cpp(request, engine, self.server.cache, ask)

        mend: Mend
        if path == "/v1/responses":
            body = responses_api.from_chat(body)
            mend = responses_api.Mender(body).mend
        elif request.get("functions"):
            mend = chat_api.mend_in_old_form
        else:
            mend = chat_api.mend

        with engine.send(self.connection, path, body) as response:
            if body.get("stream"):
                self.send_events(response, mend)
            else:
                self.send_json(mend(json.load(response)))

    def send_events(self, lines: Iterable[bytes], mend: Mend) -> None:
        self.begin(200, "text/event-stream")
        for line in lines:
            if line.startswith(b"data: {"):
                event = mend(json.loads(line.removeprefix(b"data: ")))
                line = f"data: {json.dumps(event)}\n".encode()
            self.wfile.write(line)

    def send_json(self, data: Json, status: int = 200) -> None:
        self.begin(status, "application/json")
        self.wfile.write(json.dumps(data).encode())

    def begin(self, status: int, content_type: str) -> None:
        """Send the status and the headers."""
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        if status == 429:
            self.send_header("Retry-After", str(RETRY_SECONDS))
        if self.headers["Origin"] in self.server.origins:
            self.send_header("Access-Control-Allow-Origin", self.headers["Origin"])
            self.send_header("Access-Control-Allow-Headers", "*, Authorization")
            self.send_header("Access-Control-Allow-Private-Network", "true")
            self.send_header("Access-Control-Expose-Headers", "Retry-After")
        self.end_headers()
