"""llama.cpp's own server, running in this process, and the settings that each request gets."""

import json
import os
import secrets
import select
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPResponse
from socket import socket
from typing import Any

import psutil

from coursekit.calling.schema import Json
from coursekit.errors import CoursekitError
from coursekit.local import models
from coursekit.protocol.chat import Refusal

CONTEXT_TOKENS = 8192
TOO_LONG = f"This model's maximum context length is {CONTEXT_TOKENS} tokens. Send fewer messages."


class Engine:
    def __init__(self, model: models.Model) -> None:
        # By default OpenMP's idle threads spin for so long that one busy core stalls the model.
        os.environ.setdefault("GOMP_SPINCOUNT", "3000")
        self.model, self.key = model, secrets.token_urlsafe()
        try:
            import xllamacpp

            self.llama = xllamacpp.Server(configure(xllamacpp.CommonParams(), model, self.key))
        except ImportError as error:
            remedy = "On Debian or Ubuntu it needs: sudo apt install libgomp1"
            raise CoursekitError(f"llama.cpp does not start: {error}. {remedy}") from None
        except RuntimeError:
            raise CoursekitError(
                f"llama.cpp could not load {model.path}. Either memory is short, or the file is "
                f"cut off or of a kind that it does not know. {models.remedy()}"
            ) from None

    @contextmanager
    def send(self, client: socket, path: str, body: Json | None) -> Iterator[HTTPResponse]:
        """llama.cpp's reply. If our client hangs up then so do we, and that stops the model."""
        address = self.llama.listening_address.removeprefix("http://")
        with closing(HTTPConnection(address)) as llama:
            headers = {"Authorization": f"Bearer {self.key}"}
            llama.request("POST" if body else "GET", path, json.dumps(body or {}), headers)
            if client in select.select([client, llama.sock], [], [])[0]:
                raise ConnectionAbortedError
            response = llama.getresponse()
            if response.status != 200:
                error = json.load(response)["error"]
                if error["type"] == "exceed_context_size_error":
                    raise Refusal(TOO_LONG, "messages", "context_length_exceeded")
                status = 400 if "grammar" in error["message"] else response.status  # its schema
                raise Refusal(f"llama.cpp: {error['message']}", None, status=status)
            yield response

    def fetch(self, client: socket, path: str, body: Json | None = None) -> Any:
        with self.send(client, path, body) as response:
            return json.load(response)


def configure(params: Any, model: models.Model, key: str) -> Any:
    params.model.path, params.model_alias = str(model.path), {model.name}
    params.api_keys, params.ui, params.warmup = [key], False, False
    params.verbosity = 1  # errors only
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 8
    cores = min(psutil.cpu_count(logical=False) or 2, allowed, 8)
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = cores
    params.load_mode = 0  # read, not mapped: the weights are repacked, and would be resident twice
    params.n_ctx = CONTEXT_TOKENS
    params.n_batch = params.n_ubatch = 64  # a request can be stopped only between two batches
    params.n_parallel, params.kv_unified = 4, True  # four prompts stay cached: see `steering.py`
    params.cache_ram_mib, params.cache_idle_slots = 0, False
    if model.is_smollm3:  # its own template forgets calls, and prints the date
        params.chat_template = models.TEMPLATE.read_text("utf-8")
    return params
