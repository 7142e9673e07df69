"""`coursekit update`, on the folders that the two earlier releases handed out."""

import re
import zipfile
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell

from classroom.recorder import CHECK_LINE
from coursekit.folder import ledger, update
from coursekit.folder.files import write_whole
from coursekit.folder.ledger import LEDGER
from coursekit.folder.lessons import UPDATES, hand_out
from coursekit.folder.needs import needed_by
from coursekit.folder.originals import fresh, lesson_files, lesson_named
from coursekit.folder.progress import read_progress
from coursekit.folder.sources import with_links
from tests.course.running import run
from tests.folder.conftest import FIRST, THIRD, cli, text
from tests.folder.old_copies import RELEASES, Copy, handed_out_by, solution

LESSON = lesson_named("03")
CAPSTONE = lesson_named("13")


@pytest.fixture(autouse=True)
def no_jupyter(tmp_path, monkeypatch):
    monkeypatch.setenv("JUPYTER_RUNTIME_DIR", str(tmp_path / "runtime"))


@pytest.fixture(params=RELEASES)
def old(request):
    return handed_out_by(request.param)


def sources(file):
    notebook = nbformat.read(file, 4)
    nbformat.validate(notebook)
    assert len({cell.id for cell in notebook.cells}) == len(notebook.cells)
    return [cell.source for cell in notebook.cells]


def new_lesson_with(lesson, answers):
    copy = Copy(lesson)
    for number, answer in answers.items():
        copy.exercise(number).source = answer
    return [with_links(cell.source) for cell in copy.cells]


def updated(folder, *lessons):
    result = cli("update", *lessons, "--dir", folder)
    assert result.exit_code == 0, result.output
    return result.output


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def passes(folder, lesson, monkeypatch):
    """Run the learner's copy, and give the exercises that it passes."""
    monkeypatch.chdir(folder)
    namespace = {"__name__": "__main__", "display": repr}
    for cell in Copy(folder / lesson.name).cells:
        if cell.cell_type == "code":
            run(cell.source, namespace)
    return read_progress(folder).passed


def test_every_lesson_gets_its_answers_and_the_new_stubs(old):
    answers = {}
    for lesson in lesson_files():
        if lesson != CAPSTONE and (old / lesson.name).exists():
            with Copy(old / lesson.name) as copy:
                answers[lesson] = {number: copy.answer(number) for number in (1, 3)}
    before = contents(old)

    said = updated(old)
    assert "Only in the old copy" not in said and "you added" not in said
    for lesson, own in answers.items():
        assert sources(old / lesson.name) == new_lesson_with(lesson, own)
        assert before[old / lesson.name] in contents(old).values()
    assert "Your old copy is 03-your-first-function-call.old-1.ipynb" in said
    assert hand_out(old) == [] and not (old / UPDATES).exists()

    after = contents(old)
    assert updated(old) == "There is nothing to update.\n" and contents(old) == after


def test_a_folder_that_a_learner_really_used_in_the_first_release():
    archive = Path(__file__).with_name("made-by-1993c1e.zip")
    zipfile.ZipFile(archive).extractall(old := Path("old"))
    copy = Copy(old / THIRD)
    answers = {number: copy.exercise(number).source for number in (1, 2)}
    own_file = text(old / "assistant.py")

    assert "your answers to exercises 1 and 2" in updated(old)
    assert sources(old / THIRD) == new_lesson_with(lesson_named("02"), answers)
    assert text(old / "assistant.old-1.py") == own_file
    assert (old / "assistant.py").read_bytes() == fresh("assistant.py")
    assert read_progress(old).passed == {"02.1"}


def test_only_the_named_lesson_is_updated_and_the_notice_names_the_command(old):
    for name in (THIRD, LESSON.name):
        with Copy(old / name) as copy:
            copy.answer(1)
    hand_out(old)
    assert f'coursekit update 03 --dir "{old}"`' in text(old / UPDATES)

    before = text(old / THIRD)
    updated(old, "3")
    assert text(old / THIRD) == before
    assert re.findall(r"update \d\d", text(old / UPDATES)) == ["update 02"]


def test_added_cells_stay_in_their_place_and_the_answers_pass(old, monkeypatch):
    with Copy(old / LESSON.name) as copy:
        # A changed cell stays behind, but the answer needs its import and its helper.
        first = next(cell for cell in copy.cells if cell.cell_type == "code")
        first.source += "\nimport copy\ndef twin(x):\n    return copy.copy(x)\nunused=1"
        copy.answer(2, "result_message = twin(helper)")
        helper = solution(LESSON, 2).replace("def result_message", "def helper")
        copy.cells.insert(copy.place(2), new_code_cell(helper))
        copy.cells.insert(0, new_markdown_cell("My notes"))
        copy.cells += [new_code_cell("last = 1"), new_code_cell("")]

    said = updated(old, "03")
    assert "3 cells that you added" in said
    start = first.source.splitlines()[0][:50]
    assert f'Only in the old copy: your change to the cell that starts "{start}' in said

    new = sources(old / LESSON.name)
    place = Copy(old / LESSON.name).place(2)
    assert [new[0], new[place - 2], new[-1]] == ["My notes", helper, "last = 1"]
    assert "import copy" in new[place - 1] and "unused" not in str(new)
    assert passes(old, LESSON, monkeypatch) == {"03.2"}


