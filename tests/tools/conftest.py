import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

import pytest

from coursekit.tools import catalog, samples, web


@pytest.fixture
def service(monkeypatch, tmp_path):
    """A loopback server that stands in for every service, with the samples switched off.

    Set `service.reply` to a function from (path, query) to (status, body) or (status, body,
    headers). To begin with it serves the catalog's sample.
    """
    state = SimpleNamespace(reply=lambda path, query: samples.catalog(query), seen=[])
    state.done = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            url = urlsplit(self.path)
            query = dict(parse_qsl(url.query))
            state.seen.append(SimpleNamespace(path=url.path, query=query, headers=self.headers))
            if (reply := state.reply(url.path, query)) is None:
                state.done.wait()  # Silence, until the test ends.
                return
            status, body, *headers = reply
            content = (body if isinstance(body, str) else json.dumps(body)).encode()
            self.send_response(status)
            for name, value in {"Content-Length": len(content), **dict(*headers)}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *args):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    state.url = f"http://127.0.0.1:{server.server_port}"
    monkeypatch.setenv("COURSEKIT_OFFLINE", "0")
    monkeypatch.setenv("COURSEKIT_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("COURSEKIT_CATALOG_URL", f"{state.url}/catalog")
    for name in ("GEOCODING", "FORECAST", "WIKIPEDIA"):
        monkeypatch.setattr(web, f"{name}_URL", f"{state.url}/{name.lower()}")
    yield state
    state.done.set()
    server.shutdown()
    server.server_close()
    catalog.live.cache_clear()
