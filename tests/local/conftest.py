import threading
from contextlib import contextmanager

import pytest
from openai import OpenAI

from coursekit.local import models
from coursekit.local.engine import Engine
from coursekit.local.server import Server
from tests.local.tiny import make_model


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("COURSEKIT_HOME", str(tmp_path / "a home"))


@pytest.fixture(scope="session")
def serving():
    """`with serving(engine) as client` runs our server in front of any engine."""

    @contextmanager
    def serve(engine, origins=()):
        with Server(engine, ("127.0.0.1", 0), "a-key", 12, origins) as server:
            threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
            yield OpenAI(base_url=server.url, api_key="a-key", max_retries=0)
            server.shutdown()

    return serve


@pytest.fixture(scope="session")
def needs_llama_cpp():
    if not models.has_engine():
        pytest.skip("llama.cpp has no wheel for this system")


class Watched(Engine):
    """The real llama.cpp, with a note of what it is asked. A test may script the verdict."""

    verdict = None

    def __init__(self, model):
        super().__init__(model)
        self.asked, self.abandoned = [], []

    @contextmanager
    def send(self, client, path, body):
        self.asked += [body] if body and path != "/tokenize" else []
        try:
            with super().send(client, path, body) as response:
                yield response
        except ConnectionError:
            self.abandoned.append(body)
            raise

    def fetch(self, client, path, body=None):
        reply = super().fetch(client, path, body)
        return {"content": self.verdict} if path == "/completion" and self.verdict else reply


@pytest.fixture(scope="session")
def tiny_smollm3(needs_llama_cpp, tmp_path_factory):
    return Watched(models.Model(make_model(tmp_path_factory.mktemp("m") / models.BUILT_IN_FILE)))


@pytest.fixture
def engine(tiny_smollm3):
    tiny_smollm3.asked, tiny_smollm3.abandoned, tiny_smollm3.verdict = [], [], None
    return tiny_smollm3


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    """A lesson runs beside copies of its files."""
    monkeypatch.chdir(tmp_path)
