"""The shared server's life, with real processes and a tiny model."""

import socket
import subprocess
import sys
import time

import psutil
import pytest
from click.testing import CliRunner
from filelock import FileLock

from coursekit import CoursekitError, cli, connect, tool_schema
from coursekit.folder.lessons import lesson_files
from coursekit.local import launch, models
from coursekit.tools import search_courses
from tests.course.running import run_lesson
from tests.local.test_server import ASKS, RESULT, USER, create
from tests.local.tiny import make_model

KERNEL = (
    "from coursekit.local.launch import *; print(ensure_server(), flush=True); input()"
)


@pytest.fixture
def model(needs_llama_cpp, tmp_path, monkeypatch):
    path = make_model(tmp_path / "a model.gguf").resolve()
    monkeypatch.setenv("COURSEKIT_LOCAL_MODEL", str(path))
    yield path
    kill_servers(path)


def servers(path):
    return [
        p
        for p in psutil.process_iter(["cmdline"])
        if str(path) in (p.info["cmdline"] or [])
    ]


def kill_servers(path):
    for server in servers(path):
        server.kill()
    wait_until_gone(path)


def wait_until_gone(path):
    deadline = time.monotonic() + 60
    while servers(path):
        assert time.monotonic() < deadline, "the server is still running"
        time.sleep(0.2)


def say_hello():
    client, name = connect("local")
    messages = [{"role": "user", "content": "Hello"}]
    return client.chat.completions.create(model=name, messages=messages, max_tokens=2)


def test_five_kernels_share_one_server_which_goes_when_they_are_killed(model):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    kernels = [
        subprocess.Popen([sys.executable, "-c", KERNEL], **pipes) for _ in range(5)
    ]
    addresses = {kernel.stdout.readline() for kernel in kernels}
    for kernel in kernels:
        kernel.kill()
        kernel.communicate()
    assert len(addresses) == 1 and "http://127.0.0.1:" in addresses.pop()
    wait_until_gone(model)


def test_a_killed_server_comes_back_on_the_next_request(model):
    assert say_hello().model == "a model"
    first = launch.ensure_server()
    kill_servers(model)
    assert say_hello().choices[0].message.content
    assert launch.ensure_server().key != first.key


def test_a_server_that_is_found_as_it_dies_is_replaced(model, monkeypatch):
    first = launch.ensure_server()
    is_held = launch.is_held

    def held_for_the_last_time(lock):
        monkeypatch.setattr(launch, "is_held", is_held)
        kill_servers(model)
        with FileLock(lock):  # A process frees its locks last of all.
            return True

    monkeypatch.setattr(launch, "is_held", held_for_the_last_time)
    assert say_hello().choices[0].message.content
    assert launch.ensure_server().key != first.key


def test_a_server_that_ends_as_it_starts_does_not_show_its_key(model, monkeypatch):
    def start(_model, folder):
        (folder / "status").write_text(f"http://127.0.0.1:1 its-key{launch.READY}")

    monkeypatch.setattr(launch, "start", start)
    with pytest.raises(CoursekitError, match="stopped just after") as error:
        launch.ensure_server()
    assert "its-key" not in str(error.value)


def test_the_server_is_no_child_of_the_kernel_that_started_it(model):
    launch.ensure_server()
    descendants = psutil.Process().children(recursive=True)
    assert servers(model) and not set(servers(model)) & set(descendants)


def test_a_port_that_is_taken_is_explained(model):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        result = CliRunner().invoke(cli.main, ["serve", "--port", port])
    assert result.exit_code == 1 and "Change --port" in result.output


def test_after_an_install_the_finders_first_exchange_saves_nothing_new(
    needs_llama_cpp, tmp_path, monkeypatch
):
    monkeypatch.setitem(vars(models.DEFAULT), "file_mb", 0)
    stick = make_model(tmp_path / "stick" / models.DEFAULT.file)
    try:
        result = CliRunner().invoke(cli.main, ["model", "install", str(stick)])
        assert "The model is ready." in result.output
        saved = sorted(models.slots_folder().iterdir())
        kill_servers(models.DEFAULT.path)

        client, _ = connect("local")
        finder = {"tools": [tool_schema(search_courses)], "max_tokens": 1}
        for choice in ("auto", "required"):
            create(client, **finder, tool_choice=choice)
            create(client, **finder, tool_choice=choice, messages=[USER, ASKS, RESULT])
    finally:
        kill_servers(models.DEFAULT.path)
    assert saved and sorted(models.slots_folder().iterdir()) == saved


def test_choosing_another_model_lets_go_of_the_first(tmp_path):
    for name in ("first", "first", "second"):
        launch.lease(tmp_path / name).acquire()
    held = [
        launch.is_held(next((tmp_path / name).glob("*.user")))
        for name in ("first", "second")
    ]
    assert held == [False, True]


@pytest.mark.parametrize(
    "kept", [slice(-5000), slice(4, None)], ids=["cut off", "not a GGUF"]
)
def test_a_model_that_cannot_be_loaded_is_named(model, kept):
    model.write_bytes(model.read_bytes()[kept])
    with pytest.raises(CoursekitError, match="could not load .*cut off"):
        say_hello()


@pytest.mark.parametrize(
    ("data", "has_engine", "words"),
    [(b"GGUF...", True, "cut off"), (b"", False, "xllamacpp")],
)
def test_an_unusable_model_is_explained_and_recordings_still_work(
    data, has_engine, words, monkeypatch
):
    monkeypatch.setattr(models, "find_spec", lambda _: has_engine)
    monkeypatch.delenv("COURSEKIT_PROVIDER")
    models.folder().mkdir(parents=True)
    models.current().write_bytes(data)
    with pytest.raises(CoursekitError, match=words):
        say_hello()
    assert run_lesson(lesson_files()[4], solved=False)["reply"].calls
