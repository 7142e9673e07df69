"""A learner's work in the browser: kept, downloaded, and open in two tabs."""

import json
import threading
import time

import nbformat
import pytest
from playwright.sync_api import expect

from classroom.recorder import exercises_of
from classroom.tests.browser_edition import (
    NOTEBOOK,
    Lab,
    check_of,
    published,
    visit,
)
from classroom.web import lite
from coursekit.folder.lessons import hand_out, lesson_files, lesson_named
from coursekit.folder.progress import read_progress

LESSON = lesson_named("00")


def test_work_outlasts_a_reload_and_goes_on_from_the_zip(lab, tmp_path):
    lesson = LESSON
    check = check_of(lesson, 2)
    lab.run(lesson)
    right = exercises_of(lesson).exercise_2.solution_code.strip()
    for code, verdict in [
        (right.replace(".content", ""), "Not yet"),
        (right, "Correct"),
    ]:
        lab.cell(check).locator(".cm-content").fill(f"{code}  # mine\n{check}")
        lab.page.keyboard.press("Control+Enter")
        expect(lab.output(check)).to_contain_text(verdict)

    lab.reload()
    expect(lab.cell(check)).to_contain_text("# mine")
    lab.run(lesson)
    expect(lab.output("ProgressTable()")).to_contain_text("passed")

    folder = lab.download(tmp_path)
    assert len(list(folder.glob("*.ipynb"))) == len(lesson_files())
    assert not lab.dialog.count()
    assert hand_out(folder) == []
    assert "00.2" in read_progress(folder).passed
    notebook = nbformat.read(folder / lesson.name, 4)
    assert (
        "# mine" in str(notebook.cells)
        and notebook.metadata.kernelspec.name == "python3"
    )


@pytest.mark.parametrize("delay", [0, 30], ids=["refused", "silent"])
def test_the_download_needs_no_network_and_says_what_it_left_out(
    lab, site, tmp_path, delay
):
    lab.execute("""
from pathlib import Path
Path("notes é.bin").write_bytes(bytes(range(256)))
Path("big.zip").write_text("")
Path("../stray.txt").write_text("")
""")
    back = threading.Event()
    site.answers = lambda path: back.wait(delay)
    lab.type_in("import connect", f"from coursekit import connect  # {delay}")
    folder = lab.download(tmp_path)
    back.set()

    expect(lab.dialog).to_contain_text("big.zip, since it is a zip")
    expect(lab.dialog).to_contain_text("stray.txt, since it is not in the folder")
    expect(lab.dialog).to_contain_text("files, since the site did not answer")
    lab.choose("Go on")
    assert f"connect  # {delay}" in (folder / LESSON.name).read_text("utf-8")
    assert (folder / "notes é.bin").read_bytes() == bytes(range(256))
    assert hand_out(folder) == []
    assert len(list(folder.glob("*.ipynb"))) == len(lesson_files())


def add_cell(source):
    """Give JavaScript that adds a cell to the open lesson."""
    cell = {"cell_type": "code", "source": source}
    return f"void {NOTEBOOK}.model.sharedModel.addCell({json.dumps(cell)})"


def wait_for_text(lab, text):
    lab.page.wait_for_function(f"{NOTEBOOK}.model.toString().includes({text!r})")


def test_two_tabs_follow_each_other_and_keep_both_sides_of_a_clash(lab, profile, site):
    with profile.new_page() as page:
        other = visit(page, site, LESSON)
        other.type_in(check_of(LESSON, 1), f"# second tab\n{check_of(LESSON, 1)}")
        wait_for_text(lab, "# second tab")
        lab.type_in(check_of(LESSON, 3), f"# first tab\n{check_of(LESSON, 3)}")
        lab.page.keyboard.press("Control+s")
        wait_for_text(other, "# first tab")
        assert not lab.dialog.count() and not other.dialog.count()

        # Neither tab can save until both have a change.
        page.evaluate("""() => new Promise(held => navigator.locks.request(
            "course-save", () => new Promise(free => held(void (window.free = free)))
        ))""")
        lab.page.evaluate(add_cell("# left"))
        page.evaluate(add_cell("# right"))
        page.evaluate("free()")

        copy = f"{LESSON.stem}.other-tab-1.ipynb"
        for each in (lab, other):
            each.page.evaluate("saveChanges()")
        told = lab if lab.dialog.count() else other
        expect(told.dialog).to_contain_text(copy)
        told.choose("Go on")

    kept = lab.file(LESSON.name) + lab.file(copy)
    assert kept.count("# left") == kept.count("# right") == 1
    assert kept.count("# first tab") == kept.count("# second tab") == 2


def test_a_kernel_waits_for_a_service_worker_that_comes_late(profile, builds):
    def slow_worker(path):
        time.sleep(3 if "service-worker" in path else 0)
        return True

    with published(builds / "today") as site, profile.new_page() as page:
        site.answers = slow_worker
        lab = visit(page, site, LESSON)
        lab.execute("__import__('pathlib').Path('mine.txt').write_text('kept')")
        lab.reload()  # The second load registers the worker again.
        assert lab.file("mine.txt").strip() == "kept"


def test_on_plain_http_the_page_warns_first_and_a_lesson_runs(profile, site, tmp_path):
    lesson = lesson_named("00")
    with profile.new_page() as page:
        page.goto(site.home.replace("127.0.0.1", "room.test") + lite.address(lesson))
        expect(page.get_by_role("dialog")).to_contain_text("last only in one notebook")
        page.get_by_role("button", name="Go on").click()
        lab = Lab(page)
        lab.run(lesson)
        assert all(cell["execution_count"] for cell in lab.code_cells())
        assert b"Replayed" in (lab.download(tmp_path) / lesson.name).read_bytes()
