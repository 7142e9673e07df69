"""The copy of the course that has only some lessons. Nothing here builds a site."""

import re

import pytest

from classroom.authoring.uses import files_used_by, is_named
from classroom.web import edition, pages
from coursekit import CoursekitError
from coursekit.folder import originals, outdated
from coursekit.folder.cells import cells_of
from coursekit.folder.files import visible_files
from coursekit.folder.ledger import Ledger
from coursekit.folder.lessons import hand_out
from coursekit.folder.originals import companions, lesson_files, number_of
from coursekit.folder.update import update
from tests.folder.old_copies import Copy

ROUTE = "0-6,10,13"


@pytest.mark.parametrize(
    "typed", ["00-02,10", "0-2, 10", "10 0 1 2", "0 – 2,10,", "00 to 02 10", "0-2,1,10"]
)
def test_lessons_are_chosen_as_people_type_them(typed):
    assert list(map(number_of, edition.choose(typed))) == ["00", "01", "02", "10"]


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("", "names no lessons"),
        ("3-", "names no lessons"),
        ("three", "names no lessons"),
        ("4-0", "lower number first"),
        ("0-77", "no lesson '77'"),
    ],
)
def test_a_choice_that_is_wrong_is_named(typed, words):
    with pytest.raises(CoursekitError, match=words):
        edition.choose(typed)


@pytest.fixture(scope="module")
def route(tmp_path_factory):
    folder = tmp_path_factory.mktemp("edition") / "course"
    edition.make(folder, edition.choose(ROUTE))
    return folder


def prose_of(file):
    if file.suffix == ".md":
        return file.read_text("utf-8")
    cells = cells_of(file.read_bytes())
    return "\n".join(cell.source for cell in cells if not cell.is_code)


def test_the_copy_has_no_dead_link_and_no_stray_file(route):
    for file in [*route.glob("*.md"), *route.glob("*/*.md"), *route.rglob("*.ipynb")]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", prose_of(file)):
            assert (file.parent / target).exists(), (file.name, target)

    names = visible_files(route / "notebooks")
    numbered = {number for name in names for number in re.findall(r"(\d\d)-", name)}
    assert numbered == set(map(number_of, edition.choose(ROUTE)))
    others = [name for name in names if not re.search(r"\d\d-", name)]
    assert others == ["assistant.py", "scripted_model.py"]
    assert not (route / "notebooks/handbook").exists()
    assert "| 07 Streaming" not in prose_of(route / "README.md")


def test_next_leads_to_the_next_lesson_that_is_there(route):
    sixth, tenth, last = sorted(route.glob("notebooks/*.ipynb"))[6:]
    assert f"Next: [10 · When it goes wrong]({tenth.name})" in prose_of(sixth)
    assert "This is the last lesson." in prose_of(last)


def test_a_shortcut_stays_only_if_it_leads_somewhere(tmp_path):
    text = "Done.\n\nShort of time? Go to [10](10-x.ipynb), which needs no other."
    assert edition.without_links(text, tmp_path, set()) == text
    assert (
        edition.without_links(text, tmp_path, {tmp_path / "10-x.ipynb"}) == "Done.\n\n"
    )


@pytest.mark.parametrize(
    ("code", "uses_it"),
    [
        ('read("school")', True),
        ('glob("school/*.py")', True),
        ("from school.api import app", True),
        ("import json, school", True),
        ('{"school": 1}.get("school")', False),
        ("import schools", False),
    ],
)
def test_a_folder_is_used_by_code_that_opens_or_imports_it(code, uses_it):
    assert is_named("school/data.py", code) == uses_it


def test_each_file_belongs_to_a_lesson_and_a_shared_one_stays():
    assert set().union(*map(files_used_by, lesson_files())) == set(companions())
    assert "notebooks/assistant.py" not in edition.left_out(edition.choose("16"))


@pytest.mark.parametrize(
    ("typed", "is_offered"), [(ROUTE, True), ("0-4", False), ("0,6,10,13", False)]
)
def test_the_home_page_names_no_absent_lesson(typed, is_offered, monkeypatch):
    monkeypatch.setattr(pages, "lesson_files", lambda: edition.choose(typed))
    page = pages.home_page()
    assert ("Short of time?" in page) == is_offered
    assert "electives" not in page
    assert pages.COURSE_ZIP in page


def test_fewer_lessons_and_then_more_lose_no_work(route, tmp_path, monkeypatch):
    kept, withdrawn = edition.choose("6-7")
    hand_out(tmp_path)
    for lesson in (kept, withdrawn):
        with Copy(tmp_path / lesson.name) as copy:
            copy.answer(1)
    work = (tmp_path / withdrawn.name).read_bytes()

    for course in (route, edition.ROOT):
        monkeypatch.setattr(originals, "NOTEBOOKS", course / "notebooks")
        assert update(lesson_files(), tmp_path, say=print)
        assert (tmp_path / withdrawn.name).read_bytes() == work
        assert "# mine" in (tmp_path / kept.name).read_text("utf-8")


def test_a_course_of_one_lesson_knows_which_is_running(monkeypatch):
    monkeypatch.setattr(outdated, "lesson_files", lambda: edition.choose("3"))
    assert outdated.running_lesson([], Ledger()) is None
