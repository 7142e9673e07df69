"""The one HTTP server that tests and benchmarks start, always on this computer."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    """One request, of any method. Its JSON is in `body`."""

    disable_nagle_algorithm = True

    def setup(self):
        super().setup()
        if self.server.keep_alive:
            self.protocol_version = "HTTP/1.1"

    def answer(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.body = json.loads(sent or "null")
        self.server.answer(self)

    do_DELETE = do_GET = do_HEAD = do_OPTIONS = do_POST = answer

    def reply(self, status, body="", content_type="application/json", headers=()):
        """Send a whole reply. A body that is not text or bytes goes as JSON."""
        if not isinstance(body, str | bytes):
            body = json.dumps(body)
        if isinstance(body, str):
            body = body.encode()

        usual = {"content-type": content_type, "content-length": len(body)}
        given = {name.lower(): value for name, value in dict(headers).items()}
        self.send_response(status)
        for name, value in (usual | given).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 128


@contextmanager
def serving(answer, *, keep_alive=False):
    """Give a running server, with its `url`, that calls `answer(handler)` to reply."""
    with Server(("127.0.0.1", 0), Handler) as server:
        server.answer = answer
        server.keep_alive = keep_alive
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def as_events(items):
    """Give the text of a stream of these events. "[DONE]" goes as it is."""
    texts = [item if item == "[DONE]" else json.dumps(item) for item in items]
    return "".join(f"data: {text}\n\n" for text in texts)
