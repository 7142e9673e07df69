import shutil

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
    assert (
        not start.is_set_up() and not start.is_stale()
    )  # the learner's own packages stay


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
