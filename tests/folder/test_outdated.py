"""What the error for a missing recording says in an outdated copy, and in a new one."""

import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from coursekit import CoursekitError
from coursekit.folder.lessons import hand_out
from coursekit.folder.originals import lesson_files, lesson_named
from tests.folder.conftest import cli
from tests.folder.old_copies import NOT_RECORDED, RELEASES, Copy, handed_out_by

LESSON = lesson_named("03")


@pytest.fixture(params=["recorded", ""], ids=["recorded", "no model installed"])
def error_in(request, monkeypatch):
    """Give the error in a kernel that has run a notebook as far as `connect()`."""
    monkeypatch.setenv("COURSEKIT_PROVIDER", request.param)

    def error_in(file, ran_before=()):
        copy = Copy(file)
        copy.ask_something_else()
        code = [cell.source for cell in copy.cells if cell.cell_type == "code"]
        ran = [*ran_before, *code[: code.index(NOT_RECORDED) + 1]]
        shell = SimpleNamespace(history_manager=SimpleNamespace(input_hist_raw=ran))
        with monkeypatch.context() as patch, pytest.raises(CoursekitError) as raised:
            patch.setattr("IPython.get_ipython", lambda: shell)
            patch.chdir(file.parent)
            exec(NOT_RECORDED, {})
        assert "This request has no recording" in str(raised.value)
        return str(raised.value)

    return error_in


def lessons_that_connect(folder):
    copies = [folder / lesson.name for lesson in lesson_files()]
    return [file for file in copies if file.exists() and connects(file)]


def connects(file):
    code = [cell.source for cell in Copy(file).cells if cell.cell_type == "code"]
    return any("= connect(" in source for source in code)


@pytest.mark.parametrize("release", RELEASES)
def test_each_outdated_copy_names_its_own_update_until_it_has_had_it(release, error_in):
    old = handed_out_by(release)
    files = lessons_that_connect(old)
    for file in files:
        with Copy(file) as copy:
            copy.answer(1)
    hand_out(old)

    assert len(files) > 10
    for file in files:
        assert f'update {file.name[:2]} --dir "{old}"`' in error_in(file)

    cli("update", "03", "--dir", old)
    assert "update" not in error_in(old / LESSON.name)
    assert "older" not in error_in(old / LESSON.name)


def test_a_copy_that_is_up_to_date_hears_nothing_of_it(error_in):
    hand_out(folder := Path("mine").resolve())
    for file in lessons_that_connect(folder):
        with Copy(file) as copy:
            copy.answer(1)
        assert "update" not in error_in(file) and "older" not in error_in(file)


def test_the_kept_copy_points_to_the_new_one(error_in):
    old = handed_out_by("1993c1e")
    lesson = lesson_named("13")
    with Copy(old / lesson.name) as copy:
        copy.answer(1)
    cli("update", "--dir", old)
    kept = old / f"{lesson.stem}.old-1.ipynb"
    assert f"Open {lesson.name} again" in error_in(kept)

    same_kernel = [cell.source for cell in Copy(kept).cells]
    assert "older" not in error_in(old / lesson.name, ran_before=same_kernel)


def test_a_lessons_script_names_the_update_too(monkeypatch):
    monkeypatch.chdir(old := handed_out_by("18cd743"))
    monkeypatch.setenv("COURSEKIT_LESSONS", str(old))
    monkeypatch.setattr(sys, "argv", ["web_app.py"])
    with pytest.raises(CoursekitError, match="coursekit update 16` in a terminal"):
        exec(NOT_RECORDED, {})
