import threading
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

import pytest
from requests.adapters import HTTPAdapter

from coursekit.tools import catalog, samples, services
from tests.loopback import serving


@pytest.fixture
def service(monkeypatch, tmp_path):
    """A loopback server that stands in for every service, with the samples off.

    Set `service.reply` to a function from (path, query) to (status, body) or to
    (status, body, headers). To begin with it serves the catalog's sample.
    """
    state = SimpleNamespace(reply=lambda path, query: samples.catalog(query), seen=[])
    state.done = threading.Event()

    def answer(handler):
        url = urlsplit(handler.path)
        query = dict(parse_qsl(url.query))
        seen = SimpleNamespace(path=url.path, query=query, headers=handler.headers)
        state.seen.append(seen)

        reply = state.reply(url.path, query)
        if reply is None:
            state.done.wait()  # Silence, until the test ends.
            return
        status, body, *headers = reply
        handler.reply(status, body, headers=dict(*headers))

    monkeypatch.delenv("COURSEKIT_OFFLINE")
    monkeypatch.setenv("COURSEKIT_HOME", str(tmp_path / "home"))
    really_send = HTTPAdapter.send

    def send(adapter, request, **options):
        for name in ("catalog", "geocoding", "forecast", "wikipedia"):
            address = getattr(services, f"{name.upper()}_URL")
            request.url = request.url.replace(address, f"{state.url}/{name}")
        assert urlsplit(request.url).hostname == "127.0.0.1"
        return really_send(adapter, request, **options)

    monkeypatch.setattr(HTTPAdapter, "send", send)
    with serving(answer) as server:
        state.url = server.url
        yield state
        state.done.set()
    catalog.live.cache_clear()