def test_a_helper_stays_before_its_exercise_where_ids_have_moved():
    """Lesson 11's second exercise was l11-34, and is now l11-33."""
    lesson = lesson_named("11")
    old = handed_out_by("1993c1e")
    with Copy(old / lesson.name) as copy:
        copy.answer(2)
        copy.cells.insert(copy.place(2), new_code_cell("helper = 1"))
    updated(old)
    new = sources(old / lesson.name)
    assert new.index("helper = 1") < Copy(old / lesson.name).place(2)


@pytest.mark.parametrize("ending", ["", "\n# exercise_2.check(result_message)"])
def test_a_deleted_check_comes_back(old, ending, monkeypatch):
    with Copy(old / LESSON.name) as copy:
        copy.exercise(2).source = solution(LESSON, 2) + ending
        stub = copy.exercise(1)
        stub.source = CHECK_LINE.sub("", stub.source)

    assert "Carried over: your answer to exercise 2." in updated(old)
    new = Copy(old / LESSON.name)
    assert new.exercise(1).source == Copy(LESSON).exercise(1).source
    assert passes(old, LESSON, monkeypatch) == {"03.2"}


@pytest.mark.parametrize("how", ["split", "second try", "deleted", "no ids"])
def test_an_answer_is_found_wherever_it_was_typed(old, how, monkeypatch):
    check = "exercise_2.check(result_message)"
    with Copy(old / LESSON.name) as copy:
        place = copy.place(2)
        if how == "split":
            copy.cells[place].source = solution(LESSON, 2)
            copy.cells.insert(place + 1, new_code_cell(check))
        else:
            answer = new_code_cell(f"{solution(LESSON, 2)}\n{check}")
            copy.cells.insert(place + 1, answer)
        if how == "deleted":
            del copy.cells[place]
        if how == "no ids":
            for cell in copy.cells:
                del cell["id"]

    updated(old)
    assert str(sources(old / LESSON.name)).count("# mine") == 1
    assert passes(old, LESSON, monkeypatch) == {"03.2"}


def test_an_answer_that_is_not_valid_python_is_carried_as_it_is(old):
    with Copy(old / LESSON.name) as copy:
        answer = copy.answer(2, "def result_message(call:\n    ünfinished \\")
    updated(old)
    assert sources(old / LESSON.name) == new_lesson_with(LESSON, {2: answer})


def test_needs_follow_names_through_functions_and_skip_what_is_there():
    earlier = [
        "%time 1\nimport re, os\nRULE = 'old'",
        "RULE = re.compile('a'); other = 1",
        "@cache\ndef helper(other):\n    return [RULE.match(x) for x in other]",
    ]
    available = ["from functools import cache"]
    assert needed_by("def answer(os): return helper(os)", earlier, available) == [
        "import re, os",
        "RULE = re.compile('a')",
        earlier[2],
    ]


def answer_in_file(file, number):
    """Replace what stands between the exercise's heading and the next heading."""
    section = rf"(?ms)^(# Exercise {number}:.*?\n).*?(?=^# )"
    code = f"\n\n# My own heading\n{solution(CAPSTONE, number)}\n\n\n"
    file.write_text(re.sub(section, lambda old: old[1] + code, text(file)), "utf-8")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_capstones_file_gets_its_answers(newline, monkeypatch):
    old = handed_out_by("18cd743")
    file = old / "assistant.py"
    for number in (1, 3):
        answer_in_file(file, number)
    file.write_text(text(file), "utf-8", newline=newline)
    before = file.read_bytes()

    assert "in assistant.py: your answers to exercises 1 and 3" in updated(old, "13")
    assert (old / "assistant.old-1.py").read_bytes() == before
    terminal = fresh("assistant.py").decode().partition("# The terminal")[2]
    assert text(file).endswith(terminal) and text(file).count("# My own heading") == 2
    assert passes(old, CAPSTONE, monkeypatch) >= {"13.1"}
    assert hand_out(old) == []


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: f"import re\n{text}",
        lambda text: f"{text}\ndef run_tool(call, approve): ...\n",
        lambda text: re.sub("# Exercise 2.*", "", text),
    ],
)
def test_a_capstone_that_was_changed_beyond_its_answers_stays_whole(edit):
    old = handed_out_by("18cd743")
    file = old / "assistant.py"
    file.write_text(mine := edit(text(file)), "utf-8")
    assert "assistant.py is your own program, so it stays" in updated(old)
    assert text(file) == mine and hand_out(old) == []


