"""The learner's folder in a real JupyterLab: notices, advice, and an open tab."""

import sys

import pytest
from playwright.sync_api import expect

from classroom.tests.real_lab import choose, jupyterlab, tab
from coursekit.folder.originals import fresh, lesson_named
from tests.folder.old_copies import NOT_RECORDED, Copy, handed_out_by

LESSON = lesson_named("03").name


@pytest.fixture
def home(tmp_path):
    """A learner whose profile resets PATH, and who has worked on an older lesson 03."""
    (home := tmp_path / "a learner").mkdir()
    (home / ".profile").write_text("export PATH=/usr/bin:/bin\n")
    with Copy(handed_out_by("18cd743", home / "my lessons") / LESSON) as copy:
        copy.answer(2)
        copy.ask_something_else()
    return home


@pytest.fixture
def page(home, browser):
    # start.py sets COURSEKIT_COMMAND, which would not work in JupyterLab's terminal.
    settings = {"HOME": str(home), "COURSEKIT_COMMAND": "python start.py"}
    with jupyterlab(home / "my lessons", home, **settings), browser.new_page() as page:
        page.set_default_timeout(90_000)
        page.goto(next(home.glob("jpserver-*-open.html")).as_uri())
        yield page


def type_in_terminal(page, home, command):
    """Give what the command printed, through a file: the terminal is a picture."""
    (done := home / "done").unlink(missing_ok=True)
    page.locator(".lm-TabBar-tab", has_text="Terminal").or_(
        page.locator(".lm-DockPanel-tabBar .lm-TabBar-tab", has_text="my lessons")
    ).first.click()
    page.locator(".jp-Terminal").click()
    page.keyboard.type(f"({command}) > ~/out 2>&1; mv ~/out ~/done\n")
    for _ in range(300):
        if not done.exists():
            page.wait_for_timeout(200)
    return done.read_text()


def open_terminal(page):
    choose(page, "File", "New", "Terminal")
    expect(page.locator(".jp-Terminal .xterm")).to_be_visible()
    page.wait_for_timeout(2000)  # It drops what is typed before it connects.


def open_lesson(page):
    page.locator(".jp-DirListing-item", has_text=LESSON).dblclick()
    expect(page.get_by_text("| Idle")).to_be_visible()


def close_lesson(page):
    tab(page, LESSON).locator(".lm-TabBar-tabCloseIcon").click()
    page.locator(".jp-Dialog").get_by_role("button", name="Save").click()
    expect(tab(page, LESSON)).to_have_count(0)


def run_to_the_error(page):
    choose(page, "Run", "Run All Cells")
    error = page.locator(".jp-OutputArea", has_text="has no recording")
    return error.inner_text()


def test_the_error_in_an_outdated_copy_names_a_command_that_updates_it(page, home):
    notice = page.locator(".jp-FileEditor")
    expect(notice).to_contain_text(f"There is a newer {LESSON}")
    expect(notice).to_contain_text("`coursekit update 03`")
    open_terminal(page)
    open_lesson(page)
    advice = run_to_the_error(page).split("`")[1]
    assert advice == "coursekit update 03"

    assert "Close its tab" in type_in_terminal(page, home, advice)
    close_lesson(page)
    assert "your answer to exercise 2" in type_in_terminal(page, home, advice)
    assert not (home / "my lessons/UPDATES.txt").exists()

    # The added request came along. The kernel is the one that ran the old copy.
    open_lesson(page)
    assert "lesson 03" not in run_to_the_error(page)
    added = page.locator(".jp-CodeCell", has_text=NOT_RECORDED.splitlines()[-1])
    added.locator(".cm-content").fill("")
    choose(page, "Run", "Run All Cells")
    answer = page.locator(".jp-CodeCell", has_text="# mine")
    expect(answer.locator(".jp-OutputArea")).to_contain_text("Correct")


def test_reset_waits_until_the_tab_is_closed(page, home):
    expect(page.locator(".jp-FileEditor")).to_be_visible()
    open_terminal(page)
    where = "pwd; python -c 'import sys; print(sys.prefix)'"
    printed = type_in_terminal(page, home, where)
    assert printed.splitlines() == [str(home / "my lessons"), sys.prefix]

    open_lesson(page)
    run_to_the_error(page)
    expect(page.get_by_text("Jupyter news")).to_have_count(0)
    assert "Close its tab" in type_in_terminal(page, home, "coursekit reset 03")
    close_lesson(page)
    assert "is fresh" in type_in_terminal(page, home, "coursekit reset 03")
    assert (home / "my lessons" / LESSON).read_bytes() == fresh(LESSON)
    assert "# mine" in next(home.glob("my lessons/*.old-1.ipynb")).read_text("utf-8")


def test_a_link_opens_the_file_that_a_lesson_names(page):
    expect(page.locator(".jp-FileEditor")).to_be_visible()
    page.locator(".jp-DirListing-item", has_text=lesson_named("06").name).dblclick()
    page.get_by_role("link", name="coursekit/calling/agent.py").first.click()
    expect(page.locator(".jp-FileEditor:visible")).to_contain_text("A copy to read")
    expect(tab(page, "agent.py")).to_be_visible()
