import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

import pytest
from requests.adapters import HTTPAdapter

from coursekit.tools import catalog, samples, services


@pytest.fixture
def service(monkeypatch, tmp_path):
    """A loopback server that stands in for every service, with the samples off.

    Set `service.reply` to a function from (path, query) to (status, body) or to
    (status, body, headers). To begin with it serves the catalog's sample.
    """
    state = SimpleNamespace(reply=lambda path, query: samples.catalog(query), seen=[])
    state.done = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            url = urlsplit(self.path)
            query = dict(parse_qsl(url.query))
            state.seen.append(
                SimpleNamespace(path=url.path, query=query, headers=self.headers)
            )
            if (reply := state.reply(url.path, query)) is None:
                state.done.wait()  # Silence, until the test ends.
                return
            status, body, *headers = reply
            content = (body if isinstance(body, str) else json.dumps(body)).encode()
            self.send_response(status)
            for name, value in {
                "Content-Length": len(content),
                **dict(*headers),
            }.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *args):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    state.url = f"http://127.0.0.1:{server.server_port}"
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
    yield state
    state.done.set()
    server.shutdown()
    server.server_close()
    catalog.live.cache_clear()
