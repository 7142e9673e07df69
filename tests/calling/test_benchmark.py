"""benchmarks/loop.py compares like with like. Nothing is timed here."""

import pytest

from benchmarks import loop
from tests.loopback import serving


@pytest.mark.parametrize("case", loop.CASES, ids=lambda case: case.name)
def test_the_bare_sdk_and_the_agent_send_the_same_requests(case):
    requests = []

    def listen(handler):
        requests.append(handler.body)
        loop.scripted_model(handler)

    with serving(listen) as server:
        url = f"{server.url}/v1"
        answers = [make(url, case)() for make in (loop.bare_sdk, loop.coursekit)]
    assert answers == [loop.ANSWER] * 2 and requests[:2] == requests[2:]