def first_capstone():
    """Give a folder of the first release, whose lesson 13 held the answers itself."""
    old = handed_out_by("1993c1e")
    with Copy(old / CAPSTONE.name) as copy:
        for number in (1, 3):
            copy.answer(number)
        helper = solution(CAPSTONE, 2).replace("def run_tool", "def helper")
        copy.answer(2, "run_tool = helper")
        copy.cells.insert(copy.place(2), new_code_cell(helper))
    return old


def test_the_first_capstones_answers_move_into_the_file(monkeypatch):
    old = first_capstone()
    said = updated(old, "13")
    assert "Moved to assistant.py: your answers to exercises 1, 2 and 3" in said
    assert passes(old, CAPSTONE, monkeypatch) == {"13.1", "13.2", "13.3"}


def test_an_answer_in_the_file_is_not_replaced_by_an_older_one():
    old = first_capstone()
    hand_out(old)
    answer_in_file(old / "assistant.py", 2)
    assert "Only in the old copy: your answer to exercise 2" in updated(old, "13")
    assert "def helper" not in text(old / "assistant.py")


@pytest.mark.parametrize("writes", range(5))
def test_an_update_that_is_cut_off_is_finished_by_the_next(writes, monkeypatch):
    old = first_capstone()
    hand_out(old)
    before = (old / CAPSTONE.name).read_bytes()
    written = []

    def write_until_full(file, content):
        if len(written) == writes:
            raise OSError("No space left on device")
        written.append(file)
        write_whole(file, content)

    with monkeypatch.context() as patch:
        patch.setattr(update, "write_whole", write_until_full)
        patch.setattr(ledger, "write_whole", write_until_full)
        assert "No space left" in cli("update", "--dir", old).output

    assert "Only in the old copy" not in updated(old)
    assert (old / f"{CAPSTONE.stem}.old-1.ipynb").read_bytes() == before
    assert text(old / "assistant.py").count("def helper") == 1
    assert passes(old, CAPSTONE, monkeypatch) == {"13.1", "13.2", "13.3"}


def test_a_changed_file_of_the_course_is_replaced_and_a_learners_own_stays(course):
    hand_out(mine := Path("mine"))
    for name in ("my_server.py", "tutor_server.py", "handbook/fees.md"):
        (mine / name).write_text("mine")
        (course / name).write_text("newer")

    updated(mine)
    assert text(mine / "my_server.py") == text(mine / "tutor_server.old-1.py") == "mine"
    assert text(mine / "tutor_server.py") == text(mine / "handbook/fees.md") == "newer"
    assert text(mine / "handbook.old-1/fees.md") == "mine" and hand_out(mine) == []


def test_a_later_course_knows_todays_stubs_from_the_ledger(course):
    """No release lists these cells, as when an instructor edits the lessons."""
    for version in ("first", "second", "third"):
        with Copy(course / FIRST) as lesson:
            lesson.answer(1, f"stub = '{version}'")
            lesson.cells[0].source = f"The {version} title"
        hand_out(mine := Path("mine"))
        with Copy(mine / FIRST) as copy:
            answer = copy.answer(2)

        assert "Only in the old copy" not in updated(mine)
        assert sources(mine / FIRST) == new_lesson_with(course / FIRST, {2: answer})


@pytest.mark.parametrize("mishap", ["a lost ledger", "an old tab saved over it"])
def test_an_old_copy_is_known_by_its_cells(old, mishap):
    with Copy(old / LESSON.name) as copy:
        answer = copy.answer(2)
    if mishap == "a lost ledger":
        (old / LEDGER).unlink()
    else:
        with Copy(old / LESSON.name):
            updated(old)

    assert any("update 03" in notice for notice in hand_out(old))
    updated(old, "03")
    assert sources(old / LESSON.name) == new_lesson_with(LESSON, {2: answer})


@pytest.mark.parametrize("damage", ["", "{", "[]", '{"cells": [1]}'])
def test_a_damaged_lesson_is_left_alone_and_holds_up_no_other(old, damage):
    (old / FIRST).write_text(damage)
    with Copy(old / LESSON.name) as copy:
        copy.answer(2)

    result = cli("update", "--dir", old)
    assert result.exit_code == 1 and "Lesson 03 is updated" in result.output
    assert f"{FIRST} is damaged" in result.output and "reset 00" in result.output
    assert text(old / FIRST) == damage


@pytest.mark.parametrize("folder", ["typo", "."])
def test_a_folder_with_no_lessons_gets_none(folder):
    assert "There are no lessons in" in cli("update", "--dir", folder).output
    assert list(Path().iterdir()) == []


def test_reset_works_before_the_first_lab_and_names_the_folder():
    output = cli("reset", "03", "--dir", "new").output
    assert f"Lesson 03 is fresh, in {Path('new').resolve()}." in output
    assert list(Path("new").glob("03-*.ipynb"))
