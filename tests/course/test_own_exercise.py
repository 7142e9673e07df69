"""An exercise that a teacher wrote, outside the package."""

import csv
from functools import partial
from pathlib import Path

import pytest

from coursekit import CoursekitError
from coursekit.course.exercise import Exercise, expect
from coursekit.course.exercises import lesson00
from coursekit.folder.originals import exercises_in, lesson_files
from coursekit.folder.progress import Progress, as_rows, read_progress, save_check
from coursekit.folder.report import hardest, report


def verify(double):
    expect(double, 2, gives=4)


def own(verify=verify, **number):
    return Exercise(verify, "A hint.", "double = lambda n: 2 * n", "Yes.", **number)


@pytest.mark.parametrize("number", ["03.4", "03.10", "42.1"])
def test_its_checks_are_saved_under_its_number(number):
    exercise = own(partial(verify), number=number)
    assert "Not yet" in exercise.check(lambda n: n).text
    assert read_progress(Path()).misses == {number: 1}
    assert "Correct" in exercise.check(lambda n: 2 * n).text
    assert read_progress(Path()).passed == {number}


def test_it_can_borrow_a_check_from_the_course():
    assert own(lesson00.verify_messages, number="00.4").saved_as == "00.4"


def test_a_missing_number_is_named():
    with pytest.raises(CoursekitError, match='needs a number.*number="03.4"'):
        own()


@pytest.mark.parametrize("number", ["3.4", 3.4, 4, "03.0", "03.04", "03.100", "03.4\n"])
def test_a_malformed_number_is_named(number):
    with pytest.raises(CoursekitError, match="is not an exercise's number"):
        own(number=number)


def test_a_number_of_the_courses_is_refused():
    with pytest.raises(CoursekitError, match="03.2 is taken"):
        own(number="03.2")


def test_the_lessons_say_which_exercises_there_are():
    assert exercises_in(lesson_files()[13]) == ["13.1", "13.2", "13.3"]


def test_the_table_has_a_place_for_all_that_was_tried():
    rows = as_rows(Progress(passed={"03.10", "42.1"}))
    assert list(rows[3].values())[1:] == ["", "", "", "passed"]
    assert rows[4]["Exercise 10"] == "–"
    assert list(rows[-1].values()) == ["42", "passed", "–", "–", "–"]


def test_the_report_puts_the_tenth_after_the_ninth(capsys):
    save_check("03.10", passed=True)
    save_check("03.9", passed=True)
    report([Path.cwd()], Path("class.csv"))
    assert "03.10" in capsys.readouterr().out

    headings, row = csv.reader(Path("class.csv").read_text("utf-8-sig").splitlines())
    ninth = headings.index("exercise 03.9")
    assert headings[ninth + 1] == "exercise 03.10"
    assert row[ninth : ninth + 3] == ["passed", "passed", ""]


def test_the_hardest_counts_people_and_not_tries():
    ana, ben = Progress(), Progress()
    ana.misses.update({"01.1": 9, "03.4": 1})
    ben.misses.update({"03.4": 1})
    assert hardest([ana, ben]) == [("03.4", 2), ("01.1", 1)]
