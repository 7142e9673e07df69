"""The instructor's scripts, and the course as a wheel."""

import os
import subprocess
import sys
import zipfile
from functools import partial

import nbformat
import pytest

from classroom import solved, usage, usb
from coursekit.folder.originals import PROJECT, companions, lesson_files

HAND_OUT = """
from coursekit.folder import lessons
assert "unpacked" in lessons.__file__
assert not lessons.hand_out(lessons.PROJECT / "my-lessons")
"""


def test_a_wheel_hands_out_the_lessons_and_they_run(tmp_path):
    pip = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", PROJECT]
    online = {
        name: value for name, value in os.environ.items() if name.lower() != "no_proxy"
    }
    subprocess.run(pip, cwd=tmp_path, env=online, check=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "unpacked")
    assert not list(tmp_path.glob("unpacked/classroom*"))
    env = os.environ | {"PYTHONPATH": str(tmp_path / "unpacked")}
    run = partial(subprocess.run, cwd=tmp_path, env=env, check=True)
    run([sys.executable, "-c", HAND_OUT])
    names = [*companions(), *(lesson.name for lesson in lesson_files())]
    assert [
        name for name in names if not (tmp_path / "my-lessons" / name).is_file()
    ] == []
    # A learner's copy has no outputs to compare.
    lesson = f"unpacked/coursekit/notebooks/{lesson_files()[3].name}"
    run([sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env", lesson])


def test_a_solved_lesson_passes_its_checks(tmp_path):
    solved.write_solved(lesson_files()[3], tmp_path)
    cells = nbformat.read(tmp_path / lesson_files()[3].name, 4).cells
    verdicts = [
        cell.outputs[-1].data["text/plain"]
        for cell in cells
        if ".check(" in cell.source
    ]
    assert [verdict.split(":")[0] for verdict in verdicts] == ["Correct"] * 3


def test_the_guides_figures_for_a_lesson_are_the_recordings():
    row = " | ".join(
        f"{n:,}" for n in usage.counts(usage.recordings_used(lesson_files()[3]))
    )
    assert f"| 03 | {row} |" in (PROJECT / "classroom/README.md").read_text("utf-8")


def test_the_stick_has_each_systems_own_packages_and_no_private_file(
    tmp_path, monkeypatch
):
    windows, linux = (
        str(usb.pins_for(system, "3.12.0")) for system in ("windows", "linux")
    )
    assert "pywin32" in windows and "pywin32" not in linux and "pexpect" in linux
    for folder in ("clone", "stick"):
        (tmp_path / folder).mkdir()
    usb.copy_course(tmp_path / "clone")
    for private in (".env", "notebooks/.env", "notebooks/progress.jsonl"):
        (tmp_path / "clone" / private).write_text("private")
    monkeypatch.setattr(usb, "ROOT", tmp_path / "clone")
    usb.copy_course(tmp_path / "stick")
    files = [file for file in (tmp_path / "stick").rglob("*") if file.is_file()]
    assert files and b"private" not in [file.read_bytes() for file in files]


@pytest.mark.parametrize("command", ["record", "test"])
def test_a_stick_says_what_it_lacks(command, tmp_path):
    usb.copy_course(tmp_path)
    done = subprocess.run(
        [sys.executable, "-m", "coursekit", command],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1
    assert "Run this in a clone of the whole course" in done.stderr
