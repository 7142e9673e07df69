"""llama.cpp's own server, running inside this process."""

import hashlib
import json
import os
import re
import secrets
import select
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection, HTTPResponse
from importlib.metadata import version
from pathlib import Path
from socket import socket
from typing import Any, Protocol

import psutil

from coursekit.errors import CoursekitError
from coursekit.local import models
from coursekit.support.data import Json
from coursekit.support.protocol import Refusal

CONTEXT_TOKENS = 8192
MAX_THREADS = 8


class Ask(Protocol):
    """Send one request to llama.cpp, and give its reply: `fetch`, for one client."""

    def __call__(self, path: str, body: Json | None = None) -> Json: ...


class Engine:
    """One loaded model. Only this process knows the key of its server."""

    def __init__(self, model: Path) -> None:
        self.name = models.name_of(model)
        self.key = secrets.token_urlsafe()
        self.is_smollm3 = is_smollm3(model)
        self.fingerprint = fingerprint(model)
        self.slots_folder = models.slots_folder()

        # By default OpenMP's idle threads spin for so long that one busy core stalls
        # the model. It reads this setting when llama.cpp is imported.
        os.environ.setdefault("GOMP_SPINCOUNT", "3000")
        try:
            import xllamacpp
        except ImportError as error:
            raise CoursekitError(
                f"llama.cpp does not start. Install libgomp1: {error}"
            ) from None

        params = xllamacpp.CommonParams()
        self.configure(params, model)
        try:
            self.llama = xllamacpp.Server(params)
        except RuntimeError:
            raise CoursekitError(
                f"llama.cpp could not load {model}. Memory is short, or the file is "
                "cut off or of a kind that it does not know. "
                f"{models.how_to_save_memory(model)}"
            ) from None

    def configure(self, params: Any, model: Path) -> None:
        """Fill in llama.cpp's `CommonParams`."""
        params.model.path = str(model)
        params.model_alias = {self.name}
        params.api_keys = [self.key]
        params.ui = False
        params.warmup = False
        params.verbosity = 1  # errors only

        params.cpuparams.n_threads = usable_cores()
        params.cpuparams_batch.n_threads = usable_cores()
        # Read, and not mapped: weights that it repacks would be in memory twice.
        params.load_mode = 0
        # A request can be stopped only between two batches.
        params.n_batch = 64
        params.n_ubatch = 64

        # Four slots share one context, and each keeps its last prompt: see steering.py.
        params.n_ctx = CONTEXT_TOKENS
        params.n_parallel = 4
        params.kv_unified = True
        params.cache_ram_mib = 0
        params.cache_idle_slots = False

        if self.is_smollm3:
            self.configure_smollm3(params)

    def configure_smollm3(self, params: Any) -> None:
        """Add the settings that have been tried only on the built-in model."""
        from xllamacpp import common_speculative_type as Drafts

        # Its own template forgets earlier calls, and prints the date.
        params.chat_template = models.TEMPLATE.read_text("utf-8")

        # An answer copies much from a tool's result. So when its last three tokens have
        # come before, the three that followed are tried in one step, and those that the
        # model agrees with are kept. A longer guess costs more than it wins.
        params.speculative.types = [Drafts.COMMON_SPECULATIVE_TYPE_NGRAM_SIMPLE]
        params.speculative.ngram_simple.size_n = 3
        params.speculative.ngram_simple.size_m = 3

        params.slot_save_path = f"{self.slots_folder}{os.sep}"
        # Without the folder, the model only has more to read.
        with suppress(OSError):
            self.slots_folder.mkdir(parents=True, exist_ok=True)

    @contextmanager
    def send(
        self, client: socket, path: str, body: Json | None
    ) -> Iterator[HTTPResponse]:
        """Give llama.cpp's response to a request, or raise its `Refusal`.

        If our `client` hangs up meanwhile then so do we, and that stops the model.
        """
        address = self.llama.listening_address.removeprefix("http://")
        method = "POST" if body else "GET"
        headers = {"Authorization": f"Bearer {self.key}"}

        with closing(HTTPConnection(address)) as llama:
            llama.request(method, path, json.dumps(body or {}), headers)
            readable, _, _ = select.select([client, llama.sock], [], [])
            if client in readable:
                raise ConnectionAbortedError

            response = llama.getresponse()
            if response.status != 200:
                raise as_refusal(response)
            yield response

    def fetch(self, client: socket, path: str, body: Json | None = None) -> Json:
        """Give llama.cpp's whole reply to a request."""
        with self.send(client, path, body) as response:
            reply: Json = json.load(response)
        return reply


def is_smollm3(model: Path) -> bool:
    """Read the architecture from the file's start. `GGUFReader` would take seconds."""
    with model.open("rb") as file:
        start = file.read(4096)
    # Between a key and its value stand 12 bytes: the value's type and its length.
    return re.search(rb"\.architecture.{12}smollm3", start) is not None


def fingerprint(model: Path) -> str:
    """Give a name for this very file under this very llama.cpp.

    To hash gigabytes would take seconds, and any change to a file changes its times.
    """
    status = model.stat()
    facts = [
        model.name,
        status.st_size,
        status.st_mtime_ns,
        status.st_ctime_ns,
        version("xllamacpp"),
    ]
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:16]


def usable_cores() -> int:
    """Count the physical cores, but no more than this process may use."""
    cores = psutil.cpu_count(logical=False) or 2
    if hasattr(os, "sched_getaffinity"):
        cores = min(cores, len(os.sched_getaffinity(0)))
    return min(cores, MAX_THREADS)


def as_refusal(response: HTTPResponse) -> Refusal:
    """Give an error of llama.cpp's as OpenAI would give it."""
    error = json.load(response)["error"]
    if error["type"] == "exceed_context_size_error":
        return too_long()

    # A grammar is made from the request's schemas, so its faults are the request's.
    status = 400 if "grammar" in error["message"] else response.status
    return Refusal(f"llama.cpp: {error['message']}", None, status=status)


def too_long() -> Refusal:
    """Give the refusal of a request that does not fit the context."""
    return Refusal(
        f"This model's maximum context length is {CONTEXT_TOKENS} tokens. "
        "Send fewer messages.",
        "messages",
        "context_length_exceeded",
    )
