import threading
from contextlib import contextmanager
from importlib.util import find_spec

import pytest
from openai import OpenAI

from coursekit.local import models
from coursekit.local.engine import Engine
from coursekit.local.server import Server
from tests.local.tiny import make_model


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("COURSEKIT_HOME", str(tmp_path / "a home"))


@pytest.fixture(autouse=True, scope="session")
def keep_every_engine():
    """llama.cpp's server can hang if it is freed just after it has started."""
    kept, start = [], Engine.__init__
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            Engine, "__init__", lambda new, model: kept.append(new) or start(new, model)
        )
        yield


@pytest.fixture(scope="session")
def serving():
    """`with serving(engine) as client` runs our server in front of any engine."""

    @contextmanager
    def serve(engine, origins=()):
        with Server(engine, ("127.0.0.1", 0), "a-key", 12, origins) as server:
            threading.Thread(
                target=server.serve_forever, args=[0.01], daemon=True
            ).start()
            yield OpenAI(base_url=server.url, api_key="a-key", max_retries=0)
            server.shutdown()

    return serve


@pytest.fixture(scope="session")
def needs_llama_cpp():
    if not find_spec("xllamacpp"):
        pytest.skip("llama.cpp has no wheel for this system")


class Watched(Engine):
    """The real llama.cpp, which notes what it is asked. A test may set the verdict."""

    verdict = None

    def __init__(self, model):
        super().__init__(model)
        self.asked, self.abandoned = [], []

    @contextmanager
    def send(self, client, path, body):
        is_for_a_reply = path.endswith(("/completion", "/completions", "/responses"))
        if is_for_a_reply and body.get("n_predict") != 0:
            self.asked.append(body)
        try:
            with super().send(client, path, body) as response:
                yield response
        except ConnectionError:
            self.abandoned.append(body)
            raise

    def fetch(self, client, path, body=None):
        reply = super().fetch(client, path, body)
        if path != "/completion" or not self.verdict:
            return reply

        written = self.verdict
        for stop in body.get("stop", []):
            written = written.partition(stop)[0]
        return {"content": written}


@pytest.fixture(scope="session")
def tiny_smollm3(needs_llama_cpp, tmp_path_factory):
    return Watched(make_model(tmp_path_factory.mktemp("m") / models.BUILT_IN_FILE))


@pytest.fixture
def engine(tiny_smollm3):
    tiny_smollm3.asked, tiny_smollm3.abandoned, tiny_smollm3.verdict = [], [], None
    return tiny_smollm3


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    """A lesson runs beside copies of its files."""
    monkeypatch.chdir(tmp_path)
