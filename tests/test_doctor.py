import json

import pytest

from coursekit import doctor, tool_schema, tools
from coursekit.tools import services
from tests.connection import fakes
from tests.connection.fakes import KEY, dotenv, local, server

__all__ = ["dotenv", "local", "server"]

CALL = {
    "id": "1",
    "type": "function",
    "function": {"name": "current_time", "arguments": "{}"},
}


@pytest.fixture(autouse=True)
def kernel(tmp_path, monkeypatch):
    """Call it with a program to make that Jupyter's Python kernel."""
    folder = tmp_path / "kernels" / "python3"
    folder.mkdir(parents=True)
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))

    def install(program):
        spec = {"argv": [str(program)], "display_name": "Python", "language": "python"}
        (folder / "kernel.json").write_text(json.dumps(spec))

    install("python")
    return install


@pytest.fixture
def check(capsys):
    def check(passes):
        assert doctor.run() is passes
        report = capsys.readouterr().out
        assert ("FAULT" not in report) is passes and KEY not in report
        return report

    return check


def test_a_working_provider(dotenv, server, check):
    dotenv(**fakes.azure(server))
    server.replies = [fakes.completion(None, "tool_calls", [CALL])]
    assert "and called the tool" in check(passes=True)
    [request] = server.seen
    assert request.body["tools"] == [tool_schema(tools.current_time)]


def test_an_installed_model_that_makes_no_call(check):
    assert "did not call the tool" in check(passes=True)


@pytest.mark.parametrize(
    ("fault", "remedy"),
    [
        ("wrong key", "Check AZURE_OPENAI_API_KEY"),
        ("wrong deployment", "AZURE_OPENAI_DEPLOYMENT"),
        ("retired", "lacks this model"),
        ("rate limit", "Wait 60 seconds"),
        ("filter", "Filtered"),
        ("down", "Check that it is running"),
        ("login page", "login page"),
    ],
)
def test_a_failing_provider(dotenv, server, check, fault, remedy):
    dotenv(**fakes.azure(server))
    server.replies = [fakes.FAULTS[fault][0]]
    assert remedy in check(passes=False)


def test_no_model_and_no_key_is_fine_but_a_damaged_model_is_not(local, check):
    local.obstacle = "Install it."
    assert "enough for the lessons" in check(passes=True)
    local.path.touch()
    assert "Install it." in check(passes=False)


def test_bad_settings(dotenv, server, check):
    dotenv(OPENAI_API_KEY=KEY)
    assert "lack OPENAI_MODEL" in check(passes=False)
    assert server.seen == []


def test_a_kernel_from_another_python(kernel, tmp_path, check):
    kernel(tmp_path / "conda" / "python")
    assert "another Python" in check(passes=False)


def test_a_file_that_is_passed_over_is_named(dotenv, tmp_path, monkeypatch, check):
    dotenv(OPENAI_API_KEY=KEY)
    (tmp_path / "course").mkdir()
    monkeypatch.chdir(tmp_path / "course")
    monkeypatch.delenv("COURSEKIT_ENV_FILE")
    monkeypatch.setenv("COURSEKIT_PROJECT", ".")
    assert f"{dotenv.path} is not read" in check(passes=True)


def test_a_service_that_is_down(monkeypatch, server, check):
    monkeypatch.setenv("COURSEKIT_OFFLINE", "0")
    down = f"{server.url}/weather"
    monkeypatch.setattr(services, "SERVICES", {down: ("Weather", None, "")})
    server.replies = [fakes.completion(), fakes.failure(404, "Gone")]
    report = check(passes=False)
    assert (
        "Weather answered with HTTP 404" in report and "COURSEKIT_OFFLINE=1" in report
    )
