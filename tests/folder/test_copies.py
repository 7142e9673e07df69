import subprocess
import zipfile
from pathlib import Path

import nbformat
import pytest

from coursekit.folder import originals
from coursekit.folder.files import visible_files
from coursekit.folder.ledger import LEDGER
from coursekit.folder.lessons import UPDATES, hand_out
from coursekit.folder.originals import fresh
from coursekit.folder.progress import read_progress
from coursekit.folder.sources import with_links
from tests.folder.conftest import FIRST, SECOND, THIRD, change, cli, text

LITTER = [
    "progress.jsonl",
    "outbox/1.txt",
    "__pycache__/a.pyc",
    ".ipynb_checkpoints/a.py",
    ".env",
    "chats.db",
    "chats.sqlite-wal",
    "calls.log",
    "Untitled.ipynb",
    "my_assistant.py",
]


def test_copies_are_valid_notebooks_with_no_outputs(course, mine):
    for lesson in originals.lesson_files():
        original, copy = nbformat.read(lesson, 4), nbformat.read(mine / lesson.name, 4)
        nbformat.validate(copy)
        assert [cell.source for cell in copy.cells] == [
            with_links(cell.source) for cell in original.cells
        ]
        assert any(cell.get("outputs") for cell in original.cells)
        assert not any(
            cell.get("outputs") or cell.get("execution_count") for cell in copy.cells
        )


@pytest.mark.skipif(not (originals.PROJECT / ".git").exists(), reason="not a clone")
def test_every_tracked_companion_is_handed_out():
    tracked = subprocess.check_output(
        ["git", "ls-files"], cwd=originals.NOTEBOOKS, text=True
    )
    names = {name for name in tracked.splitlines() if not name.endswith(".ipynb")}
    hand_out(folder := Path("new"))
    assert names and names <= set(visible_files(folder))


def test_every_companion_but_a_figure_has_a_lesson_that_resets_and_updates_it():
    lessons = originals.lesson_files()
    listed = {name for lesson in lessons for name in originals.files_of(lesson)}
    others = set(originals.companions()) - listed
    assert {Path(name).parent.name for name in others} == {"figures"}


def test_companions_go_out_and_litter_does_not(course):
    for name in [*LITTER, "handbook/new.md"]:
        (course / name).parent.mkdir(exist_ok=True)
        (course / name).write_text("x")
    hand_out(Path("new"))
    assert Path("new/handbook/new.md").exists() and Path("new/assistant.py").exists()
    assert [name for name in LITTER if Path("new", name).exists()] == []


@pytest.mark.parametrize("name", ["shelf.jpg", "IMG_1.JPG", "demo.gif", "Shot.PNG"])
def test_a_teachers_picture_goes_out_whole(course, name):
    (course / name).write_bytes(b"\xff\xd8\r\n")
    hand_out(Path("new"))
    assert Path("new", name).read_bytes() == b"\xff\xd8\r\n"


def test_a_missing_file_comes_back_and_an_edited_one_stays(mine):
    (mine / FIRST).write_text("my work")
    figure = next(mine.glob("figures/*.svg"))
    figure.unlink()
    assert hand_out(mine) == [] and figure.exists()
    assert text(mine / FIRST) == "my work"


def test_an_update_refreshes_a_lesson_that_was_only_run(course, mine):
    change(mine / FIRST, tags=[], editable=True)
    assert hand_out(mine) == [] and "a reply" in text(mine / FIRST)
    change(course / FIRST, "updated")
    (course / "assistant.py").write_text("updated")
    assert hand_out(mine) == []
    assert (mine / FIRST).read_bytes() == fresh(FIRST) and text(
        mine / "assistant.py"
    ) == "updated"


@pytest.mark.parametrize("work", [{"source": "my work"}, {"tags": ["my work"]}])
def test_work_stays_and_the_notice_stands_until_a_reset(course, mine, work):
    change(mine / SECOND, **work)
    change(course / SECOND, "updated")
    (notice,) = hand_out(mine)
    assert SECOND in notice and "update 01" in notice and text(mine / UPDATES) == notice
    assert "my work" in text(mine / SECOND)
    cli("reset", "01", "--dir", mine)
    assert not (mine / UPDATES).exists()


@pytest.mark.parametrize("ledger", [None, "", "[1]", "\0", '{"a": []}'])
def test_a_folder_with_no_usable_ledger_loses_nothing_and_gets_only_true_notices(
    course, mine, ledger
):
    change(mine / FIRST, "my work")
    (mine / LEDGER).unlink() if ledger is None else (mine / LEDGER).write_text(ledger)
    assert hand_out(mine) == hand_out(mine) == []
    change(course / FIRST, "updated")
    assert len(hand_out(mine)) == 1 and "my work" in text(mine / FIRST)


def test_a_folder_from_the_first_release_is_brought_up_to_date(course):
    """Commit 1993c1e made it: 00 is untouched, 01 was run, and 02 has two answers."""
    zipfile.ZipFile(Path(__file__).with_name("made-by-1993c1e.zip")).extractall(
        old := Path("old")
    )
    work = {
        name: (old / name).read_bytes()
        for name in (THIRD, "assistant.py", "progress.jsonl")
    }
    for name in (FIRST, SECOND, THIRD):
        change(course / name, "updated")
    outdated = {notice.split()[4] for notice in hand_out(old)}
    assert outdated == {f"{THIRD}.", "assistant.py."}
    assert all((old / name).read_bytes() == fresh(name) for name in (FIRST, SECOND))
    assert {name: (old / name).read_bytes() for name in work} == work
    progress = read_progress(old)
    assert (progress.passed, progress.misses, progress.fault) == (
        {"02.1"},
        {"02.2": 1},
        "",
    )


@pytest.mark.parametrize("name", ["00", "0", FIRST])
def test_reset_keeps_every_old_copy_of_a_lesson_and_of_its_files(mine, name):
    for work in ("first try", "second try"):
        (mine / FIRST).write_text(work)
        (mine / "assistant.py").write_text(work)
        assert cli("reset", name, "--dir", mine).output.count("Your old copy") == 2
    assert [text(file) for file in sorted(mine.glob("*.old-*"))] == [
        "first try",
        "second try",
    ] * 2
    assert (mine / FIRST).read_bytes() == fresh(FIRST) and text(
        mine / "assistant.py"
    ) == "starter"
    assert "Your old copy" not in cli("reset", name, "--dir", mine).output


@pytest.mark.parametrize("page", ["fees.md", "added.md"])
def test_reset_sets_a_changed_folder_of_pages_aside_as_a_whole(course, mine, page):
    (mine / "handbook" / page).write_text("my page")
    assert "handbook.old-1" in cli("reset", "14", "--dir", mine).output
    assert text(mine / "handbook.old-1" / page) == "my page"

    pages = visible_files(mine / "handbook")
    assert pages == visible_files(course / "handbook")
    assert text(mine / "handbook/fees.md") == text(course / "handbook/fees.md")
    fresh = f"Lesson 14 is fresh, in {mine.resolve()}.\n"
    assert cli("reset", "14", "--dir", mine).output == fresh


@pytest.mark.parametrize("name", ["99", "", " ", ".", "/", "x/-"])
def test_reset_names_an_unknown_lesson(mine, name):
    assert f"no lesson {name!r}" in cli("reset", name, "--dir", mine).output


def test_reset_leaves_the_originals_alone(course):
    before = text(course / FIRST)
    assert "course's originals" in cli("reset", "00", "--dir", course).output
    assert text(course / FIRST) == before
