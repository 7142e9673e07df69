import csv
import os
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import pytest
from click.testing import CliRunner

from coursekit.cli import main
from coursekit.course.exercises.lesson11 import exercise_3
from coursekit.course.forms import ProgressTable
from coursekit.folder.progress import FILE, MAX_BYTES, read_progress, save_check

# Format 1, as learners have it on disk. Every later version must read this.
STORED = '\n{"format":1,"exercise":"03.2","passed":true,"at":"2026-12-31T12:00:00Z"}'


def learner(name, *checks):
    folder = Path(name, "my-lessons")
    folder.mkdir(parents=True)
    with chdir(folder):
        for check in checks:
            save_check(*check)
    return folder


def report(*arguments):
    return CliRunner().invoke(main, ["report", *map(str, arguments)])


def test_a_check_is_noted_once_it_is_tried_and_a_pass_is_never_lost():
    exercise_3.check(...)
    assert not Path(FILE).exists()
    exercise_3.check(lambda cases: (cases, []))
    assert read_progress(Path()).misses == {"11.3": 1}
    exercise_3.check(lambda cases: (list("abcefgi"), cases[3::4]))
    exercise_3.check(lambda cases: (cases, []))
    progress = read_progress(Path())
    assert (progress.passed, progress.misses) == ({"11.3"}, {})
    assert ProgressTable().page.value.count("✓") == 1


@pytest.mark.parametrize("text", [STORED, f"\ufeff{STORED}\n".replace("\n", "\r\n")])
def test_a_stored_file_opens_even_after_an_editor_saved_it(text):
    Path(FILE).write_bytes(text.encode())
    assert read_progress(Path()).passed == {"03.2"}


def test_a_torn_line_costs_the_learner_only_that_line():
    Path(FILE).write_text(STORED + STORED[:20])
    save_check("04.1", True)
    assert read_progress(Path()).passed == {"03.2", "04.1"}
    assert "damaged" in ProgressTable().page.value


def test_two_kernels_at_once_lose_nothing():
    code = "from coursekit.folder.progress import *\nfor _ in range(200): save_check('01.1', False)"
    writers = [subprocess.Popen([sys.executable, "-c", code]) for _ in range(2)]
    assert [writer.wait() for writer in writers] == [0, 0]
    assert read_progress(Path()).misses == {"01.1": 400}


def test_the_report_says_who_is_stuck_where_and_a_formula_stays_text():
    learner("=1+1", ("00.1", True), ("03.2", False), ("03.2", False))
    output = report("=1+1", learner("Zoë"), "--csv", "class.csv").output
    assert output.splitlines()[1].split() == ["=1+1", "1", "00.1", "03.2", "(×2)"]
    first, second = csv.DictReader(Path("class.csv").read_text("utf-8-sig").splitlines())
    assert (first["learner"], first["exercise 00.1"]) == ("'=1+1", "passed")
    assert (first["exercise 03.2"], second["learner"]) == ("stuck (×2)", "Zoë")


DAMAGE = {
    "half a line": lambda file: file.write_text(STORED[:30]),
    "not text": lambda file: file.write_bytes(b"\xff\xfe\0"),
    "deep": lambda file: file.write_text("[" * 100_000),
    "huge": lambda file: file.write_bytes(b" " * (MAX_BYTES + 1)),
    "a folder": Path.mkdir,
} | ({"a pipe": os.mkfifo} if hasattr(os, "mkfifo") else {})


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_is_named_and_skipped(damage):
    DAMAGE[damage](learner("ana") / FILE)
    result = report("ana", learner("ben", ("00.1", True)))
    assert result.exit_code == 0 and str(Path("ana", "my-lessons", FILE)) in result.stderr
    assert [line.split()[0] for line in result.stdout.splitlines()] == ["learner", "ben"]
