import shutil

import nbformat
import pytest
from click.testing import CliRunner

from coursekit.cli import main
from coursekit.folder import lessons
from coursekit.folder.copies import LEDGER, hand_out

FIRST, SECOND = (file.name for file in lessons.lesson_files()[:2])


@pytest.fixture
def course(tmp_path, monkeypatch):
    copy = shutil.copytree(lessons.NOTEBOOKS, tmp_path / "course")
    monkeypatch.setattr(lessons, "NOTEBOOKS", copy)
    return copy


@pytest.fixture
def mine(tmp_path, course):
    assert hand_out(tmp_path / "mine") == []
    return tmp_path / "mine"


def change(file, source=None):
    """Save a notebook as Jupyter does, with new metadata, and perhaps an edit."""
    notebook = nbformat.read(file, 4)
    notebook.metadata.language_info.version = "3.99"
    notebook.cells[0].source = source or notebook.cells[0].source
    nbformat.write(notebook, file)


def test_a_missing_file_comes_back_and_an_edited_one_stays(mine):
    (mine / FIRST).write_text("my work")
    figure = next(mine.glob("figures/*.svg"))
    figure.unlink()
    assert hand_out(mine) == [] and figure.exists()
    assert (mine / FIRST).read_text() == "my work"


def test_an_update_refreshes_an_untouched_copy_and_gives_notice_of_an_edited_one(course, mine):
    change(mine / FIRST)
    change(mine / SECOND, "my work")
    for name in (FIRST, SECOND):
        change(course / name, "updated")
    (notice,) = hand_out(mine)
    assert SECOND in notice and "reset 01" in notice
    assert "updated" in (mine / FIRST).read_text("utf-8")
    assert "my work" in (mine / SECOND).read_text("utf-8")


def test_a_learners_own_outputs_are_work(course, mine):
    notebook = nbformat.read(mine / FIRST, 4)
    notebook.cells[1].outputs[0].text = "my model's reply"
    nbformat.write(notebook, mine / FIRST)
    change(course / FIRST, "updated")
    assert hand_out(mine) and "my model's reply" in (mine / FIRST).read_text("utf-8")


@pytest.mark.parametrize("ledger", [None, "", "[1]", "\0"])
def test_a_folder_with_no_usable_ledger_loses_nothing(mine, ledger):
    change(mine / FIRST, "my work")
    (mine / LEDGER).unlink() if ledger is None else (mine / LEDGER).write_text(ledger)
    hand_out(mine)
    assert "my work" in (mine / FIRST).read_text("utf-8")


@pytest.mark.parametrize("name", ["00", "0", FIRST])
def test_reset_keeps_every_old_copy(course, mine, name):
    for work in ("first try", "second try"):
        (mine / FIRST).write_text(work)
        assert CliRunner().invoke(main, ["reset", name, "--dir", str(mine)]).exit_code == 0
    assert [file.read_text() for file in sorted(mine.glob("*.old-*"))] == [
        "first try",
        "second try",
    ]
    assert (mine / FIRST).read_bytes() == (course / FIRST).read_bytes()


def test_reset_names_an_unknown_lesson(mine):
    assert "no lesson 99" in CliRunner().invoke(main, ["reset", "99", "--dir", str(mine)]).output
