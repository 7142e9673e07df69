"""What the recorder and the build make of a teacher's own lesson."""

import json
import shutil

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from classroom import recorder
from classroom.authoring import review, stamps
from classroom.authoring.exercises import Written, exercises_by_name
from classroom.web import pages
from coursekit import CoursekitError
from coursekit.folder import originals
from coursekit.folder.lessons import hand_out
from coursekit.folder.update import update

OWN = """
from coursekit.course.exercise import Exercise, require

exercise_1 = Exercise(
    lambda answer: require(answer == 4, "Count again."),
    "Two and two.",
    "total = 4",
    success="Yes.",
    number="42.1",
)
"""
STUB = "total = ...\n\nexercise_1.check(total)"
IMPORT = "from ours import exercise_1"
COURSES = "from coursekit.course.exercises.lesson03 import exercise_1"


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes the only lesson of a course, from the sources of its code cells."""
    folder = tmp_path / "notebooks"
    folder.mkdir()
    (folder / "ours.py").write_text(OWN)
    monkeypatch.setattr(originals, "NOTEBOOKS", folder)
    monkeypatch.setattr(stamps, "FOLDER", tmp_path / "stamps")

    def write(*sources):
        cells = [new_markdown_cell("# 42 · Ours"), *map(new_code_cell, sources)]
        nbformat.write(new_notebook(cells=cells), folder / "42-ours.ipynb")
        return folder / "42-ours.ipynb"

    return write


def edit(lesson, position, **changes):
    notebook = nbformat.read(lesson, 4)
    notebook.cells[position].update(changes)
    nbformat.write(notebook, lesson)


@pytest.mark.parametrize("first", [OWN, IMPORT, f"%time 1\n{IMPORT}"])
@pytest.mark.parametrize("ending", ["", "\n", "  # Run me.\n"])
def test_an_exercise_is_found_in_the_lesson_or_beside_it(write, first, ending):
    lesson = write(first, STUB + ending)
    written = Written("42.1", "Two and two.", "total = 4")
    assert exercises_by_name(lesson) == {"exercise_1": written}
    assert recorder.solved(lesson).cells[2].source.startswith("total = 4\n")
    assert "Two and two." in pages.for_reading(lesson).cells[3].source


FAULTS = {
    "needs a number": [OWN.replace('number="42.1",', ""), STUB],
    "'4.1' is not an exercise's number": [OWN.replace("42.1", "4.1"), STUB],
    "number as plain text": [OWN.replace('"42.1"', "42.1"), STUB],
    "03.1 is taken": [OWN.replace("42.1", "03.1"), STUB],
    "has the number 42.2": [OWN.replace("42.1", "42.2"), STUB],
    "has the number 03.1": [COURSES, STUB],
    "an earlier cell checks it": [OWN, STUB, STUB],
    "An earlier cell must have": [OWN + STUB],
    "End the cell with its check": [OWN, f"{STUB}\nprint()"],
    "Give mine a name": [OWN.replace("exercise_1", "mine")],
    "argument: 'success'": [OWN.replace('success="Yes.",', ""), STUB],
    "no theirs.py": [IMPORT.replace("ours", "theirs"), STUB],
    "ours.py has no line": [IMPORT.replace("exercise_1", "x as exercise_1"), STUB],
}


@pytest.mark.parametrize("words", FAULTS)
def test_a_faulty_exercise_is_named_with_its_cell(write, words):
    sources = FAULTS[words]
    place = f"42-ours.ipynb, cell {len(sources) + 1}"
    with pytest.raises(CoursekitError, match=f"{place}.*{words}"):
        review.review([write(*sources)])


def test_a_lesson_needs_a_title_and_a_number_of_its_own(write):
    lesson = write()
    edit(lesson, 0, source="Hello")
    twin = shutil.copy(lesson, lesson.with_name("42-ours2.ipynb"))
    with pytest.raises(CoursekitError, match="(?s)its title.*have the same number"):
        review.review([lesson, twin])


def test_a_damaged_lesson_is_named(write):
    lesson = write()
    lesson.write_text("<<<<<<< HEAD")
    with pytest.raises(CoursekitError, match="42-ours.ipynb is damaged"):
        review.review([lesson])


def test_an_update_brings_a_new_exercise_and_keeps_the_answer(write, tmp_path):
    folder = tmp_path / "my-lessons"
    lesson = write(IMPORT, STUB)
    hand_out(folder)
    edit(folder / lesson.name, 2, source=STUB.replace("...", "2 + 2"))

    second = OWN.replace("_1", "_2").replace("42.1", "42.2")
    write(IMPORT, STUB, second, STUB.replace("_1", "_2"))
    assert update([lesson], folder, say=print)
    cells = nbformat.read(folder / lesson.name, 4).cells
    assert "2 + 2" in cells[2].source and "exercise_2.check" in cells[4].source


@pytest.fixture
def stamped(write):
    lesson = write(IMPORT, STUB)
    used = [min(recorder.PACKAGED.iterdir()).name]
    stamps.write(lesson, stamps.inputs_of(lesson), nbformat.read(lesson, 4), used)
    return lesson


def test_an_edit_of_prose_runs_nothing(stamped, monkeypatch):
    monkeypatch.delattr(recorder, "execute")
    edit(stamped, 0, source="# 42 · Ours\n\nNew words.")
    edit(stamped, 1, execution_count=7)
    review.review([stamped])


def lose_a_recording(lesson):
    stamp = json.loads(stamps.file_for(lesson).read_bytes())
    stamps.file_for(lesson).write_text(json.dumps(stamp | {"recordings": ["0.json"]}))


CHANGES = {
    "code": lambda lesson: edit(lesson, 1, source=f"{IMPORT}\nx = 1"),
    "output": lambda lesson: edit(lesson, 1, outputs=[new_output("stream", text="x")]),
    "file": lambda lesson: lesson.with_name("ours.py").write_text(f"{OWN}x = 1"),
    "recording": lose_a_recording,
    "stamp": lambda lesson: stamps.file_for(lesson).write_text("<<<<<<< HEAD"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_after_any_other_change_the_stamp_does_not_fit(stamped, change):
    assert stamps.fits(stamped, nbformat.read(stamped, 4))
    CHANGES[change](stamped)
    assert not stamps.fits(stamped, nbformat.read(stamped, 4))


def test_a_stamp_covers_the_courses_solutions_and_tools(tmp_path, monkeypatch):
    monkeypatch.setattr(stamps, "PACKAGE", tmp_path)
    lesson = originals.lesson_named("03")
    seen = {stamps.inputs_of(lesson)}
    for name in ("course/exercises/lesson03.py", "tools/samples/catalog.json"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text("changed")
        seen.add(stamps.inputs_of(lesson))
    assert len(seen) == 3


def test_an_output_that_a_changed_file_made_stale_is_refused(write):
    lesson = write("print(open('name.txt').read())")
    edit(lesson, 1, outputs=[new_output("stream", text="Ana\n")])
    lesson.with_name("name.txt").write_text("Ben")
    with pytest.raises(CoursekitError, match="(?s)cell 2.*stored output.*record 42"):
        review.review([lesson])


def test_a_solution_that_fails_its_check_is_refused(write):
    lesson = write(OWN.replace("total = 4", "total = 5"), STUB)
    with pytest.raises(CoursekitError, match="(?s)cell 3.*solutions in.*Count again"):
        review.review([lesson])


def test_a_widgets_question_with_no_recording_is_refused(write):
    imports = "from coursekit import *\nfrom coursekit.course.widgets import Chat"
    lesson = write(imports, "Chat(Agent(*connect()), ['Is this recorded?'])", "1")
    with pytest.raises(CoursekitError, match="(?s)cell 3.*no recording.*record 42"):
        review.review([lesson])
