import pytest

from tests.calling.server import scripted_server


@pytest.fixture(scope="module")
def running_server():
    with scripted_server() as server:
        yield server


@pytest.fixture
def server(running_server):
    running_server.script.clear()
    running_server.requests.clear()
    return running_server
