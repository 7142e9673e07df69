import subprocess
import sys
from pathlib import Path

import pytest

from coursekit.course.exercises.lesson11 import exercise_3
from coursekit.course.forms import ProgressTable
from coursekit.folder.progress import FILE, read_progress, save_check

# Format 1, as learners have it on disk. Every later version must read this.
STORED = '\n{"format":1,"exercise":"03.2","passed":true,"at":"2026-12-31T12:00:00Z"}'


def test_a_check_is_noted_once_it_is_tried_and_a_pass_is_never_lost():
    exercise_3.check(...)
    assert not Path(FILE).exists()
    exercise_3.check(lambda cases: (cases, []))
    assert read_progress(Path()).misses == {"11.3": 1}
    exercise_3.check(lambda cases: (list("abcefgi"), cases[3::4]))
    exercise_3.check(lambda cases: (cases, []))
    progress = read_progress(Path())
    assert (progress.passed, progress.misses) == ({"11.3"}, {})
    assert ProgressTable().page.value.count("passed") == 1


@pytest.mark.parametrize("text", [STORED, f"\ufeff{STORED}\n".replace("\n", "\r\n")])
def test_a_stored_file_opens_even_after_an_editor_saved_it(text):
    Path(FILE).write_bytes(text.encode())
    assert read_progress(Path()).passed == {"03.2"}


def test_a_torn_line_costs_the_learner_only_that_line():
    Path(FILE).write_text(STORED + STORED[:20])
    save_check("04.1", passed=True)
    assert read_progress(Path()).passed == {"03.2", "04.1"}
    assert "lines are damaged" in ProgressTable().page.value


def test_two_kernels_at_once_lose_nothing():
    code = "from coursekit.folder.progress import save_check\n"
    code += "for _ in range(200): save_check('01.1', passed=False)"
    writers = [subprocess.Popen([sys.executable, "-c", code]) for _ in range(2)]
    assert [writer.wait() for writer in writers] == [0, 0]
    assert read_progress(Path()).misses == {"01.1": 400}
