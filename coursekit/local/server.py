"""A thin front on llama.cpp's own server: a key, a queue, and OpenAI's refusals."""

import json
import os
import re
import secrets
import select
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from http.client import HTTPConnection, HTTPResponse
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingTCPServer
from typing import Any

import psutil

from coursekit import CoursekitError
from coursekit.local import models, translate
from coursekit.support.data import Function, Json
from coursekit.support.protocol import Refusal

ROUTES = ["/v1/chat/completions", "/v1/responses", "/v1/completions", "/v1/models"]
MAX_BODY_BYTES = 500_000  # many times what the context window holds
CONTEXT_TOKENS = 8192
TOO_LONG = f"This model's maximum context length is {CONTEXT_TOKENS} tokens. Send fewer messages."


class Engine:
    def __init__(self, model: Path) -> None:
        # By default OpenMP's idle threads spin for so long that one busy core stalls the model.
        os.environ.setdefault("GOMP_SPINCOUNT", "3000")
        self.name, self.key = models.name_of(model), secrets.token_urlsafe()
        with model.open(
            "rb"
        ) as file:  # GGUFReader takes seconds. Type and length take 12 bytes.
            self.is_smollm3 = bool(
                re.search(rb"\.architecture.{12}smollm3", file.read(4096))
            )
        try:
            import xllamacpp

            self.llama = xllamacpp.Server(
                self.configure(xllamacpp.CommonParams(), model)
            )
        except ImportError as error:
            raise CoursekitError(
                f"llama.cpp does not start. Install libgomp1: {error}"
            ) from None
        except RuntimeError:
            causes = "Memory is short, or the file is cut off or of a kind that it does not know."
            raise CoursekitError(
                f"llama.cpp could not load {model}. {causes}"
            ) from None

    def configure(self, params: Any, model: Path) -> Any:
        params.model.path, params.model_alias = str(model), {self.name}
        params.api_keys, params.ui, params.warmup, params.verbosity = (
            [self.key],
            False,
            False,
            1,
        )
        allowed = (
            len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 8
        )
        cores = min(psutil.cpu_count(logical=False) or 2, allowed, 8)
        params.cpuparams.n_threads = params.cpuparams_batch.n_threads = cores
        params.load_mode = (
            0  # read, not mapped: repacked weights would be resident twice
        )
        params.n_batch = params.n_ubatch = (
            64  # a request can be stopped only between two batches
        )
        params.n_parallel, params.kv_unified = (
            4,
            True,
        )  # four prompts stay cached: see translate.py
        params.n_ctx, params.cache_ram_mib, params.cache_idle_slots = (
            CONTEXT_TOKENS,
            0,
            False,
        )
        if self.is_smollm3:  # its own template forgets calls, and prints the date
            params.chat_template = models.TEMPLATE.read_text("utf-8")
        return params

    @contextmanager
    def send(self, client: Any, path: str, body: Any) -> Iterator[HTTPResponse]:
        """llama.cpp's reply. If our client hangs up then so do we, and that stops the model."""
        with closing(
            HTTPConnection(self.llama.listening_address.removeprefix("http://"))
        ) as llama:
            headers = {"Authorization": f"Bearer {self.key}"}
            llama.request(
                "POST" if body else "GET", path, json.dumps(body or {}), headers
            )
            if client in select.select([client, llama.sock], [], [])[0]:
                raise ConnectionAbortedError
            if (response := llama.getresponse()).status != 200:
                if (error := json.load(response)["error"])[
                    "type"
                ] == "exceed_context_size_error":
                    raise Refusal(TOO_LONG, "messages", "context_length_exceeded")
                status = (
                    400 if "grammar" in error["message"] else response.status
                )  # its schema
                raise Refusal(f"llama.cpp: {error['message']}", None, status=status)
            yield response

    def fetch(self, client: Any, path: str, body: Any = None) -> Any:
        with self.send(client, path, body) as response:
            return json.load(response)


class Server(
    ThreadingTCPServer
):  # `HTTPServer` looks up our name, and on a Mac can stall on that
    daemon_threads, request_queue_size = True, 64
    allow_reuse_address = (
        os.name != "nt"
    )  # on Windows it would let two servers share a port

    def __init__(
        self, engine: Engine, at: Any, key: str, queue: int, origins: list[str]
    ) -> None:
        super().__init__(at, Handler)
        self.engine, self.key, self.origins = (
            engine,
            key or secrets.token_urlsafe(),
            origins,
        )
        self.url = f"http://{at[0]}:{self.server_address[1]}/v1"
        self.places, self.working = threading.Semaphore(queue), threading.Lock()


class Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 60  # for a client that stops sending or reading

    def respond(self) -> None:
        with suppress(
            ConnectionError, TimeoutError
        ):  # the client left, and its work stops here
            try:
                self.route(self.path.partition("?")[0], self.read_body())
            except Refusal as refusal:
                self.send_json(refusal.body, refusal.status)

    do_GET = do_OPTIONS = do_POST = respond

    def read_body(self) -> bytes:
        size = (
            int(length)
            if (length := self.headers.get("Content-Length", "")).isdecimal()
            else 0
        )
        if size <= MAX_BODY_BYTES:
            return self.rfile.read(size)
        while size > 0 and (part := self.rfile.read(min(size, MAX_BODY_BYTES))):
            size -= len(
                part
            )  # a client reads the refusal only when it has sent everything
        raise Refusal(TOO_LONG, "messages", "context_length_exceeded")

    def route(self, path: str, sent: bytes) -> None:
        if (origin := self.headers["Origin"]) not in (None, *self.server.origins):
            self.log_error("Refused a page at %s, which no --origin names.", origin)
            raise Refusal(
                "No --origin of this server names this page.", None, status=403
            )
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
            raise Refusal(
                "The model's queue is full. Try again.",
                None,
                "rate_limit_exceeded",
                429,
            )
        try:
            with (
                self.server.working
            ):  # two replies at once would evict each other's cache
                self.relay(path, translate.read(path, sent))
        finally:
            self.server.places.release()

    def relay(self, path: str, request: Json) -> None:
        engine, client = self.server.engine, self.connection
        body = translate.settings(
            request, engine.is_smollm3, partial(engine.fetch, client)
        )
        mend: Function = partial(translate.mend_chat, bool(request.get("functions")))
        if path == "/v1/responses":
            body, mend = translate.to_responses(body)
        with engine.send(client, path, body) as response:
            if body.get("stream"):
                self.begin(200, "text/event-stream")
                for line in response:
                    if line.startswith(b"data: {"):
                        line = (
                            b"data: %s\n"
                            % json.dumps(mend(json.loads(line[6:]))).encode()
                        )
                    self.wfile.write(line)
            else:
                self.send_json(mend(json.load(response)))

    def send_json(self, data: Json, status: int = 200) -> None:
        self.begin(status, "application/json")
        self.wfile.write(json.dumps(data).encode())

    def begin(self, status: int, content_type: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        if status == 429:
            self.send_header("Retry-After", "30")  # about one reply on two cores
        if self.headers["Origin"] in self.server.origins:
            self.send_header("Access-Control-Allow-Origin", self.headers["Origin"])
            self.send_header("Access-Control-Allow-Headers", "*, Authorization")
            self.send_header("Access-Control-Allow-Private-Network", "true")
            self.send_header("Access-Control-Expose-Headers", "Retry-After")
        self.end_headers()
