import pytest

from coursekit.connection import connecting
from tests.connection.fakes import server  # noqa: F401 (a fixture)


@pytest.fixture(autouse=True)
def no_earlier_connection(monkeypatch):
    monkeypatch.setattr(connecting, "_latest", None)
