import threading
from contextlib import contextmanager

import pytest
from openai import OpenAI

from coursekit.local import models
from coursekit.local.server import Server


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("COURSEKIT_HOME", str(tmp_path / "a home"))


@pytest.fixture(scope="session")
def serving():
    """`with serving(engine) as client` runs our server in front of any engine."""

    @contextmanager
    def serve(engine):
        with Server(engine, port=0, key="a-key") as server:
            threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
            yield OpenAI(base_url=server.url, api_key="a-key", max_retries=0)
            server.shutdown()

    return serve


@pytest.fixture(scope="session")
def needs_llama_cpp():
    if not models.has_engine():
        pytest.skip("llama.cpp has no wheel for this system")
