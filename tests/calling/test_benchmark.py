"""benchmarks/loop.py compares like with like. Nothing is timed here."""

import threading
from http.server import ThreadingHTTPServer

import pytest

from benchmarks import loop


@pytest.mark.parametrize("case", loop.CASES, ids=lambda case: case.name)
def test_the_bare_sdk_and_the_agent_send_the_same_requests(case):
    requests = []

    class Listener(loop.ScriptedModel):
        def read_request(self):
            requests.append(super().read_request())
            return requests[-1]

    with ThreadingHTTPServer(("127.0.0.1", 0), Listener) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/v1"
        answers = [make(url, case)() for make in (loop.bare_sdk, loop.coursekit)]
        server.shutdown()
    assert answers == [loop.ANSWER] * 2 and requests[:2] == requests[2:]
