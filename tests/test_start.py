import importlib.metadata
import shutil
from contextlib import nullcontext
from pathlib import Path

import pytest

import start


@pytest.fixture
def clone(tmp_path, monkeypatch):
    """A clone whose pip does nothing and succeeds."""
    (tmp_path / "requirements.txt").write_text("openai==3\n")
    monkeypatch.setattr(start, "ROOT", tmp_path)
    monkeypatch.setattr(start, "STAMP", tmp_path / "installed.txt")
    monkeypatch.setattr(start, "PYTHON", tmp_path / "python")
    monkeypatch.setattr(start.venv, "create", lambda *_, **__: start.PYTHON.touch())
    monkeypatch.setattr(start, "SCRIPTS", tmp_path)
    (tmp_path / "pip").touch()
    monkeypatch.setattr(start, "VENV", tmp_path / ".venv")
    monkeypatch.setattr(start.subprocess, "call", lambda *_, **__: 0)
    return tmp_path


def test_it_installs_again_only_when_the_requirements_change(clone):
    assert not start.is_set_up()
    start.set_up()
    assert start.is_set_up()
    (clone / "requirements.txt").write_text("openai==4\n")
    assert not start.is_set_up()
    assert not start.is_stale()  # The learner's own packages stay.


def test_a_failed_install_does_not_count(clone, monkeypatch):
    start.set_up()
    monkeypatch.setattr(start.subprocess, "call", lambda *_, **__: 1)
    with pytest.raises(SystemExit, match="install failed"):
        start.set_up()
    assert not start.is_set_up()


def test_a_moved_clone_is_set_up_again(clone, monkeypatch, tmp_path_factory):
    start.set_up()
    moved = shutil.copytree(clone, tmp_path_factory.mktemp("elsewhere") / "clone")
    monkeypatch.setattr(start, "ROOT", moved)
    assert not start.is_set_up() and start.is_stale()


@pytest.mark.parametrize(
    ("length", "long_paths", "installs"),
    [(97, False, True), (98, False, False), (98, True, True)],
)
def test_a_path_too_long_for_windows_is_refused_before_the_install(
    clone, monkeypatch, length, long_paths, installs
):
    monkeypatch.setattr(start, "ROOT", Path("x" * length))
    monkeypatch.setattr(start, "fingerprint", str)
    monkeypatch.setattr(start, "allows_long_paths", lambda: long_paths)
    with nullcontext() if installs else pytest.raises(SystemExit, match="Move the"):
        start.set_up()
    assert start.PYTHON.exists() == installs


def test_no_file_of_jupyterlab_is_deeper_than_start_allows_for():
    deepest = max(len(str(file)) for file in importlib.metadata.files("jupyterlab"))
    assert start.LONGEST_ROOT + len("/.venv/Lib/site-packages/") + deepest <= 259


def test_advice_names_the_python_and_the_file_that_were_run(monkeypatch):
    monkeypatch.setattr(start, "IS_WINDOWS", False)
    monkeypatch.setattr(start.sys, "executable", "/usr/bin/python3")
    monkeypatch.setattr(start.sys, "argv", ["my course/start.py", "doctor"])
    assert start.started_with() == 'python3 "my course/start.py"'
