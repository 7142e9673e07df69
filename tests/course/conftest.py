import pytest

from tests.connection.fakes import server  # noqa: F401 (a fixture)


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    """Lessons write progress and emails into the working folder."""
    monkeypatch.chdir(tmp_path)
