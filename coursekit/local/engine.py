"""llama.cpp, running in this process. It turns a prompt into text."""

import json
import os
import secrets
from collections.abc import Callable, Generator, Iterator
from typing import Any

import psutil
import requests

from coursekit.errors import CoursekitError
from coursekit.local import models
from coursekit.local.protocol import Json, Refusal

CONTEXT_TOKENS = 8192
MAX_REPLY_TOKENS = 1024  # unless the request sets its own: a small model can repeat itself forever

Events = Callable[[str, Json], Iterator[Json]]  # (path, body) -> llama.cpp's stream of events


class Engine:
    def __init__(self, model: models.Model) -> None:
        # By default OpenMP's idle threads spin for so long that one busy core stalls the model.
        os.environ.setdefault("GOMP_SPINCOUNT", "3000")
        try:
            import xllamacpp
        except ImportError as error:
            raise CoursekitError(
                f"llama.cpp does not start on this computer: {error}. "
                "On Debian or Ubuntu it needs: sudo apt install libgomp1"
            ) from None

        self.model = model
        self.http = requests.Session()
        self.http.trust_env = False  # no proxy stands between two parts of one process
        key = secrets.token_urlsafe()
        # llama.cpp drops a connection after a stream, so one that is kept would fail now and then.
        self.http.headers.update({"Authorization": f"Bearer {key}", "Connection": "close"})
        try:
            self.llama = xllamacpp.Server(configure(xllamacpp.CommonParams(), model, key))
        except RuntimeError:
            raise CoursekitError(
                f"llama.cpp could not load {model.path}. Either memory is short, or the file is "
                f"cut off or of a kind that it does not know. {models.remedy()}"
            ) from None
        properties = self.http.get(f"{self.llama.listening_address}/props", timeout=60).json()
        self.template_shows_tools: bool = properties["chat_template_caps"]["supports_tools"]

    def events(self, path: str, body: Json) -> Generator[Json, None, None]:
        """Stream a completion. Closing this generator stops the model."""
        body = {**body, "stream": True, "return_progress": True}
        url = self.llama.listening_address + path
        with self.http.post(url, json=body, stream=True, timeout=600) as response:
            if not response.ok:
                raise refusal(response.json()["error"])
            for line in response.iter_lines(chunk_size=None):
                if line.startswith(b"data: {"):
                    event = json.loads(line.removeprefix(b"data: "))
                    if "error" in event:
                        raise refusal(event["error"])
                    yield event


def configure(params: Any, model: models.Model, key: str) -> Any:
    params.model.path = str(model.path)
    params.api_keys = [key]
    params.ui = False
    params.verbosity = 1  # errors only
    params.warmup = False
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = usable_cores()
    params.load_mode = 0  # read, not mapped: the weights are repacked, and would be resident twice
    params.n_ctx = CONTEXT_TOKENS
    params.n_batch = params.n_ubatch = 64  # a request can be stopped only between two batches
    # Four prompts stay cached and share the context. See `draft.py`.
    params.n_parallel, params.kv_unified = 4, True
    params.cache_ram_mib, params.cache_idle_slots = 0, False
    return params


def usable_cores() -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 8
    return min(psutil.cpu_count(logical=False) or 2, allowed, 8)


def refusal(error: Json) -> Refusal:
    if error.get("type") == "exceed_context_size_error":
        return too_long(f"{error['n_prompt_tokens']} tokens", error["n_ctx"])
    return Refusal(f"llama.cpp: {error['message']}", None, status=error.get("code", 500))


def too_long(size: str, limit: int = CONTEXT_TOKENS) -> Refusal:
    return Refusal(
        f"This model's maximum context length is {limit} tokens, and your messages and tools "
        f"come to {size}. Send fewer or shorter ones, or start a new conversation.",
        "messages",
        "context_length_exceeded",
    )
